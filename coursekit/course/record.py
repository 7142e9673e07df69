"""Ask the real built-in model whatever has no recording, then store the lessons' outputs."""

import time
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from coursekit.connection.replay import PACKAGED
from coursekit.course.lessons import ASK_EVERY_WIDGET, doc_samples, execute, solved
from coursekit.folder.lessons import lesson_files, lesson_named
from coursekit.local import launch, models


def record(numbers: tuple[str, ...]) -> None:
    """Record these lessons, or all and the docs. Each reply is saved as it comes."""
    lessons, started = list(map(lesson_named, numbers)) or lesson_files(), time.time()
    if not models.obstacle():
        launch.ensure_server()  # this process holds the server up from one kernel to the next
    for lesson in lessons:
        record_lesson(lesson)
    if numbers:
        return
    for samples in doc_samples().values():
        page = new_notebook(cells=list(map(new_code_cell, samples)))
        execute(page, COURSEKIT_RECORD=str(PACKAGED))
    for file in PACKAGED.iterdir():
        if file.stat().st_mtime < started:  # every replay touches its file
            file.unlink()


def record_lesson(lesson: Path) -> None:
    """Run a lesson solved, for its requests, and then as the learner gets it, for its outputs."""
    print(f"Recording {lesson.name}", flush=True)
    notebook = solved(lesson)
    notebook.cells.append(new_code_cell(ASK_EVERY_WIDGET))
    execute(notebook, COURSEKIT_RECORD=str(PACKAGED))
    notebook = execute(nbformat.read(lesson, 4), COURSEKIT_RECORD=str(PACKAGED))
    # Drop what differs between two equal runs: Python's version and the widgets' ids.
    notebook.metadata.language_info = {"name": "python"}
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    lesson.write_text(nbformat.writes(notebook) + "\n", "utf-8", newline="\n")
