"""Puts together the parts that the arguments of `minimize` call for, and runs them."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from ._checkpoint.file import as_path, locked
from ._checks import whole_number
from ._constraints import as_constraints
from ._driver import Driver
from ._evaluation import in_threads, loop_for, uses_threads
from ._evaluation.dispatch import Dispatcher
from ._evaluation.failures import Failures
from ._evaluation.objective import Objective
from ._evaluation.sources import Generations, Source, Stream, Window
from ._options import Options, check_options
from ._progress import ProgressBar
from ._result import Result
from ._run import Limits, Run
from ._space import Space, SpaceLike
from ._workers import Pool, open_pool
from ._workers.pool import InlinePool
from .algorithms import Method, as_method

if TYPE_CHECKING:
    from ._checkpoint.keeper import Checkpoint

DEFAULT_EVALS_PER_PARAMETER = 10_000


def optimize(
    fun: Callable[..., Any],
    space: SpaceLike,
    method: str | Method,
    options: Options,
    *,
    maximize: bool,
) -> Result:
    check_options(options)
    objective = _objective(fun, Space(space), options, maximize)
    with ExitStack() as stack:
        called, pool, is_local = _workers(objective, options, stack)
        run = _run(objective, as_method(method), options, pool.size)
        bar = ProgressBar(run, options.get("progress"))
        stack.callback(bar.close)
        source = _source(run, options)
        failures = Failures(run, skip=options.get("on_error") == "skip")
        hooks = (
            options.get("extra_args"),
            options.get("on_evaluation"),
            options.get("on_attachment"),
        )
        dispatcher = Dispatcher(called, pool, source, failures, *hooks)
        needs_no_records = isinstance(source, Generations) and hooks == (None, None, None)
        loop = loop_for(objective, failures) if is_local and needs_no_records else None
        keeper = _checkpoint(objective, source, dispatcher, options, stack)
        callback = options.get("callback")
        try:
            return Driver(source, dispatcher, loop, failures, callback, bar, keeper).finish()
        except TypeError as error:
            if options.get("extra_args") is None and (advice := objective.advice_on_arguments()):
                error.add_note(advice)
            raise


def _objective(
    fun: Callable[..., Any], space: Space, options: Options, maximize: bool
) -> Objective:
    if not callable(fun):
        raise TypeError(f"fun must be callable, got {fun!r}")
    args, tolerance = options.get("args", ()), options.get("equality_tol", 1e-6)
    return Objective(
        fun,
        args if isinstance(args, tuple) else (args,),  # as SciPy does
        space,
        options.get("vectorized", False),
        as_constraints(options.get("constraints"), space, tolerance, options.get("repair")),
        sign=-1.0 if maximize else 1.0,
    )


def _workers(
    objective: Objective, options: Options, stack: ExitStack
) -> tuple[Objective, Pool, bool]:
    """The objective as the pool calls it, the pool, and whether that stays in this process."""
    workers, timeout = options.get("workers"), options.get("eval_timeout")
    if timeout is None and options.get("extra_args") is None and uses_threads(objective, workers):
        called, pool = in_threads(objective, workers, stack)
        return called, stack.enter_context(pool), True
    pool = open_pool(objective.function, workers, args=objective.args, timeout=timeout)
    return objective, stack.enter_context(pool), isinstance(pool, InlinePool)


def _run(objective: Objective, method: Method, options: Options, parallel: int) -> Run:
    budgets = options.get("max_evals"), options.get("max_iter"), options.get("max_time")
    limits = Limits(*budgets, options.get("target"))
    if limits.open_ended:
        limits.max_evals = DEFAULT_EVALS_PER_PARAMETER * len(objective.space.scales)
    return Run(
        objective.space,
        method,
        limits,
        maximize=objective.sign < 0,
        seed=options.get("seed"),
        x0=options.get("x0"),
        noisy=options.get("noisy", False),
        parallel=parallel,
        constrained=objective.constraints is not None,
    )


def _source(run: Run, options: Options) -> Source:
    if (window := options.get("window")) is not None:
        return Window(run, whole_number("window", window, 1))
    if options.get("asynchronous"):
        return Stream(run)
    return Generations(run, vectorized=options.get("vectorized", False))


def _checkpoint(
    objective: Objective, source: Source, dispatcher: Dispatcher, options: Options, stack: ExitStack
) -> "Checkpoint | None":
    """Open the run's file, if it has one, and continue from what that holds."""
    if (given := options.get("checkpoint")) is None:
        return None
    from ._checkpoint.keeper import Checkpoint
    from ._checkpoint.problem import describe_call

    path, on_evaluation = as_path(given), options.get("on_evaluation")
    stack.enter_context(locked(path))
    keeper = Checkpoint(path, source, keeps_log=on_evaluation is not None)
    problem = describe_call(source, objective, options.get("seed"), options.get("objective_name"))
    earlier = keeper.open(problem, dispatcher.evaluate_aside)
    dispatcher.keep = keeper.keep
    if on_evaluation is not None:
        for entry in earlier:
            on_evaluation(entry.public(objective.space, restored=True))
    return keeper
