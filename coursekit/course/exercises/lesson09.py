"""Lesson 09: the text under the API."""

import json
from copy import deepcopy

from coursekit.calling import tool_schema
from coursekit.course.exercise import Exercise, Mistake, expect, run
from coursekit.course.exercises.turns import turn
from coursekit.course.scripted import asks_for, tool_call
from coursekit.support.data import Function, Json
from coursekit.tools import calculator, current_time


def schema_of(tool: object) -> Json:
    if isinstance(tool, dict):
        return tool
    if callable(tool):
        return tool_schema(tool)
    raise Mistake(
        "Give render a list of the functions themselves, or of their schemas."
    )


def renderer(shown: int) -> Function:
    """A stand-in for a template that prints only the first few tools."""

    def render(messages: list[Json], tools: list[object] | None) -> str:
        schemas = [schema_of(tool) for tool in tools or []]
        return json.dumps([*schemas[:shown], *messages])

    return render


def verify_dropped(dropped_tools: Function) -> None:
    cases = [
        (2, [], "both of two tools"),
        (0, ["calculator", "current_time"], "neither of two tools"),
        (1, ["current_time"], "only the first of two tools"),
    ]
    for count, dropped, shown in cases:
        functions = [calculator, current_time]
        given = f"a template that shows {shown}"
        expect(dropped_tools, renderer(count), functions, gives=dropped, given=given)


exercise_1 = Exercise(
    verify_dropped,
    hint_text="Give render the functions. Then keep each function's name that is `not "
    "in` prompt.",
    solution_code="""
def dropped_tools(render, functions):
    prompt = render([{"role": "user", "content": "Hello"}], functions)
    names = [function.__name__ for function in functions]
    return [name for name in names if name not in prompt]
""",
    success="Try dropped_tools on this lesson's first template, and later on its "
    "second.",
)


def tagged(call: Json) -> str:
    return f"<tool_call>\n{json.dumps(call)}\n</tool_call>"


def verify_parse_calls(parse_calls: Function) -> None:
    add = {"name": "add", "arguments": {"a": 1}}
    clock = {"name": "clock", "arguments": {}}
    cases = [
        (f"{tagged(add)}\n{tagged(clock)}", [add, clock], "two calls"),
        (f"Let me see.\n{tagged(clock)}", [clock], "one call"),
        ("It is cold.", [], "an answer in words"),
        ('<tool_call>{"name": "add", "argu', [], "a call that was cut off"),
        ("<tool_call>{name: add}</tool_call>", [], "a call with broken JSON"),
    ]
    for text, found, given in cases:
        expect(parse_calls, text, gives=found, given=given)


PARSE_CALLS = """
def parse_calls(text):
    first, *others = re.findall(r"<tool_call>(.*?)</tool_call>", text, re.DOTALL)
    return [json.loads(call) for call in [first, *others]]
"""

exercise_2 = Exercise(
    verify_parse_calls,
    given=PARSE_CALLS,
    hint_text="re.findall may find nothing, so there may be no first. json.loads can "
    "raise a ValueError.",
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


def two_turns() -> list[Json]:
    """Give a conversation with three calls, and an answer whose tool_calls is None."""
    question, _, *results, answer = turn("add", "clock")
    calls = asks_for(tool_call("c1", "add", a=1, b=2), tool_call("c2", "clock"))
    answer["tool_calls"] = None
    return [question, calls.to_dict(), *results, answer, *turn("date")]


def verify_to_transformers(to_transformers: Function) -> None:
    before = two_turns()
    messages = deepcopy(before)
    after = run(to_transformers, messages, given="two turns", returns=list)
    if messages != before:
        raise Mistake("You changed what you were given. Copy the dicts inside it too.")
    if len(after) != len(before):
        raise Mistake("Return all the messages.")

    functions = []
    for message in after:
        functions += [call.get("function") for call in message.get("tool_calls") or []]
    right = [
        {"name": "add", "arguments": {"a": 1, "b": 2}},
        {"name": "clock", "arguments": {}},
        {"name": "date", "arguments": {}},
    ]
    if functions != right:
        raise Mistake(f'Each call\'s "function" should be {right}, not {functions}.')

    for was, now in zip(before, after, strict=True):
        other_keys = was.keys() - {"tool_calls"}
        if any(now.get(key) != was[key] for key in other_keys):
            raise Mistake(f"Change only the arguments. You made {now} from {was}.")


exercise_3 = Exercise(
    verify_to_transformers,
    hint_text="Copy the messages as to_api does. Then use json.loads on each call's "
    "arguments.",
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
