"""A Gaussian process with warped values, for the methods that search a model.

The covariance is a Matérn-like term with a length for each feature, plus a quadratic trend, plus
noise. Its parameters climb the marginal likelihood a little at each fit, by Rprop.
"""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Records, clip, dot, scalars
from .jit import kernel, summing_kernel
from .linear import cholesky, cholesky_row, invert, solve_lower, solve_upper
from .method import INFEASIBLE

TREND, NOISE = -2, -1  # where they stand among the parameters, after the lengths
_WARPS = (1e6, 3.0, 0.5, 0.1, 0.02)  # from linear to logarithmic
_PESSIMISM = 0.5  # Far from the data, the model expects this many deviations worse than the mean.


class Process(NamedTuple):
    features: Floats  # one column for each point
    scores: Floats
    unordered: Floats  # 1 for a feature whose values are only equal or different
    parameters: Floats  # logarithms
    prior: Floats  # rows: mean, weight, least and greatest
    rprop: Floats  # rows: step, last slope
    precisions: Floats  # 1 / length²
    warped: Floats
    weights: Floats  # K⁻¹·warped
    covariance: Floats
    factor: Floats
    inverse: Floats
    scratch: Floats  # rows: distances, products, two more, and a point
    scalars: Records


def new_process(
    capacity: int,
    unordered: Floats,
    *,
    length: float,
    length_weight: float,
    trend: float,
    noise: float,
) -> Process:
    """The prior's centres are `length`, and the logarithms `trend` and `noise`."""
    d = len(unordered)
    prior = np.array(
        [[math.log(length), length_weight, math.log(length) - 5, math.log(length) + 4]] * d
        + [[trend, 0.02, -12, 14], [noise, 0.03, -22, 1]]
    ).T.copy()
    prior[0, :d] += math.log(2) * unordered  # Categories tend to be more alike than not.
    return Process(
        features=np.zeros((d, capacity)),
        scores=np.zeros(capacity),
        unordered=unordered,
        parameters=prior[0].copy(),
        prior=prior,
        rprop=np.array([[0.2] * (d + 2), [0.0] * (d + 2)]),
        precisions=np.zeros(d),
        warped=np.zeros(capacity),
        weights=np.zeros(capacity),
        covariance=np.zeros((capacity, capacity)),
        factor=np.zeros((capacity, capacity)),
        inverse=np.zeros((capacity, capacity)),
        scratch=np.zeros((5, max(capacity, d + 2))),
        scalars=scalars(size=0, trend=0.0, noise=0.0, variance=1.0, warp=0),
    )


@kernel
def correlation(distance2: float) -> tuple[float, float]:
    """Matérn 5/2 averaged over gamma-distributed lengths, and its slope in `distance2`.

    The average is rational, so that a loop over it vectorises.
    """
    t = 1 / (1 + math.sqrt(5 * distance2) / 8)
    t8 = ((t * t) * (t * t)) * ((t * t) * (t * t))
    return t8 * (1 + 8 * (1 - t) + 24 * (1 - t) ** 2), -15 / 16 * t8 * t * t * (1 + 10 * (1 - t))


@summing_kernel
def compare(gp: Process, x: Floats, n: int) -> None:
    """Put x's scaled squared distances to the first n points, and its trend terms, in scratch."""
    distances, products = gp.scratch[0, :n], gp.scratch[1, :n]
    distances[:], products[:] = 0.0, 1.0
    for j in range(len(x)):
        column, cap = gp.features[j], 1.0 if gp.unordered[j] else math.inf
        x_j, precision, slope = x[j], gp.precisions[j], x[j] * (1 - gp.unordered[j]) / len(x)
        for i in range(n):
            gap = (column[i] - x_j) ** 2
            distances[i] += precision * (gap if gap < cap else cap)
            products[i] += slope * column[i]


