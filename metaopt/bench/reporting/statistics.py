"""The tests that compare methods."""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

WIN, TIE, LOSS = 1, 0, -1
BIAS_FLOOR = 1e-8
BIASED_RATIO = 10

Errors = dict[int, list[float]]  # of the runs on each function


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's step-down adjustment, which SciPy lacks."""
    p = np.asarray(p_values, np.float64)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1.0)


def rank_sum(ours: Errors, theirs: Errors, alpha: float) -> pd.DataFrame:
    """Two-sided Wilcoxon rank-sum tests of two sets of runs, on each function that both have.

    Returns by function the Holm-adjusted `p`, and whether `ours` has a WIN, TIE or LOSS.
    """
    functions = [function for function in ours if function in theirs]
    # SciPy tests many functions in the time of one, but picks one formula from the sizes and ties.
    alike = defaultdict(list)
    for i, function in enumerate(functions):
        a, b = ours[function], theirs[function]
        alike[len(a), len(b), len({*a, *b}) < len(a) + len(b)].append(i)
    p_values, directions = np.zeros(len(functions)), np.zeros(len(functions), int)
    for (m, n, _), rows in alike.items():
        samples = ([side[functions[i]] for i in rows] for side in (ours, theirs))
        u, p = stats.mannwhitneyu(*samples, axis=1)
        p_values[rows] = np.nan_to_num(p, nan=1.0)
        directions[rows] = np.where(u < m * n / 2, WIN, LOSS)
    adjusted = holm(p_values)
    outcomes = np.where(adjusted < alpha, directions, TIE)
    return pd.DataFrame({"p": adjusted, "outcome": outcomes}, index=functions)


def _by_function(runs: pd.DataFrame) -> Errors:
    errors: Errors = {function: [] for function in sorted(runs["function"].unique().tolist())}
    for function, error in zip(runs["function"], _without_noise(runs["error"]), strict=True):
        errors[function].append(error)
    return errors


def _without_noise(error: pd.Series) -> pd.Series:
    """Ten digits, so that runs which end in the same local optimum tie."""
    return error.map(lambda value: float(f"{value:.9e}"))


class Friedman(NamedTuple):
    ranks: pd.Series
    functions: int
    p: float
    """NaN for two methods, where the test does not apply."""
    critical_difference: float


@dataclass
class Comparison:
    """The runs of one suite at one dimension and budget."""

    suite: str
    dim: int
    max_evals: int
    runs: pd.DataFrame
    curves: pd.DataFrame
    alpha: float

    @cached_property
    def methods(self) -> list[str]:
        return list(self.runs["method"].unique())

    @cached_property
    def functions(self) -> list[int]:
        return sorted(self.runs["function"].unique().tolist())

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The errors' statistics by function and method. `std` is the sample deviation."""
        errors = self.runs.groupby(["function", "method"])["error"]
        summary = errors.agg(["mean", "std", "median", "min", "max", "size"])
        return summary.rename(columns={"min": "best", "max": "worst", "size": "n"})

    @cached_property
    def tests(self) -> dict[tuple[str, str], pd.DataFrame]:
        """`rank_sum` for every ordered pair of methods."""
        runs = {method: _by_function(own) for method, own in self.runs.groupby("method")}
        tests = {}
        for a, b in itertools.combinations(self.methods, 2):
            tests[a, b] = test = rank_sum(runs[a], runs[b], self.alpha)
            tests[b, a] = test.assign(outcome=-test["outcome"])
        return tests

    @cached_property
    def friedman(self) -> Friedman | None:
        """Ranks of the mean errors, on the functions that every method has run."""
        means = _without_noise(self.summary["mean"]).unstack().dropna()
        n, k = means.shape
        if k < 2 or n < 2:
            return None
        ranks = means.rank(axis="columns")
        if k == 2:
            p = math.nan
        elif (means.nunique(axis="columns") == 1).all():
            p = 1.0
        else:
            p = stats.friedmanchisquare(*ranks.to_numpy().T).pvalue
        nemenyi_q = stats.studentized_range.ppf(1 - self.alpha, k, np.inf) / math.sqrt(2)
        difference = nemenyi_q * math.sqrt(k * (k + 1) / (6 * n))
        return Friedman(ranks.mean().sort_values(kind="stable"), n, p, difference)


def origin_bias(runs: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """One row for each method and setting that was run on a suite and on its unshifted twin."""
    groups = dict(list(runs.groupby(["suite", "dim", "max_evals", "method"], sort=False)))
    rows = []
    for (suite, dim, max_evals, method), shifted in groups.items():
        if (unshifted := groups.get((f"{suite}-unshifted", dim, max_evals, method))) is None:
            continue
        tests = rank_sum(_by_function(shifted), _by_function(unshifted), alpha)
        if tests.empty:
            continue
        before, after = (_typical_error(side, tests.index) for side in (unshifted, shifted))
        worse = int((tests["outcome"] == LOSS).sum())
        if not after / before >= BIASED_RATIO:
            verdict = "none found"
        else:
            verdict = "drawn to the origin" if worse else "needs more runs"
        setting = (method, suite, dim, max_evals)
        rows.append((*setting, before, after, after / before, worse, len(tests), verdict))
    columns = "method suite dim max_evals unshifted shifted ratio worse functions verdict"
    return pd.DataFrame(rows, columns=columns.split())


def _typical_error(runs: pd.DataFrame, functions: pd.Index) -> float:
    errors = runs.loc[runs["function"].isin(functions), "error"]
    return float(stats.gmean(errors.clip(lower=BIAS_FLOOR)))
