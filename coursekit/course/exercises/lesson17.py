"""Lesson 17: searching for tools, turning pages, and hiding data from SQL."""

import sqlite3
from contextlib import closing
from copy import deepcopy

from coursekit.course.exercise import Exercise, Mistake, expect, require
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
    why = "The words of a name count too. Keep a space between it and the description."
    finds(["get_tutor"], "Who is my tutor?", 1, why)
    finds([], "Is there parking?", 3, "Leave out the tools that score 0.")

    paid = "Mark the invoice as paid."
    finds(["update_invoice", "list_invoices"], paid, 3, "Put the highest score first.")
    finds(["update_invoice"], paid, 1, "Sort, and then keep at most `limit` names.")
    finds(["get_tutor"], "TUTORS", 1, "Use words_in on the question too.")
    finds([], "Is there a graph?", 3, "Only whole words count. Use words_in on both.")

    about = {"get_tutor": "Give a tutor.", "list_lectures": "Show when they teach."}
    arguments = ("When does my tutor teach?", about, 1)
    why = "A word scores once, even if it is in both the name and the description."
    expect(best_tools, *arguments, gives=["list_lectures"], why=why)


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
    "holds a few definitions in place of forty.",
)


def pages_of(lists: list[list[int]]) -> Function:
    """Give a `get_page` that serves these lists, each page once."""
    cursors = [f"after-{'x' * n}" for n in range(1, len(lists))]
    total = sum(len(items) for items in lists)
    pages: dict[str | None, Json] = {}
    links = zip([None, *cursors], lists, [*cursors, None], strict=True)
    for cursor, items, next_cursor in deepcopy(list(links)):
        pages[cursor] = {"items": items, "total": total, "next_cursor": next_cursor}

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
    success="Neither bug raised an error. A sum would only have been too low, and the "
    "model would have reported it.",
)

SCHOOL = """
CREATE TABLE students (id, name, email, country, joined);
CREATE TABLE courses (id, title, level, euros, syllabus);
CREATE TABLE enrolments (id, student_id, course_id, status, grade);
INSERT INTO students VALUES
  (1, 'Ana', 'ana@mail.example', 'India', '2026-01-02'),
  (2, 'Ben', 'ben@mail.example', 'Kenya', '2026-01-03');
INSERT INTO courses VALUES
  (1, 'Git', 'beginner', 90, NULL), (2, 'SQL', 'advanced', 180, NULL);
INSERT INTO enrolments VALUES
  (1, 1, 1, 'completed', 60), (2, 2, 1, 'completed', 60),
  (3, 1, 1, 'completed', 90), (4, 2, 1, 'completed', 60),
  (5, 1, 2, 'completed', 90), (6, 2, 2, 'active', NULL);
"""


def table_from(query: str) -> list[Json]:
    """Give the rows that a query makes of a tiny school, each by its column names."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(SCHOOL)
        database.row_factory = sqlite3.Row
        database.set_progress_handler(lambda: True, 1_000_000)  # an endless query
        try:
            database.execute(f"CREATE TABLE public AS {query}")
        except sqlite3.Error as error:
            raise Mistake(f"SQLite could not run {query!r}: {error}") from None
        return [dict(row) for row in database.execute("SELECT * FROM public")]


def verify_public_queries(queries: dict[str, str]) -> None:
    require(
        isinstance(queries, dict) and set(queries) == {"courses", "students", "grades"},
        "Give a dict with three tables, and no others: courses, students and grades.",
    )

    def holds(table: str, expected: list[Json], why: str) -> None:
        rows = table_from(queries[table])
        require(
            len(rows) == len(expected) and all(row in rows for row in expected),
            f"For a tiny school, {table} holds {rows}, and it should hold {expected}. "
            f"{why}",
        )

    courses = table_from("SELECT id, title, level, euros FROM courses")
    holds("courses", courses, "Keep that query as it was.")

    students = [{"id": 1, "country": "India"}, {"id": 2, "country": "Kenya"}]
    holds("students", students, "Name the two columns that may be seen.")

    grades = [{"course_id": 1, "average": 67.5}, {"course_id": 2, "average": 90.0}]
    holds("grades", grades, "Use avg, name its column with AS, and GROUP BY course_id.")


exercise_3 = Exercise(
    verify_public_queries,
    given={
        "courses": "SELECT id, title, level, euros FROM courses",
        "students": "SELECT * FROM students",
    },
    hint_text="Write the names of the columns in place of *. For grades, GROUP BY "
    "course_id makes one row for each course, and avg(grade) AS average is a column.",
    solution_code="""
public_queries = {
    "courses": "SELECT id, title, level, euros FROM courses",
    "students": "SELECT id, country FROM students",
    "grades": "SELECT course_id, avg(grade) AS average FROM enrolments "
    "GROUP BY course_id",
}
""",
    success="With no * in your queries, a column that is added later stays private "
    "too. Remember to list the new tables in the system message.",
)
