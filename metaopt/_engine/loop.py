"""The compiled loop: steps and evaluations, with no Python between them."""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types

from ..algorithms.arrays import Floats, copy_rows
from ..algorithms.jit import entry_point
from .ledger import Ledger
from .step import Advance, Batch, Search, rows_at_once


def _loop(
    advance: Advance,
    state: Any,
    search: Search,
    ledger: Ledger,
    batch: Batch,
    objective: Callable[..., float],
    args: tuple[Any, ...],
    end: int,
    last_iteration: int,
    pause: Floats,
) -> None:
    """Evaluate up to row `end` and go on, until a step needs Python or `pause` is set."""
    book, rows = ledger.book[0], batch.rows[0]
    while end > 0 and book.nit < last_iteration:
        first = rows.evaluated
        end = min(end, first + rows_at_once(batch))
        # The objective's own copy, to keep or change
        points = np.empty((end - first, batch.points.shape[1]))
        copy_rows(batch.points[first:end], points)
        for i in range(first, end):
            batch.values[i] = objective(points[i - first], *args)
            rows.evaluated = i + 1
            if pause[0]:
                return
        end = advance(state, search, ledger, batch)


@functools.cache
def compiled_loop(advance: Any, objective: Any) -> Callable[..., None]:
    """The loop for a compiled step and an objective's signature.

    Both are called through pointers, so one cached loop serves every objective with such arguments.
    """
    (step,) = advance.nopython_signatures
    args = types.Tuple(objective.args[1:])
    signature = types.void(
        types.FunctionType(step),
        *step.args,
        types.FunctionType(objective),
        args,
        types.int64,
        types.int64,
        types.float64[::1],
    )
    # A user's class in the cache's index would break it once the class is renamed.
    cache = advance.stats.cache_path is not None and _is_plain(args)
    loop: Any = entry_point(_loop, signature, variant=str(signature), allocates=True, cache=cache)
    return loop.get_overload(signature)  # type: ignore[no-any-return]


def _is_plain(kind: numba.types.Type) -> bool:
    if isinstance(kind, types.BaseAnonymousTuple):
        return all(map(_is_plain, kind))
    return isinstance(kind, types.Number | types.Boolean | types.Array | types.NoneType)
