"""The default method and its parts, on problems where each has a job to do."""

import math

import numba
import numpy as np
import pytest
from objectives import BOX, Recorder, compiled_sphere, drive, sphere
from scipy import optimize, stats

import metaopt as mo
from metaopt.algorithms import gaussian_process as process
from metaopt.algorithms.bayes import Bayes
from metaopt.algorithms.cma_run import CMARun
from metaopt.algorithms.de_run import DERun
from metaopt.algorithms.model_cma import ModelCMA
from metaopt.algorithms.quasi_newton import QuasiNewton


def ellipsoid(d, condition=1e6):
    rng = np.random.default_rng(d)
    shift, rotation = rng.uniform(-4, 4, d), stats.ortho_group.rvs(d, random_state=rng)
    return lambda x: (rotation @ (x - shift)) ** 2 @ np.geomspace(1, condition, d)


def ran(result):
    return [name for name, _ in result.stages]


@pytest.mark.parametrize(
    ("method", "budget"),
    [(CMARun(10), 3000), (DERun(60), 20_000), (ModelCMA(16), 300), (QuasiNewton(), 300)],
)
def test_each_part_solves_a_rotated_ill_conditioned_problem(method, budget):
    assert mo.minimize(ellipsoid(5), [(-5, 5)] * 5, method, max_evals=budget, seed=0).fun < 1e-8


def test_a_cma_generation_follows_the_tutorial():
    opt = mo.Optimizer([(-5, 5)] * 4, CMARun(8, sigma=0.01), seed=0)
    state = opt._run.state
    state.mean[:] = 1.0
    p = state.scalars[0].copy()
    X = opt.ask()
    F = [sphere(x) for x in X]
    opt.tell(X, F)

    y, w = (X[np.argsort(F)] - 1) / (0.01 * 10), state.weights  # C is still the identity.
    y_w = w[:4] @ y[:4]
    p_sigma = math.sqrt(p["c_sigma"] * (2 - p["c_sigma"]) * p["mu_eff"]) * y_w
    p_c = math.sqrt(p["c_c"] * (2 - p["c_c"]) * p["mu_eff"]) * y_w
    active = np.where(w >= 0, w, w * 4 / (y**2).sum(axis=1))
    C = (1 - p["c_1"] - p["c_mu"] * w.sum()) * np.eye(4) + p["c_1"] * np.outer(p_c, p_c)
    C += p["c_mu"] * (active * y.T) @ y
    growth = p["c_sigma"] / p["d_sigma"] * (np.linalg.norm(p_sigma) / p["expected_length"] - 1)
    np.testing.assert_allclose(state.mean, 1 + 0.01 * 10 * y_w)
    np.testing.assert_allclose(state.factor @ state.factor.T, C)
    assert state.scalars["sigma"][0] == pytest.approx(0.01 * math.exp(growth))


