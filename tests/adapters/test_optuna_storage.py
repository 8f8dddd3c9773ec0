"""Studies that are stored, continued, and shared between processes."""

import json
import multiprocessing
import os
import pickle
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import optuna
import pytest
from optuna.storages import InMemoryStorage
from studies import conditional, discrete, distinct, open_study, params, run, sphere, troubled

import metaopt as mo
from metaopt.algorithms import METHODS

HERE = Path(__file__).parent
WORKERS = 3


@pytest.fixture(params=["study.db", "study.log", "postgresql"])
def storage(request, tmp_path):
    if request.param != "postgresql":
        yield tmp_path / request.param
    elif url := os.environ.get("METAOPT_TEST_POSTGRESQL"):
        yield url
        optuna.delete_study(study_name="study", storage=url)
    else:
        pytest.skip("set METAOPT_TEST_POSTGRESQL to the URL of an empty database")


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn")) as pool:
        yield pool


def work(objective, trials, storage, method="auto", start=0.0, **options):
    study = open_study(storage, method, **options)
    time.sleep(max(start - time.time(), 0))
    study.optimize(objective, n_trials=trials, catch=[ArithmeticError])


def test_a_study_goes_on_in_a_new_process_as_if_unbroken(storage, processes):
    run(troubled, 15, storage, n_trials=40)
    processes.submit(work, troubled, 25, storage, n_trials=40).result()
    assert params(open_study(storage)) == params(run(troubled, 40, n_trials=40))


@pytest.mark.parametrize("n_trials", [None, 70])
@pytest.mark.parametrize("objective", [sphere, troubled, discrete])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_continues_wherever_it_is_stopped(method, objective, n_trials):
    storage = InMemoryStorage()
    for trials in (1, 1, 13, 26, 29, 20):
        study = run(objective, trials, storage, method, n_trials=n_trials)
    assert params(study) == params(run(objective, 90, None, method, n_trials=n_trials))


@pytest.mark.parametrize("method", ["auto", mo.SSA(6)])
def test_overlapping_trials_continue_as_if_unbroken(method):
    def play(renew):
        storage = InMemoryStorage()
        study = open_study(storage, method)
        for _ in range(10):
            study = open_study(storage, method) if renew else study
            study.enqueue_trial({"model": "net"})
            results = [
                (trial, conditional(trial)) for trial in [study.ask() for _ in range(5)][::-1]
            ]
            for result in results[:-1]:
                study.tell(*result)
        return params(study)

    assert play(renew=True) == play(renew=False)


def test_without_a_seed_the_studys_own_is_taken_up():
    storage = InMemoryStorage()
    run(conditional, 20, storage, seed=5)
    assert params(run(conditional, 20, storage, seed=None)) == params(run(conditional, 40, seed=5))


