"""Lesson 15: trying again, paying, and keeping a log."""

import json
from math import isclose
from numbers import Real
from typing import Any

from openai import APIStatusError
from openai.types import CompletionUsage

from coursekit.calling import Agent, Call, Reply, acts
from coursekit.course.exercise import Exercise, Mistake, require, run
from coursekit.course.scripted import asks_for, says, scripted_client, tool_call

BOOK, DONE = asks_for(tool_call("call_1", "book_seat")), says("Your seat is booked.")


@acts
def book_seat() -> str:
    """Book a seat."""
    return "Booked."


def try_script(
    ask_patiently: Any, script: list[Any], given: str
) -> tuple[Any, list[float]]:
    """What the answer returns, or the server's error that it lets through, and its waits."""
    client, requests = scripted_client(*script)
    agent = Agent(client, "scripted", [book_seat], approve=lambda call: True)
    waits: list[float] = []

    def wait(seconds: float) -> None:
        waits.append(seconds)
        require(
            len(waits) < 20,
            f"Given {given}, you never give up. Stop after three waits.",
        )

    try:
        outcome = run(ask_patiently, agent, "Book me a seat.", wait, given=given)
    except Mistake as mistake:
        outcome = mistake.__cause__
        if not isinstance(outcome, APIStatusError):
            raise
    require(
        requests, f"Given {given}, nothing was sent. Start with agent.ask(question)."
    )
    for request in requests[1:] if script[0] is BOOK else []:
        require(
            [message["role"] for message in request["messages"]]
            == ["user", "assistant", "tool"],
            f"Given {given}, you asked the question again, so the model could book again. "
            "Go on with the turn that stopped.",
        )
    return outcome, waits


def verify_ask_patiently(ask_patiently: Any) -> None:
    recoveries: list[tuple[list[Any], str]] = [
        ([BOOK, DONE], "no failure"),
        ([BOOK, 429, DONE], "a 429 after the booking"),
        ([429, DONE], "a 429 on the first request"),
        ([BOOK, 429, 429, 429, DONE], "three 429s after the booking"),
    ]
    for script, given in recoveries:
        reply, waits = try_script(ask_patiently, script, given)
        require(
            not isinstance(reply, APIStatusError),
            f"Given {given}, you gave up too soon.",
        )
        advice = (
            "Did you forget `return`?" if reply is None else "Return the agent's reply."
        )
        is_answer = isinstance(reply, Reply) and reply.text == DONE.content
        require(is_answer, f"Given {given}, ask_patiently gave {reply!r:.80}. {advice}")
        wanted = [1, 2, 4][: script.count(429)]
        require(
            waits == wanted,
            f"Given {given}, the waits were {waits}, and should be {wanted}.",
        )

    error, waits = try_script(ask_patiently, [401, DONE], "a 401")
    require(
        not waits,
        "You tried again after a 401. A wrong key stays wrong: catch only a 429.",
    )
    require(
        isinstance(error, APIStatusError), "Let a 401 reach the caller as an error."
    )
    error, waits = try_script(
        ask_patiently, [BOOK, 429, 429, 429, 429, DONE], "four 429s"
    )
    gave_up = isinstance(error, APIStatusError) and waits == [1, 2, 4]
    require(
        gave_up,
        "After three waits, give up: let the fourth 429 reach the caller at once.",
    )


exercise_1 = Exercise(
    verify_ask_patiently,
    given="""
def ask_patiently(agent, question, wait):
    for seconds in [1, 2, 4]:
        try:
            return agent.ask(question)
        except Exception:
            wait(seconds)
    return agent.ask(question)
""",
    hint_text="Only the first try is agent.ask(question). Every later one is agent.resume(). "
    "And which errors can a wait mend?",
    solution_code="""
def ask_patiently(agent, question, wait):
    for seconds in [1, 2, 4]:
        try:
            return agent.ask(question) if seconds == 1 else agent.resume()
        except RateLimitError:
            wait(seconds)
    return agent.resume()
""",
    success="The question is asked once, however often the request fails.",
)


