"""Lesson 17's code is meant for copying, so it meets other APIs and hostile SQL."""

import json
import os
import re
import runpy
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import cache
from pathlib import Path

import httpx2
import nbformat
import pytest
from referencing.exceptions import Unresolvable

from coursekit.calling import Tool, run_call, toolbox
from coursekit.folder.originals import NOTEBOOKS, PROJECT, lesson_named
from tests.course.running import code_cells, run_lesson
from tests.loopback import serving

LESSON = lesson_named("17")
REFUSED = "Permission denied"
TO_COPY = "# Copy to your project."


def cells_with(text):
    return [cell.source for cell in code_cells(LESSON) if text in cell.source]


@cache
def definitions():
    """Give the names in the cells that a reader is told to copy."""
    names = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(NOTEBOOKS)
        exec("\n".join(cells_with(TO_COPY)), names)
    return names


@pytest.fixture
def lesson():
    return definitions()


def call(tool, approve=None, /, **arguments):
    function = {"name": tool.name, "arguments": json.dumps(arguments)}
    return run_call({"id": "1", "function": function}, toolbox([tool]), approve)


USE_IT = """
import sys
import httpx2
from pasted import *

echo = httpx2.MockTransport(lambda request: httpx2.Response(200, text=request.url.path))
api = httpx2.Client(base_url="https://shop.example", transport=echo)
description = api_details.read_description(sys.argv[1])
print(tool_for(api, description, "get_course").function(course_id=3)["text"])

copy = public_copy(sys.argv[2], {"students": "SELECT name FROM students"})
print(sql_tool(run_read_only, copy)("SELECT * FROM students")["rows"])
print(sql_details.tables_in(copy))
"""


def test_two_files_and_seven_cells_are_all_that_a_project_needs(database):
    project = Path("project")
    project.mkdir()
    for file in ["api_details.py", "sql_details.py"]:
        shutil.copy(NOTEBOOKS / file, project)
    cells = cells_with(TO_COPY)
    assert len(cells) == 7
    (project / "pasted.py").write_text("\n".join(cells), "utf-8")

    printed = subprocess.check_output(
        [sys.executable, "-c", USE_IT, NOTEBOOKS / "school/openapi.json", database],
        cwd=project,
        env={**os.environ, "PYTHONPATH": str(PROJECT)},
        text=True,
    )
    assert printed == "/courses/3\n[('Ana',)]\nCREATE TABLE students(name)\n"


# Another API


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
    ],
)
def test_a_body_may_have_the_other_fields_that_its_schema_allows(lesson, schema):
    lesson["api_details"].check_fields({"b": "x"}, schema)


NOTE = {"properties": {"text": TEXT, "extra": True}}


