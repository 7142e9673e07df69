"""Names for the plain data that goes to and from a model."""

import re
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
Function = Callable[..., Any]

# What OpenAI takes as a tool's name.
VALID_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def drop_empty(**fields: Any) -> Json:
    """Give the fields that hold something. A server may refuse a null or a `[]`."""
    return {name: value for name, value in fields.items() if value}


def without_blanks(fields: Json | None, skip: tuple[str, ...] = ()) -> Json:
    """Give the fields that are not null, `[]` or named in `skip`. A 0 or "" stays."""
    kept = {}
    for name, value in (fields or {}).items():
        if value is not None and value != [] and name not in skip:
            kept[name] = value
    return kept
