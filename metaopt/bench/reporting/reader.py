"""Reads a study's CSV files, as they were written or as a spreadsheet saved them."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..._csv import unescape_cell
from ..._files import check_size
from ..records import CURVES_FILE, RUNS_FILE, Key

MAX_BYTES = 500_000_000
MAX_METHODS = 200
MAX_FUNCTIONS = 200
MAX_SETTINGS = 200
KEY = list(Key._fields)

_HEADER_WITHIN = 50
_ROWS_AT_ONCE = 100_000  # As text, a row takes ten times the memory.
_EXCELS_ERRORS = r"#+|#[A-Z/0]+[!?]?"
_AMBIGUOUS = r"[1-9]\d{0,2}[.,]\d{3}"


def read_results(sources: Sequence[Path]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The runs, and the curves of those that have one. A source is a folder or a file of runs."""
    runs, curves = [], []
    for source in sources:
        file = source / RUNS_FILE if source.is_dir() else source
        if not file.exists():
            stopped = (source / "study.json").exists()
            advice = "run its study again to finish it" if stopped else "name a study's folder"
            raise FileNotFoundError(f"There is no {file}; {advice}")
        runs.append(_read(file, [*KEY, "error"]))
        if (source / CURVES_FILE).exists():
            points = _read(source / CURVES_FILE, [*KEY, "evals", "error"])
            curves.append(points.merge(runs[-1][KEY].drop_duplicates()))
    all_runs = pd.concat(runs, ignore_index=True)
    _check_counts(all_runs)
    _refuse_contradictions(all_runs)
    all_curves = pd.concat(curves or [all_runs.assign(evals=0)[:0]], ignore_index=True)
    return all_runs.drop_duplicates(KEY), all_curves.drop_duplicates([*KEY, "evals"])


def _refuse_contradictions(runs: pd.DataFrame) -> None:
    spellings: dict[str, str] = {}
    for name in runs["method"].unique():
        if (other := spellings.setdefault(name.casefold(), name)) != name:
            raise ValueError(f"Are {other!r} and {name!r} one method or two? Rename one of them.")
    first = runs.groupby(KEY)["error"].transform("first")
    clashes = runs[~np.isclose(runs["error"], first, rtol=1e-9, atol=0)]
    if len(clashes):
        key = Key(*clashes[KEY].iloc[0])
        raise ValueError(
            f"Run {key.run} of {key.method!r} on {key.suite} F{key.function} appears twice with "
            "different errors. Give the two methods different labels, or report them separately."
        )


def _check_counts(runs: pd.DataFrame) -> None:
    counts = {
        "methods": (runs["method"].nunique(), MAX_METHODS),
        "functions": (runs["function"].nunique(), MAX_FUNCTIONS),
        "settings of suite, dim and max_evals": (runs.groupby(KEY[:3]).ngroups, MAX_SETTINGS),
    }
    for what, (count, most) in counts.items():
        if count > most:
            raise ValueError(f"A report holds {most:,} {what}, not {count:,}; report on a part")


def _read(file: Path, columns: list[str]) -> pd.DataFrame:
    check_size(file, MAX_BYTES, f"report on part of the study, or on its {RUNS_FILE} alone")
    try:
        with file.open(encoding="utf-8-sig") as lines:
            start, separator, header = _find_header(lines.read(100_000), columns)
            lines.seek(0)
            rows = _rows(lines, start, separator, header)
            pieces = []
            while piece := dict(itertools.islice(rows, _ROWS_AT_ONCE)):
                cells = pd.DataFrame(list(piece.values()), list(piece), dtype=object)
                named = {name: cells[header.index(name)].rename(name) for name in columns}
                # Only all the errors together tell which mark is the decimal one.
                parsed = {name: _column(named[name], separator) for name in columns[:-1]}
                pieces.append(pd.DataFrame({**parsed, "error": named["error"]}))
        if not pieces:
            raise ValueError("there are no rows below the header")
        table = pd.concat(pieces)
        return table.assign(error=_column(table["error"], separator)).reset_index(drop=True)
    except UnicodeDecodeError:
        raise ValueError(f'{file} is not UTF-8 text; save it as "CSV UTF-8"') from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{file}: {error}") from None


