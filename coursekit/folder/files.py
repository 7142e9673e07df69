"""List, read and write files, so that an interruption never leaves half of one."""

import os
from itertools import count
from pathlib import Path

HIDDEN = (".", "__pycache__", "__MACOSX")  # what programs, not people, put in a folder


def visible_files(folder: Path) -> list[str]:
    """Give each file under `folder` that is not hidden, such as "handbook/fees.md"."""
    found = []
    for root, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(HIDDEN))
        for name in sorted(names):
            if not name.startswith(HIDDEN):
                found.append(Path(root, name).relative_to(folder).as_posix())
    return found


def content_of(file: Path) -> bytes:
    """Give the file's bytes, which are empty if there is no such file."""
    return file.read_bytes() if file.is_file() else b""


def write_whole(file: Path, content: bytes) -> None:
    """Write beside the file and then swap, so that nobody ever finds half of it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{os.getpid()}.partial")
    partial.write_bytes(content)
    partial.replace(file)


def name_for_old(path: Path) -> Path:
    """Give the first free name for an old copy, such as `assistant.old-1.py`."""
    names = (path.with_suffix(f".old-{number}{path.suffix}") for number in count(1))
    return next(name for name in names if not name.exists())
