import datetime
import enum
import functools
import json
from types import SimpleNamespace
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat import ChatCompletionMessageFunctionToolCall
from pydantic import BaseModel, Field, field_validator

from coursekit.calling import Tool, run_call, toolbox
from coursekit.support.results import MAX_RESULT
from coursekit.support.shortening import CUT_MARK
from tests.calling.server import call


class Seat(enum.Enum):
    AISLE = "aisle"


class Guest(BaseModel):
    name: str

    @field_validator("name")
    @classmethod
    def is_full(cls, name):
        if " " not in name:
            raise ValueError("Give the full name.")
        return name


def book(
    city: str,
    nights: Annotated[int, Field(ge=1)] = 2,
    meal: str = "none",
    guests: list[Guest] | None = None,
    seat: Seat | None = None,
    day: datetime.date | None = None,
):
    """Book a trip.

    Args:
        meal: (choices: ["none", "lunch"])
    """
    return [city, nights, meal, guests, seat, day]


TOOLS = toolbox([book])
AGAIN = " Correct this and call again."


def outcome(function):
    return run_call(call("tool", {}), toolbox([Tool(function, {"name": "tool"})]))


def test_arguments_arrive_as_their_hinted_types():
    sent = {
        "city": "西安",
        "guests": [{"name": "A B"}],
        "seat": "aisle",
        "day": "2030-01-02",
    }
    done = run_call(call("book", sent), TOOLS)
    day = datetime.date(2030, 1, 2)
    assert done.result == ["西安", 2, "none", [Guest(name="A B")], Seat.AISLE, day]
    assert done.arguments == sent
    content = '["西安", 2, "none", [{"name": "A B"}], "aisle", "2030-01-02"]'
    assert done.message() == {
        "role": "tool",
        "tool_call_id": "call_a",
        "content": content,
    }


def test_it_takes_the_sdks_own_object():
    sdk_call = ChatCompletionMessageFunctionToolCall(**call("book", {"city": "Oslo"}))
    assert run_call(sdk_call, TOOLS).result[0] == "Oslo"


def test_null_stands_for_the_default():
    done = run_call(call("book", {"city": "Oslo", "nights": None, "meal": None}), TOOLS)
    assert done.result[:3] == ["Oslo", 2, "none"]


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"city": None}, "city is missing." + AGAIN),
        ({"city": 5}, 'city cannot be 5: it must match {"type": "string"}.' + AGAIN),
        (
            {"meal": "tea"},
            'meal cannot be "tea": it must be one of ["none", "lunch"].' + AGAIN,
        ),
        ({"guests": [{"name": "A B"}, {}]}, "guests[1].name is missing." + AGAIN),
        (
            {"guests": [{"name": "A B", "age": 3}]},
            '"guests[0].age" is unknown: use only [name].' + AGAIN,
        ),
        (
            {"town": "Oslo", "city": None},
            'city is missing. "town" is unknown: '
            "use only [city, nights, meal, guests, seat, day]." + AGAIN,
        ),
        ({"guests": [{"name": "A"}]}, "guests: Give the full name."),
        (
            {"day": "soon"},
            'day cannot be "soon": '
            'it must match {"type": ["string", "null"], "format": "date"}.',
        ),
    ],
)
def test_wrong_arguments_get_fixed_words(wrong, words):
    assert run_call(call("book", {"city": "Oslo"} | wrong), TOOLS).result == {
        "error": words
    }


@pytest.mark.parametrize("nights", [0, True, 1.5, "two", [2]])
def test_a_number_is_never_misread(nights):
    done = run_call(call("book", {"city": "Oslo", "nights": nights}), TOOLS)
    assert done.result["error"].startswith("nights cannot be")


