"""What an objective may return."""

import reprlib
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from .algorithms.arrays import Floats

_FLOAT = np.dtype(np.float64)
ROWS_HINT = "; each point is a row, so pass X.T to a function that takes columns, as SciPy's do"


class BadValueError(TypeError, ValueError):
    """The objective returned the wrong type or shape. That is a bug, so it is never skipped."""


def as_value(returned: Any) -> float:
    """One number, from a Python or NumPy scalar or an array or tensor of one element."""
    if isinstance(returned, (float, Real, Decimal)):
        return float(returned)
    array = _numbers(returned)
    if array is None or array.size != 1:
        raise BadValueError(f"the objective must return one number, got {_describe(returned)}")
    return float(array.item())


def as_values(returned: Any, count: int, hint: str = "") -> Floats:
    """One number for each of `count` points. `hint` ends the message if they do not fit."""
    if type(returned) is np.ndarray and returned.shape == (count,) and returned.dtype is _FLOAT:
        return returned
    array = _numbers(returned)
    if array is None or array.size != count or (array.ndim > 1 and len(array) != count):
        raise BadValueError(
            f"expected one number for each of {count} points, got {_describe(returned)}{hint}"
        )
    return array.reshape(count)


def as_constraint_values(returned: Any, source: str) -> Floats:
    """A constraint's values, in a flat array of their own."""
    if isinstance(returned, float):
        return np.array([returned])
    array = _numbers(returned)
    if array is None:
        raise BadValueError(f"{source} must return numbers, got {_describe(returned)}")
    if isinstance(returned, bool) or getattr(returned, "dtype", None) is np.dtype(bool):
        # True could as well mean feasible as broken.
        raise BadValueError(f"{source} must return how far it is broken, not True or False")
    return array.flatten()


def _numbers(returned: Any) -> Floats | None:
    if hasattr(returned, "detach"):  # A torch tensor that tracks gradients refuses to convert.
        returned = returned.detach().cpu()
    try:
        array = np.asanyarray(returned)
    except ValueError:
        return None
    if array.dtype.kind not in "fiub":
        return None
    array = array.astype(np.float64, copy=False)
    return array if type(array) is np.ndarray else np.asarray(np.ma.filled(array, np.nan))


def _describe(returned: Any) -> str:
    if isinstance(returned, np.ndarray):
        return f"an array of shape {returned.shape} and type {returned.dtype}"
    return "None" if returned is None else f"{type(returned).__name__} {reprlib.repr(returned)}"
