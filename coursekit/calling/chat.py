"""One request to the Chat Completions API, whole or streamed."""

from typing import TYPE_CHECKING

from coursekit.support import quirks, sdk
from coursekit.support.data import Json
from coursekit.support.token_counts import chat_token_counts

from .reply import Completion, Usage
from .stream import OnText, merge_chunks

if TYPE_CHECKING:
    from openai import OpenAI


def request(
    client: "OpenAI", messages: list[Json], body: Json, on_text: OnText | None
) -> Completion:
    """Send the messages with the other arguments in `body`, and give the reply."""
    body = {**body, "messages": quirks.without_responses_items(messages)}

    if body.get("stream"):
        # Leaving the block closes the stream, which stops the model if we leave early.
        with sdk.create_chat_completion(client, body) as chunks:
            return merge_chunks(chunks, on_text)

    response = sdk.as_dict(sdk.create_chat_completion(client, body))
    choice = sdk.first_choice(response, client)
    return Completion(
        message=choice["message"],
        finish_reason=choice.get("finish_reason") or "stop",
        usage=Usage(**chat_token_counts(response.get("usage"))),
    )
