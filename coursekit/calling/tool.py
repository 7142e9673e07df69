"""A tool is a function with a schema, which describes it and checks its arguments."""

from collections.abc import Iterable

from coursekit.support import caller_errors, given_schema
from coursekit.support.arguments import parse_arguments, short_json
from coursekit.support.data import Function, Json
from coursekit.support.marks import is_marked, with_mark
from coursekit.support.results import MAX_RESULT
from coursekit.support.schema_forms import as_tools_entry, function_part
from coursekit.support.signatures import bound_names, refuse_unbound_method
from coursekit.support.validation import Checker

from .schema import tool_schema


class Tool:
    """A function that a model may call.

    Args:
        function: What runs. It may be `async`, or a `functools.partial`.
        schema: Your own entry for `tools=`. With none, `tool_schema` makes one.
        strict: Whether the server should hold the model to the schema exactly.
        acts: Whether a call needs approval. `@acts` on the function says the same.
        timeout: How many seconds to wait for a result.
        max_result: How many characters of a result the model gets.
    """

    def __init__(
        self,
        function: Function,
        schema: Json | None = None,
        *,
        strict: bool = False,
        acts: bool = False,
        timeout: float | None = None,
        max_result: int = MAX_RESULT,
    ):
        """Make the schema, or raise an error that says why this cannot be a tool."""
        entry = schema or tool_schema(function)
        about = function_part(entry)  # the name, the description and the parameters
        about = given_schema.mend(about)
        refuse_unbound_method(function, about)
        caller_errors.check_max_result(max_result)

        self.function = function
        self.acts = acts or is_marked(function)
        self.timeout = timeout
        self.max_result = max_result

        # `partial(my_orders, user="ann")` fills in an argument beforehand. The model
        # must not see or set that one.
        hidden = bound_names(function)
        self.schema = as_tools_entry(about, strict=strict, without=hidden)
        self.name: str = about["name"]

        self._checker = Checker(function, about, use_hints=not schema)

    @property
    def function(self) -> Function:
        """What runs. If the tool acts, this has `@acts`, for whoever wraps it."""
        return with_mark(self._function) if self.acts else self._function

    @function.setter
    def function(self, function: Function) -> None:
        self._function = function

    def check(self, text: str) -> Json:
        """Give a call's arguments, as the function wants them, from their JSON text.

        If they are wrong, raise a ValueError that tells the model each fault.
        """
        arguments = parse_arguments(text)
        if arguments is None:
            rule = "The arguments must be one valid JSON object"
            raise ValueError(f"{rule}, not {short_json(text)}.")

        # Models often send null where they mean "leave it out".
        arguments = self._checker.drop_unwanted_nulls(arguments)

        faults = self._checker.find_faults(arguments)
        if faults:
            raise ValueError(" ".join(faults) + " Correct this and call again.")

        # By its type hint, a dict becomes a pydantic model, and a text becomes a date.
        return self._checker.convert(arguments)


def toolbox(tools: Iterable[Function | Tool]) -> dict[str, Tool]:
    """Give a dict of `Tool`s by name, from functions or `Tool`s."""
    caller_errors.check_tools(tools)

    by_name = {}
    for tool in tools:
        if not isinstance(tool, Tool):
            tool = Tool(tool)
        if tool.name in by_name:
            raise ValueError(f"Two tools are named {tool.name}. Rename or remove one.")
        by_name[tool.name] = tool
    return by_name
