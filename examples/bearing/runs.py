"""A run's folder belongs to one request, so that repeating a command can only continue it."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from metaopt.toolkit import locked

from . import InputError
from .files import write_json

FORMAT = 1


@contextlib.contextmanager
def claimed(run: Path, request: Mapping[str, Any]) -> Iterator[None]:
    request = json.loads(json.dumps(request))
    is_new = not (run / "run.json").exists()
    if is_new and run.exists() and (run.is_file() or any(run.glob("[!.]*"))):
        raise InputError(f"{run} exists and is not a run; choose a new or empty folder for --out")
    in_use = InputError(f"{run} is in use by another command; wait for it to end")
    with locked(run / ".lock", in_use):
        if not (run / "run.json").exists():
            write_json(run / "run.json", {"metaopt_bearing_format": FORMAT, "request": request})
        before = check_format(run)
        if changed := [name for name in before | request if before.get(name) != request.get(name)]:
            raise InputError(
                f"{run} holds a run that differs in {', '.join(changed)}; choose another --out"
            )
        yield


def check_format(run: Path) -> dict[str, Any]:
    """The request of a run that this version can open."""
    try:
        record = json.loads((run / "run.json").read_bytes())
        version, request = int(record["metaopt_bearing_format"]), dict(record["request"])
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{run} is not a run: its run.json is missing or damaged") from None
    if version > FORMAT:
        raise InputError(f"{run} has format {version}; upgrade metaopt to open it")
    return request
