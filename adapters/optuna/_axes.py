"""One Optuna parameter as one metaopt parameter, and the values of each in terms of the other."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

import metaopt as mo

Distribution: TypeAlias = Any  # one of the three above; their base class has none of their fields
When: TypeAlias = Mapping[str, list[int]]

_LARGEST_INT = 10**15  # in a metaopt space
# From zero. Further out, rounding makes Optuna doubt that a float is on its grid.
_MOST_STEPS = 10**7
_MOST_BRANCHES = 64  # A wider integer would explain any few absences by chance.


@dataclass(frozen=True)
class Axis:
    """A parameter whose range stands still. Its coordinate is its value, or a choice's index."""

    distribution: Distribution

    def parameter(self, when: When | None) -> mo.Float | mo.Int | mo.Categorical:
        d = self.distribution
        if isinstance(d, CategoricalDistribution):
            return mo.Categorical(range(len(d.choices)), when=when)
        kind = mo.Int if isinstance(d, IntDistribution) else mo.Float
        return kind(d.low, d.high, log=d.log, step=d.step, when=when)

    @property
    def branches(self) -> range:
        """Its coordinates, if other parameters might depend on them."""
        d = self.distribution
        if isinstance(d, CategoricalDistribution):
            return range(len(d.choices))
        few = isinstance(d, IntDistribution) and d.high - d.low < _MOST_BRANCHES * d.step
        return range(d.low, d.high + 1, d.step) if few else range(0)

    @property
    def continuous(self) -> bool:
        return isinstance(self.distribution, FloatDistribution) and not self.distribution.step

    @property
    def middle(self) -> float:
        return float(self.distribution.to_internal_repr(value_at(0.5, self.distribution)))

    def serves(self, distribution: Distribution) -> bool:
        return distribution is self.distribution or bool(distribution == self.distribution)

    def holds(self, coordinate: float) -> bool:
        return bool(self.distribution._contains(coordinate))

    def value(self, coordinate: float, distribution: Distribution) -> Any:
        return self.distribution.to_external_repr(coordinate)

    def coordinate(self, value: Any, distribution: Distribution) -> float:
        """NaN for a value that this axis does not have."""
        try:
            coordinate: float = self.distribution.to_internal_repr(value)
        except ValueError:
            return math.nan
        return coordinate if self.holds(coordinate) else math.nan


class MovingAxis(Axis):
    """A number whose range moves, or is too finely divided. Its coordinate is a share of it."""

    branches = range(0)
    continuous = True
    middle = 0.5

    def parameter(self, when: When | None) -> mo.Float:
        return mo.Float(0, 1, when=when)

    def serves(self, distribution: Distribution) -> bool:
        return not isinstance(distribution, CategoricalDistribution)

    def holds(self, coordinate: float) -> bool:
        return 0 <= coordinate <= 1

    def value(self, coordinate: float, distribution: Distribution) -> Any:
        return value_at(coordinate, distribution)

    def coordinate(self, value: Any, distribution: Distribution) -> float:
        if not (self.serves(distribution) and distribution.low <= value <= distribution.high):
            return math.nan
        start, end = _edges(distribution)
        place = math.log(value) if distribution.log else value
        return (place - start) / (end - start) if start < end else self.middle


def axis_for(distributions: Sequence[Distribution]) -> Axis:
    """The axis for a parameter that has had these distributions, oldest first.

    A range that the user has edited replaces the old one. One that comes back, or changes with
    every trial, is computed by the objective.
    """
    latest = distributions[-1]
    if isinstance(latest, CategoricalDistribution):
        return Axis(latest)
    spells = [distribution for distribution, _ in itertools.groupby(distributions)]
    moves = len(set(spells)) < len(spells) or len(set(distributions[-3:])) == 3
    largest = (
        _LARGEST_INT if isinstance(latest, IntDistribution) else _MOST_STEPS * (latest.step or 0)
    )
    too_fine = 0 < largest <= max(-latest.low, latest.high)
    return MovingAxis(latest) if moves or too_fine else Axis(latest)


def value_at(share: float, distribution: Distribution) -> Any:
    """The value that lies `share` of the way through a distribution."""
    d = distribution
    if isinstance(d, CategoricalDistribution):
        return d.choices[min(int(share * len(d.choices)), len(d.choices) - 1)]
    start, end = _edges(d)
    place = (1 - share) * start + share * end
    value = math.exp(place) if d.log else place
    if d.step:
        value = d.low + round((value - d.low) / d.step) * d.step
    return min(max(value, d.low), d.high)


def _edges(d: Distribution) -> tuple[float, float]:
    """The range, half a step wider so that its ends are as likely as the rest."""
    margin = (d.step or 0) / 2
    start, end = d.low - margin, d.high + margin
    return (math.log(start), math.log(end)) if d.log else (start, end)
