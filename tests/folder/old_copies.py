"""The folders that earlier releases handed out, and a way to work in them."""

import json
import zipfile
from pathlib import Path

import nbformat

from classroom.recorder import CHECK_LINE, exercises_of
from coursekit.folder.originals import lesson_named

RELEASES = ["1993c1e", "18cd743"]
NOT_RECORDED = """from coursekit import connect

question = [{"role": "user", "content": "Is this recorded?"}]
connect()[0].chat.completions.create(model="any", messages=question)"""


def handed_out_by(release, folder="old"):
    """Unpack all that the release's `hand_out` wrote, but for the figures."""
    archive = Path(__file__).with_name(f"handed-out-by-{release}.zip")
    zipfile.ZipFile(archive).extractall(folder)
    return Path(folder).resolve()


def solution(lesson, number):
    exercise = getattr(exercises_of(lesson), f"exercise_{number}")
    return f"{exercise.solution_code.strip()}\n# mine"


class Copy:
    """A notebook, which is saved at the end of a `with` block."""

    def __init__(self, file):
        self.file = file
        self.notebook = nbformat.read(file, 4)
        self.cells = self.notebook.cells

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.file.write_text(json.dumps(self.notebook), "utf-8")

    def place(self, number):
        check = f"exercise_{number}.check("
        return next(n for n, cell in enumerate(self.cells) if check in cell.source)

    def exercise(self, number):
        return self.cells[self.place(number)]

    def answer(self, number, code=None):
        """Type `code`, or the solution, above the exercise's check."""
        lesson = lesson_named(self.file.name)
        cell = self.exercise(number)
        check = CHECK_LINE.search(cell.source)[0]
        cell.source = f"{code or solution(lesson, number)}\n\n{check}"
        return cell.source

    def ask_something_else(self):
        """Add a request that has no recording, after the cell with `connect()`."""
        code = [n for n, cell in enumerate(self.cells) if cell.cell_type == "code"]
        place = next(n for n in code if "= connect(" in self.cells[n].source)
        self.cells.insert(place + 1, nbformat.v4.new_code_cell(NOT_RECORDED))
