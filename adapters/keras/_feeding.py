"""NumPy arrays as batches for TensorFlow, read where they lie.

Given arrays, `fit` copies them whole, and starts and stops a pipeline of threads four times in each
epoch. For a small model that takes as long as the training.
"""

import math
from collections.abc import Mapping
from typing import Any

import keras
import numpy as np

_DEFAULT_BATCH_SIZE = 32  # as in `fit`
_BYTES_WORTH_A_THREAD = 2**20  # A batch this large is read while the last one is trained on.


def fed_directly(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The same arguments of `fit`, with datasets in place of plain arrays.

    Anything else is left to Keras, which also explains what is wrong with bad data.
    """
    given = {name: value for name, value in arguments.items() if value is not None}
    size, shuffle = given.get("batch_size", _DEFAULT_BATCH_SIZE), given.get("shuffle", True)
    if given.keys() & {"steps_per_epoch", "validation_steps"} or shuffle == "batch":
        return given
    train = given.get("x"), given.get("y"), given.get("sample_weight")
    validation, rows = given.get("validation_data"), _rows_in(train)
    if rows and validation is None and (share := given.get("validation_split")):
        cut = math.floor(rows * (1 - share))
        if not 0 < cut < rows:
            return given
        train, validation = _sliced(train, slice(cut)), _sliced(train, slice(cut, None))
        given |= dict(zip(("x", "y", "sample_weight"), train, strict=True), validation_split=0.0)
        given["validation_data"] = validation
    if isinstance(validation, tuple | list) and _rows_in(validation):
        validation_size = given.get("validation_batch_size", size)
        given["validation_data"] = _batches(validation, validation_size, shuffle=False)
    if rows and "class_weight" not in given:  # Keras is stricter with the weights of a dataset.
        given |= {"x": _batches(train, size, shuffle), "y": None, "sample_weight": None}
        given["shuffle"] = False
    return given


def _rows_in(data: Any) -> int:
    """The length of inputs, targets and perhaps weights; 0 unless they are all plain arrays."""
    data = _packed(data)
    if len(data) != 2 and (len(data) != 3 or keras.tree.is_nested(data[1])):
        return 0
    arrays = keras.tree.flatten(data)
    plain = all(
        type(a) in (np.ndarray, np.memmap) and a.ndim and a.dtype.kind in "biuf" for a in arrays
    )
    return len(arrays[0]) if plain and len({len(array) for array in arrays}) == 1 else 0


def _packed(data: Any) -> Any:
    return tuple(data[:2] if len(data) == 3 and data[2] is None else data)


def _sliced(data: Any, rows: slice) -> Any:
    return keras.tree.map_structure(lambda array: array if array is None else array[rows], data)


def _batches(data: Any, size: int, shuffle: bool) -> Any:
    import tensorflow as tf

    structure = keras.tree.lists_to_tuples(_packed(data))
    arrays = keras.tree.flatten(structure)
    kinds = [keras.config.floatx() if a.dtype.kind == "f" else a.dtype.name for a in arrays]
    order = np.arange(len(arrays[0]))
    rng = np.random.default_rng(np.random.randint(2**31))  # noqa: NPY002  The trial has seeded it.

    def read(start: int) -> list[Any]:
        if shuffle and start == 0:
            rng.shuffle(order)
        rows = order[start : start + size]
        return [a[rows].astype(kind, copy=False) for a, kind in zip(arrays, kinds, strict=True)]

    def batch(start: Any) -> Any:
        tensors = tf.numpy_function(read, [start], kinds)
        for tensor, array in zip(tensors, arrays, strict=True):
            tensor.set_shape([None if len(order) % size else size, *array.shape[1:]])
        return keras.tree.pack_sequence_as(structure, tensors)

    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    options.experimental_optimization.inject_prefetch = False
    starts = tf.data.Dataset.range(0, len(order), size)
    batches = starts.map(tf.autograph.experimental.do_not_convert(batch))
    is_large = sum(array[:size].nbytes for array in arrays) > _BYTES_WORTH_A_THREAD
    return (batches.prefetch(2) if is_large else batches).with_options(options)
