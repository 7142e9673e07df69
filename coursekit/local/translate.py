"""From the bytes that a client sent to the request that llama.cpp gets."""

import json

from coursekit.local import chat_api, responses_api, steering
from coursekit.local.engine import Ask, Engine
from coursekit.local.slot_cache import SlotCache
from coursekit.support.data import Json
from coursekit.support.protocol import Refusal, checked

# These mean the same to llama.cpp as to OpenAI. Its own options are not offered.
PASSED_ON = [
    "messages",
    "prompt",
    "stream",
    "stream_options",
    "seed",
    "temperature",
    "top_p",
    "frequency_penalty",
    "presence_penalty",
]
# Our defaults suit a small model: it errs less at 0, and can repeat itself for ever.
TEMPERATURE = 0
MAX_TOKENS = 1024

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def read(path: str, sent: bytes) -> Json:
    """Give a request to any route in the form of Chat Completions, or refuse it."""
    try:
        request = json.loads(sent)
        if path == "/v1/completions":
            return dict(request, messages=None, tools=[], stream=False)
        if path == "/v1/responses":
            return checked(responses_api.to_chat(request))
        return checked(chat_api.from_old_form(request))
    except MALFORMED as error:
        fault = f"The request is malformed, or too deep: {error!r}"
        raise Refusal(fault, None) from None


def for_llama_cpp(request: Json, engine: Engine, cache: SlotCache, ask: Ask) -> Json:
    """Give the body to send to llama.cpp for a request that `read` gave."""
    body = plain_settings(request) | tool_settings(request)
    if "tools" in body and not ask("/props")["chat_template_caps"]["supports_tools"]:
        raise Refusal("This model's chat template has no place for tools.", "tools")
    if "tools" in body and not body["parallel_tool_calls"]:
        # Its grammar would still allow a second call.
        body["stop"].append("</tool_call>")

    schema = reply_schema(request)
    if engine.is_smollm3 and "messages" in body:
        body |= steering.settings(body, schema, cache, ask)
    elif schema and body["tool_choice"] == "auto":
        # Held to a schema, a model cannot call. So it first chooses without one.
        body["tool_choice"] = "required" if would_call(body, ask) else "none"

    # The schema is for words. A call has its tool's own.
    if schema and body["tool_choice"] != "required":
        json_schema = {"schema": schema}
        body["response_format"] = {"type": "json_schema", "json_schema": json_schema}
    return body


def plain_settings(request: Json) -> Json:
    """Give the part of the body that has nothing to do with tools."""
    body: Json = {"temperature": TEMPERATURE}
    for name in PASSED_ON:
        if request.get(name) is not None:
            body[name] = request[name]

    limit = request.get("max_completion_tokens") or request.get("max_tokens")
    body["max_tokens"] = limit or MAX_TOKENS
    stop = request.get("stop") or []
    body["stop"] = [stop] if isinstance(stop, str) else stop
    return body


def tool_settings(request: Json) -> Json:
    """Give the tools that the model may call, and how it may call them."""
    tools = request.get("tools")
    choice = request.get("tool_choice", "auto")
    if not tools or choice == "none":
        return {"tool_choice": "none"}

    if isinstance(choice, dict):
        # llama.cpp knows no named choice, so it is offered only that tool.
        name = choice["function"]["name"]
        named = [tool for tool in tools if tool["function"]["name"] == name]
        return {"tools": named, "tool_choice": "required", "parallel_tool_calls": False}

    parallel = request.get("parallel_tool_calls", True)
    return {"tools": tools, "tool_choice": choice, "parallel_tool_calls": parallel}


def reply_schema(request: Json) -> Json | None:
    """Give the schema that the reply's words must fit, if there is one."""
    response_format = request.get("response_format", {})
    if response_format.get("type", "text") == "text":
        return None
    return response_format.get("json_schema", {}).get("schema") or {"type": "object"}


def would_call(body: Json, ask: Ask) -> bool:
    """Have the model answer once, unseen, to learn whether it calls a tool."""
    trial = body | {"stream": False}
    reply = ask("/v1/chat/completions", trial)
    return bool(reply["choices"][0]["message"].get("tool_calls"))
