"""One reply from the Chat Completions API. A streamed one is put back together."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from .quirks import as_dict, create, failure, join, known, merge_calls, settle, text_of
from .schema import Json

TOKEN_COUNTS = ("prompt_tokens", "completion_tokens")
OnText = Callable[[str], object] | None
Answer = tuple[
    Json, str, Json
]  # a reply as the server gave it: message, finish reason and usage


def request(client: Any, messages: list[Json], body: Json, on_text: OnText) -> Answer:
    # `output` is the other API's, and a saved conversation may have begun there.
    body["messages"] = [
        known(m, skip=("output",)) if "output" in m else m for m in messages
    ]
    if body.get("stream"):
        with create(client, body) as stream:  # Closing a stream stops the generating.
            return merge_chunks(stream, on_text)
    reply = as_dict(create(client, body))
    choice: Any = (reply.get("choices") or [{}])[0]
    if not choice.get("message") or choice.get(
        "error"
    ):  # OpenRouter fails with status 200.
        raise failure(
            reply.get("error") or choice.get("error") or "check the base URL.", client
        )
    return (
        choice["message"],
        choice.get("finish_reason") or "stop",
        reply.get("usage") or {},
    )


def merge_stream(
    chunks: Iterable[Any], on_text: OnText = None, used_ids: Iterable[str] = ()
) -> tuple[Json, str]:
    """The assistant's message and why it stopped. An unfinished message loses its calls."""
    message, finish_reason, _ = merge_chunks(chunks, on_text)
    return settle(message, finish_reason, used_ids)


def merge_chunks(chunks: Iterable[Any], on_text: OnText) -> Answer:
    """Gather the pieces of every field, known or not: DeepSeek wants its reasoning back."""
    pieces: dict[str, list[Any]] = defaultdict(list)
    finish_reason, usage = "", Json()
    with suppress(
        UnicodeDecodeError
    ):  # how the SDK reports a stream that ends inside a character
        for chunk in map(as_dict, chunks):
            usage = chunk.get("usage") or usage
            for choice in chunk.get("choices") or []:
                finish_reason = choice.get("finish_reason") or finish_reason
                delta = choice.get("delta") or {}
                for key, piece in delta.items():
                    if piece is not None:
                        pieces[key].append(
                            text_of(piece) if key == "content" else piece
                        )
                if on_text and (
                    text := text_of(delta.get("content")) or delta.get("refusal")
                ):
                    on_text(text)
    calls = merge_calls(
        fragment for piece in pieces.pop("tool_calls", []) for fragment in piece
    )
    message = {key: join(parts) for key, parts in pieces.items()}
    return message | {"tool_calls": calls}, finish_reason, usage
