import json
from contextlib import closing

import httpx2
import openai
import pytest

from coursekit.calling import Agent, Usage, tool_schema
from tests.calling.server import call, chunk, says


def double(n: int):
    """Double a number."""
    return 2 * n


def interrupt(*_):
    raise KeyboardInterrupt


def slow():
    interrupt()


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def make(server, request):
    def agent(*script, tools=(double, slow), **options):
        server.script += script
        return Agent(server.client, "m", tools, stream=request.param, **options)

    return agent


def test_a_request_holds_only_what_is_needed(make, server):
    agent = make(says("Hello."), tools=())
    reply = agent.ask("Hi")
    assert (reply.text, reply.calls, reply.stop_reason) == ("Hello.", [], "stop")
    question = {"role": "user", "content": "Hi"}
    extra = (
        {"stream": True, "stream_options": {"include_usage": True}}
        if agent.stream
        else {}
    )
    assert server.requests == [{"model": "m", "messages": [question], **extra}]
    assert agent.messages == [question, {"role": "assistant", "content": "Hello."}]


def test_all_calls_run_in_order_and_are_reported_as_they_happen(make, server):
    calls = [
        call("double", {"n": 1}, "a"),
        call("nope", {}, "b"),
        call("double", {"n": 3}, "c"),
    ]
    events = []
    agent = make(says("Wait.", *calls), says("Done."))
    reply = agent.ask("Go", on_text=events.append, on_call=events.append)
    assert events == ["Wait.", *reply.calls, "Done."]
    assert [(c.arguments, c.result) for c in reply.calls[::2]] == [
        ({"n": 1}, 2),
        ({"n": 3}, 6),
    ]
    assert server.requests[1]["tools"] == [tool_schema(double), tool_schema(slow)]
    assert server.requests[1]["messages"][1]["tool_calls"] == calls
    assert server.requests[1]["messages"][2:] == [c.message() for c in reply.calls]


def test_the_step_limit(make, server):
    agent = make(*[says(None, call("double", {"n": 1}))] * 3, says("Yes."), max_steps=3)
    reply = agent.ask("Go")
    assert (reply.text, len(reply.calls), reply.stop_reason) == ("", 3, "max_steps")
    assert len(server.requests) == 3
    assert agent.ask("Still there?").text == "Yes."


@pytest.mark.parametrize(
    ("step", "text", "reason"),
    [
        (says(refusal="I can't."), "I can't.", "refusal"),
        (says(finish="content_filter"), "", "content_filter"),
        (says("Once upon", finish="length"), "Once upon", "length"),
        (says(None, call("slow", ""), finish="length"), "", "length"),
        (says(None), "", "stop"),
        (says("12", finish="model_length"), "12", "length"),
        (says("12", call("slow", ""), finish="out_of_resources"), "12", "cut_off"),
        (says([{"type": "text", "text": "In parts."}]), "In parts.", "stop"),
    ],
)
def test_other_endings(make, step, text, reason):
    agent = make(step, says("Yes."))
    reply = agent.ask("Go")
    assert (reply.text, reply.calls, reply.stop_reason) == (text, [], reason)
    assert agent.ask("Still there?").text == "Yes."


@pytest.mark.parametrize(
    ("script", "options", "error"),
    [
        ([500], {}, openai.InternalServerError),
        ([says(None, call("double", {"n": 1})), 429], {}, openai.RateLimitError),
        (
            [says(None, call("double", {"n": 1}), call("slow", {}))],
            {},
            KeyboardInterrupt,
        ),
        (
            [says(None, call("double", {"n": 1}))],
            {"on_call": interrupt},
            KeyboardInterrupt,
        ),
        ([says("Well")], {"on_text": interrupt}, KeyboardInterrupt),
    ],
)
def test_a_new_question_can_follow_a_failure(make, script, options, error):
    agent = make(says("Hello."), *script, says("Yes."), max_messages=3)
    agent.ask("Hi")
    before = list(agent.messages)
    with pytest.raises(error):
        agent.ask("Go", **options)
    assert agent.messages[:3] == [*before, {"role": "user", "content": "Go"}]
    assert agent.ask("Still there?").text == "Yes."


@pytest.mark.parametrize(
    ("bad", "quoted"),
    [
        (call("double", '{"n": 12'), "12"),
        (call("x.double", {}), "x.double"),
        (call("", {}), '""'),
    ],
)
def test_a_malformed_call_does_not_spoil_the_history(make, bad, quoted):
    reply = make(says(None, bad), says("Sorry.")).ask("Go")
    assert quoted in reply.calls[0].result["error"]
    assert reply.text == "Sorry."


def test_provider_fields_are_echoed(make, server):
    signed = call(
        "double", {"n": 1}, extra_content={"google": {"thought_signature": "c2ln"}}
    )
    make(says(None, signed, reasoning_content="Hm."), says("2")).ask("Go")
    expected = {"role": "assistant", "reasoning_content": "Hm.", "tool_calls": [signed]}
    assert server.requests[1]["messages"][1] == expected


