"""Turn any conversation that the SDK produced into an agent's plain chat messages."""

from collections.abc import Iterable
from typing import Any

from coursekit.support import quirks
from coursekit.support.data import Json, without_blanks
from coursekit.support.sdk import as_dict


def as_chat_messages(history: Iterable[Any]) -> list[Json]:
    """Give plain dicts for messages or Responses items, be they dicts or objects."""
    messages: list[Json] = []
    for entry in history:
        if isinstance(entry, str):
            example = '[{"role": "user", "content": "Hello"}]'
            raise TypeError(f"`messages` must be a list such as {example}.")
        fields = without_nulls(as_dict(entry))

        if fields.get("type") == "function_call_output":
            result = {"tool_call_id": fields["call_id"], "content": fields["output"]}
            messages.append({"role": "tool", **result})
        elif is_reply_item(fields):
            add_reply_item(fields, messages)
        elif fields["role"] == "assistant":
            messages.append(normalize_assistant(fields))
        else:
            messages.append(quirks.without(fields, "type"))
    return messages


def is_reply_item(fields: Json) -> bool:
    """Tell whether this is a piece of a reply from the Responses API."""
    if "role" not in fields and "type" not in fields:
        raise ValueError('Each of `messages` needs a "role", such as "user".')
    return "type" in fields and fields.get("role", "assistant") == "assistant"


def normalize_assistant(fields: Json) -> Json:
    """Give a model's message without what the SDK added, which servers refuse."""
    message = without_blanks(fields, skip=("refusal", *quirks.NOT_SENT_BACK))

    if "tool_calls" in message:
        message["tool_calls"] = list(map(normalize_call, message["tool_calls"]))
    elif "function_call" not in message:
        message.setdefault("content", fields.get("refusal", ""))
    return message


def normalize_call(call: Any) -> Json:
    fields = as_dict(call)
    if fields.get("type") == "custom":  # It has no function, and no JSON to mend.
        return fields
    return quirks.normalize_call(fields)


def add_reply_item(item: Json, messages: list[Json]) -> None:
    """Add an item to the reply that `messages` ends in, or start a reply with it."""
    if not messages or "output" not in messages[-1]:
        messages.append({"role": "assistant", "output": []})
    reply = messages[-1]

    # `responses.parse()` adds "parsed" and "parsed_arguments".
    item = quirks.without(item, "parsed_arguments")
    if isinstance(item.get("content"), list):
        parts = [without_nulls(as_dict(part)) for part in item["content"]]
        parts = [quirks.without(part, "parsed") for part in parts]
        item = {**item, "content": parts}
    reply["output"] = [*reply["output"], item]

    if item["type"] == "message":
        reply["content"] = reply.get("content", "") + words_of(item)
    elif item["type"] == "function_call":
        call = quirks.normalize_call({"id": item["call_id"], "function": item})
        reply["tool_calls"] = [*reply.get("tool_calls", []), call]


def words_of(item: Json) -> str:
    """Give the text of a message item, or of the refusal in it."""
    content = item.get("content") or ""
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or part.get("refusal", "") for part in content)


def without_nulls(fields: Json) -> Json:
    """Give the fields that are not null. A reply's item needs its empty lists."""
    return {name: value for name, value in fields.items() if value is not None}
