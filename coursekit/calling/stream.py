"""Put a streamed reply back together."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from .quirks import as_dict, join, known, merge_calls, settle, text_of, with_ids
from .schema import Json

OnText = Callable[[str], object]
Answer = tuple[Json, str, tuple[int | None, int | None]]  # message, stop reason, tokens in and out


def merge_stream(
    chunks: Iterable[Any], on_text: OnText | None = None, used_ids: Iterable[str] = ()
) -> tuple[Json, str]:
    """The assistant's message and why it stopped. An unfinished message loses its calls."""
    message, finish_reason, _ = merge_chunks(chunks, on_text)
    message, stop_reason = settle(message, finish_reason)
    return with_ids(message, used_ids), stop_reason


def merge_chunks(chunks: Iterable[Any], on_text: OnText | None) -> tuple[Json, str, Json]:
    """The message, the finish reason and the usage."""
    pieces: dict[str, list[Any]] = defaultdict(list)
    fragments, finish_reason, usage = [], "", Json()
    for chunk in map(as_dict, chunks):
        usage = chunk.get("usage") or usage
        for choice in chunk.get("choices") or []:
            finish_reason = choice.get("finish_reason") or finish_reason
            delta = known(choice.get("delta"))
            fragments += delta.pop("tool_calls", [])
            for key, piece in delta.items():  # Unknown keys too: DeepSeek wants its reasoning back.
                pieces[key].append(text_of(piece) if key == "content" else piece)
            if on_text and (text := text_of(delta.get("content")) or delta.get("refusal")):
                on_text(text)
    message = {key: join(parts) for key, parts in pieces.items()}
    return message | {"tool_calls": merge_calls(fragments)}, finish_reason, usage