@pytest.mark.parametrize(
    "text",
    ['{"city": "Os', "[]", '"Oslo"', '{"city": NaN}', "{}{}", "[" * 100_000],
    ids=len,
)
def test_broken_json(text):
    done = run_call(call("book", text), TOOLS)
    assert done.result["error"].startswith(
        "The arguments must be one valid JSON object, not"
    )
    assert done.arguments == {}
    assert len(done.content) < 400


def test_an_unknown_tool():
    done = run_call(call("fly", {}), TOOLS)
    assert done.result == {"error": 'There is no tool "fly". The tools: ["book"].'}


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (ValueError("No such city."), "No such city."),
        (KeyError("Oslo"), "Not found: 'Oslo'"),
        (ZeroDivisionError("float division by zero"), "Division by zero."),
        (TimeoutError(), "TimeoutError"),
    ],
)
def test_a_tools_exception_is_its_result(error, words):
    def fail():
        raise error

    assert json.loads(outcome(fail).content) == {"error": words}


@pytest.mark.parametrize(
    ("result", "content"),
    [
        (None, "null"),
        ("20 °C", '"20 °C"'),
        ({"b", "c", "a"}, '["a", "b", "c"]'),
        (iter([1, 2]), "[1, 2]"),
        (2**80, "1208925819614629174706176"),
        (["\ud83d"], '["\\ud83d"]'),
    ],
)
def test_results_are_json(result, content):
    assert outcome(lambda: result).content == content


@pytest.mark.parametrize("result", [object(), [{"a": object()}]])
def test_a_result_that_is_not_json_says_that_the_tool_ran(result):
    assert outcome(lambda: result).result["error"].startswith("The tool ran, but")


def test_a_long_result_is_cut_for_the_model_alone():
    assert outcome(lambda: "é" * (MAX_RESULT - 2)).content.endswith('é"')
    done = outcome(lambda: "é" * MAX_RESULT)
    assert json.loads(done.content).endswith(CUT_MARK)
    assert len(done.content) == len(done.result) == MAX_RESULT


def test_a_raw_schema_is_sent_as_written_and_enforced():
    parameters = {
        "type": "object",
        "properties": {
            "a": {"type": "number", "title": "A"},
            "b": {"$ref": "#/$defs/small"},
        },
        "required": ["a", "b"],
        "$defs": {"small": {"type": "integer", "exclusiveMaximum": 10}},
    }
    schema = {
        "type": "function",
        "function": {"name": "multiply", "parameters": parameters},
    }
    tools = toolbox([Tool(lambda a, b: a * b, schema)])
    assert tools["multiply"].schema == schema
    assert run_call(call("multiply", {"a": 3, "b": 4}), tools).result == 12
    for wrong in ({"a": "3", "b": 4}, {"a": 3, "b": 10}):
        assert "cannot be" in run_call(call("multiply", wrong), tools).result["error"]


@pytest.mark.parametrize(
    ("rule", "good", "bad"),
    [
        ({"minimum": 1}, 1, 0),
        ({"maximum": 1}, 1, 2),
        ({"exclusiveMinimum": 1}, 2, 1),
        ({"minLength": 2}, "ab", "a"),
        ({"maxLength": 1}, "a", "ab"),
        ({"pattern": "^a"}, "ab", "ba"),
        ({"pattern": r"^\p{L}+$"}, "Åda", "a1"),
        ({"pattern": r"^(?<all>\w+)$"}, "a", "a b"),
        ({"pattern": "^(?!b)"}, "ab", "ba"),
        ({"enum": [1, 2]}, 1, True),
        ({"multipleOf": 0.01}, 0.07, 0.075),
        ({"uniqueItems": True}, [1, 2], [1, 1]),
        ({"type": "object", "properties": {}}, {"colour": "red"}, []),
        ({"allOf": [{"minimum": 1}, {"maximum": 2}]}, 2, 3),
        ({"minimum": 1, "exclusiveMinimum": True}, 1.5, 1),
        ({"items": [{"type": "string"}]}, ["a", 1], [1]),
        ({"minItems": 1}, [1], []),
        ({"maxItems": 1}, [1], [1, 2]),
        ({"const": 1}, 1, 2),
        ({"type": "integer"}, 2.0, 2.5),
        ({"oneOf": [{"type": "string"}, {"type": "array"}]}, [], 1),
        ({"additionalProperties": {"type": "string"}}, {"k": "v"}, {"k": 1}),
    ],
)
def test_each_rule_of_a_raw_schema(rule, good, bad):
    schema = {
        "name": "echo",
        "parameters": {"type": "object", "properties": {"x": rule}},
    }
    tools = toolbox([Tool(lambda **arguments: "ran", schema)])
    assert run_call(call("echo", {"x": good}), tools).result == "ran"
    assert "cannot be" in run_call(call("echo", {"x": bad}), tools).result["error"]


