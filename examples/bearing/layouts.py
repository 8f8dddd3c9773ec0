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
    files = sorted(
        p for p in folder.rglob("*") if _is_recording(p.relative_to(folder)) and p.is_file()
    )
    for recognise, reading in _PUBLISHED:
        # In subfolders, these names are the user's own arrangement; but SEU comes in two.
        candidates = [
            p for p in files if p.parent == folder or p.parent.name in ("bearingset", "gearset")
        ]
        if entries := list(filter(None, map(recognise, candidates))):
            return Layout(_at_loads(entries, loads, folder), reading)
    return Layout(_by_subfolder(folder, files), Reading())


def _is_recording(path: Path) -> bool:
    hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
    return path.suffix.lower() in READERS and not hidden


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


def _by_subfolder(folder: Path, files: list[Path]) -> list[Entry]:
    entries = [Entry(p, p.relative_to(folder).parts[0]) for p in files if p.parent != folder]
    labels = {entry.label for entry in entries}
    if len(labels) < 2:
        raise InputError(
            f"{folder} needs a subfolder of {', '.join(READERS)} files for each of two or more "
            "classes, or the files of CWRU, JNU or SEU under their own names"
        )
    for path in sorted(folder.iterdir()):
        if path.is_dir() and path.name not in labels and _is_recording(Path(path.name, "a.wav")):
            raise InputError(
                f"{path} is a class with no {', '.join(READERS)} file; add one or move it"
            )
    if len(entries) > MAX_FILES:
        raise InputError(
            f"{folder} has {len(entries):,} recordings, and the limit is {MAX_FILES:,}"
        )
    return entries
