"""The manual's examples run, its links resolve, and its reference and figure are current."""

import importlib
import inspect
import math
import re
import runpy
from pathlib import Path

import pytest
from PIL import Image

import metaopt as mo

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [README, ROOT / "CHANGELOG.md", *MANUAL]
MODULES = [
    "metaopt",
    "metaopt.plot",
    "metaopt.toolkit",
    "metaopt.bench",
    "metaopt.adapters.scipy",
    "metaopt.adapters.optuna",
    "metaopt.adapters.keras",
]
# Users get these and never make them, so the reference gives their members and no signature.
RECEIVED = {
    *("Evaluation", "Finished", "History", "Options", "Pool", "Problem", "Result", "Samples"),
    *("Status", "Trial", "Tuning", "CheckpointError", "EvaluationTimeout", "WorkerDied"),
}


def code_in(page):
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return "\n".join(blocks)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if code_in(page)], ids=lambda page: page.name
)
def test_a_page_runs(page, run_python):
    assert run_python(code_in(page) + "\nprint('reached the end')").endswith("reached the end")


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_runs(script, run_python):
    assert run_python(script.read_text("utf-8"))


def prose_in(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def links_in(page):
    """Each relative link, as a path and an anchor."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_in(page)):
        yield (page.parent / path).resolve() if path else page.resolve(), anchor


def anchors_in(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose_in(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links_in(page)
        if not path.exists() or (anchor and anchor not in anchors_in(path))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert {page.resolve() for page in MANUAL} <= {path for path, _ in links_in(README)}


def test_the_headline_figure_shows_the_current_figures():
    script = runpy.run_path(str(ROOT / "benchmarks" / "headline_figure.py"))
    with Image.open(script["FIGURE"]) as image:
        assert image.text["Description"] == script["caption"](), "run headline_figure.py again"


def public_names(module):
    """Without `__all__`, the module's own functions, unless the toolkit is where users get them."""
    if hasattr(module, "__all__"):
        return [name for name in module.__all__ if not inspect.ismodule(getattr(module, name))]
    functions = inspect.getmembers(module, inspect.isfunction)
    own = {name for name, function in functions if function.__module__ == module.__name__}
    toolkit = importlib.import_module("metaopt.toolkit").__all__
    return sorted(name for name in own.difference(toolkit) if not name.startswith("_"))


def public_members(kind):
    if not inspect.isclass(kind) or mo.Method in kind.__mro__[1:]:
        return set()  # A method's options are in its signature, and the rest is under `Method`.
    inherited = {name for base in kind.__bases__ for name in dir(base)}
    names = {*vars(kind), *inspect.get_annotations(kind)} - inherited
    return {name for name in names if not name.startswith("_")}


def arguments_of(function):
    parameters = inspect.signature(function).parameters.values()
    return [(p.name, p.kind, p.default) for p in parameters if p.name != "self"]


def faults_in_signature(name, function, reference):
    written = re.search(rf"`{re.escape(name)}\((.*?)\)`", reference)
    if written is None:
        yield f"{name}(...) is missing"
    elif arguments_of(eval(f"lambda {written[1]}: 0", {"inf": math.inf})) != arguments_of(function):
        yield f"{name} takes {inspect.signature(function)}"


def faults_in_entry(name, thing, reference):
    """An entry is in one subsection, which names every member and has every signature."""
    parts = [part for part in reference.split("\n### ") if re.search(rf"`{name}[`(]", part)]
    if not parts:
        yield f"{name} is missing"
    if name not in RECEIVED:
        yield from faults_in_signature(name, thing, reference)
    arguments = set() if name in RECEIVED else inspect.signature(thing).parameters.keys()
    attributes = set()
    for member in public_members(thing) - arguments:
        routine = getattr(thing, member, None)
        if inspect.isfunction(routine) or inspect.ismethod(routine):
            yield from faults_in_signature(f"{name}.{member}", routine, reference)
        else:
            attributes.add(member)
    lacking = [{each for each in attributes if f"`{each}`" not in part} for part in parts]
    for member in min(lacking, key=len, default=()):
        yield f"{name}.{member} is missing"


@pytest.mark.parametrize("module_name", MODULES)
def test_the_reference_has_every_public_name_and_argument(module_name):
    module = importlib.import_module(module_name)
    sections = prose_in(ROOT / "docs" / "api.md").split("\n## ")
    (reference,) = (part for part in sections if part.startswith(f"`{module_name}`"))
    names = public_names(module)
    faults = [f for name in names for f in faults_in_entry(name, getattr(module, name), reference)]
    assert names
    assert faults == []
