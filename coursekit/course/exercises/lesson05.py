"""Lesson 05: functions that describe themselves."""

from inspect import isfunction
from typing import Literal

from coursekit.calling import tool_schema
from coursekit.course.exercise import Exercise, Mistake, expect, run
from coursekit.support.data import Function, Json


def array(items: Json) -> Json:
    return {"type": "array", "items": items}


def verify_schema_for(schema_for: Function) -> None:
    expect(schema_for, str, gives={"type": "string"})
    expect(schema_for, list[int], gives=array({"type": "integer"}))

    why = "Read the items' type."
    expect(schema_for, list[str], gives=array({"type": "string"}), why=why)

    sizes = {"type": "string", "enum": ["S", "M", "L"]}
    why = 'Give a "type", and an "enum" of the Literal\'s values: a list, not a tuple.'
    expect(schema_for, Literal["S", "M", "L"], gives=sizes, why=why)

    why = "schema_for can call itself for the items."
    expect(schema_for, list[Literal["S", "M", "L"]], gives=array(sizes), why=why)


exercise_1 = Exercise(
    verify_schema_for,
    hint_text="The items of a list have the hint get_args(hint)[0]. You already have "
    "a function that turns a hint into a schema: the one that you are writing.",
    solution_code="""
def schema_for(hint):
    if get_origin(hint) is list:
        return {"type": "array", "items": schema_for(get_args(hint)[0])}
    if get_origin(hint) is Literal:
        return {"type": "string", "enum": list(get_args(hint))}
    return {"type": JSON_TYPES[hint]}
""",
    success="Schemas nest as types do, so the function that makes them calls itself.",
)


def described(function: Function, *names: str) -> Json:
    """Give the parameters' schemas. These names must be there, and all need words."""
    if not isfunction(function):
        raise Mistake("Give check the function itself, with no brackets after it.")
    try:
        schema = tool_schema(function)["function"]
    except TypeError as error:
        raise Mistake(str(error)) from None
    if not has_words(schema):
        raise Mistake("Start the docstring with a line on what the tool does.")

    properties: Json = schema["parameters"]["properties"]
    for name in names:
        if name not in properties:
            raise Mistake(f"Keep the parameter `{name}`.")
    for name, parameter in properties.items():
        if not has_words(parameter):
            advice = f"Under Args:, indent a line with `{name}:` and some words."
            raise Mistake(f"`{name}` has no description. {advice}")
    return properties


def has_words(schema: Json) -> bool:
    return any(letter.isalpha() for letter in schema.get("description", ""))


def verify_rate_course(rate_course: Function) -> None:
    properties = described(rate_course, "stars")
    if properties["stars"].get("type") != "integer":
        raise Mistake("`stars` is a whole number, so its hint is int.")
    if len(properties) != 2:
        raise Mistake("Keep both parameters.")

    # To rename `title` is as right as to mend the docstring.
    rating: Json = dict.fromkeys(properties, "Git")
    rating["stars"] = 5
    run(rate_course, given="a rating", returns=str, **rating)


RATE_COURSE = '''
def rate_course(title: str, stars) -> str:
    """Save a student's rating of a course.

    Args:
        name: The course's title.
        stars: The rating, from 1 to 5.
    """
    return f"{title}: {stars} stars"
'''

exercise_2 = Exercise(
    verify_rate_course,
    given=RATE_COURSE,
    hint_text="Does each parameter have a hint? Does each entry under Args: name a "
    "parameter?",
    solution_code='''
def rate_course(title: str, stars: int) -> str:
    """Save a student's rating of a course.

    Args:
        title: The course's title.
        stars: The rating, from 1 to 5.
    """
    return f"{title}: {stars} stars"
''',
    success="The missing hint was an error. The wrong name was silent, so read your "
    "schemas.",
)


def verify_set_reminder(set_reminder: Function) -> None:
    channel = described(set_reminder, "channel", "hour")["channel"]
    if sorted(channel.get("enum", [])) != ["email", "sms"]:
        raise Mistake('End the entry for `channel` with (choices: ["email", "sms"]).')


exercise_3 = Exercise(
    verify_set_reminder,
    hint_text="Follow the docstring of Timetable.book, with two entries under Args:.",
    solution_code='''
def set_reminder(channel: str, hour: int = 18) -> str:
    """Remind the student to study, every day.

    Args:
        channel: How to send the reminder. (choices: ["email", "sms"])
        hour: The hour of the day, from 0 to 23.
    """
    return f"A reminder by {channel}, every day at {hour}:00."
''',
    success="One function, one copy, and the model can use it.",
)
