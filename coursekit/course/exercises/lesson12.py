"""Lesson 12: the items of the Responses API, and the results of MCP."""

from copy import deepcopy
from itertools import product
from types import SimpleNamespace
from typing import Any

from coursekit.course.exercise import Exercise, expect, require, run
from coursekit.course.exercises.lesson04 import error_from


def verify_next_items(next_items: Any) -> None:
    call = {"type": "function_call", "name": "double"}
    reply: list[dict[str, Any]] = [
        {"type": "reasoning", "id": "rs_1", "summary": []},
        {"type": "message", "role": "assistant", "content": "Let me see."},
        call | {"id": "fc_1", "call_id": "call_1", "arguments": '{"n": 1}'},
        call | {"id": "fc_2", "call_id": "call_2", "arguments": '{"n": 2}'},
    ]
    given, by_name = (
        "a reasoning item, a message and two calls",
        {"double": lambda n: {"n": 2 * n}},
    )
    items = run(next_items, deepcopy(reply), by_name, given=given, returns=list)
    is_flat = all(isinstance(item, dict) for item in items)
    require(is_flat, "Return one flat list, in which each item is a dict.")
    results = [item for item in items if item.get("type") == "function_call_output"]
    require(
        len(results) == 2, f"Two calls need two results, and you gave {len(results)}."
    )
    ids = [item.get("call_id") for item in results]
    require(
        ids == ["call_1", "call_2"],
        f"Your results name {ids}. Use each call's call_id.",
    )
    outputs, right = [item.get("output") for item in results], ['{"n": 2}', '{"n": 4}']
    require(
        outputs == right,
        f"The outputs are {outputs}. They should be JSON text: {right}.",
    )
    for item in reply:
        require(
            item in items,
            f"The {item['type']} item is lost. Send the whole reply back.",
        )
    require(
        items == reply + results, "The reply comes first, once, and then the results."
    )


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
    solution_code=NEXT_ITEMS.replace('call["id"]', 'call["call_id"]').replace(
        "calls +", "reply +"
    ),
    success="The built-in model sends no reasoning items, so it would hide one of these bugs.",
)


def result(*texts: str | None, is_error: bool = False) -> Any:
    """A stand-in for an MCP result. None is a picture."""
    picture = SimpleNamespace(type="image")
    parts = [
        SimpleNamespace(type="text", text=text) if text else picture for text in texts
    ]
    return SimpleNamespace(content=parts, is_error=is_error)


def verify_text_of(text_of: Any) -> None:
    expect(text_of, result("One", "Two"), gives="One\nTwo", given="two parts of text")
    expect(text_of, result(None, "A map"), gives="A map", given="a picture and a text")
    expect(text_of, result(None), gives="", given="only a picture")
    words = error_from(
        text_of, result("No such city", is_error=True), "a result that is an error"
    )
    require("No such city" in words, "The error should have the result's text.")


exercise_2 = Exercise(
    verify_text_of,
    hint_text="The parts are in result.content. Only a part of the type text has a .text.",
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
    for hint, trusted in product([True, False, None], [True, False]):
        tool = SimpleNamespace(annotations=SimpleNamespace(read_only_hint=hint))
        given = f"read_only_hint={hint} and trusted={trusted}"
        expect(needs_approval, tool, trusted, gives=not (hint and trusted), given=given)
    silent = SimpleNamespace(annotations=None)
    for trusted in (True, False):
        expect(
            needs_approval,
            silent,
            trusted,
            gives=True,
            given="a tool with no annotations",
        )


exercise_3 = Exercise(
    verify_needs_approval,
    hint_text="Three things must all be true for a tool to be safe. Put `not` in front of them.",
    solution_code="""
def needs_approval(tool, trusted):
    return not (trusted and tool.annotations and tool.annotations.read_only_hint)
""",
    success="When you do not know what a tool does, ask.",
)
