"""`tune`, with real training."""

import csv
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import keras
import numpy as np
import psutil
import pytest
import tensorflow as tf
from distributed import Client
from keras_models import LABELS, SPACE, TRAIN, VALIDATION, Batches, X, Y, classifier, deep, line
from matplotlib import pyplot
from sklearn.model_selection import GroupKFold

import metaopt as mo
from metaopt.adapters.keras import tune

HERE = Path(__file__).parent
ONE = {"lr": mo.Categorical([0.1])}


def run(build=line, data=TRAIN, **options):
    defaults = {"space": SPACE, "validation_data": VALIDATION, "epochs": 2, "max_trials": 2}
    return tune(build, *data, **defaults | {"method": "random", "seed": 0} | options)


def loss_of(model, data=VALIDATION):
    return pytest.approx(np.mean((np.ravel(model(data[0])) - data[1]) ** 2), rel=1e-4, abs=1e-9)


def outcomes(search):
    return [(t.number, t.params, t.status, t.score, t.epochs) for t in search.trials]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    return run(max_trials=8, epochs=6, directory=folder), folder


def test_the_directory_holds_the_table_and_the_best_model(finished):
    search, folder = finished
    assert search.best_value == min(trial.value for trial in search.trials)
    assert search.best_value == loss_of(search.best_model)
    assert search.best_value == loss_of(keras.saving.load_model(folder / "best_model.keras"))
    rows = list(csv.DictReader((folder / "trials.csv").read_text().splitlines()))
    assert [float(row["lr"]) for row in rows] == [t.params["lr"] for t in search.trials]
    assert not list(folder.glob(".trial*"))


def test_hopeless_trials_stop_and_are_scored_by_where_they_were_heading(finished):
    search, whole = finished[0], run(max_trials=8, epochs=6, early_stopping=False)
    assert search.best_value == whole.best_value
    assert {trial.epochs for trial in whole.trials} == {6}
    pairs = [p for p in zip(search.trials, whole.trials, strict=True) if p[0].status == "stopped"]
    assert pairs
    for stopped, complete in pairs:
        assert stopped.epochs < 6
        assert search.best_value < stopped.score < stopped.value
        assert complete.value > search.best_value


def test_plots(finished):
    search = finished[0]
    assert search.plot_history().lines[-1].get_ydata()[-1] == search.best_value
    assert len(search.plot_curves("loss").lines) == 8
    (ax,) = search.plot_slices().axes
    assert (ax.get_xlabel(), ax.get_xscale()) == ("lr", "log")
    pyplot.close("all")


def test_a_killed_search_continues_without_training_again(finished, tmp_path):
    (tmp_path / "script.py").write_text("""
import os, keras
from keras_models import *
from metaopt.adapters.keras import tune

def build(params):
    with open("builds", "a+") as log:
        print(file=log, flush=True)
        if log.tell() == 5:
            os.kill(os.getpid(), 9)
    return line(params)

def search():
    return tune(build, *TRAIN, space=SPACE, validation_data=VALIDATION, epochs=6, max_trials=8,
                method="random", seed=0, directory="run")
""")
    path = os.pathsep.join(map(str, [HERE, HERE.parents[1]]))
    command = [sys.executable, "-c", "import script; script.search()"]
    killed = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})
    assert killed.returncode == -signal.SIGKILL
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        patch.syspath_prepend(tmp_path)
        search = __import__("script").search()
    assert len((tmp_path / "builds").read_text()) == 9
    assert outcomes(search) == outcomes(finished[0])
    assert search.best_value == loss_of(search.best_model)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"build": classifier}, "build"),
        ({"data": (TRAIN[0], -TRAIN[1])}, "another y"),
        ({"validation_data": TRAIN}, "validation_data"),
        ({"epochs": 7}, "epochs"),
        ({"objective": "loss", "check_resume": False}, "objective"),
        ({"seed": 1}, "seed"),
        ({"space": ONE}, "parameter"),
        ({"method": "gwo"}, "method"),
    ],
)
def test_a_different_search_is_refused(finished, change, named):
    folder = finished[1]
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(mo.CheckpointError, match=named):
        run(**{"max_trials": 8, "epochs": 6, "directory": folder} | change)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_files_of_another_origin_are_not_overwritten(tmp_path):
    (tmp_path / "best_model.keras").write_text("mine")
    with pytest.raises(mo.CheckpointError, match="would be overwritten"):
        run(directory=tmp_path)


