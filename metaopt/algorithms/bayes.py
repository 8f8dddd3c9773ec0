"""Bayesian optimisation: evaluate where a Gaussian process expects the greatest improvement.

The model sees what the objective sees: discrete parameters on their levels, categories as equal or
different, and inactive parameters not at all.

Mixed spaces mostly come from tuning, where losses have plateaus and many shallow basins, and the
model is surer than it should be. There the search is bolder, and at times strictly local.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from . import archive as archives
from . import gaussian_process as process
from .arrays import Floats, Records, clip, copy, index_of_greatest, index_of_least, scalars
from .domain import coordinate_of, decode, is_mixed
from .jit import kernel
from .method import INFEASIBLE, Context, Method, Task
from .operators import scatter, within
from .rng import below, normal, uniform

_MOST_POINTS = 120  # in the model, which bounds the cost of a proposal
_MOST_AWAITED = 64
_MODEL_EVALUATIONS = 300
_MIXED_BOLDNESS = 1.5  # multiplies the model's deviation
_MIXED_LOCAL_SHARE = 0.3  # of the proposals


class BayesState(NamedTuple):
    gp: process.Process
    archive: archives.Archive
    design: Floats  # the first positions
    awaited: Floats
    swarm: Floats  # searches the model
    swarm_costs: Floats
    trial: Floats
    point: Floats
    features: Floats
    best_features: Floats
    scalars: Records


@kernel
def describe(state: BayesState, context: Context, position: Floats) -> None:
    """Set `state.features`: from -1 to 1, or a category's index."""
    domain, features = context.domain, state.features
    decode(domain, position, state.point)
    for k in range(len(state.point)):
        parameter, value = domain.parameters[k], state.point[k]
        j = parameter.axis
        if j < 0:
            continue
        if math.isnan(value):
            features[j] = -1.0 if parameter.unordered else 0.0
        elif parameter.unordered:
            features[j] = value
        else:
            low, high = domain.lower[j], domain.upper[j]
            features[j] = 2 * ((coordinate_of(parameter, value) - low) / (high - low)) - 1


@kernel
def refit(state: BayesState, context: Context) -> None:
    """Fit the model to the evaluations that are nearest to the best one."""
    now, gp, archive, x = state.scalars[0], state.gp, state.archive, state.features
    total = archives.count(archive)
    describe(state, context, archive.positions[index_of_least(archive.scores)])
    copy(x, state.best_features)
    for i in range(total if total > _MOST_POINTS else 0):
        describe(state, context, archive.positions[i])
        archive.distances[i] = 0.0
        for j in range(len(x)):
            gap = abs(x[j] - state.best_features[j])
            gap = min(gap, 1.0) if gp.unordered[j] else gap
            archive.distances[i] += gp.precisions[j] * gap**2
    n = archives.nearest(archive, total)
    near = _MOST_POINTS * 3 // 4
    for k in range(min(n, _MOST_POINTS)):
        # The last quarter is spread over the rest, so that the model remembers where it is bad.
        stride = max((n - near) / (_MOST_POINTS - near), 1.0)
        i = archive.order[k if k < near else near + int((k - near) * stride)]
        describe(state, context, archive.positions[i])
        process.set_point(gp, k, x, archive.scores[i])
    n = min(n, _MOST_POINTS)
    lessons = 2 if n < 50 else total % 2  # One more point changes a large model little.
    process.train(gp, n, lessons if now.fitted else 10, is_mixed(context.domain))
    now.fitted, now.stale = True, False
    now.incumbent = math.inf  # the best evaluated point as the model sees it, without its noise
    for i in range(n):
        now.incumbent = min(now.incumbent, gp.warped[i] - gp.scalars[0].noise * gp.weights[i])
    for i in range(now.awaited):
        describe(state, context, state.awaited[i])
        await_point(state)


@kernel
def await_point(state: BayesState) -> None:
    now = state.scalars[0]
    now.incumbent = min(now.incumbent, process.mean_at(state.gp, state.features))
    process.assume(state.gp, state.features)


@kernel
def cost(state: BayesState, context: Context, position: Floats, boldness: float) -> float:
    """Minus the logarithm of the expected improvement."""
    describe(state, context, position)
    mean, deviation = process.predict(state.gp, state.features)
    deviation *= boldness
    z: float = (state.scalars[0].incumbent - mean) / deviation
    if z < -6:
        return 0.5 * z * z + math.log(math.sqrt(2 * math.pi) * (z * z + 3) / deviation)
    gain = z * 0.5 * math.erfc(-z / math.sqrt(2)) + math.exp(-0.5 * z * z) / math.sqrt(2 * math.pi)
    return -math.log(deviation * gain)


