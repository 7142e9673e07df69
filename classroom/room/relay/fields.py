"""What a request may hold: text, the learner's own functions, and plain settings.

All else is refused, so an option that a provider adds tomorrow is refused too. Whether
the allowed fields make sense is left to the provider, whose errors the lessons show.
"""

from dataclasses import dataclass
from typing import Any

from classroom.room.refusals import Refusal
from coursekit.support.data import Json
from coursekit.support.text import printable

CHAT = "/chat/completions"
RESPONSES = "/responses"

# A shape is one of these two, a tuple of the allowed values, a dict of the allowed
# fields' shapes, or a `TextOr`. A list is allowed if each of its items is.
PLAIN = "text, a number or a truth value"
DATA = "any JSON, which a provider only reads"


@dataclass(frozen=True)
class TextOr:
    """The shape of a field that holds either text, or objects with these fields."""

    fields: Json


def plain(names: str) -> Json:
    """Give the shapes of the plain fields whose names stand in this text."""
    return dict.fromkeys(names.split(), PLAIN)


TEXT_KINDS = ("text", "input_text", "output_text", "reasoning_text", "summary_text")
CONTENT = TextOr(
    {
        "type": (*TEXT_KINDS, "refusal"),
        **plain("text refusal"),
        "annotations": DATA,
        "logprobs": DATA,
    }
)
FUNCTION = {**plain("name description strict"), "parameters": DATA}
# Each API has only one of these two forms. Lesson 12 shows its error for the other.
TOOL = {"type": ("function",), "function": FUNCTION, **FUNCTION}
SOME_TOOLS = {"mode": PLAIN, "tools": TOOL}
TOOL_CHOICE = {
    **TOOL,
    **SOME_TOOLS,
    "type": ("function", "allowed_tools"),
    "allowed_tools": SOME_TOOLS,
}
NAMED_SCHEMA = {**plain("name description strict"), "schema": DATA}
FORMAT = {
    "type": ("text", "json_object", "json_schema"),
    "json_schema": NAMED_SCHEMA,
    **NAMED_SCHEMA,
}

# A model's thinking, which Gemini, DeepSeek, OpenRouter and LiteLLM want to get back.
THINKING = {
    **plain("reasoning reasoning_content"),
    "extra_content": {"google": plain("thought_signature")},
    "provider_specific_fields": plain("thought_signature thought_signatures"),
    "reasoning_details": plain("type id index format text summary data signature"),
    "thinking_blocks": {
        "type": ("thinking", "redacted_thinking"),
        **plain("thinking signature data"),
    },
}
CALL = {"name": PLAIN, "arguments": DATA}
MESSAGE = {
    **plain("role name refusal tool_call_id"),
    "content": CONTENT,
    "tool_calls": {"type": ("function",), "id": PLAIN, "function": CALL, **THINKING},
    "function_call": CALL,
    **THINKING,
}
ITEM = {
    "type": ("message", "function_call", "function_call_output", "reasoning"),
    **MESSAGE,
    **CALL,
    **plain("id call_id status phase encrypted_content"),
    "output": CONTENT,
    "summary": CONTENT,
}

ON_BOTH = {
    **plain("model temperature top_p top_logprobs parallel_tool_calls"),
    "stream": (True, False),
    "store": (False,),
    "tools": TOOL,
    "tool_choice": TextOr(TOOL_CHOICE),
}
REQUEST = {
    CHAT: {
        **ON_BOTH,
        **plain("max_tokens max_completion_tokens reasoning_effort verbosity"),
        **plain("seed stop frequency_penalty presence_penalty logprobs"),
        "messages": MESSAGE,
        "functions": FUNCTION,
        "function_call": TextOr(plain("name")),
        "response_format": FORMAT,
        "stream_options": plain("include_usage include_obfuscation"),
        "n": (1,),
    },
    RESPONSES: {
        **ON_BOTH,
        **plain("instructions max_output_tokens truncation"),
        "input": TextOr(ITEM),
        "text": {"format": FORMAT, "verbosity": PLAIN},
        "reasoning": plain("effort summary"),
        "include": ("reasoning.encrypted_content", "message.output_text.logprobs"),
        "stream_options": plain("include_obfuscation"),
        "background": (False,),
    },
}


def allowed_request(path: str, body: Json) -> Json:
    """Give a copy of a request that is fit to pass on, or refuse it."""
    given = {name: value for name, value in body.items() if value is not None}
    return allowed_fields(given, REQUEST[path], "", is_echo=False)


def allowed(value: Any, shape: Any, where: str, *, is_echo: bool) -> Any:
    """Give a copy of a value that has this shape, or refuse it."""
    if value is None or shape == DATA:
        return value
    if isinstance(value, list):
        return [
            allowed(item, shape, f"{where}.{position}", is_echo=is_echo)
            for position, item in enumerate(value)
        ]

    if isinstance(shape, tuple):
        if value not in shape:
            raise not_allowed(where, f" set to {value!r:.40}")
        return value

    if shape == PLAIN:
        if isinstance(value, dict):
            raise invalid(where, PLAIN)
        return value

    if isinstance(shape, TextOr):
        if isinstance(value, str):
            return value
        shape = shape.fields

    if not isinstance(value, dict):
        raise invalid(where, "an object")
    if shape is ITEM and is_reference(value):
        raise not_allowed(f"{where}.id", " in place of the item itself")
    return allowed_fields(value, shape, f"{where}.", is_echo=is_echo)


def allowed_fields(fields: Json, shapes: Json, prefix: str, *, is_echo: bool) -> Json:
    """Give a copy of an object whose fields have these shapes, or refuse it.

    A reply that is sent back may hold any field that its provider made up. That is not
    the learner's doing, so there an unknown field is left out.
    """
    is_echo = is_echo or is_from_a_model(fields, shapes)
    kept = {}
    for name, value in fields.items():
        if shapes.get(name) is CONTENT and not isinstance(value, str | list | None):
            raise invalid(prefix + name, "a string. json.dumps turns a result into one")
        if name in shapes:
            kept[name] = allowed(value, shapes[name], prefix + name, is_echo=is_echo)
        elif value is not None and not is_echo:
            raise not_allowed(prefix + name)
    return kept


def is_from_a_model(fields: Json, shapes: Json) -> bool:
    if shapes is not MESSAGE and shapes is not ITEM:
        return False
    is_call_or_thought = fields.get("type") in ("function_call", "reasoning")
    return is_call_or_thought or fields.get("role") == "assistant"


def is_reference(item: Json) -> bool:
    """Whether an item of the Responses API only names one that the provider stored."""
    if item.get("id") is None:
        return False

    match item.get("type"):
        case "reasoning":
            return not (item.get("encrypted_content") or item.get("content"))
        case "function_call":
            return item.get("arguments") is None
        case "function_call_output":
            return item.get("output") is None
    return item.get("role") is None or item.get("content") is None


def not_allowed(where: str, detail: str = "") -> Refusal:
    param = printable(where[:100])
    return Refusal(
        400,
        "not_allowed",
        f"The room does not pass on '{param}'{printable(detail)}. Its model takes text "
        "and your own functions, gives one reply, and stores nothing.",
        param=param,
    )


def invalid(where: str, expected: str) -> Refusal:
    message = f"Invalid '{where}': expected {expected}."
    return Refusal(400, "invalid_request", message, param=where)
