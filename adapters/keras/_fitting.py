"""The data and other arguments of `fit`, for each trial and fold."""

import contextlib
import copy
import hashlib
import inspect
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import keras
import numpy as np

import metaopt as mo
from metaopt.toolkit import fingerprint, one_of, whole_number

DATA = ("x", "y", "sample_weight", "validation_data")
# Parameters of a space that go to `fit` under their names
TUNABLE = ("batch_size", "epochs", "class_weight", "shuffle", "steps_per_epoch")

_FIT = inspect.signature(keras.Model.fit).parameters.keys() - {"self"}
_IN_PLACE_OF_KERAS_TUNERS = {
    "overwrite": "to start afresh, choose a new directory or none",
    "project_name": "put it at the end of directory",
    "executions_per_trial": "average over folds with cv, or use MetaoptOracle",
    "hyperparameters": "fix them in build, or use MetaoptOracle",
}


class Fitting:
    def __init__(
        self, arguments: dict[str, Any], space: Mapping[str, Any] | None, cv: Any, groups: Any
    ) -> None:
        given = {name: value for name, value in arguments.items() if value is not None}
        self.tuned = {
            k: v for k, v in given.items() if isinstance(v, mo.Int | mo.Float | mo.Categorical)
        }
        self._fixed = {name: value for name, value in given.items() if name not in self.tuned}
        for name in given.keys() & (space or {}).keys():
            raise ValueError(f"{name} is given both in space and as an argument; leave one out")
        self._chosen = [*self.tuned, *(name for name in TUNABLE if name in (space or {}))]
        for name in {"epochs", "batch_size"} & self._fixed.keys():
            if not inspect.isfunction(self._fixed[name]):
                self._fixed[name] = whole_number(name, self._fixed[name], 1)
        if "batch_size" in self._chosen and _is_batched(given.get("x")):
            raise ValueError(
                "batch_size cannot be tuned for a dataset that is already batched; pass a function "
                "as x: lambda params: dataset.batch(params['batch_size'])"
            )
        for name in DATA:
            if inspect.isgenerator(given.get(name)):
                raise TypeError(
                    f"{name} is a generator, which a trial would use up; pass a function for it"
                )
        self.splits = None if cv is None else _splits(cv, given, groups)
        if groups is not None and cv is None:
            raise ValueError("groups need cv, such as cv=5 or cv=GroupKFold(5)")

    @property
    def folds(self) -> int:
        return len(self.splits) if self.splits else 1

    def check_for_plain_fit(self, metric: str) -> None:
        """What must hold unless a `HyperModel` has a `fit` of its own."""
        names = self._fixed.keys() | self.tuned.keys()
        for name in names - _FIT:
            if advice := _IN_PLACE_OF_KERAS_TUNERS.get(name):
                raise TypeError(f"{name} is KerasTuner's argument, not tune's; {advice}")
            one_of("an argument that tune passes on to fit", name, sorted(_FIT))
        if "x" not in names:
            raise TypeError("tune needs training data: tune(build, x, y, ...)")
        validated = self.splits or names & {"validation_data", "validation_split"}
        if metric.startswith("val_") and not validated:
            raise ValueError(f"objective={metric!r} needs validation_data, validation_split or cv")

    def check_for_workers(self) -> None:
        for name, value in self._fixed.items():
            if _is_tf_dataset(value):
                raise TypeError(
                    f"{name} is a tf.data.Dataset, which cannot be sent to a worker; pass a "
                    "function that makes it, such as lambda: make_dataset(files)"
                )

    def arguments(self, given: Any, values: Mapping[str, Any], fold: int) -> dict[str, Any]:
        arguments = {name: _resolved(value, given) for name, value in self._fixed.items()}
        arguments |= {name: values[name] for name in self._chosen if name in values}
        callbacks = arguments.get("callbacks", [])
        if not inspect.isfunction(self._fixed.get("callbacks")):
            callbacks = copy.deepcopy(callbacks)
        arguments["callbacks"] = list(keras.tree.flatten(callbacks))
        if self.splits:
            train, held_out = self.splits[fold]
            names = [name for name in ("x", "y", "sample_weight") if name in arguments]
            arguments["validation_data"] = tuple(_rows(arguments[n], held_out) for n in names)
            arguments |= {name: _rows(arguments[name], train) for name in names}
        return arguments

    def identity(self) -> dict[str, str]:
        """Digests, for telling this search from another."""
        settings = {k: v for k, v in sorted(self._fixed.items()) if k != "verbose"}
        data = {name: _digest(settings.pop(name)) for name in DATA if name in settings}
        return (
            data | {k: fingerprint(v) for k, v in settings.items()} | {"cv": _digest(self.splits)}
        )


