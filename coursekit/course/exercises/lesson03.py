"""Lesson 03: describe a tool, run its calls, send the results back."""

import json
from copy import deepcopy
from typing import Any

from coursekit.course.exercise import Exercise, Mistake, run
from coursekit.course.scripted import asks_for, says, tool_call
from coursekit.support.data import Function, Json


def verify_completed_tool(tool: Any) -> None:
    is_tool = isinstance(tool, dict) and tool.get("type") == "function"
    if not is_tool or "function" not in tool:
        raise Mistake('A tool is a dict with "type": "function", and a "function".')

    function = tool["function"]
    if function.get("name") != "get_completed":
        raise Mistake('The name is the string "get_completed".')

    description = function.get("description")
    if not isinstance(description, str) or len(description.split()) < 3:
        raise Mistake(
            "The model chooses by the description. Say what the function does."
        )

    verify_parameters(function.get("parameters", {}))
    json.dumps(tool)  # It has to travel as JSON.


def verify_parameters(parameters: Json) -> None:
    if parameters.get("type") != "object":
        raise Mistake('"parameters" is a schema of the type "object".')

    properties = parameters.get("properties")
    if not isinstance(properties, dict) or list(properties) != ["student_id"]:
        raise Mistake(
            '"properties" is a dict with one key: the parameter\'s name, "student_id".'
        )

    student_id = properties["student_id"]
    if not isinstance(student_id, dict) or student_id.get("type") != "integer":
        raise Mistake('The id is a whole number, so its schema is {"type": "integer"}.')

    if parameters.get("required") not in (["student_id"], ("student_id",)):
        raise Mistake('"required" is a list of the names that a call must have.')


exercise_1 = Exercise(
    verify_completed_tool,
    hint_text="Follow search_tool above. This function has one parameter, and needs "
    "it.",
    solution_code="""
completed_tool = {
    "type": "function",
    "function": {
        "name": "get_completed",
        "description": "List the courses that a student has finished.",
        "parameters": {
            "type": "object",
            "properties": {
                "student_id": {"type": "integer", "description": "The student's id"},
            },
            "required": ["student_id"],
        },
    },
}
""",
    success="That is everything that the model will ever know about the function.",
)


def require_result(message: object, call_id: str, result: object) -> None:
    """Raise a Mistake unless `message` carries this result of this call."""
    if not isinstance(message, dict):
        raise Mistake(f"A message is a dict, not {message!r}.")
    if message.get("role") != "tool":
        raise Mistake('A result has the role "tool".')

    sent_id = message.get("tool_call_id")
    if sent_id != call_id:
        raise Mistake(f"tool_call_id is {sent_id!r}, but the call's id is {call_id!r}.")

    content = message.get("content")
    if not isinstance(content, str):
        raise Mistake(f"content must be a string, not a {type(content).__name__}.")
    if content == result:
        return  # A result that is text already may go as it is.

    try:
        sent = json.loads(content)
    except ValueError:
        raise Mistake(f"{content} is not JSON. Use json.dumps, not str.") from None
    if sent != result:
        expected = json.dumps(result)
        raise Mistake(f"The content for {call_id} is {content}, not {expected}.")


def verify_result_message(result_message: Function) -> None:
    results = {"call_7": {"courses": [], "note": None}, "call_8": ["Azure"]}
    for call_id, result in results.items():
        call = tool_call(call_id, "search_courses", product="Azure")
        copy = deepcopy(result)
        message = run(result_message, call, copy, given="a call", returns=dict)
        require_result(message, call_id, result)


RESULT_MESSAGE = """
def result_message(call, result):
    return {"role": "tool", "tool_call_id": call.function.name, "content": result}
"""

exercise_2 = Exercise(
    verify_result_message,
    given=RESULT_MESSAGE,
    hint_text="Two calls can have one name, so what tells them apart? And what type "
    "is content?",
    solution_code="""
def result_message(call, result):
    return {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}
""",
    success="The id ties the result to its call, and the content is text.",
)


def verify_answer_calls(answer_calls: Function) -> None:
    functions = {
        "subtract": lambda a, b: {"value": a - b},
        "shout": lambda text: text.upper(),
    }
    calls = [
        tool_call("call_1", "subtract", b=2, a=5),
        tool_call("call_2", "shout", text="hi"),
        tool_call("call_3", "subtract", a=1, b=1),
    ]
    values = [{"value": 3}, "HI", {"value": 0}]
    cases = [
        (asks_for(calls[0]), 1, "a message with 1 call"),
        (asks_for(*calls), 3, "a message with 3 calls"),
        (says("Hello!"), 0, "a message whose tool_calls is None"),
    ]

    for message, count, given in cases:
        both = f"{given}, and `functions` that are not the lesson's FUNCTIONS"
        results = run(answer_calls, message, dict(functions), given=both, returns=list)
        if len(results) != count:
            raise Mistake(f"Given {given}, you returned {len(results)} result(s).")
        for result, call, value in zip(results, calls, values, strict=False):
            require_result(result, call.id, value)


exercise_3 = Exercise(
    verify_answer_calls,
    hint_text="Loop over `message.tool_calls or []`. Take each function from "
    "`functions`, not from FUNCTIONS, and call it as `run` does.",
    solution_code="""
def answer_calls(message, functions):
    results = []
    for call in message.tool_calls or []:
        function = functions[call.function.name]
        result = function(**json.loads(call.function.arguments))
        content = json.dumps(result)
        results.append({"role": "tool", "tool_call_id": call.id, "content": content})
    return results
""",
    success="This is the heart of every agent. Lesson 06 puts a loop around it.",
)
