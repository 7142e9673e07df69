"""Say how a request differs from the recorded one that is most like it."""

import json
from collections.abc import Iterator
from os.path import commonprefix

from coursekit.support.data import Json

MAX_SHOWN = 5
LEAD = 30  # characters before the place where two values part
WIDTH = 100


def nearest(request: Json, recorded: dict[str, Json]) -> tuple[str, list[str]]:
    """Give the name of the nearest request in `recorded`, and lines on what differs."""
    now = dict(leaves(request))
    earlier = {name: dict(leaves(other)) for name, other in recorded.items()}
    name = min(earlier, key=lambda name: len(changed(earlier[name], now)))

    then = earlier[name]
    places = changed(then, now)
    lines = []
    for place in places[:MAX_SHOWN]:
        old, new = excerpts(then.get(place, "nothing"), now.get(place, "nothing"))
        lines += [place, f"  recorded: {old}", f"  now:      {new}"]
    if len(places) > MAX_SHOWN:
        lines.append(f"and {len(places) - MAX_SHOWN} more")
    return name, lines


def leaves(value: object, place: str = "") -> Iterator[tuple[str, str]]:
    """Give each plain value as JSON, with its place, such as `messages[0].content`."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from leaves(item, f"{place}.{key}" if place else key)
        if place.endswith(".properties"):  # A model writes its fields in this order.
            yield f"the order of {place}", json.dumps(list(value))
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from leaves(item, f"{place}[{index}]")
    else:
        yield place, json.dumps(value, ensure_ascii=False)


def changed(then: dict[str, str], now: dict[str, str]) -> list[str]:
    """List the places that only one request has, or where they disagree."""
    return [place for place in now | then if then.get(place) != now.get(place)]


def excerpts(old: str, new: str) -> tuple[str, str]:
    """Give the part of each text that is around their first difference."""
    start = max(0, len(commonprefix([old, new])) - LEAD)
    return excerpt(old, start), excerpt(new, start)


def excerpt(text: str, start: int) -> str:
    before = "…" if start else ""
    after = "…" if len(text) > start + WIDTH else ""
    return before + text[start : start + WIDTH] + after
