"""A user's space, checked, and the translation between its values and the kernels' points."""

import functools
import graphlib
import itertools
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ._checks import one_of
from ._engine.violation import are_within
from ._scales import Scale, scale_of
from .algorithms.arrays import Floats
from .algorithms.domain import CONDITION, PARAMETER, Domain

MAX_PARAMETERS = 100_000
MAX_LISTED = 1_000_000  # choices, and values in conditions, in all

# Pairs and parameters in a list, `scipy.optimize.Bounds`, or a dict of named parameters.
SpaceLike: TypeAlias = Any


class Space:
    """The parameters in the order of a point: as given, except that parents precede children."""

    def __init__(self, space: SpaceLike) -> None:
        self.named = isinstance(space, Mapping)
        entries = _entries(space, self.named)
        conditions = _conditions(entries, self.named)
        if self.named:
            _check_listed(entries, conditions)
        self.names = list(entries)  # in the user's order
        self._keys = _parents_first(self.names, conditions) if conditions else self.names
        self._columns = {key: column for column, key in enumerate(self._keys)}
        self.scales = [scale_of(_label(k), entries[k], named=self.named) for k in self._keys]
        self._parents = [
            self._numbered(key, conditions[key]) if key in conditions else {} for key in self._keys
        ]
        self.domain = _domain(self.scales, self._parents)

    @property
    def can_repeat(self) -> bool:
        """Whether some points have no continuous part, and so could come up again."""
        return not self.domain.is_box and all(
            scale.levels or parents
            for scale, parents in zip(self.scales, self._parents, strict=True)
        )

    @functools.cached_property
    def _layout(self) -> list[tuple[Any, int, Scale]]:
        return [(key, self._columns[key], self.scales[self._columns[key]]) for key in self.names]

    def column(self, name: str | int) -> int:
        """Where a parameter stands in a point."""
        one_of("parameter", name, self.names)
        return self._columns[name]

    def definition(self, name: str | int) -> tuple[Scale, dict[Any, list[float]]]:
        """A parameter's scale, and the numbers that each of its parents must have."""
        column = self._columns[name]
        parents = self._parents[column].items()
        return self.scales[column], {self._keys[parent]: numbers for parent, numbers in parents}

    def present(self, points: Floats) -> Any:
        """Points as the objective gets them: a fresh array, or a list of dicts."""
        if not self.named:
            return points.copy()
        return [
            {key: scale.value(row[c]) for key, c, scale in self._layout if row[c] == row[c]}
            for row in points.tolist()
        ]

    def present_one(self, point: Floats) -> Any:
        return self.present(point[None])[0] if self.named else point.copy()

    def points(self, name: str, given: Any) -> Floats:
        """The inverse of `present`, for one point or several that a user gives as `name`."""
        try:
            return self._from_dicts(given) if self.named else self._from_arrays(given)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{name}: {error}") from None

    def _from_arrays(self, given: Any) -> Floats:
        points = np.array(given, dtype=float, order="C")
        width = len(self.scales)
        if points.shape[1:] != (width,):
            points = _as_rows(points, width)
        domain = self.domain
        if not (domain.is_box and are_within(points, domain.lower, domain.upper)):
            for point in points:
                point[:] = [s.number(v) for s, v in zip(self.scales, point.tolist(), strict=True)]
        return points

    def _from_dicts(self, given: Any) -> Floats:
        dicts = [given] if isinstance(given, Mapping) else list(given)
        return np.array([self._from_dict(each) for each in dicts]).reshape(-1, len(self.scales))

    def _from_dict(self, values: Any) -> list[float]:
        if not isinstance(values, Mapping):
            raise TypeError(f"a point of this space is a dict, got {values!r}")
        for key in values.keys() - self._columns.keys():
            one_of("a key", key, self.names)
        point: list[float] = []
        for key, scale, parents in zip(self._keys, self.scales, self._parents, strict=True):
            if parents and not all(point[p] in allowed for p, allowed in parents.items()):
                point.append(math.nan)
            elif key in values:
                point.append(scale.number(values[key]))
            else:
                raise ValueError(f"{key!r} is missing from {values!r}")
        return point

    def _numbered(self, child: Any, when: Mapping[str, Any]) -> dict[int, list[float]]:
        """A parameter's conditions as columns and the numbers allowed in them."""
        numbered = {}
        for parent, allowed in when.items():
            scale = self.scales[self._columns[parent]]
            several = isinstance(allowed, list | set | frozenset | range | np.ndarray) or (
                isinstance(allowed, tuple) and not any(c == allowed for c in _tuples(scale.choices))
            )
            try:
                if not scale.levels:
                    raise ValueError(f"{parent!r} is continuous; a parent must be discrete")
                numbers = sorted({scale.number(v) for v in (allowed if several else [allowed])})
                if not numbers:
                    raise ValueError(f"no value of {parent!r} is listed")
            except (TypeError, ValueError) as error:
                raise ValueError(f"{_label(child)}: when: {error}") from None
            numbered[self._columns[parent]] = numbers
        return numbered


