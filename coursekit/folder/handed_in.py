"""Find each learner's progress in folders, files and zips, as a room hands them in."""

import os
import re
from collections import Counter
from pathlib import Path

from coursekit.errors import CoursekitError
from coursekit.folder.archive import read_zip
from coursekit.folder.lessons import visible_files
from coursekit.folder.progress import Progress, parse, read_file

# Browsers and mail programs rename files: progress (1).jsonl, progress.jsonl.txt.
WANTED = re.compile(r"(?i)(^|/)(?!\.)[^/]*(\.jsonl|\.zip|progress[^/]*\.(json|txt))$")
ENDINGS = re.compile(r"(?i)(\.(zip|jsonl?|txt))+$")
NOBODYS_NAME = re.compile(r"(?i)(progress|my-lessons|work|.+-main|.+-master)( \(?\d+\)?)?")


def read_learners(paths: list[Path]) -> list[tuple[str, Progress]]:
    paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (it follows no link)
    if len(paths) == 1 and not is_one_learners(paths[0]):  # then it holds the whole class
        inside = sorted(paths[0].glob("[!._]*"))
        paths = [path for path in inside if path.is_dir() or WANTED.search(path.name)] or paths
    found: dict[Path, Progress] = {}
    for path in paths:
        found |= search(path) or {path: Progress(fault="No progress file was found.")}
    return list(zip(names(list(found)), found.values(), strict=True))


def is_one_learners(folder: Path) -> bool:
    return any(folder.glob("my-lessons")) or any(folder.glob("*.ipynb"))


def search(path: Path) -> dict[Path, Progress]:
    """The progress files in a folder, a zip or a file. A lesson's own log is not one."""
    found: dict[Path, Progress] = {}
    if path.is_dir():
        folder = next(path.glob("my-lessons"), path)
        for name in filter(WANTED.search, visible_files(folder)):
            found |= search(folder / name)
        return found
    try:
        for file, content in contents(path).items():
            if file.suffix.lower() == ".zip":
                found[file] = Progress(fault="This is a zip inside a zip. Unpack the outer one.")
            elif (progress := parse(content)).last_active or "progress" in file.name.lower():
                found[file] = progress
    except CoursekitError as error:
        found[path] = Progress(fault=str(error))
    return found


def contents(file: Path) -> dict[Path, bytes]:
    if file.suffix.lower() == ".zip" and file.is_file():
        return {file / name: content for name, content in read_zip(file, WANTED.search).items()}
    return {file: read_file(file)}


def names(files: list[Path]) -> list[str]:
    """What sets each path apart. Namesakes get their whole path, for they may be two people."""
    short = without_shared_start([personal_parts(file) for file in files])
    whole = without_shared_start([list(file.parts) for file in files])
    counts = Counter(short)
    return [name if counts[name] == 1 else path for name, path in zip(short, whole, strict=True)]


def personal_parts(file: Path) -> list[str]:
    stems = [ENDINGS.sub("", part) for part in file.parts]
    return [stem for stem in stems if not NOBODYS_NAME.fullmatch(stem)]


def without_shared_start(paths: list[list[str]]) -> list[str]:
    shared = os.path.commonprefix([parts[:-1] for parts in paths])
    return ["/".join(parts[len(shared) :]) for parts in paths]
