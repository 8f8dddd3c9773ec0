"""What becomes of an exception from the objective."""

import traceback

from .._run import Run
from .._values import BadValueError

HOPELESS_AFTER = 20  # errors, without one success


class Failures:
    def __init__(self, run: Run, *, skip: bool) -> None:
        self._run, self._skip = run, skip
        self.first: Exception | None = None
        self.count = 0

    def skips(self, error: Exception, evaluations: int = 1) -> bool:
        """Whether the run goes on after `error`, which is then counted."""
        if not self._skip or isinstance(error, BadValueError):
            return False
        if self.first is None:
            self.first = error
            self._run.first_error = self._run.first_error or traceback_of(error)
        self.count += evaluations
        return True

    @property
    def hopeless(self) -> bool:
        book = self._run.book
        return self.count >= HOPELESS_AFTER and book.nfailed == book.nfev >= HOPELESS_AFTER


def traceback_of(error: Exception) -> str:
    return "".join(traceback.format_exception(error)).rstrip()
