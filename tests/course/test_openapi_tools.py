"""Lesson 17's OpenAPI conversion is meant for copying, so it meets other APIs."""

import json
import re
import runpy
import sys
from pathlib import Path

import httpx2
import pytest
from referencing.exceptions import Unresolvable

from coursekit.calling import Tool
from coursekit.folder.originals import NOTEBOOKS
from tests.course.copied_cells import LESSON, call, cells_with, definitions
from tests.course.running import run_lesson
from tests.loopback import serving


@pytest.fixture
def lesson():
    return definitions()


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def with_body(schema, kind="application/json"):
    return {"requestBody": {"required": True, "content": {kind: {"schema": schema}}}}


TEXT = {"type": "string"}
SHOP = {
    "openapi": "3.0.3",
    "paths": {
        "/shelves/{shelf-name}/books": {
            "parameters": [
                {"name": "shelf-name", "in": "path", "required": True, "schema": TEXT},
                {"name": "tag", "in": "query", "required": True, "schema": TEXT},
                {"name": "Authorization", "in": "header", "schema": TEXT},
            ],
            "get": {
                "operationId": "books/list.all",
                "parameters": [
                    {"name": "tag", "in": "query", "schema": {"type": "array"}},
                    {"name": "from", "in": "query", "schema": ref("a~1b")},
                ],
            },
        },
        "/notes": {
            "post": with_body(ref("Note")),
            "put": with_body(TEXT, "multipart/form-data"),
            "patch": with_body({"$ref": "https://shop.example/note.json"}),
            "delete": {},
        },
    },
    "components": {
        "schemas": {
            "a/b": {"type": "string", "nullable": True},
            "Note": {
                "type": "object",
                "properties": {
                    "due": ref("a~1b"),
                    "$ref": TEXT,
                    "reply": {"oneOf": [ref("Note"), TEXT]},
                },
            },
        }
    },
}


@pytest.fixture
def sent():
    return []


@pytest.fixture
def shop_tool(lesson, sent):
    def answer(request):
        sent.append(request)
        return httpx2.Response(204)

    transport = httpx2.MockTransport(answer)
    api = httpx2.Client(base_url="https://shop.example/v2", transport=transport)
    return lambda name: lesson["tool_for"](api, SHOP, name)


def test_arguments_go_to_the_path_and_the_query(shop_tool, sent):
    arguments = {"shelf-name": "a b?c#%2e", "tag": ["x", "y&z"], "from": None}
    result = call(shop_tool("books_list_all"), **arguments).result
    assert result == {"status": 204, "text": ""}
    path = b"/v2/shelves/a%20b%3Fc%23%252e/books?tag=x&tag=y%26z"
    assert [request.url.raw_path for request in sent] == [path]


@pytest.mark.parametrize("value", ["", ".", "..", "../admin", "a/b", "..\\admin"])
def test_a_path_argument_stays_one_segment(shop_tool, sent, value):
    result = call(shop_tool("books_list_all"), **{"shelf-name": value}).result
    assert "cannot be part of a path" in result["error"]
    assert sent == []


def test_a_path_with_a_gap_is_never_sent(shop_tool, sent):
    """A description may forget to say that a path's argument is required."""
    with pytest.raises(ValueError, match="cannot be part of a path"):
        shop_tool("books_list_all").function()
    assert sent == []


def test_the_model_cannot_set_a_header_or_invent_a_filter(shop_tool, sent):
    tool = shop_tool("books_list_all")
    parameters = tool.schema["function"]["parameters"]
    assert list(parameters["properties"]) == ["shelf-name", "tag", "from"]
    assert parameters["required"] == ["shelf-name"]  # The method's own `tag` counts.
    assert "error" in call(tool, **{"shelf-name": "a", "Authorization": "x"}).result
    assert sent == []


def test_a_write_needs_approval_and_sends_its_body_whole(shop_tool, sent):
    body = {"due": None, "$ref": "x", "reply": "Thanks"}
    for tool, arguments in [("post_notes", {"body": body}), ("delete_notes", {})]:
        assert "approval" in call(shop_tool(tool), **arguments).result["error"]
    assert sent == []

    call(shop_tool("post_notes"), lambda _: True, body=body)
    assert [(r.method, json.loads(r.content)) for r in sent] == [("POST", body)]


def test_a_wrapper_around_a_write_cannot_send_it_unapproved(shop_tool, sent):
    def clear_notes():
        """Delete the notes."""
        return shop_tool("delete_notes").function()

    assert "needs approval" in call(Tool(clear_notes)).result["error"]
    assert sent == []


