import dataclasses
import datetime
import enum
import functools
import json
import pathlib
import socket
from typing import Annotated, Any, Literal

import pytest
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from coursekit.calling import Tool, tool_schema, toolbox


class Unit(enum.Enum):
    C = "celsius"
    F = "fahrenheit"


class Stop(BaseModel):
    title: str = Field(description="Its name")
    nights: int = Field(1, ge=1)
    note: str | None = None


class Tree(BaseModel):
    children: list["Tree"]


def forecast(
    city: str, unit: str = "C", days: int | None = None, *, hourly: bool = False
) -> dict:
    """Get the forecast.

    It covers a week at most.

    Args:
        city: The city, with its country
            if needed: 成都, China.
        unit (str): The unit. (choices: ["C", "F"])
        days: How many days.
        hourly: Whether to give each hour.

    Returns:
        The forecast.
    """


def assorted(
    a: list[float], b: Literal["x", "y"], c: Unit, d: dict[str, int], e: dict, f: Any
):
    """Take many types.

    Args:
        a: A.
        b: B.
        c: C.
        d: D.
        e: E.
        f: F.
    """


def current_time():
    """Tell the time."""


class Shelf:
    def find(self, title: str):
        """Find a book.

        Args:
            title: Its title.
        """

    @classmethod
    def build(cls, size: int):
        """Build a shelf.

        Args:
            size: Its size.
        """


def parameters(function, **options):
    return tool_schema(function, **options)["function"]["parameters"]


def taking(hint):
    def tool(x):
        pass

    tool.__annotations__ = {"x": hint}
    return tool


def test_the_whole_schema_is_fixed_down_to_its_order():
    properties = {
        "city": {
            "type": "string",
            "description": "The city, with its country if needed: 成都, China.",
        },
        "unit": {"type": "string", "enum": ["C", "F"], "description": "The unit."},
        "days": {"type": ["integer", "null"], "description": "How many days."},
        "hourly": {"type": "boolean", "description": "Whether to give each hour."},
    }
    function = {
        "name": "forecast",
        "description": "Get the forecast.\n\nIt covers a week at most.",
        "parameters": {
            "type": "object",
            "properties": properties,
            "required": ["city"],
        },
    }
    expected = {"type": "function", "function": function}
    assert json.dumps(tool_schema(forecast)) == json.dumps(expected)


@pytest.mark.parametrize(
    "function",
    [forecast, assorted, current_time, Shelf.find, Shelf().find, Shelf.build],
)
def test_it_means_the_same_as_transformers(function):
    from transformers.utils import get_json_schema

    theirs = get_json_schema(function)
    theirs["function"].pop("return", None)  # Chat Completions has no such field.
    for field in theirs["function"]["parameters"]["properties"].values():
        if field.pop(
            "nullable", False
        ):  # OpenAPI's spelling of a JSON Schema type list
            field["type"] = [field["type"], "null"]
        if field.get("additionalProperties") == {}:
            del field["additionalProperties"]
    assert tool_schema(function) == theirs


STOP = {
    "title": {"type": "string", "description": "Its name"},
    "nights": {"type": "integer", "minimum": 1},
    "note": {"type": ["string", "null"]},
}


@pytest.mark.parametrize(
    ("hint", "expected"),
    [
        (Literal["only"], {"type": "string", "enum": ["only"]}),
        (
            Unit | None,
            {"type": ["string", "null"], "enum": ["celsius", "fahrenheit", None]},
        ),
        (None | bool, {"type": ["boolean", "null"]}),
        (int | str, {"anyOf": [{"type": "integer"}, {"type": "string"}]}),
        (datetime.date, {"type": "string", "format": "date"}),
        (Annotated[int, Field(le=5)], {"type": "integer", "maximum": 5}),
        (
            Annotated[int, "Minutes."] | None,
            {"type": ["integer", "null"], "description": "Minutes."},
        ),
        (
            Annotated[int, Field(description="Minutes.", examples=[5])],
            {"type": "integer", "description": "Minutes.", "examples": [5]},
        ),
        (
            dataclasses.make_dataclass(
                "Wait", [("n", Annotated[int, Field(description="Minutes.")], 1)]
            ),
            {
                "type": "object",
                "properties": {"n": {"type": "integer", "description": "Minutes."}},
            },
        ),
        (Stop, {"type": "object", "properties": STOP, "required": ["title"]}),
        (
            Tree,
            {
                "type": "object",
                "properties": {
                    "children": {"type": "array", "items": {"type": "object"}}
                },
                "required": ["children"],
            },
        ),
    ],
)
def test_types(hint, expected):
    assert json.dumps(parameters(taking(hint))["properties"]["x"]) == json.dumps(
        expected
    )


def test_choices_apply_to_the_items_of_a_list_and_leave_null_allowed():
    def order(drinks: list[str], size: int | None = None):
        """
        Args:
            drinks: What to bring (choices: ["tea",
                "coffee"])
            size: (choices: [1, 2])
        """

    drinks, size = parameters(order)["properties"].values()
    assert drinks["items"]["enum"] == ["tea", "coffee"]
    assert size == {"type": ["integer", "null"], "enum": [1, 2, None]}


def test_a_default_never_reaches_the_model():
    def search(query: str, key: str = "secret"):
        pass

    assert "secret" not in json.dumps(tool_schema(search))


