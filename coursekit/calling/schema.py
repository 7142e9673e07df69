"""From a Python function to the JSON that describes it to a model."""

import inspect
import json
import re
from collections.abc import Callable
from typing import Any, get_type_hints

import docstring_parser
from pydantic import PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo

Json = dict[str, Any]
Function = Callable[..., Any]

VALID_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
CHOICES = re.compile(r"\s*\(choices:\s*(.*)\)\.?$", re.IGNORECASE)
KEYWORDS = (
    *("type", "enum", "anyOf", "items", "prefixItems", "properties", "required"),
    *("additionalProperties", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("multipleOf", "minLength", "maxLength", "minItems", "maxItems", "pattern", "format"),
    "description",
)


def tool_schema(function: Function, *, strict: bool = False) -> Json:
    """An entry for `tools=`, from a function's type hints and Google-style docstring."""
    name = valid_name(getattr(function, "__name__", repr(function)))
    properties, required = {}, []
    try:
        description, notes = read_docstring(function)
        for parameter, adapter in read_hints(function):
            properties[parameter.name] = describe(adapter, notes.get(parameter.name, ""))
            if parameter.default is parameter.empty:
                required.append(parameter.name)
            elif strict:  # A strict call cannot leave an argument out, so null stands for that.
                properties[parameter.name] = or_null(properties[parameter.name])
        parameters = {"type": "object", "properties": properties} | filled(required=required)
        parameters = make_strict(parameters) if strict else parameters
    except TypeError as problem:
        raise TypeError(f"{name} cannot be a tool: {problem}") from None
    body = filled(name=name, description=description, parameters=parameters, strict=strict)
    return {"type": "function", "function": body}


def valid_name(name: str) -> str:
    if not VALID_NAME.fullmatch(name):
        raise ValueError(
            f"{name!r} cannot be a tool's name. "
            "Write a function with `def`, named with 1 to 64 ASCII letters, digits or _."
        )
    return name


def filled(**fields: Any) -> Json:
    """The fields that hold something: a server may refuse a null or an empty list."""
    return {key: value for key, value in fields.items() if value}


def read_docstring(function: Function) -> tuple[str, dict[str, str]]:
    """The function's description, and each argument's with its wrapped lines joined."""
    try:
        doc = docstring_parser.google.parse("\n" + (inspect.getdoc(function) or ""))
    except docstring_parser.ParseError:
        raise TypeError("write each docstring entry as an indented `name: description`.") from None
    notes = {p.arg_name: " ".join((p.description or "").split()) for p in doc.params}
    return (doc.description or "").strip(), notes


def read_hints(function: Function) -> list[tuple[inspect.Parameter, TypeAdapter[Any]]]:
    """Each parameter that the model fills in, with pydantic's checker for its type."""
    if inspect.isclass(function):
        raise TypeError("it is a class. Write a function that takes it as an argument.")
    try:
        hints = get_type_hints(function, include_extras=True)
    except NameError as error:
        raise TypeError(f"define or import `{error.name}` at the top level first.") from None
    parameters = list(inspect.signature(function).parameters.values())
    return [(p, checker(p, hints)) for p in parameters[is_unbound(function) :]]


def is_unbound(function: Function) -> bool:
    return next(iter(inspect.signature(function).parameters), None) in ("self", "cls")


def checker(parameter: inspect.Parameter, hints: Json) -> TypeAdapter[Any]:
    name = parameter.name
    if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
        raise TypeError(f"a model passes arguments by name. Make `{parameter}` a named parameter.")
    if name not in hints:
        raise TypeError(f"`{name}` has no type hint. Add one, such as `{name}: str`.")
    if isinstance(parameter.default, FieldInfo):
        raise TypeError(f"move Field into the hint: `{name}: Annotated[..., Field(...)]`.")
    try:
        adapter = TypeAdapter(hints[name])
        adapter.json_schema()
    except PydanticUserError:
        raise TypeError(
            f"JSON cannot carry the type of `{name}`. "
            "Use str, int, float, bool, list, dict, Literal, an Enum or a pydantic model."
        ) from None
    return adapter


def describe(adapter: TypeAdapter[Any], note: str) -> Json:
    """One parameter's schema. A note that ends in `(choices: [...])` gives it an enum."""
    full = adapter.json_schema()
    schema = compact(full, full.get("$defs", {}))
    if match := CHOICES.search(note):
        try:
            choices = json.loads(match[1]) + []
        except (ValueError, TypeError):
            raise TypeError(f'write {match[1]} as a JSON list: (choices: ["a", "b"]).') from None
        target = schema.setdefault("items", {}) if "array" in types(schema) else schema
        target["enum"] = choices + [None] * ("null" in types(target) and None not in choices)
    return schema | filled(description=CHOICES.sub("", note))


def compact(schema: Json, definitions: Json) -> Json:
    """Pydantic's schema in few tokens and in a fixed form, whichever version wrote it."""
    schema = dict(schema)
    if name := schema.pop("$ref", "").rpartition("/")[2]:
        if name not in definitions:
            raise TypeError(f"{name} contains itself. Flatten it, or use Tool(function, schema).")
        others = {key: value for key, value in definitions.items() if key != name}
        return compact(definitions[name] | schema, others)
    if "const" in schema:
        schema["enum"] = [schema["const"]]
    if "oneOf" in schema:
        schema["anyOf"] = schema["oneOf"]
    if schema.get("additionalProperties") is True:
        del schema["additionalProperties"]
    schema = map_children(schema, lambda child: compact(child, definitions))
    options = schema.get("anyOf", [])
    if options and all(option.keys() == {"type"} for option in options):
        kinds = {kind for option in schema.pop("anyOf") for kind in types(option)}
        schema["type"] = sorted(kinds, key=lambda kind: (kind == "null", kind))
    elif len(options) == 2 and {"type": "null"} in options:
        schema.pop("anyOf").remove({"type": "null"})
        schema = or_null(options[0]) | schema
    return {key: schema[key] for key in KEYWORDS if key in schema}


def make_strict(schema: Json) -> Json:
    """OpenAI's strict form: every object requires all its properties and allows no others."""
    schema = map_children(schema, make_strict)
    if "object" in types(schema) and "properties" in schema:
        return schema | {"required": list(schema["properties"]), "additionalProperties": False}
    is_open = "object" in types(schema) or "array" in types(schema) and "items" not in schema
    if is_open or not schema.keys() & {"type", "enum", "anyOf"}:
        raise TypeError("the strict form has no dict, tuple or Any. Use a pydantic model.")
    return schema


def map_children(schema: Json, change: Callable[[Json], Json]) -> Json:
    """A copy of a schema with `change` applied to each schema directly inside it."""
    copy = dict(schema)
    for key, value in schema.items():
        if key == "properties":
            copy[key] = {name: change(child) for name, child in value.items()}
        elif key in ("anyOf", "prefixItems"):
            copy[key] = [change(child) for child in value]
        elif key in ("items", "additionalProperties") and isinstance(value, dict):
            copy[key] = change(value)
    return copy


def or_null(schema: Json) -> Json:
    """The same schema, also allowing null."""
    wider = dict(schema)
    if "type" in schema and "null" not in types(schema):
        wider["type"] = [*types(schema), "null"]
    for key, null in (("enum", None), ("anyOf", {"type": "null"})):
        if key in schema and null not in schema[key]:
            wider[key] = [*schema[key], null]
    return wider


def types(schema: Json) -> list[str]:
    kind = schema.get("type", [])
    return [kind] if isinstance(kind, str) else list(kind)
