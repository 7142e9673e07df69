"""One request to the Responses API, translated to and from chat messages."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from .quirks import as_dict, failure
from .schema import Json, drop_empty
from .stream import Answer, OnText

# The provider stores nothing, so the model's reasoning travels in the messages, encrypted.
STATELESS = {"store": False, "include": ["reasoning.encrypted_content"]}
TOKEN_COUNTS = ("input_tokens", "output_tokens")


def request(client: Any, messages: list[Json], body: Json, on_text: OnText) -> Answer:
    items = [item for message in messages for item in as_items(message)]
    body = (
        STATELESS
        | body
        | drop_empty(input=items, tools=list(map(flat, body.get("tools", []))))
    )
    if body.get("stream"):
        with client.responses.create(**body) as stream:
            response = merge_events(stream, on_text)
    else:
        response = as_dict(client.responses.create(**body))
    if response.get("error") or response.get("status") == "failed":
        raise failure(response.get("error"), client)
    cause = (response.get("incomplete_details") or {}).get("reason") or response.get(
        "status"
    )
    return (
        as_message(response.get("output") or []),
        cause or "stop",
        response.get("usage") or {},
    )


def flat(schema: Json) -> Json:
    """With no `strict`, this API may make every optional argument a required one."""
    no_arguments = {"type": "object", "properties": {}}
    return {
        "type": "function",
        "parameters": no_arguments,
        "strict": False,
        **schema["function"],
    }


def as_items(message: Json) -> list[Json]:
    """A message as items. A reply goes back as it came, with each reasoning item in its place."""
    if message["role"] == "tool":
        result = {"call_id": message["tool_call_id"], "output": message["content"]}
        return [{"type": "function_call_output", **result}]
    asked = message.get("tool_calls") or []
    calls = (
        {"type": "function_call", "call_id": call["id"], **call["function"]}
        for call in asked
    )
    if items := message.get("output"):
        return [
            item | next(calls) if item["type"] == "function_call" else item
            for item in items
        ]
    text = {"role": message["role"], "content": message.get("content")}
    return [text, *calls] if text["content"] else list(calls)


def as_message(items: list[Json]) -> Json:
    parts = [
        part
        for item in items
        if item["type"] == "message"
        for part in item["content"] or []
    ]
    calls = [
        {"id": i.get("call_id"), "function": i}
        for i in items
        if i["type"] == "function_call"
    ]
    refusal = "".join(part.get("refusal") or "" for part in parts)
    return {"content": parts, "refusal": refusal, "tool_calls": calls, "output": items}


def merge_events(events: Iterable[Any], on_text: OnText) -> Json:
    """The response that a stream spells out. Each call is taken whole, once it is done."""
    items, parts = [], []
    with suppress(
        UnicodeDecodeError
    ):  # how the SDK reports a stream that ends inside a character
        for event in map(as_dict, events):
            match event["type"]:
                case "response.output_text.delta" | "response.refusal.delta":
                    parts.append({"text": event["delta"]})
                    if on_text:
                        on_text(event["delta"])
                case "response.output_item.done":
                    items.append(event["item"])
                case "response.completed" | "response.incomplete" | "response.failed":
                    return dict(event["response"]) | drop_empty(output=items)
                case "error":
                    return {"error": event}
    return {"status": "cut_off", "output": [{"type": "message", "content": parts}]}
