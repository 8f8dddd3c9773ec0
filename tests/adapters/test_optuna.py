"""The sampler in one process."""

import math
import random
import statistics
import time
import warnings

import numpy as np
import optuna
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from optuna.distributions import FloatDistribution
from optuna.trial import TrialState
from studies import conditional, discrete, distinct, mixed, open_study, params, run, sphere

import metaopt as mo
from metaopt.adapters.optuna import MetaoptSampler
from metaopt.algorithms import METHODS

SMALL = mo.PSO(8)  # learns quickly, so that a short study shows what it was told


@pytest.fixture
def told(monkeypatch):
    """Each (point, value, violation) that the latest optimiser has been told."""
    calls, optimizers, tell = [], [None], mo.Optimizer.tell

    def spy(self, *arguments):
        if optimizers[0] is not self:
            optimizers[0] = self
            calls.clear()
        calls.append(arguments)
        tell(self, *arguments)

    monkeypatch.setattr(mo.Optimizer, "tell", spy)
    return calls


def proposal(trial):
    return trial.system_attrs["metaopt"]["point"]


def runs(study):
    return {t.system_attrs["metaopt"]["run"] for t in study.trials if "metaopt" in t.system_attrs}


def late_median(study, count=30):
    return statistics.median(trial.value for trial in study.trials[-count:])


@pytest.mark.parametrize("n_trials", [None, 300])
@pytest.mark.parametrize("method", [name for name in METHODS if METHODS[name].learns])
def test_every_method_learns(method, n_trials):
    study = run(sphere, 300, method=method, n_trials=n_trials)
    assert np.quantile([trial.value for trial in study.trials], 0.1) < 4  # 8 by chance


def test_it_needs_no_arguments_and_leaves_global_random_state_alone():
    before = random.getstate()
    studies = [optuna.create_study(sampler=MetaoptSampler()) for _ in range(2)]
    for study in studies:
        study.optimize(sphere, n_trials=5)
    assert distinct(params(studies[0]) + params(studies[1])) == 10
    assert random.getstate() == before


@pytest.mark.parametrize("seed", [lambda: 0, lambda: np.int64(7), lambda: np.random.default_rng(1)])
def test_a_seed_repeats_a_study(seed):
    first, second, other = (params(run(conditional, 25, seed=s)) for s in (seed(), seed(), 99))
    assert first == second
    assert first[0] != other[0]
    assert first[-1] != other[-1]


def test_maximising_mirrors_minimising():
    study = optuna.create_study(direction="maximize", sampler=MetaoptSampler(SMALL, seed=0))
    study.optimize(lambda trial: -sphere(trial), n_trials=50)
    assert params(study) == params(run(sphere, 50, method=SMALL))


def test_n_trials_sets_the_pace_and_is_no_limit():
    paced = run(sphere, 200, method=mo.GWO(8), n_trials=150)
    unpaced = run(sphere, 150, method=mo.GWO(8))
    spreads = [np.std([p["x0"] for p in params(study)[142:150]]) for study in (paced, unpaced)]
    assert spreads[0] < spreads[1] / 4
    assert late_median(paced) < 8  # 28 by chance


@pytest.mark.parametrize("method", METHODS)
def test_every_proposal_is_used(method):
    for trial in run(mixed, 70, method=method).trials[1:]:
        kind = ["a", "b", None][proposal(trial)["kind"]]
        assert trial.params == {**proposal(trial), "kind": kind}
        assert type(trial.params["units"]) is type(trial.params["batch"]) is int


@pytest.mark.parametrize("method", METHODS)
def test_a_small_space_is_used_up_before_anything_repeats(method):
    def objective(trial):
        return trial.suggest_int("i", 0, 2) + trial.suggest_categorical("flag", [False, True])

    study = run(objective, 60, method=method, n_trials=60)
    assert distinct(params(study)[:6]) == 6
    assert len(runs(study)) <= 3


def test_only_a_noisy_objective_is_tried_again():
    assert distinct(params(run(discrete, 150, method=SMALL))) == 150
    assert distinct(params(run(discrete, 150, method=SMALL, noisy=True))) < 100


def test_a_method_that_is_stuck_in_a_corner_repeats_nothing():
    study = run(lambda trial: trial.suggest_float("x", 0, 1), 120, method=SMALL)
    assert (study.best_value, distinct(params(study))) == (0, 120)


@pytest.mark.filterwarnings("ignore:The distribution is specified by")
@settings(max_examples=150, suppress_health_check=list(HealthCheck))
@given(
    st.floats(-1e6, 1e6),
    st.floats(1e-9, 1e3) | st.sampled_from([0.1, 1 / 3, 1 / 7, 1e-9]),
    st.integers(1, 30) | st.integers(1, 10**12),
)
def test_any_grid_of_floats_is_learnt_on(told, low, step, steps):
    grid = FloatDistribution(low, low + steps * step, step=step)
    assume(not grid.single())
    study = open_study(method=mo.PSO(2))
    study.enqueue_trial({"x": grid.high})
    with warnings.catch_warnings(action="ignore"):  # Optuna may find its own top off the grid.
        for _ in range(6):
            study.tell(study.ask({"x": grid}), 0)
    assert all(grid.low <= p["x"] <= grid.high for p in params(study))
    assert len(told) == 5


