"""One request to the Chat Completions API."""

from inspect import ismethod
from typing import Any

import openai

from .quirks import as_dict, failure, known
from .schema import Json, filled
from .stream import Answer, OnText, merge_chunks

TOKEN_COUNTS = ("prompt_tokens", "completion_tokens")


def request(
    client: Any, messages: list[Json], schemas: list[Json], options: Json, on_text: OnText | None
) -> Answer:
    # `output` is the other API's, and a saved conversation may have begun there.
    messages = [known(m, skip=("output",)) if "output" in m else m for m in messages]
    body = filled(messages=messages, tools=schemas) | options
    if options.get("stream"):
        with open_stream(client, body) as stream:  # Closing a stream stops the generating.
            return merge_chunks(stream, on_text)
    reply = as_dict(create(client, body))
    choice: Any = (reply.get("choices") or [{}])[0]
    if error := reply.get("error") or choice.get("error"):  # as OpenRouter sends them
        raise failure(error, client)
    if not choice:
        raise ValueError("The server's reply holds no message. Check the client's base URL.")
    return choice.get("message"), choice.get("finish_reason") or "stop", reply.get("usage") or {}


def open_stream(client: Any, body: Json) -> Any:
    """A stream has token counts only if they are asked for, and some servers refuse the asking."""
    try:
        return create(client, {"stream_options": {"include_usage": True}} | body)
    except openai.APIStatusError as error:
        if "stream_options" not in f"{error} {error.body}":
            raise
    return create(client, body)


def create(client: Any, body: Json) -> Any:
    """The SDK's `create`, as plain JSON: its typed objects take longer to build than our work."""
    method = client.chat.completions.create
    if not (ismethod(method) and method.__module__.startswith("openai.")):
        return method(**body)  # Someone's wrapper or mock, which expects the usual call.
    raw = client.chat.completions.with_raw_response.create(**body)
    if body.get("stream"):
        stream_class: Any = type(raw.parse())  # A client may have its own.
        return raw.parse(to=stream_class[object])
    return raw.parse(to=object)
