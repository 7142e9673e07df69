"""What is sent of a schema of one's own, and what is checked against it."""

import json
from contextlib import nullcontext
from datetime import date, datetime
from functools import partial
from typing import Annotated

import pytest
from pydantic import Field

from coursekit.calling import Tool
from coursekit.support import json_schema

A, B = {"const": "a"}, {"const": "b"}
PART = {"properties": {"kind": A}, "required": ["kind"]}


def find(kind="a", user=None):
    return kind


def tool(parameters, function=find, **options):
    return Tool(function, {"name": "find", "parameters": parameters}, **options)


def sent(tool):
    return tool.schema["function"]["parameters"]


@pytest.mark.parametrize(
    ("parameters", "shown"),
    [
        ({"allOf": [PART]}, PART),
        ({"$ref": "#/$defs/P", "$defs": {"P": PART}}, PART | {"$defs": {"P": PART}}),
        (
            {"oneOf": [PART, PART | {"properties": {"kind": B}}]},
            {"properties": {"kind": {"anyOf": [A, B]}}},
        ),
    ],
)
def test_parts_at_the_top_go_as_one_object_and_still_count(parameters, shown):
    made = tool(parameters)
    assert sent(made) == {"type": "object"} | shown
    assert made.check('{"kind": "a"}') == {"kind": "a"}
    with pytest.raises(ValueError, match="Correct this"):
        made.check("{}")


def test_a_bound_parameter_inside_a_part_is_not_shown():
    made = tool(
        {"allOf": [{"properties": {"kind": A, "user": {}}}]}, partial(find, user="ann")
    )
    assert sent(made)["properties"] == {"kind": A}


def test_null_keywords_count_as_left_out():
    assert sent(tool({"properties": None, "required": None})) == {
        "type": "object",
        "properties": {},
    }


def test_the_strict_form_keeps_what_a_reference_names():
    named = {"K": {"type": "string", "const": "a"}}
    parameters = {
        "properties": {"kind": {"$ref": "#/definitions/K"}},
        "definitions": named,
    }
    assert sent(tool(parameters, strict=True))["definitions"] == named


def test_the_draft_that_a_schema_names_counts():
    rules = {"properties": {"kind": {}, "user": {}}, "dependencies": {"kind": ["user"]}}
    made = tool(rules | {"$schema": "http://json-schema.org/draft-07/schema#"})
    with pytest.raises(ValueError, match="dependencies"):
        made.check('{"kind": "a"}')


def test_dependencies_count_though_no_draft_is_named():
    rules = {"properties": {"kind": {}, "user": {}}, "dependencies": {"kind": ["user"]}}
    with pytest.raises(ValueError, match="dependencies"):
        tool(rules).check('{"kind": "a"}')


def book(when: datetime, days: list[date] | None = None):
    return when


def test_a_time_arrives_as_a_datetime():
    checked = Tool(book).check('{"when": "2030-01-02T09:00"}')
    assert checked == {"when": datetime(2030, 1, 2, 9)}


@pytest.mark.parametrize("text", ["2030", "10.30", "31.12", "-5", "1e3", "0", "+86400"])
def test_a_number_is_not_read_as_seconds_since_1970(text):
    with pytest.raises(ValueError, match="when cannot be .*date-time"):
        Tool(book).check(json.dumps({"when": text}))
    with pytest.raises(ValueError, match=r"days\[0\] cannot be"):
        Tool(book).check(json.dumps({"when": "2030-01-02T09:00", "days": [text]}))


@pytest.mark.parametrize("text", ["", "null", " null\n", "{}"])
def test_each_way_to_write_no_arguments(text):
    assert tool({}).check(text) == {}


def test_a_number_too_large_for_a_float_is_not_infinity():
    with pytest.raises(ValueError, match="valid JSON"):
        tool({"properties": {"kind": {}}}).check('{"kind": 1e999}')


