"""Lesson 13: the learner's own assistant, tested on how it behaves."""

import inspect
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from types import ModuleType
from typing import Any
from unittest.mock import Mock, patch

from coursekit.calling.quirks import as_dict
from coursekit.course.exercise import Mistake, require, run
from coursekit.course.exercises.learners_file import (
    FileExercise,
    module_from,
    starter_with,
)
from coursekit.course.exercises.learners_file import (
    load as load,  # The lesson imports it here.
)
from coursekit.course.exercises.turns import QUESTION
from coursekit.course.scripted import asks_for, says, scripted_client, tool_call

PARAMETERS = {"find_classes": "subject", "book_seat": "code"}
FOUND, BOOKED = [{"code": "ART1"}], {"booked": "ART1"}
FIND = tool_call("call_1", "find_classes", subject="art")
BOOK = tool_call("call_2", "book_seat", code="ART1")


def verify_tools(tools: Any) -> None:
    require(
        isinstance(tools, list | tuple),
        "TOOLS is a list, with one entry for each tool.",
    )
    functions = {tool["function"]["name"]: tool["function"] for tool in tools}
    require(
        functions.keys() >= PARAMETERS.keys(), "Describe find_classes and book_seat."
    )
    require(len(functions) == len(tools), "Two tools have the same name.")
    for name, function in functions.items():
        schema = function.get("parameters", {"type": "object"})
        require(
            schema.get("type") == "object",
            f'The parameters of {name} need "type": "object".',
        )
        require(is_described(function), f"Describe {name} in a few words.")
    for name, parameter in PARAMETERS.items():
        schema = functions[name].get("parameters", {})
        field, required = (
            schema.get("properties", {}).get(parameter, {}),
            schema.get("required"),
        )
        require(
            field.get("type") == "string",
            f"{name} needs the property {parameter}, a string.",
        )
        is_listed = isinstance(required, list | tuple) and parameter in required
        require(is_listed, f'Give {name} a list "required", with {parameter} in it.')
        require(
            is_described(field), f"Describe the parameter {parameter} in a few words."
        )
    json.dumps(tools)  # as a request will


def is_described(part: Any) -> bool:
    text = part.get("description")
    return isinstance(text, str) and (len(text.split()) > 1 or not text.isascii())


