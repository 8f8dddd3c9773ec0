"""`Optimizer`: a run whose points the caller evaluates."""

from typing import Any, Self

import numpy as np

from ._checkpoint.file import PathLike, as_path
from ._checks import whole_number
from ._desk import Desk
from ._engine.ledger import Status
from ._result import Result
from ._run import Limits, Run, Seed, most_points
from ._space import Space, SpaceLike
from ._values import as_values
from .algorithms import Method, as_method


class Optimizer:
    """Ask for points, evaluate them wherever you like, and tell the values.

        opt = Optimizer([(-5, 5)] * 3, method="ssa", max_evals=200, seed=0)
        while not opt.done:
            xs = opt.ask()
            opt.tell(xs, [f(x) for x in xs])
        opt.result

    The arguments are those of `minimize`, which gives the same points for the same seed. With no
    limit, the run is open-ended. `parallel` says how many points you will evaluate at once, so that
    `"auto"` can size its batches. Share an optimizer between threads only under a lock.
    """

    _came_up_empty = False

    def __init__(
        self,
        space: SpaceLike,
        method: str | Method = "auto",
        *,
        maximize: bool = False,
        max_evals: int | None = None,
        max_iter: int | None = None,
        max_time: float | None = None,
        target: float | None = None,
        seed: Seed = None,
        x0: Any = None,
        noisy: bool = False,
        parallel: int = 1,
    ) -> None:
        self._run = Run(
            Space(space),
            as_method(method),
            Limits(max_evals, max_iter, max_time, target),
            maximize=maximize,
            seed=seed,
            x0=x0,
            noisy=noisy,
            parallel=parallel,
        )
        self._desk = Desk(self._run)

    @property
    def done(self) -> bool:
        return self._desk.settle() != Status.RUNNING

    @property
    def result(self) -> Result:
        self._desk.settle()
        if self._run.time_zero is not None:
            self._run.read_clock()
        return self._run.result()

    @property
    def pending(self) -> Any:
        """The points that were handed out and not yet told."""
        return self._run.space.present(self._desk.outstanding())

    def ask(self, n: int | None = None) -> Any:
        """The rest of the method's batch, or `n` points: an (n, d) array or a list of dicts.

        It never waits for outstanding points. It gives fewer, or none, only when the budget or a
        discrete space has no more.
        """
        if n is not None:
            n = whole_number("n", n, 0, most_points(len(self._run.space.scales)))
        points = self._desk.hand_out(n)
        stuck = n is None and not len(points) and not self.done
        if stuck and self._came_up_empty:
            raise RuntimeError(
                f"nothing is left to ask for until the {len(self.pending)} points in .pending are "
                "told, exactly as they were handed out; tell NaN for one that you give up"
            )
        self._came_up_empty = stuck
        return self._run.space.present(points)

    def tell(self, xs: Any, values: Any, violations: Any = None) -> None:
        """Report the values of one point or several, in any order. NaN marks a failure.

        A point that was never asked for is learnt from too, and counts towards `max_evals`.
        `violations` says how far each point breaks your constraints: 0 or less if it is feasible.
        Nothing is taken in unless all of it is valid.
        """
        points = self._run.space.points("xs", xs)
        count = len(points)
        numbers = as_values(values, count)
        excess = np.zeros(count) if violations is None else as_values(violations, count).clip(0)
        self._desk.take_in(points, numbers, excess)
        self._came_up_empty &= count == 0

    def abandon(self, xs: Any) -> None:
        """Take back outstanding points that will not be evaluated. They cost no budget."""
        for point in self._run.space.points("xs", xs):
            self._desk.release(point)
        self._came_up_empty = False

    def save(self, path: PathLike) -> None:
        """Write the whole run to a file, replacing that in one step."""
        from ._checkpoint.optimizer import save_desk

        save_desk(as_path(path), self._desk)

    @classmethod
    def load(
        cls,
        path: PathLike,
        space: SpaceLike | None = None,
        method: Method | None = None,
        **limits: float | None,
    ) -> Self:
        """Continue a saved run, or the checkpoint of a `minimize`. Outstanding points still are.

        `max_evals`, `max_iter`, `max_time` and `target` replace the saved limits. `space` and
        `method` are needed only if they hold objects that a file cannot, such as functions.
        """
        from ._checkpoint.optimizer import load_desk

        optimizer = cls.__new__(cls)
        given = None if space is None else Space(space)
        optimizer._desk = load_desk(as_path(path), given, method, limits)
        optimizer._run = optimizer._desk.run
        return optimizer
