"""Which of the files beside the lessons a lesson needs."""

import re
from pathlib import Path
from urllib.parse import unquote

from coursekit.folder.cells import cells_of
from coursekit.folder.originals import companions, files_of

# The target of a link or a picture, in Markdown or in HTML.
LINKED = re.compile(r"""(?:\]\(|(?:src|href)=["'])([^)"'#]+)""")


def files_used_by(lesson: Path) -> set[str]:
    """Give the files that a lesson lists, links to or names in its code.

    A program among them may name more, and those count too.
    """
    available = companions()
    waiting = files_of(lesson)[1:]
    for cell in cells_of(lesson.read_bytes()):
        links = unquote(" ".join(LINKED.findall(cell.source)))
        text = cell.source if cell.is_code else links
        waiting += [name for name in available if is_named(name, text)]

    used = set()
    while waiting:
        name = waiting.pop()
        if name in used or name not in available:
            continue
        used.add(name)
        if name.endswith(".py"):
            program = (lesson.parent / name).read_text("utf-8", errors="replace")
            waiting += [other for other in available if is_named(other, program)]
    return used


def is_named(name: str, text: str) -> bool:
    """Tell whether text has a file's name, or opens or imports it or its folder."""
    top = re.escape(name.partition("/")[0].removesuffix(".py"))
    ways = [rf"(?<![\w-]){re.escape(name)}(?!\w)"]
    if "/" in name:
        # Such as Path("handbook"). A dict's key may be the same word by chance.
        ways.append(rf"""(?<!\.get)\(\s*["']{top}["']|["']{top}/["'*{{]""")
    if "/" in name or name.endswith(".py"):
        ways.append(rf"^\s*(from|import) +([\w.]+, *)*{top}\b")
    return bool(re.search("|".join(ways), text, re.MULTILINE))
