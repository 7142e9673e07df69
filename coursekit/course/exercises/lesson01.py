"""Lesson 01: living with JSON that changes shape."""

from math import isclose

from coursekit.course.exercise import Exercise, Mistake, expect, run
from coursekit.support.data import Function, Json


def verify_missing_keys(missing_keys: Function) -> None:
    wanted = {"name", "club"}
    record = {"name": "Ana"}
    why = "Return the keys that are in `wanted` and are not in the record."
    expect(missing_keys, record, wanted, gives={"club"}, why=why)
    if wanted != {"name", "club"} or record != {"name": "Ana"}:
        raise Mistake(
            "You changed what you were given, and the next record needs it. "
            "Use -, not -=."
        )

    expect(missing_keys, {"name": "Ana", "clubs": []}, wanted, gives={"club"}, why=why)
    expect(missing_keys, {}, {"name", "major"}, gives={"name", "major"}, why=why)

    why = "A key whose value is None is still there."
    expect(missing_keys, {"name": "Ana", "club": None}, wanted, gives=set(), why=why)


exercise_1 = Exercise(
    verify_missing_keys,
    hint_text="set(record) is the set of a dict's keys. You can subtract one set from "
    "another.",
    solution_code="""
def missing_keys(record, wanted):
    return wanted - set(record)
""",
    success="Any code that reads record[key] would crash on a key that this finds.",
)


def verify_average(average_gpa: Function) -> None:
    def gives(average: float, gpas: list[float | None], why: str) -> None:
        result = run(average_gpa, list(gpas))
        gave = f"average_gpa({gpas}) gave {result!r}"
        if result is None:
            raise Mistake(f"{gave}. Did you forget `return`?")
        if not isinstance(result, int | float) or not isclose(result, average):
            raise Mistake(f"{gave}, and it should give {average}. {why}")

    gives(3.5, [3.0, 4.0], "Add them, and divide by how many there are.")
    gives(3.0, [2.0, 3.5, 3.5], "Add them, and divide by how many there are.")
    gives(3.5, [3.0, None, 4.0], "An unknown GPA is not a GPA of 0. Leave it out.")

    why = "A GPA of 0.0 is known, so it counts. Test with `is not None`."
    gives(1.5, [0.0, None, 3.0], why)

    why = "With no known GPA there is no average."
    expect(average_gpa, [None], gives=None, why=why)
    expect(average_gpa, [], gives=None, why=why)


AVERAGE = """
def average_gpa(gpas):
    known = [gpa or 0 for gpa in gpas]
    return sum(known) / len(known) if known else None
"""

exercise_2 = Exercise(
    verify_average,
    given=AVERAGE,
    hint_text="What does `None or 0` give? What does that student do to the average?",
    solution_code="""
def average_gpa(gpas):
    known = [gpa for gpa in gpas if gpa is not None]
    return sum(known) / len(known) if known else None
""",
    success="Missing is not the same as zero. Lesson 02 teaches the model that too.",
)


def verify_parse_reply(parse_reply: Function) -> None:
    def reads(text: str, parsed: Json | None, why: str) -> None:
        result = run(parse_reply, text)
        if result != parsed:
            raise Mistake(f"For {text!r} you gave {result!r}, and not {parsed}. {why}")

    record = {"grades": 3.7}
    why = "Keep both braces, and `return` what json.loads makes."
    reads('{"grades": 3.7}', record, why)

    why = "Keep the text from the first { to the last }."
    reads('Here is the JSON: {"grades": 3.7} Anything else?', record, why)
    reads('```json\n{\n  "grades": 3.7\n}\n```', record, why)
    reads('JSON: {"grades": {"gpa": 3.7}}', {"grades": {"gpa": 3.7}}, why)

    why = "JSON is not Python. Read it with json.loads."
    reads('{"club": null}', {"club": None}, why)

    reads("Sorry, I cannot do that.", None, "There is no JSON in it.")
    reads('{"grades": 3.7 GPA}', None, "That is not valid JSON.")
    reads("[3.7]", None, "That is JSON, but it is not a dict.")


exercise_3 = Exercise(
    verify_parse_reply,
    hint_text='Keep the text from the first "{" to the last "}": see text.find and '
    "text.rfind. json.loads raises json.JSONDecodeError when the text is not valid "
    "JSON.",
    solution_code="""
def parse_reply(text):
    start = text.find("{")
    end = text.rfind("}")
    try:
        return json.loads(text[start : end + 1])
    except json.JSONDecodeError:
        return None
""",
    success="It works, until a reply has two objects in it. Clean-up is never "
    "finished.",
)
