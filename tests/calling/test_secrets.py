"""Known secrets are hidden in every result and error, and nothing else is changed."""

import dataclasses
import json
import traceback

import openai
import pytest

from coursekit.calling import Agent, Text
from coursekit.support import secrets
from coursekit.support.results import MAX_RESULT
from tests.calling.server import call, says
from tests.calling.test_results import outcome, raising

KEY = "open/sesame"
HOOK = "services/T0/aaBBccDDeeFFgg11hhIIjjKK"
SETTINGS = f"""
WEATHER_KEY={KEY}
SLACK_WEBHOOK_URL=https://hooks.test/{HOOK}
OPENAI_MODEL=gpt-6-luna
OPENAI_API_KEY=ollama
MAX_REFUND=100000
MAX_TOKENS=200000
TOKEN_LIMIT=300000
PASS_MARK=400000
TERM_START=2027-01-15
GIT_AUTHOR_NAME=Ann Lee
TOKEN_URL=https://a.test/token
"""


@pytest.fixture(autouse=True)
def settings(tmp_path, monkeypatch):
    (tmp_path / "course.env").write_text(SETTINGS.strip(), encoding="utf-8-sig")
    monkeypatch.setenv("COURSEKIT_ENV_FILE", str(tmp_path / "course.env"))
    monkeypatch.setenv("BOT_TOKEN", "from-the-shell")
    monkeypatch.setattr(secrets, "_remembered", set())


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (
            "url: https://a.test/w?q=Oslo&appid=zzz",
            "url: https://a.test/w?q=***&appid=***",
        ),
        ("with url: /w?sig=zzz (Caused by", "with url: /w?sig=*** (Caused by"),
        ("https://a.test/#access_token=zzz", "https://a.test/#access_token=***"),
        ("nonnumeric port: 'zzz@a.test'", "nonnumeric port: '***@a.test'"),
        ("postgres://ann:p@ss@db.test/x", "postgres://***@db.test/x"),
        (f"with url: /{HOOK} (", "with url: /*** ("),
        ("open/sesame and open%2Fsesame", "*** and ***"),
        ("https://a.test/botfrom-the-shell/send", "https://a.test/bot***/send"),
    ],
)
def test_no_credential_leaves_through_a_raised_error(caplog, text, shown):
    error = RuntimeError(text)
    error.__cause__ = OSError(text)

    done = raising(error)
    assert (done.result, done.content) == ({"error": shown}, f'{{"error": "{shown}"}}')
    assert caplog.text.count(shown) == 2 and text not in caplog.text


@pytest.mark.parametrize(
    "result",
    [
        f"Error: {KEY}",
        Text(f"Error: {KEY}"),
        {"error": True, "message": KEY},
        {"error": "It failed.", "details": (KEY,)},
        {"fine": [{KEY: 1}]},
        {KEY},
        KEY.encode(),
        ValueError(KEY),
        dataclasses.make_dataclass("Failure", ["cause"])(KEY),
    ],
    ids=repr,
)
def test_a_known_secret_is_hidden_in_a_result_of_any_shape(result):
    done = outcome(lambda: result)
    assert "***" in done.content
    assert "sesame" not in done.content and "sesame" not in repr(done)


def test_no_half_of_a_secret_is_left_at_the_cut():
    text = KEY * (MAX_RESULT // 2)
    assert set(outcome(lambda: Text(text)).content.partition(" [cut")[0]) == {"*"}


def test_prices_dates_names_and_public_links_stay():
    words = (
        "gpt-6-luna on ollama: 100000, 200000, 300000 or 400000 from 2027-01-15. Ask "
        "Ann Lee or ann@a.test, or see https://a.test/token/az-900-describe-cloud-concepts"
    )
    assert raising(ValueError(words)).result == {"error": words}

    returned = {"error": words, "next": "https://a.test/w?page=2"}
    done = outcome(lambda: returned)
    assert done.result is returned and json.loads(done.content) == returned


def test_the_working_folders_file_and_the_courses_own_both_count(tmp_path, monkeypatch):
    for folder in ("near", "project"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / ".env").write_text(f"KEY={folder}-secret")
    monkeypatch.delenv("COURSEKIT_ENV_FILE")
    monkeypatch.setenv("COURSEKIT_PROJECT", str(tmp_path / "project"))
    monkeypatch.chdir(tmp_path / "near")

    assert outcome(lambda: "near-secret project-secret").result == "*** ***"


@pytest.mark.parametrize("key", ["from-the-shell", "given-in-code"])
def test_an_error_that_ask_raises_holds_no_key(server, key):
    server.script.append((401, f"Wrong key: {key}"))
    client = server.client.with_options(api_key="given-in-code")

    with pytest.raises(openai.AuthenticationError, match=r"key: \*\*\*") as caught:
        Agent(client, "m").ask("Hi")
    assert key not in f"{caught.value.message} {caught.value.body}"


def test_nor_do_the_errors_that_caused_it(server):
    client = server.client.with_options(api_key="given-in-code" + "\n")
    with pytest.raises(openai.APIConnectionError) as caught:
        Agent(client, "m").ask("Hi")

    shown = "".join(traceback.format_exception(caught.value))
    assert "Bearer ***" in shown and "given-in-code" not in shown


def test_the_clients_key_is_hidden_in_a_tools_result(server):
    client = server.client.with_options(api_key="given-in-code")

    def look():
        return f"Error: {client.api_key} was refused"

    server.script += [says(None, call("look", {})), says("Sorry.")]
    Agent(client, "m", [look]).ask("Go")
    assert server.requests[1]["messages"][-1]["content"] == '"Error: *** was refused"'


@pytest.mark.parametrize(
    "name", ["API_KEYS", "DB_PASS_PROD", "PGPASSWORD", "OLD_OPENAI_API_KEY", "GH_PAT"]
)
def test_names_that_say_secret(monkeypatch, name):
    monkeypatch.setenv(name, "hunter2")
    assert outcome(lambda: "hunter2").content == '"***"'


def test_an_os_error_that_ask_raises_holds_no_key(server):
    def on_text(text):
        raise OSError(5, f"No room for {KEY}")

    server.script.append(says("Hi."))
    with pytest.raises(OSError, match=r"No room for \*\*\*"):
        Agent(server.client, "m").ask("Hi", on_text=on_text)


def test_a_key_that_is_saved_later_is_hidden_from_then_on(tmp_path, monkeypatch):
    (tmp_path / "lessons" / "deeper").mkdir(parents=True)
    monkeypatch.delenv("COURSEKIT_ENV_FILE")
    monkeypatch.setenv("COURSEKIT_PROJECT", str(tmp_path))
    monkeypatch.chdir(tmp_path / "lessons" / "deeper")
    assert outcome(lambda: "saved-later").result == "saved-later"

    (tmp_path / "lessons" / ".env").write_text("KEY=saved-later")
    assert outcome(lambda: "saved-later").result == "***"
