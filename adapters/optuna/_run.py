"""One `Optimizer` over one layout, fed with a study's trials."""

from collections.abc import Mapping

import numpy as np
from optuna.trial import FrozenTrial

import metaopt as mo

from ._layout import Layout, Point
from ._outcome import outcome_of
from ._storage import VERSION, Plan, Record, history_of, record_of

_REPEATS_SKIPPED = 100  # in a row, before a method is taken to be stuck


class Run:
    def __init__(
        self, plan: Plan, method: mo.Method, sign: float, finished: Mapping[int, FrozenTrial]
    ) -> None:
        self.plan, self._sign = plan, sign
        self._history = history_of(plan) & finished.keys()
        history = [finished[number] for number in sorted(self._history)]
        self.layout = Layout(history)
        self.untold = {n: trial for n, trial in finished.items() if n not in self._history}
        self.outdated = False  # whether a trial has contradicted the layout
        self.spent = False  # whether the optimiser has run out of budget or of points
        self._turn = 0
        self._in_step = True  # whether the records so far are what this optimiser would have made
        self._asked: dict[int, Point] = {}  # by trial
        self._claimed: set[frozenset[tuple[str, float]]] = set()
        self._tried: set[frozenset[tuple[str, float]]] = set()

        results = [
            (outcome_of(trial, sign), point)
            for trial in history
            if (point := self._point_of(trial)) is not None
        ]
        budget = plan["n_trials"] or 0
        max_evals = len(results) + max(budget - len(history), 1) if plan["run"] < budget else None
        self._optimizer = mo.Optimizer(
            self.layout.space(),
            method,
            max_evals=max_evals,
            seed=np.random.default_rng([plan["seed"], plan["run"]]),
            noisy=plan["noisy"] or plan["exhausted"],
            parallel=plan["parallel"],
        )
        # The best come last, so that a method that forgets is left where they are.
        for outcome, point in sorted(results, key=lambda result: result[0], reverse=True):
            self._optimizer.tell(point, outcome.value, outcome.violation)
            self._tried.add(_key(point))

    def follow(self, records: Mapping[int, Record]) -> None:
        """Take in proposals that this object did not make, by the numbers of their trials.

        Its own run's steps are repeated for as long as they give the recorded points. After a race
        between processes, or in another release, they may not; then only the results are told.
        """
        steps = []
        for number, record in records.items():
            if record["run"] == self.plan["run"]:
                steps.append((record["turn"], number))
            elif number not in self._history:
                self._claimed.add(_key(record["point"]))
        for turn, number in sorted(steps):
            record = records[number]
            self._in_step &= turn == self._turn
            self._turn = max(self._turn, turn + 1)
            for earlier in record["after"]:
                if earlier in self.untold:
                    self._tell(self.untold.pop(earlier))
            if self._in_step:
                self._in_step = self._ask(number) == record["point"]
            self._claimed.add(_key(record["point"]))

    def avoid(self, trial: FrozenTrial) -> None:
        """Never propose the point of a trial that has no record, and has not finished."""
        if (point := self.layout.point_of(trial, {})) is not None:
            self._claimed.add(_key(point))

    def learn(self) -> list[int]:
        """Tell the results that are new, and return their trials' numbers."""
        numbers = sorted(self.untold)
        for number in numbers:
            self._tell(self.untold.pop(number))
        return numbers

    def propose(self, number: int, after: list[int]) -> Record:
        """The next point. It is empty if the method has nothing new."""
        point = self._ask(number)
        self._claimed.add(_key(point))
        record = Record(
            version=VERSION, run=self.plan["run"], turn=self._turn, after=after, point=point
        )
        if number == self.plan["run"]:
            record["plan"] = self.plan
        self._turn += 1
        return record

    def may_repeat(self, point: Point) -> bool:
        return (self.plan["noisy"] or self.plan["exhausted"]) and self.layout.is_discrete(point)

    def _ask(self, number: int) -> Point:
        self._give_up(number)
        repeats = 0
        while repeats < _REPEATS_SKIPPED:
            points: list[Point] = self._optimizer.ask(1)
            if not points:
                self.spent = True
                break
            point, key = points[0], _key(points[0])
            if (key not in self._tried and key not in self._claimed) or self.may_repeat(point):
                self._asked[number] = point
                return point
            self._optimizer.abandon(point)
            repeats += 1
        return {}

    def _give_up(self, number: int) -> None:
        if number in self._asked:
            self._optimizer.abandon(self._asked.pop(number))

    def _tell(self, trial: FrozenTrial) -> None:
        point = self._point_of(trial)
        self.outdated |= not self.layout.explains(trial, point)
        if point == self._asked.get(trial.number):
            self._asked.pop(trial.number, None)
        self._give_up(trial.number)
        if point is not None:
            outcome = outcome_of(trial, self._sign)
            self._optimizer.tell(point, outcome.value, outcome.violation)
            self._tried.add(_key(point))

    def _point_of(self, trial: FrozenTrial) -> Point | None:
        record = record_of(trial)
        return self.layout.point_of(trial, record["point"] if record else {})


def _key(point: Point) -> frozenset[tuple[str, float]]:
    return frozenset(point.items())