def test_a_directory_of_the_first_format_opens_and_continues(tmp_path):
    shutil.copytree(HERE / "keras-search-v1", tmp_path / "run")
    # The digest of a function's code depends on the version of Python.
    search = run(max_trials=3, directory=tmp_path / "run", check_resume=False)
    rows = csv.DictReader((HERE / "keras-search-v1" / "trials.csv").read_text().splitlines())
    assert [float(row["seconds"]) for row in rows] == [t.seconds for t in search.trials[:2]]
    assert len(search.trials) == 3
    assert search.best_value == loss_of(search.best_model)


def test_the_best_epoch_is_kept_not_the_last():
    spoil = keras.callbacks.LearningRateScheduler(lambda epoch, lr: 0.1 if epoch < 2 else 1.5)
    search = run(space=ONE, epochs=4, callbacks=[spoil])
    assert search.best_trial.best_epoch == 2
    assert search.best_value == loss_of(search.best_model)


def test_averaged_weights_are_kept_if_they_were_validated():
    def build(params):
        model = line(params)
        model.compile(keras.optimizers.SGD(0.1, use_ema=True, ema_momentum=0.9), "mse")
        return model

    search = run(build, space=ONE, callbacks=[keras.callbacks.SwapEMAWeights()])
    assert search.best_value == loss_of(search.best_model)


def test_callbacks_are_fresh_and_see_every_batch_of_the_tuned_size():
    class Count(keras.callbacks.Callback):
        batches = 0

        def on_train_batch_end(self, batch, logs=None):
            self.batches += 1

        def on_epoch_end(self, epoch, logs=None):
            logs["batches"] = self.batches

    count = Count()
    search = run(space=ONE, batch_size=mo.Categorical([8, 32]), callbacks=[count])
    seen = {t.params["batch_size"]: t.history["batches"] for t in search.trials}
    assert (seen, count.batches) == ({8: [8, 16], 32: [2, 4]}, 0)


@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": 10, "validation_data": VALIDATION},
        {"validation_data": None, "validation_split": 0.3, "sample_weight": np.arange(64) / 64},
        {"validation_data": (*VALIDATION, np.arange(32)), "validation_batch_size": 5},
        {"validation_data": [X[64:].astype(float), Y[64:].astype(int)], "steps_per_epoch": 2},
    ],
    ids=["last batch short", "split and weights", "validation weights", "steps"],
)
def test_training_gives_what_plain_fit_gives(options):
    def build(params):
        model = line(params)
        model.set_weights([np.zeros((4, 1)), np.zeros(1)])
        return model

    options = options | {"shuffle": False, "epochs": 3}
    search = run(build, space=ONE, **options)
    plain = search.build().fit(*TRAIN, verbose=0, **options).history
    for name, values in plain.items():
        assert search.best_trial.history[name] == pytest.approx(values, rel=1e-5)


def test_each_epoch_has_every_row_once_in_a_new_order():
    seen = []

    def note(y_true, y_pred):
        tf.numpy_function(lambda rows: seen.extend(rows.ravel()), [y_true], [])
        return (y_true - y_pred) ** 2

    def build(params):
        model = line(params)
        model.compile("sgd", note)
        return model

    rows = np.arange(64.0)
    run(build, (X[:64], rows), space=ONE, validation_data=None, objective="loss", batch_size=10)
    first, second = np.reshape(seen, (2, 64)).tolist()
    assert sorted(first) == sorted(second) == rows.tolist()
    assert rows.tolist() != first != second


def test_arrays_are_not_copied_for_a_trial():
    x = np.broadcast_to(np.float64(1), (400, 2**17))  # 200 MB as float32
    used = []

    def build(params):
        used.append(psutil.Process().memory_info().rss)
        model = keras.Sequential([keras.Input(x.shape[1:]), keras.layers.Dense(1)])
        model.compile(keras.optimizers.SGD(0.0), "mse")
        return model

    def note(epoch, logs):
        used.append(psutil.Process().memory_info().rss)

    options = {"validation_data": None, "validation_split": 0.1, "batch_size": 4, "epochs": 1}
    callbacks = [keras.callbacks.LambdaCallback(on_epoch_end=note)]
    run(build, (x, np.ones(400)), space=ONE, callbacks=callbacks, **options)
    assert used[1] - used[0] < 100e6


def test_no_trial_begins_after_max_time():
    def build(params):
        time.sleep(3 * (params["lr"] == 0.02))
        return line(params)

    x0 = [{"lr": 0.02}, {"lr": 0.01}]
    (trial,) = run(build, x0=x0, max_trials=None, max_time=3).trials
    assert trial.status == "complete"


