"""Plots of results. They need matplotlib, which the `plot` extra brings."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

    from ._result import Result


def convergence(
    results: "Result | Mapping[str, Result]", optimum: float | None = None, ax: "Axes | None" = None
) -> "Axes":
    """The best value against evaluations, of one result or of several by label.

    Given the `optimum`, it shows the distance from it.
    """
    ax = ax or new_axes()
    labelled = results if isinstance(results, Mapping) else {results.method: results}
    shown = [
        r.history.fun if optimum is None else abs(r.history.fun - optimum)
        for r in labelled.values()
    ]
    lines = [
        ax.step(result.history.nfev, values, where="post")[0]
        for result, values in zip(labelled.values(), shown, strict=True)
    ]
    values = np.concatenate(shown)
    positive = values[values > 0]
    if len(positive) and values.min() >= 0 and positive.max() > 100 * positive.min():
        ax.set_yscale("log")
    ax.set(xlabel="evaluations", ylabel="best value" if optimum is None else "error")
    ax.legend(lines, [literal(label) for label in labelled])
    return ax


def search_space(
    result: "Result",
    x: str | int | None = None,
    y: str | int | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Where the run looked, over two parameters, coloured by value. A star marks the best point.

    `x` and `y` are names or indices, by default the first two. With only `x`, or in one dimension,
    the vertical axis shows the value.
    """
    if ax is None:
        # Laid out once, with room for a title, since a layout at each draw is slow.
        ax = search_space(result, x, y, new_axes(layout=None))
        figure: Any = ax.figure
        figure.tight_layout(pad=2.2, w_pad=1)
        figure.set_layout_engine(None)
        return ax
    samples, space = result.samples, result.samples.space
    if x is None:
        others = [name for name in space.names if name != y]
        x = others[0]
        y = others[1] if y is None and len(others) > 1 else y
    columns = [space.column(name) for name in (x, y) if name is not None]
    worked = np.isfinite(samples.fun)
    across, up = np.column_stack([samples.points[:, columns], samples.fun]).T[:2]
    if worked.any():
        # Outliers would take all the colours.
        low, high = np.quantile(samples.fun[worked], [0.05, 0.95])
        dots = ax.scatter(
            across[worked], up[worked], c=samples.fun[worked], s=12, vmin=low, vmax=high
        )
        ax.figure.colorbar(dots, ax=ax, label="value", extend="both")
    if not worked.all():
        ax.scatter(across[~worked], up[~worked], marker="x", color="grey", s=12)
    if result.x is not None:
        best = [*space.points("x", result.x)[0, columns], result.fun]
        ax.scatter(best[0], best[1], marker="*", s=220, color="red", edgecolors="white")
    ax.set_ylabel("value")
    for letter, name, column in zip("xy", (x, y), columns, strict=False):
        scale = space.scales[column]
        settings: dict[str, Any] = {"label": literal(name) if space.named else f"x[{name}]"}
        if scale.log:
            settings["scale"] = "log"
        if scale.choices:
            settings["ticks"] = range(len(scale.choices))
            settings["ticklabels"] = [literal(choice) for choice in scale.choices]
        ax.set(**{letter + key: value for key, value in settings.items()})
        if scale.log:
            _write_powers_plainly(getattr(ax, f"{letter}axis"))
    return ax


def _write_powers_plainly(axis: "Axis") -> None:
    """As 1e-03, since typesetting formulas would take longer than drawing the points."""
    from matplotlib.ticker import LogFormatter

    axis.set(major_formatter=LogFormatter(), minor_formatter=LogFormatter())


def literal(text: object) -> str:
    """Text that matplotlib will not read as a formula."""
    return str(text).replace("$", r"\$")


def new_axes(layout: str | None = "constrained") -> "Axes":
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError('plots need matplotlib: run pip install ".[plot]" in a clone') from error
    return pyplot.subplots(layout=layout)[1]
