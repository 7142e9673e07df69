"""One request to the Chat Completions API."""

from typing import Any

import openai

from .quirks import as_dict, known, settle, until_cut
from .schema import Json, filled
from .stream import Answer, OnText, merge_chunks


def request(
    client: Any, messages: list[Json], schemas: list[Json], options: Json, on_text: OnText | None
) -> Answer:
    # `output` is the other API's, and a saved conversation may have begun there.
    messages = [known(m, skip=("output",)) if "output" in m else m for m in messages]
    body = filled(messages=messages, tools=schemas) | options
    if options.get("stream"):
        with open_stream(client, body) as stream:  # Closing a stream stops the generating.
            message, finish_reason, usage = merge_chunks(until_cut(stream), on_text)
        message, stop_reason = settle(message, finish_reason)
    else:
        completion = client.chat.completions.create(**body)
        if not getattr(completion, "choices", None):
            raise ValueError("The server's reply holds no message. Check the client's base URL.")
        reply = as_dict(completion)
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        message, stop_reason = settle(choice.get("message"), choice.get("finish_reason") or "stop")
        if on_text and "content" in message:
            on_text(message["content"])
    return message, stop_reason, (usage.get("prompt_tokens"), usage.get("completion_tokens"))


def open_stream(client: Any, body: Json) -> Any:
    """A stream has token counts only if they are asked for, and some servers refuse the asking."""
    try:
        return client.chat.completions.create(**{"stream_options": {"include_usage": True}} | body)
    except openai.APIStatusError as error:
        if "stream_options" not in f"{error} {error.body}":
            raise
    return client.chat.completions.create(**body)
