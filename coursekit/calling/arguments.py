"""Check a call's arguments. The words are ours, since a library's change with its version."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import SchemaError, SchemaValidator, core_schema

from .schema import Json, map_children

DECODER = json.JSONDecoder(parse_constant=int)  # `int` refuses NaN and Infinity.


def parse_arguments(text: str) -> Json | None:
    """The arguments as a dict, or None if they are not one JSON object."""
    try:
        arguments = DECODER.decode(text.strip() or "{}")
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def check_arguments(
    text: str, validator: Any, hints: dict[str, TypeAdapter[Any]], allows: Callable[[str], bool]
) -> Json:
    if (arguments := parse_arguments(text)) is None:
        raise ValueError(f"The arguments must be one valid JSON object, not {brief(text)}.")
    for error in list(validator.iter_errors(arguments)) if None in arguments.values() else []:
        if error.instance is None and len(error.path) == 1:
            arguments.pop(error.path[0], None)  # Models send null for "leave it out".
    fields = validator.schema["properties"]
    found = [words for error in validator.iter_errors(arguments) for words in faults(error)]
    found += [unknown(name, fields) for name in arguments if not allows(name)]
    if found:
        raise ValueError(" ".join([*dict.fromkeys(found), "Correct this and call again."]))
    for name in (name for name in hints if name in arguments):
        try:  # A dict becomes a pydantic model, a string a date or an Enum.
            arguments[name] = hints[name].validate_json(json.dumps(arguments[name]))
        except ValidationError as error:
            cause = error.errors()[0].get("ctx", {}).get("error")  # a validator of the author's
            words = mismatch(arguments[name], fields[name], name)
            raise ValueError(
                f"{name}: {cause}" if isinstance(cause, Exception) else words
            ) from None
    return arguments


def validator_for(schema: Json) -> Any:
    """A validator of the draft that a schema names, or else of the newest that it obeys."""
    from jsonschema import exceptions  # slow to import, so not before a tool is called
    from jsonschema import validators as v
    from referencing import Registry

    def pattern(_: Any, pattern: str, value: Any, __: Any) -> Iterator[Exception]:
        if isinstance(value, str) and not matches(pattern, value):
            yield exceptions.ValidationError(pattern)

    def multiple_of(_: Any, step: float, value: Any, __: Any) -> Iterator[Exception]:
        if type(value) in (int, float) and Fraction(str(value)) % Fraction(str(step)):
            yield exceptions.ValidationError(str(step))  # In floats, 0.07 is no multiple of 0.01.

    ours = {"pattern": pattern, "multipleOf": multiple_of}
    drafts = [v.Draft202012Validator, v.Draft7Validator, v.Draft4Validator]
    obeyed = next((d for d in drafts if d(d.META_SCHEMA).is_valid(schema)), drafts[0])
    draft = v.extend(v.validator_for(schema, default=obeyed), ours)  # type: ignore[no-untyped-call]
    return draft(schema, registry=Registry())  # With an empty registry, no `$ref` is fetched.


def matches(pattern: str, text: str) -> bool:
    r"""Pydantic's engine knows `\p{L}`, and Python's knows look-aheads."""
    with suppress(SchemaError):
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python(text)
    with suppress(re.error):
        return bool(re.search(pattern, text))
    return True


def faults(error: Any) -> list[str]:
    """One of jsonschema's errors, in our words."""
    path = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in error.path).lstrip(".")
    prefix, value, rule = path and f"{path}.", error.instance, error.schema
    if error.validator == "required":
        return [f"{prefix}{key} is missing." for key in rule["required"] if key not in value]
    if error.validator == "additionalProperties" and "patternProperties" not in rule:
        fields = rule.get("properties", {})
        return [unknown(prefix + key, fields) for key in value if key not in fields]
    return [mismatch(value, rule or {"not": {}}, path)]


def unknown(path: str, fields: Json) -> str:
    return f"{brief(path)} is unknown: use only [{', '.join(fields)}]."


def mismatch(value: Any, schema: Json, path: str) -> str:
    rule = {key: item for key, item in schema.items() if key != "description"}
    need = "be one of" if "enum" in rule else "match"
    wanted = json.dumps(rule.get("enum", rule), ensure_ascii=False)
    return f"{path or 'The arguments'} cannot be {brief(value)}: it must {need} {wanted}."


def brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else text[:200] + "..."


def closed(schema: Json) -> Json:
    """The schema with no room for unknown fields, which pydantic would drop in silence."""
    schema = map_children(schema, closed)
    others = schema.get("additionalProperties", False)
    return schema | {"additionalProperties": others} if "properties" in schema else schema


def named_in(schema: Json) -> set[str]:
    parts = [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, [])]
    return set(schema.get("properties", {})).union(*map(named_in, parts))
