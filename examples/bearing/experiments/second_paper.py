"""System 2's experiments. Each yields a row for each run."""

import itertools
from collections.abc import Iterator

from ..configurations import CONFIGURATIONS
from ..settings import Settings
from .lab import Lab, Row

SNRS = (None, 8, 0)


def system2(lab: Lab) -> Iterator[Row]:
    for name in ("system2-paper", "system2"):
        yield from _clean_and_noisy(lab, name, lab.tuned(name, lab.loads[0], lab.budget.system2))


def baselines2(lab: Lab) -> Iterator[Row]:
    for name in ("gru", "bigru", "system2-paper"):
        yield from _clean_and_noisy(lab, name, CONFIGURATIONS[name].settings)


def _clean_and_noisy(lab: Lab, name: str, settings: Settings) -> Iterator[Row]:
    for snr, seed in itertools.product(SNRS, lab.seeds):
        case = name if snr is None else f"{name}, {snr} dB"
        yield {"case": case} | lab.tested(settings, lab.loads[0], seed, snr=snr)
