"""What all pools have in common, and the pool that is no more than this process."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self

from .inside import attempt


class WorkerDied(RuntimeError):
    """The process that ran an evaluation crashed or was killed."""


class EvaluationTimeout(TimeoutError):
    """An evaluation was stopped because it took too long."""


class Finished(NamedTuple):
    """One call: what it returned, or why it failed."""

    tag: Any
    value: Any
    error: Exception | None
    seconds: float


class Bundle(list[Any]):
    """Items for quick calls, which a pool that `_takes_bundles` sends to one worker together.

    What it finishes with is a list of `Outcome`s. That ends early after an error or a slow call.
    """


class Pool(ABC):
    """Calls one function, up to `size` times at once. Leaving a `with` block ends its workers."""

    size = 1
    running = 0  # calls that were submitted and have not come back from `wait`
    _takes_bundles = False

    @property
    def free(self) -> int:
        return max(self.size - self.running, 0)

    def submit(self, tag: Any, item: Any, *extra: Any) -> None:
        """Begin `function(item, *args, *extra)`. `wait` gives the `tag` back with its result."""
        if not self.free:
            raise RuntimeError("no worker is free; wait() for one first")
        self._start(tag, item, *extra)
        self.running += 1

    @abstractmethod
    def _start(self, tag: Any, item: Any, *extra: Any) -> None: ...

    @abstractmethod
    def wait(self, seconds: float) -> Finished | None:
        """The next call to finish, or None if there is none within about `seconds`."""

    def close(self) -> None:  # noqa: B027
        """Abandon the running calls, and end the workers that the pool started."""

    def map(self, items: Iterable[Any]) -> Iterator[Finished]:
        """A call for each item, in the order of finishing. Its tag is the item's index."""
        waiting = deque(enumerate(items))
        while waiting or self.running:
            while waiting and self.free:
                self.submit(*waiting.popleft())
            if finished := self.wait(1.0):
                yield finished

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class InlinePool(Pool):
    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self._function, self._args = function, args

    def _start(self, tag: Any, item: Any, *extra: Any) -> None:
        self._tag, self._arguments = tag, (item, *self._args, *extra)

    def wait(self, seconds: float) -> Finished | None:
        if not self.running:
            return None
        self.running = 0
        return Finished(self._tag, *attempt(self._function, self._arguments))
