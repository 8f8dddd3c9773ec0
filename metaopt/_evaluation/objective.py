"""The objective as a pool calls it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._constraints import Constraints
from .._space import Space
from .._values import ROWS_HINT, as_values
from ..algorithms.arrays import Floats
from .records import Report

Evaluated = tuple[Floats, list[Report]]


@dataclass(frozen=True)
class Objective:
    fun: Callable[..., Any]
    args: tuple[Any, ...]
    space: Space
    vectorized: bool
    constraints: Constraints | None
    sign: float  # -1 when maximising

    @property
    def function(self) -> Callable[..., Any]:
        """What a worker calls: the bare `fun` if it can, since then it need not import numba."""
        return self.fun if self.constraints is None else replace(self, args=()).call_constrained

    def advice_on_arguments(self) -> str | None:
        """What to change, if `fun` cannot take a point and `args`."""
        try:
            inspect.signature(self.fun, follow_wrapped=False).bind(None, *self.args)
        except ValueError:  # It has no signature.
            return None
        except TypeError:
            kind, spread = ("dict", "**") if self.space.named else ("array", "*")
            return (
                f"fun gets all parameters in one {kind}, and then args ({len(self.args)} given). "
                f"If it takes them one by one, pass `lambda x: fun({spread}x)`."
            )
        return None

    def item(self, points: Floats) -> Any:
        """The first argument of `function`."""
        return self._present(points) if self.constraints is None else points

    def read(self, points: Floats, returned: Any) -> Evaluated:
        """The points that `function` evaluated, and what it found."""
        if self.constraints is None:
            return points, self._reports(returned, len(points))
        return returned  # type: ignore[no-any-return]

    def _present(self, points: Floats) -> Any:
        return self.space.present(points) if self.vectorized else self.space.present_one(points[0])

    def _reports(self, returned: Any, count: int) -> list[Report]:
        if not self.vectorized:
            return [returned if isinstance(returned, Report) else Report(returned)]
        return [Report(value) for value in as_values(returned, count, ROWS_HINT).tolist()]

    def call_constrained(self, points: Floats, *args: Any) -> Evaluated:
        """The points after any repair, and their reports. Guarded points are not evaluated."""
        assert self.constraints is not None
        verdicts = [self.constraints.judge(point) for point in points]
        if self.constraints.repairs:
            points = np.array([verdict.point for verdict in verdicts])
        rows = [i for i, verdict in enumerate(verdicts) if verdict.allowed]
        allowed = points if len(rows) == len(points) else points[rows]
        found = self._reports(self.fun(self._present(allowed), *args), len(rows)) if rows else []
        reports, unread = [], iter(found)
        for _, violation, is_allowed in verdicts:
            own = next(unread) if is_allowed else Report(self.sign * np.inf)
            reports.append(_with_violation(own, violation) if violation else own)
        return points, reports


def _with_violation(report: Report, violation: float) -> Report:
    total = report.violation + violation
    return Report(report.value, violation=total, info=report.info, attachment=report.attachment)
