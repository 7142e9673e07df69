"""One-line notices to the learner, such as "this reply is replayed"."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)
_last_said_in: dict[str, int] = {}


def notify(text: str) -> None:
    """Print a notice: once a cell in a notebook, so that a loop does not repeat it."""
    if (collected := _collected.get()) is not None:
        if text not in collected:
            collected.append(text)
    elif (cell := _running_cell()) is None:
        print(f"[{text}]", file=sys.stderr, flush=True)
    elif _last_said_in.get(text) != cell:
        _last_said_in[text] = cell
        print(f"[{text}]", flush=True)


@contextmanager
def collect() -> Iterator[list[str]]:
    """Gather notices into a list, for a widget that shows them itself."""
    notices: list[str] = []
    token = _collected.set(notices)
    try:
        yield notices
    finally:
        _collected.reset(token)


def _running_cell() -> int | None:
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return shell.execution_count if shell else None
