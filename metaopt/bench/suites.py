"""The suites that a study can run, each with its usual functions, budget and number of runs."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from . import bbob_suite, classic_suite
from .bbob_suite import bbob
from .cec import cec2017, cec2022
from .cec_definitions import CEC2017, CEC2022, DIMENSIONS
from .classic_suite import CLASSICS, classic
from .problem import Problem
from .records import PROBE, UNSHIFTED_PROBE


class Suite(NamedTuple):
    functions: Collection[int]
    dimensions: Collection[int]
    runs: int
    budget: Callable[[int], int]
    problem: Callable[[int, int, int, Path | None], Problem]
    """Takes the function, the dimension, the run and the folder of CEC data."""


def _classic_suite(functions: Collection[int], *, shifted: bool) -> Suite:
    def problem(function: int, dim: int, run: int, data: Path | None) -> Problem:
        return classic(function, dim if CLASSICS[function].scalable else None, shifted=shifted)

    return Suite(functions, classic_suite.DIMENSIONS, 30, lambda dim: 500 * dim, problem)


SUITES = {
    "cec2017": Suite(
        CEC2017,
        DIMENSIONS[2017],
        runs=51,
        budget=lambda dim: 10_000 * dim,
        problem=lambda function, dim, run, data: cec2017(function, dim, data=data),
    ),
    "cec2022": Suite(
        CEC2022,
        DIMENSIONS[2022],
        runs=30,
        budget=lambda dim: {10: 200_000, 20: 1_000_000}[dim],
        problem=lambda function, dim, run, data: cec2022(function, dim, data=data),
    ),
    "classic": _classic_suite(CLASSICS, shifted=True),
    "classic-unshifted": _classic_suite(CLASSICS, shifted=False),
    "bbob": Suite(
        bbob_suite.FUNCTIONS,
        bbob_suite.DIMENSIONS,
        runs=15,
        budget=lambda dim: 10_000 * dim,
        problem=lambda function, dim, run, data: bbob(function, dim, instance=run),
    ),
}

_OPTIMUM_AT_ORIGIN = (1, 3, 4, 9, 10, 11)

BIAS_PROBES = {
    PROBE: _classic_suite(_OPTIMUM_AT_ORIGIN, shifted=True),
    UNSHIFTED_PROBE: _classic_suite(_OPTIMUM_AT_ORIGIN, shifted=False),
}
"""The short extra runs from which the report tells whether a method is drawn to the origin."""
