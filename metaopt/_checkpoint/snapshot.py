"""Everything that changes in a run, as plain values and arrays.

The accounts are restored by the names of their fields. A method's state is restored only into the
layout that it was saved from; if a release has changed that, the stage begins again from the best
point, and the rest of the run is kept.
"""

import dataclasses
import warnings
from collections import deque
from typing import Any

import numpy as np

from .._desk import Desk, Ticket
from .._engine.ledger import Status, record_told, review_limits
from .._run import Run
from ..algorithms import Stage
from .codec import Missing, fields_of


def capture_run(run: Run) -> dict[str, Any]:
    ledger, book = run.ledger, run.book
    return {
        "method": run.method,
        "limits": fields_of(run.limits),
        "parallel": run.parallel,
        "elapsed": run.elapsed,
        "first_error": run.first_error,
        "ledger": ledger._replace(
            history=ledger.history[: book.history_rows],
            samples=ledger.samples[: book.sample_rows],
        ),
        "search": {**run.search._asdict(), "domain": None},
        "finished": run.finished,
        "stage": run.stage,
        "task": {k: v for k, v in fields_of(run.task).items() if k != "domain"},
        "state_version": run.stage.method.state_version,
        "state": run.state,
        "batch": run.batch,
    }


def restore_run(run: Run, saved: dict[str, Any]) -> bool:
    """Put `saved` into a new run, which keeps its limits. Return whether its stage goes on."""
    ledger = saved["ledger"]
    _copy_fields(ledger["book"], run.ledger.book)
    for name in ("best", "history", "samples"):
        getattr(run.ledger, name)[: len(ledger[name])] = ledger[name]
    run.search = _merged(run.search, saved["search"])
    run.finished, run.stage = saved["finished"], saved["stage"]
    run.elapsed, run.first_error = saved["elapsed"], saved["first_error"]
    run.set_limits(run.limits)
    run.stop(Status.RUNNING)

    method = run.stage.method
    known = fields_of(run.task).keys() & saved["task"].keys()
    run.task = dataclasses.replace(run.task, **{name: saved["task"][name] for name in known})
    if not isinstance(method, Missing) and method.state_version == saved["state_version"]:
        fresh = method.start(run.task)
        if layout_of(fresh) == layout_of(saved["state"]):
            run.batch = _merged(run.batch, saved["batch"])
            run.set_state(_filled(fresh, saved["state"]))
            return True
    _begin_stage_again(run, saved["batch"])
    return False


def layout_of(state: Any) -> Any:
    """The names and types in a state, but not its sizes."""
    if hasattr(state, "_asdict"):
        state = state._asdict()
    if isinstance(state, dict):
        return {name: layout_of(value) for name, value in state.items()}
    if isinstance(state, tuple):
        return [layout_of(value) for value in state]
    if isinstance(state, np.ndarray):
        kind = state.dtype
        fields = ", ".join(f"{name}: {kind[name]}" for name in kind.names or ())
        return f"{state.ndim}-d array of {fields or kind}"
    return type(state.item() if isinstance(state, np.generic) else state).__name__


def capture_desk(desk: Desk) -> dict[str, Any]:
    return {
        "waiting": _table(list(desk.waiting)),
        "pending": _table(list(desk.pending)),
        "arrived": _table([ticket for ticket, _ in desk.arrived]),
        "scores": np.array([score for _, score in desk.arrived]),
        "batch_number": desk.batch_number,
        "issued": desk.issued,
    }


def restore_desk(desk: Desk, saved: dict[str, Any], same_stage: bool) -> None:
    desk.pending.extend(_tickets(saved["pending"]))
    review_limits(desk.run.ledger)
    desk.batch_number = saved["batch_number"]
    if same_stage:
        desk.queue(_tickets(saved["waiting"]))
        desk.arrived = deque(zip(_tickets(saved["arrived"]), saved["scores"].tolist(), strict=True))
        # A run that had stopped has no batch, and asks for one if it is extended.
        desk.issued = saved["issued"] and desk.run.rows.asked > 0


def _table(tickets: list[Ticket]) -> dict[str, Any]:
    return {
        "points": np.array([np.frombuffer(key) for key, _, _ in tickets]),
        "positions": np.array([position for _, position, _ in tickets]),
        "places": np.array([place for _, _, place in tickets]),
    }


def _tickets(table: dict[str, Any]) -> list[Ticket]:
    rows = zip(table["points"], table["positions"], table["places"].tolist(), strict=True)
    return [(point.tobytes(), position, tuple(place)) for point, position, place in rows]


def _copy_fields(source: Any, target: Any) -> None:
    for name in set(source.dtype.names) & set(target.dtype.names):
        target[name] = source[name]


def _merged(fresh: Any, saved: Any) -> Any:
    """One of the engine's named tuples, with the saved value of each field that has one."""
    if saved is None:
        return fresh
    if hasattr(fresh, "_asdict"):
        return fresh._make(_merged(v, saved.get(name)) for name, v in fresh._asdict().items())
    if isinstance(fresh, np.ndarray) and fresh.dtype.names:
        _copy_fields(saved, fresh)
        return fresh
    return saved


def _filled(fresh: Any, saved: Any) -> Any:
    """The saved values, in the classes of `fresh`."""
    if hasattr(fresh, "_asdict"):
        return fresh._make(map(_filled, fresh, saved.values()))
    if isinstance(fresh, tuple):
        return tuple(map(_filled, fresh, saved))
    return type(fresh)(saved) if isinstance(fresh, np.generic) else saved


def _begin_stage_again(run: Run, batch: dict[str, Any]) -> None:
    rows, book, stage = batch["rows"][0], run.book, run.stage
    for i in range(rows["recorded"], rows["evaluated"]):
        record_told(run.ledger, batch["points"][i], batch["values"][i], batch["violations"][i])
    warnings.warn(
        f"the method {stage.method.name!r} has changed since the checkpoint was written, so it "
        f"starts again from the best of the {book.nfev:,} evaluations so far",
        stacklevel=2,
    )
    if book.best_score < np.inf:
        run.search = run.search._replace(starts=run.ledger.best[None].copy())
        run.search.scalars["starts_used"] = 0
    outcome = run.outcome()
    run.finished.append(outcome)
    if isinstance(stage.method, Missing):
        run.begin_first_stage()
    else:
        run.begin(Stage(stage.method, stage.max_evals and max(stage.max_evals - outcome.nfev, 1)))
