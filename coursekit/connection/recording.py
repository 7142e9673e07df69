"""Save a reply of the built-in model as a recording."""

import json
import re
from pathlib import Path
from typing import Any

import httpx2

END_OF_STREAM = "[DONE]"


def is_worth_keeping(response: httpx2.Response) -> bool:
    """Whether this is a whole reply, or a 400, which is the request's own fault."""
    if response.status_code not in (200, 400):
        return False
    events = events_of(response)
    if not events:
        return True
    return '"error": {' not in response.text and bool(
        re.search("DONE|complete", str(events[-1]))
    )


def save(file: Path, request: httpx2.Request, response: httpx2.Response) -> None:
    """Write the request's path and body, and the reply. Headers are left out."""
    recording = {
        "path": request.url.path,
        "request": json.loads(request.content),
        "status": response.status_code,
    }
    events = events_of(response)
    if events:
        recording["events"] = events
    else:
        recording["reply"] = response.json()

    text = json.dumps(recording, indent=1, ensure_ascii=False)
    file.write_bytes(f"{text}\n".encode())


def events_of(response: httpx2.Response) -> list[Any]:
    """Give a streamed reply's events. Any other reply has none."""
    events = []
    for line in response.text.split("\n"):
        if line.startswith("data: "):
            data = line.removeprefix("data: ")
            events.append(data if data == END_OF_STREAM else json.loads(data))
    return events
