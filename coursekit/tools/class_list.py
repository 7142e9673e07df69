"""A made-up class list in SQLite. A model's words go in as parameters, never as SQL."""

import sqlite3
from contextlib import closing
from typing import Any

from coursekit.tools.errors import ToolError

CLASS_LIST = """
CREATE TABLE students (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE completed (student_id INTEGER REFERENCES students, course TEXT);
INSERT INTO students VALUES (7, 'Noah'), (15, 'Amara'), (42, 'Maya'), (58, 'Kenji');
INSERT INTO completed VALUES
    (7, 'Introduction to Git'),
    (15, 'Describe Azure storage services'),
    (42, 'Describe cloud computing'),
    (42, 'Describe cloud service types');
"""


def open_class_list() -> sqlite3.Connection:
    """A fresh copy in memory, so no query can do lasting harm."""
    database = sqlite3.connect(":memory:")
    database.executescript(CLASS_LIST)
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