def test_choices_that_compare_equal_and_huge_integers():
    def objective(trial):
        trial.suggest_categorical("odd", [1, True, 1.0, math.nan, "a", "a"])
        trial.suggest_int("fixed", 3, 3)
        return trial.suggest_int("huge", 0, 2**62) / 2**62

    assert late_median(run(objective, 100, method=SMALL)) < 0.1


@pytest.mark.parametrize("method", ["auto", SMALL])
def test_conditional_parameters_are_optimised(method):
    study = run(conditional, 200, method=method, n_trials=200)
    assert study.best_value < 0.01
    assert all(proposal(trial).keys() == trial.params.keys() for trial in study.trials[100:])
    assert len(runs(study)) < 10


def test_nested_and_joint_conditions_are_found():
    def objective(trial):
        a, b = (trial.suggest_categorical(name, "xyz") for name in "ab")
        if a != "x" and b == "y" and trial.suggest_int("c", 0, 1):
            trial.suggest_float("d", 0, 1)
        return trial.suggest_float("e", 0, 1)

    late = run(objective, 300, method="random").trials[200:]
    assert any("d" in trial.params for trial in late)
    assert all(proposal(trial).keys() == trial.params.keys() for trial in late)


def test_a_parameter_that_depends_on_a_float_is_optimised():
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        return abs(trial.suggest_float("y", 0, 1) - 0.8) if x > 0.5 else 1

    assert late_median(run(objective, 150, method=SMALL, n_trials=150)) < 0.05


@pytest.mark.parametrize("top", [lambda x: x, lambda x: 3 if x > 5 else 9], ids=["float", "branch"])
def test_a_range_that_the_objective_computes_is_optimised(top):
    def objective(trial):
        x = trial.suggest_float("x", 1, 10)
        return abs(x - 7) + abs(trial.suggest_float("y", 0, top(x)) - 2)

    study = run(objective, 200, method=SMALL, n_trials=200)
    assert late_median(study) < 0.6  # 4 by chance
    assert len(runs(study)) < 6


@pytest.mark.parametrize(("low", "high", "best"), [(1, 2, 1.2), (-50, 50, 30), (20, 30, 22)])
def test_a_range_can_be_edited(low, high, best):
    study = run(lambda trial: abs(trial.suggest_float("x", -5, 5) - best), 30, method=SMALL)
    study.optimize(lambda trial: abs(trial.suggest_float("x", low, high) - best), n_trials=90)
    assert study.best_value < (high - low) / 200
    assert all(trial.params == proposal(trial) for trial in study.trials[31:])


def test_parameters_can_come_and_go():
    study = run(sphere, 30, method=SMALL)
    study.optimize(lambda trial: abs(trial.suggest_float("new", 0, 1) - 0.8), n_trials=150)
    assert late_median(study) < 0.1  # 0.3 by chance


def test_a_space_that_never_settles_is_not_rebuilt_for_every_trial():
    study = run(lambda trial: trial.suggest_float(f"x{trial.number}", 0, 1), 120, method="random")
    assert len(runs(study)) < 60


def test_every_value_is_paired_with_its_own_point(told):
    def value(p):
        return p["x"] + 10 * p["y"]

    def objective(trial):
        p = {name: trial.suggest_float(name, 0, 1) for name in "xy"}
        time.sleep(p["x"] / 500)
        if trial.number % 5 == 4:
            raise optuna.TrialPruned
        return value(p)

    sampler, unit = MetaoptSampler("gwo", seed=0), FloatDistribution(0, 1)
    for _ in range(2):
        study = optuna.create_study(sampler=sampler)
        study.optimize(objective, n_trials=3)
        study.enqueue_trial({"x": 0.5, "y": 0.5})
        study.enqueue_trial({"y": 0.25})
        study.enqueue_trial({"x": 0.125})
        added = {"x": 0.75, "y": 0.0}
        study.add_trial(
            optuna.create_trial(params=added, distributions={"x": unit, "y": unit}, value=0.75)
        )
        study.optimize(objective, n_trials=80, n_jobs=4)
        study.optimize(objective, n_trials=1)
        assert len(told) == distinct(p for p, *_ in told) == 84
        assert all(point in params(study) for point, *_ in told)
        assert all(violation or value(p) == told_value for p, told_value, violation in told)


def test_an_enqueued_point_outside_the_space_is_left_out(told):
    study = run(sphere, 3)
    study.enqueue_trial({"x0": 99.0})
    with pytest.warns(UserWarning, match="out of range"):
        study.optimize(sphere, n_trials=3)
    assert [point for point, *_ in told] == [p for p in params(study)[:-1] if p["x0"] != 99]


