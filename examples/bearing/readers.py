"""One channel and its rate, from a `.mat`, `.csv`, `.npy` or `.wav` file."""

import logging
import math
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat, wavfile, whosmat

from . import InputError, cwru
from .signals import Floats
from .tables import read_table

MAX_BYTES = 500_000_000
MAX_VALUES = 100_000_000  # in a file, and in a dataset
MAX_CHANNELS = 64
MIN_RATE, MAX_RATE = 500, 1_000_000

_RATE_VARIABLE = re.compile(r"(.*\.)?(fs|sr|rate|sampl(e|ing)_?(rate|freq(uency)?))", re.IGNORECASE)
_RATE_IN_NAME = re.compile(r"(\d+(?:\.\d+)?) ?(k?)hz", re.IGNORECASE)

_log = logging.getLogger(__name__)

Channels = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Reading:
    """What the files do not say themselves. A run keeps it, so that `predict` reads alike."""

    rate: float | None = None
    channel: str | None = None

    def or_else(self, other: "Reading") -> "Reading":
        return Reading(self.rate or other.rate, self.channel or other.channel)


class Signal(NamedTuple):
    samples: Floats
    rate: float


def read(path: Path, reading: Reading) -> Signal:
    try:
        channels, own_rate = _contents(path)
        channels, clock_rate = _without_clock(channels)
        samples = _checked(_chosen(channels, reading.channel))
        rate = _rate(own_rate or clock_rate or _rate_in(path.stem) or reading.rate)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if reading.rate not in (None, rate):
        _log.info("%s is read at its own rate, %g Hz, not at %g Hz", path, rate, reading.rate)
    return Signal(samples, rate)


def _contents(path: Path) -> tuple[Channels, float | None]:
    if not path.is_file():
        raise InputError("there is no such file")
    if (reader := READERS.get(path.suffix.lower())) is None:
        raise InputError(f"only {', '.join(READERS)} files can be read")
    if not 0 < (size := path.stat().st_size) <= MAX_BYTES:
        raise InputError(f"it is over {MAX_BYTES:,} bytes; divide it" if size else "it is empty")
    try:
        return reader(path)
    except InputError:
        raise
    except Exception as error:  # The libraries raise a dozen kinds for a damaged file.
        raise InputError(f"it is truncated or is not a {path.suffix} file ({error})") from None


def _read_mat(path: Path) -> tuple[Channels, float | None]:
    try:
        _check_size(sum(math.prod(shape) for _, shape, _ in whosmat(path)))
    except NotImplementedError:
        raise InputError("it is in MATLAB's format 7.3; save it with -v7") from None
    variables = dict(_numeric_variables(loadmat(path, simplify_cells=True)))
    series, official_rate = cwru.series_and_rate(path.name.lower()) or ("", None)
    if series in variables:
        return {series: variables[series]}, official_rate
    rates = [v.item() for k, v in variables.items() if v.size == 1 and _RATE_VARIABLE.fullmatch(k)]
    arrays = {name: array for name, array in variables.items() if array.size > MAX_CHANNELS}
    channels = {k: v for name, array in arrays.items() for k, v in _columns(array, name).items()}
    return channels, next(iter(rates), None)


