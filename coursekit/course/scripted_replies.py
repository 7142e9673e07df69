"""Send a scripted message as a server would: on either API, whole or as a stream."""

import json
from collections.abc import Iterable, Iterator

import httpx2
from openai.types.chat import ChatCompletionMessage as Message

from coursekit.support.data import Json


def as_completion(message: Message, request: Json) -> httpx2.Response:
    """Give the reply of Chat Completions. A stream has the message in one chunk."""
    reply = {"id": "scripted", "created": 0, "model": request.get("model")}
    finish_reason = "tool_calls" if message.tool_calls else "stop"
    choice = {"index": 0, "finish_reason": finish_reason}
    fields: Json = message.to_dict()

    if not request.get("stream"):
        reply["object"] = "chat.completion"
        reply["choices"] = [choice | {"message": fields}]
        return httpx2.Response(200, json=reply)

    for index, call in enumerate(fields.get("tool_calls") or []):
        call["index"] = index
    reply["object"] = "chat.completion.chunk"
    reply["choices"] = [choice | {"delta": fields}]
    return as_stream([json.dumps(reply), "[DONE]"])


def as_response(message: Message, request: Json) -> httpx2.Response:
    """Give the reply of the Responses API."""
    response = {
        "id": "scripted",
        "object": "response",
        "created_at": 0,
        "model": request.get("model"),
        "status": "completed",
        "output": items_of(message.to_dict()),
        "tools": request.get("tools", []),
        "tool_choice": request.get("tool_choice", "auto"),
        "parallel_tool_calls": True,
    }
    if not request.get("stream"):
        return httpx2.Response(200, json=response)

    return as_stream(
        json.dumps(event | {"sequence_number": number})
        for number, event in enumerate(events_of(response))
    )


def items_of(message: Json) -> list[Json]:
    """Give a chat message as a response's output: its words, and then its calls."""
    parts: list[Json] = []
    if message.get("content") is not None:
        text = message["content"]
        parts.append({"type": "output_text", "text": text, "annotations": []})
    if message.get("refusal"):
        parts.append({"type": "refusal", "refusal": message["refusal"]})

    items: list[Json] = []
    if parts:
        items.append({"type": "message", "role": "assistant", "content": parts})
    for call in message.get("tool_calls") or []:
        item = {"type": "function_call", "call_id": call["id"], **call["function"]}
        items.append(item)

    for index, item in enumerate(items):
        item.update(id=f"item_{index}", status="completed")
    return items


def events_of(response: Json) -> Iterator[Json]:
    """Give a response's events. Each item starts empty, and is filled by one delta."""
    started = response | {"status": "in_progress", "output": []}
    yield {"type": "response.created", "response": started}

    for index, item in enumerate(response["output"]):
        is_call = item["type"] == "function_call"
        events = call_events(item) if is_call else message_events(item)
        for event in events:
            yield event | {"output_index": index, "item_id": item["id"]}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}

    yield {"type": "response.completed", "response": response}


def call_events(call: Json) -> Iterator[Json]:
    kind = "response.function_call_arguments"
    yield {"type": "response.output_item.added", "item": call | {"arguments": ""}}
    yield {"type": f"{kind}.delta", "delta": call["arguments"]}
    yield {"type": f"{kind}.done", "name": call["name"], "arguments": call["arguments"]}


def message_events(message: Json) -> Iterator[Json]:
    yield {"type": "response.output_item.added", "item": message | {"content": []}}

    for index, part in enumerate(message["content"]):
        kind = f"response.{part['type']}"
        field = "refusal" if part["type"] == "refusal" else "text"
        place = {"content_index": index, "logprobs": []}
        empty = part | {field: ""}
        yield {"type": "response.content_part.added", "part": empty, **place}
        yield {"type": f"{kind}.delta", "delta": part[field], **place}
        yield {"type": f"{kind}.done", field: part[field], **place}
        yield {"type": "response.content_part.done", "part": part, **place}


def as_stream(events: Iterable[str]) -> httpx2.Response:
    text = "".join(f"data: {event}\n\n" for event in events)
    return httpx2.Response(
        200, headers={"content-type": "text/event-stream"}, text=text
    )
