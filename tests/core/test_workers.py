"""Worker processes, threads and executors."""

import ctypes
import itertools
import math
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
import psutil
import pytest
from objectives import BOX, Recorder, assert_same_run, compiled_sphere, sphere, wait_until

import metaopt as mo
from metaopt._workers.pool import Bundle
from metaopt.algorithms import METHODS

FIXED = [kind(pop_size=12) for name, kind in METHODS.items() if name != "auto"]
STARTS = [[k, 0, 0, 0] for k in (-2, -1, 0, 1, 2, 3)]


def bowl():
    """A closure, which a worker can load without this module."""
    centre = np.arange(4.0)
    return lambda x: ((x - centre) ** 2).sum()


def at_zero(trouble):
    return lambda x: trouble() if x[0] == 0 else x[0]


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def threads():
    with ThreadPoolExecutor(5) as executor:
        yield executor


@pytest.mark.parametrize("method", FIXED, ids=lambda method: method.name)
@pytest.mark.parametrize("stop", [{"max_evals": 137}, {"max_iter": 2}, {"target": 9.0}])
def test_the_result_does_not_depend_on_who_finishes_first(method, stop, threads):
    def uneven(x):
        time.sleep(abs(x[0]) * 1e-4)
        return sphere(x)

    expected = mo.minimize(sphere, BOX, method, seed=0, **stop)
    assert_same_run(mo.minimize(uneven, BOX, method, seed=0, workers=threads, **stop), expected)


def test_processes_give_the_same_result():
    options = {"method": "ssa", "max_evals": 150, "seed": 0}
    f = bowl()
    expected = mo.minimize(f, BOX, **options)
    assert_same_run(mo.minimize(f, BOX, workers=3, **options), expected)
    many = {"workers": -1, "vectorized": True}
    assert_same_run(mo.minimize(lambda xs: list(map(f, xs)), BOX, **many, **options), expected)


def test_auto_repeats_for_a_seed_and_a_worker_count(threads):
    a, b = (mo.minimize(sphere, BOX, max_evals=200, seed=0, workers=threads) for _ in range(2))
    assert_same_run(a, b)


@pytest.mark.parametrize("rounds", [0, 50_000])
def test_a_compiled_objective_uses_threads_of_this_process(rounds):
    @numba.njit
    def slow(x, called, rounds):
        called[0] = True
        total = compiled_sphere(x)
        for k in range(rounds):
            total += 1e-300 * math.sin(k + total)
        return total

    called, options = np.zeros(1, bool), {"method": "gwo", "max_evals": 200, "seed": 0}
    r = mo.minimize(slow, BOX, args=(called, rounds), workers=2, **options)
    assert called[0]
    assert_same_run(r, mo.minimize(compiled_sphere, BOX, **options))


