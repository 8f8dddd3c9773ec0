"""A Gaussian process with warped values, for the methods that search a model.

The covariance is a Matérn-like term with a length for each feature, plus a quadratic trend, plus
noise. A feature may be bent, so that one end of it is finer than the other (after the input warping
of Snoek, Swersky, Zemel and Adams 2014). The parameters climb the marginal likelihood a little at
each fit, by Rprop.
"""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Records, clip, dot, scalars
from .jit import kernel, summing_kernel
from .linear import cholesky, cholesky_row, invert, solve_lower, solve_upper
from .method import INFEASIBLE

TREND, NOISE = -2, -1  # where they stand among the parameters, after the lengths and any bends
_WARPS = (1e6, 3.0, 0.5, 0.1, 0.02)  # from linear to logarithmic
# Far from the data, the model expects this many deviations worse than the mean.
_PESSIMISM, _SATURATED_PESSIMISM = 0.5, 1.35


class Prior(NamedTuple):
    """Centres, and the weights (1 / variance) that hold the parameters' logarithms to them."""

    length: float  # over the root of the number of features
    length_weight: float
    trend: float  # a logarithm, like `noise`
    noise: float
    trend_weight: float = 0.02
    bends: bool = False


class Process(NamedTuple):
    features: Floats  # one column for each point
    scores: Floats
    unordered: Floats  # 1 for a feature whose values are only equal or different
    parameters: Floats  # logarithms, except for the bends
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


