"""Check a call's arguments. The words are ours, since a library's change with its version."""

import json
import re
from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter, ValidationError

from .schema import Json, types

SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
RULES: dict[str, Callable[[Any, Any], object]] = {
    "enum": lambda value, choices: value in choices,
    "anyOf": lambda value, options: any(not faults(value, option, "") for option in options),
    "minimum": lambda value, n: type(value) not in (int, float) or value >= n,
    "maximum": lambda value, n: type(value) not in (int, float) or value <= n,
    "exclusiveMinimum": lambda value, n: type(value) not in (int, float) or value > n,
    "exclusiveMaximum": lambda value, n: type(value) not in (int, float) or value < n,
    "minLength": lambda value, n: type(value) is not str or len(value) >= n,
    "maxLength": lambda value, n: type(value) is not str or len(value) <= n,
    "pattern": lambda value, pattern: type(value) is not str or re.search(pattern, value),
    "minItems": lambda value, n: type(value) is not list or len(value) >= n,
    "maxItems": lambda value, n: type(value) is not list or len(value) <= n,
}


def parse_arguments(text: str) -> Json | None:
    """The arguments as a dict, or None if they are not one JSON object."""
    try:
        arguments = json.loads(text.strip() or "{}", parse_constant=int)  # int refuses NaN
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def check_arguments(text: str, schema: Json, hints: dict[str, TypeAdapter[Any]]) -> Json:
    """The arguments as the function wants them, or an error that lists the faults."""
    if (arguments := parse_arguments(text)) is None:
        raise ValueError(f"The arguments must be one valid JSON object, not {brief(text)}.")
    for name, rule in schema.get("properties", {}).items():
        if name in arguments and arguments[name] is None and faults(None, rule, name):
            del arguments[name]  # Models send null for "leave it out".
    if found := faults(arguments, schema, ""):
        raise ValueError(" ".join([*found, "Correct this and call again."]))
    for name in (name for name in hints if name in arguments):
        try:  # A dict becomes a pydantic model, a string a date or an Enum.
            arguments[name] = hints[name].validate_python(arguments[name])
        except ValidationError as error:
            cause = error.errors()[0].get("ctx", {}).get("error")  # a validator of the author's
            words = mismatch(arguments[name], schema["properties"][name], name)
            raise ValueError(
                f"{name}: {cause}" if isinstance(cause, Exception) else words
            ) from None
    return arguments


def faults(value: Any, schema: Json | bool, path: str) -> list[str]:
    """Each way in which a value breaks a schema."""
    if not isinstance(schema, dict):
        return [] if schema else [f"{path} is not allowed."]
    kinds = {(SCALARS | {list: "array", dict: "object"})[type(value)]}
    if type(value) is int or type(value) is float and value.is_integer():
        kinds = {"integer", "number"}
    wrong_type = "type" in schema and kinds.isdisjoint(types(schema))
    if wrong_type or not all(RULES[key](value, schema[key]) for key in RULES.keys() & schema):
        return [mismatch(value, schema, path)]
    if isinstance(value, list):
        rule = schema.get("items", True)
        return [f for i, item in enumerate(value) for f in faults(item, rule, f"{path}[{i}]")]
    if not isinstance(value, dict):
        return []
    fields = schema.get("properties", {})
    others = schema.get("additionalProperties", "properties" not in schema)
    prefix = path and f"{path}."
    found = [f"{prefix}{key} is missing." for key in schema.get("required", []) if key not in value]
    for key, item in value.items():
        if key in fields or others is not False:
            found += faults(item, fields.get(key, others), prefix + key)
        else:
            found.append(f"{brief(prefix + key)} is unknown: use only [{', '.join(fields)}].")
    return found


def mismatch(value: Any, schema: Json, path: str) -> str:
    rule = {key: item for key, item in schema.items() if key != "description"}
    need = "be one of" if "enum" in rule else "match"
    wanted = json.dumps(rule.get("enum", rule), ensure_ascii=False)
    return f"{path or 'The arguments'} cannot be {brief(value)}: it must {need} {wanted}."


def brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else text[:200] + "..."
