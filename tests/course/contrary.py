"""A model that does what the lessons do not expect, as a reply for the loopback server."""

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
        try:
            request = read(
                handler.path, json.dumps(body).encode()
            )  # as strict as OpenAI
        except Refusal as refusal:
            return send(400, refusal.body)(handler)
        if habit == "no forced call" and body.get("tool_choice") not in (
            None,
            "auto",
            "none",
        ):
            return send(400, {"error": "tool_choice cannot force a call here."})(
                handler
            )
        message = message_for(habit, request)
        reason = "tool_calls" if "tool_calls" in message else "stop"
        if body.get("stream"):
            delta = {
                "choices": [{"index": 0, "delta": message, "finish_reason": reason}]
            }
            return events({"choices": []}, delta, "[DONE]")(handler)
        return send(200, {"choices": [{"message": message, "finish_reason": reason}]})(
            handler
        )

    return reply


def message_for(habit, request):
    if (
        habit == "two calls"
        and "tools" in request
        and request["messages"][-1]["role"] == "user"
    ):
        functions = [request["tools"][0]["function"], request["tools"][-1]["function"]]
        calls = [call(n, function) for n, function in enumerate(functions)]
        return {"role": "assistant", "content": "Let me look.", "tool_calls": calls}
    texts = {"fenced JSON": f"```json\n{RECORD}\n```", "null content": None}
    return {"role": "assistant", "content": texts.get(habit, "I would rather not.")}


def call(index, function):
    arguments = json.dumps(
        dict.fromkeys(function["parameters"].get("required", []), "Azure")
    )
    asked = {"name": function["name"], "arguments": arguments}
    return {
        "index": index,
        "id": f"call_{index}",
        "type": "function",
        "function": asked,
    }