@pytest.mark.parametrize("mixed", [False, True])
def test_the_gaussian_process_agrees_with_its_formulas(mixed):
    rng = np.random.default_rng(0)
    X, x = rng.uniform(-1, 1, (12, 3)), np.array([0.2, -0.4, 1.0])
    X[:, 2] = rng.integers(3, size=12)
    prior = process.Prior(length=0.46, length_weight=0, trend=-1, noise=-4, bends=mixed)
    gp = process.new_process(12, np.array([0.0, 0, 1]), prior)
    gp.parameters[3:-2] = [0.6, -0.3, 0] if mixed else []
    gp.features[:], gp.scores[:], gp.prior[1] = X.T, np.sin(3 * X).sum(axis=1), 0
    parameters = gp.parameters.copy()

    def covariance(A, B, theta):
        bends = np.r_[theta[3:5], 0] if mixed else 0
        gaps = np.abs((A - bends * A**2 / 2)[:, None] - (B - bends * B**2 / 2)[None])
        gaps[..., 2] = gaps[..., 2] > 0
        r = np.sqrt(5 * ((gaps / np.exp(theta[:3])) ** 2).sum(axis=2))[..., None]
        r = r * stats.gamma.ppf((np.arange(20_000) + 0.5) / 20_000, 8, scale=1 / 8)
        matern = ((1 + r + r**2 / 3) * np.exp(-r)).mean(axis=2)
        return matern + np.exp(theta[-2]) * (1 + A[:, :2] @ B[:, :2].T / 3) ** 2

    def likelihood(theta):
        K = covariance(X, X, theta) + np.exp(theta[-1]) * np.eye(12)
        return -6 * np.log(gp.warped @ np.linalg.solve(K, gp.warped)) - np.linalg.slogdet(K)[1] / 2

    @numba.njit
    def fit_predict_learn(gp, x, saturate):
        process.fit(gp, 12, saturate)
        prediction = process.predict(gp, x)
        process.learn(gp)
        return prediction

    mean, deviation = fit_predict_learn(gp, x, mixed)
    K = covariance(X, X, parameters) + np.exp(-4) * np.eye(12)
    k, own = covariance(x[None], X, parameters)[0], covariance(x[None], x[None], parameters).item()
    variance = gp.warped @ np.linalg.solve(K, gp.warped) / 12
    assert mean == pytest.approx(k @ np.linalg.solve(K, gp.warped), rel=1e-3)
    assert deviation**2 == pytest.approx(variance * (own - k @ np.linalg.solve(K, k)), rel=1e-3)
    free = gp.prior[2] < gp.prior[3]  # A category cannot be bent.
    slopes = optimize.approx_fprime(parameters, likelihood)
    np.testing.assert_allclose(gp.rprop[1, free], slopes[free], atol=2e-3)


def test_bayes_spreads_points_that_are_outstanding_together():
    opt = mo.Optimizer([(-5, 5)] * 2, Bayes(), seed=0)
    xs = opt.ask(8)
    opt.tell(xs, np.sin(xs).sum(axis=1))
    batch = opt.ask(5)
    assert min(np.abs(a - b).max() for i, a in enumerate(batch) for b in batch[:i]) > 0.01


@pytest.mark.parametrize(
    ("options", "stages"),
    [
        ({"max_evals": 30}, {"bayes"}),
        ({"max_evals": 400}, {"bayes", "model-cmaes", "quasi-newton"}),
        ({"max_evals": 400, "noisy": True}, {"bayes", "model-cmaes"}),
        ({"max_evals": 400, "method": mo.Auto(models=False, descent=False)}, {"cmaes"}),
        ({"max_evals": 5000}, {"quasi-newton", "cmaes"}),
        ({"max_iter": 20}, {"cmaes"}),
    ],
)
def test_the_result_says_what_ran(options, stages):
    assert set(ran(mo.minimize(sphere, BOX, seed=0, **options))) == stages


def test_a_large_budget_goes_to_differential_evolution():
    def rastrigin(xs):
        return ((xs - 1.3) ** 2 + 10 - 10 * np.cos(2 * np.pi * (xs - 1.3))).sum(axis=1)

    r = mo.minimize(rastrigin, [(-5, 5)] * 5, max_evals=60_000, vectorized=True, seed=0)
    assert "de" in ran(r)
    assert r.fun < 1e-8


@pytest.mark.parametrize(("d", "budget"), [(1, 25), (10, 200), (60, 2000), (1000, 20_000)])
def test_a_bowl_is_solved_in_any_dimension(d, budget):
    assert mo.minimize(compiled_sphere, [(-5, 5)] * d, max_evals=budget, seed=0).fun < 1e-6


def test_cmaes_has_a_cheap_form_for_many_dimensions():
    assert (
        mo.minimize(compiled_sphere, [(-5, 5)] * 400, "cmaes", max_evals=80_000, seed=0).fun < 1e-3
    )


@pytest.mark.parametrize("method", ["auto", "cmaes", "de"])
def test_an_optimum_on_the_bounds_is_reached(method):
    r = mo.minimize(compiled_sphere, [(1, 5)] * 6, method, max_evals=20_000, seed=0)
    assert r.fun == pytest.approx(sphere(np.array([1.5, 1, 1, 1, 1, 1.5])), abs=1e-5)


