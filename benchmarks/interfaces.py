"""Every way to call metaopt beside its nearest peer.

    python -m pip install ".[all]" cma cmaes pygmo
    python benchmarks/interfaces.py [objectives] [features] [workers] [scripts] [commands] [reports]

Times are those of whole calls, at best. A ratio is the peer's time over ours.
"""

import contextlib
import inspect
import itertools
import multiprocessing
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cma
import cmaes
import matplotlib.pyplot as plt
import minionpy
import numba
import numpy as np
import optuna
import pandas as pd
import pygmo
from optuna.visualization import matplotlib as optuna_plots
from scipy import optimize

import metaopt as mo
from metaopt.adapters.scipy import method as scipy_method
from metaopt.algorithms import METHODS


class Size(NamedTuple):
    d: int
    pop: int
    evals: int

    @property
    def box(self):
        return [(-5.0, 5.0)] * self.d

    def method(self, name):
        return mo.Auto() if name == "auto" else METHODS[name](pop_size=self.pop)


SIZES = {"tiny": Size(2, 10, 100), "large": Size(100, 300, 9_900)}
WORKER_SIZES = {"tiny": SIZES["tiny"], "large": Size(100, 300, 1500)}
PATHS = (f"output-{n}" for n in itertools.count())


def tang(x):
    """Styblinski and Tang's function, of one point or of rows."""
    return (x * (x * (x * x - 16) + 5)).sum(axis=-1)


compiled_tang = numba.njit(lambda x: (x * (x * (x * x - 16) + 5)).sum())


def slow_tang(x):
    end = time.thread_time() + 1e-3
    while time.thread_time() < end:
        pass
    return tang(x)


def mixed_loss(point):
    return sum(len(v) if isinstance(v, str) else (v - 3) ** 2 for v in point.values())


def ours(name, size, fun=tang, space=None, **options):
    return mo.minimize(
        fun, space or size.box, size.method(name), max_evals=size.evals, seed=0, **options
    )


def mixed_space(size):
    kinds = itertools.cycle([mo.Float(0.1, 9, log=True), mo.Categorical(["a", "bb"]), mo.Int(0, 9)])
    return {f"p{j}": next(kinds) for j in range(size.d)}


def ask_and_tell(name, size, at_once=1):
    opt = mo.Optimizer(size.box, size.method(name), max_evals=size.evals, seed=0)
    while not opt.done:
        xs = opt.ask(at_once)
        opt.tell(xs, tang(xs))


def through_scipy(name, size):
    options = {"method": size.method(name), "max_evals": size.evals, "seed": 0}
    optimize.minimize(tang, np.ones(size.d), method=scipy_method, bounds=size.box, options=options)


class PygmoProblem:
    def __init__(self, fun, d):
        self.fitness, self.get_bounds = lambda x: (fun(x),), lambda: ([-5] * d, [5] * d)


