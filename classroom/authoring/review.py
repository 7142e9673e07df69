"""Refuse to publish a lesson that would fail for learners, or show a stale output."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from nbformat import NotebookNode

from classroom.authoring import stamps
from classroom.authoring.exercises import exercises_by_name, name_cell
from classroom.recorder import CellFailed, read_notebook, run_twice
from coursekit import advice
from coursekit.connection.replay import NO_RECORDING
from coursekit.errors import CoursekitError
from coursekit.folder.originals import lesson_files, number_of

WAYS_TO_A_MODEL = ("OPENAI_", "AZURE_OPENAI_", "COURSEKIT_LOCAL_", "COURSEKIT_RECORD")


def review(lessons: list[Path]) -> None:
    """Raise with the fault of each lesson that has one. No model is asked."""
    for lesson in lesson_files():
        read_notebook(lesson)  # It raises for a damaged one, which would stop them all.

    faults = []
    for lesson in lessons:
        try:
            require_own_place(lesson, lessons)
            require_title(lesson)
            exercises_by_name(lesson)
            require_recorded(lesson)
        except CoursekitError as fault:
            faults.append(str(fault))
    if faults:
        raise CoursekitError("\n\n".join(faults))


def require_own_place(lesson: Path, lessons: list[Path]) -> None:
    first = next(other for other in lessons if number_of(other) == number_of(lesson))
    if first != lesson:
        raise CoursekitError(
            f"{first.name} and {lesson.name} have the same number. "
            "Give one of them a free number, or move it out of the folder."
        )


def require_title(lesson: Path) -> None:
    for cell in read_notebook(lesson).cells[:1]:
        if cell.cell_type == "markdown" and cell.source.startswith("# "):
            return
    raise CoursekitError(
        f"{lesson.name} must begin with a Markdown cell whose first line is its "
        f"title, such as `# {number_of(lesson)} · Our library`."
    )


def require_recorded(lesson: Path) -> None:
    """Raise unless the lesson runs on recordings, and gives its stored outputs."""
    stored = read_notebook(lesson)
    if stamps.fits(lesson, stored):
        return

    print(f"Running {lesson.name}, which is not as it was recorded", flush=True)
    try:
        fresh = run_with_no_model(lesson)
    except CellFailed as failure:
        if NO_RECORDING not in str(failure):
            raise
        fault = f"{failure.place}: it sends a request that has no recording."
        raise CoursekitError(f"{fault}\n{how_to_record(lesson)}") from None

    for position, cell in enumerate(stored.cells):
        if stamps.shown_by(cell) != stamps.shown_by(fresh.cells[position]):
            place = name_cell(lesson, position)
            fault = f"{place}: its stored output is not what it gives now."
            raise CoursekitError(f"{fault}\n{how_to_record(lesson)}")


def run_with_no_model(lesson: Path) -> NotebookNode:
    """Run a lesson as for a learner who has no model and no key."""
    blank = {name: "" for name in os.environ if name.startswith(WAYS_TO_A_MODEL)}
    with TemporaryDirectory() as home:
        env_file = Path(home, ".env")
        env_file.touch()
        return run_twice(
            lesson, **blank, COURSEKIT_HOME=home, COURSEKIT_ENV_FILE=str(env_file)
        )


def how_to_record(lesson: Path) -> str:
    command = advice.command(f"record {number_of(lesson)}")
    return f"Record the lesson, and then build again: {command}"
