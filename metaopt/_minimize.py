"""`minimize` and `maximize`: a whole run in one call."""

from collections.abc import Callable
from typing import Any, Unpack

from ._assembly import optimize
from ._options import Options
from ._result import Result
from ._space import SpaceLike
from .algorithms import Method


def minimize(
    fun: Callable[..., Any],
    space: SpaceLike,
    method: str | Method = "auto",
    **options: Unpack[Options],
) -> Result:
    """Find where `fun` is lowest.

        result = minimize(lambda x: (x[0] - 1) ** 2, [(-5, 5)], max_evals=200, seed=0)

    Args:
        fun: Gets a point and returns a number. With `@njit`, the whole run is compiled.
        space: `(low, high)` pairs, `Float`s and `Int`s in a list, or `scipy.optimize.Bounds`:
            `fun` gets an array. Or a dict of named parameters: `fun` gets a dict.
        method: A name such as `"gwo"`, or options such as `GWO(pop_size=50)`.
        max_evals: The exact number of evaluations. With no limit on evaluations, iterations or
            time, it is 10,000 for each parameter.
        max_iter: Iterations of the method, not counting its first population.
        max_time: Seconds. An evaluation that has begun is finished.
        target: Stop after the batch that finds a value this good.
        seed: An int or a NumPy `Generator`, to make the run repeatable.
        x0: One starting point or several. They are evaluated first.
        args: Further arguments for `fun`.
        vectorized: `fun` gets a batch, as an (n, d) array or a list of dicts, and returns n values.
        noisy: The same point can give different values, so evaluating it again is allowed.
        on_error: `"raise"` an exception from `fun`, or `"skip"` it as a failed evaluation.
        callback: Gets the result so far after each iteration. To stop the run it returns True or
            raises `StopIteration`.
        progress: Show a bar. By default, on a terminal or in a notebook after one second.
        constraints: Functions that are feasible at `g(x) <= 0`, or SciPy's constraints.
        equality_tol: How closely an equality must hold.
        repair: Move each infeasible point onto the constraints before it is evaluated, at the
            cost of more calls to them. By default, only if there is an equality.
        workers: A number of processes (-1: all cores; threads for a compiled `fun`), `Workers`,
            an executor or a Dask client.
        asynchronous: Give a free worker a new point at once. The result then depends on timing.
        window: Asynchronous, yet repeatable: evaluation n is chosen from the results up to
            n - window, and waits for them. Try twice the number of workers.
        eval_timeout: Seconds after which an evaluation is stopped, with `EvaluationTimeout`.
        checkpoint: A file that keeps the run. The same call continues it.
        objective_name: What a checkpoint knows the objective by, in place of its code and data.
        on_evaluation: Gets each `Evaluation`, beginning with those that a checkpoint has logged.
        on_attachment: Gets an evaluation's number and its `Report.attachment`, before a checkpoint
            counts the evaluation as done.
        extra_args: Gets an evaluation's number and point just before that starts, and returns a
            tuple that `fun` gets after `args`.

    An exception that ends the run, Ctrl-C too, carries the result so far as `.result`.
    """
    return optimize(fun, space, method, options, maximize=False)


def maximize(
    fun: Callable[..., Any],
    space: SpaceLike,
    method: str | Method = "auto",
    **options: Unpack[Options],
) -> Result:
    """Find where `fun` is highest. It takes the arguments of `minimize`."""
    return optimize(fun, space, method, options, maximize=True)
