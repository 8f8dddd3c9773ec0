"""Compare methods on a test suite, and write the report. Run it again to continue or extend it."""

import argparse
from pathlib import Path

from .imports import lasting_imports
from .report import publish
from .workers import chosen_workers, configure_workers

_LARGEST = 10_000


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--suite", required=True, help="cec2017, cec2022, classic, classic-unshifted or bbob")
    add("--dim", required=True, type=numbers, help="one dimension or several, as in 10,30")
    add(
        "--methods",
        required=True,
        help="names or module:callable, with optional labels and options, "
        'as in "gwo,plain=issa(levy=False),mine=my_file:solve"',
    )
    add("--out", required=True, type=Path, metavar="DIR", help="the study's folder")
    add("--runs", type=int, help="runs per method and function (default: the suite's)")
    add("--functions", type=numbers, help="as in 1,3-10 (default: all)")
    add("--max-evals", type=float, metavar="N", help="budget of a run (default: the suite's)")
    add("--error-floor", type=float, default=1e-8, metavar="E", help="counts as 0 (default: 1e-8)")
    add("--seed", type=int, default=0, help="the seed of the runs' seeds (default: 0)")
    configure_workers(parser, default="all")
    add("--data", type=Path, metavar="DIR", help="the CEC organisers' input_data folder")
    add("--no-bias-check", action="store_true", help="skip the runs of the origin-bias check")
    add("--no-report", action="store_true", help="only write the CSV files")


def run(args: argparse.Namespace) -> None:
    with lasting_imports():
        from ..bench import run_study

    try:
        with chosen_workers(args, default=-1) as workers:
            folder = run_study(
                args.suite.lower(),
                dim=args.dim,
                methods=args.methods,
                out=args.out,
                runs=args.runs,
                functions=args.functions,
                max_evals=args.max_evals,
                error_floor=args.error_floor,
                seed=args.seed,
                data=args.data,
                bias_check=not args.no_bias_check,
                workers=workers,
            )
    except KeyboardInterrupt as interrupt:
        interrupt.add_note("Finished runs are kept; the same command continues the study.")
        raise
    print(f"Results: {folder / 'runs.csv'}")
    if not args.no_report:
        publish([folder], folder / "report")


def numbers(text: str) -> list[int]:
    """1,3-5 is 1, 3, 4 and 5."""
    found: list[int] = []
    for span in text.split(","):
        first, _, last = span.partition("-")
        if not int(first) <= int(last or first) <= _LARGEST:
            raise argparse.ArgumentTypeError(f"{span} must run upwards, to {_LARGEST} at most")
        found += range(int(first), int(last or first) + 1)
    return found
