"""The numeric columns of a text file, as loggers and spreadsheets write them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import InputError

_LINES_TO_INSPECT = 300
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_WHOLE_AND_FRACTION = re.compile(r"[+-]?\d+(,\d+([eE][+-]?\d+)?)?")


def read_table(path: Path) -> dict[str, NDArray[np.float64]]:
    """Columns by their heading, or their number from 1. Titles and text columns are left out."""
    decoded = charset_normalizer.from_path(path).best()
    if decoded is None:
        raise InputError("it is not text; save it as CSV")
    text = str(decoded).replace("\N{MINUS SIGN}", "-")
    lines = re.split(r"\r\n?|\n", text, maxsplit=_LINES_TO_INSPECT)[:_LINES_TO_INSPECT]
    separator = _separator([line.strip(" ") for line in lines if line.strip()])
    rows = [_cells(line, separator) for line in lines]
    first, numeric = _first_row_of_numbers(rows)
    headings = _headings(rows[:first], width=numeric[-1] + 1)
    comma = any("," in cell for row in rows[first:] for cell in row if _NUMBER.fullmatch(cell))
    table = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=r"\s+" if separator == " " else separator,
        decimal="," if comma else ".",
        skiprows=first,
        names=range(max(len(row) for row in rows[first:]) + 1),
        index_col=False,
        skipinitialspace=True,
        skip_blank_lines=False,  # so that rows can be told by their line
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    ).dropna(how="all")
    table.index += first + 1
    names = [(headings[i] if headings else "") or str(i + 1) for i in numeric]
    if len(set(names)) < len(names):
        names = [str(i + 1) for i in numeric]
    return {name: _numbers(table[i], comma) for name, i in zip(names, numeric, strict=True)}


def _separator(lines: Sequence[str]) -> str:
    body = lines[len(lines) // 2 :]
    # With one column, any separator that does not occur will do.
    separator = next((each for each in "\t;|, " if _divides_most(body, each)), ";")
    if separator != "," or not all(map(_WHOLE_AND_FRACTION.fullmatch, body)):
        return separator
    above = [line for line in lines if not _WHOLE_AND_FRACTION.fullmatch(line)]
    if not above:
        raise InputError(
            f"{body[0]!r} could be two whole numbers, or one with a decimal comma; add a first "
            "line that names the columns"
        )
    return "," if "," in above[-1] else ";"


def _divides_most(lines: Sequence[str], separator: str) -> bool:
    divided = sum(len(_cells(line, separator)) > 1 or line.endswith(separator) for line in lines)
    return 2 * divided > len(lines)


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _first_row_of_numbers(rows: Sequence[list[str]]) -> tuple[int, tuple[int, ...]]:
    """Where the data begins, and the columns in which most rows have a number."""
    shapes = [tuple(i for i, cell in enumerate(row) if _NUMBER.fullmatch(cell)) for row in rows]
    if not any(shapes):
        raise InputError(f"there are no numbers in its first {_LINES_TO_INSPECT} lines")
    ((usual, _),) = Counter(filter(None, shapes)).most_common(1)
    return shapes.index(usual), usual


def _headings(above: Sequence[list[str]], width: int) -> list[str]:
    """The last row above the data, if it is wide enough. Of two such rows, the lower has units."""
    upper, lower = [[], [], *filter(None, above)][-2:]
    if len(lower) < width:
        return []
    return upper if len(upper) == len(lower) else lower


def _numbers(column: "pd.Series[Any]", decimal_comma: bool) -> NDArray[np.float64]:
    numbers = column
    if not pd.api.types.is_numeric_dtype(column):
        text = column.str.replace(".", "?").str.replace(",", ".") if decimal_comma else column
        numbers = pd.to_numeric(text, errors="coerce")
    for line, cell in column[~np.isfinite(numbers)].items():
        if pd.isna(cell):
            raise InputError(f"line {line} lacks a value; the file may be truncated")
        raise InputError(f"line {line} has {cell!r} where a number should be")
    return np.asarray(numbers, np.float64)
