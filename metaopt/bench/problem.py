"""A test function with its box and its best value."""

import numbers
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike

from ..algorithms.arrays import Floats


@dataclass(frozen=True, eq=False)
class Problem:
    """Call it on one point for a float, or on an (n, dim) array for n values.

    `optimum` is the lowest value within `bounds`. A problem can be shared between threads and
    sent to other processes.
    """

    name: str
    bounds: list[tuple[float, float]] = field(repr=False)
    optimum: float
    _rebuild: Callable[[], "Problem"] = field(repr=False)
    _evaluate: Callable[..., float] = field(repr=False)
    _args: tuple[Any, ...] = field(default=(), repr=False)
    _overwrites: bool = field(default=False, kw_only=True, repr=False)  # its point

    @property
    def dim(self) -> int:
        return len(self.bounds)

    def __call__(self, x: ArrayLike) -> Any:
        points = np.asarray(x, float, "C")
        if points.shape == (len(self.bounds),):
            return self._one(points.copy() if self._overwrites else points, *self._args)
        if points.shape[1:] != (self.dim,):
            raise ValueError(
                f"{self.name} takes one point of shape ({self.dim},) or n points of shape "
                f"(n, {self.dim}), got shape {points.shape}"
            )
        return self._rows(points.copy())

    @property
    def _one(self) -> Callable[..., float]:
        return self._evaluate

    def _rows(self, points: Floats) -> Floats:
        return np.array([self._evaluate(point, *self._args) for point in points])

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickled numba function would lose its cache and compile again in every worker.
        return self._rebuild, ()


@dataclass(frozen=True, eq=False)
class CompiledProblem(Problem):
    """A problem that `minimize` runs without leaving compiled code."""

    _evaluate_rows: Callable[..., None] = field(kw_only=True, repr=False)

    @property
    def compiled(self) -> tuple[Callable[..., float], tuple[Any, ...]]:
        return self._evaluate, self._args

    @property
    def compiled_dim(self) -> int:
        """For `minimize` to check, as the compiled function does not."""
        return self.dim

    @cached_property
    def _one(self) -> Callable[..., float]:
        """The machine code itself, since the types of its arguments never change."""
        kinds = tuple(map(numba.typeof, (np.zeros(self.dim), *self._args)))
        return self._evaluate.compile(kinds)  # type: ignore[attr-defined, no-any-return]

    def _rows(self, points: Floats) -> Floats:
        values = np.empty(len(points))
        self._evaluate_rows(points, values, self._args)
        return values


def number_in(value: Any, allowed: Collection[int], what: str) -> int:
    """`value` as an int, or an error that lists what `what` may be."""
    if isinstance(value, numbers.Integral) and int(value) in allowed:
        return int(value)
    spans: list[list[int]] = []
    for number in allowed:
        if spans and spans[-1][-1] == number - 1:
            spans[-1][1:] = [number]
        else:
            spans.append([number])
    choices = ", ".join(" to ".join(map(str, span)) for span in spans)
    raise ValueError(f"{what} must be one of {choices}; got {value!r}")
