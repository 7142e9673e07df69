"""Save a reply as a recording."""

import json
from pathlib import Path
from typing import Any

import httpx2

END_OF_STREAM = "[DONE]"
LAST_EVENTS = ("response.completed", "response.incomplete")  # on the Responses API

# What differs between two runs in which the model says the same.
CLOCKS = ("created", "created_at", "completed_at")
NOISE = ("timings", "system_fingerprint", "cached_tokens")
# The parts of a reply that can hold those. The model's own words are in none of them.
ENVELOPES = ("response", "usage", "prompt_tokens_details", "input_tokens_details")


def is_worth_keeping(response: httpx2.Response) -> bool:
    """Whether this is a whole reply, or a 400, which is the request's own fault."""
    if response.status_code not in (200, 400):
        return False

    try:
        parts = parts_of(response)
    except ValueError:  # a web page, or half an event
        return False

    if response.status_code == 400:
        return True
    if not parts or any(is_error(part) for part in parts):
        return False
    if not is_stream(response):
        return True
    return parts[-1] == END_OF_STREAM or parts[-1].get("type") in LAST_EVENTS


def save(
    file: Path,
    request: httpx2.Request,
    response: httpx2.Response,
    *,
    keep_clocks: bool = False,
) -> None:
    """Write the request's path and body, and the reply. Headers are left out."""
    parts = parts_of(response)
    if not keep_clocks:
        parts = [without_clocks(part) for part in parts]

    recording = {
        "path": request.url.path,
        "request": json.loads(request.content),
        "status": response.status_code,
    }
    if is_stream(response):
        recording["events"] = parts
    else:
        recording["reply"] = parts[0]

    # By way of a draft, so that an interruption leaves no half of a recording.
    text = json.dumps(recording, indent=1, ensure_ascii=False)
    draft = file.with_suffix(".draft")
    draft.write_bytes(f"{text}\n".encode())
    draft.replace(file)


def without_clocks(reply: object) -> object:
    """Give a reply or an event with its clocks at 0, and with no timings."""
    if not isinstance(reply, dict):
        return reply

    steady: dict[str, object] = {}
    for name, value in reply.items():
        if name in CLOCKS:
            steady[name] = 0
        elif name in ENVELOPES:
            steady[name] = without_clocks(value)
        elif name not in NOISE:
            steady[name] = value
    return steady


def is_stream(response: httpx2.Response) -> bool:
    return "text/event-stream" in response.headers.get("content-type", "")


def parts_of(response: httpx2.Response) -> list[Any]:
    """Give a whole reply alone, or a stream's events with the `[DONE]` that ends it."""
    if not is_stream(response):
        return [response.json()]

    events = []
    for event in httpx2.EventSource(response):
        data = event.data.strip()
        if data:  # An empty event only keeps the connection alive.
            events.append(data if data == END_OF_STREAM else json.loads(data))
    return events


def is_error(event: object) -> bool:
    return isinstance(event, dict) and bool(event.get("error"))
