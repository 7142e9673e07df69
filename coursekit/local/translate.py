"""From a request in any of OpenAI's forms to llama.cpp's, and its reply back to that form."""

import json
import re
import time
from itertools import count

from jinja2 import Template

from coursekit.calling.responses import as_items, flat
from coursekit.local.models import TEMPLATE
from coursekit.support.data import Function, Json, drop_empty
from coursekit.support.protocol import Refusal, checked

TOOLS_SLOT, WORDS_SLOT, QUESTION_SLOT, RESULT_SLOT = range(
    4
)  # each keeps its prompt cached
CALL_OR_WORDS = Template(
    TEMPLATE.with_stem("call_or_words").read_text("utf-8"), trim_blocks=True
)
AFTER_QUESTION = {
    "id_slot": QUESTION_SLOT,
    "n_predict": 16,
    "logit_bias": [[" call", 1]],
}
AFTER_RESULT = {"id_slot": RESULT_SLOT, "n_predict": 1}
PASSED_ON = {"messages", "prompt", "stream", "stream_options", "seed"}
PASSED_ON |= {"temperature", "top_p", "frequency_penalty", "presence_penalty"}
DEFAULTS: Json = {"temperature": 0, "tool_choice": "none"}
NO_TAGS = dict.fromkeys(
    ["<think>", "</think>", "<tool_response>", "</tool_response>"], -100
)
NO_CALL = {"<tool_call>": -100, "</tool_call>": -100}


def read(path: str, sent: bytes) -> Json:
    try:
        if path == "/v1/completions":
            return dict(json.loads(sent), messages=None, tools=[], stream=False)
        translated = from_responses if path == "/v1/responses" else from_old_form
        return checked(translated(json.loads(sent)))
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        raise Refusal(
            f"The request is malformed, or too deep: {error!r}", None
        ) from None


def from_old_form(asked: Json) -> Json:
    for n, message in enumerate(asked["messages"]):
        if call := message.pop("function_call", None):
            message["tool_calls"] = [
                {"id": f"call_{n}", "type": "function", "function": call}
            ]
        elif message["role"] == "function":
            message.update(role="tool", tool_call_id=f"call_{n - 1}")
    if asked.get("tools") or not asked.get("functions"):
        return asked | {"functions": None}
    tools = [
        {"type": "function", "function": function} for function in asked["functions"]
    ]
    choice = asked.get("function_call")
    choice = (
        {"type": "function", "function": choice} if isinstance(choice, dict) else choice
    )
    return asked | {"tools": tools, "tool_choice": choice, "parallel_tool_calls": False}


def mend_chat(is_old_form: bool, reply: Json) -> Json:
    for choice in reply.get("choices", []):
        if (message := choice.get("message") or choice.get("delta", {})).get(
            "tool_calls"
        ):
            message["content"] = message.get("content") or None
            if is_old_form:
                message["function_call"] = message.pop("tool_calls")[0]["function"]
        if is_old_form and choice["finish_reason"] == "tool_calls":
            choice["finish_reason"] = "function_call"
    return reply


def from_responses(asked: Json) -> Json:
    if asked.get("previous_response_id") or asked.get("conversation"):
        raise Refusal(
            "This server stores no responses. Send the conversation in 'input'.",
            "input",
        )
    given, system = asked["input"], asked.get("instructions")
    messages: list[Json] = [{"role": "system", "content": system}] if system else []
    for item in (
        [{"role": "user", "content": given}] if isinstance(given, str) else given
    ):
        kind, id = item.get("type") or "message", item.get("call_id")
        if kind == "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant"})
            function = {"name": item["name"], "arguments": item["arguments"]}
            call = {"id": id, "type": "function", "function": function}
            messages[-1].setdefault("tool_calls", []).append(call)
        elif kind == "function_call_output":
            messages.append(
                {"role": "tool", "tool_call_id": id, "content": item["output"]}
            )
        elif (
            kind == "message" and item["role"] != "tool" and not item.get("tool_calls")
        ):
            messages.append(item)
        elif kind != "reasoning":  # another model's thoughts
            raise Refusal(
                "Invalid 'input': each item is a message, a call or its output.",
                "input",
            )
    choice, shape = asked.get("tool_choice"), (asked.get("text") or {}).get("format")
    return asked | drop_empty(
        messages=messages,
        max_tokens=asked.get("max_output_tokens"),
        tools=[nested(tool) for tool in asked.get("tools") or []],
        tool_choice=nested(choice) if isinstance(choice, dict) else choice,
        response_format=shape
        and drop_empty(type=shape["type"], json_schema="name" in shape and shape),
    )


def nested(tool: Json) -> Json:
    if tool["type"] == "function" and "name" not in tool:
        rule = "On the Responses API a tool is flat: 'name' stands beside 'type'."
        raise Refusal(f"Missing required parameter: 'tools.name'. {rule}", "tools")
    return {"type": tool["type"], "function": tool}


