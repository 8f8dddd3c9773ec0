"""The search space as kernels see it.

A method moves a *position* inside a box, with one axis for each parameter that can vary. `decode`
turns it into a *point*: one number for every parameter, with a category as its index and an
inactive parameter as NaN.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .arrays import Floats, Records, clip, copy
from .jit import kernel

PARAMETER = np.dtype(
    [
        ("axis", np.int64),  # -1 for a parameter with one value
        ("low", np.float64),
        ("high", np.float64),
        ("step", np.float64),  # 0 if continuous
        ("levels", np.int64),  # 0 if continuous
        ("rounding", np.float64),  # a power of ten that makes every level whole, or 0
        ("start", np.float64),  # what -1 and 1 on the axis stand for, as logarithms if `log`
        ("end", np.float64),
        ("first_condition", np.int64),
        ("end_condition", np.int64),
        ("scaled", np.bool_),  # the axis is [-1, 1], not the parameter's own range
        ("log", np.bool_),
        ("unordered", np.bool_),
    ],
    align=True,
)
CONDITION = np.dtype([("parent", np.int64), ("value", np.float64)], align=True)


class Domain(NamedTuple):
    lower: Floats
    upper: Floats
    parameters: Records  # parents before their children
    conditions: Records  # grouped by child, then by parent
    is_box: bool  # points equal positions


@kernel
def is_mixed(domain: Domain) -> bool:
    """Whether some parameters have no order, or only exist at times."""
    if domain.is_box:  # Python calls this at every stage, and a box can have many parameters.
        return False
    mixed = len(domain.conditions) > 0
    for parameter in domain.parameters:
        mixed |= parameter["unordered"] and parameter["axis"] >= 0
    return bool(mixed)


@kernel
def decode(domain: Domain, position: Floats, point: Floats) -> None:
    if domain.is_box:
        copy(position, point)
        return
    for k in range(len(point)):
        parameter = domain.parameters[k]
        if not is_active(domain, parameter, point):
            point[k] = np.nan
        elif parameter.axis < 0:
            point[k] = parameter.low
        else:
            point[k] = value_at(parameter, position[parameter.axis])


@kernel
def encode(domain: Domain, point: Floats, position: Floats) -> None:
    """The inverse of `decode`. The axes of inactive parameters are left as they are."""
    for k in range(len(point)):
        parameter = domain.parameters[k]
        if parameter.axis >= 0 and not math.isnan(point[k]):
            position[parameter.axis] = coordinate_of(parameter, point[k])


@kernel
def is_active(domain: Domain, parameter: Any, point: Floats) -> bool:
    """Whether each of the parameter's parents has one of the values that it asks for."""
    parent, satisfied = -1, True
    for c in range(parameter.first_condition, parameter.end_condition):
        condition = domain.conditions[c]
        if condition.parent != parent:
            if not satisfied:
                return False
            parent, satisfied = condition.parent, False
        satisfied = satisfied or point[parent] == condition.value
    return satisfied


@kernel
def value_at(parameter: Any, coordinate: float) -> float:
    if not parameter.scaled:
        return coordinate
    if abs(coordinate) >= 1:
        return float(parameter.low if coordinate < 0 else parameter.high)
    value = 0.5 * ((1 - coordinate) * parameter.start + (1 + coordinate) * parameter.end)
    value = clip(math.exp(value) if parameter.log else value, parameter.low, parameter.high)
    return value_of_level(parameter, level_of(parameter, value)) if parameter.levels else value


@kernel
def coordinate_of(parameter: Any, value: float) -> float:
    if not parameter.scaled:
        return value
    value = math.log(value) if parameter.log else value
    return clip(2 * (value - parameter.start) / (parameter.end - parameter.start) - 1, -1.0, 1.0)


@kernel
def level_of(parameter: Any, value: float) -> int:
    return int((value - parameter.low) / parameter.step + 0.5)


@kernel
def value_of_level(parameter: Any, level: int) -> float:
    value: float = parameter.low + level * parameter.step
    if parameter.rounding:  # so that three steps of 0.1 give 0.3
        value = np.rint(value * parameter.rounding) / parameter.rounding + 0.0
    return clip(value, parameter.low, parameter.high)
