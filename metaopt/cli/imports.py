"""A command imports its libraries only once it runs, and that is most of a small job's time."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def lasting_imports() -> Iterator[None]:
    """Keep the garbage collector off what is imported here, now and at the exit.

    Load no user's code in it: a file which that leaves open is flushed only when it is collected.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
