"""Lesson 13: the learner's own assistant, tested on how it behaves."""

import inspect
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial, wraps
from types import ModuleType
from typing import Any
from unittest.mock import Mock, patch

from openai.types.chat import ChatCompletionMessageFunctionToolCall as ToolCall

from coursekit.course.exercise import Mistake, require, run
from coursekit.course.exercises.turns import QUESTION
from coursekit.course.learners_file import (
    FILE,
    FileExercise,
    load,
    module_from,
    starter_with,
)
from coursekit.course.scripted import asks_for, says, scripted_client, tool_call
from coursekit.support.data import Function, Json

__all__ = [
    "FILE",
    "SOLUTIONS",
    "exercise_1",
    "exercise_2",
    "exercise_3",
    "load",
    "starter_with",
    "worked_assistant",
]

PARAMETERS = {"find_classes": "subject", "book_seat": "code"}  # each tool has one
FIND = tool_call("call_1", "find_classes", subject="art")
BOOK = tool_call("call_2", "book_seat", code="ART1")
FOUND = [{"code": "ART1"}]
BOOKED = {"booked": "ART1"}

# Takes a call, an `approve` and words for the case. Gives what the model would get.
ResultOf = Callable[[ToolCall, Mock, str], Any]


# Exercise 1: describe the tools


def verify_tools(tools: Any) -> None:
    require(
        isinstance(tools, list | tuple),
        "TOOLS is a list, with one entry for each tool.",
    )
    functions = {tool["function"]["name"]: tool["function"] for tool in tools}
    require(has_both_tools(functions), "Describe find_classes and book_seat.")
    require(len(functions) == len(tools), "Two tools have the same name.")

    for name, function in functions.items():
        schema = function.get("parameters", {"type": "object"})
        require(
            schema.get("type") == "object",
            f'The parameters of {name} need "type": "object".',
        )
        require(is_described(function), f"Describe {name} in a few words.")

    for name, parameter in PARAMETERS.items():
        verify_parameter(name, parameter, functions[name].get("parameters", {}))

    json.dumps(tools)  # as a request will


def verify_parameter(name: str, parameter: str, schema: Json) -> None:
    field = schema.get("properties", {}).get(parameter, {})
    require(
        field.get("type") == "string",
        f"{name} needs the property {parameter}, a string.",
    )
    required = schema.get("required")
    require(
        isinstance(required, list | tuple) and parameter in required,
        f'Give {name} a list "required", with {parameter} in it.',
    )
    require(is_described(field), f"Describe the parameter {parameter} in a few words.")


def has_both_tools(by_name: Json) -> bool:
    return all(name in by_name for name in PARAMETERS)


def is_described(part: Json) -> bool:
    text = part.get("description")
    if not isinstance(text, str):
        return False
    # Some languages put no spaces between words.
    return len(text.split()) > 1 or not text.isascii()


exercise_1 = FileExercise(
    verify_tools,
    hint_text=(
        '`parameters` has a "type", "properties" and "required". Lesson 03 shows one.'
    ),
    solution_code="""
def describe(name, description, parameter, about):
    properties = {parameter: {"type": "string", "description": about}}
    parameters = {"type": "object", "properties": properties, "required": [parameter]}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


TOOLS = [
    describe(
        "find_classes", "Find the classes on a subject.", "subject", "The subject."
    ),
    describe("book_seat", "Book a seat in a class.", "code", "The class's code."),
]
""",
    success="That is all that the model will ever know of your functions.",
)


# Exercise 2: run one call


def names_around(function: Function) -> Json:
    """Give the variables of the file in which the learner's function stands."""
    names: Json = getattr(inspect.unwrap(function), "__globals__", {})
    require(names, "Give check your function, with no brackets.")
    return names


