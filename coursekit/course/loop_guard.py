"""Stop a loop that does not end, in a learner's answer.

The guard uses Python's trace hook, because Windows has no alarm signal and a browser
has no threads. It counts steps and not seconds, so a slow computer gets the same
verdict as a fast one.
"""

import inspect
import linecache
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType

# A loop is endless once it has passed both limits. A step is a line of the learner's
# code or a call of any Python function, so a loop of slow requests ends soon too.
MAX_STEPS = 300_000
MAX_ROUNDS = 100


class EndlessLoop(BaseException):
    """It is not an `Exception`, so that the loop's `except Exception` lets it out."""


@dataclass
class Loop:
    """A loop that is running."""

    first_step: int
    rounds: int = 0


class LoopGuard:
    """Inside `with LoopGuard(function):`, an endless loop raises `EndlessLoop`.

    It watches the notebook's own code, and the module that holds the function.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        self.module = getattr(inspect.unwrap(function), "__globals__", None)
        self.steps = 0
        self.complaint = ""

    def __enter__(self) -> None:
        # Python has one trace hook. A debugger that is using it keeps it.
        self.debugger = sys.gettrace()
        if self.debugger is None:
            sys.settrace(self.on_call)

    def __exit__(self, *_: object) -> None:
        sys.settrace(self.debugger)
        # A bare `except:` around the loop may have hidden the first one.
        if self.complaint:
            raise EndlessLoop(self.complaint)

    def on_call(self, frame: FrameType, event: str, _: object) -> "LineWatcher | None":
        """Count a call. If it is the learner's code, give what will watch its lines."""
        self.steps += 1
        if isinstance(frame.f_trace, LineWatcher):
            return frame.f_trace  # A generator goes on.

        names = frame.f_globals
        if names is self.module or names.get("__name__") == "__main__":
            return LineWatcher(self)
        return None

    def stop(self, frame: FrameType) -> None:
        """Raise `EndlessLoop`, and quote the line at which the loop starts."""
        line = linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip()
        place = f"`{line}`" if line else f"line {frame.f_lineno}"
        self.complaint = (
            f"The loop at {place} went round and round, so the check stopped it. "
            "Does each round bring its end nearer? Look for a missing `i += 1`, "
            "`break` or `return`, or a list that grows while you loop over it."
        )
        raise EndlessLoop(self.complaint)


class LineWatcher:
    """Follows one call of a learner's function, line by line."""

    def __init__(self, guard: LoopGuard) -> None:
        self.guard = guard
        self.last_line = 0
        self.loops: dict[int, Loop] = {}  # by the number of their first line

    def __call__(self, frame: FrameType, event: str, _: object) -> "LineWatcher":
        if event == "line":
            self.guard.steps += 1
            if frame.f_lineno <= self.last_line:
                self.count_round(frame)
            self.last_line = frame.f_lineno
        return self

    def count_round(self, frame: FrameType) -> None:
        """Count a jump back to a loop's first line.

        The loop is stopped there, where no `try` in its body can catch that.
        """
        # The loops inside this one have ended, and will start afresh.
        for line in list(self.loops):
            if line > frame.f_lineno:
                del self.loops[line]

        loop = self.loops.setdefault(frame.f_lineno, Loop(self.guard.steps))
        loop.rounds += 1
        steps = self.guard.steps - loop.first_step
        if loop.rounds > MAX_ROUNDS and steps > MAX_STEPS:
            self.guard.stop(frame)