def new_process(capacity: int, unordered: Floats, belief: Prior) -> Process:
    d = len(unordered)
    length = math.log(belief.length * math.sqrt(d))
    prior = np.array(
        [[length, belief.length_weight, length - 5, length + 4]] * d
        + [[0, 4.5, -ordered, ordered] for ordered in 1 - unordered if belief.bends]
        + [[belief.trend, belief.trend_weight, -12, 14], [belief.noise, 0.03, -22, 1]]
    ).T.copy()
    prior[0, :d] += math.log(2) * unordered  # Categories tend to be more alike than not.
    count = prior.shape[1]
    return Process(
        features=np.zeros((d, capacity)),
        scores=np.zeros(capacity),
        unordered=unordered,
        parameters=prior[0].copy(),
        prior=prior,
        rprop=np.array([[0.2] * count, [0.0] * count]),
        precisions=np.zeros(d),
        warped=np.zeros(capacity),
        weights=np.zeros(capacity),
        covariance=np.zeros((capacity, capacity)),
        factor=np.zeros((capacity, capacity)),
        inverse=np.zeros((capacity, capacity)),
        scratch=np.zeros((5, max(capacity, count))),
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


@kernel
def is_bent(gp: Process) -> bool:
    return len(gp.parameters) > len(gp.features) + 2


@kernel
def bend_of(gp: Process, j: int) -> float:
    return gp.parameters[len(gp.features) + j] if is_bent(gp) else 0.0


@kernel
def bent_gap(a: float, b: float, bend: float) -> float:
    """a - b, once each x of them has become x - bend·x²/2."""
    return (a - b) * (1 - 0.5 * bend * (a + b))


@summing_kernel
def compare(gp: Process, x: Floats, n: int) -> None:
    """Put x's scaled squared distances to the first n points, and its trend terms, in scratch."""
    distances, products = gp.scratch[0, :n], gp.scratch[1, :n]
    distances[:], products[:] = 0.0, 1.0
    for j in range(len(x)):
        column, cap = gp.features[j], 1.0 if gp.unordered[j] else math.inf
        x_j, precision, slope = x[j], gp.precisions[j], x[j] * (1 - gp.unordered[j]) / len(x)
        bend = bend_of(gp, j)
        for i in range(n):
            gap = bent_gap(column[i], x_j, bend) ** 2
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
def normalise(scores: Floats, out: Floats) -> float:
    """Scale the feasible scores from 0 to 1, and return a typical one.

    Infeasible points come after them in their order, and failures last.
    """
    n, least, greatest = len(out), math.inf, -math.inf
    for i in range(n):
        if scores[i] < INFEASIBLE:
            least, greatest = min(least, scores[i]), max(greatest, scores[i])
    span, typical = greatest - least if greatest > least else 1.0, 0.0
    for i in range(n):
        if scores[i] < INFEASIBLE:
            out[i] = (scores[i] - least) / span
        else:
            out[i] = 1.0
            for k in range(n):
                out[i] += (INFEASIBLE <= scores[k] < scores[i]) / n
        typical += out[i] ** 0.25 / n
    return float(typical**4)


@kernel
def warp(values: Floats, scale: float, softness: float, saturate: bool, warped: Floats) -> float:
    """Standardise log(value + softness·scale), and return the logarithm of that map's Jacobian.

    With `saturate`, values level off beyond `scale` first, so that how bad the bad ones are takes
    little of the model.
    """
    n, offset = len(values), softness * scale + 1e-300
    mean, square, jacobian = 0.0, 0.0, 0.0
    for i in range(n):
        squeeze = scale / (scale + values[i]) if saturate else 1.0
        warped[i] = math.log1p(values[i] * squeeze / offset)
        jacobian += 2 * math.log(squeeze) - (warped[i] + math.log(offset))
        mean, square = mean + warped[i] / n, square + warped[i] ** 2 / n
    deviation = math.sqrt(square - mean**2) if square > mean**2 else 1.0
    pessimism = _SATURATED_PESSIMISM if saturate else _PESSIMISM
    for i in range(n):
        warped[i] = (warped[i] - mean) / deviation - pessimism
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
    weights, values, best = gp.weights[:n], gp.scratch[2, :n], -math.inf
    typical = normalise(gp.scores, values)
    scale = knee_of(values) if saturate else typical
    for k in range(max(now.warp - 1, 0), min(now.warp + 2, len(_WARPS))):
        jacobian = warp(values, scale, _WARPS[k], saturate, gp.warped)
        solve_lower(gp.factor, gp.warped, weights)
        likelihood = jacobian - 0.5 * n * math.log(dot(weights, weights) + 1e-300)
        if likelihood > best:
            best, now.warp = likelihood, k
    warp(values, scale, _WARPS[now.warp], saturate, gp.warped)
    solve_lower(gp.factor, gp.warped, weights)
    now.variance = dot(weights, weights) / n + 1e-30
    solve_upper(gp.factor, weights)


@summing_kernel
def learn(gp: Process) -> None:
    """Take one step up the likelihood of the last fit. The next `fit` uses the new parameters."""
    now, d = gp.scalars[0], len(gp.features)
    invert(gp.factor, gp.inverse, now.size)
    slopes, pulls = gp.scratch[2, : len(gp.parameters)], gp.scratch[3]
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
            bend, twist = bend_of(gp, j), 0.0
            for k in range(i):
                gap = bent_gap(column[k], column[i], bend)
                total += pulls[k] * (gap**2 if gap**2 < cap else cap)
                twist += pulls[k] * gap * (column[k] ** 2 - column[i] ** 2)
            slopes[j] -= 2 * gp.precisions[j] * total
            if is_bent(gp):
                slopes[d + j] -= gp.precisions[j] * twist
    climb(gp, slopes)


@kernel
def climb(gp: Process, slopes: Floats) -> None:
    """One step of Rprop, along the likelihood's slopes and the prior's."""
    d = len(gp.features)
    for j in range(len(slopes)):
        slope = slopes[j] - gp.prior[1, j] * (gp.parameters[j] - gp.prior[0, j])
        longest = 0.4 if j < d else 0.2 if j < len(slopes) - 2 else 1.5
        step = clip(gp.rprop[0, j] * (1.3 if slope * gp.rprop[1, j] > 0 else 0.5), 0.03, longest)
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
