"""What is done to a vibration signal before a network sees it."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy import signal

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]

WINDOW = 1024
# Each recorder and resampler rolls off in its own way near half the rate, which would give away
# the classes that it recorded. So all signals lose what lies above this share of the rate.
BAND = 0.4
_LOW_PASS = signal.firwin(129, BAND, window=("kaiser", 9.0), fs=1).astype(np.float32)
# Samples further apart than this share nothing through the filters.
FILTER_REACH = 160


def resampled(samples: Floats, rate: float, new_rate: float) -> Floats:
    ratio = Fraction(new_rate / rate).limit_denominator(2000)
    result: Floats = signal.resample_poly(samples, ratio.numerator, ratio.denominator)
    return result


def conditioned(samples: Floats, rate: float, new_rate: float) -> Floats:
    """At the new rate, and in the band that all signals share."""
    samples = resampled(samples, rate, new_rate)
    result: Floats = signal.oaconvolve(samples, _LOW_PASS, mode="same")
    return result


def window_starts(length: int, count: int) -> Ints:
    """Up to `count` different windows, spread evenly over a signal."""
    return np.unique(np.linspace(0, length - WINDOW, count).astype(np.int64))


def cut(samples: Floats, starts: Ints, length: int = WINDOW) -> Floats:
    return np.lib.stride_tricks.sliding_window_view(samples, length)[starts]


def standardised(windows: Floats) -> Floats:
    """Mean 0 and variance 1 in each window, so that gain and units do not matter."""
    centred = windows - windows.mean(axis=-1, keepdims=True)
    result: Floats = centred / (centred.std(axis=-1, keepdims=True) + 1e-12)
    return result


def with_noise(
    windows: Floats, snr: float | NDArray[np.float64], rng: np.random.Generator
) -> Floats:
    """Standardised windows with white Gaussian noise, `snr` dB below each window's own power."""
    level = np.reshape(10 ** (-np.asarray(snr) / 20), (-1, 1)).astype(np.float32)
    return standardised(windows + level * rng.standard_normal(windows.shape, np.float32))
