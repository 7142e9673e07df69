"""The learner's own copies of the lessons. Nothing that they have written is ever replaced."""

import hashlib
import json
import shutil
from itertools import count
from pathlib import Path

from filelock import FileLock

from coursekit.errors import CoursekitError
from coursekit.folder import lessons

LEDGER = ".handed-out.json"  # each file's name, and its fingerprint when it was handed out


def hand_out(folder: Path) -> list[str]:
    """Copy what `folder` lacks and refresh what is untouched. Returns notices for the learner."""
    folder.mkdir(parents=True, exist_ok=True)
    notices = []
    with FileLock(folder / f"{LEDGER}.lock"):
        ledger = read_ledger(folder)
        for original in [*lessons.lesson_files(), *lessons.NOTEBOOKS.glob("figures/*")]:
            name = original.relative_to(lessons.NOTEBOOKS).as_posix()
            copy, newest = folder / name, fingerprint(original)
            theirs = fingerprint(copy) if copy.exists() else None
            if theirs is None or theirs == ledger.get(name) != newest:
                copy_whole(original, copy)
                theirs = newest
            if theirs == newest:
                ledger[name] = newest
            elif ledger.get(name) != newest and original.suffix == ".ipynb":
                notices.append(
                    f"There is a newer {name}. Your copy has your work in it, so it stays. "
                    f"`coursekit reset {name[:2]}` gives you the new one, and keeps yours."
                )
        (folder / LEDGER).write_text(json.dumps(ledger, indent=1), "utf-8")
    return notices


def reset(number: str, folder: Path) -> Path | None:
    """Put a fresh copy of a lesson in `folder`. Returns where the old one now is."""
    wanted = Path(number).name.partition("-")[0].zfill(2)
    lesson = next((file for file in lessons.lesson_files() if file.name[:2] == wanted), None)
    if lesson is None:
        raise CoursekitError(f"There is no lesson {number}. Name one by its number, such as 03.")
    if not folder.is_dir():
        raise CoursekitError(f"There are no lessons in {folder}. Name their folder with --dir.")
    copy, kept = folder / lesson.name, None
    if copy.exists():
        names = (copy.with_suffix(f".old-{n}.ipynb") for n in count(1))
        kept = copy.rename(next(name for name in names if not name.exists()))
    hand_out(folder)
    return kept


def read_ledger(folder: Path) -> dict[str, str]:
    """With no ledger, a copy that differs from its lesson counts as the learner's work."""
    try:
        return dict(json.loads((folder / LEDGER).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def fingerprint(file: Path) -> str:
    """Of a notebook, only its cells and outputs: Jupyter rewrites the rest when it opens one."""
    content = file.read_bytes()
    try:
        cells = json.loads(content)["cells"]
        parts = [(c["cell_type"], "".join(c["source"]), c.get("outputs")) for c in cells]
        content = json.dumps(parts, sort_keys=True).encode()
    except (ValueError, KeyError, TypeError):
        pass  # a figure, or a damaged notebook
    return hashlib.sha256(content).hexdigest()


def copy_whole(original: Path, copy: Path) -> None:
    """Under another name until it is whole: half a lesson would count as the learner's work."""
    copy.parent.mkdir(exist_ok=True)
    shutil.copyfile(original, copy.with_suffix(".partial")).replace(copy)
