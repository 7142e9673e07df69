"""Make a long result short enough, so that it is still JSON and says what is missing.

Small fields stay whole, since one of them may be the cursor of the next page.
"""

import json
from typing import Any

from coursekit.support.data import Json

CUT_MARK = " [cut: the rest is too long to show]"
CUT_KEY = "[cut]"
NOTE_ROOM = 70  # characters that are enough for a note of what was left out
LEAST_ROOM = 100  # With less than this, a shortened value would show nothing.


class LeftOut(str):
    """The note that stands for the last items of a list or a dict."""

    number: int
    is_exact: bool

    def __new__(cls, number: int, *, is_exact: bool = True) -> "LeftOut":
        amount = number if is_exact else f"at least {number}"
        note = super().__new__(cls, f"[cut: {amount} more left out]")
        note.number = number
        note.is_exact = is_exact
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[int], Json]:  # for `copy` and `pickle`
        return (self.number,), {"is_exact": self.is_exact}


def as_json(value: Any) -> str:
    return escape_half_emoji(json.dumps(value, ensure_ascii=False))


def escape_half_emoji(text: str) -> str:
    """Give text that can be sent. No server takes half of a character."""
    return text.encode(errors="backslashreplace").decode()


def shorten_plain_text(text: str, room: int) -> str:
    """Give text of at most `room` characters, which is not for use inside JSON."""
    text = escape_half_emoji(text)
    if len(text) <= room:
        return text
    return text[: room - len(CUT_MARK)] + CUT_MARK


def shorten(value: Any, room: int) -> Any:
    """Give a value whose JSON has at most `room` characters."""
    if len(as_json(value)) <= room:
        return value
    if isinstance(value, list):
        return shorten_list(value, room)
    if isinstance(value, dict):
        return shorten_dict(value, room)
    return shorten_string(str(value), room)


def shorten_string(text: str, room: int) -> str:
    while True:
        excess = len(as_json(text + CUT_MARK)) - room
        if excess <= 0:
            return text + CUT_MARK
        # In JSON, one character can take as many as six.
        text = text[: -max(1, excess // 6)]


def shorten_list(items: list[Any], room: int) -> list[Any]:
    """Give the first items that fit whole, and then a note of how many do not."""
    unread = LeftOut(0)
    if isinstance(items[-1], LeftOut):
        *items, unread = items

    kept = []
    room_left = room - NOTE_ROOM
    for item in items:
        size = len(as_json(item)) + len(", ")
        if size > room_left:
            # Half a row would mislead, so only an item that could never fit is cut.
            if size > room - NOTE_ROOM and room_left >= LEAST_ROOM:
                kept.append(shorten(item, room_left))
            break
        kept.append(item)
        room_left -= size

    missing = len(items) - len(kept) + unread.number
    if not missing:
        return kept
    return [*kept, LeftOut(missing, is_exact=unread.is_exact)]


def shorten_dict(fields: Json, room: int) -> Json:
    """Keep the small fields whole, and share the remaining room among the large."""
    sizes = {name: len(as_json(value)) for name, value in fields.items()}
    room_left = room - len(as_json(dict.fromkeys(fields, 0)))

    shortened = dict(fields)
    for position, name in enumerate(sorted(fields, key=lambda name: sizes[name])):
        share = room_left // (len(fields) - position)
        if sizes[name] > share:
            if share < LEAST_ROOM:
                return fields_that_fit(fields, room)
            shortened[name] = shorten(fields[name], share)
        room_left -= len(as_json(shortened[name]))
    return shortened


def fields_that_fit(fields: Json, room: int) -> Json:
    """Give whole fields, of a dict that has too many to show a part of each."""
    fields = dict(fields)
    unread = LeftOut(0)
    if isinstance(fields.get(CUT_KEY), LeftOut):
        unread = fields.pop(CUT_KEY)

    kept = {}
    room_left = room - NOTE_ROOM
    for name, value in fields.items():
        size = len(as_json({name: value}))
        if size <= room_left:
            kept[name] = value
            room_left -= size

    missing = len(fields) - len(kept) + unread.number
    return {**kept, CUT_KEY: LeftOut(missing, is_exact=unread.is_exact)}
