"""Put a streamed reply back together. `merge_by_index` is lesson 07's, grown up."""

from collections.abc import Callable, Iterable
from typing import Any

from coursekit.support import quirks, sdk
from coursekit.support.data import Json
from coursekit.support.fragments import (
    Fragment,
    PartialCall,
    continued_call,
    join_pieces,
    join_unless_repeated,
    read_fragments,
    repeats_arguments,
)
from coursekit.support.token_counts import chat_token_counts

from .reply import Completion, Usage

OnText = Callable[[str], object]


def merge_stream(
    chunks: Iterable[Any], on_text: OnText | None = None, used_ids: Iterable[str] = ()
) -> tuple[Json, str]:
    """Give the message that the chunks spell out, and why it stopped.

    A message that did not finish has no calls, so nobody can run half of one. No call
    gets an id that is in `used_ids`.
    """
    completion = merge_chunks(chunks, on_text)
    return quirks.normalize_reply(
        completion.message, completion.finish_reason, used_ids
    )


def merge_chunks(chunks: Iterable[Any], on_text: OnText | None) -> Completion:
    """Read a stream to its end, and give what it holds as one reply."""
    deltas = []
    finish_reason = ""  # It stays empty if the connection ends early.
    usage = None

    for chunk in sdk.as_dicts(chunks):
        usage = chunk.get("usage") or usage
        for choice in chunk.get("choices") or []:
            finish_reason = choice.get("finish_reason") or finish_reason
            delta = choice.get("delta") or {}
            deltas.append(delta)

            text = quirks.text_of(delta.get("content")) or delta.get("refusal")
            if on_text and text:
                on_text(text)

    message = merge_fields(deltas)
    message["tool_calls"] = merge_by_index(deltas)
    return Completion(message, finish_reason, Usage(**chat_token_counts(usage)))


def merge_fields(deltas: list[Json]) -> Json:
    """Join the pieces of the text, and of every other field but the calls.

    Fields that we do not know are kept, since some models want their reasoning back.
    """
    pieces: dict[str, list[Any]] = {}
    for delta in deltas:
        for name, piece in delta.items():
            if piece is None or name == "tool_calls":
                continue
            if name == "content":
                piece = quirks.text_of(piece)
            pieces.setdefault(name, []).append(piece)

    return {name: join_pieces(pieces[name]) for name in pieces}


def merge_by_index(deltas: list[Json]) -> list[Json]:
    """Give the whole calls that the fragments in these deltas make up."""
    # An index has a list of calls, because some servers give every call the index 0.
    calls: dict[int, list[PartialCall]] = {}
    for fragment in read_fragments(deltas):
        same_index = calls.setdefault(fragment.index, [])
        call = continued_call(fragment, same_index)
        if call is None:
            call = PartialCall()
            same_index.append(call)
        add_fragment(call, fragment)

    whole_calls = []
    for index in sorted(calls):
        for call in calls[index]:
            function = {"name": call.name, "arguments": join_pieces(call.arguments)}
            whole_calls.append({"id": call.id, "function": function, **call.extras})
    return whole_calls


def add_fragment(call: PartialCall, fragment: Fragment) -> None:
    """Add a fragment to its call.

    Lesson 07 keeps the first id and name. A few servers send even those in pieces, so
    we join them, unless a piece only repeats what we have.
    """
    # Other servers give each fragment a new id. Ignore that once the arguments begin.
    if not call.id or not call.arguments:
        call.id = join_unless_repeated(call.id, fragment.id)

    call.name = join_unless_repeated(call.name, fragment.name)
    call.extras = join_unless_repeated(call.extras, fragment.extras)

    if fragment.arguments and not repeats_arguments(fragment, call):
        call.arguments.append(fragment.arguments)
