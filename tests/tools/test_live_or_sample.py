"""Made-up data goes only where it was asked for, or to a recording that needs it."""

import json
import subprocess
import sys

import openai
import pytest

from classroom.recorder import doc_samples
from coursekit import Agent, connect, tool_schema
from coursekit.course.exercise import Exercise, require
from coursekit.folder.lessons import lesson_files
from coursekit.mcp.client import parameters
from coursekit.tools import (
    CATALOG_URL,
    current_time,
    get_current_weather,
    live_session,
    samples,
    use_samples,
)
from tests.connection.fakes import completion, server  # noqa: F401 (a fixture)
from tests.course.running import run_lesson

LIVE_TEMPERATURE, SAMPLE_TEMPERATURE = 31.5, -4.0
OSLO = {"name": "get_current_weather", "arguments": '{"location": "Oslo"}'}


@pytest.fixture(autouse=True)
def internet_and_no_model(service, monkeypatch, tmp_path):
    """Every service answers, and never as its sample does."""
    sample = samples.read("catalog")
    modules = [
        {**module, "title": f"New: {module['title']}"} for module in sample["modules"]
    ]
    replies = {
        "/catalog": {**sample, "modules": modules},
        "/geocoding": {
            "results": [{"name": "Elsewhere", "latitude": 1, "longitude": 2}]
        },
        "/forecast": {
            "current": {"temperature_2m": LIVE_TEMPERATURE, "wind_speed_10m": 1}
        },
        "/wikipedia": {"query": {"search": [{"title": "Something else"}]}},
    }
    service.reply = lambda path, query: (200, replies[path])
    monkeypatch.delenv("COURSEKIT_PROVIDER")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model_url(server):  # noqa: F811
    call = {"id": "call_1", "type": "function", "function": OSLO}
    server.replies = [completion(None, "tool_calls", [call]), completion()]
    return f"{server.url}/v1"


@pytest.mark.parametrize("lesson", lesson_files(), ids=lambda path: path.name[:2])
def test_a_solved_lesson_finds_every_recording(lesson):
    run_lesson(lesson, solved=True)  # A request with no recording raises.


@pytest.mark.parametrize("page", doc_samples(), ids=lambda page: page.name)
def test_the_docs_samples_find_every_recording(page):
    exec("\n".join(doc_samples()[page]), {})


QUESTION = "What is the weather in Oslo and in Lima?"


def replay_a_whole_turn():
    reply = Agent(*connect("recorded"), [get_current_weather], stream=True).ask(
        QUESTION
    )
    assert reply.calls[0].result["temperature"] == SAMPLE_TEMPERATURE


def leave_a_replay_unanswered():
    client, model = connect("recorded")
    request = {
        "messages": [{"role": "user", "content": QUESTION}],
        "model": model,
        "stream": True,
    }
    list(
        client.chat.completions.create(
            **request, tools=[tool_schema(get_current_weather)]
        )
    )


EARLIER = [lambda: None, lambda: connect("recorded"), replay_a_whole_turn]


def temperature_for(client):
    [call] = Agent(client, "any", [get_current_weather]).ask("And in Oslo?").calls
    return call.result["temperature"]


def temperature_by_hand_for(client):
    reply = client.chat.completions.create(model="any", messages=[]).choices[0].message
    return get_current_weather(**json.loads(reply.tool_calls[0].function.arguments))[
        "temperature"
    ]


@pytest.mark.parametrize("earlier", [*EARLIER, leave_a_replay_unanswered])
def test_an_agent_on_ones_own_client_gets_live_data(model_url, earlier):
    earlier()
    assert (
        temperature_for(openai.OpenAI(base_url=model_url, api_key="k"))
        == LIVE_TEMPERATURE
    )


@pytest.mark.parametrize("earlier", EARLIER)
def test_ones_own_loop_on_ones_own_client_gets_live_data(model_url, earlier):
    earlier()
    client = openai.OpenAI(base_url=model_url, api_key="k")
    assert temperature_by_hand_for(client) == LIVE_TEMPERATURE


@pytest.mark.parametrize("ask", [temperature_for, temperature_by_hand_for])
@pytest.mark.parametrize("later", [*EARLIER, leave_a_replay_unanswered])
def test_a_hosted_client_is_not_flipped_by_a_later_one(
    model_url, monkeypatch, later, ask
):
    monkeypatch.setenv("OPENAI_BASE_URL", model_url)
    monkeypatch.setenv("OPENAI_MODEL", "any")
    hosted, _ = connect()
    later()
    assert ask(hosted) == LIVE_TEMPERATURE


def test_use_samples_holds_for_its_block_alone_even_after_an_error(service):
    with pytest.raises(ZeroDivisionError), use_samples():
        with use_samples():
            assert "source" in current_time()
        assert get_current_weather("Oslo")["temperature"] == SAMPLE_TEMPERATURE
        assert "X-Sample-Date" in live_session.get(CATALOG_URL).headers
        assert not service.seen
        raise ZeroDivisionError
    assert get_current_weather("Oslo")["temperature"] == LIVE_TEMPERATURE


def test_a_check_uses_samples(service):
    seen = []

    def verify(answer):
        seen.append(get_current_weather("Oslo")["temperature"])
        require(answer is not ..., "blank")

    Exercise(verify, "", "", "").check(...)
    assert seen == [SAMPLE_TEMPERATURE]
    assert not service.seen


def test_an_mcp_server_gets_samples_only_if_they_are_asked_for():
    leave_a_replay_unanswered()
    assert parameters("coursekit", [], {}).env["COURSEKIT_OFFLINE"] == "0"
    with use_samples():
        assert parameters("coursekit", [], {}).env["COURSEKIT_OFFLINE"] == "1"


def test_the_samples_need_no_thread_and_no_socket():
    """As in a browser."""
    script = """
import socket, threading
threading.Thread.start = socket.socket.connect = None
from coursekit.tools import *
with use_samples():
    search_courses(topic="Git"), search_web("Turing"), get_current_weather("Oslo"), calculator("e")
"""
    subprocess.run([sys.executable, "-c", script], check=True)
