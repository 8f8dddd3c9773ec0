"""Which files a folder holds, and their classes: CWRU's, JNU's, SEU's or a subfolder for each."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from . import InputError, cwru
from .readers import READERS, Reading

MAX_FILES = 2000

_JNU = re.compile(r"(n|ib|ob|tb)(600|800|1000)(?:_3)?_2\.csv")
_JNU_FAULTS = {"n": "healthy", "ib": "inner", "ob": "outer", "tb": "ball"}
_SEU = re.compile(r"(ball|comb|health|inner|outer|chipped|miss|root|surface)_(20_0|30_2)\.csv")


class Entry(NamedTuple):
    path: Path
    label: str
    load: int | None = None


class Layout(NamedTuple):
    entries: list[Entry]
    reading: Reading


def _cwru_entry(path: Path) -> Entry | None:
    known = cwru.FILES.get(path.name.lower())
    return Entry(path, *known) if known else None


def _jnu_entry(path: Path) -> Entry | None:
    """Each fault at each speed is a class, as in the first paper."""
    match = _JNU.fullmatch(path.name.lower())
    return Entry(path, f"{_JNU_FAULTS[match[1]]}_{match[2]}") if match else None


def _seu_entry(path: Path) -> Entry | None:
    match = _SEU.fullmatch(path.name.lower())
    return Entry(path, match[1], int(match[2][-1])) if match else None


_PUBLISHED: list[tuple[Callable[[Path], Entry | None], Reading]] = [
    (_cwru_entry, Reading()),
    (_jnu_entry, Reading(rate=50_000)),
    (_seu_entry, Reading(rate=5120, channel="2")),
]


def survey(folder: Path, loads: Sequence[int]) -> Layout:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    # In any other subfolder than SEU's two, these names are the user's own arrangement.
    files = sorted([*folder.glob("*"), *folder.glob("bearingset/*"), *folder.glob("gearset/*")])
    for recognise, reading in _PUBLISHED:
        if entries := list(filter(None, map(recognise, files))):
            return Layout(_at_loads(entries, loads, folder), reading)
    return Layout(_by_subfolder(folder), Reading())


def loads_of(entries: Sequence[Entry]) -> list[int]:
    return sorted({entry.load for entry in entries if entry.load is not None})


def _at_loads(entries: list[Entry], loads: Sequence[int], folder: Path) -> list[Entry]:
    if not (present := loads_of(entries)):
        return entries
    for load in set(loads) - set(present):
        raise InputError(f"{folder} has no recordings at load {load}; it has loads {present}")
    chosen = [entry for entry in entries if entry.load in (loads or present)]
    if entries[0].path.name.lower() in cwru.FILES:
        names = {entry.path.name.lower() for entry in chosen}
        wanted = [name for name, (_, load) in cwru.FILES.items() if load in (loads or present)]
        if missing := [name for name in wanted if name not in names]:
            raise InputError(f"{folder} lacks CWRU's {', '.join(missing)}; `download` gets them")
    return chosen


def _by_subfolder(folder: Path) -> list[Entry]:
    kinds = ", ".join(READERS)
    classes = {
        path: sorted(filter(_is_recording, path.rglob("[!.]*")))
        for path in sorted(folder.glob("[!.]*"))
        if path.is_dir() and path.name != "__MACOSX" and not (path / "run.json").exists()
    }
    if sum(map(bool, classes.values())) < 2:
        raise InputError(
            f"{folder} needs a subfolder of {kinds} files for each of two or more classes, or the "
            "files of CWRU, JNU or SEU under their own names"
        )
    for path, files in classes.items():
        if not files:
            raise InputError(f"{path} is a class with no {kinds} file; add one, or move it")
    entries = [Entry(file, path.name) for path, files in classes.items() for file in files]
    if len(entries) > MAX_FILES:
        raise InputError(f"{folder} has over {MAX_FILES:,} recordings; train on fewer")
    return entries


def _is_recording(path: Path) -> bool:
    return path.suffix.lower() in READERS and path.is_file()
