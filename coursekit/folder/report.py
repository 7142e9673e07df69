"""`coursekit report`: who is stuck where, as a table and as a spreadsheet."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import click

from coursekit.folder.hand_ins import Learner, read_learners
from coursekit.folder.progress import Progress, all_exercises, place_of
from coursekit.support.text import printable

FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")  # A spreadsheet runs a cell that starts so.


def report(paths: list[Path], csv_file: Path | None) -> None:
    """Print a row for each learner in `paths`, and perhaps write the CSV too."""
    learners = read_learners(paths)
    print_table(learners)
    print_hardest(learners)

    for learner in learners:
        if learner.progress.fault:
            click.echo(f"{learner.name}: {printable(learner.progress.fault)}", err=True)

    if csv_file:
        write_csv(csv_file, learners)


def passes(progress: Progress) -> str:
    """Give the number of passes. If no check could be read it is unknown, not 0."""
    return str(len(progress.passed)) if progress.last_active else "?"


def print_table(learners: list[Learner]) -> None:
    rows = [["learner", "passed", "furthest", "last active", "stuck on"]]
    for learner in learners:
        progress = learner.progress
        furthest = max(progress.passed, key=place_of, default="")
        latest_first = reversed(progress.misses.items())
        stuck = ", ".join(f"{name} (×{tries})" for name, tries in latest_first)
        rows.append(
            [learner.name, passes(progress), furthest, progress.last_active, stuck]
        )

    columns = zip(*rows, strict=True)
    widths = [max(len(cell) for cell in column) for column in columns]
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        click.echo("  ".join(cells).rstrip())


def hardest(progresses: Iterable[Progress]) -> list[tuple[str, int]]:
    """Give each exercise that holds people up, and how many, with the worst first."""
    people: Counter[str] = Counter()
    for progress in progresses:
        people.update(progress.misses.keys())
    return people.most_common()


def print_hardest(learners: list[Learner]) -> None:
    """Print the five exercises that hold up most people."""
    worst = hardest(learner.progress for learner in learners)[:5]
    if worst:
        counts = ", ".join(f"{exercise} ({people})" for exercise, people in worst)
        click.echo(f"\nMost people are stuck on: {counts}")


def write_csv(path: Path, learners: list[Learner]) -> None:
    exercises = all_exercises(learner.progress for learner in learners)

    # A spreadsheet would turn "03.1" alone into a number or a date.
    headings = [f"exercise {exercise}" for exercise in exercises]
    rows = [["learner", "passed", *headings, "last active", "note"]]
    for learner in learners:
        progress = learner.progress
        states = [progress.state(exercise) for exercise in exercises]
        note = printable(progress.fault)
        row = [learner.name, passes(progress), *states, progress.last_active, note]
        rows.append([as_text(cell) for cell in row])

    # Excel needs the byte order mark to read UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)


def as_text(cell: str) -> str:
    return f"'{cell}" if FORMULA.match(cell) else cell
