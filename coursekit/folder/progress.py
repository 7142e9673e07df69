"""What a learner has tried and passed: one line of JSON for each check, beside their lessons."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from coursekit.errors import CoursekitError
from coursekit.notices import notify

FILE = "progress.jsonl"
MAX_BYTES = 5_000_000  # about 50,000 checks


class Check(BaseModel):
    format: Literal[1] = 1
    exercise: str = Field(pattern=r"^[0-9]{2}\.[0-9]$")  # 03.2 is lesson 03's second
    passed: bool
    at: datetime


@dataclass
class Progress:
    passed: set[str] = field(default_factory=set)
    misses: Counter[str] = field(default_factory=Counter)  # of exercises not passed, latest last
    damaged_lines: int = 0


def save_check(exercise: str, passed: bool) -> None:
    line = Check(exercise=exercise, passed=passed, at=datetime.now(UTC)).model_dump_json()
    try:
        with FileLock(f".{FILE}.lock"), Path(FILE).open("a", encoding="utf-8") as file:
            file.write(f"\n{line}")  # the break comes first, so a torn line cannot spoil this one
    except OSError as error:
        notify(f"Your progress was not saved in {FILE}: {error.strerror}")


def read_progress(folder: Path) -> Progress:
    progress = Progress()
    for line in filter(str.strip, read_lines(folder / FILE)):
        try:
            check = Check.model_validate_json(line)
        except ValidationError:
            progress.damaged_lines += 1
            continue
        misses = progress.misses.pop(check.exercise, 0)
        if check.passed:
            progress.passed.add(check.exercise)
        elif check.exercise not in progress.passed:
            progress.misses[check.exercise] = misses + 1
    return progress


def read_lines(path: Path) -> list[str]:
    """An instructor reads files that others wrote, so a link or a pipe is refused."""
    try:
        if path.is_symlink() or (path.exists() and not path.is_file()):
            raise CoursekitError(f"{path} is not a plain file.")
        if path.exists() and path.stat().st_size > MAX_BYTES:
            raise CoursekitError(f"{path} is larger than {MAX_BYTES // 1_000_000} MB.")
        return path.read_text("utf-8-sig").splitlines() if path.exists() else []
    except UnicodeDecodeError:
        raise CoursekitError(f"{path} is damaged, or is not saved as UTF-8.") from None
    except OSError as error:
        raise CoursekitError(f"{path} cannot be read: {error.strerror}.") from None
