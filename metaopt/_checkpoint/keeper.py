"""The checkpoint of a `minimize`: a snapshot, and the evaluations that finished after it."""

import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from .._engine.ledger import Status
from .._evaluation.records import Entry, Report
from .._evaluation.sources import Source, Stream
from ..algorithms.arrays import Floats
from . import file
from .codec import Decoder, Encoder, entry_from_json, entry_to_json
from .file import CheckpointError
from .problem import difference
from .snapshot import capture_desk, capture_run, restore_desk, restore_run

SLOW_SECONDS = 0.01  # An evaluation that takes this long is written down at once.
_SECONDS_BETWEEN_SNAPSHOTS = 0.8
_SHARE_OF_TIME = 0.03  # that snapshots may take, however large the state


class Checkpoint:
    """Keeps the file up to date during a run. The caller holds its lock."""

    longest_slice = 0.8 * SLOW_SECONDS  # so that a slow evaluation is the last of its slice

    def __init__(self, path: Path, source: Source, *, keeps_log: bool) -> None:
        self.stopped_by_callback = False
        self._path, self._source, self._run = path, source, source.run
        self._keeps_log = keeps_log
        self._log: list[bytes] = []
        self._problem = b""
        self._due, self._saved_at = 0.0, -1
        self._appendable = False

    def open(
        self, problem: dict[str, Any], evaluate: Callable[[int, Floats], Report]
    ) -> Iterator[Entry]:
        """Continue from the file if there is one, and return the evaluations in its log."""
        objective = problem.pop("objective")
        if self._path.exists() and self._path.stat().st_size:
            contents = file.read(self._path)
            self._check_problem(contents.problem, problem)
            saved = Decoder(contents.arrays, self._run.method)(contents.state)
            entries = unrecorded_entries(contents)
            self._check_objective(
                contents.problem["objective"], objective, _known(saved, entries), evaluate
            )
            self._restore(saved, entries)
            self._log = contents.lines if saved["keeps_log"] else contents.lines[: saved["logged"]]
            problem = contents.problem
        self._problem = json.dumps({**problem, "objective": objective}).encode()
        self.save()
        return (entry_from_json(file.content_of(line)) for line in self._log)

    def keep(self, entry: Entry) -> None:
        # An asynchronous run can be replayed only if nothing is left out.
        if self._keeps_log or isinstance(self._source, Stream) or entry.seconds >= SLOW_SECONDS / 2:
            line = file.line_of(entry_to_json(entry))
            if self._keeps_log:
                self._log.append(line)
            if self._appendable:
                self._appendable = False
                file.append(self._path, line)
                self._appendable = True

    def keep_slow_rows(self, seconds: float) -> None:
        """Keep those of a loop's last rows that may have been slow, as its slice took `seconds`."""
        run, batch, end = self._run, self._run.batch, self._run.rows.evaluated
        for i in range(max(run.rows.recorded, end - int(seconds / SLOW_SECONDS)), end):
            outcome = float(batch.values[i]), float(batch.violations[i]), SLOW_SECONDS
            entry = Entry(run.evaluated - (end - 1 - i), batch.points[i], *outcome)
            self.keep(entry._replace(nit=run.book.nit, elapsed=run.elapsed + seconds))

    def save_if_due(self) -> None:
        if perf_counter() >= self._due and self._finished != self._saved_at:
            self.save()

    def save(self) -> None:
        if self._run.changing.interrupted:
            return  # The state is torn. The last snapshot and the lines after it are not.
        start, source = perf_counter(), self._source
        state = capture_run(self._run) | {
            "logged": len(self._log),
            "keeps_log": self._keeps_log,
            "early": [json.dumps(entry_to_json(entry)) for entry in source.early.values()],
        }
        if isinstance(source, Stream):
            state |= {"desk": capture_desk(source.desk), "issued": source.issued}
            state |= {"out": (list(source.out), np.array(list(source.out.values())))}
        write(self._path, self._problem, state, self._log)
        self._appendable, self._saved_at = True, self._finished
        self._due = start + max(
            _SECONDS_BETWEEN_SNAPSHOTS, (perf_counter() - start) / _SHARE_OF_TIME
        )

    @property
    def _finished(self) -> int:
        return self._run.evaluated + len(self._source.early)

    def _restore(self, saved: dict[str, Any], entries: list[Entry]) -> None:
        source = self._source
        self.stopped_by_callback = saved["ledger"]["book"]["status"][0] == Status.CALLBACK
        same_stage = restore_run(self._run, saved)
        if isinstance(source, Stream):
            restore_desk(source.desk, saved["desk"], same_stage)
            source.issued, source.out = saved["issued"], dict(zip(*saved["out"], strict=True))
        source.replay(entries)

    def _check_problem(self, stored: dict[str, Any], given: dict[str, Any]) -> None:
        if "objective" not in stored:
            raise CheckpointError(f"{self._path} was saved by an Optimizer; use Optimizer.load")
        compared = {key: value for key, value in given.items() if (key, value) != ("seed", None)}
        if reason := difference(stored, compared):
            raise CheckpointError(
                f"{self._path} belongs to another problem: {reason}. Repeat the call that began "
                "it, or choose another path"
            )

    def _check_objective(
        self,
        stored: dict[str, Any],
        given: dict[str, Any],
        known: list[Entry],
        evaluate: Callable[[int, Floats], Report],
    ) -> None:
        if given["name"] is not None:
            if stored["name"] not in (None, given["name"]):
                raise CheckpointError(
                    f"{self._path} belongs to another problem: its objective is "
                    f"{stored['name']!r}, not {given['name']!r}. Choose another path"
                )
        elif stored["fingerprint"] != given["fingerprint"]:
            for before in known:
                now = evaluate(before.number, before.point)
                if not math.isclose(now.value, before.value, rel_tol=1e-9):
                    change = f"gave {before.value!r} now gives {now.value!r}"
                elif before.violation == 0 != now.violation:
                    change = "was feasible no longer is"
                else:
                    continue
                raise CheckpointError(
                    f"{self._path} belongs to another problem: the code or its data have changed, "
                    f"and a point that {change}. Choose another path, or, to continue all the "
                    "same, pass an objective_name"
                )


def write(path: Path, problem: bytes, state: dict[str, Any], log: list[bytes]) -> None:
    arrays: list[Any] = []
    file.write(path, problem, Encoder(arrays)(state), arrays, log)


def unrecorded_entries(contents: file.Contents) -> list[Entry]:
    """The evaluations that the snapshot's accounts do not include."""
    state = contents.state
    fields = [
        *map(json.loads, state["early"]),
        *map(file.content_of, contents.lines[state["logged"] :]),
    ]
    return [entry_from_json(each) for each in fields]


def _known(saved: dict[str, Any], entries: list[Entry]) -> list[Entry]:
    """The first evaluation that succeeded, and the best or else the last."""
    ledger, batch, book = saved["ledger"], saved["batch"], saved["ledger"]["book"][0]
    rows = range(batch["rows"]["recorded"][0], batch["rows"]["evaluated"][0])
    found = [(row[0], row[2:], row[1], math.nan) for row in ledger["samples"]]
    found += [
        (number, batch["points"][i], batch["values"][i], batch["violations"][i])
        for number, i in enumerate(rows, book["nfev"] + 1)
    ]
    found += [entry[:4] for entry in entries]
    for number, value in ledger["history"][-1:]:
        found.append((number, ledger["best"], value, 0.0))
    finite = [Entry(int(n), x, float(y), excess) for n, x, y, excess in found if math.isfinite(y)]
    return finite[:1] + finite[1:][-1:]
