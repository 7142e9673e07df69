"""Make a copy of the course that has only some lessons. The site is built from it.

So no other part of the build needs to know which lessons were chosen.
"""

import json
import os
import re
import shutil
from pathlib import Path
from urllib.parse import quote, unquote

from classroom.authoring.uses import files_used_by
from classroom.usb import ROOT, copy_course
from classroom.web.contents import title_of
from classroom.web.runtime import private
from coursekit.errors import CoursekitError
from coursekit.folder.originals import lesson_files, lesson_named, number_of

RANGE = re.compile(r"([0-9]{1,2})(?:-([0-9]{1,2}))?")
DASH = re.compile(r"\s*(?:-|–|—|\.\.|to)\s*")
LINK = r"\[(?P<text>[^\[\]]*)\]\((?P<file>[^)#]+)[^)]*\)"
ROW = re.compile(rf"^\| *{LINK} *\|.*\n?", re.MULTILINE)  # whose first cell is a link
SHORTCUT = re.compile(rf"^Short of time\? .*?{LINK}.*\n?", re.MULTILINE)
NEXT = re.compile(rf"Next: {LINK}\.?")
ANY_LINK = re.compile(rf"!?{LINK}")


def choose(typed: str) -> list[Path]:
    """Give the lessons that text such as "00-04" or "0-6, 10, 13" names, in order."""
    parts = DASH.sub("-", typed).replace(",", " ").split()
    chosen = set()
    for part in parts or [typed]:
        numbers = RANGE.fullmatch(part)
        if not numbers:
            raise CoursekitError(
                f"{part!r} names no lessons. Write them as 00-04, or as 0-6,10,13."
            )

        first = lesson_named(numbers[1])
        last = lesson_named(numbers[2] or numbers[1])
        if first > last:
            raise CoursekitError(f"In {part!r}, put the lower number first.")
        wanted = range(int(number_of(first)), int(number_of(last)) + 1)
        chosen |= {each for each in lesson_files() if int(number_of(each)) in wanted}
    return sorted(chosen)


def make(folder: Path, lessons: list[Path]) -> None:
    """Copy the course to a new folder, with these lessons and no link to another."""
    folder.mkdir()
    copy_course(folder)
    shutil.copytree(ROOT / "classroom", folder / "classroom", ignore=private)

    gone = {folder / name for name in left_out(lessons)}
    for file in gone:
        file.unlink(missing_ok=True)
    remove_empty_folders(folder)

    for page in folder.rglob("*.md"):
        text = page.read_text("utf-8", errors="replace")
        mended = without_links(text, page.parent, gone)
        if mended != text:
            page.write_text(mended, "utf-8", newline="\n")

    for lesson, following in zip(lessons, [*lessons[1:], None], strict=True):
        mend_lesson(folder / "notebooks" / lesson.name, gone, following)


def left_out(lessons: list[Path]) -> set[str]:
    """Give the other lessons, and the files that only they use, by their paths."""
    others = [lesson for lesson in lesson_files() if lesson not in lessons]
    names = {lesson.name for lesson in others}
    for lesson in others:
        names |= files_used_by(lesson)
    for lesson in lessons:
        names -= files_used_by(lesson)

    paths = {f"notebooks/{name}" for name in names}
    for lesson in others:
        pictures = ROOT.glob(f"docs/widgets/{number_of(lesson)}-*.png")
        paths |= {f"docs/widgets/{picture.name}" for picture in pictures}
    return paths


def remove_empty_folders(folder: Path) -> None:
    for path in sorted(folder.rglob("*"), reverse=True):  # the innermost first
        if path.is_dir() and not any(path.iterdir()):
            path.rmdir()


def mend_lesson(file: Path, gone: set[Path], following: Path | None) -> None:
    notebook = json.loads(file.read_bytes())
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            text = without_links("".join(cell["source"]), file.parent, gone, following)
            cell["source"] = text.splitlines(keepends=True)
    content = json.dumps(notebook, indent=1, ensure_ascii=False)
    file.write_text(content + "\n", "utf-8", newline="\n")


def without_links(
    markdown: str, folder: Path, gone: set[Path], following: Path | None = None
) -> str:
    """Give the text with no link to a file that is gone.

    A table's row about such a file goes, as does a shortcut to it. "Next:" leads to
    the `following` lesson, and any other link becomes its words.
    """
    onward = "This is the last lesson."
    if following:
        title = f"{number_of(following)} · {title_of(following)}"
        onward = f"Next: [{title}]({quote(following.name)})"

    def is_dead(link: re.Match[str]) -> bool:
        return Path(os.path.normpath(folder / unquote(link["file"]))) in gone

    for kind in (ROW, SHORTCUT):
        markdown = kind.sub(lambda line: "" if is_dead(line) else line[0], markdown)
    markdown = NEXT.sub(lambda link: onward if is_dead(link) else link[0], markdown)
    return ANY_LINK.sub(lambda link: link["text" if is_dead(link) else 0], markdown)
