"""Lesson 02: schemas, pydantic and null."""

import json
from typing import Any

from pydantic import BaseModel, ValidationError, create_model

from coursekit.course.exercise import Exercise, require, run
from coursekit.course.scripted import asks_for, says, tool_call

LEVELS = ["beginner", "intermediate", "advanced"]


def lists(value: Any, names: list[str]) -> bool:
    """Whether a value becomes a JSON array of these names, in any order. A set does not."""
    return isinstance(value, list | tuple) and sorted(value, key=str) == sorted(names)


def verify_course_schema(schema: Any) -> None:
    is_object = isinstance(schema, dict) and schema.get("type") == "object"
    require(is_object, 'The whole schema is a dict with "type": "object".')
    properties = schema.get("properties", {})
    require(
        set(properties) == {"title", "minutes", "level"},
        "Keep the three properties' names.",
    )
    for name, value in properties.items():
        require(
            isinstance(value, dict),
            f'"{name}" needs a schema of its own: {{"type": ...}}.',
        )
    minutes, level = properties["minutes"], properties["level"]
    require(properties["title"].get("type") == "string", 'A title is text: a "string".')
    require(
        minutes.get("type") == "integer", 'In a schema, a whole number is an "integer".'
    )
    require(
        level.get("type") == "string", 'A level is text, so give it the type "string".'
    )
    require(
        lists(level.get("enum"), LEVELS),
        f'A level needs an "enum" with the list {LEVELS}.',
    )
    all_required = lists(schema.get("required"), list(properties))
    require(all_required, 'Strict mode wants a list of all three keys in "required".')
    closed = schema.get("additionalProperties") is False
    require(
        closed, 'Strict mode wants "additionalProperties" to be False, with no quotes.'
    )
    json.dumps(schema)  # it has to travel as JSON


exercise_1 = Exercise(
    verify_course_schema,
    hint_text='Each property is a small schema. The table above has the types, and "enum". '
    "Strict mode's two rules are just above the exercise.",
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


def verify_wish(wish: Any) -> None:
    require(
        isinstance(wish, type) and issubclass(wish, BaseModel),
        "Give check the class itself.",
    )

    def accepts(topic: Any, hours: Any) -> bool:
        try:
            wish.model_validate({"topic": topic, "hours_a_week": hours})
        except ValidationError:
            return False
        return True

    require(set(wish.model_fields) == {"topic", "hours_a_week"}, "Keep both fields.")
    require(accepts("Python", 3), "Three hours a week should still be allowed.")
    require(
        accepts("Python", None),
        "The type must allow None. A default number is a guess too.",
    )
    hours = wish.model_fields["hours_a_week"]
    require(
        hours.is_required() or hours.default is None, "A default number is a guess too."
    )
    require(
        not accepts("Python", "a few"),
        "Known hours should still be a number, not any text.",
    )
    require(
        not accepts(None, 3), "Every request names a topic, so do not allow null there."
    )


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


def verify_student_from(student_from: Any) -> None:
    ana = {
        "name": "Ana",
        "major": "art",
        "school": "Lakeside",
        "grades": 3.5,
        "club": None,
    }
    for record in [ana, ana | {"name": "Bo", "grades": None}]:
        second = tool_call("call_2", "save_student", **ana | {"name": "Cy"})
        message = asks_for(tool_call("call_1", "save_student", **record), second)
        student = run(student_from, message, given="two calls with good arguments")
        advice = "Is a `return` missing, or does an `except` hide another error?"
        require(
            student is not None, f"You gave None for the arguments {record}. {advice}"
        )
        require(isinstance(student, BaseModel), f"Return a Student, not {student!r}.")
        require(
            student.model_dump() == record,
            "Make the Student from the first call's arguments.",
        )
    wrong_type = asks_for(
        tool_call("call_1", "save_student", **ana | {"grades": "3.5 GPA"})
    )
    cut_off = asks_for(tool_call("call_1", "save_student"))
    cut_off.tool_calls[0].function.arguments = '{"name": "An'  # type: ignore[index, union-attr]
    for message, given in [
        (says("Hello!"), "a message with no call (its tool_calls is None)"),
        (asks_for(), "a message whose tool_calls is []"),
        (wrong_type, 'a call whose grades are "3.5 GPA"'),
        (cut_off, "a call whose arguments are cut off"),
    ]:
        require(
            run(student_from, message, given=given) is None,
            f"Given {given}, return None.",
        )


exercise_3 = Exercise(
    verify_student_from,
    hint_text="First return None if message.tool_calls is empty. The JSON text is in "
    "message.tool_calls[0].function.arguments. Use try and except around the pydantic call.",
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
    success="Treat a call's arguments like anything else from outside: check, then use.",
)
