"""Evaluations one by one, each with its own record, in a pool."""

import math
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from .._values import BadValueError
from .._workers import Finished, Pool
from ..algorithms.arrays import Floats
from .failures import Failures, traceback_of
from .objective import Objective
from .records import Entry, Evaluation, Report
from .sources import Numbered, Source

ExtraArgs = Callable[[int, Any], tuple[Any, ...]]


class Dispatcher:
    def __init__(
        self,
        objective: Objective,
        pool: Pool,
        source: Source,
        failures: Failures,
        extra_args: ExtraArgs | None,
        on_evaluation: Callable[[Evaluation], object] | None,
        on_attachment: Callable[[int, Any], object] | None,
    ) -> None:
        self.pool = pool
        self.keep: Callable[[Entry], None] = lambda entry: None
        self.quickest = math.inf  # the seconds of the quickest evaluation in the last `work`
        self._objective, self._source, self._run = objective, source, source.run
        self._failures, self._extra_args = failures, extra_args
        self._on_evaluation, self._on_attachment = on_evaluation, on_attachment

    def work(self, seconds: float, last_iteration: int) -> None:
        """Keep the workers busy for about `seconds`, or until the run has to move on."""
        deadline = perf_counter() + seconds
        self.quickest = math.inf
        while self._run.book["nit"] < last_iteration:
            self._start_more()
            if (finished := self.pool.wait(deadline - perf_counter())) is None:
                return
            if error := self._take_in(finished):
                self.drain()  # The others have been paid for.
                raise error
            if perf_counter() > deadline:
                return

    def drain(self) -> Exception | None:
        """Let the running evaluations finish, and return the first error that is not skipped."""
        errors = []
        while self.pool.running:
            if finished := self.pool.wait(1.0):
                errors.append(self._take_in(finished))
        return next(filter(None, errors), None)

    def evaluate_aside(self, number: int, point: Floats) -> Report:
        """Repeat an evaluation, without counting it."""
        self._submit([(number, point)])
        while (finished := self.pool.wait(1.0)) is None:
            pass
        if finished.error is not None:
            raise finished.error
        return self._objective.read(point[None], finished.value)[1][0]

    def _start_more(self) -> None:
        share = 1 / self.pool.size if self._objective.vectorized else 0
        while self.pool.free:
            with self._run.changing:
                numbered = self._source.take(share)
            if not numbered:
                return
            self._submit(numbered)

    def _submit(self, numbered: list[Numbered]) -> None:
        numbers, points = [number for number, _ in numbered], np.array([p for _, p in numbered])
        extra: tuple[Any, ...] = ()
        if self._extra_args is not None:
            extra = self._extra_args(numbers[0], self._run.space.present_one(points[0]))
        self.pool.submit((numbers, points), self._objective.item(points), *extra)

    def _take_in(self, finished: Finished) -> Exception | None:
        (numbers, points), error, run = finished.tag, finished.error, self._run
        reason = trace = None
        if error is None:
            try:
                points, reports = self._objective.read(points, finished.value)
            except BadValueError as bad_value:
                return bad_value
        elif self._failures.skips(error, len(numbers)):
            reports = [Report(math.nan)] * len(numbers)
            reason, trace = f"{type(error).__name__}: {error}", traceback_of(error)
        else:
            return error
        if self._on_attachment is not None and reports[0].attachment is not None:
            self._on_attachment(numbers[0], reports[0].attachment)
        seconds = finished.seconds / len(numbers)
        self.quickest = min(self.quickest, seconds)
        moment = int(run.book["nit"]), self._source.issued, run.elapsed
        entries = [
            Entry(number, point, r.value, r.violation, seconds, reason, trace, r.info, *moment)
            for number, point, r in zip(numbers, points, reports, strict=True)
        ]
        with run.changing:
            for entry in entries:
                self._source.put(entry)
                self.keep(entry)
        if self._on_evaluation is not None:
            for entry in entries:
                self._on_evaluation(entry.public(run.space, restored=False))
        return None
