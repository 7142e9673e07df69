"""Find each learner's progress in folders, files and zips, as a room hands them in."""

import os
import re
from collections import Counter
from itertools import filterfalse, groupby
from pathlib import Path

from coursekit.errors import CoursekitError
from coursekit.folder.archive import read_zip
from coursekit.folder.lessons import HIDDEN, visible_files
from coursekit.folder.progress import Progress, parse, read_file

# Browsers and mail programs rename files: progress (1).jsonl, progress.jsonl.txt.
WANTED = re.compile(r"(?i)(\.jsonl|\.zip|progress[^/]*\.(json|txt))$")
NOT_WORK = re.compile(r"(^|/)(\.|tests/)")  # Jupyter's checkpoints, and the course's own samples
ENDINGS = re.compile(r"(?i)(\.(zip|jsonl?|txt|rar|7z|tar|gz))+$")
NOBODYS_NAME = re.compile(
    r"(?i)(progress|my-lessons|work|archive|.+-main|.+-master)([ ()\d-]|copy)*"
)


def read_learners(paths: list[Path]) -> list[tuple[str, Progress]]:
    paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (it follows no link)
    if len(paths) == 1 and not is_one_learners(paths[0]):  # then it holds the whole class
        paths = hand_ins(paths[0]) or paths
    found: dict[Path, Progress] = {}
    for path in paths:
        found |= search(path) or {path: Progress(fault="No progress file was found.")}
    return list(zip(names(list(found)), found.values(), strict=True))


def hand_ins(folder: Path) -> list[Path]:
    inside = [path for path in sorted(folder.glob("*")) if not path.name.startswith(HIDDEN)]
    return [path for path in inside if path.is_dir() or ENDINGS.search(path.name)]


def is_one_learners(folder: Path) -> bool:
    if any(folder.glob("start.py")) or any(folder.glob("00-*.ipynb")):
        return True
    others = (path for path in hand_ins(folder) if path.name != "my-lessons")
    return any(folder.glob("my-lessons")) and not any(map(search, others))


def is_wanted(name: str) -> bool:
    return bool(WANTED.search(name)) and not NOT_WORK.search(name)


def search(path: Path) -> dict[Path, Progress]:
    """The progress files in a folder, a zip or a file. A lesson's own log is not one."""
    found: dict[Path, Progress] = {}
    if path.is_dir():
        folder = next(path.glob("my-lessons"), path)
        for name in filter(is_wanted, visible_files(folder)):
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
        return {file / name: content for name, content in read_zip(file, is_wanted).items()}
    return {file: read_file(file)}


def names(files: list[Path]) -> list[str]:
    """What sets each path apart. Namesakes get their whole path, for they may be two people."""
    short = without_shared_start([personal_parts(file) for file in files])
    whole = without_shared_start([list(file.parts) for file in files])
    counts = Counter(short)
    return [name if counts[name] == 1 else path for name, path in zip(short, whole, strict=True)]


def personal_parts(file: Path) -> list[str]:
    stems = [ENDINGS.sub("", part) for part in file.parts]
    return [stem for stem, _ in groupby(filterfalse(NOBODYS_NAME.fullmatch, stems))]  # ann.zip/ann


def without_shared_start(paths: list[list[str]]) -> list[str]:
    shared = os.path.commonprefix([parts[:-1] for parts in paths])
    return ["/".join(parts[len(shared) :]) for parts in paths]