def _as_rows(points: Floats, width: int) -> Floats:
    # In one dimension, a flat list can only be several points.
    if points.ndim > 2 or (points.size and points.shape[-1:] != (width,) and width > 1):
        raise ValueError(f"expected points of {width} numbers, got shape {points.shape}")
    if points.ndim == 2 and points.size:
        raise ValueError(f"expected points of one number, got shape {points.shape}")
    return points.reshape(-1, width)


def _tuples(choices: Iterable[Any]) -> list[tuple[Any, ...]]:
    return [choice for choice in choices if isinstance(choice, tuple)]


def _label(key: object) -> str:
    return f'space["{key}"]' if isinstance(key, str) else f"space[{key}]"


def _entries(space: SpaceLike, named: bool) -> dict[Any, Any]:
    if not (named or isinstance(space, list)):
        space = _as_list(space)
    if not 0 < len(space) <= MAX_PARAMETERS:
        count = "more" if len(space) else 0
        raise ValueError(f"space must have 1 to {MAX_PARAMETERS:,} parameters, got {count}")
    if named:
        for key in space:
            if not isinstance(key, str):
                raise TypeError(f"space: a parameter's name must be a string, got {key!r}")
        return dict(space)
    return {i: e.tolist() if isinstance(e, np.ndarray) else e for i, e in enumerate(space)}


def _as_list(space: SpaceLike) -> list[Any]:
    if hasattr(space, "lb") and hasattr(space, "ub"):  # SciPy's Bounds, without importing SciPy
        space = np.column_stack(np.broadcast_arrays(space.lb, space.ub))
    if isinstance(space, str) or not isinstance(space, Iterable):
        raise TypeError(f"space must be a list of (low, high) pairs or a dict, got {space!r}")
    return list(itertools.islice(space, MAX_PARAMETERS + 1))


def _conditions(entries: Mapping[Any, Any], named: bool) -> dict[Any, Mapping[str, Any]]:
    """The `when` of each parameter that has one."""
    conditions = {}
    for key, entry in entries.items():
        if (when := getattr(entry, "when", None)) is None:
            continue
        label = _label(key)
        if not named:
            raise TypeError(f"{label}: when= needs a dict of named parameters as the space")
        if not isinstance(when, Mapping):
            raise TypeError(f"{label}: when must look like {{'parent': [1, 2]}}, got {when!r}")
        for parent in when.keys() - entries.keys():
            one_of(f"{label}: a parent in when", parent, entries)
        conditions[key] = when
    return conditions


def _check_listed(entries: Mapping[Any, Any], conditions: Mapping[Any, Mapping[str, Any]]) -> None:
    lists = [getattr(entry, "choices", ()) for entry in entries.values()]
    lists += [allowed for when in conditions.values() for allowed in when.values()]
    several = (each for each in lists if isinstance(each, Collection) and not isinstance(each, str))
    for _ in itertools.islice(itertools.chain.from_iterable(several), MAX_LISTED, None):
        raise ValueError(
            f"a space may list at most {MAX_LISTED:,} choices and values in when=, in all; "
            "for a range of numbers use Int"
        )


def _parents_first(names: list[Any], conditions: Mapping[Any, Mapping[str, Any]]) -> list[Any]:
    parents = {name: conditions.get(name, ()) for name in names}
    try:
        return list(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError as error:
        circle = " -> ".join(error.args[1])
        raise ValueError(f"space: the when= conditions form a circle: {circle}") from None


def _domain(scales: Sequence[Scale], parents: Sequence[Mapping[int, list[float]]]) -> Domain:
    lower: list[float] = []
    conditions: list[tuple[int, float]] = []
    upper, rows, is_box = [], [], True
    for s, when in zip(scales, parents, strict=True):
        axis, first = len(lower) if s.levels != 1 else -1, len(conditions)
        if axis >= 0:
            lower.append(-1.0 if s.scaled else s.low)
            upper.append(1.0 if s.scaled else s.high)
        is_box &= axis >= 0 and not s.scaled
        for parent, numbers in when.items():
            conditions += [(parent, number) for number in numbers]
        values = (s.low, s.high, s.step, s.levels, s.rounding, *s.edges())
        rows.append((axis, *values, first, len(conditions), s.scaled, s.log, bool(s.choices)))
    box = np.array(lower or [-1.0]), np.array(upper or [1.0])  # Methods need one axis at least.
    return Domain(*box, np.array(rows, PARAMETER), np.array(conditions, CONDITION), is_box)
