"""How the package's code is compiled, and where the machine code is kept.

A `kernel` is a building block: numba compiles it into whichever `entry_point` calls it. Only entry
points are called from Python, and only they are cached.
"""

import functools
import gc
import hashlib
import inspect
import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from .pipeline import LinkOnly, LoadOnly, OptimizeOnce

F = TypeVar("F", bound=Callable[..., Any])

_KERNEL = {"error_model": "numpy", "no_cfunc_wrapper": True, "pipeline_class": LinkOnly}
_entry_points: weakref.WeakSet[Any] = weakref.WeakSet()
_cache_setting = threading.Lock()


def kernel(function: F) -> F:
    """Make `function` callable from compiled code, with strict IEEE arithmetic."""
    return cast(F, register_jitable(**_KERNEL, fastmath=False)(function))


def summing_kernel(function: F) -> F:
    """A kernel whose sums may be reordered, so that they vectorise. NaN and infinity still work."""
    flags = {"reassoc", "contract"}
    return cast(F, register_jitable(**_KERNEL, fastmath=flags)(function))


def entry_point(
    function: F,
    signature: Any = None,
    *,
    variant: str = "",
    allocates: bool = False,
    unroll: bool = False,
    cache: bool = True,
) -> F:
    """Compile `function` for calls from Python, without the GIL, and keep the result on disk.

    Use each entry point with one signature, and name any other with `variant`: two processes that
    add different signatures to one numba cache at once can corrupt it. Unless it `allocates`
    arrays, the function and its kernels run without reference counting.
    """
    pipeline = Compiler if allocates or unroll else OptimizeOnce
    options = {"nogil": True, "error_model": "numpy", "_nrt": allocates, "pipeline_class": pipeline}
    dispatcher = numba.njit(**options)(function)
    _entry_points.add(dispatcher)
    if cache:
        _enable_cache(dispatcher, Path(inspect.getfile(function)).parent, variant, allocates)
    if signature is not None:
        dispatcher.compile(signature)
        dispatcher.disable_compile()
    return cast(F, dispatcher)


def unrolled_entry_point(function: F) -> F:
    """An entry point whose short, hot loops repay a longer compilation."""
    return entry_point(function, unroll=True)


def _enable_cache(dispatcher: Any, sources: Path, variant: str, allocates: bool) -> None:
    root = numba.config.CACHE_DIR or platformdirs.user_cache_dir("metaopt", appauthor=False)
    folder = Path(root, _fingerprint(sources), _digest(variant.encode()))
    try:
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return  # Nowhere to write, so every process compiles for itself.
    with _cache_setting:
        users_setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            dispatcher._cache = LoadOnly(dispatcher.py_func, allocates)
        finally:
            numba.config.CACHE_DIR = users_setting


@functools.cache
def _fingerprint(sources: Path) -> str:
    """A name that changes with any source that an entry point in the folder `sources` can call.

    numba only notices changes to the entry point's own file. So compiled code imports from its own
    folder and from this one, and the cache is named after both.
    """
    files = sorted({*sources.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return _digest(b"".join(file.read_bytes() for file in files))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause of a first run to someone who is watching."""

    shown = False

    def on_start(self, compilation: Any) -> None:
        ours = compilation.data["dispatcher"] in _entry_points
        if ours and not self.shown and sys.stderr is not None and sys.stderr.isatty():
            self.shown = True
            print("metaopt: compiling for this machine; later runs start at once", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


class _CollectorPause(event.Listener):  # type: ignore[misc]
    """Searching the compiler's many objects for garbage takes a tenth of its time."""

    paused_for = None

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"] in _entry_points and gc.isenabled():
            self.paused_for = compilation.data["dispatcher"]
            gc.disable()

    def on_end(self, compilation: Any) -> None:
        if compilation.data["dispatcher"] is self.paused_for:
            self.paused_for = None
            gc.enable()


event.register("numba:compile", _CompileNotice())
event.register("numba:compile", _CollectorPause())
