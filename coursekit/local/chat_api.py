"""What llama.cpp lacks of Chat Completions: chiefly the old form, with `functions`."""

from coursekit.support.data import Json
from coursekit.support.protocol import Refusal


def from_old_form(request: Json) -> Json:
    """Give a request with `tools` and `tool_calls` in place of any older names."""
    for position, message in enumerate(request["messages"]):
        function = message.pop("function_call", None)
        if function:
            call = {"id": f"call_{position}", "type": "function", "function": function}
            message["tool_calls"] = [call]
        elif message["role"] == "function":
            message["role"] = "tool"
            message["tool_call_id"] = f"call_{position - 1}"

    if not request.get("functions"):
        return request
    if request.get("tools"):
        raise Refusal("Send 'tools' or 'functions', not both.", "functions")

    tools = [as_tool(function) for function in request["functions"]]
    choice = request.get("function_call")
    if isinstance(choice, dict):
        choice = as_tool(choice)
    # The old form has room for one call in a reply.
    return request | {
        "tools": tools,
        "tool_choice": choice,
        "parallel_tool_calls": False,
    }


def as_tool(function: Json) -> Json:
    """Wrap a function as `tools` and `tool_choice` take it."""
    return {"type": "function", "function": function}


def mend(reply: Json) -> Json:
    """Give a reply or a chunk with null beside a call, where llama.cpp has ""."""
    for choice in reply.get("choices", []):
        message = message_in(choice)
        if message.get("tool_calls") and not message.get("content"):
            message["content"] = None
    return reply


def mend_in_old_form(reply: Json) -> Json:
    """Give a reply or a chunk with `function_call` in place of `tool_calls`."""
    for choice in mend(reply).get("choices", []):
        message = message_in(choice)
        if message.get("tool_calls"):
            message["function_call"] = message.pop("tool_calls")[0]["function"]
        if choice["finish_reason"] == "tool_calls":
            choice["finish_reason"] = "function_call"
    return reply


def message_in(choice: Json) -> Json:
    """Give a whole reply's message, or a chunk's piece of one."""
    return choice.get("message") or choice.get("delta") or {}
