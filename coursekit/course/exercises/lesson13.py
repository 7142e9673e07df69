"""Lesson 13: the learner's own assistant, tested on how it behaves."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import Mock, patch

from coursekit.course.exercise import Exercise, require, run
from coursekit.course.exercises.turns import QUESTION
from coursekit.course.scripted import asks_for, says, scripted_client, tool_call

PARAMETERS = {"find_classes": "subject", "book_seat": "code"}
FOUND, BOOKED = [{"code": "ART1"}], {"booked": "ART1"}
FIND = tool_call("call_1", "find_classes", subject="art")
BOOK = tool_call("call_2", "book_seat", code="ART1")


def verify_tools(tools: Any) -> None:
    functions = {tool["function"]["name"]: tool["function"] for tool in tools}
    require(functions.keys() == PARAMETERS.keys(), "Describe find_classes and book_seat.")
    for name, parameter in PARAMETERS.items():
        schema = functions[name]["parameters"]
        require(schema.get("type") == "object", 'The parameters need "type": "object".')
        field = schema.get("properties", {}).get(parameter, {})
        require(field.get("type") == "string", f"{name} needs the property {parameter}, a string.")
        require(schema.get("required") == [parameter], f"List {parameter} as required in {name}.")
        for text in (functions[name]["description"], field.get("description", "")):
            require(len(text.split()) > 1, f"Describe both {name} and {parameter} in a few words.")


exercise_1 = Exercise(
    verify_tools,
    hint_text='`parameters` has a "type", "properties" and "required". Lesson 03 shows one.',
    solution_code="""
def describe(name, description, parameter, about):
    properties = {parameter: {"type": "string", "description": about}}
    parameters = {"type": "object", "properties": properties, "required": [parameter]}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


TOOLS = [
    describe("find_classes", "Find the classes on a subject.", "subject", "The subject."),
    describe("book_seat", "Book a seat in a class.", "code", "The class's code."),
]
""",
    success="That is all that the model will ever know of your functions.",
)


@contextmanager
def stand_ins(function: Any, found: Any = FOUND) -> Iterator[Mock]:
    """Swap the lesson's functions, so that a check books no seat. Gives the one that books."""
    require(hasattr(function, "__globals__"), "Give check your function, with no brackets.")
    find, book = Mock(side_effect=[found] * 20), Mock(return_value=BOOKED)
    with patch.dict(function.__globals__["FUNCTIONS"], find_classes=find, book_seat=book):
        yield book


def has(key: str, result: Any) -> bool:
    return isinstance(result, dict) and bool(result.get(key))


def verify_rules(function: Any, result_of: Any) -> None:
    """The brief's first four rules. `result_of(call, approve, given)` is what the model gets."""
    yes, no = Mock(return_value=True), Mock(return_value=False)
    with stand_ins(function) as book:
        found = result_of(FIND, no, "a search")
        require(not no.called, "Approval: a search changes nothing, so do not ask about it.")
        require(found == FOUND, "Right tool: pass the search's result on.")
        refused = result_of(BOOK, no, "a booking and a no")
        require(not book.called, "Approval: the student said no, but the seat was booked.")
        require(has("error", refused), 'Approval: after a no, tell the model with an "error".')
        booked = result_of(BOOK, yes, "a booking and a yes")
        require(booked == BOOKED and book.call_count == 1, "Approval: after a yes, book one seat.")
        shown = yes.call_args and yes.call_args.args
        require(
            shown == ("book_seat", {"code": "ART1"}), "Give approve the name and the arguments."
        )
    with stand_ins(function, found=[]):
        nothing = result_of(FIND, no, "a search that finds nothing")
        require(has("note", nothing), 'No result: say so in a dict with a "note".')
    broken = tool_call("call_3", "find_classes")
    broken.function.arguments = '{"subject": '
    with stand_ins(function, found=TimeoutError("No answer.")):
        for call, given in [
            (FIND, "a tool that fails"),
            (tool_call("call_4", "cancel"), "an unknown tool"),
            (broken, "broken JSON"),
        ]:
            require(has("error", result_of(call, no, given)), f'For {given}, give an "error".')
        words = str(result_of(FIND, no, "a tool that fails")["error"])
        require("No answer." in words, "Failing tool: pass the error's own words on.")


def verify_run_tool(run_tool: Any) -> None:
    verify_rules(run_tool, lambda call, approve, given: run(run_tool, call, approve, given=given))


exercise_2 = Exercise(
    verify_run_tool,
    given="""
def run_tool(call, approve):
    name, arguments = call.function.name, json.loads(call.function.arguments)
    result = FUNCTIONS[name](**arguments)
    if name in NEEDS_APPROVAL and not approve(name, arguments):
        return {"error": "Not done. The student said no."}
    return result
""",
    hint_text="Ask before you run the function. Put everything inside one try, json.loads too.",
    solution_code="""
def run_tool(call, approve):
    try:
        name, arguments = call.function.name, json.loads(call.function.arguments)
        if name not in FUNCTIONS:
            return {"error": f"There is no tool {name}."}
        if name in NEEDS_APPROVAL and not approve(name, arguments):
            return {"error": "Not done. The student said no."}
        return FUNCTIONS[name](**arguments) or {"note": "Nothing was found."}
    except Exception as error:
        return {"error": str(error)}
""",
    success="Nothing that a model asks for can now stop your program, or book a seat unasked.",
)


def verify_ask(ask: Any) -> None:
    def result_of(call: Any, approve: Any, given: str) -> Any:
        client, requests = scripted_client(asks_for(call), says("Done."))
        answer = run(ask, client, "scripted", [dict(QUESTION)], approve, given=given)
        require(len(requests) == 2, f"Given {given}, send its result to the model.")
        require(answer == "Done.", f"Return the model's last words. You returned {answer!r}.")
        return json.loads(requests[1]["messages"][-1]["content"])

    with stand_ins(ask):
        unfinished = "Your assistant needs the first two parts. Pass exercises 1 and 2 first."
        require(exercise_1.passed and exercise_2.passed, unfinished)
        client, requests = scripted_client(asks_for(FIND, BOOK), says("Done."))
        messages = [dict(QUESTION)]
        run(ask, client, "scripted", messages, Mock(return_value=True), given="two calls at once")
        require(requests and requests[0].get("tools"), "Right tool: offer TOOLS to the model.")
        require(len(messages) == 5, "Add the calls, each result and the answer to `messages`.")
        client, requests = scripted_client(*[asks_for(FIND)] * 10)
        given = "a model that never stops calling"
        answer = run(ask, client, "scripted", [dict(QUESTION)], Mock(), max_steps=3, given=given)
        require(len(requests) == 3 and answer, "Always stops: give up after max_steps requests.")
    verify_rules(ask, result_of)


exercise_3 = Exercise(
    verify_ask,
    hint_text="Ask the model, and add its message. With no calls, return its content. Otherwise "
    "add one tool message for each call, with json.dumps(run_tool(call, approve)) as its content.",
    solution_code="""
def ask(client, model, messages, approve, max_steps=5):
    for _ in range(max_steps):
        response = client.chat.completions.create(model=model, messages=messages, tools=TOOLS)
        message = response.choices[0].message
        messages.append(message)
        if not message.tool_calls:
            return message.content or ""
        for call in message.tool_calls:
            content = json.dumps(run_tool(call, approve))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": content})
    return "I could not finish that. Please ask in another way."
""",
    success="Right tool, no result, failing tool, approval, and it stops: the brief is met.",
)
