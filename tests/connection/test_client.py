import json
import subprocess
import sys
import time

import openai
import pydantic
import pytest

from coursekit import CoursekitError, connect, notices, settings
from coursekit.support.secrets import hide_secrets
from tests.connection import fakes
from tests.connection.fakes import (
    HELLO,
    KEY,
    TOOLS,
    ask,
    chunk,
    completion,
    events,
    failure,
    send,
)

NEEDS_NONE = failure(
    400,
    "Function tools with reasoning_effort are not supported for this model in "
    "/v1/chat/completions. To use function tools, use /v1/responses "
    "or set it to 'none'.",
    param="reasoning_effort",
)


class Student(pydantic.BaseModel):
    name: str


@pytest.fixture(autouse=True, params=["", "2024-10-21"], ids=["v1", "dated"])
def on_azure(request, dotenv, server):
    dotenv(**fakes.azure(server, AZURE_OPENAI_API_VERSION=request.param))


CALLS = {
    "plain": ask,
    "stream": lambda client, model: list(ask(client, model, stream=True)),
    "parse": lambda client, model: client.chat.completions.parse(
        model=model, messages=HELLO, response_format=Student
    ),
    "copy": lambda client, model: ask(client.with_options(max_retries=0), model),
}


@pytest.mark.parametrize("fault", fakes.FAULTS)
def test_a_fault_keeps_its_sdk_class_and_gives_the_remedy(server, fault):
    reply, sdk_class, words = fakes.FAULTS[fault]
    server.replies = [reply]
    client, model = connect()
    client.max_retries = 0
    for call in CALLS.values():
        with pytest.raises(sdk_class, match=words) as raised:
            call(client, model)
        [shown] = raised.value._render_traceback_()
        assert isinstance(raised.value, CoursekitError)
        assert shown.startswith(sdk_class.__name__) and len(shown) < 900
        assert KEY not in shown + repr(raised.value) and "<title" not in shown


def test_an_errors_fields_are_intact(server):
    server.replies = [failure(400, "Filtered", "content_filter", "prompt")]
    with pytest.raises(openai.BadRequestError) as raised:
        ask(*connect())
    error = raised.value
    assert (error.status_code, error.code, error.param) == (
        400,
        "content_filter",
        "prompt",
    )
    assert error.body == {
        "message": "Filtered",
        "code": "content_filter",
        "param": "prompt",
    }


def test_a_passing_429_is_retried(server):
    server.replies = [failure(429, "Slow down"), completion()]
    assert ask(*connect()).choices[0].message.content == "Hi"


def test_a_long_wait_is_announced_and_a_longer_one_is_left_to_the_learner(
    server, monkeypatch
):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    server.replies = [
        send(429, {}, retry_after_ms="", retry_after=wait) for wait in (60, 900)
    ]
    with (
        notices.collect() as said,
        pytest.raises(openai.RateLimitError, match="Wait 900 seconds"),
    ):
        ask(*connect())
    assert said == ["The server is busy. Trying again in 60 seconds."]


def test_stored_completions_can_be_listed(server):
    server.replies = [
        send(200, {"object": "list", "data": [{"id": "c1"}], "has_more": False})
    ]
    assert [stored.id for stored in connect()[0].chat.completions.list()] == ["c1"]


def test_the_sdks_own_stream_helper_works(server):
    server.replies = [events(chunk("a", object="chat.completion.chunk"), "[DONE]")]
    client, model = connect()
    with client.chat.completions.stream(model=model, messages=HELLO) as stream:
        assert [event.delta for event in stream if event.type == "content.delta"] == [
            "a"
        ]


def test_a_time_out_is_not_paid_for_again(server):
    server.replies = [fakes.wait_for_hang_up]
    with pytest.raises(openai.APITimeoutError, match="did not answer in time"):
        ask(*connect(), timeout=0.3)
    assert server.client_left.wait(20)
    assert len(server.seen) == 1


def test_a_redirect_is_not_followed(server, other_server):
    server.replies = [send(307, "", location=f"{other_server.url}/v1/chat/completions")]
    with pytest.raises(openai.APIStatusError, match="redirect"):
        ask(*connect())
    assert other_server.seen == []


def cut_in_a_character(handler):
    head = "HTTP/1.0 200 OK\r\ncontent-type: text/event-stream\r\n\r\n"
    handler.wfile.write(f'{head}data: {{"content": "好'.encode()[:-1])


def read_by_hand(stream):
    while True:
        next(stream)


@pytest.mark.parametrize("read", [list, read_by_hand])
@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (
            events(chunk("a"), {"error": {"message": f"Lost {KEY}"}}),
            r"stopped.*Lost \*\*\*$",
        ),
        (events({"error": {"message": "Over the context size"}}), "Send fewer"),
        (events({"error": {"type": "insufficient_quota"}}), "no credit"),
        (events(chunk("a"), content_length=999), "connection broke"),
        (send(200, "data: {broken\n\n", "text/event-stream"), "connection broke"),
        (cut_in_a_character, "connection broke"),
        (completion(), "no usable reply"),
    ],
)
def test_a_stream_that_fails(server, reply, words, read):
    server.replies = [reply]
    with pytest.raises(CoursekitError, match=words) as raised:
        read(ask(*connect(), stream=True))
    assert isinstance(raised.value, openai.APIError)


