"""Run the call that a model asked for. Whatever goes wrong becomes a result that it can read."""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from .schema import Function, Json, is_unbound, read_hints, tool_schema, types, valid_name

MAX_RESULT = 8_000  # characters
CUT_MARK = " [cut: the rest is too long to show]"


class Tool:
    """A function and its schema. Pass `schema` to write the schema yourself."""

    def __init__(self, function: Function, schema: Json | None = None, *, strict: bool = False):
        if not callable(function):
            raise TypeError("A tool is a function. Pair a schema with one: Tool(function, schema).")
        self.function = function
        body = schema.get("function", schema) if schema else tool_schema(function)["function"]
        self.name = valid_name(body.get("name", ""))
        self.parameters: Json = body.get("parameters", {})
        if inspect.iscoroutinefunction(function):
            raise TypeError(
                f"{self.name} cannot be a tool: it is async. Write it with plain `def`."
            )
        if is_unbound(function):
            raise TypeError(f"{self.name} needs its object. Pass `my_object.{self.name}`.")
        if strict and schema:
            raise TypeError(f'{self.name} has its own schema. Put "strict": True in that.')
        self.schema = {"type": "function", "function": body}
        if strict:
            self.schema = tool_schema(function, strict=True)
        self.convert = by_schema(self.parameters) if schema else by_hints(function, self.parameters)


@dataclass(frozen=True)
class Call:
    """A call and its outcome. `result` is what the tool returned, or `{"error": words}`."""

    id: str
    name: str
    arguments: Json
    result: Any

    def message(self) -> Json:
        """The message that takes the result back to the model."""
        text = to_json(self.result)
        if len(text) > MAX_RESULT:
            text = text[: MAX_RESULT - len(CUT_MARK)] + CUT_MARK
        return {"role": "tool", "tool_call_id": self.id, "content": text}


def toolbox(tools: Iterable[Function | Tool]) -> dict[str, Tool]:
    """Tools by name."""
    box: dict[str, Tool] = {}
    for item in tools:
        tool = item if isinstance(item, Tool) else Tool(item)
        if tool.name in box:
            raise ValueError(f"Two tools are named {tool.name}. Rename or remove one.")
        box[tool.name] = tool
    return box


def run_call(call: Json | BaseModel, tools: Mapping[str, Tool]) -> Call:
    """Check and run one entry of a reply's `tool_calls`."""
    call = as_dict(call)
    name, text = call["function"]["name"], call["function"]["arguments"]
    arguments = parse_arguments(text)
    try:
        if name not in tools:
            raise ValueError(f"There is no tool {brief(name)}. The tools: {to_json(list(tools))}.")
        if arguments is None:
            raise ValueError(f"The arguments must be one valid JSON object, not {brief(text)}.")
        result = tools[name].function(**check_arguments(tools[name], arguments))
        to_json(result)
    except Exception as error:
        result = {"error": explain(error)}
    return Call(call["id"], name, arguments or {}, result)


def parse_arguments(text: str) -> Json | None:
    """The arguments as a dict, or None if they are not one JSON object."""
    try:
        arguments = json.loads(text.strip() or "{}", parse_constant=int)  # int refuses NaN
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def check_arguments(tool: Tool, arguments: Json) -> Json:
    """The arguments as the function wants them, or an error that lists every fault."""
    properties = tool.parameters.get("properties", {})
    required = tool.parameters.get("required", [])
    faults = [f"{name} is missing." for name in required if name not in arguments]
    checked = {}
    for name, value in arguments.items():
        if name not in properties and not tool.parameters.get("additionalProperties"):
            faults.append(f"{brief(name)} is not one of the arguments {to_json(list(properties))}.")
            continue
        try:
            checked[name] = tool.convert(name, value)
        except ValueError as error:
            if value is not None or name in required:  # Null for an optional one: use its default.
                rule = properties.get(name, tool.parameters.get("additionalProperties"))
                faults.append(f"{name} cannot be {brief(value)}: {reason(error, rule)}.")
    if faults:
        raise ValueError(" ".join([*faults, f"Correct this and call {tool.name} again."]))
    return checked


def by_hints(function: Function, parameters: Json) -> Callable[[str, Any], Any]:
    """Convert an argument to its hinted type: "3" to 3, a dict to a pydantic model."""
    adapters: dict[str, TypeAdapter[Any]] = {p.name: a for p, a in read_hints(function)}

    def convert(name: str, value: Any) -> Any:
        if not is_allowed(value, parameters["properties"][name]):
            raise ValueError
        return adapters[name].validate_python(value, extra="forbid")

    return convert


def is_allowed(value: Any, schema: Json) -> bool:
    """What pydantic would let through: a value outside a docstring's choices, true for 1."""
    if isinstance(value, list) and "items" in schema:
        return all(is_allowed(item, schema["items"]) for item in value)
    if isinstance(value, bool) and "type" in schema and "boolean" not in types(schema):
        return False
    return value in schema.get("enum", [value])


def by_schema(parameters: Json) -> Callable[[str, Any], Any]:
    """Check an argument against a hand-written schema, since the function may have no hints."""
    from jsonschema import Draft202012Validator  # Slow to import, and seldom needed.
    from referencing import Registry

    # With an empty registry, a `$ref` to a web address is never fetched.
    validator = Draft202012Validator(parameters, registry=Registry())

    def convert(name: str, value: Any) -> Any:
        if any(error.path for error in validator.iter_errors({name: value})):
            raise ValueError
        return value

    return convert


def reason(error: ValueError, rule: Any) -> str:
    """Why a value was refused, in words that do not change with pydantic's version."""
    for detail in error.errors() if isinstance(error, ValidationError) else []:
        if detail["type"] == "value_error" and "error" in detail.get("ctx", {}):
            return str(detail["ctx"]["error"]).rstrip(".")  # from the tool author's own validator
    if "enum" in rule:
        return f"choose one of {to_json(rule['enum'])}"
    return "it must match " + to_json({k: v for k, v in rule.items() if k != "description"})


def explain(error: Exception) -> str:
    if isinstance(error, KeyError):  # Its message is only the key.
        return f"Not found: {error}"
    if isinstance(error, ZeroDivisionError):  # Python's own words differ between versions.
        return "Division by zero."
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


def brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else text[:200] + "..."


def as_dict(item: Json | BaseModel) -> Json:
    """An SDK object as the JSON that the server sent, even where that breaks the SDK's types."""
    return item if isinstance(item, dict) else item.model_dump(exclude_unset=True, warnings=False)
