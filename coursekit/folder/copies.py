"""The learner's own copies of the lessons. Nothing that they have written is ever replaced."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from coursekit.errors import CoursekitError
from coursekit.files import write_whole
from coursekit.folder import lessons

LEDGER = ".handed-out.json"  # each file's name, and its fingerprint when it was handed out
UPDATES = "UPDATES.txt"
# The first release's fingerprints counted outputs. This gives today's fingerprint for each.
MIGRATED = json.loads(Path(__file__).with_name("first-release.json").read_bytes())


def hand_out(folder: Path) -> list[str]:
    """Copy what `folder` lacks and refresh what is untouched. Notices also go in UPDATES.txt."""
    if folder.resolve().is_relative_to(lessons.NOTEBOOKS.resolve()):
        raise CoursekitError(f"{folder} is for the course's originals. Choose another with --dir.")
    owners = {name: file.name[:2] for file in lessons.lesson_files() for name in files_of(file)}
    originals = {name: fresh(name) for name in [*lessons.companions(), *owners]}
    newest = {name: fingerprint(content) for name, content in originals.items()}
    ledger = read_ledger(content_of(folder / LEDGER)) or newest.copy()  # lost: assume no update
    notices = []
    for name, content in originals.items():
        theirs = fingerprint(content_of(folder / name))
        if not (folder / name).exists() or theirs == ledger.get(name) != newest[name]:
            write_whole(folder / name, content)
            theirs = newest[name]
        if theirs == newest[name]:
            ledger[name] = theirs
        elif ledger.get(name) != newest[name] and name in owners:
            notices.append(
                f"There is a newer {name}. Your copy has your work in it, so it stays. "
                f"`coursekit reset {owners[name]}` gives you the new one, and keeps yours."
            )
    write_whole(folder / LEDGER, json.dumps(ledger, indent=1).encode())
    if notices:
        write_whole(folder / UPDATES, "\n\n".join(notices).encode())
    elif content_of(folder / UPDATES).startswith(b"There is a newer"):
        (folder / UPDATES).unlink()
    return notices


def files_of(lesson: Path) -> list[str]:
    metadata = json.loads(lesson.read_bytes())["metadata"]
    return [lesson.name, *metadata.get("coursekit", {}).get("files", [])]


def fresh(name: str) -> bytes:
    """A lesson goes out with no outputs, which would give away each "Predict"."""
    content = (lessons.NOTEBOOKS / name).read_bytes()
    if not name.endswith(".ipynb"):
        return content
    notebook = json.loads(content)
    for cell in notebook["cells"]:
        cell |= {"outputs": [], "execution_count": None} if "outputs" in cell else {}
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def fingerprint(content: bytes) -> str:
    """Of a notebook, only what a person types. Running one adds outputs and an empty last cell."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        cells = [cell for cell in json.loads(content)["cells"] if any(cell["source"])]
        typed = [
            (c["cell_type"], "".join(c["source"]), c["metadata"].get("tags", [])) for c in cells
        ]
        content = json.dumps(typed).encode()
    return hashlib.sha256(content).hexdigest()


def read_ledger(content: bytes) -> dict[str, str]:
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        return {name: MIGRATED.get(mark, mark) for name, mark in json.loads(content).items()}
    return {}


def content_of(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
