"""A made-up class list in SQLite. A model's words go in as parameters, never as SQL."""

import sqlite3
from contextlib import closing
from typing import Any

from coursekit.errors import ToolError
from coursekit.tools import samples


def open_class_list() -> sqlite3.Connection:
    """A fresh copy in memory, so no query can do lasting harm."""
    database = sqlite3.connect(":memory:")
    database.executescript((samples.FOLDER / "class_list.sql").read_text("utf-8"))
    return database


def get_completed(student_id: int) -> dict[str, Any]:
    """List the courses that a student has finished.

    Args:
        student_id: The student's number.
    """
    query = "SELECT name, course FROM students LEFT JOIN completed ON student_id = id WHERE id = ?"
    with closing(
        open_class_list()
    ) as database:  # The number is text, as it may not fit 64 bits.
        rows = database.execute(query, [str(student_id)]).fetchall()
    if not rows:
        raise ToolError(f"There is no student with the number {student_id}.")
    return {
        "student": rows[0][0],
        "completed": sorted(course for _, course in rows if course),
    }
