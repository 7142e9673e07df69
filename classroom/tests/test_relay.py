"""A learner's request reaches each kind of provider, and the reply comes back."""

import json
import threading

import openai
import pytest

from classroom.room.relay import upstream
from classroom.tests.relayed import (
    ANOTHER_SERVER,
    AZURE,
    HELLO,
    KEY,
    MODEL,
    as_events,
    begin_stream,
    chat_reply,
    chunk,
    like_openai,
    open_room,
    response_with,
)
from coursekit import Agent
from coursekit.connection import entra, replay
from coursekit.connection.client import make_client
from coursekit.connection.providers import Provider

DATED = AZURE + "AZURE_OPENAI_API_VERSION=2024-10-21\n"
SIGNED_IN = "AZURE_OPENAI_AUTH=entra\n"
V1_PATH = "/openai/v1/chat/completions"
DATED_PATH = f"/openai/deployments/{MODEL}/chat/completions?api-version=2024-10-21"


@pytest.fixture
def room(tmp_path, monkeypatch):
    with open_room(tmp_path, monkeypatch) as room:
        yield room


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def call_add(handler):
    """Ask for a call, with thinking that must come back, and an unknown field."""
    call = {"name": "add", "arguments": '{"a": 2, "b": 3}'}
    if "/chat/" in handler.path:
        signature = {"google": {"thought_signature": "signed"}}
        tool_call = {"id": "c", "function": call, "extra_content": signature}
        handler.reply(200, chat_reply(tool_calls=[tool_call], novelty="x"))
    else:
        thought = {"type": "reasoning", "id": "r", "encrypted_content": "signed"}
        item = {"type": "function_call", "id": "f", "call_id": "c", "novelty": "x"}
        handler.reply(200, response_with(thought, item | call))


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("stream", [False, True])
def test_an_agent_gets_its_reply_and_pays_the_reported_count(room, api, stream):
    agent = Agent(room.client(), "any", api=api, stream=stream)

    assert agent.ask("Hello").text == "Hi there"
    assert room.used() == 42


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_an_agent_runs_a_call_and_the_models_thinking_goes_back(room, api):
    answers = iter([call_add, like_openai])
    room.answer = lambda handler: next(answers)(handler)

    reply = Agent(room.client(), "any", tools=[add], api=api).ask("2 + 3?")

    assert reply.text == "Hi there"
    sent_back = json.dumps(room.seen[1].body)
    assert '"signed"' in sent_back
    assert '"5"' in sent_back
    assert "novelty" not in sent_back
    assert room.used() == 84


@pytest.mark.parametrize(
    ("settings", "path", "header", "value", "cap_name"),
    [
        (ANOTHER_SERVER, "/v1/chat/completions", "Authorization", KEY, "max_tokens"),
        (AZURE, V1_PATH, "Authorization", KEY, "max_completion_tokens"),
        (DATED, DATED_PATH, "api-key", KEY, "max_completion_tokens"),
        (AZURE + SIGNED_IN, V1_PATH, "Authorization", "jwt", "max_completion_tokens"),
        (
            DATED + SIGNED_IN,
            DATED_PATH,
            "Authorization",
            "jwt",
            "max_completion_tokens",
        ),
    ],
    ids=["another", "azure", "dated", "signed-in", "dated-signed-in"],
)
def test_each_provider_gets_its_own_form_and_nothing_of_the_learners(
    tmp_path, monkeypatch, settings, path, header, value, cap_name
):
    monkeypatch.setattr(entra, "token_provider", lambda service: lambda: "jwt")
    with open_room(tmp_path, monkeypatch, settings) as room:
        room.client().chat.completions.create(
            model="dearest",
            messages=HELLO,
            extra_headers={"OpenAI-Project": "learner", "Cookie": "learner"},
            extra_query={"api-version": "learner"},
        )

    [sent] = room.seen
    assert sent.path == path
    assert sent.headers[header].removeprefix("Bearer ") == value
    assert "learner" not in str(sent.headers)
    assert sent.body == {"model": MODEL, "messages": HELLO, cap_name: 4096}


def test_openai_itself_gets_the_newer_name_of_the_cap(tmp_path, monkeypatch):
    with open_room(tmp_path, monkeypatch) as room:
        monkeypatch.setattr(upstream, "OPENAI_URL", f"{room.provider.url}/v1")
        room.post(max_tokens=16)

    assert room.seen[0].body["max_completion_tokens"] == 16
    assert "max_tokens" not in room.seen[0].body


@pytest.mark.parametrize(
    ("settings", "field", "message", "cap_name"),
    [
        (
            ANOTHER_SERVER,
            "max_tokens",
            "Unsupported parameter: 'max_tokens' is not supported with this model. "
            "Use 'max_completion_tokens' instead.",
            "max_completion_tokens",
        ),
        (
            DATED,
            "max_completion_tokens",
            "Unrecognized request argument supplied: max_completion_tokens",
            "max_tokens",
        ),
        (ANOTHER_SERVER, "stream_options", "Extra input: stream_options", "max_tokens"),
    ],
    ids=["newer-cap", "older-cap", "no-count"],
)
def test_a_provider_that_refuses_what_the_room_added_is_asked_its_way_from_then_on(
    tmp_path, monkeypatch, settings, field, message, cap_name
):
    def choosy(handler):
        if field in handler.body:
            handler.reply(400, {"error": {"message": message}})
        else:
            like_openai(handler)

    with open_room(tmp_path, monkeypatch, settings) as room:
        room.answer = choosy
        assert "Hi there" in room.post(stream=True).text
        assert "Hi there" in room.post(stream=True).text

    assert [field in sent.body for sent in room.seen] == [True, False, False]
    assert room.seen[-1].body[cap_name] == 4096


