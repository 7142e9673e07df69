"""Runs in the browser as each kernel starts, and fits the course to it."""

import base64
import json
import os
import sys
import tempfile
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import Markdown, display

from coursekit.connection.room import seat as seats
from coursekit.connection.room.seat import Event, Keeper, Seat
from coursekit.folder.files import visible_files

DRIVE = Path("/drive")  # the files that JupyterLite keeps in the browser
LESSONS = DRIVE / "my-lessons"
MARK = "needs_computer"  # in a cell's metadata, with the reason
NOT_KEPT = (
    "[This page cannot keep a key, or files that your code writes. "
    "They last until this notebook restarts.]"
)


def start() -> None:
    os.environ["COURSEKIT_ENV_FILE"] = str(DRIVE / ".env")
    os.environ["COURSEKIT_LESSONS"] = str(LESSONS)

    # The openai package limits its connections, which a browser manages for itself.
    warnings.filterwarnings("ignore", "The following transport option")
    # A soft lock is enough where there is no other process.
    warnings.filterwarnings("ignore", "only soft file lock")

    shell: Any = get_ipython()
    shell.Completer.use_jedi = False
    shell.excepthook = tell_pyodide
    sys.excepthook = tell_pyodide
    shell.input_transformers_cleanup.append(unless_marked)

    # With no service worker, the kernel has only its own memory.
    files = None
    if not DRIVE.exists():
        from coursekit.folder.lessons import hand_out

        hand_out(LESSONS)
        os.chdir(LESSONS)
        files = LooseFiles(DRIVE)
        shell.events.register("post_run_cell", files.after_cell)
    listen_to_page(files)


def post(kind: str, **fields: object) -> None:
    """Send a message to the page. The other end is in lab/messages.js."""
    worker = import_module("js")
    message = worker.Object.new()
    message.course = json.dumps({"kind": kind, **fields})
    worker.postMessage(message)


def listen_to_page(files: "LooseFiles | None") -> None:
    """Listen to the page, and ask it for what it keeps."""
    keeper = InPage()
    seats.page = keeper

    def hear(event: Any) -> None:
        message = json.loads(getattr(event.data, "course", "{}"))
        if message.get("kind") == "seat":
            keeper.address = message["address"]
            keeper.copy = Seat(**message["seat"]) if message["seat"] else None
        if message.get("kind") == "file" and files:
            files.take(message["file"])

    listener = import_module("pyodide.ffi").create_proxy(hear)
    import_module("js").addEventListener("message", listener)
    post("hello")


class InPage(Keeper):
    """Has the page keep the seat and send the events, since it outlasts a kernel."""

    def __init__(self) -> None:
        self.address = ""  # the site's, and so that of the only room in reach
        self.copy: Seat | None = None

    def seat(self) -> Seat | None:
        return self.copy

    def replace(self, old: Seat | None, new: Seat | None) -> bool:
        if self.copy != old:
            return False
        self.copy = new

        # Only what differs, as another tab may have changed the rest.
        changes = None
        if new:
            before = asdict(old).items() if old else ()
            changes = dict(pair for pair in asdict(new).items() if pair not in before)

        # A seat that is void goes at once, and this kernel tells the learner.
        if new and new.is_removed:
            changes = None
        post("seat", token=old.token if old else None, changes=changes)
        return True

    def send(self, seat: Seat, event: Event) -> None:
        post("event", token=seat.token, event=event)

    def can_reach(self, address: str) -> bool:
        return address == self.address


class LooseFiles:
    """The files of a kernel that has only its own memory. See lab/sharing.js."""

    def __init__(self, drive: Path) -> None:
        from coursekit.folder.progress import FILE

        self.drive = drive
        self.progress = drive / "my-lessons" / FILE
        self.kept_checks: set[str] = set()
        self.known = self.written()
        self.has_warned = False

    def take(self, file: dict[str, Any]) -> None:
        """Write a file that the page has sent."""
        path = self.drive / file["path"]
        content = content_of(file)
        if path == self.progress:
            self.add_checks(content.decode(errors="replace").splitlines())
            return

        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        self.known.add((path, path.stat().st_mtime))

    def add_checks(self, lines: list[str]) -> None:
        """Add the checks of other notebooks, and of earlier visits."""
        new = [line for line in lines if line and line not in self.kept_checks]
        self.kept_checks.update(new)
        with self.progress.open("a", encoding="utf-8") as file:
            file.writelines(f"\n{line}" for line in new)

    def after_cell(self, _result: object) -> None:
        """Have the page keep new checks, and warn once of what it cannot keep."""
        if self.progress.is_file():
            lines = self.progress.read_text("utf-8", errors="replace").splitlines()
            new = [line for line in lines if line and line not in self.kept_checks]
            self.kept_checks.update(new)
            if new:
                post("checks", lines=new)

        if not self.has_warned and self.written() - self.known:
            self.has_warned = True
            print(NOT_KEPT)

    def written(self) -> set[tuple[Path, float]]:
        """Give each file but the progress, with the time of its last change."""
        paths = [self.drive / name for name in [".env", *visible_files(self.drive)]]
        present = [path for path in paths if path.exists() and path != self.progress]
        return {(path, path.stat().st_mtime) for path in present}


