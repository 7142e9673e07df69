"""The Responses API, translated to and from chat messages, so that one loop serves both APIs."""

from collections.abc import Iterable, Iterator

from pydantic import BaseModel

from .dispatch import as_dict
from .schema import Json, filled

CUT_SHORT = {"max_output_tokens": "length", "content_filter": "content_filter"}


def responses_request(messages: list[Json], schemas: list[Json]) -> Json:
    """The provider stores nothing, so the model's reasoning travels in the list, encrypted."""
    items = [item for message in messages for item in as_items(message)]
    tools = [flat(schema) for schema in schemas]
    stateless = {"store": False, "include": ["reasoning.encrypted_content"]}
    return filled(input=items, tools=tools) | stateless


def flat(schema: Json) -> Json:
    """With no `strict`, this API may make every optional argument a required one."""
    no_arguments = {"type": "object", "properties": {}}
    return {"type": "function", "parameters": no_arguments, "strict": False, **schema["function"]}


def as_items(message: Json) -> list[Json]:
    """A message as items. A reply goes back as it came, with each reasoning item in its place."""
    if message["role"] == "tool":
        result = {"call_id": message["tool_call_id"], "output": message["content"]}
        return [{"type": "function_call_output", **result}]
    calls = (
        {"type": "function_call", "call_id": call["id"], **call["function"]}
        for call in message.get("tool_calls", [])
    )
    items = message.get("output", [])
    made_calls = any(item["type"] == "function_call" for item in items)
    if items and made_calls == ("tool_calls" in message):  # A refusal has lost its calls.
        return [item | next(calls) if item["type"] == "function_call" else item for item in items]
    text = {"role": message["role"], "content": message.get("content")}
    return [text, *calls] if text["content"] else list(calls)


def events_as_chunks(events: Iterable[BaseModel]) -> Iterator[Json]:
    """Text is passed on as it arrives. Each call is taken whole, once it is done."""
    items = []
    for event in map(as_dict, events):
        match event["type"]:
            case "response.output_text.delta":
                yield chunk({"content": event["delta"]})
            case "response.refusal.delta":
                yield chunk({"refusal": event["delta"]})
            case "response.output_item.done":
                items.append(event["item"])
            case "response.completed" | "response.incomplete":
                yield last_chunk(event["response"] | filled(output=items))


def response_as_chunks(response: BaseModel) -> Iterator[Json]:
    """A reply that was not streamed, as the same chunks."""
    if not isinstance(getattr(response, "output", None), list):
        raise ValueError("The server's reply holds no output. Check the client's base URL.")
    whole = as_dict(response)
    for item in whole["output"]:
        for part in item["content"] if item["type"] == "message" else []:
            yield chunk({"content": part.get("text"), "refusal": part.get("refusal")})
    yield last_chunk(whole)


def last_chunk(response: Json) -> Json:
    if response.get("status") not in ("completed", None):
        cause = (response.get("incomplete_details") or {}).get("reason", "")
        return chunk({}, CUT_SHORT.get(cause, "error"))
    calls = [
        {"index": index, "id": item.get("call_id"), "function": item}
        for index, item in enumerate(response["output"])
        if item["type"] == "function_call"
    ]
    return chunk({"tool_calls": calls, "output": response["output"]}, "stop")


def chunk(delta: Json, finish_reason: str | None = None) -> Json:
    return {"choices": [{"delta": delta, "finish_reason": finish_reason}]}
