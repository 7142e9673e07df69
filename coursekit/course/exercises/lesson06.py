"""Lesson 06: inside the agent loop."""

from typing import Any

from pydantic_core import to_jsonable_python

from coursekit.course.exercise import Exercise, expect, require, run
from coursekit.course.exercises.lesson03 import require_result
from coursekit.course.exercises.turns import QUESTION, turn
from coursekit.course.scripted import asks_for, says, tool_call


def verify_tools_used(tools_used: Any) -> None:
    for messages, names, given in [
        ([dict(QUESTION), says("Hello!").to_dict()], [], "a conversation with no call"),
        (turn("calculator"), ["calculator"], "a conversation with one call"),
        (
            turn("search", "add") + turn("add"),
            ["search", "add", "add"],
            "parallel calls, then one",
        ),
        (
            [{"role": "assistant", "tool_calls": None}],
            [],
            "a message whose tool_calls is None",
        ),
    ]:
        expect(
            tools_used,
            messages,
            gives=names,
            given=given,
            why="List every name, in order.",
        )


exercise_1 = Exercise(
    verify_tools_used,
    hint_text='Most messages have no "tool_calls", so use message.get("tool_calls") or []. '
    "Then add a list with the name of each call.",
    solution_code="""
def tools_used(messages):
    names = []
    for message in messages:
        calls = message.get("tool_calls") or []
        names += [call["function"]["name"] for call in calls]
    return names
""",
    success="With this you can test what an agent did, and not only what it said.",
)


def verify_step(step: Any) -> None:
    for count in (1, 2):
        ids = [f"call_{n}" for n in range(1, count + 1)]
        message = asks_for(
            *(tool_call(id, "double", x=n) for n, id in enumerate(ids, 1))
        )
        messages, by_name = [dict(QUESTION)], {"double": lambda x: {"value": 2 * x}}
        run(step, messages, message, by_name, given=f"{count} call(s)")
        added = to_jsonable_python(
            messages[1:]
        )  # the SDK takes its own objects, and dicts
        require(
            added, "`messages` did not grow. Append to the list that you are given."
        )
        asked = [
            [call["id"] for call in each.get("tool_calls") or []] for each in added
        ]
        is_first = added[0].get("role") == "assistant" and asked[0] == ids
        require(
            is_first, "A result must follow its call. Add the model's message first."
        )
        require(
            not any(asked[1:]),
            "Add the model's message once, and not once for each call.",
        )
        results = added[1:]
        counts = (
            f"{count} call(s) need {count} result(s), and you added {len(results)}."
        )
        require(len(results) == count, counts)
        for n, result in enumerate(results, 1):
            require_result(result, f"call_{n}", {"value": 2 * n})


exercise_2 = Exercise(
    verify_step,
    given="""
def step(messages, message, by_name):
    for call in message.tool_calls:
        result = by_name[call.function.name](**json.loads(call.function.arguments))
        content = json.dumps(result)
    messages.append({"role": "tool", "tool_call_id": call.id, "content": content})
""",
    hint_text="Compare it with run_agent. What is added before the results? How often does the "
    "last line run?",
    solution_code="""
def step(messages, message, by_name):
    messages.append(message.to_dict())
    for call in message.tool_calls:
        result = by_name[call.function.name](**json.loads(call.function.arguments))
        content = json.dumps(result)
        messages.append({"role": "tool", "tool_call_id": call.id, "content": content})
""",
    success="First the calls, then one result for each. A server accepts nothing else.",
)


def verify_is_repeat(is_repeat: Any) -> None:
    earlier = [
        tool_call("call_1", "add", a=1, b=2),
        tool_call("call_2", "search", query="Oslo"),
    ]
    for call, repeats, given in [
        (
            tool_call("call_3", "search", query="Oslo"),
            True,
            "the last call again, with a new id",
        ),
        (tool_call("call_3", "add", a=1, b=2), True, "the first of two calls again"),
        (
            tool_call("call_3", "search", query="Lima"),
            False,
            "the same name with new arguments",
        ),
        (
            tool_call("call_3", "add", a=2, b=1),
            False,
            "the same name with two values swapped",
        ),
        (
            tool_call("call_3", "subtract", a=1, b=2),
            False,
            "the same arguments for another tool",
        ),
        (
            tool_call("call_3", "add", query="Oslo"),
            False,
            "one call's name, another's arguments",
        ),
    ]:
        expect(is_repeat, call, list(earlier), gives=repeats, given=given)
    call, given = (
        tool_call("call_3", "add", b=2, a=1),
        "the same arguments in another order",
    )
    expect(
        is_repeat,
        call,
        earlier,
        gives=True,
        given=given,
        why="Compare them after json.loads.",
    )
    expect(is_repeat, call, [], gives=False, given="no earlier calls")


exercise_3 = Exercise(
    verify_is_repeat,
    hint_text="Turn each call into a pair: its name, and its arguments as a dict. Then use `in`.",
    solution_code="""
def is_repeat(call, earlier_calls):
    def meaning(call):
        return call.function.name, json.loads(call.function.arguments)

    return meaning(call) in [meaning(earlier) for earlier in earlier_calls]
""",
    success="A loop can now stop at the first repeat, or tell the model that it has that result.",
)
