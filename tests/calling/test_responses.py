"""`Agent(api="responses")` against scripted replies in the SDK's own shapes."""

import openai
import pytest

from coursekit.calling import Agent, Usage
from tests.connection import fakes

THOUGHT = {
    "type": "reasoning",
    "id": "rs_1",
    "summary": [],
    "encrypted_content": "sealed",
}
loopback = pytest.fixture(fakes.serve, name="loopback")


def double(n: int):
    """Double a number."""
    return 2 * n


def calls(arguments, call_id="call_a"):
    ids = {"id": f"fc_{call_id}", "call_id": call_id}
    return {"type": "function_call", **ids, "name": "double", "arguments": arguments}


def words(text, kind="output_text"):
    part = {"type": kind, "text" if kind == "output_text" else "refusal": text}
    return {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}


def reply(stream, items, status="completed", reason=None):
    whole = {
        "status": status,
        "output": items,
        "incomplete_details": reason and {"reason": reason},
    }
    whole["usage"] = {"input_tokens": 10, "output_tokens": 3}
    whole["error"] = (
        {"code": "quota", "message": "No credit."} if status == "failed" else None
    )
    if not stream:
        return fakes.send(200, whole)
    deltas = [
        {"type": f"response.{part['type']}.delta", "delta": letter}
        for item in items
        for part in item.get("content", [])
        for letter in part.get("text") or part["refusal"]
    ]
    done = [{"type": "response.output_item.done", "item": item} for item in items]
    return fakes.events(
        *deltas, *done, {"type": f"response.{status}", "response": whole}
    )


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def make(loopback, request):
    def agent(*script):
        loopback.replies = [reply(request.param, *step) for step in script]
        client = openai.OpenAI(base_url=loopback.url, api_key="test", max_retries=0)
        return Agent(
            client, "m", [double], system="Hi", api="responses", stream=request.param
        )

    return agent


def test_a_reply_goes_back_whole_and_in_order_with_a_result_for_each_call(
    make, loopback
):
    output = [THOUGHT, words("Wait."), calls('{"n": 1}'), calls('{"n": 2}', "call_b")]
    texts = []
    answer = make([output], [[words("Done.")]]).ask("Go", on_text=texts.append)
    assert (answer.text, answer.stop_reason, "".join(texts)) == (
        "Done.",
        "stop",
        "Wait.Done.",
    )
    assert answer.usage == Usage(20, 6)
    body = loopback.seen[1].body
    assert body["input"] == [
        {"role": "system", "content": "Hi"},
        {"role": "user", "content": "Go"},
        *output,
        {"type": "function_call_output", "call_id": "call_a", "output": "2"},
        {"type": "function_call_output", "call_id": "call_b", "output": "4"},
    ]
    (tool,) = body["tools"]
    assert (tool["name"], tool["strict"], body["store"]) == ("double", False, False)
    assert "include" not in body  # A model that does not reason refuses it.


def test_reasoning_that_came_with_only_an_id_does_not_go_back(make, loopback):
    unsealed = {"type": "reasoning", "id": "rs_1", "summary": []}
    make([[unsealed, calls('{"n": 1}')]], [[words("Done.")]]).ask("Go")
    sent = loopback.seen[1].body["input"][2:]
    assert [item["type"] for item in sent] == ["function_call", "function_call_output"]
    assert "id" not in sent[0]


def test_broken_arguments_and_a_repeated_id_do_not_spoil_the_next_request(
    make, loopback
):
    make([[calls('{"n":'), calls('{"n": 2}')]], [[words("Done.")]]).ask("Go")
    first, second, *results = loopback.seen[1].body["input"][2:]
    assert first["arguments"] == "{}" and first["call_id"] != second["call_id"]
    assert [item["call_id"] for item in results] == [
        first["call_id"],
        second["call_id"],
    ]


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (([THOUGHT, calls('{"n": 1}')], "incomplete", "max_output_tokens"), "length"),
        (
            ([words("So"), calls('{"n": 1}')], "incomplete", "content_filter"),
            "content_filter",
        ),
        (([calls('{"n": 1}')], "cancelled"), "cut_off"),
        (([words("No.", "refusal"), calls('{"n": 1}')],), "refusal"),
    ],
)
def test_an_unfinished_reply_runs_nothing_and_leaves_no_call_behind(
    make, loopback, step, reason
):
    agent = make(step, [[words("Yes.")]])
    answer = agent.ask("Go")
    assert (answer.calls, answer.stop_reason) == ([], reason)
    assert agent.ask("Still there?").text == "Yes."
    kinds = {item.get("type") for item in loopback.seen[1].body["input"]}
    assert not kinds & {"function_call", "reasoning"}


def test_an_unknown_api_is_refused():
    with pytest.raises(ValueError, match="responses"):
        Agent(None, "m", api="response")


def test_a_failed_response_raises_the_servers_error(make):
    with pytest.raises(openai.APIError, match="No credit") as caught:
        make(([], "failed")).ask("Go")
    assert caught.value.code == "quota"


def test_an_error_event_raises_too(loopback):
    loopback.replies = [
        fakes.events({"type": "error", "code": "quota", "message": "No credit."})
    ]
    client = openai.OpenAI(base_url=loopback.url, api_key="test", max_retries=0)
    with pytest.raises(openai.APIError, match="No credit"):
        Agent(client, "m", api="responses", stream=True).ask("Go")


def test_fields_go_back_under_their_wire_names(make, loopback):
    item = calls('{"n": 1}') | {"async": False}
    make([[item]], [[words("Done.")]]).ask("Go")
    assert loopback.seen[1].body["input"][2] == item
