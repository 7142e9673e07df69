"""From a checked request to llama.cpp's settings. Nothing here picks a tool or edits a call."""

import re
from socket import socket

from jinja2 import Template

from coursekit.local.engine import Engine
from coursekit.local.models import TEMPLATE
from coursekit.protocol import Json, Request

TOOLS_SLOT, WORDS_SLOT, QUESTION_SLOT, RESULT_SLOT = range(4)  # each keeps its prompt cached
CALL_OR_WORDS = Template(TEMPLATE.with_stem("call_or_words").read_text("utf-8"), trim_blocks=True)
AFTER_QUESTION = {"id_slot": QUESTION_SLOT, "n_predict": 16, "logit_bias": [[" call", 1]]}
AFTER_RESULT = {"id_slot": RESULT_SLOT, "n_predict": 1}
NO_TAGS = dict.fromkeys(["<think>", "</think>", "<tool_response>", "</tool_response>"], -100)
NO_CALL = {"<tool_call>": -100, "</tool_call>": -100}


def chat_settings(request: Request, engine: Engine, client: socket) -> Json:
    """Any model gets these. SmolLM3 then gets some more."""
    body = request.model_dump(include={"messages", "stream", "stream_options"}, exclude_none=True)
    body |= request.sampling | {"id_slot": WORDS_SLOT, "tool_choice": "none"}
    if request.offered:  # llama.cpp knows no named choice, so it sees only the tool that is named
        functions = [function.model_dump(exclude_none=True) for function in request.offered]
        body["tools"] = [{"type": "function", "function": function} for function in functions]
        body["tool_choice"] = "required" if request.must_call else "auto"
        body |= {"id_slot": TOOLS_SLOT, "parallel_tool_calls": not request.one_call_only}
        if request.one_call_only:  # llama.cpp's grammar would allow a second call
            body["stop"] = [*body["stop"], "</tool_call>"]
    if engine.model.is_smollm3:
        body |= smollm3_settings(request, body["tool_choice"], engine, client)
    if (schema := request.reply_schema) and body["tool_choice"] != "required":
        body["response_format"] = {"type": "json_schema", "json_schema": {"schema": schema}}
    return body


def smollm3_settings(request: Request, choice: str, engine: Engine, client: socket) -> Json:
    """Where the request leaves the choice open, the model says: see call_or_words.jinja."""
    after_result, value_is_missing = request.messages[-1].role == "tool", False
    if choice == "auto":
        prompt = CALL_OR_WORDS.render(functions=request.offered, messages=request.messages)
        step = {"prompt": prompt, "temperature": 0, "stop": [")", "\n"]}
        step |= AFTER_RESULT if after_result else AFTER_QUESTION
        verdict = engine.fetch(client, "/completion", step)["content"]
        value_is_missing = bool(re.search(r"\([?, ]+$", verdict))  # as in "call set_alarm(?"
        choice = "required" if verdict.startswith(" call") and not value_is_missing else "none"
    # A nudge to end the reply keeps it from repeating a call, or from making one that needs
    # another tool's result. A further call that it is sure of still comes.
    nudge = {"<|im_end|>": 10 if len(request.offered) > 1 else 4.5}
    biases = NO_TAGS | (nudge if choice == "required" else NO_CALL)
    tokens = engine.fetch(client, "/tokenize", {"content": "".join(biases)})["tokens"]
    facts = {"tool_choice": choice, "value_is_missing": value_is_missing}
    return {
        "tool_choice": choice,
        "id_slot": TOOLS_SLOT if choice == "required" or after_result else WORDS_SLOT,
        "logit_bias": list(zip(tokens, biases.values(), strict=True)),
        "chat_template_kwargs": facts | {"schema": choice == "none" and request.reply_schema},
    }
