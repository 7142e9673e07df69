"""Lesson 04: more parameters, a second tool, and an API that fails."""

import json
from copy import deepcopy
from io import BytesIO
from types import SimpleNamespace
from typing import Any

import requests

from coursekit.calling import tool_schema
from coursekit.course.exercise import Exercise, Mistake, require, run
from coursekit.tools import samples

MODULES: list[dict[str, Any]] = [
    {"title": "Azure Security", "duration_in_minutes": 30},
    {"title": "Network security", "duration_in_minutes": 90},
    {"title": "Python loops", "duration_in_minutes": 15},
    {"title": "Rust"},
]


def verify_narrow(narrow: Any) -> None:
    azure, network, python, _ = everything = [module["title"] for module in MODULES]
    cases: list[tuple[dict[str, Any], list[str], str]] = [
        ({}, everything, "With no filter, keep every module."),
        (
            {"max_minutes": 60},
            [azure, python],
            "Keep those that take at most max_minutes.",
        ),
        (
            {"max_minutes": 30},
            [azure, python],
            '"At most 30" includes 30, so compare with <=.',
        ),
        (
            {"max_minutes": 6000},
            [azure, network, python],
            "All that have a duration fit.",
        ),
        ({"max_minutes": 0}, [], "0 is a limit too. Only None filters nothing."),
        (
            {"word": "loops"},
            [python],
            "Keep those that have the word anywhere in their title.",
        ),
        ({"word": "security"}, [azure, network], "Compare both texts in lower case."),
        ({"word": "PYTHON"}, [python], "Compare both texts in lower case."),
        ({"max_minutes": 60, "word": "security"}, [azure], "Both filters apply."),
    ]
    for filters, expected, why in cases:
        given = f"four modules (one with no duration) and {filters or 'no filter'}"
        modules = run(narrow, deepcopy(MODULES), given=given, returns=list, **filters)
        is_whole = all(module in MODULES for module in modules)
        require(
            is_whole,
            f"Given {given}, you gave {modules}. Return whole, unchanged modules.",
        )
        kept = sorted(module["title"] for module in modules)
        if kept == [*expected, "Rust"] and "max_minutes" in filters:
            why = '"Rust" has no duration, so do not offer it as short.'
        require(
            kept == expected, f"Given {given}, you kept {kept}, not {expected}. {why}"
        )


exercise_1 = Exercise(
    verify_narrow,
    hint_text='Each blank is a list comprehension. `"duration_in_minutes" in module` tells you '
    "whether the duration is known.",
    solution_code="""
def narrow(modules, max_minutes=None, word=None):
    if max_minutes is not None:
        timed = [module for module in modules if "duration_in_minutes" in module]
        modules = [module for module in timed if module["duration_in_minutes"] <= max_minutes]
    if word is not None:
        modules = [module for module in modules if word.lower() in module["title"].lower()]
    return modules
""",
    success="Optional parameters let the model send only what the student said.",
)


def error_from(function: Any, argument: Any, given: str) -> str:
    """The words of the ValueError that the learner's function must raise."""
    try:
        result = run(function, argument, given=given)
    except Mistake as mistake:
        if isinstance(mistake.__cause__, ValueError):
            return str(mistake.__cause__)
        raise Mistake(f"{mistake} (It should raise a ValueError.)") from None
    raise Mistake(f"Given {given}, you returned {result!r}. Raise a ValueError.")


def verify_details(get_course_details: Any) -> None:
    modules = {module["title"]: module for module in samples.read("catalog")["modules"]}
    for title, typed in [
        ("Introduction to Git",) * 2,
        ("Discover DevOps", "DISCOVER DEVOPS"),
    ]:
        given = f"the title {typed!r}, which is in the catalog as {title!r}"
        details = run(get_course_details, typed, given=given, returns=dict)
        expected = {key: modules[title][key] for key in ("title", "url", "roles")}
        require(
            set(details) == set(expected),
            "Return title, url and roles only: keep it short.",
        )
        found = details["title"]
        is_another = found != title and found in modules
        require(
            not is_another, f"For {typed!r} you found {found!r}. Compare whole titles."
        )
        require(details == expected, f"For {typed!r}, the result should be {expected}.")
    for unknown in ("Juggling", "Introduction to"):
        words = error_from(
            get_course_details, unknown, f"the unknown title {unknown!r}"
        )
        require(
            unknown.lower() in words.lower(), "Put the title in the error's message."
        )
    replayed = "It works. But the next cell's recording needs the very same request, so"
    require(
        list(details) == list(expected),
        f"{replayed} put the keys in order: {list(expected)}.",
    )
    require(
        is_described_as_given(get_course_details), f"{replayed} start it so:{DETAILS}"
    )


