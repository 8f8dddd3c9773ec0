"""The progress bar."""

import math
import sys
from typing import Any

from ._run import Run

_QUIET_SECONDS = 1.0


class ProgressBar:
    """Shown if `wanted`; if that is None, on a terminal or in a notebook once the run lasts."""

    def __init__(self, run: Run, wanted: bool | None) -> None:
        self._run, self._wanted = run, wanted
        self._bar: Any = None
        self._delay = 0.0 if wanted else _QUIET_SECONDS

    def update(self) -> None:
        run = self._run
        if run.elapsed < self._delay or not shows_progress(self._wanted):
            return
        # Without a limit on evaluations or iterations, the bar only counts.
        by_iteration = run.limits.max_evals is None and run.limits.max_iter is not None
        count = run.book.nit if by_iteration else run.book.nfev
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(
                desc=run.method.name,
                initial=count,
                total=run.limits.max_iter if by_iteration else run.limits.max_evals,
                unit=" it" if by_iteration else " evals",
                unit_scale=not by_iteration and (run.limits.max_evals or 1e9) >= 1e5,
                dynamic_ncols=True,
                miniters=0,
                smoothing=0,  # Updates with no new evaluation would inflate a recent rate.
            )
        if not math.isnan(best := run.book.best_value):
            self._bar.set_postfix_str(f"best {best:.6g}", refresh=False)
        self._bar.update(count - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self.update()
            self._bar.close()


def shows_progress(wanted: bool | None) -> bool:
    return someone_is_watching() if wanted is None else wanted


def someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
