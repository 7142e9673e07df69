"""Check a call's arguments against its tool's schema, and say each fault in our words.

A library's own words change with its version, and a recording's request cannot.
"""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError

from coursekit.support.arguments import is_number_text, short_json
from coursekit.support.data import Function, Json, without_blanks
from coursekit.support.schema_forms import as_one_object, map_children
from coursekit.support.signatures import (
    all_parameters,
    bound_names,
    parameters_for_the_model,
)

if TYPE_CHECKING:
    from coursekit.support.json_schema import SchemaError, Validator

MAX_DEPTH = 64  # levels of lists and objects in one call's arguments


class Checker:
    """Knows what one tool accepts.

    With `use_hints`, the schema was made from the function's type hints. It then allows
    no unknown field, and the hints convert the arguments.
    """

    def __init__(self, function: Function, about: Json, *, use_hints: bool) -> None:
        self.signature = all_parameters(function)
        self.bound = bound_names(function)
        self.hinted = parameters_for_the_model(function) if use_hints else {}
        self.adapters = {
            name: TypeAdapter(parameter.hint) for name, parameter in self.hinted.items()
        }

        self.rules = rules_of(about, self.bound)
        if use_hints:
            self.rules = closed(self.rules)

        properties = as_one_object(self.rules, root=self.rules)["properties"]
        self.shown = [name for name in properties if name not in self.bound]

    @cached_property
    def validator(self) -> "Validator":
        # jsonschema is slow to import, so that waits until a tool is called.
        from coursekit.support.json_schema import Validator

        return Validator(self.rules)

    def drop_unwanted_nulls(self, arguments: Json) -> Json:
        """Give the arguments without each null that the schema does not allow."""
        if None not in arguments.values():
            return arguments

        unwanted = set()
        for error in self.errors_in(arguments):
            if error.instance is None and len(error.path) == 1:
                unwanted.add(error.path[0])
        return {name: arguments[name] for name in arguments if name not in unwanted}

    def find_faults(self, arguments: Json) -> list[str]:
        """Give a sentence for each thing that is wrong with the arguments."""
        faults = []
        for error in self.errors_in(arguments):
            faults += in_our_words(error)

        for name in arguments:
            if not self.may_set(name):
                faults.append(unknown(name, self.shown))

        return list(dict.fromkeys(faults))  # Each once, and in order.

    def errors_in(self, arguments: Json) -> list["SchemaError"]:
        if depth_of(arguments) > MAX_DEPTH:
            limit = f"Use at most {MAX_DEPTH} levels of lists and objects."
            raise ValueError(f"The arguments are nested too deeply. {limit}")
        return self.validator.errors_in(arguments)

    def may_set(self, name: str) -> bool:
        """Tell whether the function takes this argument, and takes it from a model."""
        if name in self.bound:
            return False

        if name not in self.signature:
            parameters = self.signature.values()
            return any(each.kind is each.VAR_KEYWORD for each in parameters)

        # A schema that leaves out `admin=False` must not let a model set it.
        parameter = self.signature[name]
        return parameter.default is parameter.empty or name in self.shown

    def convert(self, arguments: Json) -> Json:
        """Give the arguments as their hinted types, with any defaults from `Field`."""
        converted = dict(arguments)
        for name, parameter in self.hinted.items():
            field = parameter.field_with_default
            if name in arguments:
                converted[name] = self.convert_one(name, arguments[name])
            elif field is not None:
                converted[name] = field.get_default(call_default_factory=True)
        return converted

    def convert_one(self, name: str, value: Any) -> Any:
        # For `datetime | str`, pydantic would take "10.30" as seconds since 1970.
        if is_number_text(value):
            with suppress(ValidationError):
                return self.adapters[name].validate_python(value, strict=True)

        try:
            return self.adapters[name].validate_json(json.dumps(value))
        except ValidationError as error:
            cause = error.errors()[0].get("ctx", {}).get("error")

        if isinstance(cause, Exception):  # A validator of the tool's author raised it.
            raise ValueError(f"{name}: {cause}")
        raise ValueError(mismatch(name, value, self.rules["properties"][name]))


def schema_faults(value: Any, schema: Json) -> list[str]:
    """Give a sentence for each way that a value breaks a schema made from hints."""
    from coursekit.support.json_schema import Validator

    faults = []
    for error in Validator(closed(schema)).errors_in(value):
        faults += in_our_words(error)
    return faults


def rules_of(about: Json, bound: Collection[str]) -> Json:
    """Give the schema that a call must fit. A bound parameter is not required of it."""
    rules = without_blanks(about.get("parameters"))
    if not rules:
        return closed({"properties": {}})

    required = rules.get("required", [])
    rules["required"] = [name for name in required if name not in bound]
    return without_blanks(rules)


def closed(schema: Json) -> Json:
    """Give a schema that refuses unknown fields, which pydantic drops in silence."""
    schema = map_children(schema, closed)
    if "properties" in schema:
        schema.setdefault("additionalProperties", False)
    return schema


def depth_of(arguments: Json) -> int:
    """Count the levels of lists and objects, with no recursion."""
    depth = 0
    level: list[Any] = [arguments]
    while level:
        depth += 1
        inside: list[Any] = []
        for container in level:
            inside += container.values() if isinstance(container, dict) else container
        level = [item for item in inside if isinstance(item, dict | list)]
    return depth


def in_our_words(error: "SchemaError") -> list[str]:
    """Give the sentences for one of jsonschema's errors."""
    path = path_text(error.path)
    prefix = f"{path}." if path else ""
    value: Any = error.instance
    rule: Any = error.schema

    if error.validator == "required":
        missing = [name for name in rule["required"] if name not in value]
        return [f"{prefix}{name} is missing." for name in missing]

    if error.validator == "additionalProperties" and "patternProperties" not in rule:
        known = rule.get("properties", {})
        return [unknown(prefix + name, known) for name in value if name not in known]

    # The schema `false` allows nothing, and {"not": {}} says the same as a dict.
    return [mismatch(path, value, rule or {"not": {}})]


def path_text(steps: Iterable[str | int]) -> str:
    """Give a place in the arguments, such as guests[1].name."""
    text = ""
    for step in steps:
        text += f"[{step}]" if isinstance(step, int) else f".{step}"
    return text.lstrip(".")


def unknown(path: str, known: Collection[str]) -> str:
    if not known:
        return f"{short_json(path)} is unknown: leave it out."
    return f"{short_json(path)} is unknown: use only [{', '.join(known)}]."


def mismatch(path: str, value: Any, schema: Json) -> str:
    if "enum" in schema:
        need = "be one of " + json.dumps(schema["enum"], ensure_ascii=False)
    else:
        rule = {key: item for key, item in schema.items() if key != "description"}
        need = "match " + json.dumps(rule, ensure_ascii=False)
    return f"{path or 'The arguments'} cannot be {short_json(value)}: it must {need}."
