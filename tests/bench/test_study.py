import csv
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import metaopt as mo
from metaopt.bench import cec2022, classic, report, run_study
from metaopt.cli import main

HERE = Path(__file__).parent
SMALL = {"dim": 10, "functions": [1, 4], "runs": 2, "max_evals": 600, "bias_check": False}


@pytest.fixture(autouse=True)
def importable_algorithms(monkeypatch):
    monkeypatch.syspath_prepend(HERE)


def study(out, methods="gwo", suite="cec2022", **settings):
    return run_study(suite, methods=methods, out=out, **{**SMALL, "workers": 1, **settings})


def rows(folder, name="runs.csv"):
    with open(folder / name, encoding="utf-8") as file:
        return [{k: v for k, v in row.items() if k != "seconds"} for row in csv.DictReader(file)]


def journal(folder):
    file = folder / "journal.jsonl"
    return file.read_text().strip().splitlines() if file.exists() else []


def test_a_row_is_what_minimize_gives_with_its_seed(tmp_path):
    found = rows(study(tmp_path, "gwo, plain=issa(levy=False, pop_size=20)"))
    assert len(found) == 8
    assert len({row["seed"] for row in found}) == 4
    for row in found:
        problem = cec2022(int(row["function"]), 10)
        method = {"gwo": "gwo", "plain": mo.ISSA(levy=False, pop_size=20)}[row["method"]]
        result = mo.minimize(
            problem, problem.bounds, method=method, max_evals=600, seed=int(row["seed"])
        )
        assert (float(row["error"]), row["evals"]) == (result.fun - problem.optimum, "600")


def test_the_official_budget_and_checkpoints_are_the_default(tmp_path):
    study(tmp_path, functions=[4], runs=1, max_evals=None)
    curve = rows(tmp_path, "curves.csv")
    assert rows(tmp_path)[0]["evals"] == "200000"
    assert {"200", "316", "2000", "6000", "126191", "200000"} <= {row["evals"] for row in curve}
    errors = [float(row["error"]) for row in curve]
    assert errors == sorted(errors, reverse=True)
    assert errors[0] > errors[-1] == float(rows(tmp_path)[0]["error"])


@pytest.mark.parametrize("method", ["gwo", "algorithms:scipy_de"])
def test_a_run_stops_at_the_error_floor_and_scores_zero(tmp_path, method):
    settings = {"suite": "classic-unshifted", "dim": 2, "functions": [1], "max_evals": 20_000}
    for row in rows(study(tmp_path, method, **settings)):
        assert float(row["error"]) == 0
        assert 30 < int(row["evals"]) < 5_000


def test_a_floor_of_zero_keeps_tiny_errors(tmp_path):
    study(tmp_path, suite="classic-unshifted", functions=[1], max_evals=5_000, error_floor=0)
    assert all(0 < float(row["error"]) < 1e-10 for row in rows(tmp_path))


def test_a_users_algorithm_is_scored_on_exactly_its_budget(tmp_path):
    study(tmp_path, "algorithms:sampler", functions=[1], runs=1, max_evals=100)
    [row] = rows(tmp_path)
    points = np.random.default_rng(int(row["seed"])).uniform(-100, 100, (100, 10))
    best_so_far = np.minimum.accumulate(cec2022(1, 10)(points)) - 300
    assert row["evals"] == "100"
    for point in rows(tmp_path, "curves.csv"):
        assert float(point["error"]) == best_so_far[int(point["evals"]) - 1]


def test_points_outside_the_box_cost_but_do_not_score(tmp_path):
    def stray(fun, bounds, max_evals, seed):
        assert fun([713.0, 713.0]) < classic(8, 2).optimum
        fun([0.0, 0.0])

    [row] = rows(study(tmp_path, [stray], "classic", dim=2, functions=[8], runs=1))
    assert (row["method"], row["evals"]) == ("stray", "2")
    assert float(row["error"]) == -classic(8, 2).optimum


