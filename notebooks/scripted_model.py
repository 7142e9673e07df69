"""Lesson 13's stand-in for a model, for a learner who has no live one. It understands nothing.

It calls the tool whose name shares the most words with the question, and gives it the question's
last word. Then it repeats the result.
"""

import json
import re
from contextlib import suppress
from functools import partial

import httpx2
from openai import OpenAI

from coursekit import connect
from coursekit.connection.replay import NoModelError
from coursekit.local.models import obstacle
from coursekit.notices import notify

NOTICE = "A scripted model answers, since you have no live one. It does not read descriptions."


def connect_or_script():
    """`connect()`. With no live model, the script answers whatever the recordings cannot."""
    client, model = connect()
    if client.provider.kind == "recorded" or (client.provider.is_local and obstacle()):
        http_client = httpx2.Client(transport=httpx2.MockTransport(partial(respond, client)))
        return OpenAI(api_key="scripted", http_client=http_client, max_retries=0), model
    return client, model


def respond(recordings, request):
    body = json.loads(request.content)
    with suppress(NoModelError):
        replay = recordings.post("/chat/completions", body=body, cast_to=httpx2.Response)
        return httpx2.Response(200, headers=replay.headers, content=replay.content)
    message = reply_to(body["messages"], [tool["function"] for tool in body.get("tools", [])])
    choice = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
    if body.get("stream"):
        chunk = json.dumps({"choices": [choice | {"delta": message}]})
        return httpx2.Response(200, text=f"data: {chunk}\n\ndata: [DONE]\n\n")
    return httpx2.Response(200, json={"choices": [choice | {"message": message}]})


def reply_to(messages, tools):
    if messages[-1]["role"] == "tool":
        return says(f"The tool's result was {messages[-1]['content']}")
    notify(NOTICE)
    words = re.findall(r"\w+", messages[-1]["content"])
    tool = max(tools, key=partial(shared_words, words), default=None)
    if not tool or not shared_words(words, tool):
        names = ", ".join(tool["name"] for tool in tools)
        return says(f"Use a word from a tool's name ({names}), and end with the value to give it.")
    function = {"name": tool["name"], "arguments": json.dumps(arguments_for(tool, words))}
    call = {"index": 0, "id": f"scripted_{len(messages)}", "type": "function", "function": function}
    return {"role": "assistant", "tool_calls": [call]}


def shared_words(words, tool):
    in_name = {tool["name"].lower(), *tool["name"].lower().split("_")}
    return len(in_name & {word.lower() for word in words})


def arguments_for(tool, words):
    """The last words, one for each required parameter."""
    schema = tool.get("parameters", {})
    names, arguments = schema.get("required", []), {}
    for name, word in zip(names, words[-len(names) :], strict=False):
        is_number = schema["properties"][name].get("type") in ("integer", "number")
        arguments[name] = int(word) if is_number and word.isdecimal() else word
    return arguments


def says(text):
    return {"role": "assistant", "content": f"(Scripted model) {text}"}
