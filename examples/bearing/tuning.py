"""Each paper's search for hyperparameters, through `metaopt.adapters.keras.tune`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import keras
import numpy as np

import metaopt as mo
from metaopt.adapters.keras import Tuning, tune

from .configurations import Configuration
from .feeding import Feed, class_weights, fixed_inputs, learning_rate
from .settings import Settings
from .signals import Floats, Ints, with_noise
from .splits import Part, Split, folds_in_time
from .training import compiled

FOLDS = 3
SIZE_PENALTY = 0.02  # A million weights cost two points of accuracy.


def search(
    configuration: Configuration,
    split: Split,
    method: str | mo.Method,
    trials: int,
    directory: Path,
    seed: int,
) -> Tuning:
    """The first trial is the configuration as it stands. The test part is not used."""
    base, space = configuration.brief, configuration.space
    classes = int(split.train.labels.max()) + 1

    def schedule(params: Mapping[str, Any]) -> list[Any]:
        settings = replace(base, **params)
        return [
            keras.callbacks.LearningRateScheduler(lambda epoch, _: learning_rate(settings, epoch))
        ]

    fitness = _cross_validated_accuracy if base.sees_images else _validation_loss
    return tune(
        lambda params: compiled(replace(base, **params), classes),
        space=space,
        x0={name: getattr(base, name) for name in space},
        method=method,
        max_trials=trials,
        epochs=base.epochs,
        callbacks=schedule,
        directory=directory,
        check_resume=False,  # The run's folder has been checked already.
        seed=seed,
        progress=True,
        **fitness(base, split, seed),
    )


def under_noise(part: Part) -> tuple[Floats, Ints]:
    """Each window clean, at 0 dB and at -4 dB. Clean windows alone cannot rank good models."""
    rng = np.random.default_rng(0)
    copies = [part.windows, *(with_noise(part.windows, snr, rng) for snr in (0, -4))]
    return np.concatenate(copies), np.tile(part.labels, len(copies))


def _validation_loss(settings: Settings, split: Split, seed: int) -> dict[str, Any]:
    part = split.validation
    x, y = under_noise(part) if settings.noisy else (part.windows, part.labels)
    feed = Feed(split.train, settings, seed)
    return {
        "x": lambda: _Batches(feed),
        "shuffle": False,
        "validation_data": (x, y),
        "validation_batch_size": len(part.labels),
    }


def _cross_validated_accuracy(settings: Settings, split: Split, seed: int) -> dict[str, Any]:
    part = split.train
    return {
        "x": fixed_inputs(part, settings),
        "y": part.labels,
        "cv": list(folds_in_time(part, FOLDS)),
        "batch_size": settings.batch_size,
        "validation_batch_size": len(part.labels),
        "class_weight": dict(enumerate(class_weights(part.labels).tolist())),
        "objective": "val_accuracy",
        "size_penalty": SIZE_PENALTY,
    }


class _Batches(keras.utils.PyDataset):  # type: ignore[misc]
    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self._feed, self._epoch, self._batches = feed, 0, feed.batches(0)

    def __len__(self) -> int:
        return self._feed.steps

    def __getitem__(self, index: int) -> tuple[Floats, Ints, Floats]:
        return self._batches[index]

    def on_epoch_end(self) -> None:
        self._epoch += 1
        self._batches = self._feed.batches(self._epoch)
