"""Argument checks whose errors name the argument, the value and the way out."""

import difflib
import itertools
import math
from collections.abc import Collection
from numbers import Integral, Real

_CHOICES_LISTED = 30


def whole_number(name: str, value: object, least: int, most: int = 2**62) -> int:
    """`value` as an int. A whole float such as 1e5 is accepted."""
    if type(value) is int and least <= value <= most:  # The abstract types are slow to ask.
        return value
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a whole number, got {value!r}")
    if not isinstance(value, Integral) and not float(value).is_integer():
        raise ValueError(f"{name} must be a whole number, got {value!r}")
    number = int(value) if isinstance(value, Integral) else int(float(value))
    if number < least:
        raise ValueError(f"{name} must be at least {least:,}, got {value!r}")
    if number > most:
        raise ValueError(f"{name} must be at most {most:,}, got {value!r}")
    return number


def real_number(
    name: str, value: object, least: float = -math.inf, most: float = math.inf
) -> float:
    """`value` as a finite float between `least` and `most`."""
    if type(value) is float and least < value < most:
        return value
    if isinstance(value, bool) or not isinstance(value, (float, int, Real)):
        raise TypeError(f"{name} must be a number, got {value!r}")
    number = float(value)
    if not math.isfinite(number):
        raise ValueError(f"{name} must be finite, got {number!r}")
    if not least <= number <= most:
        limits = f"at least {least:g}" if most == math.inf else f"between {least:g} and {most:g}"
        raise ValueError(f"{name} must be {limits}, got {number!r}")
    return number


def one_of(name: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        hint = suggestion(value, choices)
        raise ValueError(f"{name} must be one of {listing(choices)}, got {value!r}{hint}")


def listing(choices: Collection[object]) -> str:
    first = ", ".join(map(repr, itertools.islice(choices, _CHOICES_LISTED)))
    rest = len(choices) - _CHOICES_LISTED
    return f"{first} and {rest:,} more" if rest > 0 else first


def suggestion(value: object, choices: Collection[object]) -> str:
    """The end of a message about a misspelt name, or nothing."""
    close = difflib.get_close_matches(str(value).lower(), [str(c) for c in choices], n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def switch(name: str, value: object) -> bool:
    if value not in (True, False):
        raise TypeError(f"{name} must be True or False, got {value!r}")
    return bool(value)
