"""Run the call that a model asked for. Whatever goes wrong becomes a result that it can read."""

import inspect
import json
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from .arguments import brief, check_arguments, parse_arguments
from .schema import Function, Json, compact, read_hints, tool_schema, valid_name

MAX_RESULT = 8_000  # characters
CUT_MARK = " [cut: the rest is too long to show]"
NOBODY_TO_ASK = "Not done. This tool needs a person's approval, and there is nobody to ask."
REFUSED = (
    "Not done. The user said no, so nothing was sent or changed. "
    "Tell them so, and do not try again."
)

running_call_id: ContextVar[str | None] = ContextVar("running_call_id", default=None)

F = TypeVar("F", bound=Function)


def acts(function: F) -> F:
    """Mark a function that changes the world. A model's call to it then needs approval."""
    vars(function)["acts"] = True
    return function


class Tool:
    """A function and its schema. Pass `schema` to write the schema yourself."""

    def __init__(
        self,
        function: Function,
        schema: Json | None = None,
        *,
        strict: bool = False,
        acts: bool = False,
    ):
        if not callable(function):
            raise TypeError("A tool is a function. Pair a schema with one: Tool(function, schema).")
        body = schema.get("function", schema) if schema else tool_schema(function)["function"]
        self.function, self.name = function, valid_name(body.get("name", ""))
        inside = getattr(function, "func", None)  # what a `functools.partial` wraps
        self.acts = acts or any(getattr(f, "acts", False) for f in (function, inside))
        if inspect.iscoroutinefunction(function):
            raise TypeError(f"{self.name} cannot be a tool: it is async. Use a plain `def`.")
        if next(iter(inspect.signature(function).parameters), None) in ("self", "cls"):
            raise TypeError(f"{self.name} needs its object. Pass `my_object.{self.name}`.")
        parameters = body.get("parameters") or {"properties": {}}
        self.parameters = compact(parameters, parameters.get("$defs", {}))
        self.hints = {} if schema else read_hints(function)
        if strict:
            body = (
                body | {"strict": True}
                if schema
                else tool_schema(function, strict=True)["function"]
            )
        self.schema = {"type": "function", "function": body}


@dataclass(frozen=True)
class Call:
    """A call and its outcome. `result` is what the tool returned, or `{"error": words}`."""

    id: str
    name: str
    arguments: Json
    result: Any
    content: str = field(default="", repr=False)  # the result as the model reads it

    def message(self) -> Json:
        """The message that takes the result back to the model."""
        return {"role": "tool", "tool_call_id": self.id, "content": self.content}


Approve = Callable[[Call], bool]


def toolbox(tools: Iterable[Function | Tool]) -> dict[str, Tool]:
    """Tools by name."""
    box = {}
    for tool in (item if isinstance(item, Tool) else Tool(item) for item in tools):
        if tool.name in box:
            raise ValueError(f"Two tools are named {tool.name}. Rename or remove one.")
        box[tool.name] = tool
    return box


def run_call(
    call: Json | BaseModel, tools: dict[str, Tool], approve: Approve | None = None
) -> Call:
    """Check and run one entry of a reply's `tool_calls`."""
    call = as_dict(call)
    name, text = call["function"]["name"], call["function"]["arguments"]
    outer = running_call_id.set(call["id"])
    try:
        if not (tool := tools.get(name)):
            raise ValueError(f"There is no tool {brief(name)}. The tools: {to_json(list(tools))}.")
        arguments = check_arguments(text, tool.parameters, tool.hints)
        if tool.acts:
            get_approval(Call(call["id"], name, parse_arguments(text) or {}, None), approve)
        result = tool.function(**arguments)
        content = to_json(result)
    except Exception as error:
        result = {"error": explain(error)}
        content = to_json(result)
    finally:
        running_call_id.reset(outer)
    if len(content) > MAX_RESULT:
        content = content[: MAX_RESULT - len(CUT_MARK)] + CUT_MARK
    return Call(call["id"], name, parse_arguments(text) or {}, result, content)


def get_approval(call: Call, approve: Approve | None) -> None:
    if approve is None:
        raise PermissionError(NOBODY_TO_ASK)
    if approve(call) is not True:  # Not any true value: the string "no" is one.
        raise PermissionError(REFUSED)


def explain(error: Exception) -> str:
    if isinstance(error, ZeroDivisionError):  # Python's words for this differ between versions.
        return "Division by zero."
    if isinstance(error, KeyError):  # Its message is only the key.
        return f"Not found: {error}"
    return str(error) or type(error).__name__


def to_json(value: Any) -> str:
    """JSON with non-ASCII text intact. Dates, sets, dataclasses and pydantic models work too."""

    def plain(item: Any) -> Any:
        return sorted(item) if isinstance(item, set | frozenset) else to_jsonable_python(item)

    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=plain)
    except (TypeError, ValueError, RecursionError):
        raise ValueError("The tool ran, but its result cannot be written as JSON.") from None
    return text.encode(errors="backslashreplace").decode()  # Half an emoji cannot be sent.


def as_dict(item: Json | BaseModel) -> Json:
    """An SDK object as the JSON that the server sent, even where that breaks the SDK's types."""
    return item if isinstance(item, dict) else item.model_dump(exclude_unset=True, warnings=False)
