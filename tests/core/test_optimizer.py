import gc
import math
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from objectives import BOX, Recorder, drive, sphere

import metaopt as mo
from metaopt.algorithms import METHODS


def test_a_bad_tell_loses_nothing():
    opt = mo.Optimizer(BOX, mo.GWO(3), seed=0)
    xs = opt.ask()
    outside = np.vstack([xs[:2], [9, 0, 0, 0]])
    for points, values in [(xs, [1, 2]), (xs, [1, None, 2]), (outside, [1, 2, 3])]:
        with pytest.raises(ValueError, match=r"one number for each|between -5 and 5"):
            opt.tell(points, values)
    assert opt.result.nfev == 0
    np.testing.assert_array_equal(opt.pending, xs)


def test_points_that_were_never_asked_for_are_learnt_from():
    opt = mo.Optimizer([(-100, 100)], mo.PSO(5, speed_limit=0.01), seed=0)
    opt.tell([70, 71, 72, 73, 74], [4, 3, 2, 1, 0])
    assert (opt.result.x, opt.result.nfev) == (74, 5)
    assert (np.abs(opt.ask() - 72) <= 4).all()


def test_told_points_are_not_proposed_and_all_the_others_are():
    opt, f = mo.Optimizer([mo.Int(0, 19)], mo.GWO(4), seed=0), Recorder()
    opt.tell(range(0, 20, 2), range(10))
    drive(opt, f)
    assert sorted(x[0] for x in f.points) == list(range(1, 20, 2))


def test_a_run_is_rebuilt_by_telling_its_points_again():
    whole, rest = Recorder(), Recorder()
    mo.minimize(whole, BOX, mo.SSA(10), max_evals=40, seed=0)
    opt = mo.Optimizer(BOX, mo.SSA(10), max_evals=40, seed=0)
    for x, value in zip(whole.points[:15], whole.values[:15], strict=True):
        opt.tell(x, value)
    drive(opt, rest)
    assert rest.values == whole.values[15:]


def test_a_point_that_never_returns_holds_nothing_up():
    opt = mo.Optimizer(BOX, "issa", seed=0)
    for _ in range(200):
        xs = opt.ask(10)[1:]
        opt.tell(xs, [sphere(x) for x in xs])
    assert opt.result.fun < 0.2  # about 0.5 by chance


def test_a_loop_that_drops_points_is_stopped_with_the_reason():
    opt = mo.Optimizer(BOX, "gwo", max_evals=10, seed=0)
    opt.tell(opt.ask()[:8], range(8))
    assert len(opt.ask()) == 0
    with pytest.raises(RuntimeError, match=r"2 points in \.pending"):
        opt.ask()
    opt.tell(opt.pending, [math.nan] * 2)
    assert opt.done


def test_abandoned_points_cost_no_budget():
    opt, f = mo.Optimizer(BOX, mo.GWO(4), max_evals=10, seed=0), Recorder()
    opt.abandon(opt.ask(10))
    assert len(opt.pending) == 0
    drive(opt, f)
    assert (len(f.values), opt.result.nfailed) == (10, 0)


def test_a_point_can_be_outstanding_many_times():
    opt = mo.Optimizer([mo.Int(0, 1)], "random", max_evals=50, noisy=True, seed=0)
    xs = opt.ask(50)
    opt.tell(xs[:20], xs[:20, 0])
    assert sorted(opt.pending[:, 0]) == sorted(xs[20:, 0])
    opt.tell(xs[20:], xs[20:, 0])
    assert (len(opt.pending), opt.done) == (0, True)


def test_outstanding_points_are_no_burden_to_the_garbage_collector():
    def tracked():
        for _ in range(3):  # Each pass drops one level of nested tuples.
            gc.collect()
        return len(gc.get_objects())

    opt = mo.Optimizer(BOX, "random", seed=0)
    opt.ask(100)
    before = tracked()
    opt.ask(10_000)
    assert tracked() - before < 100


def test_the_clock_runs_until_the_last_result():
    opt = mo.Optimizer(BOX, mo.GWO(3), max_evals=3)
    xs = opt.ask()
    time.sleep(0.01)
    assert (midway := opt.result.elapsed) >= 0.01
    opt.tell(xs, [1, 2, 3])
    assert midway < opt.result.elapsed == opt.result.elapsed


def test_an_infeasible_best_is_no_success():
    opt = mo.Optimizer(BOX, mo.GWO(3), max_evals=3, target=10)
    opt.tell(opt.ask(), [1, 2, 3], violations=[0.5, 1e-9, math.nan])
    r = opt.result
    assert (r.fun, r.violation, r.nfailed, r.success) == (2, 1e-9, 1, False)
    assert r.status == mo.Status.MAX_EVALS
    assert "no feasible point" in r.message


@given(st.sampled_from(list(METHODS)), st.integers(1, 90), st.randoms(use_true_random=False))
def test_any_interleaving_spends_the_budget_on_distinct_points(method, budget, random):
    opt = mo.Optimizer([mo.Int(0, 7)] * 2, method, max_evals=budget, seed=0)
    out, f = [], Recorder()
    while not opt.done:
        out += list(opt.ask(random.randint(1, 40)))
        random.shuffle(out)
        for _ in range(random.randint(1, len(out))):
            x = out.pop()
            opt.tell(x, f(x))
    assert len({tuple(x) for x in f.points}) == opt.result.nfev == min(budget, 64)
    assert opt.result.fun == min(f.values)
