"""Lesson 04: more parameters, a second tool, and an API that fails."""

import json
from copy import deepcopy
from io import BytesIO
from types import SimpleNamespace
from typing import Any

import requests

from coursekit.calling import tool_schema
from coursekit.course.exercise import Exercise, Mistake, run
from coursekit.support.data import Function, Json
from coursekit.tools import samples

MODULES: list[Json] = [
    {"title": "Azure Security", "duration_in_minutes": 30},
    {"title": "Network security", "duration_in_minutes": 90},
    {"title": "Python loops", "duration_in_minutes": 15},
    {"title": "Rust"},
]
KEYS = ["title", "url", "roles"]  # of a course's details


def verify_narrow(narrow: Function) -> None:
    def keeps(expected: list[str], why: str, **filters: Any) -> None:
        given = f"four modules (one with no duration) and {filters or 'no filter'}"
        modules = run(narrow, deepcopy(MODULES), given=given, returns=list, **filters)
        if any(module not in MODULES for module in modules):
            raise Mistake(
                f"Given {given}, you gave {modules}. Return whole, unchanged modules."
            )

        kept = sorted(module["title"] for module in modules)
        if kept == [*expected, "Rust"] and "max_minutes" in filters:
            why = '"Rust" has no duration, so do not offer it as short.'
        if kept != expected:
            raise Mistake(f"Given {given}, you kept {kept}, not {expected}. {why}")

    azure, network, python, rust = [module["title"] for module in MODULES]
    keeps([azure, network, python, rust], "With no filter, keep every module.")

    keeps([azure, python], "Keep those that take at most max_minutes.", max_minutes=60)
    keeps([azure, python], '"At most 30" includes 30, so use <=.', max_minutes=30)
    keeps([azure, network, python], "All that have a duration fit.", max_minutes=6000)
    keeps([], "0 is a limit too. Only None filters nothing.", max_minutes=0)

    keeps([python], "The word may be anywhere in the title.", word="loops")
    keeps([azure, network], "Compare both texts in lower case.", word="security")
    keeps([python], "Compare both texts in lower case.", word="PYTHON")
    keeps([azure], "Both filters apply.", max_minutes=60, word="security")


exercise_1 = Exercise(
    verify_narrow,
    hint_text='Each blank is a list comprehension. `"duration_in_minutes" in module` '
    "tells you whether the duration is known.",
    solution_code="""
def narrow(modules, max_minutes=None, word=None):
    if max_minutes is not None:
        timed = [m for m in modules if "duration_in_minutes" in m]
        modules = [m for m in timed if m["duration_in_minutes"] <= max_minutes]
    if word is not None:
        modules = [m for m in modules if word.lower() in m["title"].lower()]
    return modules
""",
    success="Optional parameters let the model send only what the student said.",
)


def error_from(function: Function, argument: object, given: str) -> str:
    """The words of the ValueError that the learner's function must raise."""
    try:
        result = run(function, argument, given=given)
    except Mistake as mistake:
        if isinstance(mistake.__cause__, ValueError):
            return str(mistake.__cause__)
        raise Mistake(f"{mistake} (It should raise a ValueError.)") from None
    raise Mistake(f"Given {given}, you returned {result!r}. Raise a ValueError.")


def verify_details(get_course_details: Function) -> None:
    modules = {module["title"]: module for module in samples.read("catalog")["modules"]}
    titles = {
        "Introduction to Git": "Introduction to Git",
        "DISCOVER DEVOPS": "Discover DevOps",
    }
    for typed, title in titles.items():
        given = f"the title {typed!r}, which is in the catalog as {title!r}"
        details = run(get_course_details, typed, given=given, returns=dict)
        if set(details) != set(KEYS):
            raise Mistake("Return title, url and roles only: keep it short.")

        found = details["title"]
        if found != title and found in modules:
            raise Mistake(f"For {typed!r} you found {found!r}. Compare whole titles.")

        expected = {key: modules[title][key] for key in KEYS}
        if details != expected:
            raise Mistake(f"For {typed!r}, the result should be {expected}.")

    for unknown in ("Juggling", "Introduction to"):
        given = f"the unknown title {unknown!r}"
        words = error_from(get_course_details, unknown, given)
        if unknown.lower() not in words.lower():
            raise Mistake("Put the title in the error's message.")

    replayed = "It works. But the next cell's recording needs the very same request, so"
    if list(details) != KEYS:
        raise Mistake(f"{replayed} put the keys in order: {KEYS}.")
    if not is_described_as_given(get_course_details):
        raise Mistake(f"{replayed} start it so:{DETAILS}")


