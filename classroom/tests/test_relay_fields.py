"""What a learner may ask of the room's model, and how much at a time."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from classroom.room import limits
from classroom.room.refusals import Refusal
from classroom.room.relay import MAX_BODY_BYTES, traffic
from classroom.room.relay.asking import CAP_NAMES, MAX_DEPTH, read_question
from classroom.room.relay.fields import CHAT, RESPONSES
from classroom.tests.relayed import HELLO, like_openai, open_room, wait_until
from coursekit.connection.replay import PACKAGED
from coursekit.support.quirks import without

ADDRESS = "http://127.0.0.1/file"


@pytest.fixture
def room(tmp_path, monkeypatch):
    with open_room(tmp_path, monkeypatch) as room:
        yield room


def read(path, body):
    return read_question(path, json.dumps(body).encode())


def recordings():
    """Give each recording, but those of lesson 09's raw prompts, which only replay."""
    for file in sorted(PACKAGED.glob("*.json")):
        recorded = json.loads(file.read_bytes())
        if recorded["path"] != "/v1/completions":
            yield recorded["path"].removeprefix("/v1"), recorded


def test_every_request_of_the_lessons_passes_unchanged_and_within_its_bound():
    counted = 0
    for path, recorded in recordings():
        question = read(path, recorded["request"])

        # As text, since the order of a schema's properties changes the reply.
        expected = without(recorded["request"], "model", *CAP_NAMES)
        assert json.dumps(question.body) == json.dumps(expected)

        usage = recorded.get("reply", {}).get("usage")
        if usage:
            tokens = usage.get("prompt_tokens") or usage["input_tokens"]
            assert tokens < question.most_input_tokens
            counted += 1
    assert counted > 100


def test_each_error_that_a_lesson_shows_comes_through_word_for_word(room):
    errors = [pair for pair in recordings() if pair[1]["status"] == 400]
    assert errors

    for path, recorded in errors:
        reply = recorded["reply"]
        room.answer = lambda handler, reply=reply: handler.reply(400, reply)
        response = room.post(path, **recorded["request"])
        assert (response.status_code, response.json()) == (400, reply)
    assert room.used() == 0


def said(*parts):
    return [{"role": "user", "content": list(parts)}]


def function_with(schema):
    return [{"type": "function", "function": {"name": "f", "parameters": schema}}]


ON_EITHER = [
    {"tools": [{"type": "web_search"}]},
    {"tools": [{"type": "mcp", "server_url": ADDRESS}]},
    {"tools": [{"type": "function", "Type": "web_search"}]},
    {"tools": [{"googleSearch": {}}]},
    {"tools": [[{"type": "code_interpreter"}]]},
    {"tools": ["web_search"]},
    {"tools": {"type": "file_search"}},
    {"tools": function_with({"$ref": ADDRESS})},
    {"tools": function_with({"$ref": "#/nowhere"})},
    {"tool_choice": {"type": "image_generation"}},
    {"tool_choice": {"type": "allowed_tools", "tools": [{"type": "web_search"}]}},
    {"store": True},
    {"store": "false"},
    {"stream": 1},
    {"stream_options": [{}]},
    {"service_tier": "priority"},
    {"background": True},
    {"n": 2},
    {"n": "2"},
    {"best_of": 5},
    {"Model": "dearest"},
    {"models": ["dearest"]},
    {"extra_body": {"model": "dearest"}},
    {"api_base": ADDRESS},
    {"MAX_TOKENS": 10**6},
    {"n_predict": -1},
    {"temperature": {"model": "dearest"}},
    *({name: cap} for name in CAP_NAMES for cap in (0, -1, 1e9, "9", True, [9])),
]
ON_CHAT = [
    {"web_search_options": {}},
    {"data_sources": [{"type": "azure_search"}]},
    {"modalities": ["audio"]},
    {"prediction": {"type": "content", "content": "x"}},
    {"messages": said({"type": "image_url", "image_url": {"url": ADDRESS}})},
    {"messages": said({"type": "text", "image_url": ADDRESS})},
    {"messages": said({"type": "text", "text": {"url": ADDRESS}})},
    {"messages": said({"type": "file", "file": {"file_id": "file-1"}})},
    {"messages": said({"type": "input_audio", "input_audio": {}})},
    {"messages": [{"role": "user", "images": [ADDRESS]}]},
    {"messages": [{"role": "assistant", "content": [{"type": "image_url"}]}]},
    {"messages": [{"role": "assistant", "thinking_blocks": [{"type": "image"}]}]},
]
ON_RESPONSES = [
    {"previous_response_id": "resp_1"},
    {"conversation": "conv_1"},
    {"prompt": {"id": "pmpt_1"}},
    {"reasoning": {"mode": "pro"}},
    {"context_management": [{"type": "compaction"}]},
    {"include": ["file_search_call.results"]},
    {"instructions": [{"id": "msg_1"}]},
    {"input": [{"type": "item_reference", "id": "msg_1"}]},
    {"input": [{"id": "msg_1"}]},
    {"input": [{"id": "msg_1", "type": None, "content": "x"}]},
    {"input": [{"id": "msg_1", "role": "assistant"}]},
    {"input": [{"id": "rs_1", "type": "reasoning", "summary": []}]},
    {"input": [{"type": "additional_tools", "tools": [{"type": "web_search"}]}]},
    {"input": said({"type": "input_image", "image_url": ADDRESS})},
    {"input": said({"type": "input_file", "file_url": ADDRESS})},
    {"input": [{"type": "function_call_output", "output": [{"type": "input_file"}]}]},
]


