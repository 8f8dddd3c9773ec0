"""Worker processes. Each has a pipe to itself, so that it can die or be killed alone.

An executor would lose all its workers with one, and takes five times as long over each call.
"""

import contextlib
import math
import multiprocessing.connection
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter
from typing import Any, TypeAlias

import loky.backend

from . import guardian, inside
from .options import Workers
from .pool import EvaluationTimeout, Finished, Pool, WorkerDied
from .shipping import Job, pack

_SECONDS_TO_EXIT = 5.0

_Reply: TypeAlias = tuple[bytes, bool] | None  # from `inside.serve`; None if the process has ended
_Events: TypeAlias = "queue.SimpleQueue[tuple[_Worker, _Reply]]"


class _Worker:
    def __init__(self, index: int, options: Workers, job: Job, events: _Events) -> None:
        self.index, self.calls = index, 0
        self.tag: Any = None
        self.arguments = b""
        self.began = math.inf  # The time that it takes to start is not the evaluation's.
        self.ended = threading.Event()
        context = loky.backend.get_context("loky")  # It does not import the user's script again.
        self.connection, theirs = context.Pipe()
        self.process = context.Process(
            target=inside.serve,
            args=(theirs, job.token),
            env=options.environment(index),
            daemon=True,
        )
        with theirs:
            self.process.start()
        threading.Thread(target=self._listen, args=(job, events), daemon=True).start()

    def _listen(self, job: Job, events: _Events) -> None:
        connection, sentinel = self.connection, self.process.sentinel
        with contextlib.suppress(OSError, EOFError):
            connection.send(job.packed)
            while connection in multiprocessing.connection.wait([connection, sentinel]):
                events.put((self, connection.recv()))
        self.process.join()
        self.ended.set()
        events.put((self, None))

    def begin(self) -> None:
        self.began = perf_counter()
        self.calls += 1
        self.connection.send_bytes(self.arguments)

    def stop(self, patience: float) -> None:
        """End the process, and whatever it started."""
        if patience:
            with contextlib.suppress(OSError):
                self.connection.send_bytes(b"")
        if not self.ended.wait(patience):
            guardian.kill(self.process.pid)
            self.ended.wait(_SECONDS_TO_EXIT)
        guardian.kill_group(self.process.pid)

    def cause_of_death(self) -> str:
        code = self.process.exitcode or 0
        if code >= 0:
            return f"the worker exited with code {code}"
        hint = ", perhaps for using too much memory" if code == -9 else ""
        return f"the worker was ended by signal {-code} ({signal.strsignal(-code)}){hint}"


class ProcessPool(Pool):
    def __init__(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        options: Workers,
        timeout: float | None,
    ) -> None:
        self.size = options.size
        self._options, self._timeout = options, timeout
        self._job = Job(function, args, options.setup)
        self._workers: dict[int, _Worker] = {}  # started when they are first needed
        self._idle = list(reversed(range(self.size)))
        self._events: _Events = queue.SimpleQueue()
        self._guardian: subprocess.Popen[bytes] | None = None

    def _start(self, tag: Any, item: Any, *extra: Any) -> None:
        arguments = pack((item, *extra))
        self._assign(self._idle.pop(), tag, arguments)

    def wait(self, seconds: float) -> Finished | None:
        deadline = perf_counter() + seconds
        while self.running:
            overdue, due = self._next_due()
            try:
                patience = max(min(deadline, due) - perf_counter(), 0)
                worker, reply = self._events.get(timeout=patience)
            except queue.Empty:
                if overdue is None or perf_counter() < due:
                    break
                self._dismiss(overdue, patience=0)
                reason = f"the evaluation was stopped after {self._timeout:g} s"
                return self._release(overdue, None, EvaluationTimeout(reason), self._timeout or 0)
            if self._workers.get(worker.index) is worker and (done := self._hear(worker, reply)):
                return done
        return None

    def close(self) -> None:
        def dismiss(worker: _Worker) -> None:
            self._dismiss(worker, _SECONDS_TO_EXIT if worker.index in self._idle else 0)

        try:
            with ThreadPoolExecutor(32) as threads:
                list(threads.map(dismiss, list(self._workers.values())))
        finally:
            self.running = 0
            if self._guardian is not None:
                self._guardian.communicate()
                self._guardian = None

    def _assign(self, index: int, tag: Any, arguments: bytes) -> None:
        worker = self._workers.get(index)
        if worker is None:
            worker = self._workers[index] = _Worker(index, self._options, self._job, self._events)
            self._tell_guardian(worker.process.pid)
        worker.tag, worker.arguments = tag, arguments
        if worker.calls:  # A new one begins once it has loaded the job.
            try:
                worker.begin()
            except OSError:  # It has died while idle, which is no evaluation's fault.
                self._dismiss(worker, patience=0)
                self._assign(index, tag, arguments)

    def _hear(self, worker: _Worker, reply: _Reply) -> Finished | None:
        if reply is None:
            seconds = max(perf_counter() - worker.began, 0)
            self._dismiss(worker, patience=0)
            if worker.index in self._idle:
                return None
            return self._release(worker, None, WorkerDied(worker.cause_of_death()), seconds)
        packed, is_fatal = reply
        value, error, seconds = pickle.loads(packed)
        if is_fatal:
            raise error
        if not worker.calls:
            with contextlib.suppress(OSError):  # Its death is the next thing to be heard.
                worker.begin()
            return None
        if worker.calls == self._options.restart_after:
            self._dismiss(worker, _SECONDS_TO_EXIT)
        return self._release(worker, value, error, seconds)

    def _release(
        self, worker: _Worker, value: Any, error: Exception | None, seconds: float
    ) -> Finished:
        worker.began = math.inf
        self._idle.append(worker.index)
        self.running -= 1
        return Finished(worker.tag, value, error, seconds)

    def _next_due(self) -> tuple[_Worker | None, float]:
        if self._timeout is None:
            return None, math.inf
        earliest = min(self._workers.values(), key=lambda worker: worker.began)
        return earliest, earliest.began + self._timeout

    def _dismiss(self, worker: _Worker, patience: float) -> None:
        worker.stop(patience)
        del self._workers[worker.index]
        self._tell_guardian(worker.process.pid)

    def _tell_guardian(self, pid: int) -> None:
        if self._guardian is None:
            command = [sys.executable, "-I", "-S", "-c", Path(guardian.__file__).read_text("utf-8")]
            self._guardian = subprocess.Popen(
                command, stdin=subprocess.PIPE, start_new_session=True
            )
        assert self._guardian.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            os.write(self._guardian.stdin.fileno(), b"%d\n" % pid)
