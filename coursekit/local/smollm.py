"""How SmolLM2 replies: with calls if it chooses to, and otherwise in words."""

import json
import math
from collections.abc import Iterator

from coursekit.local import grammars, prompts
from coursekit.local.choosing import choose, choose_next
from coursekit.local.draft import ANSWERING, CALLING, Draft, Token
from coursekit.local.engine import Events
from coursekit.local.guesses import borrows, guessed_arguments, log_probability
from coursekit.local.pieces import Arguments, CallStart, Piece
from coursekit.local.protocol import Function, Request

TAGS = ["<tool_", "</tool_"]
MOST_DOUBT = 1.5  # in one argument: free text, such as an email, is never likely word for word


def reply(request: Request, tool_prompt: str, events: Events) -> Iterator[Piece]:
    tokens_read = 0
    for view in views(request) if request.offered else []:
        draft = Draft(prompts.calling(view, tool_prompt), CALLING, view, events)
        called = False
        for piece in write_calls(draft):
            called = True
            yield piece
        if called or draft.cut_off:
            yield draft.end("tool_calls")
            return
        tokens_read = max(tokens_read, draft.prompt_tokens)
    draft = Draft(prompts.answering(request), ANSWERING, request, events)
    if schema := request.reply_schema:
        tokens = draft.write(grammar=grammars.for_json(schema), stop=request.stops)
    else:
        tokens = draft.write(stop=request.stops + TAGS)
    yield from (token.text for token in tokens)
    draft.prompt_tokens = max(draft.prompt_tokens, tokens_read)  # tools cost tokens, used or not
    yield draft.end("stop")


def views(request: Request) -> list[Request]:
    """The conversation, and then a new question by itself: old turns can hide a new subject."""
    *earlier, last = request.messages
    system = [message for message in earlier if message.role == "system"]
    if last.role != "user" or earlier == system:
        return [request]
    return [request, request.model_copy(update={"messages": [*system, last]})]


def write_calls(draft: Draft) -> Iterator[Piece]:
    """The calls of one reply, if any. One that rests on a guess is withdrawn, unless forced."""
    choice, request = choose(draft), draft.request
    earlier = [] if request.must_call else prompts.calls_of_turn(request)
    made: list[tuple[str, str]] = []
    while choice:
        function = choice.function
        grammar = grammars.for_arguments(function.parameters)
        tokens = list(draft.write(' "arguments":', grammar=grammar, n_probs=1))
        fragments, doubt = tidy(function, tokens, draft)
        call = (function.name, "".join(fragments))
        if not tokens or call in made + [(c["name"], c["arguments"]) for c in earlier]:
            return
        if earlier and call[1] == "{}" and (function.parameters or {}).get("properties"):
            return  # with nothing to look for, it finds anything, and the model then builds on that
        if (made or not request.must_call) and (doubt >= choice.leeway or borrows(call, made)):
            return
        yield CallStart(function.name)
        yield from map(Arguments, fragments)
        made.append(call)
        if draft.cut_off or request.one_call_only or earlier or not draft.text.endswith(","):
            return
        choice = choose_next(function, draft)


def tidy(function: Function, tokens: list[Token], draft: Draft) -> tuple[list[str], float]:
    """The arguments' JSON in fragments, less optional guesses; and the doubt in required ones."""
    if draft.cut_off:
        return between(tokens, 1, end_of_json("".join(token.text for token in tokens))), 0
    fragments = between(tokens, 1, -2)  # a space comes before the JSON, and "}," or "}]" after it
    arguments = json.loads("".join(fragments))
    required = arguments.keys() & (function.parameters or {}).get("required", [])
    guesses = guessed_arguments(arguments, required, tokens, draft.request)
    kept = {name: value for name, value in arguments.items() if name not in guesses - required}
    text = json.dumps(kept, ensure_ascii=False)
    doubt = sum(min(-log_probability(key, arguments[key], tokens), MOST_DOUBT) for key in required)
    fragments = fragments if text == "".join(fragments) else [text]
    return fragments, math.inf if guesses & required else doubt


def end_of_json(text: str) -> int | None:
    try:
        return json.JSONDecoder().raw_decode(text, 1)[1]
    except ValueError:
        return None


def between(tokens: list[Token], start: int, stop: int | None) -> list[str]:
    """A slice of the tokens' text, still cut where the tokens were."""
    text = "".join(token.text for token in tokens)[:stop]
    parts = (text[max(token.start, start) : token.start + len(token.text)] for token in tokens)
    return [part for part in parts if part]
