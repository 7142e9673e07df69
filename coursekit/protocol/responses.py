"""A Responses request is read as a Chat Completions request, so that the same checks serve both."""

import json
import time
from itertools import count

from coursekit.calling.responses import as_items, flat
from coursekit.calling.schema import Json
from coursekit.protocol.chat import Body, Refusal, Request, read_request

USUAL = {"model": "", "output": [], "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}


class ResponsesRequest(Body):
    input: str | list[Json]
    tools: list[Json] | None = None
    text: dict[str, Json | str | None] | None = None


def as_chat(asked: Json) -> Request:
    if asked.get("previous_response_id") or asked.get("conversation"):
        raise Refusal("This server stores no responses. Send the conversation in 'input'.", "input")
    items = asked["input"]
    messages = as_messages(items if type(items) is list else [{"role": "user", "content": items}])
    if system := asked.get("instructions"):
        messages.insert(0, {"role": "system", "content": system})
    chat = {"messages": messages, "max_tokens": asked.get("max_output_tokens")}
    chat["tools"] = [nested(tool) for tool in asked.get("tools", [])]
    if isinstance(choice := asked.get("tool_choice"), dict):
        chat["tool_choice"] = nested(choice)
    if isinstance(shape := asked.get("text", {}).get("format"), dict):
        chat["response_format"] = {"type": shape.get("type"), "json_schema": shape}
    return read_request(json.dumps(asked | chat))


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
        kind, call_id = item.get("type") or "message", item.get("call_id")
        if kind == "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant"})
            function = {"name": item.get("name"), "arguments": item.get("arguments")}
            call = {"id": call_id, "type": "function", "function": function}
            messages[-1].setdefault("tool_calls", []).append(call)
        elif kind == "function_call_output":
            messages += [{"role": "tool", "tool_call_id": call_id, "content": item.get("output")}]
        elif kind == "message" and item.get("role") != "tool" and not item.get("tool_calls"):
            messages.append({"role": item.get("role"), "content": item.get("content")})
        elif kind != "reasoning":  # another model's thoughts
            raise Refusal("Invalid 'input': each item is a message, a call or its output.", "input")
    return messages


def from_chat(chat: Json) -> Json:
    items = [item for message in chat.pop("messages") for item in as_items(message)]
    return chat | {"input": items, "tools": [flat(tool) for tool in chat.get("tools", [])]}


class Mender:
    """Fills in what llama.cpp leaves out of one response, or of its events."""

    def __init__(self, asked: Json, token_limit: int) -> None:
        self.asked, self.token_limit = asked, token_limit
        self.numbers, self.positions = count(), dict[str, int]()

    def response(self, whole: Json) -> Json:
        for name, usual in (USUAL | {"created_at": int(time.time())}).items():
            whole.setdefault(name, self.asked.get(name, usual))
        if usage := whole.get("usage"):
            usage["input_tokens_details"]["cache_write_tokens"] = 0
            usage["output_tokens_details"] = {"reasoning_tokens": 0}
            if usage["output_tokens"] >= self.token_limit:  # llama.cpp calls this complete
                whole["status"] = "incomplete"
                whole["incomplete_details"] = {"reason": "max_output_tokens"}
        return whole

    def event(self, event: Json) -> Json:
        if "response" in event and self.response(event["response"]).get("status") == "incomplete":
            event["type"] = "response.incomplete"
        if item_id := event.get("item_id") or event.get("item", {}).get("id"):
            position = self.positions.setdefault(item_id, len(self.positions))
            event.update(output_index=position, content_index=0, logprobs=[])
            event.get("part", {}).setdefault("annotations", [])
        return event | {"sequence_number": next(self.numbers)}
