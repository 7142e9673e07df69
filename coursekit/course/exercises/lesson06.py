"""Lesson 06: inside the agent loop."""

from functools import partial

from pydantic_core import to_jsonable_python

from coursekit.course.exercise import Exercise, Mistake, expect, run
from coursekit.course.exercises.lesson03 import require_result
from coursekit.course.exercises.turns import QUESTION, turn
from coursekit.course.scripted import asks_for, says, tool_call
from coursekit.support.data import Function, Json


def verify_tools_used(tools_used: Function) -> None:
    def finds(names: list[str], messages: list[Json], given: str) -> None:
        why = "List every name, in order."
        expect(tools_used, messages, gives=names, given=given, why=why)

    greeting = [dict(QUESTION), says("Hello!").to_dict()]
    finds([], greeting, "a conversation with no call")
    finds(["calculator"], turn("calculator"), "a conversation with one call")

    two_turns = turn("search", "add") + turn("add")
    finds(["search", "add", "add"], two_turns, "parallel calls, then one")

    no_calls = {"role": "assistant", "tool_calls": None}
    finds([], [no_calls], "a message whose tool_calls is None")


exercise_1 = Exercise(
    verify_tools_used,
    hint_text='Most messages have no "tool_calls", so use message.get("tool_calls") '
    "or []. Then add a list with the name of each call.",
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


def call_ids(message: Json) -> list[str]:
    return [call["id"] for call in message.get("tool_calls") or []]


def verify_step(step: Function) -> None:
    for count in (1, 2):
        numbers = range(1, count + 1)
        calls = [tool_call(f"call_{n}", "double", x=n) for n in numbers]
        messages = [dict(QUESTION)]
        by_name = {"double": lambda x: {"value": 2 * x}}
        run(step, messages, asks_for(*calls), by_name, given=f"{count} call(s)")

        # The SDK takes its own objects as well as dicts, so an answer may add either.
        added = to_jsonable_python(messages[1:])
        if not added:
            raise Mistake(
                "`messages` did not grow. Append to the list that you are given."
            )

        first, *results = added
        ids = [call.id for call in calls]
        if first.get("role") != "assistant" or call_ids(first) != ids:
            raise Mistake(
                "A result must follow its call. Add the model's message first."
            )
        if any(call_ids(message) for message in results):
            raise Mistake("Add the model's message once, and not once for each call.")
        if len(results) != count:
            raise Mistake(
                f"{count} call(s) need {count} result(s), and you added {len(results)}."
            )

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
    hint_text="Compare it with run_agent. What is added before the results? How often "
    "does the last line run?",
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


def verify_is_repeat(is_repeat: Function) -> None:
    new = partial(tool_call, "call_3")
    earlier = [
        tool_call("call_1", "add", a=1, b=2),
        tool_call("call_2", "search", query="Oslo"),
    ]
    repeats = {
        "the last call again, with a new id": new("search", query="Oslo"),
        "the first of two calls again": new("add", a=1, b=2),
    }
    others = {
        "the same name with new arguments": new("search", query="Lima"),
        "the same name with two values swapped": new("add", a=2, b=1),
        "the same arguments for another tool": new("subtract", a=1, b=2),
        "one call's name, another's arguments": new("add", query="Oslo"),
    }
    for given, call in repeats.items():
        expect(is_repeat, call, list(earlier), gives=True, given=given)
    for given, call in others.items():
        expect(is_repeat, call, list(earlier), gives=False, given=given)

    reordered = new("add", b=2, a=1)
    given = "the same arguments in another order"
    why = "Compare them after json.loads."
    expect(is_repeat, reordered, earlier, gives=True, given=given, why=why)
    expect(is_repeat, reordered, [], gives=False, given="no earlier calls")


exercise_3 = Exercise(
    verify_is_repeat,
    hint_text="Turn each call into a pair: its name, and its arguments as a dict. "
    "Then use `in`.",
    solution_code="""
def is_repeat(call, earlier_calls):
    def meaning(call):
        return call.function.name, json.loads(call.function.arguments)

    return meaning(call) in [meaning(earlier) for earlier in earlier_calls]
""",
    success="A loop can now stop at the first repeat, or tell the model that it has "
    "that result.",
)
