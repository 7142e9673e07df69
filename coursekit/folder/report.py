"""`coursekit report`: who is stuck where. It reads progress files, and runs nobody's code."""

import csv
import os
from pathlib import Path

import click

from coursekit.errors import CoursekitError
from coursekit.folder.lessons import exercise_names
from coursekit.folder.progress import FILE, Progress, read_progress

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def report(folders: list[Path], csv_file: Path | None) -> None:
    learners = [learner for folder in folders if (learner := read_learner(folder))]
    rows = [["learner", "passed", "furthest", "stuck on"], *(summary(*row) for row in learners)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
    if csv_file:
        write_csv(csv_file, learners)


def read_learner(folder: Path) -> tuple[str, Progress] | None:
    """`folder` is a learner's lessons, or the folder that holds their `my-lessons`."""
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 (`resolve` would follow links)
    if os.path.isdir(folder / "my-lessons"):  # noqa: PTH112 (this one forgives a locked folder)
        folder /= "my-lessons"
    try:
        progress = read_progress(folder)
        if progress.damaged_lines:
            raise CoursekitError(f"{folder / FILE} is damaged.")
    except CoursekitError as error:
        click.echo(f"Skipped: {printable(str(error))}", err=True)
        return None
    return printable(folder.parent.name if folder.name == "my-lessons" else folder.name), progress


def summary(name: str, progress: Progress) -> list[str]:
    stuck = [f"{exercise} (×{count})" for exercise, count in reversed(progress.misses.items())]
    return [name, str(len(progress.passed)), max(progress.passed, default=""), ", ".join(stuck)]


def write_csv(path: Path, learners: list[tuple[str, Progress]]) -> None:
    exercises = exercise_names()
    # "03.1" alone would become a number or a date in a spreadsheet.
    rows = [["learner", "passed", *(f"exercise {exercise}" for exercise in exercises)]]
    for name, progress in learners:
        states = [state(exercise, progress) for exercise in exercises]
        rows.append([as_text(name), str(len(progress.passed)), *states])
    try:
        with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    except OSError as error:
        raise CoursekitError(f"{path} cannot be written: {error.strerror}.") from None


def state(exercise: str, progress: Progress) -> str:
    if exercise in progress.misses:
        return f"stuck (×{progress.misses[exercise]})"
    return "passed" if exercise in progress.passed else ""


def as_text(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_STARTS) else cell


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)
