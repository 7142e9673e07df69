"""Ask the real built-in model whatever has no recording, then store the lessons' outputs."""

import os
import tempfile
import time
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from coursekit.connection.replay import PACKAGED
from coursekit.course.lessons import ASK_EVERY_WIDGET, doc_samples, solve
from coursekit.errors import CoursekitError
from coursekit.folder.lessons import copy_companions, lesson_files
from coursekit.local import launch, models

WIDGET = "application/vnd.jupyter.widget-view+json"


def record(numbers: tuple[str, ...]) -> None:
    """Record these lessons, or all and the docs. Each reply is saved as it comes."""
    lessons = [file for file in lesson_files() if not numbers or file.name[:2] in numbers]
    if len(lessons) < len(set(numbers)):
        raise CoursekitError("Name each lesson by its two digits, such as 03.")
    if not models.obstacle():
        launch.ensure_server()  # this process holds the server up from one kernel to the next
    started = time.time()
    for lesson in lessons:
        record_lesson(lesson)
    if numbers:
        return
    for page, samples in doc_samples().items():
        run(page, nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, samples))))
    for file in PACKAGED.iterdir():
        if file.stat().st_mtime < started:  # every replay touches its file
            file.unlink()


def record_lesson(lesson: Path) -> None:
    """Run a lesson solved, for its requests, and then as the learner gets it, for its outputs."""
    solved, notebook = nbformat.read(lesson, 4), nbformat.read(lesson, 4)
    for cell in solved.cells:
        cell.source = solve(cell.source, lesson) if cell.cell_type == "code" else cell.source
    solved.cells.append(nbformat.v4.new_code_cell(ASK_EVERY_WIDGET))
    run(lesson, solved, notebook)
    lesson.write_text(nbformat.writes(without_noise(notebook)) + "\n", "utf-8", newline="\n")


def run(source: Path, *notebooks: Any) -> None:
    print(f"Recording {source.name}", flush=True)
    recording = {
        "COURSEKIT_PROVIDER": "recorded",
        "COURSEKIT_OFFLINE": "1",
        "COURSEKIT_RECORD": str(PACKAGED),
    }
    for notebook in notebooks:
        client = NotebookClient(
            notebook, record_timing=False, store_widget_state=False, coalesce_streams=True
        )
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:  # for its files
            copy_companions(Path(scratch))
            try:
                client.execute(env=os.environ | recording, cwd=scratch)
            except CellExecutionError as error:
                raise CoursekitError(f"{source.name} stopped. {error}") from None


def without_noise(notebook: Any) -> Any:
    """Drop what differs between two equal runs: Python's version and the widgets' ids."""
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET, None)
    return notebook
