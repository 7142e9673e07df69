"""Tell the learner when a reply is replayed or something else is not live."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_gather: ContextVar[Callable[[str], object] | None] = ContextVar("gather", default=None)
_said: set[str] = set()


def notify(text: str) -> None:
    """Print a notice: once a cell in a notebook, so that a loop does not repeat it."""
    shell = (ipython := sys.modules.get("IPython")) and ipython.get_ipython()
    if gather := _gather.get():
        gather(text)
    elif not shell:
        print(f"[{text}]", file=sys.stderr, flush=True)
    elif text not in _said:
        _said.add(text)
        shell.events.register(
            "pre_execute", _said.clear
        )  # Registering again changes nothing.
        print(f"[{text}]", flush=True)


@contextmanager
def collect(on_notice: Callable[[str], object] = str) -> Iterator[list[str]]:
    """Gather notices into a list, for a widget that shows them itself."""
    notices: list[str] = []

    def gather(text: str) -> None:
        if text not in notices:
            notices.append(text)
            on_notice(text)

    token = _gather.set(gather)
    try:
        yield notices
    finally:
        _gather.reset(token)
