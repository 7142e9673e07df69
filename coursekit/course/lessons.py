"""The lessons as files: where they are, the learner's copies, and their solved form."""

import re
import shutil
from importlib import import_module
from pathlib import Path
from typing import Any

from coursekit.errors import CoursekitError

PROJECT = Path(__file__).resolve().parents[2]
NOTEBOOKS = PROJECT / "notebooks"
CHECK_LINE = re.compile(r"^(exercise_\d+)\.check\(.*\)\Z", re.MULTILINE)

# A widget's suggested questions need recordings too.
ASK_EVERY_WIDGET = """
from coursekit.course.widgets import Finder

for widget in {value for value in list(globals().values()) if isinstance(value, Finder)}:
    for question in widget.questions:
        assert (error := widget.ask(question).error) is None, error
"""


def lesson_files() -> list[Path]:
    if not (files := sorted(NOTEBOOKS.glob("[0-9][0-9]-*.ipynb"))):
        raise CoursekitError("The lessons are not here. Run this from a clone of the course.")
    return files


def hand_out(folder: Path) -> list[Path]:
    """Copy the lessons and figures that `folder` lacks, and return the new files."""
    originals = [*lesson_files(), *sorted(NOTEBOOKS.glob("figures/*"))]
    copies = {folder / file.relative_to(NOTEBOOKS): file for file in originals}
    missing = [copy for copy in copies if not copy.exists()]
    for copy in missing:
        copy.parent.mkdir(parents=True, exist_ok=True)
        # Under another name until it is whole: half a lesson would never be replaced.
        shutil.copyfile(copies[copy], copy.with_suffix(".partial")).replace(copy)
    return missing


def exercises_of(lesson: Path) -> Any:
    return import_module(f"coursekit.course.exercises.lesson{lesson.name[:2]}")


def solve(source: str, lesson: Path) -> str:
    """A code cell with the solution in place of the stub. An exercise's cell ends in its check."""
    if not (check := CHECK_LINE.search(source)):
        return source
    solution = getattr(exercises_of(lesson), check[1]).solution_code.strip()
    return f"{solution}\n\n\nverdict = {check[0]}\nassert {check[1]}.passed, verdict"