def is_described_as_given(function: Any) -> bool:
    given: dict[str, Any] = {}
    exec(DETAILS, given)
    try:
        return tool_schema(function) == tool_schema(given["get_course_details"])
    except TypeError:  # it has lost a type hint
        return False


DETAILS = '''
def get_course_details(title: str) -> dict:
    """Get the link of one course, and the roles that it is for.

    Args:
        title: The course's title.
    """
'''


exercise_2 = Exercise(
    verify_details,
    hint_text='Loop over fetch("modules"), compare the titles in lower case, and return at the '
    "first match. The `raise` goes after the loop.",
    solution_code=DETAILS
    + """\
    for module in fetch("modules"):
        if module["title"].lower() == title.lower():
            return {"title": module["title"], "url": module["url"], "roles": module["roles"]}
    raise ValueError(f"No course is called {title!r}. Use search_courses to find the title.")
""",
    success="Run the next cell to see a model use it.",
)


def scripted_session(status: int | Exception, body: str = "") -> Any:
    """Stands in for a `requests.Session` that gives one reply, or raises one error."""

    def get(*_: Any, **__: Any) -> requests.Response:
        if isinstance(status, Exception):
            raise status
        response = requests.Response()
        response.status_code, response.raw = status, BytesIO(body.encode())
        return response

    return SimpleNamespace(get=get)


def verify_careful_search(careful_search: Any) -> None:
    def search(given: str, status: int | Exception, body: str = "") -> Any:
        session = scripted_session(status, body)
        return run(careful_search, session, "azure", given=given, returns=dict)

    found = search("one module", 200, json.dumps({"modules": MODULES[:1]}))
    is_found = found.get("courses") == ["Azure Security"] and not found.get("error")
    require(is_found, f"When modules match, return their titles, not {found}.")
    failures: list[tuple[str, int | Exception, str]] = [
        ("a time-out", requests.Timeout("no reply"), ""),
        ("no connection", requests.ConnectionError("no route"), ""),
        ("HTTP status 503", 503, '{"modules": []}'),
        ("a web page in place of JSON", 200, "<html>"),
    ]
    for given, status, body in failures:
        failed = search(given, status, body)
        is_error = has_words(failed.get("error")) and "courses" not in failed
        require(
            is_error, f'Given {given}, return {{"error": "some words"}}, not {failed}.'
        )
    empty = search("no modules", 200, '{"modules": []}')
    require(
        empty.get("courses") == [], 'No match is not an error: "courses" should be [].'
    )
    require(
        has_words(empty.get("note")),
        'When nothing matches, add a "note" on what to try.',
    )
    require(not empty.get("error"), 'No match is not an error, so leave "error" out.')


def has_words(text: Any) -> bool:
    return isinstance(text, str) and bool(text.strip())


exercise_3 = Exercise(
    verify_careful_search,
    given="""
def careful_search(session, product):
    try:
        response = session.get(CATALOG_URL, params={"type": "modules", "product": product})
        response.raise_for_status()
        modules = response.json()["modules"]
    except requests.RequestException:
        modules = []
    return {"courses": titles(modules[:5])}
""",
    hint_text="Return from inside the `except`. After it, look at whether `modules` is empty.",
    solution_code="""
def careful_search(session, product):
    try:
        response = session.get(CATALOG_URL, params={"type": "modules", "product": product})
        response.raise_for_status()
        modules = response.json()["modules"]
    except requests.RequestException:
        return {"error": "The catalog is not answering. Tell the user to try again later."}
    if not modules:
        return {"courses": [], "note": f"Nothing matches {product!r}. Try another product."}
    return {"courses": titles(modules[:5])}
""",
    success="Now the model can tell the student the truth in all three cases.",
)