def verify_cost(cost: Any) -> None:
    for details, cached, given in [
        ({"cached_tokens": 0}, 0, "none of them cached"),
        ({"cached_tokens": 2000}, 2000, "2,000 of them cached"),
        (None, 0, "prompt_tokens_details is None"),
        ({}, 0, "cached_tokens is None"),
    ]:
        for input_price, cached_price, output_price in [(3, 0.5, 10), (1, 0.25, 7)]:
            prices = {
                "input": input_price,
                "cached": cached_price,
                "output": output_price,
            }
            counts = {
                "prompt_tokens": 3000,
                "completion_tokens": 100,
                "total_tokens": 3100,
            }
            usage = CompletionUsage.model_validate(
                counts | {"prompt_tokens_details": details}
            )
            case = f"the prices {prices}, 100 output tokens and 3,000 input tokens ({given})"
            result = run(cost, usage, prices, given=case)
            advice = (
                "Did you forget `return`?" if result is None else "Return a number."
            )
            require(isinstance(result, Real), f"cost gave {result!r:.80}. {advice}")
            right = ((3000 - cached) * input_price + cached * cached_price) / 1e6
            right += 100 * output_price / 1e6
            why = "Each kind of token has its own price in `prices`. Do not round."
            if isclose(result, right * 1e6):
                why = "A price is for a million tokens."
            elif cached and isclose(result, right + cached * input_price / 1e6):
                why = "The cached tokens are part of prompt_tokens, so you paid for them twice."
            wrong = f"Given {case}, cost gave {result:g}, and it should give {right:g}. {why}"
            require(isclose(result, right), wrong)


exercise_2 = Exercise(
    verify_cost,
    hint_text="There are three kinds of token: cached, the rest of the input, and output. "
    "`details` can be None, and so can details.cached_tokens. Both mean 0.",
    solution_code="""
def cost(usage, prices):
    details = usage.prompt_tokens_details
    cached = (details.cached_tokens or 0) if details else 0
    fresh = usage.prompt_tokens - cached
    reading = fresh * prices["input"] + cached * prices["cached"]
    return (reading + usage.completion_tokens * prices["output"]) / 1_000_000
""",
    success="Add this up for each user, and you can stop at a budget before the bill comes.",
)


def verify_safe_line(safe_line: Any) -> None:
    private = {"to": "noah@example.com", "body": "Noah failed."}
    for name, arguments, result, ok, given in [
        (
            "send_email",
            private,
            {"sent": "noah@example.com"},
            True,
            "a call that worked",
        ),
        (
            "send_email",
            private,
            {"error": "Noah is away."},
            False,
            "a call that failed",
        ),
        (
            "search",
            {"query": "Noah"},
            "No error was found.",
            True,
            'a text with the word "error"',
        ),
        ("count_seats", {}, 0, True, "the result 0"),
        (
            'a"\nb',
            {},
            {"error": "No such tool."},
            False,
            "a name with a quote and a line break",
        ),
    ]:
        call = Call(f"call_{len(given)}", name, dict(arguments), result)
        line = run(safe_line, call, given=given, returns=str)
        require(
            "noah" not in line.lower(),
            f"Given {given}, the line holds a private value.",
        )
        require(
            "\n" not in line.strip(), f"Given {given}, the text has more than one line."
        )
        try:
            entry = json.loads(line)
        except ValueError:
            entry = None
        require(
            isinstance(entry, dict),
            f"{line} is not a JSON object. Use json.dumps on a dict.",
        )
        for key, value in {"id": call.id, "tool": name, "ok": ok}.items():
            wrong = f'Given {given}, "{key}" is {entry.get(key)!r}, and it should be {value!r}.'
            require(entry.get(key) == value, wrong)
        names = entry.get("arguments")
        are_right = isinstance(names, list) and sorted(names) == sorted(arguments)
        require(
            are_right,
            f'Given {given}, "arguments" should be the list {list(arguments)}.',
        )


exercise_3 = Exercise(
    verify_safe_line,
    given="""
def safe_line(call):
    return json.dumps({"id": call.id, "tool": call.name, "arguments": call.arguments})
""",
    hint_text="list(call.arguments) gives the names. A result can be any value, so ask whether "
    'it is a dict before you look for "error" in it.',
    solution_code="""
def safe_line(call):
    failed = isinstance(call.result, dict) and "error" in call.result
    entry = {"id": call.id, "tool": call.name, "arguments": list(call.arguments)}
    return json.dumps(entry | {"ok": not failed})
""",
    success="You can now count each tool's failures, and the log holds no argument's value.",
)
