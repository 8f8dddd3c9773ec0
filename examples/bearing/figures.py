"""The figures of the reports."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.metrics import ConfusionMatrixDisplay

from metaopt.adapters.keras import Tuning
from metaopt.toolkit import literal

from .images import FREQUENCIES, transforms
from .signals import WINDOW, Floats, Ints


def confusion(matrix: Sequence[Sequence[int]], classes: Sequence[str]) -> Figure:
    side = min(3 + 0.4 * len(classes), 20)
    figure = Figure((side, side), layout="constrained")
    display = ConfusionMatrixDisplay(np.array(matrix), display_labels=list(map(literal, classes)))
    display.plot(ax=figure.subplots(), cmap="Blues", xticks_rotation="vertical", colorbar=False)
    return figure


def tsne(features: Mapping[str, Floats], labels: Ints, classes: Sequence[str]) -> Figure:
    """A panel for each layer's outputs."""
    figure = Figure((3 * len(features) + 1.6, 3.3), layout="constrained")
    palette = colormaps["tab10" if len(classes) <= 10 else "tab20"]
    embedding = TSNE(perplexity=min(30, len(labels) / 4), max_iter=500, random_state=0)
    for axes, (layer, values) in zip(
        figure.subplots(1, len(features)), features.items(), strict=True
    ):
        points = embedding.fit_transform(values.reshape(len(labels), -1))
        dots = [
            axes.scatter(*points[labels == label].T, s=8, color=palette(label % palette.N))
            for label in range(len(classes))
        ]
        axes.set(title=layer, xticks=[], yticks=[])
    figure.legend(dots, map(literal, classes), loc="outside right center", markerscale=2)
    return figure


def cwt_beside_wsst(windows: Mapping[str, Floats], rate: float) -> Figure:
    figure = Figure((8, 1.9 * len(windows) + 0.5), layout="constrained")
    grid = figure.subplots(len(windows), 2, sharex=True, sharey=True, squeeze=False)
    milliseconds, kilohertz = np.arange(WINDOW) / rate * 1000, FREQUENCIES * rate / 1000
    for row, (label, window) in zip(grid, windows.items(), strict=True):
        for axes, name, magnitudes in zip(row, ("CWT", "WSST"), transforms(window), strict=True):
            axes.pcolormesh(
                milliseconds, kilohertz, magnitudes, vmax=np.quantile(magnitudes, 0.998)
            )
            axes.set_title(f"{name}: {literal(label)}", fontsize="medium")
    figure.supxlabel("time (ms)")
    figure.supylabel("frequency (kHz)")
    return figure


def tuning(search: Tuning) -> Figure:
    figure = Figure((10, 3.8), layout="constrained")
    by_trial, by_epoch = figure.subplots(1, 2)
    search.plot_history(by_trial)
    search.plot_curves(ax=by_epoch)
    return figure


def boxes(runs: pd.DataFrame, metrics: Sequence[str]) -> Figure:
    """A box for each case, over its runs."""
    cases = runs.groupby("case", sort=False)
    figure = Figure((3 + 2.6 * len(metrics), 1 + 0.3 * len(cases)), layout="constrained")
    (panels,) = figure.subplots(1, len(metrics), sharey=True, squeeze=False)
    for axes, metric in zip(panels, metrics, strict=True):
        axes.boxplot([rows[metric] for _, rows in cases], orientation="horizontal", widths=0.6)
        axes.set_xlabel(metric)
        axes.grid(axis="x", alpha=0.3)
    panels[0].set_yticks(range(1, len(cases) + 1), [literal(case) for case, _ in cases])
    panels[0].invert_yaxis()
    return figure


def curves(best_so_far: Mapping[str, Sequence[float]]) -> Figure:
    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    for method, losses in best_so_far.items():
        axes.plot(range(1, len(losses) + 1), losses, label=method)
    firsts, lasts = zip(*((c[len(c) // 10], c[-1]) for c in best_so_far.values()), strict=True)
    axes.set(xlabel="trial", ylabel="mean best validation loss under noise")
    axes.set_ylim(0.97 * min(lasts), float(np.median(firsts)))  # Early trials are far above.
    axes.legend(ncols=2)
    return figure
