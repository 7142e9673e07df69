"""From a checked request to llama.cpp's settings. Nothing here picks a tool or edits a call."""

import re
from collections.abc import Callable

from jinja2 import Template

from coursekit.calling.schema import Json
from coursekit.local.models import TEMPLATE
from coursekit.protocol.chat import Body, Refusal, Request

Ask = Callable[[str, Json | None], Json]
TOOLS_SLOT, WORDS_SLOT, QUESTION_SLOT, RESULT_SLOT = range(4)  # each keeps its prompt cached
CALL_OR_WORDS = Template(TEMPLATE.with_stem("call_or_words").read_text("utf-8"), trim_blocks=True)
AFTER_QUESTION = {"id_slot": QUESTION_SLOT, "n_predict": 16, "logit_bias": [[" call", 1]]}
AFTER_RESULT = {"id_slot": RESULT_SLOT, "n_predict": 1}
PASSED_ON = {"messages", "prompt", "stream", "stream_options", "seed"}
PASSED_ON |= {"temperature", "top_p", "frequency_penalty", "presence_penalty"}
DEFAULTS: Json = {"temperature": 0, "tool_choice": "none", "id_slot": WORDS_SLOT}
NO_TAGS = dict.fromkeys(["<think>", "</think>", "<tool_response>", "</tool_response>"], -100)
NO_CALL = {"<tool_call>": -100, "</tool_call>": -100}


def plain_settings(request: Body) -> Json:
    """Our two defaults suit a small model: it errs less at 0, and can repeat itself forever."""
    limit = request.max_completion_tokens or request.max_tokens or 1024
    stops = [request.stop] if isinstance(request.stop, str) else request.stop or []
    given = request.model_dump(include=PASSED_ON, exclude_none=True)
    return DEFAULTS | given | {"max_tokens": limit, "stop": stops}


def chat_settings(request: Request, is_smollm3: bool, ask: Ask) -> Json:
    body, tools = plain_settings(request), request.tools
    choice, parallel = request.tool_choice or "auto", request.parallel_tool_calls is not False
    if not isinstance(choice, str):  # llama.cpp knows no named choice, so it sees only that tool
        tools = [tool for tool in tools or [] if tool.function.name == choice.function.name]
        choice, parallel = "required", False
    if tools and choice != "none":
        if not ask("/props", None)["chat_template_caps"]["supports_tools"]:
            raise Refusal("This model's chat template has no place for tools.", "tools")
        body["tools"] = [tool.model_dump(exclude_none=True) for tool in tools]
        body |= {"tool_choice": choice, "id_slot": TOOLS_SLOT, "parallel_tool_calls": parallel}
        body["stop"] += [] if parallel else ["</tool_call>"]  # its grammar allows a second call
    if is_smollm3:
        body |= smollm3_settings(body, request.reply_schema, ask)
    if (schema := request.reply_schema) and body["tool_choice"] != "required":
        body["response_format"] = {"type": "json_schema", "json_schema": {"schema": schema}}
    return body


def smollm3_settings(body: Json, schema: Json | None, ask: Ask) -> Json:
    """Where the request leaves the choice open, the model says: see call_or_words.jinja."""
    after_result, value_is_missing = body["messages"][-1]["role"] == "tool", False
    functions = [tool["function"] for tool in body.get("tools", [])]
    if (choice := body["tool_choice"]) == "auto":
        prompt = CALL_OR_WORDS.render(functions=functions, messages=body["messages"])
        step = {"prompt": prompt, "temperature": 0, "stop": [")", "\n"]}
        step |= AFTER_RESULT if after_result else AFTER_QUESTION
        verdict = ask("/completion", step)["content"]
        value_is_missing = bool(re.search(r"\([?, ]+$", verdict))  # as in "call set_alarm(?"
        choice = "required" if verdict.startswith(" call") and not value_is_missing else "none"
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