def test_a_trial_that_overruns_fails_and_the_search_goes_on():
    def build(params):
        time.sleep(600 * (params["lr"] == 0.02))
        return line(params)

    search = run(build, x0=[{"lr": 0.02}, {"lr": 0.01}], trial_timeout=5)
    assert [trial.status for trial in search.trials] == ["failed", "complete"]
    assert "Timeout" in search.trials[0].error


def test_tensorboard_gets_a_folder_for_each_trial(tmp_path):
    run(callbacks=[keras.callbacks.TensorBoard(tmp_path, write_graph=False)])
    logs = {path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("events.*")}
    assert logs == {"trial-1", "trial-2"}


@pytest.mark.parametrize(
    "dataset",
    [
        Batches,
        lambda *data: tf.data.Dataset.from_tensor_slices(data).batch(16),
        lambda *data: lambda params: tf.data.Dataset.from_tensor_slices(data).batch(16),
    ],
    ids=["PyDataset", "tf.data", "function"],
)
def test_datasets(dataset, tmp_path):
    def attempt(train):
        options = {"space": ONE, "directory": tmp_path, "shuffle": False}
        return run(data=[dataset(*train)], validation_data=dataset(*VALIDATION), **options)

    search = attempt(TRAIN)
    assert search.best_value == loss_of(search.best_model)
    assert attempt(TRAIN).trials == search.trials
    with pytest.raises(mo.CheckpointError, match="another x"):
        attempt((TRAIN[0], -TRAIN[1]))


def test_several_inputs_in_grouped_folds():
    def build(params):
        inputs = {name: keras.Input((2,), name=name) for name in "ab"}
        joined = keras.layers.Concatenate()(list(inputs.values()))
        model = keras.Model(inputs, keras.layers.Dense(1)(joined))
        model.compile("sgd", "mse")
        return model

    x, groups = {"a": X[:, :2], "b": X[:, 2:]}, np.arange(96) // 8
    search = run(build, (x, Y), space=ONE, validation_data=None, cv=GroupKFold(2), groups=groups)
    folds = zip(search.best_models, GroupKFold(2).split(X, Y, groups), strict=True)
    losses = [loss_of(m, ({k: v[rows] for k, v in x.items()}, Y[rows])) for m, (_, rows) in folds]
    assert search.best_trial.fold_values == losses
    assert search.best_value == pytest.approx(np.mean(search.best_trial.fold_values))


def test_a_number_of_folds_is_stratified_for_classes():
    order = np.argsort(LABELS)  # Unstratified, each fold would be validated on the other class.
    options = {"validation_data": None, "objective": "val_accuracy", "epochs": 6, "batch_size": 4}
    search = run(classifier, (X[order], LABELS[order]), space=ONE, cv=2, **options)
    assert min(search.best_trial.fold_values) > 0.8


def test_class_weights_and_a_metric_that_is_maximised():
    space = ONE | {"class_weight": mo.Categorical([{0: 1.0, 1: 0.0}, {0: 1.0, 1: 1.0}])}
    options = {"validation_data": None, "validation_split": 0.3, "objective": "val_accuracy"}
    search = run(classifier, (X, LABELS), space=space, epochs=8, batch_size=8, **options)
    assert search.best_params["class_weight"] == {0: 1.0, 1: 1.0}
    assert search.best_value > min(trial.value for trial in search.trials)


def test_bad_models_fail_with_their_reasons_and_the_search_goes_on(capsys):
    def build(params):
        if params["kind"] == "unbuildable":
            keras.Sequential([keras.Input((4, 1)), keras.layers.Conv1D(1, 9)])
        if params["kind"] == "huge":
            keras.Sequential([keras.Input((2**23,)), keras.layers.Dense(2**23)])
        return line({"lr": 1e20 if params["kind"] == "=diverging" else 0.1})

    kinds = mo.Categorical(["unbuildable", "huge", "=diverging", "good"])
    search = run(build, space={"kind": kinds}, max_trials=9, progress=True)
    errors = {t.params["kind"]: t.error and t.error.split(":")[0] for t in search.trials}
    assert errors == {
        "unbuildable": "ValueError",
        "huge": "ResourceExhaustedError",
        "=diverging": "Diverged",
        "good": None,
    }
    assert "3 failed" in capsys.readouterr().err
    assert len(search.plot_slices().axes) == 1
    pyplot.close("all")


