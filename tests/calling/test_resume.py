"""A turn stops, is saved, and goes on."""

import json
from collections import Counter

import httpx2
import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coursekit.calling import Agent, acts
from coursekit.support.quirks import make_sendable
from tests.calling.server import call, chunk, history_fault, says


@pytest.fixture
def ran():
    return []


@pytest.fixture
def make(server, ran):
    @acts
    def pay(n: int = 0):
        ran.append(n)

    def look():
        ran.append("look")

    def agent(*script, **options):
        server.script += script
        return Agent(server.client, "m", [pay, look], **{"approve": "later"} | options)

    return agent


def pays(*numbers):
    return says(None, *(call("pay", {"n": n}, f"p{n}") for n in numbers))


def test_a_new_agent_goes_on_from_saved_messages(make, server, ran):
    calls = [call("look", {}, "a"), call("pay", {"n": 1}, "b"), call("look", {}, "c")]
    first = make(says(None, *calls), says("Paid."), system="Old.")
    reply = first.ask("Pay")
    assert (reply.stop_reason, ran) == ("approval", ["look"])
    assert [(c.id, c.arguments) for c in reply.pending] == [("b", {"n": 1})]

    second = make(messages=json.loads(json.dumps(first.messages)), system="New.")
    assert second.pending == reply.pending == second.resume().pending
    assert (second.resume({"b": True}).text, ran) == ("Paid.", ["look", 1, "look"])
    assert [m["content"] for m in server.requests[1]["messages"][:2]] == ["New.", "Pay"]
    assert second.resume({"b": True}).calls == [] and len(server.requests) == 2


@pytest.mark.parametrize("first", [{}, {"p1": False}])
def test_a_call_with_no_yes_does_not_run(make, ran, first):
    agent = make(pays(1, 2), says("Done."))
    agent.ask("Pay")
    assert agent.resume(first | {"p2": True}).stop_reason == "stop" and ran == [2]


@pytest.mark.parametrize(
    "decisions", [["p1"], {"p1"}, "p1", True, [], {"p1": "yes"}, {"p1": 1}, {0: True}]
)
def test_wrong_decisions_raise_and_change_nothing(make, ran, decisions):
    agent = make(pays(1), says("Done."))
    agent.ask("Pay")
    before = list(agent.messages)

    with pytest.raises(TypeError, match="True or False for each call's id"):
        agent.resume(decisions)
    assert (agent.messages, ran) == (before, [])
    assert (agent.resume({"p1": True}).text, ran) == ("Done.", [1])


def test_a_second_click_does_not_answer_the_next_call_even_if_the_server_repeats_an_id(
    make, ran
):
    agent = make(pays(1), pays(1))
    agent.ask("Pay twice")
    agent.resume({"p1": True})
    assert agent.resume({"p1": True}).stop_reason == "approval" and ran == [1]


def test_a_new_question_is_a_no(make, server, ran):
    agent = make(pays(1), says("Fine."))
    agent.ask("Pay")
    assert (
        agent.ask("Never mind").text == "Fine."
        and agent.resume({"p1": True}).calls == []
    )
    assert ran == [] and "Not done" in server.requests[1]["messages"][2]["content"]


def test_broken_arguments_do_not_turn_into_an_empty_call(make, ran):
    reply = make(says(None, call("pay", '{"n": 1')), says("Sorry.")).ask("Pay")
    assert (reply.stop_reason, reply.pending, ran) == ("stop", [], [])


def test_the_error_says_what_ran_and_no_token_goes_uncounted(make, ran):
    usage = {"usage": {"prompt_tokens": 10, "completion_tokens": 1}}
    agent = make(pays(1) | usage, 429, says("Paid.") | usage, approve=lambda call: True)
    with pytest.raises(openai.RateLimitError) as caught:
        agent.ask("Pay")
    assert "pay (done)" in caught.value.__notes__[0]
    assert (agent.resume().usage.input_tokens, ran) == (20, [1])


def test_a_question_that_the_server_refuses_does_not_spoil_the_next(make, server):
    agent = make(400, says("Hello."))
    with pytest.raises(openai.BadRequestError):
        agent.ask("Something that is filtered")
    agent.ask("Hi")
    assert server.requests[1]["messages"] == [{"role": "user", "content": "Hi"}]


