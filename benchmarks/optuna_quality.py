"""Regret of MetaoptSampler beside Optuna's samplers, on BBOB and on scikit-learn tasks.

    python -m pip install ".[all]" cmaes scikit-learn torch
    python benchmarks/optuna_quality.py run FOLDER                # whatever FOLDER still lacks
    python benchmarks/optuna_quality.py run FOLDER --ours --redo  # MetaoptSampler again
    python benchmarks/optuna_quality.py table FOLDER [--by-problem]

Each run is one file, written when the run ends. Every sampler has its default settings.
"""

import argparse
import functools
import json
import time
from pathlib import Path

import numpy as np
import optuna
from scipy import stats
from tuning_tasks import FURTHER_TASKS, TASKS

from metaopt.bench import bbob

BUDGETS = (50, 200, 1000)
PEERS = {
    "TPE": optuna.samplers.TPESampler,
    "GP": optuna.samplers.GPSampler,
    "CMA-ES": optuna.samplers.CmaEsSampler,
    "Random": optuna.samplers.RandomSampler,
}
OPEN, TOLD = "metaopt", "metaopt-n_trials"
# A run is a problem and a seed. BBOB's instances start at 101, away from those used for tuning.
SUITES = {
    "BBOB": [(f"f{f}-{d}d", seed) for seed, d in enumerate((5, 10)) for f in range(1, 25)],
    "scikit-learn": [(task, seed) for seed in range(5) for task in TASKS],
}
# GPSampler takes a quarter of an hour for 1,000 trials, so elsewhere it stops at 200.
LONG_GP_RUNS = [("f8-5d", 0)]
# Twenty runs cannot tell the lead over TPE to within a third, so these go on to 200 trials.
MORE_RUNS = [(task, seed) for seed in range(5, 25) for task in TASKS]
# The lead is least at 50 trials, so it is measured there most closely.
SHORT_RUNS = [(task, seed) for seed in range(25, 100) for task in TASKS]
FURTHER_RUNS = [(task, seed) for seed in range(40) for task in FURTHER_TASKS]
ALL_TASKS = TASKS | FURTHER_TASKS


def objective_of(problem, seed):
    if problem in ALL_TASKS:
        return ALL_TASKS[problem].objective
    function, dim = map(int, problem.strip("fd").split("-"))
    f = bbob(function, dim, instance=101 + seed)
    return lambda trial: f([trial.suggest_float(f"x{i}", -5, 5) for i in range(dim)]) - f.optimum


def sampler_of(name, seed, trials):
    if name in PEERS:
        return PEERS[name](seed=seed)
    from metaopt.adapters.optuna import MetaoptSampler

    return MetaoptSampler(seed=seed, n_trials=trials if name == TOLD else None)


def jobs():
    """(sampler, problem, seed, trials). Only a sampler that is told the budget runs for each."""
    for run in (run for suite in SUITES.values() for run in suite):
        yield from ((name, *run, 1000) for name in (OPEN, "TPE", "CMA-ES", "Random"))
        yield from ((TOLD, *run, trials) for trials in BUDGETS)
        yield "GP", *run, 200
    yield from (("GP", *run, 1000) for run in LONG_GP_RUNS)
    for run in MORE_RUNS:
        yield from [(OPEN, *run, 200), ("TPE", *run, 200), (TOLD, *run, 50), (TOLD, *run, 200)]
    for run in SHORT_RUNS + FURTHER_RUNS:
        yield from ((name, *run, 50) for name in (OPEN, TOLD, "TPE"))
    yield from ((TOLD, task, seed, 1000) for task, seed in FURTHER_RUNS[:8])  # to find the lowest


def run_missing(folder, samplers, redo):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    folder.mkdir(parents=True, exist_ok=True)
    files = {job: folder / "{}_{}_{}_{}.json".format(*job) for job in jobs() if job[0] in samplers}
    for file in files.values() if redo else ():
        file.unlink(missing_ok=True)
    for (name, problem, seed, trials), file in files.items():
        if file.exists():
            continue
        start = time.process_time()
        study = optuna.create_study(sampler=sampler_of(name, seed, trials))
        study.optimize(objective_of(problem, seed), n_trials=trials)
        values = [np.inf if t.value is None else t.value for t in study.get_trials(deepcopy=False)]
        best = {n: min(values[:n]) for n in BUDGETS if n == trials or (n < trials and name != TOLD)}
        seconds = round(time.process_time() - start, 2)
        record = {"sampler": name, "problem": problem, "seed": seed, "best": best, "cpu": seconds}
        file.with_suffix(".part").write_text(json.dumps(record))
        file.with_suffix(".part").replace(file)
        print(record, flush=True)


