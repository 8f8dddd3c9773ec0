"""The command line."""

import argparse
import logging
import math
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import metaopt as mo

from . import InputError, cwru, simulated
from .configurations import CONFIGURATIONS
from .experiments import BUDGETS, EXPERIMENTS
from .methods import METHODS


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    try:
        _run(args)
    except (InputError, mo.CheckpointError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        print(f'error: this needs {error.name}: run `pip install ".[bearing]"`', file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("stopped; the same command continues", file=sys.stderr)
        return 130
    return 0


def _run(args: argparse.Namespace) -> None:
    """TensorFlow takes seconds to import, so only the commands that need it do."""
    if args.command == "download":
        cwru.download(args.out, args.loads or cwru.LOADS, args.address)
    elif args.command == "simulate":
        simulated.write_recordings(args.out, args.rpm, args.seed)
    elif args.command == "reproduce":
        from .experiments.runner import reproduce

        reproduce(args)
    else:
        from . import commands

        getattr(commands, args.command)(args)


def _parser() -> argparse.ArgumentParser:
    reading, data, loads, seed, out, model = (
        argparse.ArgumentParser(add_help=False) for _ in range(6)
    )
    reading.add_argument("--rate", type=_from(1.0), help="in Hz, of files that do not state theirs")
    reading.add_argument("--channel", help="its name, or its number from 1, if a file has several")
    data.add_argument(
        "--data", type=Path, required=True, help="a subfolder for each class, or CWRU, JNU or SEU"
    )
    loads.add_argument(
        "--loads", type=int, nargs="+", default=[], help="of CWRU or SEU (default: all)"
    )
    seed.add_argument("--seed", type=_from(0, 2**32 - 1), default=0)
    out.add_argument(
        "--out", type=Path, required=True, help="a folder; the same command continues in it"
    )
    model.add_argument("--config", choices=CONFIGURATIONS, default="system1")
    model.add_argument("--epochs", type=_from(1), help="default: the configuration's")
    model.add_argument(
        "--resample", type=_from(500.0, 1e6), metavar="HZ", help="default: the files' lowest rate"
    )

    parser = argparse.ArgumentParser(
        "python -m examples.bearing",
        description="Diagnose bearing faults from vibration. See docs/bearing.md.",
    )
    add = parser.add_subparsers(dest="command", required=True).add_parser
    fitting = [data, loads, reading, seed, out]
    add("train", parents=[*fitting, model], help="train a model with good settings")

    tune = add("tune", parents=[*fitting, model], help="search for settings, then train")
    tune.add_argument("--method", choices=METHODS, help="default: the paper's, ga-gwo or issa")
    tune.add_argument("--trials", type=_from(1), default=12, help="raise it to extend a search")
    tune.add_argument(
        "--population", type=_from(1), default=4, help="of the papers' methods, PSO and GA"
    )

    predict = add("predict", parents=[reading], help="diagnose a recording")
    predict.add_argument("run", type=Path)
    predict.add_argument("file", type=Path)
    predict.add_argument("--json", action="store_true")

    transfer = add("transfer", parents=fitting, help="adapt a run's model to another load")
    transfer.add_argument("run", type=Path)
    transfer.add_argument("--samples", type=_from(1), default=40, help="windows in all")

    reproduce = add("reproduce", parents=[data, reading, out], help="run the papers' experiments")
    reproduce.add_argument(
        "experiments",
        nargs="*",
        help=f"of {', '.join(EXPERIMENTS)} (default: all that the data allows)",
    )
    reproduce.add_argument("--budget", choices=BUDGETS, default="standard")

    download = add("download", parents=[loads, out], help="fetch and verify the CWRU recordings")
    download.add_argument("--address", default=cwru.ADDRESS, help="of a mirror")

    simulate = add("simulate", parents=[seed, out], help="write simulated recordings to try")
    simulate.add_argument("--rpm", type=_from(60.0, 1e5), default=1797)
    return parser


def _from(least: float, most: float = math.inf) -> Callable[[str], float]:
    """Reads a number of the same type as `least`."""

    def number(text: str) -> float:
        if not least <= (value := type(least)(text)) <= most:
            raise argparse.ArgumentTypeError(f"must be from {least} to {most}, got {text}")
        return value

    return number


if __name__ == "__main__":
    logging.getLogger(__package__).addHandler(logging.StreamHandler())
    logging.getLogger(__package__).setLevel(logging.INFO)
    logging.getLogger("tensorflow").setLevel(logging.ERROR)  # It warns of each new model's trace.
    sys.exit(main())
