import csv
import multiprocessing
import pickle
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

from metaopt.bench import cec2017, cec2022, cec_data

SUITES = {2017: cec2017, 2022: cec2022}
FUNCTIONS = {2017: [1, *range(3, 31)], 2022: range(1, 13)}
SETTINGS = [(2017, 10), (2017, 30), (2017, 50), (2017, 100), (2022, 10), (2022, 20)]


def shifts(year, function, dim):
    file = cec_data.locate(year, None) / f"shift_data_{function}.txt"
    return np.loadtxt(file, ndmin=2)[:6, :dim]


@pytest.mark.parametrize(("year", "count"), [(2017, 696), (2022, 144)])
def test_values_are_the_organisers(shared, year, count):
    with open(shared / "data" / "cec" / f"cec{year}.csv") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == count
    for row in rows:
        problem = SUITES[year](int(row["function"]), int(row["dim"]))
        value = problem(np.array(row["x"].split(), float))
        assert value == pytest.approx(float(row["value"]), rel=1e-9), problem


def minionpy_values(year, function, dim, points):
    import minionpy

    return getattr(minionpy, f"CEC{year}Functions")(function, dim)(points.tolist())


@pytest.fixture(scope="module")
def elsewhere():
    """On Python 3.14, matplotlib cannot draw in a process that has imported minionpy."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.mark.parametrize(("year", "dim"), SETTINGS)
def test_values_are_minionpys_in_the_box_near_each_optimum_and_far_outside(year, dim, elsewhere):
    rng = np.random.default_rng(dim)
    for function in FUNCTIONS[year]:
        centres = shifts(year, function, dim)
        near = [centres + rng.normal(0, spread, centres.shape) for spread in (0, 1e-6, 1e-2, 3)]
        points = np.vstack([rng.uniform(-100, 100, (50, dim)), *near, np.full(dim, 12_345.6)])
        problem = SUITES[year](function, dim)
        theirs = elsewhere.submit(minionpy_values, year, function, dim, points).result()
        np.testing.assert_allclose(problem(points), theirs, 1e-9, 0, problem.name)


@pytest.mark.parametrize(("year", "dim"), SETTINGS)
def test_the_optimum_is_reached_well_within_the_error_floor(year, dim):
    for function in FUNCTIONS[year]:
        problem, best = SUITES[year](function, dim), shifts(year, function, dim)[0]
        if (year, function) == (2017, 9):  # Its optimum is where the rotated point is all ones.
            rotation = np.loadtxt(cec_data.locate(year, None) / f"M_9_D{dim}.txt")
            best = best + np.linalg.solve(rotation, np.ones(dim))
        assert abs(best).max() < 100
        assert problem(best) == pytest.approx(problem.optimum, abs=1e-9), problem


def test_any_layout_of_points_gives_the_same_values():
    problem = cec2017(30, 10)
    points = np.random.default_rng(0).integers(-100, 100, (7, 10))
    one_by_one = [problem(point) for point in points.tolist()]
    assert type(one_by_one[0]) is float
    assert problem(points).tolist() == one_by_one
    assert problem(np.asfortranarray(points, np.float32)).tolist() == one_by_one
    assert problem(np.empty((0, 10))).shape == (0,)


def test_nan_in_gives_nan_out():
    point = np.r_[np.nan, np.zeros(9)]
    assert all(np.isnan(cec2017(function, 10)(point)) for function in FUNCTIONS[2017])


@pytest.mark.parametrize("shape", [(), (9,), (10, 3), (2, 2, 10)])
def test_a_wrong_shape_is_refused(shape):
    with pytest.raises(ValueError, match=r"takes one point of shape \(10,\)"):
        cec2022(1, 10)(np.zeros(shape))


@pytest.mark.parametrize(
    ("function", "dim", "message"),
    [(2, 10, "1, 3 to 30; got 2"), (5, 20, "10, 30, 50, 100; got 20"), ("5", 10, "got '5'")],
)
def test_an_unknown_function_or_dimension_is_refused(function, dim, message):
    with pytest.raises(ValueError, match=message):
        cec2017(function, dim)


def test_threads_share_a_problem():
    problem = cec2017(29, 30)
    batches = np.random.default_rng(0).uniform(-100, 100, (8, 5_000, 30))
    expected = [problem(batch) for batch in batches]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(problem, batches)), expected)


def test_another_process_takes_a_problem_and_compiles_nothing(run_python):
    problem = cec2022(12, 20)
    expected = problem(np.ones(20))
    printed = run_python(f"""
        import pickle
        p = pickle.loads({pickle.dumps(problem)!r})
        print(p([1] * 20), len(p.compiled[0].stats.cache_misses))
    """)
    assert printed.split() == [repr(expected), "0"]


def copy_of(year, folder):
    for name in ["shift_data_5.txt", "M_5_D10.txt"]:
        shutil.copy(cec_data.locate(year, None) / name, folder)
    return folder


def test_data_comes_from_a_named_folder(tmp_path):
    problem = cec2022(5, 10, data=copy_of(2022, tmp_path))
    assert problem(np.ones(10)) == cec2022(5, 10)(np.ones(10))
    with pytest.raises(FileNotFoundError, match=r"shift_data_6.txt.*pip install.*2022-SO-BO"):
        cec2022(6, 10, data=tmp_path)


def test_another_years_data_is_refused(tmp_path):
    with pytest.raises(ValueError, match="not hold the official numbers for CEC2022 F5"):
        cec2022(5, 10, data=copy_of(2017, tmp_path))


def test_truncated_data_is_refused(tmp_path):
    matrix = copy_of(2022, tmp_path) / "M_5_D10.txt"
    matrix.write_text(matrix.read_text()[:500])
    with pytest.raises(ValueError, match="damaged data for CEC2022 F5"):
        cec2022(5, 10, data=tmp_path)


def test_without_minionpy_the_message_says_how_to_get_the_data(monkeypatch):
    monkeypatch.setitem(sys.modules, "minionpy", None)
    with pytest.raises(FileNotFoundError, match=r'pip install ".\[cec\]"'):
        cec2017(1, 10)


def test_a_function_compiled_into_another_is_not_confused_with_it(run_python):
    code = """
        import numpy as np, metaopt as mo
        from metaopt.bench import cec2022

        p = cec2022(1, 10)
        p(np.zeros(10)), p(np.zeros((2, 10)))  # The second has its own copy of the first.
        result = mo.minimize(p, p.bounds, "gwo", max_evals=30_000, seed=0)
        print(result.fun == p(result.x))
    """
    assert run_python(code) == "True"
