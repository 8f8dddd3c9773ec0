"""The part of a checkpoint that never changes: which search it belongs to."""

import dataclasses
import json
import reprlib
from numbers import Integral
from typing import Any

from .._evaluation.objective import Objective
from .._evaluation.sources import Source, Stream
from .._parameters import Categorical, Float, Int
from .._run import Run, Seed
from .._space import Space
from ..algorithms import Method
from .codec import Decoder, Encoder, fields_of
from .fingerprint import fingerprint


def describe(run: Run, **more: Any) -> dict[str, Any]:
    """The problem as JSON reads it back."""
    problem = {
        "space": describe_space(run.space),
        "method": describe_method(run.method),
        "direction": "maximize" if run.book.sign < 0 else "minimize",
        "noisy": run.noisy,
        **more,
    }
    return json.loads(json.dumps(problem))  # type: ignore[no-any-return]


def describe_call(
    source: Source, objective: Objective, seed: Seed, name: str | None
) -> dict[str, Any]:
    if not isinstance(name, str | None):
        raise TypeError(f"objective_name must be a string, got {name!r}")
    constraints = objective.constraints
    parts = constraints.parts if constraints else []
    limits = [[part.lower.tolist(), part.upper.tolist()] for part in parts]
    return describe(
        source.run,
        seed=int(seed) if isinstance(seed, Integral) else None,
        x0=source.run.search.starts.tolist(),
        asynchronous=isinstance(source, Stream),
        constraints=limits,
        equality_tol=constraints and constraints.tolerance,
        objective={"name": name, "fingerprint": fingerprint(objective.fun, objective.args, *parts)},
    )


def describe_method(method: Method) -> dict[str, Any]:
    """Its name and the options that were set, so that a release may add others."""
    defaults = {field.name: field.default for field in dataclasses.fields(method)}
    encode = Encoder()
    options = {k: v for k, v in encode(fields_of(method)).items() if v != encode(defaults[k])}
    return {"name": method.name, **options}


def describe_space(space: Space) -> list[dict[str, Any]]:
    described = []
    for name in space.names:
        scale, when = space.definition(name)
        parameter: dict[str, Any] = {"name": name, "when": when} if when else {"name": name}
        if scale.choices:
            parameter["choices"] = Encoder()(list(scale.choices))
        else:
            parameter |= {"low": scale.low, "high": scale.high}
            if scale.scaled:
                parameter |= {"whole": scale.whole, "step": scale.step, "log": scale.log}
        described.append(parameter)
    return described


def space_from(described: list[dict[str, Any]]) -> Space:
    """The inverse of `describe_space`."""
    choices = {p["name"]: Decoder()(p["choices"]) for p in described if "choices" in p}
    parameters: dict[Any, Any] = {}
    for p in described:
        when = {
            parent: [choices[parent][int(n)] if parent in choices else n for n in numbers]
            for parent, numbers in p.get("when", {}).items()
        } or None
        if "choices" in p:
            parameters[p["name"]] = Categorical(choices[p["name"]], when=when)
        elif "whole" in p:
            kind: Any = Int if p["whole"] else Float
            step = p["step"] or None
            parameters[p["name"]] = kind(p["low"], p["high"], log=p["log"], step=step, when=when)
        else:
            parameters[p["name"]] = (p["low"], p["high"])
    return Space(list(parameters.values()) if 0 in parameters else parameters)


def difference(stored: dict[str, Any], given: dict[str, Any]) -> str | None:
    """The first way in which the stored problem is not the given one, in words."""
    for key, value in given.items():
        before = stored.get(key)
        if json.dumps(before) == json.dumps(value):  # NaN is equal to itself here
            continue
        if key == "space" and before is not None:
            if len(before) != len(value):
                return f"it has {len(before)} parameters, not {len(value)}"
            before, value = next(
                p for p in zip(before, value, strict=True) if json.dumps(p[0]) != json.dumps(p[1])
            )
            return f"it has the parameter {before}, not {value}"
        return f"it has {key}={reprlib.repr(before)}, not {reprlib.repr(value)}"
    return None
