"""Points that are handed out and come back late, in any order, or never.

A method wants each batch back whole. So as soon as enough results have arrived, of whatever origin,
the desk makes a batch of them: each in the row that it was proposed for where possible, and the
others in the rows that are left. Until then it asks the method for more points of the same kind.
"""

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import Final, TypeAlias

import numpy as np

from ._engine.ledger import Status, record_told
from ._engine.seen import forget
from ._engine.step import Batch, new_batch
from ._run import Run
from .algorithms.arrays import Floats, fields

Place: TypeAlias = tuple[int, int, int]  # stage, batch and row; the last two are -1 if unasked
# A plain tuple, because the garbage collector learns to skip those. Many instances of a class would
# set off passes over the whole program's objects.
Ticket: TypeAlias = tuple[bytes, Floats, Place]
KEY: Final = 0
POSITION: Final = 1
PLACE: Final = 2


def _key(point: Floats) -> bytes:
    return (point + 0.0).tobytes()  # The sum turns -0.0 into 0.0.


class Pending:
    """The tickets that were handed out, by their keys."""

    def __init__(self) -> None:
        self.count = 0
        self._oldest: dict[bytes, Ticket] = {}
        self._repeats: dict[bytes, deque[Ticket]] = {}

    def __iter__(self) -> Iterator[Ticket]:
        for key, ticket in self._oldest.items():
            yield from (ticket, *self._repeats.get(key, ()))

    def extend(self, tickets: list[Ticket]) -> None:
        for ticket in tickets:
            if self._oldest.setdefault(key := ticket[KEY], ticket) is not ticket:
                self._repeats.setdefault(key, deque()).append(ticket)
        self.count += len(tickets)

    def pop(self, key: bytes) -> Ticket | None:
        if (ticket := self._oldest.get(key)) is None:
            return None
        if repeats := self._repeats.get(key):
            self._oldest[key] = repeats.popleft()
        else:
            del self._oldest[key]
            self._repeats.pop(key, None)
        self.count -= 1
        return ticket


