"""The course's own lessons, and the files that go with them."""

import json
import re
from pathlib import Path

from coursekit.errors import CoursekitError
from coursekit.folder import sources
from coursekit.folder.cells import cells_of
from coursekit.folder.files import visible_files

PACKAGE = Path(__file__).resolve().parents[1]

# A wheel has the lessons inside the package, and a clone has them beside it.
IS_CLONE = not (PACKAGE / "notebooks").is_dir()
NOTEBOOKS = (PACKAGE.parent if IS_CLONE else PACKAGE) / "notebooks"

# Where `my-lessons` and `.env` belong.
PROJECT = PACKAGE.parent if IS_CLONE else Path.cwd()
DEFAULT_FOLDER = PROJECT / "my-lessons"

# What the course adds to JupyterLab, on a computer and in the browser edition.
LAB_EXTENSIONS = PACKAGE / "folder" / "extensions"

# The kinds of file that lessons open, without what running a lesson leaves behind.
COMPANION = re.compile(
    r"(?!outbox/|my_assistant).*\.(py|md|txt|json|csv|html|css|js|svg|png|jpe?g|gif)",
    re.IGNORECASE,  # A camera writes .JPG.
)


def lesson_files() -> list[Path]:
    """Give the lessons in their order."""
    return sorted(NOTEBOOKS.glob("[0-9][0-9]-*.ipynb"))


def number_of(lesson: Path) -> str:
    """Give a lesson's number, such as "03"."""
    return lesson.name[:2]


def lesson_named(number: str) -> Path:
    """Find a lesson by its number ("3" or "03"), or by its file's name."""
    digits = Path(number).name.partition("-")[0]
    for lesson in lesson_files():
        if digits and number_of(lesson) == digits.zfill(2):
            return lesson
    raise CoursekitError(
        f"There is no lesson {number!r}. Name one by its number, such as 03."
    )


def exercises_in(lesson: Path) -> list[str]:
    """Give the number of each exercise that a lesson checks, such as "03.2"."""
    places = {cell.exercise for cell in cells_of(lesson.read_bytes()) if cell.exercise}
    return [f"{number_of(lesson)}.{place}" for place in sorted(places)]


def companions() -> list[str]:
    """Give the names of the files that are handed out beside the lessons."""
    return [name for name in visible_files(NOTEBOOKS) if COMPANION.fullmatch(name)]


def named_sources() -> list[str]:
    """Give the names of the copies of the package's files that the lessons link to."""
    names = set()
    for lesson in lesson_files():
        for cell in json.loads(lesson.read_bytes())["cells"]:
            if cell["cell_type"] == "markdown":
                names.update(sources.named_in("".join(cell["source"])))
    return sorted(names)


def parts_of(lesson: Path) -> list[str]:
    """Give the lesson's name, and the files and folders that it lists as its own."""
    metadata = json.loads(lesson.read_bytes())["metadata"]
    return [lesson.name, *metadata.get("coursekit", {}).get("files", [])]


def files_of(lesson: Path) -> list[str]:
    """Give `parts_of(lesson)`, with each folder's files in place of the folder."""
    names = []
    for part in parts_of(lesson):
        if (NOTEBOOKS / part).is_dir():
            names += [name for name in companions() if name.startswith(f"{part}/")]
        else:
            names.append(part)
    return names


def fresh(name: str) -> bytes:
    """Give a file as it is handed out.

    A lesson goes out with no outputs, which would give away each "Predict", and with a
    link for each file of the package that it names.
    """
    if name.startswith(sources.FOLDER):
        return sources.copy_to_read(name)

    content = (NOTEBOOKS / name).read_bytes()
    if not name.endswith(".ipynb"):
        return content

    notebook = json.loads(content)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell["outputs"] = []
            cell["execution_count"] = None
        elif cell["cell_type"] == "markdown":
            linked = sources.with_links("".join(cell["source"]))
            cell["source"] = linked.splitlines(keepends=True)
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"
