"""The checkpoint file: a snapshot, which is replaced whole, and then a line for each evaluation.

metaopt checkpoint 1
CHECKSUM SIZE SIZE SIZE      of the three parts that follow
the problem, as JSON; the state, as JSON; the state's arrays, as raw bytes
CHECKSUM JSON                an evaluation
"""

import errno
import json
import os
import zlib
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from .. import _files

FORMAT = 1
MAX_BYTES = 8_000_000_000
_MAGIC = b"metaopt checkpoint "

PathLike = str | os.PathLike[str]


class CheckpointError(ValueError):
    """A checkpoint cannot be used. It has not been changed."""


class Contents(NamedTuple):
    problem: dict[str, Any]
    state: dict[str, Any]
    arrays: bytes
    lines: list[bytes]


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"a checkpoint must be a path, got {path!r}")
    resolved = Path(path).expanduser().resolve()
    if resolved.exists() and not resolved.is_file():
        raise CheckpointError(f"{path} is not a file; a checkpoint is one, such as run.ckpt")
    return resolved


def locked(path: Path) -> AbstractContextManager[None]:
    in_use = f"{path} is in use by another run; wait for that to end, or choose another path"
    return _files.locked(path.with_name(f".{path.name}.lock"), CheckpointError(in_use))


def line_of(content: Any) -> bytes:
    text = json.dumps(content).encode()
    return b"%08x %s\n" % (zlib.crc32(text), text)


def content_of(line: bytes) -> Any:
    return json.loads(line[9:])


def write(
    path: Path, problem: bytes, state: dict[str, Any], arrays: list[Any], lines: list[bytes]
) -> None:
    text = json.dumps(state).encode()
    parts, checksum = [problem, text, *arrays], 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    sizes = len(problem), len(text), sum(map(len, arrays))
    header = b"%s%d\n%08x %d %d %d\n" % (_MAGIC, FORMAT, checksum, *sizes)
    try:
        _check_room(len(header) + sum(sizes) + sum(map(len, lines)))
        _files.replace_file(path, [header, *parts, *lines])
    except OSError as error:
        raise _unwritable(path, error) from None


def append(path: Path, line: bytes) -> None:
    """Add a line. If that fails part of the way, add no more: only the last may be cut short."""
    try:
        with open(
            os.open(path, os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0)), "wb"
        ) as file:
            _check_room(file.seek(0, os.SEEK_END) + len(line))
            file.write(line)
    except OSError as error:
        raise _unwritable(path, error) from None


def read(path: Path) -> Contents:
    _files.check_size(path, MAX_BYTES, "choose another path", CheckpointError)
    with path.open("rb") as file:
        header = file.readline(80)
        version = header.removeprefix(_MAGIC).strip()
        if not (header.startswith(_MAGIC) and version.isdigit()):
            raise CheckpointError(
                f"{path} is damaged or is not a metaopt checkpoint; choose another path"
            )
        if int(version) > FORMAT:
            raise CheckpointError(
                f"{path} has format {int(version)}; upgrade metaopt, which reads up to {FORMAT}"
            )
        try:
            checksum, *fields = file.readline(80).split()
            sizes = [min(int(field), path.stat().st_size) for field in fields]
            problem, state, arrays = (file.read(size) for size in sizes)
            if zlib.crc32(arrays, zlib.crc32(problem + state)) != int(checksum, 16):
                raise ValueError("wrong checksum")
            lines = [line for line in file if line.endswith(b"\n")]  # A kill can cut one short.
            if any(line[:9] != b"%08x " % zlib.crc32(line[9:-1]) for line in lines):
                raise ValueError("wrong checksum")
            contents = Contents(json.loads(problem), json.loads(state), arrays, lines)
            if len(lines) < contents.state["logged"]:
                raise ValueError("lines are missing")
        except (ValueError, KeyError, TypeError, RecursionError):
            raise CheckpointError(
                f"{path} is damaged; restore it from a backup, or move it away to start afresh"
            ) from None
    return contents


def _check_room(size: int) -> None:
    """Never write what `read` would refuse."""
    if size > MAX_BYTES:
        raise OSError(errno.EFBIG, f"it would pass the limit of {MAX_BYTES:,} bytes")


def _unwritable(path: Path, error: OSError) -> OSError:
    reason = f"cannot write the checkpoint ({error.strerror}); what it held before is intact"
    return OSError(error.errno, reason, str(path))
