"""Helpers for writing an adapter that checks, stores and shows things as metaopt does."""

from ._checkpoint.fingerprint import fingerprint
from ._checks import one_of, real_number, switch, whole_number
from ._csv import csv_text
from ._files import locked, replace_file
from ._progress import someone_is_watching
from ._workers.options import as_workers
from .plot import literal, new_axes

__all__ = [
    "as_workers",
    "csv_text",
    "fingerprint",
    "literal",
    "locked",
    "new_axes",
    "one_of",
    "real_number",
    "replace_file",
    "someone_is_watching",
    "switch",
    "whole_number",
]
