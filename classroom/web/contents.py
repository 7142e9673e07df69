"""The site's `course.json`: its lessons and exercises, for the room's board."""

import json
import re
from pathlib import Path

from classroom.web.lite import address
from coursekit.folder.cells import cells_of
from coursekit.folder.originals import exercises_in, lesson_files, number_of

FILE = "course.json"
# Such as "# 00 · Start here".
TITLE = re.compile(r"^# +(?:[0-9]{2} · )?(.*\S)", re.MULTILINE)


def title_of(lesson: Path) -> str:
    """Give a lesson's first heading without its number, or else its file's name."""
    for cell in cells_of(lesson.read_bytes())[:1]:
        heading = TITLE.search(cell.source)
        if heading:
            return heading[1]
    return lesson.stem


def build(site: Path) -> None:
    lessons = []
    for lesson in lesson_files():
        entry = {
            "number": number_of(lesson),
            "title": title_of(lesson),
            "address": address(lesson),
            "exercises": exercises_in(lesson),
        }
        lessons.append(entry)
    (site / FILE).write_text(json.dumps({"lessons": lessons}, indent=1), "utf-8")
