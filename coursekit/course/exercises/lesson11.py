"""Lesson 11: scores, and how far to trust them."""

from typing import Any

from coursekit.course.exercise import Exercise, expect, require, run


def row(name: str, outcome: str) -> dict[str, Any]:
    return {"expected": [(name, {})] if name else [], "outcome": outcome}


def verify_score_by_tool(score_by_tool: Any) -> None:
    rows = [row("add", "right"), row("clock", "missed a call"), row("add", "wrong tool")]
    scores = {"add": 0.5, "clock": 0.0}
    expect(score_by_tool, rows, gives=scores, given="two rows for add and one for clock")
    expect(score_by_tool, [row("", "right")], gives={"no call": 1.0}, given="a row with no call")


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
    for wins, losses, verdict in [
        (1, 0, "cannot tell"),
        (9, 1, "first"),
        (0, 7, "second"),
        (12, 7, "cannot tell"),
        (0, 0, "cannot tell"),
    ]:
        first = [True] * wins + [False] * losses + [True] * 30
        second = [False] * wins + [True] * losses + [True] * 30
        given = f"{wins} wins, {losses} losses and 30 ties"
        expect(better, first, second, gives=verdict, given=given)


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
    hint_text="Before the last line, take interval(wins, wins + losses). Does it hold 0.5?",
    solution_code=BETTER.replace(
        '    return "first"',
        """    low, high = interval(wins, wins + losses)
    if low < 0.5 < high:
        return "cannot tell"
    return "first\"""",
    ),
    success='"Cannot tell" does not mean "the same". It means that you need more questions.',
)


def verify_split(split: Any) -> None:
    cases = list("abcdefghi")
    parts = run(split, cases)
    require(parts is not None, "split gave None. Did you forget `return`?")
    is_pair = isinstance(parts, tuple | list) and [type(part) for part in parts] == [list, list]
    require(is_pair, f"Return two lists, not {parts!r}.")
    tune, kept = parts
    require(tune != ["d", "h"], "The cases to tune on come first, and then those kept back.")
    require(cases == list("abcdefghi"), "You changed the list that you were given.")
    require(kept == ["d", "h"], f"From the cases a to i you kept back {kept}, and not d and h.")
    require(not set(tune) & set(kept), "A case that is kept back must not be tuned on.")
    require(tune == list("abcefgi"), f"The cases to tune on are {tune}. They should be the rest.")


exercise_3 = Exercise(
    verify_split,
    hint_text="enumerate(cases, 1) numbers them from 1. Keep back those where number % 4 == 0.",
    solution_code="""
def split(cases):
    tune = [case for number, case in enumerate(cases, 1) if number % 4 != 0]
    return tune, cases[3::4]
""",
    success="The list is sorted by tool, so every fourth case gives each tool its share.",
)