def test_postponed_annotations_in_a_function_with_no_source_file():
    notebook = {"Unit": Unit}
    exec("from __future__ import annotations\ndef tool(x: list[Unit]): pass", notebook)
    assert tool_schema(notebook["tool"]) == tool_schema(taking(list[Unit]))


def test_a_decorated_function():
    assert tool_schema(functools.cache(forecast)) == tool_schema(forecast)


def test_the_strict_form_closes_every_object():
    def plan(stops: list[Stop], unit: Unit = Unit.C):
        pass

    assert tool_schema(plan, strict=True)["function"]["strict"] is True
    assert Tool(plan, strict=True).schema == tool_schema(plan, strict=True)
    top = parameters(plan, strict=True)
    for schema in (top, top["properties"]["stops"]["items"]):
        assert schema["required"] == list(schema["properties"])
        assert schema["additionalProperties"] is False
    assert top["properties"]["unit"]["enum"] == ["celsius", "fahrenheit", None]


@pytest.mark.parametrize(
    "hint", [dict, dict[str, int], Any, list, tuple[int, str], Tree]
)
def test_the_strict_form_refuses_what_it_cannot_say(hint):
    with pytest.raises(TypeError, match="tool cannot be a tool: the strict form"):
        tool_schema(taking(hint), strict=True)


@pytest.mark.parametrize(
    ("source", "remedy"),
    [
        ("def bad(city): pass", "such as `city: str`"),
        ("def bad(*cities: str): pass", "named parameter"),
        ("def bad(**options: str): pass", "named parameter"),
        ("def bad(city: str, /): pass", "named parameter"),
        ("def bad(city: 'Town'): pass", "'Town' is not defined"),
        ("def bad(line: socket.socket): pass", "`line` needs a JSON type"),
        ("def bad(n: int = Field(3)): pass", "Annotated"),
        ("def bad(a: str): 'Do.\\n\\nArgs:\\n    a: A (choices: [x])'", "JSON list"),
        ("def bad(a: str): 'Do.\\n\\nArgs:\\n    just words'", "name: description"),
        ("def bad(self): pass", "my_object.bad"),
        ("class bad: pass", "Write a function"),
    ],
)
def test_a_fault_names_the_function_and_the_remedy(source, remedy):
    names = {"socket": socket, "Field": Field}
    exec(source, names)
    with pytest.raises(TypeError, match="^bad ") as error:
        Tool(names["bad"])
    assert remedy in str(error.value)


@pytest.mark.parametrize("name", ["<lambda>", "天气", "a" * 65, "a.b"])
def test_an_invalid_name(name):
    function = taking(str)
    function.__name__ = name
    with pytest.raises(ValueError, match=f"{name}.*ASCII letters"):
        tool_schema(function)


def test_a_duplicate_name():
    with pytest.raises(ValueError, match="Two tools are named find. Rename"):
        toolbox([Shelf().find, Shelf().find])


def test_a_schema_needs_its_function():
    with pytest.raises(TypeError, match=r"Tool\(function, schema\)"):
        toolbox([tool_schema(forecast)])


@pytest.mark.parametrize(
    "sections",
    [
        "Args:\n    x: The city,\n        in English.\n\nReturns:\n    The weather.",
        "Parameters\n----------\nx : str\n    The city,\n    in English.\n\n"
        "Returns\n-------\ndict\n    It.",
        ":param x: The city,\n    in English.\n:type x: str\n:returns: The weather.",
    ],
    ids=["Google", "NumPy", "Sphinx"],
)
def test_each_style_of_docstring_and_the_text_after_it(sections):
    tool = taking(str)
    tool.__doc__ = f"Get the weather.\n\n{sections}\n\nNever guess a city."
    assert (
        tool_schema(tool)["function"]["description"]
        == "Get the weather.\n\nNever guess a city."
    )
    assert parameters(tool)["properties"]["x"]["description"] == "The city, in English."


def test_a_note_on_no_parameter_is_not_lost_in_silence():
    tool = taking(str)
    tool.__doc__ = "Do.\n\nArgs:\n    y: The city."
    with pytest.warns(UserWarning, match="no parameter `y`"):
        tool_schema(tool)


def test_no_schema_goes_out_that_openai_refuses():
    assert "items" in parameters(taking(tuple[int, str]))["properties"]["x"]
    assert parameters(taking(pathlib.Path), strict=True)["properties"]["x"] == {
        "type": "string"
    }
    bare = {"name": "f", "description": None, "parameters": {"type": "object"}}
    sent = {"name": "f", "parameters": {"type": "object", "properties": {}}}
    assert Tool(lambda: 0, bare).schema["function"] == sent


class Wait(BaseModel):
    n: Annotated[int, "Minutes."]
    why: Annotated[str, "The cause.", Field(alias="reason", description="Be brief.")]


class Delay(TypedDict):
    n: Annotated[int, "Minutes."]


@pytest.mark.parametrize(
    "hint",
    [
        Wait,
        Delay,
        dataclasses.make_dataclass("Pause", [("n", Annotated[int, "Minutes."])]),
    ],
)
def test_annotated_text_on_a_field(hint):
    item = parameters(taking(list[hint]))["properties"]["x"]["items"]
    assert item["properties"]["n"] == {"type": "integer", "description": "Minutes."}


def test_annotated_text_joins_a_fields_own_description_under_its_alias():
    fields = parameters(taking(Wait))["properties"]["x"]["properties"]
    assert fields["reason"]["description"] == "The cause. Be brief."
