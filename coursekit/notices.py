"""Tell the learner when a reply is replayed or something else is not live."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str], object]

_collector: ContextVar[Listener | None] = ContextVar("collector", default=None)
_said_in_this_cell: set[str] = set()


def notify(text: str) -> None:
    """Print a notice: once a cell in a notebook, so that a loop does not repeat it."""
    collector = _collector.get()
    if collector:
        collector(text)
        return

    ipython = sys.modules.get("IPython")  # If nothing imported it, this is no notebook.
    shell = ipython.get_ipython() if ipython else None
    if not shell:
        print(f"[{text}]", file=sys.stderr, flush=True)
        return

    if text not in _said_in_this_cell:
        _said_in_this_cell.add(text)
        # Registering the same function again changes nothing.
        shell.events.register("pre_execute", _said_in_this_cell.clear)
        print(f"[{text}]", flush=True)


@contextmanager
def collect(on_notice: Listener | None = None) -> Iterator[list[str]]:
    """Gather notices into a list, for a widget that shows them itself.

    `on_notice` is called with each new one, as it comes.
    """
    notices: list[str] = []

    def gather(text: str) -> None:
        if text in notices:
            return
        notices.append(text)
        if on_notice:
            on_notice(text)

    token = _collector.set(gather)
    try:
        yield notices
    finally:
        _collector.reset(token)
