"""A Responses request is read as a Chat Completions request, so that the same checks serve both."""

import json
from typing import Any, Literal

from pydantic import BaseModel

from coursekit.calling.responses import as_items, flat
from coursekit.protocol.chat import Json, Refusal, Request, parse, read_request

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


def as_responses_body(chat: Json) -> Json:
    """The way back: a Chat Completions request in the Responses form."""
    items = [item for message in chat["messages"] for item in as_items(message)]
    rest = {key: value for key, value in chat.items() if key != "messages"}
    return rest | {"input": items, "tools": [flat(tool) for tool in chat.get("tools", [])]}
