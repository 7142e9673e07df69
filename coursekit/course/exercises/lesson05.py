"""Lesson 05: functions that describe themselves."""

from inspect import isfunction
from typing import Any, Literal

from coursekit.calling import tool_schema
from coursekit.course.exercise import Exercise, Mistake, expect, require, run


def verify_schema_for(schema_for: Any) -> None:
    def array(items: Any) -> Any:
        return {"type": "array", "items": items}

    sizes = {"type": "string", "enum": ["S", "M", "L"]}
    expect(schema_for, str, gives={"type": "string"})
    expect(schema_for, list[int], gives=array({"type": "integer"}))
    expect(
        schema_for,
        list[str],
        gives=array({"type": "string"}),
        why="Read the items' type.",
    )
    why = 'Give a "type", and an "enum" of the Literal\'s own values: a list, not a tuple.'
    expect(schema_for, Literal["S", "M", "L"], gives=sizes, why=why)
    why = "schema_for can call itself for the items."
    expect(schema_for, list[Literal["S", "M", "L"]], gives=array(sizes), why=why)


exercise_1 = Exercise(
    verify_schema_for,
    hint_text="The items of a list have the hint get_args(hint)[0]. You already have a function "
    "that turns a hint into a schema: the one that you are writing.",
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


def described(function: Any, *names: str) -> Any:
    """The function's schema, once it has these parameters and words for each one."""
    require(
        isfunction(function),
        "Give check the function itself, with no brackets after it.",
    )
    try:
        schema = tool_schema(function)["function"]
    except TypeError as error:
        raise Mistake(str(error)) from None
    require(has_words(schema), "Start the docstring with a line on what the tool does.")
    properties = schema["parameters"]["properties"]
    for name in names:
        require(name in properties, f"Keep the parameter `{name}`.")
    for name, parameter in properties.items():
        advice = f"Under Args:, indent a line with `{name}:` and some words."
        require(has_words(parameter), f"`{name}` has no description. {advice}")
    return properties


def has_words(schema: Any) -> bool:
    return any(map(str.isalpha, schema.get("description", "")))


def verify_rate_course(rate_course: Any) -> None:
    properties = described(rate_course, "stars")
    is_whole = properties["stars"].get("type") == "integer"
    require(is_whole, "`stars` is a whole number, so its hint is int.")
    require(len(properties) == 2, "Keep both parameters.")
    rating = dict.fromkeys(properties, "Git") | {
        "stars": 5
    }  # `title` may have been renamed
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
    hint_text="Does each parameter have a hint? Does each entry under Args: name a parameter?",
    solution_code=RATE_COURSE.replace("stars)", "stars: int)").replace(
        "name:", "title:"
    ),
    success="The missing hint was an error. The wrong name was silent, so read your schemas.",
)


def verify_set_reminder(set_reminder: Any) -> None:
    choices = described(set_reminder, "channel", "hour")["channel"].get("enum", [])
    advice = 'End the entry for `channel` with (choices: ["email", "sms"]).'
    require(sorted(choices) == ["email", "sms"], advice)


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
