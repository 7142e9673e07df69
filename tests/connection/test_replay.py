import json
import os
import signal
import sys
import threading
from pathlib import Path

import openai
import pytest

from coursekit import CoursekitError, connect, notices
from coursekit.connection import replay
from coursekit.connection.recording import without_clocks
from coursekit.local.models import obstacle
from coursekit.support.call_ids import replayed_calls
from tests.connection import fakes
from tests.connection.fakes import BUILT_IN, ask, chunk, completion, events, failure

NOT_INSTALLED = "The built-in model is not installed. Run: coursekit model install"


@pytest.fixture
def record(server, monkeypatch):
    """Record the server's reply to a request, and leave the server saying "live"."""

    def record(reply, **options):
        server.replies = [reply]
        with monkeypatch.context() as patch:
            patch.setenv("COURSEKIT_RECORD", str(replay.PACKAGED))
            try:
                ask(*connect("recorded"), **options)
            finally:
                server.replies, server.seen = [completion("live")], []

    return record


def text(reply):
    return reply.choices[0].message.content


def recorded_files():
    return list(replay.PACKAGED.glob("*"))


def test_a_recording_is_replayed_and_says_so(record, server):
    record(completion("recorded"))
    with notices.collect() as said:
        assert text(ask(*connect())) == "recorded"
    assert said == [replay.REPLAYED]
    assert server.seen == []


def test_any_other_request_goes_to_the_model_with_its_key(record, server):
    record(completion("recorded"))
    with notices.collect() as said:
        assert text(ask(*connect(), temperature=0.5)) == "live"
    assert said == [replay.WORKING]
    assert server.seen[0].path == "/v1/chat/completions"
    assert server.seen[0].headers["authorization"] == "Bearer local-server-key"
    assert len(recorded_files()) == 1


def test_local_always_generates(record):
    record(completion("recorded"))
    assert text(ask(*connect("local"))) == "live"


def test_recorded_never_generates(server):
    with pytest.raises(openai.OpenAIError, match='no recording.*"recorded"'):
        ask(*connect("recorded"))
    assert server.seen == []


def test_recordings_are_not_replayed_in_another_models_name(record, local):
    record(completion("recorded"))
    local.path = local.path.with_stem("Qwen")
    client, model = connect()
    assert model == "Qwen"
    assert text(ask(client, BUILT_IN)) == "live"
    assert connect("recorded")[1] == BUILT_IN


def test_with_no_model_a_miss_gives_both_ways_on(record, local):
    record(completion("recorded"))
    local.obstacle = NOT_INSTALLED
    client, model = connect()
    assert text(ask(client, model)) == "recorded"
    with pytest.raises(
        CoursekitError, match=r"(?s)no recording.*model install.*add a key.*again"
    ):
        ask(client, model, seed=1)

    local.obstacle = None  # Installing needs no new client.
    assert text(ask(client, model, seed=1)) == "live"


def test_local_with_no_model_fails_at_once(local):
    local.obstacle = NOT_INSTALLED
    with pytest.raises(CoursekitError, match="model install"):
        connect("local")


@pytest.mark.parametrize("provider", ["built-in", "local", "recorded"])
def test_news_of_the_model_comes_only_when_it_may_answer(provider, monkeypatch, capsys):
    monkeypatch.setattr("coursekit.local.models.news", lambda: "There is news.")
    connect(provider)
    assert ("There is news." in capsys.readouterr().out) == (provider != "recorded")


def test_the_recorded_line_is_constant(local, capsys):
    connect("recorded")
    local.obstacle, local.path = NOT_INSTALLED, local.path.with_stem("Qwen")
    connect("recorded")
    first, second = capsys.readouterr().out.splitlines()
    assert first == second


def test_a_stream_is_replayed_chunk_by_chunk(record):
    record(events(chunk("北"), chunk("\u2028京"), "[DONE]"), stream=True)
    stream = ask(*connect("recorded"), stream=True)
    assert [part.choices[0].delta.content for part in stream] == ["北", "\u2028京"]


def test_a_responses_stream_is_replayed(server, monkeypatch):
    done = {"type": "response.completed", "response": {"created_at": 99, "output": []}}
    server.replies = [
        events({"type": "response.output_text.delta", "delta": "Hi"}, done)
    ]
    monkeypatch.setenv("COURSEKIT_RECORD", str(replay.PACKAGED))
    client, model = connect("recorded")
    for _ in range(2):
        delta, end = client.responses.create(model=model, input="Hello", stream=True)
        assert (delta.delta, end.response.created_at) == ("Hi", 0)
    assert len(server.seen) == 1


def test_a_400_is_recorded(record):
    with pytest.raises(openai.BadRequestError):
        record(failure(400, "A result has no call."))
    with pytest.raises(openai.BadRequestError, match="400: A result has no call"):
        ask(*connect("recorded"))


