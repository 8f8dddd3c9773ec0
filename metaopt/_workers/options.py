"""What the `workers` argument can be."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias

from .._checks import whole_number

MAX_PROCESSES = 4096

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
)


@dataclass(frozen=True)
class Workers:
    """Worker processes with settings of their own: `Workers(2, gpus=[0, 1])`.

    Attributes:
        count: How many evaluations run at once; -1 for every core, or every place in `executor`.
        executor: Evaluate there, not in new processes: anything with `submit`, or a Dask client.
        setup: Called once in each worker, before the objective and its arguments are loaded.
        threads: For BLAS, OpenMP, numba and TensorFlow in each worker. By default, its share of the
            cores.
        gpus: CUDA devices, dealt out so that each worker sees one.
        env: Further environment variables.
        restart_after: Replace a worker after this many evaluations, to undo a leak.
    """

    count: int = -1
    _: KW_ONLY
    executor: Any = None
    setup: Callable[[], object] | None = None
    threads: int | None = None
    gpus: Sequence[int | str] | None = None
    env: Mapping[str, str] | None = None
    restart_after: int | None = None

    def __post_init__(self) -> None:
        if self.count != -1:
            most = MAX_PROCESSES if self.executor is None else 1_000_000
            count = whole_number("workers (or -1 for all cores)", self.count, 1, most)
            object.__setattr__(self, "count", count)
        for name in ("threads", "restart_after"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, whole_number(name, getattr(self, name), 1))
        if self.setup is not None and not callable(self.setup):
            raise TypeError(f"setup must be callable, got {self.setup!r}")
        if isinstance(self.gpus, str | int):
            raise TypeError(f"gpus must be a list of devices such as [0, 1], got {self.gpus!r}")
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise TypeError(f"executor must have a submit method, got {self.executor!r}")
        if self.executor is not None and (
            self.threads or self.gpus or self.env or self.restart_after
        ):
            raise ValueError(
                "threads, gpus, env and restart_after apply to new processes, not to an "
                "executor's; set them where you start its workers, or use setup"
            )

    @property
    def size(self) -> int:
        if self.count != -1:
            return self.count
        return getattr(self.executor, "_max_workers", None) or cores()

    def environment(self, index: int) -> dict[str, str]:
        """The variables that worker number `index` starts with."""
        share = max(cores() // self.size, 1)
        variables = {name: str(self.threads or _at_most(name, share)) for name in _THREAD_VARIABLES}
        if self.gpus:
            variables["CUDA_VISIBLE_DEVICES"] = str(self.gpus[index % len(self.gpus)])
        return variables | dict(self.env or {})


class ProgramWorkers(Workers):
    """Workers that only start other programs, and so need neither NumPy nor multiprocessing."""


# A count, `Workers`, or an executor.
WorkersLike: TypeAlias = Any


def as_workers(workers: WorkersLike) -> Workers | None:
    """The options that a `workers` argument stands for, or None for this process alone."""
    if workers is None or isinstance(workers, Workers):
        return workers
    if hasattr(workers, "submit"):
        return Workers(executor=workers)
    if callable(workers) or hasattr(workers, "map"):
        raise TypeError(f"workers must be a count or an executor with submit, got {workers!r}")
    options = Workers(workers)
    return None if options.count == 1 else options


def cores() -> int:
    """Those that this process may use, within a container's or a scheduler's limits."""
    import loky

    return int(loky.cpu_count())


def _at_most(variable: str, share: int) -> int:
    given = os.environ.get(variable, "")
    return min(int(given) or share, share) if given.isdecimal() else share