def to_responses(body: Json) -> tuple[Json, Function]:
    """The request for llama.cpp, and a function that fills in what it leaves out of the reply."""
    items = [item for message in body.pop("messages") for item in as_items(message)]
    tools, numbers, places = (
        list(map(flat, body.get("tools", []))),
        count(),
        dict[str, int](),
    )
    usual: Json = {
        "model": "",
        "output": [],
        "tool_choice": "auto",
        "parallel_tool_calls": True,
    }

    def mend(reply: Json) -> Json:
        whole: Json = reply.get("response", {}) if body.get("stream") else reply
        whole |= usual | {"tools": tools, "created_at": int(time.time())} | whole
        if usage := whole.get("usage"):
            usage["input_tokens_details"]["cache_write_tokens"] = 0
            usage["output_tokens_details"] = {"reasoning_tokens": 0}
            if (
                usage["output_tokens"] >= body["max_tokens"]
            ):  # llama.cpp calls this complete
                whole["incomplete_details"] = {"reason": "max_output_tokens"}
                whole["status"], reply["type"] = "incomplete", "response.incomplete"
        if item_id := reply.get("item_id") or reply.get("item", {}).get("id"):
            place = places.setdefault(item_id, len(places))
            reply.update(output_index=place, content_index=0, logprobs=[])
            reply.get("part", {}).setdefault("annotations", [])
        return (
            reply | {"sequence_number": next(numbers)} if body.get("stream") else reply
        )

    return body | {"input": items, "tools": tools}, mend


def settings(request: Json, is_smollm3: bool, ask: Function) -> Json:
    """Our two defaults suit a small model: it errs less at 0, and can repeat itself forever."""
    body = DEFAULTS | {
        name: request[name] for name in PASSED_ON if request.get(name) is not None
    }
    body["max_tokens"] = (
        request.get("max_completion_tokens") or request.get("max_tokens") or 1024
    )
    body["stop"] = (
        [stop] if isinstance(stop := request.get("stop") or [], str) else stop
    )
    tools, choice = request.get("tools"), request.get("tool_choice", "auto")
    parallel = request.get("parallel_tool_calls", True)
    if tools and not isinstance(choice, str):  # llama.cpp knows no named choice
        tools = [
            tool
            for tool in tools
            if tool["function"]["name"] == choice["function"]["name"]
        ]
        choice, parallel = "required", False
    if tools and choice != "none":
        if not ask("/props")["chat_template_caps"]["supports_tools"]:
            raise Refusal("This model's chat template has no place for tools.", "tools")
        body |= {"tools": tools, "tool_choice": choice, "parallel_tool_calls": parallel}
        body["stop"] += (
            [] if parallel else ["</tool_call>"]
        )  # its grammar allows a second call
    shape, schema = request.get("response_format", {}), None
    if shape.get("type", "text") != "text":
        schema = shape.get("json_schema", {}).get("schema") or {"type": "object"}
    if is_smollm3 and "messages" in body:
        body |= smollm3_settings(body, schema, ask)
    if schema and body["tool_choice"] != "required":
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"schema": schema},
        }
    return body


def smollm3_settings(body: Json, schema: Json | None, ask: Function) -> Json:
    """Nothing here picks a tool or edits a call. The model chooses: see call_or_words.jinja."""
    after_result, value_is_missing = body["messages"][-1]["role"] == "tool", False
    functions = [tool["function"] for tool in body.get("tools", [])]
    if (choice := body["tool_choice"]) == "auto":
        prompt = CALL_OR_WORDS.render(functions=functions, messages=body["messages"])
        step = {"prompt": prompt, "temperature": 0, "stop": [")", "\n"]}
        step |= AFTER_RESULT if after_result else AFTER_QUESTION
        verdict = ask("/completion", step)["content"]
        value_is_missing = bool(
            re.search(r"\([?, ]+$", verdict)
        )  # as in "call set_alarm(?"
        choice = (
            "required"
            if verdict.startswith(" call") and not value_is_missing
            else "none"
        )
    # A nudge to end the reply keeps it from repeating a call, or from making one that needs
    # another tool's result. A further call that it is sure of still comes.
    nudge = {"<|im_end|>": 10 if len(functions) > 1 else 4.5}
    biases = NO_TAGS | (nudge if choice == "required" else NO_CALL)
    tokens = ask("/tokenize", {"content": "".join(biases)})["tokens"]
    facts = {"tool_choice": choice, "value_is_missing": value_is_missing}
    return {
        "tool_choice": choice,
        "id_slot": TOOLS_SLOT if choice == "required" or after_result else WORDS_SLOT,
        "logit_bias": list(zip(tokens, biases.values(), strict=True)),
        "chat_template_kwargs": facts | {"schema": choice == "none" and schema},
    }
