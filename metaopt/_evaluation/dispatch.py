"""Evaluations in a pool, each with its own record."""

import math
from collections import deque
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from .._values import BadValueError
from .._workers import Finished, Pool
from .._workers.inside import BUNDLE_SECONDS
from .._workers.pool import Bundle
from ..algorithms.arrays import Floats
from .failures import Failures, traceback_of
from .objective import Objective
from .records import Entry, Evaluation, Report
from .sources import Numbered, Source

ExtraArgs = Callable[[int, Any], tuple[Any, ...]]

_PLANNED_SECONDS = 0.8 * BUNDLE_SECONDS  # so that few bundles are cut short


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
        # `extra_args` and `max_time` are due just before each evaluation starts.
        self._bundles = pool._takes_bundles and not (extra_args or self._run.limits.max_time)
        self._left: deque[Numbered] = deque()  # left over from bundles that were cut short
        self._timed, self._seconds = 0, 0.0  # the calls so far, and their sum

    def work(self, seconds: float, last_iteration: int) -> None:
        """Keep the workers busy for about `seconds`, or until the run has to move on."""
        deadline = perf_counter() + seconds
        self.quickest = math.inf
        while self._run.book.nit < last_iteration:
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
        while self.pool.free:
            with self._run.changing:
                numbered = self._take()
            if not numbered:
                return
            self._submit(numbered)

    def _take(self) -> list[Numbered]:
        """The next worker's points."""
        if self._left:
            return [self._left.popleft()]
        count = 1
        if self._objective.vectorized:
            count = math.ceil(self._source.ready() / self.pool.free)
        elif self._bundles:
            count = self._bundle_size()
        return self._source.take(max(count, 1))

    def _bundle_size(self) -> int:
        # As many as should fit in a bundle's time, but no more than have been timed. They get fewer
        # towards the end of a batch, so that the workers finish it together.
        fitting = self._timed * _PLANNED_SECONDS / max(self._seconds, _PLANNED_SECONDS)
        return min(int(fitting), math.ceil(self._source.ready() / (2 * self.pool.size)))

    def _submit(self, numbered: list[Numbered]) -> None:
        numbers, points = [number for number, _ in numbered], np.array([p for _, p in numbered])
        extra: tuple[Any, ...] = ()
        if self._extra_args is not None:
            extra = self._extra_args(numbers[0], self._run.space.present_one(points[0]))
        if self._is_bundle(numbers):
            item = Bundle(map(self._objective.item, points[:, None]))
        else:
            item = self._objective.item(points)
        self.pool.submit((numbers, points), item, *extra)

    def _is_bundle(self, numbers: list[int]) -> bool:
        return len(numbers) > 1 and not self._objective.vectorized

    def _take_in(self, finished: Finished) -> Exception | None:
        """Record what a worker has done, and return the first error that is not skipped."""
        numbers, points = finished.tag
        if not self._is_bundle(numbers):
            return self._record(finished)
        done = len(finished.value)
        self._left.extend(zip(numbers[done:], points[done:], strict=True))
        errors = [
            self._record(Finished(([numbers[i]], points[i : i + 1]), *outcome))
            for i, outcome in enumerate(finished.value)
        ]
        return next(filter(None, errors), None)

    def _record(self, finished: Finished) -> Exception | None:
        (numbers, points), error, run = finished.tag, finished.error, self._run
        self._timed, self._seconds = self._timed + 1, self._seconds + finished.seconds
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
        moment = run.book.nit, self._source.issued, run.elapsed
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
