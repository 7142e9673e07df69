"""One request to the Responses API (lesson 12), translated to and from chat messages.

That API has no message with calls inside. A conversation there is a list of **items**:
a message, a call, a call's result, or a model's reasoning.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from coursekit.support import quirks, sdk
from coursekit.support.data import Json
from coursekit.support.token_counts import responses_token_counts

from .reply import Completion, Usage
from .stream import OnText

if TYPE_CHECKING:
    from openai import OpenAI


def request(
    client: "OpenAI", messages: list[Json], body: Json, on_text: OnText | None
) -> Completion:
    """Send the messages with the other arguments in `body`, and give the reply."""
    items = []
    for message in messages:
        items += as_items(message)

    # We send the whole conversation each time, so the provider need not store it.
    body = {"store": False, **body, "input": items}
    if "tools" in body:
        body["tools"] = [flat(schema) for schema in body["tools"]]
    if "response_format" in body:  # This API has it under "text", and flat as well.
        nested = dict(body.pop("response_format"))
        fields = nested.pop("json_schema", {})
        body["text"] = {**body.get("text", {}), "format": {**nested, **fields}}

    if body.get("stream"):
        events: Any = client.responses.create(**body)
        with events:
            response = merge_events(events, on_text)
    else:
        response = sdk.as_dict(client.responses.create(**body))

    if response.get("error") or response.get("status") == "failed":
        raise sdk.failure(response.get("error"), client)

    return Completion(
        message=as_message(response.get("output") or []),
        finish_reason=finish_reason_of(response),
        usage=Usage(**responses_token_counts(response.get("usage"))),
    )


def flat(schema: Json) -> Json:
    """Give a tool's schema as this API wants it: not nested under "function"."""
    defaults = {
        "type": "function",
        "parameters": {"type": "object", "properties": {}},
        # Without this, the API may make every optional argument a required one.
        "strict": False,
    }
    return {**defaults, **schema["function"]}


def as_items(message: Json) -> list[Json]:
    """Give the items that say the same as one chat message."""
    if message["role"] == "tool":
        result = {
            "type": "function_call_output",
            "call_id": message["tool_call_id"],
            "output": message["content"],
        }
        return [result]

    calls = []
    for call in message.get("tool_calls") or []:
        item = {"type": "function_call", "call_id": call["id"], **call["function"]}
        calls.append(item)

    # `as_message` kept a reply's own items under "output". Those are sent again as they
    # came, so that the model's reasoning stays in its place.
    if quirks.can_be_resent(message.get("output")):
        return with_calls(message["output"], calls)

    if not message.get("content"):
        return calls

    words = {"role": message["role"], "content": message["content"]}
    if message["role"] == "assistant":
        words["type"] = "message"  # OpenAI assumes this, and llama.cpp demands it.
    return [words, *calls]


def with_calls(items: list[Json], calls: list[Json]) -> list[Json]:
    """Give a reply's items with our copy of each call, which has a unique id."""
    remaining = iter(calls)
    merged = []
    for item in items:
        if item["type"] == "function_call":
            item = {**item, **next(remaining)}
        merged.append(item)
    return merged


def as_message(items: list[Json]) -> Json:
    """Give a reply's items as one chat message, which keeps them under "output"."""
    text = ""
    refusal = ""
    calls = []
    for item in items:
        if item["type"] == "message":
            for part in item["content"] or []:
                text += part.get("text") or ""
                refusal += part.get("refusal") or ""
        elif item["type"] == "function_call":
            function = {"name": item.get("name"), "arguments": item.get("arguments")}
            calls.append({"id": item.get("call_id"), "function": function})

    return {"content": text, "refusal": refusal, "tool_calls": calls, "output": items}


def finish_reason_of(response: Json) -> str:
    """Give why a response ended, such as "completed" or "max_output_tokens"."""
    details = response.get("incomplete_details") or {}
    return details.get("reason") or response.get("status") or "stop"


def merge_events(events: Iterable[Any], on_text: OnText | None) -> Json:
    """Give the response that a stream of events spells out.

    No fragments need joining: each item comes again whole, once it is done.
    """
    items = []
    text_so_far = []
    for event in sdk.as_dicts(events):
        match event["type"]:
            case "response.output_text.delta" | "response.refusal.delta":
                text_so_far.append({"text": event["delta"]})
                if on_text:
                    on_text(event["delta"])
            case "response.output_item.done":
                items.append(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                response = event["response"]
                return {**response, "output": items or response.get("output")}
            case "error":
                return {"error": event}

    # No closing event came, so the connection ended early.
    half_message = {"type": "message", "content": text_so_far}
    return {"status": "cut_off", "output": [half_message]}
