"""Array types, and loops that stand in for NumPy calls which allocate or compile slowly."""

import ctypes
import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .jit import kernel, summing_kernel

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Words: TypeAlias = NDArray[np.uint64]
Records: TypeAlias = NDArray[Any]


def scalars(**fields: float) -> Records:
    """Named numbers that a kernel can change: `now = state.scalars[0]`, then `now.phase += 1`.

    Each field keeps the type of its first value.
    """
    values = tuple(fields.values())
    return np.array([values], _layout(tuple(fields), tuple(map(type, values))))


@functools.cache  # numba recognises a dtype that it has seen before much sooner than an equal one.
def _layout(names: tuple[str, ...], kinds: tuple[type, ...]) -> np.dtype[Any]:
    return np.dtype(list(zip(names, kinds, strict=True)), align=True)


def fields(records: Records) -> Any:
    """The record of `scalars`, for Python to use as a kernel does. NumPy's is ten times as slow."""
    return _structure(records.dtype).from_buffer(records.view(np.uint8))


@functools.cache
def _structure(layout: Any) -> Any:
    """Both align fields as C does. NumPy's own conversion is deprecated by Python 3.14."""
    members = [(name, np.ctypeslib.as_ctypes_type(layout[name])) for name in layout.names]
    return type("Fields", (ctypes.Structure,), {"_fields_": members})


@kernel
def copy(source: Floats, target: Floats) -> None:
    for j in range(len(source)):
        target[j] = source[j]


@kernel
def copy_rows(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        copy(source[i], target[i])


@kernel
def clip(value: float, low: float, high: float) -> float:
    """`value` within its limits. NaN becomes `low`."""
    value = value if value > low else low
    return value if value < high else high


@summing_kernel
def dot(a: Floats, b: Floats) -> float:
    """The dot product over the length of `a`."""
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@kernel
def index_of_least(values: Floats) -> int:
    least = 0
    for i in range(len(values)):
        if values[i] < values[least]:
            least = i
    return least


@kernel
def index_of_greatest(values: Floats) -> int:
    greatest = 0
    for i in range(len(values)):
        if values[i] > values[greatest]:
            greatest = i
    return greatest


@kernel
def sort_by(values: Floats, order: Ints) -> None:
    """Sort the indices in `order` by their value: a Shell sort, quick when nearly sorted."""
    gap = len(order)
    while gap > 1:
        gap = max(gap * 2 // 7, 1)
        for i in range(gap, len(order)):
            moving, j = order[i], i
            while j >= gap and values[order[j - gap]] > values[moving]:
                order[j] = order[j - gap]
                j -= gap
            order[j] = moving
