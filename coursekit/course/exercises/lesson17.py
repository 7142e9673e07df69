"""Lesson 17: searching for tools, turning pages, and hiding data from SQL."""

import sqlite3
from contextlib import closing
from copy import deepcopy

from coursekit.course.exercise import Exercise, Mistake, expect, require, run
from coursekit.support.data import Function, Json

ABOUT = {
    "get_course": "Give the price.",
    "list_invoices": "Show the bills of a student.",
    "update_invoice": "Mark a bill as paid.",
    "get_tutor": "Give a biography.",
}


def verify_best_tools(best_tools: Function) -> None:
    def finds(expected: list[str], question: str, limit: int, why: str) -> None:
        given = f"the question {question!r}, the tools {ABOUT} and limit={limit}"
        arguments = (question, dict(ABOUT), limit)
        expect(best_tools, *arguments, gives=expected, why=why, given=given)

    finds(["get_course"], "What is the price?", 1, "Count the words that they share.")
    finds(["get_tutor"], "Who is my tutor?", 1, "The words of a name count too.")
    finds([], "Is there parking?", 3, "Leave out the tools that score 0.")

    paid = "Mark the invoice as paid."
    finds(["update_invoice", "list_invoices"], paid, 3, "Put the highest score first.")
    finds(["update_invoice"], paid, 1, "Sort, and then keep at most `limit` names.")
    finds(["get_tutor"], "TUTORS", 1, "Use words_in on the question too.")


exercise_1 = Exercise(
    verify_best_tools,
    hint_text="words_in gives a set, and a & b has the words that are in both sets. "
    "Join the name and its description with a space. Sort with key=scores.get.",
    solution_code="""
def best_tools(question, about, limit):
    scores = {}
    for name, description in about.items():
        scores[name] = len(words_in(question) & words_in(f"{name} {description}"))

    matches = [name for name in about if scores[name] > 0]
    return sorted(matches, key=scores.get, reverse=True)[:limit]
""",
    success="Give the agent [tools[name] for name in best_tools(...)], and a request "
    "holds three definitions in place of forty.",
)


def pages_of(lists: list[list[int]]) -> Function:
    """Give a `get_page` that serves these lists, each page once."""
    cursors = [f"after-{'x' * n}" for n in range(1, len(lists))]
    pages: dict[str | None, Json] = {}
    links = zip([None, *cursors], lists, [*cursors, None], strict=True)
    for cursor, items, next_cursor in deepcopy(list(links)):
        pages[cursor] = {"items": items, "next_cursor": next_cursor}

    def get_page(cursor: str | None) -> Json:
        require(
            cursor in pages,
            f"You called get_page({cursor!r}) again, or with an unknown cursor. Send "
            "each next_cursor once, and stop when it is None.",
        )
        return pages.pop(cursor)

    return get_page


def verify_all_items(all_items: Function) -> None:
    cases: list[tuple[list[list[int]], str]] = [
        ([[1, 2], [3, 4], [5]], "Keep the items of each page, the first and last too."),
        ([[1, 2]], "The first page may also be the last."),
        ([[1], [], [2]], "An empty page is not the end. Only the cursor says that."),
        ([[]], "There may be no items at all."),
    ]
    for lists, why in cases:
        expected = [item for items in lists for item in items]
        given = f"pages with the items {lists}"
        expect(all_items, pages_of(lists), gives=expected, why=why, given=given)


exercise_2 = Exercise(
    verify_all_items,
    given="""
def all_items(get_page):
    items = []
    page = get_page(None)
    while page["items"] and page["next_cursor"]:
        items += page["items"]
        page = get_page(page["next_cursor"])
    return items
""",
    hint_text="Follow it by hand on a single page: are its items ever added? Then "
    "think of an empty page that has a cursor.",
    solution_code="""
def all_items(get_page):
    page = get_page(None)
    items = list(page["items"])
    while page["next_cursor"]:
        page = get_page(page["next_cursor"])
        items += page["items"]
    return items
""",
    success="Neither bug gives an error. The sum is just too low, and the model "
    "reports it.",
)

SCHOOL = """
CREATE TABLE students (name, email);
CREATE TABLE courses (title);
CREATE TABLE enrolments (grade);
CREATE TABLE invoices (euros);
CREATE TABLE salaries (euros);
INSERT INTO students VALUES ('Ana', 'ana@mail.example');
INSERT INTO courses VALUES ('Git');
INSERT INTO enrolments VALUES (80);
"""
VERDICTS = (sqlite3.SQLITE_OK, sqlite3.SQLITE_DENY, sqlite3.SQLITE_IGNORE)


def outcome_of(sql: str, authorizer: Function) -> object:
    """Give the rows that a statement finds under this authorizer, or "a refusal"."""
    mistakes: list[Mistake] = []

    def authorize(*request: object) -> int:
        try:
            verdict: int = run(authorizer, *request, returns=int)
            require(
                verdict in VERDICTS and not isinstance(verdict, bool),
                "Return sqlite3.SQLITE_OK, SQLITE_DENY or SQLITE_IGNORE.",
            )
        except Mistake as mistake:  # SQLite would swallow it.
            mistakes.append(mistake)
            return sqlite3.SQLITE_DENY
        return verdict

    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.executescript(SCHOOL)
        database.set_authorizer(authorize)
        try:
            return database.execute(sql).fetchall()
        except sqlite3.DatabaseError:
            if mistakes:
                raise mistakes[0] from None
            return "a refusal"


def verify_only_public(only_public: Function) -> None:
    def gives(expected: object, sql: str, why: str) -> None:
        found = outcome_of(sql, only_public)
        require(found == expected, f"{sql} gave {found}, not {expected}. {why}")

    why = "Look at the table only when the action is SQLITE_READ, and allow all three."
    gives(
        [("Ana", "Git", 80)],
        "SELECT name, title, grade FROM students, courses, enrolments",
        why,
    )
    gives([(1,)], "SELECT count(*) FROM students", why)

    why = "Return SQLITE_IGNORE for that column."
    gives([("Ana", None)], "SELECT * FROM students", why)
    gives([], "SELECT name FROM students WHERE email LIKE 'a%'", why)

    gives("a refusal", "SELECT euros FROM invoices", "Deny the other tables.")
    why = "Name the tables that are allowed, so that a new one is private."
    gives("a refusal", "SELECT euros FROM salaries", why)

    why = "Leave every action but SQLITE_READ to only_read."
    gives("a refusal", "DELETE FROM students", why)
    gives("a refusal", "UPDATE students SET email = ''", why)


exercise_3 = Exercise(
    verify_only_public,
    given="""
def only_public(action, table, column, database, view):
    return only_read(action, table, column, database, view)
""",
    hint_text="Put both new rules under `if action == sqlite3.SQLITE_READ:`. For other "
    "actions, `table` may be None. Keep the last line as it is.",
    solution_code="""
def only_public(action, table, column, database, view):
    if action == sqlite3.SQLITE_READ:
        if table not in ("students", "courses", "enrolments"):
            return sqlite3.SQLITE_DENY
        if (table, column) == ("students", "email"):
            return sqlite3.SQLITE_IGNORE
    return only_read(action, table, column, database, view)
""",
    success="The column is NULL in WHERE too. So take it out of the system message, "
    "or the model may report that nobody has an email address.",
)
