"""Lesson 12: the items of the Responses API, and the results of MCP."""

from types import SimpleNamespace
from typing import Any

from coursekit.course.exercise import Exercise, Mistake, expect, require, run


def verify_next_items(next_items: Any) -> None:
    call = {"type": "function_call", "name": "double", "arguments": '{"n": 2}'}
    reply = [
        {"type": "reasoning", "id": "rs_1", "summary": []},
        call | {"id": "fc_1", "call_id": "call_1"},
        call | {"id": "fc_2", "call_id": "call_2"},
    ]
    given = "a reasoning item and two calls"
    items = run(next_items, list(reply), {"double": lambda n: 2 * n}, given=given)
    ids = [item["call_id"] for item in items if item["type"] == "function_call_output"]
    require(ids == ["call_1", "call_2"], f"Your results name {ids}. Use each call's call_id.")
    require(reply[0] in items, "The reasoning item is lost. Send the whole reply back.")
    require(items[:3] == reply and len(items) == 5, "The reply comes first, and then the results.")


NEXT_ITEMS = """
def next_items(reply, by_name):
    calls = [item for item in reply if item["type"] == "function_call"]
    results = []
    for call in calls:
        output = json.dumps(by_name[call["name"]](**json.loads(call["arguments"])))
        results.append({"type": "function_call_output", "call_id": call["id"], "output": output})
    return calls + results
"""

exercise_1 = Exercise(
    verify_next_items,
    given=NEXT_ITEMS,
    hint_text="A call has two ids. And a reply can hold more than calls.",
    solution_code=NEXT_ITEMS.replace('call["id"]', 'call["call_id"]').replace("calls +", "reply +"),
    success="The built-in model does not reason, so the second bug would show only at work.",
)


def result(*texts: str | None, is_error: bool = False) -> Any:
    """A stand-in for an MCP result. None is a picture."""
    picture = SimpleNamespace(type="image")
    parts = [SimpleNamespace(type="text", text=text) if text else picture for text in texts]
    return SimpleNamespace(content=parts, is_error=is_error)


def verify_text_of(text_of: Any) -> None:
    expect(text_of, result("One", "Two"), gives="One\nTwo", given="two parts of text")
    expect(text_of, result(None, "A map"), gives="A map", given="a picture and a text")
    try:
        text_of(result("No such city", is_error=True))
    except ValueError as error:
        require(str(error) == "No such city", "The error should have the result's text.")
    else:
        raise Mistake("A result whose is_error is True should raise a ValueError.")


exercise_2 = Exercise(
    verify_text_of,
    hint_text='"\\n".join(...) joins strings. The parts are in result.content.',
    solution_code="""
def text_of(result):
    text = "\\n".join(part.text for part in result.content if part.type == "text")
    if result.is_error:
        raise ValueError(text)
    return text
""",
    success="This reads the results of any MCP server, and not only ours.",
)


def verify_needs_approval(needs_approval: Any) -> None:
    for hint, trusted, needed in [(True, True, False), (True, False, True), (None, True, True)]:
        tool = SimpleNamespace(annotations=SimpleNamespace(read_only_hint=hint))
        given = f"read_only_hint={hint} and trusted={trusted}"
        expect(needs_approval, tool, trusted, gives=needed, given=given)
    silent = SimpleNamespace(annotations=None)
    expect(needs_approval, silent, True, gives=True, given="a tool with no annotations")


exercise_3 = Exercise(
    verify_needs_approval,
    hint_text="Three things must all be true for a tool to be safe. Put `not` in front of them.",
    solution_code="""
def needs_approval(tool, trusted):
    return not (trusted and tool.annotations and tool.annotations.read_only_hint)
""",
    success="When you do not know what a tool does, ask.",
)
