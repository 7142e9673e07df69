"""Pass a provider's reply on, whole or streamed, and find its count of tokens."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeGuard

import httpx2

from classroom.room.relay.asking import Question
from classroom.room.relay.failures import Failures
from classroom.room.relay.fields import CHAT
from coursekit.support.data import Json

EVENT_STREAM = "text/event-stream"
END_OF_STREAM = "[DONE]"
CLOSING_EVENTS = ("response.completed", "response.incomplete", "response.failed")
LARGEST_COUNT = 10**9  # Anything more is no count, but a fault.


@dataclass
class Reply:
    """One reply on its way to a learner. It calls `settle` with its count, or None."""

    question: Question
    model: str
    failures: Failures
    settle: Callable[[int | None], None]
    has_finished: bool = False
    tokens: int | None = None

    def whole(self, response: httpx2.Response) -> str:
        """Give the JSON text of a reply that is not streamed."""
        try:
            reply = parse_object(response.read())
        except (httpx2.HTTPError, ValueError) as error:
            raise self.failures.failed(f"Its reply cannot be read: {error}") from None

        self.settle(count_in(reply))
        return self.for_learner(reply)

    def events(self, response: httpx2.Response) -> Iterator[str]:
        """Give each event of a stream as soon as it has come."""
        response.headers["content-type"] = EVENT_STREAM  # Not every server says so.
        try:
            for event in httpx2.EventSource(response):
                if event.data.startswith(END_OF_STREAM):
                    self.settle(self.tokens)
                    yield f"data: {END_OF_STREAM}\n\n"
                    return
                if event.data.strip():
                    yield from self.passed_on(parse_object(event.data))
        except (httpx2.HTTPError, ValueError) as error:
            refusal = self.failures.failed(f"Its stream broke: {error}")
            yield f"data: {json.dumps({'error': refusal.error})}\n\n"
        finally:
            self.settle(self.tokens)

    def passed_on(self, event: Json) -> Iterator[str]:
        if self.question.path == CHAT:
            return self.chat_chunk(event)
        return self.responses_event(event)

    def chat_chunk(self, chunk: Json) -> Iterator[str]:
        """Note a chunk's count, and give the chunk as the learner asked for it."""
        choices = objects_in(chunk.get("choices"))
        if any(choice.get("finish_reason") for choice in choices):
            self.has_finished = True
        # Some servers count as they go, and a count from halfway would be too low.
        if self.has_finished:
            self.tokens = count_in(chunk) or self.tokens

        if not self.question.asks_for_usage:
            usage = chunk.pop("usage", None)
            # Code that reads `chunk.choices[0]` would fail on the chunk that we added.
            if usage and not choices and not chunk.get("error"):
                return
        yield f"data: {self.for_learner(chunk)}\n\n"

    def responses_event(self, event: Json) -> Iterator[str]:
        """Settle if this event closes the reply, and give it."""
        kind = event.get("type")
        if kind in CLOSING_EVENTS:
            self.settle(count_in(event.get("response")))
        if kind == "error" and not event.get("error"):  # The event is itself the error.
            error = self.failures.error_in_reply(event)
            number = event.get("sequence_number")
            event = {**error, "type": "error", "sequence_number": number}

        name = f"event: {kind}\n" if str(kind).isprintable() and kind else ""
        yield f"{name}data: {self.for_learner(event)}\n\n"

    def for_learner(self, reply: Json) -> str:
        """Give a reply or an event as JSON, with nothing of the teacher's in it."""
        inner = [
            *objects_in([reply.get("response")]),
            *objects_in(reply.get("choices")),
        ]
        for part in (reply, *inner):
            if part.get("error"):
                part["error"] = self.failures.error_in_reply(part["error"])
            if part.get("model"):  # llama.cpp and vLLM give the path of its file.
                part["model"] = self.model
        return self.failures.without_key(json.dumps(reply))


def parse_object(text: str | bytes) -> Json:
    value = json.loads(text)
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    return value


def objects_in(items: object) -> list[Json]:
    """Give the objects in what should be a list of them."""
    if not isinstance(items, list):
        return []
    return [item for item in items if isinstance(item, dict)]


def count_in(reply: Any) -> int | None:
    """Give all the tokens that a reply reports, or None if it has no whole count."""
    usage = reply.get("usage") if isinstance(reply, dict) else None
    if not isinstance(usage, dict):
        return None

    read = usage.get("prompt_tokens", usage.get("input_tokens"))
    written = usage.get("completion_tokens", usage.get("output_tokens"))
    total = usage.get("total_tokens")

    # Gemini counts its thinking in the total alone.
    counts = [total] if is_count(total) else []
    if is_count(read) and is_count(written):
        counts.append(read + written)
    # No request is free, so a 0 is from a server that does not count.
    return max(counts, default=0) or None


def is_count(value: object) -> TypeGuard[int]:
    return type(value) is int and 0 <= value < LARGEST_COUNT
