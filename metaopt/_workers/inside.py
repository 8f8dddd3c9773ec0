"""What runs inside a worker.

These functions are sent by value, so that a worker starts without importing numba. So they use
nothing from the package, and keep no state in this module.
"""

import contextlib
import os
import pickle
import sys
import threading
import time
import traceback
import types
from collections.abc import Callable
from typing import Any

Outcome = tuple[Any, Exception | None, float]  # the value, or the error; the seconds it took

BUNDLE_SECONDS = 0.01  # No call of a bundle begins later, so a slow one is the last.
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
    known = jobs()
    known.setdefault(token, {"packed": job, "lock": threading.Lock()})
    for old in list(known)[:-_JOBS_KEPT]:
        known.pop(old, None)


def serve(connection: Any) -> None:
    """In a process that the pool started: load the job, then answer calls until told to end.

    Each call is answered at once, so that a crash is laid to the right one and loses no other. A
    reply is a pickled `Outcome`, and what follows it: "more" of the same bundle, a "pause" until
    the next, or the "end" of any run.
    """
    import faulthandler

    if sys.platform != "win32":
        os.setsid()  # Ctrl-C is for the parent, and what the objective starts can end with us.
        # The parent learns of our death from the pipe, so no child may keep that open.
        os.set_inheritable(connection.fileno(), False)
        os.register_at_fork(after_in_child=connection.close)
    if sys.stderr is not None:
        faulthandler.enable()
    try:
        job = _load(connection.recv())
        connection.send((_pack(None, None, 0.0), "pause"))
        while packed := connection.recv_bytes():
            calls, deadline = pickle.loads(packed), time.perf_counter() + BUNDLE_SECONDS
            for number, arguments in enumerate(calls, 1):
                value, error, seconds = _answer(job, *arguments)
                more = number < len(calls) and error is None and time.perf_counter() < deadline
                connection.send((_pack(value, error, seconds), "more" if more else "pause"))
                if not more:
                    break
    except BaseException as error:
        with contextlib.suppress(OSError):  # The parent is gone.
            connection.send((_pack(None, error, 0.0), "end"))


def serve_python(connection: Any) -> None:
    """`serve` an objective that may use NumPy, and processes of its own."""
    import gc
    import multiprocessing

    gc.disable()
    import numpy  # noqa: F401  # Points need it, and a timeout should not count its import.

    gc.freeze()  # Searching the libraries for garbage would slow the start and the exit.
    gc.enable()
    multiprocessing.current_process().daemon = False  # or else it may have no children
    multiprocessing.set_start_method(None, force=True)  # They would not know loky's.
    serve(connection)


def call(token: str, job: tuple[bytes, bytes] | None, packed: bytes) -> bytes | None:
    """A pickled `Outcome`, or None if the job has yet to be sent to this worker."""
    if job is not None:
        receive(token, job)
    if (known := jobs().get(token)) is None:
        return None
    with known["lock"]:
        if "packed" in known:
            known["loaded"] = _load(known["packed"])
            del known["packed"]
    return _pack(*_answer(known["loaded"], *pickle.loads(packed)))


def _load(job: tuple[bytes, bytes]) -> Any:
    """Run the job's setup, and return its function and arguments."""
    setup, function = job
    (pickle.loads(setup) or tuple)()
    return pickle.loads(function)


def _answer(job: Any, item: Any, *extra: Any) -> Outcome:
    function, args = job
    try:
        return attempt(function, (item, *args, *extra))
    except SystemExit as leaving:
        return None, RuntimeError(f"the objective called sys.exit({leaving.code!r})"), 0.0
    finally:
        sys.stdout.flush()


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
