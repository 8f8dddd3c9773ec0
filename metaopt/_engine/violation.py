"""How far numbers lie outside their limits."""

import math

from ..algorithms.arrays import Floats
from ..algorithms.jit import entry_point


@entry_point
def violation_of(values: Floats, lower: Floats, upper: Floats, tolerance: float) -> float:
    """The sum of the excesses, or NaN if a value is. Only an equality has the `tolerance`."""
    total = 0.0
    for i in range(len(values)):
        value, low, high = values[i], lower[i % len(lower)], upper[i % len(upper)]
        if math.isnan(value):
            return math.nan
        slack = tolerance if low == high else 0.0
        if value < low - slack:
            total += low - value
        elif value > high + slack:
            total += value - high
    return total


@entry_point
def are_within(points: Floats, lower: Floats, upper: Floats) -> bool:
    """Whether every row lies in the box. For one point, NumPy takes six times as long."""
    inside = True
    for i in range(len(points)):
        for j in range(len(lower)):
            inside &= lower[j] <= points[i, j] <= upper[j]
    return inside
