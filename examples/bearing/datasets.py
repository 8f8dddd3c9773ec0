"""A folder's recordings, read and brought to one rate and band."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from . import InputError
from .files import digest_of
from .layouts import survey
from .readers import MAX_VALUES, Reading, read
from .signals import BAND, Floats, conditioned
from .splits import Recording


@dataclass(frozen=True, eq=False)
class Dataset:
    recordings: Sequence[Recording]
    classes: list[str]
    rate: float  # of all the recordings, now
    reading: Reading

    def identity(self) -> dict[str, Any]:
        """Tells these recordings from others, wherever they are kept."""
        contents = [f"{r.label} {r.digest} {len(r.samples)}".encode() for r in self.recordings]
        facts = {"classes": self.classes, "working rate": self.rate}
        return {"recordings": digest_of(*contents)} | facts | asdict(self.reading)


def load(
    folder: Path,
    loads: Sequence[int],
    given: Reading,
    rate: float | None = None,
    fallback: Reading | None = None,
) -> Dataset:
    """At `rate`, or else at the lowest rate among the files."""
    entries, usual = survey(folder, loads)
    reading = given.or_else(usual).or_else(fallback or usual)
    entries.sort(key=lambda entry: entry.label)
    signals, total = [], 0
    seen: dict[str, Path] = {}
    for entry in tqdm(entries, "reading", unit="file", delay=2, leave=False):
        signals.append(signal := read(entry.path, reading))
        if (total := total + len(signal.samples)) > MAX_VALUES:
            raise InputError(f"{folder} has over {MAX_VALUES:,} samples; train on fewer files")
        twin = seen.setdefault(digest_of(signal.samples.tobytes()), entry.path)
        if twin != entry.path:
            raise InputError(f"{entry.path} holds the same samples as {twin}; remove one")
    rate = rate or min(signal.rate for signal in signals)
    classes = sorted({entry.label for entry in entries})
    recordings = [
        Recording(str(path), classes.index(label), at_rate(path, *signal, rate), digest)
        for (path, label, _), signal, digest in zip(entries, signals, seen, strict=True)
    ]
    return Dataset(recordings, classes, rate, reading)


def at_rate(path: Path, samples: Floats, own_rate: float, rate: float) -> Floats:
    if own_rate / 2 < BAND * rate:
        raise InputError(
            f"{path} is sampled at {own_rate:g} Hz, so it lacks part of the band that the model "
            f"uses, up to {BAND * rate:g} Hz. Check --rate, or train with --resample {own_rate:g}"
        )
    return conditioned(samples, own_rate, rate)
