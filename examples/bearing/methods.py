"""metaopt's methods by name, with a population small enough for tens of trials."""

from collections.abc import Callable

import metaopt as mo

from . import InputError

_POPULATIONS: dict[str, Callable[..., mo.Method]] = {
    "ga-gwo": mo.GAGWO,
    "issa": mo.ISSA,
    "gwo": mo.GWO,
    "ssa": mo.SSA,
    "pso": mo.PSO,
    "ga": mo.GA,
}
METHODS = [*_POPULATIONS, "auto", "cmaes", "de", "grid", "random"]


def method_named(name: str, population: int) -> str | mo.Method:
    try:
        return _POPULATIONS[name](pop_size=population) if name in _POPULATIONS else name
    except ValueError as error:
        raise InputError(f"--population does not suit {name}: {error}") from None