def is_described_as_given(function: Function) -> bool:
    """Whether a model is told the same about this function as about the stub."""
    stub: dict[str, Any] = {}
    exec(DETAILS, stub)
    try:
        return tool_schema(function) == tool_schema(stub["get_course_details"])
    except TypeError:  # It has lost a type hint.
        return False


DETAILS = '''
def get_course_details(title: str) -> dict:
    """Get the link of one course, and the roles that it is for.

    Args:
        title: The course's title.
    """
'''


DETAILS_BODY = """\
    for module in fetch("modules"):
        if module["title"].lower() == title.lower():
            return {key: module[key] for key in ["title", "url", "roles"]}
    advice = "Use search_courses to find the title."
    raise ValueError(f"No course is called {title!r}. {advice}")
"""

exercise_2 = Exercise(
    verify_details,
    hint_text='Loop over fetch("modules"), compare the titles in lower case, and '
    "return at the first match. The `raise` goes after the loop.",
    solution_code=DETAILS + DETAILS_BODY,
    success="Run the next cell to see a model use it.",
)


def scripted_session(status: int | Exception, body: str = "") -> SimpleNamespace:
    """A stand-in for a `requests.Session` that gives one reply, or raises one error."""

    def get(*args: object, **options: object) -> requests.Response:
        if isinstance(status, Exception):
            raise status
        response = requests.Response()
        response.status_code = status
        response.raw = BytesIO(body.encode())
        return response

    return SimpleNamespace(get=get)


def verify_careful_search(careful_search: Function) -> None:
    def search(given: str, session: SimpleNamespace) -> Any:
        return run(careful_search, session, "azure", given=given, returns=dict)

    one_module = json.dumps({"modules": MODULES[:1]})
    found = search("one module", scripted_session(200, one_module))
    if found.get("courses") != ["Azure Security"] or found.get("error"):
        raise Mistake(f"When modules match, return their titles, not {found}.")

    failures = {
        "a time-out": scripted_session(requests.Timeout("no reply")),
        "no connection": scripted_session(requests.ConnectionError("no route")),
        "HTTP status 503": scripted_session(503, '{"modules": []}'),
        "a web page in place of JSON": scripted_session(200, "<html>"),
    }
    for given, session in failures.items():
        failed = search(given, session)
        if not has_words(failed.get("error")) or "courses" in failed:
            expected = '{"error": "some words"}'
            raise Mistake(f"Given {given}, return {expected}, not {failed}.")

    empty = search("no modules", scripted_session(200, '{"modules": []}'))
    if empty.get("courses") != []:
        raise Mistake('No match is not an error: "courses" should be [].')
    if not has_words(empty.get("note")):
        raise Mistake('When nothing matches, add a "note" on what to try.')
    if empty.get("error"):
        raise Mistake('No match is not an error, so leave "error" out.')


def has_words(text: object) -> bool:
    return isinstance(text, str) and bool(text.strip())


exercise_3 = Exercise(
    verify_careful_search,
    given="""
def careful_search(session, product):
    params = {"type": "modules", "product": product}
    try:
        response = session.get(CATALOG_URL, params=params)
        response.raise_for_status()
        modules = response.json()["modules"]
    except requests.RequestException:
        modules = []
    return {"courses": titles(modules[:5])}
""",
    hint_text="Return from inside the `except`. After it, look at whether `modules` "
    "is empty.",
    solution_code="""
def careful_search(session, product):
    params = {"type": "modules", "product": product}
    try:
        response = session.get(CATALOG_URL, params=params)
        response.raise_for_status()
        modules = response.json()["modules"]
    except requests.RequestException:
        return {"error": "The catalog is not answering. Tell the user to try later."}
    if not modules:
        note = f"Nothing matches {product!r}. Try another product."
        return {"courses": [], "note": note}
    return {"courses": titles(modules[:5])}
""",
    success="Now the model can tell the student the truth in all three cases.",
)
