"""Memory is the message list. It also tells where a turn stands."""

from itertools import takewhile

from .quirks import as_dict
from .schema import Json


def trim(messages: list[Json], max_messages: int, min_turns: int = 1) -> list[Json]:
    """The system message and the latest whole turns that fit, or else the last `min_turns`.

    A turn runs from one question to the next, so a call never parts from its result.
    """
    roles = [as_dict(message)["role"] for message in messages]
    starts = [i for i, role in enumerate(roles) if role == "user"]
    if len(messages) <= max_messages or not starts:
        return list(messages)
    system = [messages[i] for i in range(starts[0]) if roles[i] in ("system", "developer")]
    fitting = [i for i in starts if len(system) + len(messages) - i <= max_messages]
    return system + messages[min(fitting + starts[-min_turns:]) :]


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