def load_regrets(folder):
    """{(sampler, trials): {(problem, seed): regret}}"""
    records = [json.loads(file.read_text()) for file in sorted(folder.glob("*.json"))]

    @functools.cache
    def lowest(task):
        return min(min(r["best"].values()) for r in records if r["problem"] == task)

    regrets = {}
    for r in records:
        problem = r["problem"]
        for trials, best in r["best"].items():
            is_task = problem in ALL_TASKS
            regret = max(best / lowest(problem) - 1, 1e-3) if is_task else max(best, 1e-8)
            regrets.setdefault((r["sampler"], int(trials)), {})[problem, r["seed"]] = regret
    return regrets


def ratio(ours, theirs):
    """The ratio of geometric means, with a 95% interval from resampling the paired runs."""
    logs = np.log(ours) - np.log(theirs)
    if len(logs) < 5:
        return f"{np.exp(logs.mean()):.2g}"
    low, high = stats.bootstrap([logs], np.mean, method="percentile", rng=0).confidence_interval
    return "{:.2g} ({:.2g} to {:.2g})".format(*np.exp([logs.mean(), low, high]))


def print_rows(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print()


def settings(regrets, groups):
    """(label, trials, {sampler: regrets}), with the samplers that finished all of the runs."""
    for label, runs, budgets in groups:
        for trials in budgets:
            found = {name: regrets.get((name, trials), {}) for name in (OPEN, TOLD, *PEERS)}
            whole = {n: [r[run] for run in runs] for n, r in found.items() if r.keys() >= {*runs}}
            if runs and {OPEN, TOLD, "TPE"} <= whole.keys():
                yield f"{label}, {len(runs)} run" + "s" * (len(runs) > 1), trials, whole


def print_tables(folder, by_problem):
    regrets = load_regrets(folder)
    groups = [(suite, runs, BUDGETS) for suite, runs in SUITES.items()]
    for suite, runs in SUITES.items():
        long = [run for run in runs if run in regrets.get(("GP", 1000), {})]
        groups.append((f"{suite} with GP", long, [1000]))
    groups.append(("scikit-learn", SUITES["scikit-learn"] + MORE_RUNS, [200]))
    groups.append(("scikit-learn", SUITES["scikit-learn"] + MORE_RUNS + SHORT_RUNS, [50]))
    groups.append(("Further tasks", FURTHER_RUNS, [50]))
    if by_problem:
        runs = [run for suite in [*SUITES.values(), FURTHER_RUNS] for run in suite]
        kinds = dict.fromkeys(problem.split("-")[0] for problem, _ in runs)
        groups = [(k, [r for r in runs if r[0].startswith(f"{k}-")], BUDGETS) for k in kinds]
    scores, ratios = [], []
    for label, trials, found in settings(regrets, groups):
        means = {name: stats.gmean(values) for name, values in found.items()}
        cells = [f"{means[n]:.3g}" if n in means else "" for n in (OPEN, TOLD, *PEERS)]
        scores.append([label, f"{trials:,}", *cells])
        best = min(PEERS.keys() & means, key=means.get)
        cells = [ratio(found[n], found[peer]) for peer in ("TPE", best) for n in (OPEN, TOLD)]
        ratios.append([label, f"{trials:,}", *cells[:2], best, *cells[2:]])
    told = "with `n_trials`"
    print_rows(["Regret", "Trials", "metaopt", told, *PEERS], scores)
    if not by_problem:
        print_rows(["Ratio", "Trials", "To TPE", told, "Best peer", "To it", told], ratios)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("command", choices=["run", "table"])
    parser.add_argument("folder", type=Path)
    parser.set_defaults(samplers=[OPEN, TOLD, *PEERS])
    parser.add_argument("--ours", dest="samplers", action="store_const", const=[OPEN, TOLD])
    parser.add_argument("--peers", dest="samplers", action="store_const", const=list(PEERS))
    parser.add_argument("--redo", action="store_true", help="discard these samplers' results first")
    parser.add_argument("--by-problem", action="store_true", help="a row for each function or task")
    arguments = parser.parse_args()
    if arguments.command == "run":
        run_missing(arguments.folder, arguments.samplers, arguments.redo)
    else:
        print_tables(arguments.folder, arguments.by_problem)
