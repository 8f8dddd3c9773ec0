"""The two papers' networks, and those that they are compared with."""

from collections.abc import Callable
from typing import Any

import keras
from keras import layers

from .images import COLUMNS, ROWS
from .settings import Settings
from .signals import WINDOW

Tensor = Any
Model = Any
# The layers whose outputs a report shows, where a network has them
STAGES = ("input", "convolved", "summary", "output")


def network(settings: Settings, classes: int) -> Model:
    inputs = keras.Input((COLUMNS, ROWS, 1) if settings.sees_images else (WINDOW,), name="input")
    features = _BODIES[settings.network](inputs, settings)
    features = layers.Dropout(settings.dropout, name="summary")(features)
    return keras.Model(inputs, layers.Dense(classes, "softmax", name="output")(features))


# System 1


def _cnn(x: Tensor, s: Settings) -> Tensor:
    return _dense(layers.Flatten()(_convolved(x, s)))


def _cnn_lstm(x: Tensor, s: Settings) -> Tensor:
    x = layers.LSTM(s.units, return_sequences=True)(_convolved(x, s))
    return _dense(_summarised(layers.LSTM(s.units, return_sequences=s.average)(x), s))


def _cnn_bilstm(x: Tensor, s: Settings) -> Tensor:
    x = _both_ways(layers.LSTM, s, sequences=True)(_convolved(x, s))
    return _dense(_summarised(_both_ways(layers.LSTM, s, sequences=s.average)(x), s))


def _cnn_transformer(x: Tensor, s: Settings) -> Tensor:
    """One encoder block. It has no position code, as a window begins at an arbitrary time."""
    x = _convolved(x, s)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, s.units // 2)(x, x))
    widened = layers.Dense(2 * s.units, "relu")(x)
    x = layers.LayerNormalization()(x + layers.Dense(x.shape[-1])(widened))
    return _dense(layers.GlobalAveragePooling1D()(x))


def _convolved(x: Tensor, s: Settings) -> Tensor:
    # With `stride` samples to a row, a plain convolution is the strided one, and trains faster.
    x = layers.Reshape((-1, s.stride))(x)
    x = layers.Conv1D(s.filters, s.kernel // s.stride, padding="same")(x)
    x = _activated(layers.MaxPool1D(2)(x), s)
    x = layers.Conv1D(2 * s.filters, s.second_kernel or s.kernel, padding="same")(x)
    return layers.Identity(name="convolved")(_activated(layers.MaxPool1D(s.pool)(x), s))


def _dense(x: Tensor) -> Tensor:
    return layers.Dense(512, "relu")(x)


# System 2


def _gru(x: Tensor, s: Settings) -> Tensor:
    return _summarised(layers.GRU(s.units, return_sequences=s.average)(_by_time(x)), s)


def _bigru(x: Tensor, s: Settings) -> Tensor:
    return _summarised(_both_ways(layers.GRU, s, sequences=s.average)(_by_time(x)), s)


def _mcnn_bigru(x: Tensor, s: Settings) -> Tensor:
    """The paper's kernels, 2, 3, 4 and 7, 5, are those of `kernel=2, second_kernel=7`."""
    small, large = s.kernel, s.second_kernel or s.kernel
    fine = _branch(x, [small, small + 1, small + 2], s)
    coarse = _branch(x, [large, large - 2], s)
    return _bigru(layers.Add(name="convolved")([fine, coarse]), s)


def _branch(x: Tensor, kernels: list[int], s: Settings) -> Tensor:
    """Two halvings, then a dense layer on each moment's features."""
    for depth, kernel in enumerate(kernels):
        l2 = keras.regularizers.L2(s.l2)
        filters, strides = s.filters * min(depth + 1, 2), 2 if depth < 2 else 1
        x = layers.Conv2D(filters, kernel, strides, padding="same", kernel_regularizer=l2)(x)
        x = _activated(x, s)
    return layers.Dense(64, "relu", kernel_regularizer=keras.regularizers.L2(s.l2))(_by_time(x))


def _by_time(x: Tensor) -> Tensor:
    return layers.Reshape((x.shape[1], -1))(x)


# Shared


def _activated(x: Tensor, s: Settings) -> Tensor:
    return layers.ReLU()(layers.BatchNormalization(momentum=0.9)(x) if s.batch_norm else x)


def _both_ways(kind: Any, s: Settings, *, sequences: bool) -> Any:
    return layers.Bidirectional(kind(s.units, return_sequences=sequences))


def _summarised(x: Tensor, s: Settings) -> Tensor:
    return layers.GlobalAveragePooling1D()(x) if s.average else x


_BODIES: dict[str, Callable[[Tensor, Settings], Tensor]] = {
    "cnn": _cnn,
    "cnn-lstm": _cnn_lstm,
    "cnn-bilstm": _cnn_bilstm,
    "cnn-transformer": _cnn_transformer,
    "gru": _gru,
    "bigru": _bigru,
    "mcnn-bigru": _mcnn_bigru,
}
