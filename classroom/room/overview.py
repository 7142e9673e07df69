"""Add the room up for the board: who needs help, what holds people up, and each row."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, TypedDict

from classroom.room.learner import A_BREAK, Help, Learner
from classroom.room.site_files import Lesson
from coursekit.folder.progress import Progress, place_of
from coursekit.folder.report import hardest

MISSES_FOR_HELP = 3
MINUTES_FOR_HELP = 5
MINUTES_TO_IDLE = 10
MAX_OTHER_COLUMNS = 60


class Cell(TypedDict, total=False):
    passed: bool
    misses: int
    opened: Help


class Need(TypedDict):
    exercise: str
    misses: int
    minutes: int


class Row(TypedDict):
    id: int
    name: str
    state: Literal["active", "idle", "left"]
    quiet_minutes: int
    need: Need | None
    cells: dict[str, Cell]


class Columns(TypedDict):
    title: str
    exercises: list[str]


class Holdup(TypedDict):
    exercise: str
    people: int


class Overview(TypedDict):
    rows: list[Row]
    need_help: list[int]  # ids, with the longest wait first
    hardest: list[Holdup]
    columns: list[Columns]


@dataclass
class Snapshot:
    """A learner at one moment, while their requests go on."""

    row: Row
    progress: Progress

    def is_here(self) -> bool:
        has_left = self.row["state"] == "left"
        return not has_left and timedelta(minutes=self.row["quiet_minutes"]) < A_BREAK


def overview(learners: list[Learner], lessons: list[Lesson], now: datetime) -> Overview:
    snapshots = [snapshot_of(learner, now) for learner in learners]
    rows = [snapshot.row for snapshot in snapshots]
    here = [snapshot for snapshot in snapshots if snapshot.is_here()]

    waits = {}
    for snapshot in here:
        need = snapshot.row["need"]
        if need:
            waits[snapshot.row["id"]] = (need["minutes"], need["misses"])

    holdups = hardest([snapshot.progress for snapshot in here])
    return {
        "rows": rows,
        "need_help": sorted(waits, key=waits.__getitem__, reverse=True),
        "hardest": [{"exercise": name, "people": people} for name, people in holdups],
        "columns": columns_for(lessons, rows),
    }


def snapshot_of(learner: Learner, now: datetime) -> Snapshot:
    with learner.lock:
        quiet_minutes = minutes_between(learner.heard_at, now)
        row: Row = {
            "id": learner.member.id,
            "name": learner.member.name,
            "state": "idle" if quiet_minutes >= MINUTES_TO_IDLE else "active",
            "quiet_minutes": quiet_minutes,
            "need": need_of(learner, now),
            "cells": cells_of(learner),
        }
        if learner.member.status == "left":
            row["state"] = "left"
        return Snapshot(row, Progress(misses=learner.progress.misses.copy()))


def minutes_between(earlier: datetime, later: datetime) -> int:
    return max(0, (later - earlier) // timedelta(minutes=1))


def need_of(learner: Learner, now: datetime) -> Need | None:
    """Give what holds a learner up, once it has taken many tries or a long time."""
    exercise = learner.working_on
    if exercise is None or now - learner.checked_at >= A_BREAK:
        return None

    misses = learner.progress.misses[exercise]
    minutes = minutes_between(learner.stuck_since, now)
    if misses < MISSES_FOR_HELP and minutes < MINUTES_FOR_HELP:
        return None
    return {"exercise": exercise, "misses": misses, "minutes": minutes}


def cells_of(learner: Learner) -> dict[str, Cell]:
    cells: dict[str, Cell] = {}
    for exercise in learner.progress.passed:
        cells[exercise] = {"passed": True}
    for exercise, misses in learner.progress.misses.items():
        cells[exercise] = {"misses": misses}
    for exercise, opened in learner.opened.items():
        cells.setdefault(exercise, {})["opened"] = opened
    return cells


def columns_for(lessons: list[Lesson], rows: list[Row]) -> list[Columns]:
    """Give the site's exercises, and the others that most learners have sent."""
    titles = {lesson.number: lesson.title for lesson in lessons}
    exercises = {exercise for lesson in lessons for exercise in lesson.exercises}

    others: Counter[str] = Counter()
    for row in rows:
        others.update(sorted(row["cells"].keys() - exercises))
    exercises.update(name for name, _ in others.most_common(MAX_OTHER_COLUMNS))

    by_lesson: dict[str, list[str]] = {}
    for exercise in sorted(exercises, key=place_of):
        by_lesson.setdefault(exercise.partition(".")[0], []).append(exercise)
    return [
        {"title": titles.get(number, ""), "exercises": names}
        for number, names in by_lesson.items()
    ]
