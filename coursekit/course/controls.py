"""The parts that the course's widgets are made of."""

import asyncio
from collections.abc import Callable
from functools import partial
from time import monotonic

import ipywidgets as ui

DOUBLE_CLICK_SECONDS = 0.5
TEXT_ARRIVES_SECONDS = 0.3


class Panel(ui.VBox):  # type: ignore[misc]
    """A column of widgets, with words for a page that cannot run it."""

    def __repr__(self) -> str:
        return "(A widget. Run this cell in JupyterLab to use it.)"


def button(label: str, action: Callable[[], object], width: str = "auto") -> ui.Button:
    """Give a button that calls `action`."""
    widget = ui.Button(description=label, layout={"width": width})
    widget.add_class("fit")
    widget.on_click(lambda _: action())
    return widget


def offer(box: ui.Box, labels: list[str], action: Callable[[str], object]) -> None:
    """Fill the box with a button for each label. A click calls `action(label)`."""
    shown_at = monotonic()

    def choose(label: str) -> None:
        # The second half of a double click meets an old button, or a very new one.
        is_old = box.children != buttons
        is_very_new = monotonic() <= shown_at + DOUBLE_CLICK_SECONDS
        if not is_old and not is_very_new:
            action(label)

    buttons = tuple(button(label, partial(choose, label)) for label in labels)
    box.children = buttons


def on_enter(box: ui.Text, action: Callable[[], object]) -> None:
    """Call `action` when Enter is pressed in the box."""

    def on_message(*_: object) -> None:
        # A box's only message is Enter, and the browser sends it just before the text.
        asyncio.get_running_loop().call_later(TEXT_ARRIVES_SECONDS, action)

    box.continuous_update = False
    box.on_msg(on_message)
