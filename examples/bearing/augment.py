"""Random training windows, as another speed, load, sensor or noise level might have given them."""

import functools

import numpy as np
from scipy import fft

from .settings import Settings
from .signals import WINDOW, Floats, Ints, cut, standardised, with_noise
from .splits import Part, Stretch

SNR_RANGE = (-7.0, 8.0)
MAX_SPEED_CHANGE = 0.045
_MOST_SPEEDS = 12  # Crops share speeds, so that one FFT call does many.
_BANDS = 100
_SWELL, _SWELL_KNOTS = 0.75, 9  # the deviation of the loudness's logarithm, at so many times
# On CWRU the load changes the tones below and above the main resonances more than it changes
# those. These are the edges of the three regions, in cycles a sample.
_LOW_EDGE, _HIGH_EDGE = (0.16, 0.19), (0.31, 0.335)


def draw(part: Part, settings: Settings, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """One epoch's windows and labels, shuffled."""
    crops = []
    for stretch in part.stretches:
        count = len(stretch.starts) * settings.crops
        distorted = round(count * settings.distorted)
        crops.append(_crops(stretch, count - distorted, WINDOW, rng))
        for group in np.array_split(range(distorted), 1 + min(distorted // 8, _MOST_SPEEDS)):
            crops.append(_distorted_crops(stretch, len(group), rng))
    labels = np.repeat(part.labels, settings.crops)
    order = rng.permutation(len(labels))
    signs = rng.choice(np.array([-1, 1], np.float32), (len(labels), 1))
    windows = standardised(signs * np.concatenate(crops)[order])
    windows, labels = partly_noisy(windows, settings.noisy, rng), labels[order]
    return _recombined(windows, labels, rng) if settings.recombined else windows, labels


def partly_noisy(windows: Floats, share: float, rng: np.random.Generator) -> Floats:
    windows, chosen = windows.copy(), np.flatnonzero(rng.random(len(windows)) < share)
    windows[chosen] = with_noise(windows[chosen], rng.uniform(*SNR_RANGE, len(chosen)), rng)
    return windows


def _recombined(windows: Floats, labels: Ints, rng: np.random.Generator) -> Floats:
    """Spliced and summed with others of their class, then made to swell and fade.

    A few windows do not show how much a fault, a ball's above all, comes and goes over time.
    """
    count = len(labels)

    def sometimes(share: float) -> Floats:
        return (rng.random((count, 1)) < share).astype(np.float32)

    def classmates() -> Ints:
        rows = np.empty(count, np.int64)
        rows[np.argsort(labels)] = np.lexsort((rng.random(count), labels))
        return rows

    splice = WINDOW * rng.random((count, 1)) * sometimes(0.6)
    windows = np.where(np.arange(WINDOW) < splice, windows[classmates()], windows)
    weight = rng.random((count, 1), np.float32) * sometimes(0.5)
    windows = np.sqrt(1 - weight) * windows + np.sqrt(weight) * windows[classmates()]
    levels = _SWELL * rng.standard_normal((count, _SWELL_KNOTS), np.float32) * sometimes(0.6)
    return standardised(windows * np.exp(levels @ _tents(_SWELL_KNOTS, WINDOW)))


def _tents(knots: int, length: int) -> Floats:
    """Rows that interpolate linearly between evenly spaced knots."""
    distances = np.linspace(0, knots - 1, length) - np.arange(knots)[:, None]
    tents: Floats = np.maximum(0, 1 - np.abs(distances)).astype(np.float32)
    return tents


def _crops(stretch: Stretch, count: int, length: int, rng: np.random.Generator) -> Floats:
    starts = rng.integers(len(stretch.samples) - length, size=count, endpoint=True)
    return cut(stretch.samples, starts, length)


def _distorted_crops(stretch: Stretch, count: int, rng: np.random.Generator) -> Floats:
    """At another shaft speed, and through a random equaliser.

    A spectrum of more or fewer samples, turned back into a window, plays them faster or slower.
    That moves the resonances too, which a real change of speed does not, so they are put back.
    """
    length = 4 * round(WINDOW / 4 * (1 + rng.uniform(-MAX_SPEED_CHANGE, MAX_SPEED_CHANGE)))
    length = min(length, len(stretch.samples))
    spectra = fft.rfft(_crops(stretch, count, length, rng))[:, : WINDOW // 2 + 1]
    bins = np.arange(spectra.shape[1])
    spectra *= np.interp(bins / WINDOW, *stretch.envelope) / np.interp(
        bins / length, *stretch.envelope
    )
    shapes = _equaliser_shapes()[:, bins]
    decibels = rng.standard_normal((count, len(shapes)), np.float32) @ shapes
    windows: Floats = fft.irfft(spectra * np.exp(decibels * np.float32(np.log(10) / 20)), WINDOW)
    return windows


@functools.cache
def _equaliser_shapes() -> Floats:
    """Narrow bands and two shelves, each as its standard deviation in dB at every frequency."""
    frequencies = fft.rfftfreq(WINDOW)
    low, high = (
        np.interp(frequencies, _LOW_EDGE, (1, 0)),
        np.interp(frequencies, _HIGH_EDGE, (0, 1)),
    )
    bands = _tents(_BANDS, len(frequencies))
    return np.vstack([bands * (2 + 2 * (low + high)), 4 * low, 4 * high]).astype(np.float32)
