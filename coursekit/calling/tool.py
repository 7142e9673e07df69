"""A tool is a function, with the schema that describes it to a model."""

import inspect
from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeVar

from .arguments import check_arguments, closed, named_in, validator_for
from .schema import Function, Json, acceptable, read_hints, tool_schema, unbind, valid_name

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
        if not callable(function):
            raise TypeError("A tool is a function. Pair a schema with one: Tool(function, schema).")
        inner, bound = unbind(function)
        entry = schema or tool_schema(function)
        body = entry.get("function", entry)
        self.function, self.name, self.timeout = function, valid_name(body.get("name", "")), timeout
        self.acts = acts or any(getattr(f, "acts", False) for f in (function, inner))
        self.schema: Json = {
            "type": "function",
            "function": acceptable(body, strict, without=bound),
        }
        self.parameters = acceptable(body, without=bound).get(
            "parameters", closed({"properties": {}})
        )
        self.hints = {} if schema else read_hints(function)
        signature = inspect.signature(inner).parameters
        if next(iter(signature), None) in {"self", "cls"} - bound:
            raise TypeError(f"{self.name} needs its object. Pass `my_object.{self.name}`.")
        # A model may not set what is bound, nor an optional parameter that the schema leaves out.
        optional = {name for name, p in signature.items() if p.default is not p.empty}
        self._hidden = bound | optional - named_in(self.parameters)
        self._takes_any = any(p.kind is p.VAR_KEYWORD for p in signature.values())
        self._takes = set(signature)

    def check(self, text: str) -> Json:
        """The arguments as the function wants them, or a ValueError that lists the faults."""
        return check_arguments(text, self._validator, self.hints, self._allows)

    def _allows(self, name: str) -> bool:
        return name not in self._hidden and (self._takes_any or name in self._takes)

    @cached_property
    def _validator(self) -> Any:
        return validator_for(closed(self.parameters) if self.hints else self.parameters)


def toolbox(tools: Iterable[Function | Tool]) -> dict[str, Tool]:
    """Tools by name."""
    box = {}
    for tool in (item if isinstance(item, Tool) else Tool(item) for item in tools):
        if tool.name in box:
            raise ValueError(f"Two tools are named {tool.name}. Rename or remove one.")
        box[tool.name] = tool
    return box
