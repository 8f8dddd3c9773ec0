"""A search's folder.

search.json        which search it is, and its seed
trials.csv         a row for each trial
best_model.keras
search-1.ckpt      the core's checkpoint; one more each time that the space grows
"""

import json
import os
import secrets
import shutil
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import metaopt as mo
from metaopt.toolkit import csv_text, locked, replace_file

FORMAT = 1


class Directory:
    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        """Without a path, the folder lasts as long as this object."""
        self.temporary = path is None
        self.path = Path(path or tempfile.mkdtemp(prefix="metaopt-")).expanduser().resolve()
        if self.temporary:
            weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)
        self.is_new = True

    def locked(self) -> AbstractContextManager[None]:
        in_use = f"{self.path} is in use by another search; wait, or choose another directory"
        return locked(self.path / ".lock", mo.CheckpointError(in_use))

    def claim(self, identity: dict[str, Any], seed: int | None, *, check: bool) -> int:
        """Begin or continue the search that `identity` describes, and return its seed."""
        stored = self._read_record()
        self.is_new = stored is None or stored["identity"] is None
        if stored is None or self.is_new:
            seed = secrets.randbits(48) if seed is None else seed
            self._write_record(identity, seed)
            return seed
        before = stored["identity"] | {"seed": stored["seed"]}
        now = identity | {"seed": stored["seed"] if seed is None else seed}
        changed = sorted(name for name in before | now if before.get(name) != now.get(name))
        beyond_doubt = {"objective", "seed"}.intersection(changed)
        if beyond_doubt or (changed and check):
            hint = (
                "" if beyond_doubt else ", or pass check_resume=False if the trials still compare"
            )
            raise mo.CheckpointError(
                f"{self.path} holds a different search, with another {', '.join(changed)}. Choose "
                f"another directory{hint}"
            )
        return int(stored["seed"])

    def release(self) -> None:
        """Let another search have the folder, as this one has nothing worth keeping."""
        self.checkpoint(1).unlink(missing_ok=True)
        self._write_record(None, None)

    def checkpoint(self, stage: int) -> Path:
        return self.path / f"search-{stage}.ckpt"

    def hold(self, number: int, files: Mapping[str, bytes]) -> None:
        """Keep a trial's models until it is known whether they are the best."""
        for name, content in files.items():
            self._write(f".trial-{number}-{name}", content)

    def settle(self, number: int, *, is_best: bool) -> None:
        prefix = f".trial-{number}-"
        for held in self.path.glob(f"{prefix}*"):
            if not is_best:
                held.unlink()
                continue
            target = held.with_name(held.name.removeprefix(prefix))
            for earlier in self.model_files(target.name.partition(".")[0]):
                if earlier != target:
                    earlier.unlink()
            held.replace(target)

    def model_files(self, stem: str) -> list[Path]:
        paths = [self.path / f"{stem}{suffix}" for suffix in (".keras", ".weights.h5")]
        return [path for path in paths if path.exists()]

    def write_table(self, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            self._write("trials.csv", csv_text([rows[0], *(row.values() for row in rows)]).encode())

    def _read_record(self) -> dict[str, Any] | None:
        path = self.path / "search.json"
        if not path.exists():
            for pattern in ("best_model*", "trials.csv", "search-*.ckpt"):
                for other in self.path.glob(pattern):
                    raise mo.CheckpointError(
                        f"{other} would be overwritten; choose another directory"
                    )
            return None
        try:
            record: dict[str, Any] = json.loads(path.read_bytes())
            version = int(record["metaopt_keras_format"])
        except (ValueError, KeyError, TypeError):
            raise mo.CheckpointError(
                f"{path} is damaged or is not metaopt's; choose another directory"
            ) from None
        if version > FORMAT:
            raise mo.CheckpointError(f"{path} has format {version}; upgrade metaopt to read it")
        return record

    def _write_record(self, identity: dict[str, Any] | None, seed: int | None) -> None:
        record = {"metaopt_keras_format": FORMAT, "seed": seed, "identity": identity}
        self._write("search.json", json.dumps(record, indent=1).encode())

    def _write(self, name: str, content: bytes) -> None:
        replace_file(self.path / name, [content])
