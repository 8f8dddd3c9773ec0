"""The 23 classic functions, numbered as in the GWO paper."""

import math

import numpy as np

from ...algorithms.arrays import Floats
from ...algorithms.jit import kernel, summing_kernel, unrolled_entry_point
from ...algorithms.rng import mix
from . import basic

# fmt: off
_KOWALIK_A = np.array(
    [0.1957, 0.1947, 0.1735, 0.16, 0.0844, 0.0627, 0.0456, 0.0342, 0.0323, 0.0235, 0.0246]
)
_KOWALIK_B = 1 / np.array([0.25, 0.5, 1, 2, 4, 6, 8, 10, 12, 14, 16])
_HARTMANN_DEPTHS = np.array([1, 1.2, 3, 3.2])
# The wells' steepness, then their centres.
_HARTMANN_3 = np.array([
    [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]],
    [[0.3689, 0.117, 0.2673], [0.4699, 0.4387, 0.747],
     [0.1091, 0.8732, 0.5547], [0.03815, 0.5743, 0.8828]],
])
_HARTMANN_6 = np.array([
    [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14],
     [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]],
    [[0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886],
     [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991],
     [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.665],
     [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381]],
])
_SHEKEL_CENTRES = np.array([
    [4, 4, 4, 4], [1, 1, 1, 1], [8, 8, 8, 8], [6, 6, 6, 6], [3, 7, 3, 7],
    [2, 9, 2, 9], [5, 5, 3, 3], [8, 1, 8, 1], [6, 2, 6, 2], [7, 3.6, 7, 3.6],
])
_SHEKEL_WIDTHS = np.array([0.1, 0.2, 0.2, 0.4, 0.4, 0.6, 0.3, 0.7, 0.5, 0.5])
# fmt: on


@kernel
def square(v: float) -> float:
    return v * v


@summing_kernel
def schwefel_2_22(z: Floats) -> float:
    total, product = 0.0, 1.0
    for i in range(z.size):
        total += abs(z[i])
        product *= abs(z[i])
    return total + product


@kernel
def schwefel_1_2(z: Floats) -> float:
    total, running = 0.0, 0.0
    for i in range(z.size):
        running += z[i]
        total += running * running
    return total


@kernel
def schwefel_2_21(z: Floats) -> float:
    largest = 0.0
    for i in range(z.size):
        largest = np.maximum(largest, abs(z[i]))
    return largest


@summing_kernel
def step(z: Floats) -> float:
    total = 0.0
    for i in range(z.size):
        total += square(np.floor(z[i] + 0.5))
    return total


@kernel
def noisy_quartic(z: Floats) -> float:
    """The noise is a hash of the point, so that runs repeat and threads share no generator."""
    total, bits = 0.0, np.uint64(1)
    for i in range(z.size):
        total += (i + 1) * square(square(z[i]))
        bits = mix(bits ^ np.float64(z[i]).view(np.uint64))
    return total + float(bits >> np.uint64(11)) * 2.0**-53


@summing_kernel
def schwefel_2_26(z: Floats) -> float:
    total = 0.0
    for i in range(z.size):
        total -= basic.schwefel_wave(z[i])
    return total


@summing_kernel
def wall(z: Floats, edge: float) -> float:
    """The penalty u(x, edge, 100, 4), summed."""
    total = 0.0
    for i in range(z.size):
        total += square(square(max(abs(z[i]) - edge, 0.0)))
    return 100.0 * total


@summing_kernel
def penalised_1(z: Floats) -> float:
    total = 10.0 * basic.sin2_pi(0.25 * (z[0] + 1.0)) + square(0.25 * (z[-1] + 1.0))
    for i in range(z.size - 1):
        total += square(0.25 * (z[i] + 1.0)) * (1.0 + 10.0 * basic.sin2_pi(0.25 * (z[i + 1] + 1.0)))
    return math.pi / z.size * total + wall(z, 10.0)


