"""Lesson 11: scores, and how far to trust them."""

from copy import deepcopy

from coursekit.course.exercise import Exercise, Mistake, expect, run
from coursekit.support.data import Function, Json


def row(name: str | None, outcome: str) -> Json:
    """Give a row as the lesson's `evaluate` does, for a call to this tool or none."""
    return {"expected": [(name, {})] if name else [], "outcome": outcome}


def verify_score_by_tool(score_by_tool: Function) -> None:
    rows = [
        row("add", "right"),
        row("clock", "missed a call"),
        row("add", "wrong tool"),
    ]
    given = "two rows for add and one for clock"
    scores = run(score_by_tool, deepcopy(rows), given=given, returns=dict)
    if scores.keys() != {"add", "clock"}:
        raise Mistake(f"The keys should be names, not {list(scores)}.")

    why = "Divide by that tool's own number of rows."
    expect(score_by_tool, rows, gives={"add": 0.5, "clock": 0.0}, given=given, why=why)

    rows = [row(None, "right")]
    expect(score_by_tool, rows, gives={"no call": 1.0}, given="a row with no call")


exercise_1 = Exercise(
    verify_score_by_tool,
    hint_text='An empty row["expected"] is false. True counts as 1, so a share is sum '
    "/ len.",
    solution_code="""
def score_by_tool(rows):
    marks = {}
    for row in rows:
        name = row["expected"][0][0] if row["expected"] else "no call"
        marks.setdefault(name, []).append(row["outcome"] == "right")
    return {name: sum(found) / len(found) for name, found in marks.items()}
""",
    success='Try score_by_tool(results["full"]). Each share rests on very few '
    "questions.",
)


def verify_better(better: Function) -> None:
    cases = [  # wins, losses, the sign test's p, and the verdict
        (1, 0, 1, "cannot tell"),
        (9, 1, 0.021, "first"),
        (0, 6, 0.031, "second"),
        (7, 1, 0.070, "cannot tell"),
        (0, 5, 0.062, "cannot tell"),
        (30, 15, 0.036, "first"),
        (30, 20, 0.203, "cannot tell"),
        (0, 0, 1, "cannot tell"),
    ]
    ties = [True, False] * 15

    for wins, losses, p, verdict in cases:
        first = [True] * wins + [False] * losses + ties
        second = [False] * wins + [True] * losses + ties
        given = f"{wins} against {losses}, and {len(ties)} ties"
        why = (
            f"The sign test leaves out the ties and gives p = {p}. "
            "A winner needs p below 0.05."
        )
        expect(better, first, second, gives=verdict, given=given, why=why)


BETTER = """
def better(first, second):
    pairs = list(zip(first, second, strict=True))
    wins = pairs.count((True, False))
    losses = pairs.count((False, True))
    if wins == losses:
        return "cannot tell"
    return "first" if wins > losses else "second"
"""

exercise_2 = Exercise(
    verify_better,
    given=BETTER,
    hint_text="Change the `if`. For which values of sign_test(wins, losses) can you "
    "not tell?",
    solution_code=BETTER.replace("wins == losses", "sign_test(wins, losses) >= 0.05"),
    success='"Cannot tell" does not mean "the same". It means that you need more '
    "questions.",
)


def is_two_lists(parts: object) -> bool:
    if not isinstance(parts, tuple | list) or len(parts) != 2:
        return False
    return all(isinstance(part, list) for part in parts)


def verify_split(split: Function) -> None:
    cases = list("abcdefghi")
    parts = run(split, cases)
    if parts is None:
        raise Mistake("split gave None. Did you forget `return`?")
    if not is_two_lists(parts):
        raise Mistake(f"Return two lists, not {parts!r}.")

    tune, kept = parts
    if tune == ["d", "h"]:
        raise Mistake("The cases to tune on come first, and then those kept back.")
    if cases != list("abcdefghi"):
        raise Mistake("You changed the list that you were given.")
    if kept != ["d", "h"]:
        raise Mistake(f"From the cases a to i you kept back {kept}, and not d and h.")
    if set(tune) & set(kept):
        raise Mistake("A case that is kept back must not be tuned on.")
    if tune != list("abcefgi"):
        raise Mistake(f"The cases to tune on are {tune}. They should be the rest.")

    _, kept = run(split, list(range(1, 14)))
    if kept != [4, 8, 12]:
        raise Mistake(f"From the cases 1 to 13 you kept back {kept}, not 4, 8 and 12.")


exercise_3 = Exercise(
    verify_split,
    hint_text="enumerate(cases, 1) numbers them from 1. Keep back those where number "
    "% 4 == 0.",
    solution_code="""
def split(cases):
    tune = [case for number, case in enumerate(cases, 1) if number % 4 != 0]
    return tune, cases[3::4]
""",
    success="QUESTIONS is sorted by tool, so every fourth case gives each tool its "
    "share.",
)
