"""Memory is the message list. It also tells where a turn stands."""

from itertools import takewhile
from typing import Any

from .schema import Json


def trim(messages: list[Json], max_messages: int, min_turns: int = 1) -> list[Json]:
    """The system message and the latest whole turns that fit, or else the last `min_turns`.

    A turn runs from one question to the next, so a call never parts from its result.
    """
    if len(messages) <= max_messages:
        return list(messages)
    opening = takewhile(lambda message: role(message) != "user", messages)
    system = [message for message in opening if role(message) in ("system", "developer")]
    starts = (i for i in reversed(range(len(messages))) if role(messages[i]) == "user")
    kept = None
    for turns, start in enumerate(starts, 1):  # From the end, so that old turns cost no time.
        if turns > min_turns and len(system) + len(messages) - start > max_messages:
            break
        kept = start
    return list(messages) if kept is None else system + messages[kept:]


def role(message: Any) -> str:
    return str(message["role"] if isinstance(message, dict) else message.role)


def unanswered(messages: list[Json]) -> list[Json]:
    """The calls of the last reply that have no result yet."""
    answered = set()
    for message in reversed(messages):
        if message["role"] != "tool":
            return [call for call in message.get("tool_calls") or [] if call["id"] not in answered]
        answered.add(message["tool_call_id"])
    return []


def progress(messages: list[Json]) -> str:
    """The present turn's calls and how they ended, in words."""
    turn = list(takewhile(lambda message: message["role"] != "user", reversed(messages)))[::-1]
    names = {c["id"]: c["function"]["name"] for m in turn for c in m.get("tool_calls") or []}
    failed = {
        m["tool_call_id"]: '{"error"' in m["content"][:8] for m in turn if m["role"] == "tool"
    }
    return ", ".join(f"{names[id]} ({'error' if failed[id] else 'done'})" for id in failed)
