"""Read a function's name and parameters, also through `functools.partial`."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, get_type_hints

from pydantic.fields import FieldInfo

from coursekit.support.data import Function, Json

SELF = ("self", "cls")


@dataclass(frozen=True)
class Parameter:
    """A parameter that a model may set."""

    hint: Any
    is_required: bool
    # Set when the default is inside `Annotated[..., Field()]`, unseen by Python.
    field_with_default: FieldInfo | None


def outer_partial(function: Function) -> partial[Any] | None:
    """Give the partial that a function is, or that its decorators wrap."""
    found = inspect.unwrap(function, stop=lambda layer: isinstance(layer, partial))
    return found if isinstance(found, partial) else None


def inner_function(function: Function) -> Function:
    """Give the function inside any partials."""
    outer = outer_partial(function)
    if outer is None:
        return function
    return inner_function(outer.func)


def bound_names(function: Function) -> set[str]:
    """Give the parameters that a partial has filled in, by position or by name."""
    outer = outer_partial(function)
    if outer is None:
        return set()

    bound = bound_names(outer.func)
    free = [name for name in all_parameters(outer) if name not in bound]
    by_position = free[: len(outer.args)]
    return {*bound, *by_position, *outer.keywords}


def name_of(function: Function) -> str:
    """Give a function's name. A partial has the name of what it calls."""
    for candidate in (function, inner_function(function)):
        if hasattr(candidate, "__name__"):
            return candidate.__name__
    return "This"


def all_parameters(function: Function) -> Mapping[str, inspect.Parameter]:
    """Give all of a function's parameters, bound or not."""
    return inspect.signature(inner_function(function)).parameters


def parameters_for_the_model(function: Function) -> dict[str, Parameter]:
    """Give the parameters that are for a model to set, or a TypeError with a remedy."""
    inner = inner_function(function)
    if not inspect.isroutine(inspect.unwrap(inner)):
        remedy = "Write a function, or use Tool(function, schema)."
        raise TypeError(f"it is not a function. {remedy}")

    hints = get_type_hints(inner, include_extras=True)
    bound = bound_names(function)

    parameters = {}
    for position, (name, parameter) in enumerate(all_parameters(inner).items()):
        is_self = position == 0 and name in SELF
        if not is_self and name not in bound:
            parameters[name] = read_parameter(parameter, hints)
    return parameters


def read_parameter(parameter: inspect.Parameter, hints: Json) -> Parameter:
    name = parameter.name
    if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
        remedy = f"Make `{name}` a named parameter."
        raise TypeError(f"a model passes arguments by name. {remedy}")
    if name not in hints:
        raise TypeError(f"`{name}` has no type hint. Add one, such as `{name}: str`.")
    if isinstance(parameter.default, FieldInfo):
        example = f"`{name}: Annotated[..., Field(...)]`"
        raise TypeError(f"move Field into the hint: {example}.")

    hint = hints[name]
    if parameter.default is not parameter.empty:
        return Parameter(hint, is_required=False, field_with_default=None)

    field = FieldInfo.from_annotation(hint)
    if field.is_required():
        return Parameter(hint, is_required=True, field_with_default=None)
    return Parameter(hint, is_required=False, field_with_default=field)


def refuse_unbound_method(function: Function, about: Json) -> None:
    """Raise a TypeError for `Shelf.find`, which no call could give its `self`."""
    first = next(iter(all_parameters(function)), None)
    properties = about.get("parameters", {}).get("properties") or {}
    if first in SELF and first not in bound_names(function) and first not in properties:
        name = name_of(function)
        remedy = f"Make an object first, and pass my_object.{name}."
        raise TypeError(f"{name} cannot be a tool: it has no `{first}`. {remedy}")
