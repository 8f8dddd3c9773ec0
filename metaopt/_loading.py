"""Objects that a user names in a command."""

import pkgutil
import sys
from pathlib import Path
from typing import Any


def load_named(name: str) -> Any:
    """Import `module:object` or `path/to/file.py:object`."""
    module, _, member = name.rpartition(":")
    if module.endswith(".py"):
        sys.path.insert(0, str(Path(module).resolve().parent))
        module = Path(module).stem
    try:
        return pkgutil.resolve_name(f"{module}:{member}")
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"cannot load {name!r} as module:callable: {error}") from error
