"""What the model and the log get of a result or an exception."""

import collections
import dataclasses
import datetime
import decimal
import itertools
import logging
import sqlite3
import tracemalloc
import typing
from contextlib import closing

import numpy
import pydantic
import pytest

from coursekit.calling import Text, Tool, run_call, toolbox
from tests.calling.server import call


def outcome(function):
    return run_call(call("tool", {}), toolbox([Tool(function, {"name": "tool"})]))


def raising(error):
    def fail():
        raise error

    return outcome(fail)


@dataclasses.dataclass
class Score:
    points: object


@pytest.mark.parametrize(
    ("result", "content"),
    [
        (numpy.array([40, 2]).sum(), "42"),
        (numpy.array([[1.5, numpy.nan]]), "[[1.5, null]]"),
        (
            numpy.array(["2030-01-02"], "datetime64[ns]"),
            '["2030-01-02T00:00:00.000000000"]',
        ),
        ({numpy.int64(1): numpy.True_}, '{"1": true}'),
        ([float("nan"), float("inf")], '[null, "inf"]'),
        (
            {datetime.date(2030, 1, 2): decimal.Decimal("1.10")},
            '{"2030-01-02": "1.10"}',
        ),
        (
            [{"n": 1}.keys(), {"n": 1}.values(), {"n": 1}.items()],
            '[["n"], [1], [["n", 1]]]',
        ),
        (numpy.longdouble(1.5), "1.5"),
        (Score(numpy.int64(3)), '{"points": 3}'),
        (Text('A "quote"\n'), 'A "quote"\n'),
    ],
)
def test_everyday_values(result, content):
    assert outcome(lambda: result).content == content


def test_sqlite_rows():
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        assert (
            outcome(lambda: database.execute("select 42 as n")).content == '[{"n": 42}]'
        )


def test_data_frames_keep_an_index_that_is_data():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"city": ["Oslo", "Lima"], "n": [1, None]})
    assert outcome(lambda: frame[:1]).content == '[{"city": "Oslo", "n": 1.0}]'
    years = pandas.DataFrame({"n": [None]}, index=[2030])
    assert outcome(lambda: years).content == '[{"index": 2030, "n": null}]'
    assert (
        outcome(lambda: frame[:1].groupby("city").sum()).content
        == '[{"city": "Oslo", "n": 1.0}]'
    )


def test_a_name_that_comes_twice_keeps_both_values():
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        rows = database.execute("select 1 as id, 2 as id, 3 as ID, 4 as id").fetchall()

    content = '[{"id": 1, "id (2)": 2, "ID": 3, "id (3)": 4}]'
    assert outcome(lambda: rows).content == content
    assert outcome(lambda: {1: "a", "1": "b"}).content == '{"1": "a", "1 (2)": "b"}'


def test_a_named_tuple_keeps_its_names_and_an_exception_its_words():
    point = collections.namedtuple("Point", "x y")(1, 2)
    assert outcome(lambda: point).content == '{"x": 1, "y": 2}'
    assert outcome(lambda: [ValueError("No.")]).content == '["No."]'


class Holder(pydantic.BaseModel):
    value: typing.Any


def test_a_blob_leaves_the_rest_of_its_row_readable():
    with closing(sqlite3.connect(":memory:")) as database:
        rows = database.execute("select 'Zoë', x'ffd8ff', x'6869'").fetchall()

    content = '[["Zoë", "[cut: 3 bytes that are not text]", "hi"]]'
    assert outcome(lambda: rows).content == content


@pytest.mark.parametrize(
    ("value", "kind", "wrap"),
    [
        (object(), "object", lambda v: v),
        (object(), "object", Score),
        (object(), "object", lambda v: Holder(value=v)),
        (bytes([255, 216]), "bytes", lambda v: Holder(value=v)),
    ],
)
def test_what_cannot_be_sent_gets_its_type_and_a_remedy(value, kind, wrap):
    words = (
        f"The tool ran, but its {kind} cannot be sent. Return text, a list or a dict."
    )
    assert outcome(lambda: wrap(value)).result == {"error": words}


def test_a_generator_inside_a_result_fails_in_its_own_words():
    def rows():
        raise ValueError("No such city.")
        yield

    assert outcome(lambda: {"rows": rows()}).result == {"error": "No such city."}


def test_a_result_that_holds_itself_still_says_that_the_tool_ran():
    circle = []
    circle.append(circle)
    assert outcome(lambda: circle).result["error"].startswith("The tool ran, but")


def test_a_bug_is_logged_as_an_error_with_no_folder_and_none_of_our_frames(caplog):
    outcome(lambda: missing)  # noqa: F821
    (record,) = caplog.records
    assert record.levelname == "ERROR" and "NameError" in record.message
    assert (
        record.message.count("File ")
        == record.message.count('File "test_results.py"')
        == 1
    )


def test_an_expected_error_is_logged_quietly(caplog):
    caplog.set_level(logging.INFO, "coursekit.calling")
    raising(ValueError("No such city."))
    run_call(call("unknown", {}), {})
    assert [record.levelname for record in caplog.records] == ["INFO", "INFO"]


@pytest.mark.parametrize(
    "make",
    [
        itertools.count,
        lambda: {"rows": map(itertools.repeat, itertools.count())},
        lambda: range(10**12),
        lambda: "x" * 10**7,
        lambda: Text("x" * 10**7),
        lambda: numpy.zeros(10**6),
    ],
)
def test_what_would_be_cut_is_not_read(make):
    result = make()
    outcome(lambda: 1)  # The first call imports the checker.
    tracemalloc.start()
    content = outcome(lambda: result).content
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 7800 < len(content) <= 8000 and "[cut: " in content
    assert peak < 3_000_000


def test_a_generator_fails_in_its_own_words():
    def rows():
        yield 1
        raise ValueError("No such city.")

    assert outcome(rows).result == {"error": "No such city."}


class Cursor:
    """Like SQLAlchemy's result: an iterator of rows, whose `keys` are its columns."""

    def __init__(self, rows):
        self.rows = rows

    def keys(self):
        return ["name", "age"]

    def __iter__(self):
        return self

    def __next__(self):
        return next(self.rows)


def test_a_cursor_inside_a_result_gives_its_rows():
    cursor = Cursor(iter([["Ann", 30], ["Bo", 40]]))
    assert outcome(lambda: [cursor]).content == '[[["Ann", 30], ["Bo", 40]]]'


def test_a_cursor_that_cannot_be_read_still_says_that_the_tool_ran():
    assert outcome(lambda: Cursor(None)).result["error"].startswith("The tool ran, but")
