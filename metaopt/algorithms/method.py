"""What a method is: options, a state of arrays, and the kernels `ask` and `tell`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .._checks import whole_number
from .arrays import Floats, Ints, Words
from .domain import Domain

MAX_POPULATION = 1_000_000

# Methods see one *score* for each point, and minimise it. A score below INFEASIBLE is the
# objective's value, negated when maximising. Above it, scores rank points by how far they violate
# the constraints. A failed evaluation scores infinity. No score is NaN.
INFEASIBLE = 1e155


class Context(NamedTuple):
    """What every kernel call is given."""

    domain: Domain
    rng: Words
    progress: float  # the share of the budget that is used, from 0 to 1


@dataclass(frozen=True)
class Task:
    """What a method may know before it starts."""

    domain: Domain
    max_evals: int | None  # what is left of the budget; None if that is unknown
    max_iter: int | None
    starts: Floats  # positions to start from
    noisy: bool
    constrained: bool
    parallel: int  # how many points are evaluated at once
    seed: int  # differs from stage to stage
    known: Floats  # the positions of the run's first evaluations
    known_scores: Floats
    best: Floats  # the best position so far as one row, or no row
    best_score: float
    shape: Floats | None = None  # what the last stage learnt of the basin; see `Method.shape`

    @property
    def dimensions(self) -> int:
        return len(self.domain.lower)

    @property
    def levels(self) -> Ints:
        """How many values each axis has; 0 if it is continuous."""
        return self._by_axis("levels")

    @property
    def unordered(self) -> Ints:
        return self._by_axis("unordered")

    def random_position(self) -> Floats:
        lower, upper = self.domain.lower, self.domain.upper
        return lower + (upper - lower) * np.random.default_rng(self.seed).random(len(lower))

    def _by_axis(self, field: str) -> Ints:
        parameters = self.domain.parameters
        values = parameters[field][parameters["axis"] >= 0].astype(np.int64)
        return values if len(values) else np.ones(1, dtype=np.int64)


@dataclass(frozen=True)
class Stage:
    """One method's share of a run. It ends after `max_evals`, or when `ask` returns 0."""

    method: "Method"
    max_evals: int | None = None
    starts: Floats = field(default_factory=lambda: np.empty((0, 0)))  # in place of the task's


@dataclass(frozen=True)
class Outcome:
    """What a finished stage spent, and the best position that it was told of."""

    method: "Method"
    nfev: int
    score: float
    position: Floats


@dataclass(frozen=True)
class Method:
    """Base class of every method's options.

    `ask(state, context, out)` writes the next positions into the rows of `out` and returns their
    number. The caller clips them to the box. While results are outstanding it is called again, for
    more positions of the same kind.

    `tell(state, context, positions, scores)` learns from a batch of that size and returns whether
    an iteration has ended. It must use the positions that it is given: starting points, late
    results and replacements for repeated points can stand in for those that it asked for.
    """

    name: ClassVar[str]
    ask: ClassVar[Callable[..., int]]
    tell: ClassVar[Callable[..., bool]]
    learns: ClassVar[bool] = True  # whether results change what it asks for
    state_version: ClassVar[int] = 1  # Raise it when a saved state no longer means the same.

    def start(self, task: Task) -> tuple[Any, ...]:
        """The first state: a NamedTuple of arrays and numbers, with a class name of its own."""
        raise NotImplementedError

    def largest_batch(self, task: Task) -> int:
        raise NotImplementedError

    def shape(self, state: Any) -> Floats | None:
        """For the next stage: the covariance of good steps, measured in the box's widths."""
        return None

    def plan(self, task: Task, finished: Sequence[Outcome]) -> Stage | None:
        """The next stage, or None to end the run. Restarts and hybrids override this."""
        return None if finished else Stage(self)


@dataclass(frozen=True)
class PopulationMethod(Method):
    """A method whose batches are at most one population."""

    pop_size: int = 30
    smallest_population: ClassVar[int] = 1

    def __post_init__(self) -> None:
        size = whole_number("pop_size", self.pop_size, self.smallest_population, MAX_POPULATION)
        object.__setattr__(self, "pop_size", size)

    def largest_batch(self, task: Task) -> int:
        return self.pop_size
