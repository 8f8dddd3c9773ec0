"""The README's figure of quality and speed against the peers, from docs/performance.md's tables.

python benchmarks/headline_figure.py
"""

import itertools
import re
import statistics
from pathlib import Path
from typing import NamedTuple

from matplotlib import pyplot

DOCS = Path(__file__).parents[1] / "docs"
FIGURE = DOCS / "images" / "headline.png"
COLOURS = {"ahead": "#1f6fb2", "ahead, but not clearly": "#8a8a8a", "behind": "#d1491f"}


class Ratio(NamedTuple):
    label: str
    value: float
    low: float
    high: float


def tables_with(column):
    """The page's tables that have this column, each as a list of dicts."""
    lines = (DOCS / "performance.md").read_text("utf-8").splitlines()
    for is_table, block in itertools.groupby(lines, lambda line: line.startswith("|")):
        rows = [[cell.strip() for cell in line[1:-1].split("|")] for line in block]
        if is_table and column in rows[0]:
            yield [dict(zip(rows[0], row, strict=True)) for row in rows[2:]]


def numbers_in(cell):
    return [float(number) for number in re.findall(r"\d[\d.]*(?:e-?\d+)?", cell)]


def spanning(label, values):
    return Ratio(label, statistics.median(values), min(values), max(values))


def errors():
    tuned, untuned = (
        [
            Ratio(row["Setting"].split(": ")[-1], *numbers_in(row["Ratio to the best (95%)"]))
            for row in table
        ]
        for table in tables_with("Peers")
    )
    (regrets,) = tables_with("To TPE")
    # For each budget, the last row has the most runs.
    rows = {row["Trials"]: row for row in regrets if row["Ratio"].startswith("scikit-learn")}
    optuna = [Ratio(f"scikit-learn, {n}", *numbers_in(row["To it"])) for n, row in rows.items()]
    optuna.append(Ratio("further tasks, 50", *numbers_in(regrets[-1]["To it"])))
    return {
        "Default, tuned on these": tuned,
        "Default, not tuned on these": untuned,
        "Default, inside Optuna": optuna,
    }


def speed_ups():
    settings = dict(row["Setting"].split(": ") for row in next(tables_with("Peers")))
    (times,) = tables_with("auto, s")
    default = [
        spanning(f"{settings[row['Setting']]}: {row['Peer']}", numbers_in(row["Speed-up"]))
        for row in times
    ]
    labels = ["compiled: pygmo", "plain, overhead: pygmo", "vectorised: minionpy, SciPy"]
    papers = [
        spanning(label, [float(ratio) for ratio in re.findall(r"([\d.]+)x", str(table))])
        for label, table in zip(labels, tables_with("Population"), strict=True)
    ]
    (workers,) = tables_with("Speed-up over bare calls")
    ours, scipy = (
        numbers_in(row["Speed-up over bare calls"])[0]
        for contender in ("metaopt, processes", "SciPy")
        for row in workers
        if next(iter(row.values())).startswith(contender)
    )
    return {
        "Default": default,
        "GWO, GA-GWO, SSA, ISSA": papers,
        "Two processes": [spanning("10 ms objective: SciPy", [ours / scipy])],
    }


def caption():
    """The figure's numbers, which the image carries so that a test can tell when it is stale."""
    groups = [*errors().values(), *speed_ups().values()]
    return "; ".join(f"{r.label} {r.value:g} ({r.low:g} to {r.high:g})" for g in groups for r in g)


def draw(ax, groups, *, higher_is_better):
    labels = []
    for title, ratios in groups.items():
        labels.append(title)
        for label, value, low, high in ratios:
            behind = value < 1 if higher_is_better else value > 1
            unclear = low <= 1 <= high or abs(value - 1) < 0.05
            lead = "ahead, but not clearly" if unclear else "ahead"
            colour, y = COLOURS["behind" if behind else lead], len(labels)
            ax.plot([low, high], [y, y], color=colour, alpha=0.55)
            ax.plot(value, y, "o", color=colour, markersize=5)
            text = f"{value:.0f}" if value >= 10 else f"{value:.2g}"
            ax.text(1.01, y, text, color=colour, va="center", transform=ax.get_yaxis_transform())
            labels.append(label)
    ax.set_yticks(range(len(labels)), labels)
    for tick in ax.get_yticklabels():
        tick.set_fontweight("bold" if tick.get_text() in groups else "normal")
    ax.set(xscale="log", ylim=(len(labels) - 0.4, -0.6))
    ax.xaxis.set(major_formatter="{x:g}", inverted=not higher_is_better)
    ax.axvline(1, color="black", linewidth=0.8)
    ax.minorticks_off()
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color="#eeeeee")
    ax.spines[["left", "top", "right"]].set_visible(False)


def main():
    pyplot.rcParams["font.size"] = 9
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(9.4, 3.9), layout="constrained")
    figure.get_layout_engine().set(wspace=0.06)
    draw(left, errors(), higher_is_better=False)
    left.set(title="Error relative to the best peer", xticks=[4, 2, 1, 0.5, 0.25])
    left.set_xlabel("with 95% intervals; better →")
    draw(right, speed_ups(), higher_is_better=True)
    right.set(title="Times as fast as the peer", xlabel="median and range; better →")
    keys = [pyplot.Line2D([], [], color=c, marker="o", linestyle="") for c in COLOURS.values()]
    figure.legend(keys, COLOURS, loc="outside lower center", ncols=len(COLOURS), frameon=False)
    figure.savefig(FIGURE, dpi=110, metadata={"Description": caption()})


if __name__ == "__main__":
    main()
