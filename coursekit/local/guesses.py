"""SmolLM2 likes to fill in every parameter. This finds the values that it made up."""

import json
import re
from typing import Any

from coursekit.calling.arguments import parse_arguments
from coursekit.local.draft import Token
from coursekit.local.protocol import Json, Request

# Log-probabilities: about 85%, 60% and 35%.
A_LITTLE_UNSURE, UNSURE, VERY_UNSURE = -0.15, -0.5, -1.0


def guessed_arguments(
    arguments: Json, required: set[str], tokens: list[Token], request: Request
) -> set[str]:
    """Those whose value is not in the conversation, and of which the model was unsure.

    Either sign alone is common in a good call: "half an hour" is a sure 30, and "Lima" may be
    written "Lima, Peru".
    """
    conversation = " ".join(message.content or "" for message in request.messages).lower()

    def limit(name: str) -> float:
        if name in required:
            return UNSURE
        # An optional word is cheap to lose. A number is often worked out: 60 from "an hour".
        return VERY_UNSURE if type(arguments[name]) in (int, float) else A_LITTLE_UNSURE

    return {
        name
        for name, value in arguments.items()
        # Nobody says "true". They say what the switch is called.
        if not was_said(name if value is True else value, conversation)
        and log_probability(name, value, tokens) < limit(name)
    }


def borrows(call: tuple[str, str], others: list[tuple[str, str]]) -> bool:
    """Whether a call takes another tool's argument under a new name, in place of its result.

    For "look up Lena and her next visit" it writes `find(name="Lena"), visit(patient_id="Lena")`.
    """
    arguments = parse_arguments(call[1]) or {}
    return any(
        key not in theirs and isinstance(value, str) and value in theirs.values()
        for theirs in (parse_arguments(text) or {} for name, text in others if name != call[0])
        for key, value in arguments.items()
    )


def was_said(value: Any, conversation: str) -> bool:
    """Each of its numbers was said, and one of its words."""
    parts, said = words(value), words(conversation)
    numbers = set(filter(str.isdigit, parts))
    # Part of a word counts for a plural, and for a script with no spaces: 北京 is in 北京天气.
    return numbers <= said and any(
        part in said or f"{part}s" in said or (not part.isascii() and part in conversation)
        for part in parts - numbers or numbers
    )


def log_probability(name: str, value: Any, tokens: list[Token]) -> float:
    key, written = (json.dumps(part, ensure_ascii=False) for part in (name, value))
    start = "".join(token.text for token in tokens).find(f"{key}: ") + len(f"{key}:")
    end = start + 1 + len(written.rstrip('"'))  # a closing quote's token also says what comes next
    return sum(token.log_probability for token in tokens if start <= token.start < end)


def words(value: Any) -> set[str]:
    if isinstance(value, list | dict):
        return set().union(*map(words, value.values() if isinstance(value, dict) else value))
    return set(re.findall(r"[^\W\d_]{2,}|\d+", str(value).lower()))
