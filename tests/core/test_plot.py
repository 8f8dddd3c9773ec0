import math

import numpy as np
import pytest
from matplotlib import pyplot
from objectives import BOX, sphere

import metaopt as mo


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def test_convergence_draws_each_history_under_its_label():
    results = {label: mo.minimize(sphere, BOX, "gwo", max_evals=3000) for label in ("a", r"_$\b$")}
    ax = mo.plot.convergence(results, optimum=0)
    ax.figure.canvas.draw()
    assert ax.get_yscale() == "log"
    assert len(ax.get_legend().get_texts()) == 2
    for line, result in zip(ax.lines, results.values(), strict=True):
        np.testing.assert_array_equal(line.get_data(), result.history)


def test_the_search_space_shows_successes_failures_and_the_best():
    space = {"lr": mo.Float(1e-4, 1, log=True), "act": mo.Categorical(["relu", "tanh"])}
    r = mo.minimize(lambda p: math.nan if p["lr"] > 0.1 else p["lr"], space, "random", max_evals=80)
    ax = mo.plot.search_space(r)
    ax.figure.canvas.draw()
    assert [len(dots.get_offsets()) for dots in ax.collections] == [80 - r.nfailed, r.nfailed, 1]
    assert ax.get_xscale() == "log"
    assert [label.get_text() for label in ax.get_yticklabels()] == ["relu", "tanh"]


def test_long_labels_and_a_title_fit_the_figure():
    space = {"lr": (0, 1), "loss": mo.Categorical(["sparse_categorical_crossentropy", "mse"])}
    ax = mo.plot.search_space(mo.minimize(lambda p: p["lr"], space, "random", max_evals=20))
    ax.set_title("A title")
    ax.figure.canvas.draw()
    assert all(ax.figure.bbox.contains(*corner) for corner in ax.get_tightbbox().corners())


def test_one_parameter_is_drawn_against_the_value():
    r = mo.minimize(sphere, BOX, "gwo", max_evals=50)
    star = mo.plot.search_space(r, x=2).collections[-1]
    assert list(star.get_offsets()[0]) == [r.x[2], r.fun]
    with pytest.raises(ValueError, match="parameter must be one of"):
        mo.plot.search_space(r, x="lr")
