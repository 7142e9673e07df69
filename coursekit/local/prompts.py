"""What SmolLM2 reads. Its own chat template drops `tools`, so the course has templates of its own.

Under `calling.jinja` the model chooses and writes calls, but refuses small
talk and echoes tags. Under `answering.jinja` it sees results but no tools, and writes prose.
`judging.jinja` asks it for a second opinion on one tool, and under `explaining.jinja` it shows
which tools a question implies.
"""

import json
import re
from itertools import takewhile
from typing import Any

from jinja2 import Environment, PackageLoader

from coursekit.local.protocol import Function, Json, Request


def as_text(value: Any) -> str:
    """Keep a `<|im_end|>` in someone's text from being read as the end of their message."""
    return str(value).replace("<|", "< |")


def is_error(result: str) -> bool:
    return bool(re.match(r"\W*error", result, re.IGNORECASE))


TEMPLATES = Environment(
    loader=PackageLoader("coursekit.local", "templates"),
    finalize=as_text,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.tests["error"] = is_error


def calling(request: Request, tool_prompt: str) -> str:
    """`tool_prompt` is the system prompt that the model was trained with."""
    functions = [f.model_dump(exclude={"strict"}, exclude_none=True) for f in request.offered]
    tools = [{"type": "function", "function": function} for function in functions]
    instructions = tool_prompt.replace("{{ tools }}", json.dumps(tools, ensure_ascii=False))
    template = TEMPLATES.get_template("calling.jinja")
    parts = conversation(request)
    messages = without_small_talk(parts["messages"])
    return template.render(instructions=instructions, system=parts["system"], messages=messages)


def without_small_talk(messages: list[Json]) -> list[Json]:
    """Leave out turns with no call: shown one, the model stops calling.

    The user's words in the latest of them are quoted before the next question.
    """
    kept: list[Json] = []
    quote = said = ""
    for message in messages:
        if message["role"] == "user":
            said = message["content"]
            kept.append(message | {"content": quote + said})
            quote = ""
        elif not message["calls"] and kept and kept[-1]["role"] == "user":
            kept.pop()
            quote = f'(Earlier I said: "{said}")\n'
        else:
            kept.append(message)
    return kept


def answering(request: Request) -> str:
    shape = request.reply_schema
    schema = json.dumps(shape, ensure_ascii=False) if shape and len(shape) > 1 else None
    parts = conversation(request)
    parts["messages"] = without_mended_calls(parts["messages"])
    return TEMPLATES.get_template("answering.jinja").render(schema=schema, **parts)


def without_mended_calls(messages: list[Json]) -> list[Json]:
    """Shown an error and then a good result from the same tool, the model reports the error."""
    kept: list[Json] = []
    worked_later: set[str] = set()
    for message in reversed(messages):
        failed = [call for call in message["calls"] if is_error(call["result"])]
        calls = [c for c in message["calls"] if c not in failed or c["name"] not in worked_later]
        worked = {call["name"] for call in calls if call not in failed}
        worked_later = worked_later | worked if message["calls"] else set()
        if calls or not message["calls"]:
            kept.append(message | {"calls": calls})
    return kept[::-1]


def judging(question: str, function: Function) -> str:
    required = ", ".join((function.parameters or {}).get("required", []))
    tool = f"{function.name}({required}): {function.description or ''}"
    return TEMPLATES.get_template("judging.jinja").render(request=question, tool=tool)


def explaining(steps: list[Function]) -> str:
    texts = [(step.description or step.name).partition("\n")[0] for step in steps]
    return TEMPLATES.get_template("explaining.jinja").render(steps=texts)


def calls_of_turn(request: Request) -> list[Json]:
    """The calls since the last question, each with its result."""
    turn = takewhile(lambda message: message["calls"], reversed(conversation(request)["messages"]))
    return [call for message in reversed(list(turn)) for call in message["calls"]]


def conversation(request: Request) -> Json:
    """The system text, and the other messages, with each result beside its call."""
    system = [m.content or "" for m in request.messages if m.role == "system"]
    messages: list[Json] = []
    for message in request.messages:
        if message.role == "tool":
            waiting = (call for call in messages[-1]["calls"] if "result" not in call)
            next(c for c in waiting if c["id"] == message.tool_call_id)["result"] = message.content
        elif message.role != "system":
            calls = [{"id": c.id, **c.function.model_dump()} for c in message.tool_calls or []]
            messages.append({"role": message.role, "content": message.content, "calls": calls})
    return {"system": "\n\n".join(system), "messages": messages}
