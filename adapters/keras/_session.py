"""Keras's global state: fresh for each trial, with the user's settings."""

import contextlib
import gc
import inspect
import logging
import random
import threading
from collections.abc import Iterator
from typing import Any, ClassVar

import keras
import numpy as np

_ONE_TRIAL_AT_A_TIME = threading.RLock()  # Clearing a session clears it for every thread.


class Session:
    """The settings of the process that makes it, for any process that gets it."""

    _frozen: ClassVar[bool] = False

    def __init__(self) -> None:
        self._policy = keras.config.dtype_policy()
        self._floatx = keras.config.floatx()
        self._image_format = keras.config.image_data_format()
        self._custom_objects = dict(keras.saving.get_custom_objects())

    @contextlib.contextmanager
    def fresh(self, seed: int) -> Iterator[None]:
        with _ONE_TRIAL_AT_A_TIME:
            self._clear()
            if not Session._frozen:
                # Or else each collection would walk all of TensorFlow, for a quarter of a second.
                gc.freeze()
                Session._frozen = True
            keras.utils.set_random_seed(seed)
            with _seeds_apart(seed), _tracing_expected():
                yield

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[None]:
        """Afterwards, undo what trials in this process have done to it."""
        states = random.getstate(), np.random.get_state()  # noqa: NPY002
        try:
            yield
        finally:
            if Session._frozen:
                self._clear()
                gc.unfreeze()
                Session._frozen = False
            random.setstate(states[0])
            np.random.set_state(states[1])  # noqa: NPY002

    def _clear(self) -> None:
        keras.utils.clear_session()
        keras.config.set_floatx(self._floatx)
        keras.config.set_image_data_format(self._image_format)
        keras.config.set_dtype_policy(self._policy)
        for key in self._custom_objects.keys() - keras.saving.get_custom_objects().keys():
            package, _, name = key.rpartition(">")
            if package:
                keras.saving.register_keras_serializable(package, name)(self._custom_objects[key])


@contextlib.contextmanager
def _seeds_apart(seed: int) -> Iterator[None]:
    """Keras seeds its initialisers from `random`, which other threads, such as Dask's, also use."""
    module: Any = inspect.getmodule(keras.random.SeedGenerator)
    module.python_random = random.Random(seed)
    try:
        yield
    finally:
        module.python_random = random


@contextlib.contextmanager
def _tracing_expected() -> Iterator[None]:
    """TensorFlow takes a series of new models for one function that is traced too often."""

    def is_news(record: logging.LogRecord) -> bool:
        return "triggered tf.function retracing" not in record.getMessage()

    logger = logging.getLogger("tensorflow")
    logger.addFilter(is_news)
    try:
        yield
    finally:
        logger.removeFilter(is_news)
