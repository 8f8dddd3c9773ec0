"""One run of active CMA-ES. Symbols and equation numbers are those of Hansen's tutorial (2016).

Departures: the Cholesky factor A of C stands in for C^½ (Krause, Arbonès and Igel 2016), and in
many dimensions C is diagonal (Ros and Hansen 2008). A sample outside the box is repaired, and a
point that is not the one sampled enters with a clipped length and no negative weight (Hansen 2011).
C learns up to four times as fast as the tutorial's, which large populations can afford.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .arrays import Floats, Ints, Records, dot, scalars, sort_by
from .jit import kernel
from .linear import add_scaled, cholesky, solve_lower
from .method import Context, Method, Task
from .rng import normal, uniform

MOST_DIMENSIONS_FOR_FULL_COVARIANCE = 150


class CMAState(NamedTuple):
    mean: Floats
    width: Floats  # of the box; steps are measured in it
    covariance: Floats  # C's lower triangle, or its diagonal as one column
    factor: Floats  # A, in the same form
    p_sigma: Floats
    p_c: Floats
    least_deviation: Floats  # keeps a discrete parameter from freezing on one level
    weights: Floats
    sampled: Floats  # before repair
    y: Floats
    z: Floats
    by_axis: Floats  # scratch: y transposed, and two rows more
    order: Ints
    scalars: Records


@kernel
def is_diagonal(state: CMAState) -> bool:
    return bool(state.factor.shape[1] == 1)


@kernel
def repair(context: Context, axis: int, x: float) -> float:
    """Mirror `x` into the box, or now and then put it on the wall, where optima often are."""
    low, high = context.domain.lower[axis], context.domain.upper[axis]
    wall: float = low if x < low else high
    return wall if uniform(context.rng) < 0.1 else min(max(2 * wall - x, low), high)


@kernel
def sample(state: CMAState, context: Context, out: Floats) -> int:
    """Eqs. 38 to 40."""
    sigma, lower, upper = state.scalars[0].sigma, context.domain.lower, context.domain.upper
    for i in range(len(state.z)):
        z, y, x, outside = state.z[i], state.y[i], state.sampled[i], 0
        for j in range(len(z)):
            z[j] = normal(context.rng)
        for j in range(len(z)):
            y[j] = state.factor[j, 0] * z[j] if is_diagonal(state) else dot(state.factor[j], z)
        for j in range(len(z)):
            x[j] = state.mean[j] + sigma * state.width[j] * y[j]
            out[i, j] = x[j]
            outside += (x[j] < lower[j]) | (x[j] > upper[j])
        for j in range(len(z) if outside else 0):
            if not lower[j] <= x[j] <= upper[j]:
                out[i, j] = repair(context, j, x[j])
    return len(state.z)


@kernel
def whiten(state: CMAState, position: Floats, y: Floats, z: Floats) -> None:
    """The step y that leads to `position`, and the standard normal z that would give it."""
    for j in range(len(y)):
        y[j] = (position[j] - state.mean[j]) / (state.scalars[0].sigma * state.width[j])
    if is_diagonal(state):
        for j in range(len(y)):
            z[j] = y[j] / state.factor[j, 0]
    else:
        solve_lower(state.factor, y, z)


@kernel
def adopt(state: CMAState, i: int, position: Floats) -> bool:
    """Make sample i the step to `position`, and return whether it was another one."""
    y, z, d = state.y[i], state.z[i], len(position)
    differences = 0
    for j in range(d):
        differences += position[j] != state.sampled[i, j]
    if differences:
        whiten(state, position, y, z)
        shrink = min((math.sqrt(d) + 2 * d / (d + 2)) / math.sqrt(dot(z, z)), 1.0)
        for j in range(d):
            y[j], z[j] = shrink * y[j], shrink * z[j]
    return differences > 0


@kernel
def update(state: CMAState, positions: Floats, scores: Floats) -> None:
    """Move the distribution towards the better positions (eqs. 41 to 47)."""
    now, d = state.scalars[0], len(state.mean)
    sort_by(scores, state.order)
    for j in range(d):
        state.p_sigma[j] *= 1 - now.c_sigma
        state.p_c[j] *= 1 - now.c_c
    weights, total = state.by_axis[d], 0.0  # by sample, as they enter C
    for rank in range(len(scores)):
        i, w = state.order[rank], state.weights[rank]
        replaced = adopt(state, i, positions[i])
        if w > 0:
            gain = math.sqrt(now.c_sigma * (2 - now.c_sigma) * now.mu_eff)
            add_scaled(state.p_sigma, gain * w, state.z[i])
        elif replaced:
            w = 0.0
        total += w
        weights[i] = w if w >= 0 else w * d / dot(state.z[i], state.z[i])  # eq. 46
    now.generation += 1
    length = math.sqrt(dot(state.p_sigma, state.p_sigma)) / now.expected_length
    warm = math.sqrt(1 - (1 - now.c_sigma) ** (2.0 * now.generation))
    h_sigma = length < (1.4 + 2 / (d + 1)) * warm
    for j in range(d):
        y_w = 0.0
        for i in range(len(scores)):
            state.by_axis[j, i] = state.y[i, j]
            y_w += max(weights[i], 0.0) * state.y[i, j]
        state.mean[j] += now.sigma * state.width[j] * y_w
        state.p_c[j] += h_sigma * math.sqrt(now.c_c * (2 - now.c_c) * now.mu_eff) * y_w
    now.sigma *= math.exp(min(now.c_sigma / now.d_sigma * (length - 1), 1.0))
    stalled = (not h_sigma) * now.c_c * (2 - now.c_c)
    update_covariance(state, 1 + now.c_1 * (stalled - 1) - now.c_mu * total)


@kernel
def update_covariance(state: CMAState, decay: float) -> None:
    now, d, c, p_c = state.scalars[0], len(state.mean), state.covariance, state.p_c
    weights, weighted, widest = state.by_axis[d], state.by_axis[d + 1], 0.0
    for j in range(d):
        for i in range(len(weights)):
            weighted[i] = now.c_mu * weights[i] * state.by_axis[j, i]
        first = j if is_diagonal(state) else 0
        for k in range(first, j + 1):
            gain = now.c_1 * p_c[j] * p_c[k] + dot(weighted, state.by_axis[k])
            c[j, k - first] = decay * c[j, k - first] + gain
        c[j, j - first] = max(c[j, j - first], (state.least_deviation[j] / now.sigma) ** 2)
        widest = max(widest, c[j, j - first])
        if is_diagonal(state):
            state.factor[j, 0] = math.sqrt(c[j, 0])
    now.sigma = min(now.sigma, 0.6 / math.sqrt(widest))  # Any wider, and repair is all there is.
    now.converged |= not now.sigma * math.sqrt(widest) > 1e-30
    if not is_diagonal(state) and now.generation % now.factor_every == 0:
        now.converged |= not cholesky(c, state.factor, d)


@kernel
def check_progress(state: CMAState, best: float, typical: float) -> None:
    """End a run that has converged, is stuck, or is settling where it cannot beat its rival.

    `typical` is a score from the worse half of the generation.
    """
    now = state.scalars[0]
    spread = typical - best if typical > best else 0.0
    hopeless = 50 * spread < best - now.rival
    now.calm = now.calm + 1 if hopeless or spread <= 1e-13 * abs(best) else 0
    now.idle = 0 if typical < now.best_typical else now.idle + 1
    now.best_typical = min(now.best_typical, typical)
    now.converged |= now.calm >= 5 or now.idle > now.patience


@kernel
def ask(state: CMAState, context: Context, out: Floats) -> int:
    return 0 if state.scalars[0].converged else sample(state, context, out)


@kernel
def tell(state: CMAState, context: Context, positions: Floats, scores: Floats) -> bool:
    update(state, positions, scores)
    check_progress(state, scores[state.order[0]], scores[state.order[len(scores) * 3 // 4]])
    return True


def learnt_shape(state: CMAState) -> Floats | None:
    steps = state.scalars["sigma"][0] * state.factor
    if is_diagonal(state) or not (np.isfinite(steps).all() and steps.diagonal().min() > 1e-100):
        return None
    shape: Floats = np.einsum("ik,jk->ij", steps, steps)  # Not BLAS, whose threads change digits.
    return shape


def default_population(dimensions: int) -> int:
    return 4 + int(3 * math.log(dimensions))


@functools.lru_cache(maxsize=16)
def default_parameters(d: int, n: int) -> tuple[Floats, dict[str, float]]:
    """The weights and the constants of the tutorial's table 1, for n samples in d dimensions."""
    raw = math.log((n + 1) / 2) - np.log(np.arange(1, n + 1))
    good, bad = raw[: n // 2], raw[n // 2 :]
    mu_eff, mu_eff_bad = (float(w.sum() ** 2 / (w @ w)) for w in (good, bad))
    diagonal = d > MOST_DIMENSIONS_FOR_FULL_COVARIANCE
    speed = (d + 2) / 3 if diagonal else 1 + min(d / 10, n / 30, 3)
    c_1 = speed * 2 / ((d + 1.3) ** 2 + mu_eff)
    c_mu = min(1 - c_1, speed * 2 * (mu_eff - 1.75 + 1 / mu_eff) / ((d + 2) ** 2 + mu_eff))
    c_sigma = (mu_eff + 2) / (d + mu_eff + 5)
    bad_total = min(
        1 + c_1 / c_mu, 1 + 2 * mu_eff_bad / (mu_eff + 2), (1 - c_1 - c_mu) / (d * c_mu)
    )
    return np.concatenate([good / good.sum(), bad_total * bad / -bad.sum()]), {
        "mu_eff": mu_eff,
        "c_sigma": c_sigma,
        "d_sigma": 1 + c_sigma + 2 * max(0.0, math.sqrt((mu_eff - 1) / (d + 1)) - 1),
        "c_c": (4 + mu_eff / d) / (d + 4 + 2 * mu_eff / d),
        "c_1": c_1,
        "c_mu": c_mu,
        "expected_length": math.sqrt(d) * (1 - 1 / (4 * d) + 1 / (21 * d * d)),
        "factor_every": max(int(0.5 / (d * (c_1 + c_mu))), 1),
    }


@dataclass(frozen=True)
class CMARun(Method):
    """One run of CMA-ES from the task's first starting point, until it converges."""

    pop_size: int = 12
    sigma: float = 0.25  # as a share of the box
    competes: bool = False  # give up when it cannot beat the task's best
    resume: bool = False  # begin with the task's shape, if it has one

    name = "cmaes"
    ask: ClassVar[Callable[..., int]] = staticmethod(ask)
    tell: ClassVar[Callable[..., bool]] = staticmethod(tell)

    def largest_batch(self, task: Task) -> int:
        return self.pop_size

    def start(self, task: Task) -> tuple[Any, ...]:
        return self.distribution(task)

    def shape(self, state: Any) -> Floats | None:
        return learnt_shape(state)

    def distribution(self, task: Task) -> CMAState:
        d, n = task.dimensions, self.pop_size
        diagonal = d > MOST_DIMENSIONS_FOR_FULL_COVARIANCE
        weights, constants = default_parameters(d, n)
        levels, least = task.levels.tolist(), min(0.2, constants["mu_eff"] / d)
        sigma, covariance = self.sigma, np.ones((d, 1)) if diagonal else np.eye(d)
        factor: Floats = covariance.copy()
        if self.resume and task.shape is not None and not diagonal:
            sigma = math.sqrt(task.shape.diagonal().max())
            covariance = task.shape / sigma**2 + 1e-12 * covariance
            factor = np.asarray(np.linalg.cholesky(covariance), order="C")
        return CMAState(
            mean=task.starts[0].copy() if len(task.starts) else task.random_position(),
            width=task.domain.upper - task.domain.lower,
            covariance=covariance,
            factor=factor,
            p_sigma=np.zeros(d),
            p_c=np.zeros(d),
            least_deviation=np.array([least / count if count else 0.0 for count in levels]),
            weights=weights.copy(),
            sampled=np.zeros((n, d)),
            y=np.zeros((n, d)),
            z=np.zeros((n, d)),
            by_axis=np.zeros((d + 2, n)),
            order=np.arange(n),
            scalars=scalars(
                sigma=float(sigma),
                **constants,
                rival=task.best_score if self.competes else math.inf,
                patience=60 + 30 * d // n,
                generation=0,
                best_typical=math.inf,
                calm=0,
                idle=0,
                converged=False,
            ),
        )
