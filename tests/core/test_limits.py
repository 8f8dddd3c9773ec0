"""The limits of docs/limits.md, in processes that have little memory to spare."""

import sys
import textwrap

import numpy as np
import pytest
from objectives import BOX, Recorder, assert_same_run, compiled_sphere, sphere

import metaopt as mo

CAPPED = """
import itertools, os, resource, sys
import numpy as np, psutil, scipy.optimize, scipy.sparse
import metaopt as mo, metaopt.bench.reporting.document
from metaopt.bench import cec2022, report, run_study
from metaopt.cli.space_file import read_space
from pathlib import Path

def first(x):
    return x[0]

def hollow(name, size):
    Path(name).parent.mkdir(exist_ok=True)
    with open(name, "wb") as file:
        file.truncate(size)
    return Path(name)

for method in ("auto", "gwo"):  # Compiling is not what is capped.
    mo.minimize(first, [(0, 1)] * 200, method, max_evals=200_000)
cap = psutil.Process().memory_info().vms + {megabytes} * 10**6
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
"""

STUDY = "run_study('classic', dim=2, methods='gwo', workers=1, "
REFUSED = {
    "mo.Optimizer(itertools.repeat((0, 1)))": "1 to 100,000 parameters",
    "mo.Optimizer({'c': mo.Categorical(range(10**30))})": "at most 1,000,000 choices",
    "mo.Optimizer({f'{k}': mo.Categorical(range(999)) for k in range(9999)})": "1,000,000 choices",
    "mo.Optimizer({'n': mo.Int(0, 10**12), 'm': mo.Int(0, 1, when={'n': range(10**12)})})": "when=",
    "mo.GWO(10**6 + 1)": "at most 1,000,000",
    "mo.Optimizer([(0, 1)] * 51, mo.PSO(10**6))": "at most 50,000,000",
    "mo.Optimizer([(0, 1)] * 51, 'cmaes', parallel=10**6)": "at most 50,000,000",
    "mo.Optimizer([(0, 1)], parallel=10**7)": "at most 1,000,000",
    "mo.Optimizer([(0, 1)], 'gwo').ask(10**7)": "at most 1,000,000",
    "mo.Optimizer([(0, 1)], x0=np.zeros(10**6 + 1))": "x0 may have 1,000,000 points",
    "mo.Optimizer([(0, 1)], max_evals=1e19)": "max_evals must be at most",
    "mo.minimize(first, [(0, 1)], workers=5000)": "at most 4,096",
    "mo.minimize(first, [(0, 1)] * 10**4, "
    "constraints=scipy.optimize.LinearConstraint(scipy.sparse.eye(10**4), 0))": "50,000,000",
    "read_space(hollow('space.toml', 10**10))": "at most 10,000,000 characters",
    "mo.Optimizer.load(hollow('run.ckpt', 10**10))": "limit is 8,000,000,000",
    "mo.Optimizer.load(hollow('run.ckpt', 10**9))": "not a metaopt checkpoint",
    "report(hollow('runs.csv', 10**9))": "limit is 500,000,000",
    "report(hollow('runs.csv', 5 * 10**8))": "header lacks",
    "cec2022(1, 10, data=hollow('data/shift_data_1.txt', 10**9).parent)": "limit is 20,000,000",
    STUDY + "out=hollow('a/study.json', 10**9).parent)": "limit is 20,000,000",
    STUDY + "out='b', runs=10**6)": "studies of 1,000,000 at most",
    STUDY + "runs=1, functions=[1], bias_check=False, out='c'), hollow('c/journal.jsonl', 10**10), "
    + STUDY + "out='c')": "limit is 2,000,000,000",
}  # fmt: skip


@pytest.fixture
def run_capped(run_python):
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on memory")

    def run(code, megabytes):
        return run_python(CAPPED.format(megabytes=megabytes) + textwrap.dedent(code))

    return run


def test_what_is_too_large_is_refused_before_it_is_allocated(run_capped):
    code = f"""
        for call in {list(REFUSED)}:
            try:
                eval(call)
            except ValueError as error:
                print(error)
            else:
                print("accepted")
    """
    messages = run_capped(code, megabytes=200).splitlines()
    for (call, expected), message in zip(REFUSED.items(), messages, strict=True):
        assert expected in message, call


def test_the_largest_spaces_and_populations_run(run_capped):
    code = """
        print(mo.minimize(first, [(0, 1)] * 100_000, max_evals=100).nfev)
        print(mo.minimize(first, [(0, 1)] * 5, mo.GWO(10**6), max_evals=10**6 + 1).nfev)
        space = {"c": mo.Categorical(range(10**6))}
        print(mo.minimize(lambda point: point["c"], space, "gwo", max_evals=100).nfev)
    """
    assert run_capped(code, megabytes=500).split() == ["100", "1000001", "100"]


def test_a_program_may_print_more_than_memory_holds(run_capped):
    code = r"""
        from metaopt.cli.program import Program
        script = "import os; os.lseek(1, 10**10, 0); print('\\n{x}')"
        print(Program([sys.executable, "-S", "-c", script], ["x"])({"x": 2.5}, 1))
    """
    assert run_capped(code, megabytes=50) == "2.5"


def test_a_checkpoint_never_grows_past_what_can_be_read(tmp_path, monkeypatch):
    monkeypatch.setattr("metaopt._checkpoint.file.MAX_BYTES", 50_000)
    path, seen = tmp_path / "run.ckpt", []
    with pytest.raises(OSError, match="limit of 50,000 bytes"):
        mo.minimize(sphere, BOX, "gwo", checkpoint=path, on_evaluation=seen.append)
    assert mo.Optimizer.load(path).result.nfev == len(seen) > 100


def test_a_batch_is_copied_for_the_objective_a_part_at_a_time():
    options = {"method": mo.GWO(10_000), "max_evals": 25_000, "seed": 0}
    expected = mo.minimize(lambda xs: list(map(sphere, xs)), BOX, vectorized=True, **options)
    f = Recorder()
    assert_same_run(mo.minimize(f, BOX, **options), expected)
    assert_same_run(mo.minimize(compiled_sphere, BOX, **options), expected)
    assert max(len(x.base) for x in f.points) < 5000


def test_a_long_list_of_choices_is_cut_short_in_a_message():
    opt = mo.Optimizer({"c": mo.Categorical(range(1000))})
    opt.tell({"c": np.int64(999)}, 1.0)
    with pytest.raises(ValueError, match=r"28, 29 and 970 more, got -1$"):
        opt.tell({"c": -1}, 1.0)
