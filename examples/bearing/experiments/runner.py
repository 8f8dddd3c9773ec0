"""`reproduce`: run experiments, and write each one's table and box plot."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import asdict

import pandas as pd
from scipy import stats

from .. import InputError, cwru, figures
from ..readers import Reading
from ..reports import SCORES
from ..runs import claimed
from . import BUDGETS, EXPERIMENTS, checks, comparison, first_paper, second_paper
from .lab import Lab, Row

_EXPERIMENTS: dict[str, Callable[[Lab], Iterator[Row]]] = {
    name: getattr(module, name)
    for name in EXPERIMENTS
    for module in (first_paper, second_paper, checks, comparison)
    if hasattr(module, name)
}
_MEASURES = (*SCORES, "decibels", "loss", "loss_halfway")


def reproduce(args: Namespace) -> None:
    lab = Lab(args.data, Reading(args.rate, args.channel), args.out, BUDGETS[args.budget])
    for name in args.experiments:
        if obstacle := _obstacle(name, lab):
            raise InputError(f"the experiment {name!r} {obstacle}")
    names = args.experiments or [name for name in EXPERIMENTS if not _obstacle(name, lab)]
    data = {load: dataset.identity() for load, dataset in lab.data.items()}
    with claimed(args.out, {"command": "reproduce", "data": data, "budget": asdict(lab.budget)}):
        for name in names:
            runs = pd.DataFrame(_EXPERIMENTS[name](lab))
            runs.to_csv(args.out / f"{name}.csv", index=False)
            measures = [measure for measure in _MEASURES if measure in runs]
            figures.boxes(runs, measures).savefig(args.out / f"{name}.png")
            print(f"\n{name}\n{summary(runs, measures).to_string(float_format='{:.5g}'.format)}")


def summary(runs: pd.DataFrame, measures: list[str]) -> pd.DataFrame:
    """The means of each case, with the first measure's range and 95% confidence interval."""
    cases = runs.groupby("case", sort=False)
    first = cases[measures[0]]
    margin = first.sem() * stats.t.ppf(0.975, first.count() - 1)
    spread = {"+-": margin, "least": first.min(), "most": first.max(), "runs": first.count()}
    return pd.concat([first.mean(), pd.DataFrame(spread), cases[measures[1:]].mean()], axis=1)


def _obstacle(name: str, lab: Lab) -> str | None:
    if name not in EXPERIMENTS:
        return f"does not exist; choose from {', '.join(EXPERIMENTS)}"
    if name == "transfer" and len(lab.loads) < 2:
        return "needs recordings at two or more loads; for your own folders, use `transfer`"
    if name in ("unseen", "band") and set(lab.data[lab.loads[0]].classes) != cwru.CLASSES:
        return "needs the CWRU recordings"
    return None
