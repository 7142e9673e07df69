"""A scripted Chat Completions server, which refuses what strict servers do."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import openai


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


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        if fault := history_fault(request["messages"]):
            return self.send(
                400, "application/json", json.dumps({"error": {"message": fault}})
            )
        step = self.server.script.pop(0)
        if isinstance(step, int | tuple):
            status, words = (step, "scripted") if isinstance(step, int) else step
            return self.send(
                status, "application/json", json.dumps({"error": {"message": words}})
            )
        if isinstance(step, str):
            return self.send(200, "text/html", step)
        if not request.get("stream"):
            return self.send(200, "application/json", json.dumps(step))
        if isinstance(step, dict):
            message, reason = (
                step["choices"][0]["message"],
                step["choices"][0]["finish_reason"],
            )
            calls = [
                item | {"index": i}
                for i, item in enumerate(message["tool_calls"] or [])
            ]
            counted = "usage" in step and request.get("stream_options")
            last = [{"choices": [], "usage": step["usage"]}] if counted else []
            step = [
                chunk(**message | {"tool_calls": None}),
                chunk(*calls),
                chunk(finish=reason),
            ]
            step += last
        events = [*map(json.dumps, step), "[DONE]"]
        return self.send(
            200, "text/event-stream", "".join(f"data: {e}\n\n" for e in events)
        )

    def send(self, status, content_type, text):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


@contextmanager
def scripted_server():
    """`.script` takes `says(...)`, a list of chunks, a status (and words) or a page."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.requests = [], []
        url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            with openai.OpenAI(
                base_url=url, api_key="test", max_retries=0
            ) as server.client:
                yield server
        finally:
            server.shutdown()
