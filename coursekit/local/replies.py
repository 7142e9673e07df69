"""A reply is made as a series of pieces, and sent as OpenAI's chunks or as one completion."""

import hashlib
import time
from collections.abc import Iterator

from coursekit.local import smollm
from coursekit.local.engine import MAX_REPLY_TOKENS, Engine, Events
from coursekit.local.pieces import Arguments, CallStart, End, Piece
from coursekit.local.protocol import Json, Refusal, Request


def generate(request: Request, engine: Engine, events: Events) -> Iterator[Piece]:
    if engine.model.is_built_in:
        return smollm.reply(request, engine.model.tool_prompt, events)
    if request.offered and not engine.template_shows_tools:
        raise Refusal(
            f"The chat template of {engine.model.name} has no place for tools, so the model "
            "would never see them. Install a model that was trained to call tools.",
            "tools",
        )
    return reply_by_own_template(request, events)


def reply_by_own_template(request: Request, events: Events) -> Iterator[Piece]:
    """Any other model: llama.cpp applies the file's chat template and finds the calls."""
    body = {
        **request.sampling,
        "max_tokens": request.token_limit or MAX_REPLY_TOKENS,
        "stop": request.stops,
        "stream_options": {"include_usage": True},
        "messages": [
            message.model_dump(exclude_none=True, exclude={"function_call"})
            for message in request.messages
        ],
    }
    if request.offered:  # llama.cpp knows no named choice, so it sees only the tool that is named
        functions = [function.model_dump(exclude_none=True) for function in request.offered]
        body["tools"] = [{"type": "function", "function": function} for function in functions]
        body["tool_choice"] = "required" if request.must_call else "auto"
        body["parallel_tool_calls"] = not request.one_call_only
    if (schema := request.reply_schema) and not request.must_call:
        body["response_format"] = {"type": "json_schema", "json_schema": {"schema": schema}}
    reason = "stop"
    for event in events("/v1/chat/completions", body):
        for choice in event["choices"]:
            reason = choice["finish_reason"] or reason
            yield from pieces_of(choice["delta"])
        if usage := event.get("usage"):
            yield End(reason, usage["prompt_tokens"], usage["completion_tokens"])


def pieces_of(delta: Json) -> Iterator[Piece]:
    if text := delta.get("content"):
        yield text
    for call in delta.get("tool_calls", []):
        if name := call["function"].get("name"):
            yield CallStart(name)
        if arguments := call["function"].get("arguments"):
            yield Arguments(arguments)


def as_chunks(request: Request, model: str, pieces: Iterator[Piece]) -> Iterator[Json]:
    head = envelope(request, model, "chat.completion.chunk")
    index, role = -1, {"role": "assistant"}
    for piece in pieces:
        index += isinstance(piece, CallStart)
        delta = role | as_delta(request, piece, index)
        reason = finish_reason(request, piece) if isinstance(piece, End) else None
        yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
        role = {}
        if isinstance(piece, End) and (request.stream_options or {}).get("include_usage"):
            yield head | {"choices": [], "usage": usage(piece)}


def as_delta(request: Request, piece: Piece, index: int) -> Json:
    match piece:
        case str():
            return {"content": piece}
        case End():
            return {}
        case CallStart():
            call = new_call(request, piece.name, index)
        case Arguments():
            call = {"function": {"arguments": piece.text}}
    if request.functions:
        return {"function_call": call["function"]}
    return {"tool_calls": [{"index": index, **call}]}


def as_completion(request: Request, model: str, pieces: Iterator[Piece]) -> Json:
    text, calls = "", list[Json]()
    for piece in pieces:
        match piece:
            case str():
                text += piece
            case CallStart():
                calls.append(new_call(request, piece.name, len(calls)))
            case Arguments():
                calls[-1]["function"]["arguments"] += piece.text
            case End():
                end = piece
    message: Json = {"role": "assistant", "content": (text or None) if calls else text}
    if calls and request.functions:
        message["function_call"] = calls[0]["function"]
    elif calls:
        message["tool_calls"] = calls
    choice = {"index": 0, "message": message, "finish_reason": finish_reason(request, end)}
    return envelope(request, model, "chat.completion") | {"choices": [choice], "usage": usage(end)}


def envelope(request: Request, model: str, kind: str) -> Json:
    identity = f"chatcmpl-{digest(request)}"
    return {"id": identity, "object": kind, "created": int(time.time()), "model": model}


def new_call(request: Request, name: str, index: int) -> Json:
    function = {"name": name, "arguments": ""}
    return {"id": f"call_{digest(request)}{index}", "type": "function", "function": function}


def digest(request: Request) -> str:
    """Ids come from the messages, not from chance, so a fresh recording matches the old one."""
    return hashlib.sha256(request.model_dump_json(include={"messages"}).encode()).hexdigest()[:8]


def finish_reason(request: Request, end: End) -> str:
    return "function_call" if request.functions and end.reason == "tool_calls" else end.reason


def usage(end: End) -> Json:
    counts = {"prompt_tokens": end.prompt_tokens, "completion_tokens": end.completion_tokens}
    return counts | {"total_tokens": sum(counts.values())}
