"""The ways to evaluate an objective. Each takes a run forward by a short slice of time."""

import contextlib
import dataclasses
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .._workers import Pool, Workers, WorkersLike, open_pool
from .._workers.options import as_workers
from .compiled import CompiledEvaluator, compiled_form, without_gil
from .evaluator import Evaluator
from .failures import Failures
from .objective import Objective
from .python import ConstrainedEvaluator, PlainEvaluator, VectorizedEvaluator


def loop_for(objective: Objective, failures: Failures) -> Evaluator | None:
    """The tight loop for an objective, if there is one."""
    compiled, constraints = compiled_form(objective), objective.constraints
    if compiled is not None and (constraints is None or constraints.compilable):
        return CompiledEvaluator(*compiled, failures, constraints, objective.sign)
    if constraints is not None:
        call, args = objective.call_constrained, objective.args
        loop = ConstrainedEvaluator(call, args, failures, objective.vectorized)
        return None if constraints.repairs else loop  # A repaired point must be told as such.
    kind = VectorizedEvaluator if objective.vectorized else PlainEvaluator
    return kind(objective.fun, objective.args, failures)


def uses_threads(objective: Objective, workers: WorkersLike) -> bool:
    """Whether `workers` is a count that threads can serve, as compiled code needs no GIL."""
    options = as_workers(workers)
    is_count = options is not None and options is not workers and options.executor is None
    compiled: Any = compiled_form(objective) if is_count else None
    # numba's own threading may abort the process if two threads enter it.
    return compiled is not None and not compiled[0].targetoptions.get("parallel")


def in_threads(
    objective: Objective, workers: WorkersLike, stack: contextlib.ExitStack
) -> tuple[Objective, Pool]:
    compiled = compiled_form(objective)
    assert compiled is not None
    fun, args = without_gil(*compiled)
    objective = dataclasses.replace(objective, fun=fun, args=args)
    threads = ThreadPoolExecutor(Workers(workers).size)
    stack.callback(threads.shutdown, wait=False)  # A running thread cannot be stopped.
    return objective, open_pool(objective.function, threads, args=args)
