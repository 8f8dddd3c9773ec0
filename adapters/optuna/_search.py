"""One study's search. The storage is the truth, and everything here can be rebuilt from it."""

import random
import secrets
from dataclasses import dataclass
from typing import Any, NamedTuple

from optuna import Study
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

import metaopt as mo

from ._axes import Distribution, value_at
from ._layout import Layout, Point
from ._opening import opening_value
from ._run import Run
from ._storage import KEY, Plan, Record, Storage, history_of, record_of

# A new run is told every earlier trial. Letting the study grow by this share between two of them
# keeps the cost of a space that never settles in proportion to the number of trials.
_GROWTH_BETWEEN_RUNS = 0.05


@dataclass(frozen=True)
class Settings:
    method: mo.Method
    seed: int | None
    n_trials: int | None
    noisy: bool

    def agree_with(self, plan: Plan) -> bool:
        theirs = (plan["method"], plan["n_trials"], plan["noisy"])
        same_seed = self.seed in (None, plan["seed"])
        return same_seed and theirs == (self.method.name, self.n_trials, self.noisy)


class Proposal(NamedTuple):
    layout: Layout
    point: Point


class Search:
    def __init__(self, study: Study, settings: Settings) -> None:
        if len(study.directions) > 1:
            raise ValueError(
                f"MetaoptSampler optimises one objective, but this study has "
                f"{len(study.directions)}; combine them into one, or use Optuna's NSGAIISampler"
            )
        self._sign = -1.0 if study.direction == StudyDirection.MAXIMIZE else 1.0
        self._settings = settings
        self._seed = secrets.randbits(48) if settings.seed is None else settings.seed
        self._storage = Storage(study)
        self._proposals: dict[int, Proposal] = {}  # for this process's unfinished trials
        self._forget()

    def _forget(self) -> None:
        self._finished: dict[int, FrozenTrial] = {}
        self._unfinished: dict[int, FrozenTrial] = {}
        self._records: dict[int, Record] = {}
        self._has_parameters = False
        self._run: Run | None = None

    def proposal(self, trial: FrozenTrial) -> Proposal:
        """The point for a trial: chosen at the first call, and the same from then on."""
        if trial.number not in self._proposals:
            try:
                self._proposals[trial.number] = self._propose(trial)
            except BaseException:  # Ctrl-C or a lost connection may have left a step half done.
                self._forget()
                raise
        return self._proposals[trial.number]

    def value(self, trial: FrozenTrial, name: str, distribution: Distribution) -> Any:
        """The proposed value of a parameter, or a random one if it comes as a surprise."""
        layout, point = self.proposal(trial)
        if name in point and layout.axes[name].serves(distribution):
            return layout.axes[name].value(point[name], distribution)
        if not layout.axes:
            return opening_value(self._shared_key, trial, name, distribution)
        return value_at(random.Random(f"{self._seed} {trial.number} {name}").random(), distribution)

    def _propose(self, trial: FrozenTrial) -> Proposal:
        self._catch_up()
        if not self._has_parameters:
            return Proposal(Layout([]), {})
        number, skips = trial.number, 0
        while True:
            for _ in range(1 + skips):
                run, record = self._next_record(number)
            self._records[number] = record
            self._storage.write(trial, KEY, record)
            point = record["point"]
            if not self._storage.shared or not point or run.may_repeat(point):
                return Proposal(run.layout, point)
            # Another process may have had the same idea at the same time. Each writes before it
            # reads, so at least one sees the other and gives way: by more, the higher its number.
            rivals = [other for other, theirs in self._catch_up() if theirs["point"] == point]
            if not rivals:
                return Proposal(run.layout, point)
            skips = sum(rival < number for rival in rivals)

    def _next_record(self, number: int) -> tuple[Run, Record]:
        run = self._run or self._begin(number)
        after = run.learn()
        if run.outdated and self._known >= run.plan["known"] * (1 + _GROWTH_BETWEEN_RUNS):
            run, after = self._begin(number), []
        record = run.propose(number, after)
        # Out of budget, a new run goes on. If even that has no point, all have been tried.
        for exhausted in (False, True):
            if run.spent:
                run = self._begin(number, exhausted)
                record = run.propose(number, [])
        return run, record

    @property
    def _shared_key(self) -> object:
        """The same in every process of this study, with or without a seed."""
        if self._settings.seed is not None:
            return self._settings.seed
        return (self._finished.get(0) or self._unfinished[0]).datetime_start

    @property
    def _known(self) -> int:
        return len(self._finished) + len(self._unfinished)

    def _catch_up(self) -> list[tuple[int, Record]]:
        """Read what has happened in the study. Return the records that others have written."""
        news = []
        for trial in self._storage.read(self._finished, self._unfinished):
            number, record = trial.number, record_of(trial)
            if record and record != self._records.get(number):
                self._records[number] = record
                news.append((number, record))
            if trial.state.is_finished():
                self._finish(trial)
            else:
                self._unfinished[number] = trial
        if news:
            self._follow(news)
        return news

    def _finish(self, trial: FrozenTrial) -> None:
        self._unfinished.pop(trial.number, None)
        self._proposals.pop(trial.number, None)
        self._finished[trial.number] = trial
        self._has_parameters |= bool(trial.params)
        if self._run:
            self._run.untold[trial.number] = trial

    def _follow(self, news: list[tuple[int, Record]]) -> None:
        """Repeat what others have done, in the latest run that was begun with these settings."""
        plans = [self._run.plan] if self._run else []
        plans += [r["plan"] for n, r in news if "plan" in r and self._can_resume(r["plan"], n)]
        if not plans:
            return
        latest = max(plans, key=lambda plan: (plan["known"], plan["run"]))
        if self._run and latest is self._run.plan:
            self._run.follow(dict(news))
        else:
            self._seed = latest["seed"]
            self._run = Run(latest, self._settings.method, self._sign, self._finished)
            self._run.follow(self._records)

    def _can_resume(self, plan: Plan, number: int) -> bool:
        # A trial that was retried, or copied from another study, has a plan that is not its own.
        history = history_of(plan)
        return (
            self._settings.agree_with(plan)
            and plan["run"] == number
            and history <= self._finished.keys()
            and any(self._finished[earlier].params for earlier in history)
        )

    def _begin(self, number: int, exhausted: bool = False) -> Run:
        settings = self._settings
        plan = Plan(
            run=number,
            method=settings.method.name,
            seed=self._seed,
            n_trials=settings.n_trials,
            noisy=settings.noisy,
            known=self._known,
            unfinished=list(self._unfinished),
            parallel=sum(t.state == TrialState.RUNNING for t in self._unfinished.values()) or 1,
            exhausted=exhausted,
        )
        self._run = Run(plan, settings.method, self._sign, self._finished)
        others = self._unfinished.keys() & self._records.keys() - {number}
        self._run.follow({other: self._records[other] for other in others})
        for other in self._unfinished.keys() - self._records.keys() - {number}:
            self._run.avoid(self._unfinished[other])
        return self._run
