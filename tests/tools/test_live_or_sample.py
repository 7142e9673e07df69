"""Made-up data goes only where it was asked for, or to a replayed call, by its id."""

import json
import subprocess
import sys

import openai
import pytest

from classroom.recorder import doc_samples
from coursekit import Agent, connect, tool_schema
from coursekit.calling import merge_stream, run_call, toolbox
from coursekit.course.exercise import Exercise, require
from coursekit.course.replays import samples_if_recorded
from coursekit.folder.lessons import lesson_files
from coursekit.local import models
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
from tests.course.running import code_cells, run, run_lesson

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
    agent = Agent(*connect("recorded"), [get_current_weather], stream=True)
    assert agent.ask(QUESTION).calls[0].result["temperature"] == SAMPLE_TEMPERATURE


def leave_a_replay_unanswered():
    """Give the calls of a replayed reply."""
    client, model = connect("recorded")
    chunks = client.chat.completions.create(
        model=model,
        messages=[{"role": "user", "content": QUESTION}],
        tools=[tool_schema(get_current_weather)],
        stream=True,
    )
    message, _ = merge_stream(chunks)
    return message["tool_calls"]


EARLIER = [
    lambda: None,
    lambda: connect("recorded"),
    replay_a_whole_turn,
    leave_a_replay_unanswered,
]


def temperature_for(client):
    [call] = Agent(client, "any", [get_current_weather]).ask("And in Oslo?").calls
    return call.result["temperature"]


def temperature_by_hand_for(client):
    reply = client.chat.completions.create(model="any", messages=[]).choices[0].message
    arguments = json.loads(reply.tool_calls[0].function.arguments)
    return get_current_weather(**arguments)["temperature"]


@pytest.mark.parametrize("ask", [temperature_for, temperature_by_hand_for])
@pytest.mark.parametrize("earlier", EARLIER)
def test_ones_own_client_gets_live_data(model_url, earlier, ask):
    earlier()
    client = openai.OpenAI(base_url=model_url, api_key="k")
    assert ask(client) == LIVE_TEMPERATURE


def test_a_replayed_call_gets_the_sample_only_where_its_id_is_known():
    call = leave_a_replay_unanswered()[0]
    tools = toolbox([get_current_weather])

    assert run_call(call, tools).result["temperature"] == SAMPLE_TEMPERATURE
    another = {**call, "id": "call_1"}
    assert run_call(another, tools).result["temperature"] == LIVE_TEMPERATURE
    assert get_current_weather("Oslo")["temperature"] == LIVE_TEMPERATURE
    assert "source" not in current_time()


@pytest.mark.parametrize(
    ("provider", "obstacle", "temperature"),
    [
        ("recorded", None, SAMPLE_TEMPERATURE),
        (None, "The model is not installed.", SAMPLE_TEMPERATURE),
        (None, None, LIVE_TEMPERATURE),
    ],
)
def test_samples_if_recorded_asks_only_when_no_model_can_answer(
    monkeypatch, provider, obstacle, temperature
):
    client, _ = connect(provider)
    monkeypatch.setattr(models, "obstacle", lambda: obstacle)
    with samples_if_recorded(client):
        assert get_current_weather("Oslo")["temperature"] == temperature


def test_samples_if_recorded_leaves_a_plain_client_live(model_url):
    client = openai.OpenAI(base_url=model_url, api_key="k")
    with samples_if_recorded(client):
        assert temperature_by_hand_for(client) == LIVE_TEMPERATURE


@pytest.mark.parametrize("ask", [temperature_for, temperature_by_hand_for])
@pytest.mark.parametrize("later", EARLIER)
def test_a_hosted_client_is_not_flipped_by_a_later_one(
    model_url, monkeypatch, later, ask
):
    monkeypatch.setenv("OPENAI_BASE_URL", model_url)
    monkeypatch.setenv("OPENAI_MODEL", "any")
    hosted, _ = connect()
    later()
    assert ask(hosted) == LIVE_TEMPERATURE


def test_lesson_06_gives_ones_own_model_live_weather(server, model_url, monkeypatch):  # noqa: F811
    lesson = lesson_files()[6]
    names = run_lesson(lesson, solved=False)

    monkeypatch.setenv("OPENAI_BASE_URL", model_url)
    monkeypatch.setenv("OPENAI_MODEL", "any")
    names["client"], names["model"] = connect()
    [cell] = [cell for cell in code_cells(lesson) if "Lima" in cell.source]
    run(cell.source, names)

    result = json.loads(server.seen[-1].body["messages"][-1]["content"])
    assert result["temperature"] == LIVE_TEMPERATURE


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

    Exercise(verify, "", "", "", number="03.4").check(...)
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
    search_courses(topic="Git")
    search_web("Turing")
    get_current_weather("Oslo")
    calculator("e")
"""
    subprocess.run([sys.executable, "-c", script], check=True)
