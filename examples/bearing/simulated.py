"""Simulated bearing vibration, for trying the application. It shows nothing about real bearings."""

from pathlib import Path

import numpy as np
from scipy import signal
from scipy.io import wavfile

from . import InputError
from .signals import Floats

RATE = 12_000
# Impacts in a turn of the shaft, and the resonance that they excite, in Hz
FAULTS = {
    "healthy": (0.0, 0.0),
    "inner": (5.4, 2600.0),
    "outer": (3.6, 3400.0),
    "ball": (4.7, 1700.0),
}


def vibration(fault: str, seconds: float, seed: int, rate: int = RATE, rpm: float = 1797) -> Floats:
    """The shaft's hum, noise, and a fault's impacts, each of which rings and dies away."""
    rng, time = np.random.default_rng(seed), np.arange(int(seconds * rate)) / rate
    turns = time * rpm / 60 + rng.random()
    samples = 0.2 * np.sin(2 * np.pi * turns) + rng.normal(0, 0.1 * np.sqrt(rate / RATE), len(time))
    impacts_a_turn, resonance = FAULTS[fault]
    impacts = np.diff(np.floor(turns * impacts_a_turn), append=np.nan) > 0
    # An inner-race fault turns through the loaded zone.
    strength = 1 + 0.6 * np.cos(2 * np.pi * turns) * (fault == "inner")
    ring = (np.exp(-700 * time) * np.sin(2 * np.pi * resonance * time))[: rate // 100]
    samples += signal.oaconvolve(impacts * strength, ring)[: len(time)]
    result: Floats = samples.astype(np.float32)
    return result


def write_recordings(folder: Path, rpm: float, seed: int) -> None:
    paths = {fault: folder / f"simulated-{fault}" / f"{rpm:g}rpm-{seed}.wav" for fault in FAULTS}
    if any(not path.name.startswith("simulated-") for path in folder.glob("[!.]*")):
        raise InputError(
            f"{folder} holds other files; keep simulated recordings in their own folder"
        )
    for index, (fault, path) in enumerate(paths.items()):
        path.parent.mkdir(parents=True, exist_ok=True)
        wavfile.write(path, RATE, vibration(fault, 5, seed * len(FAULTS) + index, rpm=rpm))
