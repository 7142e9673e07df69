"""Where real servers differ from the plain case, in what they send and accept."""

import json
import re
from collections.abc import Iterable
from typing import Any

from coursekit.support.arguments import parse_arguments
from coursekit.support.data import VALID_NAME, Json, without_blanks

# Servers' finish reasons, and our stop reason for each. Any other means "cut_off".
STOP_REASONS = {
    "stop": "stop",
    "tool_calls": "stop",
    "function_call": "stop",
    "completed": "stop",
    "eos": "stop",
    "eos_token": "stop",
    "stop_sequence": "stop",
    "end_turn": "stop",
    "tool_use": "stop",
    "length": "length",
    "model_length": "length",
    "max_tokens": "length",
    "max_output_tokens": "length",
    "content_filter": "content_filter",
}
# Fields of a reply that must not go back. Groq refuses its own "channel".
NOT_SENT_BACK = ("annotations", "channel", "parsed")
# Where OpenRouter and LiteLLM put the thinking that Claude signs.
SIGNED_THINKING = ("reasoning_details", "thinking_blocks")
FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)
# It stands between a result and a new question, where some servers need a reply.
NO_REPLY = {"role": "assistant", "content": "(I stopped before I had answered.)"}


# What servers send


def normalize_reply(
    raw: Json, finish_reason: str, used_ids: Iterable[str]
) -> tuple[Json, str]:
    """Give a server's message in one plain form, and why it stopped.

    The reason is "tool_calls" when there are calls to run. A message that did not
    finish keeps only its text.
    """
    extras = without_blanks(raw, skip=("role", *NOT_SENT_BACK))
    refusal = extras.pop("refusal", "")
    text = text_of(extras.pop("content", "")) + refusal
    calls = extras.pop("tool_calls", [])

    message: Json = {"role": "assistant"}
    if text:
        message["content"] = text

    if refusal:
        return message, "refusal"

    stop_reason = STOP_REASONS.get(finish_reason.lower(), "cut_off")
    if stop_reason != "stop":
        return message, stop_reason

    message.update(extras)
    # The calls decide, since Gemini's finish reason is "stop" even when it makes some.
    if not calls:
        return message, "stop"

    message["tool_calls"] = with_unique_ids(calls, set(used_ids))
    return message, "tool_calls"


def with_unique_ids(calls: list[Json], used_ids: set[str]) -> list[Json]:
    """Give the calls in their plain form, with a new id for a missing or used one."""
    unique = []
    for call in calls:
        call_id = call.get("id")
        number = len(used_ids)
        while not call_id or call_id in used_ids:
            number += 1
            call_id = f"call_{number}"

        used_ids.add(call_id)
        unique.append(normalize_call({**call, "id": call_id}))
    return unique


def normalize_call(call: Json) -> Json:
    """Give a call in one plain form. Other fields stay: Gemini wants its signature."""
    arguments = arguments_of_call(call).strip() or "{}"
    function = {"name": name_of_call(call), "arguments": arguments}
    extras = without_blanks(call, skip=("index", "id", "type", "function"))
    return {"id": call["id"], "type": "function", "function": function, **extras}


def name_of_call(call: Json) -> str:
    """Give the name in a call or a fragment, or "" if it has none."""
    function = call.get("function") or {}
    return function.get("name") or ""


def arguments_of_call(call: Json) -> str:
    """Give a call's arguments as text. Some servers send null, or the object itself."""
    function = call.get("function") or {}
    arguments = function.get("arguments")
    if arguments is None:
        return ""
    if isinstance(arguments, str):
        return arguments
    return json.dumps(arguments, ensure_ascii=False)


def text_of(content: str | list[Json] | None) -> str:
    """Give a message's content as one text. It may be null, or a list of parts."""
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content)
    return content or ""


def without_fence(text: str) -> str:
    """Give the JSON inside a Markdown code block, where a model has put it in one."""
    match = FENCED.fullmatch(text.strip())
    return match[1] if match else text


# What servers accept


def make_sendable(messages: list[Json]) -> list[Json]:
    """Give the messages without what a strict server would refuse in them."""
    sendable = []
    last_role = None
    for message in messages:
        if message["role"] == "user" and last_role == "tool":  # Mistral refuses this.
            sendable.append(NO_REPLY)

        if message.get("tool_calls"):
            calls = [make_call_sendable(call) for call in message["tool_calls"]]
            message = {**message, "tool_calls": calls}

        sendable.append(message)
        last_role = message["role"]
    return sendable


def make_call_sendable(call: Json) -> Json:
    """Give a call with no broken name or JSON. Its result says what was wrong."""
    if call.get("type") == "custom":  # Its input is free text.
        return call

    name = name_of_call(call)
    if not VALID_NAME.fullmatch(name):
        name = "invalid_name"

    arguments = arguments_of_call(call)
    if "{" not in arguments or parse_arguments(arguments) is None:
        arguments = "{}"

    return {**call, "function": {"name": name, "arguments": arguments}}


def without_responses_items(messages: list[Json]) -> list[Json]:
    """Give messages for Chat Completions, though some came from the Responses API."""
    chat_messages = []
    for message in messages:
        if "output" not in message:
            chat_messages.append(message)
        elif "content" in message or "tool_calls" in message:  # not reasoning alone
            chat_messages.append(without(message, "output"))
    return chat_messages


def can_be_resent(items: list[Json] | None) -> bool:
    """Tell whether a Responses reply's items can be sent again as they are.

    Reasoning that came with only an id cannot be, since the provider stored nothing.
    """
    for item in items or []:
        has_thoughts = item.get("encrypted_content") or item.get("content")
        if item["type"] == "reasoning" and not has_thoughts:
            return False
    return bool(items)


def count_since_signed_thinking(turn: list[Json]) -> int:
    """Count a turn's messages from the first one that holds signed thinking."""
    for position, message in enumerate(turn):
        if any(name in message for name in SIGNED_THINKING):
            return len(turn) - position
    return 0


def without_signed_thinking(messages: list[Json]) -> list[Json]:
    """Give the messages with no thinking whose signature a trim has made invalid."""
    return [without(message, *SIGNED_THINKING) for message in messages]


def without_forced_call(body: Json) -> Json:
    """Give a request's arguments with a `tool_choice` that lets the model answer."""
    body = dict(body)
    if body.get("extra_body"):
        body["extra_body"] = without_forced_call(body["extra_body"])

    choice: Any = body.get("tool_choice") or "auto"
    if choice in ("auto", "none"):
        return body

    # This kind of choice also narrows the tools, and that part must stay.
    if isinstance(choice, dict) and choice.get("type") == "allowed_tools":
        if "allowed_tools" in choice:  # Chat Completions nests what Responses does not.
            allowed = {**choice["allowed_tools"], "mode": "auto"}
            body["tool_choice"] = {**choice, "allowed_tools": allowed}
        else:
            body["tool_choice"] = {**choice, "mode": "auto"}
        return body

    del body["tool_choice"]
    return body


def without_tool_options(options: Json) -> Json:
    """Give the options that a request with no tools may have."""
    options = dict(without(options, "tool_choice", "parallel_tool_calls"))
    if options.get("extra_body"):
        options["extra_body"] = without_tool_options(options["extra_body"])
    return options


def without(fields: Json, *names: str) -> Json:
    """Give the dict without these keys. It is copied only if it has one."""
    if fields.keys().isdisjoint(names):
        return fields
    return {name: value for name, value in fields.items() if name not in names}