def pygmo_peer(name, size, fun=tang):
    """Its namesake, or else GWO. Random and grid search get a random population."""
    if name in ("random", "grid"):
        return pygmo.population(PygmoProblem(fun, size.d), size.evals, seed=0)
    exact = {"ftol": 0, "xtol": 0}
    kind = {
        "pso": pygmo.pso,
        "ga": pygmo.sga,
        "de": partial(pygmo.sade, **exact),
        "cmaes": partial(pygmo.cmaes, **exact),
    }.get(name, pygmo.gwo)
    population = pygmo.population(PygmoProblem(fun, size.d), size.pop, seed=0)
    return pygmo.algorithm(kind(size.evals // size.pop - 1, seed=0)).evolve(population)


def minion_peer(name, size):
    options = {"population_size": size.pop, "x_tol": -1.0, "f_tol": -1.0}
    algo, fun = "RCMAES" if name == "cmaes" else "LSRTDE", lambda xs: tang(np.asarray(xs))
    minionpy.Minimizer(
        fun, size.box, algo=algo, maxevals=size.evals, seed=0, options=options
    ).optimize()


def scipy_de(size, fun=tang, **options):
    first = np.random.default_rng(0).uniform(-5, 5, (size.pop, size.d))
    settings = {"init": first, "maxiter": size.evals // size.pop - 1, "polish": False, "atol": -1}
    optimize.differential_evolution(fun, size.box, tol=0, rng=0, **settings, **options)


def save_population(intermediate_result):
    np.savez("population", intermediate_result.population, intermediate_result.population_energies)


def pycma(size):
    """With its quadratic model, at a budget where "auto" fits models."""
    run = cma.fmin_lq_surr2 if size.evals <= 400 * size.d and size.d <= 40 else cma.fmin2
    options = {"bounds": [-5, 5], "maxfevals": size.evals, "seed": 1, "verbose": -9}
    run(tang, np.ones(size.d), 2.5, options, restarts=9)


def cmaes_peer(size):
    strategy = cmaes.CMA(np.ones(size.d), 1.0, population_size=size.pop, seed=0)
    for _ in range(size.evals // size.pop):
        strategy.tell([(x := strategy.ask(), tang(x)) for _ in range(size.pop)])


def optuna_peer(size, sampler=optuna.samplers.RandomSampler):
    def objective(trial):
        kinds = [
            partial(trial.suggest_float, low=0.1, high=9, log=True),
            partial(trial.suggest_categorical, choices=["a", "bb"]),
            partial(trial.suggest_int, low=0, high=9),
        ]
        return mixed_loss({j: kinds[j % 3](f"p{j}") for j in range(size.d)})

    study = optuna.create_study(sampler=sampler(seed=0))
    study.optimize(objective, size.evals)
    return study


def seconds(call, patience=0.05):
    """The best of two calls or more, the first of which may compile."""
    times = []
    while len(times) < 2 or sum(times[1:]) < patience:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def ratio(theirs, mine):
    return f"{theirs / mine:.{0 if theirs > 10 * mine else 1}f}"


def print_row(*cells, header=False):
    print("\n" * header + f"| {' | '.join(cells)} |" + f"\n{'|---' * len(cells)}|" * header)


def race_methods(label, run, peer, sizes=SIZES, namesakes=False, autos_peer=pycma):
    for size_name, size in sizes.items():
        common = None if namesakes else seconds(partial(peer, size))
        theirs = [seconds(partial(autos_peer, size)) if autos_peer else common]
        theirs += [common or seconds(partial(peer, name, size)) for name in list(METHODS)[1:]]
        mine = [seconds(partial(run, name, size)) for name in METHODS]
        print_row(
            label,
            size_name,
            f"{1e3 * mine[1]:.{2 if mine[1] < 0.01 else 0}f}",
            *map(ratio, theirs, mine),
        )


def objectives():
    print_row("Interface (peer)", "Size", "gwo, ms", *METHODS, header=True)
    compiled, vectorised = {"fun": compiled_tang}, {"vectorized": True}
    race_methods(
        "Compiled (pygmo)",
        partial(ours, **compiled),
        partial(pygmo_peer, **compiled),
        namesakes=True,
    )
    race_methods("Plain (pygmo)", ours, pygmo_peer, namesakes=True)
    race_methods("Vectorised (minionpy)", partial(ours, **vectorised), minion_peer, namesakes=True)
    race_methods(
        "Dict space (Optuna)",
        lambda name, size: ours(name, size, mixed_loss, mixed_space(size)),
        optuna_peer,
        {"tiny": Size(3, 10, 20), "large": Size(30, 30, 200)},
        autos_peer=partial(optuna_peer, sampler=optuna.samplers.TPESampler),
    )


def features():
    print_row("Interface (peer)", "Size", "gwo, ms", *METHODS, header=True)
    band = optimize.NonlinearConstraint(lambda x: x[:1] * x[1:2], -9, 9)
    vectorised = {"vectorized": True}
    race_methods(
        "Constraints (SciPy)", partial(ours, constraints=band), partial(scipy_de, constraints=band)
    )
    race_methods(
        "Constraints, vectorised (SciPy)",
        partial(ours, constraints=band, **vectorised),
        partial(
            scipy_de, fun=lambda xs: tang(xs.T), constraints=band, updating="deferred", **vectorised
        ),
    )
    race_methods(
        "Checkpoint (SciPy)",
        lambda name, size: ours(name, size, checkpoint=next(PATHS)),
        partial(scipy_de, callback=save_population),
    )
    race_methods("Ask and tell, one point (cmaes)", ask_and_tell, cmaes_peer)
    race_methods("SciPy adapter (SciPy)", through_scipy, scipy_de)


def workers():
    # SciPy's own choice is a fork server, unless another library has made one for it.
    multiprocessing.set_start_method("fork", force=True)
    print_row("Interface (peer)", "Size", "gwo, ms", *METHODS, header=True)
    race_methods(
        "Two workers, 1 ms each (SciPy, fork)",
        partial(ours, fun=slow_tang, workers=2),
        partial(scipy_de, fun=slow_tang, workers=2, updating="deferred"),
        WORKER_SIZES,
        autos_peer=None,
    )


def python(*arguments):
    return partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)


def command(line):
    return python("-m", "metaopt", *line.split())


def runs_file(methods, functions, runs):
    rows = itertools.product(range(1, functions + 1), range(methods), range(1, runs + 1))
    table = pd.DataFrame(rows, columns=["function", "method", "run"])
    table["error"] = np.random.default_rng(0).lognormal(size=len(table))
    table.assign(suite="mine", dim=10, max_evals=1000).to_csv(path := next(PATHS), index=False)
    return path


TANG = "def f(x): return (x * (x * (x * x - 16) + 5)).sum()\n"
SCIPY_SCRIPT = """
import sys, subprocess, numpy as np, scipy.optimize, tang
d, evals = map(int, sys.argv[1:3])
f = tang.f if len(sys.argv) == 3 else lambda x: float(subprocess.check_output(["echo", str(x[0])]))
first = np.random.uniform(-5, 5, (20, d))
settings = {"maxiter": evals // 20 - 1, "polish": False, "tol": 0, "atol": -1}
scipy.optimize.differential_evolution(f, [(-5, 5)] * d, init=first, **settings)
"""
WORKERS_SCRIPT = """
import sys, metaopt as mo, slow
d, pop, evals = map(int, sys.argv[1:])
mo.minimize(slow.slow_tang, [(-5, 5)] * d, mo.GWO(pop), max_evals=evals, workers=2)
"""
SCIPY_WORKERS_SCRIPT = """
import multiprocessing, sys, numpy as np, scipy.optimize, slow
if __name__ == "__main__":
    d, pop, evals = map(int, sys.argv[2:])
    multiprocessing.set_start_method(sys.argv[1])
    multiprocessing.set_forkserver_preload(["scipy.optimize"])  # once for all its workers
    settings = {"maxiter": evals // pop - 1, "polish": False, "tol": 0, "atol": -1}
    scipy.optimize.differential_evolution(
        slow.slow_tang, [(-5, 5)] * d, init=np.random.uniform(-5, 5, (pop, d)),
        workers=2, updating="deferred", **settings,
    )
"""
TABLES_SCRIPT = """
import itertools, sys, pandas, scipy.stats
runs = pandas.read_csv(sys.argv[1])
summary = runs.groupby(["function", "method"])["error"].describe()
print(summary.to_string(), summary["mean"].unstack().rank(axis=1).mean())
for function, table in runs.groupby("function"):
    for (_, a), (_, b) in itertools.combinations(table.groupby("method")["error"], 2):
        print(scipy.stats.mannwhitneyu(a, b))
"""
FIGURES_SCRIPT = """
import matplotlib.pyplot as plt
figure = plt.figure(layout="constrained", figsize=(9, 12))
for function, table in runs.groupby("function"):
    axes = figure.add_subplot(runs["function"].max() // 4 + 1, 4, function, yscale="log")
    axes.boxplot([errors for _, errors in table.groupby("method")["error"]])
figure.savefig("boxes.pdf"), figure.savefig("boxes.svg")
"""


def draw(plot, *arguments):
    plot(*arguments).figure.savefig("plot.png")
    plt.close("all")


def race(label, run, peer):
    print_race(label, seconds(run), seconds(peer))


def print_race(label, mine, theirs):
    print_row(label, f"{mine:.2f}", f"{theirs:.2f}", ratio(theirs, mine))


def scripts():
    """Whole scripts with two workers, beside each way that SciPy has to start its own.

    A fork server is its default on Linux, and spawning is all that there is on Windows.
    """
    print_row("Job (peer)", "metaopt, s", "Peer, s", "Ratio", header=True)
    Path("slow.py").write_text(
        "\n".join(["import time", *map(inspect.getsource, [tang, slow_tang])])
    )
    Path("peer.py").write_text(SCIPY_WORKERS_SCRIPT)
    for size in WORKER_SIZES.values():
        mine = seconds(python("-c", WORKERS_SCRIPT, *map(str, size)))
        for way in ("fork", "forkserver", "spawn"):
            theirs = seconds(python("peer.py", way, *map(str, size)))
            print_race(
                f"Script, two workers, {size.evals:,} calls of 1 ms (SciPy, {way})", mine, theirs
            )


def commands():
    print_row("Job (peer)", "metaopt, s", "Peer, s", "Ratio", header=True)
    Path("tang.py").write_text(TANG)
    for evals in (100, 1000, None):
        code = f"import metaopt, tang; metaopt.minimize(tang.f, [(-5, 5)] * 5, max_evals={evals})"
        label = f"New process, 5-D, `max_evals={evals}` (importing numba and `scipy.optimize`)"
        race(label, python("-c", code), python("-c", "import numba, scipy.optimize"))
    for d, _, evals in SIZES.values():
        Path("box.toml").write_text(f"bounds = {[[-5, 5]] * d}")
        run = command(f"run --space box.toml --max-evals {evals} tang:f")
        race(
            f"`run`, {d}-D, {evals:,} calls (SciPy)",
            run,
            python("-c", SCIPY_SCRIPT, str(d), str(evals)),
        )
    Path("one.toml").write_text("x = { low = -5, high = 5 }")
    for evals in (20, 2000):
        run = command(f"run --space one.toml --method de --max-evals {evals} -- echo {{x}}")
        race(
            f"`run`, {evals:,} programs (SciPy)",
            run,
            python("-c", SCIPY_SCRIPT, "1", str(evals), "echo"),
        )
    for runs, evals in [(1, 1000), (2, 10_000), (10, 10_000)]:
        line = (
            f"bench --suite cec2022 --dim 20 --methods pso --runs {runs} --max-evals {evals} "
            "--workers 1 --no-bias-check --no-report --out "
        )
        call = f"benchmark('cec', {runs}, 20, 'PSO', 30, 2022, {evals}, 1, dump_results=False)"
        race(
            f"`bench`, {12 * runs} runs of {evals:,} (minionpy)",
            lambda line=line: command(line + next(PATHS))(),
            python("-c", f"from minionpy import benchmark; {call}"),
        )


def reports():
    print_row("Job (peer)", "metaopt, s", "Peer, s", "Ratio", header=True)
    for shape in [(2, 2, 5), (10, 30, 51)]:
        path, label = runs_file(*shape), "{} methods, {} functions, {} runs".format(*shape)
        run, peer = command(f"report {path} --no-files"), python("-c", TABLES_SCRIPT, path)
        race(f"`report --no-files`, {label} (pandas, SciPy)", run, peer)
        run, peer = command(f"report {path}"), python("-c", TABLES_SCRIPT + FIGURES_SCRIPT, path)
        race(f"`report`, {label} (and matplotlib)", run, peer)
    for size in (Size(3, 10, 20), Size(3, 10, 2000)):
        result, study = ours("random", size, mixed_loss, mixed_space(size)), optuna_peer(size)
        for plot, peer in [
            (mo.plot.convergence, optuna_plots.plot_optimization_history),
            (mo.plot.search_space, partial(optuna_plots.plot_rank, params=["p0", "p1"])),
        ]:
            label = f"`plot.{plot.__name__}`, {size.evals:,} evaluations (Optuna)"
            race(label, partial(draw, plot, result), partial(draw, peer, study))


TABLES = objectives, features, workers, scripts, commands, reports

if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    plt.switch_backend("agg")
    tables = {table.__name__: table for table in TABLES}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in sys.argv[1:] or tables:
            tables[name]()
