"""Print the tables of one or more studies, and write them with figures as HTML and LaTeX."""

import argparse
import contextlib
from pathlib import Path
from typing import Any

from .imports import lasting_imports


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", type=Path, metavar="DIR", help="a study's folder, or a CSV of runs")
    add("--out", type=Path, help="where to write (default: DIR/report, or ./report for several)")
    add("--reference", metavar="METHOD", help="what the marks compare with (default: the first)")
    add("--alpha", type=float, default=0.05, help="the level of the tests (default: 0.05)")
    add("--no-files", action="store_true", help="only print the tables")


def run(args: argparse.Namespace) -> None:
    with lasting_imports(), contextlib.suppress(ImportError):  # `report` says what to install.
        from ..bench.reporting import document  # noqa: F401

    first, *others = args.sources
    out = args.out or (first if first.is_dir() and not others else Path()) / "report"
    publish(
        args.sources, None if args.no_files else out, reference=args.reference, alpha=args.alpha
    )


def publish(sources: list[Path], out: Path | None, **options: Any) -> None:
    from ..bench import report

    results = report(*sources, **options)
    results.show()
    if out is not None:
        page = results.write(out)
        print(f"\nReport: {page}\nLaTeX:  {page.with_suffix('.tex')}")
