"""One search in progress: its accounts, its current stage and its current batch."""

import dataclasses
import math
import time
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ._checks import real_number, switch, whole_number
from ._engine import step
from ._engine.ledger import UNLIMITED, Status, new_ledger, score_of
from ._engine.seen import new_seen, remember, with_room
from ._result import History, Result, Samples
from ._space import Space
from .algorithms import Method, Outcome, Stage, Task
from .algorithms.arrays import Floats, fields
from .algorithms.method import INFEASIBLE, MAX_POPULATION
from .algorithms.rng import new_rng

MAX_BATCH_NUMBERS = 50_000_000  # population times dimensions

Seed: TypeAlias = int | np.random.Generator | None

_STATUSES = tuple(Status)


@dataclass
class Limits:
    """The stopping rules. The first one reached ends the run."""

    max_evals: int | None = None
    max_iter: int | None = None
    max_time: float | None = None
    target: float | None = None

    def __post_init__(self) -> None:
        if self.max_evals is not None:
            self.max_evals = whole_number("max_evals", self.max_evals, 1, UNLIMITED - 1)
        if self.max_iter is not None:
            self.max_iter = whole_number("max_iter", self.max_iter, 1, UNLIMITED - 1)
        if self.max_time is not None:
            self.max_time = real_number("max_time", self.max_time, 1e-9)
        if self.target is not None:
            self.target = real_number("target", self.target)

    @property
    def open_ended(self) -> bool:
        return self.max_evals is None and self.max_iter is None and self.max_time is None


