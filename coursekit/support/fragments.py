"""The odd ways in which servers cut a streamed call up, and how to join the pieces."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from coursekit.support.arguments import parse_arguments
from coursekit.support.data import Json, without_blanks
from coursekit.support.quirks import arguments_of_call, name_of_call


@dataclass
class Fragment:
    """A piece of a call. A text that the server left out is ""."""

    index: int
    id: str
    name: str
    arguments: str
    extras: Json  # a provider's own fields, such as Gemini's signature


@dataclass
class PartialCall:
    """A call that is still arriving."""

    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)  # the pieces so far
    extras: Json = field(default_factory=dict)


def read_fragments(deltas: list[Json]) -> Iterator[Fragment]:
    """Give every fragment in the deltas. One with no index has the index before it."""
    index = 0
    for delta in deltas:
        for raw in delta.get("tool_calls") or []:
            if raw.get("index") is not None:
                index = raw["index"]
            yield Fragment(
                index=index,
                id=raw.get("id") or "",
                name=name_of_call(raw),
                arguments=arguments_of_call(raw),
                extras=without_blanks(raw, skip=("index", "id", "type", "function")),
            )


def continued_call(fragment: Fragment, calls: list[PartialCall]) -> PartialCall | None:
    """Give the call that a fragment belongs to, or None if it starts a new one.

    `calls` are those with the fragment's index.
    """
    if not calls:
        return None

    same_id = [call for call in calls if fragment.id and call.id == fragment.id]
    call = same_id[-1] if same_id else calls[-1]
    return None if starts_another_call(fragment, call) else call


def starts_another_call(fragment: Fragment, call: PartialCall) -> bool:
    """Tell whether a fragment has a name, and either a new id or new arguments."""
    if not fragment.name or not call.name:
        return False
    if fragment.id and call.id and fragment.id != call.id:
        return True
    if not opens_after_close(fragment, call):
        return False

    finished = parse_arguments(join_pieces(call.arguments))
    if finished is None:
        return False  # Those braces were inside a string.
    return fragment.name != call.name or parse_arguments(fragment.arguments) != finished


def repeats_arguments(fragment: Fragment, call: PartialCall) -> bool:
    """Tell whether a fragment only says again the whole arguments that have come."""
    if not opens_after_close(fragment, call):
        return False

    repeated = parse_arguments(fragment.arguments)
    if repeated is None:
        return False
    return repeated == parse_arguments(join_pieces(call.arguments))


def opens_after_close(fragment: Fragment, call: PartialCall) -> bool:
    """Tell whether a "{" follows a "}". Parsing at every fragment would be slow."""
    if not fragment.arguments.lstrip().startswith("{"):
        return False
    last_pieces = "".join(call.arguments[-2:])
    return last_pieces.rstrip().endswith("}")


def join_unless_repeated(old: Any, new: Any) -> Any:
    """Give a field with its next value added: a piece, or the whole again."""
    if isinstance(old, str) and isinstance(new, str):
        return new if new.startswith(old) else old + new

    if isinstance(old, dict) and isinstance(new, dict):
        extended = dict(old)
        for name, value in without_blanks(new).items():
            extended[name] = join_unless_repeated(old.get(name), value)
        return extended

    return new


def join_pieces(pieces: list[Any]) -> Any:
    """Give a field's whole value: texts or lists joined, or else the last one."""
    if all(isinstance(piece, str) for piece in pieces):
        # A trip through UTF-16 joins the two halves of an emoji that was cut.
        encoded = "".join(pieces).encode("utf-16", "surrogatepass")
        return encoded.decode("utf-16", "replace")

    if all(isinstance(piece, list) for piece in pieces):
        items = [item for piece in pieces for item in piece]
        return [join_block(block) for block in group_blocks(items)]

    return pieces[-1]


def group_blocks(items: list[Any]) -> list[list[Any]]:
    """Group the parts of each block, as OpenRouter streams its "reasoning_details"."""
    blocks: list[list[Any]] = []
    for item in items:
        if blocks and is_same_block(blocks[-1][-1], item):
            blocks[-1].append(item)
        else:
            blocks.append([item])
    return blocks


def is_same_block(first: Any, second: Any) -> bool:
    for item in (first, second):
        # Encrypted "data" always comes whole.
        if not isinstance(item, dict) or "index" not in item or "data" in item:
            return False

    same_index = first["index"] == second["index"]
    return bool(same_index and first.get("type") == second.get("type"))


def join_block(parts: list[Any]) -> Any:
    """Give one block, with its texts joined and the latest of each other field."""
    if len(parts) == 1:
        return parts[0]

    block = {}
    for part in parts:
        for name, value in without_blanks(part).items():
            if value != "":
                block[name] = value

    for name in ("text", "summary"):
        if name in block:
            block[name] = join_pieces([part.get(name) or "" for part in parts])
    return block
