"""Runs in the browser as each kernel starts, and fits the course to it."""

import base64
import json
import os
import shutil
import sys
import tempfile
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import Markdown, display

DRIVE = Path("/drive")  # the files that JupyterLite keeps in the browser
LESSONS = DRIVE / "my-lessons"
MARK = "needs_computer"  # in a cell's metadata, with the reason
COMPUTERS_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def start() -> None:
    os.environ["COURSEKIT_ENV_FILE"] = str(DRIVE / ".env")
    os.environ["COURSEKIT_LESSONS"] = str(LESSONS)
    # The openai package sets a limit on connections, which a browser manages for itself.
    warnings.filterwarnings("ignore", "The following transport option")
    warnings.filterwarnings(
        "ignore", "only soft file lock"
    )  # enough, with no other process
    shell: Any = get_ipython()
    shell.Completer.use_jedi = False
    shell.excepthook = sys.excepthook = tell_pyodide
    shell.input_transformers_cleanup.append(unless_marked)
    if not DRIVE.exists():  # with no service worker the kernel has only its own memory
        from coursekit.folder.lessons import hand_out

        hand_out(LESSONS)
        os.chdir(LESSONS)
        shell.events.register("pre_run_cell", warn_once)


def tell_pyodide(_kind: object, error: BaseException, _trace: object) -> None:
    """Pyodide calls the hook to word a failed request. IPython's own hook would fail the cell,
    even when the lesson's code catches the error."""
    traceback.print_exception(error, file=sys.__stderr__)


def warn_once(_cell: object) -> None:
    shell: Any = get_ipython()
    shell.events.unregister("pre_run_cell", warn_once)
    print(
        "Passed exercises, a key and new files will last only until this notebook restarts."
    )


def running_cell() -> dict[str, Any]:
    """Jupyter sends a cell's metadata and id along with its code."""
    shell: Any = get_ipython()
    return dict(shell.kernel.get_parent().get("metadata", {}))


def unless_marked(lines: list[str]) -> list[str]:
    """The notebook itself stays as it is, so the cell runs when the work moves to a computer."""
    if MARK not in running_cell():
        return lines
    return [f"__import__({__name__!r}).show_stored({''.join(lines)!r})\n"]


def show_stored(source: str) -> None:
    cell = running_cell()
    outputs = next(stored_outputs(cell["cellId"], source), [])
    line = f"This cell cannot run in a browser, because {cell[MARK]}."
    display(Markdown(f"*{line}{' This is its stored output:' if outputs else ''}*"))
    for output in outputs:
        if output["output_type"] == "stream":
            print("".join(output["text"]), end="")
        else:
            display(
                {kind: "".join(text) for kind, text in output["data"].items()}, raw=True
            )


def stored_outputs(cell_id: str, source: str) -> Iterator[list[dict[str, Any]]]:
    """A cell that the learner has changed has none."""
    from coursekit.folder.lessons import lesson_files

    for lesson in lesson_files():
        for cell in json.loads(lesson.read_bytes())["cells"]:
            if (
                cell["id"] == cell_id
                and "".join(cell["source"]).strip() == source.strip()
            ):
                yield cell["outputs"]


@contextmanager
def learners_folder(files_as_json: str) -> Iterator[Path]:
    """A copy of `my-lessons`. The page sends the files, as a kernel cannot always see them."""
    with tempfile.TemporaryDirectory() as scratch:
        for file in json.loads(files_as_json):
            path = Path(scratch, file["path"])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content_of(file))
        yield Path(scratch, LESSONS.name)


def print_zip(files_as_json: str) -> None:
    """For the download button. The zip has no `.env`, nor any hidden file but the ledger."""
    from coursekit.folder.lessons import LEDGER

    def is_private(file: dict[str, Any]) -> bool:
        hidden = any(
            part.startswith(".") and part != LEDGER for part in Path(file["path"]).parts
        )
        return hidden or file["path"].endswith((".env", ".zip"))

    work = [file for file in json.loads(files_as_json) if not is_private(file)]
    with learners_folder(json.dumps(work)) as folder:
        archive = shutil.make_archive(str(folder), "zip", folder.parent, folder.name)
        print(base64.b64encode(Path(archive).read_bytes()).decode())


def print_updates(files_as_json: str) -> None:
    """What `hand_out` would replace, as each file's name and new text. The ledger comes last."""
    from coursekit.folder.lessons import LEDGER, hand_out

    with learners_folder(files_as_json) as folder:
        before = {
            file: file.read_bytes() for file in folder.rglob("*") if file.is_file()
        }
        hand_out(folder)
        changed = [
            file for file, content in before.items() if file.read_bytes() != content
        ]
        changed.sort(key=lambda file: file.name == LEDGER)
        print(
            json.dumps(
                {str(file.relative_to(folder)): file.read_text() for file in changed}
            )
        )


def content_of(file: dict[str, Any]) -> bytes:
    if file["format"] == "base64":
        return base64.b64decode(file["content"])
    if file["format"] == "json":
        if file["type"] == "notebook":
            file["content"]["metadata"]["kernelspec"] = COMPUTERS_KERNEL
        return json.dumps(file["content"], indent=1, ensure_ascii=False).encode()
    return str(file["content"]).encode()
