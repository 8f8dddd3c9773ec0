"""Bayesian optimisation: evaluate where a Gaussian process expects the greatest improvement."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from . import archive as archives
from . import gaussian_process as process
from .acquisition import Acquisition, describe, new_acquisition, propose
from .arrays import Floats, Records, copy, index_of_least, scalars
from .domain import is_mixed
from .jit import kernel
from .method import INFEASIBLE, Context, Method, Task
from .operators import scatter

_MOST_POINTS = 120  # in the model, which bounds the cost of a proposal
_MOST_AWAITED = 64
_NUMERIC_PRIOR = process.Prior(length=0.5, length_weight=1, trend=-2, noise=-8)
_MIXED_PRIOR = process.Prior(
    length=0.245, length_weight=1.35, trend=-6.5, trend_weight=0.07, noise=-14.5, bends=True
)


class BayesState(NamedTuple):
    gp: process.Process
    archive: archives.Archive
    design: Floats  # the first positions
    awaited: Floats
    search: Acquisition
    scalars: Records


@kernel
def refit(state: BayesState, context: Context) -> None:
    """Fit the model to the evaluations that are nearest to the best one."""
    now, gp, archive, search = state.scalars[0], state.gp, state.archive, state.search
    total, x = archives.count(archive), search.candidate.features
    copy(archive.positions[index_of_least(archive.scores)], search.home)
    describe(context.domain, search.home, search.best)
    for i in range(total if total > _MOST_POINTS else 0):
        describe(context.domain, archive.positions[i], search.candidate)
        archive.distances[i] = 0.0
        for j in range(len(x)):
            gap = abs(x[j] - search.best.features[j])
            gap = min(gap, 1.0) if gp.unordered[j] else gap
            archive.distances[i] += gp.precisions[j] * gap**2
    n = archives.nearest(archive, total)
    near = _MOST_POINTS * 3 // 4
    for k in range(min(n, _MOST_POINTS)):
        # The last quarter is spread over the rest, so that the model remembers where it is bad.
        stride = max((n - near) / (_MOST_POINTS - near), 1.0)
        i = archive.order[k if k < near else near + int((k - near) * stride)]
        describe(context.domain, archive.positions[i], search.candidate)
        process.set_point(gp, k, x, archive.scores[i])
    n = min(n, _MOST_POINTS)
    lessons = 2 if n < 50 else total % 2  # One more point changes a large model little.
    process.train(gp, n, lessons if now.fitted else 10, is_mixed(context.domain))
    now.fitted, now.stale = True, False
    incumbent = math.inf
    for i in range(n):  # without the noise
        incumbent = min(incumbent, gp.warped[i] - gp.scalars[0].noise * gp.weights[i])
    search.scalars[0].incumbent = incumbent
    for i in range(now.awaited):
        await_point(state, context, state.awaited[i])


@kernel
def await_point(state: BayesState, context: Context, position: Floats) -> None:
    aim, candidate = state.search.scalars[0], state.search.candidate
    describe(context.domain, position, candidate)
    aim.incumbent = min(aim.incumbent, process.mean_at(state.gp, candidate.features))
    process.assume(state.gp, candidate.features)


@kernel
def ask(state: BayesState, context: Context, out: Floats) -> int:
    now, known = state.scalars[0], archives.count(state.archive)
    if now.idle >= now.patience and known >= now.horizon:
        return 0
    for i in range(len(out)):
        if known + now.awaited < len(state.design) and now.designed < len(state.design):
            copy(state.design[now.designed], out[i])
            now.designed += 1
        elif known < 3 or now.awaited == _MOST_AWAITED:
            scatter(context, out[i : i + 1])
        else:
            if now.stale:
                refit(state, context)
            maturity = min((known + now.awaited) / now.horizon, 1.0)
            propose(state.search, state.gp, context, maturity, out[i])
            await_point(state, context, out[i])
        if now.awaited < _MOST_AWAITED:
            copy(out[i], state.awaited[now.awaited])
            now.awaited += 1
    return len(out)


@kernel
def note_gain(state: BayesState, evaluations: int) -> None:
    """A gain is real if it is not tiny beside those since the first points."""
    now, best = state.scalars[0], state.archive.scores[index_of_least(state.archive.scores)]
    if archives.count(state.archive) <= len(state.design) or not now.start < INFEASIBLE:
        now.start = best
    now.idle += evaluations
    if best < now.mark and not now.mark - best < 0.005 * (now.start - best):
        now.idle, now.mark = 0, best


@kernel
def tell(state: BayesState, context: Context, positions: Floats, scores: Floats) -> bool:
    now = state.scalars[0]
    archives.add(state.archive, positions, scores)
    now.stale = True
    note_gain(state, len(scores))
    for i in range(len(scores) if now.awaited else 0):  # Each settles the nearest awaited point.
        nearest, least = 0, math.inf
        for k in range(now.awaited):
            distance = 0.0
            for j in range(positions.shape[1]):
                distance += abs(state.awaited[k, j] - positions[i, j])
            if distance < least:
                nearest, least = k, distance
        now.awaited = max(now.awaited - 1, 0)
        copy(state.awaited[now.awaited], state.awaited[nearest])
    return True


@dataclass(frozen=True)
class Bayes(Method):
    """Bayesian optimisation, one point at a time for each worker."""

    afresh: bool = False  # ignore the task's evaluations so far
    patience: int | None = None  # once mature, end after so many evaluations without a real gain

    name = "bayes"
    state_version = 2
    ask = staticmethod(ask)
    tell = staticmethod(tell)

    def largest_batch(self, task: Task) -> int:
        return task.parallel

    def start(self, task: Task) -> BayesState:
        d, domain = task.dimensions, task.domain
        mixed = is_mixed(domain)
        first = d + 4
        if mixed:
            first = max(min(int(0.8 * first), (task.max_evals or 3 * first) // 3), 3)
        rng = np.random.default_rng(task.seed)
        strata = rng.permuted(np.tile(np.arange(first), (d, 1)), axis=1).T + rng.random((first, d))
        design = domain.lower + strata / first * (domain.upper - domain.lower)  # a Latin hypercube
        archive = archives.new_archive(task, 512, afresh=self.afresh)
        horizon = min(archive.added[0] + (task.max_evals or 2**62), 25 + 4 * d)
        return BayesState(
            gp=process.new_process(
                _MOST_POINTS + _MOST_AWAITED,
                task.unordered.astype(float),
                _MIXED_PRIOR if mixed else _NUMERIC_PRIOR,
            ),
            archive=archive,
            design=np.ascontiguousarray(design),
            awaited=np.zeros((_MOST_AWAITED, d)),
            search=new_acquisition(task),
            scalars=scalars(
                designed=0,
                awaited=0,
                fitted=False,
                stale=True,
                horizon=int(horizon),  # the number of evaluations at which it is mature
                idle=0,
                start=math.inf,  # the best score of the design
                mark=math.inf,  # and that at the last real gain
                patience=self.patience or 2**62,
            ),
        )
