"""Lesson 04: more parameters, a second tool, and an API that fails."""

import json
from io import BytesIO
from types import SimpleNamespace
from typing import Any

import requests

from coursekit.course.exercise import Exercise, Mistake, require, run
from coursekit.tools import samples

MODULES: list[dict[str, Any]] = [
    {"title": "Azure Security", "duration_in_minutes": 30},
    {"title": "Network security", "duration_in_minutes": 90},
    {"title": "Python loops", "duration_in_minutes": 15},
    {"title": "Rust"},
]


def verify_narrow(narrow: Any) -> None:
    everything = [module["title"] for module in MODULES]
    cases: list[tuple[dict[str, Any], list[str], str]] = [
        ({}, everything, "With no filter, keep every module."),
        ({"max_minutes": 30}, ["Azure Security", "Python loops"], '"Rust" has no duration.'),
        ({"word": "security"}, everything[:2], "Compare both texts in lower case."),
        ({"word": "PYTHON"}, ["Python loops"], "Compare both texts in lower case."),
        ({"max_minutes": 60, "word": "security"}, ["Azure Security"], "Both filters apply."),
    ]
    for filters, expected, why in cases:
        given = f"four modules (one with no duration) and {filters or 'no filter'}"
        kept = [module["title"] for module in run(narrow, list(MODULES), given=given, **filters)]
        require(kept == expected, f"Given {given}, you kept {kept}, not {expected}. {why}")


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


def verify_details(get_course_details: Any) -> None:
    modules = {module["title"]: module for module in samples.read("catalog")["modules"]}
    for title, typed in [("Introduction to Git",) * 2, ("Discover DevOps", "DISCOVER DEVOPS")]:
        details = run(get_course_details, typed)
        require(isinstance(details, dict), f"For {typed!r}, return a dict.")
        expected = {key: modules[title][key] for key in ("title", "url", "roles")}
        require(set(details) == set(expected), "Return title, url and roles only: keep it short.")
        require(details == expected, f"For {typed!r}, the result should be {expected}.")
    try:
        result = get_course_details("Juggling")
    except ValueError as error:
        require("juggling" in str(error).lower(), "Put the title in the error's message.")
    else:
        raise Mistake(f"For an unknown title you returned {result!r}. Raise a ValueError.")


exercise_2 = Exercise(
    verify_details,
    hint_text='Loop over fetch("modules"), compare the titles in lower case, and return at the '
    "first match. The `raise` goes after the loop.",
    solution_code='''
def get_course_details(title: str) -> dict:
    """Get the link of one course, and the roles that it is for.

    Args:
        title: The course's title.
    """
    for module in fetch("modules"):
        if module["title"].lower() == title.lower():
            return {"title": module["title"], "url": module["url"], "roles": module["roles"]}
    raise ValueError(f"No course is called {title!r}. Use search_courses to find the title.")
''',
    success="Run the next cell to see a model use it.",
)


def scripted_session(status: int | None, body: str = "") -> Any:
    """Stands in for a `requests.Session` that gives one reply. No status means a time-out."""

    def get(*_: Any, **__: Any) -> requests.Response:
        if status is None:
            raise requests.Timeout("no reply")
        response = requests.Response()
        response.status_code, response.raw = status, BytesIO(body.encode())
        return response

    return SimpleNamespace(get=get)


def verify_careful_search(careful_search: Any) -> None:
    def search(given: str, status: int | None, body: str = "") -> Any:
        result = run(careful_search, scripted_session(status, body), "azure", given=given)
        require(isinstance(result, dict), f"Given {given}, return a dict.")
        return result

    found = search("one module", 200, json.dumps({"modules": MODULES[:1]}))
    require(found.get("courses") == ["Azure Security"], "When modules match, return their titles.")
    for given, status, body in [
        ("a time-out", None, ""),
        ("HTTP status 503", 503, ""),
        ("a web page in place of JSON", 200, "<html>"),
    ]:
        failed = search(given, status, body)
        is_error = isinstance(failed.get("error"), str) and "courses" not in failed
        require(is_error, f'Given {given}, return {{"error": "some words"}}, not {failed}.')
    empty = search("no modules", 200, '{"modules": []}')
    require(empty.get("courses") == [], 'No match is not an error: "courses" should be [].')
    require(empty.get("note"), 'When nothing matches, add a "note" that says what to try.')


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
