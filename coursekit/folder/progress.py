"""What a learner has tried and passed: a line of JSON for each check."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field

from coursekit import notices
from coursekit.errors import CoursekitError
from coursekit.folder.originals import exercises_in, lesson_files, number_of

FILE = "progress.jsonl"
MAX_BYTES = 5_000_000  # about 50,000 checks


class Check(BaseModel):
    """One line of the file."""

    format: Literal[1] = 1
    # 03.2 is lesson 03's second.
    exercise: str = Field(pattern=r"^[0-9]{2}\.[0-9]{1,2}$")
    passed: bool
    at: AwareDatetime


@dataclass
class Progress:
    """What one learner's checks add up to."""

    passed: set[str] = field(default_factory=set)
    # The tries at each exercise that is not passed yet, with the latest one last.
    misses: Counter[str] = field(default_factory=Counter)
    last_active: str = ""  # empty until a check has been read
    fault: str = ""  # what could not be read

    def add(self, check: Check) -> None:
        """Count a check. A pass stands, whatever comes after it."""
        when = f"{check.at.astimezone():%Y-%m-%d %H:%M}"
        self.last_active = max(self.last_active, when)

        misses = self.misses.pop(check.exercise, 0)
        if check.passed:
            self.passed.add(check.exercise)
        elif check.exercise not in self.passed:
            self.misses[check.exercise] = misses + 1

    def state(self, exercise: str) -> str:
        """Give "passed", "stuck (×2)", or "" for an exercise that was never tried."""
        if exercise in self.passed:
            return "passed"
        if exercise in self.misses:
            return f"stuck (×{self.misses[exercise]})"
        return ""


def place_of(exercise: str) -> tuple[int, int]:
    """Give (3, 10) for "03.10", so that it sorts after "03.9"."""
    lesson, _, place = exercise.partition(".")
    return int(lesson), int(place)


def all_exercises(progresses: Iterable[Progress]) -> list[str]:
    """Give the lessons' exercises, and any other that someone has tried, in order."""
    exercises = set()
    for lesson in lesson_files():
        exercises.update(exercises_in(lesson))
    for progress in progresses:
        exercises.update(progress.passed, progress.misses)
    return sorted(exercises, key=place_of)


def as_rows(progress: Progress) -> list[dict[str, str]]:
    """Give a table with a row for each lesson. A dash is where it has no exercise."""
    exercises = all_exercises([progress])
    places = sorted({place_of(exercise)[1] for exercise in exercises})

    # A lesson that is no longer published keeps its row, if it was worked on.
    titles = {exercise[:2]: exercise[:2] for exercise in exercises}
    for lesson in lesson_files():
        titles[number_of(lesson)] = lesson.stem.replace("-", " ")

    rows = []
    for number, title in sorted(titles.items()):
        row = {"Lesson": title}
        for place in places:
            exercise = f"{number}.{place}"
            state = progress.state(exercise) if exercise in exercises else "–"
            row[f"Exercise {place}"] = state
        rows.append(row)
    return rows


def save_check(exercise: str, *, passed: bool) -> None:
    """Add a check to the file in the working folder, which holds the lesson."""
    check = Check(exercise=exercise, passed=passed, at=datetime.now(UTC))
    try:
        with Path(FILE).open("a", encoding="utf-8") as file:
            # The break comes first, so that a torn line cannot spoil this one.
            file.write(f"\n{check.model_dump_json()}")
    except OSError as error:
        notices.notify(f"Your progress was not saved in {FILE}: {error.strerror}")


def read_progress(folder: Path) -> Progress:
    """Give the progress that is noted in a learner's folder."""
    if not (folder / FILE).exists():
        return Progress()
    return parse(read_file(folder / FILE))


def parse(content: bytes) -> Progress:
    """Add up a progress file. A damaged line is left out, and noted in `fault`."""
    progress = Progress()
    # An editor may add a byte order mark, and joining two files puts one inside.
    text = content.decode(errors="replace").replace("\ufeff", "")
    for line in text.splitlines():
        if not line.strip():
            continue
        try:
            progress.add(Check.model_validate_json(line))
        except (ValueError, OverflowError, OSError):  # not a check, or not a time
            progress.fault = "Some lines are damaged, and were left out."

    if not progress.last_active:
        progress.fault = (
            "The progress file is empty or damaged, or is not saved as UTF-8."
        )
    return progress


def read_file(path: Path) -> bytes:
    """Give a file's bytes. Others wrote it, so a link or a pipe is refused."""
    if path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise CoursekitError(f"{path.name} is not a plain file of at most 5 MB.")
    return path.read_bytes()
