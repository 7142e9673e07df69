"""What an agent takes as a conversation, and what it sends of one."""

import json
from pathlib import Path

import openai
import pytest
from openai.types.responses import Response

from coursekit.calling import Agent, Usage, tool_schema
from tests.calling.server import call, says

SAVED = Path(__file__).with_name("saved-by-18cd743.json")
QUESTION = {"role": "user", "content": "Double 1."}
RESULT = {"role": "tool", "tool_call_id": "call_a", "content": "2"}
DOUBLES = call("double", {"n": 1})


def double(n: int):
    """Double a number."""
    return 2 * n


@pytest.mark.parametrize("how", ["given", "appended"])
def test_a_message_that_the_caller_put_there_is_sent(server, how):
    document = {"role": "user", "content": "Here is my contract."}
    agent = Agent(server.client, "m", messages=[document] if how == "given" else [])
    if how == "appended":
        agent.messages.append(document)

    server.script += [400, says("Done.")]
    with pytest.raises(openai.BadRequestError):
        agent.ask("Something that is filtered")
    agent.ask("Sum it up.")

    asked = {"role": "user", "content": "Sum it up."}
    assert server.requests[1]["messages"] == [document, asked]


def created(client, **request):
    return client.chat.completions.create(**request).choices[0].message


def parsed(client, **request):
    return client.chat.completions.parse(**request).choices[0].message


def streamed(client, **request):
    with client.chat.completions.stream(**request) as stream:
        return stream.get_final_completion().choices[0].message


@pytest.mark.parametrize("ask", [created, parsed, streamed])
@pytest.mark.parametrize(
    "keep",
    [
        lambda message: message,
        lambda message: message.to_dict(),
        lambda message: message.model_dump(),
        lambda message: {"role": "assistant", "tool_calls": message.tool_calls},
    ],
    ids=["object", "to_dict", "model_dump", "objects in a dict"],
)
def test_the_sdks_own_message_can_be_given(server, ask, keep):
    server.script += [says(None, DOUBLES), says("It is 2.")]
    tools = [tool_schema(double, strict=True)]
    message = ask(server.client, model="m", messages=[QUESTION], tools=tools)

    agent = Agent(server.client, "m", [double], messages=[QUESTION, keep(message)])
    assert agent.resume().text == "It is 2."

    asks = {"role": "assistant", "tool_calls": [DOUBLES]}
    assert server.requests[1]["messages"] == [QUESTION, asks, RESULT]
    assert json.loads(json.dumps(agent.messages)) == agent.messages


def test_a_refusal_and_a_result_in_parts_can_be_given(server):
    in_parts = RESULT | {"content": [{"type": "text", "text": "2"}]}
    asks = {"role": "assistant", "content": None, "tool_calls": [DOUBLES]}
    refuses = {"role": "assistant", "content": None, "refusal": "No."}
    given = [QUESTION, refuses, QUESTION, asks, in_parts]
    agent = Agent(server.client, "m", messages=given)

    server.script.append(400)
    with pytest.raises(openai.BadRequestError) as caught:
        agent.resume()
    assert "double (done)" in caught.value.__notes__[0]
    assert agent.messages[1] == {"role": "assistant", "content": "No."}


def test_the_responses_apis_items_can_be_given(server):
    thought = {"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "x"}
    asks = {"type": "function_call", "call_id": "call_a", **DOUBLES["function"]}
    part = {"type": "output_text", "text": "It is 2.", "annotations": []}
    answer = {"type": "message", "role": "assistant", "id": "m", "content": [part]}
    result = {"type": "function_call_output", "call_id": "call_a", "output": "2"}
    first = Response.construct(output=[thought, asks]).output
    second = Response.construct(output=[answer]).output

    given = [QUESTION, *first, result, second[0].model_dump()]
    agent = Agent(server.client, "m", messages=given)
    assert agent.messages == [
        QUESTION,
        {"role": "assistant", "output": [thought, asks], "tool_calls": [DOUBLES]},
        RESULT,
        {"role": "assistant", "output": [answer], "content": "It is 2."},
    ]
    assert Agent(server.client, "m", messages=agent.messages).messages == agent.messages


def test_a_conversation_that_was_saved_by_version_0_2_opens_unchanged(server):
    saved = json.loads(SAVED.read_bytes())
    for messages in saved:
        assert Agent(server.client, "m", messages=messages).messages == messages


NAMED = {"type": "function", "function": {"name": "double"}}


def allowed(mode):
    return {"type": "allowed_tools", "allowed_tools": {"mode": mode, "tools": [NAMED]}}


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("required", None),
        (NAMED, None),
        (allowed("required"), allowed("auto")),
        ("auto", "auto"),
        ("none", "none"),
    ],
)
@pytest.mark.parametrize("in_extra_body", [False, True])
def test_a_call_is_forced_once_a_turn(server, first, later, in_extra_body):
    options = {"tool_choice": first}
    options = {"extra_body": options} if in_extra_body else options
    server.script += [says(None, DOUBLES), says("2")] * 2

    agent = Agent(server.client, "m", [double], options=options)
    agent.ask("Double 1.")
    agent.ask("Again.")
    assert [r.get("tool_choice") for r in server.requests] == [first, later] * 2


@pytest.mark.parametrize("limit", range(1, 22))
def test_signed_thinking_is_sent_only_after_what_came_before_it(server, limit):
    agent = Agent(server.client, "m", [double], max_messages=limit)
    for turn in range(4):
        first, second, third = ([f"{turn}.{step}"] for step in range(3))
        server.script += [
            says(None, DOUBLES, reasoning_details=first),
            says(None, DOUBLES, reasoning_details=second),
            says("2", reasoning_details=third),
        ]
        agent.ask(f"Question {turn}")
        assert server.requests[-1]["messages"][-2]["reasoning_details"] == second

    sent = [request["messages"] for request in server.requests]
    signed_after = {f"{n // 3}.{n % 3}": messages for n, messages in enumerate(sent)}
    for messages in sent:
        for position, message in enumerate(messages):
            for signature in message.get("reasoning_details", []):
                assert messages[:position] == signed_after[signature]


def test_thinking_that_is_only_in_the_total_counts_as_output(server):
    counts = {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 50}
    server.script.append(says("Hi.") | {"usage": counts})
    assert Agent(server.client, "m").ask("Hi").usage == Usage(10, 40, 0, 37)


def test_a_reply_of_only_reasoning_or_a_refusal_can_be_given(server):
    thought = {"type": "reasoning", "id": "r", "summary": []}
    part = {"type": "refusal", "refusal": "No."}
    refuses = {"type": "message", "role": "assistant", "content": [part]}
    server.script.append(says("Yes."))

    given = [QUESTION, thought, QUESTION, refuses]
    Agent(server.client, "m", messages=given).ask("Sure?")
    sent = [message["content"] for message in server.requests[0]["messages"]]
    assert sent == ["Double 1.", "Double 1.", "No.", "Sure?"]


@pytest.mark.parametrize("given", ["Hello", ["Hello"], QUESTION])
def test_what_is_not_a_list_of_messages_gets_an_example(server, given):
    with pytest.raises(TypeError, match="must be a list such as"):
        Agent(server.client, "m", messages=given)
