from functools import partial

import pytest

from coursekit.calling import Agent, Tool, acts, run_call, toolbox
from tests.calling.server import call, says


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    @acts
    def pay(euros: int):
        """Pay."""
        paid.append(euros)
        return "Paid."

    return pay


def test_with_nobody_to_ask_it_does_not_run_and_the_model_is_told(server, pay, paid):
    server.script += [says(None, call("pay", {"euros": 5})), says("Sorry.")]
    Agent(server.client, "m", [pay]).ask("Pay")
    assert paid == [] and "approval" in server.requests[1]["messages"][-1]["content"]


def test_each_call_is_asked_about_with_its_own_arguments(server, pay, paid):
    calls = [call("pay", {"euros": n}, f"c{n}") for n in (5, 500)]
    server.script += [says(None, *calls), says("Done.")]
    agent = Agent(
        server.client, "m", [pay], approve=lambda call: call.arguments["euros"] < 10
    )
    results = [call.result for call in agent.ask("Pay").calls]
    assert (
        paid == [5] and results[0] == "Paid." and "not approved" in results[1]["error"]
    )


@pytest.mark.parametrize("approve", [lambda _: "no", lambda _: None, lambda _: 1 / 0])
def test_only_true_is_a_yes(pay, paid, approve):
    assert (
        "error" in run_call(call("pay", {"euros": 5}), toolbox([pay]), approve).result
    )
    assert paid == []


def test_nobody_is_asked_about_bad_arguments_or_a_tool_that_reads(pay):
    def balance():
        return 7

    asked, tools = [], toolbox([pay, balance])
    assert (
        "error" in run_call(call("pay", {"euros": "all"}), tools, asked.append).result
    )
    assert run_call(call("balance", {}), tools, asked.append).result == 7
    assert asked == []


def test_the_mark_holds_on_a_method_a_partial_and_a_raw_schema(pay):
    class Bank:
        @acts
        def close(self):
            """Close the account."""

    raw = {"name": "raw"}
    tools = [Tool(Bank().close), Tool(partial(pay, 5), raw), Tool(pay, raw)]
    assert all(tool.acts for tool in [*tools, Tool(lambda: 0, raw, acts=True)])
