"""`/v1/responses`: a request is rewritten as Chat Completions, and the pieces go out as items."""

import json
import time
from collections.abc import Iterator
from itertools import chain, count
from typing import Any, Literal

from pydantic import BaseModel

from coursekit.local.pieces import Arguments, CallStart, End, Piece
from coursekit.local.protocol import Json, Refusal, Request, parse, read_request
from coursekit.local.replies import digest

SAME_IN_BOTH = {"stream", "temperature", "top_p", "parallel_tool_calls"}


class ResponsesRequest(BaseModel, extra="allow"):
    input: str | list[Json]
    instructions: str | None = None
    tools: list[Json] | None = None
    tool_choice: Literal["auto", "none", "required"] | Json | None = None
    text: dict[str, Json | str | None] | None = None
    max_output_tokens: int | None = None
    previous_response_id: str | None = None
    conversation: Any = None


def read_responses_request(body: bytes) -> Request:
    asked = parse(ResponsesRequest, body)
    if asked.previous_response_id or asked.conversation:
        remedy = "Send the whole conversation in 'input'."
        raise Refusal(f"This server stores no responses. {remedy}", "previous_response_id")
    items = asked.input if isinstance(asked.input, list) else [user(asked.input)]
    system = [{"role": "system", "content": asked.instructions}] if asked.instructions else []
    choice, shape = asked.tool_choice, (asked.text or {}).get("format")
    chat = asked.model_dump(include=SAME_IN_BOTH) | {
        "messages": system + as_messages(items),
        "tools": [nested(tool) for tool in asked.tools or []] or None,
        "tool_choice": nested(choice) if isinstance(choice, dict) else choice,
        "max_tokens": asked.max_output_tokens,
    }
    if isinstance(shape, dict):
        schema = shape if "schema" in shape else None
        chat["response_format"] = {"type": shape.get("type"), "json_schema": schema}
    return read_request(json.dumps(chat).encode())


def user(text: str) -> Json:
    return {"role": "user", "content": text}


def nested(tool: Json) -> Json:
    if tool.get("type") != "function":
        raise Refusal("This server has tools of the type 'function' only.", "tools")
    if "name" not in tool:
        rule = "On the Responses API a tool is flat: 'name' stands beside 'type'."
        raise Refusal(f"Missing required parameter: 'tools.name'. {rule}", "tools")
    return {"type": "function", "function": tool}


def as_messages(items: list[Json]) -> list[Json]:
    messages: list[Json] = []
    for item in items:
        match item.get("type") or "message":
            case "message" if item.get("role") != "tool" and not item.get("tool_calls"):
                messages.append({"role": item.get("role"), "content": item.get("content")})
            case "function_call":
                if not messages or messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant"})
                call = {"id": item.get("call_id"), "type": "function", "function": item}
                messages[-1].setdefault("tool_calls", []).append(call)
            case "function_call_output":
                result = {"tool_call_id": item.get("call_id"), "content": item.get("output")}
                messages.append({"role": "tool", **result})
            case "reasoning":
                pass  # another model's thoughts
            case _:
                kinds = "a message of text, a 'function_call' or a 'function_call_output'"
                raise Refusal(f"Invalid 'input': each item must be {kinds}.", "input")
    return messages


def as_response(request: Request, model: str, pieces: Iterator[Piece]) -> Json:
    response: Json = list(as_events(request, model, pieces))[-1]["response"]
    return response


def as_events(request: Request, model: str, pieces: Iterator[Piece]) -> Iterator[Json]:
    for number, (kind, fields) in zip(count(), events(request, model, pieces)):
        yield {"type": f"response.{kind}", "sequence_number": number, **fields}


def events(request: Request, model: str, pieces: Iterator[Piece]) -> Iterator[tuple[str, Json]]:
    response, output = envelope(request, model), list[Json]()
    piece = next(pieces)  # before any event, so that a refusal can still be a 400
    yield "created", {"response": response}
    while not isinstance(piece, End):
        is_call, index = isinstance(piece, CallStart), len(output)
        item, text = new_item(piece, f"{digest(request)}{index}"), ""
        place = {"item_id": item["id"], "output_index": index}
        place |= {} if is_call else {"content_index": 0, "logprobs": []}
        kind = "function_call_arguments" if is_call else "output_text"
        yield "output_item.added", {"output_index": index, "item": item}
        if not is_call:
            yield "content_part.added", place | {"part": text_part("")}
        for piece in pieces if is_call else chain([piece], pieces):  # noqa: B020
            if not isinstance(piece, Arguments if is_call else str):
                break
            text += (delta := piece.text if isinstance(piece, Arguments) else str(piece))
            yield f"{kind}.delta", place | {"delta": delta}
        yield f"{kind}.done", place | {"arguments" if is_call else "text": text}
        if not is_call:
            yield "content_part.done", place | {"part": text_part(text)}
        content = {"arguments": text} if is_call else {"content": [text_part(text)]}
        output.append(item | content | {"status": status(piece)})
        yield "output_item.done", {"output_index": index, "item": output[-1]}
    yield status(piece), {"response": response | {"output": output} | ending(piece)}


def envelope(request: Request, model: str) -> Json:
    functions = [tool.function.model_dump() for tool in request.tools or []]
    return {
        "id": f"resp_{digest(request)}",
        "object": "response",
        "created_at": int(time.time()),
        "model": model,
        "status": "in_progress",
        "output": [],
        "tools": [{"type": "function", **function} for function in functions],
        "tool_choice": "required" if request.must_call else request.tool_choice or "auto",
        "parallel_tool_calls": not request.one_call_only,
    }


def new_item(piece: Piece, name: str) -> Json:
    if isinstance(piece, CallStart):
        call = {"call_id": f"call_{name}", "name": piece.name, "arguments": ""}
        return {"type": "function_call", "id": f"fc_{name}", **call, "status": "in_progress"}
    message = {"role": "assistant", "content": []}
    return {"type": "message", "id": f"msg_{name}", **message, "status": "in_progress"}


def text_part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": []}


def status(piece: Piece) -> str:
    return "incomplete" if isinstance(piece, End) and piece.reason == "length" else "completed"


def ending(end: End) -> Json:
    usage = {
        "input_tokens": end.prompt_tokens,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": end.completion_tokens,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": end.prompt_tokens + end.completion_tokens,
    }
    details = {"reason": "max_output_tokens"} if end.reason == "length" else None
    return {"status": status(end), "incomplete_details": details, "usage": usage}
