import math
import pickle
import random
import re
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np
import pytest
from objectives import BOX, Recorder, assert_same_run, compiled_sphere, sphere

import metaopt as mo


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gagwo"}, "did you mean 'ga-gwo'"),
        ({"method": mo.GWO}, "method must be a name"),
        ({"max_evals": 0}, "max_evals must be at least 1"),
        ({"max_evals": 10.5}, "max_evals must be a whole number"),
        ({"max_iter": True}, "max_iter must be a whole number"),
        ({"max_time": -1}, "max_time must be at least"),
        ({"target": math.nan}, "target must be finite"),
        ({"seed": -1}, "seed must not be negative"),
        ({"seed": "a"}, "seed must be an int"),
        ({"x0": [0, 0]}, "x0: expected points of 4 numbers"),
        ({"x0": [0, 0, 9, 0]}, "x0: space[2] must be between -5 and 5"),
        ({"on_error": "ignore"}, "on_error must be one of"),
        ({"callback": 3}, "callback must be callable"),
        ({"vectorized": "no"}, "vectorized must be True or False"),
        ({"maxiter": 3}, "did you mean 'max_iter'"),
        ({"timeout": 3}, "no argument 'timeout'; use max_time for the whole run"),
        ({"colour": 3}, "no argument 'colour'; see help"),
    ],
)
def test_a_bad_argument_is_named_before_any_evaluation(options, message):
    with pytest.raises((TypeError, ValueError), match=re.escape(message)):
        mo.minimize(pytest.fail, BOX, **options)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: mo.GWO(pop_size=2), "pop_size must be at least 3"),
        (lambda: mo.GAGWO(mutation_rate=2), "mutation_rate must be between 0 and 1"),
        (lambda: mo.ISSA(chaos="sine"), "chaos must be one of"),
        (lambda: mo.Optimizer([(0, 1)] * 1000, mo.GWO(10**6)), "at most 50,000,000"),
        (lambda: mo.Optimizer([(0, 1)] * 99, mo.Grid(points_per_axis=2)), "points_per_axis=2"),
    ],
)
def test_bad_options_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize(
    "wrap", [np.array, lambda v: np.array([v]), np.float32, int, lambda v: [v]]
)
def test_any_single_number_is_accepted(wrap):
    r = mo.minimize(lambda x: wrap(2.0), BOX, "gwo", max_evals=5)
    assert (type(r.fun), r.fun) == (float, 2.0)


@pytest.mark.parametrize("on_error", ["raise", "skip"])
@pytest.mark.parametrize(
    ("returned", "description"),
    [(None, "None"), ("1.5", "str '1.5'"), (np.ones(3), "shape (3,)"), (1j, "complex")],
)
def test_anything_else_is_described(returned, description, on_error):
    for options in ({}, {"vectorized": True}):
        with pytest.raises(TypeError, match=re.escape(description)):
            mo.minimize(lambda x: returned, BOX, "gwo", on_error=on_error, **options)


@pytest.mark.parametrize(
    "options", [{}, {"constraints": lambda x: x[0]}, {"on_evaluation": lambda evaluation: None}]
)
def test_columns_are_not_taken_for_points_in_a_square_batch(options):
    def run(fun, **more):
        return mo.minimize(fun, BOX, mo.GWO(len(BOX)), max_evals=40, seed=0, **options, **more)

    with pytest.raises(TypeError, match="each point is a row"):
        run(lambda xs: (xs**2).sum(axis=0), vectorized=True)
    assert_same_run(run(lambda xs: list(map(sphere, xs)), vectorized=True), run(sphere))


@pytest.mark.parametrize("on_error", ["raise", "skip"])
@pytest.mark.parametrize(
    ("space", "advice"), [({"a": (0, 1), "b": (0, 1)}, "fun(**x)"), ([(0, 1)] * 2, "fun(*x)")]
)
def test_an_objective_that_takes_parameters_one_by_one_is_explained(space, advice, on_error):
    with pytest.raises(TypeError, match=re.escape(advice)):
        mo.minimize(lambda a, b: a + b, space, "gwo", on_error=on_error)
    with pytest.raises(TypeError, match=r"has no len\(\)") as caught:
        mo.minimize(lambda x: len(1), space, "gwo")
    assert not hasattr(caught.value, "__notes__")