def test_results_do_not_depend_on_the_workers(tmp_path):
    methods = {"gwo": mo.GWO(), "mine": lambda fun, bounds, _, seed: fun(np.full(10, seed % 99))}
    with ThreadPoolExecutor(3) as threads:
        alone, *others = (
            study(tmp_path / str(i), methods, workers=workers)
            for i, workers in enumerate([1, 2, threads])
        )
    for other in others:
        assert rows(other) == rows(alone)
        assert (other / "curves.csv").read_bytes() == (alone / "curves.csv").read_bytes()


def test_a_study_is_extended_without_repeating_a_run(tmp_path):
    study(tmp_path / "steps", "gwo", runs=1, functions=[4])
    steps = study(tmp_path / "steps", "gwo,issa")
    assert len(journal(steps)) == 8
    assert rows(steps) == rows(study(tmp_path / "once", "gwo,issa"))
    calls = json.loads((steps / "study.json").read_text())["calls"]
    assert [call["runs"] for call in calls] == [1, 2]
    assert calls[0]["versions"]["numpy"] == np.__version__


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_stopped_study_continues_to_the_same_results(tmp_path, name):
    arguments = shlex.split(
        "bench --suite cec2022 --dim 10 --functions 1-2 --runs 15 --max-evals 100 --no-bias-check "
        "--no-report --methods mine=algorithms:sampler(pause=0.05) --out"
    )
    out = tmp_path / "stopped"
    environment = {**os.environ, "PYTHONPATH": str(Path(mo.__file__).parents[1])}
    command = [sys.executable, "-m", "metaopt", *arguments, str(out), "--workers", "2"]
    with subprocess.Popen(command, cwd=HERE, env=environment, start_new_session=True) as process:
        while len(journal(out)) < 3 and process.poll() is None:
            time.sleep(0.005)
        os.killpg(process.pid, getattr(signal, name))
    assert process.returncode == {"SIGKILL": -9, "SIGINT": 130}[name]
    assert 3 <= len(journal(out)) < 30
    with open(out / "journal.jsonl", "a") as file:
        file.write('\n[["cec2022", 10, 1')

    assert main([*arguments, str(out), "--workers", "1"]) == 0
    assert len(journal(out)) == 31
    settings = {"functions": [1, 2], "runs": 15, "max_evals": 100}
    assert rows(out) == rows(study(tmp_path / "unbroken", "mine=algorithms:sampler", **settings))


def test_a_failing_algorithm_is_named_loses_nothing_and_can_be_mended(tmp_path):
    with pytest.raises(ValueError, match=r"(?s)a slip.*run 1 of mine on CEC2022 F1"):
        study(tmp_path, "gwo,mine=algorithms:broken")
    assert [row["method"] for row in rows(tmp_path)] == ["gwo"]
    assert len(rows(study(tmp_path, "gwo,mine=algorithms:sampler"))) == 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed=0, not 1"),
        ({"max_evals": 700}, "max_evals=600, not 700"),
        ({"methods": "gwo=gwo(pop_size=9)"}, "'gwo' was GWO.*now it is GWO.*pop_size=9"),
    ],
)
def test_other_settings_are_kept_out_of_a_folder(tmp_path, change, message):
    before = {file: file.read_bytes() for file in study(tmp_path).glob("*.*sv")}
    with pytest.raises(ValueError, match=message):
        study(tmp_path, **change)
    assert before == {file: file.read_bytes() for file in before}


def test_an_edited_algorithm_is_not_mixed_with_its_old_results(tmp_path):
    def mine(fun, bounds, max_evals, seed):
        fun(np.zeros(10))

    study(tmp_path, [mine])

    def mine(fun, bounds, max_evals, seed):
        fun(np.ones(10))

    with pytest.raises(ValueError, match="another label"):
        study(tmp_path, [mine])


def test_a_folder_in_use_is_refused(tmp_path):
    def intruder(fun, bounds, max_evals, seed):
        study(tmp_path)

    with pytest.raises(ValueError, match="Another study is running"):
        study(tmp_path, [intruder])


