"""The keyword arguments of `minimize`, and the checks that need no run."""

from collections.abc import Callable
from typing import Any, Literal, TypedDict

from ._checkpoint.file import PathLike
from ._checks import one_of, real_number, suggestion, switch
from ._driver import Callback
from ._evaluation.dispatch import ExtraArgs
from ._evaluation.records import Evaluation
from ._run import Seed
from ._workers import WorkersLike


class Options(TypedDict, total=False):
    """The keyword arguments of `minimize` and `maximize`."""

    max_evals: int | None
    max_iter: int | None
    max_time: float | None
    target: float | None
    seed: Seed
    x0: Any
    args: tuple[Any, ...]
    vectorized: bool
    noisy: bool
    on_error: Literal["raise", "skip"]
    callback: Callback | None
    progress: bool | None
    constraints: Any
    equality_tol: float
    repair: bool | None
    workers: WorkersLike
    asynchronous: bool
    window: int | None
    eval_timeout: float | None
    checkpoint: PathLike | None
    objective_name: str | None
    on_evaluation: Callable[[Evaluation], object] | None
    on_attachment: Callable[[int, Any], object] | None
    extra_args: ExtraArgs | None


_HOOKS = ("callback", "on_evaluation", "on_attachment", "extra_args")
# What to write for the keywords of SciPy, Optuna, mealpy and scikit-learn
_INSTEAD = {
    **dict.fromkeys(["pop_size", "popsize"], "a method with options, such as GWO(pop_size=50)"),
    **dict.fromkeys(["rng", "random_state"], "seed"),
    **dict.fromkeys(["disp", "verbose"], "progress"),
    **dict.fromkeys(["maxfev", "n_trials"], "max_evals"),
    "epoch": "max_iter",
    "integrality": "Int(low, high) in the space",
    "maximize": "the function maximize",
    "n_jobs": "workers",
    "timeout": "max_time for the whole run, or eval_timeout for one evaluation",
    "tol": "target, the value to stop at",
}


def check_options(options: Options) -> None:
    for name, value in options.items():
        if name not in Options.__annotations__:
            hint = suggestion(name, Options.__annotations__) or "; see help(metaopt.minimize)"
            hint = f"; use {_INSTEAD[name]}" if name in _INSTEAD else hint
            raise TypeError(f"there is no argument {name!r}{hint}")
        if name == "on_error":
            one_of(name, value, ("raise", "skip"))
        elif name in ("vectorized", "asynchronous"):
            switch(name, value)
        elif value is None:
            continue
        elif name == "progress":
            switch(name, value)
        elif name == "eval_timeout":
            real_number(name, value, 1e-3)
        elif name in _HOOKS and not callable(value):
            raise TypeError(f"{name} must be callable, got {value!r}")
    if options.get("vectorized") and options.get("extra_args") is not None:
        raise ValueError("extra_args are for one point, so they cannot go with vectorized=True")
