"""Where real servers differ from the plain case, in what they send and in what they accept."""

import json
from collections import defaultdict
from collections.abc import Iterable
from inspect import ismethod
from itertools import chain, count, groupby
from typing import Any

import httpx2
import openai

from .schema import VALID_NAME, Json, drop_empty

DECODER = json.JSONDecoder(parse_constant=int)  # `int` refuses NaN and Infinity.
FINISHED = "stop tool_calls function_call completed eos eos_token stop_sequence end_turn tool_use"
TOO_LONG = "length model_length max_tokens max_output_tokens"
STOP_REASONS = dict.fromkeys(FINISHED.split(), "stop") | dict.fromkeys(
    TOO_LONG.split(), "length"
)
STOP_REASONS["content_filter"] = "content_filter"


def create(client: Any, body: Json, count_tokens: bool = True) -> Any:
    """The SDK's `create`, as plain JSON: its typed objects take longer to build than our work."""
    api = client.chat.completions
    usage = drop_empty(
        stream_options=body.get("stream") and count_tokens and {"include_usage": True}
    )
    try:
        if not (ismethod(api.create) and api.create.__module__.startswith("openai.")):
            return api.create(
                **usage | body
            )  # Someone's wrapper or mock expects the usual call.
        raw = api.with_raw_response.create(**usage | body)
    except (
        openai.APIStatusError
    ) as error:  # Some servers refuse to count a stream's tokens.
        if usage and "stream_options" in f"{error} {error.body}":
            return create(client, body, count_tokens=False)
        raise
    return raw.parse(to=type(raw.parse())[object] if body.get("stream") else object)


def settle(
    raw: Json | None, finish_reason: str, used_ids: Iterable[str]
) -> tuple[Json, str]:
    """A reply's message in the plain form, and why it stopped. Only a finished one keeps calls."""
    rest = known(
        raw, skip=("role", "annotations", "channel")
    )  # Groq refuses its own `channel`.
    refusal, calls = rest.pop("refusal", ""), rest.pop("tool_calls", [])
    message = {"role": "assistant"} | drop_empty(
        content=text_of(rest.pop("content", "")) + refusal
    )
    stop_reason = (
        "refusal" if refusal else STOP_REASONS.get(finish_reason.lower(), "cut_off")
    )
    if stop_reason == "stop" and calls:  # Gemini says "stop" even when it makes calls.
        used = set(used_ids)
        return message | rest | {
            "tool_calls": [plain_call(c, used) for c in calls]
        }, "tool_calls"
    return message | (rest if stop_reason == "stop" else {}), stop_reason


def failure(error: Json | str | None, client: Any) -> openai.APIError:
    """The error for a failure that came with status 200, where the SDK sees none."""
    words = error.get("message") if isinstance(error, dict) else error
    message = f"The response failed: {words or 'the server gave no reason.'}"
    return openai.APIError(message, httpx2.Request("POST", client.base_url), body=error)


def plain_call(call: Json, used: set[str]) -> Json:
    """A result finds its call by id. Unknown fields stay: Gemini wants its signature back."""
    ids = chain([call.get("id")], (f"call_{n}" for n in count(len(used) + 1)))
    used.add(id := next(id for id in ids if id and id not in used))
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


def merge_calls(fragments: Iterable[Json]) -> list[Json]:
    """Group fragments by `index`. Some servers give every call the index 0, or none."""
    drafts: dict[int, list[Json]] = defaultdict(list)
    index = 0
    for fragment in fragments:
        name, text = name_and_arguments(fragment)
        fields = known(fragment | {"name": name or None}, skip=("function",))
        index, id = fields.pop("index", index), fields.get("id")
        likely = [
            draft for draft in drafts[index] if id and draft.get("id") == id
        ] or drafts[index]
        if not (likely and take(likely[-1], fields, text)):
            drafts[index].append(fields | {"pieces": [text] if text else []})
    calls = [draft for index in sorted(drafts) for draft in drafts[index]]
    for call in calls:
        call["function"] = {
            "name": call.pop("name", ""),
            "arguments": join(call.pop("pieces")),
        }
    return calls


def take(draft: Json, fields: Json, text: str) -> bool:
    """Add a fragment to a call that is still arriving, unless it starts another call."""
    name, pieces = fields.get("name"), draft["pieces"]
    whole = (
        None  # the arguments so far, if they are one object and `text` opens another
    )
    opens = text.lstrip().startswith("{") and (
        name or parse_arguments(text) is not None
    )
    if opens and "".join(pieces[-2:]).rstrip().endswith("}"):
        whole = parse_arguments(join(pieces))
    is_repeat = whole is not None and whole == parse_arguments(text)
    new_id = fields.get("id") and draft.get("id") and fields["id"] != draft["id"]
    new_arguments = whole is not None and not (is_repeat and name == draft.get("name"))
    if name and draft.get("name") and (new_id or new_arguments):
        return False
    # Some servers give every fragment an id of its own.
    draft |= grow(draft, known(fields, skip=("id",) if new_id and pieces else ()))
    pieces += [text] if text and not is_repeat else []
    return True


def grow(old: Any, new: Any) -> Any:
    """A field of a call may come in pieces, or be repeated whole."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {
            key: grow(old.get(key), value) for key, value in known(new).items()
        }
    is_piece = isinstance(old, str) and isinstance(new, str) and not new.startswith(old)
    return old + new if is_piece else new


def join(pieces: list[Any]) -> Any:
    if all(isinstance(piece, str) for piece in pieces):
        # Through UTF-16, which reunites an emoji that was cut in two.
        return (
            "".join(pieces)
            .encode("utf-16", "surrogatepass")
            .decode("utf-16", "replace")
        )
    if all(isinstance(piece, list) for piece in pieces):
        return [
            join_block(list(block)) for _, block in groupby(chain(*pieces), block_of)
        ]
    return pieces[-1]


def block_of(item: Any) -> object:
    """OpenRouter streams each block of its `reasoning_details` in parts that share an index."""
    is_part = isinstance(item, dict) and "index" in item and "data" not in item
    return (item["index"], item.get("type")) if is_part else object()


def join_block(parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    texts = {
        key: join([part.get(key) or "" for part in parts])
        for key in ("text", "summary")
    }
    return {
        k: v for part in parts for k, v in known(part).items() if v != ""
    } | drop_empty(**texts)


def name_and_arguments(call: Json) -> tuple[str, str]:
    """Either may be null, and the arguments may be an object instead of its text."""
    function = call.get("function") or {}
    name, text = function.get("name") or "", function.get("arguments")
    is_text = text is None or isinstance(text, str)
    return name, (text or "") if is_text else json.dumps(text, ensure_ascii=False)


def parse_arguments(text: str) -> Json | None:
    try:
        arguments = DECODER.decode(text.strip() or "{}")
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def text_of(content: str | list[Json] | None) -> str:
    parts = content if isinstance(content, list) else [{"text": content}]
    return "".join(part.get("text") or "" for part in parts)


def known(fields: Json | None, skip: tuple[str, ...] = ()) -> Json:
    return {
        k: v for k, v in (fields or {}).items() if v not in (None, []) and k not in skip
    }


def as_dict(item: Any) -> Json:
    """An SDK object as the JSON that the server sent, even where that breaks the SDK's types."""
    if isinstance(item, str):  # how the SDK hands over a web page
        raise ValueError("The server's reply is not JSON. Check the client's base URL.")
    return item if isinstance(item, dict) else item.to_dict(warnings=False)
