"""Read a call's arguments from their JSON text, and quote them in an error."""

import json
import math

from coursekit.support.data import Json

LONGEST_QUOTE = 200  # characters


def finite_number(text: str) -> float:
    """Give the number. Python would also take NaN, and read 1e999 as infinity."""
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text} is not a finite number.")
    return number


DECODER = json.JSONDecoder(parse_float=finite_number, parse_constant=finite_number)


def parse_arguments(text: str) -> Json | None:
    """Give the arguments as a dict, or None if the text is not one JSON object."""
    # Models write these when a tool needs no arguments.
    if text.strip() in ("", "null"):
        return {}

    try:
        arguments = DECODER.decode(text.strip())
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def is_number_text(value: object) -> bool:
    """Tell whether a value is a text that spells a number, such as "10.30"."""
    if not isinstance(value, str):
        return False

    try:
        float(value)
    except ValueError:
        return False
    return True


def short_json(value: object) -> str:
    """Give a value as JSON, cut to a length that suits an error's message."""
    text = json.dumps(value, ensure_ascii=False)
    if len(text) > LONGEST_QUOTE:
        return text[:LONGEST_QUOTE] + "..."
    return text
