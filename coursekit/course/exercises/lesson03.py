"""Lesson 03: describe a tool, run its calls, send the results back."""

import json
from copy import deepcopy
from typing import Any

from coursekit.course.exercise import Exercise, Mistake, require, run
from coursekit.course.scripted import asks_for, says, tool_call


def verify_completed_tool(tool: Any) -> None:
    is_tool = (
        isinstance(tool, dict) and tool.get("type") == "function" and "function" in tool
    )
    require(is_tool, 'A tool is a dict with "type": "function", and a "function".')
    function = tool["function"]
    require(
        function.get("name") == "get_completed",
        'The name is the string "get_completed".',
    )
    description = function.get("description")
    is_sentence = isinstance(description, str) and len(description.split()) >= 3
    require(
        is_sentence, "The model chooses by the description. Say what the function does."
    )
    parameters = function.get("parameters", {})
    require(
        parameters.get("type") == "object",
        '"parameters" is a schema of the type "object".',
    )
    properties = parameters.get("properties")
    is_named = isinstance(properties, dict) and list(properties) == ["student_id"]
    require(
        is_named,
        '"properties" is a dict with one key: the parameter\'s name, "student_id".',
    )
    student_id = properties["student_id"]
    is_integer = isinstance(student_id, dict) and student_id.get("type") == "integer"
    require(
        is_integer, 'The id is a whole number, so its schema is {"type": "integer"}.'
    )
    is_required = parameters.get("required") in (["student_id"], ("student_id",))
    require(is_required, '"required" is a list of the names that a call must have.')
    json.dumps(tool)  # it has to travel as JSON


exercise_1 = Exercise(
    verify_completed_tool,
    hint_text="Follow search_tool above. This function has one parameter, and needs it.",
    solution_code="""
completed_tool = {
    "type": "function",
    "function": {
        "name": "get_completed",
        "description": "List the courses that a student has finished.",
        "parameters": {
            "type": "object",
            "properties": {"student_id": {"type": "integer", "description": "The student's id"}},
            "required": ["student_id"],
        },
    },
}
""",
    success="That is everything that the model will ever know about the function.",
)


def require_result(message: Any, call_id: str, result: Any) -> None:
    require(isinstance(message, dict), f"A message is a dict, not {message!r}.")
    require(message.get("role") == "tool", 'A result has the role "tool".')
    sent_id = message.get("tool_call_id")
    require(
        sent_id == call_id,
        f"tool_call_id is {sent_id!r}, but the call's id is {call_id!r}.",
    )
    content = message.get("content")
    require(
        isinstance(content, str),
        f"content must be a string, not a {type(content).__name__}.",
    )
    if content == result:
        return  # a result that is text already may go as it is
    try:
        sent = json.loads(content)
    except ValueError:
        raise Mistake(f"{content} is not JSON. Use json.dumps, not str.") from None
    require(
        sent == result,
        f"The content for {call_id} is {content}, not {json.dumps(result)}.",
    )


def verify_result_message(result_message: Any) -> None:
    for call_id, result in [
        ("call_7", {"courses": [], "note": None}),
        ("call_8", ["Azure"]),
    ]:
        call = tool_call(call_id, "search_courses", product="Azure")
        message = run(
            result_message, call, deepcopy(result), given="a call", returns=dict
        )
        require_result(message, call_id, result)


RESULT_MESSAGE = """
def result_message(call, result):
    return {"role": "tool", "tool_call_id": call.function.name, "content": result}
"""

exercise_2 = Exercise(
    verify_result_message,
    given=RESULT_MESSAGE,
    hint_text="Two calls can have one name, so what tells them apart? And what type is content?",
    solution_code="""
def result_message(call, result):
    return {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}
""",
    success="The id ties the result to its call, and the content is text.",
)


def verify_answer_calls(answer_calls: Any) -> None:
    functions = {
        "subtract": lambda a, b: {"value": a - b},
        "shout": lambda text: text.upper(),
    }
    cases = [
        (tool_call("call_1", "subtract", b=2, a=5), {"value": 3}),
        (tool_call("call_2", "shout", text="hi"), "HI"),
        (tool_call("call_3", "subtract", a=1, b=1), {"value": 0}),
    ]
    for count in (1, 3, 0):
        message = (
            asks_for(*(call for call, _ in cases[:count])) if count else says("Hello!")
        )
        given = (
            f"a message with {count} call(s)"
            if count
            else "a message whose tool_calls is None"
        )
        both = f"{given}, and `functions` that are not the lesson's FUNCTIONS"
        results = run(answer_calls, message, dict(functions), given=both, returns=list)
        require(
            len(results) == count,
            f"Given {given}, you returned {len(results)} result(s).",
        )
        for result, (call, value) in zip(results, cases, strict=False):
            require_result(result, call.id, value)


exercise_3 = Exercise(
    verify_answer_calls,
    hint_text="Loop over `message.tool_calls or []`. Take each function from `functions`, not "
    "from FUNCTIONS, and call it as `run` does.",
    solution_code="""
def answer_calls(message, functions):
    results = []
    for call in message.tool_calls or []:
        result = functions[call.function.name](**json.loads(call.function.arguments))
        results.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})
    return results
""",
    success="This is the heart of every agent. Lesson 06 puts a loop around it.",
)
