"""What a learner has tried and passed: one line of JSON for each check, beside their lessons."""

from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field

from coursekit import CoursekitError, notices

FILE = "progress.jsonl"
MAX_BYTES = 5_000_000  # about 50,000 checks


class Check(BaseModel):
    format: Literal[1] = 1
    exercise: str = Field(pattern=r"^[0-9]{2}\.[0-9]$")  # 03.2 is lesson 03's second
    passed: bool
    at: AwareDatetime


class Progress(BaseModel):
    passed: set[str] = set()
    misses: Counter[str] = Counter()  # of exercises not passed, latest last
    passes: str = "?"  # their number, once a check has been read
    last_active: str = ""
    fault: str = ""  # what could not be read

    def state(self, exercise: str) -> str:
        stuck = f"stuck (×{self.misses[exercise]})" if self.misses[exercise] else ""
        return "passed" if exercise in self.passed else stuck


def save_check(exercise: str, passed: bool) -> None:
    line = Check(
        exercise=exercise, passed=passed, at=datetime.now(UTC)
    ).model_dump_json()
    try:
        with Path(FILE).open("a", encoding="utf-8") as file:
            file.write(
                f"\n{line}"
            )  # the break comes first, so a torn line cannot spoil this one
    except OSError as error:
        notices.notify(f"Your progress was not saved in {FILE}: {error.strerror}")


def read_progress(folder: Path) -> Progress:
    return parse(read_file(folder / FILE)) if (folder / FILE).exists() else Progress()


def parse(content: bytes) -> Progress:
    progress = Progress()
    lines = content.decode(errors="replace").replace("\ufeff", "").splitlines()
    for line in filter(str.strip, lines):
        try:
            check = Check.model_validate_json(line)
            when = f"{check.at.astimezone():%Y-%m-%d %H:%M}"
        except (ValueError, OverflowError, OSError):  # not a check, or not a time
            progress.fault = "Some lines are damaged, and were left out."
            continue
        progress.last_active = max(progress.last_active, when)
        misses = progress.misses.pop(check.exercise, 0)
        if check.passed:
            progress.passed.add(check.exercise)
        elif check.exercise not in progress.passed:
            progress.misses[check.exercise] = misses + 1
        progress.passes = str(len(progress.passed))
    if not progress.last_active:
        progress.fault = (
            "The progress file is empty or damaged, or is not saved as UTF-8."
        )
    return progress


def read_file(path: Path) -> bytes:
    """An instructor reads files that others wrote, so a link or a pipe is refused."""
    if path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise CoursekitError(f"{path.name} is not a plain file of at most 5 MB.")
    return path.read_bytes()
