"""Lesson 15: trying again, paying, and keeping a log."""

import json
from copy import deepcopy
from math import isclose
from numbers import Real

from openai import APIStatusError
from openai.types import CompletionUsage
from openai.types.chat import ChatCompletionMessage

from coursekit.calling import Agent, Call, Reply, acts
from coursekit.course.exercise import Exercise, Mistake, run
from coursekit.course.scripted import asks_for, says, scripted_client, tool_call
from coursekit.support.data import Function, Json

BOOK = asks_for(tool_call("call_1", "book_seat"))
DONE = says("Your seat is booked.")
Script = list[ChatCompletionMessage | int]  # A number is a failure's status.


@acts
def book_seat() -> str:
    """Book a seat."""
    return "Booked."


def try_script(
    ask_patiently: Function, script: Script, given: str
) -> tuple[object, list[float]]:
    """Give what the answer returns or the error that it lets through, and its waits."""
    client, requests = scripted_client(*script)
    agent = Agent(client, "scripted", [book_seat], approve=lambda call: True)
    waits: list[float] = []

    def wait(seconds: float) -> None:
        waits.append(seconds)
        if len(waits) >= 20:
            raise Mistake(f"Given {given}, you never give up. Stop after three waits.")

    try:
        outcome = run(ask_patiently, agent, "Book me a seat.", wait, given=given)
    except Mistake as mistake:
        outcome = mistake.__cause__
        if not isinstance(outcome, APIStatusError):
            raise

    if not requests:
        raise Mistake(
            f"Given {given}, nothing was sent. Start with agent.ask(question)."
        )
    if script[0] is BOOK and not all(resumes(request) for request in requests[1:]):
        raise Mistake(
            f"Given {given}, you asked the question again, so the model could book "
            "again. Go on with the turn that stopped."
        )
    return outcome, waits


def resumes(request: Json) -> bool:
    """Whether a request holds the question, the call, its result and nothing more."""
    roles = [message["role"] for message in request["messages"]]
    return roles == ["user", "assistant", "tool"]


def require_recovery(ask_patiently: Function, script: Script, given: str) -> None:
    reply, waits = try_script(ask_patiently, script, given)
    if isinstance(reply, APIStatusError):
        raise Mistake(f"Given {given}, you gave up too soon.")

    gave = f"Given {given}, ask_patiently gave {reply!r:.80}."
    if reply is None:
        raise Mistake(f"{gave} Did you forget `return`?")
    if not isinstance(reply, Reply) or reply.text != DONE.content:
        raise Mistake(f"{gave} Return the agent's reply.")

    wanted = [1, 2, 4][: script.count(429)]
    if waits != wanted:
        raise Mistake(f"Given {given}, the waits were {waits}, and should be {wanted}.")


