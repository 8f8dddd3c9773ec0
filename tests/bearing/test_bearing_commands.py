"""The commands, on simulated recordings and networks small enough to train in a second."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat, wavfile

import metaopt as mo
from examples.bearing import cwru, figures, images, runs, training, tuning
from examples.bearing.__main__ import main
from examples.bearing.configurations import CONFIGURATIONS, Configuration
from examples.bearing.diagnoser import Diagnoser
from examples.bearing.experiments import BUDGETS, Search, comparison, first_paper
from examples.bearing.feeding import Feed
from examples.bearing.networks import network
from examples.bearing.settings import Settings
from examples.bearing.simulated import FAULTS, vibration
from examples.bearing.splits import Recording, split_in_time

HERE = Path(__file__).parent
REAL = dict(CONFIGURATIONS)
TINY = replace(
    REAL["system1"].settings,
    network="cnn",
    kernel=32,
    filters=4,
    pool=16,
    epochs=3,
    crops=2,
    batch_size=16,
    learning_rate=0.003,
)
RATES = {"learning_rate": mo.Float(1e-3, 1e-2, log=True)}


@pytest.fixture(scope="module", autouse=True)
def small(tmp_path_factory):
    cache = tmp_path_factory.mktemp("images")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(images, "cache_folder", lambda: cache)
        patch.setattr(Settings, "window_counts", (36, 6, 6))
        patch.setitem(CONFIGURATIONS, "system1", Configuration(TINY, RATES, trial_share=0.5))
        yield


def command(*words):
    return main([str(word) for word in words])


def metrics(run):
    return json.loads((run / "metrics.json").read_text())


def weights(run):
    return np.concatenate([w.ravel() for w in Diagnoser.load(run).model.get_weights()])


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    assert command("simulate", "--out", folder) == 0
    return folder


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    assert command("train", "--data", data, "--loads", 0, "--channel", 2, "--out", out) == 0
    return out


@pytest.fixture
def no_drawing(monkeypatch):
    """Figures take longer than training here, and other tests draw them."""
    monkeypatch.setattr(figures.Figure, "savefig", lambda *_: None)
    monkeypatch.setattr(figures, "tsne", lambda *_: figures.Figure())


@pytest.mark.parametrize("name", REAL)
def test_every_configuration_builds_at_the_ends_of_its_ranges(name):
    settings, space = REAL[name].settings, REAL[name].space
    for end in ("low", "high"):
        ends = {parameter: getattr(bounds, end) for parameter, bounds in space.items()}
        assert network(replace(settings, **ends), 7).output_shape == (None, 7)
    assert all(b.low <= getattr(settings, parameter) <= b.high for parameter, b in space.items())


def test_train_learns_and_reports(run):
    report = metrics(run)
    assert min(report[score] for score in ("accuracy", "precision", "recall", "macro_f1")) > 90
    assert report["classes"] == sorted(f"simulated-{fault}" for fault in FAULTS)
    assert np.sum(report["confusion"]) == report["test_windows"] == 24
    assert {path.name for path in run.glob("[!.]*")} == {
        *("run.json", "model.json", "model.keras", "metrics.json", "confusion.png", "tsne.png")
    }


def test_predict_reads_any_type_rate_and_layout_as_training_did(run, tmp_path, capsys):
    both = np.c_[vibration("ball", 1, 7, 48_000), vibration("outer", 1, 8, 48_000)]
    wavfile.write(tmp_path / "a.wav", 48_000, (both * 5000).astype(np.int16))
    np.save(tmp_path / "a.npy", both.T * 1e-6)
    np.savetxt(tmp_path / "a.csv", both + 9.81, "%.5f", ";")
    savemat(tmp_path / "a.mat", {"accel": both})
    results = []
    for path in tmp_path.iterdir():
        assert command("predict", run, path, "--rate", 48_000, "--json") == 0
        results.append(json.loads(capsys.readouterr().out))
    for result in results:
        assert result["label"] == "simulated-outer"
        assert result["confidence"] == pytest.approx(results[0]["confidence"], abs=1e-3)
        assert sum(result["votes"].values()) == result["windows"] == 11


@pytest.mark.parametrize(
    ("seconds", "rate", "cause"), [(0.05, 12_000, "too short"), (1, 8000, "sampled at 8000 Hz")]
)
def test_predict_refuses_what_it_cannot_judge(run, tmp_path, capsys, seconds, rate, cause):
    wavfile.write(tmp_path / "a.wav", rate, vibration("ball", seconds, 0, rate))
    assert command("predict", run, tmp_path / "a.wav", "--json") == 2
    out, error = capsys.readouterr()
    assert not out
    assert f"a.wav is {cause}" in error


def test_a_run_of_format_1_predicts_from_the_shell(tmp_path):
    np.save(tmp_path / "a.npy", vibration("inner", 1, 9))
    words = ["predict", HERE / "run-v1", tmp_path / "a.npy", "--rate", "12000", "--json"]
    printed = subprocess.check_output(
        [sys.executable, "-m", "examples.bearing", *words], cwd=HERE.parents[1]
    )
    assert json.loads(printed)["votes"]["simulated-inner"] == 11


@pytest.mark.usefixtures("no_drawing")
def test_an_interrupted_training_resumes_to_the_same_weights(data, run, tmp_path, monkeypatch):
    epochs, batches = [], Feed.batches

    def interrupted_once(feed, epoch):
        epochs.append(epoch)
        if epochs == [0, 1, 2]:
            raise KeyboardInterrupt
        return batches(feed, epoch)

    monkeypatch.setattr(Feed, "batches", interrupted_once)
    statuses = [command("train", "--data", data, "--out", tmp_path) for _ in range(3)]
    assert (statuses, epochs) == ([130, 0, 0], [0, 1, 2, 2])
    np.testing.assert_array_equal(weights(tmp_path), weights(run))


def test_a_folder_is_never_shared(data, run, tmp_path, capsys):
    def refusal(data, out, *more):
        assert command("train", "--data", data, "--channel", 2, "--out", out, *more) == 2
        return capsys.readouterr().err

    assert "differs in seed, epochs" in refusal(data, run, "--seed", 1, "--epochs", 1)
    command("simulate", "--out", tmp_path / "other", "--seed", 1)
    assert "differs in recordings" in refusal(tmp_path / "other", run)
    assert "is not a run" in refusal(data, tmp_path)
    with runs.claimed(tmp_path / "busy", {}):
        assert "in use" in refusal(data, tmp_path / "busy")


def test_a_run_that_is_newer_or_holds_code_is_refused(data, run, tmp_path, capsys):
    copy, recording = shutil.copytree(run, tmp_path / "copy"), next(data.rglob("*.wav"))
    keras.Sequential([keras.Input((1024,)), keras.layers.Lambda(lambda x: x)]).save(
        copy / "model.keras"
    )
    assert command("predict", copy, recording) == 2
    assert "Lambda" in capsys.readouterr().err
    (copy / "run.json").write_text('{"metaopt_bearing_format": 2, "request": {}}')
    assert command("predict", copy, recording) == 2
    assert "upgrade" in capsys.readouterr().err


@pytest.mark.usefixtures("no_drawing")
def test_transfer_adapts_to_what_the_model_got_wrong(data, run, tmp_path):
    swapped = shutil.copytree(data, tmp_path / "swapped")
    for old, new in [("ball", "x"), ("outer", "ball"), ("x", "outer")]:
        (swapped / f"simulated-{old}").rename(swapped / f"simulated-{new}")
    assert (
        command("transfer", run, "--data", swapped, "--samples", 8, "--out", tmp_path / "new") == 0
    )
    assert metrics(tmp_path / "new")["accuracy_before"] <= 50
    assert metrics(tmp_path / "new")["accuracy"] > 90


def test_the_paper_s_transfer_changes_only_the_output_layer(run):
    recordings = [Recording("", i, vibration(fault, 1, i), "") for i, fault in enumerate(FAULTS)]
    start, part = Diagnoser.load(run).model, split_in_time(recordings, (8, 4, 4)).train
    model = training.train(replace(TINY, frozen=True, epochs=1), part, 0, start=start)
    same = list(map(np.array_equal, start.get_weights(), model.get_weights()))
    assert same == [True] * (len(same) - 2) + [False, False]


@pytest.mark.usefixtures("no_drawing")
def test_a_search_extends(data, tmp_path):
    tables = []
    for trials in (1, 2):
        assert command("tune", "--data", data, "--trials", trials, "--out", tmp_path) == 0
        tables.append(pd.read_csv(tmp_path / "search" / "trials.csv"))
    assert tables[1].seconds[0] == tables[0].seconds[0]
    best = tables[1].learning_rate[tables[1].score.idxmin()]
    assert Diagnoser.load(tmp_path).settings.learning_rate == pytest.approx(best)


def test_system_2_is_tuned_across_folds_with_a_penalty(data, tmp_path, monkeypatch, capsys):
    settings = replace(REAL["system2"].settings, filters=4, noisy=0, epochs=6, batch_size=8)
    monkeypatch.setitem(CONFIGURATIONS, "system2", Configuration(settings, RATES, 0.1))
    monkeypatch.setattr(tuning, "FOLDS", 2)
    assert (
        command("tune", "--data", data, "--config", "system2", "--trials", 1, "--out", tmp_path)
        == 0
    )
    (trial,) = pd.read_csv(tmp_path / "search" / "trials.csv").itertuples()
    assert trial.epochs == 2
    assert abs(trial.value - abs(trial.score)) == pytest.approx(0.02 * trial.size / 1e6)
    assert metrics(tmp_path)["accuracy"] > 90
    assert {"tuning.png", "cwt-wsst.png"} < {path.name for path in tmp_path.iterdir()}
    assert command("predict", tmp_path, next(data.glob("*outer/*.wav"))) == 0
    assert "label: simulated-outer" in capsys.readouterr().out


@pytest.mark.usefixtures("no_drawing")
def test_reproduce_shares_its_models_and_resumes(tmp_path, monkeypatch, capsys):
    """On two loads of stand-ins for CWRU's files, in which all sizes of a fault sound alike."""
    for seed, (name, (label, load)) in enumerate(cwru.FILES.items()):
        series, rate = cwru.series_and_rate(name)
        if load < 2:
            savemat(tmp_path / name, {series: vibration(label.split("_")[0], 1, seed, rate)})
    once = Search(trials=1, population=4)
    budget = replace(
        BUDGETS["standard"], seeds=1, system1=once, methods=Search(6, 4), method_seeds=2
    )
    monkeypatch.setitem(BUDGETS, "standard", budget)
    monkeypatch.setattr(first_paper, "FOLDS", 2)
    monkeypatch.setattr(first_paper, "SAMPLES", (10,))
    monkeypatch.setattr(comparison, "SMALL", replace(TINY, epochs=1, crops=1))
    monkeypatch.setattr(comparison, "CONTENDERS", ("ga-gwo", "bayesian"))
    monkeypatch.setattr(
        comparison,
        "EXPONENTS",
        {"kernel": (5, 5), "filters": (2, 2), "units": (2, 2), "learning_rate": (-11, -6)},
    )
    names = ["system1", "transfer", "noise", "folds", "unseen", "band", "methods"]
    words = ["reproduce", *names, "--data", tmp_path, "--out", out := tmp_path / "out"]
    assert command(*words) == 0
    tables = {name: pd.read_csv(out / f"{name}.csv") for name in names}
    assert [len(table) for table in tables.values()] == [2, 4, 8, 2, 3, 40, 4]
    assert len(list((out / "models").iterdir())) == 2
    assert tables["unseen"].accuracy.mean() > 80 > tables["system1"].accuracy.max()
    assert tables["methods"].loss.nunique() == 1  # Six different trials cover this grid.
    printed = capsys.readouterr().out
    monkeypatch.setattr(training, "Feed", None)
    assert command(*words) == 0
    assert capsys.readouterr().out == printed


