"""The methods of a study: how users name them, and how each one is run."""

import ast
import contextlib
import dataclasses
import functools
import hashlib
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from .._checks import one_of
from .._loading import load_named
from .._minimize import minimize
from ..algorithms import METHODS, Method, as_method
from .counter import Counter, Finished
from .problem import Problem

_LABELLED = re.compile(r"(?:(?P<label>[^=(]+)=)?(?P<spec>.*)", re.DOTALL)
_CALL = re.compile(r"(?P<name>[^(]+)(?P<arguments>\(.*\))?", re.DOTALL)
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(]*\))")


@dataclasses.dataclass(frozen=True)
class Contender:
    """`method` is an options object, or a user's function."""

    label: str
    method: Any

    def solve(
        self, problem: Problem, max_evals: int, target: float, seed: int
    ) -> tuple[int, Any, Any]:
        """The evaluations used, then the counts at which the best value improved and its values."""
        if not callable(self.method):
            result = minimize(
                problem,
                problem.bounds,
                method=self.method,
                max_evals=max_evals,
                target=target,
                seed=seed,
                progress=False,
            )
            return result.nfev, result.history.nfev, result.history.fun
        counter = Counter(problem, max_evals, target)
        with contextlib.suppress(Finished):
            self.method(counter, list(problem.bounds), max_evals, seed)
        if not counter.improvements:
            raise ValueError(f"{self.label} returned without evaluating a point within the bounds")
        counts, values = np.array(counter.improvements).T
        return counter.evals, counts, values

    @property
    def definition(self) -> str:
        """Text that changes when the method does, so that a study never mixes two versions."""
        return _describe(self.method) if callable(self.method) else repr(self.method)


def contenders(methods: str | Iterable[Any] | Mapping[str, Any]) -> list[Contender]:
    """Resolve `run_study`'s `methods`."""
    if isinstance(methods, str):
        methods = [spec for spec in _COMMA_OUTSIDE_BRACKETS.split(methods) if spec.strip()]
    if isinstance(methods, Mapping):
        named = list(methods.items())
    else:
        named = [_labelled(method) for method in methods]
    labels = [" ".join(str(label).split()) for label, _ in named]
    if not labels:
        raise ValueError(f"methods is empty; choose from {', '.join(METHODS)}")
    for label in labels:
        if not (label.isprintable() and 0 < len(label) <= 100):
            raise ValueError(f"A method's label needs 1 to 100 printable characters; got {label!r}")
        if sum(other.casefold() == label.casefold() for other in labels) > 1:
            raise ValueError(
                f"Two methods are called {label!r}; tell them apart with label=method, "
                "or in Python with a dict {label: method}"
            )
    return [
        Contender(label, _resolve(method)) for label, (_, method) in zip(labels, named, strict=True)
    ]


def _labelled(method: Any) -> tuple[str, Any]:
    if isinstance(method, str) and (match := _LABELLED.fullmatch(method)):
        return match["label"] or match["spec"], match["spec"]
    if isinstance(method, Method):
        return method.name, method
    named = method.func if isinstance(method, functools.partial) else method
    return getattr(named, "__name__", type(named).__name__), method


def _resolve(method: Any) -> Any:
    options: dict[str, Any] = {}
    if isinstance(method, str):
        name, options = _parse(method)
        method = _look_up(name)
    if isinstance(method, type) and issubclass(method, Method):
        return method(**options)
    if not callable(method):
        return dataclasses.replace(as_method(method), **options)
    try:
        inspect.signature(method).bind("fun", "bounds", "max_evals", "seed", **options)
    except TypeError as error:
        raise TypeError(
            f"{_labelled(method)[0]} must accept (fun, bounds, max_evals, seed): {error}"
        ) from None
    return functools.partial(method, **options) if options else method


def _parse(spec: str) -> tuple[str, dict[str, Any]]:
    """Split `name(option=literal, …)`. Nothing in it is executed."""
    with contextlib.suppress(SyntaxError, ValueError):
        if match := _CALL.fullmatch(spec.strip()):
            call = ast.parse("f" + (match["arguments"] or "()"), mode="eval").body
            if isinstance(call, ast.Call) and not call.args:
                options = {str(word.arg): ast.literal_eval(word.value) for word in call.keywords}
                return match["name"].strip(), options
    raise ValueError(
        f"Cannot read the method {spec!r}. Options are Python literals, "
        "as in issa(pop_size=50, chaos='logistic')"
    )


def _look_up(name: str) -> Any:
    if ":" in name:
        return load_named(name)
    one_of("A method that is not given as module:callable", name.lower(), METHODS)
    return METHODS[name.lower()]


def _describe(algorithm: Callable[..., Any]) -> str:
    """By its source. A checkpoint's fingerprint may differ for the same code, and would not do."""
    if isinstance(algorithm, functools.partial):
        bound = re.sub(r" at 0x\w+", "", f"{algorithm.args or ''}{algorithm.keywords}")
        return f"{_describe(algorithm.func)} with {bound}"
    code = algorithm if inspect.isroutine(algorithm) else type(algorithm)
    name = f"{code.__module__}:{code.__qualname__}"
    try:
        source = inspect.getsource(code)
    except (OSError, TypeError):  # typed at a prompt, or compiled
        return name
    return f"{name} (source {hashlib.sha256(source.encode()).hexdigest()[:12]})"