@pytest.mark.parametrize(
    "filler", ["data:", "data:  ", "retry: 750", "event: ping", "id: 7"]
)
def test_an_event_with_no_data_is_skipped(server, filler):
    first, second = (f"data: {json.dumps(chunk(text))}" for text in "ab")
    text = "\n\n".join([filler, first, filler, second, "data: [DONE]", ""])
    server.replies = [send(200, text, "text/event-stream")]
    stream = ask(*connect(), stream=True)
    assert [part.choices[0].delta.content for part in stream] == ["a", "b"]


@pytest.mark.parametrize(
    ("finish", "sdk_class", "words"),
    [
        ("length", openai.LengthFinishReasonError, "length limit"),
        ("content_filter", openai.ContentFilterFinishReasonError, "content filter"),
    ],
)
def test_a_reply_that_cannot_be_parsed(server, finish, sdk_class, words):
    server.replies = [completion('{"na', finish)]
    with pytest.raises(sdk_class) as raised:
        CALLS["parse"](*connect())
    assert words in raised.value._render_traceback_()[0]
    assert raised.value.completion.choices[0].finish_reason == finish


def test_a_failed_response_is_a_reply_and_not_a_bare_error(server):
    failed = {"error": {"message": "No"}, "object": "response", "output": []}
    server.replies = [send(200, failed)]
    client, model = connect()
    assert client.responses.create(model=model, input="Hello").error.message == "No"


def test_a_key_stays_secret_after_it_has_left_the_settings(dotenv, server):
    dotenv(**fakes.azure(server, AZURE_OPENAI_API_KEY="a-key-that-was-replaced"))
    client, _ = connect()
    client.with_options(api_key="a-key-given-in-code")
    dotenv()
    assert hide_secrets("a-key-that-was-replaced, a-key-given-in-code") == "***, ***"


def test_a_browser_sends_none_of_the_sdks_own_headers(server, monkeypatch):
    monkeypatch.setattr(settings, "in_browser", lambda: True)
    client, model = connect()
    raw = client.chat.completions.with_raw_response.create(model=model, messages=HELLO)
    assert raw.parse().choices[0].message.content == "Hi"

    [request] = server.seen
    assert KEY in str(request.headers)
    assert "stainless" not in str(request.headers).lower()


@pytest.mark.parametrize("fault", ["down", "wrong key", "wrong deployment"])
def test_in_a_browser_an_error_points_to_the_form(server, monkeypatch, capsys, fault):
    monkeypatch.setattr(settings, "in_browser", lambda: True)
    server.replies = [fakes.FAULTS[fault][0]]
    client, model = connect()
    with pytest.raises(CoursekitError, match="in lesson 00's form") as raised:
        ask(client.with_options(max_retries=0), model)
    assert ".env" not in f"{raised.value} {capsys.readouterr().out}"
    assert ("AZURE_OPENAI_API_KEY" in str(raised.value)) == (
        fault != "wrong deployment"
    )


def test_tools_are_sent_again_with_no_reasoning_and_that_is_remembered(server):
    server.replies = [NEEDS_NONE, completion()]
    client, model = connect()
    with notices.collect() as said:
        ask(client, model, tools=TOOLS)
    ask(client, model, tools=TOOLS)
    ask(client, model)
    assert [r.body.get("reasoning_effort") for r in server.seen] == [
        None,
        "none",
        "none",
        None,
    ]
    assert server.seen[1].path == server.seen[0].path
    assert said == [
        'This model takes tools only with reasoning_effort="none", so that was added.'
    ]


def test_an_effort_that_the_learner_chose_is_left_alone(server):
    server.replies = [NEEDS_NONE]
    with pytest.raises(openai.BadRequestError, match="set it to 'none'"):
        ask(*connect(), tools=TOOLS, reasoning_effort="low")
    assert len(server.seen) == 1


def test_a_model_that_takes_tools_only_on_responses(server):
    server.replies = [
        NEEDS_NONE,
        failure(400, "Unsupported value", param="reasoning_effort"),
    ]
    with pytest.raises(openai.BadRequestError, match='Choose another.*api="responses"'):
        ask(*connect(), tools=TOOLS)
    assert len(server.seen) == 2


@pytest.mark.parametrize("on_azure", [""], indirect=True)
def test_a_notebook_cell_shows_one_line(server):
    server.replies = [fakes.FAULTS["wrong key"][0]]
    program = f"""
import sys, coursekit

heavy = {{"openai", "coursekit.local"}} & set(sys.modules)
coursekit.connect
print(heavy | {{"IPython", "ipywidgets", "filelock", "psutil"}} & set(sys.modules))

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

config = Config({{"HistoryManager": {{"enabled": False}}}})
shell = InteractiveShell.instance(config=config)
shell.run_cell("from coursekit import connect; client, model = connect()")
shell.run_cell("client.chat.completions.create(model=model, messages={HELLO})")
"""
    shown = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True
    ).stdout
    heavy_imports, who, error = shown.splitlines()
    assert heavy_imports == "set()"
    assert "my-deployment" in who
    assert (
        error.startswith("AuthenticationError: Azure OpenAI at 127.0.0.1")
        and KEY not in error
    )
