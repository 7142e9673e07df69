"""When the provider fails: what a learner sees, what it costs, and who is told."""

import openai
import pytest

from classroom.tests.relayed import (
    ANOTHER_SERVER,
    AZURE,
    HELLO,
    KEY,
    MODEL,
    USAGE,
    begin_stream,
    chat_reply,
    chunk,
    open_room,
    stream,
)
from coursekit import Agent
from coursekit.connection import entra

QUOTED_KEY = f"{KEY[:10]}{'*' * 20}{KEY[-4:]}"
PRIVATE = [KEY[8:12], KEY[-4:], "org-School", "127.0.0.1", "ms-lee", "example.test"]
TELLS_ALL = (
    f"Key {KEY}, or {QUOTED_KEY}, or ...{KEY[-4:]}, of org-School at 127.0.0.1 and "
    r"https://example.test/x read /home/ms-lee/model.gguf and C:\Users\ms-lee\m.gguf"
)
# Each request here asks for a short reply, so that this is all that is reserved for it.
RESERVED = range(1_100, 1_300)
FREE = [0]


@pytest.fixture
def room(tmp_path, monkeypatch):
    with open_room(tmp_path, monkeypatch) as room:
        yield room


def assert_private(response):
    everything = f"{response.headers.multi_items()} {response.text}"
    assert [text for text in PRIVATE if text in everything] == []


@pytest.mark.parametrize(
    ("status", "error", "seen", "code", "cost"),
    [
        (401, {"code": "invalid_api_key"}, 502, "provider_refused", FREE),
        (403, {}, 502, "provider_refused", FREE),
        (404, {"code": "DeploymentNotFound"}, 502, "provider_refused", FREE),
        (307, {}, 502, "provider_refused", FREE),
        (429, {"type": "insufficient_quota"}, 502, "provider_refused", FREE),
        (400, {"message": "API key not valid."}, 502, "provider_refused", FREE),
        (400, {"message": "Your team org-School"}, 502, "provider_refused", FREE),
        (400, {"code": "model_not_found"}, 502, "provider_refused", FREE),
        (429, {}, 429, "room_busy", FREE),
        (503, {}, 429, "room_busy", FREE),
        (400, {"code": "invalid_value", "param": KEY}, 400, "invalid_value", FREE),
        (400, {"code": "content_filter"}, 400, "content_filter", RESERVED),
        (400, {"failed_generation": "<tool"}, 400, None, RESERVED),
        (408, {}, 502, "provider_failed", RESERVED),
        (504, {}, 502, "provider_failed", RESERVED),
        (500, {"type": "model_error"}, 502, "provider_failed", RESERVED),
        (500, {"type": "server_error"}, 502, "provider_failed", FREE),
        (502, {}, 502, "provider_failed", FREE),
        (200, {}, 502, "provider_failed", RESERVED),
    ],
)
def test_an_error_is_sent_once_costs_what_it_may_have_and_keeps_the_teacher_private(
    room, status, error, seen, code, cost
):
    body = {"error": {"message": TELLS_ALL, **error}}
    headers = {"OpenAI-Organization": "org-School", "Location": room.provider.url}
    room.answer = lambda handler: handler.reply(status, body, headers=headers)

    response = room.post(max_tokens=100)

    assert (response.status_code, response.json()["error"]["code"]) == (seen, code)
    assert_private(response)
    assert len(room.seen) == 1
    assert room.used() in cost


def test_the_teacher_is_told_once_that_the_key_was_refused(room, capsys):
    error = {"message": f"Incorrect API key provided: {QUOTED_KEY}."}
    room.answer = lambda handler: handler.reply(401, {"error": error})

    for learner in (1, 2):
        with pytest.raises(openai.APIStatusError, match="Tell your teacher"):
            Agent(room.client(learner), "any").ask("Hello")

    [line] = capsys.readouterr().err.splitlines()
    assert "did not accept the key. Check OPENAI_API_KEY" in line
    assert "start the room again" in line
    assert KEY[-4:] not in line
    assert len(room.seen) == 2


def test_a_learners_own_words_in_an_error_are_not_taken_for_the_teachers_fault(room):
    message = "Invalid schema: 'invalid_api_key' is not in #/properties/credit_balance."
    room.answer = lambda handler: handler.reply(400, {"error": {"message": message}})

    assert room.post().json()["error"]["message"] == message


