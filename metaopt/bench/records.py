"""What a study keeps of each run, and the CSV files that it hands to users."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._csv import csv_text

RUNS_FILE, CURVES_FILE = "runs.csv", "curves.csv"
PROBE, UNSHIFTED_PROBE = "origin", "origin-unshifted"  # the suites of the origin-bias check


class Key(NamedTuple):
    suite: str
    dim: int
    max_evals: int
    function: int
    method: str
    run: int


class Record(NamedTuple):
    key: Key
    seed: int
    evals: int
    error: float
    seconds: float
    curve: list[tuple[int, float]]


def runs_csv(records: Iterable[Record]) -> str:
    header = (*Key._fields, "seed", "evals", "error", "seconds")
    rows = ((*r.key, r.seed, r.evals, r.error, r.seconds) for r in records)
    return csv_text(itertools.chain([header], rows))


def curves_csv(records: Iterable[Record]) -> Iterator[str]:
    """In pieces, as it has some thirty rows for each run."""
    yield csv_text([(*Key._fields, "evals", "error")])
    for record in records:
        key = csv_text([record.key]).removesuffix("\n")
        yield "".join([f"{key},{evals},{error}\n" for evals, error in record.curve])
