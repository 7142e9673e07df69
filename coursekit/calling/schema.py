"""From a function to the JSON that describes it.

`describe_function` is lesson 05's `my_schema`, grown up.
"""

import json
import re
import warnings
from typing import Any

from coursekit.support.data import Function, Json, drop_empty
from coursekit.support.docstrings import read_docstring
from coursekit.support.hints import schema_for, with_description
from coursekit.support.schema_forms import as_tools_entry, types_of
from coursekit.support.signatures import (
    all_parameters,
    name_of,
    parameters_for_the_model,
)

# The end of a parameter's words, as in: The day. (choices: ["Monday", "Thursday"])
CHOICES = re.compile(r"\s*\(choices:\s*(\[.*\])\s*\)\.?$", re.IGNORECASE)


def tool_schema(function: Function, *, strict: bool = False) -> Json:
    """Give a function's entry for `tools=`, from its signature, hints and docstring.

    With `strict`, the entry asks the server to hold the model to the schema exactly.
    """
    name = name_of(function)
    try:
        about = describe_function(function)
    except (NameError, TypeError) as error:
        raise TypeError(f"{name} cannot be a tool: {error}") from None

    return as_tools_entry({"name": name, **about}, strict=strict)


def describe_function(function: Function) -> Json:
    """Give the "description" and the "parameters" of a function's schema."""
    properties = {}
    required = []
    parameters = parameters_for_the_model(function)  # They leave out `self`.
    description, words = read_docstring(function)

    for name, parameter in parameters.items():
        properties[name] = describe_parameter(name, parameter.hint, words.get(name, ""))
        if parameter.is_required:
            required.append(name)

    for name in words:
        if name not in all_parameters(function):
            warning = f"{name_of(function)} has no parameter `{name}`."
            warnings.warn(f"{warning} Mend its docstring.", stacklevel=3)

    schema = {"type": "object", "properties": properties, "required": required}
    return drop_empty(description=description, parameters=schema)


def describe_parameter(name: str, hint: Any, words: str) -> Json:
    """Give one parameter's schema, from its hint and its words in the docstring."""
    schema = schema_for(name, hint)

    words, choices = split_choices(words)
    if choices:
        limit_to(choices, schema)

    return with_description(schema, words, hint)


def limit_to(choices: list[Any], schema: Json) -> None:
    """Make a schema allow only these values. For a list, they limit its items."""
    if "anyOf" in schema:  # a union, such as `str | list[str]`
        for option in schema["anyOf"]:
            limit_to(choices, option)
    elif "array" in types_of(schema):
        limit_to(choices, schema.setdefault("items", {}))
    elif "null" in types_of(schema):
        schema["enum"] = [*choices, None]
    else:
        schema["enum"] = choices


def split_choices(words: str) -> tuple[str, list[Any]]:
    """Give a parameter's words without their `(choices: [...])`, and those choices."""
    match = CHOICES.search(words)
    if match is None:
        return words, []

    try:
        choices = json.loads(match[1])
    except ValueError:
        example = '(choices: ["a", "b"])'
        raise TypeError(f"write choices as a JSON list: {example}.") from None
    return words[: match.start()], choices
