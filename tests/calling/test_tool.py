"""What is sent of a schema of one's own, and what is checked against it."""

from datetime import datetime
from functools import partial

import pytest

from coursekit.calling import Tool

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
        ({"allOf": [PART]}, {"properties": PART["properties"]}),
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


def test_a_year_is_not_read_as_seconds_since_1970():
    def book(when: datetime):
        return when

    assert Tool(book).check('{"when": "2030-01-02T09:00"}') == {
        "when": datetime(2030, 1, 2, 9)
    }
    with pytest.raises(ValueError, match='when cannot be "2030"'):
        Tool(book).check('{"when": "2030"}')
