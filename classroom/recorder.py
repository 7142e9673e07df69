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
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from classroom.authoring import stamps
from classroom.authoring.exercises import CHECK_LINE, exercises_by_name, name_cell
from coursekit.connection.replay import PACKAGED
from coursekit.errors import CoursekitError
from coursekit.folder.lessons import hand_out
from coursekit.folder.originals import PROJECT, lesson_files, lesson_named, number_of

SAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
CHAT = re.compile(r"\b(Chat|Finder)\(")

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


class CellFailed(CoursekitError):
    """A lesson's cell raised an error. `place` names the lesson and the cell."""

    def __init__(self, place: str, how: str, error: CellExecutionError) -> None:
        super().__init__(f"{place}: {how}, it raised {error.ename}: {error.evalue}")
        self.place = place


def doc_samples() -> dict[Path, list[str]]:
    """Give the Python samples of each page of the manual that has some."""
    samples = {}
    for page in [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]:
        found = SAMPLE.findall(page.read_text("utf-8"))
        if found:
            samples[page] = found
    return samples


def exercises_of(lesson: Path) -> ModuleType:
    """Give the module with the course's own exercises for a lesson."""
    return import_module(f"coursekit.course.exercises.lesson{number_of(lesson)}")


def solve(source: str, lesson: Path, *, must_pass: bool = True) -> str:
    """Give a cell with the solution in place of its stub, if it is an exercise."""
    # Lesson 13's answers are in the learner's file, which a solved run must not write.
    source = source.replace('load("assistant.py")', "worked_assistant()")
    check = CHECK_LINE.search(source)
    if not check:
        return source

    name = check[1]
    solution = exercises_by_name(lesson)[name].solution_code.strip()
    if must_pass:
        return f"{solution}\n\n\nverdict = {check[0]}\nassert {name}.passed, verdict"
    return f"{solution}\n\n\n{check[0]}"


def read_notebook(lesson: Path) -> NotebookNode:
    try:
        notebook: NotebookNode = nbformat.read(lesson, 4)
    except (ValueError, nbformat.ValidationError) as error:
        raise CoursekitError(f"{lesson.name} is damaged: {error}") from None
    return notebook


def solved(lesson: Path, *, must_pass: bool = True) -> NotebookNode:
    """Give the lesson with every solution filled in."""
    notebook = read_notebook(lesson)
    for cell in notebook.cells:
        cell.source = solve(cell.source, lesson, must_pass=must_pass)
    return notebook


def importing_from(project: Path) -> dict[str, str]:
    """Give an environment in which this copy of the course hides any installed one."""
    paths = [str(project), os.environ.get("PYTHONPATH", "")]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths))}


def execute(notebook: NotebookNode, **settings: str) -> NotebookNode:
    """Run a notebook on recordings, in a scratch folder. Gives it with its outputs."""
    client = NotebookClient(notebook, record_timing=False, store_widget_state=False)
    client.coalesce_streams = True
    offline = {"COURSEKIT_PROVIDER": "recorded", "COURSEKIT_OFFLINE": "1"}
    offline["COURSEKIT_ROOM"] = "off"  # or a room would count these checks
    env = {**importing_from(PROJECT), **offline, **settings}

    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        hand_out(Path(scratch))
        return client.execute(env=env, cwd=scratch, transport_encryption="auto")


def execute_and_record(notebook: NotebookNode) -> NotebookNode:
    """Run a notebook, and ask the built-in model whatever has no recording."""
    return execute(notebook, COURSEKIT_RECORD=str(PACKAGED))


def run_twice(lesson: Path, **settings: str) -> NotebookNode:
    """Run a lesson solved, for its requests, and then as it is, for its outputs."""
    cells = [*solved(lesson).cells, new_code_cell(ASK_EVERY_WIDGET)]
    run_lesson(lesson, new_notebook(cells=cells), "with the solutions in", settings)
    return run_lesson(lesson, read_notebook(lesson), "as it is handed out", settings)


def run_lesson(
    lesson: Path, notebook: NotebookNode, how: str, settings: dict[str, str]
) -> NotebookNode:
    """Run one form of a lesson. If a cell fails, raise an error that names it."""
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = []  # so that an error among them is this run's

    try:
        return execute(notebook, **settings)
    except CellExecutionError as error:
        raise CellFailed(failed_cell(lesson, notebook), how, error) from None


def failed_cell(lesson: Path, notebook: NotebookNode) -> str:
    """Give words for the cell at which a run stopped."""
    ran = [place for place, cell in enumerate(notebook.cells) if cell.get("outputs")]
    if notebook.cells[ran[-1]].source != ASK_EVERY_WIDGET:
        return name_cell(lesson, ran[-1])

    # A widget's question failed, and the error does not say which widget's.
    chats = [place for place in ran[:-1] if CHAT.search(notebook.cells[place].source)]
    return " or ".join(name_cell(lesson, place) for place in chats) or lesson.name


def record_lesson(lesson: Path) -> None:
    """Record a lesson's requests, store its outputs, and stamp it."""
    print(f"Recording {lesson.name}", flush=True)
    read_notebook(lesson)  # It raises if the file is damaged.
    exercises_by_name(lesson)  # It raises if an exercise has a fault.
    inputs = stamps.inputs_of(lesson)
    started = time.time()

    notebook = run_twice(lesson, COURSEKIT_RECORD=str(PACKAGED))
    drop_what_varies(notebook)
    lesson.write_text(nbformat.writes(notebook) + "\n", "utf-8", newline="\n")
    stamps.write(lesson, inputs, notebook, used_since(started))


def used_since(moment: float) -> list[str]:
    """Give the names of the recordings that were made or replayed since then."""
    files = PACKAGED.iterdir()  # While recording, every replay touches its file.
    return sorted(file.name for file in files if file.stat().st_mtime >= moment)


def drop_what_varies(notebook: NotebookNode) -> None:
    """Two equal runs would differ in Python's version and in the widgets' ids."""
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(stamps.WIDGET_ID, None)


def record_everything() -> None:
    """Record the lessons and the manual's samples, and delete unused recordings."""
    started = time.time()
    for lesson in lesson_files():
        record_lesson(lesson)

    for samples in doc_samples().values():
        cells = [new_code_cell(sample) for sample in samples]
        execute_and_record(new_notebook(cells=cells))

    used = used_since(started)
    for file in PACKAGED.iterdir():
        if file.name not in used:
            file.unlink()


def record(numbers: list[str]) -> None:
    """Record the lessons with these numbers, or everything if there are none."""
    if not numbers:
        record_everything()
    for number in numbers:
        record_lesson(lesson_named(number))


if __name__ == "__main__":
    try:
        record(sys.argv[1:])
    except CoursekitError as error:
        sys.exit(str(error))
