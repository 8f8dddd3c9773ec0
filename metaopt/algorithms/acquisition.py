"""Searching a Gaussian process for the point that is most worth evaluating.

The model sees what the objective sees: discrete parameters on their levels, categories as equal or
different, and inactive parameters not at all.

Mixed spaces mostly come from tuning, where losses have plateaus and many shallow basins. There a
young search wants large gains and untried categories, and a mature one often stays close to home.
"""

import math
from typing import NamedTuple

import numpy as np

from . import gaussian_process as process
from .arrays import Floats, Records, clip, copy, index_of_greatest, index_of_least, scalars
from .domain import Domain, coordinate_of, decode, is_mixed
from .jit import kernel
from .method import Context, Task
from .operators import within
from .rng import below, normal, uniform

_MODEL_EVALUATIONS = 300
# In mixed spaces:
_MARGIN = 0.25  # by which a gain must beat the best at first, in deviations of the scores
_NOVELTY = 1.6  # the logarithm of how much more a gain is worth with a category never tried
_DETOUR = 0.25  # and of how much less, for each squared unit that a number moves from the best


class Description(NamedTuple):
    point: Floats
    features: Floats  # from -1 to 1, or a category's index


class Acquisition(NamedTuple):
    swarm: Floats
    costs: Floats
    trial: Floats
    candidate: Description
    home: Floats  # the best position so far
    best: Description  # of it
    scalars: Records


def new_acquisition(task: Task) -> Acquisition:
    d, parameters = task.dimensions, len(task.domain.parameters)
    return Acquisition(
        swarm=np.zeros((8, d)),
        costs=np.zeros(8),
        trial=np.zeros(d),
        candidate=Description(np.zeros(parameters), np.zeros(d)),
        home=np.zeros(d),
        best=Description(np.zeros(parameters), np.zeros(d)),
        scalars=scalars(incumbent=0.0),  # the best warped score, as the model sees it
    )


@kernel
def describe(domain: Domain, position: Floats, out: Description) -> None:
    decode(domain, position, out.point)
    for k in range(len(out.point)):
        parameter, value = domain.parameters[k], out.point[k]
        j = parameter.axis
        if j < 0:
            continue
        if math.isnan(value):
            out.features[j] = -1.0 if parameter.unordered else 0.0
        elif parameter.unordered:
            out.features[j] = value
        else:
            low, high = domain.lower[j], domain.upper[j]
            out.features[j] = 2 * ((coordinate_of(parameter, value) - low) / (high - low)) - 1


@kernel
def log_expected_gain(gp: process.Process, features: Floats, goal: float) -> float:
    mean, deviation = process.predict(gp, features)
    z: float = (goal - mean) / deviation
    if z < -6:
        return -(0.5 * z * z + math.log(math.sqrt(2 * math.pi) * (z * z + 3) / deviation))
    gain = z * 0.5 * math.erfc(-z / math.sqrt(2)) + math.exp(-0.5 * z * z) / math.sqrt(2 * math.pi)
    return math.log(deviation * gain)


@kernel
def appeal(search: Acquisition, gp: process.Process, domain: Domain) -> float:
    """What the expected gain leaves out: a new category opens a basin, and a long way is risky."""
    candidate, best, total = search.candidate, search.best, 0.0
    for k in range(len(candidate.point)):
        j = domain.parameters[k].axis
        if j < 0 or math.isnan(candidate.point[k]):
            continue
        if gp.unordered[j]:
            tried = 0
            for i in range(gp.scalars[0].size):
                tried += gp.features[j, i] == candidate.features[j]
            total += _NOVELTY / (1 + tried)
        elif not math.isnan(best.point[k]):
            total -= _DETOUR * (candidate.features[j] - best.features[j]) ** 2
    return total


@kernel
def vary(context: Context, unordered: Floats, position: Floats, step: float) -> None:
    """Move some coordinates by about `step` of the box; a category is drawn afresh."""
    d, rng = len(position), context.rng
    share, forced = uniform(rng) ** 2, below(rng, d)
    for j in range(d):
        if j == forced or uniform(rng) < share:
            width = context.domain.upper[j] - context.domain.lower[j]
            if unordered[j]:
                position[j] = within(context, j, uniform(rng))
            else:
                position[j] += step * width * normal(rng)


@kernel
def draw_trial(search: Acquisition, context: Context, unordered: Floats, attempt: int) -> None:
    """At first near the best evaluation or at random, and then near the swarm's leader."""
    rng, swarm, trial = context.rng, search.swarm, search.trial
    if attempt < _MODEL_EVALUATIONS // 3:
        copy(search.home, trial)
        if uniform(rng) < 0.3:
            for j in range(len(trial)):
                trial[j] = within(context, j, uniform(rng))
        else:
            vary(context, unordered, trial, 0.5 * 0.01 ** uniform(rng))
        return
    copy(swarm[index_of_least(search.costs)], trial)
    if attempt % 2:
        vary(context, unordered, trial, 0.2 * 0.005 ** uniform(rng))
    else:
        a, b = swarm[below(rng, len(swarm))], swarm[below(rng, len(swarm))]
        f = 0.4 + uniform(rng)  # a differential step, which follows ridges
        for j in range(len(trial)):
            trial[j] += f * (a[j] - b[j]) * (1 - unordered[j])


@kernel
def propose(
    search: Acquisition, gp: process.Process, context: Context, maturity: float, out: Floats
) -> None:
    """The best position that a small swarm finds. `maturity` runs from 0 to 1."""
    domain, swarm, costs, trial = context.domain, search.swarm, search.costs, search.trial
    lower, upper, mixed = domain.lower, domain.upper, is_mixed(domain)
    local = mixed and uniform(context.rng) < maturity - 0.4
    radius = 0.13 * 0.17 ** uniform(context.rng) if local else 0.0
    margin = _MARGIN * (1 - maturity / 2) if mixed and not local else 0.0
    goal = search.scalars[0].incumbent - margin
    costs[:] = math.inf
    for attempt in range(_MODEL_EVALUATIONS):
        draw_trial(search, context, gp.unordered, attempt)
        for j in range(len(trial)):
            if mixed and not local:  # Uncertainty alone would draw it to the walls.
                trial[j] = 2 * clip(trial[j], lower[j], upper[j]) - trial[j]
            if local and not gp.unordered[j]:
                reach = radius * (upper[j] - lower[j])
                trial[j] = clip(trial[j], search.home[j] - reach, search.home[j] + reach)
            trial[j] = clip(trial[j], lower[j], upper[j])
        describe(domain, trial, search.candidate)
        cost = -log_expected_gain(gp, search.candidate.features, goal)
        if mixed:
            cost -= appeal(search, gp, domain)
        worst = attempt if attempt < len(swarm) else index_of_greatest(costs)
        if attempt < len(swarm) or cost < costs[worst]:
            costs[worst] = cost if cost < math.inf else math.inf
            copy(trial, swarm[worst])
    copy(swarm[index_of_least(costs)], out)
