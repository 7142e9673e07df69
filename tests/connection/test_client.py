import subprocess
import sys
import time

import openai
import pydantic
import pytest

from coursekit import CoursekitError, connect, notices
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
    "/v1/chat/completions. To use function tools, use /v1/responses or set it to 'none'.",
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


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (
            events(chunk("a"), {"error": {"message": f"Lost {KEY}"}}),
            r"stopped.*Lost \[key\]$",
        ),
        (events(chunk("a"), content_length=999), "connection broke"),
    ],
)
def test_a_stream_that_fails(server, reply, words):
    server.replies = [reply]
    with pytest.raises(CoursekitError, match=words) as raised:
        CALLS["stream"](*connect())
    assert isinstance(raised.value, openai.APIError)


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
    cell = f"client, model = connect()\nclient.chat.completions.create(model=model, messages={HELLO})"
    program = (
        "import sys, coursekit\n"
        "heavy = {'openai', 'coursekit.local'} & set(sys.modules)\n"
        "coursekit.connect\n"
        "print(heavy | {'IPython', 'ipywidgets', 'filelock', 'psutil'} & set(sys.modules))\n"
        "from IPython.core.interactiveshell import InteractiveShell\n"
        "from traitlets.config import Config\n"
        "config = Config({'HistoryManager': {'enabled': False}})\n"
        f"InteractiveShell.instance(config=config, user_ns={{'connect': coursekit.connect}})"
        f".run_cell({cell!r})"
    )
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
