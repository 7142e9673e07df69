"""Put a streamed reply back together."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from pydantic import BaseModel

from .arguments import parse_arguments
from .dispatch import as_dict
from .schema import Json

OnText = Callable[[str], object]
UNFINISHED = {
    "length": "length",
    "content_filter": "content_filter",
    **dict.fromkeys([None, "error", "abort"], "cut_off"),
}


def merge_stream(
    chunks: Iterable[Json | BaseModel], on_text: OnText | None = None, used_ids: Iterable[str] = ()
) -> tuple[Json, str]:
    """The assistant's message and why it stopped. An unfinished message loses its calls."""
    pieces: dict[str, list[Any]] = defaultdict(list)
    fragments, finish_reason = [], None
    for chunk in chunks:
        for choice in as_dict(chunk).get("choices") or []:
            finish_reason = choice.get("finish_reason") or finish_reason
            delta = known(choice.get("delta") or {}, skip=("role", "annotations"))
            fragments += delta.pop("tool_calls", [])
            if isinstance(parts := delta.get("content"), list):
                delta["content"] = "".join(part.get("text", "") for part in parts)
            for key, piece in delta.items():  # Unknown keys too: DeepSeek wants its reasoning back.
                pieces[key].append(piece)
            if on_text and (text := delta.get("content") or delta.get("refusal")):
                on_text(text)

    message = {"role": "assistant"} | {key: join(parts) for key, parts in pieces.items()}
    refusal = message.pop("refusal", "")
    if text := message.pop("content", "") + refusal:
        message["content"] = text
    stop_reason = "refusal" if refusal else UNFINISHED.get(finish_reason, "stop")
    if fragments and stop_reason == "stop":
        return message | {"tool_calls": merge_calls(fragments, set(used_ids))}, "tool_calls"
    return message, stop_reason


@dataclass
class Draft:
    """A call that is still arriving."""

    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extras: Json = field(default_factory=dict)  # Gemini wants its thought signature back.

    def is_followed_by(self, id: str, name: str, text: str) -> bool:
        """Whether this fragment starts another call, although it has the same index."""
        if not (name and self.name):
            return False
        if id and self.id and id != self.id:
            return True
        # With no new id to go by: a second object begins where a whole one has ended.
        ends_in_brace = self.arguments and self.arguments[-1].rstrip().endswith("}")
        meets = bool(ends_in_brace) and text.lstrip().startswith("{")
        return meets and parse_arguments(join(self.arguments)) is not None


def merge_calls(fragments: list[Json], used_ids: set[str]) -> list[Json]:
    """Group fragments by their `index`, never by their position in a chunk's list."""
    drafts: dict[int, list[Draft]] = defaultdict(list)
    by_id: dict[tuple[int, str], Draft] = {}
    index = 0
    for fragment in map(known, fragments):
        index = fragment.get("index", index)
        function = known(fragment.get("function", {}))
        id, name = fragment.get("id", ""), function.get("name", "")
        text = function.get("arguments", "")
        text = text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)
        draft = (id and by_id.get((index, id))) or next(reversed(drafts[index]), None)
        if not draft or draft.is_followed_by(id, name, text):
            drafts[index].append(draft := Draft())
        draft.id, draft.name = draft.id or id, draft.name or name
        by_id[index, draft.id] = draft
        draft.arguments += [text] if text else []
        draft.extras |= known(fragment, skip=("index", "id", "type", "function"))
    return [finish(draft, used_ids) for index in sorted(drafts) for draft in drafts[index]]


def finish(draft: Draft, used_ids: set[str]) -> Json:
    """The finished call. A result finds its call by id, so no id may be empty or used twice."""
    id, numbers = draft.id, count(len(used_ids) + 1)
    while not id or id in used_ids:
        id = f"call_{next(numbers)}"
    used_ids.add(id)
    function = {"name": draft.name, "arguments": join(draft.arguments).strip() or "{}"}
    return {"id": id, "type": "function", "function": function} | draft.extras


def join(pieces: list[Any]) -> Any:
    if all(isinstance(piece, str) for piece in pieces):
        # Through UTF-16, which reunites an emoji that was cut in two.
        return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if all(isinstance(piece, list) for piece in pieces):
        return [item for piece in pieces for item in piece]
    return pieces[-1]


def known(fields: Json, skip: tuple[str, ...] = ()) -> Json:
    return {key: value for key, value in fields.items() if value is not None and key not in skip}


def as_chunk(completion: BaseModel) -> Json:
    """A reply that was not streamed, as a stream of one chunk: the same rules then serve both."""
    if not getattr(completion, "choices", None):
        raise ValueError("The server's reply holds no message. Check the client's base URL.")
    choice = as_dict(completion)["choices"][0]
    message = choice.get("message") or {}
    calls = [call | {"index": i} for i, call in enumerate(message.get("tool_calls") or [])]
    finish_reason = choice.get("finish_reason") or "stop"
    return {"choices": [{"delta": message | {"tool_calls": calls}, "finish_reason": finish_reason}]}
