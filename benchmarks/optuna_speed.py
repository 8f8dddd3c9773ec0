"""Milliseconds per Optuna trial with an objective that costs nothing, beside Optuna's samplers.

    python -m pip install ".[all]" scikit-learn torch
    OMP_NUM_THREADS=1 python benchmarks/optuna_speed.py [papers] [default] [storage]

Imports and compilation are left out. Studies advance in turns, so that drift affects all alike.
"""

import argparse
import tempfile
import time

import numpy as np
import optuna
from optuna.samplers import GPSampler, RandomSampler, TPESampler
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna_quality import print_rows

from metaopt.adapters.optuna import MetaoptSampler

PAPERS = ["gwo", "ga-gwo", "ssa", "issa"]


def rugged(numbers):
    return sum(abs(v - 0.3) + (7 * v) % 1 for v in numbers)


def floats(count):
    names = [f"x{i}" for i in range(count)]
    return lambda trial: rugged([trial.suggest_float(name, -5, 5) for name in names])


def mixed(trial):
    numbers = [
        trial.suggest_float("C", 1e-3, 10, log=True),
        trial.suggest_int("size", 8, 64, step=8),
    ]
    kernel = trial.suggest_categorical("kernel", ["linear", "rbf", "poly"])
    if kernel != "linear":
        numbers.append(trial.suggest_float("gamma", 1e-4, 1, log=True))
    if kernel == "poly":
        numbers += [trial.suggest_int("degree", 2, 4), trial.suggest_float("offset", -1, 2)]
    return rugged(numbers) - 2 * len(numbers)


SPACES = {
    "2 floats": floats(2),
    "5 floats": floats(5),
    "20 floats": floats(20),
    "mixed, conditional": mixed,
}


def race(samplers, objective, trials, turns, storage=lambda: None):
    """For each sampler, the milliseconds per trial in each turn."""
    studies = [optuna.create_study(sampler=sampler, storage=storage()) for sampler in samplers]
    seconds = np.zeros((len(studies), turns))
    for turn in range(turns):
        for row, study in enumerate(studies):
            start = time.perf_counter()
            study.optimize(objective, n_trials=trials // turns)
            seconds[row, turn] = time.perf_counter() - start
    return seconds * 1000 / (trials // turns)


def papers():
    rows = []
    for label, objective in SPACES.items():
        for trials in (100, 10_000):  # The first is to warm up.
            ours = [MetaoptSampler(name, seed=0, n_trials=trials) for name in PAPERS]
            times = race([RandomSampler(0), *ours], objective, trials, 100)
        # Medians, because a full garbage collection falls on whichever study has its turn.
        for window, turns in [("first 1,000", slice(10)), ("last 1,000", slice(90, 100))]:
            random, *others = np.median(times[:, turns], axis=1)
            rows.append([label, window, f"{random:.2f}", *(f"{t / random:.2f}x" for t in others)])
    print_rows(["Space", "Of 10,000 trials", "Random, ms", *PAPERS], rows)


def default():
    rows = []
    for label in ("5 floats", "mixed, conditional"):
        for peer, trials in [(GPSampler, 100), (TPESampler, 3000)]:
            for count in (20, trials):  # The first is to warm up.
                # TPE's cost depends on the number of trials alone, so it skips ahead at random.
                skip = {"n_startup_trials": count * 9 // 10} if peer is TPESampler else {}
                ours = [MetaoptSampler(seed=0, n_trials=n) for n in (None, trials)]
                times = race([peer(seed=0, **skip), *ours], SPACES[label], count, 10)
            theirs, *others = times[:, -1]
            cells = [f"{t:.2f} ({t / theirs:.2f}x)" for t in others]
            rows.append([label, f"{trials:,}", f"{peer.__name__} {theirs:.1f}", *cells])
    print_rows(["Space", "Last tenth of", "Peer, ms", "metaopt", "with `n_trials`"], rows)


def storage():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for label, make in {
            "SQLite": lambda: f"sqlite:///{folder}/study.db",
            "journal": lambda: JournalStorage(JournalFileBackend(f"{folder}/study.log")),
        }.items():
            for trials in (20, 100):  # The first is to warm up.
                ours = [MetaoptSampler(name, seed=0) for name in ("gwo", "auto")]
                samplers = [RandomSampler(0), TPESampler(seed=0), *ours]
                times = race(samplers, SPACES["5 floats"], trials, 10, make)
            rows.append([label, *(f"{t:.1f}" for t in times.mean(1))])
    print_rows(["100 trials, ms", "Random", "TPE", "gwo", "auto"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (papers, default, storage)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for name in parser.parse_args().parts or parts:
        parts[name]()
