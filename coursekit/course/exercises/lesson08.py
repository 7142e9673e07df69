"""Lesson 08: shortening a conversation without breaking it."""

from copy import deepcopy

from coursekit.course.exercise import Exercise, Mistake, expect, run
from coursekit.course.exercises.turns import turn
from coursekit.support.data import Function, Json

SYSTEM = {"role": "system", "content": "Be brief."}


def verify_orphans(orphans: Function) -> None:
    def finds(ids: list[str], messages: list[Json], given: str) -> None:
        expect(orphans, deepcopy(messages), gives=ids, given=given)

    question, calls, first, second, answer = turn("search", "add")
    finds([], [question, calls, first, second, answer], "a whole turn with two calls")
    finds(["call_add"], [second, answer], "a list that starts with a result")

    clock = turn("clock")
    both = ["call_search", "call_add"]
    finds(both, [first, second, *clock], "two orphans, then a turn")
    finds(["call_search"], [*clock, question, first], "a turn, and later an orphan")

    given = "a result whose call comes later, not earlier"
    finds(["call_search"], [first, calls, second], given)


exercise_1 = Exercise(
    verify_orphans,
    hint_text='The first blank is a set of ids from message.get("tool_calls") or []. '
    'The second asks two things: is the role "tool", and is its id missing from '
    "`called`?",
    solution_code="""
def orphans(messages):
    called = set()
    found = []
    for message in messages:
        called |= {call["id"] for call in message.get("tool_calls") or []}
        if message["role"] == "tool" and message["tool_call_id"] not in called:
            found.append(message["tool_call_id"])
    return found
""",
    success="The server makes the same check. orphans(last_twenty) gives the id that "
    "it named.",
)


def roles_of(messages: list[Json]) -> list[str]:
    return [message["role"] for message in messages]


def verify_keep_turns(keep_turns: Function) -> None:
    old = turn("search")
    new = turn("add", "clock")
    cases = [
        ([SYSTEM, *old, *new], 1, [SYSTEM, *new], "a system message and two turns"),
        ([*old, *new], 1, new, "two turns and no system message"),
        ([*old, *new], 2, [*old, *new], "two turns and no system message"),
        ([SYSTEM, *old], 3, [SYSTEM, *old], "a system message and one turn"),
    ]

    for messages, count, expected, about in cases:
        given = f"{about}, with count={count}"
        kept = run(keep_turns, deepcopy(messages), count, given=given, returns=list)
        if not all(isinstance(message, dict) for message in kept):
            raise Mistake(
                f"Given {given}, your list holds something that is not a message."
            )

        roles = roles_of(kept)
        right = roles_of(expected)
        if roles != right:
            raise Mistake(f"Given {given}, you kept {roles}. It should be {right}.")
        if kept != expected:
            raise Mistake(f"Given {given}, keep the last turns, unchanged.")


KEEP_TURNS = """
def keep_turns(messages, count):
    system = messages[:1]
    rest = [message for message in messages if message["role"] != "system"]
    turns = split_turns(rest)
    return system + [message for turn in turns[-count:] for message in turn]
"""

exercise_2 = Exercise(
    verify_keep_turns,
    given=KEEP_TURNS,
    hint_text="The first line takes the first message, whatever its role.",
    solution_code="""
def keep_turns(messages, count):
    system = [message for message in messages if message["role"] == "system"]
    rest = [message for message in messages if message["role"] != "system"]
    turns = split_turns(rest)
    return system + [message for turn in turns[-count:] for message in turn]
""",
    success="Choose messages by their role, not by their place.",
)


def asked(question: str, *names: str) -> list[Json]:
    """Give a whole turn that starts with this question, and calls these tools."""
    return [{"role": "user", "content": question}, *turn(*names)[1:]]


def require_shrunk(
    shrink_old_results: Function, old: list[Json], present: list[Json], given: str
) -> None:
    before = [SYSTEM, *old, *present]
    messages = [deepcopy(message) for message in before]
    after = run(shrink_old_results, messages, given=given, returns=list)
    if messages != before:
        raise Mistake("You changed what you were given. Copy a dict to change it.")
    if len(after) != len(before):
        raise Mistake("Keep every message: a call needs its result.")

    for position, (was, now) in enumerate(zip(before, after, strict=True)):
        right = was
        why = ""
        if was["role"] == "tool" and position <= len(old):
            right = {**was, "content": "(removed)"}
        elif was["role"] == "tool":
            why = "The model needs the present turn's results."
        if now != right:
            raise Mistake(f"Given {given}, the message {now} should be {right}. {why}")


def verify_shrink(shrink_old_results: Function) -> None:
    first = asked("Who?", "search")
    second = asked("Sum?", "add")
    last = asked("When?", "a", "b")
    cases = [
        (first, last[:-1], "an old turn, and one that waits for its answer"),
        ([], last[:-1], "only one turn"),
        (first + second, last, "three whole turns"),
        (first, last[:1], "an old turn and a new question"),
        (first, first, "the same question twice (list.index finds the first)"),
    ]
    for old, present, given in cases:
        require_shrunk(shrink_old_results, old, present, given)


exercise_3 = Exercise(
    verify_shrink,
    hint_text='Find the position of the last "user" message. {**message, "content": '
    '"(removed)"} is a changed copy of a message.',
    solution_code="""
def shrink_old_results(messages):
    questions = [i for i, message in enumerate(messages) if message["role"] == "user"]
    last_question = questions[-1]
    shrunk = []
    for i, message in enumerate(messages):
        if message["role"] == "tool" and i < last_question:
            message = {**message, "content": "(removed)"}
        shrunk.append(message)
    return shrunk
""",
    success="The conversation is much shorter, and every call still has its result.",
)