def _resolved(argument: Any, given: Any) -> Any:
    """A function stands for what it returns. If it takes an argument, that is the builder's."""
    if not callable(argument) or isinstance(argument, keras.callbacks.Callback):
        return argument
    required = [p for p in inspect.signature(argument).parameters.values() if p.default is p.empty]
    return argument(given) if required else argument()


def _splits(cv: Any, given: dict[str, Any], groups: Any) -> list[tuple[Any, Any]]:
    """Made once, so that every trial is judged on the same folds."""
    from sklearn.model_selection import GroupKFold, StratifiedKFold, check_cv

    if given.keys() & {"validation_data", "validation_split"}:
        raise ValueError(
            "cv makes its own validation data; leave out validation_data and validation_split"
        )
    x, y = (keras.tree.flatten(given.get(name))[0] for name in "xy")
    if not hasattr(x, "shape"):
        raise TypeError(f"cv needs x as arrays, got {type(given.get('x')).__name__}")
    labels = None if y is None else np.asarray(y)
    if labels is not None and labels.ndim == 2:
        one_hot = np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all()
        labels = labels[:, 0] if labels.shape[1] == 1 else labels.argmax(1) if one_hot else labels
    if isinstance(cv, Integral):
        folds = whole_number("cv", cv, 2)
        if groups is not None:
            cv = GroupKFold(folds)
        elif labels is not None and _are_classes(labels, folds):
            cv = StratifiedKFold(folds)
    return list(check_cv(cv).split(np.empty((x.shape[0], 1)), labels, groups))


def _are_classes(labels: Any, folds: int) -> bool:
    """Whether each fold can have some of each. If not, whole numbers are counts or the like."""
    whole = labels.ndim == 1 and (labels.dtype.kind != "f" or (labels % 1 == 0).all())
    return bool(whole and np.unique_counts(labels).counts.min() >= folds)


def _rows(data: Any, rows: Any) -> Any:
    def take(part: Any) -> Any:
        return part.iloc[rows] if hasattr(part, "iloc") else np.asarray(part)[rows]

    return keras.tree.map_structure(take, data)


def _is_tf_dataset(value: Any) -> bool:
    return hasattr(value, "element_spec")


def _is_batched(value: Any) -> bool:
    return _is_tf_dataset(value) or isinstance(value, keras.utils.PyDataset)


def _digest(data: Any) -> str:
    digest = hashlib.sha256()
    for part in keras.tree.flatten(data):
        if _is_tf_dataset(part):
            digest.update(_describe_tf_dataset(part))
        elif hasattr(part, "__array__"):
            array = np.asarray(part)
            digest.update(repr((array.shape, array.dtype)).encode())
            plain = array.astype(str) if array.dtype.hasobject else array
            digest.update(np.ascontiguousarray(plain).reshape(-1).view(np.uint8).data)
        else:
            digest.update(fingerprint(part).encode())
    return digest.hexdigest()[:32]


def _describe_tf_dataset(dataset: Any) -> bytes:
    """Its shapes, its length, and the arrays and file names that it is made from."""
    import tensorflow as tf

    graph = tf.compat.v1.GraphDef()
    with contextlib.suppress(
        tf.errors.OpError, ValueError
    ):  # It is too large, or holds a resource.
        variant = tf.data.experimental.to_variant(dataset)
        serialised = tf.raw_ops.DatasetToGraphV2(input_dataset=variant, external_state_policy=1)
        graph.ParseFromString(serialised.numpy())
    constants = [node.attr["value"].tensor for node in graph.node if node.op == "Const"]
    # Scalars are left out, as the seeds are among them.
    arrays = sorted(tensor.SerializeToString() for tensor in constants if tensor.tensor_shape.dim)
    return b"".join([f"{dataset.element_spec} {int(dataset.cardinality())}".encode(), *arrays])
