"""Memory is the message list. It also tells where a turn stands."""

from itertools import islice, takewhile

from .quirks import as_dict
from .schema import Json

INTERRUPTED = "Interrupted while it ran. It may have taken effect: check before you call it again."


def trim(messages: list[Json], max_messages: int, min_turns: int = 1) -> list[Json]:
    """The system message and the latest whole turns that fit, or else the last `min_turns`."""
    opening = takewhile(lambda message: as_dict(message)["role"] != "user", messages)
    system = [m for m in opening if as_dict(m)["role"] in ("system", "developer")]
    starts = (
        n
        for n in reversed(range(len(messages)))
        if as_dict(messages[n])["role"] == "user"
    )
    if len(messages) <= max_messages or not (
        needed := list(islice(starts, max(min_turns, 1)))
    ):
        return list(messages)
    fitting = takewhile(
        lambda start: len(system) + len(messages) - start <= max_messages, starts
    )
    return system + messages[min([*needed, *fitting]) :]


def this_turn(messages: list[Json]) -> list[Json]:
    return [*takewhile(lambda message: message["role"] != "user", reversed(messages))][
        ::-1
    ]


def unanswered(messages: list[Json]) -> list[Json]:
    """The calls of the last reply that have no result yet."""
    answered = set()
    for message in reversed(messages):
        if message["role"] != "tool":
            return [
                call
                for call in message.get("tool_calls") or []
                if call["id"] not in answered
            ]
        answered.add(message["tool_call_id"])
    return []


def progress(messages: list[Json]) -> str:
    """How the present turn's calls ended, such as "search (error), send_email (done)"."""
    turn, endings = this_turn(messages), []
    names = {
        c["id"]: c["function"]["name"] for m in turn for c in m.get("tool_calls") or []
    }
    for result in (message for message in turn if message["role"] == "tool"):
        ending = "error" if result["content"].startswith('{"error"') else "done"
        ending = "interrupted" if INTERRUPTED in result["content"] else ending
        endings.append(f"{names[result['tool_call_id']]} ({ending})")
    return ", ".join(endings)