KEYS = st.sampled_from(["city", "nights", "meal", "guests", "seat", "day", "name"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2)
    ),
    max_leaves=4,
)


@given(st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_arguments_give_a_result_or_our_own_words(arguments):
    result = run_call(call("book", {"city": "Oslo"} | arguments), TOOLS).result
    ours = (AGAIN, "JSON object", "it must match", "full name")
    assert isinstance(result, list) or any(words in result["error"] for words in ours)


def orders(user: str, status: str = "open", *, admin: bool = False):
    """List orders.

    Args:
        user: Whose.
    """
    return [user, status, admin]


@pytest.mark.parametrize(
    "tool",
    [
        Tool(functools.partial(orders, user="ann")),
        Tool(functools.partial(orders, "ann")),
        Tool(functools.update_wrapper(functools.partial(orders, user="ann"), orders)),
        Tool(functools.partial(orders, user="ann"), Tool(orders).schema),
    ],
)
def test_the_model_neither_sees_nor_sets_what_is_bound(tool):
    assert tool.schema["function"]["description"] == "List orders."
    assert "user" not in json.dumps(tool.schema) and "ann" not in json.dumps(
        tool.schema
    )
    assert run_call(call("orders", {}), toolbox([tool])).result == [
        "ann",
        "open",
        False,
    ]
    error = run_call(call("orders", {"user": "bob"}), toolbox([tool])).result["error"]
    assert error == '"user" is unknown: use only [status, admin].' + AGAIN


def test_an_open_schema_does_not_open_what_it_leaves_out():
    schema = {
        "name": "f",
        "parameters": {"allOf": [{"properties": {"user": {}, "status": {}}}]},
    }
    named, bound = (
        Tool(orders, schema),
        Tool(functools.partial(dict_of, key="k"), schema),
    )
    sent = {"user": "ann", "status": "all"}
    assert run_call(call("f", sent), {"f": named}).result == ["ann", "all", False]
    assert run_call(call("f", {"more": 1}), {"f": bound}).result == {
        "key": "k",
        "more": 1,
    }
    for tool, extra in ((named, "admin"), (bound, "key")):
        assert (
            "unknown"
            in run_call(call("f", sent | {extra: True}), {"f": tool}).result["error"]
        )


def dict_of(**arguments):
    return arguments


def test_a_reference_to_a_file_or_an_address_is_not_followed(tmp_path):
    (tmp_path / "anything.json").write_text("{}")
    schema = {
        "name": "f",
        "parameters": {"$ref": (tmp_path / "anything.json").as_uri()},
    }
    with pytest.raises(ValueError, match="leads nowhere"):
        Tool(dict_of, schema)


@pytest.mark.parametrize("divisor", [1, 0])
def test_a_call_has_its_seconds_also_when_it_fails(monkeypatch, divisor):
    clock = SimpleNamespace(now=100.0)
    clock.perf_counter = lambda: clock.now
    monkeypatch.setattr("coursekit.calling.dispatch.time", clock)

    def slow():
        clock.now += 2.5
        return 1 / divisor

    assert outcome(slow).seconds == 2.5
