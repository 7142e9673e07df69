"""One learner: who they are, what they have sent, and what that adds up to.

Their checks are stored as `coursekit report` reads them. Every time is by the room's
clock, since a learner's may be wrong. Theirs only tells one event from another.
"""

import threading
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field

from classroom.room import files
from classroom.room.limits import (
    MAX_EVENTS_EACH,
    MAX_EXERCISES_EACH,
    REQUESTS_A_SECOND,
    REQUESTS_AT_FIRST,
    Pace,
)
from classroom.room.refusals import Refusal
from coursekit.folder import progress
from coursekit.folder.hand_ins import MEMBER_FILE, Member, Status

HELP_FILE = "help.jsonl"
EXERCISE = r"^[0-9]{2}\.[0-9]{1,2}$"
A_BREAK = timedelta(hours=1)  # Yesterday's last miss is not a call for help now.

Help = Literal["hint", "solution"]


class Event(BaseModel):
    """What a learner sends. Anything else that comes with it is dropped."""

    exercise: str = Field(pattern=EXERCISE)
    outcome: Literal["passed", "failed", "hint", "solution"]
    at: AwareDatetime

    def identity(self) -> tuple[str, str, datetime]:
        return (self.exercise, self.outcome, self.at)


class CheckLine(progress.Check):
    learners_time: AwareDatetime

    def identity(self) -> tuple[str, str, datetime]:
        outcome = "passed" if self.passed else "failed"
        return (self.exercise, outcome, self.learners_time)


class HelpLine(BaseModel):
    exercise: str
    opened: Help
    at: AwareDatetime
    learners_time: AwareDatetime

    def identity(self) -> tuple[str, str, datetime]:
        return (self.exercise, self.opened, self.learners_time)


class Learner:
    """Hold `lock` to read what they have done, as their requests change it."""

    def __init__(self, folder: Path, member: Member) -> None:
        self.folder = folder
        self.member = member
        self.lock = threading.Lock()
        self.pace = Pace(REQUESTS_AT_FIRST, REQUESTS_A_SECOND)

        self.progress = progress.Progress()
        self.opened: dict[str, Help] = {}
        self.working_on: str | None = None  # the latest miss, until a new pass
        self.stuck_since: datetime = member.joined
        self.checked_at: datetime = member.joined
        self.heard_at: datetime = member.joined
        self.seen: set[tuple[str, str, datetime]] = set()

        checks = list(files.read_lines(folder / progress.FILE, CheckLine))
        helps = list(files.read_lines(folder / HELP_FILE, HelpLine))
        self.count([*checks, *helps])

    def set_status(self, status: Status) -> None:
        with self.lock:
            changed = self.member.model_copy(update={"status": status})
            files.save(self.folder / MEMBER_FILE, changed)
            self.member = changed

    def store(self, events: list[Event]) -> None:
        """Put the events that are new on disk, and only then count them."""
        with self.lock:
            unique = {event.identity(): event for event in events}
            new = [event for key, event in unique.items() if key not in self.seen]
            self.require_space_for(new)

            lines = [as_line(event) for event in new]
            checks = [line for line in lines if isinstance(line, CheckLine)]
            files.append_lines(self.folder / progress.FILE, checks)
            self.count(checks)

            helps = [line for line in lines if isinstance(line, HelpLine)]
            files.append_lines(self.folder / HELP_FILE, helps)
            self.count(helps)

    def exercises(self) -> set[str]:
        """Give each exercise that they have checked, or opened help for."""
        return {*self.progress.passed, *self.progress.misses, *self.opened}

    def require_space_for(self, events: list[Event]) -> None:
        if len(self.seen) + len(events) > MAX_EVENTS_EACH:
            message = f"The room keeps at most {MAX_EVENTS_EACH:,} checks of a learner."
            raise Refusal(413, "too_many_events", message)

        exercises = self.exercises() | {event.exercise for event in events}
        if len(exercises) > MAX_EXERCISES_EACH:
            message = f"The room keeps at most {MAX_EXERCISES_EACH} exercises each."
            raise Refusal(413, "too_many_exercises", message)

    def count(self, lines: Sequence[CheckLine | HelpLine]) -> None:
        for line in lines:
            self.seen.add(line.identity())
            self.heard_at = max(self.heard_at, line.at)
            if isinstance(line, CheckLine):
                self.count_check(line)
            elif self.opened.get(line.exercise) != "solution":
                self.opened[line.exercise] = line.opened

    def count_check(self, check: CheckLine) -> None:
        was_passed = check.exercise in self.progress.passed
        self.progress.add(check)
        if was_passed:
            return

        if check.passed:
            self.working_on = None
        elif check.exercise != self.working_on or check.at - self.checked_at >= A_BREAK:
            self.working_on = check.exercise
            self.stuck_since = check.at
        self.checked_at = check.at


def as_line(event: Event) -> CheckLine | HelpLine:
    now = datetime.now(UTC)
    if event.outcome == "hint" or event.outcome == "solution":
        return HelpLine(
            exercise=event.exercise,
            opened=event.outcome,
            at=now,
            learners_time=event.at,
        )
    return CheckLine(
        exercise=event.exercise,
        passed=event.outcome == "passed",
        at=now,
        learners_time=event.at,
    )
