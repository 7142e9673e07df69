"""The recordings: one JSON file for each request, with the built-in model's reply to it."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import httpx2

PACKAGED = Path(__file__).with_name("recordings")

# What differs between two runs that say the same thing.
_CLOCKS = ("created", "created_at", "completed_at")
_NOISE = ("timings", "system_fingerprint", "cached_tokens")
_ENVELOPES = ("response", "usage", "prompt_tokens_details", "input_tokens_details")


def regenerating() -> bool:
    return bool(os.environ.get("COURSEKIT_RECORD"))


def recordings_folder() -> Path:
    """The package's recordings, or the folder that is being filled with new ones."""
    return Path(os.environ.get("COURSEKIT_RECORD") or PACKAGED)


def file_for(request: httpx2.Request) -> Path:
    """Where the recording of this request is, if there is one."""
    canonical = json.dumps([request.url.path, _canonical(_body(request))])
    return recordings_folder() / f"{hashlib.sha256(canonical.encode()).hexdigest()[:16]}.json"


def load(file: Path) -> httpx2.Response:
    recording = json.loads(file.read_text(encoding="utf-8"))
    if "events" not in recording:
        return httpx2.Response(recording["status"], json=recording["reply"])
    stream = "".join(_event_text(event) for event in recording["events"])
    return httpx2.Response(200, headers={"content-type": "text/event-stream"}, text=stream)


def call_ids(file: Path) -> frozenset[str]:
    """The ids of the calls that a recorded reply makes, on either API."""
    ids = set()

    def note(item: dict[str, Any]) -> dict[str, Any]:
        if item.get("type") in ("function", "function_call"):
            ids.add(item.get("call_id") or item.get("id", ""))
        return item

    recording = json.loads(file.read_bytes())
    json.loads(json.dumps(recording.get("reply") or recording["events"]), object_hook=note)
    return frozenset(ids)


def save(file: Path, request: httpx2.Request, response: httpx2.Response) -> bool:
    """Record a reply, unless it is a passing failure. A 400 is kept: it is the request's fault."""
    response.read()
    if response.status_code not in (200, 400):
        return False
    recording = {
        "path": request.url.path,
        "request": _body(request),
        "status": response.status_code,
    }
    if "text/event-stream" in response.headers.get("content-type", ""):
        lines = response.content.splitlines()
        data = [line[5:].strip().decode() for line in lines if line.startswith(b"data:")]
        events = [text if text == "[DONE]" else _steady(json.loads(text)) for text in data]
        if not events or not _ends_a_stream(events[-1]) or any(map(_is_error, events)):
            return False
        recording["events"] = events
    else:
        recording["reply"] = _steady(response.json())
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(f".{os.getpid()}.tmp")  # Another kernel may be reading the folder.
    text = json.dumps(recording, indent=1, ensure_ascii=False) + "\n"
    draft.write_text(text, encoding="utf-8", newline="\n")
    draft.replace(file)
    return True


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
    if not isinstance(reply, dict):
        return reply
    return {
        key: 0 if key in _CLOCKS else _steady(value) if key in _ENVELOPES else value
        for key, value in reply.items()
        if key not in _NOISE
    }


def _ends_a_stream(event: Any) -> bool:
    return event == "[DONE]" or event.get("type") in ("response.completed", "response.incomplete")


def _is_error(event: Any) -> bool:
    return event != "[DONE]" and bool(event.get("error"))


def _event_text(event: Any) -> str:
    if event == "[DONE]":
        return "data: [DONE]\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
