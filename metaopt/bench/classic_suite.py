"""The 23 classic problems: their boxes and optima, and the shift that moves them off the origin."""

import functools
import math
from typing import NamedTuple

import numpy as np

from .functions import classic as compiled
from .problem import CompiledProblem, number_in

DIMENSIONS = range(2, 10_001)


class Classic(NamedTuple):
    """A scalable function has one number for `minimiser`, and its `optimum` is per variable."""

    name: str
    low: float
    high: float
    minimiser: float | tuple[float, ...] = 0.0
    optimum: float = 0.0

    @property
    def scalable(self) -> bool:
        return not isinstance(self.minimiser, tuple)


CLASSICS = {
    1: Classic("sphere", -100, 100),
    2: Classic("Schwefel 2.22", -10, 10),
    3: Classic("Schwefel 1.2", -100, 100),
    4: Classic("Schwefel 2.21", -100, 100),
    5: Classic("Rosenbrock", -30, 30, 1.0),
    6: Classic("step", -100, 100),
    7: Classic("noisy quartic", -1.28, 1.28),
    8: Classic("Schwefel 2.26", -500, 500, 420.968746, -418.9828872724338),
    9: Classic("Rastrigin", -5.12, 5.12),
    10: Classic("Ackley", -32, 32),
    11: Classic("Griewank", -600, 600),
    12: Classic("penalised 1", -50, 50, -1.0),
    13: Classic("penalised 2", -50, 50, 1.0),
    14: Classic("foxholes", -65.536, 65.536, (-31.978, -31.978), 0.99800383779445),
    15: Classic("Kowalik", -5, 5, (0.1928, 0.1908, 0.1231, 0.1358), 3.07485987805606e-4),
    16: Classic("six-hump camel", -5, 5, (0.0898, -0.7127), -1.03162845348988),
    17: Classic("Branin", -5, 5, (math.pi, 2.275), 5 / (4 * math.pi)),
    18: Classic("Goldstein-Price", -2, 2, (0, -1), 3.0),
    19: Classic("Hartmann 3", 0, 1, (0.1146, 0.5556, 0.8525), -3.86278214782076),
    20: Classic("Hartmann 6", 0, 1, (0.202, 0.15, 0.477, 0.275, 0.312, 0.657), -3.32236801141551),
    21: Classic("Shekel 5", 0, 10, (4, 4, 4, 4), -10.1531996790582),
    22: Classic("Shekel 7", 0, 10, (4, 4, 4, 4), -10.4029405668187),
    23: Classic("Shekel 10", 0, 10, (4, 4, 4, 4), -10.536409816692),
}

# Its optimum is near a corner already, and a shift would bring lower values into the box.
_NEVER_SHIFTED = 8


def classic(function: int, dim: int | None = None, *, shifted: bool = True) -> CompiledProblem:
    """Classic function 1 to 23. F1 to F13 take any `dim`, 30 by default; the rest have their own.

    The shift moves the optimum to a fixed, scattered point in the middle 80% of the box.
    """
    number = number_in(function, CLASSICS, "The classic function")
    name, low, high, minimiser, optimum = CLASSICS[number]
    if CLASSICS[number].scalable:
        dim = number_in(30 if dim is None else dim, DIMENSIONS, f"Classic F{number}'s dim")
        optimum *= dim
    else:
        own = np.size(minimiser)
        dim = number_in(own if dim is None else dim, [own], f"Classic F{number}'s dim")

    shift = np.zeros(dim)
    if shifted and number != _NEVER_SHIFTED:
        # NumPy guarantees a bit generator's raw stream across versions, but not a Generator's.
        uniform = np.random.PCG64(number).random_raw(dim) / 2.0**64
        shift = low + (high - low) * (0.1 + 0.8 * uniform) - minimiser
    return CompiledProblem(
        f"Classic F{number} ({name}{', shifted' if shift.any() else ''})",
        [(float(low), float(high))] * dim,
        optimum,
        functools.partial(classic, number, dim, shifted=shifted),
        compiled.evaluate,
        (number, shift),
        _overwrites=True,
        _evaluate_rows=compiled.evaluate_rows,
    )
