import inspect
from functools import cache, partial, wraps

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


def logged(function):
    @wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


def wrappings(paid):
    """Ways to mark something that appends to `paid`, and to wrap it afterwards."""

    def fresh():
        def pay(euros: int, bank: str = "", user: str = ""):
            paid.append(euros)

        return pay

    class Bank:
        @acts
        def method(self, euros: int):
            paid.append(euros)

        @acts
        @staticmethod
        def above_static(euros: int):
            paid.append(euros)

        @staticmethod
        @acts
        def below_static(euros: int):
            paid.append(euros)

        @acts
        @classmethod
        def above_class(cls, euros: int):
            paid.append(euros)

        @acts
        async def asynchronous(self, euros: int):
            paid.append(euros)

        @acts
        def __call__(self, euros):
            paid.append(euros)

    marked_in_place = fresh()
    acts(marked_in_place)

    return {
        "a method": Bank().method,
        "above staticmethod": Bank.above_static,
        "above staticmethod, on an object": Bank().above_static,
        "below staticmethod": Bank.below_static,
        "above classmethod": Bank.above_class,
        "async": Bank().asynchronous,
        "__call__": Bank(),
        "a partial of __call__": partial(Bank()),
        "a partial": partial(acts(fresh()), bank="north"),
        "a marked partial, bound again": partial(
            acts(partial(fresh(), bank="north")), user="ann"
        ),
        "a decorated partial": logged(partial(acts(fresh()), bank="north")),
        "a decorator": logged(acts(fresh())),
        "a cache": cache(acts(fresh())),
        "marked in place": marked_in_place,
    }


RAW = {"name": "pay", "parameters": {"properties": {"euros": {"type": "integer"}}}}


@pytest.mark.parametrize("kind", wrappings([]))
def test_the_mark_holds_through_wrapping(paid, kind):
    tools = toolbox([Tool(wrappings(paid)[kind], RAW)])

    refused = run_call(call("pay", {"euros": 5}), tools)
    assert "nobody to ask" in refused.result["error"] and paid == []

    run_call(call("pay", {"euros": 5}), tools, lambda _: True)
    assert paid == [5]


@pytest.mark.parametrize("kind", [k for k in wrappings([]) if k != "marked in place"])
@pytest.mark.parametrize("timeout", [None, 30])
def test_a_wrapper_that_hides_the_mark_cannot_act_unapproved(paid, kind, timeout):
    marked = wrappings(paid)[kind]
    hiding = Tool(lambda euros: marked(euros=euros), RAW, timeout=timeout)

    refused = run_call(call("pay", {"euros": 5}), {"pay": hiding}, lambda _: True)
    assert "put @acts on that tool too" in refused.result["error"] and paid == []

    hiding.acts = True
    run_call(call("pay", {"euros": 5}), {"pay": hiding}, lambda _: True)
    assert paid == [5]


@pytest.mark.parametrize("is_set_later", [False, True])
def test_the_function_of_a_tool_that_acts_cannot_be_wrapped_out_of_approval(
    paid, is_set_later
):
    def pay(euros):
        paid.append(euros)

    tool = Tool(pay, RAW, acts=not is_set_later)
    tool.acts = True
    hiding = Tool(lambda euros: tool.function(euros=euros), RAW)

    refused = run_call(call("pay", {"euros": 5}), {"pay": hiding})
    assert "put @acts on that tool too" in refused.result["error"] and paid == []
    assert Tool(tool.function, RAW).acts
    assert not Tool(pay, RAW).acts

    tool.acts = False
    run_call(call("pay", {"euros": 5}), {"pay": tool})
    assert paid == [5]


def test_a_marked_function_is_still_the_function(pay, paid):
    async def later():
        pass

    assert (pay(5), paid) == ("Paid.", [5])
    assert inspect.iscoroutinefunction(acts(later))
    assert Tool(acts(partial(pay))).schema == Tool(pay).schema


@pytest.mark.parametrize("thing", [property(), len, Tool(lambda: 0, RAW), Tool])
def test_what_cannot_hold_the_mark_is_refused_where_it_is_written(thing):
    with pytest.raises(TypeError, match=r"Tool\(function, acts=True\)"):
        acts(thing)
