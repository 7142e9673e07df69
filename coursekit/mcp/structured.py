"""Tell whether a result's structured data says the same as its parts."""

import json
from collections.abc import Sequence

from mcp import types

Parts = Sequence[types.ContentBlock]


def is_copy(data: object, parts: Parts) -> bool:
    """Say whether the parts hold all the data: in one part, or an item in each."""
    value = unwrap(data)
    if parts_hold(parts, [data]) or parts_hold(parts, [value]):
        return True
    return isinstance(value, list) and parts_hold(parts, value)


def is_flattened(data: object, parts: Parts) -> bool:
    """Say whether the parts hold the data's items, without its nesting and nulls.

    That is how the Python SDK sends a list of lists. Only the data shows the rows.
    """
    return parts_hold(parts, flatten(unwrap(data)))


def unwrap(data: object) -> object:
    """Give a tool's own value, which a server wraps if it is not a JSON object."""
    if isinstance(data, dict) and list(data) in (["result"], ["content"]):
        [value] = data.values()
        return value
    return data


def flatten(value: object) -> list[object]:
    if value is None:
        return []
    if not isinstance(value, list):
        return [value]

    items = []
    for inner in value:
        items.extend(flatten(inner))
    return items


def parts_hold(parts: Parts, items: Sequence[object]) -> bool:
    return len(parts) == len(items) and all(map(part_holds, parts, items))


def part_holds(part: types.ContentBlock, item: object) -> bool:
    """Say whether an item is the part itself, its text, or the JSON in its text."""
    if item == part.model_dump(by_alias=True, exclude_none=True):
        return True

    source = part.resource if isinstance(part, types.EmbeddedResource) else part
    if not isinstance(source, types.TextContent | types.TextResourceContents):
        return False
    if item == source.text:
        return True
    try:
        return bool(item == json.loads(source.text))
    except (ValueError, RecursionError):
        return False