def test_what_cannot_be_converted_is_refused(shop_tool):
    with pytest.raises(ValueError, match="not plain JSON"):
        shop_tool("put_notes")
    with pytest.raises(Unresolvable, match="https://shop.example/note.json"):
        shop_tool("patch_notes")


def test_schemas_that_all_refer_to_each_other_end_five_deep(lesson):
    schemas = {}
    for n in range(50):
        neighbours = {"left": ref((n + 1) % 50), "right": ref((n + 2) % 50)}
        schemas[str(n)] = {"type": "object", "properties": neighbours}
    inlined = json.dumps(lesson["inline"](ref(0), {"components": {"schemas": schemas}}))
    assert inlined.count("properties") == 1 + 2 + 4 + 8 + 16
    assert "$ref" not in inlined


def test_long_and_repeated_names_become_valid_and_different(lesson):
    names = ["é" + "x" * 70 + "1", "é" + "x" * 70 + "2", "a.b", "a/b"]
    paths = {f"/{n}": {"get": {"operationId": name}} for n, name in enumerate(names)}
    found = lesson["api_details"].operations_in({"paths": paths})
    assert len(found) == 4
    assert all(re.fullmatch("[A-Za-z0-9_-]{1,64}", name) for name in found)


def test_the_steps_for_ones_own_api_send_the_key_and_hide_it(lesson, monkeypatch):
    Path("shop.yaml").write_text(
        "openapi: 3.1.0\npaths:\n  /me:\n    get:\n      parameters:\n"
        "        - {name: day, in: query, schema: {example: 2026-09-01}}\n"
    )

    def repeat_the_key(handler):
        handler.reply(401, f"{handler.path} refuses {handler.headers['Authorization']}")

    [cell] = cells_with("def connect_to_my_api")
    steps = {"httpx2": httpx2}
    exec(cell.partition("\nmy_api = ")[0], steps)
    steps["load_dotenv"] = lambda: None  # not your own .env

    with serving(repeat_the_key) as server:
        monkeypatch.setenv("MY_API_URL", f"{server.url}/v1")
        monkeypatch.setenv("MY_API_KEY", "the-shops-own-key")
        with steps["connect_to_my_api"]() as api:
            description = lesson["api_details"].read_description("shop.yaml")
            tool = lesson["tool_for"](api, description, "get_me")
            result = call(tool).result

    assert result == {"error": "The API answered 401: /v1/me refuses Bearer ***"}
    assert '"2026-09-01"' in json.dumps(tool.schema)


def test_a_long_name_stays_the_same_when_the_api_grows(lesson):
    paths = {"/b": {"get": {"operationId": "x" * 70}}}
    [name] = lesson["api_details"].operations_in({"paths": paths})
    paths = {"/a": {"get": {"operationId": "x" * 71}}, **paths}
    assert lesson["api_details"].operations_in({"paths": paths})[name]["path"] == "/b"


def test_a_body_with_an_invented_field_is_not_sent(shop_tool, sent):
    result = call(shop_tool("post_notes"), lambda _: True, body={"date": "x"}).result
    assert "'date' is unknown" in result["error"]
    assert sent == []


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "object"},
        {"properties": {"a": TEXT}, "additionalProperties": TEXT},
        {"properties": {"a": TEXT}, "allOf": [{"properties": {"b": TEXT}}]},
        {"anyOf": [{"properties": {"a": TEXT}}, {"properties": {"b": TEXT}}]},
        {"anyOf": [{"properties": {"a": TEXT}}, {"type": "object"}]},
        {"allOf": [{"properties": {"a": TEXT}}, {}]},  # a $ref that is not written out
        {"allOf": [{"properties": {"a": TEXT}}], "additionalProperties": True},
        {"properties": {"a": TEXT}, "patternProperties": {"^b": TEXT}},
        {"properties": {"a": TEXT}, "discriminator": {"propertyName": "a"}},
    ],
)
def test_a_body_may_have_the_other_fields_that_its_schema_allows(lesson, schema):
    check_fields = lesson["api_details"].check_fields
    check_fields({"b": "x"}, schema)
    check_fields([{"b": "x"}], {"anyOf": [{"items": NOTE}, {"items": schema}]})


NOTE = {"properties": {"text": TEXT, "extra": True}}
NULL = {"type": "null"}


