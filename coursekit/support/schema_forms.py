"""The forms of a tool's schema that OpenAI accepts: usual and strict."""

import re
from collections.abc import Callable, Collection
from typing import Any

from coursekit.support.data import VALID_NAME, Json, without_blanks

# The keywords that the strict form allows, in the order in which we write them.
KEYWORDS = (
    *("type", "enum", "anyOf", "items", "prefixItems"),
    *("properties", "required", "additionalProperties"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "pattern", "format"),
    *("description", "const", "$ref", "$defs", "definitions"),
)
STRICT_FORMAT = re.compile("date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid")

COMBINERS = ("allOf", "anyOf", "oneOf")
HOLD_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
HOLD_SCHEMAS = (
    *COMBINERS,
    *("items", "prefixItems", "additionalProperties", "propertyNames"),
)


def function_part(schema: Json) -> Json:
    """Give the name, description and parameters, from a whole entry or those alone."""
    return without_blanks(schema.get("function", schema))


def as_tools_entry(
    about: Json, *, strict: bool = False, without: Collection[str] = ()
) -> Json:
    """Give an entry for `tools=` that OpenAI accepts, less the parameters `without`."""
    name = about.get("name", "")
    if not VALID_NAME.fullmatch(name):
        rule = "Use 1 to 64 ASCII letters, digits or _."
        raise ValueError(f"{name!r} cannot name a tool. {rule}")

    about = dict(about)
    if "parameters" in about or strict:
        about["parameters"] = usual_form(about.get("parameters", {}), without)
    if strict:
        about["parameters"] = strict_form(optional_as_null(about["parameters"]), name)
        about["strict"] = True
    return {"type": "function", "function": about}


def usual_form(parameters: Json, without: Collection[str]) -> Json:
    """Give the parameters as one object, which has a "type" and "properties"."""
    schema = with_items(as_one_object(parameters, root=parameters))
    schema["type"] = "object"

    properties = schema["properties"].items()
    schema["properties"] = {
        name: rule for name, rule in properties if name not in without
    }

    required = [name for name in schema.pop("required", []) if name not in without]
    if required:
        schema["required"] = required
    return schema


def as_one_object(schema: Json, root: Json) -> Json:
    """Give a schema with the fields of all its parts, and no "allOf" or its like.

    OpenAI refuses those at the top. Arguments are still checked against the original.
    """
    whole = follow_reference(schema, root)
    properties = dict(whole.get("properties", {}))

    for combiner in COMBINERS:
        for part in whole.pop(combiner, []):
            part = as_one_object(part, root)
            for name, rule in part["properties"].items():
                if name in properties:
                    rule = {"anyOf": [properties[name], rule]}
                properties[name] = rule

            if combiner == "allOf" and part.get("required"):
                names = [*whole.get("required", []), *part["required"]]
                whole["required"] = list(dict.fromkeys(names))

    whole["properties"] = properties
    return whole


def follow_reference(schema: Json, root: Json) -> Json:
    """Give a copy of a schema with what its "$ref" names, and with no null keywords."""
    definitions = {**root.get("definitions", {}), **root.get("$defs", {})}
    name = schema.get("$ref", "").rpartition("/")[2]

    whole = {**definitions.get(name, {}), **schema}
    whole.pop("$ref", None)
    return {key: value for key, value in whole.items() if value is not None}


def with_items(schema: Json) -> Json:
    """Give a schema in which every array has "items", as OpenAI demands."""
    schema = map_children(schema, with_items)
    if "array" in types_of(schema):
        schema.setdefault("items", {})
    return schema


def optional_as_null(parameters: Json) -> Json:
    """Allow null for each optional parameter, since a strict call leaves none out."""
    properties = dict(parameters["properties"])
    for name, rule in parameters["properties"].items():
        if name not in parameters.get("required", []):
            properties[name] = or_null(rule)
    return {**parameters, "properties": properties}


def strict_form(schema: Json, tool_name: str) -> Json:
    """Give a schema whose objects need all their properties, and allow no others."""
    schema = {key: value for key, value in schema.items() if key in KEYWORDS}
    schema = map_children(schema, lambda child: strict_form(child, tool_name))
    if not STRICT_FORMAT.fullmatch(schema.get("format", "")):
        schema.pop("format", None)

    if "properties" in schema:
        schema["required"] = list(schema["properties"])
        schema["additionalProperties"] = False
        return schema

    allows_anything = schema.keys().isdisjoint(["type", "enum", "anyOf", "$ref"])
    if allows_anything or "object" in types_of(schema):
        limit = "the strict form has no dict, tuple, Any or recursion. Use a model."
        raise TypeError(f"{tool_name} cannot be a tool: {limit}")
    return schema


def or_null(schema: Json) -> Json:
    """Give a schema that also allows null."""
    wider = dict(schema)
    if "type" in wider:
        wider["type"] = types_of(schema)

    nulls: Json = {"type": "null", "enum": None, "anyOf": {"type": "null"}}
    for keyword, null in nulls.items():
        if keyword in wider and null not in wider[keyword]:
            wider[keyword] = [*wider[keyword], null]
    return wider


def types_of(schema: Json) -> list[str]:
    """Give a schema's "type" as a list."""
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else list(types)


def map_children(schema: Json, change: Callable[[Json], Json]) -> Json:
    """Give a copy of a schema, with `change` applied to each one directly inside it."""

    def apply(child: Any) -> Any:
        if isinstance(child, list):
            return [apply(item) for item in child]
        if isinstance(child, dict):
            return change(child)
        return child  # `true` and `false` are schemas too.

    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in HOLD_NAMED_SCHEMAS:
            copy[keyword] = {name: apply(child) for name, child in value.items()}
        elif keyword in HOLD_SCHEMAS:
            copy[keyword] = apply(value)
    return copy