@pytest.mark.parametrize("max_trials", [3, 1000])
def test_a_builder_that_always_fails_stops_the_search_and_frees_the_directory(max_trials, tmp_path):
    with pytest.raises((KeyError, RuntimeError), match="typo"):
        run(lambda params: params["typo"], max_trials=max_trials, directory=tmp_path)
    assert len((tmp_path / "trials.csv").read_text().splitlines()) < 1000
    assert len(run(directory=tmp_path, max_trials=1).trials) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "val_mae"}, r"not among the metrics .*'val_loss'"),
        ({"objective": "val_charm"}, "direction='max'"),
        ({"build": lambda params: None}, "must return a Keras model"),
        ({"validation_data": None}, "needs validation_data"),
        ({"cv": 3}, "cv makes its own"),
        ({"epoch": 3}, "did you mean 'epochs'"),
        ({"space": SPACE | {"epochs": mo.Int(1, 3)}}, "both in space and"),
        ({"data": [Batches(*TRAIN)], "batch_size": mo.Int(1, 9)}, "already batched"),
        ({"data": [tf.data.Dataset.range(3)], "workers": 2}, "pass a function"),
        ({"space": None}, "Without space="),
        ({"build": deep}, "leave out space"),
        ({"overwrite": True}, "new directory"),
        ({"max_trials": 0}, "max_trials"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises((ValueError, TypeError, KeyError), match=message):
        run(**options)


def test_models_that_safe_mode_cannot_load_still_come_back():
    class Odd(keras.Model):
        def __init__(self, token):
            super().__init__()
            self.dense = keras.layers.Dense(1)

        def call(self, x):
            return self.dense(x)

    def with_lambda():
        return keras.Sequential(
            [keras.Input((4,)), keras.layers.Lambda(lambda x: 2 * x), keras.layers.Dense(1)]
        )

    for make in (with_lambda, lambda: Odd(object())):

        def build(params, make=make):
            model = make()
            model.compile("adam", "mse")
            return model

        search = run(build, space=ONE)
        assert search.best_value == loss_of(search.best_model)


def test_global_settings_reach_the_trials_and_outlast_them():
    def build(params):
        assert keras.config.dtype_policy().name == "float64"
        return line(params)

    states = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    keras.config.set_dtype_policy("float64")
    try:
        run(build, space=ONE)
        assert keras.config.dtype_policy().name == "float64"
    finally:
        keras.config.set_dtype_policy("float32")
    assert states == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


def test_memory_is_level_over_models_of_many_shapes():
    used = []

    def build(params):
        used.append(psutil.Process().memory_info().rss / 1e6)
        hidden = [keras.layers.Dense(64 + 3 * len(used) + i, "relu") for i in range(3)]
        model = keras.Sequential([keras.Input((4,)), *hidden, keras.layers.Dense(1)])
        model.compile(keras.optimizers.SGD(1e-3), "mse")
        return model

    run(build, max_trials=40, epochs=1, batch_size=64)
    assert np.median(used[-5:]) - np.median(used[10:15]) < 20
    assert "remapping" not in tf.config.optimizer.get_experimental_options()


def test_workers_get_a_gpu_each_survive_a_crash_and_send_back_the_model():
    """No GPU is needed to see which one a worker is told to use."""

    @keras.saving.register_keras_serializable("tests")
    class Double(keras.layers.Layer):
        def call(self, x):
            return 2 * x

    def build(params):
        if params["lr"] == 9:
            os.kill(os.getpid(), signal.SIGKILL)
        model = keras.Sequential([keras.Input((4,)), Double(), keras.layers.Dense(1)])
        model.compile(keras.optimizers.SGD(params["lr"]), "mse")
        return model

    def note(epoch, logs):
        logs["gpu"] = int(os.environ["CUDA_VISIBLE_DEVICES"])

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "6,7")
        search = run(
            build,
            space={"lr": mo.Categorical([0.01, 0.02, 9])},
            method="grid",
            max_trials=3,
            workers=-1,
            callbacks=lambda: [keras.callbacks.LambdaCallback(on_epoch_end=note)],
        )
    assert {t.history["gpu"][0] for t in search.trials if t.history} == {6, 7}
    assert "WorkerDied" in search.trials[2].error
    assert search.best_value == loss_of(search.best_model)


def test_a_seed_repeats_whatever_else_draws_from_random():
    def build(params):  # as Dask's threads do
        random.seed()
        return line(params)

    assert outcomes(run(build)) == outcomes(run())


def test_dask_repeats_a_search():
    options = {"max_trials": 5, "epochs": 6}
    cluster = {"n_workers": 1, "dashboard_address": "127.0.0.1:0", "host": "127.0.0.1"}
    with Client(**cluster, threads_per_worker=2) as client:
        search = run(workers=client, **options)
    assert outcomes(search) == outcomes(run(**options))
    assert search.best_value == loss_of(search.best_model)
