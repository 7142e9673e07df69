"""Find each learner's progress in folders, files and zips, as a room hands them in."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from coursekit.errors import CoursekitError
from coursekit.folder.archive import read_zip
from coursekit.folder.lessons import visible_files
from coursekit.folder.progress import Progress, parse, read_file

WANTED = re.compile(r"(?i)(^|/)(?!\.)[^/]*(\.jsonl|\.zip|progress[^/]*\.(json|txt))$")
NOBODY = re.compile(r"(?i)(progress|my-lessons|work|.+-main|.+-master)( \(?\d+\)?)?")


class Learner(NamedTuple):
    name: str
    progress: Progress
    note: str  # what could not be read


def read_learners(paths: list[Path]) -> list[Learner]:
    paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (it follows no link)
    if len(paths) == 1 and not [*paths[0].glob("my-lessons"), *paths[0].glob("*.ipynb")]:
        whole_class = (p for p in paths[0].glob("[!._]*") if p.is_dir() or WANTED.search(p.name))
        paths = sorted(whole_class) or paths
    found: dict[Path, tuple[Progress, str]] = {}
    for path in paths:
        found |= search(path) or {path: (Progress(), "No progress file was found.")}
    pairs = zip(names(list(found)), found.values(), strict=True)
    return [Learner(printable(name), progress, printable(note)) for name, (progress, note) in pairs]


def search(path: Path) -> dict[Path, tuple[Progress, str]]:
    if os.path.isdir(path):  # noqa: PTH112 (this one forgives a locked folder)
        path = next(path.glob("my-lessons"), path)
        files = (path / name for name in visible_files(path) if WANTED.search(name))
        return {name: result for file in files for name, result in search(file).items()}
    try:
        if path.suffix.lower() != ".zip" or not os.path.isfile(path):  # noqa: PTH113
            found = {path: parse(read_file(path))}
        else:
            found = {
                path / name: parse(data) for name, data in read_zip(path, WANTED.search).items()
            }
    except CoursekitError as error:
        return {path: (Progress(), str(error))}
    return {file: (progress, note(file, progress)) for file, progress in found.items()
            if progress.last_active or re.search(r"(?i)progress|\.zip$", file.name)}  # fmt: skip


def note(file: Path, progress: Progress) -> str:
    if file.suffix.lower() == ".zip":
        return "This is a zip inside a zip. Unpack the outer one."
    if not progress.last_active:
        return f"{file.name} is empty or damaged, or is not saved as UTF-8."
    return f"Damaged lines left out: {progress.damaged_lines}." if progress.damaged_lines else ""


def names(files: list[Path]) -> list[str]:
    """What sets each path apart. Namesakes get their whole path, for they may be two people."""
    stems = [[re.sub(r"(?i)(\.(zip|jsonl?|txt))+$", "", p) for p in file.parts] for file in files]
    short = distinct([[part for part in parts if not NOBODY.fullmatch(part)] for parts in stems])
    counts, whole = Counter(short), distinct([list(file.parts) for file in files])
    return [name if counts[name] == 1 else path for name, path in zip(short, whole, strict=True)]


def distinct(paths: list[list[str]]) -> list[str]:
    shared = len(os.path.commonprefix([parts[:-1] for parts in paths]))
    return ["/".join(parts[shared:]) for parts in paths]


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)