class World:
    """A model that follows a plan, its tools, and one fault at a numbered point."""

    def __init__(self, plan, fault_at, request_fault):
        self.plan, self.fault_at, self.request_fault = plan, fault_at, request_fault
        self.points, self.actions, self.allowed = 0, Counter(), set()
        http = httpx2.Client(transport=httpx2.MockTransport(self.respond))
        self.client = openai.OpenAI(api_key="test", http_client=http, max_retries=0)

    def breaks(self):
        self.points += 1
        return self.points == self.fault_at

    def point(self, *_):
        if self.breaks():
            raise KeyboardInterrupt

    def look(self, n: int):
        self.point()

    @acts
    def pay(self, n: int):
        self.point()
        self.actions[n] += 1
        self.point()

    def approve(self, call):
        self.point()
        return self.decide(call)

    def decide(self, call):
        if yes := call.arguments["n"] % 3 != 2:
            self.allowed.add(call.arguments["n"])
        return yes

    def respond(self, request):
        body = json.loads(request.content)
        assert history_fault(body["messages"]) is None
        step = sum("tool_calls" in message for message in body["messages"])
        names = self.plan[step] if step < len(self.plan) else []
        calls = [
            call(name, {"n": 10 * step + i}, "same") for i, name in enumerate(names)
        ]
        broken = self.breaks()
        if broken and (self.request_fault != "cut" or not body.get("stream")):
            return httpx2.Response(429 if self.request_fault == 429 else 500, json={})
        if not body.get("stream"):
            return httpx2.Response(200, json=says("Text.", *calls))
        fragments = [item | {"index": i} for i, item in enumerate(calls)]
        chunks = [chunk(content="Text."), chunk(*fragments), chunk(finish="stop")]
        text = "".join(
            f"data: {json.dumps(item)}\n\n" for item in chunks[: 2 if broken else 3]
        )
        return httpx2.Response(
            200, headers={"content-type": "text/event-stream"}, text=text
        )

    def converse(self, later, change_subject, **options):
        """Take a turn to its end, on a new agent after each stop."""
        saved, decisions, question = "[]", None, "Go"
        options["approve"] = "later" if later else self.approve
        hooks = dict.fromkeys(["on_text", "on_call_start", "on_call"], self.point)
        for _ in range(len(self.plan) + 3):
            tools = [self.look, self.pay]
            agent = Agent(
                self.client, "m", tools, messages=json.loads(saved), **options
            )
            try:
                reply = (
                    agent.ask(question, **hooks)
                    if question
                    else agent.resume(decisions, **hooks)
                )
            except (
                KeyboardInterrupt,
                openai.RateLimitError,
                openai.InternalServerError,
            ):
                decisions, question = None, "Something else" if change_subject else None
            else:
                if reply.stop_reason == "stop":
                    return agent.messages
                decisions, question = (
                    {c.id: self.decide(c) for c in reply.pending} or None,
                    None,
                )
            saved = json.dumps(agent.messages)
        raise AssertionError("The turn did not end.")


@settings(derandomize=True, max_examples=20, deadline=None)
@given(
    plan=st.lists(
        st.lists(st.sampled_from(["pay", "look", "unknown"]), min_size=1, max_size=3),
        min_size=1,
        max_size=2,
    ),
    fault=st.sampled_from([429, 500, "cut"]),
    options=st.fixed_dictionaries(
        dict.fromkeys(["later", "change_subject", "stream", "parallel"], st.booleans())
    ),
)
def test_broken_at_any_point_every_request_is_well_formed_and_nothing_acts_twice(
    plan, fault, options
):
    calm = World(plan, None, fault)
    calm.converse(**options)
    assert calm.actions == Counter(calm.allowed)
    for point in range(1, calm.points + 1):
        world = World(plan, point, fault)
        messages = world.converse(**options)
        assert history_fault(make_sendable(messages)) is None
        assert world.actions <= Counter(world.allowed)
        results = [m["content"] for m in messages if m["role"] == "tool"]
        assert len(results) == sum(map(len, plan))
        if not options[
            "change_subject"
        ]:  # Only an action that Ctrl-C caught may be missing.
            missing = calm.actions - world.actions
            assert missing.total() <= sum("Interrupted" in result for result in results)


def test_a_call_is_announced_once_it_is_approved_and_saved_as_started(make, ran):
    agent = make(pays(1, 2, 3), says("Done."))
    agent.ask("Pay")
    seen = []

    def on_call_start(call):
        seen.append(
            (call.id, list(ran), "Interrupted" in agent.messages[-1]["content"])
        )

    agent.resume({"p1": True, "p2": False, "p3": True}, on_call_start=on_call_start)
    assert seen == [("p1", [], True), ("p3", [1], True)]
