"""Twelve made-up students, as their tutors describe them, for lessons 01 and 02."""

import json
from pathlib import Path

_students = json.loads(Path(__file__).with_suffix(".json").read_bytes())
STUDENTS: list[str] = [student["description"] for student in _students]
TRUE_GPAS: list[float | None] = [student["gpa"] for student in _students]