@summing_kernel
def penalised_2(z: Floats) -> float:
    total = basic.sin2_pi(3.0 * z[0]) + square(z[-1] - 1.0) * (1.0 + basic.sin2_pi(2.0 * z[-1]))
    for i in range(z.size - 1):
        total += square(z[i] - 1.0) * (1.0 + basic.sin2_pi(3.0 * z[i + 1]))
    return 0.1 * total + wall(z, 5.0)


@kernel
def foxholes(x: float, y: float) -> float:
    total = 1 / 500
    for j in range(25):
        dx, dy = x - 16.0 * (j % 5 - 2), y - 16.0 * (j // 5 - 2)
        total += 1.0 / (j + 1.0 + square(dx * dx * dx) + square(dy * dy * dy))
    return 1.0 / total


@kernel
def kowalik(z: Floats) -> float:
    total = 0.0
    for i in range(_KOWALIK_A.size):
        b = _KOWALIK_B[i]
        total += square(_KOWALIK_A[i] - z[0] * (b * b + b * z[1]) / (b * b + b * z[2] + z[3]))
    return total


@kernel
def six_hump_camel(x: float, y: float) -> float:
    return (4 - 2.1 * x * x + square(x * x) / 3) * x * x + x * y + 4 * (y * y - 1) * y * y


@kernel
def branin(x: float, y: float) -> float:
    trough = y - 5.1 / (4 * math.pi * math.pi) * x * x + 5 / math.pi * x - 6
    return trough * trough + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x) + 10


@kernel
def goldstein_price(x: float, y: float) -> float:
    first = 19 - 14 * x + 3 * x * x - 14 * y + 6 * x * y + 3 * y * y
    second = 18 - 32 * x + 12 * x * x + 48 * y - 36 * x * y + 27 * y * y
    return (1 + square(x + y + 1) * first) * (30 + square(2 * x - 3 * y) * second)


@kernel
def hartmann(z: Floats, wells: Floats) -> float:
    total = 0.0
    for i in range(4):
        distance = 0.0
        for j in range(z.size):
            distance += wells[0, i, j] * square(z[j] - wells[1, i, j])
        total -= _HARTMANN_DEPTHS[i] * math.exp(-distance)
    return total


@kernel
def shekel(z: Floats, wells: int) -> float:
    total = 0.0
    for i in range(wells):
        distance = _SHEKEL_WIDTHS[i]
        for j in range(4):
            distance += square(z[j] - _SHEKEL_CENTRES[i, j])
        total -= 1.0 / distance
    return total


@unrolled_entry_point
def evaluate(z: Floats, number: int, shift: Floats) -> float:
    """The value of function `number` at `z - shift`. It overwrites `z`."""
    for i in range(z.size):
        z[i] -= shift[i]
    if number == 1:
        return basic.sphere(z)
    if number == 2:
        return schwefel_2_22(z)
    if number == 3:
        return schwefel_1_2(z)
    if number == 4:
        return schwefel_2_21(z)
    if number == 5:
        return basic.rosenbrock(z)
    if number == 6:
        return step(z)
    if number == 7:
        return noisy_quartic(z)
    if number == 8:
        return schwefel_2_26(z)
    if number == 9:
        return basic.rastrigin(z)
    if number == 10:
        return basic.ackley(z)
    if number == 11:
        return basic.griewank(z)
    if number == 12:
        return penalised_1(z)
    if number == 13:
        return penalised_2(z)
    if number == 14:
        return foxholes(z[0], z[1])
    if number == 15:
        return kowalik(z)
    if number == 16:
        return six_hump_camel(z[0], z[1])
    if number == 17:
        return branin(z[0], z[1])
    if number == 18:
        return goldstein_price(z[0], z[1])
    if number <= 20:
        return hartmann(z, _HARTMANN_3 if number == 19 else _HARTMANN_6)
    return shekel(z, (5, 7, 10)[number - 21])


@unrolled_entry_point
def evaluate_rows(points: Floats, values: Floats, args: tuple[int, Floats]) -> None:
    for i in range(len(points)):
        values[i] = evaluate(points[i], *args)