def test_someone_elses_results_are_not_overwritten(tmp_path):
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(ValueError, match=r"has a runs\.csv but no study\.json"):
        study(tmp_path)
    assert (tmp_path / "runs.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"suite": "cec2099"}, "suite must be one of 'cec2017'"),
        ({"dim": 30}, "one of 10, 20; got 30"),
        ({"functions": []}, "one of 1 to 12"),
        ({"runs": 0}, "runs must be at least 1"),
        ({"runs": 10**9}, "split it"),
        ({"max_evals": 2.5}, "max_evals must be a whole number"),
        ({"workers": 0}, "workers"),
        ({"error_floor": float("nan")}, "error_floor"),
        ({"data": "nowhere"}, "No data for CEC2022 F1"),
        ({"methods": ""}, "methods is empty"),
        ({"methods": "wolf"}, "module:callable.*'gwo'.*got 'wolf'"),
        ({"methods": [3]}, "must be a name.*got 3"),
        ({"methods": "gwo,GWO"}, "Two methods are called"),
        ({"methods": "gwo(wolves=3)"}, "wolves"),
        ({"methods": "gwo(pop_size=print())"}, "Options are Python literals"),
        ({"methods": "algorithms:absent"}, "cannot load"),
        ({"methods": [lambda fun: None]}, r"must accept \(fun, bounds, max_evals, seed\)"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, change, message):
    with pytest.raises((ValueError, TypeError, FileNotFoundError), match=message):
        study(tmp_path / "out", **change)
    assert not (tmp_path / "out").exists()


def test_bbob_runs_each_on_its_own_instance(tmp_path):
    def centre(fun, bounds, max_evals, seed):
        fun(np.zeros(len(bounds)))

    errors = [row["error"] for row in rows(study(tmp_path, [centre, "gwo"], "bbob", dim=3))]
    assert len(set(errors)) == 8


def test_names_that_look_like_formulas_stay_text(tmp_path):
    study(tmp_path, {"=1+1": "gwo", "'quoted": "gwo"})
    assert {row["method"] for row in rows(tmp_path)} == {"'=1+1", "''quoted"}
    assert report(tmp_path).methods == ["=1+1", "'quoted"]


def test_a_folder_of_format_1_is_continued_and_reported(tmp_path, monkeypatch):
    monkeypatch.setattr("metaopt.bench.store.__version__", "9.0")
    out = shutil.copytree(HERE / "format_1", tmp_path / "old")
    saved = rows(out)
    assert len(report(out).runs) == 1
    with pytest.warns(UserWarning, match=r"begun with metaopt 0\.1\.0"):
        study(out, "gwo,issa", "classic", dim=2, functions=[1], runs=1, max_evals=5)
    assert rows(out)[:-1] == saved
    assert json.loads((out / "study.json").read_text())["calls"][-1]["versions"]["metaopt"] == "9.0"


def test_one_command_goes_from_nothing_to_a_report(tmp_path, capsys):
    arguments = (
        "--suite classic --dim 10 --functions 1,16 --runs 6 --methods gwo,random --workers 1"
    )
    assert main(["bench", *arguments.split(), "--out", str(tmp_path)]) == 0
    gwo, random = capsys.readouterr().out.split("Origin bias")[1].split("random")
    assert "drawn to the origin" in gwo
    assert "none found" in random.splitlines()[0]
    assert (tmp_path / "report" / "report.html").exists()


def test_the_command_explains_a_mistake_in_one_line(tmp_path, capsys):
    assert main(["report", str(tmp_path)]) == 2
    assert capsys.readouterr().err.count("\n") == 1


def test_running_a_study_needs_none_of_the_reports_libraries(run_python):
    script = "import sys, metaopt.bench; print({'pandas', 'matplotlib'} & set(sys.modules))"
    assert run_python(script) == "set()"
