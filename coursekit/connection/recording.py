"""Save a reply of the built-in model as a recording."""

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
    if not is_stream(response):
        return True

    events = events_of(response)
    if not events or any(is_error(event) for event in events):
        return False
    return events[-1] == END_OF_STREAM or events[-1].get("type") in LAST_EVENTS


def save(file: Path, request: httpx2.Request, response: httpx2.Response) -> None:
    """Write the request's path and body, and the reply. Headers are left out."""
    recording = {
        "path": request.url.path,
        "request": json.loads(request.content),
        "status": response.status_code,
    }
    if is_stream(response):
        recording["events"] = [without_clocks(event) for event in events_of(response)]
    else:
        recording["reply"] = without_clocks(response.json())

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


def events_of(response: httpx2.Response) -> list[Any]:
    """Give a stream's events: each a dict, or the `[DONE]` that ends them."""
    events = []
    for line in response.text.split("\n"):
        if line.startswith("data: "):
            data = line.removeprefix("data: ")
            events.append(data if data == END_OF_STREAM else json.loads(data))
    return events


def is_error(event: object) -> bool:
    return isinstance(event, dict) and bool(event.get("error"))