def verify_ask_patiently(ask_patiently: Function) -> None:
    recoveries: dict[str, Script] = {
        "no failure": [BOOK, DONE],
        "a 429 after the booking": [BOOK, 429, DONE],
        "a 429 on the first request": [429, DONE],
        "three 429s after the booking": [BOOK, 429, 429, 429, DONE],
    }
    for given, script in recoveries.items():
        require_recovery(ask_patiently, script, given)

    error, waits = try_script(ask_patiently, [401, DONE], "a 401")
    if waits:
        raise Mistake(
            "You tried again after a 401. A wrong key stays wrong: catch only a 429."
        )
    if not isinstance(error, APIStatusError):
        raise Mistake("Let a 401 reach the caller as an error.")

    script = [BOOK, 429, 429, 429, 429, DONE]
    error, waits = try_script(ask_patiently, script, "four 429s")
    if not isinstance(error, APIStatusError) or waits != [1, 2, 4]:
        raise Mistake(
            "After three waits, give up: let the fourth 429 reach the caller at once."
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
    hint_text="Only the first try is agent.ask(question). Every later one is "
    "agent.resume(). And which errors can a wait mend?",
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


def require_cost(cost: Function, prices: Json, details: Json | None, note: str) -> None:
    counts = {"prompt_tokens": 3000, "completion_tokens": 100, "total_tokens": 3100}
    usage = CompletionUsage.model_validate({**counts, "prompt_tokens_details": details})
    given = f"the prices {prices}, 100 output tokens and 3,000 input tokens ({note})"

    result = run(cost, usage, dict(prices), given=given)
    if result is None:
        raise Mistake("cost gave None. Did you forget `return`?")
    if not isinstance(result, Real):
        raise Mistake(f"cost gave {result!r:.80}. Return a number.")

    cached = (details or {}).get("cached_tokens", 0)
    reading = (3000 - cached) * prices["input"] + cached * prices["cached"]
    right = (reading + 100 * prices["output"]) / 1e6
    if isclose(result, right):
        return

    why = "Each kind of token has its own price in `prices`. Do not round."
    if isclose(result, right * 1e6):
        why = "A price is for a million tokens."
    elif isclose(result, right + cached * prices["input"] / 1e6):
        why = "The cached tokens are part of prompt_tokens, so you paid for them twice."
    gave = f"cost gave {float(result):g}, and it should give {right:g}"
    raise Mistake(f"Given {given}, {gave}. {why}")


def verify_cost(cost: Function) -> None:
    price_lists = [
        {"input": 3, "cached": 0.5, "output": 10},
        {"input": 1, "cached": 0.25, "output": 7},
    ]
    caches: dict[str, Json | None] = {
        "none of them cached": {"cached_tokens": 0},
        "2,000 of them cached": {"cached_tokens": 2000},
        "prompt_tokens_details is None": None,
        "cached_tokens is None": {},
    }
    for note, details in caches.items():
        for prices in price_lists:
            require_cost(cost, prices, details, note)


exercise_2 = Exercise(
    verify_cost,
    hint_text="There are three kinds of token: cached, the rest of the input, and "
    "output. `details` can be None, and so can details.cached_tokens. Both mean 0.",
    solution_code="""
def cost(usage, prices):
    details = usage.prompt_tokens_details
    cached = (details.cached_tokens or 0) if details else 0
    fresh = usage.prompt_tokens - cached
    reading = fresh * prices["input"] + cached * prices["cached"]
    return (reading + usage.completion_tokens * prices["output"]) / 1_000_000
""",
    success="Add this up for each user, and you can stop at a budget before the bill "
    "comes.",
)


def require_line(safe_line: Function, call: Call, given: str, *, ok: bool) -> None:
    line = run(safe_line, deepcopy(call), given=given, returns=str)
    if "noah" in line.lower():
        raise Mistake(f"Given {given}, the line holds a private value.")
    if "\n" in line.strip():
        raise Mistake(f"Given {given}, the text has more than one line.")

    try:
        entry = json.loads(line)
    except ValueError:
        entry = None
    if not isinstance(entry, dict):
        raise Mistake(f"{line} is not a JSON object. Use json.dumps on a dict.")

    for key, right in {"id": call.id, "tool": call.name, "ok": ok}.items():
        found = entry.get(key)
        if found != right:
            raise Mistake(
                f'Given {given}, "{key}" is {found!r}, and it should be {right!r}.'
            )

    names = list(call.arguments)
    logged = entry.get("arguments")
    if not isinstance(logged, list) or sorted(logged) != sorted(names):
        raise Mistake(f'Given {given}, "arguments" should be the list {names}.')


def verify_safe_line(safe_line: Function) -> None:
    email = {"to": "noah@example.com", "body": "Noah failed."}

    call = Call("call_1", "send_email", email, {"sent": "noah@example.com"})
    require_line(safe_line, call, "a call that worked", ok=True)

    call = Call("call_2", "send_email", email, {"error": "Noah is away."})
    require_line(safe_line, call, "a call that failed", ok=False)

    call = Call("call_3", "search", {"query": "Noah"}, "No error was found.")
    require_line(safe_line, call, 'a text with the word "error"', ok=True)

    call = Call("call_4", "count_seats", {}, 0)
    require_line(safe_line, call, "the result 0", ok=True)

    call = Call("call_5", 'a"\nb', {}, {"error": "No such tool."})
    require_line(safe_line, call, "a name with a quote and a line break", ok=False)


exercise_3 = Exercise(
    verify_safe_line,
    given="""
def safe_line(call):
    return json.dumps({"id": call.id, "tool": call.name, "arguments": call.arguments})
""",
    hint_text="list(call.arguments) gives the names. A result can be any value, so "
    'ask whether it is a dict before you look for "error" in it.',
    solution_code="""
def safe_line(call):
    failed = isinstance(call.result, dict) and "error" in call.result
    entry = {"id": call.id, "tool": call.name, "arguments": list(call.arguments)}
    return json.dumps(entry | {"ok": not failed})
""",
    success="You can now count each tool's failures, and the log holds no argument's "
    "value.",
)
