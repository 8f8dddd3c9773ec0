"""The report's figures. They leave pyplot and its global state alone."""

import io
import itertools
import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cbook import boxplot_stats
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator

from ...plot import literal
from .statistics import Comparison, Friedman

_WIDTH = 9.0
_PANELS_ACROSS = 4
_ECDF_TARGETS = np.logspace(-8, 2, 51)

Styles = dict[str, dict[str, Any]]


class Plot(NamedTuple):
    title: str
    note: str
    figure: Figure


def comparison_plots(comparison: Comparison, all_methods: list[str]) -> Iterator[Plot]:
    """`all_methods` keeps each method's colour the same throughout a report."""
    looks = itertools.cycle(itertools.product(["-", "--", ":"], colormaps["tab10"](range(10))))
    styles = {
        method: {"linestyle": linestyle, "color": tuple(color)}
        for method, (linestyle, color) in zip(all_methods, looks, strict=False)
        if method in comparison.methods
    }
    if comparison.friedman:
        yield _critical_difference(comparison.friedman)
    if len(comparison.curves):
        yield _convergence(comparison, styles)
        yield _ecdf(comparison, styles)
    yield _boxes(comparison, styles)


def save(figure: Figure, pdf: Path) -> bytes:
    """Save `figure` as `pdf`, and return it as SVG."""
    svg = io.BytesIO()
    # Journals refuse Type 3 fonts. In the page, the browser's fonts draw the text.
    settings: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "metaopt"}
    with rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(pdf, metadata={"CreationDate": None})
        figure.set_layout_engine("none")  # Once is enough, and it is most of the time.
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()


def _convergence(comparison: Comparison, styles: Styles) -> Plot:
    floor = _floor(comparison)
    curves = comparison.curves[np.isfinite(comparison.curves["error"])]
    levels = _log(curves["error"], floor).groupby(
        [curves[k] for k in ("function", "method", "evals")]
    )
    quartiles = levels.quantile(np.array([0.25, 0.5, 0.75])).unstack()
    figure, panels = _panels(comparison, styles, "Evaluations")
    for (function, method), band in quartiles.groupby(["function", "method"]):
        axes, style = panels[function], styles[str(method)]
        evals = np.log10(band.index.get_level_values("evals"))
        axes.fill_between(evals, band[0.25], band[0.75], color=style["color"], alpha=0.2, lw=0)
        axes.plot(evals, band[0.5], lw=1.2, **style)
    for axes in panels.values():
        _label_logarithms(axes.xaxis)
        _label_logarithms(axes.yaxis)
    note = f"Median error, with a band between the quartiles. {_floor_note(floor)}"
    return Plot("Convergence", note, figure)


def _boxes(comparison: Comparison, styles: Styles) -> Plot:
    floor = _floor(comparison)
    runs = comparison.runs[np.isfinite(comparison.runs["error"])]
    figure, panels = _panels(comparison, styles, "")
    places = runs["method"].map({method: place for place, method in enumerate(styles)})
    colours = np.array([style["color"] for style in styles.values()])
    for function, levels in _log(runs["error"], floor).groupby(runs["function"]):
        _draw_boxes(panels[function], dict(list(levels.groupby(places))), colours)
    for axes in panels.values():
        axes.set(xticks=[], xlim=(-0.6, len(styles) - 0.4))
        _label_logarithms(axes.yaxis)
    note = f"One box per method, in the legend's order. {_floor_note(floor)}"
    return Plot("Final errors", note, figure)


def _draw_boxes(axes: Axes, samples: dict[Any, pd.Series], colours: Any) -> None:
    """A box at each key. `Axes.boxplot` makes seven artists for each, which is slow."""
    x = np.array(list(samples))
    boxes = pd.DataFrame(boxplot_stats(list(samples.values())), x)
    corners = np.dstack([x[:, None] + [-0.3, 0.3, 0.3, -0.3], boxes[["q1", "q1", "q3", "q3"]]])
    axes.vlines(x, boxes["whislo"], boxes["whishi"], "black", lw=0.8, zorder=1)
    axes.add_collection(PolyCollection(list(corners), fc=colours[x], ec="black", lw=0.6))
    for level, reach in [("whislo", 0.15), ("med", 0.3), ("whishi", 0.15)]:
        axes.hlines(boxes[level], x - reach, x + reach, "black", lw=0.8)
    fliers = boxes["fliers"].explode().dropna()
    axes.plot(fliers.index, fliers, "ko", markersize=2.5, markeredgewidth=0.5, fillstyle="none")


