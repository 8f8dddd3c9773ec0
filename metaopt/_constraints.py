"""Constraints: the forms that users give, and how far a point breaks them."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba.extending import is_jitted

from ._checks import one_of, real_number, switch
from ._engine.violation import violation_of
from ._repair import repaired
from ._space import Space
from ._values import BadValueError, as_constraint_values
from .algorithms.arrays import Floats

MAX_MATRIX_NUMBERS = 50_000_000


@dataclass(frozen=True)
class Constraint:
    """`lower <= fun(x, *args) <= upper`. Each limit has one element, or one for each value."""

    label: str
    fun: Callable[..., Any]
    args: tuple[Any, ...]
    lower: Floats
    upper: Floats
    guards: bool = False  # The objective is not called where this is broken.

    def values(self, x: Any) -> Floats:
        values = as_constraint_values(self.fun(x, *self.args), self.label)
        if len(self.lower) not in (1, len(values)):
            raise BadValueError(
                f"{self.label} returned {len(values)} values, but has {len(self.lower)} limits"
            )
        return values


class Verdict(NamedTuple):
    point: Floats  # after any repair
    violation: float
    allowed: bool  # to be given to the objective


class Constraints:
    def __init__(
        self, parts: list[Constraint], space: Space, tolerance: float, repair: bool | None
    ) -> None:
        self.parts, self.space = parts, space
        self.tolerance = real_number("equality_tol", tolerance, 0)
        has_equality = any((part.lower == part.upper).any() for part in parts)
        self.repairs = has_equality if repair is None else switch("repair", repair)
        is_linear = all(part.fun is product for part in parts)
        self._matrix = np.vstack([part.args[0] for part in parts]) if is_linear else None

    @property
    def compilable(self) -> bool:
        return not self.repairs and all(p.fun is product or is_jitted(p.fun) for p in self.parts)

    def judge(self, point: Floats) -> Verdict:
        values = self._values(point)
        verdict = self._verdict(point, values)
        if not (self.repairs and verdict.violation > 0):
            return verdict
        pairs = list(zip(self.parts, values, strict=True))
        lower = np.concatenate([np.resize(part.lower, len(v)) for part, v in pairs])
        upper = np.concatenate([np.resize(part.upper, len(v)) for part, v in pairs])
        point, joined = repaired(
            point,
            np.concatenate(values),
            lambda trial: np.concatenate(self._values(trial)),
            (lower, upper, self.tolerance),
            self.space.domain,
            self._matrix,
        )
        return self._verdict(point, np.split(joined, np.cumsum([len(v) for v in values])[:-1]))

    def _values(self, point: Floats) -> list[Floats]:
        return [part.values(self.space.present_one(point)) for part in self.parts]

    def _verdict(self, point: Floats, values: list[Floats]) -> Verdict:
        total, allowed = 0.0, True
        for i, part in enumerate(self.parts):
            violation = violation_of(values[i], part.lower, part.upper, self.tolerance)
            total += violation
            if part.guards and violation != 0:
                allowed = False
        return Verdict(point, total, allowed)


def as_constraints(
    given: Any, space: Space, tolerance: float, repair: bool | None
) -> Constraints | None:
    if given is None:
        return None
    several = isinstance(given, Iterable) and not isinstance(given, Mapping | str)
    listed = enumerate(given if several else [given])
    parts = [_constraint(f"constraints[{i}]", each, space) for i, each in listed]
    return Constraints(parts, space, tolerance, repair) if parts else None


def product(x: Floats, matrix: Floats) -> Floats:
    return matrix @ x


def _constraint(label: str, given: Any, space: Space) -> Constraint:
    checked = functools.partial(_checked, label)
    if callable(given):
        return checked(given, (), -np.inf, 0.0)
    if isinstance(given, Mapping):  # As in SciPy, where "ineq" is feasible at 0 and above.
        kind, args = str(given.get("type")).lower(), given.get("args", ())
        one_of(f'{label}["type"]', kind, ("eq", "ineq"))
        return checked(given.get("fun"), tuple(args), 0.0, 0.0 if kind == "eq" else np.inf)
    if hasattr(given, "A"):
        if math.prod(np.shape(given.A)) > MAX_MATRIX_NUMBERS:
            raise ValueError(
                f"{label}: A may have at most {MAX_MATRIX_NUMBERS:,} entries, counting zeros, got "
                f"shape {np.shape(given.A)}; give a large sparse one as a NonlinearConstraint"
            )
        matrix = given.A.toarray() if hasattr(given.A, "toarray") else given.A
        matrix = np.array(matrix, dtype=float, order="C", ndmin=2)
        if space.named:
            raise TypeError(f"{label}: a LinearConstraint needs a list as the space, not a dict")
        if matrix.shape[1] != len(space.scales):
            raise ValueError(
                f"{label}: A has {matrix.shape[1]} columns for {len(space.scales)} parameters"
            )
        return checked(product, (matrix,), given.lb, given.ub, given.keep_feasible)
    if hasattr(given, "fun"):
        return checked(given.fun, (), given.lb, given.ub, given.keep_feasible)
    raise TypeError(
        f"{label} must be a function g that is feasible at g(x) <= 0, a LinearConstraint or a "
        f"NonlinearConstraint, got {given!r}"
    )


def _checked(
    label: str, fun: Any, args: tuple[Any, ...], lower: Any, upper: Any, guards: Any = False
) -> Constraint:
    if not callable(fun):
        raise TypeError(f"{label}: fun must be callable, got {fun!r}")
    low, high = (np.array(limit, float).ravel() for limit in np.broadcast_arrays(lower, upper))
    if not ((low <= high) & (low < np.inf) & (high > -np.inf)).all():
        raise ValueError(f"{label}: no value lies between lb={lower!r} and ub={upper!r}")
    return Constraint(label, fun, args, low, high, bool(np.any(guards)))
