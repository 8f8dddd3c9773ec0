"""How time grows with the job: ten times the job should take about ten times as long, or less.

    python -m pip install ".[all]" cma cmaes pygmo
    python benchmarks/growth.py

Times are the processor's, at best. The rows of NumPy alone show what outgrowing its caches costs.
"""

import contextlib
import tempfile
import time
from functools import partial

import numba
import numpy as np
from interfaces import PATHS, Size, ask_and_tell, ours, print_row, runs_file, tang

import metaopt as mo
from metaopt.algorithms import METHODS
from metaopt.bench import report, run_study

cheap = numba.njit(lambda x: (x[0] - 1) ** 2 + x[-1] ** 2)


def seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def best_times(job):
    """Of `job(1)` and `job(10)`. The first call may compile."""
    return [min(seconds(partial(job, k)) for _ in range(4)) for k in (1, 10)]


def row(label, job, names=METHODS):
    times = {name: best_times(partial(job, name)) for name in names}
    worst = max(times, key=lambda name: times[name][1] / times[name][0])
    small, large = times[worst]
    print_row(label, worst, f"{small:.2g}", f"{large:.2g}", f"{large / small:.1f}")


def many_choices(name, k):
    opt = mo.Optimizer({"c": mo.Categorical(range(2000 * k))}, name, seed=0)
    opt.tell(opt.ask(2000 * k), np.zeros(2000 * k))


def warm_start(name, k):
    points = np.random.default_rng(0).uniform(-5, 5, (3000 * k, 5))
    mo.Optimizer(Size(5, 0, 0).box, mo.GWO(len(points))).tell(points, tang(points))


def study(name, k):
    settings = {"dim": 2, "max_evals": 100, "workers": 1, "bias_check": False}
    run_study("classic", methods=name, runs=5 * k, out=next(PATHS), **settings)


def individuals():
    for label, fun in [("compiled", cheap), ("plain", cheap.py_func)]:
        row(
            f"Individuals, from 10,000, {label}",
            lambda name, k, fun=fun: ours(name, Size(30, 10**4 * k, 30_000 * k), fun),
        )
    rng = np.random.default_rng(0)
    tables = {k: rng.random((10**4 * k, 30)) for k in (1, 10)}
    orders = {k: rng.permutation(10**4 * k) for k in (1, 10)}
    row("NumPy alone: copying those individuals", lambda _, k: tables[k].copy(), [""])
    row("NumPy alone: shuffling them", lambda _, k: tables[k].take(orders[k], axis=0), [""])


def growth():
    print_row("Ten times as many", "Worst method", "Before, s", "After, s", "Growth", header=True)
    row("Evaluations, from 100,000", lambda name, k: ours(name, Size(10, 30, 10**5 * k), cheap))
    row("Dimensions, from 10", lambda name, k: ours(name, Size(10 * k, 30, 10_000), cheap))
    row("Dimensions, from 300", lambda name, k: ours(name, Size(300 * k, 30, 5000), cheap))
    individuals()
    row(
        "Points told at once, from 3,000",
        lambda name, k: ask_and_tell(name, Size(5, 10, 6000 * k), 3000 * k),
    )
    row("Points told unasked, from 3,000", warm_start, ["gwo"])
    row("Choices and points, from 2,000", many_choices, ["random"])
    row("Runs in a study, from 115", study, ["gwo"])
    files = {k: runs_file(5, 30, 51 * k) for k in (1, 10)}
    row("Runs in a report, from 7,650", lambda _, k: report(files[k]), [""])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        growth()
