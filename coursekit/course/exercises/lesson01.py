"""Lesson 01: living with JSON that changes shape."""

from math import isclose
from typing import Any

from coursekit.course.exercise import Exercise, expect, require, run


def verify_missing_keys(missing_keys: Any) -> None:
    wanted = {"name", "club"}
    result = run(missing_keys, {"name": "Ana"}, set(wanted))
    require(isinstance(result, set), f"Return a set, not a {type(result).__name__}.")
    why = "Return the keys that are wanted and are not in the record."
    expect(missing_keys, {"name": "Ana"}, set(wanted), gives={"club"}, why=why)
    expect(missing_keys, {"name": "Ana", "clubs": []}, set(wanted), gives={"club"}, why=why)
    why = "A key whose value is None is still there."
    expect(missing_keys, {"name": "Ana", "club": None}, set(wanted), gives=set(), why=why)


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
    for gpas, average, why in [
        ([3.0, 4.0], 3.5, "Add them, and divide by how many there are."),
        ([3.0, None, 4.0], 3.5, "An unknown GPA is not a GPA of 0. Leave it out."),
        ([0.0, None, 3.0], 1.5, "A GPA of 0.0 is known, so it counts. Test with `is not None`."),
    ]:
        result = run(average_gpa, gpas)
        right = isinstance(result, int | float) and isclose(result, average)
        require(right, f"average_gpa({gpas}) gave {result!r}, and it should give {average}. {why}")
    expect(average_gpa, [None], gives=None, why="With no known GPA there is no average.")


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
    record = {"grades": 3.7}
    expect(parse_reply, '{"grades": 3.7}', gives=record, why="Return a dict, not text.")
    expect(parse_reply, 'Here is the JSON: {"grades": 3.7} Anything else?', gives=record)
    expect(parse_reply, '```json\n{"grades": 3.7}\n```', gives=record)
    nested = {"grades": {"gpa": 3.7}}
    why = "One object can hold another, so cut at the last }."
    expect(parse_reply, 'JSON: {"grades": {"gpa": 3.7}}', gives=nested, why=why)
    expect(parse_reply, "Sorry, I cannot do that.", gives=None)
    expect(parse_reply, '{"grades": 3.7 GPA}', gives=None, why="That is not valid JSON.")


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