@kernel
def vary(state: BayesState, context: Context, position: Floats, step: float) -> None:
    """Move some coordinates by about `step` of the box; a category is drawn afresh."""
    d, rng = len(position), context.rng
    share, forced = uniform(rng) ** 2, below(rng, d)
    for j in range(d):
        if j == forced or uniform(rng) < share:
            width = context.domain.upper[j] - context.domain.lower[j]
            if state.gp.unordered[j]:
                position[j] = within(context, j, uniform(rng))
            else:
                position[j] += step * width * normal(rng)


@kernel
def propose(state: BayesState, context: Context, out: Floats) -> None:
    """Search the model with a small swarm, seeded near the best evaluation and at random."""
    rng, swarm, costs, trial = context.rng, state.swarm, state.swarm_costs, state.trial
    best = state.archive.positions[index_of_least(state.archive.scores)]
    lower, upper = context.domain.lower, context.domain.upper
    mixed = is_mixed(context.domain)
    boldness = _MIXED_BOLDNESS if mixed else 1.0
    local = mixed and uniform(rng) < _MIXED_LOCAL_SHARE
    radius = 0.2 * 0.1 ** uniform(rng) if local else 0.0
    costs[:] = math.inf
    for attempt in range(_MODEL_EVALUATIONS):
        if attempt < _MODEL_EVALUATIONS // 3:
            copy(best, trial)
            if uniform(rng) < 0.3:
                for j in range(len(trial)):
                    trial[j] = within(context, j, uniform(rng))
            else:
                vary(state, context, trial, 0.5 * 0.01 ** uniform(rng))
        else:
            leader = swarm[index_of_least(costs)]
            copy(leader, trial)
            if attempt % 2:
                vary(state, context, trial, 0.2 * 0.005 ** uniform(rng))
            else:
                a, b = swarm[below(rng, len(swarm))], swarm[below(rng, len(swarm))]
                f = 0.4 + uniform(rng)  # a differential step, which follows ridges
                for j in range(len(trial)):
                    trial[j] += f * (a[j] - b[j]) * (1 - state.gp.unordered[j])
        for j in range(len(trial)):
            if mixed and uniform(rng) < 0.9:  # Uncertainty alone would draw it to the walls.
                trial[j] = 2 * clip(trial[j], lower[j], upper[j]) - trial[j]
            if local:
                reach = radius * (upper[j] - lower[j]) * (1 - state.gp.unordered[j])
                trial[j] = clip(trial[j], best[j] - reach, best[j] + reach)
            trial[j] = clip(trial[j], lower[j], upper[j])
        value, worst = cost(state, context, trial, boldness), index_of_greatest(costs)
        if value < costs[worst] or attempt < len(swarm):
            worst = attempt if attempt < len(swarm) else worst
            costs[worst] = value if value < math.inf else math.inf
            copy(trial, swarm[worst])
    copy(swarm[index_of_least(costs)], out)


@kernel
def ask(state: BayesState, context: Context, out: Floats) -> int:
    now, known = state.scalars[0], archives.count(state.archive)
    if now.idle >= now.patience:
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
            propose(state, context, out[i])
            describe(state, context, out[i])
            await_point(state)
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
    patience: int | None = None  # end after this many evaluations without a real gain

    name = "bayes"
    ask = staticmethod(ask)
    tell = staticmethod(tell)

    def largest_batch(self, task: Task) -> int:
        return task.parallel

    def start(self, task: Task) -> BayesState:
        d, domain = task.dimensions, task.domain
        mixed = is_mixed(domain)
        first = d + 4
        if mixed:
            first = max(min(int(0.7 * first), (task.max_evals or 3 * first) // 3), 3)
        rng = np.random.default_rng(task.seed)
        strata = rng.permuted(np.tile(np.arange(first), (d, 1)), axis=1).T + rng.random((first, d))
        design = domain.lower + strata / first * (domain.upper - domain.lower)  # a Latin hypercube
        return BayesState(
            gp=process.new_process(
                _MOST_POINTS + _MOST_AWAITED,
                task.unordered.astype(float),
                length=(0.35 if mixed else 0.5) * math.sqrt(d),
                length_weight=1,
                trend=-2,
                noise=-14 if mixed else -8,
            ),
            archive=archives.new_archive(task, 512, afresh=self.afresh),
            design=np.ascontiguousarray(design),
            awaited=np.zeros((_MOST_AWAITED, d)),
            swarm=np.zeros((8, d)),
            swarm_costs=np.zeros(8),
            trial=np.zeros(d),
            point=np.zeros(len(domain.parameters)),
            features=np.zeros(d),
            best_features=np.zeros(d),
            scalars=scalars(
                designed=0,
                awaited=0,
                fitted=False,
                stale=True,
                incumbent=0.0,
                idle=0,
                start=math.inf,  # the best score of the design
                mark=math.inf,  # and that at the last real gain
                patience=self.patience or 2**62,
            ),
        )