@pytest.mark.parametrize(
    "reply",
    [
        failure(503, "Loading"),
        events(chunk("cut off")),
        events(chunk("a"), {"error": {"message": "Out of memory"}}, "[DONE]"),
    ],
)
def test_a_passing_failure_is_not_recorded(record, reply):
    with pytest.raises(CoursekitError, match="Not recorded"):
        record(reply, stream=True)
    assert recorded_files() == []


def test_a_recording_holds_no_clock_timing_or_header(record):
    def recording(noise):
        usage = {"total_tokens": 5, "prompt_tokens_details": {"cached_tokens": noise}}
        record(completion("é", created=noise, timings={"ms": noise}, usage=usage))
        [file] = recorded_files()
        content = file.read_text(encoding="utf-8")
        file.unlink()
        return content

    content = recording(1)
    assert content == recording(2)
    assert list(json.loads(content)) == ["path", "request", "status", "reply"]
    assert json.loads(content)["reply"]["usage"]["total_tokens"] == 5
    assert '"é"' in content and "key" not in content


def test_no_packaged_recording_holds_a_clock_or_a_timing():
    files = sorted(Path(replay.__file__).with_name("recordings").glob("*.json"))
    with_clocks = []
    for file in files:
        recorded = json.loads(file.read_bytes())
        parts = recorded.get("events") or [recorded["reply"]]
        if parts != [without_clocks(part) for part in parts]:
            with_clocks.append(file.name)
    assert files and with_clocks == []


def test_only_the_calls_of_a_replay_with_no_live_model_are_marked(record, local):
    call = {"id": "call_7", "type": "function", "function": {"name": "ping"}}
    record(completion(None, "tool_calls", [call]))
    ask(*connect())
    assert replayed_calls.get() == frozenset()

    local.obstacle = NOT_INSTALLED
    ask(*connect())
    assert replayed_calls.get() == {"call_7"}


def test_key_order_matters_only_among_a_schemas_properties(record):
    def tools(**parameters):
        return [
            {"type": "function", "function": {"name": "f", "parameters": parameters}}
        ]

    record(
        completion("recorded"),
        tools=tools(type="object", properties={"a": {}, "b": {}}),
    )
    same = tools(properties={"a": {}, "b": {}}, type="object")
    other = tools(type="object", properties={"b": {}, "a": {}})
    assert text(ask(*connect(), tools=same)) == "recorded"
    assert text(ask(*connect(), tools=other)) == "live"


def test_regenerating_marks_what_it_uses_and_refuses_other_models(
    record, local, monkeypatch
):
    record(completion("recorded"))
    [file] = recorded_files()
    os.utime(file, (0, 0))
    ask(*connect())
    assert file.stat().st_mtime == 0
    monkeypatch.setenv("COURSEKIT_RECORD", str(file.parent))
    ask(*connect())
    assert file.stat().st_mtime > 0

    local.path = local.path.with_stem("Qwen")
    with pytest.raises(CoursekitError, match="only from SmolLM3"):
        ask(*connect("recorded"), seed=1)


def test_a_dropped_request_is_sent_again_only_once(server):
    server.replies = [fakes.hang_up, completion()]
    assert text(ask(*connect("local"))) == "Hi"
    server.replies, server.seen = [fakes.hang_up], []
    with pytest.raises(openai.APIConnectionError, match="on this computer stopped"):
        ask(*connect("local"))
    assert len(server.seen) == 2


def test_a_slow_model_is_not_asked_twice(server):
    server.replies = [fakes.wait_for_hang_up]
    with pytest.raises(openai.APITimeoutError):
        ask(*connect("local"), timeout=0.3)
    assert server.client_left.wait(20)
    assert len(server.seen) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    "begun", [b"", b"HTTP/1.0 200 OK\r\n\r\n", b"HTTP/1.0 200 OK\r\n\r\n:\n"]
)
def test_an_interrupt_closes_the_connection(server, begun):
    def interrupt(handler):
        handler.wfile.write(begun)
        main = threading.main_thread().ident
        threading.Timer(0.3, signal.pthread_kill, [main, signal.SIGUSR1]).start()
        fakes.wait_for_hang_up(handler)

    server.replies = [interrupt]
    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with pytest.raises(
        KeyboardInterrupt
    ) as kept:  # A notebook keeps the traceback too.
        list(ask(*connect("local"), stream=True))
    signal.signal(signal.SIGUSR1, before)
    assert server.client_left.wait(20), kept


def test_a_browser_replays_and_is_not_told_to_install(
    record, local, monkeypatch, capsys
):
    record(completion("recorded"))
    with monkeypatch.context() as browser:
        browser.setattr(sys, "platform", "emscripten")
        local.obstacle = obstacle()
    client, model = connect()
    assert text(ask(client, model)) == "recorded"
    with pytest.raises(
        CoursekitError, match="no recording.*browser.*add a key"
    ) as raised:
        ask(client, model, seed=1)
    assert "install" not in f"{raised.value} {capsys.readouterr().out}"
