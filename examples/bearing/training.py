"""Training one network, from scratch or from another's weights."""

import functools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import keras
import numpy as np
from tqdm import trange

from . import InputError
from .feeding import Feed, learning_rate
from .files import replacing
from .networks import Model, network
from .settings import Settings
from .signals import Floats
from .splits import Part

_PREDICTION_BATCH = 512


def compiled(settings: Settings, classes: int) -> Model:
    model = network(settings, classes)
    for layer in model.layers:
        layer.trainable = layer.name == "output" or not settings.frozen
    optimizer = keras.optimizers.Adam(settings.learning_rate)
    model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"])
    optimizer.build(model.trainable_variables)
    return model


def train(
    settings: Settings,
    part: Part,
    seed: int,
    *,
    start: Model | None = None,
    backup: Path | None = None,
) -> Model:
    """The network after its last epoch. With a `backup` file, a second call goes on from it."""
    classes, feed = int(part.labels.max()) + 1, Feed(part, settings, seed)
    learner = _learner(settings.graph, classes)
    keras.utils.set_random_seed(seed)
    model = network(settings, classes)
    if start is not None:
        model.set_weights(start.get_weights())
    state = [*_variables(learner), *learner.optimizer.variables]
    if backup is not None and backup.exists():
        with np.load(backup, allow_pickle=False) as saved:
            _assign(state, saved.values())
    else:
        _assign(
            state, [*_variables(model), *map(keras.ops.zeros_like, learner.optimizer.variables)]
        )
    done = int(learner.optimizer.iterations.numpy()) // feed.steps
    bar = trange(
        done, settings.epochs, initial=done, total=settings.epochs, unit="epoch", leave=False
    )
    for epoch in bar:
        learner.optimizer.learning_rate = learning_rate(settings, epoch)
        learner.reset_metrics()
        loss, _ = [learner.train_on_batch(*batch) for batch in feed.batches(epoch)][-1]
        if not np.isfinite(loss):
            raise InputError(f"training diverged in epoch {epoch + 1}; try another --seed")
        bar.set_postfix(loss=float(loss))
        if backup is not None:
            with replacing(backup) as draft:
                np.savez(draft, *(variable.numpy() for variable in state))
    _assign(_variables(model), _variables(learner))
    return model


# Tracing a step takes as long as a short training, so trainings of one graph share one model.
_learner = functools.lru_cache(maxsize=2)(compiled)


def _variables(model: Model) -> list[Any]:
    """In an order that does not depend on which are frozen. Dropout's seeds are among them."""
    return [variable for layer in model.layers for variable in layer.variables]


def _assign(variables: Iterable[Any], values: Iterable[Any]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)


def outputs(model: Model, x: Floats) -> Floats:
    """As `model.predict`, without the seconds that it takes to trace."""
    batches = np.split(x, range(_PREDICTION_BATCH, len(x), _PREDICTION_BATCH))
    return np.concatenate([keras.ops.convert_to_numpy(model(batch)) for batch in batches])
