"""The package as users get it: built, installed elsewhere, and upgraded."""

import ast
import importlib.util
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# Prints the result, and the name of each of the package's entry points that had to be compiled.
RUN = """
    import numba, metaopt as mo
    from numba.core import event

    objective = numba.njit(lambda x, shift: (x[0] - shift) ** 2)
    with event.install_recorder("numba:compile") as recorder:
        r = mo.minimize(objective, [(-5, 5)], "random", max_evals=9000, seed=0, args=(1.0,))
    compiled = {e.data["dispatcher"].py_func for _, e in recorder.buffer}
    print(r.fun, *sorted(f.__name__ for f in compiled if f.__module__.startswith("metaopt")))
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a source distribution, so that both are complete."""
    folder = tmp_path_factory.mktemp("build")
    ignore = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist")
    shutil.copytree(ROOT, folder / "source", symlinks=True, ignore=ignore)
    command = [sys.executable, "-m", "build", "--no-isolation", "-o", folder, folder / "source"]
    subprocess.run(command, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


@pytest.fixture
def installed(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    return tmp_path / "site"


def files_in(folder):
    walk = os.walk(folder, followlinks=True)
    return {Path(top, f).relative_to(folder) for top, _, fs in walk for f in fs if ".pyc" not in f}


def test_the_wheel_holds_the_whole_package_and_nothing_else(installed):
    assert files_in(installed / "metaopt") == files_in(ROOT / "metaopt")
    assert [path.name for path in installed.iterdir() if path.suffix != ".dist-info"] == ["metaopt"]


def test_compiled_code_is_reused_until_an_upgrade(installed, run_python, tmp_path):
    environment = {"PYTHONPATH": str(installed), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    before = files_in(installed)
    value, *compiled = run_python(RUN, **environment).split()
    assert "advance" in compiled
    assert run_python(RUN, **environment) == value
    assert files_in(installed) == before

    # The upgrade changes a helper, far from any entry point, and renames a state class.
    for name, old, new in [
        ("operators.py", "within(context, j, uniform(context.rng))", "3.0"),
        ("random_search.py", "RandomState", "RenamedState"),
    ]:
        source = installed / "metaopt" / "algorithms" / name
        source.write_text(source.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    assert run_python(RUN, **environment).split()[0] == "4.0"


def test_it_runs_with_nowhere_to_write(installed, run_python, tmp_path):
    (tmp_path / "file").touch()
    before = files_in(installed)
    cache = str(tmp_path / "file" / "cache")
    assert "advance" in run_python(RUN, PYTHONPATH=str(installed), NUMBA_CACHE_DIR=cache)
    assert files_in(installed) == before


@pytest.mark.parametrize("package", ["algorithms", "_engine", "bench.functions"])
def test_compiled_code_imports_only_what_its_cache_is_named_after(package):
    package, imported = f"metaopt.{package}", set()
    for file in ROOT.joinpath(*package.split(".")).glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                name = "." * node.level + (node.module or "")
                imported.add(importlib.util.resolve_name(name, package))
    allowed = (package, "metaopt.algorithms", "metaopt._checks")  # The checks are never compiled.
    assert {n for n in imported if n.startswith("metaopt") and not n.startswith(allowed)} == set()


def test_importing_loads_no_optional_library(run_python):
    loaded = run_python("import sys; from metaopt import *; print(*sys.modules)").split()
    heavy = {"dask", "keras", "matplotlib", "optuna", "pandas", "scipy.optimize", "tensorflow"}
    assert not heavy.intersection(loaded)


@pytest.mark.parametrize("line", ["--version", "run --help", "bench --help", "report . --out out"])
def test_a_command_that_runs_no_method_does_without_numba(line, run_python, tmp_path):
    shutil.copytree(ROOT / "tests" / "bench" / "format_1", tmp_path, dirs_exist_ok=True)
    code = f"""
        import atexit, sys
        from metaopt.cli import main
        atexit.register(lambda: print("numba" in sys.modules))
        sys.exit(main({line.split()}))
    """
    assert run_python(code).endswith("False")
