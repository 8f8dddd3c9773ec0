"""The report's tables, as plain text cells that any format can render."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from .statistics import (
    BIAS_FLOOR,
    BIASED_RATIO,
    LOSS,
    TIE,
    WIN,
    Comparison,
    Friedman,
)

_MARKS = {WIN: "+", TIE: "=", LOSS: "-"}
_STATISTICS = ("mean", "std", "median", "best", "worst")


class Cell(NamedTuple):
    text: str
    mark: str = ""
    bold: bool = False


class Table(NamedTuple):
    title: str
    note: str
    header: list[str]
    groups: list[list[list[Cell]]]
    """Rows, in groups that a rule separates."""
    labels: int = 1
    """How many columns name a row."""

    def parts(self, width: int) -> Iterator["Table"]:
        """For paper: tables of up to `width` columns, besides the labels that each repeats."""
        for start in range(self.labels, len(self.header), width):
            columns = [*range(self.labels), *range(len(self.header))[start : start + width]]
            header = [self.header[j] for j in columns]
            groups = [[[row[j] for j in columns] for row in rows] for rows in self.groups]
            note = self.note if start == self.labels else "Continued."
            yield self._replace(note=note, header=header, groups=groups)


def comparison_tables(comparison: Comparison, reference: str | None) -> Iterator[Table]:
    reference = reference if reference in comparison.methods else comparison.methods[0]
    yield _errors(comparison, reference)
    if comparison.tests:
        yield _wins(comparison)
    if comparison.friedman:
        yield _ranks(comparison.friedman)


def _errors(comparison: Comparison, reference: str) -> Table:
    summary = comparison.summary.to_dict("index")
    groups = []
    for function in comparison.functions:
        found = {method: summary.get((function, method), {}) for method in comparison.methods}
        lowest = _number(min(row["mean"] for row in found.values() if row))
        rows = [[Cell(""), Cell(name)] for name in _STATISTICS]
        rows[0][0] = Cell(f"F{function}")
        for method, statistics in found.items():
            mean, *rest = (_number(statistics.get(name, math.nan)) for name in _STATISTICS)
            test = comparison.tests.get((method, reference))
            mark = "" if test is None else _MARKS.get(test["outcome"].get(function, ""), "")
            cells = [Cell(mean, mark, len(found) > 1 and mean == lowest), *map(Cell, rest)]
            for row, cell in zip(rows, cells, strict=True):
                row.append(cell)
        groups.append(rows)
    counts = comparison.summary["n"]
    runs = " to ".join(map(str, sorted({counts.min(), counts.max()})))
    note = f"Best value found minus the optimum. Runs per function: {runs}."
    if comparison.tests:
        note += (
            " The lowest mean is bold. The marks +, = and - say that a method is significantly "
            f"better than, not distinguishable from, or significantly worse than {reference}. "
            "They come from rank-sum tests, and can disagree with the means."
        )
    return Table("Errors", note, ["", "", *comparison.methods], groups, labels=2)


def _wins(comparison: Comparison) -> Table:
    def tally(a: str, b: str) -> Cell:
        if a == b:
            return Cell("")
        outcomes = comparison.tests[a, b]["outcome"].tolist()
        return Cell("/".join(str(outcomes.count(outcome)) for outcome in (WIN, TIE, LOSS)))

    methods = comparison.methods
    note = (
        "Functions on which the row's method wins, ties and loses against the column's: two-sided "
        f"Wilcoxon rank-sum tests at level {comparison.alpha:g}, with Holm's correction over the "
        "functions of each pair."
    )
    runs = int(comparison.summary["n"].min())
    orders = math.comb(2 * runs, runs) if runs < 100 else math.inf
    if 2 / orders * len(comparison.functions) >= comparison.alpha:
        note += f" Ties mean little here: {runs} runs are too few for these tests."
    rows = [[Cell(a), *(tally(a, b) for b in methods)] for a in methods]
    return Table("Wins/ties/losses", note, ["", *methods], [rows])


def _ranks(friedman: Friedman) -> Table:
    note = f"Ranks of the mean error, averaged over {friedman.functions} functions; 1 is best. "
    if not math.isnan(friedman.p):
        note += f"Friedman's test gives p = {friedman.p:.2g}. "
    note += f"Nemenyi's critical difference is {friedman.critical_difference:.2f}."
    rows = [[Cell(str(method)), Cell(f"{rank:.2f}")] for method, rank in friedman.ranks.items()]
    return Table("Friedman ranks", note, ["Method", "Mean rank"], [rows])


def bias_tables(bias: pd.DataFrame) -> Iterator[Table]:
    for (dim, max_evals, _), methods in bias.groupby(["dim", "max_evals", "suite"], sort=False):
        rows = [
            [
                Cell(row["method"]),
                *(Cell(_number(row[name])) for name in ("unshifted", "shifted", "ratio")),
                Cell(f"{row['worse']} of {row['functions']}"),
                Cell(row["verdict"]),
            ]
            for row in methods.to_dict("records")
        ]
        note = (
            f"Geometric mean of the errors (at least {BIAS_FLOOR:g} each) on classic functions, "
            "with the optimum in its usual place and shifted. A method is called drawn to the "
            f"origin when the shift makes its errors at least {BIASED_RATIO} times larger, and "
            "significantly worse on some function (rank-sum test, Holm's correction)."
        )
        header = ["Method", "Unshifted", "Shifted", "Ratio", "Worse on", "Bias"]
        yield Table(f"D = {dim}, {max_evals:,} evaluations", note, header, [rows])


def _number(value: float) -> str:
    return "n/a" if math.isnan(value) else f"{value:.2e}"
