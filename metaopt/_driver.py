"""The loop of `minimize`: slices of evaluation, and between them the clock, bar and checkpoint."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING

from ._engine.ledger import UNLIMITED, Status
from ._evaluation.dispatch import Dispatcher
from ._evaluation.evaluator import Evaluator
from ._evaluation.failures import Failures
from ._evaluation.sources import Generations, Source
from ._progress import ProgressBar
from ._result import Result

if TYPE_CHECKING:
    from ._checkpoint.keeper import Checkpoint

_SLICE_SECONDS = 0.03  # between looks at the clock, the bar and Ctrl-C
_WORTH_A_THREAD_SECONDS = 1e-4

Callback = Callable[[Result], object]


@dataclass
class Driver:
    source: Source
    dispatcher: Dispatcher
    loop: Evaluator | None  # does the same as the dispatcher, and faster if evaluations are cheap
    failures: Failures
    callback: Callback | None
    bar: ProgressBar
    checkpoint: "Checkpoint | None"

    def __post_init__(self) -> None:
        self.run = self.source.run
        self._cheap = False

    def finish(self) -> Result:
        run = self.run
        try:
            self._drive()
            if self.checkpoint:
                self.checkpoint.save()
        except BaseException as error:
            if self.checkpoint:
                with contextlib.suppress(OSError):  # The first error is the one to show.
                    self.checkpoint.save()
            run.abort(Status.INTERRUPTED if isinstance(error, KeyboardInterrupt) else Status.ERROR)
            self.source.salvage()
            object.__setattr__(error, "result", run.result())  # Frozen exceptions too.
            raise
        self.source.conclude()
        return run.result()

    def _drive(self) -> None:
        run = self.run
        # Schedules that follow the clock need to read it often.
        seconds = min(_SLICE_SECONDS, (run.limits.max_time or UNLIMITED) / 200)
        if self.checkpoint:
            seconds = min(seconds, self.checkpoint.longest_slice)
            if self.checkpoint.stopped_by_callback and self._callback_stops():
                run.stop(Status.CALLBACK)
        end = self._advance()
        if self.loop:
            self.loop.prepare(run)
        run.read_clock()
        while end:
            iteration = run.book.nit + 1 if self.callback else UNLIMITED
            self._work(end, seconds, iteration)
            run.read_clock()
            end = self._advance()
            self.bar.update()
            if self.failures.hopeless:
                end = self._give_up_unless_one_succeeds()
            if run.book.nit >= iteration and self._callback_stops() and end:
                run.stop(Status.CALLBACK)
                break
            if self.checkpoint:
                self.checkpoint.save_if_due()
        if self.dispatcher.pool.running:
            self._wait_for_workers()
        if run.status == Status.RUNNING:
            run.stop(Status.EXHAUSTED)

    def _advance(self) -> int:
        with self.run.changing:
            return self.source.advance()

    def _work(self, end: int, seconds: float, last_iteration: int) -> None:
        run, pool = self.run, self.dispatcher.pool
        # The loop knows nothing of results that a checkpoint holds, so it stops short of them.
        reserved = next(iter(self.source.early.values())).nit if self.source.early else UNLIMITED
        wants_threads = pool.size > 1 and not self._cheap
        if self.loop is None or pool.running or wants_threads or run.book.nit >= reserved:
            self.dispatcher.work(seconds, last_iteration)
            self._cheap = self.dispatcher.quickest < _WORTH_A_THREAD_SECONDS
            return
        start, before = perf_counter(), run.evaluated
        self.loop.work(run, end, seconds, min(last_iteration, reserved))
        spent = perf_counter() - start
        self._cheap = spent < _WORTH_A_THREAD_SECONDS * (run.evaluated - before)
        if self.checkpoint:
            self.checkpoint.keep_slow_rows(spent)
            assert isinstance(self.source, Generations)
            self.source.rescue_overtaken()

    def _wait_for_workers(self) -> int:
        if error := self.dispatcher.drain():
            raise error
        return self._advance()

    def _give_up_unless_one_succeeds(self) -> int:
        end, first = self._wait_for_workers(), self.failures.first
        if self.failures.hopeless and first is not None:
            first.add_note(
                f"The run was stopped because all of its {self.run.book.nfev:,} evaluations "
                "failed. This is the first error."
            )
            raise first
        return end

    def _callback_stops(self) -> bool:
        try:
            return self.callback is not None and bool(self.callback(self.run.result()))
        except StopIteration:
            return True
