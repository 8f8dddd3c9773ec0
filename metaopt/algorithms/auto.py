"""The default method: a schedule of stages, from the budget, the space and the run so far.

Few evaluations call for models, and many for populations. Either way a quasi-Newton descent
finishes each global search, and costs little where the objective is not smooth.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .._checks import switch
from .bayes import Bayes
from .cma_run import CMARun, default_population
from .de_run import DERun
from .domain import is_mixed
from .method import INFEASIBLE, Method, Outcome, Stage, Task
from .model_cma import ModelCMA
from .quasi_newton import QuasiNewton
from .restarts import CMAES, cma_population, de_population, fitted

_MOST_DIMENSIONS_FOR_MODELS = 40
_MOST_DIMENSIONS_FOR_DESCENT = 2000
_MOST_EVALS_FOR_MODELS = 4000  # They take up to a millisecond for each.


@dataclass(frozen=True)
class Auto(Method):
    """Choose and combine methods. `result.stages` says what ran.

    `mo.minimize(f, bounds, method=mo.Auto(models=False))` spends the least time per evaluation.
    """

    models: bool = True  # Gaussian processes, at small budgets
    descent: bool = True  # quasi-Newton, along continuous parameters

    name = "auto"

    def __post_init__(self) -> None:
        switch("models", self.models)
        switch("descent", self.descent)

    def plan(self, task: Task, finished: Sequence[Outcome]) -> Stage:
        if task.max_iter is not None and task.max_iter < (task.max_evals or math.inf) / 10:
            return CMAES().plan(task, finished)  # Only generations make sense of such a limit.
        return _Schedule(self, task, finished).next_stage()


class _Schedule:
    def __init__(self, options: Auto, task: Task, finished: Sequence[Outcome]) -> None:
        self.options, self.task, self.finished = options, task, finished
        self.d, self.mixed = task.dimensions, is_mixed(task.domain)
        self.last = finished[-1].method if finished else None
        self.spent = sum(outcome.nfev for outcome in finished)
        if task.max_evals is None:  # Aim at a horizon that recedes.
            self.total = 40 * self.d
            while self.total <= 1.1 * self.spent:
                self.total *= 3
        else:
            self.total = self.spent + task.max_evals
        self.left = self.total - self.spent

    def next_stage(self) -> Stage:
        few = self.total <= min(400 * self.d, _MOST_EVALS_FOR_MODELS)
        if not (self.options.models and few and self.d <= _MOST_DIMENSIONS_FOR_MODELS):
            return self._by_populations()
        return self._by_bayes() if self.mixed else self._by_model_cma()

    def _by_bayes(self) -> Stage:
        """Independent searches, as each settles on its categories early; then refine the best."""
        if self.last is None or self.left > max(0.15 * self.total, 6 * self.d):
            search = Bayes(afresh=self.last is not None, patience=self.d + 15)
            return Stage(search, min(self.left, 30 * self.d))
        if len(self.task.known_scores) >= self.spent:
            return Stage(Bayes(), self.left)
        return Stage(self._model_cma(0.03), self.left, self.task.best)

    def _by_model_cma(self) -> Stage:
        """A global model finds a basin, a local one follows it, and a descent finishes it."""
        opening = min(10 * self.d, 100)
        reserve = int(min(0.35 * self.total, 50 * self.d)) if self._may_descend else 0
        to_descend = self.left
        allowance = self.left - reserve if self.left > 1.3 * reserve else self.left
        if self.task.max_evals is None:  # A stage that a mere horizon cut short would be lost.
            allowance = to_descend = self.left + 2 * self.total
        if self.last is None:
            return Stage(Bayes(), opening if self.total > 1.3 * opening else self.left)
        if isinstance(self.last, Bayes):
            sigma = 0.1 if self.total < 50 * self.d else 0.15
            return Stage(self._model_cma(sigma), allowance, self.task.best)
        if isinstance(self.last, ModelCMA) and self._may_descend:
            return self._polish(to_descend)
        if self.left > reserve:
            return Stage(self._model_cma(0.2, competes=True), allowance)
        # A descent that ends at once has met steps or noise, which the model copes with.
        rough = self._last_leads and self.finished[-1].nfev < 10 * self.d
        if self._may_explore_by_descent and not rough:
            return Stage(QuasiNewton(competes=True), to_descend)
        return Stage(self._model_cma(0.05, resume=rough), allowance, self.task.best)

    def _by_populations(self) -> Stage:
        """Descents from a few points, then populations, each finished by a descent."""
        total, d = self.total, self.d
        opening = int(max(min(0.2 * total, 400 * d), min(0.5 * total, 100 * d)))
        reserve = int(min(0.1 * total, 100 * d)) if self._may_descend else 0
        if self._may_explore_by_descent and self.spent < 0.7 * opening and opening > 2 * d:
            return Stage(QuasiNewton(competes=True), opening - self.spent)
        if reserve and isinstance(self.last, CMARun | DERun):
            if self._last_leads or self.left > 1.2 * reserve:
                return self._polish(min(reserve, self.left))
            return Stage(QuasiNewton(), self.left, self.task.best)
        if self._may_explore_by_descent and self.left <= 1.2 * reserve:
            return Stage(QuasiNewton(competes=True), self.left)
        return self._population(self.left - reserve if self.left > 2 * reserve else self.left)

    def _population(self, budget: int) -> Stage:
        task, d = self.task, self.d
        if task.constrained or self.mixed or budget > 2500 * d:
            return Stage(DERun(de_population(task, budget, self.finished), competes=True), budget)
        run = CMARun(cma_population(task, budget, self.finished), competes=True)
        first = not any(isinstance(outcome.method, CMARun) for outcome in self.finished)
        return Stage(run, budget, task.best) if first else Stage(run, budget)

    def _model_cma(self, sigma: float, *, competes: bool = False, resume: bool = False) -> ModelCMA:
        size = (4 if self.total > 200 * self.d else 2) * default_population(self.d)
        return ModelCMA(fitted(size, self.task, 3 * self.task.parallel), sigma, competes, resume)

    def _polish(self, allowance: int) -> Stage:
        """Descend from where the last stage ended, with the shape that it learnt."""
        descent = QuasiNewton(competes=not self._last_leads, resume=True)
        return Stage(descent, allowance, self.finished[-1].position[None])

    @property
    def _last_leads(self) -> bool:
        """Of the stages that evaluated anything: a descent whose start is refused has not."""
        scores = [outcome.score for outcome in self.finished if outcome.nfev]
        return bool(scores) and scores[-1] <= self.task.best_score

    @property
    def _may_descend(self) -> bool:
        task, continuous = self.task, int((self.task.levels == 0).sum())
        # Line searches keep only one worker busy.
        suits = continuous > 0 and not task.noisy and task.parallel <= max(continuous // 4, 1)
        return self.options.descent and suits and self.d <= _MOST_DIMENSIONS_FOR_DESCENT

    @property
    def _may_explore_by_descent(self) -> bool:
        """Not under constraints, nor once a descent's start has failed or come back late."""
        descents = [o for o in self.finished if isinstance(o.method, QuasiNewton)]
        false_start = any(outcome.score >= INFEASIBLE for outcome in descents)
        return self._may_descend and not (self.task.constrained or false_start)