@summing_kernel
def covariances(gp: Process, x: Floats, out: Floats) -> None:
    """Of x with the first points, as many as `out` holds."""
    compare(gp, x, len(out))
    distances, products, trend = gp.scratch[0], gp.scratch[1], gp.scalars[0].trend
    for i in range(len(out)):
        out[i] = correlation(distances[i])[0] + trend * products[i] ** 2


@kernel
def set_point(gp: Process, i: int, x: Floats, score: float) -> None:
    gp.scores[i] = score
    for j in range(len(x)):
        gp.features[j, i] = x[j]


@kernel
def load(gp: Process, i: int) -> None:
    """Copy point i's features to the last row of scratch."""
    for j in range(len(gp.features)):
        gp.scratch[4, j] = gp.features[j, i]


@kernel
def fill_row(gp: Process, i: int) -> None:
    load(gp, i)
    covariances(gp, gp.scratch[4, : len(gp.features)], gp.covariance[i, : i + 1])
    gp.covariance[i, i] += gp.scalars[0].noise + 1e-13 * gp.covariance[i, i]


@kernel
def knee_of(values: Floats) -> float:
    """The least positive value that is among the worst third, or 1."""
    knee = 1.0
    for value in values:
        better = 0
        for other in values:
            better += other < value
        if better >= 0.65 * len(values) and 0 < value < knee:
            knee = value
    return knee


@kernel
def warp(gp: Process, softness: float, saturate: bool) -> float:
    """Standardise log(score - least + offset), and return the logarithm of that map's Jacobian.

    Infeasible points come after the feasible ones in their order, and failures last. With
    `saturate`, bad scores level off first, so that how bad they are takes little of the model.
    """
    n, scores, warped = gp.scalars[0].size, gp.scores, gp.warped
    least, greatest = math.inf, -math.inf
    for i in range(n):
        if scores[i] < INFEASIBLE:
            least, greatest = min(least, scores[i]), max(greatest, scores[i])
    span = greatest - least if greatest > least else 1.0
    typical, mean, square, jacobian = 0.0, 0.0, 0.0, 0.0
    for i in range(n):
        if scores[i] < INFEASIBLE:
            warped[i] = (scores[i] - least) / span
        else:
            warped[i] = 1.0
            for k in range(n):
                warped[i] += (INFEASIBLE <= scores[k] < scores[i]) / n
        typical += warped[i] ** 0.25 / n
    scale = knee_of(warped[:n]) if saturate else typical**4
    offset = softness * scale + 1e-300
    for i in range(n):
        if saturate:
            squeeze = scale / (scale + warped[i])
            warped[i] *= squeeze
            jacobian += 2 * math.log(squeeze)
        warped[i] = math.log1p(warped[i] / offset)
        jacobian -= warped[i] + math.log(offset)
        mean, square = mean + warped[i] / n, square + warped[i] ** 2 / n
    deviation = math.sqrt(square - mean**2) if square > mean**2 else 1.0
    for i in range(n):
        warped[i] = (warped[i] - mean) / deviation - _PESSIMISM
    return float(jacobian - n * math.log(deviation))


@kernel
def fit(gp: Process, n: int, saturate: bool) -> None:
    """Condition on the first n features and scores, under the likeliest nearby warp."""
    now = gp.scalars[0]
    now.size, now.trend = n, math.exp(gp.parameters[TREND])
    for j in range(len(gp.precisions)):
        gp.precisions[j] = math.exp(-2 * gp.parameters[j])
    while True:
        now.noise = math.exp(gp.parameters[NOISE])
        for i in range(n):
            fill_row(gp, i)
        if cholesky(gp.covariance, gp.factor, n) or gp.parameters[NOISE] > 50:
            break
        gp.parameters[NOISE] += 2
    weights, best = gp.weights[:n], -math.inf
    for k in range(max(now.warp - 1, 0), min(now.warp + 2, len(_WARPS))):
        jacobian = warp(gp, _WARPS[k], saturate)
        solve_lower(gp.factor, gp.warped, weights)
        likelihood = jacobian - 0.5 * n * math.log(dot(weights, weights) + 1e-300)
        if likelihood > best:
            best, now.warp = likelihood, k
    warp(gp, _WARPS[now.warp], saturate)
    solve_lower(gp.factor, gp.warped, weights)
    now.variance = dot(weights, weights) / n + 1e-30
    solve_upper(gp.factor, weights)


