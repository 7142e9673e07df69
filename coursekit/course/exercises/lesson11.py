"""Lesson 11: scores, and how far to trust them."""

from copy import deepcopy
from typing import Any

from coursekit.course.exercise import Exercise, expect, require, run


def row(name: str, outcome: str) -> dict[str, Any]:
    return {"expected": [(name, {})] if name else [], "outcome": outcome}


def verify_score_by_tool(score_by_tool: Any) -> None:
    rows = [
        row("add", "right"),
        row("clock", "missed a call"),
        row("add", "wrong tool"),
    ]
    given, why = (
        "two rows for add and one for clock",
        "Divide by that tool's own number of rows.",
    )
    scores = run(score_by_tool, deepcopy(rows), given=given, returns=dict)
    require(
        scores.keys() == {"add", "clock"},
        f"The keys should be names, not {list(scores)}.",
    )
    expect(score_by_tool, rows, gives={"add": 0.5, "clock": 0.0}, given=given, why=why)
    expect(
        score_by_tool,
        [row("", "right")],
        gives={"no call": 1.0},
        given="a row with no call",
    )


exercise_1 = Exercise(
    verify_score_by_tool,
    hint_text='An empty row["expected"] is false. True counts as 1, so a share is sum / len.',
    solution_code="""
def score_by_tool(rows):
    marks = {}
    for row in rows:
        name = row["expected"][0][0] if row["expected"] else "no call"
        marks.setdefault(name, []).append(row["outcome"] == "right")
    return {name: sum(found) / len(found) for name, found in marks.items()}
""",
    success='Try score_by_tool(results["full"]). Each share rests on very few questions.',
)


def verify_better(better: Any) -> None:
    for wins, losses, p, verdict in [
        (1, 0, 1, "cannot tell"),
        (9, 1, 0.021, "first"),
        (0, 6, 0.031, "second"),
        (7, 1, 0.070, "cannot tell"),
        (0, 5, 0.062, "cannot tell"),
        (30, 15, 0.036, "first"),
        (30, 20, 0.203, "cannot tell"),
        (0, 0, 1, "cannot tell"),
    ]:
        first = [True] * wins + [False] * losses + [True, False] * 15
        second = [False] * wins + [True] * losses + [True, False] * 15
        given = f"{wins} against {losses}, and 30 ties"
        why = f"The sign test leaves out the ties and gives p = {p}. A winner needs p below 0.05."
        expect(better, first, second, gives=verdict, given=given, why=why)


BETTER = """
def better(first, second):
    pairs = list(zip(first, second, strict=True))
    wins, losses = pairs.count((True, False)), pairs.count((False, True))
    if wins == losses:
        return "cannot tell"
    return "first" if wins > losses else "second"
"""

exercise_2 = Exercise(
    verify_better,
    given=BETTER,
    hint_text="Change the `if`. For which values of sign_test(wins, losses) can you not tell?",
    solution_code=BETTER.replace("wins == losses", "sign_test(wins, losses) >= 0.05"),
    success='"Cannot tell" does not mean "the same". It means that you need more questions.',
)


def verify_split(split: Any) -> None:
    cases = list("abcdefghi")
    parts = run(split, cases)
    require(parts is not None, "split gave None. Did you forget `return`?")
    is_pair = isinstance(parts, tuple | list) and [type(part) for part in parts] == [
        list,
        list,
    ]
    require(is_pair, f"Return two lists, not {parts!r}.")
    tune, kept = parts
    require(
        tune != ["d", "h"], "The cases to tune on come first, and then those kept back."
    )
    require(cases == list("abcdefghi"), "You changed the list that you were given.")
    require(
        kept == ["d", "h"],
        f"From the cases a to i you kept back {kept}, and not d and h.",
    )
    require(not set(tune) & set(kept), "A case that is kept back must not be tuned on.")
    require(
        tune == list("abcefgi"),
        f"The cases to tune on are {tune}. They should be the rest.",
    )
    kept = run(split, list(range(1, 14)))[1]
    require(
        kept == [4, 8, 12],
        f"From the cases 1 to 13 you kept back {kept}, not 4, 8 and 12.",
    )


exercise_3 = Exercise(
    verify_split,
    hint_text="enumerate(cases, 1) numbers them from 1. Keep back those where number % 4 == 0.",
    solution_code="""
def split(cases):
    tune = [case for number, case in enumerate(cases, 1) if number % 4 != 0]
    return tune, cases[3::4]
""",
    success="QUESTIONS is sorted by tool, so every fourth case gives each tool its share.",
)