exercise_1 = FileExercise(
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


def names_around(function: Any) -> Any:
    names = getattr(inspect.unwrap(function), "__globals__", None)
    require(names, "Give check your function, with no brackets.")
    return names


@contextmanager
def stand_ins(function: Any, found: Any = FOUND) -> Iterator[Mock]:
    """Swap the two given functions, so that a check books no seat. Gives the one that books."""
    names = names_around(function)
    functions = names.get("FUNCTIONS", {})
    require(
        functions.keys() >= PARAMETERS.keys(),
        "Keep find_classes and book_seat in FUNCTIONS.",
    )
    mocks = {
        "find_classes": Mock(side_effect=[found] * 20),
        "book_seat": Mock(return_value=BOOKED),
    }
    swaps = {name: disguised(mock, functions[name]) for name, mock in mocks.items()}
    with patch.dict(functions, swaps), patch.dict(names, swaps):
        yield mocks["book_seat"]


def disguised(mock: Mock, original: Any) -> Any:
    """The learner's code may read a tool's name, signature or marks."""
    return wraps(original)(lambda *args, **kwargs: mock(*args, **kwargs))


def has(key: str, result: Any) -> bool:
    return isinstance(result, dict) and bool(result.get(key))


def verify_rules(function: Any, result_of: Any) -> None:
    """The brief's first four rules. `result_of(call, approve, given)` is what the model gets."""
    yes, no = Mock(return_value=True), Mock(return_value=False)
    with stand_ins(function) as book:
        found = result_of(FIND, no, "a search")
        require(
            not no.called, "Approval: a search changes nothing, so do not ask about it."
        )
        require(found is not None, "A search gave None. Did you forget `return`?")
        require(
            found == FOUND,
            f"Right tool: pass the search's result on, and not {found!r}.",
        )
        refused = result_of(BOOK, no, "a booking and a no")
        require(
            not book.called, "Approval: the student said no, but the seat was booked."
        )
        require(
            has("error", refused),
            'Approval: after a no, tell the model with an "error".',
        )
        booked = result_of(BOOK, yes, "a booking and a yes")
        require(
            booked == BOOKED and book.call_count == 1,
            "Approval: after a yes, book one seat.",
        )
        shown = yes.call_args and yes.call_args.args
        require(
            shown == ("book_seat", {"code": "ART1"}),
            "Give approve the name and the arguments.",
        )
    with stand_ins(function, found=[]):
        nothing = result_of(FIND, no, "a search that finds nothing")
        require(has("note", nothing), 'No result: say so in a dict with a "note".')
    broken = tool_call("call_3", "find_classes")
    broken.function.arguments = '{"subject": '
    with stand_ins(function, found=TimeoutError("No answer.")):
        for call, given in [
            (FIND, "a tool that fails"),
            (tool_call("call_4", "no_such_tool"), "an unknown tool"),
            (broken, "broken JSON"),
        ]:
            require(
                has("error", result_of(call, no, given)),
                f'For {given}, give an "error".',
            )
        words = str(result_of(FIND, no, "a tool that fails")["error"])
        require("No answer." in words, "Failing tool: pass the error's own words on.")


def verify_run_tool(run_tool: Any) -> None:
    verify_rules(
        run_tool, lambda call, approve, given: run(run_tool, call, approve, given=given)
    )


exercise_2 = FileExercise(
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
        result = FUNCTIONS[name](**arguments)
        return {"note": "Nothing was found."} if result == [] else result
    except Exception as error:
        return {"error": str(error)}
""",
    success="Nothing that a model asks for can now stop your program, or book a seat unasked.",
)


def verify_offer(names: Any) -> None:
    try:
        verify_tools(names["TOOLS"])
    except (Mistake, Exception):
        raise Mistake(
            "Your assistant needs its TOOLS. Pass exercise 1 first."
        ) from None
    for name in (tool["function"]["name"] for tool in names["TOOLS"]):
        require(
            name in names["FUNCTIONS"],
            f"{name} is in TOOLS, so add it to FUNCTIONS too.",
        )


def roles(messages: list[Any]) -> list[str]:
    spoken = (as_dict(message)["role"] for message in messages)
    return [role for role in spoken if role not in ("system", "developer")]


def verify_ask(ask: Any) -> None:
    def result_of(call: Any, approve: Any, given: str) -> Any:
        client, requests = scripted_client(asks_for(call), says("Done."))
        answer = run(ask, client, "scripted", [dict(QUESTION)], approve, given=given)
        require(len(requests) == 2, f"Given {given}, send its result to the model.")
        require(
            answer == "Done.",
            f"Return the model's last words. You returned {answer!r}.",
        )
        try:
            return json.loads(requests[1]["messages"][-1]["content"])
        except ValueError:
            raise Mistake("A result is not JSON. Write it with json.dumps.") from None

    with stand_ins(ask):
        verify_offer(names_around(ask))
        client, requests = scripted_client(asks_for(FIND, BOOK), says("Done."))
        messages, yes = [dict(QUESTION)], Mock(return_value=True)
        run(
            ask,
            client,
            "scripted",
            messages,
            yes,
            given="two calls at once",
            returns=str,
        )
        require(
            requests and requests[0].get("tools"),
            "Right tool: offer TOOLS to the model.",
        )
        whole = ["user", "assistant", "tool", "tool", "assistant"]
        require(
            roles(messages) == whole,
            "Add the calls, each result and the answer to `messages`. After two calls and an "
            f"answer, its roles were {roles(messages)}, and should be {whole}.",
        )
        client, messages = scripted_client(asks_for(BOOK))[0], [dict(QUESTION)]
        with suppress(Mistake):  # the second request fails
            run(ask, client, "scripted", messages, yes)
        at_once = "A request failed after a booking, and `messages` does not end with its result. "
        require(
            roles(messages) == whole[:3],
            f"{at_once}Add it at once, or a retry books twice.",
        )
        client, requests = scripted_client(*[asks_for(FIND)] * 10)
        given = "a model that never stops calling"
        answer = run(
            ask, client, "scripted", [dict(QUESTION)], Mock(), max_steps=3, given=given
        )
        require(
            len(requests) == 3 and answer,
            "Always stops: give up after max_steps requests.",
        )
    verify_rules(ask, result_of)


exercise_3 = FileExercise(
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
            content = json.dumps(run_tool(call, approve), default=str)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": content})
    return "I could not finish that. Please ask in another way."
""",
    success="Right tool, no result, failing tool, approval, and it stops: the brief is met.",
)
SOLUTIONS = {
    1: exercise_1.solution_code,
    2: exercise_2.solution_code,
    3: exercise_3.solution_code,
}


def worked_assistant() -> ModuleType:
    """The course's own finished assistant. It is made in memory, and touches no file of yours."""
    return module_from(starter_with(SOLUTIONS), "<the worked assistant>")
