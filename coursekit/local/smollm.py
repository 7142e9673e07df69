"""How SmolLM2 replies: with calls if it chooses to, and otherwise in words."""

import json
import re
from collections.abc import Iterator
from typing import Any

from coursekit.local import grammars, prompts
from coursekit.local.choosing import choose, name_a_tool
from coursekit.local.draft import ANSWERING, CALLING, Draft
from coursekit.local.engine import Events
from coursekit.local.pieces import Arguments, CallStart, Piece
from coursekit.local.protocol import Function, Request

TAGS = ["<tool_", "</tool_"]
GUESSING = -1.0  # the log-probability below which the model was not sure of its arguments


def reply(request: Request, events: Events) -> Iterator[Piece]:
    tokens_read = 0
    if request.offered:
        draft = Draft(prompts.calling(request), CALLING, request, events)
        called = False
        for piece in write_calls(request, draft):
            called = True
            yield piece
        if called or draft.cut_off:
            yield draft.end("tool_calls")
            return
        tokens_read = draft.prompt_tokens
    draft = Draft(prompts.answering(request), ANSWERING, request, events)
    if schema := request.reply_schema:
        yield from draft.write(grammar=grammars.for_json(schema), stop=request.stops)
    else:
        yield from draft.write(stop=request.stops + TAGS)
    draft.prompt_tokens = max(draft.prompt_tokens, tokens_read)  # tools cost tokens, used or not
    yield draft.end("stop")


def write_calls(request: Request, draft: Draft) -> Iterator[Piece]:
    """The calls of one reply, if any. A call in doubt is held back until it is whole."""
    function, is_sure = choose(request, draft)
    written: list[tuple[str, str]] = []
    while function:
        schema = function.parameters or {"type": "object", "properties": {}}
        fragments = write_arguments(grammars.for_arguments(schema), draft)
        if is_sure and not written:
            yield CallStart(function.name)
            arguments = ""
            for fragment in fragments:
                arguments += fragment
                yield Arguments(fragment)
        else:
            held = list(fragments)
            arguments = "".join(held)
            if (function.name, arguments) in written:
                return
            guessed = not is_sure and not draft.cut_off and draft.log_probability < GUESSING
            # After another tool's call, a guess stands for a result that it has yet to see.
            if guessed and (written or is_invented(function, arguments, request)):
                return
            yield from [CallStart(function.name), *map(Arguments, held)]
        written.append((function.name, arguments))
        if draft.cut_off or request.one_call_only or not draft.text.endswith(","):
            return
        following = name_a_tool(request.offered, draft, start=' {"name": "')
        function, is_sure = following, following == function


def write_arguments(grammar: str, draft: Draft) -> Iterator[str]:
    """The JSON of a call's arguments, without the space before it and the two marks after it."""
    text, sent = "", 1
    for token in draft.write(' "arguments":', grammar=grammar):
        text += token
        end = len(re.sub(r"\}[,\]]?\Z", "", text))  # this may turn out to be the call's own end
        if end > sent:
            yield text[sent:end]
            sent = end


def is_invented(function: Function, arguments: str, request: Request) -> bool:
    """Whether a required value, freely written, has no word that is in the conversation."""
    schema, said = function.parameters or {}, words([m.content for m in request.messages])
    return any(
        not isinstance(value, bool) and not words(value) & said
        for name, value in json.loads(arguments).items()
        if name in schema.get("required", [])
        and "enum" not in str(schema.get("properties", {}).get(name))
    )


def words(value: Any) -> set[str]:
    if isinstance(value, list | dict):
        return set().union(*map(words, value.values() if isinstance(value, dict) else value))
    return set(re.findall(r"[^\W\d]+|\d+", str(value).lower()))
