"""`@njit` objectives, which run inside the compiled loop."""

import functools
import inspect
import math
import threading
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.dispatcher import Dispatcher

from .._constraints import Constraints, product
from .._engine.loop import compiled_loop
from .._engine.violation import violation_of
from .._run import Run
from .._values import BadValueError
from .evaluator import Evaluator
from .failures import Failures
from .objective import Objective
from .python import PlainEvaluator

_POINT = types.float64[::1]
# Entering the compiled loop takes as long as this many calls from Python.
SHORTEST_STAGE = 1000

Compiled = tuple[Callable[..., Any], tuple[Any, ...]]  # a function and its further arguments


def compiled_form(objective: Objective) -> Compiled | None:
    # A benchmark problem, for one, offers a compiled function and the data that it needs.
    offer = getattr(objective.fun, "compiled", None)
    is_offer = isinstance(offer, tuple) and len(offer) == 2 and isinstance(offer[0], Dispatcher)
    function, own_args = offer if offer and is_offer else (objective.fun, ())
    if objective.vectorized or not isinstance(function, Dispatcher):
        return None
    if objective.space.named:
        raise TypeError(
            "an @njit objective takes an array, so its space must be a list, not a dict"
        )
    width = len(objective.space.scales)
    if (dim := getattr(objective.fun, "compiled_dim", width)) != width:
        # Compiled code would read past the end of its arrays.
        raise ValueError(f"the problem has {dim} dimensions and the space {width}; use its .bounds")
    return function, (*own_args, *objective.args)


def without_gil(fun: Callable[..., Any], args: tuple[Any, ...]) -> Compiled:
    kinds = _kinds(args)
    _exact_overload(fun, kinds)  # for its errors
    return _adapted(fun, kinds), (args,)


class CompiledEvaluator(Evaluator):
    def __init__(
        self,
        fun: Callable[..., Any],
        args: tuple[Any, ...],
        failures: Failures,
        constraints: Constraints | None,
        sign: float,
    ) -> None:
        if constraints is not None:
            fun, args = _constrained(*without_gil(fun, args), constraints, sign)
        else:
            if (overload := _exact_overload(fun, _kinds(args))) is None:
                fun, args = without_gil(fun, args)
                (overload,) = fun.overloads.values()  # type: ignore[attr-defined]
            self._from_python = PlainEvaluator(overload.entry_point, args, failures)
        super().__init__(fun, args, failures)
        self._constrained = constraints is not None

    def prepare(self, run: Run) -> None:
        if not self._is_short(run):
            compiled_loop(run.stepper.compiled, self._signature)

    def work(self, run: Run, end: int, seconds: float, last_iteration: int) -> None:
        if self._is_short(run):
            self._from_python.work(run, end, seconds, last_iteration)
            return
        loop = compiled_loop(run.stepper.compiled, self._signature)
        row = (run.batch.violations, run.batch.rows["evaluated"]) if self._constrained else ()
        parts = (run.stepper.compiled, *run.parts, self.fun, (*self.args, *row))
        # Compiled code sees neither the clock nor Ctrl-C, so a timer calls it back to Python.
        pause = np.zeros(1)
        timer = threading.Timer(seconds, pause.fill, [1.0])
        timer.start()
        try:
            loop(*parts, end, last_iteration, pause)
        except Exception as error:
            if not self.failures.skips(error):
                raise
            run.batch.values[run.rows.evaluated] = math.nan
            run.rows.evaluated += 1
        finally:
            timer.cancel()

    @functools.cached_property
    def _signature(self) -> Any:
        row = (np.zeros(1), np.zeros(1, np.int64)) if self._constrained else ()
        return types.float64(_POINT, *_kinds((*self.args, *row)))

    def _is_short(self, run: Run) -> bool:
        return not self._constrained and run.left_in_stage < SHORTEST_STAGE


def _kinds(args: tuple[Any, ...]) -> tuple[Any, ...]:
    try:
        return tuple(numba.typeof(arg) for arg in args)
    except ValueError as error:
        raise TypeError(f"args: an @njit objective cannot take these: {error}") from None


