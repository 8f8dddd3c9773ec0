"""Synchrosqueezed wavelet (WSST) images of windows, computed once."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray
from tqdm import tqdm

from .files import digest_of, replacing
from .signals import BAND, Floats

ROWS, COLUMNS = 64, 32  # of what a network sees: frequencies by times
_VOICES = 32
# In cycles a sample, from the lowest up. At 12 kHz that is 34 Hz to 6 kHz.
FREQUENCIES = 0.5 * 2 ** (np.arange(-239, 1) / _VOICES)
_PER_FILE = 50


def transforms(window: Floats) -> tuple[Floats, Floats]:
    """The magnitudes of the CWT and the WSST, with a row for each of `FREQUENCIES`."""
    from ssqueezepy import ssq_cwt

    peak = (60 / 3) ** (1 / 3) / (2 * np.pi)  # where the wavelet of scale 1 is largest
    scales = peak / FREQUENCIES[::-1]
    squeezed, plain, *_ = ssq_cwt(
        window, _morse(), scales, ssq_freqs=FREQUENCIES, flipud=False, preserve_transform=False
    )
    return np.abs(plain)[::-1], np.abs(squeezed)


@functools.cache
def _morse() -> Any:
    from ssqueezepy import Wavelet

    return Wavelet(("gmw", {"gamma": 3, "beta": 60}))


def images(windows: Floats, *, linear_axis: bool, cached: bool = True) -> Floats:
    """An image for each window, as times by frequencies by one channel."""
    compute = _cached_energies if cached else _energies
    batches = np.split(windows, range(_PER_FILE, len(windows), _PER_FILE))
    progress = tqdm(batches, "WSST", unit_scale=_PER_FILE, delay=2, leave=False)
    energies = np.concatenate([compute(batch) @ _rebinning(linear_axis) for batch in progress])
    # The logarithm lets weak bands show beside the resonances.
    relative = energies / (energies.mean(axis=(1, 2), keepdims=True) + 1e-12)
    pixels: Floats = np.log(relative + 0.05)[..., None]
    return pixels


def cache_folder() -> Path:
    return platformdirs.user_cache_path("metaopt") / "wsst-1"


def _cached_energies(windows: Floats) -> Floats:
    path = cache_folder() / f"{digest_of(windows.tobytes())}.npy"
    if not path.exists():
        with replacing(path) as draft:
            np.save(draft, _energies(windows))
    energies: Floats = np.load(path, allow_pickle=False)
    return energies


def _energies(windows: Floats) -> Floats:
    shape = (len(FREQUENCIES), COLUMNS, -1)
    return np.stack([transforms(window)[1].reshape(shape).mean(axis=-1).T for window in windows])


@functools.cache
def _rebinning(linear_axis: bool) -> NDArray[np.float32]:
    """The share of each of the transform's rows that falls in each row of an image."""
    low, high = (FREQUENCIES[:, None] * 2 ** (side / 2 / _VOICES) for side in (-1, 1))
    edges = (np.linspace if linear_axis else np.geomspace)(FREQUENCIES[0], BAND, ROWS + 1)
    overlap = np.minimum(high, edges[1:]) - np.maximum(low, edges[:-1])
    shares: NDArray[np.float32] = (overlap.clip(0) / (high - low)).astype(np.float32)
    return shares