def test_a_default_inside_field_is_used_and_not_shown():
    def top(
        limit: Annotated[int, Field(default=37, ge=1)],
        tags: Annotated[list[str], Field(default_factory=list)],
    ):
        pass

    made = Tool(top)
    assert "required" not in sent(made) and "37" not in json.dumps(made.schema)
    assert (
        made.check("{}") == made.check('{"limit": null}') == {"limit": 37, "tags": []}
    )
    assert made.check('{"limit": 2}')["limit"] == 2


def filter_tool(combiner, **top):
    """A filter is a word, or one of three operators with more filters inside."""
    inside = {"type": "array", "items": {"$ref": "#/$defs/filter"}}
    operators = [
        {"type": "object", "properties": {"of": inside, "op": {"pattern": f"^{op}$"}}}
        for op in ("and", "or", "not")
    ]
    parameters = {
        "properties": {"kind": {"$ref": "#/$defs/filter"}},
        "$defs": {"filter": {combiner: [*operators, {"type": "string"}]}},
    }
    return tool(json.loads(json.dumps(parameters | top)))


def nested(depth, innermost):
    for _ in range(depth):
        innermost = {"op": "not", "of": [innermost]}
    return json.dumps({"kind": innermost})


@pytest.mark.parametrize("combiner", ["anyOf", "oneOf"])
@pytest.mark.parametrize("innermost", ["word", 5])
def test_the_work_grows_in_step_with_the_nesting(monkeypatch, combiner, innermost):
    tried = []
    matches = json_schema.matches
    monkeypatch.setattr(
        json_schema, "matches", lambda *both: tried.append(both) or matches(*both)
    )
    made = filter_tool(combiner)

    refusal = nullcontext() if innermost == "word" else pytest.raises(ValueError)
    with refusal:
        made.check(nested(8, innermost))
    assert 8 <= len(tried) <= 8 * 9


def test_nesting_has_a_limit_that_can_be_reached():
    made = filter_tool("anyOf")
    assert made.check(nested(31, "word"))
    with pytest.raises(ValueError, match="at most 64 levels"):
        made.check(nested(32, "word"))


def test_a_method_with_no_object_is_refused():
    class Shelf:
        def find(self, title: str):
            return title

    for schema in (None, {"name": "find"}):
        with pytest.raises(TypeError, match="pass my_object.find"):
            Tool(Shelf.find, schema)
    assert Tool(partial(Shelf.find, Shelf())).check('{"title": "a"}') == {"title": "a"}


def test_a_number_stays_text_where_a_date_or_a_text_is_allowed():
    def remind(when: datetime | str):
        pass

    assert Tool(remind).check('{"when": "10.30"}') == {"when": "10.30"}
    assert Tool(remind).check('{"when": "2030-01-02T09:00"}')["when"].hour == 9


def test_choices_limit_each_side_of_a_union():
    def order(drink: str | list[str]):
        """Order.

        Args:
            drink: (choices: ["tea"])
        """

    for drink in ("tea", ["tea"]):
        assert Tool(order).check(json.dumps({"drink": drink})) == {"drink": drink}
    with pytest.raises(ValueError, match="cannot be"):
        Tool(order).check('{"drink": ["rum"]}')


@pytest.mark.parametrize(
    "rule",
    [{"$ref": "#/components/schemas/Kind"}, {"items": {"$ref": "#/$defs/Typo"}}],
)
def test_a_reference_that_leads_nowhere_is_refused_at_once(rule):
    with pytest.raises(ValueError, match="find cannot be a tool.*leads nowhere"):
        tool({"properties": {"kind": rule}, "$defs": {"Kind": A}})


@pytest.mark.parametrize(
    "rule", [{"type": "string", "enum": ["a"]}, {"allOf": [{"$ref": "#/$defs/Kind"}]}]
)
def test_nullable_means_what_it_says(rule):
    def made(*, nullable):
        field = rule | {"nullable": nullable}
        return tool({"properties": {"kind": field}, "$defs": {"Kind": A}})

    assert made(nullable=True).check('{"kind": null}') == {"kind": None}
    assert made(nullable=False).check('{"kind": null}') == {}
    assert "nullable" not in json.dumps(made(nullable=True).schema)
    with pytest.raises(ValueError, match="cannot be"):
        made(nullable=True).check('{"kind": "b"}')
