"""What runs inside a worker.

These functions are sent by value, so that a worker starts without importing numba. So they use
nothing from the package, and keep no state in this module.
"""

import contextlib
import os
import sys
import time
import traceback
import types
from collections.abc import Callable
from typing import Any

Outcome = tuple[Any, Exception | None, float]  # the value, or the error; the seconds it took

_JOBS_KEPT = 4  # A borrowed executor's workers cannot be told when a run is over.


def attempt(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Outcome:
    start = time.perf_counter()
    try:
        return function(*arguments), None, time.perf_counter() - start
    except Exception as error:
        return None, error, time.perf_counter() - start


def jobs() -> dict[str, Any]:
    """The functions and arguments that this process was sent, by token."""
    store = sys.modules.setdefault("_metaopt_worker", types.ModuleType("_metaopt_worker"))
    return vars(store).setdefault("jobs", {})  # type: ignore[no-any-return]


def receive(token: str, job: tuple[bytes, bytes]) -> None:
    """Keep a job for `call`, which unpacks it."""
    import threading

    known = jobs()
    known.setdefault(token, {"packed": job, "lock": threading.Lock()})
    for old in list(known)[:-_JOBS_KEPT]:
        known.pop(old, None)


def unpack(token: str) -> None:
    import pickle

    job = jobs()[token]
    with job["lock"]:
        if "packed" in job:
            setup, function = job["packed"]
            (pickle.loads(setup) or tuple)()
            job["function"], job["args"] = pickle.loads(function)
            del job["packed"]


def serve(connection: Any, token: str) -> None:
    """In a process that the pool started: load the job, then answer calls until an empty one.

    A reply is a pickled `Outcome`, and whether its error is one that no run can go on after.
    """
    import faulthandler
    import multiprocessing

    import numpy  # noqa: F401  # Points need it, and a timeout should not count its import.

    if sys.platform != "win32":
        os.setsid()  # Ctrl-C is for the parent, and what the objective starts can end with us.
    if sys.stderr is not None:
        faulthandler.enable()
    multiprocessing.current_process().daemon = False  # or else it may have no children
    multiprocessing.set_start_method(None, force=True)  # They would not know loky's.
    try:
        receive(token, connection.recv())
        unpack(token)
        connection.send((_pack(None, None, 0.0), False))
        while packed := connection.recv_bytes():
            connection.send((call(token, None, packed), False))
    except BaseException as error:
        with contextlib.suppress(OSError):  # The parent is gone.
            connection.send((_pack(None, error, 0.0), True))


def call(token: str, job: tuple[bytes, bytes] | None, packed: bytes) -> bytes | None:
    """A pickled `Outcome`, or None if the job has yet to be sent to this worker."""
    import pickle

    if job is not None:
        receive(token, job)
    if (known := jobs().get(token)) is None:
        return None
    unpack(token)
    item, *extra = pickle.loads(packed)
    try:
        outcome = attempt(known["function"], (item, *known["args"], *extra))
    except SystemExit as leaving:
        outcome = None, RuntimeError(f"the objective called sys.exit({leaving.code!r})"), 0.0
    sys.stdout.flush()
    return _pack(*outcome)


def _pack(value: Any, error: BaseException | None, seconds: float) -> bytes:
    import cloudpickle

    if error is not None:
        trace = "".join(traceback.format_exception(error)).rstrip()
        try:
            copy = cloudpickle.loads(cloudpickle.dumps(error))
            copy.add_note(f"In the worker:\n{trace}")
        except Exception:  # Many exception classes do not survive pickling.
            copy = RuntimeError(f"{type(error).__name__}: {error}")
            copy.add_note(f"In the worker:\n{trace}")
        error = copy
    return cloudpickle.dumps((value, error, seconds))  # type: ignore[no-any-return]
