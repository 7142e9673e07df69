"""Lesson 02: schemas, pydantic and null."""

import json

from pydantic import BaseModel, ValidationError, create_model

from coursekit.course.exercise import Exercise, Mistake, run
from coursekit.course.scripted import asks_for, says, tool_call
from coursekit.support.data import Function, Json

LEVELS = ["beginner", "intermediate", "advanced"]


def lists(value: object, names: list[str]) -> bool:
    """Whether a value becomes a JSON array of these names, in any order."""
    if not isinstance(value, list | tuple):  # JSON has no sets.
        return False
    return sorted(value, key=str) == sorted(names)


def verify_properties(properties: Json) -> None:
    if set(properties) != {"title", "minutes", "level"}:
        raise Mistake("Keep the three properties' names.")
    for name, value in properties.items():
        if not isinstance(value, dict):
            raise Mistake(f'"{name}" needs a schema of its own: {{"type": ...}}.')

    if properties["title"].get("type") != "string":
        raise Mistake('A title is text: a "string".')
    if properties["minutes"].get("type") != "integer":
        raise Mistake('In a schema, a whole number is an "integer".')
    if properties["level"].get("type") != "string":
        raise Mistake('A level is text, so give it the type "string".')
    if not lists(properties["level"].get("enum"), LEVELS):
        raise Mistake(f'A level needs an "enum" with the list {LEVELS}.')


def verify_course_schema(schema: object) -> None:
    if not isinstance(schema, dict) or schema.get("type") != "object":
        raise Mistake('The whole schema is a dict with "type": "object".')

    properties = schema.get("properties", {})
    verify_properties(properties)

    if not lists(schema.get("required"), list(properties)):
        raise Mistake('Strict mode wants a list of all three keys in "required".')
    if schema.get("additionalProperties") is not False:
        raise Mistake(
            'Strict mode wants "additionalProperties" to be False, with no quotes.'
        )
    json.dumps(schema)  # It has to travel as JSON.


exercise_1 = Exercise(
    verify_course_schema,
    hint_text="Each property is a small schema. The table above has the types, and "
    '"enum". Strict mode\'s two rules are just above the exercise.',
    solution_code="""
course_schema = {
    "type": "object",
    "properties": {
        "title": {"type": "string"},
        "minutes": {"type": "integer"},
        "level": {"type": "string", "enum": ["beginner", "intermediate", "advanced"]},
    },
    "required": ["title", "minutes", "level"],
    "additionalProperties": False,
}
""",
    success='With this schema a model cannot write "45 min" or "easy".',
)


def accepts(wish: type[BaseModel], topic: object, hours: object) -> bool:
    try:
        wish.model_validate({"topic": topic, "hours_a_week": hours})
    except ValidationError:
        return False
    return True


def verify_wish(wish: object) -> None:
    if not isinstance(wish, type) or not issubclass(wish, BaseModel):
        raise Mistake("Give check the class itself.")
    if set(wish.model_fields) != {"topic", "hours_a_week"}:
        raise Mistake("Keep both fields.")

    if not accepts(wish, "Python", 3):
        raise Mistake("Three hours a week should still be allowed.")
    if not accepts(wish, "Python", None):
        raise Mistake("The type must allow None. A default number is a guess too.")

    hours = wish.model_fields["hours_a_week"]
    if not hours.is_required() and hours.default is not None:
        raise Mistake("A default number is a guess too.")

    if accepts(wish, "Python", "a few"):
        raise Mistake("Known hours should still be a number, not any text.")
    if accepts(wish, None, 3):
        raise Mistake("Every request names a topic, so do not allow null there.")


WISH = """
class Wish(BaseModel):
    topic: str
    hours_a_week: int
"""

exercise_2 = Exercise(
    verify_wish,
    given=create_model("Wish", topic=str, hours_a_week=int).model_fields,
    hint_text="Look at how Student lets `club` be missing.",
    solution_code=WISH.replace(": int", ": int | None"),
    success="Now the model has an honest way to say that it does not know.",
)


ANA = {"name": "Ana", "major": "art", "school": "Lakeside", "grades": 3.5, "club": None}


def verify_student_from(student_from: Function) -> None:
    second = tool_call("call_2", "save_student", **{**ANA, "name": "Cy"})
    for record in [ANA, {**ANA, "name": "Bo", "grades": None}]:
        message = asks_for(tool_call("call_1", "save_student", **record), second)
        student = run(student_from, message, given="two calls with good arguments")
        if student is None:
            advice = "Is a `return` missing, or does an `except` hide another error?"
            raise Mistake(f"You gave None for the arguments {record}. {advice}")
        if not isinstance(student, BaseModel):
            raise Mistake(f"Return a Student, not {student!r}.")
        if student.model_dump() != record:
            raise Mistake("Make the Student from the first call's arguments.")

    wrong_type = tool_call("call_1", "save_student", **{**ANA, "grades": "3.5 GPA"})
    cut_off = tool_call("call_1", "save_student")
    cut_off.function.arguments = '{"name": "An'
    unusable = {
        "a message with no call (its tool_calls is None)": says("Hello!"),
        "a message whose tool_calls is []": asks_for(),
        'a call whose grades are "3.5 GPA"': asks_for(wrong_type),
        "a call whose arguments are cut off": asks_for(cut_off),
    }
    for given, message in unusable.items():
        if run(student_from, message, given=given) is not None:
            raise Mistake(f"Given {given}, return None.")


exercise_3 = Exercise(
    verify_student_from,
    hint_text="First return None if message.tool_calls is empty. The JSON text is in "
    "message.tool_calls[0].function.arguments. Use try and except around the pydantic "
    "call.",
    solution_code="""
from pydantic import ValidationError


def student_from(message):
    if not message.tool_calls:
        return None
    try:
        return Student.model_validate_json(message.tool_calls[0].function.arguments)
    except ValidationError:
        return None
""",
    success="Treat a call's arguments like anything else from outside: check, then "
    "use.",
)
