"""Worker processes. Each has a pipe to itself, so that it can die or be killed alone.

An executor would lose all its workers with one, and takes five times as long over each call.
"""

import contextlib
import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import wait as wait_for
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple, TypeAlias

from . import guardian
from .inside import Outcome
from .launch import launch
from .options import Workers
from .pool import Bundle, EvaluationTimeout, Finished, Pool, WorkerDied
from .shipping import Job, pack

_SECONDS_TO_EXIT = 5.0

# A worker, its replies, and what follows them: as `inside.serve` says, or "death"
_Events: TypeAlias = "queue.SimpleQueue[tuple[_Worker, list[bytes], str]]"


class _Errand(NamedTuple):
    tag: Any
    calls: bytes
    is_bundle: bool


class _Worker:
    errand: _Errand

    def __init__(self, index: int, options: Workers, job: Job, events: _Events) -> None:
        self.index, self.errands = index, 0
        self.began = math.inf  # The time that it takes to start is not the evaluation's.
        self.ended = threading.Event()
        self.process, self.connection = launch(options, index)
        threading.Thread(target=self._listen, args=(job, events), daemon=True).start()

    def _listen(self, job: Job, events: _Events) -> None:
        connection, replies = self.connection, []
        with contextlib.suppress(OSError, EOFError):
            connection.send(job.packed)
            # On Windows, the pipe stays open if the process dies before it has taken its end.
            has_started = connection in wait_for([*{connection, self.process.sentinel}])
            while has_started:
                reply, follows = connection.recv()
                replies.append(reply)
                if follows != "more":
                    events.put((self, replies, follows))
                    replies = []
        self.process.join()
        self.ended.set()
        events.put((self, replies, "death"))

    def begin(self) -> None:
        self.began = perf_counter()
        self.errands += 1
        self.connection.send_bytes(self.errand.calls)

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
        # The pool can time and count only the calls that it sends singly.
        self._takes_bundles = timeout is None and options.restart_after is None
        self._job = Job(function, args, options.setup)
        self._workers: dict[int, _Worker] = {}  # started when they are first needed
        self._idle = list(reversed(range(self.size)))
        self._events: _Events = queue.SimpleQueue()
        self._guardian: subprocess.Popen[bytes] | None = None

    def _start(self, tag: Any, item: Any, *extra: Any) -> None:
        is_bundle = isinstance(item, Bundle)
        calls = pack([(each, *extra) for each in (item if is_bundle else [item])])
        self._assign(self._idle.pop(), _Errand(tag, calls, is_bundle))

    def wait(self, seconds: float) -> Finished | None:
        deadline = perf_counter() + seconds
        while self.running:
            overdue, due = self._next_due()
            try:
                patience = max(min(deadline, due) - perf_counter(), 0)
                event = self._events.get(timeout=patience)
            except queue.Empty:
                if overdue is None or perf_counter() < due:
                    break
                self._dismiss(overdue, patience=0)
                error = EvaluationTimeout(f"the evaluation was stopped after {self._timeout:g} s")
                return self._release(overdue, [(None, error, self._timeout or 0)])
            if finished := self._hear(*event):
                return finished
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

    def _assign(self, index: int, errand: _Errand) -> None:
        worker = self._workers.get(index)
        if worker is None:
            worker = self._workers[index] = _Worker(index, self._options, self._job, self._events)
            self._tell_guardian(worker.process.pid)
        worker.errand = errand
        if worker.errands:  # A new one begins once it has loaded the job.
            try:
                worker.begin()
            except OSError:  # It has died while idle, which is no evaluation's fault.
                self._dismiss(worker, patience=0)
                self._assign(index, errand)

    def _hear(self, worker: _Worker, replies: list[bytes], follows: str) -> Finished | None:
        if self._workers.get(worker.index) is not worker:  # It has been dismissed.
            return None
        outcomes = [pickle.loads(reply) for reply in replies]
        if follows == "end":
            raise outcomes[-1][1]
        if follows == "death":
            seconds = max(perf_counter() - worker.began, 0)
            self._dismiss(worker, patience=0)
            if worker.index in self._idle:
                return None
            outcomes.append((None, WorkerDied(worker.cause_of_death()), seconds))
        elif not worker.errands:
            with contextlib.suppress(OSError):  # Its death is the next thing to be heard.
                worker.begin()
            return None
        elif worker.errands == self._options.restart_after:
            self._dismiss(worker, _SECONDS_TO_EXIT)
        return self._release(worker, outcomes)

    def _release(self, worker: _Worker, outcomes: list[Outcome]) -> Finished:
        worker.began = math.inf
        self._idle.append(worker.index)
        self.running -= 1
        if worker.errand.is_bundle:
            return Finished(worker.errand.tag, outcomes, None, 0.0)
        return Finished(worker.errand.tag, *outcomes[0])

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
