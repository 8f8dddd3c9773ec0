import pickle

import ioh
import numpy as np
import pytest
from numpy import cos, exp, pi, sin, sqrt
from scipy.optimize import minimize, rosen

import metaopt as mo
from metaopt.bench import bbob, classic
from metaopt.bench.classic_suite import CLASSICS


def wall(x, a):
    return 100 * np.sum(np.where(abs(x) > a, abs(x) - a, 0) ** 4)


def penalised_1(x):
    y = 1 + (x + 1) / 4
    middle = np.sum((y[:-1] - 1) ** 2 * (1 + 10 * sin(pi * y[1:]) ** 2))
    return pi / x.size * (10 * sin(pi * y[0]) ** 2 + middle + (y[-1] - 1) ** 2) + wall(x, 10)


def penalised_2(x):
    middle = np.sum((x[:-1] - 1) ** 2 * (1 + sin(3 * pi * x[1:]) ** 2))
    last = (x[-1] - 1) ** 2 * (1 + sin(2 * pi * x[-1]) ** 2)
    return 0.1 * (sin(3 * pi * x[0]) ** 2 + middle + last) + wall(x, 5)


TEXTBOOK = {
    1: lambda x: x @ x,
    2: lambda x: abs(x).sum() + abs(x).prod(),
    3: lambda x: np.sum(x.cumsum() ** 2),
    4: lambda x: abs(x).max(),
    5: rosen,
    6: lambda x: np.sum(np.floor(x + 0.5) ** 2),
    8: lambda x: -x @ sin(sqrt(abs(x))),
    9: lambda x: np.sum(x**2 - 10 * cos(2 * pi * x) + 10),
    10: lambda x: 20 + np.e - 20 * exp(-0.2 * sqrt(np.mean(x**2))) - exp(cos(2 * pi * x).mean()),
    11: lambda x: x @ x / 4000 - cos(x / sqrt(np.arange(1, x.size + 1))).prod() + 1,
    12: penalised_1,
    13: penalised_2,
}


def sample(problem, count):
    return np.random.default_rng(0).uniform(*problem.bounds[0], (count, problem.dim))


@pytest.mark.parametrize("dim", [2, 37])
@pytest.mark.parametrize("function", TEXTBOOK)
def test_unshifted_values_are_the_textbooks(function, dim):
    problem = classic(function, dim, shifted=False)
    points = sample(problem, 20)
    np.testing.assert_allclose(problem(points), list(map(TEXTBOOK[function], points)), rtol=1e-10)


@pytest.mark.parametrize("shifted", [True, False])
@pytest.mark.parametrize("function", sorted(set(CLASSICS) - {7}))
def test_the_stated_optimum_is_reached_in_the_box_and_never_beaten(function, shifted):
    problem = classic(function, 3 if function < 14 else None, shifted=shifted)
    _, (_, shift) = problem.compiled
    options = {"xatol": 1e-10, "fatol": 1e-14}
    start = shift + CLASSICS[function].minimiser
    best = minimize(problem, start, method="Nelder-Mead", bounds=problem.bounds, options=options)
    assert best.fun == pytest.approx(problem.optimum, abs=1e-10)
    assert problem(sample(problem, 20_000)).min() >= problem.optimum


def test_the_default_is_shifted_and_the_callers_point_is_left_alone():
    point = np.zeros(30)
    assert classic(1)(point) == pytest.approx(61784.207)  # Results depend on the shift.
    assert not point.any()
    assert classic(1, shifted=False)(point) == 0


def test_the_quartics_noise_is_uniform_and_repeats():
    problem = classic(7, 2, shifted=False)
    points = sample(problem, 10_000)
    noise = problem(points) - points**4 @ [1, 2]
    assert np.quantile(noise, [0, 0.25, 0.5, 1]) == pytest.approx([0, 0.25, 0.5, 1], abs=0.02)
    assert problem(points[0]) == problem(points[0])


def test_a_function_of_fixed_dimension_refuses_another():
    with pytest.raises(ValueError, match="F20's dim must be one of 6; got 30"):
        classic(20, 30)


def test_bbob_is_iohs_and_survives_pickling():
    problem = pickle.loads(pickle.dumps(bbob(21, 5, instance=3)))
    original = ioh.get_problem(21, 3, 5)
    points = sample(problem, 5)
    np.testing.assert_array_equal(problem(points), original(points))
    assert problem(original.optimum.x) == pytest.approx(problem.optimum)


@pytest.mark.parametrize("width", [9, 300])
def test_a_space_of_another_size_is_refused(width):
    with pytest.raises(ValueError, match=f"10 dimensions and the space {width}"):
        mo.minimize(classic(1, 10), [(-1, 1)] * width, max_evals=5)
