"""The built-in model's transport: replay a request's recording, or ask the local server."""

import hashlib
import json
import os
from functools import cache
from pathlib import Path
from typing import Any

import httpx2
import openai

from coursekit.connection.explain import reconnect
from coursekit.connection.providers import obstacle
from coursekit.errors import CoursekitError
from coursekit.files import write_whole
from coursekit.local import models
from coursekit.notices import notify
from coursekit.recorded_calls import awaited

PACKAGED = Path(__file__).with_name("recordings")
REPLAYED = "Replayed from a recording of the built-in model."
WORKING = "The local model answers this live, which can take a minute."
ONLY_REPLAYS = (
    'This request has no recording, and the provider "recorded" only replays the '
    "lessons' own requests. Undo your change, or ask a live model: use connect() "
    'with no provider="recorded", and no COURSEKIT_PROVIDER=recorded in your settings.'
)
CLOCKS = ("created", "created_at", "completed_at")
NOISE = ("timings", "system_fingerprint", "cached_tokens")
ENVELOPES = ("response", "usage", "prompt_tokens_details", "input_tokens_details")


class NoModelError(CoursekitError, openai.OpenAIError):
    """No recording matches, and no model can generate a reply."""


class BuiltInTransport(httpx2.BaseTransport):
    def __init__(self, kind: str) -> None:
        self.kind = kind

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        file = file_for(request)
        replays = self.kind == "recorded" or (self.kind != "local" and models.current().is_built_in)
        if replays and os.environ.get("COURSEKIT_RECORD"):
            if not file.is_file() and (failure := _record(file, request)):
                return failure
            file.touch()  # Marks it as used, so that the others can be pruned.
        if replays and file.is_file():
            if self.kind == "recorded" or obstacle():
                recorded = json.loads(file.read_bytes())
                awaited.set(frozenset(_call_ids(recorded.get("reply") or recorded["events"])))
            notify(REPLAYED)
            return load(file)
        if self.kind == "recorded":
            raise NoModelError(ONLY_REPLAYS)
        if cause := obstacle():
            miss = "This request has no recording. " if replays else ""
            remedy = f"To use a hosted model instead, add a key in lesson 00. {reconnect()}"
            raise NoModelError(f"{miss}{cause} {remedy}")
        notify(WORKING)
        try:
            return _generate(request)
        except (httpx2.NetworkError, httpx2.RemoteProtocolError):
            return _generate(request)  # The server died before it replied; this starts another.


def _generate(request: httpx2.Request) -> httpx2.Response:
    from coursekit.local import launch  # It needs processes, which a browser lacks.

    try:
        server = launch.ensure_server()
    except CoursekitError as error:
        raise NoModelError(str(error)) from error
    url = server.url + request.url.raw_path.decode().removeprefix("/v1")
    headers = {"authorization": f"Bearer {server.key}", "content-type": "application/json"}
    forwarded = httpx2.Request(request.method, url, headers=headers, content=request.content)
    forwarded.extensions = request.extensions  # These carry the time-outs.
    return _network().handle_request(forwarded)


@cache
def _network() -> httpx2.HTTPTransport:
    """A bare transport knows no proxy. With no idle connections, none can go stale."""
    return httpx2.HTTPTransport(trust_env=False, limits=httpx2.Limits(max_keepalive_connections=0))


def recordings_folder() -> Path:
    """The package's recordings, or the folder that is being filled with new ones."""
    return Path(os.environ.get("COURSEKIT_RECORD") or PACKAGED)


def file_for(request: httpx2.Request) -> Path:
    """Where the recording of this request is, if there is one."""
    canonical = json.dumps([request.url.path, _canonical(_body(request))])
    return recordings_folder() / f"{hashlib.sha256(canonical.encode()).hexdigest()[:16]}.json"


def load(file: Path) -> httpx2.Response:
    recording = json.loads(file.read_bytes())
    if "events" not in recording:
        return httpx2.Response(recording["status"], json=recording["reply"])
    data = [event if event == "[DONE]" else json.dumps(event) for event in recording["events"]]
    stream = "".join(f"data: {text}\n\n" for text in data)
    return httpx2.Response(200, headers={"content-type": "text/event-stream"}, text=stream)


def _call_ids(part: Any) -> list[str]:
    """The ids of the calls anywhere in a reply, on either API."""
    if isinstance(part, dict) and part.get("type") in ("function", "function_call"):
        return [part.get("call_id") or part.get("id", "")]
    inside = part.values() if isinstance(part, dict) else part if isinstance(part, list) else []
    return [call_id for item in inside for call_id in _call_ids(item)]


def _record(file: Path, request: httpx2.Request) -> httpx2.Response | None:
    """Save the model's reply, or return a passing failure. A 400 is the request's own fault."""
    if not models.current().is_built_in:
        raise NoModelError(f"Recordings come only from {models.BUILT_IN}. Go back to that model.")
    response = _generate(request)
    lines, status = response.read().splitlines(), response.status_code
    recording = {"path": request.url.path, "request": _body(request), "status": status}
    if status not in (200, 400):
        return response
    if "text/event-stream" in response.headers.get("content-type", ""):
        data = [line[5:].strip().decode() for line in lines if line.startswith(b"data:")]
        recording["events"] = [t if t == "[DONE]" else _steady(json.loads(t)) for t in data]
        if not _is_whole(recording["events"]):
            return response
    else:
        recording["reply"] = _steady(response.json())
    write_whole(file, json.dumps(recording, indent=1, ensure_ascii=False).encode() + b"\n")
    return None


def _is_whole(events: list[Any]) -> bool:
    kinds = [e if e == "[DONE]" else "error" if e.get("error") else e.get("type") for e in events]
    ends = (["[DONE]"], ["response.completed"], ["response.incomplete"])
    return kinds[-1:] in ends and "error" not in kinds


def _body(request: httpx2.Request) -> Any:
    content = request.read()
    is_json = content and "json" in request.headers.get("content-type", "")
    return json.loads(content) if is_json else content.hex()


def _canonical(value: Any, keep_order: bool = False) -> Any:
    """Sort keys, but not a schema's properties: the model writes its fields in their order."""
    if isinstance(value, dict):
        keys = list(value) if keep_order else sorted(value)
        return {key: _canonical(value[key], key == "properties") for key in keys}
    return [_canonical(item) for item in value] if isinstance(value, list) else value


def _steady(reply: Any) -> Any:
    """Without what differs between two runs that say the same thing."""
    if not isinstance(reply, dict):
        return reply
    return {
        key: 0 if key in CLOCKS else _steady(value) if key in ENVELOPES else value
        for key, value in reply.items()
        if key not in NOISE
    }
