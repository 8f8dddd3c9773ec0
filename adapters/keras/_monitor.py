"""Watching one model train: its curve, its best weights, and when to give up."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import keras
import numpy as np

from ._goal import Goal, SetupError
from ._speed import hastened

DEFAULT_EPOCHS = 20


class Diverged(FloatingPointError):
    """Training gave NaN or infinity."""


class _Camera(keras.callbacks.Callback):  # type: ignore[misc]
    """Goes first, to copy the weights that were validated before other callbacks change them."""

    picture: list[tuple[Any, Any]] | None = None

    def on_test_end(self, logs: Any = None) -> None:
        self.picture = _weights(self.model)


class Monitor(keras.callbacks.Callback):  # type: ignore[misc]
    """Goes last, to see the metrics that other callbacks add."""

    def __init__(self, goal: Goal, bar: Sequence[float]) -> None:
        super().__init__()
        self._goal, self._bar, self._camera = goal, bar, _Camera()
        self.history: dict[str, list[float]] = {}
        self.curve: list[float] = []  # the least cost so far, whenever the metric is measured
        self.value, self.epochs, self.best_epoch = math.nan, 0, 0
        self.stopped = False
        self._best_weights: list[tuple[Any, Any]] = []

    def on_epoch_end(self, epoch: int, logs: Mapping[str, Any] | None = None) -> None:
        goal, numbers = self._goal, _numbers(logs or {})
        picture, self._camera.picture = self._camera.picture, None
        self.epochs += 1
        for name, number in numbers.items():
            column = self.history.setdefault(name, [])
            column += [math.nan] * (self.epochs - 1 - len(column)) + [number]
            if name in ("loss", goal.metric) and not math.isfinite(number):
                raise Diverged(f"{name} was {number} in epoch {self.epochs}")
        if (value := numbers.get(goal.metric)) is None:
            return
        if not goal.sign * value >= goal.sign * self.value:
            self.value, self.best_epoch = value, self.epochs
            self._best_weights = picture or _weights(self.model)
        self.curve.append(goal.sign * self.value + goal.penalty(self.model))
        step, more_to_come = len(self.curve) - 1, epoch + 1 < (self.params or {}).get("epochs", 0)
        if more_to_come and step < len(self._bar) and self.curve[step] > self._bar[step]:
            self.stopped = self.model.stop_training = True

    @contextlib.contextmanager
    def attached(self, model: Any) -> Iterator[None]:
        """Take part in every call of the model's `fit`, however a `HyperModel` makes it."""
        original = model.fit

        def fit(*data: Any, callbacks: Any = None, **arguments: Any) -> Any:
            others = [c for c in keras.tree.flatten(callbacks or []) if c is not self]
            if len(data) <= 2:  # or else these may be among them
                arguments = {"epochs": DEFAULT_EPOCHS, "verbose": 0} | arguments
            with hastened(model, others, data, arguments) as (data, quicker):
                return original(*data, callbacks=[self._camera, *others, self], **quicker)

        model.fit = fit
        try:
            yield
        finally:
            del model.fit

    def settle(self, returned: Any) -> None:
        """Give the model the weights that earned `value`. A custom `fit` may return its own."""
        metric = self._goal.metric
        if isinstance(returned, Mapping):
            self.history = {name: [] for name in returned} | self.history
            returned = returned.get(metric)
        if returned is not None and not hasattr(returned, "history"):
            value = _number(returned)
            if not math.isfinite(value):
                raise Diverged(f"fit returned {value}")
            if not math.isclose(value, self.value, rel_tol=1e-6):
                self.value, self.best_epoch = value, self.epochs
                return
        if math.isnan(self.value):
            raise SetupError(
                f"objective={metric!r} is not among the metrics that training gave: "
                f"{list(self.history)}. Choose one of those, or compile the model with it"
            )
        for variable, weights in self._best_weights:
            variable.assign(weights)


def _weights(model: Any) -> list[tuple[Any, Any]]:
    return [(variable, np.array(variable.numpy())) for variable in model.weights]


def _number(value: Any) -> float:
    """Of a metric with a value for each class, the mean."""
    if isinstance(value, int | float):
        return float(value)
    return float(np.mean(keras.ops.convert_to_numpy(value)))


def _numbers(logs: Mapping[str, Any]) -> dict[str, float]:
    return {name: _number(v) for name, v in logs.items() if not isinstance(v, str | None)}