@contextmanager
def stand_ins(function: Function, found: object = FOUND) -> Iterator[Mock]:
    """Swap the two tools for mocks, so that a check books no seat.

    The search returns `found`, or raises it. Gives the mock that books.
    """
    names = names_around(function)
    functions = names.get("FUNCTIONS", {})
    require(has_both_tools(functions), "Keep find_classes and book_seat in FUNCTIONS.")

    find = Mock(side_effect=[found] * 20)
    book = Mock(return_value=BOOKED)
    swaps = {
        "find_classes": disguised(find, functions["find_classes"]),
        "book_seat": disguised(book, functions["book_seat"]),
    }
    with patch.dict(functions, swaps), patch.dict(names, swaps):
        yield book


def disguised(mock: Mock, original: Function) -> Function:
    """Give the mock the tool's name, signature and marks, which an answer may read."""
    return wraps(original)(lambda *args, **kwargs: mock(*args, **kwargs))


def has(key: str, result: object) -> bool:
    return isinstance(result, dict) and bool(result.get(key))


def verify_rules(function: Function, result_of: ResultOf) -> None:
    """Check the brief's first four rules."""
    refuse = Mock(return_value=False)
    with stand_ins(function):
        found = result_of(FIND, refuse, "a search")
    require(
        not refuse.called, "Approval: a search changes nothing, so do not ask about it."
    )
    require(found is not None, "A search gave None. Did you forget `return`?")
    require(
        found == FOUND, f"Right tool: pass the search's result on, and not {found!r}."
    )

    with stand_ins(function) as book:
        verify_approval(book, result_of)

    with stand_ins(function, found=[]):
        nothing = result_of(FIND, refuse, "a search that finds nothing")
    require(has("note", nothing), 'No result: say so in a dict with a "note".')

    with stand_ins(function, found=TimeoutError("No answer.")):
        verify_failures(result_of)


def verify_approval(book: Mock, result_of: ResultOf) -> None:
    refused = result_of(BOOK, Mock(return_value=False), "a booking and a no")
    require(not book.called, "Approval: the student said no, but the seat was booked.")
    require(
        has("error", refused), 'Approval: after a no, tell the model with an "error".'
    )

    allow = Mock(return_value=True)
    booked = result_of(BOOK, allow, "a booking and a yes")
    require(
        booked == BOOKED and book.call_count == 1,
        "Approval: after a yes, book one seat.",
    )
    require(
        allow.called and allow.call_args.args == ("book_seat", {"code": "ART1"}),
        "Give approve the name and the arguments.",
    )


def verify_failures(result_of: ResultOf) -> None:
    refuse = Mock(return_value=False)
    broken = tool_call("call_3", "find_classes")
    broken.function.arguments = '{"subject": '
    cases = {
        "a tool that fails": FIND,
        "an unknown tool": tool_call("call_4", "no_such_tool"),
        "broken JSON": broken,
    }
    for given, call in cases.items():
        result = result_of(call, refuse, given)
        require(has("error", result), f'For {given}, give an "error".')

    words = str(result_of(FIND, refuse, "a tool that fails")["error"])
    require("No answer." in words, "Failing tool: pass the error's own words on.")


def verify_run_tool(run_tool: Function) -> None:
    def result_of(call: ToolCall, approve: Mock, given: str) -> Any:
        return run(run_tool, call, approve, given=given)

    verify_rules(run_tool, result_of)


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
    hint_text=(
        "Ask before you run the function. "
        "Put everything inside one try, json.loads too."
    ),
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
    success=(
        "Nothing that a model asks for can now stop your program, "
        "or book a seat unasked."
    ),
)


# Exercise 3: the assistant


def verify_ask(ask: Function) -> None:
    with stand_ins(ask):
        verify_offer(names_around(ask))
        verify_whole_turn(ask)
        verify_results_are_kept_at_once(ask)
        verify_it_stops(ask)
    verify_rules(ask, partial(result_sent_by, ask))


