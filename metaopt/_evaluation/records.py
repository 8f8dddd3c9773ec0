"""What is said about one evaluation: by the objective, to the user, and in a checkpoint."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from .._space import Space
from .._values import as_value
from ..algorithms.arrays import Floats


@dataclass(frozen=True)
class Report:
    """What an objective can return in place of a bare number: `Report(loss, info={"epochs": 7})`.

    `violation` says how far the point breaks constraints that the objective works out itself; 0 or
    less is feasible. `info` is passed to `on_evaluation`, and a checkpoint keeps it as JSON.
    `attachment` is for what is too large for that, such as a model: it goes to `on_attachment`.
    """

    value: float
    _: KW_ONLY
    violation: float = 0.0
    info: Any = None
    attachment: Any = None

    def __post_init__(self) -> None:
        if type(self.value) is not float:
            object.__setattr__(self, "value", as_value(self.value))
        if type(self.violation) is not float or self.violation < 0:
            object.__setattr__(self, "violation", max(as_value(self.violation), 0.0))


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One finished evaluation, as `on_evaluation` gets it."""

    number: int  # from 1, in the order of starting
    x: Any
    fun: float  # NaN after an error
    violation: float
    seconds: float
    error: str | None  # such as "ValueError: too stiff"
    traceback: str | None
    info: Any
    restored: bool  # It was made by an earlier call, and comes from the checkpoint.


class Entry(NamedTuple):
    """One finished evaluation, with what it takes to put it back into a resumed run."""

    number: int
    point: Floats
    value: float
    violation: float
    seconds: float = 0.0
    error: str | None = None
    traceback: str | None = None
    info: Any = None
    # The run's iterations, started evaluations and seconds when this one finished
    nit: int = 0
    issued: int = 0
    elapsed: float = 0.0

    def public(self, space: Space, *, restored: bool) -> Evaluation:
        x = space.present_one(self.point)
        outcome = self.value, self.violation, self.seconds, self.error, self.traceback, self.info
        return Evaluation(self.number, x, *outcome, restored)
