"""Runs every method on every function of a suite, and keeps the results in a folder."""

import contextlib
import itertools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tqdm import tqdm

from .._checks import one_of, real_number, whole_number
from .._progress import shows_progress
from .._workers import Workers, WorkersLike
from .contenders import contenders
from .pool import finished
from .problem import number_in
from .records import Key
from .runs import Run
from .store import open_store
from .suites import BIAS_PROBES, SUITES

MAX_RUNS = 1_000_000
_PROBE_RUNS = 10


def run_study(
    suite: str,
    *,
    dim: int | Iterable[int],
    methods: str | Iterable[Any] | Mapping[str, Any],
    out: str | Path,
    runs: int | None = None,
    functions: Iterable[int] | None = None,
    max_evals: int | None = None,
    error_floor: float = 1e-8,
    seed: int = 0,
    data: str | Path | None = None,
    bias_check: bool = True,
    workers: WorkersLike = -1,
    progress: bool | None = None,
) -> Path:
    """Run a study into the folder `out`, and return that folder.

        run_study("cec2022", dim=10, methods=["gwo", "issa(levy=False)", my_de], out="results")

    Runs that `out` already holds are not repeated, so the same call continues a study that was
    stopped, and a call with more methods, runs, functions or dimensions extends it.

    Args:
        suite: "cec2017", "cec2022", "classic", "classic-unshifted" or "bbob".
        dim: One dimension or several.
        methods: Names, options objects, "module:callable" strings, or functions that take
            `(fun, bounds, max_evals, seed)`. A dict gives them labels.
        runs, functions, max_evals: The suite's own by default.
        error_floor: A run that gets this close to the optimum stops, and its error counts as 0.
        seed: Each run's seed is derived from it, the function, the dimension and the run's number.
        data: A folder of the CEC organisers' files, in place of minionpy's copy.
        bias_check: Add the short runs that the report's origin-bias check needs.
        workers: As for `minimize`, and all cores by default. Results do not depend on it.
        progress: Whether to show a bar. By default there is one on a terminal or in a notebook.
    """
    one_of("suite", suite, SUITES)
    official = SUITES[suite]
    dims = _selection(dim, official.dimensions, f"{suite}'s dim")
    functions = official.functions if functions is None else functions
    functions = _selection(functions, official.functions, f"{suite}'s function")
    runs = official.runs if runs is None else whole_number("runs", runs, 1)
    max_evals = None if max_evals is None else whole_number("max_evals", max_evals, 1, 10**12)
    seed = whole_number("seed", seed, 0)
    if not (hasattr(workers, "submit") or isinstance(workers, Workers)):
        workers = Workers(workers).count
    error_floor = real_number("error_floor", error_floor, 0)
    entrants = {contender.label: contender for contender in contenders(methods)}
    if (total := len(dims) * len(functions) * len(entrants) * runs) > MAX_RUNS:
        raise ValueError(f"That is {total:,} runs; split it into studies of {MAX_RUNS:,} at most")

    budgets = {dim: max_evals or official.budget(dim) for dim in dims}
    keys = [
        Key(suite, dim, budgets[dim], function, label, run)
        for run, dim, function, label in itertools.product(
            range(1, runs + 1), dims, functions, entrants
        )
    ]
    if bias_check:
        keys += _probe_keys(dims[0], budgets[dims[0]], list(entrants), runs)
    folder = None if data is None else Path(data).expanduser().resolve()
    plan = [Run(key, entrants[key.method], seed, error_floor, folder) for key in keys]
    for run in plan[: total // runs : len(entrants)]:
        run.problem()  # Missing data should stop the study before it starts.

    out = Path(out).expanduser()
    with open_store(out) as store:
        store.begin(
            fixed={"seed": seed, "error_floor": error_floor, "max_evals": max_evals},
            methods={label: contender.definition for label, contender in entrants.items()},
            call={"suite": suite, "dim": dims, "functions": functions, "runs": runs},
        )
        jobs = [run.execute for run in plan if run.key not in store.records]
        bar = tqdm(
            total=len(plan),
            initial=len(plan) - len(jobs),
            desc=suite,
            unit="run",
            smoothing=0,
            disable=not shows_progress(progress),
        )
        try:
            with bar, contextlib.closing(finished(jobs, workers)) as records:
                for record in records:
                    store.add(record)
                    bar.update()
        finally:
            if store.records:
                store.export()
    return out


def _probe_keys(dim: int, max_evals: int, labels: list[str], runs: int) -> list[Key]:
    return [
        Key(name, dim, min(max_evals, probe.budget(dim)), function, label, run)
        for name, probe in BIAS_PROBES.items()
        for function, label, run in itertools.product(
            probe.functions, labels, range(1, min(runs, _PROBE_RUNS) + 1)
        )
    ]


def _selection(values: Any, allowed: Any, what: str) -> list[int]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    # An empty selection is refused like any other value that is not allowed.
    values = (list(values) if several else []) or [values]
    return sorted({number_in(value, allowed, what) for value in values})
