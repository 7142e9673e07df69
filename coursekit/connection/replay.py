"""The built-in model's transport: replay a recording, or ask the local server."""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

import httpx2
import openai

from coursekit import CoursekitError, notices
from coursekit.connection import recording
from coursekit.connection.explain import RECONNECT
from coursekit.local import models
from coursekit.support.call_ids import replayed_calls

PACKAGED = Path(__file__).with_name("recordings")

REPLAYED = "Replayed from a recording of the built-in model."
WORKING = "The local model answers this live, which can take a minute."
NO_RECORDING = "This request has no recording."
ONLY_REPLAYS = (
    'The provider "recorded" only replays the lessons\' own. Undo your change, or '
    'use connect() with no provider="recorded", here or in your settings.'
)


class NoModelError(CoursekitError, openai.OpenAIError):
    """No recording matches, and no model can generate a reply."""


class BuiltInTransport(httpx2.BaseTransport):
    """Answers for the providers "recorded", "built-in" and "local"."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        if not self.may_replay():
            return answer_live(request)

        file = file_for(request)
        if os.environ.get("COURSEKIT_RECORD"):
            record(file, request)
        if file.is_file():
            return self.replay(file)

        remedy = ONLY_REPLAYS if self.kind == "recorded" else how_to_get_a_model()
        if remedy:
            raise no_recording(remedy)
        return answer_live(request)

    def may_replay(self) -> bool:
        """Whether recordings may answer. They never do in another model's name."""
        if self.kind == "built-in":
            return models.is_built_in()
        return self.kind == "recorded"

    def replay(self, file: Path) -> httpx2.Response:
        notices.notify(REPLAYED)
        # With no live model, the next reply exists only for the recorded results.
        if self.kind == "recorded" or models.obstacle():
            recorded = json.loads(file.read_bytes())
            reply = recorded.get("reply") or recorded["events"]
            replayed_calls.set(frozenset(call_ids(reply)))
        return load(file)


def file_for(request: httpx2.Request, sub_path: str = "") -> Path:
    """Give the place of this request's recording, which may not exist.

    `sub_path` is what a proxy's address has before /v1.
    """
    content = request.read()
    body = None
    if content and "json" in request.headers.get("content-type", ""):
        body = json.loads(content)

    path = request.url.path.removeprefix(sub_path)
    text = json.dumps([path, canonical(body)])
    digest = hashlib.sha256(text.encode()).hexdigest()
    folder = os.environ.get("COURSEKIT_RECORD") or PACKAGED
    return Path(folder, f"{digest[:16]}.json")


def canonical(value: object, *, keep_order: bool = False) -> object:
    """Give the value with its keys sorted, except among a schema's properties.

    The model writes its fields in their order, so that order changes the reply.
    """
    if isinstance(value, list):
        return [canonical(item) for item in value]
    if not isinstance(value, dict):
        return value

    keys = list(value) if keep_order else sorted(value)
    return {key: canonical(value[key], keep_order=key == "properties") for key in keys}


def load(file: Path) -> httpx2.Response:
    """Give the response that a recording holds."""
    recorded = json.loads(file.read_bytes())
    if "events" not in recorded:
        return httpx2.Response(recorded["status"], json=recorded["reply"])

    stream = ""
    for event in recorded["events"]:
        data = event if event == recording.END_OF_STREAM else json.dumps(event)
        stream += f"data: {data}\n\n"
    headers = {"content-type": "text/event-stream"}
    return httpx2.Response(200, headers=headers, text=stream)


def call_ids(part: object) -> Iterator[str]:
    """Give the id of each call in a reply, whole or streamed, on either API."""
    match part:
        case {"type": "function", "id": str(call_id)}:
            yield call_id
        case {"type": "function_call", "call_id": str(call_id)}:
            yield call_id
        case dict():
            yield from call_ids(list(part.values()))
        case list():
            for item in part:
                yield from call_ids(item)


def no_recording(remedy: str) -> NoModelError:
    """Give the error. In a lesson's outdated copy, the first remedy is an update."""
    from coursekit.folder.outdated import explain_missing_recording

    outdated = explain_missing_recording()
    if outdated:
        return NoModelError(f"{NO_RECORDING} {outdated}\n\n{remedy}")
    return NoModelError(f"{NO_RECORDING} {remedy}")


def how_to_get_a_model() -> str:
    """Say what keeps the local model from answering, or give "" if nothing does."""
    obstacle = models.obstacle()
    if not obstacle:
        return ""
    return f"{obstacle} To use a hosted model, add a key in lesson 00. {RECONNECT}"


def answer_live(request: httpx2.Request) -> httpx2.Response:
    """Give the local model's reply."""
    remedy = how_to_get_a_model()
    if remedy:
        raise NoModelError(remedy)

    notices.notify(WORKING)
    try:
        return generate(request)
    except (httpx2.NetworkError, httpx2.RemoteProtocolError):
        # The server died before it replied, and this starts another.
        return generate(request)


def generate(request: httpx2.Request) -> httpx2.Response:
    """Pass a request on to the local server, which is started if need be."""
    from coursekit.local import launch  # It needs processes, which a browser lacks.

    try:
        address, key = launch.ensure_server()
    except CoursekitError as error:  # The SDK lets only its own kind of error through.
        raise NoModelError(str(error)) from error

    forwarded = httpx2.Request(
        request.method,
        address + request.url.raw_path.decode().removeprefix("/v1"),
        headers={"authorization": f"Bearer {key}", "content-type": "application/json"},
        content=request.read(),
        extensions=request.extensions,  # These carry the time-outs.
    )
    return httpx2.HTTPTransport(trust_env=False).handle_request(forwarded)


def record(file: Path, request: httpx2.Request) -> None:
    """See that this request has a recording."""
    if file.is_file():
        file.touch()  # This marks it as used, so that it is not pruned.
        return

    obstacle = models.obstacle()
    if obstacle or not models.is_built_in():
        remedy = obstacle or "Go back to that model."
        raise NoModelError(f"Recordings come only from {models.BUILT_IN}. {remedy}")

    response = generate(request)
    response.request = request
    response.read()
    if not recording.is_worth_keeping(response):
        last_words = response.text[-200:]
        raise NoModelError(f"Not recorded, because the server failed: {last_words}")
    recording.save(file, request, response)
