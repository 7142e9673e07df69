"""Lesson 08: shortening a conversation without breaking it."""

from copy import deepcopy
from typing import Any

from coursekit.course.exercise import Exercise, expect, require, run
from coursekit.course.exercises.turns import turn

SYSTEM = {"role": "system", "content": "Be brief."}


def verify_orphans(orphans: Any) -> None:
    question, calls, first, second, answer = turn("search", "add")
    for messages, found, given in [
        ([question, calls, first, second, answer], [], "a whole turn with two calls"),
        ([second, answer], ["call_add"], "a list that starts with a result"),
        (
            [first, second, *turn("clock")],
            ["call_search", "call_add"],
            "two orphans, then a turn",
        ),
        (
            [*turn("clock"), question, first],
            ["call_search"],
            "a turn, and later an orphan",
        ),
        (
            [first, calls, second],
            ["call_search"],
            "a result whose call comes later, not earlier",
        ),
    ]:
        expect(orphans, deepcopy(messages), gives=found, given=given)


exercise_1 = Exercise(
    verify_orphans,
    hint_text='The first blank is a set of ids from message.get("tool_calls") or []. The second '
    'asks two things: is the role "tool", and is its id missing from `called`?',
    solution_code="""
def orphans(messages):
    called, found = set(), []
    for message in messages:
        called |= {call["id"] for call in message.get("tool_calls") or []}
        if message["role"] == "tool" and message["tool_call_id"] not in called:
            found.append(message["tool_call_id"])
    return found
""",
    success="The server makes the same check. orphans(last_twenty) gives the id that it named.",
)


def verify_keep_turns(keep_turns: Any) -> None:
    old, new = turn("search"), turn("add", "clock")
    for messages, count, expected, given in [
        ([SYSTEM, *old, *new], 1, [SYSTEM, *new], "a system message and two turns"),
        ([*old, *new], 1, new, "two turns and no system message"),
        ([*old, *new], 2, [*old, *new], "two turns and no system message"),
        ([SYSTEM, *old], 3, [SYSTEM, *old], "a system message and one turn"),
    ]:
        given = f"{given}, with count={count}"
        kept = run(keep_turns, deepcopy(messages), count, given=given, returns=list)
        is_flat = all(isinstance(message, dict) for message in kept)
        require(
            is_flat, f"Given {given}, your list holds something that is not a message."
        )
        roles, right = ([message["role"] for message in ms] for ms in (kept, expected))
        require(
            roles == right, f"Given {given}, you kept {roles}. It should be {right}."
        )
        require(kept == expected, f"Given {given}, keep the last turns, unchanged.")


KEEP_TURNS = """
def keep_turns(messages, count):
    system = messages[:1]
    turns = split_turns([message for message in messages if message["role"] != "system"])
    return system + [message for turn in turns[-count:] for message in turn]
"""

exercise_2 = Exercise(
    verify_keep_turns,
    given=KEEP_TURNS,
    hint_text="The first line takes the first message, whatever its role.",
    solution_code=KEEP_TURNS.replace(
        "messages[:1]",
        '[message for message in messages if message["role"] == "system"]',
    ),
    success="Choose messages by their role, not by their place.",
)


def verify_shrink(shrink_old_results: Any) -> None:
    def asked(question: str, *names: str) -> list[Any]:
        return [{"role": "user", "content": question}, *turn(*names)[1:]]

    first, second, last = (
        asked("Who?", "search"),
        asked("Sum?", "add"),
        asked("When?", "a", "b"),
    )
    for old, present, given in [
        (first, last[:-1], "an old turn, and one that waits for its answer"),
        ([], last[:-1], "only one turn"),
        (first + second, last, "three whole turns"),
        (first, last[:1], "an old turn and a new question"),
        (first, first, "the same question twice (list.index finds the first)"),
    ]:
        before = [SYSTEM, *old, *present]
        messages = [deepcopy(message) for message in before]
        after = run(shrink_old_results, messages, given=given, returns=list)
        require(
            messages == before,
            "You changed what you were given. Copy a dict to change it.",
        )
        require(
            len(after) == len(before), "Keep every message: a call needs its result."
        )
        for position, (was, now) in enumerate(zip(before, after, strict=True)):
            is_result, is_old = was["role"] == "tool", position <= len(old)
            right = was | {"content": "(removed)"} if is_result and is_old else was
            why = (
                "The model needs the present turn's results."
                if is_result and not is_old
                else ""
            )
            require(
                now == right,
                f"Given {given}, the message {now} should be {right}. {why}",
            )


exercise_3 = Exercise(
    verify_shrink,
    hint_text='Find the position of the last "user" message. {**message, "content": "(removed)"} '
    "is a changed copy of a message.",
    solution_code="""
def shrink_old_results(messages):
    last_question = max(i for i, message in enumerate(messages) if message["role"] == "user")
    return [
        {**message, "content": "(removed)"}
        if message["role"] == "tool" and i < last_question
        else message
        for i, message in enumerate(messages)
    ]
""",
    success="The conversation is much shorter, and every call still has its result.",
)