def test_one_learners_bad_request_changes_nothing_for_the_class(room):
    error = {"message": "Invalid name 'stream_options reasoning_effort'"}
    room.answer = lambda handler: handler.reply(400, {"error": error})
    tools = [{"type": "function", "function": {"name": "x"}}]
    assert room.post(stream=True, tools=tools).status_code == 400

    room.answer = like_openai
    room.post(learner=2, stream=True, tools=tools)

    assert "reasoning_effort" not in room.seen[-1].body
    assert room.used() == 42


def test_a_learners_own_client_gets_tools_past_a_model_that_reasons(room):
    def reasons(handler):
        if handler.body.get("reasoning_effort") == "none":
            like_openai(handler)
        else:
            error = {"message": "Not with tools.", "param": "reasoning_effort"}
            handler.reply(400, {"error": error})

    room.answer = reasons
    values = {"OPENAI_API_KEY": "learner-1"}
    client = make_client(Provider("openai", url=room.url, values=values))

    assert Agent(client, "any", tools=[add]).ask("Hello").text == "Hi there"
    assert room.used() == 42


@pytest.mark.parametrize("options", [{}, {"stream_options": {"include_usage": True}}])
def test_a_stream_is_the_same_as_straight_from_the_provider(room, options):
    body = {"messages": HELLO, "stream": True, **options}
    straight = room.http.post(f"{room.provider.url}/v1/chat/completions", json=body)

    assert room.post(**body).text == straight.text
    assert room.used() == 42


def test_an_event_reaches_the_learner_before_the_next_is_written(room):
    has_arrived = threading.Event()

    def waits(handler):
        begin_stream(handler, [chunk("Hi")])
        if has_arrived.wait(10):
            handler.wfile.write(as_events([chunk("!", "stop"), "[DONE]"]).encode())

    room.answer = waits
    chunks = room.client().chat.completions.create(
        model="any", messages=HELLO, stream=True
    )
    assert next(chunks).choices[0].delta.content == "Hi"
    has_arrived.set()
    assert next(chunks).choices[0].delta.content == "!"


def test_responses_are_never_stored(room):
    room.client().responses.create(model="dearest", input="Hello")

    assert room.seen[0].body == {
        "model": MODEL,
        "input": "Hello",
        "store": False,
        "max_output_tokens": 4096,
    }


def test_the_built_in_model_answers_live_though_a_recording_matches(
    tmp_path, monkeypatch, capsys
):
    file = next(replay.PACKAGED.glob("*.json"))
    monkeypatch.setattr(replay, "file_for", lambda request: file)

    with open_room(tmp_path, monkeypatch, settings="") as room:
        assert "Hi there" in room.post(max_tokens=5000).text
        assert "live on this computer" in room.relay.describe()

    assert room.seen[0].body["max_tokens"] == 1024
    assert capsys.readouterr().err == ""


def test_the_built_in_model_is_not_asked_twice_when_it_dies(tmp_path, monkeypatch):
    with open_room(tmp_path, monkeypatch, settings="") as room:
        room.answer = lambda handler: None
        with pytest.raises(openai.InternalServerError):
            room.client().chat.completions.create(model="any", messages=HELLO)

    assert len(room.seen) == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("# nothing", "not installed"),
        (ANOTHER_SERVER + "COURSEKIT_PROVIDER=recorded", "set to recorded"),
        (f"OPENAI_API_KEY={KEY}", "lack OPENAI_MODEL"),
    ],
    ids=["no-model", "recorded", "half-set-up"],
)
def test_a_room_with_nobody_to_answer_says_why_to_the_teacher_alone(
    tmp_path, monkeypatch, settings, cause
):
    with open_room(tmp_path, monkeypatch, settings) as room:
        assert room.relay.model is None
        assert cause in room.relay.describe()
        assert room.client().models.list().data == []

        refusal = room.post().json()["error"]
        assert refusal["code"] == "no_model"
        assert cause not in refusal["message"]


def test_only_learners_get_in_and_only_to_three_routes(room):
    assert [model.id for model in room.client().models.list()] == [MODEL]
    assert room.http.get(f"{room.url}/models").status_code == 401
    assert room.http.post(f"{room.url}/responses", json={}).status_code == 401

    with pytest.raises(openai.NotFoundError, match="offers only"):
        room.client().responses.retrieve("resp_1")
    with pytest.raises(openai.NotFoundError, match="offers only"):
        room.client().embeddings.create(model="any", input="Hello")
    assert room.seen == []
