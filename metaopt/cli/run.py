"""Optimise a Python function, or a program that prints its value on the last line."""

import argparse
from pathlib import Path

from .imports import lasting_imports
from .workers import configure_workers

_EXAMPLES = """
  metaopt run --space space.toml [options] module:function
  metaopt run --space space.toml [options] -- ./simulate --rate {rate}"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = _EXAMPLES
    add = parser.add_argument
    add("objective", nargs="+", help="module:function, or after -- a command with {name}s in it")
    add("--space", required=True, type=Path, metavar="FILE", help="the parameters, in TOML or JSON")
    add("--method", default="auto", help='a name, with any options: "gwo(pop_size=10)"')
    add("--maximize", action="store_true", help="look for the highest value")
    add("--max-evals", type=float, metavar="N", help="(default: 10,000 for each parameter)")
    add("--max-iter", type=float, metavar="N", help="iterations of the method")
    add("--max-time", type=float, metavar="SECONDS", help="of the whole run")
    add("--target", type=float, metavar="VALUE", help="stop at a value this good")
    add("--seed", type=int, help="makes the run repeatable")
    add("--noisy", action="store_true", help="the same point can give different values")
    add("--constraint", action="append", default=[], metavar="MODULE:G", help="feasible at g <= 0")
    configure_workers(parser, default="1")
    add("--asynchronous", action="store_true", help="never let a worker wait for the others")
    add("--timeout", type=float, metavar="SECONDS", help="stop an evaluation that takes longer")
    add("--on-error", choices=["raise", "skip"], default="raise", help="(default: raise)")
    add("--checkpoint", type=Path, metavar="FILE", help="the same command continues from it")
    add("--objective-name", metavar="NAME", help="what the checkpoint knows the objective by")
    add("--csv", type=Path, metavar="FILE", help="write every evaluation there")
    add("--json", action="store_true", help="print the result as JSON")
    add("--progress", action=argparse.BooleanOptionalAction, help="(default: on a terminal)")


def run(args: argparse.Namespace) -> int:
    with lasting_imports():
        from .search import search

    return search(args)
