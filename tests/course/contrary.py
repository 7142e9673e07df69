"""A model that does what the lessons do not expect, for the loopback server."""

import json

from coursekit.local.translate import read
from coursekit.support.protocol import Refusal
from tests.connection.fakes import events, send

HABITS = ["no call", "two calls", "fenced JSON", "null content", "no forced call"]
RECORD = (
    '{"name": "Ana", "major": "art", "school": "Lakeside", "grades": "A", "club": null}'
)


def contrary(habit):
    def reply(handler):
        body = handler.server.seen[-1].body
        respond = response_for(habit, handler.path, body)
        return respond(handler)

    return reply


def response_for(habit, path, body):
    try:
        request = read(path, json.dumps(body).encode())  # as strict as OpenAI
    except Refusal as refusal:
        return send(400, refusal.body)

    is_forced = body.get("tool_choice") not in (None, "auto", "none")
    if habit == "no forced call" and is_forced:
        return send(400, {"error": "tool_choice cannot force a call here."})

    message = message_for(habit, request)
    reason = "tool_calls" if "tool_calls" in message else "stop"
    if body.get("stream"):
        choice = {"index": 0, "delta": message, "finish_reason": reason}
        return events({"choices": []}, {"choices": [choice]}, "[DONE]")
    return send(200, {"choices": [{"message": message, "finish_reason": reason}]})


def message_for(habit, request):
    can_call = "tools" in request and request["messages"][-1]["role"] == "user"
    if habit == "two calls" and can_call:
        tools = request["tools"]
        calls = [call(0, tools[0]["function"]), call(1, tools[-1]["function"])]
        return {"role": "assistant", "content": "Let me look.", "tool_calls": calls}

    texts = {"fenced JSON": f"```json\n{RECORD}\n```", "null content": None}
    return {"role": "assistant", "content": texts.get(habit, "I would rather not.")}


def call(index, function):
    required = function["parameters"].get("required", [])
    arguments = json.dumps(dict.fromkeys(required, "Azure"))
    return {
        "index": index,
        "id": f"call_{index}",
        "type": "function",
        "function": {"name": function["name"], "arguments": arguments},
    }
