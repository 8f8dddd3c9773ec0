"""The drive-end recordings of the Case Western Reserve University Bearing Data Center."""

from collections.abc import Sequence
from pathlib import Path

from . import InputError

ADDRESS = "https://engineering.case.edu/sites/default/files/"
CHECKSUMS = Path(__file__).with_name("cwru.sha256")
LOADS = (0, 1, 2, 3)  # horsepower
HEALTHY = "healthy"
# A class's file at load 0. The other loads follow it. Fault sizes are in thousandths of an inch.
_FIRST_FILE = {
    HEALTHY: 97,
    **{"inner_007": 105, "ball_007": 118, "outer_007": 130},
    **{"inner_014": 169, "ball_014": 185, "outer_014": 197},
    **{"inner_021": 209, "ball_021": 222, "outer_021": 234},
}
CLASSES = set(_FIRST_FILE)
FILES = {
    f"{first + load}.mat": (label, load) for label, first in _FIRST_FILE.items() for load in LOADS
}


def series_and_rate(name: str) -> tuple[str, int] | None:
    """The variable that an official file is named for (99.mat holds two), and its rate."""
    if name not in FILES:
        return None
    return f"X{int(Path(name).stem):03}_DE_time", 48_000 if FILES[name][0] == HEALTHY else 12_000


def download(folder: Path, loads: Sequence[int], address: str, checksums: Path = CHECKSUMS) -> None:
    """Fetch the files that `folder` lacks. One is kept only if its checksum is right."""
    import pooch

    source = pooch.create(folder, address.rstrip("/") + "/")
    source.load_registry(checksums)
    for name, (_, load) in FILES.items():
        if load in loads and not (folder / name).exists():
            try:
                source.fetch(name, progressbar=True)
            except (OSError, ValueError) as error:
                raise InputError(
                    f"{name} could not be downloaded from {address}: {error}\n"
                    "Run the command again to go on from this file"
                ) from None
