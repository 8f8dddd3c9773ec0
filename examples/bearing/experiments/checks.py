"""Two checks on CWRU that the papers do not make."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.signal import welch

from .. import cwru
from ..configurations import CONFIGURATIONS
from ..layouts import survey
from ..readers import Reading, read
from ..signals import Floats, conditioned, resampled
from ..splits import Recording, split_in_time
from ..training import train
from .lab import Lab, Row, score

SIZES = ("007", "014", "021")
KINDS = ("ball", "inner", "outer", cwru.HEALTHY)


def unseen(lab: Lab) -> Iterator[Row]:
    """Learn where a fault is from two sizes, and test on the third, which is another bearing."""
    for size, load, seed in itertools.product(SIZES, lab.main_loads, lab.seeds):
        row = _unseen(lab, size, load, seed)
        yield {"case": f"0.{size} inch unseen", "load": load, "seed": seed} | row


def _unseen(lab: Lab, size: str, load: int, seed: int) -> Row:
    data, settings = lab.data[load], CONFIGURATIONS["system1"].brief
    known: list[Recording] = []
    new: list[Recording] = []
    for recording in data.recordings:
        kind, _, its_size = data.classes[recording.label].partition("_")
        relabelled = replace(recording, label=KINDS.index(kind))
        (new if its_size == size else known).append(relabelled)

    def compute() -> Row:
        """There is one healthy bearing, so only the faults can be unseen. Chance is a third."""
        model = train(settings, split_in_time(known, settings.window_counts).train, seed)
        test = split_in_time(new, settings.window_counts).test
        return {"accuracy": score(model, settings, test)["accuracy"]}

    return lab.kept(f"unseen{size}-load{load}-seed{seed}", settings, compute)


def band(lab: Lab) -> Iterator[Row]:
    """Does the top of the spectrum tell the healthy recordings, made at 48 kHz, from the rest?"""
    for path, label, load in survey(lab.folder, []).entries:
        samples, rate = read(path, Reading())
        kind = label if label == cwru.HEALTHY else "faulty"
        for name, prepare in [("resampled", resampled), ("low-passed", conditioned)]:
            decibels = _top_band(prepare(samples, rate, 12_000))
            yield {"case": f"{kind}, {name}", "load": load, "file": path.name, "decibels": decibels}


def _top_band(samples: Floats) -> float:
    """The share of the power that is above 5 kHz."""
    frequencies, power = welch(samples, 12_000, nperseg=1024)
    return float(10 * np.log10(power[frequencies > 5000].sum() / power.sum()))