def test_values_across_many_orders_of_magnitude():
    r = mo.minimize(lambda x: 10 ** (2 * sphere(x)), BOX, max_evals=300, seed=0)
    assert sphere(r.x) < 1e-3


def test_noise_does_not_stop_the_search():
    noise = np.random.default_rng(0)
    r = mo.minimize(
        lambda x: sphere(x) + noise.normal(0, 0.3), BOX, max_evals=200, noisy=True, seed=0
    )
    assert sphere(r.x) < 0.5


def test_categories_and_conditions_are_searched_together():
    space = {
        "kind": mo.Categorical(["a", "b", "c"]),
        "rate": mo.Float(1e-6, 1, log=True),
        "n": mo.Int(1, 40),
        "extra": mo.Float(0, 1, when={"kind": "b"}),
    }

    def loss(p):
        branch = (p["extra"] - 0.7) ** 2 if p["kind"] == "b" else 0.3
        return branch + (math.log10(p["rate"]) + 2.5) ** 2 / 9 + ((p["n"] - 13) / 20) ** 2

    assert np.median([mo.minimize(loss, space, max_evals=60, seed=s).fun for s in range(5)]) < 1e-3


def test_a_short_search_finds_the_one_good_category():
    space = {"kind": mo.Categorical(range(8)), "x": mo.Float(0, 1)}
    for seed in range(5):
        result = mo.minimize(
            lambda p: p["x"] - 5 * (p["kind"] == 3), space, max_evals=16, seed=seed
        )
        assert result.x["kind"] == 3


def test_a_mixed_search_reaches_an_optimum_on_the_bounds():
    space = {"kind": mo.Categorical([0, 1]), "x": mo.Float(0, 1), "y": mo.Float(0, 1)}
    result = mo.minimize(lambda p: p["kind"] + p["x"] - p["y"], space, max_evals=40, seed=0)
    assert result.x == {"kind": 0, "x": 0, "y": 1}


@pytest.mark.parametrize("budget", [200, 5000])
def test_moving_and_stretching_the_box_changes_nothing_that_matters(budget):
    f = ellipsoid(4, 100)
    r = mo.minimize(lambda x: f((x - 7000) / 300), [(5500, 8500)] * 4, max_evals=budget, seed=0)
    assert r.fun < 1e-8


@pytest.mark.parametrize("descent", [True, False])
def test_without_a_budget_no_stage_is_cut_short(descent):
    opt = mo.Optimizer([(-5, 10)] * 6, mo.Auto(descent=descent), seed=0)
    while opt.result.nfev < 650:  # It plans for 240, and then for 720.
        xs = opt.ask()
        opt.tell(xs, optimize.rosen(xs.T))
    assert np.linalg.norm(optimize.rosen_der(opt.result.x)) < 1e-3


def test_the_model_keeps_its_shape_if_the_descent_s_start_is_refused():
    opt, f, tried = mo.Optimizer([(-5, 5)] * 5, max_evals=220, seed=0), ellipsoid(5), set()
    while not opt.done:
        for x in opt.ask(1):
            opt.abandon(x) if x.tobytes() in tried else opt.tell(x, f(x))
            tried.add(x.tobytes())
    refused, after = [*opt._run.finished, opt._run.outcome()][2:4]
    assert (refused.method.name, refused.nfev) == ("quasi-newton", 0)
    assert (after.method.name, after.method.resume) == ("model-cmaes", True)


def test_batches_fill_the_workers():
    opt, sizes = mo.Optimizer(BOX, max_evals=400, parallel=8, seed=0), set()
    while not opt.done:
        xs = opt.ask()
        sizes.add(len(xs) % 8)
        opt.tell(xs, [sphere(x) for x in xs])
    assert sizes == {0}
    assert opt.result.fun < 1e-4


def test_a_descent_gives_way_when_points_overlap():
    f = Recorder()
    r = drive(mo.Optimizer(BOX, max_evals=3000, seed=0), f, n=7)
    assert dict(r.stages).get("quasi-newton", 0) < 100
    assert (r.nfev, r.fun < 1e-6) == (3000, True)