class Scaling(NamedTuple):
    factor: float


@pytest.mark.parametrize(
    ("function", "args"),
    [
        (numba.njit(lambda x, data, k: k * x[0] + data[0]), (np.zeros(2), 2)),
        (numba.njit(lambda x, k=2.0: k * x[0]), ()),
        (numba.njit(lambda x, *rest: rest[0] * x[0]), (2, "unused")),
        (numba.njit(lambda x, s: s.factor * x[0]), (Scaling(2.0),)),
        (numba.njit("float64(float64[:])")(lambda x: 2 * x[0]), ()),
        (numba.njit(lambda x: int(2 * x[0])), ()),
        (numba.njit(lambda x: np.float32(2 * x[0])), ()),
        (numba.njit(lambda x: 2 * x[:1]), ()),
    ],
)
@pytest.mark.parametrize("shortest_stage", [0, 1000])
def test_compiled_objectives_of_any_signature(function, args, shortest_stage, monkeypatch):
    monkeypatch.setattr("metaopt._evaluation.compiled.SHORTEST_STAGE", shortest_stage)
    assert mo.minimize(function, BOX, "gwo", max_evals=300, args=args, seed=0).fun == -10


@pytest.mark.parametrize(
    ("function", "space", "message"),
    [
        (lambda x: None, BOX, "got none"),
        (lambda x: "1", BOX, "got"),
        (lambda x: x, BOX, "got an array of"),
        (lambda x, missing: 1.0, BOX, "missing"),
        (lambda x: 1.0, {"a": (0, 1)}, "not a dict"),
    ],
)
def test_an_unusable_compiled_objective_is_explained(function, space, message):
    with pytest.raises(TypeError, match=message):
        mo.minimize(numba.njit(function), space, "gwo", on_error="skip")


def test_a_compiled_objective_may_change_and_keep_its_array():
    @numba.njit
    def keeper(x, kept):
        value = compiled_sphere(x)
        x[0] = value
        kept.append(x)
        return value

    kept, f = numba.typed.List.empty_list(numba.float64[::1]), Recorder()
    mo.minimize(keeper, BOX, "gwo", max_evals=200, seed=0, args=(kept,))
    mo.minimize(f, BOX, "gwo", max_evals=200, seed=0)
    assert [x[0] for x in kept] == f.values


@numba.njit
def fails_at(x, calls, when):
    calls[0] += 1
    if calls[0] % when == 0:
        raise ZeroDivisionError("no luck")
    return compiled_sphere(x)


@pytest.mark.parametrize("f", [fails_at, fails_at.py_func])
def test_an_exception_carries_the_result_so_far(f):
    with pytest.raises(ZeroDivisionError, match="no luck") as caught:
        mo.minimize(f, BOX, "gwo", max_evals=500, args=(np.zeros(1), 47), seed=0)
    r, expected = caught.value.result, Recorder()
    mo.minimize(expected, BOX, "gwo", max_evals=500, seed=0)
    assert (r.nfev, r.fun) == (46, min(expected.values[:46]))
    assert (r.status, r.success) == (mo.Status.ERROR, False)


@pytest.mark.parametrize("f", [fails_at, fails_at.py_func])
def test_skipped_errors_count_as_failures(f):
    r = mo.minimize(f, BOX, "gwo", max_evals=500, args=(np.zeros(1), 10), on_error="skip")
    assert (r.nfev, r.nfailed, r.success) == (500, 50, True)


@numba.njit
def slows_down(x, calls):
    calls[0] += 1
    total = compiled_sphere(x)
    for k in range(0 if calls[0] < 1e5 else 300_000):
        total += 1e-300 * math.sin(k + total)
    return total


