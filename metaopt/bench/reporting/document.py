"""A report, and its three forms: terminal, LaTeX and HTML."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
import rich.box
import rich.console
import rich.table
from pylatexenc.latexencode import UnicodeToLatexEncoder
from rich.text import Text

from ..._checks import one_of
from ..records import PROBE, UNSHIFTED_PROBE
from .statistics import Comparison, origin_bias
from .tables import Table, bias_tables, comparison_tables

_SETTING = ["suite", "dim", "max_evals"]
_LATEX = UnicodeToLatexEncoder(unknown_char_policy="unihex", unknown_char_warning=False)


class Section(NamedTuple):
    title: str
    tables: list[Table]
    comparison: Comparison | None = None


@dataclass(repr=False)
class Report:
    """`runs` and `curves` are the results as data frames, and `origin_bias` the check's figures.

    `comparisons` holds the statistics of each suite, dimension and budget.
    """

    runs: pd.DataFrame
    curves: pd.DataFrame
    reference: str | None
    alpha: float

    def __post_init__(self) -> None:
        self.methods: list[str] = list(self.runs["method"].unique())
        if self.reference is not None:
            one_of("reference", self.reference, self.methods)
        self.comparisons = list(self._comparisons())
        self.origin_bias = origin_bias(self.runs, self.alpha)
        self._sections = [
            Section(
                f"{c.suite}, D = {c.dim}, {c.max_evals:,} evaluations",
                list(comparison_tables(c, self.reference)),
                c,
            )
            for c in self.comparisons
        ]
        if len(self.origin_bias):
            self._sections.append(Section("Origin bias", list(bias_tables(self.origin_bias))))

    def _comparisons(self) -> Iterator[Comparison]:
        setting: Any
        curves = dict(list(self.curves.groupby(_SETTING)))
        for setting, runs in self.runs.groupby(_SETTING):
            if setting[0] not in (PROBE, UNSHIFTED_PROBE):
                suite, dim, max_evals = setting
                own = curves.get(setting, self.curves[:0])
                yield Comparison(suite, dim, max_evals, runs, own, self.alpha)

    def show(self) -> None:
        """Print the tables."""
        console = rich.console.Console(markup=False, emoji=False, highlight=False)
        notes_width = min(console.width, 100)
        console.width = 10_000  # A table that is too wide should wrap, not lose digits.
        for section in self._sections:
            for table in section.tables:
                console.print(f"\n{section.title}: {table.title}", style="bold")
                console.print(_terminal_table(table))
                console.print(table.note, width=notes_width)

    def write(self, folder: str | Path) -> Path:
        """Write report.html, report.tex and the figures as PDF. Returns the page's path."""
        folder = Path(folder).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        sections = [
            {**section._asdict(), "plots": list(self._save_plots(section, folder))}
            for section in self._sections
        ]
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, ""),
            autoescape=jinja2.select_autoescape(["html.jinja"]),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters["tex"] = _LATEX.unicode_to_latex
        for name in ("report.tex", "report.html"):
            text = templates.get_template(f"{name}.jinja").render(sections=sections)
            (folder / name).write_text(text + "\n", encoding="utf-8")
        return folder / "report.html"

    def _save_plots(self, section: Section, folder: Path) -> Iterator[dict[str, str]]:
        if (c := section.comparison) is None:
            return
        from .figures import comparison_plots, save  # Tables need not wait for matplotlib.

        for plot in comparison_plots(c, self.methods):
            name = f"{c.suite}-d{c.dim}-{c.max_evals}-{plot.title}".lower()
            file = re.sub(r"[^a-z0-9]+", "-", name) + ".pdf"
            svg = base64.b64encode(save(plot.figure, folder / file)).decode()
            yield {"title": plot.title, "note": plot.note, "file": file, "svg": svg}


def _terminal_table(table: Table) -> rich.table.Table:
    drawn = rich.table.Table(box=rich.box.HORIZONTALS)
    for title in table.header:
        drawn.add_column(Text(title))
    for rows in table.groups:
        for row in rows:
            texts = (Text(f"{c.text} {c.mark}".strip(), "bold" if c.bold else "") for c in row)
            drawn.add_row(*texts)
        drawn.add_section()
    return drawn
