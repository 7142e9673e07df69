"""A tool that reads a database: a made-up class list, in SQLite."""

import sqlite3
from contextlib import closing

from coursekit.errors import ToolError
from coursekit.support.data import Json
from coursekit.tools import samples

# A model's words go in at the question mark, as a value. They never become SQL.
COMPLETED_QUERY = """
    SELECT name, course
    FROM students LEFT JOIN completed ON student_id = id
    WHERE id = ?
"""


def get_completed(student_id: int) -> Json:
    """List the courses that a student has finished.

    Args:
        student_id: The student's number.
    """
    # The number goes as text, because SQLite refuses one that needs over 64 bits.
    with closing(open_class_list()) as database:
        rows = database.execute(COMPLETED_QUERY, [str(student_id)]).fetchall()
    if not rows:
        raise ToolError(f"There is no student with the number {student_id}.")

    # A student who has finished nothing has one row, with no course in it.
    name, _ = rows[0]
    courses = [course for _, course in rows if course]
    return {"student": name, "completed": sorted(courses)}


def open_class_list() -> sqlite3.Connection:
    """Give a fresh copy of the class list in memory, where no query does harm."""
    script = (samples.FOLDER / "class_list.sql").read_text(encoding="utf-8")
    database = sqlite3.connect(":memory:")
    database.executescript(script)
    return database