@pytest.mark.parametrize(
    ("schema", "around"),
    [
        ({"properties": {"note": NOTE}}, lambda note: {"note": note}),
        ({"properties": {"notes": {"items": NOTE}}}, lambda note: {"notes": [note]}),
        ({"items": NOTE}, lambda note: [{"text": "a"}, note]),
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


# Another database

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture
def database(tmp_path):
    """Give a file with a name that is odd in a URI. No test may change any file."""
    path = tmp_path / "my shop #1 100%.db"
    for file in (path, tmp_path / "other.db"):
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript(
                "CREATE TABLE students (name, email); CREATE TABLE invoices (euros);"
                "INSERT INTO students VALUES ('Ana', 'ana@mail.example');"
                "CREATE INDEX names ON students (name);"
                f"CREATE TABLE wide ({'x' * 11_000})"
            )

    before = {file: file.read_bytes() for file in tmp_path.glob("*.db*")}
    yield path
    assert {file: file.read_bytes() for file in tmp_path.glob("*.db*")} == before


WRITES = [
    "DELETE FROM students",
    "UPDATE students SET name = 'x'",
    "INSERT INTO invoices VALUES (1)",
    "REPLACE INTO invoices VALUES (1)",
    "WITH old AS (SELECT 1) DELETE FROM students",
    "/* SELECT */ DROP TABLE students",
    "ALTER TABLE students RENAME TO pupils",
    "CREATE TABLE copy AS SELECT * FROM students",
    "ANALYZE",
    "REINDEX",
]
OTHER_FILES = [
    "ATTACH 'other.db' AS other",
    "ATTACH 'new.db' AS new",
    "ATTACH 'file:my shop %231 100%25.db?mode=rw' AS same",
    "VACUUM INTO 'copy.db'",
]
SETTINGS = [
    "CREATE TEMP TABLE scratch (x)",
    "CREATE TEMP VIEW scratch AS SELECT 1",
    "PRAGMA query_only = OFF",
    "PRAGMA database_list",
    "SELECT * FROM pragma_database_list",
    "SELECT * FROM pragma_table_info('students')",
    "BEGIN EXCLUSIVE",
]


@pytest.mark.parametrize("sql", WRITES + OTHER_FILES + SETTINGS)
def test_the_guard_refuses_all_but_reading(lesson, database, sql):
    with pytest.raises(ValueError, match=REFUSED):
        lesson["run_read_only"](database, sql)


@pytest.mark.parametrize("sql", WRITES + OTHER_FILES)
def test_the_files_are_safe_even_from_a_wrong_authorizer(
    lesson, database, sql, monkeypatch
):
    monkeypatch.setitem(lesson, "only_read", lambda *_: sqlite3.SQLITE_OK)
    with pytest.raises(ValueError, match="readonly|too many attached"):
        lesson["run_read_only"](database, sql)


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("SELECT 1; DELETE FROM students", "one statement"),
        ("SELECT ?", "values written in it"),
        (f"SELECT replace('{'a' * 200}', 'a', '{'b' * 200}')", "too big"),
        pytest.param("SELECT 1" + " " * 10_000, "too big", id="long SQL"),
        (f"SELECT name LIKE '{'_' * 101}' FROM students", "pattern too complex"),
        (
            f"{ENDLESS} SELECT group_concat(i) FROM (SELECT i FROM n LIMIT 9999)",
            "value",
        ),
        ("SELECT age FROM students", "no such column: age"),
    ],
)
def test_the_guard_says_why_it_stopped(lesson, database, sql, words):
    with pytest.raises(ValueError, match=words):
        lesson["run_read_only"](database, sql, seconds=60)


@pytest.mark.parametrize(
    "value",
    [
        "printf('%.*c', 2000000000, 'x')",
        "\"PrintF\"('%.*c', 2000000000, 'x')",
        "(SELECT max(randomblob(900000000)))",
        "trim(name, email)",  # Its time is the product of the two lengths.
        "name GLOB '*a'",
        "load_extension('other')",
    ],
)
def test_a_function_that_is_not_listed_never_starts(lesson, database, value):
    with pytest.raises(ValueError, match="Use only these functions: count, sum"):
        lesson["run_read_only"](database, f"SELECT {value} FROM students")


def test_the_functions_of_a_plain_report_run(lesson, database):
    sql = (
        "SELECT UPPER(name), COUNT(*), round(avg(length(email))), rank() OVER (), "
        "strftime('%Y', '2026-09-01') FROM students WHERE name LIKE 'a%' GROUP BY 1"
    )
    assert lesson["run_read_only"](database, sql)["rows"] == [("ANA", 1, 16, 1, "2026")]


def test_a_short_query_that_doubles_as_it_is_compiled_is_stopped(lesson, database):
    """SQLite expands these tables before it asks the authorizer."""
    tables = ["t0 AS (SELECT 1)"]
    for n in range(20):
        tables.append(f"t{n + 1} AS (SELECT * FROM t{n} UNION ALL SELECT * FROM t{n})")
    sql = f"WITH {', '.join(tables)} SELECT count(*) FROM t20"
    # Newer versions of SQLite have a limit of their own.
    with pytest.raises(ValueError, match="too big|nested too deep"):
        lesson["run_read_only"](database, sql, seconds=60)


def test_an_endless_query_is_stopped(lesson, database):
    with pytest.raises(ValueError, match="took too long"):
        lesson["run_read_only"](
            database, f"{ENDLESS} SELECT max(i) FROM n", seconds=0.01
        )