def tell_pyodide(_kind: object, error: BaseException, _trace: object) -> None:
    """Print an error for Pyodide, which calls this hook to word a failed request.

    IPython's own hook would fail the cell, even when its code catches the error.
    """
    traceback.print_exception(error, file=sys.__stderr__)


def running_cell() -> dict[str, Any]:
    """Give the cell's metadata and id, which Jupyter sends along with its code."""
    shell: Any = get_ipython()
    return dict(shell.kernel.get_parent().get("metadata", {}))


def unless_marked(lines: list[str]) -> list[str]:
    """Give a cell's code, or a stand-in if it cannot run in a browser.

    The notebook stays as it is, so the cell runs when the work moves to a computer.
    """
    if MARK not in running_cell():
        return lines
    return [f"__import__({__name__!r}).show_stored({''.join(lines)!r})\n"]


def show_stored(source: str) -> None:
    cell = running_cell()
    outputs = stored_outputs(cell["cellId"], source)
    line = f"This cell cannot run in a browser, because {cell[MARK]}."
    if outputs:
        line += " This is its stored output:"
    display(Markdown(f"*{line}*"))

    for output in outputs:
        if output["output_type"] == "stream":
            print("".join(output["text"]), end="")
        else:
            data = {kind: "".join(text) for kind, text in output["data"].items()}
            display(data, raw=True)


def stored_outputs(cell_id: str, source: str) -> list[dict[str, Any]]:
    """Give a cell's outputs in the course's own lesson. A changed cell has none."""
    from coursekit.folder.originals import lesson_files

    for lesson in lesson_files():
        for cell in json.loads(lesson.read_bytes())["cells"]:
            is_same = "".join(cell["source"]).strip() == source.strip()
            if is_same and cell["id"] == cell_id:
                return list(cell["outputs"])
    return []


@contextmanager
def learners_folder(files: list[dict[str, Any]]) -> Iterator[Path]:
    """Give a copy of `my-lessons`. The page sends it: a kernel may not see it."""
    with tempfile.TemporaryDirectory() as scratch:
        for file in files:
            path = Path(scratch, file["path"])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content_of(file))
        yield Path(scratch, LESSONS.name)


def print_refreshed(files_as_json: str) -> None:
    """Print what `hand_out` would change, and which files it leaves outdated."""
    from coursekit.folder.ledger import read_ledger
    from coursekit.folder.lessons import hand_out, lesson_files
    from coursekit.folder.outdated import outdated_files

    with learners_folder(json.loads(files_as_json)) as folder:
        before = snapshot(folder)
        hand_out(folder)

        ledger = read_ledger(folder)
        outdated = []
        for lesson in lesson_files():
            outdated += outdated_files(lesson, folder, ledger)
        print(json.dumps({"changes": changes_to(folder, before), "lines": outdated}))


def print_updated(files_as_json: str) -> None:
    """Print what `coursekit update` would change, and what it would say."""
    from coursekit.folder.lessons import lesson_files
    from coursekit.folder.update import update

    with learners_folder(json.loads(files_as_json)) as folder:
        before = snapshot(folder)
        lines: list[str] = []
        update(lesson_files(), folder, say=lines.append)
        print(json.dumps({"changes": changes_to(folder, before), "lines": lines}))


def snapshot(folder: Path) -> dict[str, bytes]:
    files = [file for file in folder.rglob("*") if file.is_file()]
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def changes_to(folder: Path, before: dict[str, bytes]) -> list[tuple[str, str | None]]:
    """Give each changed file's name and new text, which is None if it was deleted.

    They come in the order that loses nothing if the page is closed half way: the old
    copies, then other files, which may take answers from a notebook, then the
    notebooks, and the ledger last.
    """
    from coursekit.folder.ledger import LEDGER

    after = snapshot(folder)
    names = [name for name in before | after if before.get(name) != after.get(name)]
    names.sort(key=lambda name: (name == LEDGER, name in before, ".ipynb" in name))
    return [(name, after[name].decode() if name in after else None) for name in names]


def content_of(file: dict[str, Any]) -> bytes:
    if file["format"] == "base64":
        return base64.b64decode(file["content"])
    if file["format"] == "json":
        return json.dumps(file["content"], indent=1, ensure_ascii=False).encode()
    return str(file["content"]).encode()
