"""An exercise's number: "03.2" is lesson 03's second.

The course's own get theirs from where they stand. A teacher's own are given one.
"""

import re
import sys
from importlib import import_module
from importlib.util import find_spec

from coursekit.errors import CoursekitError

MODULE = "coursekit.course.exercises.lesson"  # and then the lesson's two digits
NUMBER = re.compile(r"[0-9]{2}\.[1-9][0-9]?")
EXAMPLE = 'For exercise_4 of lesson 03, write number="03.4", with the quotes.'


def is_the_courses(verify: object) -> bool:
    """Tell whether an exercise's `verify` was written in `exercises/`."""
    return str(getattr(verify, "__module__", "")).startswith(MODULE)


def number_in_module(exercise: object, module: str) -> str:
    """Give the number of one of the course's exercises, from its variable's name."""
    variables = vars(sys.modules[module])
    name = next(name for name, value in variables.items() if value is exercise)
    return f"{module.removeprefix(MODULE)}.{name.removeprefix('exercise_')}"


def courses_exercise(number: str) -> object:
    """Give the course's own exercise with this number, or None."""
    lesson, _, place = number.partition(".")
    if not find_spec(MODULE + lesson):
        return None
    return getattr(import_module(MODULE + lesson), f"exercise_{place}", None)


def require_free(number: object) -> None:
    """Raise unless a teacher's own exercise can have this number."""
    if number in ("", None):
        raise CoursekitError(f"An exercise of your own needs a number. {EXAMPLE}")
    if not isinstance(number, str) or not NUMBER.fullmatch(number):
        raise CoursekitError(f"{number!r} is not an exercise's number. {EXAMPLE}")
    if courses_exercise(number):
        raise CoursekitError(
            f"The number {number} is taken by one of the course's exercises, and "
            "learners' progress is saved under it. Choose a higher one."
        )