def test_an_interruption_inside_the_sampler_loses_no_result(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    storage = InMemoryStorage()
    study = run(sphere, 20, storage, mo.PSO(4))
    with monkeypatch.context() as patch:
        patch.setattr(mo.Optimizer, "tell", interrupt)
        with pytest.raises(KeyboardInterrupt):
            study.optimize(sphere, n_trials=1)
    study.optimize(sphere, n_trials=1)
    # Optuna 4.0 leaves the interrupted trial running.
    finished = [19, 20] if study.trials[20].state.is_finished() else [19]
    assert study.trials[-1].system_attrs["metaopt"]["after"] == finished


def test_a_pickled_study_continues():
    study = pickle.loads(pickle.dumps(run(conditional, 20)))
    study.optimize(conditional, n_trials=20)
    assert params(study) == params(run(conditional, 40))


@pytest.mark.parametrize("change", [{"method": "gwo"}, {"method": mo.PSO(9)}, {"seed": 1}])
def test_a_study_continues_with_other_settings(change):
    storage, options = InMemoryStorage(), {"method": mo.PSO(8), "n_trials": 120}
    run(sphere, 100, storage, **options)
    study = run(sphere, 20, storage, **{**options, **change})
    assert distinct(params(study)) == 120
    assert sorted(trial.value for trial in study.trials[100:])[10] < 3  # 28 by chance


def test_some_trials_can_be_copied_to_another_study():
    study = open_study(method=mo.PSO(8))
    study.add_trials(run(sphere, 100, method=mo.PSO(8)).trials[1::2])
    study.optimize(sphere, n_trials=20)
    assert sorted(trial.value for trial in study.trials[50:])[10] < 3


@pytest.mark.parametrize(("objective", "method"), [(sphere, "auto"), (discrete, mo.GWO(8))])
def test_processes_with_one_seed_share_a_study(storage, processes, objective, method):
    run(objective, 2, storage, method)
    objective(open_study(storage, method).ask())  # a trial whose process has died
    list(processes.map(distinct, [[]] * WORKERS))  # so that they have started
    start = time.time() + 1
    jobs = [processes.submit(work, objective, 12, storage, method, start) for _ in range(WORKERS)]
    for job in jobs:
        job.result()
    study = open_study(storage)
    assert distinct(params(study)) == len(study.trials) == 3 + 12 * WORKERS


@pytest.mark.parametrize("seed", [0, 1, None])
def test_trials_that_start_before_any_has_finished_differ(seed):
    def small(trial):
        kind = trial.suggest_categorical("kind", ["a", "b", "c"])
        return len(kind) + trial.suggest_int("size", 1, 6, log=True)

    storage = InMemoryStorage()
    trials = [open_study(storage, seed=seed).ask() for _ in range(12)]
    values = [small(trial) for trial in trials]
    trials[0].study.tell(trials[0], values[0])
    study = run(small, 6, storage, seed=seed)
    assert distinct(params(study)) == 18


@pytest.mark.parametrize("seed", [0, None])
@pytest.mark.parametrize("method", ["auto", mo.GAGWO(8)])
def test_samplers_that_take_turns_make_one_search(method, seed):
    def play(count, seed):
        storage, running = InMemoryStorage(), []
        run(sphere, 2, storage, method)
        workers = [open_study(storage, method, seed=seed) for _ in range(count)]
        for number in range(80):
            trial = workers[number % count].ask()
            running.append((trial, sphere(trial)))
            if len(running) == 3:
                workers[0].tell(*running.pop(number % 2))
        return params(workers[0])

    assert play(3, seed) == play(1, 0)


def test_two_processes_that_choose_at_the_same_moment_get_different_points(tmp_path, monkeypatch):
    first, second = (run(discrete, 2, tmp_path / "study.log", "gwo") for _ in range(2))
    write = first._storage.set_trial_system_attr

    def write_late(*arguments):
        monkeypatch.undo()
        discrete(second.ask())
        assert second.trials[-1].system_attrs["metaopt"]["point"] == arguments[-1]["point"]
        write(*arguments)

    monkeypatch.setattr(first._storage, "set_trial_system_attr", write_late)
    discrete(first.ask())
    assert distinct(params(first)) == 6


def test_what_is_stored_is_small_versioned_json():
    study = run(conditional, 100, n_trials=100)
    for trial in study.trials[1:]:
        assert trial.system_attrs["metaopt"]["version"] == 1
        assert len(json.dumps(trial.system_attrs, allow_nan=False)) < 400


@pytest.mark.parametrize("version", [1, 2], ids=["first release", "a later release"])
def test_a_saved_study_continues(version, tmp_path):
    """The sample is `run(sphere, 30, path, mo.PSO(5))`, as version 1 of the records had it."""
    path = Path(shutil.copy(HERE / "study-v1.log", tmp_path))
    path.write_text(path.read_text().replace('"version":1', f'"version":{version}'))
    study = run(sphere, 20, path, mo.PSO(5))
    assert distinct(params(study)) == 50
    assert sorted(trial.value for trial in study.trials[30:])[10] < 8  # 28 by chance
    assert study.trials[-1].system_attrs["metaopt"]["run"] == {1: 1, 2: 30}[version]
