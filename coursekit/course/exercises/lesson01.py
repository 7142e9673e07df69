"""Lesson 01: living with JSON that changes shape."""

from math import isclose
from typing import Any

from coursekit.course.exercise import Exercise, expect, require, run


def verify_missing_keys(missing_keys: Any) -> None:
    wanted, record = {"name", "club"}, {"name": "Ana"}
    why = "Return the keys that are in `wanted` and are not in the record."
    expect(missing_keys, record, wanted, gives={"club"}, why=why)
    is_kept = wanted == {"name", "club"} and record == {"name": "Ana"}
    require(
        is_kept,
        "You changed what you were given, and the next record needs it. Use -, not -=.",
    )
    expect(missing_keys, {"name": "Ana", "clubs": []}, wanted, gives={"club"}, why=why)
    expect(missing_keys, {}, {"name", "major"}, gives={"name", "major"}, why=why)
    why = "A key whose value is None is still there."
    expect(missing_keys, {"name": "Ana", "club": None}, wanted, gives=set(), why=why)


exercise_1 = Exercise(
    verify_missing_keys,
    hint_text="set(record) is the set of a dict's keys. You can subtract one set from another.",
    solution_code="""
def missing_keys(record, wanted):
    return wanted - set(record)
""",
    success="Any code that reads record[key] would crash on a key that this finds.",
)


def verify_average(average_gpa: Any) -> None:
    cases: list[tuple[list[float | None], float, str]] = [
        ([3.0, 4.0], 3.5, "Add them, and divide by how many there are."),
        ([2.0, 3.5, 3.5], 3.0, "Add them, and divide by how many there are."),
        ([3.0, None, 4.0], 3.5, "An unknown GPA is not a GPA of 0. Leave it out."),
        (
            [0.0, None, 3.0],
            1.5,
            "A GPA of 0.0 is known, so it counts. Test with `is not None`.",
        ),
    ]
    for gpas, average, why in cases:
        result = run(average_gpa, list(gpas))
        require(
            result is not None,
            f"average_gpa({gpas}) gave None. Did you forget `return`?",
        )
        right = isinstance(result, int | float) and isclose(result, average)
        require(
            right,
            f"average_gpa({gpas}) gave {result!r}, and it should give {average}. {why}",
        )
    for unknown in ([None], []):
        expect(
            average_gpa,
            unknown,
            gives=None,
            why="With no known GPA there is no average.",
        )


AVERAGE = """
def average_gpa(gpas):
    known = [gpa or 0 for gpa in gpas]
    return sum(known) / len(known) if known else None
"""

exercise_2 = Exercise(
    verify_average,
    given=AVERAGE,
    hint_text="What does `None or 0` give? What does that student do to the average?",
    solution_code=AVERAGE.replace(
        "gpa or 0 for gpa in gpas", "gpa for gpa in gpas if gpa is not None"
    ),
    success="Missing is not the same as zero. Lesson 02 teaches the model that too.",
)


def verify_parse_reply(parse_reply: Any) -> None:
    record, cut = {"grades": 3.7}, "Keep the text from the first { to the last }."
    for text, parsed, why in [
        (
            '{"grades": 3.7}',
            record,
            "Keep both braces, and `return` what json.loads makes.",
        ),
        ('Here is the JSON: {"grades": 3.7} Anything else?', record, cut),
        ('```json\n{\n  "grades": 3.7\n}\n```', record, cut),
        ('JSON: {"grades": {"gpa": 3.7}}', {"grades": {"gpa": 3.7}}, cut),
        (
            '{"club": null}',
            {"club": None},
            "JSON is not Python. Read it with json.loads.",
        ),
        ("Sorry, I cannot do that.", None, "There is no JSON in it."),
        ('{"grades": 3.7 GPA}', None, "That is not valid JSON."),
        ("[3.7]", None, "That is JSON, but it is not a dict."),
    ]:
        result = run(parse_reply, text)
        require(
            result == parsed,
            f"For {text!r} you gave {result!r}, and not {parsed}. {why}",
        )


exercise_3 = Exercise(
    verify_parse_reply,
    hint_text='Keep the text from the first "{" to the last "}": see text.find and text.rfind. '
    "json.loads raises json.JSONDecodeError when the text is not valid JSON.",
    solution_code="""
def parse_reply(text):
    start, end = text.find("{"), text.rfind("}")
    try:
        return json.loads(text[start : end + 1])
    except json.JSONDecodeError:
        return None
""",
    success="It works, until a reply has two objects in it. Clean-up is never finished.",
)
