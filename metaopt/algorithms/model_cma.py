"""CMA-ES that ranks its samples with a Gaussian process, and evaluates only the most promising.

The model is fitted to the nearest evaluations, in the coordinates in which the distribution is
round (as in DTS-CMA-ES: Bajer, Pitra, Repický and Holeňa 2019). The more the new values change its
ranking, the more points are evaluated; while they change little, generations run on it alone.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from . import archive as archives
from . import cma_run
from . import gaussian_process as process
from .arrays import Floats, Ints, Records, clip, copy, copy_rows, dot, scalars, sort_by
from .jit import kernel
from .linear import add_scaled, solve_lower
from .method import Context, Task

_RADIUS = 6.0  # beyond which the model leaves points out, in typical steps
_ACCEPTED_DISAGREEMENT = 0.08
_PRIOR = process.Prior(length=2, length_weight=3, trend=0, noise=-10)


class ModelCMAState(NamedTuple):
    cma: cma_run.CMAState
    origin: Floats  # with `unit` and `factor`: the coordinates that the model was fitted in
    unit: Floats
    factor: Floats
    gp: process.Process
    archive: archives.Archive
    population: Floats
    before: Floats  # the model's scores of the population, before and after a batch
    after: Floats
    order: Ints
    features: Floats
    scalars: Records


@kernel
def describe(origin: Floats, unit: Floats, factor: Floats, position: Floats, out: Floats) -> None:
    for j in range(len(out)):
        out[j] = (position[j] - origin[j]) / unit[j]
    solve_lower(factor, out, out)


@kernel
def refit(state: ModelCMAState, lessons: int) -> None:
    """Fit the model to the nearest evaluations, in the coordinates of the distribution."""
    now, archive, gp, x = state.scalars[0], state.archive, state.gp, state.features
    copy(state.cma.mean, state.origin)
    copy_rows(state.cma.factor, state.factor)
    state.unit[:] = 0.0
    add_scaled(state.unit, state.cma.scalars[0].sigma, state.cma.width)
    for i in range(archives.count(archive)):
        describe(state.origin, state.unit, state.factor, archive.positions[i], x)
        archive.distances[i] = dot(x, x) / len(x)
    n = archives.nearest(archive, len(gp.scores))
    while n > now.fewest and archive.distances[archive.order[n - 1]] > _RADIUS**2:
        n -= 1
    # The unit is stretched to the data, which lag behind a distribution that shrinks fast.
    stretch = max(math.sqrt(archive.distances[archive.order[n // 2]]), 1.0)
    add_scaled(state.unit, stretch - 1, state.unit)
    for k in range(n):
        describe(state.origin, state.unit, state.factor, archive.positions[archive.order[k]], x)
        process.set_point(gp, k, x, archive.scores[archive.order[k]])
    now.fits += 1
    process.train(gp, n, lessons, False)


@kernel
def predict(state: ModelCMAState, out: Floats) -> None:
    for i in range(len(out)):
        describe(state.origin, state.unit, state.factor, state.population[i], state.features)
        out[i] = process.mean_at(state.gp, state.features)


@kernel
def disagreement(a: Floats, b: Floats) -> float:
    """The share of pairs that two rankings put in opposite orders."""
    opposite = 0
    for i in range(len(a)):
        for k in range(i):
            opposite += (a[i] < a[k]) != (b[i] < b[k])
    return opposite / (len(a) * (len(a) - 1) / 2)


@kernel
def ask(state: ModelCMAState, context: Context, out: Floats) -> int:
    now = state.scalars[0]
    if state.cma.scalars[0].converged:
        return 0
    if now.fits == 0 and archives.count(state.archive) >= now.first:
        refit(state, 10)
    cma_run.sample(state.cma, context, state.population)
    if now.fits:
        predict(state, state.before)
        sort_by(state.before, state.order)
    size: int = now.batch if now.fits else now.first
    for k in range(size):
        copy(state.population[state.order[k]], out[k])
    return size


@kernel
def tell(state: ModelCMAState, context: Context, positions: Floats, scores: Floats) -> bool:
    now, cma = state.scalars[0], state.cma
    archives.add(state.archive, positions, scores)
    if not now.fits:
        return False
    refit(state, int(now.fits % 3 == 0))
    predict(state, state.after)
    error = disagreement(state.before, state.after)
    now.rate *= math.exp(0.2 * clip(error / _ACCEPTED_DISAGREEMENT - 1, -1.0, 2.0))
    now.rate = clip(now.rate, 0.25, 0.3 * len(state.population))
    now.batch = max(int(now.rate / now.parallel + 0.5), 1) * now.parallel
    now.credit += clip(now.batch / now.rate - 1, 0.0, 4.0)  # generations on the model alone
    while True:
        cma_run.update(cma, state.population, state.after)
        if now.credit < 1 or cma.scalars[0].converged:
            break
        now.credit -= 1
        cma_run.sample(cma, context, state.population)
        predict(state, state.after)
    check_progress(state)
    return True


@kernel
def check_progress(state: ModelCMAState) -> None:
    """Judge the run by its latest real values."""
    archive, best, worst = state.archive, math.inf, -math.inf
    for back in range(min(archives.count(archive), len(state.before))):
        score = archive.scores[(archive.added[0] - 1 - back) % len(archive.scores)]
        best, worst = min(best, score), max(worst, score)
    cma_run.check_progress(state.cma, best, worst)


@dataclass(frozen=True)
class ModelCMA(cma_run.CMARun):
    """One run of model-assisted CMA-ES."""

    name = "model-cmaes"
    ask = staticmethod(ask)
    tell = staticmethod(tell)

    def shape(self, state: ModelCMAState) -> Floats | None:
        return cma_run.learnt_shape(state.cma)

    def start(self, task: Task) -> ModelCMAState:
        d, n = task.dimensions, self.pop_size
        terms = (d + 1) * (d + 2) // 2
        capacity = min(3 * terms + 20, 250)
        return ModelCMAState(
            cma=self.distribution(task),
            origin=np.zeros(d),
            unit=np.zeros(d),
            factor=np.zeros((d, d)),
            gp=process.new_process(capacity, np.zeros(d), _PRIOR),
            archive=archives.new_archive(task, 2 * capacity),
            population=np.zeros((n, d)),
            before=np.zeros(n),
            after=np.zeros(n),
            order=np.arange(n),
            features=np.zeros(d),
            scalars=scalars(
                fits=0,
                first=min(n, max(d + 3, task.parallel)),
                batch=min(task.parallel, n),
                parallel=min(task.parallel, n),
                rate=1.0,  # evaluations for each generation
                credit=0.0,
                fewest=min(2 * terms, capacity),
            ),
        )
