"""What all stored files need: a lock, a write that a crash cannot tear, and a limit on size."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path


@contextlib.contextmanager
def locked(lock_file: Path, in_use: Exception) -> Iterator[None]:
    """Hold a lock that dies with this process, or raise `in_use`. Its folder is made if need be."""
    import filelock

    lock_file.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(lock_file).acquire(blocking=False)
    except filelock.Timeout:
        raise in_use from None
    with lock:
        yield


def replace_file(path: Path, parts: Iterable[bytes]) -> None:
    """Replace a file in one step, once the new one is wholly on the disk. Hold a lock meanwhile."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(OSError):
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_size(path: Path, most: int, way_out: str, error: type[Exception] = ValueError) -> None:
    """Refuse a file of more than `most` bytes, before any is read."""
    if (size := path.stat().st_size) > most:
        raise error(f"{path} has {size:,} bytes, and the limit is {most:,}; {way_out}")
