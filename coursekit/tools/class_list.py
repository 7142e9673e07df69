"""A made-up class list in SQLite. A model's words go in as parameters, never as SQL."""

import sqlite3
from contextlib import closing
from importlib.resources import files
from typing import Any

from coursekit.tools import samples
from coursekit.tools.errors import ToolError


def open_class_list() -> sqlite3.Connection:
    """A fresh copy in memory, so no query can do lasting harm."""
    database = sqlite3.connect(":memory:")
    database.executescript(files(samples).joinpath("class_list.sql").read_text("utf-8"))
    return database


def get_completed(student_id: int) -> dict[str, Any]:
    """List the courses that a student has finished.

    Args:
        student_id: The student's number.
    """
    with closing(open_class_list()) as database:
        number = [str(student_id)]  # as text, since a model's number may not fit in 64 bits
        student = database.execute("SELECT name FROM students WHERE id = ?", number)
        if (row := student.fetchone()) is None:
            raise ToolError(f"There is no student with the number {student_id}.")
        query = "SELECT course FROM completed WHERE student_id = ? ORDER BY course"
        courses = [course for (course,) in database.execute(query, number)]
    return {"student": row[0], "completed": courses}
