"""The school's database. Every row is made up, and is the same on every run."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

TABLES = """
CREATE TABLE students (id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT NOT NULL,
  country TEXT, joined TEXT);
CREATE TABLE courses (id INTEGER PRIMARY KEY, title TEXT NOT NULL, level TEXT,
  euros INTEGER NOT NULL, syllabus TEXT);
CREATE TABLE enrolments (id INTEGER PRIMARY KEY,
  student_id INTEGER NOT NULL REFERENCES students,
  course_id INTEGER NOT NULL REFERENCES courses,
  status TEXT CHECK (status IN ('active', 'completed', 'cancelled')), grade INTEGER);
CREATE TABLE tutors (id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT NOT NULL,
  country TEXT, biography TEXT);
CREATE TABLE lectures (id INTEGER PRIMARY KEY,
  course_id INTEGER NOT NULL REFERENCES courses, tutor_id INTEGER REFERENCES tutors,
  starts TEXT NOT NULL, minutes INTEGER, seats INTEGER);
CREATE TABLE invoices (id INTEGER PRIMARY KEY,
  student_id INTEGER NOT NULL REFERENCES students,
  euros INTEGER NOT NULL, due TEXT, paid TEXT);
CREATE TABLE reviews (id INTEGER PRIMARY KEY,
  course_id INTEGER NOT NULL REFERENCES courses, student_id INTEGER REFERENCES students,
  stars INTEGER NOT NULL, comment TEXT);
CREATE TABLE tickets (id INTEGER PRIMARY KEY,
  student_id INTEGER NOT NULL REFERENCES students, tutor_id INTEGER REFERENCES tutors,
  subject TEXT NOT NULL, state TEXT);
"""

GIVEN_NAMES = "Ana Ben Chen Dara Emil Fay Gita Hugo Ines Jon Kofi Lena Mei Noor Omar"
FAMILY_NAMES = "Adler Bose Costa Diaz Eze Fox Gill Haas Ito Juma Kim Lund Moss Novak"
COUNTRIES = ["Brazil", "India", "Kenya", "Poland", "India", "Canada", "Japan"]
STATUSES = [
    "active",
    "completed",
    "active",
    "cancelled",
    "completed",
    "active",
    "active",
]
COURSES = [
    (1, "Python", "beginner", 240, '[{"title": "Loops", "parts": [{"title": "for"}]}]'),
    (2, "Git", "beginner", 90, None),
    (3, "SQL", "intermediate", 180, None),
    (4, "Statistics", "intermediate", 260, None),
    (5, "Machine learning", "advanced", 320, None),
]

Row = tuple[int | str | None, ...]

scratch = TemporaryDirectory(ignore_cleanup_errors=True)  # It goes when Python ends.


def students() -> list[Row]:
    rows: list[Row] = []
    names = product(FAMILY_NAMES.split(), GIVEN_NAMES.split())
    for n, (family, given) in enumerate(names, 1):
        email = f"{given}.{family}@mail.example".lower()
        joined = date(2026, 1, 1) + timedelta(days=n)
        rows.append((n, f"{given} {family}", email, COUNTRIES[n % 7], str(joined)))
    return rows


def enrolments() -> list[Row]:
    rows: list[Row] = []
    for n in range(1, 301):
        student = n * 11 % 199 + 1
        course = [1, 2, 1, 3, 4, 1, 3, 5, 2][n % 9]
        status = STATUSES[n % 7]
        grade = 50 + n * 13 % 41 + course if status == "completed" else None
        rows.append((n, student, course, status, grade))
    return rows


def fill(database: sqlite3.Connection) -> None:
    """Make the school's tables and rows in an empty database."""
    rows_by_table: dict[str, Sequence[Row]] = {
        "students": students(),
        "courses": COURSES,
        "enrolments": enrolments(),
        "tutors": [(1, "Rosa Vega", "rosa@larkfield.example", "Chile", None)],
        "lectures": [(1, 3, 1, "2026-09-07T17:00:00Z", 90, 25)],
        "invoices": [(1, 12, 90, "2026-09-01", None)],
        "reviews": [(1, 2, 12, 4, "Short and clear.")],
        "tickets": [(1, 12, None, "I cannot sign in.", "open")],
    }
    database.executescript(TABLES)
    for table, rows in rows_by_table.items():
        marks = ", ".join("?" for _ in rows[0])
        database.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
    database.commit()


def new_database() -> Path:
    """Make a fresh copy of the database in a temporary file, and give its path."""
    path = Path(mkdtemp(dir=scratch.name), "school.db")
    with closing(sqlite3.connect(path)) as database:
        fill(database)
    return path
