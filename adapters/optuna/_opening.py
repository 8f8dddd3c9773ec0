"""Values for the trials that start before any has finished, when the space is still unknown.

A trial's number is read as a numeral whose digits are its parameters, so no two trials get the same
point, and processes need not confer.
"""

import random
from typing import Any

from optuna.distributions import CategoricalDistribution
from optuna.trial import FrozenTrial

from ._axes import Distribution, value_at

_MOST_VALUES = 1000  # With more, chance keeps trials apart.
_MOST_DRAWS = 100 * _MOST_VALUES  # Rounding can make a value unreachable.


def opening_value(key: object, trial: FrozenTrial, name: str, distribution: Distribution) -> Any:
    """Every process must pass the same `key`."""
    rest = trial.number
    for earlier in trial.distributions.values():
        rest //= _count(earlier) or 1
    rng = random.Random(f"{key} {name} {trial.params}")
    if not (count := _count(distribution)):
        return value_at(random.Random(f"{rng.random()} {trial.number}").random(), distribution)
    drawn: set[str] = set()
    for _ in range(_MOST_DRAWS):  # without replacement, but as the distribution weighs its values
        value = value_at(rng.random(), distribution)
        drawn.add(repr(value))
        if len(drawn) > rest % count:
            break
    return value


def _count(d: Distribution) -> int:
    """The number of different values; 0 if there are many."""
    if isinstance(d, CategoricalDistribution):
        count = len({*map(repr, d.choices)})
    elif d.single():
        count = 1
    else:
        count = round((d.high - d.low) / d.step) + 1 if d.step else 0
    return count if count <= _MOST_VALUES else 0
