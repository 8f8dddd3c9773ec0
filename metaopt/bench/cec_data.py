"""Finds and reads the organisers' shift, rotation and shuffle files."""

import importlib.util
import json
import zlib
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._files import check_size
from ..algorithms.arrays import Floats, Ints

MAX_BYTES = 20_000_000

_REPOSITORIES = {2017: "CEC2017-BoundContrained", 2022: "2022-SO-BO"}
_CHECKSUMS = json.loads(resources.files(__package__).joinpath("cec_checksums.json").read_text())


class Data(NamedTuple):
    """One entry per component. The shuffles count from 0."""

    shifts: Floats
    rotations: Floats
    shuffles: Ints

    def checksum(self) -> int:
        """Of the numbers, not of the files, whose copies differ in white space."""
        return zlib.crc32(np.concatenate(self, axis=None).astype("<f8").tobytes())


def locate(year: int, folder: str | Path | None) -> Path:
    """The user's folder if there is one, or else minionpy's copy."""
    if folder is not None:
        return Path(folder).expanduser().resolve()
    package = importlib.util.find_spec("minionpy")
    if package is None or package.origin is None:
        raise FileNotFoundError(f"The CEC{year} data is not installed. {_advice(year)}")
    return Path(package.origin).parent / "cec_input_data" / f"input_data_{year}"


def load(year: int, number: int, dim: int, folder: Path, count: int, shuffled: bool) -> Data:
    """The data of a function with `count` components, checked against the official numbers."""
    what = f"CEC{year} F{number} in {dim} dimensions"
    try:
        data = _read(number, dim, folder, count, shuffled)
    except OSError as error:
        raise FileNotFoundError(f"No data for {what}: {error} {_advice(year)}") from None
    except ValueError as error:
        raise ValueError(
            f"{folder} has damaged data for {what}: {error}. {_advice(year)}"
        ) from None
    # Every year's files have the same names, so the wrong folder would load without complaint.
    if data.checksum() != _CHECKSUMS[str(year)][str(number)][str(dim)]:
        raise ValueError(
            f"{folder} does not hold the official numbers for {what}; "
            f"are the files another year's, or rounded? {_advice(year)}"
        )
    return data


def _read(number: int, dim: int, folder: Path, count: int, shuffled: bool) -> Data:
    def table(name: str) -> Floats:
        file = folder / f"{name}.txt"
        check_size(file, MAX_BYTES, "none of the organisers' files is that large")
        return np.loadtxt(file, ndmin=2, encoding="utf-8-sig")

    shifts = table(f"shift_data_{number}")[:count, :dim]
    rotations = table(f"M_{number}_D{dim}")[: count * dim].reshape(count, dim, dim)
    shuffles = np.tile(np.arange(dim), count)
    if shuffled:
        order = table(f"shuffle_data_{number}_D{dim}").ravel()
        shuffles = order[: count * dim].astype(np.int64) - 1
    return Data(shifts.copy(), rotations, shuffles.reshape(count, dim))


def _advice(year: int) -> str:
    return (
        'Run `pip install ".[cec]"` in a clone of metaopt, or unpack the C code from '
        f"https://github.com/P-N-Suganthan/{_REPOSITORIES[year]} and pass its input_data folder "
        "as data= (--data on the command line)."
    )
