"""A tool is a function with a schema, which describes it to a model and checks its arguments."""

import inspect
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import SchemaError, SchemaValidator, core_schema

from .quirks import known, parse_arguments
from .schema import (
    Function,
    Json,
    acceptable,
    map_children,
    read_hints,
    tool_schema,
    unbind,
)

F = TypeVar("F", bound=Function)


def acts(function: F) -> F:
    """Mark a function that changes the world. A model's call to it then needs approval."""
    vars(function)["acts"] = True
    return function


class Tool:
    """Pass `schema` to write the schema yourself. `timeout` is in seconds."""

    def __init__(
        self,
        function: Function,
        schema: Json | None = None,
        *,
        strict: bool = False,
        acts: bool = False,
        timeout: float | None = None,
    ):
        inner, bound = unbind(function)
        body = known((entry := schema or tool_schema(function)).get("function", entry))
        self.schema = acceptable(body, strict, without=bound)
        self.function, self.name, self.timeout = function, body["name"], timeout
        self.acts = acts or any(getattr(f, "acts", False) for f in (function, inner))
        self._hints = (
            {}
            if schema
            else {k: TypeAdapter(h) for k, h in read_hints(function).items()}
        )
        self._shown = self.schema["function"].get("parameters", {"properties": {}})
        rules = known(body.get("parameters")) or closed({"properties": {}})
        rules["required"] = [
            name for name in rules.get("required", []) if name not in bound
        ]
        self._rules = known(rules if schema else closed(rules))
        self._validator: Any = None
        # A model may not set what is bound, nor an optional parameter that the schema leaves out.
        signature = inspect.signature(inner).parameters
        optional = {name for name, p in signature.items() if p.default is not p.empty}
        self._hidden = bound | (optional - set(self._shown["properties"]))
        takes_any = any(p.kind is p.VAR_KEYWORD for p in signature.values())
        self._takes = None if takes_any else set(signature)

    def check(self, text: str) -> Json:
        """The arguments as the function wants them, or a ValueError that lists the faults."""
        if (arguments := parse_arguments(text)) is None:
            raise ValueError(
                f"The arguments must be one valid JSON object, not {brief(text)}."
            )
        self._validator = self._validator or validator_for(self._rules)
        errors = list(self._validator.iter_errors(arguments))
        if nulls := {
            e.path[0] for e in errors if e.instance is None and len(e.path) == 1
        }:
            # Models send null for "leave it out".
            return self.check(
                json.dumps({k: v for k, v in arguments.items() if k not in nulls})
            )
        faults = [words for error in errors for words in in_our_words(error)]
        allowed = (
            arguments.keys() if self._takes is None else self._takes
        ) - self._hidden
        faults += [
            unknown(name, self._shown) for name in arguments if name not in allowed
        ]
        if faults:
            raise ValueError(
                " ".join([*dict.fromkeys(faults), "Correct this and call again."])
            )
        return {name: self._convert(name, value) for name, value in arguments.items()}

    def _convert(self, name: str, value: Any) -> Any:
        """By its type hint, a dict becomes a pydantic model, and a string a date or an Enum."""
        try:
            return (
                self._hints[name].validate_json(json.dumps(value))
                if self._hints
                else value
            )
        except ValidationError as error:
            cause = error.errors()[0].get("ctx", {}).get("error")
            if isinstance(
                cause, Exception
            ):  # from a validator that the tool's author wrote
                raise ValueError(f"{name}: {cause}") from None
            raise ValueError(
                mismatch(value, self._rules["properties"][name], name)
            ) from None


def toolbox(tools: Iterable[Function | Tool]) -> dict[str, Tool]:
    box = {}
    for tool in (item if isinstance(item, Tool) else Tool(item) for item in tools):
        if tool.name in box:
            raise ValueError(f"Two tools are named {tool.name}. Rename or remove one.")
        box[tool.name] = tool
    return box


def in_our_words(error: Any) -> list[str]:
    """One of jsonschema's errors. Its own words change with its version, and recordings cannot."""
    path = "".join(
        f"[{p}]" if isinstance(p, int) else f".{p}" for p in error.path
    ).lstrip(".")
    prefix, value, rule = path and f"{path}.", error.instance, error.schema
    if error.validator == "required":
        return [
            f"{prefix}{key} is missing." for key in rule["required"] if key not in value
        ]
    if error.validator == "additionalProperties" and "patternProperties" not in rule:
        return [
            unknown(prefix + k, rule)
            for k in value
            if k not in rule.get("properties", {})
        ]
    return [mismatch(value, rule or {"not": {}}, path)]


def unknown(path: str, schema: Json) -> str:
    names = ", ".join(schema.get("properties", {}))
    return f"{brief(path)} is unknown: {f'use only [{names}]' if names else 'leave it out'}."


def mismatch(value: Any, schema: Json, path: str) -> str:
    rule = {key: item for key, item in schema.items() if key != "description"}
    need = "be one of" if "enum" in rule else "match"
    wanted = json.dumps(rule.get("enum", rule), ensure_ascii=False)
    return (
        f"{path or 'The arguments'} cannot be {brief(value)}: it must {need} {wanted}."
    )


def brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else text[:200] + "..."


def closed(schema: Json) -> Json:
    """The schema with no room for unknown fields, which pydantic would drop in silence."""
    schema = map_children(schema, closed)
    others = schema.get("additionalProperties", False)
    return (
        schema | {"additionalProperties": others} if "properties" in schema else schema
    )


def validator_for(schema: Json) -> Any:
    """A validator of the draft that a schema names, or else of the newest that it obeys."""
    from jsonschema import exceptions  # slow to import, so not before a tool is called
    from jsonschema import validators as v
    from referencing import Registry

    def judge(keyword: str, _: Any, rule: Any, value: Any, __: Any) -> list[Exception]:
        return (
            [exceptions.ValidationError(keyword)]
            if breaks(keyword, rule, value)
            else []
        )

    drafts = [v.Draft202012Validator, v.Draft7Validator, v.Draft4Validator]
    obeyed = next((d for d in drafts if d(d.META_SCHEMA).is_valid(schema)), drafts[0])
    ours = {
        keyword: partial(judge, keyword)
        for keyword in ("pattern", "format", "multipleOf")
    }
    draft = v.extend(v.validator_for(schema, default=obeyed), ours)  # type: ignore[no-untyped-call]
    return draft(
        schema, registry=Registry()
    )  # With an empty registry, no `$ref` is fetched.


def breaks(keyword: str, rule: Any, value: Any) -> bool:
    """Three keywords that jsonschema would judge wrongly, or not at all."""
    if keyword == "multipleOf":  # In floats, 0.07 is no multiple of 0.01.
        return (
            type(value) in (int, float)
            and Fraction(str(value)) % Fraction(str(rule)) != 0
        )
    if keyword == "format":  # Pydantic reads "2030" as seconds since 1970.
        return rule in ("date", "date-time") and str(value).isdigit()
    with suppress(
        SchemaError
    ):  # Pydantic's engine knows \p{L}, and Python's knows look-aheads.
        engine = SchemaValidator(core_schema.str_schema(pattern=rule))
        return isinstance(value, str) and not engine.isinstance_python(value)
    with suppress(re.error):
        return isinstance(value, str) and not re.search(rule, value)
    return False