@pytest.mark.parametrize(
    ("sql", "columns", "rows", "has_more"),
    [
        (f"{ENDLESS} SELECT i FROM n", ["i"], [(1,), (2,)], True),
        (f"{ENDLESS} SELECT i FROM n LIMIT 2", ["i"], [(1,), (2,)], False),
        ("SELECT 1 AS id, upper('a') AS id;", ["id", "id"], [(1, "A")], False),
        ("SELECT name FROM sqlite_master LIMIT 1", ["name"], [("students",)], False),
        ("-- nothing", [], [], False),
    ],
)
def test_reading_gives_a_few_rows(lesson, database, sql, columns, rows, has_more):
    result = lesson["run_read_only"](database, sql, max_rows=2, seconds=60)
    assert result == {"columns": columns, "rows": rows, "has_more_rows": has_more}


def test_a_wrong_path_makes_no_file(lesson, database):
    with pytest.raises(sqlite3.OperationalError):
        lesson["run_read_only"]("missing.db", "SELECT 1")
    with pytest.raises(sqlite3.OperationalError):
        lesson["public_copy"]("missing.db", {})


@pytest.fixture
def public(lesson, database):
    return lesson["public_copy"](database, {"students": "SELECT name FROM students"})


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT name FROM students WHERE email LIKE 'GUESS'",
        "SELECT name FROM students JOIN (SELECT 'GUESS' AS email) USING (email)",
        "SELECT name FROM students NATURAL JOIN (SELECT 'GUESS' AS email)",
    ],
)
def test_a_right_guess_at_a_secret_looks_like_a_wrong_one(lesson, public, sql):
    def outcome(guess):
        try:
            return lesson["run_read_only"](public, sql.replace("GUESS", guess))
        except ValueError as refusal:
            return str(refusal)

    assert outcome("ana@mail.example") == outcome("ben@mail.example")


def test_the_copy_holds_no_trace_of_what_was_left_out(public):
    content = public.read_bytes()
    assert b"Ana" in content
    assert b"mail" not in content
    assert b"invoices" not in content


def test_each_query_of_a_copy_reads_the_original(lesson, database):
    queries = {
        "students": "SELECT name FROM students",
        "order": "SELECT count(email) FROM students",
    }
    copy = lesson["public_copy"](database, queries)
    assert lesson["run_read_only"](copy, 'SELECT * FROM "order"')["rows"] == [(1,)]


def test_the_steps_for_ones_own_database_keep_private_data_private(lesson, public):
    prose = "\n".join(cell.source for cell in nbformat.read(LESSON, 4).cells)
    [steps] = re.findall(r"```python\n(.*?)```", prose, re.DOTALL)
    names = {**lesson, "my_database": public}
    exec(steps, names)
    [tool] = toolbox([names["my_sql_tool"]]).values()

    assert call(tool, sql="SELECT * FROM students").result["rows"] == [("Ana",)]
    assert "no such table" in call(tool, sql="SELECT * FROM invoices").result["error"]
    assert REFUSED in call(tool, sql="DELETE FROM students").result["error"]


def test_the_advice_on_views_dates_and_long_text_holds_for_a_live_database(lesson):
    prose = "\n".join(cell.source for cell in nbformat.read(LESSON, 4).cells)
    columns = re.findall(r"`((?:CAST|substr)\(.*?)`", prose)

    with closing(sqlite3.connect("live.db")) as live:
        live.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE bills (due DATE, notes TEXT);"
            f"INSERT INTO bills VALUES ('2025-03-01', '{'x' * 20_000}');"
            "CREATE VIEW open_bills AS SELECT * FROM bills"
        )
        query = f"SELECT {', '.join(columns)} FROM open_bills"
        copy = lesson["public_copy"]("live.db", {"bills": query})

    result = lesson["run_read_only"](copy, "SELECT * FROM bills WHERE due < '2026'")
    assert result["rows"] == [("2025-03-01", "x" * 1000)]


def test_the_search_for_tools_misses_a_synonym_as_the_lesson_says():
    names = run_lesson(LESSON, solved=True)
    tools = names["tools"]
    about = {name: tools[name].schema["function"]["description"] for name in tools}

    found = names["best_tools"](names["price"], about, 5)

    assert found[3] == "get_course"
