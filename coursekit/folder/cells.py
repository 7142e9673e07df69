"""Read a lesson as a list of cells, and a file with exercises as a list of sections."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from coursekit.support.data import Json

# In a notebook, an exercise's cell ends in its check.
CHECK = re.compile(r"^exercise_(\d+)\.check\(.*", re.MULTILINE)
# In assistant.py, an exercise runs from its heading to the next heading.
HEADING = re.compile(r"^(# Exercise \d+:.*|# The terminal\b.*)", re.MULTILINE)


@dataclass
class Cell:
    """A notebook's cell, or a file's section. A section's id is its heading."""

    id: str
    source: str
    exercise: int | None = None
    is_code: bool = True
    stored: Json = field(default_factory=dict)  # the cell as the notebook has it


class Trace(NamedTuple):
    """Enough of a cell that was handed out to know it again in a learner's copy."""

    id: str
    digest: str
    exercise: int | None


def digest(source: str) -> str:
    """Give a short hash that ignores blank lines, and spaces at the end of a line."""
    lines = [line.rstrip() for line in source.splitlines() if line.strip()]
    return hashlib.sha256(json.dumps(lines).encode()).hexdigest()[:12]


def cells_of(notebook: bytes) -> list[Cell]:
    cells = []
    for stored in json.loads(notebook)["cells"]:
        source = "".join(stored["source"])
        is_code = stored["cell_type"] == "code"
        check = CHECK.search(source)
        exercise = int(check[1]) if check and is_code else None
        cells.append(Cell(str(stored.get("id", "")), source, exercise, is_code, stored))
    return cells


def sections_of(text: str) -> list[Cell]:
    """Split a file at its headings. A file with none is one section."""
    top, *rest = HEADING.split(text)
    sections = [Cell("", top)]
    for heading, source in zip(rest[::2], rest[1::2], strict=True):
        number = re.match(r"# Exercise (\d+)", heading)
        sections.append(Cell(heading, source, int(number[1]) if number else None))
    return sections


def traces_of(name: str, content: bytes) -> set[Trace]:
    """Give the traces of a lesson's cells, or of the sections of a file."""
    if name.endswith(".ipynb"):
        cells = cells_of(content)
        return {Trace(cell.id, digest(cell.source), cell.exercise) for cell in cells}
    if name.endswith(".py"):
        sections = sections_of(content.decode())
        return {Trace("", digest(part.source), part.exercise) for part in sections}
    return set()