def verify_offer(names: Json) -> None:
    try:
        verify_tools(names["TOOLS"])
    except (Mistake, Exception):
        message = "Your assistant needs its TOOLS. Pass exercise 1 first."
        raise Mistake(message) from None

    for tool in names["TOOLS"]:
        name = tool["function"]["name"]
        require(
            name in names["FUNCTIONS"],
            f"{name} is in TOOLS, so add it to FUNCTIONS too.",
        )


def verify_whole_turn(ask: Function) -> None:
    client, requests = scripted_client(asks_for(FIND, BOOK), says("Done."))
    messages = [dict(QUESTION)]
    allow = Mock(return_value=True)
    given = "two calls at once"
    run(ask, client, "scripted", messages, allow, given=given, returns=str)

    require(
        requests and requests[0].get("tools"), "Right tool: offer TOOLS to the model."
    )
    whole = ["user", "assistant", "tool", "tool", "assistant"]
    require(
        roles(messages) == whole,
        "Add the calls, each result and the answer to `messages`. After two calls and "
        f"an answer, its roles were {roles(messages)}, and should be {whole}.",
    )


def verify_results_are_kept_at_once(ask: Function) -> None:
    client, _ = scripted_client(asks_for(BOOK))
    messages = [dict(QUESTION)]
    with suppress(Mistake):  # The second request fails.
        run(ask, client, "scripted", messages, Mock(return_value=True))

    require(
        roles(messages) == ["user", "assistant", "tool"],
        "A request failed after a booking, and `messages` does not end with its "
        "result. Add it at once, or a retry books twice.",
    )


def verify_it_stops(ask: Function) -> None:
    client, requests = scripted_client(*[asks_for(FIND)] * 10)
    messages = [dict(QUESTION)]
    given = "a model that never stops calling"
    answer = run(ask, client, "scripted", messages, Mock(), max_steps=3, given=given)

    require(
        len(requests) == 3 and answer, "Always stops: give up after max_steps requests."
    )


def result_sent_by(ask: Function, call: ToolCall, approve: Mock, given: str) -> Any:
    """Have the model ask for one call, and give the result that `ask` sends back."""
    client, requests = scripted_client(asks_for(call), says("Done."))
    answer = run(ask, client, "scripted", [dict(QUESTION)], approve, given=given)
    require(len(requests) == 2, f"Given {given}, send its result to the model.")
    require(
        answer == "Done.", f"Return the model's last words. You returned {answer!r}."
    )

    try:
        return json.loads(requests[1]["messages"][-1]["content"])
    except ValueError:
        raise Mistake("A result is not JSON. Write it with json.dumps.") from None


def roles(messages: list[Any]) -> list[str]:
    """Give who spoke, apart from the system. A message may be a dict or the SDK's."""
    spoken = [dict(message)["role"] for message in messages]
    return [role for role in spoken if role not in ("system", "developer")]


exercise_3 = FileExercise(
    verify_ask,
    hint_text=(
        "Ask the model, and add its message. With no calls, return its content. "
        "Otherwise add one tool message for each call, with "
        "json.dumps(run_tool(call, approve)) as its content."
    ),
    solution_code="""
def ask(client, model, messages, approve, max_steps=5):
    for _ in range(max_steps):
        response = client.chat.completions.create(
            model=model, messages=messages, tools=TOOLS
        )
        message = response.choices[0].message
        messages.append(message)
        if not message.tool_calls:
            return message.content or ""
        for call in message.tool_calls:
            content = json.dumps(run_tool(call, approve), default=str)
            result = {"role": "tool", "tool_call_id": call.id, "content": content}
            messages.append(result)
    return "I could not finish that. Please ask in another way."
""",
    success=(
        "Right tool, no result, failing tool, approval, and it stops: the brief is met."
    ),
)

SOLUTIONS = {
    1: exercise_1.solution_code,
    2: exercise_2.solution_code,
    3: exercise_3.solution_code,
}


def worked_assistant() -> ModuleType:
    """Give the course's own finished assistant. It touches no file of the learner's."""
    return module_from(starter_with(SOLUTIONS), "<the worked assistant>")