def most_points(parameters: int) -> int:
    """That one batch may hold."""
    return min(MAX_POPULATION, MAX_BATCH_NUMBERS // parameters)


class Change:
    """Marks a block that changes a run in several steps, to tell if an exception tore it."""

    interrupted = False

    def __enter__(self) -> None:
        self.interrupted = True

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        self.interrupted = error is not None


class Run:
    """What every way of evaluating drives: call `advance`, evaluate the rows, and repeat."""

    def __init__(
        self,
        space: Space,
        method: Method,
        limits: Limits,
        *,
        maximize: bool,
        seed: Seed,
        x0: Any,
        noisy: bool,
        parallel: int,
        constrained: bool = False,
    ) -> None:
        self.space, self.method, self.constrained = space, method, constrained
        self.noisy = switch("noisy", noisy)
        self.parallel = whole_number("parallel", parallel, 1, MAX_POPULATION)
        width = len(space.scales)
        starts = np.empty((0, width)) if x0 is None else space.points("x0", x0)
        if len(starts) > most_points(width):
            raise ValueError(f"x0 may have {most_points(width):,} points, got {len(starts):,}")
        seen = new_seen(width, enabled=space.can_repeat and not noisy)
        self.search = step.new_search(space.domain, new_rng(_checked_seed(seed)), seen, starts)
        self.ledger = new_ledger(width, sign=-1.0 if switch("maximize", maximize) else 1.0)
        self.book = fields(self.ledger.book)
        self.finished: list[Outcome] = []
        self.time_zero: float | None = None
        self.elapsed = 0.0
        self.set_limits(limits)
        self.first_error: str | None = None
        self.changing = Change()
        self.begin_first_stage()

    def set_limits(self, limits: Limits) -> None:
        self.limits, book = limits, self.book
        book.max_evals = limits.max_evals or UNLIMITED
        book.max_iter = limits.max_iter or UNLIMITED
        book.timed = limits.max_time is not None
        book.time_share = self.elapsed / (limits.max_time or math.inf)
        book.target_score = -math.inf
        if limits.target is not None:
            book.target_score = score_of(book.sign * limits.target, 0.0)

    @property
    def status(self) -> Status:
        return _STATUSES[self.book.status]  # type: ignore[no-any-return]

    @property
    def left_in_stage(self) -> int:
        """The evaluations that the budget still allows the current stage."""
        book = self.book
        return int(min(book.max_evals, book.stage_start + book.stage_evals) - book.nfev)

    @property
    def evaluated(self) -> int:
        """Evaluations so far, with the rows that are yet to be recorded."""
        return int(self.book.nfev + self.rows.evaluated - self.rows.recorded)

    @property
    def parts(self) -> tuple[Any, ...]:
        """The arguments of a step."""
        return self.state, self.search, self.ledger, self.batch

    def stop(self, status: Status) -> None:
        self.book.status = status

    def abort(self, status: Status) -> None:
        """Stop after an exception, keeping the rows that were evaluated before it."""
        self.stop(status)
        self.read_clock()
        if self.rows.recorded < self.rows.evaluated:
            self.advance()

    def advance(self, batch: step.Batch | None = None) -> int:
        """Take in the evaluated rows. Return the row before which to stop next, or 0 for none.

        With an empty `batch` of one's own, the method is asked for more points of its current kind,
        unless its stage is over: then the points are in the new stage's `self.batch`.
        """
        while True:
            end = self.stepper.advance(self.state, self.search, self.ledger, batch or self.batch)
            if end >= 0:
                return end
            if end == step.NEEDS_ROOM:
                self.make_room(len(self.batch.values))
            elif end == step.STAGE_OVER and self._begin_next_stage():
                batch = None
            else:
                return 0

    def read_clock(self) -> None:
        """Bring the time used up to date. The first call starts the clock."""
        is_running = self.status is Status.RUNNING
        if self.time_zero is not None or is_running:
            now = time.perf_counter()
            if self.time_zero is None:
                self.time_zero = now - self.elapsed
            self.elapsed = now - self.time_zero
            if self.limits.max_time is not None:
                self.book.time_share = self.elapsed / self.limits.max_time
            if not is_running:
                self.time_zero = None

    def follow_clock(self) -> None:
        """`read_clock`, only if it is running and the run depends on it or has ended."""
        if self.time_zero is not None and (self.book.timed or self.book.status):
            self.read_clock()

    def catch_up_clock(self, elapsed: float) -> None:
        """Count the time that an earlier call had used when it made a replayed evaluation."""
        if elapsed > self.elapsed:
            self.elapsed = elapsed
            if self.time_zero is not None:
                self.time_zero = min(self.time_zero, time.perf_counter() - elapsed)

    def note_seen(self, point: Floats) -> None:
        """Keep a point that comes from outside from being proposed."""
        if len(self.search.seen.table):
            self.make_room(1)
            remember(self.search.seen, self.space.domain, point)

    def moved(self, position: Floats, old: Floats, new: Floats) -> Floats:
        """The position of the point `old`, changed along the axes in which `new` differs."""
        self.note_seen(new)
        before, after = self.locate(np.array([old, new]))
        return np.where(before == after, position, after)

    def make_room(self, rows: int) -> None:
        self.search = self.search._replace(seen=with_room(self.search.seen, rows))

    def locate(self, points: Floats) -> Floats:
        """The positions of points. An inactive parameter is put in the middle."""
        positions = np.zeros((len(points), len(self.space.domain.lower)))
        if len(points):
            step.locate(self.space.domain, points, positions)
        return positions

    def result(self) -> Result:
        book, ledger = self.book, self.ledger
        spent: dict[str, int] = {}
        stages = [(outcome.method.name, outcome.nfev) for outcome in self.finished]
        for name, nfev in [*stages, (self.stage.method.name, book.nfev - book.stage_start)]:
            spent[name] = spent.get(name, 0) + nfev
        found = book.best_score < math.inf
        return Result(
            x=self.space.present_one(ledger.best) if found else None,
            fun=book.best_value,
            violation=book.best_violation,
            nfev=book.nfev,
            nit=book.nit,
            nfailed=book.nfailed,
            status=self.status,
            method=self.method.name,
            stages=tuple(spent.items()),
            elapsed=self.elapsed,
            history=self._history(),
            samples=Samples(self.space, ledger.samples[: book.sample_rows]),
            first_error=self.first_error,
        )

    def _history(self) -> History:
        book = self.book
        rows = self.ledger.history[: book.history_rows]
        if len(rows) and rows[-1, 0] < book.nfev:
            rows = np.concatenate([rows, rows[-1:]])
            rows[-1, 0] = book.nfev
        return History(rows[:, 0].astype(np.int64), rows[:, 1].copy())

    def _task(self) -> Task:
        book, search, limits = self.book, self.search, self.limits
        now, nfev, best_score = search.scalars[0], book.nfev, book.best_score
        known = search.known[: now["known"]].copy()
        scores = known[:, 0]
        # Ask and tell do not announce constraints.
        met_some = any(INFEASIBLE <= score < math.inf for score in scores.tolist())
        return Task(
            domain=self.space.domain,
            max_evals=limits.max_evals and max(limits.max_evals - nfev, 1),
            max_iter=limits.max_iter and max(limits.max_iter - book.nit, 1),
            starts=self.locate(search.starts[now["starts_used"] :]),
            noisy=self.noisy,
            constrained=self.constrained or met_some,
            parallel=self.parallel,
            seed=int(search.rng[0]) + nfev,
            known=known[:, 1:],
            known_scores=scores,
            best=self.locate(self.ledger.best[None][: int(best_score < math.inf)]),
            best_score=best_score,
        )

    def begin_first_stage(self) -> None:
        task = self._task()
        stage = self.method.plan(task, [])
        if stage is None:
            raise ValueError(f"method {self.method!r} planned no first stage")
        self.begin(stage, task)

    def outcome(self) -> Outcome:
        """What the current stage has come to."""
        return Outcome(
            self.stage.method,
            nfev=self.book.nfev - self.book.stage_start,
            score=self.search.scalars["stage_score"].item(),
            position=self.search.stage_best.copy(),
        )

    def _begin_next_stage(self) -> bool:
        outcome = self.outcome()
        task = self._task()
        stage = self.method.plan(task, [*self.finished, outcome])
        if stage is not None:
            self.finished.append(outcome)
            self.begin(stage, dataclasses.replace(task, shape=self.stage.method.shape(self.state)))
        return stage is not None

    def begin(self, stage: Stage, task: Task | None = None) -> None:
        task, method = task or self._task(), stage.method
        if stage.max_evals is not None:
            allowed = min(stage.max_evals, task.max_evals or UNLIMITED)
            task = dataclasses.replace(task, max_evals=allowed)
        if len(stage.starts):
            task = dataclasses.replace(task, starts=stage.starts)
        rows = method.largest_batch(task)
        if rows * len(self.space.scales) > MAX_BATCH_NUMBERS:
            raise ValueError(
                f"pop_size times the number of parameters must be at most {MAX_BATCH_NUMBERS:,}, "
                f"got {rows:,} times {len(self.space.scales):,}"
            )
        self.stage, self.task = stage, task
        self.set_state(method.start(task))
        self.batch = step.new_batch(self.space.domain, rows)
        self.rows = fields(self.batch.rows)
        self.book.stage_start = self.book.nfev
        self.book.stage_evals = stage.max_evals or UNLIMITED
        self.search.scalars["stage_score"] = math.inf

    def set_state(self, state: tuple[Any, ...]) -> None:
        kind = type(self.stage.method)
        self.state, self.stepper = state, step.stepper(kind.ask, kind.tell, state)


def _checked_seed(seed: Seed) -> Seed:
    if seed is None or isinstance(seed, np.random.Generator):
        return seed
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer):
        raise TypeError(f"seed must be an int, a numpy.random.Generator or None, got {seed!r}")
    if seed < 0:
        raise ValueError(f"seed must not be negative, got {seed}")
    return seed
