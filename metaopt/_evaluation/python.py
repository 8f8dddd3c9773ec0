"""Objectives that are called from Python."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from .._engine.step import Batch, rows_at_once, unchecked
from .._run import Run
from .._values import ROWS_HINT, as_value, as_values
from .evaluator import Evaluator
from .failures import HOPELESS_AFTER
from .records import Report


class _PythonEvaluator(Evaluator):
    def work(self, run: Run, end: int, seconds: float, last_iteration: int) -> None:
        deadline = perf_counter() + seconds
        step, parts, evaluate = unchecked(run.step), run.parts, self.evaluate
        evaluated, nit = run.counters()
        while end > 0 and nit[0] < last_iteration and evaluate(run, evaluated, end, deadline):
            end = step(*parts)

    @abstractmethod
    def evaluate(self, run: Run, evaluated: Any, end: int, deadline: float) -> bool:
        """Write values from row `evaluated[0]` on and count them. Return whether to go on."""


class PlainEvaluator(_PythonEvaluator):
    def evaluate(self, run: Run, evaluated: Any, end: int, deadline: float) -> bool:
        fun, args, batch, row = self.fun, self.args, run.batch, evaluated[0]
        points = run.space.present(batch.points[row : min(end, row + rows_at_once(batch))])
        slots = batch.values.data
        try:
            # By index, because iterating over an array ends in a slow IndexError.
            for i in range(len(points)):
                try:
                    value = fun(points[i], *args) if args else fun(points[i])
                except Exception as error:
                    if not self.failures.skips(error):
                        raise
                    value = math.nan
                    if self.failures.count == HOPELESS_AFTER:
                        deadline = 0
                slots[row] = value if isinstance(value, float) else _read(value, batch, row)  # type: ignore[call-overload]
                row += 1
                if perf_counter() > deadline:
                    return False
        finally:
            evaluated[0] = row
        return True


def _read(returned: Any, batch: Batch, row: int) -> float:
    if isinstance(returned, Report):
        batch.violations[row] = returned.violation
        return returned.value
    return as_value(returned)


class VectorizedEvaluator(Evaluator):
    """One flat loop, since with small batches each call in it shows."""

    def work(self, run: Run, end: int, seconds: float, last_iteration: int) -> None:
        deadline = perf_counter() + seconds
        fun, args, step, parts = self.fun, self.args, unchecked(run.step), run.parts
        evaluated, nit = run.counters()
        points, values = run.batch.points, run.batch.values
        present = run.space.present if run.space.named else np.ndarray.copy
        while end > 0 and nit[0] < last_iteration:
            first = evaluated[0]
            try:
                batch = present(points[first:end])
                returned = fun(batch, *args) if args else fun(batch)
                values[first:end] = as_values(returned, end - first, ROWS_HINT)
            except Exception as error:
                if not self.failures.skips(error, end - first):
                    raise
                values[first:end], deadline = math.nan, 0
            evaluated[0] = end
            if perf_counter() > deadline:
                return
            end = step(*parts)


@dataclass
class ConstrainedEvaluator(_PythonEvaluator):
    """Its `fun` is `Objective.call_constrained`, and must not repair."""

    vectorized: bool

    def evaluate(self, run: Run, evaluated: Any, end: int, deadline: float) -> bool:
        batch = run.batch
        while (first := evaluated[0]) < end:
            last = end if self.vectorized else first + 1
            try:
                _, reports = self.fun(batch.points[first:last], *self.args)
            except Exception as error:
                if not self.failures.skips(error, last - first):
                    raise
                reports, deadline = [Report(math.nan)] * (last - first), 0
            for row, report in enumerate(reports, first):
                batch.values[row], batch.violations[row] = report.value, report.violation
            evaluated[0] = last
            if perf_counter() > deadline:
                return False
        return True
