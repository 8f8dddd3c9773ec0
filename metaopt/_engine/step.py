"""The one step of every run: enter the new results, tell the method, and ask it for more."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numba._dispatcher import compute_fingerprint

from ..algorithms.arrays import Floats, Records, Words, clip, copy, index_of_least, scalars
from ..algorithms.domain import Domain, decode, encode
from ..algorithms.jit import entry_point, kernel
from ..algorithms.method import Context
from .ledger import Ledger, Status, check_limits, progress, record
from .seen import Seen, claim, has_room

# What `advance` returns in place of a number of rows to evaluate.
STOPPED, STAGE_OVER, NEEDS_ROOM, NO_POINT_LEFT = 0, -1, -2, -3
_NUMBERS_AT_ONCE = 16_384


class Search(NamedTuple):
    """Everything that decides the next points, apart from the method's state."""

    domain: Domain
    rng: Words
    seen: Seen
    starts: Floats  # points that take the place of the first proposals
    stage_best: Floats  # a position
    known: Floats  # rows of (score, *position): the first evaluations, for later stages' models
    scalars: Records


class Batch(NamedTuple):
    """The points that a method asked for at once. They are evaluated from the top."""

    positions: Floats
    points: Floats
    values: Floats
    violations: Floats
    scores: Floats
    rows: Records


Ask = Callable[[Any, Context, Floats], int]
Tell = Callable[[Any, Context, Floats, Floats], bool]
Advance = Callable[[Any, Search, Ledger, Batch], int]


def new_search(domain: Domain, rng: Words, seen: Seen, starts: Floats) -> Search:
    now = scalars(starts_used=0, stage_score=math.inf, known=0)
    d = len(domain.lower)
    known = np.zeros((min(256, 16_384 // d), 1 + d))
    return Search(domain, rng, seen, starts, np.zeros(d), known, now)


def new_batch(domain: Domain, capacity: int) -> Batch:
    return Batch(
        positions=np.zeros((capacity, len(domain.lower))),
        points=np.zeros((capacity, len(domain.parameters))),
        values=np.zeros(capacity),
        violations=np.zeros(capacity),
        scores=np.zeros(capacity),
        # Fewer rows than were asked for are filled only when a discrete space runs out.
        rows=scalars(asked=0, filled=0, evaluated=0, recorded=0),
    )


@kernel
def rows_at_once(batch: Batch) -> int:
    """How many points to copy for the objective, since a slice of time may end after one."""
    return int(_NUMBERS_AT_ONCE // batch.points.shape[1] + 1)


class Stepper:
    """The step for one method's kernels. It compiles, or loads, at its first call."""

    def __init__(self, ask: Ask, tell: Tell, state: Any) -> None:
        # Users' kernels may allocate, and may change without the cache noticing.
        ours = all(part.__module__.startswith("metaopt.") for part in (ask, tell))
        variant = f"{ask.__module__} {numba.typeof(state)}"
        self.compiled: Any = entry_point(
            _joined(ask, tell), variant=variant, allocates=not ours, cache=ours
        )
        self.advance: Advance = self._first_advance

    def _first_advance(self, *parts: Any) -> int:
        end: int = self.compiled(*parts)
        # Later calls skip numba's check of types, which would take most of their time.
        (overload,) = self.compiled.overloads.values()
        self.advance = overload.entry_point
        return end


_steppers: dict[tuple[Ask, Tell, type, bytes], Stepper] = {}


def stepper(ask: Ask, tell: Tell, state: Any) -> Stepper:
    """The one `Stepper` for all states of a type."""
    key = ask, tell, type(state), compute_fingerprint(state)  # `numba.typeof` is far slower.
    return _steppers.get(key) or _steppers.setdefault(key, Stepper(ask, tell, state))


def _joined(ask: Ask, tell: Tell) -> Advance:
    def advance(state: Any, search: Search, ledger: Ledger, batch: Batch) -> int:
        """Return the row before which evaluation must stop, or else why there is none."""
        book, rows = ledger.book[0], batch.rows[0]
        _record_new_rows(ledger, batch)
        if 0 < rows.asked == rows.evaluated:
            positions, scores = batch.positions[: rows.asked], batch.scores[: rows.asked]
            _note_for_later_stages(search, positions, scores)
            context = Context(search.domain, search.rng, progress(book))
            book.nit += tell(state, context, positions, scores)
            rows.asked = rows.filled = rows.evaluated = rows.recorded = 0
        check_limits(book, rows.evaluated == rows.filled)
        if book.status != Status.RUNNING.value:
            return STOPPED
        if rows.asked == 0:
            if book.nfev - book.stage_start >= book.stage_evals:
                return STAGE_OVER
            if not has_room(search.seen, len(batch.values)):
                return NEEDS_ROOM
            context = Context(search.domain, search.rng, progress(book))
            rows.asked = ask(state, context, batch.positions)
            if rows.asked == 0:
                return STAGE_OVER
            _fill_points(search, batch)
        if rows.evaluated == rows.filled:
            return NO_POINT_LEFT
        return int(min(rows.filled, rows.evaluated + book.max_evals - book.nfev))

    return advance


@kernel
def _record_new_rows(ledger: Ledger, batch: Batch) -> None:
    rows = batch.rows[0]
    for i in range(rows.recorded, rows.evaluated):
        batch.scores[i] = record(ledger, batch.points[i], batch.values[i], batch.violations[i])
        batch.violations[i] = 0.0  # Most evaluations leave it alone.
    rows.recorded = rows.evaluated


@kernel
def _note_for_later_stages(search: Search, positions: Floats, scores: Floats) -> None:
    now, best = search.scalars[0], index_of_least(scores)
    if scores[best] <= now.stage_score:
        now.stage_score = scores[best]
        copy(positions[best], search.stage_best)
    for i in range(min(len(scores), len(search.known) - now.known)):
        search.known[now.known, 0] = scores[i]
        copy(positions[i], search.known[now.known, 1:])
        now.known += 1


@kernel
def _fill_points(search: Search, batch: Batch) -> None:
    """Turn positions into points: inside the box, starting points first, and none twice."""
    domain, now, rows = search.domain, search.scalars[0], batch.rows[0]
    for i in range(rows.asked):
        position, point = batch.positions[i], batch.points[i]
        for j in range(len(position)):
            position[j] = clip(position[j], domain.lower[j], domain.upper[j])
        if now.starts_used < len(search.starts):
            copy(search.starts[now.starts_used], point)
            encode(domain, point, position)
            now.starts_used += 1
        else:
            decode(domain, position, point)
        if len(search.seen.table) and not claim(search.seen, domain, search.rng, position, point):
            return
        rows.filled += 1


@entry_point
def locate(domain: Domain, points: Floats, positions: Floats) -> None:
    """`encode`, for points that come from outside."""
    for i in range(len(points)):
        encode(domain, points[i], positions[i])
