"""The built-in model's transport: replay a request's recording, or ask the local server."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx2
import openai

from coursekit import CoursekitError, notices
from coursekit.local import models
from coursekit.support.call_ids import replayed_calls

PACKAGED = Path(__file__).with_name("recordings")
CALL_ID = re.compile(r'"(?:call_)?id": ?"([^"]+)"')
REPLAYED = "Replayed from a recording of the built-in model."
WORKING = "The local model answers this live, which can take a minute."
RECONNECT = (
    "Then run connect() again, and in a notebook each cell after it down to this one."
)
ONLY_REPLAYS = (
    'This request has no recording, and the provider "recorded" only replays the lessons\' own. '
    'Undo your change, or use connect() with no provider="recorded", here or in your settings.'
)


class NoModelError(CoursekitError, openai.OpenAIError):
    """No recording matches, and no model can generate a reply."""


class BuiltInTransport(httpx2.BaseTransport):
    def __init__(self, kind: str) -> None:
        self.kind = kind

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        file, only_replays = file_for(request), self.kind == "recorded"
        replays = only_replays or (self.kind != "local" and models.is_built_in())
        if replays and os.environ.get("COURSEKIT_RECORD"):
            record(file, request)
        if replays and file.is_file():
            notices.notify(REPLAYED)
            has_calls = '"arguments":' in (response := load(file)).text
            if has_calls and (only_replays or models.obstacle()):
                replayed_calls.set(frozenset(CALL_ID.findall(response.text)))
            return response
        if only_replays:
            raise NoModelError(ONLY_REPLAYS)
        if cause := models.obstacle():
            miss = "This request has no recording. " if replays else ""
            raise NoModelError(f"{miss}{cause} Or add a key in lesson 00. {RECONNECT}")
        notices.notify(WORKING)
        with suppress(httpx2.NetworkError, httpx2.RemoteProtocolError):
            return generate(request)
        return generate(
            request
        )  # The server died before it replied, and this starts another.


def generate(request: httpx2.Request) -> httpx2.Response:
    from coursekit.local import launch  # It needs processes, which a browser lacks.

    try:
        address, key = launch.ensure_server()
    except CoursekitError as error:  # The SDK lets only its own kind of error through.
        raise NoModelError(str(error)) from error
    url = address + request.url.raw_path.decode().removeprefix("/v1")
    headers = {"authorization": f"Bearer {key}", "content-type": "application/json"}
    forwarded = httpx2.Request(
        request.method, url, headers=headers, content=request.content
    )
    forwarded.extensions = request.extensions  # These carry the time-outs.
    return httpx2.HTTPTransport(trust_env=False).handle_request(forwarded)


def file_for(request: httpx2.Request) -> Path:
    is_json = "json" in request.headers.get("content-type", "")
    body = json.loads(request.read()) if is_json and request.read() else None
    name = hashlib.sha256(
        json.dumps([request.url.path, canonical(body)]).encode()
    ).hexdigest()
    return Path(os.environ.get("COURSEKIT_RECORD") or PACKAGED, f"{name[:16]}.json")


def canonical(value: Any, keep_order: bool = False) -> Any:
    """Sort keys, but not a schema's properties: the model writes its fields in their order."""
    if isinstance(value, dict):
        keys = list(value) if keep_order else sorted(value)
        return {key: canonical(value[key], key == "properties") for key in keys}
    return [canonical(item) for item in value] if isinstance(value, list) else value


def load(file: Path) -> httpx2.Response:
    if "events" not in (recording := json.loads(file.read_bytes())):
        return httpx2.Response(recording["status"], json=recording["reply"])
    data = [
        event if event == "[DONE]" else json.dumps(event)
        for event in recording["events"]
    ]
    stream = "".join(f"data: {text}\n\n" for text in data)
    return httpx2.Response(
        200, headers={"content-type": "text/event-stream"}, text=stream
    )


def record(file: Path, request: httpx2.Request) -> None:
    """Save the model's reply, or its 400. A file that is there is touched, to show it is used."""
    if file.is_file():
        file.touch()
        return
    if models.obstacle() or not models.is_built_in():
        raise NoModelError(
            f"Recordings come only from {models.BUILT_IN}. {models.INSTALL}"
        )
    text = (response := generate(request)).read().decode()
    data = [
        line.removeprefix("data: ")
        for line in text.split("\n")
        if line.startswith("data: ")
    ]
    events = [event if event == "[DONE]" else json.loads(event) for event in data]
    is_broken = data and (
        '"error": {' in text or not re.search(r"DONE|complete", data[-1])
    )
    if response.status_code not in (200, 400) or is_broken:
        raise NoModelError(f"Not recorded, because the server failed: {text[-200:]}")
    asked = {"path": request.url.path, "request": json.loads(request.content)}
    reply = {"events": events} if events else {"reply": json.loads(text)}
    recording = asked | {"status": response.status_code} | reply
    file.write_bytes(
        json.dumps(recording, indent=1, ensure_ascii=False).encode() + b"\n"
    )
