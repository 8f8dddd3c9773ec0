"""One run of differential evolution, after L-SRTDE (Stanovov and Semenkin 2024).

It keeps two populations, the newest successful trials and the best ever, and shrinks both as the
budget is used. The scale factor and the greediness follow the share of trials that succeed, and the
crossover rate follows a memory of the rates that gained most.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Ints, Records, clip, copy, scalars, sort_by
from .jit import kernel
from .method import Context, Method, Task
from .operators import scatter, within
from .rng import below, below_except, normal, reserve, uniform, uniform_pair

SMALLEST_POPULATION = 4


class DEState(NamedTuple):
    newest: Floats
    newest_scores: Floats
    newest_order: Ints  # rows, best first; only the first `size` are alive
    queue: Ints  # the living rows of `newest`, in the order in which they are replaced
    elite: Floats  # with room for a generation's successes
    elite_scores: Floats
    elite_order: Ints
    targets: Ints  # the row of `newest` that each trial competes with
    crossed: Floats  # the share of each trial that came from its mutant
    memory: Floats  # of crossover rates
    scalars: Records


@kernel
def make_trial(state: DEState, context: Context, target: int, trial: Floats) -> float:
    """Current-to-pbest/1 with binomial crossover. Returns the share of mutant coordinates."""
    now, rng, d = state.scalars[0], context.rng, len(trial)
    p = below(rng, now.greedy_size)
    # Rank k is drawn with a weight of exp(-3k / size).
    r1 = int(-math.log(1 - uniform(rng) * (1 - math.exp(-3))) / 3 * now.size)
    r2 = below_except(rng, now.size, p, p)
    x, x_r1 = state.newest[target], state.newest[state.newest_order[r1]]
    x_p, x_r2 = state.elite[state.elite_order[p]], state.elite[state.elite_order[r2]]
    f = now.mean_f + 0.02 * normal(rng)
    cr = state.memory[below(rng, len(state.memory))] + 0.05 * normal(rng)
    lower, upper = context.domain.lower, context.domain.upper
    block, forced, crossed = reserve(rng, d), below(rng, d), 0
    for j in range(d):
        chance, share = uniform_pair(block, j)
        mutant = x[j] + f * (x_p[j] - x[j] + x_r1[j] - x_r2[j])
        inside = clip(mutant, lower[j], upper[j])
        # A step past a wall is redrawn, unless the population has come to lie against that wall.
        hugging = abs(x[j] - inside) < 0.02 * (upper[j] - lower[j])
        redrawn = within(context, j, share)
        repaired = inside + share * (x[j] - inside) if hugging else redrawn
        mutant = mutant if mutant == inside else repaired
        takes = (chance < cr) | (j == forced)
        trial[j] = mutant if takes else x[j]
        crossed += takes
    return crossed / d


@kernel
def ask(state: DEState, context: Context, out: Floats) -> int:
    now = state.scalars[0]
    if not now.started:
        return scatter(context, out)
    if now.calm >= 5:
        return 0
    for i in range(now.size):
        state.crossed[i] = make_trial(state, context, state.targets[i], out[i])
    return int(now.size)


@kernel
def admit(state: DEState, successes: int, position: Floats, score: float) -> None:
    """Put a successful trial in place of the oldest of the newest, and among the elite."""
    now = state.scalars[0]
    now.oldest = now.oldest + 1 if now.oldest + 1 < now.size else 0
    row, elite_row = state.queue[now.oldest], state.elite_order[now.size + successes]
    copy(position, state.newest[row])
    copy(position, state.elite[elite_row])
    state.newest_scores[row] = state.elite_scores[elite_row] = score


@kernel
def shrink(state: DEState, successes: int, size: int) -> None:
    """Sort both populations and drop their worst."""
    now = state.scalars[0]
    if successes:
        sort_by(state.elite_scores, state.elite_order[: now.size + successes])
        sort_by(state.newest_scores, state.newest_order[: now.size])
    if size < now.size:
        for row in state.newest_order[size : now.size]:
            state.newest_scores[row] = np.nan
        kept = 0
        for row in state.queue[: now.size]:
            state.queue[kept] = row
            kept += not math.isnan(state.newest_scores[row])
        now.size = size


@kernel
def tell(state: DEState, context: Context, positions: Floats, scores: Floats) -> bool:
    now = state.scalars[0]
    evolved: bool = now.started
    successes, gained_cr, gained_cr2 = 0, 0.0, 0.0
    for i in range(len(scores)):
        rival = state.newest_scores[state.targets[i]]
        if scores[i] <= rival or not evolved:
            gain = min(rival - scores[i], 1e300) if scores[i] < rival else 0.0
            gained_cr += gain * state.crossed[i]
            gained_cr2 += gain * state.crossed[i] ** 2
            admit(state, successes, positions[i], scores[i])
            successes += 1
    if gained_cr > 0:  # the weighted Lehmer mean
        now.slot = (now.slot + 1) % len(state.memory)
        state.memory[now.slot] = 0.5 * (state.memory[now.slot] + gained_cr2 / gained_cr)
    rate = successes / len(scores) if evolved else 0.5
    spare = (len(state.newest) - SMALLEST_POPULATION) * (1 - context.progress)
    shrink(state, successes, SMALLEST_POPULATION + int(spare))
    now.mean_f = 0.4 + 0.25 * math.tanh(5 * rate)
    now.greedy_size = max(int(0.7 * now.size * math.exp(-7 * rate)), 2)
    for i in range(now.size):
        state.targets[i] = state.queue[below(context.rng, now.size)]
    best = state.elite_scores[state.elite_order[0]]
    spread = state.elite_scores[state.elite_order[now.size - 1]] - best
    settled = spread <= 1e-13 * abs(best) or 1000 * spread < best - now.rival
    now.started, now.calm = True, now.calm + 1 if settled else 0
    return evolved


@dataclass(frozen=True)
class DERun(Method):
    """One run of differential evolution, until its budget is spent or it converges."""

    pop_size: int = 50  # at the start
    competes: bool = False  # give up when it cannot beat the task's best

    name = "de"
    ask = staticmethod(ask)
    tell = staticmethod(tell)

    def largest_batch(self, task: Task) -> int:
        return self.pop_size

    def start(self, task: Task) -> DEState:
        n, d = self.pop_size, task.dimensions
        return DEState(
            newest=np.zeros((n, d)),
            newest_scores=np.full(n, np.inf),
            newest_order=np.arange(n),
            queue=np.arange(n),
            elite=task.random_position()[None].repeat(2 * n, axis=0),
            elite_scores=np.full(2 * n, np.inf),
            elite_order=np.arange(2 * n),
            targets=np.arange(n),
            crossed=np.zeros(n),
            memory=np.ones(5),
            scalars=scalars(
                size=n,
                oldest=-1,
                slot=0,
                mean_f=0.0,
                greedy_size=0,
                rival=task.best_score if self.competes else math.inf,
                calm=0,
                started=False,
            ),
        )
