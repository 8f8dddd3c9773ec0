"""Imports point one way."""

import ast
import importlib.util
from pathlib import Path

import pytest

import metaopt as mo

PACKAGE = Path(mo.__file__).parent

# A module or subpackage imports only from the lines above its own.
LAYERS = """
    _checks _csv _files _loading _parameters
    algorithms _scales _workers
    _engine _values
    _space _repair
    _result _constraints
    _run plot
    _desk _progress
    _evaluation
    _checkpoint
    _driver _optimizer toolkit
    _options
    _assembly
    _minimize
    __init__
    bench adapters
    cli
    __main__
"""
LEVELS = {name: n for n, line in enumerate(LAYERS.splitlines()) for name in line.split()}
PARTS = sorted({path.stem for path in PACKAGE.iterdir()} - {"py", "__pycache__"})


def imported_by(part):
    for file in [*PACKAGE.glob(f"{part}.py"), *(PACKAGE / part).rglob("*.py")]:
        package = ".".join(file.relative_to(PACKAGE.parent).parts[:-1])
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = importlib.util.resolve_name(
                    "." * node.level + (node.module or ""), package
                )
                yield from (f"{module}.{alias.name}" for alias in node.names)


def parts_used_by(part):
    paths = [[*name.split("."), ""] for name in imported_by(part)]
    return {p[1] if p[1] in PARTS else "__init__" for p in paths if p[0] == "metaopt"} - {part}


@pytest.mark.parametrize("part", PARTS)
def test_a_part_imports_only_from_lower_layers(part):
    own = LEVELS[part]
    assert {used for used in parts_used_by(part) if LEVELS[used] >= own} == set()


def test_adapters_use_only_the_public_interface():
    assert parts_used_by("adapters") == {"__init__", "algorithms", "toolkit"}
