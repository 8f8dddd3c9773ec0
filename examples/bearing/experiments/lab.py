"""The data, searches, models and scores that experiments share. Each is made once, and kept."""

import json
import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import datasets, figures, training, tuning
from ..configurations import CONFIGURATIONS
from ..diagnoser import load_model, save_model
from ..feeding import inputs
from ..files import write_json
from ..layouts import loads_of, survey
from ..methods import method_named
from ..networks import Model
from ..readers import Reading
from ..reports import scores
from ..settings import Settings
from ..signals import with_noise
from ..splits import Part, Split, split_in_time
from . import Budget, Search

Row = dict[str, Any]  # of a table of results: its `case`, which run it is, and scores

_log = logging.getLogger(__name__)


class Lab:
    def __init__(self, folder: Path, reading: Reading, out: Path, budget: Budget) -> None:
        self.folder, self.out, self.budget = folder, out, budget
        self.loads = loads_of(survey(folder, []).entries) or [0]
        self.main_loads = self.loads if budget.every_load else self.loads[:1]
        self.seeds = range(budget.seeds)
        self.data = {load: datasets.load(folder, [load], reading) for load in self.loads}
        self._models: dict[Path, Model] = {}

    def split(self, settings: Settings, load: int) -> Split:
        return split_in_time(self.data[load].recordings, settings.window_counts)

    def kept(self, name: str, settings: Settings, compute: Callable[[], Row]) -> Row:
        path = self.out / "results" / f"{name}-{settings.key}.json"
        if not path.exists():
            write_json(path, compute())
        row: Row = json.loads(path.read_bytes())
        return row

    def tuned(self, name: str, load: int, budget: Search) -> Settings:
        """By its paper's method. A load that the budget does not search takes the first's."""
        configuration = CONFIGURATIONS[name]
        settings = configuration.settings
        load = load if load in self.main_loads else self.loads[0]
        title = f"tuning-{name}-load{load}"

        def search() -> Row:
            _log.info("tuning %s at load %d", name, load)
            method = method_named(configuration.method, budget.population)
            split, directory = self.split(settings, load), self.out / f"{title}-{settings.key}"
            found = tuning.search(configuration, split, method, budget.trials, directory, seed=0)
            figures.tuning(found).savefig(self.out / f"{title}.png")
            return found.best_params

        return replace(settings, **self.kept(title, settings, search))

    def model(self, settings: Settings, load: int, seed: int) -> Model:
        """Trained on a load's leak-free training part."""
        path = self.out / "models" / f"load{load}-seed{seed}-{settings.key}.keras"
        if not path.exists():
            _log.info("training %s at load %d with seed %d", settings.network, load, seed)
            save_model(training.train(settings, self.split(settings, load).train, seed), path)
        if path not in self._models:
            self._models[path] = load_model(path)
        return self._models[path]

    def tested(
        self,
        settings: Settings,
        load: int,
        seed: int,
        *,
        at: int | None = None,
        snr: int | None = None,
    ) -> Row:
        """That model's scores on the test part of its own load, or `at` another."""
        at = load if at is None else at

        def test() -> Row:
            part = self.split(settings, at).test
            return score(self.model(settings, load, seed), settings, part, snr, noise_seed=seed)

        row = self.kept(f"load{load}-seed{seed}-at{at}-snr{snr}", settings, test)
        return {"load": load, "seed": seed} | row


def score(
    model: Model, settings: Settings, part: Part, snr: int | None = None, noise_seed: int = 0
) -> Row:
    windows = part.windows
    if snr is not None:
        # Training and validation draw their noise from other streams.
        windows = with_noise(windows, snr, np.random.default_rng([noise_seed, 0, 1]))
    return scores(part.labels, training.outputs(model, inputs(windows, settings)).argmax(axis=1))
