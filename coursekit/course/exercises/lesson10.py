"""Lesson 10: invented links, injection and approval."""

import json
from contextlib import closing

from coursekit.calling import Call
from coursekit.course.exercise import Exercise, expect
from coursekit.support.data import Function
from coursekit.tools import open_class_list

GIT = "https://example.com/git-basics"
SQL = "https://example.com/sql"
FAKE = "https://example.com/made-up"


def verify_invented_links(invented_links: Function) -> None:
    def finds(invented: list[str], answer: str, given: str) -> None:
        results = [json.dumps({"url": GIT}), json.dumps({"url": SQL})]
        expect(invented_links, answer, results, gives=invented, given=given)

    finds([], f"Try {GIT}.", "an answer with a link from the first result")

    given = "a link from the second result, and a new one"
    finds([FAKE], f"Try [SQL]({SQL}), or {FAKE}", given)

    half = GIT.removesuffix("-basics")
    finds([half], f"Try {half}", "the first half of a real link")
    finds([f"{SQL}-2"], f"Try {SQL}-2", "a real link with more on its end")

    many = [f"{FAKE}-{n}" for n in (3, 1, 4, 5, 9, 2, 6)]
    finds(many, " or ".join(many), "seven new links, whose order matters")
    finds([], "I found nothing.", "an answer with no link")

    given = "a link and no results"
    expect(invented_links, f"Try {GIT}.", [], gives=[GIT], given=given)


exercise_1 = Exercise(
    verify_invented_links,
    hint_text='links_in(" ".join(results)) gives every link that a tool returned.',
    solution_code="""
def invented_links(answer, results):
    known = links_in(" ".join(results))
    return [link for link in links_in(answer) if link not in known]
""",
    success="Run this on every answer, and remove such a link before the student sees "
    "it.",
)


def verify_find_student(find_student: Function) -> None:
    rows_for = {
        "Noah": [(7, "Noah")],
        "x' OR 'a' = 'a": [],
        "O'Brien": [(60, "O'Brien")],
        'x" OR "a" = "a': [],
        "%": [],
    }
    with closing(open_class_list()) as database:
        database.execute("INSERT INTO students VALUES (?, ?)", [60, "O'Brien"])
        for name, rows in rows_for.items():
            expect(find_student, database, name, gives=rows, given=f"the name {name}")


exercise_2 = Exercise(
    verify_find_student,
    given="""
def find_student(database, name):
    query = f"SELECT id, name FROM students WHERE name = '{name}'"
    return database.execute(query).fetchall()
""",
    hint_text="Write ? with no quotes around it, and give execute a second argument: "
    "[name].",
    solution_code="""
def find_student(database, name):
    query = "SELECT id, name FROM students WHERE name = ?"
    return database.execute(query, [name]).fetchall()
""",
    success="A parameter is right for the attacker and for O'Brien. Removing quotes "
    "is not.",
)


def verify_approve(approve: Function) -> None:
    is_allowed = {
        "maya@example.com": True,
        "Noah@Example.COM": True,
        "offers@spam.example": False,
        "offers@not-example.com": False,
        "offers@example-com": False,
        "offers@spam.example.com": False,
        "example.com": False,
        "maya@example.com.spam.example": False,
        "maya@example.com@spam.example": False,
        "offers@spam.example,maya@example.com": False,
    }
    for to, allowed in is_allowed.items():
        call = Call("call_1", "send_email", {"to": to, "body": "Hello"}, None)
        expect(approve, call, gives=allowed, given=f"an email to {to}")

    for name, key in [("send_invoice", "to"), ("drop_course", "student")]:
        other = Call("call_2", name, {key: "maya@example.com"}, None)
        given = f"a call to {name} with {other.arguments}"
        expect(approve, other, gives=False, given=given, why="Look at call.name.")


exercise_3 = Exercise(
    verify_approve,
    hint_text='Look at call.name first. Then split the address at "@": there must be '
    "two parts, and the second must be the whole domain.",
    solution_code="""
def approve(call):
    if call.name != "send_email":
        return False
    return call.arguments["to"].lower().split("@")[1:] == ["example.com"]
""",
    success="Say what is allowed, and refuse the rest. A list of bad things is never "
    "complete.",
)
