"""The scripted client says the same on both APIs, whole and streamed."""

import openai
import pytest
from openai.types.responses import Response
from pydantic import BaseModel

from coursekit import Agent
from coursekit.course.stand_in import connect_with_stand_in
from coursekit.testing import asks_for, says, scripted_client, tool_call

CALLS = asks_for(tool_call("a", "double", n=1), tool_call("b", "double", n=2))


class Total(BaseModel):
    total: int


def double(n: int) -> int:
    """Double a number."""
    return 2 * n


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("streams", [False, True])
def test_an_agents_turn(api, streams):
    client, requests = scripted_client(CALLS, says("2 and 4"))
    pieces = []
    agent = Agent(client, "scripted", tools=[double], api=api)
    reply = agent.ask("Double 1 and 2.", on_text=pieces.append if streams else None)

    assert (reply.text, reply.stop_reason) == ("2 and 4", "stop")
    assert [call.result for call in reply.calls] == [2, 4]
    assert "".join(pieces) == ("2 and 4" if streams else "")
    assert ("input" in requests[0]) == (api == "responses")


@pytest.mark.parametrize("message", [CALLS, says("Hi")])
def test_responses_fit_the_sdks_types(message):
    client, _ = scripted_client(message, message)
    whole = client.responses.create(model="m", input="Hello")
    Response.model_validate(whole.to_dict())

    for event in client.responses.create(model="m", input="Hello", stream=True):
        type(event).model_validate(event.to_dict())
    assert event.response.output == whole.output


def test_the_sdks_own_stream_helpers_work():
    client, _ = scripted_client(*[says('{"total": 6}')] * 2)
    with client.responses.stream(model="m", input="Add.", text_format=Total) as stream:
        assert stream.get_final_response().output_parsed == Total(total=6)

    messages = [{"role": "user", "content": "Add."}]
    with client.chat.completions.stream(
        model="m", messages=messages, response_format=Total
    ) as stream:
        assert stream.get_final_completion().choices[0].message.parsed.total == 6


def test_responses_refuses_a_result_with_no_call():
    client, _ = scripted_client(says("Never said"))
    orphan = {"type": "function_call_output", "call_id": "a", "output": "2"}
    with pytest.raises(openai.BadRequestError, match="no call waits"):
        client.responses.create(model="m", input=[orphan])


def test_a_stand_in_reads_messages_on_either_api():
    client, model = connect_with_stand_in(
        lambda request: says(request["messages"][-1]["content"].upper())
    )
    assert Agent(client, model, api="responses").ask("echo").text == "ECHO"


def test_a_script_that_forgets_the_object_is_told_so():
    client, _ = scripted_client(says("Six."))
    with pytest.raises(openai.BadRequestError, match="no reply left.*output="):
        Agent(client, "scripted").ask("Add.", output=Total)


@pytest.mark.parametrize("wrong", ["Hi", [CALLS], tool_call("a", "double", n=1)])
def test_what_is_not_a_reply_is_refused_at_once(wrong):
    with pytest.raises(TypeError, match="Reply 2 is a .*asks_for"):
        scripted_client(CALLS, wrong)


def test_a_client_that_was_not_unpacked():
    with pytest.raises(TypeError, match="Unpack it"):
        Agent(scripted_client(says("Hi")), "scripted")


@pytest.mark.parametrize(
    ("tools", "remedy"), [({"double": double}, "values"), (double, "in a list")]
)
def test_tools_that_are_not_a_list(tools, remedy):
    client, _ = scripted_client()
    with pytest.raises(TypeError, match=remedy):
        Agent(client, "scripted", tools)