class Desk:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.waiting: deque[Ticket] = deque()  # proposed, and not yet handed out
        self._proposed: set[bytes] = set()  # at least the points that are waiting
        self.pending = Pending()
        self.arrived: deque[tuple[Ticket, float]] = deque()  # with scores; not yet passed on
        self.batch_number = 0
        self.issued = False  # whether the run's batch has had its tickets

    def outstanding(self) -> Floats:
        return self._points(list(self.pending))

    def settle(self) -> Status:
        """Bring the run's status up to date, and return it."""
        run = self.run
        run.follow_clock()
        if (status := run.status) is not Status.RUNNING:
            return status
        if run.book.time_share >= 1:
            run.stop(Status.MAX_TIME)
        elif self.pending.count or self.waiting or self._propose():
            return status
        else:
            run.stop(run.status or Status.EXHAUSTED)
        return run.status

    def hand_out(self, count: int | None) -> Floats:
        run = self.run
        tickets: list[Ticket] = []
        if self.settle() == Status.RUNNING:
            if run.time_zero is None:
                run.read_clock()
            room = run.book.max_evals - run.book.nfev - self.pending.count
            if count is None:
                if room > 0 and not self.waiting:
                    self._propose()
                count = len(self.waiting)
            count = min(count, room)
            while len(tickets) < count and (self.waiting or self._propose()):
                tickets.append(self.waiting.popleft())
        self.pending.extend(tickets)
        return self._points(tickets)

    def queue(self, tickets: list[Ticket]) -> None:
        if not self.waiting:
            self._proposed.clear()
        self.waiting.extend(tickets)
        self._proposed.update([ticket[KEY] for ticket in tickets])

    def move(self, old: Floats, new: Floats) -> None:
        """Expect the point `new` in place of the outstanding point `old`."""
        _, position, place = self._redeem(old)
        self.pending.extend([(_key(new), self.run.moved(position, old, new), place)])

    def take_in(self, points: Floats, values: Floats, violations: Floats) -> None:
        run = self.run
        for i in range(len(points)):
            point = points[i]
            ticket = self._redeem(point)
            stage, batch, _ = ticket[PLACE]
            score = record_told(run.ledger, point, values.item(i), violations.item(i))
            # What an earlier stage asked for would pull a restart back to where that ended.
            if stage == len(run.finished) and (batch >= 0 or run.stage.method.learns):
                self.arrived.append((ticket, score))
        run.follow_clock()
        is_first = True
        while 0 < len(rows := self._open_rows()) <= len(self.arrived):
            if is_first:  # No result belongs to a later batch, which has had no tickets yet.
                self._put_in_order(rows)
            self._close_batch(rows)
            is_first = False

    def release(self, point: Floats) -> None:
        """Stop expecting a point."""
        self.pending.pop(_key(point))

    def _points(self, tickets: list[Ticket]) -> Floats:
        joined = b"".join([ticket[KEY] for ticket in tickets])
        return np.frombuffer(joined).reshape(len(tickets), len(self.run.space.scales))

    def _redeem(self, point: Floats) -> Ticket:
        key = _key(point)
        if outstanding := self.pending.pop(key):
            return outstanding
        # It may be what was about to be handed out, as when a run is replayed.
        if not self.issued:
            self._propose()
        for index, ticket in enumerate(self.waiting if key in self._proposed else ()):
            if ticket[KEY] == key:
                del self.waiting[index]
                return ticket
        run = self.run
        run.note_seen(point)
        return key, run.locate(point[None])[0], (len(run.finished), -1, -1)

    def _propose(self) -> bool:
        """Add tickets to those that are waiting, and return whether there were any."""
        run = self.run
        extra = new_batch(run.space.domain, len(run.batch.values)) if self.issued else None
        return self._advance(extra)

    def _advance(self, extra: Batch | None) -> bool:
        run, stage = self.run, len(self.run.finished)
        end = run.advance(extra)
        if len(run.finished) > stage:
            self.arrived.clear()
            self.batch_number += 1
            extra = None
        batch, rows = (extra, fields(extra.rows)) if extra else (run.batch, run.rows)
        first, last = rows.evaluated, rows.filled if end else 0
        positions, points = batch.positions[first:last].copy(), batch.points[first:last] + 0.0
        stage, number = len(run.finished), self.batch_number
        new = range(len(points))
        self.queue([(points[i].tobytes(), positions[i], (stage, number, first + i)) for i in new])
        self.issued = True
        return end > 0

    def _open_rows(self) -> range:
        return range(self.run.rows.evaluated, self.run.rows.asked)

    def _put_in_order(self, rows: range) -> None:
        """Bring a result for each of the rows to the front of those that have arrived."""
        placed: dict[int, tuple[Ticket, float]] = {}
        spare: deque[tuple[Ticket, float]] = deque()
        for ticket, score in self.arrived:
            _, batch, row = ticket[PLACE]
            if batch == self.batch_number and row in rows and row not in placed:
                placed[row] = ticket, score
            else:
                spare.append((ticket, score))
        self.arrived = deque([placed.get(row) or spare.popleft() for row in rows]) + spare

    def _close_batch(self, rows: range) -> None:
        """Tell the method its batch."""
        batch, results = self.run.batch, [self.arrived.popleft() for _ in rows]
        batch.positions[rows.start : rows.stop] = [ticket[POSITION] for ticket, _ in results]
        batch.scores[rows.start : rows.stop] = [score for _, score in results]
        self.run.rows.evaluated = self.run.rows.recorded = rows.stop
        self.batch_number += 1
        if self.waiting and self.run.stage.method.learns:
            self._withdraw_waiting()
        self._advance(None)

    def _withdraw_waiting(self) -> None:
        """Drop proposals that the method would no longer make. Starting points stay."""
        run, starts = self.run, self._starts
        dropped = [ticket for ticket in self.waiting if ticket[KEY] not in starts]
        self.waiting = deque(ticket for ticket in self.waiting if ticket[KEY] in starts)
        if dropped and len(run.search.seen.table):
            for point in self._points(dropped).copy():
                forget(run.search.seen, point)

    @cached_property
    def _starts(self) -> set[bytes]:
        return {_key(start) for start in self.run.search.starts}
