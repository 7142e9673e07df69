"""Run the lessons, solved or as they are."""

import os
import re
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbclient import NotebookClient

from coursekit.folder.lessons import PROJECT, copy_companions

CHECK_LINE = re.compile(r"^(exercise_\d+)\.check\(.*\)\Z", re.MULTILINE)
SAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
ON_RECORDINGS = {"COURSEKIT_PROVIDER": "recorded", "COURSEKIT_OFFLINE": "1"}

# A widget's suggested questions need recordings too, with a yes and with a no to any approval.
ASK_EVERY_WIDGET = """
from coursekit.course.widgets import Chat

for widget in {value for value in list(globals().values()) if isinstance(value, Chat)}:
    for allowed in (True, False):
        widget.reset()
        for question in widget.questions:
            widget.ask(question)
            while widget.waiting:
                widget.go_on("Allow" if allowed else "Refuse")
            assert not widget.trouble, widget.trouble
"""


def doc_samples() -> dict[Path, list[str]]:
    """The Python samples on each page of the manual. A page's samples run in order."""
    pages = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
    return {page: found for page in pages if (found := SAMPLE.findall(page.read_text("utf-8")))}


def exercises_of(lesson: Path) -> Any:
    return import_module(f"coursekit.course.exercises.lesson{lesson.name[:2]}")


def solve(source: str, lesson: Path, *, must_pass: bool = True) -> str:
    """A cell with the solution in place of the stub. An exercise's cell ends in its check."""
    # Lesson 13's answers are in the learner's file, which even a solved notebook must not write.
    source = source.replace('load("assistant.py")', "worked_assistant()")
    if not (check := CHECK_LINE.search(source)):
        return source
    solution = getattr(exercises_of(lesson), check[1]).solution_code.strip()
    end = f"verdict = {check[0]}\nassert {check[1]}.passed, verdict" if must_pass else check[0]
    return f"{solution}\n\n\n{end}"


def solved(lesson: Path, *, must_pass: bool = True) -> Any:
    notebook = nbformat.read(lesson, 4)
    for cell in notebook.cells:
        cell.source = solve(cell.source, lesson, must_pass=must_pass)
    return notebook


def execute(notebook: Any, **settings: str) -> Any:
    """Run a notebook on recordings, in a kernel and a scratch folder. Returns it with outputs."""
    client = NotebookClient(
        notebook, record_timing=False, store_widget_state=False, coalesce_streams=True
    )
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy_companions(Path(scratch))
        env = os.environ | ON_RECORDINGS | settings
        return client.execute(env=env, cwd=scratch, transport_encryption="auto")
