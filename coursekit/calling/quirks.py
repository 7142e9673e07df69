"""Where real servers differ from the plain case, in what they send and in what they accept."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, groupby
from typing import Any

from .arguments import parse_arguments
from .schema import VALID_NAME, Json, filled

FINISHED = "stop tool_calls function_call completed eos eos_token stop_sequence end_turn tool_use"
STOP_REASONS = {
    **dict.fromkeys(FINISHED.split(), "stop"),
    **dict.fromkeys(["length", "model_length", "max_tokens", "max_output_tokens"], "length"),
    "content_filter": "content_filter",
}


def settle(raw: Json | None, finish_reason: str) -> tuple[Json, str]:
    """A reply's message in the plain form, and why it stopped. Only a finished one keeps calls."""
    rest = known(raw, skip=("role", "annotations", "channel"))  # Groq refuses its own `channel`.
    refusal, calls = rest.pop("refusal", ""), rest.pop("tool_calls", [])
    message = {"role": "assistant"} | filled(content=text_of(rest.pop("content", "")) + refusal)
    stop_reason = "refusal" if refusal else STOP_REASONS.get(finish_reason.lower(), "cut_off")
    if stop_reason == "stop" and calls:  # Gemini says "stop" even when it makes calls.
        return message | rest | {"tool_calls": [plain_call(call) for call in calls]}, "tool_calls"
    return message | (rest if stop_reason == "stop" else {}), stop_reason


def plain_call(call: Json) -> Json:
    """Unknown fields stay: Gemini wants its thought signature back."""
    name, text = name_and_arguments(call.get("function"))
    function = {"name": name, "arguments": text.strip() or "{}"}
    plain = {"id": call.get("id"), "type": "function", "function": function}
    return plain | known(call, skip=("index", *plain))


def with_ids(message: Json, used_ids: Iterable[str]) -> Json:
    """Results and approvals find a call by its id, so no id may be empty or used twice."""
    used = set(used_ids) if "tool_calls" in message else set()
    for call in message.get("tool_calls", []):
        if not call["id"] or call["id"] in used:
            call["id"] = next(id for n in count(len(used) + 1) if (id := f"call_{n}") not in used)
        used.add(call["id"])
    return message


def sendable(message: Json) -> Json:
    """A server may refuse a broken call in the history. Its result tells the model what it was."""
    calls = []
    for call in message["tool_calls"]:
        name, text = call["function"]["name"], call["function"]["arguments"]
        name = name if VALID_NAME.fullmatch(name) else "invalid_name"
        text = "{}" if parse_arguments(text) is None else text
        calls.append(call | {"function": {"name": name, "arguments": text}})
    return message | {"tool_calls": calls}


@dataclass
class Draft:
    """A call that is still arriving."""

    id: str = ""
    name: str = ""
    texts: list[str] = field(default_factory=list)
    extras: Json = field(default_factory=dict)

    def is_followed_by(self, id: str, name: str, text: str) -> bool:
        """Whether a fragment starts another call, although it has the same index."""
        if not (name and self.name):
            return False
        if id and self.id and id != self.id:
            return True
        whole = self.closed_before(text)
        return whole is not None and (name, parse_arguments(text)) != (self.name, whole)

    def closed_before(self, text: str) -> Json | None:
        """The arguments so far, if they are a whole object and `text` opens another."""
        meets = text.lstrip()[:1] == "{" and "".join(self.texts[-2:]).rstrip()[-1:] == "}"
        return parse_arguments(join(self.texts)) if meets else None

    def add(self, id: str, name: str, text: str, extras: Json) -> None:
        self.id = self.id if self.id and self.texts else grow(self.id, id)
        self.name, self.extras = grow(self.name, name), grow(self.extras, extras)
        whole = self.closed_before(text)
        if text and (whole is None or whole != parse_arguments(text)):  # or it is a repeat
            self.texts.append(text)


def merge_calls(fragments: list[Json]) -> list[Json]:
    """Group fragments by `index`. Some servers give every call the index 0, or none."""
    drafts: dict[int, list[Draft]] = defaultdict(list)
    index = 0
    for fragment in map(known, fragments):
        index, id = fragment.pop("index", index), fragment.pop("id", "")
        name, text = name_and_arguments(fragment.pop("function", None))
        candidates = [draft for draft in drafts[index] if id and draft.id == id] or drafts[index]
        if not candidates or (draft := candidates[-1]).is_followed_by(id, name, text):
            drafts[index].append(draft := Draft())
        draft.add(id, name, text, fragment)
    return [
        {"id": d.id, "function": {"name": d.name, "arguments": join(d.texts)}} | d.extras
        for index in sorted(drafts)
        for d in drafts[index]
    ]


def grow(old: Any, new: Any) -> Any:
    """A field of a call may come in pieces, or be repeated whole."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: grow(old.get(key), value) for key, value in known(new).items()}
    is_piece = isinstance(old, str) and isinstance(new, str) and not new.startswith(old)
    return old + new if is_piece else new


def join(pieces: list[Any]) -> Any:
    if all(isinstance(piece, str) for piece in pieces):
        # Through UTF-16, which reunites an emoji that was cut in two.
        return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if all(isinstance(piece, list) for piece in pieces):
        items = [item for piece in pieces for item in piece]
        return [join_block(list(block)) for _, block in groupby(items, block_of)]
    return pieces[-1]


def block_of(item: Any) -> object:
    """OpenRouter streams each block of its `reasoning_details` in parts that share an index."""
    is_part = isinstance(item, dict) and "index" in item and "data" not in item
    return (item["index"], item.get("type")) if is_part else object()


def join_block(parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    block = {key: value for part in parts for key, value in known(part).items() if value != ""}
    texts = {key: join([part.get(key) or "" for part in parts]) for key in ("text", "summary")}
    return block | filled(**texts)


def until_cut(stream: Iterable[Any]) -> Iterator[Any]:
    with suppress(UnicodeDecodeError):  # how the SDK reports a stream that ends inside a character
        yield from stream


def name_and_arguments(function: Json | None) -> tuple[str, str]:
    function = known(function)
    name, text = function.get("name", ""), function.get("arguments", "")
    return name, text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)


def text_of(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content)
    return content or ""


def known(fields: Json | None, skip: tuple[str, ...] = ()) -> Json:
    return {k: v for k, v in (fields or {}).items() if v not in (None, []) and k not in skip}


def as_dict(item: Any) -> Json:
    """An SDK object as the JSON that the server sent, even where that breaks the SDK's types."""
    return item if isinstance(item, dict) else item.to_dict(warnings=False)