def _constrained(
    fun: Callable[..., Any], args: tuple[Any, ...], constraints: Constraints, sign: float
) -> Compiled:
    """An objective that also writes each point's violation into the batch's current row."""
    data: tuple[Any, ...] = ()
    for part in constraints.parts:
        data = (part.args, part.lower, part.upper, part.guards, data)
    functions = tuple(part.fun for part in constraints.parts)
    return _checking(fun, functions), (*args, data, constraints.tolerance, sign * math.inf)


@functools.lru_cache(maxsize=64)
def _checking(fun: Any, constraints: tuple[Any, ...]) -> Any:
    measure = _measuring(constraints)

    def checked(
        x: Any, args: Any, data: Any, tolerance: float, worst: float, violations: Any, row: Any
    ) -> Any:
        violations[row[0]], guarded = measure(x, data, tolerance)
        return worst if guarded else fun(x, args)

    return numba.njit(checked)


def _measuring(constraints: tuple[Any, ...]) -> Any:
    """A function for the sum of the violations, and whether one of them bars the objective."""
    if not constraints:
        return numba.njit(lambda x, data, tolerance: (0.0, False))
    earlier, last = _measuring(constraints[:-1]), constraints[-1]
    last = numba.njit(product) if last is product else last

    def measure(x: Any, data: Any, tolerance: float) -> Any:
        args, lower, upper, guards, earlier_data = data
        total, guarded = earlier(x, earlier_data, tolerance)
        returned = np.asarray(last(x.copy(), *args))
        if returned.itemsize == 1:
            raise BadValueError("a constraint must return how far it is broken, not True or False")
        values = returned.astype(np.float64).ravel()
        if len(lower) != 1 and len(lower) != len(values):
            raise BadValueError("a constraint's limits do not match its values:", len(values))
        violation = violation_of(values, lower, upper, tolerance)
        return total + violation, guarded or (guards and violation != 0)

    return numba.njit(measure)


def _exact_overload(fun: Any, kinds: tuple[Any, ...]) -> Any:
    """`fun` as compiled for exactly the signature that the loop calls, or None if it cannot be."""
    wanted = (_POINT, *kinds)
    if (overload := fun.overloads.get(wanted)) is None:
        try:
            inspect.signature(fun.py_func).bind(*wanted)
        except TypeError as error:
            raise TypeError(f"fun cannot be called with a point and args: {error}") from None
        _return_type(fun, kinds)
        overload = fun.overloads.get(wanted)
    return overload if overload and overload.signature.return_type == types.float64 else None


def _return_type(fun: Any, kinds: tuple[Any, ...]) -> Any:
    """Compile `fun` if need be, as a call from compiled code would."""
    fun.typingctx.refresh()
    call = fun.typingctx.resolve_function_type(numba.typeof(fun), (_POINT, *kinds), {})
    if call is None:
        raise TypeError(f"fun is declared for {fun.signatures}, but is given {(_POINT, *kinds)}")
    return call.return_type


@functools.lru_cache(maxsize=64)
def _adapted(fun: Any, kinds: tuple[Any, ...]) -> Any:
    """A wrapper for defaults, another declared signature, or a result that is not a float64."""

    def from_number(x: Any, args: Any) -> Any:
        return fun(x, *args)

    def from_array(x: Any, args: Any) -> Any:
        values = fun(x, *args)
        if values.size != 1:
            raise BadValueError(
                "the objective must return one number, got an array of", values.size
            )
        return values.item()

    returned = _return_type(fun, kinds)
    is_array = isinstance(returned, types.Array)
    number = returned.dtype if is_array else types.unliteral(returned)
    if not isinstance(number, types.Float | types.Integer | types.Boolean):
        raise BadValueError(f"the objective must return one number, got {returned}")
    signature = types.float64(_POINT, types.Tuple(kinds))
    return numba.njit(signature, nogil=True)(from_array if is_array else from_number)