@pytest.mark.usefixtures("no_drawing")
def test_reproduce_gives_each_case_its_own_configuration(data, tmp_path, monkeypatch):
    """Only the papers' own configurations can learn here, so a case shows which one it got."""
    for name in REAL:
        settings = TINY if name.endswith("-paper") else replace(TINY, epochs=1, learning_rate=1e-9)
        space = {"learning_rate": mo.Float(settings.learning_rate, 1.1 * settings.learning_rate)}
        monkeypatch.setitem(CONFIGURATIONS, name, Configuration(settings, space, trial_share=0.5))
    once = Search(trials=1, population=4)
    budget = replace(BUDGETS["standard"], seeds=1, paper1=once, system2=once)
    monkeypatch.setitem(BUDGETS, "standard", budget)
    names = ["baselines1", "paper1", "baselines2", "system2"]
    assert command("reproduce", *names, "--data", data, "--out", tmp_path) == 0
    tables = [pd.read_csv(tmp_path / f"{name}.csv") for name in names]
    assert [len(table) for table in tables] == [5, 3, 9, 6]
    learnt = [[c for c in table.case[table.accuracy > 80] if "dB" not in c] for table in tables]
    assert learnt == [
        ["system1-paper", "system1-paper, overlapping"],
        ["clean"],
        ["system2-paper"],
        ["system2-paper"],
    ]


def test_a_missing_extra_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pooch", None)
    assert command("download", "--out", tmp_path, "--address", "http://127.0.0.1:1") == 2
    assert 'needs pooch: run `pip install ".[bearing]"`' in capsys.readouterr().err


def test_reproduce_says_what_the_data_cannot_do(data, tmp_path, capsys):
    assert command("reproduce", "unseen", "--data", data, "--out", tmp_path) == 2
    assert "needs the CWRU recordings" in capsys.readouterr().err