@pytest.mark.parametrize("method", ["auto", "gwo", SMALL])
def test_another_samplers_trials_are_learnt_from(method):
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    study.optimize(sphere, n_trials=150)
    study.sampler = MetaoptSampler(method, seed=0, n_trials=170)
    study.optimize(sphere, n_trials=20)
    assert late_median(study, 20) < 8  # 28 by chance


def test_a_fixed_parameter_does_not_use_up_the_budget():
    with pytest.warns(optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.PartialFixedSampler(
            {"x0": 1.5}, MetaoptSampler(SMALL, seed=0, n_trials=150)
        )
    study = optuna.create_study(sampler=sampler)
    study.optimize(sphere, n_trials=150)
    assert study.best_value < 0.01
    assert len(runs(study)) == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_trials_rank_as_complete_then_pruned_then_infeasible_then_failed(sign):
    def prune(trial, step, value):
        trial.report(sign * value, step)
        raise optuna.TrialPruned

    endings = [
        lambda trial: sign * -math.inf,
        lambda trial: sign * 1e9,
        lambda trial: prune(trial, 5, 7.0),
        lambda trial: prune(trial, 5, 8.0),
        lambda trial: prune(trial, 0, -100.0),
        lambda trial: trial.set_user_attr("excess", 1e-9) or sign * -5,
        lambda trial: trial.set_user_attr("excess", 2) or sign * -6,
        lambda trial: math.nan,
    ]
    for better, worse in zip(endings, endings[1:], strict=False):  # noqa: RUF007
        sampler = MetaoptSampler(
            SMALL, seed=0, constraints_func=lambda trial: [-1, trial.user_attrs.get("excess", 0)]
        )
        study = optuna.create_study(direction=["", "minimize", "maximize"][sign], sampler=sampler)
        study.optimize(
            lambda t, pair=(worse, better): pair[0.6 < t.suggest_float("x", 0, 1) < 0.9](t),
            n_trials=120,
        )
        assert sum(0.6 < p["x"] < 0.9 for p in params(study)[-40:]) > 25  # 12 by chance


@pytest.mark.skipif(not hasattr(optuna.Trial, "set_constraint"), reason="needs Optuna 5")
@pytest.mark.parametrize("method", ["auto", SMALL])
def test_constraints_set_on_the_trial(method):
    def objective(trial):
        x = trial.suggest_float("x", -5, 5)
        trial.set_constraint("floor", 2 - x)
        return x

    study = run(objective, 150, method=method, n_trials=150)
    assert 2 <= study.best_value < 2.2
    assert late_median(study, 100) > 0  # Unconstrained, it would be near -5.


@pytest.mark.parametrize(
    "pruner", [optuna.pruners.MedianPruner, lambda: optuna.pruners.HyperbandPruner(1, 9)]
)
def test_pruners(pruner, told):
    def objective(trial):
        value = sphere(trial)
        for step in range(9):
            trial.report(value + 9 - step, step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return value

    sampler = MetaoptSampler(seed=0, n_trials=120)
    study = optuna.create_study(study_name="brackets", sampler=sampler, pruner=pruner())
    study.optimize(objective, n_trials=120)
    assert len(study.get_trials(states=[TrialState.PRUNED])) > 5
    assert len(told) == 119  # of all brackets
    assert study.best_value < 0.3


@given(st.sampled_from(list(METHODS)), st.randoms(use_true_random=False))
def test_any_order_of_asks_and_tells_gives_distinct_points(method, random):
    study, running = run(discrete, 1, method=method, n_trials=30), []
    for _ in range(45):
        trial = study.ask()
        running.append((trial, discrete(trial)))
        while running and random.random() < 0.45:
            study.tell(*running.pop(random.randrange(len(running))))
    assert distinct(params(study)) == 46


def test_trials_that_never_end_hold_nothing_up():
    study = open_study(method=SMALL, n_trials=200)
    for number in range(200):
        trial = study.ask()
        value = sphere(trial)
        if number % 4:
            study.tell(trial, value)
    assert study.best_value < 0.15  # 1.3 by chance


def test_several_objectives_are_refused_before_any_is_evaluated():
    study = optuna.create_study(directions=["minimize"] * 2, sampler=MetaoptSampler())
    with pytest.raises(ValueError, match=r"one objective, but this study has 2.*NSGAIISampler"):
        study.optimize(lambda trial: pytest.fail("evaluated"), n_trials=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gwoo"}, "did you mean 'gwo'"),
        ({"n_trials": 0}, "n_trials must be at least 1"),
        ({"seed": "0"}, "seed must be a whole number"),
        ({"constraints_func": [abs]}, "constraints_func must be callable"),
    ],
)
def test_bad_arguments_are_refused_at_once(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        MetaoptSampler(**options)


def test_without_optuna_the_error_says_how_to_install_it(run_python):
    code = """
        import sys
        sys.modules["optuna"] = None
        try:
            import metaopt.adapters.optuna
        except ImportError as error:
            print(error)
    """
    assert 'pip install ".[optuna]"' in run_python(code)