@pytest.mark.parametrize(
    ("path", "bodies"),
    [(CHAT, ON_EITHER + ON_CHAT), (RESPONSES, ON_EITHER + ON_RESPONSES)],
    ids=["chat", "responses"],
)
def test_what_is_not_on_the_list_is_refused_and_never_sent(room, path, bodies):
    for body in bodies:
        response = room.post(path, **body)
        assert response.status_code == 400, body
        assert response.json()["error"]["code"] in ("not_allowed", "invalid_request")

    assert room.seen == []
    assert room.used() == 0


def test_a_refusal_names_the_field(room):
    error = room.post(tools=[{"type": "web_search"}]).json()["error"]
    assert error["param"] == "tools.0.type"
    assert "'web_search'" in error["message"]

    result = {"role": "tool", "tool_call_id": "c", "content": {"type": "snow"}}
    assert "json.dumps" in room.post(messages=[result]).json()["error"]["message"]


def test_a_reply_that_is_sent_back_loses_its_stored_audio():
    message = {"role": "assistant", "content": "Hi"}
    question = read(CHAT, {"messages": [message | {"audio": {"id": "audio_1"}}]})

    assert question.body == {"messages": [message]}


@pytest.mark.parametrize(
    ("asked", "sent"),
    [
        ({"max_tokens": None, "n": 1, "store": False, "audio": None}, 4096),
        ({"max_completion_tokens": 16}, 16),
        ({"max_tokens": 9000, "max_completion_tokens": 50}, 50),
        ({"max_tokens": 10**30}, 16_384),
    ],
)
def test_every_reply_has_one_cap(room, asked, sent):
    room.post(**asked)

    body = room.seen[0].body
    assert {name: body[name] for name in CAP_NAMES if name in body} == {
        "max_tokens": sent
    }


def doubling(levels):
    """Give a short schema that doubles at each level when it is written out."""
    definitions = {"0": {"type": "string"}}
    for level in range(1, levels + 1):
        below = {"$ref": f"#/$defs/{level - 1}"}
        definitions[str(level)] = {"properties": {"a": below, "b": below}}
    return {"$defs": definitions, "$ref": f"#/$defs/{levels}"}


def test_a_schemas_references_count_as_if_written_out():
    question = read(CHAT, {"tools": function_with(doubling(8))})
    assert question.most_input_tokens > 2**8 * len('{"type": "string"}')

    with pytest.raises(Refusal, match="written out"):
        read(CHAT, {"tools": function_with(doubling(60))})

    tree = {"properties": {"children": {"items": {"$ref": "#"}}}}
    assert read(CHAT, {"tools": function_with(tree)}).most_input_tokens < 1500


@pytest.mark.parametrize(
    ("content", "status", "words"),
    [
        (b"", 400, "valid JSON"),
        (b"\xff{", 400, "valid JSON"),
        (b"[]", 400, "a JSON object"),
        (b'{"temperature": NaN}', 400, "valid JSON"),
        (b'{"temperature": 1e999}', 400, "valid JSON"),
        (b'{"stop": "\\ud83d"}', 400, "valid JSON"),
        (b'{"stop":' + b"[" * MAX_DEPTH + b"]" * MAX_DEPTH + b"}", 400, "nested"),
        (b"[" * 100_000, 400, "nested"),
        (b" " * (MAX_BODY_BYTES + 1), 413, "256,000 bytes"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_body_that_is_broken_or_past_a_limit_is_refused(room, content, status, words):
    response = room.post(content=content)

    assert response.status_code == status
    assert words in response.json()["error"]["message"]
    assert room.seen == []


def test_a_body_at_the_limit_passes(room):
    content = json.dumps({"messages": HELLO}).ljust(MAX_BODY_BYTES)

    assert room.post(content=content).status_code == 200


def test_one_learners_loop_meets_the_rate_limit_alone(room, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(limits, "monotonic", lambda: clock[0])
    monkeypatch.setattr(traffic, "REQUESTS_AT_FIRST", 3)

    responses = [room.post() for _ in range(4)]

    assert [response.status_code for response in responses] == [200, 200, 200, 429]
    assert 0 < int(responses[-1].headers["Retry-After"]) <= 60
    assert room.post(learner=2).status_code == 200

    clock[0] += 1
    assert [room.post().status_code for _ in range(3)] == [200, 200, 429]


def test_requests_at_once_are_limited_for_each_and_for_all(room, monkeypatch):
    monkeypatch.setattr(traffic, "MAX_AT_ONCE", 5)
    may_answer = threading.Event()
    room.answer = lambda handler: may_answer.wait(30) and like_openai(handler)

    with ThreadPoolExecutor(5) as pool:
        asked = [pool.submit(room.post, learner=number) for number in (1, 1, 1, 1, 2)]
        wait_until(lambda: len(room.seen) == 5)
        refusals = [room.post(learner=number).json()["error"] for number in (1, 3)]
        may_answer.set()

    assert [error["code"] for error in refusals] == ["too_many_requests", "room_busy"]
    assert [request.result().status_code for request in asked] == [200] * 5
    assert room.used() == 5 * 42
    assert room.post().status_code == 200