@summing_kernel
def learn(gp: Process) -> None:
    """Take one step up the likelihood of the last fit. The next `fit` uses the new parameters."""
    now, d = gp.scalars[0], len(gp.features)
    invert(gp.factor, gp.inverse, now.size)
    slopes, pulls = gp.scratch[2, : d + 2], gp.scratch[3]
    slopes[:] = 0.0
    for i in range(now.size):
        load(gp, i)
        compare(gp, gp.scratch[4, :d], i + 1)
        distances, products, inverse, trend = gp.scratch[0], gp.scratch[1], gp.inverse[i], 0.0
        share = gp.weights[i] / now.variance
        for k in range(i + 1):
            pull = share * gp.weights[k] - inverse[k]
            trend += pull * products[k] ** 2
            pulls[k] = pull * correlation(distances[k])[1]
        own = share * gp.weights[i] - inverse[i]
        slopes[TREND] += now.trend * (trend - 0.5 * own * products[i] ** 2)
        slopes[NOISE] += 0.5 * own * now.noise
        for j in range(d):
            column, cap, total = gp.features[j], 1.0 if gp.unordered[j] else math.inf, 0.0
            for k in range(i):
                gap = (column[k] - column[i]) ** 2
                total += pulls[k] * (gap if gap < cap else cap)
            slopes[j] -= 2 * gp.precisions[j] * total
    for j in range(d + 2):
        slope = slopes[j] - gp.prior[1, j] * (gp.parameters[j] - gp.prior[0, j])
        step = clip(
            gp.rprop[0, j] * (1.3 if slope * gp.rprop[1, j] > 0 else 0.5),
            0.03,
            0.4 if j < d else 1.5,
        )
        gp.rprop[0, j], gp.rprop[1, j] = step, slope
        gp.parameters[j] = clip(
            gp.parameters[j] + math.copysign(step, slope), gp.prior[2, j], gp.prior[3, j]
        )


@kernel
def train(gp: Process, n: int, lessons: int, saturate: bool) -> None:
    """Fit to the first n features and scores, after so many steps up the likelihood."""
    for lesson in range(lessons + 1):
        fit(gp, n, saturate)
        if lesson < lessons:
            learn(gp)


@kernel
def mean_at(gp: Process, x: Floats) -> float:
    """The predicted warped score."""
    row = gp.scratch[2, : gp.scalars[0].size]
    covariances(gp, x, row)
    return dot(row, gp.weights)


@kernel
def predict(gp: Process, x: Floats) -> tuple[float, float]:
    """The mean and the standard deviation."""
    now, mean, own = gp.scalars[0], mean_at(gp, x), 1.0
    solved = gp.scratch[3, : now.size]
    solve_lower(gp.factor, gp.scratch[2], solved)
    for j in range(len(x)):
        own += (1 - gp.unordered[j]) * x[j] ** 2 / len(x)
    left = 1 + now.trend * own**2 - dot(solved, solved)
    return mean, math.sqrt(now.variance * max(left, 1e-14))


@kernel
def assume(gp: Process, x: Floats) -> None:
    """Add a point whose score is awaited. The mean stays, and the uncertainty there goes."""
    now = gp.scalars[0]
    if now.size < len(gp.scores):
        set_point(gp, now.size, x, math.inf)
        fill_row(gp, now.size)
        gp.weights[now.size] = 0.0
        now.size += cholesky_row(gp.covariance, gp.factor, now.size)
