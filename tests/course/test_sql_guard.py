"""Lesson 17's SQL guard is meant for copying, so it meets hostile SQL."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import nbformat
import pytest

from coursekit.calling import toolbox
from coursekit.folder.originals import NOTEBOOKS, PROJECT
from tests.course.copied_cells import LESSON, TO_COPY, call, cells_with, definitions

REFUSED = "Permission denied"


@pytest.fixture
def lesson():
    return definitions()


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
