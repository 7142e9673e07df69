"""A scripted Chat Completions server, which refuses what strict servers do."""

import json
import re
from contextlib import contextmanager
from itertools import pairwise

import openai

from tests.loopback import as_events, serving


def call(name, arguments, call_id="call_a", **extras):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {
        "id": call_id,
        "type": "function",
        "function": {"name": name, "arguments": text},
        **extras,
    }


def says(content=None, *calls, finish=None, **extras):
    """A whole reply, with OpenAI's nulls. It is streamed if the request asks."""
    message = {
        "role": "assistant",
        "content": content,
        "refusal": None,
        "annotations": [],
    }
    message |= {"tool_calls": list(calls) or None, **extras}
    reason = finish or ("tool_calls" if calls else "stop")
    return {"choices": [{"index": 0, "message": message, "finish_reason": reason}]}


def chunk(*fragments, finish=None, **delta):
    delta |= {"tool_calls": list(fragments)} if fragments else {}
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"object": "chat.completion.chunk", "choices": [choice]}


def history_fault(messages):
    waiting, seen = [], set()
    roles = [message["role"] for message in messages]
    if ("tool", "user") in pairwise(roles):
        return "a question straight after a result"
    for message in messages:
        if None in message.values() or [] in message.values():
            return "a null or an empty list"
        if message["role"] == "tool":
            if not waiting or waiting.pop(0) != message["tool_call_id"]:
                return "a result without its call"
        elif waiting:
            return "a call without its result"
        if not isinstance(message.get("content"), str) and not message.get(
            "tool_calls"
        ):
            return "a message with nothing in it"
        for item in message.get("tool_calls", []):
            if not item["id"] or item["id"] in seen:
                return "an empty or repeated id"
            if not re.fullmatch(r"[\w-]{1,64}", item["function"]["name"], re.ASCII):
                return "an invalid name"
            json.loads(item["function"]["arguments"])
            seen.add(item["id"])
            waiting.append(item["id"])
    return "a call without its result" if waiting else None


def as_chunks(reply, request):
    """The stream that says the same as a whole reply."""
    choice = reply["choices"][0]
    message = choice["message"]
    calls = [item | {"index": i} for i, item in enumerate(message["tool_calls"] or [])]
    chunks = [
        chunk(**message | {"tool_calls": None}),
        chunk(*calls),
        chunk(finish=choice["finish_reason"]),
    ]
    if "usage" in reply and request.get("stream_options"):
        chunks.append({"choices": [], "usage": reply["usage"]})
    return chunks


def answer(handler):
    request = handler.body
    handler.server.requests.append(request)
    if fault := history_fault(request["messages"]):
        return handler.reply(400, {"error": {"message": fault}})

    step = handler.server.script.pop(0)
    if isinstance(step, int | tuple):
        status, words = (step, "scripted") if isinstance(step, int) else step
        return handler.reply(status, {"error": {"message": words}})
    if isinstance(step, str):
        return handler.reply(200, step, "text/html")
    if not request.get("stream"):
        return handler.reply(200, step)

    chunks = as_chunks(step, request) if isinstance(step, dict) else step
    return handler.reply(200, as_events([*chunks, "[DONE]"]), "text/event-stream")


@contextmanager
def scripted_server():
    """`.script` takes `says(...)`, a list of chunks, a status (and words) or a page."""
    with serving(answer) as server:
        server.script = []
        server.requests = []
        url = f"{server.url}/v1"
        with openai.OpenAI(
            base_url=url, api_key="test", max_retries=0
        ) as server.client:
            yield server
