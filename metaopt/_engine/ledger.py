"""A run's accounts: budget, best point, failures, history and stop reason."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ..algorithms.arrays import Floats, Records, clip, copy, scalars
from ..algorithms.jit import entry_point, kernel
from ..algorithms.method import INFEASIBLE

UNLIMITED = 2**62
_HUGE = 1e150
_HISTORY_DENSITY = 200  # at most one entry for each 1/200 by which the evaluations grow
_ROWS_PER_DENSITY = 32  # enough for 1e13 evaluations
_FIRST_HORIZON = 600


class Status(IntEnum):
    """Why a run ended."""

    RUNNING = 0
    MAX_EVALS = 1
    MAX_ITER = 2
    MAX_TIME = 3
    TARGET = 4
    EXHAUSTED = 5
    CALLBACK = 6
    INTERRUPTED = 7
    ERROR = 8


class Ledger(NamedTuple):
    book: Records
    best: Floats  # a point
    history: Floats  # rows of (evaluations, best value)
    samples: Floats  # rows of (evaluations, value, *point), ever sparser and never rewritten


_BLANK_BOOK = scalars(
    sign=1.0,  # -1 when maximising
    max_evals=UNLIMITED,
    max_iter=UNLIMITED,
    target_score=-math.inf,
    timed=False,  # whether there is a time limit, and how much of it is used
    time_share=0.0,
    status=0,
    nfev=0,
    nit=0,
    nfailed=0,
    best_score=math.inf,
    best_value=math.nan,
    best_violation=0.0,
    history_rows=0,
    next_history_row=0,
    sample_rows=0,
    next_sample=0,
    sample_density=0,
    stage_start=0,
    stage_evals=UNLIMITED,
)


def new_ledger(parameters: int, sign: float) -> Ledger:
    sample_density = min(max(4096 // parameters, 1), 128)
    book = np.frombuffer(bytearray(_BLANK_BOOK.tobytes()), _BLANK_BOOK.dtype)  # a quick copy
    book["sign"], book["sample_density"] = sign, sample_density
    return Ledger(
        book,
        best=np.full(parameters, np.nan),
        history=np.empty((_HISTORY_DENSITY * _ROWS_PER_DENSITY, 2)),
        samples=np.empty((sample_density * _ROWS_PER_DENSITY, 2 + parameters)),
    )


@kernel
def score_of(value: float, violation: float) -> float:
    """Rank feasible points by value, then the others by violation, then failures.

    An infeasible point that was not given to the objective has the value infinity.
    """
    if violation > 0 and value > -math.inf:
        return INFEASIBLE * 1e40 * clip(violation, 1e-39, 1e100)
    if not (math.isfinite(value) and math.isfinite(violation)):
        return math.inf
    if abs(value) > _HUGE:  # squeezed, in order, to stay clear of the infeasible scores
        return math.copysign(_HUGE * (1 + math.log(abs(value) / _HUGE)), value)
    return value


@kernel
def record(ledger: Ledger, point: Floats, value: float, violation: float) -> float:
    """Enter one evaluation and return its score."""
    book = ledger.book[0]
    score = score_of(book.sign * value, violation)
    book.nfev += 1
    book.nfailed += score == math.inf
    tied = score == book.best_score < math.inf  # Huge values, and infeasible points, can be.
    if score < book.best_score or (tied and book.sign * value < book.sign * book.best_value):
        book.best_score, book.best_value, book.best_violation = score, value, violation
        copy(point, ledger.best)
        if score < INFEASIBLE:
            _extend_history(ledger)
    if book.nfev >= book.next_sample and book.sample_rows < len(ledger.samples):
        row = ledger.samples[book.sample_rows]
        row[0], row[1] = book.nfev, value
        copy(point, row[2:])
        book.sample_rows += 1
        book.next_sample = book.nfev + 1 + book.nfev // book.sample_density
    return score


@kernel
def _extend_history(ledger: Ledger) -> None:
    """Add the new best, in place of the last entry if that is very recent."""
    book = ledger.book[0]
    if book.nfev >= book.next_history_row and book.history_rows < len(ledger.history):
        book.history_rows += 1
        book.next_history_row = book.nfev + 1 + book.nfev // _HISTORY_DENSITY
    row = ledger.history[book.history_rows - 1]
    row[0], row[1] = book.nfev, book.best_value


@kernel
def check_limits(book: Any, between_batches: bool) -> None:
    """Set the status if a limit is reached.

    The target waits for the end of the batch, so that it does not matter how that is evaluated.
    """
    spent = book.nfev >= book.max_evals
    if book.status != Status.RUNNING.value:
        return
    if book.best_score <= book.target_score and (between_batches or spent):
        book.status = Status.TARGET.value
    elif spent:
        book.status = Status.MAX_EVALS.value
    elif book.nit >= book.max_iter:
        book.status = Status.MAX_ITER.value
    elif book.time_share >= 1:
        book.status = Status.MAX_TIME.value


@kernel
def progress(book: Any) -> float:
    """The share of the stage's budget that is used: the papers' t/T."""
    used = book.nfev - book.stage_start
    if book.max_evals == book.max_iter == book.stage_evals == UNLIMITED:
        if book.timed:
            return float(book.time_share)
        horizon = _FIRST_HORIZON  # With no end in sight, aim at one that recedes.
        while horizon <= used:
            horizon *= 4
        return float(used / horizon)
    counted = max(
        used / min(book.stage_evals, book.max_evals - book.stage_start), book.nit / book.max_iter
    )
    # A time limit that is only a safety net must not change what a seed gives.
    return float(min(max(counted, 2 * book.time_share - 1), 1.0))


@entry_point
def record_told(ledger: Ledger, point: Floats, value: float, violation: float) -> float:
    """`record`, for a result that comes on its own."""
    score = record(ledger, point, value, violation)
    check_limits(ledger.book[0], True)
    return score


@entry_point
def review_limits(ledger: Ledger) -> None:
    check_limits(ledger.book[0], True)
