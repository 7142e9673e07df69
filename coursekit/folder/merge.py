"""Put a learner's work into the new version of a lesson, or of a file with exercises.

Their answers and the cells that they added go along. Their changes to the course's
own cells do not, because those cells are what has been updated.
"""

import json
import uuid
from dataclasses import dataclass, field, replace

from coursekit.folder.cells import CHECK, Cell, Trace, cells_of, digest, sections_of
from coursekit.folder.needs import needed_by
from coursekit.support.data import Json

NEEDED = "# From your old copy, because your code below needs it."


@dataclass
class Work:
    """What a learner did in a copy. Each cell is given by its place in the copy."""

    cells: list[Cell]
    exercises: dict[int, int]  # where each exercise is, answered or not
    answers: dict[int, str] = field(default_factory=dict)  # by exercise
    added: list[int] = field(default_factory=list)
    changed: list[int] = field(default_factory=list)  # the course's own cells

    def code_before(self, place: int) -> list[str]:
        return [cell.source for cell in self.cells[:place] if cell.is_code]


def find_work(copy: bytes, original: bytes, traces: set[Trace]) -> Work:
    """Sort the cells of a learner's notebook into answers, added and changed ones."""
    cells = cells_of(copy)
    stubs = {cell.exercise: cell for cell in cells_of(original) if cell.exercise}
    work = Work(cells, find_exercises(cells, list(stubs), traces))
    untouched = {trace.digest for trace in traces}
    own_ids = {trace.id for trace in traces if not trace.exercise}

    for number, place in work.exercises.items():
        answer = with_check(cells[place].source, stubs[number])
        if cells[place].source.strip() and digest(answer) not in untouched:
            work.answers[number] = answer

    for place, cell in enumerate(cells):
        is_theirs = cell.source.strip() and digest(cell.source) not in untouched
        if not is_theirs or place in work.exercises.values():
            continue
        if cell.id in own_ids:
            work.changed.append(place)
        else:
            work.added.append(place)
    return work


def find_exercises(
    cells: list[Cell], numbers: list[int], traces: set[Trace]
) -> dict[int, int]:
    """Give each exercise's place. Its check shows it, or else its cell's id does."""
    places: dict[int, int] = {}
    for number in numbers:
        ids = {trace.id for trace in traces if trace.exercise == number}
        by_check = [n for n, cell in enumerate(cells) if cell.exercise == number]
        by_id = [
            n
            for n, cell in enumerate(cells)
            if cell.id in ids and cell.is_code and cell.exercise in (number, None)
        ]
        by_both = [place for place in by_check if place in by_id]

        candidates = by_both or by_check or by_id
        if candidates:
            places[number] = candidates[-1]
    return places


def with_check(answer: str, stub: Cell) -> str:
    """Put the check back, if the learner deleted it."""
    check = CHECK.search(stub.source)
    if CHECK.search(answer) or not check:
        return answer
    return f"{answer.rstrip()}\n\n\n{check[0]}"


def merge_notebook(original: bytes, work: Work) -> bytes:
    """Give the new lesson, with the learner's answers and added cells in it."""
    new_cells = cells_of(original)
    added = added_cells_by_place(new_cells, work)
    merged: list[Cell] = []

    def carry(cell: Cell, old_place: int) -> None:
        available = [each.source for each in merged if each.is_code]
        needed = needed_by(cell.source, work.code_before(old_place), available)
        if needed and cell.is_code:
            merged.append(Cell("", "\n\n".join([NEEDED, *needed])))
        merged.append(cell)

    for place, cell in enumerate(new_cells):
        for old_place in added.get(place, []):
            carry(replace(work.cells[old_place], id=""), old_place)

        if cell.exercise in work.answers:
            answered = replace(cell, source=work.answers[cell.exercise])
            carry(answered, work.exercises[cell.exercise])
        else:
            merged.append(cell)

    for old_place in added.get(len(new_cells), []):
        carry(replace(work.cells[old_place], id=""), old_place)

    notebook = json.loads(original)
    notebook["cells"] = [as_stored(cell) for cell in merged]
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def added_cells_by_place(new_cells: list[Cell], work: Work) -> dict[int, list[int]]:
    """Give the added cells that go before each cell of the new lesson.

    An added cell follows the cell that it followed before. An id may have passed to
    another cell since, so one is trusted only on its own side of the exercises.
    """
    by_id = {cell.id: place for place, cell in enumerate(new_cells)}
    by_exercise = {cell.exercise: place for place, cell in enumerate(new_cells)}
    fixed = {old: by_exercise[number] for number, old in work.exercises.items()}

    added: dict[int, list[int]] = {}
    next_place = 0
    for old_place, cell in enumerate(work.cells):
        later = [new for old, new in fixed.items() if old > old_place]
        limit = min(later, default=len(new_cells))

        if old_place in work.added:
            added.setdefault(min(next_place, limit), []).append(old_place)
        elif old_place in fixed:
            next_place = fixed[old_place] + 1
        elif next_place <= by_id.get(cell.id, -1) < limit:
            next_place = by_id[cell.id] + 1
    return added


def as_stored(cell: Cell) -> Json:
    """Give a cell as a notebook stores it, without the outputs of an old run."""
    stored: Json = {"cell_type": "code", "metadata": {}, **cell.stored}
    stored["id"] = cell.id or str(uuid.uuid4())
    stored["source"] = cell.source.splitlines(keepends=True)
    if cell.is_code:
        stored["outputs"] = []
        stored["execution_count"] = None
    return stored


def find_file_answers(
    copy: str, original: str, traces: set[Trace]
) -> dict[int, str] | None:
    """Give the answers in a file, or None if the learner changed more than those."""
    sections = sections_of(copy)
    order = [section.exercise for section in sections]
    if order != [section.exercise for section in sections_of(original)]:
        return None

    untouched = {trace.digest for trace in traces}
    answers = {}
    for section in sections:
        if digest(section.source) in untouched:
            continue
        if section.exercise is None:
            return None
        answers[section.exercise] = section.source
    return answers


def merge_file(text: str, answers: dict[int, str]) -> str:
    """Give the file with each answer in place of its exercise's section."""
    merged = ""
    for section in sections_of(text):
        merged += section.id
        if section.exercise in answers:
            code = answers[section.exercise].strip("\n")
            merged += f"\n\n\n{code}\n\n\n"
        else:
            merged += section.source
    return merged