def _ecdf(comparison: Comparison, styles: Styles) -> Plot:
    curves = comparison.curves
    run_by = curves.groupby("function")["method"].transform("nunique")
    curves = curves[run_by == run_by.max()]
    reached = 1 - np.searchsorted(_ECDF_TARGETS, curves["error"]) / len(_ECDF_TARGETS)
    by_function = curves.assign(share=reached).groupby(["method", "evals", "function"])["share"]
    shares = by_function.mean().groupby(["method", "evals"]).mean()
    figure = _figure_with_legend(3.6, styles)
    axes = figure.subplots()
    for method, share in shares.groupby("method"):
        evals = np.log10(share.index.get_level_values("evals"))
        axes.step(evals, share, where="post", marker=".", **styles[str(method)])
    axes.set(xlabel="Evaluations", ylabel="Share of targets reached", ylim=(0, None))
    axes.grid(alpha=0.3)
    _label_logarithms(axes.xaxis)
    note = (
        "The share of targets reached, over all runs on the functions that the methods have in "
        "common. The targets are 51 errors from 1e2 down to 1e-8."
    )
    return Plot("ECDF", note, figure)


def _critical_difference(friedman: Friedman) -> Plot:
    ranks, difference = friedman.ranks.to_numpy(), friedman.critical_difference
    count = len(ranks)
    figure = Figure((_WIDTH, 1.2 + 0.3 * count), layout="constrained")
    axes = figure.subplots()
    axes.hlines(range(count), 1, ranks, color="0.8", linestyle=":")
    axes.plot(ranks, range(count), "o", color="black")
    axes.vlines(ranks, -1, range(count), color="black", lw=0.6)
    groups = tied_groups(ranks, difference)
    for i, (first, last) in enumerate(groups):
        height = -0.85 + 0.7 * (i + 0.5) / len(groups)
        axes.plot(ranks[[first, last]], [height] * 2, color="tab:red", lw=3, solid_capstyle="round")
    axes.set_yticks(range(count), [literal(method) for method in friedman.ranks.index])
    axes.set(xlim=(0.9, count + 0.1), ylim=(count - 0.5, -1), xticks=range(1, count + 1))
    axes.set_xlabel(f"Mean rank (critical difference {difference:.2f})")
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    note = "A bar joins methods whose mean ranks Nemenyi's test does not tell apart."
    return Plot("Critical difference", note, figure)


def tied_groups(ranks: Any, difference: float) -> list[tuple[int, int]]:
    """The first and last index of each longest stretch of sorted `ranks` within `difference`."""
    lasts = (np.searchsorted(ranks, ranks + difference) - 1).tolist()
    return [(lasts.index(last), last) for last in sorted(set(lasts)) if lasts.index(last) < last]


def _panels(comparison: Comparison, styles: Styles, xlabel: str) -> tuple[Figure, dict[Any, Axes]]:
    across = min(_PANELS_ACROSS, len(comparison.functions))
    down = math.ceil(len(comparison.functions) / across)
    panel_height = min(max(11 / down, 1.0), 1.9)
    figure = _figure_with_legend(0.8 + down * panel_height, styles)
    panels = {}
    for i, function in enumerate(comparison.functions):
        panels[function] = axes = figure.add_subplot(down, across, i + 1)
        axes.set_title(f"F{function}", fontsize=9, y=1, pad=3)
        axes.tick_params(labelsize=8)
    figure.supxlabel(xlabel, fontsize=10)
    figure.supylabel("Error", fontsize=10)
    return figure, panels


def _figure_with_legend(height: float, styles: Styles) -> Figure:
    """The legend comes on top of `height`, however many rows it has."""
    handles = [Line2D([], [], lw=3, **style) for style in styles.values()]
    columns = max(1, min(8, 100 // (max(map(len, styles)) + 8)))
    labels = [literal(method) for method in styles]
    figure = Figure(
        (_WIDTH, height + 0.21 * math.ceil(len(styles) / columns)), layout="constrained"
    )
    figure.legend(handles, labels, loc="outside upper center", ncols=columns, frameon=False)
    return figure


def _floor(comparison: Comparison) -> float:
    errors = pd.concat([comparison.runs["error"], comparison.curves["error"]])
    return min(1e-8, errors[errors > 0].min())


def _floor_note(floor: float) -> str:
    return f"An error of 0 is drawn at {floor:.0e}."


def _log(errors: pd.Series, floor: float) -> pd.Series:
    return pd.Series(np.log10(errors.clip(lower=floor)), errors.index)


def _label_logarithms(axis: Axis) -> None:
    """Tick an axis of base-10 logarithms with round values, in labels short enough for a panel."""
    low, high = axis.get_view_interval()
    if high - low >= 2:
        powers = [
            p for p in MaxNLocator(4, integer=True).tick_values(low, high) if low <= p <= high
        ]
        axis.set_ticks(powers, [f"1e{round(power)}" for power in powers])
    else:
        subs = (1, 3) if high - low >= 1 else (1, 2, 5)
        locator = LogLocator(subs=subs, numticks=9) if high - low >= 0.7 else MaxNLocator(3)
        values = [v for v in locator.tick_values(10**low, 10**high) if 10**low <= v <= 10**high]
        axis.set_ticks(np.log10(values), [f"{value:g}" for value in values])
