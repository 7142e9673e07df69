"""Where the lessons are, and the files that go with them."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from coursekit.errors import CoursekitError

PACKAGE = Path(__file__).resolve().parents[1]
IS_CLONE = not (PACKAGE / "notebooks").is_dir()  # a wheel has the lessons inside the package
NOTEBOOKS = (PACKAGE.parent if IS_CLONE else PACKAGE) / "notebooks"
PROJECT = PACKAGE.parent if IS_CLONE else Path.cwd()  # where `my-lessons` and `.env` belong
COMPANION = re.compile(r"(?!outbox/|my_assistant).*\.(py|md|txt|json|csv|html|css|js|svg|png)")
HIDDEN = (".", "__pycache__", "__MACOSX")


def lesson_files() -> list[Path]:
    if not (files := sorted(NOTEBOOKS.glob("[0-9][0-9]-*.ipynb"))):
        raise CoursekitError("The lessons are not here. Install or clone the course again.")
    return files


def lesson_named(number: str) -> Path:
    digits = Path(number).name.partition("-")[0]
    for lesson in lesson_files():
        if digits and lesson.name[:2] == digits.zfill(2):
            return lesson
    raise CoursekitError(f"There is no lesson {number!r}. Name one by its number, such as 03.")


def companions() -> list[str]:
    """The files that lessons open, without what running a lesson leaves behind."""
    return list(filter(COMPANION.fullmatch, visible_files(NOTEBOOKS)))


def copy_companions(folder: Path) -> None:
    for name in companions():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(NOTEBOOKS / name, folder / name)


def visible_files(folder: Path) -> Iterator[str]:
    for root, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(HIDDEN))
        paths = (Path(root, name) for name in sorted(files) if not name.startswith(HIDDEN))
        yield from (path.relative_to(folder).as_posix() for path in paths)
