"""Memory is the message list. `trim` is lesson 08's `my_trim`, grown up.

The list also tells where a turn stands, so an agent can go on from a saved copy of it.
"""

import json
from collections.abc import Iterator

from coursekit.support import quirks
from coursekit.support.data import Json
from coursekit.support.sdk import role_of

SYSTEM_ROLES = ("system", "developer")  # OpenAI has two names for the same role.

# What the model reads as the result of a call that has no result of its own.
INTERRUPTED = (
    "Interrupted while it ran. "
    "It may have taken effect: check before you call it again."
)
MOVED_ON = (
    "Not done. The user asked something else instead, so nothing was sent or changed."
)


def trim(messages: list[Json], max_messages: int, min_turns: int = 1) -> list[Json]:
    """Give the system message and as many of the latest whole turns as fit.

    The last `min_turns` turns stay, even if they do not fit.
    """
    if len(messages) <= max_messages:
        return list(messages)

    system = system_messages(messages)
    size = len(system)
    turns: list[list[Json]] = []
    # Lesson 08 dropped the oldest turns. Keeping the newest gives the same result,
    # and never has to look at the rest of a long conversation.
    for turn in newest_turns(messages):
        size += len(turn)
        if size > max_messages and len(turns) >= max(min_turns, 1):
            break
        turns.append(turn)

    if not turns:
        return list(messages)
    return system + [message for turn in reversed(turns) for message in turn]


def system_messages(messages: list[Json]) -> list[Json]:
    """Give the system messages that stand before the first question."""
    system = []
    for message in messages:
        if role_of(message) == "user":
            break
        if role_of(message) in SYSTEM_ROLES:
            system.append(message)
    return system


def newest_turns(messages: list[Json]) -> Iterator[list[Json]]:
    """Give each turn, the newest first. As in lesson 08, a question starts one."""
    end = len(messages)
    for start in reversed(range(len(messages))):
        if role_of(messages[start]) == "user":
            yield messages[start:end]
            end = start


def latest_turns(messages: list[Json], max_messages: int) -> list[Json]:
    """Give the turns that an agent sends.

    The last two are always sent, so that "and in Lima?" has the question before it.
    """
    # Some models, such as Claude, send their reasoning with a signature that covers all
    # the messages before it. Dropping one of those would break the signature. So once
    # this turn has such reasoning, we raise the limit as the turn grows...
    turn = this_turn(messages)
    limit = max_messages + quirks.count_since_signed_thinking(turn)
    recent = trim(messages, limit, min_turns=2)

    # ...and if anything was dropped, we leave the reasoning out of the earlier turns.
    if len(recent) < len(messages):
        earlier = recent[: len(recent) - len(turn)]
        recent = quirks.without_signed_thinking(earlier) + turn

    return recent


def this_turn(messages: list[Json]) -> list[Json]:
    """Give the messages after the last question: the model's, and the results."""
    turn = []
    for message in reversed(messages):
        if message["role"] == "user":
            break
        turn.append(message)
    turn.reverse()
    return turn


def unanswered(messages: list[Json]) -> list[Json]:
    """Give the calls of the model's last message that have no result yet."""
    answered_ids = set()
    for message in reversed(messages):
        if message["role"] == "tool":
            answered_ids.add(message["tool_call_id"])
        else:
            calls = message.get("tool_calls") or []
            return [call for call in calls if call["id"] not in answered_ids]
    return []


def no_result(tool_call: Json, reason: str) -> Json:
    """Give the message that tells the model why a call has no result."""
    content = json.dumps({"error": reason})
    return {"role": "tool", "tool_call_id": tool_call["id"], "content": content}


def is_finished(messages: list[Json]) -> bool:
    """Tell whether nothing is left to do: no call to run, and nothing to answer."""
    if not messages:
        return True
    if unanswered(messages):
        return False
    return messages[-1]["role"] not in ("user", "tool")


def call_ids(messages: list[Json]) -> Iterator[str]:
    """Give the id of each call that has a result."""
    for message in messages:
        if "tool_call_id" in message:
            yield message["tool_call_id"]


def progress(messages: list[Json]) -> str:
    """Say how this turn's calls ended, as in "search (error), send_email (done)"."""
    names = {}
    endings = []
    for message in this_turn(messages):
        for call in message.get("tool_calls") or []:
            names[call["id"]] = quirks.name_of_call(call)
        if message["role"] == "tool":
            name = names.get(message["tool_call_id"], "a call")
            endings.append(f"{name} ({ending_of(message)})")
    return ", ".join(endings)


def ending_of(result: Json) -> str:
    """Give "interrupted", "error" or "done" for a message with a call's result."""
    content = quirks.text_of(result["content"])
    if INTERRUPTED in content:
        return "interrupted"
    if content.startswith('{"error"'):
        return "error"
    return "done"
