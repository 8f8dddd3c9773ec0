"""Objectives that are called from Python. The loops are flat, as each call in them shows."""

import math
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from .._engine.step import Batch, rows_at_once
from .._run import Run
from .._values import ROWS_HINT, as_value, as_values
from .evaluator import Evaluator
from .failures import HOPELESS_AFTER
from .records import Report


class PlainEvaluator(Evaluator):
    def work(self, run: Run, end: int, seconds: float, last_iteration: int) -> None:
        deadline = perf_counter() + seconds
        fun, args, advance, parts = self.fun, self.args, run.stepper.advance, run.parts
        book, rows, batch = run.book, run.rows, run.batch
        present, slots, most = run.space.present, batch.values.data, rows_at_once(batch)
        while end > 0 and book.nit < last_iteration:
            row = rows.evaluated
            end = end if end < row + most else row + most
            points = present(batch.points[row:end])
            try:
                # By index, because iterating over an array ends in a slow IndexError.
                for i in range(end - row):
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
                        return
            finally:
                rows.evaluated = row
            end = advance(*parts)


def _read(returned: Any, batch: Batch, row: int) -> float:
    if isinstance(returned, Report):
        batch.violations[row] = returned.violation
        return returned.value
    return as_value(returned)


class VectorizedEvaluator(Evaluator):
    def work(self, run: Run, end: int, seconds: float, last_iteration: int) -> None:
        deadline = perf_counter() + seconds
        fun, args, advance, parts = self.fun, self.args, run.stepper.advance, run.parts
        book, rows, points, values = run.book, run.rows, run.batch.points, run.batch.values
        present = run.space.present if run.space.named else np.ndarray.copy
        while end > 0 and book.nit < last_iteration:
            first = rows.evaluated
            try:
                batch = present(points[first:end])
                returned = fun(batch, *args) if args else fun(batch)
                values[first:end] = as_values(returned, end - first, ROWS_HINT)
            except Exception as error:
                if not self.failures.skips(error, end - first):
                    raise
                values[first:end], deadline = math.nan, 0
            rows.evaluated = end
            if perf_counter() > deadline:
                return
            end = advance(*parts)


@dataclass
class ConstrainedEvaluator(Evaluator):
    """Its `fun` is `Objective.call_constrained`, and must not repair."""

    vectorized: bool

    def work(self, run: Run, end: int, seconds: float, last_iteration: int) -> None:
        deadline = perf_counter() + seconds
        rows, batch = run.rows, run.batch
        while end > 0 and run.book.nit < last_iteration:
            first = rows.evaluated
            last = end if self.vectorized else first + 1
            try:
                _, reports = self.fun(batch.points[first:last], *self.args)
            except Exception as error:
                if not self.failures.skips(error, last - first):
                    raise
                reports, deadline = [Report(math.nan)] * (last - first), 0
            for row, report in enumerate(reports, first):
                batch.values[row], batch.violations[row] = report.value, report.violation
            rows.evaluated = last
            if perf_counter() > deadline:
                return
            if last == end:
                end = run.stepper.advance(*run.parts)
