"""Run the lessons, and record what they ask the built-in model.

`coursekit record` runs this file. The tests and the site use its solved lessons.
"""

import os
import re
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from coursekit.connection.replay import PACKAGED
from coursekit.folder.lessons import hand_out
from coursekit.folder.originals import PROJECT, lesson_files, lesson_named, number_of

# An exercise's cell ends in such a line.
CHECK_LINE = re.compile(r"^(exercise_\d+)\.check\(.*\)\Z", re.MULTILINE)
SAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
WIDGET_ID = "application/vnd.jupyter.widget-view+json"

# A widget's suggested questions need recordings too, with a yes and with a no to any
# approval.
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
    """Give the Python samples of each page of the manual that has some."""
    samples = {}
    for page in [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]:
        found = SAMPLE.findall(page.read_text("utf-8"))
        if found:
            samples[page] = found
    return samples


def exercises_of(lesson: Path) -> ModuleType:
    """Give the module with the lesson's `exercise_1`, `exercise_2` and so on."""
    return import_module(f"coursekit.course.exercises.lesson{number_of(lesson)}")


def solve(source: str, lesson: Path, *, must_pass: bool = True) -> str:
    """Give a cell with the solution in place of its stub, if it is an exercise."""
    # Lesson 13's answers are in the learner's file, which a solved run must not write.
    source = source.replace('load("assistant.py")', "worked_assistant()")
    check = CHECK_LINE.search(source)
    if not check:
        return source

    name = check[1]
    solution = getattr(exercises_of(lesson), name).solution_code.strip()
    if must_pass:
        return f"{solution}\n\n\nverdict = {check[0]}\nassert {name}.passed, verdict"
    return f"{solution}\n\n\n{check[0]}"


def read_notebook(lesson: Path) -> NotebookNode:
    notebook: NotebookNode = nbformat.read(lesson, 4)
    return notebook


def solved(lesson: Path, *, must_pass: bool = True) -> NotebookNode:
    """Give the lesson with every solution filled in."""
    notebook = read_notebook(lesson)
    for cell in notebook.cells:
        cell.source = solve(cell.source, lesson, must_pass=must_pass)
    return notebook


def execute(notebook: NotebookNode, **settings: str) -> NotebookNode:
    """Run a notebook on recordings, in a scratch folder. Gives it with its outputs."""
    client = NotebookClient(notebook, record_timing=False, store_widget_state=False)
    client.coalesce_streams = True
    offline = {"COURSEKIT_PROVIDER": "recorded", "COURSEKIT_OFFLINE": "1"}
    env = {**os.environ, **offline, **settings}

    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        hand_out(Path(scratch))
        return client.execute(env=env, cwd=scratch, transport_encryption="auto")


def execute_and_record(notebook: NotebookNode) -> NotebookNode:
    """Run a notebook, and ask the built-in model whatever has no recording."""
    return execute(notebook, COURSEKIT_RECORD=str(PACKAGED))


def record_lesson(lesson: Path) -> None:
    """Run a lesson solved, for its requests, and then as it is, for its outputs."""
    print(f"Recording {lesson.name}", flush=True)
    cells = [*solved(lesson).cells, new_code_cell(ASK_EVERY_WIDGET)]
    execute_and_record(new_notebook(cells=cells))

    notebook = execute_and_record(read_notebook(lesson))
    drop_what_varies(notebook)
    lesson.write_text(nbformat.writes(notebook) + "\n", "utf-8", newline="\n")


def drop_what_varies(notebook: NotebookNode) -> None:
    """Two equal runs would differ in Python's version and in the widgets' ids."""
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET_ID, None)


def record_everything() -> None:
    """Record the lessons and the manual's samples, and delete unused recordings."""
    started = time.time()
    for lesson in lesson_files():
        record_lesson(lesson)

    for samples in doc_samples().values():
        cells = [new_code_cell(sample) for sample in samples]
        execute_and_record(new_notebook(cells=cells))

    for file in PACKAGED.iterdir():
        if file.stat().st_mtime < started:  # Every replay touches its file.
            file.unlink()


def record(numbers: list[str]) -> None:
    """Record the lessons with these numbers, or everything if there are none."""
    if not numbers:
        record_everything()
    for number in numbers:
        record_lesson(lesson_named(number))


if __name__ == "__main__":
    record(sys.argv[1:])
