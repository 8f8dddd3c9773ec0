"""Ways to make `fit` quicker and leaner on TensorFlow that leave its meaning as it is."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import keras

from ._feeding import fed_directly

_STEPS_PER_EXECUTION = 64
_BATCH_HOOKS = [
    f"on_{phase}batch_{end}" for phase in ("", "train_", "test_") for end in ("begin", "end")
]


@contextlib.contextmanager
def hastened(
    model: Any, callbacks: list[Any], data: tuple[Any, ...], arguments: Mapping[str, Any]
) -> Iterator[tuple[tuple[Any, ...], Mapping[str, Any]]]:
    """Give the positional and named arguments with which to call `fit` meanwhile."""
    if keras.backend.backend() != "tensorflow" or not model.compiled or model.run_eagerly:
        yield data, arguments
        return
    if _has_all_its_variables(model) and model.optimizer and not model.optimizer.built:
        # A step that creates variables is traced twice.
        model.optimizer.build(model.trainable_variables)
    steps = model.steps_per_execution
    if steps == 1 and not _counts_steps(callbacks, arguments):
        model.steps_per_execution = _STEPS_PER_EXECUTION
    try:
        if len(data) <= 2 and type(model).fit is keras.Model.fit:
            data, arguments = (), fed_directly({**dict(zip("xy", data, strict=False)), **arguments})
        with _unfused():
            yield data, arguments
    finally:
        model.steps_per_execution = steps


@contextlib.contextmanager
def _unfused() -> Iterator[None]:
    """On a CPU, TensorFlow keeps a fused kernel for each shape for good: 2 MB for a small model."""
    import tensorflow as tf

    optimizer = tf.config.optimizer
    chosen = optimizer.get_experimental_options().get("remapping")
    if chosen is None and not tf.config.list_physical_devices("GPU"):
        optimizer.set_experimental_options({"remapping": False})
    try:
        yield
    finally:
        optimizer.set_experimental_options({"remapping": chosen})


def _has_all_its_variables(model: Any) -> bool:
    """A subclass may create some in its first call."""
    return type(model).__module__.startswith("keras.") and model.built


def _counts_steps(callbacks: list[Any], arguments: Mapping[str, Any]) -> bool:
    """Whether anything would notice many steps running in one call from Python."""
    return any(map(arguments.get, ("steps_per_epoch", "validation_steps", "verbose"))) or any(
        getattr(type(callback), hook) is not getattr(keras.callbacks.Callback, hook)
        or hook in vars(callback)
        for callback in callbacks
        for hook in _BATCH_HOOKS
    )
