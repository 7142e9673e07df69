"""A learner records their own provider, and replays it with no key."""

import json
import os
import subprocess
import sys

import openai
import pytest

from coursekit import Agent
from coursekit.course.scripted_replies import as_completion, as_response
from coursekit.testing import (
    NoRecordingError,
    asks_for,
    recorded_client,
    says,
    tool_call,
)
from tests.connection.fakes import (
    KEY,
    LOGIN_PAGE,
    ask,
    azure,
    chunk,
    compatible,
    completion,
    events,
    failure,
    send,
)


@pytest.fixture
def folder(tmp_path, dotenv, server):
    dotenv(**compatible(server))
    return tmp_path / "my recordings"


def stock(item: str) -> int:
    """Count an item."""
    return 7


def speaking(message):
    def reply(handler):
        form = as_response if "input" in handler.body else as_completion
        response = form(message, handler.body)
        handler.reply(200, response.content, response.headers["content-type"])

    return reply


def stored_text(folder):
    return "".join(file.read_text("utf-8") for file in folder.iterdir())


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("on_text", [None, len], ids=["whole", "streamed"])
def test_a_turn_is_recorded_once_and_replayed_with_no_settings(
    folder, server, dotenv, api, on_text
):
    call = tool_call("c1", "stock", item="café")
    server.replies = [speaking(asks_for(call)), speaking(says("Seven."))]

    def turn(**options):
        agent = Agent(*recorded_client(folder, **options), tools=[stock], api=api)
        return agent.ask("How many?", on_text=on_text).text

    assert turn(record=True) == turn(record=True) == "Seven."
    dotenv.path.unlink()
    assert turn() == "Seven."
    assert len(server.seen) == 2
    assert server.seen[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("version", ["v1", "2024-10-21"])
def test_no_key_header_or_address_is_stored(folder, server, dotenv, version):
    dotenv(**azure(server, AZURE_OPENAI_API_VERSION=version))
    server.replies = [events(chunk("Hi"), "[DONE]", set_cookie="private-cookie")]
    list(ask(*recorded_client(folder, record=True), stream=True))

    assert "/openai/" in server.seen[0].path
    for private in (KEY, "private-cookie", "127.0.0.1"):
        assert private not in stored_text(folder)
    assert recorded_client(folder)[1] == "my-deployment"


def test_a_miss_says_what_changed_and_stays_at_home(folder, server):
    def ask_with(rule, question="Hello", **options):
        client, model = recorded_client(folder, **options)
        system = "Be brief. " * 50 + rule
        return Agent(client, model, system=system).ask(question)

    ask_with("Use metres.", "Something else", record=True)
    ask_with("Use metres.", record=True)
    with pytest.raises(NoRecordingError) as miss:
        ask_with("Use feet.")

    heading, place, recorded, now, remedy = str(miss.value).splitlines()
    assert place == "messages[0].content"
    assert recorded.endswith('Use metres."') and now.endswith('Use feet."')
    assert len(now) < 100 and "record=True" in remedy
    assert len(server.seen) == 2


def test_a_change_of_order_alone_is_named(folder):
    def ask_for(*names, **options):
        schema = {"type": "object", "properties": dict.fromkeys(names, {})}
        shape = {"type": "json_schema", "json_schema": {"name": "s", "schema": schema}}
        ask(*recorded_client(folder, **options), response_format=shape)

    ask_for("a", "b", record=True)
    with pytest.raises(NoRecordingError, match="the order of response_format"):
        ask_for("b", "a")


def test_the_authors_switch_records_nothing_here(folder, server, monkeypatch):
    monkeypatch.setenv("COURSEKIT_RECORD", str(folder))
    with pytest.raises(NoRecordingError, match="has no recordings"):
        ask(*recorded_client(folder))
    assert server.seen == [] and not folder.exists()


@pytest.mark.parametrize(
    "reply",
    [
        failure(401, "Wrong key"),
        failure(400, f"The key {KEY} is not valid"),
        completion(f"Your key is {KEY}"),
        send(200, {"error": {"message": "No credit"}}),
        send(200, LOGIN_PAGE, "text/html"),
        events(chunk("cut off")),
        send(200, 'data: {"half', "text/event-stream"),
    ],
)
def test_a_failure_or_a_secret_is_not_saved(folder, server, reply):
    server.replies = [reply]
    with pytest.raises(openai.OpenAIError) as error:
        ask(*recorded_client(folder, record=True))
    assert not isinstance(error.value, openai.APIConnectionError)
    assert KEY not in str(error.value) and not folder.exists()


def test_a_refusal_replays_and_is_asked_again_when_recording(folder, server):
    server.replies = [failure(400, "Not with this model."), completion("Now it works")]
    for options in ({"record": True}, {}):
        with pytest.raises(openai.BadRequestError, match="Not with this model"):
            ask(*recorded_client(folder, **options))

    ask(*recorded_client(folder, record=True))
    assert ask(*recorded_client(folder)).choices[0].message.content == "Now it works"


def test_another_model_takes_over_only_once_it_has_answered(folder, server, dotenv):
    ask(*recorded_client(folder, record=True))
    dotenv(**compatible(server, OPENAI_MODEL="newer"))
    server.replies = [failure(400, "No such model."), completion()]

    with pytest.raises(openai.BadRequestError):
        ask(*recorded_client(folder, record=True))
    assert recorded_client(folder)[1] == "qwen"

    ask(*recorded_client(folder, record=True))
    assert recorded_client(folder)[1] == "newer"


def test_a_stream_is_kept_whole_however_the_server_lays_it_out(folder, server):
    usage = {"prompt_tokens_details": {"cached_tokens": 5}}
    data = json.dumps(chunk("Hi", usage=usage))
    text = f": wait\r\n\r\ndata:\r\n\r\ndata:{data}\r\n\r\ndata: [DONE]\r\n\r\n"
    server.replies = [send(200, text, "text/event-stream")]
    list(ask(*recorded_client(folder, record=True), stream=True))

    [only] = ask(*recorded_client(folder), stream=True)
    assert only.usage.prompt_tokens_details.cached_tokens == 5


def test_files_as_windows_saves_them_replay_and_a_damaged_one_is_named(folder):
    ask(*recorded_client(folder, record=True))
    for file in folder.iterdir():
        file.write_text(file.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert ask(*recorded_client(folder)).choices[0].message.content == "Hi"

    [file] = folder.glob("*.json")
    file.write_text("<<<<<<< HEAD")
    with pytest.raises(NoRecordingError, match=f"{file.name} is damaged"):
        ask(*recorded_client(folder))


def test_the_manuals_project_records_and_then_passes_with_no_key(
    folder, server, dotenv, pytestconfig
):
    page = (pytestconfig.rootpath / "docs/testing.md").read_text("utf-8")
    for sample in page.split("```py\n# ")[1:]:
        name, _, code = sample.partition("```")[0].partition("\n")
        (folder.parent / name).write_text(code, "utf-8")
        # Saved beside the lessons, it must not clash with anything that they import.
        assert not list(pytestconfig.rootpath.glob(f"notebooks/{name[:-3]}*"))

    def run(**settings):
        command = [sys.executable, "-m", "pytest", "-q"]
        env = os.environ | settings
        done = subprocess.run(command, cwd=folder.parent, env=env, capture_output=True)
        return done.stdout

    call = tool_call("c1", "seats_left", course="Python")
    server.replies = [speaking(asks_for(call)), speaking(says("There are 3."))]
    assert b"1 failed, 2 passed" in run() and server.seen == []
    assert b"3 passed" in run(RECORD="1")
    dotenv.path.unlink()
    assert b"3 passed" in run() and len(server.seen) == 2
