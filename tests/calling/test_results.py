"""What the model and the log get of a result or an exception."""

import dataclasses
import datetime
import decimal
import itertools
import logging
import sqlite3
import traceback
import tracemalloc
from contextlib import closing

import numpy
import openai
import pytest

from coursekit.calling import Agent, Text, Tool, run_call, toolbox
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
        ({numpy.int64(1): numpy.bool_(True)}, '{"1": true}'),
        ([float("nan"), float("inf")], '[null, "inf"]'),
        (
            {datetime.date(2030, 1, 2): decimal.Decimal("1.10")},
            '{"2030-01-02": "1.10"}',
        ),
        (
            [{"n": 1}.keys(), {"n": 1}.values(), {"n": 1}.items()],
            '[["n"], [1], [["n", 1]]]',
        ),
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
    assert outcome(lambda: frame[1:]).content == '[{"city": "Lima", "n": null}]'
    assert (
        outcome(lambda: frame[:1].groupby("city").sum()).content
        == '[{"city": "Oslo", "n": 1.0}]'
    )


def test_what_cannot_be_sent_gets_its_type_and_a_remedy():
    words = outcome(lambda: Score(object())).result["error"]
    assert words.startswith("The tool ran, but") and "'object'" in words
    assert words.endswith("Return text, a list or a dict.")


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


@pytest.fixture
def secrets(tmp_path, monkeypatch):
    lines = [
        "WEATHER_KEY=open/sesame",
        "ODDLY_NAMED=a1b2c3d4",
        "OPENAI_MODEL=gpt-6-luna",
    ]
    (tmp_path / "course.env").write_text("\n".join(lines), encoding="utf-8-sig")
    monkeypatch.setenv("COURSEKIT_ENV_FILE", str(tmp_path / "course.env"))
    monkeypatch.setenv("BOT_TOKEN", "from-the-shell")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (
            "401 for url: https://a.test/w?q=Oslo&appid=zzz",
            "401 for url: https://a.test/w?q=***&appid=***",
        ),
        ("with url: /w?sig=zzz (Caused by", "with url: /w?sig=*** (Caused by"),
        ("https://a.test/#access_token=zzz", "https://a.test/#access_token=***"),
        ("nonnumeric port: 'zzz@a.test'", "nonnumeric port: '***@a.test'"),
        ("https://a.test/bot12345:AAbb-ccDDeeFFgg/send", "https://a.test/***/send"),
        ("with url: /hooks/T0/aaBBccDDeeFFgg11hhIIjjKK (", "with url: /hooks/T0/*** ("),
        ("postgres://ann:p@ss@db.test/x", "postgres://***@db.test/x"),
        ("open/sesame, open%2Fsesame and a1b2c3d4", "***, *** and ***"),
        ("https://a.test/botfrom-the-shell/send", "https://a.test/bot***/send"),
    ],
)
def test_no_credential_leaves_through_an_error(secrets, caplog, text, shown):
    error = RuntimeError(text)
    error.__cause__ = OSError(text)
    for done in (raising(error), outcome(lambda: {"error": text})):
        assert (done.result, done.content) == (
            {"error": shown},
            f'{{"error": "{shown}"}}',
        )
    assert caplog.text.count(shown) == 2 and text not in caplog.text


def test_ordinary_words_and_results_stay(secrets):
    words = "gpt-6-luna? Write to ann@a.test, or see https://a.test/help."
    assert raising(ValueError(words)).result == {"error": words}
    fine = {"error": [], "next": "/w?page=2"}
    assert outcome(lambda: fine).result == fine
    assert (
        outcome(lambda: "https://a.test/?page=2").content == '"https://a.test/?page=2"'
    )


def test_the_nearest_env_file_the_projects_and_the_users_count(tmp_path, monkeypatch):
    for folder, key in (
        ("near", "first"),
        ("project", "second"),
        ("coursekit", "third"),
    ):
        (tmp_path / folder / "inside").mkdir(parents=True)
        (tmp_path / folder / ".env").write_text(f"KEY={key}-secret")
    monkeypatch.setattr("coursekit.calling.results.user_config_path", tmp_path.joinpath)
    monkeypatch.delenv("COURSEKIT_ENV_FILE", raising=False)
    monkeypatch.setenv("COURSEKIT_PROJECT", str(tmp_path / "project"))
    monkeypatch.chdir(tmp_path / "near" / "inside")
    assert raising(ValueError("first-secret second-secret third-secret")).result == {
        "error": "*** *** ***"
    }


def test_an_error_that_ask_raises_holds_no_key(secrets, server):
    server.script.append((401, "Wrong key: from-the-shell"))
    with pytest.raises(openai.AuthenticationError, match=r"Wrong key: \*\*\*"):
        Agent(server.client, "m").ask("Hi")


def test_nor_do_the_errors_that_caused_it(secrets, server):
    client = server.client.with_options(api_key="from-the-shell\n")
    with pytest.raises(openai.APIConnectionError) as caught:
        Agent(client, "m").ask("Hi")
    shown = "".join(traceback.format_exception(caught.value))
    assert "Bearer ***" in shown and "from-the-shell" not in shown


def test_every_part_of_a_returned_error_is_redacted():
    done = outcome(
        lambda: {"error": {"tried": ["/w?key=zzz"]}, "url": "/w?key=zzz", "code": 401}
    )
    assert done.result == {
        "error": {"tried": ["/w?key=***"]},
        "url": "/w?key=***",
        "code": 401,
    }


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
    assert (
        len(content) == 8000
        and content.endswith("too long to show]")
        and peak < 3_000_000
    )


def test_a_generator_fails_in_its_own_words():
    def rows():
        yield 1
        raise ValueError("No such city.")

    assert outcome(rows).result == {"error": "No such city."}
