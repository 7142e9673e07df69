"""`coursekit report`: who is stuck where."""

import csv
from collections import Counter
from pathlib import Path

import click

from coursekit.folder.handed_in import read_learners
from coursekit.folder.lessons import lesson_files
from coursekit.folder.progress import Progress

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def report(paths: list[Path], csv_file: Path | None) -> None:
    learners = [(printable(name), progress) for name, progress in read_learners(paths)]
    rows = [["learner", "passed", "furthest", "last active", "stuck on"]]
    rows += [summary(name, progress) for name, progress in learners]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
    stuck = Counter(exercise for _, progress in learners for exercise in progress.misses)
    if worst := [f"{exercise} ({people})" for exercise, people in stuck.most_common(5)]:
        click.echo(f"\nMost people are stuck on: {', '.join(worst)}")
    for name, progress in learners:
        if progress.fault:
            click.echo(f"{name}: {printable(progress.fault)}", err=True)
    if csv_file:
        write_csv(csv_file, learners)


def summary(name: str, progress: Progress) -> list[str]:
    stuck = ", ".join(f"{task} (×{count})" for task, count in reversed(progress.misses.items()))
    passes = str(len(progress.passed)) if progress.last_active else "?"
    return [name, passes, max(progress.passed, default=""), progress.last_active, stuck]


def write_csv(path: Path, learners: list[tuple[str, Progress]]) -> None:
    exercises = [f"{lesson.name[:2]}.{number}" for lesson in lesson_files() for number in (1, 2, 3)]
    # "03.1" alone would become a number or a date in a spreadsheet.
    rows = [["learner", "passed", *(f"exercise {e}" for e in exercises), "last active", "note"]]
    for name, progress in learners:
        _, passes, _, last_active, _ = summary(name, progress)
        states = [state(exercise, progress) for exercise in exercises]
        rows.append([as_text(name), passes, *states, last_active, as_text(progress.fault)])
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)


def state(exercise: str, progress: Progress) -> str:
    if exercise in progress.misses:
        return f"stuck (×{progress.misses[exercise]})"
    return "passed" if exercise in progress.passed else ""


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)


def as_text(cell: str) -> str:
    return printable(f"'{cell}" if cell.lstrip().startswith(FORMULA_STARTS) else cell)
