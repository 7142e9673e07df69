"""Regenerate the recordings from the real built-in model, then the lessons' outputs from those."""

import os
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

from coursekit import settings
from coursekit.connection.replay import PACKAGED
from coursekit.course.lessons import ASK_EVERY_WIDGET, lesson_files, solve
from coursekit.errors import CoursekitError
from coursekit.local import launch

WIDGET = "application/vnd.jupyter.widget-view+json"


def record(numbers: tuple[str, ...], keep: bool) -> None:
    """Record every lesson, or only these. With `keep`, a request that has a recording keeps it."""
    lessons = [file for file in lesson_files() if not numbers or file.name[:2] in numbers]
    if len(lessons) < len(set(numbers)):
        raise CoursekitError("Name each lesson by its two digits, such as 03.")
    launch.ensure_server()  # this process holds the server up from one lesson's kernel to the next
    fresh = settings.home() / "recording"  # the old recordings stay until all the new are made
    if keep:
        shutil.copytree(PACKAGED, fresh, dirs_exist_ok=True)
    else:
        shutil.rmtree(fresh, ignore_errors=True)
    started = time.time()
    notebooks = {lesson: record_lesson(lesson, fresh) for lesson in lessons}

    used = [file for file in fresh.glob("*.json") if file.stat().st_mtime >= started - 1]
    for file in PACKAGED.glob("*.json") if not numbers else []:
        file.unlink()
    for file in used:
        shutil.copyfile(file, PACKAGED / file.name)
    for lesson, notebook in notebooks.items():
        lesson.write_text(nbformat.writes(notebook) + "\n", "utf-8", newline="\n")
    shutil.rmtree(fresh)


def record_lesson(lesson: Path, folder: Path) -> Any:
    """Run a lesson solved, for its requests, and then as the learner gets it, for its outputs."""
    print(f"Recording {lesson.name}", flush=True)
    solved, notebook = nbformat.read(lesson, 4), nbformat.read(lesson, 4)
    for cell in solved.cells:
        cell.source = solve(cell.source, lesson) if cell.cell_type == "code" else cell.source
    solved.cells.append(nbformat.v4.new_code_cell(ASK_EVERY_WIDGET))
    run(solved, folder)
    run(notebook, folder)
    return without_noise(notebook)


def run(notebook: Any, folder: Path) -> None:
    client = NotebookClient(
        notebook,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
    )
    recording = {
        "COURSEKIT_PROVIDER": "recorded",
        "COURSEKIT_OFFLINE": "1",
        "COURSEKIT_RECORD": str(folder),
    }
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:  # lessons write files
        client.execute(env=os.environ | recording, cwd=scratch)


def without_noise(notebook: Any) -> Any:
    """Drop what differs between two equal runs: Python's version and the widgets' ids."""
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET, None)
    return notebook
