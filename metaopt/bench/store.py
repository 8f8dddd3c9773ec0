"""A study's folder.

`study.json` holds the settings, and `journal.jsonl` one line per finished run. The CSV files are
written from the journal, so a kill or a spreadsheet can do them no lasting harm.
"""

import contextlib
import json
import platform
import warnings
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from .. import __version__
from .._files import check_size, locked, replace_file
from .records import CURVES_FILE, RUNS_FILE, Key, Record, curves_csv, runs_csv

FORMAT = 1
MAX_JOURNAL_BYTES = 2_000_000_000
MAX_SETTINGS_BYTES = 20_000_000


class Store:
    """The runs finished so far. Get one from `open_store`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._journal = folder / "journal.jsonl"
        self._study = _read_study(folder)
        self.records = dict(_read_journal(self._journal))  # as lines, in a quarter of the memory

    def begin(self, fixed: dict[str, Any], methods: dict[str, str], call: dict[str, Any]) -> None:
        """Note a call's settings, unless its runs would not belong with the finished ones."""
        way_out = "To start afresh, use another output folder"
        for name, value in fixed.items():
            if self.records and (before := self._study["fixed"][name]) != value:
                raise ValueError(
                    f"{self._folder} holds a study with {name}={before}, not {value}. {way_out}."
                )
        for label in methods.keys() & {key.method for key in self.records}:
            if (before := self._study["methods"][label]) != methods[label]:
                raise ValueError(
                    f"In {self._folder}, {label!r} was {before}, but now it is {methods[label]}. "
                    f"{way_out}; to compare the two, give the new one another label."
                )
        began_with = self._study["fixed"]["metaopt"] if self.records else __version__
        if began_with != __version__:
            warnings.warn(
                f"{self._folder} was begun with metaopt {began_with}, whose methods may differ "
                f"from those of {__version__}. To keep their runs apart, use new labels.",
                stacklevel=3,
            )
        self._study["fixed"] = {**fixed, "metaopt": began_with}
        self._study["methods"].update(methods)
        call = {**call, "methods": list(methods), "versions": _versions()}
        if call not in self._study["calls"]:
            self._study["calls"].append(call)
        self._replace("study.json", [json.dumps(self._study, indent=2), "\n"])

    def add(self, record: Record) -> None:
        line = json.dumps(record).encode()
        with self._journal.open("ab") as journal:
            journal.write(b"\n" + line)  # The newline closes a line that a kill cut short.
        self.records[record.key] = line

    def export(self) -> None:
        position = {label: i for i, label in enumerate(self._study["methods"])}
        keys = sorted(self.records, key=lambda key: (key[:-2], position[key.method], key.run))
        lines = [self.records[key] for key in keys]
        self._replace(CURVES_FILE, curves_csv(map(_record, lines)))
        self._replace(RUNS_FILE, [runs_csv(map(_record, lines))])

    def _replace(self, name: str, texts: Iterable[str]) -> None:
        replace_file(self._folder / name, map(str.encode, texts))


@contextlib.contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    in_use = f"Another study is running in {folder}; wait for it, or use another output folder"
    with locked(folder / ".lock", ValueError(in_use)):
        yield Store(folder)


def _read_study(folder: Path) -> dict[str, Any]:
    file = folder / "study.json"
    if not file.exists():
        for name in (RUNS_FILE, CURVES_FILE, "journal.jsonl"):
            if (folder / name).exists():
                raise ValueError(f"{folder} has a {name} but no study.json; use another folder")
        return {"format": FORMAT, "fixed": {}, "methods": {}, "calls": []}
    check_size(file, MAX_SETTINGS_BYTES, "it is not metaopt's, so use another folder")
    try:
        study: dict[str, Any] = json.loads(file.read_bytes())
        version = study["format"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"{file} is damaged or not metaopt's; use another folder") from error
    if version != FORMAT:
        raise ValueError(f"{file} has format {version}; upgrade metaopt, which reads {FORMAT}")
    if (folder / RUNS_FILE).exists() and not (folder / "journal.jsonl").exists():
        raise ValueError(f"{folder} lacks its journal.jsonl; restore it, or use another folder")
    return study


def _read_journal(file: Path) -> Iterator[tuple[Key, bytes]]:
    if not file.exists():
        return
    check_size(file, MAX_JOURNAL_BYTES, "go on in another folder, and report on both")
    with file.open("rb") as lines:
        for line in lines:
            # A damaged line's run is simply repeated.
            with contextlib.suppress(ValueError, TypeError):
                yield _record(line).key, line


def _record(line: bytes) -> Record:
    key, *rest = json.loads(line)
    return Record(Key(*key), *rest)


def _versions() -> dict[str, str]:
    versions = {
        "metaopt": __version__,
        "python": platform.python_version(),
        "platform": platform.platform(),
    }
    for package in ("numpy", "numba", "llvmlite", "scipy", "minionpy", "ioh"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
