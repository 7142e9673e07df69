"""Lesson 16's steps for the capstone, taken from the lesson itself."""

import ast
import re
from pathlib import Path

import nbformat

from coursekit.folder.lessons import lesson_named

LESSON = lesson_named("16")
[CAPSTONE_SECTION] = [
    cell.source
    for cell in nbformat.read(LESSON, 4).cells
    if "python capstone_app.py" in cell.source
]


def make_the_lessons_edit():
    """Replace `functions_for` in this folder's capstone_app.py, as step 1 says."""
    [new] = re.findall(r"```py\n(.*?)```", CAPSTONE_SECTION, re.DOTALL)
    file = Path("capstone_app.py")
    source = file.read_text("utf-8")
    [old] = [
        ast.get_source_segment(source, node)
        for node in ast.parse(source).body
        if getattr(node, "name", "") == "functions_for"
    ]
    file.write_text(source.replace(old, new), "utf-8")
