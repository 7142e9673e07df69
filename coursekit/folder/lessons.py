"""Where the lessons are, and the files that go with them."""

import shutil
from pathlib import Path

from coursekit.errors import CoursekitError

PACKAGE = Path(__file__).resolve().parents[1]
IS_CLONE = not (PACKAGE / "notebooks").is_dir()  # a wheel has the lessons inside the package
NOTEBOOKS = (PACKAGE.parent if IS_CLONE else PACKAGE) / "notebooks"
PROJECT = PACKAGE.parent if IS_CLONE else Path.cwd()  # where `my-lessons` and `.env` belong


def lesson_files() -> list[Path]:
    if not (files := sorted(NOTEBOOKS.glob("[0-9][0-9]-*.ipynb"))):
        raise CoursekitError("The lessons are not here. Install or clone the course again.")
    return files


def copy_companions(folder: Path) -> None:
    """Put the files that lessons open, such as their figures, where a lesson is about to run."""
    shutil.copytree(NOTEBOOKS, folder, ignore=shutil.ignore_patterns("*.ipynb"), dirs_exist_ok=True)


def exercise_names() -> list[str]:
    return [f"{lesson.name[:2]}.{number}" for lesson in lesson_files() for number in (1, 2, 3)]