@pytest.mark.parametrize("f", [slows_down, lambda x, calls: sphere(x)])
def test_ctrl_c_ends_a_run_that_would_last_for_days(f):
    options = {"method": "gwo", "args": (np.zeros(1),), "on_error": "skip"}
    mo.minimize(f, BOX, max_evals=50, **options)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        mo.minimize(f, BOX, max_evals=10**13, max_time=60, **options)
    r = caught.value.result
    assert (r.status, r.fun) == (mo.Status.INTERRUPTED, sphere(r.x))


def test_the_time_limit_is_checked_within_a_batch():
    r = mo.minimize(lambda x: time.sleep(0.02) or 1.0, BOX, mo.GWO(500), max_time=0.1)
    assert r.status == mo.Status.MAX_TIME
    assert r.nfev <= 6


def test_a_generous_time_limit_does_not_change_the_run():
    a, b = (mo.minimize(sphere, BOX, "gwo", max_evals=900, seed=0, max_time=t) for t in (None, 600))
    assert a.fun == b.fun


@pytest.mark.parametrize("f", [sphere, compiled_sphere])
def test_the_callback_sees_every_iteration_and_can_stop_the_run(f):
    seen = []
    r = mo.minimize(f, BOX, mo.GAGWO(10), max_iter=4, callback=seen.append)
    assert [(s.nit, s.nfev) for s in seen] == [(1, 30), (2, 50), (3, 70), (4, 90)]
    assert (r.status, r.fun) == (mo.Status.MAX_ITER, seen[-1].fun)
    for stop in (lambda r: r.nit == 2, lambda r: r.nit == 2 and next(iter(()))):
        r = mo.minimize(f, BOX, mo.GAGWO(10), callback=stop)
        assert (r.nfev, r.status, r.success) == (50, mo.Status.CALLBACK, True)


def test_seeds():
    def best(seed):
        return mo.minimize(sphere, BOX, "gwo", max_evals=50, seed=seed).fun

    before = pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002
    generator = np.random.default_rng(0)
    assert best(0) == best(np.int64(0)) == best(generator)
    assert len({best(0), best(1), best(generator), best(None), best(None)}) == 5
    assert pickle.dumps((np.random.get_state(), random.getstate())) == before  # noqa: NPY002


def test_runs_in_threads_do_not_disturb_each_other():
    def best(seed):
        return mo.minimize(compiled_sphere, BOX, "issa", max_evals=50_000, seed=seed).fun

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(best, range(8))) == list(map(best, range(8)))


def test_the_history_is_true_and_bounded():
    @numba.njit
    def always_better(x, calls):
        calls[0] += 1
        return -calls[0]

    r = mo.minimize(always_better, BOX, "random", max_evals=3e6, args=(np.zeros(1),))
    np.testing.assert_array_equal(r.history.fun, -r.history.nfev)
    assert r.history.nfev[-1] == 3e6
    assert len(r.history.nfev) < 2500
    assert (np.diff(r.history.nfev) <= 1 + r.history.nfev[1:] / 200).all()
    assert len(r.samples.fun) < 1600


def test_a_result_prints_and_pickles():
    space = {"rate": mo.Float(0.25, 0.25), "kind": mo.Categorical(["a", "b"])}
    r = mo.minimize(lambda p: 1.5 if p["kind"] == "a" else math.nan, space, "gwo")
    assert str(pickle.loads(pickle.dumps(r))).splitlines()[:6] == [
        "  message: exhausted: every point was evaluated",
        "  success: True",
        "      fun: 1.5",
        "        x: rate = 0.25",
        "           kind = 'a'",
        "     nfev: 2 (1 failed)",
    ]


def test_the_bar_appears_on_request_and_not_in_a_pipe(capsys):
    mo.minimize(sphere, BOX, "gwo", max_time=1.1)
    assert capsys.readouterr().err == ""
    mo.minimize(sphere, BOX, "gwo", max_evals=90, progress=True)
    assert re.search(r"90/90 .* best \d", capsys.readouterr().err)
