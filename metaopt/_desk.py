"""Points that are handed out and come back late, in any order, or never.

A method wants each batch back whole. So as soon as enough results have arrived, of whatever origin,
the desk makes a batch of them: each in the row that it was proposed for where possible, and the
others in the rows that are left. Until then it asks the method for more points of the same kind.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from ._engine.ledger import UNLIMITED, Status, record_told
from ._engine.seen import forget
from ._engine.step import Batch, new_batch
from ._run import Run
from .algorithms.arrays import Floats


class Ticket(NamedTuple):
    point: bytes
    position: Floats
    stage: int
    batch: int  # the number of the batch that it was proposed for, or -1
    row: int


def _key(point: Floats) -> bytes:
    return (point + 0.0).tobytes()  # The sum turns -0.0 into 0.0.


class Desk:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.waiting: deque[Ticket] = deque()  # proposed, and not yet handed out
        self._proposed: set[bytes] = set()  # at least the points that are waiting
        self.pending: dict[bytes, list[Ticket]] = {}
        self.pending_count = 0
        self.arrived: deque[tuple[Ticket, float]] = deque()  # with scores; not yet passed on
        self.batch_number = 0
        self.issued = False  # whether the run's batch has had its tickets

    def outstanding(self) -> Floats:
        return self._points([ticket for same in self.pending.values() for ticket in same])

    def settle(self) -> Status:
        """Bring the run's status up to date, and return it."""
        run = self.run
        if run.time_zero is not None:
            run.read_clock()
        if (status := run.status) is not Status.RUNNING:
            return status
        if run.limits.max_time is not None and run.book["time_share"] >= 1:
            run.stop(Status.MAX_TIME)
        elif self.pending or self.waiting or self._propose():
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
            room = (run.limits.max_evals or UNLIMITED) - int(run.book["nfev"]) - self.pending_count
            if count is None:
                if room > 0 and not self.waiting:
                    self._propose()
                count = len(self.waiting)
            while len(tickets) < min(count, room) and (self.waiting or self._propose()):
                tickets.append(self.waiting.popleft())
        self.expect(tickets)
        return self._points(tickets)

    def queue(self, tickets: list[Ticket]) -> None:
        if not self.waiting:
            self._proposed.clear()
        self.waiting.extend(tickets)
        self._proposed.update([ticket.point for ticket in tickets])

    def expect(self, tickets: list[Ticket]) -> None:
        for ticket in tickets:
            self.pending.setdefault(ticket.point, []).append(ticket)
        self.pending_count += len(tickets)

    def move(self, old: Floats, new: Floats) -> None:
        """Expect the point `new` in place of the outstanding point `old`."""
        ticket = self._redeem(old)
        position = self.run.moved(ticket.position, old, new)
        self.expect([ticket._replace(point=_key(new), position=position)])

    def take_in(self, points: Floats, values: Floats, violations: Floats) -> None:
        run = self.run
        for i in range(len(points)):
            point = points[i]
            ticket = self._redeem(point)
            score = record_told(run.ledger, point, values.item(i), violations.item(i))
            # What an earlier stage asked for would pull a restart back to where that ended.
            if ticket.stage == len(run.finished) and (ticket.batch >= 0 or run.stage.method.learns):
                self.arrived.append((ticket, score))
        if run.time_zero is not None:
            run.read_clock()
        is_first = True
        while 0 < len(rows := self._open_rows()) <= len(self.arrived):
            if is_first:  # No result belongs to a later batch, which has had no tickets yet.
                self._put_in_order(rows)
            self._close_batch(rows)
            is_first = False

    def release(self, point: Floats) -> Ticket | None:
        """Stop expecting a point. Return its ticket, if it was outstanding."""
        key = _key(point)
        same = self.pending.get(key)
        if not same:
            return None
        self.pending_count -= 1
        return (same if len(same) > 1 else self.pending.pop(key)).pop(0)

    def _points(self, tickets: list[Ticket]) -> Floats:
        joined = b"".join([ticket.point for ticket in tickets])
        return np.frombuffer(joined).reshape(len(tickets), len(self.run.space.scales))

    def _redeem(self, point: Floats) -> Ticket:
        if outstanding := self.release(point):
            return outstanding
        key = _key(point)
        # It may be what was about to be handed out, as when a run is replayed.
        if not self.issued:
            self._propose()
        for index, ticket in enumerate(self.waiting if key in self._proposed else ()):
            if ticket.point == key:
                del self.waiting[index]
                return ticket
        run = self.run
        run.note_seen(point)
        return Ticket(key, run.locate(point[None])[0], len(run.finished), -1, -1)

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
        batch = extra or run.batch
        rows = batch.rows[0]
        first, last = int(rows["evaluated"]), int(rows["filled"]) if end else 0
        positions, points = batch.positions[first:last].copy(), batch.points[first:last] + 0.0
        place = len(run.finished), self.batch_number
        new = range(len(points))
        self.queue([Ticket(points[i].tobytes(), positions[i], *place, first + i) for i in new])
        self.issued = True
        return end > 0

    def _open_rows(self) -> range:
        asked, _, evaluated, _ = self.run.batch.rows.item()
        return range(evaluated, asked)

    def _put_in_order(self, rows: range) -> None:
        """Bring a result for each of the rows to the front of those that have arrived."""
        placed: dict[int, tuple[Ticket, float]] = {}
        spare: deque[tuple[Ticket, float]] = deque()
        for result in self.arrived:
            ticket = result[0]
            in_place = ticket.batch == self.batch_number and ticket.row in rows
            if in_place and ticket.row not in placed:
                placed[ticket.row] = result
            else:
                spare.append(result)
        self.arrived = deque([placed.get(row) or spare.popleft() for row in rows]) + spare

    def _close_batch(self, rows: range) -> None:
        """Tell the method its batch."""
        batch, results = self.run.batch, [self.arrived.popleft() for _ in rows]
        batch.positions[rows.start : rows.stop] = [ticket.position for ticket, _ in results]
        batch.scores[rows.start : rows.stop] = [score for _, score in results]
        batch.rows["evaluated"] = batch.rows["recorded"] = rows.stop
        self.batch_number += 1
        if self.run.stage.method.learns:
            self._withdraw_waiting()
        self._advance(None)

    def _withdraw_waiting(self) -> None:
        """Drop proposals that the method would no longer make. Starting points stay."""
        run = self.run
        starts = {_key(start) for start in run.search.starts} if self.waiting else set()
        dropped = [ticket for ticket in self.waiting if ticket.point not in starts]
        self.waiting = deque(ticket for ticket in self.waiting if ticket.point in starts)
        if dropped and len(run.search.seen.table):
            for point in self._points(dropped).copy():
                forget(run.search.seen, point)
