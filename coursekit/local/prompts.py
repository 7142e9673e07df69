"""What SmolLM2 reads. Its own chat template drops `tools`, so the course has templates of its own.

Under `calling.jinja` the model chooses and writes calls, but refuses small
talk and echoes tags. Under `answering.jinja` it sees results but no tools, and writes prose.
`judging.jinja` asks it for a second opinion on one tool.
"""

import json
from typing import Any

from jinja2 import Environment, PackageLoader

from coursekit.local.protocol import Function, Json, Request


def as_text(value: Any) -> str:
    """Keep a `<|im_end|>` in someone's text from being read as the end of their message."""
    return str(value).replace("<|", "< |")


TEMPLATES = Environment(
    loader=PackageLoader("coursekit.local", "templates"),
    finalize=as_text,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def calling(request: Request) -> str:
    tools = [describe(function) for function in request.offered]
    return TEMPLATES.get_template("calling.jinja").render(tools=tools, **conversation(request))


def answering(request: Request) -> str:
    shape = request.reply_schema
    schema = json.dumps(shape, ensure_ascii=False) if shape and len(shape) > 1 else None
    return TEMPLATES.get_template("answering.jinja").render(schema=schema, **conversation(request))


def judging(question: str, function: Function) -> str:
    required = ", ".join((function.parameters or {}).get("required", []))
    tool = f"{function.name}({required}): {function.description or ''}"
    return TEMPLATES.get_template("judging.jinja").render(request=question, tool=tool)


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


def describe(function: Function) -> str:
    """A line for the function and one for each parameter: half the tokens of its JSON Schema."""
    schema = function.parameters or {}
    lines = [f"{function.name}: {function.description or ''}"]
    for name, details in schema.get("properties", {}).items():
        details = dict(details) if isinstance(details, dict) else {}
        kind, about = type_name(details), details.pop("description", "")
        optional = "" if name in schema.get("required", []) else ", optional"
        details.pop("title", None)
        more = json.dumps(details, ensure_ascii=False) if details else ""
        lines.append(f"- {name} ({kind}{optional}): {about} {more}".strip())
    if definitions := schema.get("$defs"):
        lines.append(f"$defs: {json.dumps(definitions, ensure_ascii=False)}")
    return "\n".join(lines)


def type_name(details: Json) -> str:
    """Take the type out of a schema, as words."""
    if (options := details.get("anyOf")) and all(map(is_only_a_type, options)):
        return " or ".join(filter(None, (type_name(dict(o)) for o in details.pop("anyOf"))))
    kinds = details.pop("type", "any")
    name = " or ".join(k for k in ([kinds] if isinstance(kinds, str) else kinds) if k != "null")
    if is_only_a_type(details.get("items")):
        return f"{name} of {type_name(dict(details.pop('items')))}"
    return name


def is_only_a_type(schema: Any) -> bool:
    return isinstance(schema, dict) and list(schema) == ["type"]
