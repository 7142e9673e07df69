"""Stand-ins for Claude's and Gemini's own APIs, with their rules on a round trip.

Each asks for two calls in one signed reply, and then answers with the results that it
was sent. The words of a refusal are ours.
"""

import base64
import re

SUMS = {"first": "487 * 913", "second": "2^20"}  # by the call's id

CLAUDE_REPLY = [
    {"type": "thinking", "thinking": "", "signature": "c2lnbmVk+/8="},
    {"type": "redacted_thinking", "data": "aGlkZGVu"},
    {"type": "text", "text": "I will work both out."},
    *(
        {
            "type": "tool_use",
            "id": call_id,
            "name": "calculator",
            "input": {"expression": expression},
        }
        for call_id, expression in SUMS.items()
    ),
]
GEMINI_CALLS = [
    {"id": call_id, "name": "calculator", "args": {"expression": expression}}
    for call_id, expression in SUMS.items()
]
GEMINI_SIGNATURE = b"\xfb\xff\xfe signed"


class Refused(Exception):
    """A request that the vendor would answer with status 400."""


def require(condition, fault):
    if not condition:
        raise Refused(fault)


def answer(handler):
    handler.server.requests.append(handler.body)
    try:
        if handler.path == "/v1/messages":
            reply = claude(handler.body, handler.headers, handler.server.requests[0])
        else:
            route = r"/v1(beta)?/models/[\w.-]+:generateContent"
            require(re.fullmatch(route, handler.path), "no such path")
            reply = gemini(handler.body, handler.headers)
    except Refused as fault:
        return handler.reply(400, {"error": {"code": 400, "message": str(fault)}})
    return handler.reply(200, reply)


def claude(body, headers, first_request):
    require(headers["x-api-key"] or headers["authorization"], "no key")
    require(headers["anthropic-version"], "no version")
    require("max_tokens" in body, "no max_tokens")
    for tool in body["tools"]:
        require(tool.get("input_schema", {}).get("type") == "object", "no schema")

    question, *later = body["messages"]
    if not later:
        return claude_says(CLAUDE_REPLY, "tool_use")

    reply, *after = later
    require(reply["role"] == "assistant", "results without their calls")
    require(reply["content"] == CLAUDE_REPLY, "the signed reply was changed")
    signed_for = {**first_request, "max_tokens": body["max_tokens"]}
    require({**body, "messages": [question]} == signed_for, "a changed conversation")

    require(after and after[0]["role"] == "user", "calls without their results")
    results = after[0]["content"][: len(SUMS)]  # They stand ahead of any text.
    ids = {block.get("tool_use_id") for block in results}
    require(ids == set(SUMS), "not every result is in the next message")
    for block in results:
        require(block["type"] == "tool_result", "a result of another type")
        require(isinstance(block["content"], str | list), "a result that is not text")

    text = " and ".join(block["content"] for block in results)
    thinking = {"type": "thinking", "thinking": "Done.", "signature": "YWdhaW4="}
    return claude_says([thinking, {"type": "text", "text": text}], "end_turn")


def claude_says(content, stop_reason):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
        "content": content,
        "stop_reason": stop_reason,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def gemini(body, headers):
    require(headers["x-goog-api-key"], "no key")
    for declaration in body["tools"][0]["functionDeclarations"]:
        # Google's JSON takes a field's name in either spelling.
        forms = {"parameters", "parametersJsonSchema", "parameters_json_schema"}
        require(len(forms & set(declaration)) == 1, "no schema, or two")

    _question, *later = body["contents"]
    if not later:
        parts = [{"functionCall": call} for call in GEMINI_CALLS]
        parts[0]["thoughtSignature"] = base64.b64encode(GEMINI_SIGNATURE).decode()
        return gemini_says(parts)

    reply, *after = later
    require(reply["role"] == "model", "results without their calls")
    calls = [part.get("functionCall") for part in reply["parts"]]
    require(calls == GEMINI_CALLS, "the calls are not in one message")
    # It takes either alphabet of base64 too, and this function reads both.
    signature = base64.urlsafe_b64decode(reply["parts"][0].get("thoughtSignature", ""))
    require(signature == GEMINI_SIGNATURE, "the signed reply was changed")

    require(after and after[0]["role"] == "user", "calls without their results")
    results = [part["functionResponse"] for part in after[0]["parts"]]
    require(len(results) == len(calls), "not every result is in the next message")
    for call, result in zip(calls, results, strict=True):
        require(result.get("id") == call["id"], "a result without its call's id")
        require(result["name"] == call["name"], "a result without its call's name")

    text = " and ".join(str(result["response"]["output"]) for result in results)
    return gemini_says([{"text": text}])


def gemini_says(parts):
    content = {"role": "model", "parts": parts}
    return {"candidates": [{"content": content, "finishReason": "STOP"}]}