def test_a_long_conversation_stays_short_with_fixed_unique_ids(make, server):
    turn = [says(None, call("double", {"n": 1}, "")), says("2")]
    agent = make(*turn * 6, system="Be brief.", max_messages=11)
    ids = [agent.ask(f"Question {n}").calls[0].id for n in range(5)]
    assert ids == ["call_1", "call_2", "call_3", "call_4", "call_5"]
    system = {"role": "system", "content": "Be brief."}
    assert len(agent.messages) == 21
    for messages in (request["messages"] for request in server.requests):
        assert messages[0] == system
        assert len(messages) <= 11
    assert json.loads(json.dumps(agent.messages)) == agent.messages

    agent.reset()
    agent.ask("Question 0")
    assert server.requests[-2:] == server.requests[:2]


def test_an_interrupt_closes_the_stream(server, monkeypatch):
    closed = []
    close = openai.Stream.close
    monkeypatch.setattr(openai.Stream, "close", lambda self: closed.append(close(self)))
    server.script.append([chunk(content="a"), chunk(content="b", finish="stop")])
    with pytest.raises(KeyboardInterrupt):
        Agent(server.client, "m", stream=True).ask("Go", on_text=interrupt)
    assert closed


def test_a_stream_that_a_tracer_has_wrapped_is_read_through_the_tracer(
    server, monkeypatch
):
    create, seen = server.client.chat.completions.create, []

    def traced(**body):
        return closing(seen.append(item) or item for item in create(**body))

    monkeypatch.setattr(server.client.chat.completions, "create", traced)
    server.script.append([chunk(content="a"), chunk(content="b", finish="stop")])
    assert (
        Agent(server.client, "m", stream=True).ask("Go").text == "ab" and len(seen) == 2
    )


@pytest.mark.parametrize("step", ["<html>Sign in</html>", {"choices": []}])
def test_a_reply_with_no_message(server, step):
    server.script.append(step)
    with pytest.raises((ValueError, openai.APIError), match="base URL"):
        Agent(server.client, "m").ask("Hi")


@pytest.mark.parametrize("limit", ["max_steps", "max_messages"])
def test_a_limit_of_zero_is_refused(server, limit):
    with pytest.raises(ValueError, match=limit):
        Agent(server.client, "m", **{limit: 0})


def test_the_turn_before_is_sent_however_long_it_is(make, server):
    calls = [call("double", {"n": n}, f"c{n}") for n in range(25)]
    agent = make(says(None, *calls), says("Done."), says("48."), says("Bye."))
    for question in ("Double these", "The largest?", "Thanks"):
        agent.ask(question)
    assert [len(request["messages"]) for request in server.requests[2:]] == [29, 3]


def test_options_and_a_changed_system_message_go_into_every_request(make, server):
    script = [says(None, call("double", {"n": 1})), says("2"), says("Hi.")]
    agent = make(*script, system="Old.", options={"temperature": 0})
    agent.system = "New."
    agent.ask("Go")
    agent.system = None
    agent.ask("Hi")
    sent = [(r["temperature"], r["messages"][0]["content"]) for r in server.requests]
    assert sent == [(0, "New."), (0, "New."), (0, "Go")]


def test_usage_sums_the_turn_and_a_missing_count_is_none(make):
    usage = {"usage": {"prompt_tokens": 10, "completion_tokens": 3}}
    doubles = says(None, call("double", {"n": 1}))
    agent = make(
        doubles | usage,
        says("2") | usage,
        doubles,
        says("2") | usage,
        says("Hi") | usage,
    )
    assert [agent.ask("Go").usage for _ in range(3)] == [
        Usage(20, 6),
        Usage(None, None),
        Usage(10, 3),
    ]


def test_a_server_that_refuses_stream_options_is_asked_without(server):
    server.script += [
        (422, "Extra inputs are not permitted: stream_options"),
        says("Hi."),
    ]
    reply = Agent(server.client, "m", stream=True).ask("Hi")
    assert (reply.text, reply.usage) == ("Hi.", Usage(None, None))
    assert ["stream_options" in request for request in server.requests] == [True, False]


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_stream_that_ends_inside_a_character_is_cut_off(api):
    first = chunk(content="你") | {"type": "response.output_text.delta", "delta": "你"}
    body = f'data: {json.dumps(first)}\n\ndata: {{"delta": "好'.encode()[:-1]
    http = httpx2.Client(
        transport=httpx2.MockTransport(lambda _: httpx2.Response(200, content=body))
    )
    client = openai.OpenAI(api_key="test", http_client=http)
    reply = Agent(client, "m", stream=True, api=api).ask("Hi")
    assert (reply.text, reply.stop_reason) == ("你", "cut_off")


@pytest.mark.parametrize(
    ("wrong", "remedy"),
    [
        ({"client": openai.AsyncOpenAI(api_key="test")}, "to_thread"),
        ({"approve": True}, "later"),
        ({"options": {"stream": True}}, "out of options"),
    ],
)
def test_a_wrong_setting_gets_its_remedy(server, wrong, remedy):
    with pytest.raises((TypeError, ValueError), match=remedy):
        Agent(**{"client": server.client, "model": "m"} | wrong)


ERROR = {"message": "The provider is down.", "code": "502"}


@pytest.mark.parametrize(
    "reply",
    [{"error": ERROR}, {"error": ERROR["message"]}, {"choices": [{"error": ERROR}]}],
)
def test_a_failure_with_status_200_is_raised_in_the_servers_words(server, reply):
    server.script.append(reply)
    with pytest.raises(openai.APIError, match="The provider is down"):
        Agent(server.client, "m").ask("Hi")
