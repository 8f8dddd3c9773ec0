"""Files that two runs must not share, and that a crash must not leave half written."""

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