def _numeric_variables(struct: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _numeric_variables(value, f"{prefix}{name}.")
        elif isinstance(value, np.ndarray | int | float) and np.asarray(value).dtype.kind in "fiu":
            yield prefix + name, np.asarray(value)


def _read_csv(path: Path) -> tuple[Channels, float | None]:
    channels = read_table(path)
    _check_size(sum(map(len, channels.values())))
    return channels, None


def _read_npy(path: Path) -> tuple[Channels, float | None]:
    return _columns(np.load(path, mmap_mode="r", allow_pickle=False)), None


def _read_wav(path: Path) -> tuple[Channels, float | None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", wavfile.WavFileWarning)  # of chunks that hold no sound
        warnings.filterwarnings("error", "Reached EOF")
        rate, samples = wavfile.read(path)
    return _columns(samples), rate


READERS: dict[str, Callable[[Path], tuple[Channels, float | None]]] = {
    ".mat": _read_mat,
    ".csv": _read_csv,
    ".npy": _read_npy,
    ".wav": _read_wav,
}


def _columns(array: NDArray[Any], name: str = "") -> Channels:
    """Time runs along the longer axis."""
    _check_size(array.size)
    array = np.atleast_1d(array.squeeze())
    if array.dtype.kind not in "fiu":
        raise InputError(f"it holds {array.dtype} values, and samples must be real numbers")
    if array.ndim == 1:
        return {name or "1": array}
    if array.ndim > 2 or min(array.shape) > MAX_CHANNELS:
        raise InputError(f"an array of shape {array.shape} is not samples by channels")
    columns = array.T if array.shape[0] > array.shape[1] else array
    return {f"{name}:{i}".lstrip(":"): column for i, column in enumerate(columns, 1)}


def _check_size(values: int) -> None:
    if values > MAX_VALUES:
        raise InputError(f"it holds over {MAX_VALUES:,} values; divide it")


def _without_clock(channels: Channels) -> tuple[Channels, float | None]:
    """A column that only rises counts time or rows."""
    clocks = [name for name, values in channels.items() if _only_rises(values)]
    rates = [_rate_of_clock(channels[name].astype(float)) for name in clocks]
    # Unnamed channels are numbered afresh, so that a number means the same with or without one.
    names = enumerate((name for name in channels if name not in clocks), 1)
    others = {str(i) if name.isdigit() else name: channels[name] for i, name in names}
    return others, next(filter(None, rates), None)


def _only_rises(values: NDArray[Any]) -> bool:
    return bool(len(values) > 1 and values[-1] > values[0] and (values[1:] >= values[:-1]).all())


def _rate_of_clock(times: NDArray[np.float64]) -> float | None:
    """None if these cannot be seconds."""
    duration = times[-1] - times[0]
    rate = float(f"{(len(times) - 1) / duration:.4g}")  # Times are often rounded.
    if not MIN_RATE <= rate <= MAX_RATE:
        return None
    if np.abs(times - np.linspace(times[0], times[-1], len(times))).max() > 0.01 * duration:
        raise InputError("its times are not evenly spaced; save each unbroken stretch as a file")
    return rate


def _chosen(channels: Channels, wanted: str | None) -> NDArray[Any]:
    if not channels:
        raise InputError("it holds no series of samples")
    names = list(channels)
    if len(names) == 1:
        return channels[names[0]]
    if wanted is None:
        matches = [name for name in names if name.endswith("_DE_time")]  # a renamed CWRU file
    else:
        matches = [name for name in names if name.casefold() == wanted.casefold()]
        matches = matches or [name for i, name in enumerate(names, 1) if str(i) == wanted]
    if len(matches) != 1:
        fault = "it has several channels" if wanted is None else f"it has no channel {wanted!r}"
        raise InputError(f"{fault}; choose one of {', '.join(names)} with --channel")
    return channels[matches[0]]


def _checked(values: NDArray[Any]) -> Floats:
    if len(values) < 2:
        raise InputError(f"it is too short, with {len(values)} samples")
    for index in np.flatnonzero(~np.isfinite(values))[:1]:
        raise InputError(f"sample {index + 1:,} is {values[index]}")
    if values.min() == values.max():
        raise InputError("all its samples are equal; check the sensor and --channel")
    centred = values - values.mean(dtype=np.float64)  # An offset would ring in the filters.
    samples: Floats = (centred / np.abs(centred).max()).astype(np.float32)
    return samples


def _rate_in(name: str) -> float | None:
    """As in pump_25.6kHz. Lower figures, such as 50Hz, are taken for a machine's speed."""
    rates = [float(n) * (1000 if kilo else 1) for n, kilo in _RATE_IN_NAME.findall(name)]
    return next((rate for rate in rates if rate >= 1000), None)


def _rate(rate: float | None) -> float:
    if rate is None:
        raise InputError("it does not state its sampling rate; give it in Hz with --rate")
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"its rate is {rate:g} Hz, and must be from {MIN_RATE} to {MAX_RATE:,} Hz")
    return float(rate)
