"""Lesson 12: the items of the Responses API, and the results of MCP."""

from copy import deepcopy
from itertools import product
from types import SimpleNamespace

from coursekit.course.exercise import Exercise, Mistake, expect, run
from coursekit.course.exercises.lesson04 import error_from
from coursekit.support.data import Function, Json


def verify_next_items(next_items: Function) -> None:
    call = {"type": "function_call", "name": "double"}
    reply: list[Json] = [
        {"type": "reasoning", "id": "rs_1", "summary": []},
        {"type": "message", "role": "assistant", "content": "Let me see."},
        {**call, "id": "fc_1", "call_id": "call_1", "arguments": '{"n": 1}'},
        {**call, "id": "fc_2", "call_id": "call_2", "arguments": '{"n": 2}'},
    ]
    by_name = {"double": lambda n: {"n": 2 * n}}
    given = "a reasoning item, a message and two calls"

    items = run(next_items, deepcopy(reply), by_name, given=given, returns=list)
    if not all(isinstance(item, dict) for item in items):
        raise Mistake("Return one flat list, in which each item is a dict.")

    results = [item for item in items if item.get("type") == "function_call_output"]
    if len(results) != 2:
        raise Mistake(f"Two calls need two results, and you gave {len(results)}.")

    ids = [item.get("call_id") for item in results]
    if ids != ["call_1", "call_2"]:
        raise Mistake(f"Your results name {ids}. Use each call's call_id.")

    outputs = [item.get("output") for item in results]
    right = ['{"n": 2}', '{"n": 4}']
    if outputs != right:
        raise Mistake(f"The outputs are {outputs}. They should be JSON text: {right}.")

    for item in reply:
        if item not in items:
            kind = item["type"]
            raise Mistake(f"The {kind} item is lost. Send the whole reply back.")
    if items != reply + results:
        raise Mistake("The reply comes first, once, and then the results.")


NEXT_ITEMS = """
def next_items(reply, by_name):
    calls = [item for item in reply if item["type"] == "function_call"]
    results = []
    for call in calls:
        output = json.dumps(by_name[call["name"]](**json.loads(call["arguments"])))
        results.append(
            {"type": "function_call_output", "call_id": call["id"], "output": output}
        )
    return calls + results
"""


exercise_1 = Exercise(
    verify_next_items,
    given=NEXT_ITEMS,
    hint_text="A call has two ids. And a reply can hold more than calls.",
    solution_code="""
def next_items(reply, by_name):
    calls = [item for item in reply if item["type"] == "function_call"]
    results = []
    for call in calls:
        output = json.dumps(by_name[call["name"]](**json.loads(call["arguments"])))
        call_id = call["call_id"]
        results.append(
            {"type": "function_call_output", "call_id": call_id, "output": output}
        )
    return reply + results
""",
    success="The built-in model sends no reasoning items, so it would hide one of "
    "these bugs.",
)


PICTURE = SimpleNamespace(type="image")


def text(words: str) -> SimpleNamespace:
    return SimpleNamespace(type="text", text=words)


def result(*parts: SimpleNamespace, is_error: bool = False) -> SimpleNamespace:
    """A stand-in for an MCP result."""
    return SimpleNamespace(content=list(parts), is_error=is_error)


def verify_text_of(text_of: Function) -> None:
    two_texts = result(text("One"), text("Two"))
    expect(text_of, two_texts, gives="One\nTwo", given="two parts of text")

    mixed = result(PICTURE, text("A map"))
    expect(text_of, mixed, gives="A map", given="a picture and a text")
    expect(text_of, result(PICTURE), gives="", given="only a picture")

    failure = result(text("No such city"), is_error=True)
    words = error_from(text_of, failure, "a result that is an error")
    if "No such city" not in words:
        raise Mistake("The error should have the result's text.")


exercise_2 = Exercise(
    verify_text_of,
    hint_text="The parts are in result.content. Only a part of the type text has "
    "a .text.",
    solution_code="""
def text_of(result):
    text = "\\n".join(part.text for part in result.content if part.type == "text")
    if result.is_error:
        raise ValueError(text)
    return text
""",
    success="This reads the results of any MCP server, and not only ours.",
)


def verify_needs_approval(needs_approval: Function) -> None:
    for hint, trusted in product([True, False, None], [True, False]):
        tool = SimpleNamespace(annotations=SimpleNamespace(read_only_hint=hint))
        is_safe = hint and trusted
        given = f"read_only_hint={hint} and trusted={trusted}"
        expect(needs_approval, tool, trusted, gives=not is_safe, given=given)

    silent = SimpleNamespace(annotations=None)
    given = "a tool with no annotations"
    for trusted in (True, False):
        expect(needs_approval, silent, trusted, gives=True, given=given)


exercise_3 = Exercise(
    verify_needs_approval,
    hint_text="Three things must all be true for a tool to be safe. Put `not` in "
    "front of them.",
    solution_code="""
def needs_approval(tool, trusted):
    return not (trusted and tool.annotations and tool.annotations.read_only_hint)
""",
    success="When you do not know what a tool does, ask.",
)
