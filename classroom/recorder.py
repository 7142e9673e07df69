"""Run the lessons, solved or as they are, and record what they ask the built-in model."""

import os
import re
import sys
import time
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from coursekit.connection.replay import PACKAGED
from coursekit.folder import lessons

CHECK_LINE = re.compile(r"^(exercise_\d+)\.check\(.*\)\Z", re.MULTILINE)
SAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)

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
    pages = [lessons.PROJECT / "README.md", *sorted(lessons.PROJECT.glob("docs/*.md"))]
    return {
        page: found
        for page in pages
        if (found := SAMPLE.findall(page.read_text("utf-8")))
    }


def exercises_of(lesson: Path) -> Any:
    return import_module(f"coursekit.course.exercises.lesson{lesson.name[:2]}")


def solve(source: str, lesson: Path, *, must_pass: bool = True) -> str:
    """A cell with the solution in place of the stub. An exercise's cell ends in its check."""
    # Lesson 13's answers are in the learner's file, which even a solved notebook must not write.
    source = source.replace('load("assistant.py")', "worked_assistant()")
    if not (check := CHECK_LINE.search(source)):
        return source
    solution = getattr(exercises_of(lesson), check[1]).solution_code.strip()
    end = (
        f"verdict = {check[0]}\nassert {check[1]}.passed, verdict"
        if must_pass
        else check[0]
    )
    return f"{solution}\n\n\n{end}"


def solved(lesson: Path, *, must_pass: bool = True) -> Any:
    notebook = nbformat.read(lesson, 4)
    for cell in notebook.cells:
        cell.source = solve(cell.source, lesson, must_pass=must_pass)
    return notebook


def execute(notebook: Any, **settings: str) -> Any:
    """Run a notebook on recordings, in a kernel and a scratch folder. Returns it with outputs."""
    client = NotebookClient(notebook, record_timing=False, store_widget_state=False)
    client.coalesce_streams = True
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        lessons.hand_out(Path(scratch))
        env = (
            os.environ
            | {"COURSEKIT_PROVIDER": "recorded", "COURSEKIT_OFFLINE": "1"}
            | settings
        )
        return client.execute(env=env, cwd=scratch, transport_encryption="auto")


def record(numbers: tuple[str, ...]) -> None:
    """Run a lesson solved, for its requests, and then as the learner gets it, for its outputs."""
    started, run = time.time(), partial(execute, COURSEKIT_RECORD=str(PACKAGED))
    for lesson in list(map(lessons.lesson_named, numbers)) or lessons.lesson_files():
        print(f"Recording {lesson.name}", flush=True)
        run(
            new_notebook(cells=[*solved(lesson).cells, new_code_cell(ASK_EVERY_WIDGET)])
        )
        notebook = run(nbformat.read(lesson, 4))
        # Drop what differs between two equal runs: Python's version and the widgets' ids.
        notebook.metadata.language_info = {"name": "python"}
        for output in (
            output for cell in notebook.cells for output in cell.get("outputs", [])
        ):
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
        lesson.write_text(nbformat.writes(notebook) + "\n", "utf-8", newline="\n")
    if not numbers:
        for samples in doc_samples().values():
            run(new_notebook(cells=list(map(new_code_cell, samples))))
        for file in PACKAGED.iterdir():
            if file.stat().st_mtime < started:  # every replay touches its file
                file.unlink()


if __name__ == "__main__":
    record(tuple(sys.argv[1:]))
