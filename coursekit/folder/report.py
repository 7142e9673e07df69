"""`coursekit report`: who is stuck where, from folders, files and zips as a room hands them in."""

import csv
import os
import re
from collections import Counter
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import click

from coursekit.folder import lessons
from coursekit.folder.progress import Progress, parse, read_file

# Browsers and mail programs rename files: progress (1).jsonl, progress.jsonl.txt.
WANTED = re.compile(
    r"(?i)(?!(.*/)?(\.|tests/)).*(\.jsonl|\.zip|progress[^/]*\.(json|txt))$"
)
NAMED = re.compile(
    r"(?i)progress|\.zip$"
)  # If such a file holds no check, that is a fault.
ENDINGS = re.compile(r"(?i)(\.(zip|jsonl?|txt|rar|7z|tar|gz))+$")
NOBODY = re.compile(
    r"(?i)(progress|my-lessons|work|archive|.+-main|.+-master)([ ()\d-]|copy)*$"
)


def report(paths: list[Path], csv_file: Path | None) -> None:
    learners = read_learners(paths)
    rows = [["learner", "passed", "furthest", "last active", "stuck on"]]
    for name, p in learners.items():
        stuck = ", ".join(
            f"{task} (×{count})" for task, count in reversed(p.misses.items())
        )
        rows.append([name, p.passes, max(p.passed, default=""), p.last_active, stuck])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
    people = Counter(
        exercise for progress in learners.values() for exercise in progress.misses
    )
    if worst := [f"{exercise} ({count})" for exercise, count in people.most_common(5)]:
        click.echo(f"\nMost people are stuck on: {', '.join(worst)}")
    for name, progress in learners.items():
        if progress.fault:
            click.echo(f"{name}: {progress.fault}", err=True)
    if csv_file:
        write_csv(csv_file, learners)


def read_learners(paths: list[Path]) -> dict[str, Progress]:
    if len(paths) == 1 and not [
        *paths[0].glob("start.py"),
        *paths[0].glob("00-*"),
    ]:  # a class
        inside = [
            path for path in paths[0].glob("[!.]*") if path.name not in lessons.HIDDEN
        ]
        paths = (
            sorted(p for p in inside if p.is_dir() or ENDINGS.search(p.name)) or paths
        )
    found: dict[Path, Progress] = {}
    for path in paths:
        found |= search(path) or {path: Progress(fault="No progress file was found.")}
    parts = {file: personal_parts(file) for file in found}
    shared = os.path.commonprefix([own[:-1] for own in parts.values()])
    names = {file: "/".join(own[len(shared) :]) for file, own in parts.items()}
    namesakes = Counter(
        names.values()
    )  # They get their whole path, for they may be two people.
    names |= {file: str(file) for file, name in names.items() if namesakes[name] > 1}
    return {
        "".join(c if c.isprintable() else "?" for c in names[f]): found[f]
        for f in found
    }


def search(path: Path) -> dict[Path, Progress]:
    """The progress files in a folder, a zip or a file. A lesson's own log is not one."""
    if path.is_dir():
        inside = (
            search(path / name)
            for name in filter(WANTED.match, lessons.visible_files(path))
        )
        return {file: progress for found in inside for file, progress in found.items()}
    try:
        is_zip = path.suffix.lower() == ".zip" and path.is_file()
        files = read_zip(path) if is_zip else {"": read_file(path)}
    except Exception as error:  # a damaged or locked zip raises errors of many kinds
        return {path: Progress(fault=f"It cannot be read. {error}")}
    nested = Progress(fault="This is a zip inside a zip. Unpack the outer one.")
    found = {
        path / f: nested if f.lower().endswith(".zip") else parse(files[f])
        for f in files
    }
    return {f: p for f, p in found.items() if p.last_active or NAMED.search(f.name)}


def read_zip(path: Path) -> dict[str, bytes]:
    with ZipFile(path) as archive:  # Windows PowerShell writes backslashes.
        files = {file.filename.replace("\\", "/"): file for file in archive.infolist()}
        files = {name: file for name, file in files.items() if WANTED.match(name)}
        if len(files) > 5_000 or sum(file.file_size for file in files.values()) > 50e6:
            raise ValueError("The zip holds over 50 MB or 5,000 files.")
        if any(file.compress_type > ZIP_DEFLATED for file in files.values()):
            raise ValueError(
                "The zip's compression is unusual."
            )  # It can unpack without bound.
        return {
            name: archive.open(file).read(file.file_size)
            for name, file in files.items()
        }


def personal_parts(file: Path) -> list[str]:
    stems = dict.fromkeys(ENDINGS.sub("", part) for part in file.absolute().parts)
    return [stem for stem in stems if not NOBODY.match(stem)]


def write_csv(path: Path, learners: dict[str, Progress]) -> None:
    exercises = [
        f"{file.name[:2]}.{n}" for file in lessons.lesson_files() for n in (1, 2, 3)
    ]
    # "03.1" alone would become a number or a date in a spreadsheet, and "=1+1" a formula.
    rows = [
        [
            "learner",
            "passed",
            *(f"exercise {e}" for e in exercises),
            "last active",
            "note",
        ]
    ]
    for name, p in learners.items():
        row = [name, p.passes, *map(p.state, exercises), p.last_active, p.fault]
        rows.append([re.sub(r"^(?=\s*[=+\-@＝＋－＠])", "'", cell) for cell in row])
    with path.open(
        "w", encoding="utf-8-sig", newline=""
    ) as file:  # Excel needs the mark
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
