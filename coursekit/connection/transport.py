"""The HTTP transport of the built-in model: replay a recording, or ask the local server."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from pathlib import Path

import httpx2
import openai

from coursekit.connection import replay
from coursekit.errors import CoursekitError
from coursekit.notices import notify
from coursekit.recorded_calls import awaited

PATIENCE = 3.0  # seconds of silence before the learner is told that the model is working
REPLAYED = "Replayed from a recording of the built-in model."
WORKING = "The model is working on this computer. This can take a minute."


class NoModelError(CoursekitError, openai.OpenAIError):
    """No recording matches, and no model can generate a reply."""


class BuiltInTransport(httpx2.BaseTransport):
    """Answers for the providers "built-in", "local" and "recorded"."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        # A bare transport knows no proxy. With no idle connections, none can go stale.
        limits = httpx2.Limits(max_keepalive_connections=0)
        self.network = httpx2.HTTPTransport(trust_env=False, limits=limits)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        file = replay.file_for(request)
        awaited.set(frozenset())
        if self._may_replay() and file.is_file():
            if self._only_replays():
                awaited.set(replay.call_ids(file))
            return _replay(file)
        if self.kind != "local" and replay.regenerating():
            _require_built_in_model()
            response = self._generate(request)
            return _replay(file) if replay.save(file, request, response) else response
        self._require_a_model()
        with _notice_if_slow():
            return self._generate(request)

    def close(self) -> None:
        self.network.close()

    def _may_replay(self) -> bool:
        if self.kind != "built-in":
            return self.kind == "recorded"
        from coursekit.local import models

        return models.current().is_built_in

    def _only_replays(self) -> bool:
        from coursekit.local import models

        return self.kind == "recorded" or models.obstacle() is not None

    def _require_a_model(self) -> None:
        if self.kind == "recorded":
            raise NoModelError(
                'This request has no recording, and the provider "recorded" only replays the '
                "lessons' own requests. Undo your change, or ask a live model: use connect() "
                'with no provider="recorded", and no COURSEKIT_PROVIDER=recorded in your settings.'
            )
        from coursekit.local import models

        if obstacle := models.obstacle():
            cause = "This request has no recording. " if self._may_replay() else ""
            raise NoModelError(
                f"{cause}{obstacle} To use a hosted model instead, add a key as lesson 00 shows "
                "and run connect() again."
            )

    def _generate(self, request: httpx2.Request) -> httpx2.Response:
        try:
            return self._send(request)
        except (httpx2.NetworkError, httpx2.RemoteProtocolError):
            return self._send(request)  # The server died before it replied; this starts another.

    def _send(self, request: httpx2.Request) -> httpx2.Response:
        from coursekit.local import launch

        try:
            server = launch.ensure_server()
        except CoursekitError as error:
            raise NoModelError(str(error)) from error
        forwarded = httpx2.Request(
            request.method,
            server.url + request.url.raw_path.decode().removeprefix("/v1"),
            headers={"authorization": f"Bearer {server.key}", "content-type": "application/json"},
            content=request.content,
            extensions=request.extensions,  # These carry the time-outs.
        )
        response = self.network.handle_request(forwarded)
        return httpx2.Response(
            response.status_code, headers=response.headers, stream=_Begun(response)
        )


class _Begun(httpx2.SyncByteStream):
    """A body whose first bytes have come. Headers alone are no reply: a stream's come at once."""

    def __init__(self, response: httpx2.Response) -> None:
        self.response = response
        self.rest = response.iter_raw()
        self.first = next(self.rest, b"")

    def __iter__(self) -> Iterator[bytes]:
        yield self.first
        yield from self.rest

    def close(self) -> None:
        self.response.close()


def _replay(file: Path) -> httpx2.Response:
    if replay.regenerating():
        file.touch()  # Marks it as used, so that the others can be pruned.
    notify(REPLAYED)
    return replay.load(file)


def _require_built_in_model() -> None:
    from coursekit.local import models

    if not models.current().is_built_in:
        raise NoModelError(
            f"Recordings come only from {models.BUILT_IN}, and the chosen model is "
            f"{models.current().name}. Go back to the built-in model first."
        )


@contextmanager
def _notice_if_slow() -> Iterator[None]:
    # The timer's thread needs this context to find a widget that is collecting notices.
    timer = threading.Timer(PATIENCE, copy_context().run, [notify, WORKING])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
