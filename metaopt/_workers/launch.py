"""Starting a worker's process: always a new interpreter, as a fork would copy threads' locks."""

import multiprocessing
import os
import subprocess
import sys
from typing import Any

from . import inside
from .options import ProgramWorkers, Workers
from .shipping import pack

_BARE_SCRIPT = """
import sys
sys.path[:] = sys.argv[1:]
from multiprocessing.connection import Connection
connection = Connection(0)
connection.recv()(connection)
"""


def launch(options: Workers, index: int) -> tuple[Any, Any]:
    """The process of worker number `index`, and a pipe to it."""
    ours, theirs = multiprocessing.Pipe()
    environment = options.environment(index)
    with theirs:
        if isinstance(options, ProgramWorkers) and sys.platform != "win32":
            process = _BareProcess(theirs, environment, sentinel=ours)
            ours.send_bytes(pack(inside.serve))
            return process, ours
        return _loky_process(theirs, environment), ours


def _loky_process(connection: Any, environment: dict[str, str]) -> Any:
    import loky.backend

    context = loky.backend.get_context("loky")  # It does not import the user's script again.
    process = context.Process(
        target=inside.serve_python, args=(connection,), env=environment, daemon=True
    )
    process.start()
    return process


class _BareProcess(subprocess.Popen[bytes]):
    """Like loky's, without the libraries and helper processes that take most of its start."""

    join = subprocess.Popen.wait
    exitcode = property(subprocess.Popen.poll)

    def __init__(self, connection: Any, environment: dict[str, str], sentinel: Any) -> None:
        command = [sys.executable, "-S", "-c", _BARE_SCRIPT, *sys.path]
        super().__init__(command, stdin=connection, env=os.environ | environment)
        self.sentinel = sentinel  # what becomes ready when it ends
