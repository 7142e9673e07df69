"""The lessons, and the learner's own copies of them. Nothing that they wrote is ever replaced."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from coursekit.errors import CoursekitError

PACKAGE = Path(__file__).resolve().parents[1]
IS_CLONE = not (
    PACKAGE / "notebooks"
).is_dir()  # a wheel has the lessons inside the package
NOTEBOOKS = (PACKAGE.parent if IS_CLONE else PACKAGE) / "notebooks"
PROJECT = (
    PACKAGE.parent if IS_CLONE else Path.cwd()
)  # where `my-lessons` and `.env` belong
HIDDEN = (".", "__pycache__", "__MACOSX")
LEDGER = (
    ".handed-out.json"  # each file's name, and its fingerprint when it was handed out
)
UPDATES = "UPDATES.txt"
# The files that lessons open, without what running a lesson leaves behind.
COMPANION = re.compile(
    r"(?!outbox/|my_assistant).*\.(py|md|txt|json|csv|html|css|js|svg|png)"
)
# The first release's fingerprints counted outputs. This gives today's fingerprint for each.
MIGRATED = json.loads(Path(__file__).with_name("first-release.json").read_bytes())


def lesson_files() -> list[Path]:
    return sorted(NOTEBOOKS.glob("[0-9][0-9]-*.ipynb"))


def lesson_named(number: str) -> Path:
    digits = Path(number).name.partition("-")[0]
    if not (
        found := [f for f in lesson_files() if digits and f.name[:2] == digits.zfill(2)]
    ):
        raise CoursekitError(
            f"There is no lesson {number!r}. Name one by its number, such as 03."
        )
    return found[0]


def visible_files(folder: Path) -> Iterator[str]:
    for root, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(HIDDEN))
        paths = (
            Path(root, name) for name in sorted(files) if not name.startswith(HIDDEN)
        )
        yield from (path.relative_to(folder).as_posix() for path in paths)


def hand_out(folder: Path) -> list[str]:
    """Copy what `folder` lacks and refresh what is untouched. Notices also go in UPDATES.txt."""
    if folder.resolve().is_relative_to(NOTEBOOKS.resolve()):
        raise CoursekitError(
            f"{folder} is for the course's originals. Choose another with --dir."
        )
    owners = {name: file.name[:2] for file in lesson_files() for name in files_of(file)}
    companions = filter(COMPANION.fullmatch, visible_files(NOTEBOOKS))
    originals = {name: fresh(name) for name in [*companions, *owners]}
    newest = {name: fingerprint(content) for name, content in originals.items()}
    ledger = (
        read_ledger(content_of(folder / LEDGER)) or newest.copy()
    )  # lost: assume no update
    notices = []
    for name, content in originals.items():
        theirs = fingerprint(content_of(folder / name))
        if not (folder / name).exists() or theirs == ledger.get(name) != newest[name]:
            write_whole(folder / name, content)
            theirs = newest[name]
        if theirs == newest[name]:
            ledger[name] = theirs
        elif ledger.get(name) != newest[name] and name in owners:
            remedy = f"`coursekit reset {owners[name]}` gives you the new one, and keeps yours."
            notices.append(
                f"There is a newer {name}. Your copy has your work in it. {remedy}"
            )
    write_whole(folder / LEDGER, json.dumps(ledger, indent=1).encode())
    if notices:
        write_whole(folder / UPDATES, "\n\n".join(notices).encode())
    elif content_of(folder / UPDATES).startswith(b"There is a newer"):
        (folder / UPDATES).unlink()
    return notices


def reset(number: str, folder: Path) -> list[Path]:
    """Give a lesson and the files that it names afresh. Returns where the old ones now are."""
    lesson, kept = lesson_named(number), []
    if not folder.is_dir():
        raise CoursekitError(
            f"There are no lessons in {folder}. Name their folder with --dir."
        )
    if is_open(folder / lesson.name):
        raise CoursekitError(
            f"{lesson.name} is open in JupyterLab. Close its tab, then try again."
        )
    hand_out(folder)
    for name in files_of(lesson):
        if (copy := folder / name).read_bytes() != fresh(name):
            names = (copy.with_suffix(f".old-{n}{copy.suffix}") for n in count(1))
            kept.append(copy.rename(next(old for old in names if not old.exists())))
    hand_out(folder)
    return kept


def is_open(notebook: Path) -> bool:
    """Ask each JupyterLab on this folder. An open tab would save the old work over the new copy."""
    from jupyter_core.paths import jupyter_runtime_dir  # A browser lacks it.

    tabs = []
    for file in Path(jupyter_runtime_dir()).glob("jpserver-*.json"):
        with suppress(OSError, ValueError):  # that server has gone
            if (
                Path((server := json.loads(file.read_bytes()))["root_dir"])
                == notebook.parent
            ):
                url = f"{server['url']}api/sessions?token={server['token']}"
                tabs += json.load(build_opener(ProxyHandler({})).open(url, timeout=5))
    return any(
        tab["path"] == notebook.name and tab["kernel"]["connections"] for tab in tabs
    )


def files_of(lesson: Path) -> list[str]:
    metadata = json.loads(lesson.read_bytes())["metadata"]
    return [lesson.name, *metadata.get("coursekit", {}).get("files", [])]


def fresh(name: str) -> bytes:
    """A lesson goes out with no outputs, which would give away each "Predict"."""
    content = (NOTEBOOKS / name).read_bytes()
    if not name.endswith(".ipynb"):
        return content
    notebook = json.loads(content)
    for cell in notebook["cells"]:
        cell |= {"outputs": [], "execution_count": None} if "outputs" in cell else {}
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def fingerprint(content: bytes) -> str:
    """Of a notebook, only what a person types. Running one adds outputs and an empty last cell."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        cells = (cell for cell in json.loads(content)["cells"] if any(cell["source"]))
        own = [
            (c["cell_type"], "".join(c["source"]), c["metadata"].get("tags", []))
            for c in cells
        ]
        content = json.dumps(own).encode()
    return hashlib.sha256(content).hexdigest()


def read_ledger(content: bytes) -> dict[str, str]:
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        return {
            name: MIGRATED.get(mark, mark) for name, mark in json.loads(content).items()
        }
    return {}


def content_of(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""


def write_whole(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    (partial := file.with_name(f".{os.getpid()}.partial")).write_bytes(content)
    partial.replace(file)  # so that nobody ever finds half of it
