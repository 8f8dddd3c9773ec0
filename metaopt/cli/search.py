"""What `metaopt run` does with its arguments."""

import argparse
import contextlib
import json
import math
import os
import re
import sys
import traceback
from collections.abc import Iterator
from typing import Any

from .._loading import load_named
from .._minimize import maximize, minimize
from .._result import Result
from .._space import Space
from .._workers.options import ProgramWorkers, Workers
from . import program
from .evaluations import EvaluationsFile
from .space_file import read_space
from .workers import chosen_workers

_PASSED_ON = "max_evals max_iter max_time target seed noisy asynchronous on_error objective_name"


def search(args: argparse.Namespace) -> int:
    space = read_space(args.space)
    names = Space(space).names
    options = {name: getattr(args, name) for name in _PASSED_ON.split()}
    options |= {
        "eval_timeout": args.timeout,
        "checkpoint": args.checkpoint,
        "progress": args.progress,
    }
    with _output_to_stderr(args.json), chosen_workers(args, default=1) as workers:
        options |= {
            "method": _method(args.method),
            "constraints": list(map(_load, args.constraint)),
        }
        if len(args.objective) == 1 and "{" not in args.objective[0]:
            fun = _load(args.objective[0])
        else:
            fun = _program(args, space)
            # Even one runs in a worker, which takes the program with it if this process is killed.
            if args.scheduler is None:
                workers = Workers(workers) if args.constraint else ProgramWorkers(workers)
            options["extra_args"] = lambda number, point: (number,)
            options["on_evaluation"] = lambda evaluation: None  # so that --csv can come later
        if args.csv is not None:
            resuming = args.checkpoint is not None and args.checkpoint.exists()
            options["on_evaluation"] = EvaluationsFile(args.csv, names, resuming=resuming).add
        try:
            optimize = maximize if args.maximize else minimize
            result, code = optimize(fun, space, workers=workers, **options), 0
        except BaseException as error:
            if not hasattr(error, "result"):
                raise
            _explain(error, args, is_program=isinstance(fun, program.Program))
            result, code = error.result, 130 if isinstance(error, KeyboardInterrupt) else 1
    print(_as_json(result) if args.json else result)
    return code or int(not result.success)


def _program(args: argparse.Namespace, space: Any) -> program.Program:
    import cloudpickle

    if not isinstance(space, dict):
        raise ValueError(f"{args.space}: a program needs named parameters, not a list of bounds")
    command = program.Program(args.objective, space)
    if args.scheduler is None:
        command.check_exists()
    cloudpickle.register_pickle_by_value(program)
    return command


def _load(name: str) -> Any:
    if ":" not in name:
        raise ValueError(f"{name!r} is neither module:function nor a command with {{name}}s in it")
    return load_named(name)


def _method(text: str) -> Any:
    if re.fullmatch(r"[\w-]+", text):
        return text
    from ..bench.contenders import contenders

    return contenders([text])[0].method


def _explain(error: BaseException, args: argparse.Namespace, *, is_program: bool) -> None:
    if isinstance(error, KeyboardInterrupt):
        lines = ["Interrupted."]
    elif is_program:  # Python's traceback says nothing about another program.
        notes = [n for n in getattr(error, "__notes__", []) if not n.startswith("In the worker")]
        lines = [f"metaopt run: {error}", *notes]
    else:
        lines = ["".join(traceback.format_exception(error)).rstrip()]
    if args.on_error == "raise" and isinstance(error, Exception):
        lines.append("With --on-error skip, the run goes on after a failed evaluation.")
    if args.checkpoint is not None:
        lines.append(f"The same command continues from {args.checkpoint}.")
    print(*lines, sep="\n", file=sys.stderr)


def _as_json(result: Result) -> str:
    fields = {
        "x": result.x.tolist() if hasattr(result.x, "tolist") else result.x,
        "fun": result.fun if math.isfinite(result.fun) else None,
        "violation": result.violation if math.isfinite(result.violation) else None,
        "status": result.status.name.lower(),
    }
    plain = "success", "message", "nfev", "nit", "nfailed", "method", "elapsed"
    return json.dumps(fields | {name: getattr(result, name) for name in plain}, indent=2)


@contextlib.contextmanager
def _output_to_stderr(wanted: bool) -> Iterator[None]:
    """Keep what the objective prints, here or in a worker, out of the JSON."""
    if not wanted:
        yield
        return
    standard_output = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(standard_output, 1)
        os.close(standard_output)
