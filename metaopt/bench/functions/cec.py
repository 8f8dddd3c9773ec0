"""One compiled evaluator for every CEC function.

A function is a blend of one or more components. A component maps the point to
`z = A·(x - shift) + b` and adds up basic functions of slices of z. Scaling, rotating and shuffling
are all linear, so `metaopt.bench.cec` folds them into A once.
"""

import enum
import math

from ...algorithms.arrays import Floats, Ints
from ...algorithms.jit import kernel, unrolled_entry_point
from . import basic
from .simd import LANES, multiply_block, scratch


class Shape(enum.IntEnum):
    SPHERE = enum.auto()
    RIPPLE = enum.auto()
    ELLIPTIC = enum.auto()
    ZAKHAROV = enum.auto()
    ROSENBROCK = enum.auto()
    RASTRIGIN = enum.auto()
    ACKLEY = enum.auto()
    GRIEWANK = enum.auto()
    GRIEWANK_ROSENBROCK = enum.auto()
    SCHAFFER_F6 = enum.auto()
    SCHAFFER_F7 = enum.auto()
    LUNACEK_FUNNELS = enum.auto()
    LEVY = enum.auto()
    SCHWEFEL = enum.auto()
    WEIERSTRASS = enum.auto()
    KATSUURA = enum.auto()
    HAPPYCAT = enum.auto()
    HGBAT = enum.auto()


@unrolled_entry_point
def evaluate(
    x: Floats, shifts: Floats, maps: Floats, terms: Ints, blend: Floats, optimum: float
) -> float:
    """The value at `x`.

    Each array has one entry per component: `maps` holds [A b] as laid out by `simd.blocked`,
    `terms` rows of (shape, start, stop) padded with zeros, and `blend` the reports' (λ, σ, bias).
    """
    y, z = scratch(), scratch()
    y[x.size] = 1.0  # picks up b
    total, weights, unweighted = 0.0, 0.0, 0.0
    for c in range(len(shifts)):
        for j in range(x.size):
            y[j] = x[j] - shifts[c, j]
        for block in range(maps.shape[1]):
            multiply_block(maps[c, block], y, z[block * LANES :])

        value = 0.0
        for t in range(terms.shape[1]):
            shape, part = terms[c, t, 0], z[terms[c, t, 1] : terms[c, t, 2]]
            if shape == Shape.RASTRIGIN:
                value += basic.rastrigin(part)
            elif shape == Shape.SCHWEFEL:
                value += basic.modified_schwefel(part)
            elif shape == Shape.ROSENBROCK:
                value += basic.rosenbrock(part)
            elif shape == Shape.SPHERE:
                value += basic.sphere(part)
            elif shape == Shape.ELLIPTIC:
                value += basic.elliptic(part)
            elif shape == Shape.ACKLEY:
                value += basic.ackley(part)
            elif shape == Shape.HGBAT:
                value += basic.hgbat(part)
            elif shape == Shape.HAPPYCAT:
                value += basic.happycat(part)
            elif shape == Shape.GRIEWANK:
                value += basic.griewank(part)
            elif shape == Shape.GRIEWANK_ROSENBROCK:
                value += basic.griewank_rosenbrock(part)
            elif shape == Shape.SCHAFFER_F6:
                value += basic.schaffer_f6(part)
            elif shape == Shape.SCHAFFER_F7:
                value += basic.schaffer_f7(part)
            elif shape == Shape.ZAKHAROV:
                value += basic.zakharov(part)
            elif shape == Shape.LEVY:
                value += basic.levy(part)
            elif shape == Shape.KATSUURA:
                value += basic.katsuura(part)
            elif shape == Shape.WEIERSTRASS:
                value += basic.weierstrass(part)
            elif shape == Shape.LUNACEK_FUNNELS:
                value += basic.lunacek_funnels(part)
            elif shape == Shape.RIPPLE:
                value += 10.0 * basic.ripple(part)
        if len(shifts) == 1:
            return value + optimum

        value = blend[c, 0] * value + blend[c, 2]
        weight = _weight(basic.sphere(y[: x.size]), x.size, blend[c, 1])
        total += weight * value
        weights += weight
        unweighted += value
    # Far outside the box every weight underflows, and the components count equally.
    return (total / weights if weights > 0.0 else unweighted / len(shifts)) + optimum


@kernel
def _weight(squared_distance: float, dim: int, sigma: float) -> float:
    if squared_distance == 0.0:
        return 1e99
    return math.exp(-squared_distance / (2.0 * dim * sigma * sigma)) / math.sqrt(squared_distance)


@unrolled_entry_point
def evaluate_rows(
    points: Floats,
    values: Floats,
    args: tuple[Floats, Floats, Ints, Floats, float],
) -> None:
    for i in range(len(points)):
        values[i] = evaluate(points[i], *args)
