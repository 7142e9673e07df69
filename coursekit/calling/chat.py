"""One request to the Chat Completions API."""

from typing import Any

import openai

from .quirks import as_dict, known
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
    reply = as_dict(client.chat.completions.create(**body))
    if not reply.get("choices"):
        raise ValueError("The server's reply holds no message. Check the client's base URL.")
    choice = reply["choices"][0]
    return choice.get("message"), choice.get("finish_reason") or "stop", reply.get("usage") or {}


def open_stream(client: Any, body: Json) -> Any:
    """A stream has token counts only if they are asked for, and some servers refuse the asking."""
    try:
        return client.chat.completions.create(**{"stream_options": {"include_usage": True}} | body)
    except openai.APIStatusError as error:
        if "stream_options" not in f"{error} {error.body}":
            raise
    return client.chat.completions.create(**body)
