"""Memory is the message list. It also tells where a turn stands."""

from itertools import islice, takewhile
from typing import Any

from .schema import Json

INTERRUPTED = "Interrupted while it ran. It may have taken effect: check before you call it again."


def trim(messages: list[Json], max_messages: int, min_turns: int = 1) -> list[Json]:
    """The system message and the latest whole turns that fit, or else the last `min_turns`.

    A turn runs from one question to the next, so a call never parts from its result.
    """
    if len(messages) <= max_messages:
        return list(messages)
    opening = takewhile(lambda message: role(message) != "user", messages)
    system = [message for message in opening if role(message) in ("system", "developer")]
    start = len(messages) + len(system) - max_messages  # The messages from here on would fit.
    while start < len(messages) and role(messages[start]) != "user":
        start += 1
    questions = (i for i in reversed(range(len(messages))) if role(messages[i]) == "user")
    if not (latest := list(islice(questions, max(min_turns, 1)))):
        return list(messages)
    return system + messages[min(start, *latest) :]


def role(message: Any) -> str:
    return str(message["role"] if isinstance(message, dict) else message.role)


def this_turn(messages: list[Json]) -> list[Json]:
    """The messages after the last question."""
    return [*takewhile(lambda message: message["role"] != "user", reversed(messages))][::-1]


def unanswered(messages: list[Json]) -> list[Json]:
    """The calls of the last reply that have no result yet."""
    answered = set()
    for message in reversed(messages):
        if message["role"] != "tool":
            return [call for call in message.get("tool_calls") or [] if call["id"] not in answered]
        answered.add(message["tool_call_id"])
    return []


def progress(messages: list[Json]) -> str:
    """How the present turn's calls ended, such as "search (error), send_email (done)"."""
    names, endings = {}, []
    for message in this_turn(messages):
        for call in message.get("tool_calls") or []:
            names[call["id"]] = call["function"]["name"]
        if message["role"] == "tool":
            ending = "error" if message["content"].startswith('{"error"') else "done"
            ending = "interrupted" if INTERRUPTED in message["content"] else ending
            endings.append(f"{names[message['tool_call_id']]} ({ending})")
    return ", ".join(endings)
