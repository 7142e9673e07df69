"""`coursekit update`: give the new lesson, with the learner's answers in it.

An old copy is written before its file is replaced, and the ledger comes last. So an
update that is cut off loses nothing, and running it again finishes it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from coursekit.errors import CoursekitError
from coursekit.folder.cells import CHECK, Cell, digest, sections_of
from coursekit.folder.files import content_of, name_for_old, write_whole
from coursekit.folder.ledger import (
    DAMAGE,
    Ledger,
    fingerprint,
    read_ledger,
    write_ledger,
)
from coursekit.folder.lessons import hand_out, require_lessons
from coursekit.folder.merge import (
    Work,
    find_file_answers,
    find_work,
    merge_file,
    merge_notebook,
)
from coursekit.folder.needs import needed_by
from coursekit.folder.originals import files_of, fresh, number_of
from coursekit.folder.outdated import how_to_reset, is_outdated, outdated_files
from coursekit.folder.tabs import refuse_if_open
from coursekit.support.text import printable


def update(lessons: list[Path], folder: Path, say: Callable[[str], object]) -> bool:
    """Update these lessons and `say` what was done. Gives False if one was not."""
    require_lessons(folder)
    # Look before `hand_out` refreshes the copies that have no work in them.
    ledger = read_ledger(folder)
    outdated = [each for each in lessons if outdated_files(each, folder, ledger)]
    for lesson in outdated:
        refuse_if_open(folder / lesson.name)
    if not outdated:
        say("There is nothing to update.")

    hand_out(folder)
    is_done = True
    for lesson in outdated:
        try:
            notes = LessonUpdate(lesson, folder, read_ledger(folder)).run()
        except CoursekitError as error:
            say(f"Lesson {number_of(lesson)} is not updated. {error}")
            is_done = False
        else:
            say("\n  ".join([f"Lesson {number_of(lesson)} is updated.", *notes]))

    hand_out(folder)  # It takes the updated lessons out of UPDATES.txt.
    return is_done


@dataclass
class LessonUpdate:
    """The update of one lesson's notebook and files."""

    lesson: Path
    folder: Path
    ledger: Ledger
    notes: list[str] = field(default_factory=list)  # for the learner

    def run(self) -> list[str]:
        notebook, *files = files_of(self.lesson)
        # This comes first, so that a damaged notebook stops the update of its files.
        work = self.read_work() if self.is_outdated(notebook) else None

        for name in files:
            if self.is_outdated(name):
                self.update_file(name)
            if work and has_exercises(name):
                self.move_answers(work, name)
        if work:
            self.update_notebook(work)

        for name in [notebook, *files]:
            self.ledger.note_newest(name)
        write_ledger(self.folder, self.ledger)
        return self.notes

    def is_outdated(self, name: str) -> bool:
        return is_outdated(name, self.folder, self.ledger)

    def read_work(self) -> Work:
        name = self.lesson.name
        copy = content_of(self.folder / name)
        try:
            return find_work(copy, fresh(name), self.ledger.all_traces(name))
        except DAMAGE:
            remedy = how_to_reset(self.lesson, self.folder)
            raise CoursekitError(f"{name} is damaged. {remedy}") from None

    def update_notebook(self, work: Work) -> None:
        name = self.lesson.name
        old_copy = self.replace(name, merge_notebook(fresh(name), work))

        if work.answers:
            self.notes.append(f"Carried over: {name_answers(work.answers)}.")
        if work.added:
            cells = "1 cell" if len(work.added) == 1 else f"{len(work.added)} cells"
            self.notes.append(f"Carried over: {cells} that you added.")
        for place in work.changed:
            self.notes.append(
                "Only in the old copy: your change to the cell that starts "
                f'"{first_line(work.cells[place])}".'
            )
        if old_copy:
            self.notes.append(f"Your old copy is {old_copy}.")

    def update_file(self, name: str) -> None:
        """Update a file beside the lesson, which the learner has changed."""
        if has_exercises(name) and self.merge_answers(name):
            return

        # A learner of the first release may have had a file of that name already.
        is_capstone = has_exercises(name) and name in self.ledger.fingerprints
        if is_capstone or name.startswith("my_"):
            remedy = how_to_reset(self.lesson, self.folder)
            self.notes.append(f"{name} is your own program, so it stays. {remedy}")
        else:
            old_copy = self.replace(name, fresh(name))
            self.notes.append(f"{name} is new. Your changes are only in {old_copy}.")

    def merge_answers(self, name: str) -> bool:
        """Put a file's answers in its new version, if they are all that was changed."""
        original = fresh(name).decode()
        traces = self.ledger.all_traces(name)
        answers = find_file_answers(self.text_of(name), original, traces)
        if answers is None:
            return False

        old_copy = self.replace(name, merge_file(original, answers).encode())
        if answers:
            self.notes.append(f"Carried over in {name}: {name_answers(answers)}.")
        if old_copy:
            self.notes.append(f"Your old file is {old_copy}.")
        return True

    def move_answers(self, work: Work, name: str) -> None:
        """Move answers from the notebook to the file that their checks now read."""
        untouched = {trace.digest for trace in self.ledger.all_traces(name)}
        text = self.text_of(name)
        moved: dict[int, str] = {}
        for section in sections_of(text):
            number = section.exercise
            if number not in work.answers or name in work.answers[number]:
                continue

            code = CHECK.sub("", work.answers[number]).strip()
            if digest(section.source) in untouched:
                earlier = work.code_before(work.exercises[number])
                needed = needed_by(code, earlier, [merge_file(text, moved)])
                moved[number] = "\n\n\n".join([*needed, code])
            elif code not in section.source:
                self.notes.append(
                    f"Only in the old copy: your answer to exercise {number}, "
                    f"since {name} has one too."
                )
            del work.answers[number]

        if moved:
            write_whole(self.folder / name, merge_file(text, moved).encode())
            self.notes.append(f"Moved to {name}: {name_answers(moved)}.")

    def text_of(self, name: str) -> str:
        file = self.folder / name
        try:
            return file.read_text("utf-8-sig")
        except UnicodeError:
            raise CoursekitError(f"Save {name} as UTF-8, then try again.") from None

    def replace(self, name: str, content: bytes) -> str:
        """Keep the learner's file and write the new. Gives the old copy's name."""
        old_content = content_of(self.folder / name)
        if fingerprint(old_content) == fingerprint(content):
            return ""  # An update that was cut off got this far.

        # A lesson reads all that is in its folder of pages, so keep old ones outside.
        first, *rest = name.split("/")
        old_copy = name_for_old(self.folder / first).joinpath(*rest)
        write_whole(old_copy, old_content)
        write_whole(self.folder / name, content)
        return old_copy.relative_to(self.folder).as_posix()


def has_exercises(name: str) -> bool:
    if not name.endswith(".py"):
        return False
    return any(section.exercise for section in sections_of(fresh(name).decode()))


def name_answers(numbers: Iterable[int]) -> str:
    """Give words such as "your answers to exercises 1 and 3"."""
    *others, last = [str(number) for number in sorted(numbers)]
    if not others:
        return f"your answer to exercise {last}"
    return f"your answers to exercises {', '.join(others)} and {last}"


def first_line(cell: Cell) -> str:
    line = cell.source.strip().splitlines()[0]
    return printable(line[:50])
