"""Numbered points for the workers, whose results come back in any order."""

from abc import ABC, abstractmethod
from collections import deque

import numpy as np

from .._desk import Desk
from .._engine.ledger import Status, record_told
from .._run import Run
from ..algorithms.arrays import Floats
from .records import Entry

Numbered = tuple[int, Floats]


class Source(ABC):
    def __init__(self, run: Run) -> None:
        self.run = run
        self.issued = 0  # the highest number that was handed out
        self.early: dict[int, Entry] = {}  # results that wait for their turn

    @abstractmethod
    def advance(self) -> int:
        """Move the run on, and return 0 if it is over."""

    @abstractmethod
    def take(self, count: int) -> list[Numbered]:
        """Up to `count` of the points that are ready."""

    def ready(self) -> int:
        """How many points `take` could give at once, at most."""
        return 1

    @abstractmethod
    def put(self, entry: Entry) -> None:
        """Take in a result. If its point is not the one handed out, it stands in for that."""

    @abstractmethod
    def replay(self, entries: list[Entry]) -> None:
        """Take in the results that an earlier call got after its last snapshot."""

    def conclude(self) -> None:  # noqa: B027
        """Complete the run's accounts, once it is over and saved."""

    def salvage(self) -> None:
        """Count the results whose turn will not come, as the run is ending."""
        for _, entry in sorted(self.early.items()):
            record_told(self.run.ledger, entry.point, entry.value, entry.violation)
        self.early.clear()


class Generations(Source):
    """One batch after another. Results enter in the order of its rows, whoever finishes first."""

    def __init__(self, run: Run, *, vectorized: bool) -> None:
        super().__init__(run)
        self._in_arrays = vectorized and not run.space.named

    def advance(self) -> int:
        return self._not_square(self.run.advance())

    def take(self, count: int) -> list[Numbered]:
        self._place_results()
        row, end, offset = self._open_rows()
        count, taken = self._not_square(count), list[Numbered]()
        for i in range(max(row, self.issued + 1 - offset), end):
            if len(taken) >= count:
                break
            self.issued = i + offset
            if self.issued not in self.early:
                taken.append((self.issued, self.run.batch.points[i].copy()))
        return taken

    def ready(self) -> int:
        row, end, offset = self._open_rows()
        return end - max(row, self.issued + 1 - offset)

    def put(self, entry: Entry) -> None:
        self.early[entry.number] = entry
        self._place_results()

    def replay(self, entries: list[Entry]) -> None:
        self.early = {entry.number: entry for entry in entries}

    def rescue_overtaken(self) -> None:
        """Give new turns to results that a replay passed by, as one paced by the clock can."""
        row, _, offset = self._open_rows()
        if self.early and min(self.early) < row + offset:
            entries = enumerate(sorted(self.early.items()), row + offset)
            self.early = {number: entry._replace(number=number) for number, (_, entry) in entries}

    def _not_square(self, rows: int) -> int:
        """One fewer if the first array would be square, which hides a mix-up with columns."""
        is_square = self._in_arrays and rows == len(self.run.space.scales) > 1
        return rows - 1 if is_square and self.run.evaluated == 0 else rows

    def _open_rows(self) -> tuple[int, int, int]:
        """The first row without a value, the row to stop at, and the number of row 0."""
        book, rows = self.run.book, self.run.rows
        before = book.nfev - rows.recorded
        return rows.evaluated, min(rows.filled, book.max_evals - before), before + 1

    def _place_results(self) -> None:
        if not self.early:
            return
        run, batch = self.run, self.run.batch
        row, end, offset = self._open_rows()
        while row < end and (entry := self.early.pop(row + offset, None)):
            if entry.point.tobytes() != batch.points[row].tobytes():
                batch.positions[row] = run.moved(
                    batch.positions[row], batch.points[row], entry.point
                )
                batch.points[row] = entry.point
            batch.values[row], batch.violations[row] = entry.value, entry.violation
            run.catch_up_clock(entry.elapsed)
            row += 1
        run.rows.evaluated = row


class Stream(Source):
    """A new point whenever one is wanted, and each result entered as it comes."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.desk = Desk(run)
        self.out: dict[int, Floats] = {}
        self._unfinished: deque[Numbered] = deque()  # by an earlier call

    def advance(self) -> int:
        return self.desk.settle() == Status.RUNNING

    def take(self, count: int) -> list[Numbered]:
        if self._unfinished and self.run.status == Status.RUNNING:
            return [self._unfinished.popleft()]
        for point in self.desk.hand_out(1):
            self.issued += 1
            self.out[self.issued] = point
            return [(self.issued, point)]
        return []

    def put(self, entry: Entry) -> None:
        asked = self.out.pop(entry.number, None)
        if asked is not None and asked.tobytes() != entry.point.tobytes():
            self.desk.move(asked, entry.point)
        self.desk.take_in(entry.point[None], np.array([entry.value]), np.array([entry.violation]))

    def replay(self, entries: list[Entry]) -> None:
        for entry in entries:
            while self.issued < entry.issued and self.take(1):
                pass
            self.issued = max(self.issued, entry.issued)
            self.run.catch_up_clock(entry.elapsed)
            self.put(entry)
        self._unfinished = deque(self.out.items())


class Window(Stream):
    """A stream that timing cannot affect: result n enters just before point n + width is asked."""

    def __init__(self, run: Run, width: int) -> None:
        super().__init__(run)
        self._width = width
        self._starved = False  # Asking again in vain would use up random numbers.

    def take(self, count: int) -> list[Numbered]:
        while True:
            if self._unfinished or not (self._starved or len(self.out) >= self._width):
                taken = super().take(count)
                self._starved = not taken
                if taken and taken[0][0] in self.early:  # An earlier call has evaluated it.
                    continue
                if taken:
                    return taken
            if (oldest := next(iter(self.out), 0)) not in self.early:
                return []
            super().put(self.early.pop(oldest))
            self._starved = False

    def put(self, entry: Entry) -> None:
        self.early[entry.number] = entry

    def replay(self, entries: list[Entry]) -> None:
        for entry in entries:
            self.run.catch_up_clock(entry.elapsed)
            self.put(entry)
        self._unfinished = deque(item for item in self.out.items() if item[0] not in self.early)

    def conclude(self) -> None:
        self.salvage()
