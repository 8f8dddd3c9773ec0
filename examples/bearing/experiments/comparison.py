"""The papers' central claim: that their methods find better settings in the same trials."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import optuna
from sklearn.metrics import log_loss
from tqdm import tqdm

import metaopt as mo

from .. import figures
from ..configurations import CONFIGURATIONS
from ..methods import method_named
from ..settings import Settings
from ..training import outputs, train
from ..tuning import under_noise
from . import Budget
from .lab import Lab, Row

CONTENDERS = ("ga-gwo", "issa", "gwo", "ssa", "pso", "ga", "random", "grid", "bayesian", "auto")
SMALL = replace(CONFIGURATIONS["system1"].settings, epochs=5, crops=1, distorted=0.0)
# The first paper's four parameters, as powers of two. The learning rate is last because it alone
# needs no new compilation.
EXPONENTS = {"kernel": (3, 6), "filters": (2, 4), "units": (2, 4), "learning_rate": (-11, -4)}

Objective = Callable[[Mapping[str, float]], float]


def methods(lab: Lab) -> Iterator[Row]:
    budget, loss = lab.budget, _objective(lab)
    if budget.coarse:
        grid = list(itertools.product(*(range(low, high + 1) for low, high in EXPONENTS.values())))
        losses = [loss(dict(zip(EXPONENTS, point, strict=True))) for point in tqdm(grid, "grid")]
        print(f"{len(grid)} settings: best loss {min(losses):.4f}, median {np.median(losses):.4f}")
    curves = {
        name: np.array(
            [
                np.minimum.accumulate(_losses(name, loss, budget, seed))
                for seed in tqdm(range(budget.method_seeds), name, leave=False)
            ]
        )
        for name in CONTENDERS
    }
    means = {name: runs.mean(axis=0).tolist() for name, runs in curves.items()}
    figures.curves(means).savefig(lab.out / "methods-curves.png")
    for name, runs in curves.items():
        for seed, curve in enumerate(runs):
            early = curve[len(curve) // 2 - 1]
            yield {"case": name, "seed": seed, "loss_halfway": early, "loss": curve[-1]}


def _objective(lab: Lab) -> Objective:
    """The validation loss under noise. A setting is trained once, whichever method asks for it."""
    split = lab.split(SMALL, lab.loads[0])
    x, y = under_noise(split.validation)

    @functools.cache
    def loss(settings: Settings) -> float:
        def compute() -> Row:
            return {"loss": log_loss(y, outputs(train(settings, split.train, seed=0), x))}

        return float(lab.kept("trial", settings, compute)["loss"])

    return lambda exponents: loss(_settings(exponents))


def _settings(exponents: Mapping[str, float]) -> Settings:
    kernel, filters, units, rate = (2.0 ** exponents[name] for name in EXPONENTS)
    kernel = SMALL.stride * round(kernel / SMALL.stride)
    return replace(
        SMALL, kernel=kernel, filters=round(filters), units=round(units), learning_rate=rate
    )


def _losses(name: str, loss: Objective, budget: Budget, seed: int) -> list[float]:
    """Of one search's trials, in order."""
    if name == "bayesian":
        return _bayesian_losses(loss, budget, seed)
    kind = mo.Int if budget.coarse else mo.Float
    losses: list[float] = []

    def recorded(exponents: Mapping[str, float]) -> float:
        losses.append(loss(exponents))
        return losses[-1]

    space = {parameter: kind(*bounds) for parameter, bounds in EXPONENTS.items()}
    method = method_named(name, budget.methods.population)
    mo.minimize(
        recorded, space, method=method, max_evals=budget.methods.trials, seed=seed, progress=False
    )
    return losses


def _bayesian_losses(loss: Objective, budget: Budget, seed: int) -> list[float]:
    """Optuna's TPE. metaopt's methods never repeat a point, so TPE's repeats are not counted."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    losses: dict[tuple[float, ...], float] = {}
    while len(losses) < budget.methods.trials:
        trial = study.ask()
        suggest = trial.suggest_int if budget.coarse else trial.suggest_float
        exponents = {name: suggest(name, *bounds) for name, bounds in EXPONENTS.items()}
        study.tell(trial, losses.setdefault(tuple(exponents.values()), loss(exponents)))
    return list(losses.values())
