"""From a Python function to the JSON that describes it to a model."""

import inspect
import json
import re
from collections.abc import Callable
from typing import Any, get_type_hints

from docstring_parser import ParseError, google
from pydantic import PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

Json = dict[str, Any]
Function = Callable[..., Any]

VALID_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
CHOICES = re.compile(r"\s*\(choices:\s*(\[.*\])\s*\)\.?$", re.IGNORECASE)
KEYWORDS = """type enum anyOf items prefixItems properties required additionalProperties minimum
    maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems
    pattern format description"""


def tool_schema(function: Function, *, strict: bool = False) -> Json:
    """An entry for `tools=`, from a function's type hints and Google-style docstring."""
    name = valid_name(getattr(function, "__name__", repr(function)))
    try:
        doc = google.parse("\n" + (inspect.getdoc(function) or ""))
        notes = {p.arg_name: " ".join((p.description or "").split()) for p in doc.params}
        hints, signature = read_hints(function), inspect.signature(function).parameters
        properties = {key: describe(hint, notes.get(key, "")) for key, hint in hints.items()}
        required = [key for key in hints if signature[key].default is inspect.Parameter.empty]
        if strict:  # A strict call cannot leave an argument out, so null stands for that.
            properties |= {key: or_null(properties[key]) for key in hints if key not in required}
        parameters = {"type": "object", "properties": properties} | filled(required=required)
        parameters = make_strict(parameters) if strict else parameters
    except (TypeError, NameError, ParseError, json.JSONDecodeError) as error:
        remedy = {
            NameError: f"{error}. Define or import it at the top level.",
            ParseError: "write each docstring entry as an indented `name: description`.",
            json.JSONDecodeError: 'write choices as a JSON list: (choices: ["a", "b"]).',
        }.get(type(error), error)
        raise TypeError(f"{name} cannot be a tool: {remedy}") from None
    text = (doc.description or "").strip()
    body = filled(name=name, description=text, parameters=parameters, strict=strict)
    return {"type": "function", "function": body}


def read_hints(function: Function) -> dict[str, TypeAdapter[Any]]:
    """For each parameter that the model fills in, pydantic's reading of its type hint."""
    if inspect.isclass(function):
        raise TypeError("it is a class. Write a function that takes it as an argument.")
    hints, adapters = get_type_hints(function, include_extras=True), {}
    for position, (name, p) in enumerate(inspect.signature(function).parameters.items()):
        if position == 0 and name in ("self", "cls"):
            continue
        if p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY):
            raise TypeError(f"a model passes arguments by name. Make `{p}` a named parameter.")
        if name not in hints:
            raise TypeError(f"`{name}` has no type hint. Add one, such as `{name}: str`.")
        if isinstance(p.default, FieldInfo):
            raise TypeError(f"move Field into the hint: `{name}: Annotated[..., Field(...)]`.")
        try:
            adapters[name] = TypeAdapter(hints[name])
            adapters[name].json_schema()
        except PydanticUserError:
            raise TypeError(f"`{name}` needs a JSON type, such as str, list or a model.") from None
    return adapters


def describe(hint: TypeAdapter[Any], note: str) -> Json:
    """One parameter's schema. A note that ends in `(choices: [...])` gives it an enum."""
    full = hint.json_schema(schema_generator=SchemaWriter)
    schema = compact(full, full.get("$defs", {}))
    if match := CHOICES.search(note):
        target = schema.setdefault("items", {}) if "array" in types(schema) else schema
        target["enum"] = json.loads(match[1])
        target |= or_null(target) if "null" in types(target) else {}
    return schema | filled(description=CHOICES.sub("", note))


class SchemaWriter(GenerateJsonSchema):
    def decimal_schema(self, schema: Any) -> Json:
        return {"type": "number"}  # Pydantic's own form changes from version to version.


def compact(schema: Json, definitions: Json) -> Json:
    """A schema in few tokens and in one fixed form, whichever version of pydantic wrote it."""
    schema = dict(schema)
    if name := schema.pop("$ref", "").rpartition("/")[2]:
        inside = definitions | {name: {"type": "object"}}  # This ends a recursive model.
        return compact(definitions.get(name, {}) | schema, inside)
    schema |= filled(enum="const" in schema and [schema["const"]], anyOf=schema.get("oneOf"))
    schema = map_children(schema, lambda child: compact(child, definitions))
    if "properties" not in schema and schema.get("additionalProperties") is True:
        del schema["additionalProperties"]
    if len(schema.get("anyOf", [])) == 2 and schema["anyOf"][1] == {"type": "null"}:
        schema = or_null(schema.pop("anyOf")[0]) | schema
    return {key: schema[key] for key in KEYWORDS.split() if key in schema}


def make_strict(schema: Json) -> Json:
    """OpenAI's strict form: every object requires all its properties and allows no others."""
    schema = map_children(schema, make_strict)
    if "properties" in schema:
        return schema | {"required": list(schema["properties"]), "additionalProperties": False}
    is_scalar = "type" in schema and {"object", "array"}.isdisjoint(types(schema))
    if not (is_scalar or any(key in schema for key in ("enum", "anyOf", "items"))):
        raise TypeError("the strict form has no dict, tuple, Any or recursion. Use a model.")
    return schema


def map_children(schema: Json, change: Callable[[Json], Json]) -> Json:
    """A copy of a schema with `change` applied to each schema directly inside it."""
    copy = dict(schema)
    for key, value in schema.items():
        if key == "properties":
            copy[key] = {k: change(v) if isinstance(v, dict) else v for k, v in value.items()}
        elif key in ("anyOf", "prefixItems"):
            copy[key] = [change(child) for child in value]
        elif key in ("items", "additionalProperties") and isinstance(value, dict):
            copy[key] = change(value)
    return copy


def or_null(schema: Json) -> Json:
    """The same schema, also allowing null."""
    wider = schema | filled(type=types(schema))
    for key, null in (("type", "null"), ("enum", None), ("anyOf", {"type": "null"})):
        if key in wider and null not in wider[key]:
            wider[key] = [*wider[key], null]
    return wider


def types(schema: Json) -> list[str]:
    kind = schema.get("type", [])
    return [kind] if isinstance(kind, str) else list(kind)


def valid_name(name: str) -> str:
    if not VALID_NAME.fullmatch(name):
        raise ValueError(f"{name!r} cannot name a tool. Use 1 to 64 ASCII letters, digits or _.")
    return name


def filled(**fields: Any) -> Json:
    """The fields that hold something: a server may refuse a null or an empty list."""
    return {key: value for key, value in fields.items() if value}
