"""The two kinds of model builder, behind one interface."""

import collections
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import keras

from ._goal import SetupError
from ._session import Session

if TYPE_CHECKING:
    from ._hyperparameters import Usage

_MOST_PROBES = 200


@dataclass(frozen=True)
class Builder:
    """`build(params)`, with a space."""

    source: Any

    @property
    def has_own_fit(self) -> bool:
        fit = getattr(self.source, "fit", None)
        return fit is not None and not fit.__module__.startswith("keras_tuner.src.engine")

    def given(self, values: Mapping[str, Any]) -> Any:
        """What the user's functions get."""
        return dict(values)

    def build(self, given: Any) -> Any:
        try:
            return _checked(self.source(given))
        except AttributeError as error:
            if error.obj is not given:
                raise
            raise SetupError(
                f"with space=, build gets a dict, which has no {error.name!r}; leave out space "
                "for a KerasTuner builder"
            ) from error

    def fit(self, given: Any, model: Any, *data: Any, **arguments: Any) -> Any:
        return model.fit(*data, **arguments)

    def usage(self, given: Any) -> "Usage | None":
        return None


class HyperBuilder(Builder):
    """KerasTuner's `build(hp)` or `HyperModel`."""

    def given(self, values: Mapping[str, Any]) -> Any:
        import keras_tuner

        hp = keras_tuner.HyperParameters()  # Its space stays empty, to show what is asked for.
        hp.values = dict(values)
        if hasattr(self.source, "declare_hyperparameters"):
            self.source.declare_hyperparameters(hp)
        return hp

    def build(self, given: Any) -> Any:
        return _checked(getattr(self.source, "build", self.source)(given))

    def fit(self, given: Any, model: Any, *data: Any, **arguments: Any) -> Any:
        if hasattr(self.source, "fit"):
            return self.source.fit(given, model, *data, **arguments)
        return model.fit(*data, **arguments)

    def usage(self, given: Any, complete: bool = True) -> "Usage":
        from ._hyperparameters import usage_of

        return usage_of(given, complete)


def as_builder(build: Any, has_space: bool) -> Builder:
    is_hypermodel = hasattr(build, "declare_hyperparameters") and not isinstance(build, type)
    if isinstance(build, keras.Model) or not (is_hypermodel or callable(build)):
        raise TypeError(f"build must be a function that returns a model, got {build!r}")
    if is_hypermodel and has_space:
        raise TypeError("a HyperModel declares its own hyperparameters; leave out space")
    return Builder(build) if has_space else HyperBuilder(build)


def probe(builder: HyperBuilder, session: Session) -> "list[Usage]":
    """Build models without training them, to find the parameters in branches and loops.

    Each discrete parameter is varied alone, starting from the values that first revealed it: to its
    ends, and if that changes which parameters there are, to all its values.
    """
    from ._hyperparameters import HyperSpace

    usages: dict[str, Usage] = {}

    def attempt(values: dict[str, Any]) -> "Usage":
        key = json.dumps(values, sort_keys=True)
        if key not in usages:
            usage = _try_build(builder, session, values)
            usages[key] = usages[json.dumps(usage.values, sort_keys=True)] = usage
        return usages[key]

    bases, varied = collections.deque([attempt({})]), set[str]()
    while bases and len(usages) < _MOST_PROBES:
        base = bases.popleft()
        for axis in HyperSpace([base]).axes.values():
            name = axis.hp.name
            identity = json.dumps([name, axis.hp.get_config()["conditions"]])
            if identity in varied or name not in base.values:
                continue
            if not all(condition.is_active(base.values) for condition in axis.hp.conditions):
                continue
            varied.add(identity)
            levels = [axis.value(coordinate) for coordinate in axis.branches]
            for trying in (levels[:1] + levels[-1:], levels) if axis.ordered else (levels,):
                found = [attempt(base.values | {name: level}) for level in trying]
                bases.extend(found)
                if all(usage.values.keys() == base.values.keys() for usage in found):
                    break
    return list(usages.values())


def _try_build(builder: HyperBuilder, session: Session, values: dict[str, Any]) -> "Usage":
    with session.fresh(seed=0):
        hp = builder.given(values)
        try:
            builder.build(hp)
        except SetupError:
            raise
        except Exception as error:
            if not hp.space:
                error.add_note(
                    "Without space=, build gets KerasTuner's hp. It failed before it asked for any "
                    "hyperparameter."
                )
                raise
            return builder.usage(hp, complete=False)
        return builder.usage(hp)


def _checked(model: Any) -> Any:
    if not isinstance(model, keras.Model):
        raise SetupError(f"build must return a Keras model, got {model!r}")
    return model
