"""Get plain JSON out of the `openai` SDK, and raise the failures that it lets through.

The SDK is imported late, so that a file of tools can use `@acts` without loading it.
"""

import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from coursekit.support.data import Json

if TYPE_CHECKING:
    from openai import APIError, OpenAI

COUNT_TOKENS = {"stream_options": {"include_usage": True}}


def create_chat_completion(client: "OpenAI", body: Json) -> Any:
    """Give a reply, or a stream that ends with its token counts if the server can."""
    from openai import APIStatusError

    if not body.get("stream"):
        return create(client, body)

    try:
        return create(client, {**COUNT_TOKENS, **body})
    except APIStatusError as error:
        if "stream_options" not in f"{error} {error.body}":
            raise
    return create(client, body)


def create(client: "OpenAI", body: Json) -> Any:
    """Call the SDK's `create`, but ask for dicts in place of its typed objects.

    Those objects take longer to build than all the rest of an agent's work.
    """
    completions = client.chat.completions
    if not is_from_the_sdk(completions.create):
        return completions.create(**body)  # A tracer or a mock expects the usual call.

    response: Any = completions.with_raw_response.create(**body)
    if body.get("stream"):
        stream_class = type(response.parse())
        return response.parse(to=stream_class[object])
    return response.parse(to=object)


def is_from_the_sdk(method: object) -> bool:
    return inspect.ismethod(method) and method.__module__.startswith("openai.")


def first_choice(response: Json, client: "OpenAI") -> Json:
    """Give the choice that holds a reply's message, or raise the server's error."""
    choices: list[Json] = response.get("choices") or [{}]
    choice = choices[0]
    if choice.get("message") and not choice.get("error"):
        return choice

    error = response.get("error") or choice.get("error") or "check the base URL."
    raise failure(error, client)


def failure(error: Json | str | None, client: "OpenAI") -> "APIError":
    """Give the error for a failure that came with status 200, as OpenRouter's do."""
    from httpx2 import Request
    from openai import APIError

    words = error.get("message") if isinstance(error, dict) else error
    message = f"The response failed: {words or 'the server gave no reason.'}"
    return APIError(message, Request("POST", client.base_url), body=error)


def as_dict(item: Any) -> Json:
    """Give an SDK object as the JSON that the server sent. A dict stays as it is."""
    if isinstance(item, dict):
        return item
    if isinstance(item, str):  # This is how the SDK hands over a web page.
        raise ValueError("The server's reply is not JSON. Check the client's base URL.")

    # A server may break the SDK's types, and pydantic would warn of that.
    fields: Json = item.to_dict(warnings=False)
    return fields


def as_dicts(stream: Iterable[Any]) -> Iterator[Json]:
    """Give each chunk or event of a stream as a dict, for as long as they come."""
    # The SDK raises this when the connection ends in the middle of a character.
    with suppress(UnicodeDecodeError):
        for item in stream:
            yield as_dict(item)


def role_of(message: Any) -> str:
    """Give the role of a message, which may be a dict or the SDK's own object."""
    role: str = message["role"] if isinstance(message, dict) else message.role
    return role
