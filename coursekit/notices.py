"""One-line notices to the learner, such as "this reply is replayed"."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_collected: ContextVar[Callable[[str], object] | None] = ContextVar("collected", default=None)
_said_in_this_cell: set[str] = set()


def notify(text: str) -> None:
    """Print a notice: once a cell in a notebook, so that a loop does not repeat it."""
    if gather := _collected.get():
        gather(text)
    elif not _in_a_notebook():
        print(f"[{text}]", file=sys.stderr, flush=True)
    elif text not in _said_in_this_cell:
        _said_in_this_cell.add(text)
        print(f"[{text}]", flush=True)


def command(words: str) -> str:
    """`coursekit` is on the PATH only inside JupyterLab, and start.py is only in the clone."""
    program = "python start.py" if Path("start.py").exists() else "coursekit"
    return f"`{program} {words}`"


@contextmanager
def collect(on_notice: Callable[[str], object] = str) -> Iterator[list[str]]:
    """Gather notices into a list, for a widget that shows them itself."""
    notices: list[str] = []

    def gather(text: str) -> None:
        if text not in notices:
            notices.append(text)
            on_notice(text)

    token = _collected.set(gather)
    try:
        yield notices
    finally:
        _collected.reset(token)


def _in_a_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    if shell := ipython and ipython.get_ipython():
        shell.events.register("pre_run_cell", _forget)  # registering it again changes nothing
    return bool(shell)


def _forget(_: object) -> None:
    _said_in_this_cell.clear()
