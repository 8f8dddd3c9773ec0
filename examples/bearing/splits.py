"""Dividing recordings into training, validation and test windows that share no samples."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.signal import welch

from . import InputError
from .signals import FILTER_REACH, WINDOW, Floats, Ints, cut, standardised, window_starts

MAX_WINDOWS = 10_000  # With many recordings, each gives fewer windows.
PAPER_STEP = 150


@dataclass(frozen=True, eq=False)
class Recording:
    name: str
    label: int
    samples: Floats
    digest: str  # of the samples as they were read


@dataclass(frozen=True, eq=False)
class Stretch:
    """Consecutive samples of one recording, and where its windows begin."""

    samples: Floats
    label: int
    starts: Ints

    @cached_property
    def envelope(self) -> tuple[Floats, Floats]:
        """Frequencies and amplitudes of a spectrum so coarse that it shows only the resonances."""
        frequencies, power = welch(self.samples, nperseg=128)
        return frequencies, np.sqrt(power / (power.mean() + 1e-30) + 1e-4)


@dataclass(frozen=True, eq=False)
class Part:
    stretches: Sequence[Stretch]

    @cached_property
    def windows(self) -> Floats:
        return standardised(np.concatenate([cut(s.samples, s.starts) for s in self.stretches]))

    @cached_property
    def labels(self) -> Ints:
        return np.concatenate([np.full(len(s.starts), s.label) for s in self.stretches])


class Split(NamedTuple):
    train: Part
    validation: Part
    test: Part


def split_in_time(recordings: Sequence[Recording], counts: Sequence[int]) -> Split:
    """Divide each recording in proportion to `counts`, and only then cut that many windows."""
    edges = np.cumsum([0, *counts]) / sum(counts)
    shortest = int(np.ceil((WINDOW + FILTER_REACH + 1) / np.diff(edges).min()))
    for recording in recordings:
        if len(recording.samples) < shortest:
            raise InputError(
                f"{recording.name} is too short: {len(recording.samples):,} samples at the working "
                f"rate, and training needs {shortest:,}. Record for longer, or remove the file"
            )
    scale = min(1, MAX_WINDOWS / (sum(counts) * len(recordings)))
    parts = [
        Part([_stretch(r, begin, end, max(1, round(count * scale))) for r in recordings])
        for count, (begin, end) in zip(counts, itertools.pairwise(edges), strict=True)
    ]
    return Split(*parts)


def split_overlapping(recordings: Sequence[Recording], counts: Sequence[int], seed: int) -> Split:
    """The first paper's protocol, which leaks: cut overlapping windows, shuffle, then divide."""
    rng = np.random.default_rng(seed)
    parts: list[list[Stretch]] = [[], [], []]
    for recording in recordings:
        starts = np.arange(0, len(recording.samples) - WINDOW + 1, PAPER_STEP)[: sum(counts)]
        edges = np.cumsum(counts[:-1]) * len(starts) // sum(counts)
        for part, chosen in zip(parts, np.split(rng.permutation(starts), edges), strict=True):
            part.append(Stretch(recording.samples, recording.label, chosen))
    return Split(*map(Part, parts))


def split_for_fold(
    recordings: Sequence[Recording], fold: int, folds: int, count: int
) -> tuple[Part, Part]:
    """Training and test parts, where the test part is one block of time in each recording."""
    begin, end = fold / folds, (fold + 1) / folds
    spans = [span for span in [(0, begin), (end, 1)] if span[0] < span[1]]
    train = [_stretch(r, a, b, round(count * (b - a))) for r in recordings for a, b in spans]
    return Part(train), Part([_stretch(r, begin, end, count // folds) for r in recordings])


def folds_in_time(part: Part, folds: int) -> Iterator[tuple[Ints, Ints]]:
    """Rows of `part.windows` to train on and to hold out. Those that overlap are in neither."""
    for fold in range(folds):
        train, held_out = [], []
        for stretch in part.stretches:
            starts = stretch.starts
            held = np.arange(len(starts)) * folds // len(starts) == fold
            near = np.abs(starts[:, None] - starts[held]) < WINDOW + FILTER_REACH
            train.append(~near.any(axis=1))
            held_out.append(held)
        yield np.flatnonzero(np.concatenate(train)), np.flatnonzero(np.concatenate(held_out))


def few_samples(part: Part, count: int, seed: int) -> Part:
    """`count` windows in all, shared evenly among the classes, without the signal around them."""
    rng = np.random.default_rng(seed)
    by_class = [rng.permutation(np.flatnonzero(part.labels == c)) for c in np.unique(part.labels)]
    if not len(by_class) <= count <= len(part.labels):
        raise InputError(
            f"--samples must be from {len(by_class)}, one for each class, to {len(part.labels)}, "
            f"all the training windows; got {count}"
        )
    in_turn = [row for rows in itertools.zip_longest(*by_class) for row in rows if row is not None]
    # A window is repeated, so that a random crop of it is a circular shift.
    first = np.zeros(1, np.int64)
    return Part(
        [Stretch(np.tile(part.windows[i], 3), part.labels[i], first) for i in in_turn[:count]]
    )


def _stretch(recording: Recording, begin: float, end: float, count: int) -> Stretch:
    length = len(recording.samples)
    samples = recording.samples[int(begin * length) : int(end * length) - FILTER_REACH]
    return Stretch(samples, recording.label, window_starts(len(samples), count))
