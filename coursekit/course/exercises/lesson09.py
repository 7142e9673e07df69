"""Lesson 09: the text under the API."""

import json
from copy import deepcopy
from typing import Any

from coursekit.calling import tool_schema
from coursekit.course.exercise import Exercise, expect, require, run
from coursekit.course.exercises.turns import turn
from coursekit.course.scripted import asks_for, tool_call
from coursekit.tools import calculator, current_time


def renderer(shown: int) -> Any:
    """A stand-in for a template that prints only the first few tools."""

    def render(messages: Any, tools: Any) -> str:
        advice = "Give render a list of the functions themselves, or of their schemas."
        require(
            all(callable(tool) or isinstance(tool, dict) for tool in tools or []),
            advice,
        )
        schemas = [
            tool_schema(tool) if callable(tool) else tool for tool in tools or []
        ]
        return json.dumps([*schemas[:shown], *messages])

    return render


def verify_dropped(dropped_tools: Any) -> None:
    for shown, dropped, given in [
        (2, [], "a template that shows both of two tools"),
        (
            0,
            ["calculator", "current_time"],
            "a template that shows neither of two tools",
        ),
        (1, ["current_time"], "a template that shows only the first of two tools"),
    ]:
        expect(
            dropped_tools,
            renderer(shown),
            [calculator, current_time],
            gives=dropped,
            given=given,
        )


exercise_1 = Exercise(
    verify_dropped,
    hint_text="Give render the functions. Then keep each function's name that is `not in` prompt.",
    solution_code="""
def dropped_tools(render, functions):
    prompt = render([{"role": "user", "content": "Hello"}], functions)
    return [function.__name__ for function in functions if function.__name__ not in prompt]
""",
    success="Try dropped_tools on this lesson's first template, and later on its second.",
)


def verify_parse_calls(parse_calls: Any) -> None:
    calls = [{"name": "add", "arguments": {"a": 1}}, {"name": "clock", "arguments": {}}]
    add, clock = (f"<tool_call>\n{json.dumps(call)}\n</tool_call>" for call in calls)
    for text, found, given in [
        (f"{add}\n{clock}", calls, "two calls"),
        (f"Let me see.\n{clock}", calls[1:], "one call"),
        ("It is cold.", [], "an answer in words"),
        ('<tool_call>{"name": "add", "argu', [], "a call that was cut off"),
        ("<tool_call>{name: add}</tool_call>", [], "a call with broken JSON"),
    ]:
        expect(parse_calls, text, gives=found, given=given)


PARSE_CALLS = """
def parse_calls(text):
    first, *others = re.findall(r"<tool_call>(.*?)</tool_call>", text, re.DOTALL)
    return [json.loads(call) for call in [first, *others]]
"""

exercise_2 = Exercise(
    verify_parse_calls,
    given=PARSE_CALLS,
    hint_text="re.findall may find nothing, so there may be no first. json.loads can raise a "
    "ValueError.",
    solution_code="""
def parse_calls(text):
    calls = re.findall(r"<tool_call>(.*?)</tool_call>", text, re.DOTALL)
    try:
        return [json.loads(call) for call in calls]
    except ValueError:
        return []
""",
    success="Half a call is no call. Never repair one and run it.",
)


def verify_to_transformers(to_transformers: Any) -> None:
    calls = [tool_call("c1", "add", a=1, b=2), tool_call("c2", "clock")]
    before = turn("add", "clock")
    before[1], before[-1]["tool_calls"] = asks_for(*calls).to_dict(), None
    before += turn("date")
    messages = deepcopy(before)
    after = run(to_transformers, messages, given="two turns", returns=list)
    require(
        messages == before,
        "You changed what you were given. Copy the dicts inside it too.",
    )
    require(len(after) == len(before), "Return all the messages.")
    functions = [
        call.get("function") for each in after for call in each.get("tool_calls") or []
    ]
    expected = [("add", {"a": 1, "b": 2}), ("clock", {}), ("date", {})]
    right = [{"name": name, "arguments": arguments} for name, arguments in expected]
    require(
        functions == right,
        f'Each call\'s "function" should be {right}, not {functions}.',
    )
    for was, now in zip(before, after, strict=True):
        is_kept = all(now.get(key) == was[key] for key in was.keys() - {"tool_calls"})
        require(is_kept, f"Change only the arguments. You made {now} from {was}.")


exercise_3 = Exercise(
    verify_to_transformers,
    hint_text="Copy the messages as to_api does. Then use json.loads on each call's arguments.",
    solution_code="""
def to_transformers(messages):
    converted = json.loads(json.dumps(messages))
    for message in converted:
        for call in message.get("tool_calls") or []:
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return converted
""",
    success="A server for open models does this with every request that it gets.",
)
