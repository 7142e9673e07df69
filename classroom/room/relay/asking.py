"""Read a learner's request, and work out the most that it can cost."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from classroom.room.refusals import Refusal
from classroom.room.relay.fields import allowed_request, invalid, not_allowed
from coursekit.support.data import Json

MAX_BODY_BYTES = 256_000
MAX_DEPTH = 40
# For what a provider adds to a prompt, such as its instructions on calling tools.
HIDDEN_PROMPT_TOKENS = 1_000
CAP_NAMES = ("max_tokens", "max_completion_tokens", "max_output_tokens")


@dataclass(frozen=True)
class Question:
    """A request that may be passed on, once it has a model and a cap on its reply."""

    path: str
    body: Json
    most_input_tokens: int
    asked_cap: int | None

    @property
    def is_streamed(self) -> bool:
        return bool(self.body.get("stream"))

    @property
    def asks_for_usage(self) -> bool:
        return bool(self.body.get("stream_options", {}).get("include_usage"))


def read_question(path: str, sent: bytes) -> Question:
    """Give the question in a request's body, or refuse it."""
    body = allowed_request(path, parse(sent))
    if not isinstance(body.get("stream", False), bool):
        raise invalid("stream", "true or false")
    if not isinstance(body.get("stream_options", {}), dict):
        raise invalid("stream_options", "an object")

    caps = [checked_cap(name, body.pop(name)) for name in CAP_NAMES if name in body]
    body.pop("model", None)
    return Question(path, body, most_input_tokens(body), min(caps, default=None))


def parse(sent: bytes) -> Json:
    """Give the JSON object in these bytes, or refuse them."""
    try:
        body = json.loads(sent)
        # Python reads NaN and half an emoji, though neither can be sent on.
        json.dumps(body, allow_nan=False, ensure_ascii=False).encode()
    except RecursionError:
        raise too_deep() from None
    except ValueError:
        raise invalid("body", "valid JSON") from None

    if not isinstance(body, dict):
        raise invalid("body", "a JSON object")
    if any(depth > MAX_DEPTH for _, depth in containers_in(body)):
        raise too_deep()
    return body


def containers_in(value: Any) -> Iterator[tuple[Json | list[Any], int]]:
    """Give each object and list in a value, itself included, with its depth."""
    waiting = [(value, 1)]
    while waiting:
        part, depth = waiting.pop()
        if isinstance(part, dict | list):
            yield part, depth
            children = part.values() if isinstance(part, dict) else part
            waiting.extend((child, depth + 1) for child in children)


def checked_cap(name: str, cap: object) -> int:
    # To some servers, 0 and -1 mean no cap at all.
    if type(cap) is not int or cap < 1:
        raise invalid(name, "a whole number of 1 or more")
    return cap


def most_input_tokens(body: Json) -> int:
    """Give a bound that holds for any tokenizer, since a token is at least a byte."""
    added = 0
    for schema in schemas_in(body):
        for size in sizes_of_references(schema):
            added += size
            if added > MAX_BODY_BYTES:
                raise too_large("With each $ref written out, this request")
    return len(json.dumps(body)) + added + HIDDEN_PROMPT_TOKENS


def schemas_in(value: Any) -> Iterator[Any]:
    """Give each schema in a request: its functions', and its reply's."""
    if isinstance(value, list):
        for item in value:
            yield from schemas_in(item)
    elif isinstance(value, dict):
        for name, part in value.items():
            if name in ("parameters", "schema"):
                yield part
            elif name not in ("messages", "input"):
                yield from schemas_in(part)


def sizes_of_references(schema: Any) -> Iterator[int]:
    """Give the size of what each `$ref` stands for, as a provider may write it out.

    References to references can make a short schema into a very long prompt.
    """
    waiting: list[tuple[Any, frozenset[str]]] = [(schema, frozenset())]
    while waiting:
        part, followed = waiting.pop()
        for container, _ in containers_in(part):
            address = container.get("$ref") if isinstance(container, dict) else None
            if isinstance(address, str) and address not in followed:
                target = look_up(address, schema)
                yield len(json.dumps(target))
                waiting.append((target, followed | {address}))


def look_up(address: str, schema: Any) -> Any:
    """Give the part of a schema that an address such as "#/$defs/Course" names."""
    start, *steps = unquote(address).split("/")
    refusal = not_allowed("$ref", " unless it points into its own schema")
    if start != "#":
        raise refusal

    part = schema
    try:
        for step in steps:
            name = step.replace("~1", "/").replace("~0", "~")
            part = part[int(name)] if isinstance(part, list) else part[name]
    except (LookupError, TypeError, ValueError):
        raise refusal from None
    return part


def too_large(what: str = "This request") -> Refusal:
    return Refusal(
        413,
        "request_too_large",
        f"{what} is over the room's limit of {MAX_BODY_BYTES:,} bytes. "
        "Send fewer or shorter messages and tools.",
    )


def too_deep() -> Refusal:
    return invalid("body", f"JSON that is nested at most {MAX_DEPTH} levels deep")