def test_a_teacher_who_is_not_signed_in_is_told(tmp_path, monkeypatch, capsys):
    def no_token():
        raise entra.SignInError("Run: az login")

    monkeypatch.setattr(entra, "token_provider", lambda service: no_token)
    with open_room(tmp_path, monkeypatch, AZURE + "AZURE_OPENAI_AUTH=entra") as room:
        assert room.post().json()["error"]["code"] == "provider_refused"
        assert room.used() == 0
    assert "az login" in capsys.readouterr().err


@pytest.mark.parametrize("settings", [ANOTHER_SERVER, ""], ids=["hosted", "built-in"])
def test_a_provider_that_is_down_costs_nothing(tmp_path, monkeypatch, settings):
    with open_room(tmp_path, monkeypatch, settings) as room:
        room.provider.shutdown()
        room.provider.server_close()
        response = room.post()

        assert response.json()["error"]["code"] == "provider_failed"
        assert_private(response)
        assert room.used() == 0


def test_the_built_in_models_full_queue_says_how_long_to_wait(tmp_path, monkeypatch):
    full = {"error": {"message": "The model's queue is full. Try again."}}
    with open_room(tmp_path, monkeypatch, settings="") as room:
        room.answer = lambda handler: handler.reply(
            429, full, headers={"Retry-After": 30}
        )
        response = room.post(stream=True)

        assert response.status_code == 429
        assert response.headers["Retry-After"] == "30"
        assert "X-Should-Retry" not in response.headers
        assert room.used() == 0


def test_a_good_reply_shows_no_key_header_or_path_of_the_teachers(room):
    reply = chat_reply(content=KEY) | {"model": "/home/ms-lee/model.gguf"}
    headers = {"OpenAI-Organization": "org-School", "Set-Cookie": KEY}
    room.answer = lambda handler: handler.reply(200, reply, headers=headers)

    for is_streamed in (False, True):  # Some servers answer whole either way.
        response = room.post(stream=is_streamed)
        assert response.json()["model"] == MODEL
        assert_private(response)
    assert room.used() == 84


ERROR = {"message": f"Slow down, Hill School. {TELLS_ALL}", "code": "rate_limit"}


@pytest.mark.parametrize(
    ("api", "event"),
    [
        ("chat", {"error": ERROR}),
        ("chat", {"choices": [{"error": ERROR, "finish_reason": "error"}]}),
        ("responses", {"type": "error", **ERROR}),
        ("responses", {"type": "error", "error": ERROR}),
        ("responses", {"type": "response.failed", "response": {"error": ERROR}}),
    ],
)
def test_an_error_inside_a_stream_is_reworded_too(room, api, event):
    room.answer = lambda handler: stream(handler, [event])
    path = "/responses" if api == "responses" else "/chat/completions"

    response = room.post(path, stream=True)

    assert "provider_failed" in response.text
    assert "Hill School" not in response.text
    assert_private(response)


def test_a_streams_error_about_the_request_comes_through(room):
    error = {"type": "error", "code": "context_length_exceeded", "message": "Too long."}
    room.answer = lambda handler: stream(handler, [error])

    with pytest.raises(openai.APIError, match="Too long."):
        Agent(room.client(), "any", api="responses", stream=True).ask("Hello")


@pytest.mark.parametrize(
    "answer",
    [
        lambda handler: handler.reply(200, "<html>Log in</html>", "text/html"),
        lambda handler: handler.reply(200, "[]"),
        lambda handler: handler.reply(200, "data: {half\n\n", "text/event-stream"),
        lambda handler: begin_stream(handler, [chunk("Hi", usage=USAGE)], length=9999),
        lambda handler: handler.reply(400, "{", headers={"content-length": 9}),
        lambda handler: None,
    ],
    ids=["web-page", "list", "garbled", "cut", "cut-error", "hung-up"],
)
@pytest.mark.parametrize("is_streamed", [False, True])
def test_a_broken_reply_raises_and_its_reservation_stands(room, answer, is_streamed):
    room.answer = answer
    create = room.client().chat.completions.create

    with pytest.raises(openai.APIError, match="tell your teacher"):
        list(create(model="any", messages=HELLO, max_tokens=100, stream=is_streamed))

    assert len(room.seen) == 1
    assert room.used() in RESERVED
