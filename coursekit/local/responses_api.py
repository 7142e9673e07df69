"""The Responses API, on top of Chat Completions.

A request is turned into chat's form, so that one set of rules and settings serves both.
It is turned back for llama.cpp's own route, whose replies lack some fields.
"""

import time
from itertools import count

from coursekit.calling.responses import as_items, flat
from coursekit.support.data import Json, drop_empty
from coursekit.support.protocol import Refusal


def to_chat(request: Json) -> Json:
    """Give a Responses request in the form of Chat Completions."""
    if request.get("previous_response_id") or request.get("conversation"):
        fault = "This server stores no responses. Send the conversation in 'input'."
        raise Refusal(fault, "input")

    items = request["input"]
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    messages = as_messages(items)
    if request.get("instructions"):
        messages.insert(0, {"role": "system", "content": request["instructions"]})

    tools = [nested(tool) for tool in request.get("tools") or []]
    choice = request.get("tool_choice")
    if isinstance(choice, dict):
        choice = nested(choice)

    return request | drop_empty(
        messages=messages,
        tools=tools,
        tool_choice=choice,
        max_tokens=request.get("max_output_tokens"),
        response_format=as_response_format(request.get("text") or {}),
    )


def as_messages(items: list[Json]) -> list[Json]:
    """Give items as chat messages. Calls that follow each other share a message."""
    messages: list[Json] = []
    for item in items:
        kind = item.get("type") or "message"
        if kind == "reasoning":
            continue  # These are another model's thoughts.

        if kind == "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant"})
            messages[-1].setdefault("tool_calls", []).append(as_call(item))
        elif kind == "function_call_output":
            result = {"tool_call_id": item.get("call_id"), "content": item["output"]}
            messages.append({"role": "tool", **result})
        elif kind == "message" and not is_chat_only(item):
            messages.append(item)
        else:
            fault = "Invalid 'input': each item is a message, a call or its output."
            raise Refusal(fault, "input")
    return messages


def is_chat_only(message: Json) -> bool:
    """Whether a message holds calls or a result, which here are items of their own."""
    return message["role"] == "tool" or bool(message.get("tool_calls"))


def as_call(item: Json) -> Json:
    """Give a `function_call` item as one of a message's `tool_calls`."""
    function = {"name": item["name"], "arguments": item["arguments"]}
    return {"id": item.get("call_id"), "type": "function", "function": function}


def nested(tool: Json) -> Json:
    """Give a flat tool, or a flat `tool_choice`, in chat's form."""
    if tool["type"] != "function":
        raise Refusal("This server has tools of the type 'function' only.", "tools")
    if "name" not in tool:
        raise Refusal(
            "Missing required parameter: 'tools.name'. On the Responses API a tool is "
            "flat: 'name' stands beside 'type'.",
            "tools",
        )
    return {"type": tool["type"], "function": tool}


def as_response_format(text: Json) -> Json | None:
    """Give the format in a request's `text` as chat's `response_format`."""
    shape = text.get("format")
    if not shape:
        return None
    if "name" in shape:
        return {"type": shape["type"], "json_schema": shape}
    return {"type": shape["type"]}


def from_chat(body: Json) -> Json:
    """Give a chat request for llama.cpp as one for its Responses route."""
    items = []
    for message in body.pop("messages"):
        items.extend(as_items(message))
    tools = [flat(tool) for tool in body.get("tools", [])]
    return body | {"input": items, "tools": tools}


class Mender:
    """Fills in what the SDK requires and llama.cpp leaves out, for one request."""

    def __init__(self, body: Json) -> None:
        self.body = body
        self.sequence_numbers = count()
        self.output_indexes: dict[str, int] = {}

    def mend(self, reply: Json) -> Json:
        """Give a whole response, or the next event of a stream, with every field."""
        if self.body.get("stream"):
            return self.mend_event(reply)
        return self.mend_response(reply)

    def mend_response(self, response: Json) -> Json:
        response.setdefault("model", "")
        response.setdefault("output", [])
        response.setdefault("tool_choice", "auto")
        response.setdefault("parallel_tool_calls", True)
        response.setdefault("tools", self.body["tools"])
        response.setdefault("created_at", int(time.time()))

        usage = response.get("usage")
        if usage:
            usage["input_tokens_details"]["cache_write_tokens"] = 0
            usage["output_tokens_details"] = {"reasoning_tokens": 0}
            # llama.cpp says that a reply is complete even when the limit cut it off.
            if usage["output_tokens"] >= self.body["max_tokens"]:
                response["status"] = "incomplete"
                response["incomplete_details"] = {"reason": "max_output_tokens"}
        return response

    def mend_event(self, event: Json) -> Json:
        if "response" in event:
            response = self.mend_response(event["response"])
            if response.get("status") == "incomplete":
                event["type"] = "response.incomplete"

        item_id = event.get("item_id") or event.get("item", {}).get("id")
        if item_id:
            self.output_indexes.setdefault(item_id, len(self.output_indexes))
            event["output_index"] = self.output_indexes[item_id]
            event["content_index"] = 0
            event["logprobs"] = []
        if "part" in event:
            event["part"].setdefault("annotations", [])

        event["sequence_number"] = next(self.sequence_numbers)
        return event
