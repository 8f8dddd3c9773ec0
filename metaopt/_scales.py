"""One parameter, checked and translated to and from the number that stands for it in a point."""

import math
import reprlib
from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from ._checks import listing, real_number, switch, whole_number
from ._parameters import Categorical, Float, Int

_LARGEST_BOUND = 1e300
_MOST_LEVELS = 10**15  # Floats count exactly up to here, with room to round.


@dataclass(slots=True)
class Scale:
    """A parameter's values as numbers. A category's number is its index."""

    label: str  # how errors name it
    low: float
    high: float
    step: float = 0.0
    levels: int = 0  # 0 if continuous
    rounding: float = 0.0
    log: bool = False
    scaled: bool = True  # searched on [-1, 1]; a plain pair keeps the user's coordinates
    whole: bool = False
    choices: tuple[Any, ...] = ()
    places: Mapping[Any, int] | None = None  # of the choices, by `_key`

    def edges(self) -> tuple[float, float]:
        """The range that is searched: half a step wider, so the ends are as likely as the rest."""
        start, end = self.low - self.step / 2, self.high + self.step / 2
        return (math.log(start), math.log(end)) if self.log else (start, end)

    def value(self, number: float) -> Any:
        if self.choices:
            return self.choices[int(number)]
        return int(number) if self.whole else number

    def number(self, value: Any) -> float:
        """The inverse of `value`, for a value that a user gives."""
        if self.choices:
            return float(self._index(value))
        if not self.step:
            return real_number(self.label, value, self.low, self.high)
        slack = 4 * math.ulp(max(-self.low, self.high))  # The top can be summed in other ways.
        number = real_number(self.label, value, self.low, self.high + slack * (not self.whole))
        steps = (number - self.low) / self.step
        if abs(steps - round(steps)) > 1e-6 + 1e-15 * steps:
            raise ValueError(
                f"{self.label} takes steps of {self.step:g} from {self.low:g}, got {value!r}"
            )
        number = self.low + round(steps) * self.step
        if self.rounding:
            number = round(number * self.rounding) / self.rounding
        return min(max(number, self.low), self.high)

    def _index(self, value: Any) -> int:
        if self.places and (index := self.places.get(_key(value))) is not None:
            return index
        for matches in (_same, _equal):
            for index, choice in enumerate(self.choices):
                if matches(choice, value):
                    return index
        raise ValueError(f"{self.label} must be one of {listing(self.choices)}, got {value!r}")


def _key(choice: Any) -> Any:
    return (type(choice), choice) if isinstance(choice, str | int | float | None) else id(choice)


def _equal(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return bool(np.array_equal(a, b))
    return bool(a == b)


def _same(a: Any, b: Any) -> bool:
    """Equal and of one type, which tells 1, 1.0 and True apart."""
    return type(a) is type(b) and _equal(a, b)


def scale_of(label: str, parameter: object, *, named: bool) -> Scale:
    """Check one entry of a space."""
    # In a dict, [16, 32] could as well mean two choices.
    if isinstance(parameter, tuple) or (isinstance(parameter, list) and not named):
        if len(parameter) != 2:
            raise ValueError(_not_a_parameter(label, parameter, named))
        return _numeric(label, *parameter, scaled=named)
    if isinstance(parameter, Float | Int):
        whole = isinstance(parameter, Int)
        scale = _numeric(label, parameter.low, parameter.high, whole=whole, log=parameter.log)
        if parameter.step is not None or whole:
            _add_steps(scale, parameter.step)
        return scale
    if not isinstance(parameter, Categorical):
        raise TypeError(_not_a_parameter(label, parameter, named))
    if not named:
        raise TypeError(f"{label}: a Categorical needs a dict of named parameters as the space")
    return _categorical(label, parameter.choices)


def _not_a_parameter(label: str, given: object, named: bool) -> str:
    hint = (
        "for choices write Categorical([...])"
        if named
        else "give one pair for each parameter: [(low, high)] * d, or zip(lower, upper)"
    )
    return (
        f"{label} must be a (low, high) tuple, Float, Int or Categorical, "
        f"got {reprlib.repr(given)}; {hint}"
    )


def _categorical(label: str, choices: object) -> Scale:
    if isinstance(choices, str | bytes | Set | Mapping) or not isinstance(choices, Collection):
        raise TypeError(f"{label}: choices must be a list, in a fixed order, got {choices!r}")
    listed = tuple(choices)
    if not listed:
        raise ValueError(f"{label}: there are no choices")
    places: dict[Any, int] = {}
    for index, choice in enumerate(listed):
        key = _key(choice)
        if places.setdefault(key, index) != index and isinstance(key, tuple):
            raise ValueError(f"{label}: the choice {choice!r} is listed twice")
    return Scale(label, 0.0, len(listed) - 1.0, 1.0, len(listed), choices=listed, places=places)


def _numeric(
    label: str, low: Any, high: Any, *, scaled: bool = True, whole: bool = False, log: bool = False
) -> Scale:
    least, most = _bound(f"{label}: low", low, whole), _bound(f"{label}: high", high, whole)
    if least > most:
        raise ValueError(f"{label}: low={least:g} is above high={most:g}; swap them")
    log = switch(f"{label}: log", log)
    if log and least <= 0:
        raise ValueError(
            f"{label}: log=True needs low > 0, got low={low!r}; "
            f"try a small positive bound such as {1 if whole else '1e-6'}"
        )
    return Scale(label, least, most, levels=int(least == most), log=log, scaled=scaled, whole=whole)


def _bound(name: str, value: object, whole: bool) -> float:
    if value is None:
        raise ValueError(f"{name} is None, but every bound must be a finite number")
    number = real_number(name, value, -_LARGEST_BOUND, _LARGEST_BOUND)
    return float(whole_number(name, value, -_MOST_LEVELS, _MOST_LEVELS)) if whole else number


def _add_steps(scale: Scale, given: object) -> None:
    """Make `scale` discrete, lowering its top onto the last step."""
    scale.step = _bound(f"{scale.label}: step", given, scale.whole)
    if scale.step <= 0:
        raise ValueError(f"{scale.label}: step must be above 0, got {given!r}")
    if scale.log and not (scale.whole and scale.step == 1):
        raise ValueError(f"{scale.label}: log=True cannot be combined with step={given!r}")
    low, high, step = (Decimal(repr(n)) for n in (scale.low, scale.high, scale.step))
    steps = int((high - low) / step + Decimal("1e-9"))
    if steps > 2 * _MOST_LEVELS or scale.step < 2 * math.ulp(max(-scale.low, scale.high)):
        raise ValueError(f"{scale.label}: step={given!r} is too fine for the range; leave it out")
    scale.levels, scale.high = steps + 1, min(float(low + steps * step), scale.high)
    decimals = max(-int(n.normalize().as_tuple().exponent) for n in (low, step))
    if 0 < decimals < 23 and max(-scale.low, scale.high) * 10**decimals < _MOST_LEVELS:
        scale.rounding = 10.0**decimals
    else:  # the kernels' own sum, so that the top is one of their levels
        scale.high = min(scale.low + steps * scale.step, float(high))