@pytest.mark.parametrize(
    ("schema", "around"),
    [
        ({"properties": {"note": NOTE}}, lambda note: {"note": note}),
        ({"properties": {"notes": {"items": NOTE}}}, lambda note: {"notes": [note]}),
        ({"items": NOTE}, lambda note: [{"text": "a"}, note]),
        ({"anyOf": [NOTE, NULL]}, lambda note: note),  # FastAPI's `Note | None`
        ({"anyOf": [{"items": NOTE}, NULL]}, lambda note: [note]),
        ({"allOf": [NOTE, {"properties": {"id": TEXT}}]}, lambda note: note),
        ({"type": ["object", "null"], "allOf": [{"allOf": [NOTE]}]}, lambda note: note),
        (
            {"properties": {"note": NOTE}, "additionalProperties": False},
            lambda note: {"note": note},
        ),
    ],
)
def test_an_invented_field_is_found_at_any_depth(lesson, schema, around):
    check_fields = lesson["api_details"].check_fields
    check_fields(around({"text": "x", "extra": [{"any": 1}]}), schema)
    with pytest.raises(ValueError, match="'txt' is unknown"):
        check_fields(around({"txt": "x"}), schema)


def test_a_write_that_times_out_may_have_happened(lesson):
    def never_answer(request):
        raise httpx2.ReadTimeout("timed out")

    transport = httpx2.MockTransport(never_answer)
    api = httpx2.Client(base_url="https://shop.example", transport=transport)
    tool = lesson["tool_for"](api, SHOP, "delete_notes")
    assert "may have done the work" in call(tool, lambda _: True).result["error"]


BY_HAND = """openapi: 3.0.3
paths:
  x-internal: true
  /vans:
    post:
      summary: Add a café's van
      description:
      parameters:
        - {name: country, in: query, schema: {type: string, enum: [SE, NO]}}
        - {name: opens, in: query, schema: {type: string, enum: [12:30]}}
        - {name: size, in: query, schema: {type: integer, maximum: 1e3}}
        - {name: ids, in: query, explode: false, schema: {type: array}}
      requestBody:
        content:
          application/json; charset=utf-8:
            schema:
              required: [id, on]
              properties:
                id: {type: integer, readOnly: true}
                on: {type: boolean}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("file", ["vans.yaml", "vans.yaml.txt"])
def test_yaml_from_notepad_means_what_it_says(lesson, sent, file, encoding):
    def answer(request):
        sent.append(request)
        return httpx2.Response(204)

    Path(file).write_text(BY_HAND, encoding, newline="\r\n")
    transport = httpx2.MockTransport(answer)
    api = httpx2.Client(base_url="https://shop.example", transport=transport)
    tool = lesson["tool_for"](
        api, lesson["api_details"].read_description(file), "post_vans"
    )
    assert tool.schema["function"]["description"] == "Add a café's van"
    assert "body.on is missing" in call(tool, body={}).result["error"]

    query = {"country": "NO", "opens": "12:30", "size": 5, "ids": [1, 2]}
    call(tool, lambda _: True, **query, body={"on": True})
    [request] = sent
    assert request.url.query == b"country=NO&opens=12%3A30&size=5&ids=1%2C2"
    assert json.loads(request.content) == {"on": True}


@pytest.mark.parametrize(
    ("content", "words"),
    [(BY_HAND.encode("cp1252"), "not UTF-8"), (b"", "not OpenAPI 3")],
    ids=["ANSI", "empty"],
)
def test_a_file_that_cannot_be_read_is_named(lesson, content, words):
    Path("vans.yaml").write_bytes(content)
    with pytest.raises(ValueError, match=f"vans.yaml is {words}"):
        lesson["api_details"].read_description("vans.yaml")


def test_json_needs_no_yaml_library_as_in_the_browser(monkeypatch):
    monkeypatch.setitem(sys.modules, "ruamel.yaml", None)
    details = runpy.run_path(str(NOTEBOOKS / "api_details.py"))
    assert "paths" in details["read_description"](NOTEBOOKS / "school/openapi.json")


def test_swagger_2_is_refused(lesson):
    Path("old.json").write_text('{"swagger": "2.0", "paths": {}}')
    with pytest.raises(ValueError, match="not OpenAPI 3"):
        lesson["api_details"].read_description("old.json")


def test_the_search_for_tools_misses_a_synonym_as_the_lesson_says():
    names = run_lesson(LESSON, solved=True)
    tools = names["tools"]
    about = {name: tools[name].schema["function"]["description"] for name in tools}

    found = names["best_tools"](names["price"], about, 5)

    assert found[3] == "get_course"
