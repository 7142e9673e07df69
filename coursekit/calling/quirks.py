"""Where real servers differ from the plain case, in what they send and in what they accept."""

import json
from collections import defaultdict
from collections.abc import Iterable
from itertools import count, groupby
from typing import Any

import httpx2
import openai

from .schema import VALID_NAME, Json, filled

DECODER = json.JSONDecoder(parse_constant=int)  # `int` refuses NaN and Infinity.
FINISHED = "stop tool_calls function_call completed eos eos_token stop_sequence end_turn tool_use"
STOP_REASONS = {
    **dict.fromkeys(FINISHED.split(), "stop"),
    **dict.fromkeys(["length", "model_length", "max_tokens", "max_output_tokens"], "length"),
    "content_filter": "content_filter",
}


def settle(raw: Json | None, finish_reason: str, used_ids: Iterable[str]) -> tuple[Json, str]:
    """A reply's message in the plain form, and why it stopped. Only a finished one keeps calls."""
    rest = known(raw, skip=("role", "annotations", "channel"))  # Groq refuses its own `channel`.
    refusal, calls = rest.pop("refusal", ""), rest.pop("tool_calls", [])
    message = {"role": "assistant"} | filled(content=text_of(rest.pop("content", "")) + refusal)
    stop_reason = "refusal" if refusal else STOP_REASONS.get(finish_reason.lower(), "cut_off")
    if stop_reason == "stop" and calls:  # Gemini says "stop" even when it makes calls.
        used = set(used_ids)
        return message | rest | {"tool_calls": [plain_call(c, used) for c in calls]}, "tool_calls"
    return message | (rest if stop_reason == "stop" else {}), stop_reason


def failure(error: Json | str | None, client: Any) -> openai.APIError:
    """The error for a failure that came with status 200, where the SDK sees none."""
    words = error.get("message") if isinstance(error, dict) else error
    message = f"The response failed: {words or 'the server gave no reason.'}"
    return openai.APIError(message, httpx2.Request("POST", client.base_url), body=error)


def plain_call(call: Json, used: set[str]) -> Json:
    """Unknown fields stay: Gemini wants its thought signature back."""
    id = call.get("id")
    if not id or id in used:  # Results and approvals find a call by its id.
        id = next(f"call_{n}" for n in count(len(used) + 1) if f"call_{n}" not in used)
    used.add(id)
    name, text = name_and_arguments(call)
    function = {"name": name, "arguments": text.strip() or "{}"}
    plain = {"id": id, "type": "function", "function": function}
    return plain | known(call, skip=("index", *plain))


def sendable(message: Json) -> Json:
    """A server may refuse a broken call in the history. Its result tells the model what it was."""
    calls = []
    for call in message["tool_calls"]:
        name, text = name_and_arguments(call)
        name = name if VALID_NAME.fullmatch(name) else "invalid_name"
        text = "{}" if parse_arguments(text) is None else text
        calls.append(call | {"function": {"name": name, "arguments": text}})
    return message | {"tool_calls": calls}


class Draft:
    """A call that is still arriving."""

    def __init__(self) -> None:
        self.fields: Json = {}  # its id, its name, and whatever a provider adds
        self.pieces: list[str] = []  # of its arguments

    def take(self, fields: Json, text: str) -> bool:
        """Add a fragment, unless it starts another call."""
        name, old_name = fields.get("name"), self.fields.get("name")
        id, old_id = fields.get("id"), self.fields.get("id")
        whole = None  # the arguments so far, if they are one object and `text` opens another
        opens = text.lstrip().startswith("{") and (name or parse_arguments(text) is not None)
        if opens and "".join(self.pieces[-2:]).rstrip().endswith("}"):
            whole = parse_arguments(join(self.pieces))
        is_repeat = whole is not None and whole == parse_arguments(text)
        new_id = id and old_id and id != old_id
        new_arguments = whole is not None and not (is_repeat and name == old_name)
        if name and old_name and (new_id or new_arguments):
            return False
        if new_id and self.pieces:  # Some servers give every fragment an id of its own.
            del fields["id"]
        if fields:
            self.fields = grow(self.fields, fields)
        if text and not is_repeat:
            self.pieces.append(text)
        return True

    def as_call(self) -> Json:
        function = {"name": self.fields.pop("name", ""), "arguments": join(self.pieces)}
        return self.fields | {"function": function}


def merge_calls(fragments: Iterable[Json]) -> list[Json]:
    """Group fragments by `index`. Some servers give every call the index 0, or none."""
    drafts: dict[int, list[Draft]] = defaultdict(list)
    index = 0
    for fragment in fragments:
        name, text = name_and_arguments(fragment)
        fields = known(fragment | {"name": name or None}, skip=("function",))
        index, id = fields.pop("index", index), fields.get("id")
        likely = [d for d in drafts[index] if id and d.fields.get("id") == id] or drafts[index]
        if not (likely and likely[-1].take(fields, text)):
            drafts[index].append(Draft())
            drafts[index][-1].take(fields, text)
    return [draft.as_call() for index in sorted(drafts) for draft in drafts[index]]


def grow(old: Any, new: Any) -> Any:
    """A field of a call may come in pieces, or be repeated whole."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: grow(old.get(key), value) for key, value in known(new).items()}
    is_piece = isinstance(old, str) and isinstance(new, str) and not new.startswith(old)
    return old + new if is_piece else new


def join(pieces: list[Any]) -> Any:
    """A field of a message, from its pieces."""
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


def name_and_arguments(call: Json) -> tuple[str, str]:
    """Either may be null, and the arguments may be an object instead of its text."""
    function = call.get("function") or {}
    name, text = function.get("name") or "", function.get("arguments")
    if text is None or isinstance(text, str):
        return name, text or ""
    return name, json.dumps(text, ensure_ascii=False)


def parse_arguments(text: str) -> Json | None:
    """The arguments as a dict, or None if they are not one JSON object."""
    try:
        arguments = DECODER.decode(text.strip() or "{}")
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def text_of(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content)
    return content or ""


def known(fields: Json | None, skip: tuple[str, ...] = ()) -> Json:
    return {k: v for k, v in (fields or {}).items() if v not in (None, []) and k not in skip}


def as_dict(item: Any) -> Json:
    """An SDK object as the JSON that the server sent, even where that breaks the SDK's types."""
    if isinstance(item, str):  # how the SDK hands over a web page
        raise ValueError("The server's reply is not JSON. Check the client's base URL.")
    return item if isinstance(item, dict) else item.to_dict(warnings=False)