def test_every_worker_gets_starting_points_its_threads_and_its_gpu():
    def describe(x, data, number):
        names = ["OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "CUDA_VISIBLE_DEVICES", "READY"]
        return mo.Report(data, info=(number, *map(os.environ.get, names)))

    cores, seen = os.cpu_count(), []
    mo.minimize(
        describe,
        BOX,
        x0=STARTS,
        max_evals=6,
        args=(1.0,),
        workers=mo.Workers(2, gpus=[3, 5], setup=lambda: os.environ.update(READY="yes")),
        extra_args=lambda number, x: (number,),
        on_evaluation=seen.append,
    )
    assert sorted((e.number, e.info[0], list(e.x)) for e in seen) == [
        (k, k, start) for k, start in enumerate(STARTS, 1)
    ]
    assert {e.info[3:] for e in seen} == {("3", "yes"), ("5", "yes")}
    assert all(int(count) <= max(cores // 2, 1) for e in seen for count in e.info[1:3])


def test_a_worker_starts_without_numba_and_is_replaced_on_request():
    def identify(_):
        return os.getpid(), "numba" in sys.modules

    with mo.open_pool(identify, mo.Workers(1, restart_after=2)) as pool:
        pids, loaded = zip(*(done.value for done in pool.map(range(3))), strict=True)
    assert pids[0] == pids[1] != pids[2]
    assert not any(loaded)
    assert all(map(gone, pids))


@pytest.mark.parametrize("borrowed", [False, True])
def test_arguments_are_loaded_once_in_each_worker(tmp_path, borrowed):
    class Data:
        def __reduce__(self):
            return (lambda: (tmp_path / f"{os.getpid()} {time.time_ns()}").touch()), ()

    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        workers = executor if borrowed else 2
        r = mo.minimize(
            lambda x, data: x[0], BOX, "gwo", max_evals=90, args=Data(), workers=workers
        )
        assert r.nfev == 90
        assert not borrowed or executor.submit(abs, -1).result() == 1
    pids = [path.name.split()[0] for path in tmp_path.iterdir()]
    assert 1 <= len(pids) == len(set(pids)) <= 2


@pytest.mark.parametrize("method", METHODS)
def test_asynchronous_workers_do_not_wait_for_a_straggler(method, threads):
    f, straggler, released = Recorder(), threading.Lock(), threading.Event()

    def uneven(x):
        if straggler.acquire(blocking=False):
            assert released.wait(20)
        elif len(f.values) >= 300:
            released.set()
        return f(x)

    r = mo.minimize(uneven, BOX, method, max_evals=900, seed=0, workers=threads, asynchronous=True)
    assert len(f.values) == r.nfev == 900
    assert r.fun == min(f.values) < (1 if METHODS[method].learns else 5)


def test_an_asynchronous_run_exhausts_a_small_space(threads):
    f = Recorder(lambda x: x[0])
    r = mo.minimize(f, [mo.Int(1, 9)], "gwo", max_evals=50, workers=threads, asynchronous=True)
    assert (sorted(f.values), r.status) == (list(range(1, 10)), mo.Status.EXHAUSTED)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_running_evaluations_are_kept_when_time_is_up(asynchronous, threads):
    f = Recorder(lambda x: time.sleep(0.05) or 1.0)
    r = mo.minimize(f, BOX, "gwo", max_time=0.12, workers=threads, asynchronous=asynchronous)
    assert (r.status, r.nfev) == (mo.Status.MAX_TIME, len(f.points))


def test_no_evaluation_begins_after_time_is_up():
    def slow(x):
        return time.sleep(0.1) or 1.0

    assert mo.minimize(slow, BOX, "gwo", max_time=0.05, on_evaluation=id).nfev == 1


TROUBLES = {
    "segfault": (lambda: ctypes.string_at(0), mo.WorkerDied, "signal 11"),
    "memory": (lambda: os.kill(os.getpid(), signal.SIGKILL), mo.WorkerDied, "too much memory"),
    "hang": (lambda: ctypes.PyDLL(None).sleep(600), mo.EvaluationTimeout, "after 1 s"),
    "exception": (lambda: 1 / 0, ZeroDivisionError, "division by zero"),
    "exit": (lambda: sys.exit(3), RuntimeError, "sys.exit(3)"),
}


@pytest.mark.parametrize("kind", TROUBLES)
def test_trouble_costs_one_evaluation(kind):
    trouble, error, reason = TROUBLES[kind]
    options = {"x0": STARTS, "max_evals": 6, "workers": 2, "eval_timeout": 1, "method": "gwo"}
    seen = []
    r = mo.minimize(at_zero(trouble), BOX, on_error="skip", on_evaluation=seen.append, **options)
    assert (r.nfev, r.nfailed, r.fun) == (6, 1, -2)
    (failed,) = [e for e in seen if e.error]
    assert failed.number == 3
    assert failed.error.startswith(error.__name__)
    assert reason in failed.error


@pytest.fixture
def bundled(monkeypatch):
    """The first coordinates of the points that travelled in a bundle, but not at its ends."""
    inner, submit = [], mo.Pool.submit

    def spy(pool, tag, item, *extra):
        if isinstance(item, Bundle):
            inner.extend(x[0] for x in item[1:-1])
        submit(pool, tag, item, *extra)

    monkeypatch.setattr(mo.Pool, "submit", spy)
    return inner


def count_to_1000(f, **options):
    x0 = np.arange(1000.0)[:, None]
    return mo.minimize(f, [(0, 999)], mo.GWO(1000), x0=x0, max_evals=1000, workers=2, **options)


@pytest.mark.parametrize("kind", ["segfault", "exception"])
def test_trouble_in_a_bundle_is_laid_to_its_point_and_repeats_no_other(kind, bundled, tmp_path):
    trouble, seen, troubled = TROUBLES[kind][0], [], [500, 600, 700]

    def f(x):
        with (tmp_path / "log").open("a") as log:
            log.write(f"{x[0]}\n")
        return trouble() if x[0] in troubled else x[0]

    count_to_1000(f, on_error="skip", on_evaluation=seen.append)
    assert set(troubled) & set(bundled)
    assert sorted(e.x[0] for e in seen if e.error) == troubled
    assert all(e.fun == e.x[0] == e.number - 1 for e in seen if not e.error)
    assert sorted(np.loadtxt(tmp_path / "log")) == list(range(1000))


def test_a_slow_evaluation_in_a_bundle_is_reported_before_its_worker_goes_on(bundled):
    def f(x):
        began = time.time()
        time.sleep(0.02 if 500 <= x[0] < 510 else 0)
        return mo.Report(x[0], info=(os.getpid(), began))

    slow = []

    def note(evaluation):
        if 500 <= evaluation.fun < 510:
            slow.append((*evaluation.info, time.time()))

    assert count_to_1000(f, on_evaluation=note).nfev == 1000
    assert set(range(500, 510)) & set(bundled)
    for (pid, _, reported), (next_pid, next_began, _) in itertools.pairwise(sorted(slow)):
        assert pid != next_pid or reported <= next_began


@pytest.mark.parametrize("how", ["fork", "shell"])
def test_a_crash_is_noticed_though_the_workers_child_lives_on(how):
    def crash(how):
        if how == "shell":
            os.system("sleep 600 &")
        elif os.fork() == 0:
            time.sleep(600)
        os._exit(1)

    with mo.open_pool(crash, mo.Workers(1)) as pool:
        pool.submit(None, how)
        assert isinstance(pool.wait(30).error, mo.WorkerDied)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_an_error_is_raised_with_its_traceback_and_the_other_results(asynchronous):
    class Fussy(Exception):
        def __init__(self, cannot, unpickle):
            super().__init__(cannot + unpickle)

    def first_fails(x):
        if x[0] == -2:
            raise Fussy("no ", "luck")
        time.sleep(0.5)
        return x[0]

    with pytest.raises(RuntimeError, match="Fussy: no luck") as caught:
        mo.minimize(first_fails, BOX, "gwo", x0=STARTS, workers=2, asynchronous=asynchronous)
    assert "in first_fails" in caught.value.__notes__[0]
    assert caught.value.result.fun == -1


def test_a_timeout_works_without_workers_and_through_an_executor(threads):
    options = {"x0": STARTS[1:3], "max_evals": 2, "eval_timeout": 0.3}
    for workers in (None, threads):
        with pytest.raises(mo.EvaluationTimeout) as caught:
            mo.minimize(at_zero(lambda: time.sleep(600)), BOX, "gwo", workers=workers, **options)
        assert caught.value.result.fun == -1


def test_a_worker_that_dies_while_idle_costs_nothing():
    with mo.open_pool(lambda _: os.getpid(), mo.Workers(1)) as pool:
        (first,) = pool.map([0])
        os.kill(first.value, signal.SIGKILL)
        wait_until(lambda: not psutil.pid_exists(first.value))
        (second,) = pool.map([0])
    assert second.error is None


def test_a_setup_that_fails_ends_the_run_whatever_on_error_says():
    with pytest.raises(ZeroDivisionError):
        mo.minimize(bowl(), BOX, workers=mo.Workers(2, setup=lambda: 1 / 0), on_error="skip")


def test_large_items_travel_both_ways_and_a_worker_may_have_workers():
    def double(array):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            return array * executor.submit(abs, -2).result()

    with mo.open_pool(double, workers=2) as pool:
        assert [done.value.sum() for done in pool.map([np.ones(10**6)] * 3)] == [2e6] * 3


def test_a_pool_that_is_left_open_does_not_hold_up_the_exit(run_python):
    code = "import metaopt; pool = metaopt.open_pool(abs, 2); print(next(pool.map([-1])).value)"
    assert run_python(code) == "1"


@pytest.mark.parametrize("way", ["plain", "compiled", "vectorized", "threads"])
def test_a_run_in_which_everything_fails_stops_early(way, threads):
    def broken(x):
        if len(x):
            raise ValueError("a typo")
        return 0.0

    options = {"vectorized": way == "vectorized", "workers": threads if way == "threads" else None}
    f = numba.njit(broken) if way == "compiled" else broken
    with pytest.raises(ValueError, match="a typo") as caught:
        mo.minimize(f, BOX, "gwo", on_error="skip", **options)
    assert "This is the first error" in caught.value.__notes__[-1]
    assert 20 <= caught.value.result.nfev <= 60
    assert "a typo" in mo.minimize(f, BOX, "gwo", on_error="skip", max_evals=5, **options).message


SLEEPER = """
import ctypes, os, subprocess, sys, metaopt as mo

def hang(x):
    child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"])
    os.system(f"echo {os.getpid()} {child.pid} >> pids")
    ctypes.PyDLL(None).sleep(60)  # with the GIL

mo.minimize(hang, [(0, 1)], "gwo", workers=2)
"""
SLEEPING_PROGRAM = [
    *("-m", "metaopt", "run", "--space", "space.toml", "--method", "gwo", "--workers", "2", "--"),
    *("sh", "-c", "sleep 60 & echo $PPID $$ $! >> pids; wait", "{x}"),
]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize(
    "arguments", [["-c", SLEEPER], SLEEPING_PROGRAM], ids=["python", "program"]
)
def test_nothing_outlives_the_run(arguments, how, tmp_path):
    environment = os.environ | {"PYTHONPATH": str(Path(mo.__file__).parents[1])}
    (tmp_path / "space.toml").write_text("x = { low = 0, high = 1 }")
    (log := tmp_path / "pids").touch()
    with subprocess.Popen([sys.executable, *arguments], cwd=tmp_path, env=environment) as run:
        wait_until(lambda: log.read_text().count("\n") == 2)
        run.send_signal(how)
    pids = list(map(int, log.read_text().split()))
    assert len(pids) >= 4
    wait_until(lambda: all(map(gone, pids)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "must be at least 1"),
        ({"workers": 10**6}, "must be at most 4,096"),
        ({"workers": map}, "executor with submit"),
        ({"eval_timeout": 0}, "eval_timeout must be at least"),
        ({"workers": 2, "args": (threading.Lock(),)}, "cannot be sent to a worker"),
        ({"on_evaluation": []}, "on_evaluation must be callable"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mo.minimize(lambda x, *args: 1.0, BOX, **options)