def _rows(
    lines: Iterable[str], start: int, separator: str, header: list[str]
) -> Iterator[tuple[int, tuple[str, ...]]]:
    """The rows of cells below the header on line `start`, each with its line's number."""
    body = itertools.islice(lines, start, None)
    rows = csv.reader(body, delimiter=separator, skipinitialspace=True)
    width = max(i for i, name in enumerate(header) if name) + 1
    first = next(rows)
    for row in rows:
        if row == first or not "".join(row).strip():
            continue
        if len(row) != width and (len(row) < width or "".join(row[len(header) :]).strip()):
            raise ValueError(
                f"line {start + rows.line_num} has {len(row)} cells, but the header has {width}; "
                "remove or mend that line"
            )
        yield start + rows.line_num, tuple(row[:width])  # The garbage collector skips tuples.


def _column(cells: pd.Series, separator: str) -> pd.Series:
    """Parsing each distinct text once is several times faster."""
    codes, _ = pd.factorize(cells)
    distinct = cells.iloc[np.unique(codes, return_index=True)[1]].astype(str).str.strip()
    return pd.Series(_parse(distinct, separator).to_numpy()[codes], cells.index)


def _find_header(text: str, columns: list[str]) -> tuple[int, str, list[str]]:
    lines = itertools.islice(io.StringIO(text), _HEADER_WITHIN)
    fewest_missing = columns
    for (number, line), separator in itertools.product(enumerate(lines), ",;\t|"):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        header = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
        missing = [name for name in columns if name not in header]
        if not missing:
            if twice := [name for name in columns if header.count(name) > 1]:
                raise ValueError(f"two columns are called {twice[0]!r}; remove or rename one")
            return number, separator, header
        fewest_missing = min(fewest_missing, missing, key=len)
    raise ValueError(
        f"the header lacks {', '.join(fewest_missing)}; it needs the columns {', '.join(columns)}"
    )


def _parse(cells: pd.Series, separator: str) -> pd.Series:
    if cells.name == "error" and separator == "," and _are_errors(cells).all():
        return cells.astype(float)  # as a study writes them
    _refuse(cells, cells == "", "fill it in, or remove the line")
    _refuse(cells, cells.str.fullmatch(_EXCELS_ERRORS), "a spreadsheet lost the value")
    if cells.name == "error":
        return _errors(cells, separator)
    if cells.name in ("suite", "method"):
        names = cells.str.split().str.join(" ").map(unescape_cell)
        _refuse(cells, names.str.contains(r"[\x00-\x1f\x7f-\x9f]"), "remove its control characters")
        return names.str.lower() if cells.name == "suite" else names
    plain = cells
    if cells.name in ("max_evals", "evals"):  # the only counts large enough for grouped thousands
        plain = cells.str.replace(r"[.,'’ \xa0\u202f](?=\d{3}(?!\d))", "", regex=True)
    digits = plain.str.extract(r"^[Ff]?(\d{1,15})(?:[.,]00?)?$", expand=False)
    _refuse(cells, digits.isna(), "it must be a whole number, written in full")
    return digits.astype("int64")


def _errors(cells: pd.Series, separator: str) -> pd.Series:
    plain = cells.str.replace(r"[\s'’]", "", regex=True).str.replace("−", "-")
    # The last mark in a number is the decimal one, unless it may be grouping thousands.
    doubtful = plain.str.fullmatch(_AMBIGUOUS)
    grouped = plain.str.fullmatch(r"\d{1,3}([.,])\d{3}(?:\1\d{3})+")
    marks = plain[~doubtful & ~grouped].str.extract(r"([.,])[^.,]*$", expand=False).dropna()
    if len(marks):
        decimal = marks.iloc[0]
        _refuse(cells[marks.index], marks != decimal, f"other lines have {decimal!r} for decimals")
    else:
        decimal = "."
        guessed = doubtful & (plain.str.contains(",") | (separator != ","))
        _refuse(
            cells, guessed, "is that mark for decimals or thousands? Use a format like 1.23E+03"
        )
    thousands = "," if decimal == "." else "."
    well_grouped = plain.str.fullmatch(rf"\d{{1,3}}(?:[{thousands}]\d{{3}})+(?:[{decimal}]\d*)?")
    plain = plain.mask(well_grouped, plain.str.replace(thousands, "")).str.replace(",", ".")
    _refuse(cells, ~_are_errors(plain), "it must be a number, 0 or more")
    return plain.astype(float)


def _are_errors(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells, errors="coerce") >= 0


def _refuse(cells: pd.Series, wrong: pd.Series, advice: str) -> None:
    if wrong.any():
        line, text = next(iter(cells[wrong].items()))
        raise ValueError(f"line {line} has {cells.name} = {text!r}; {advice}")
