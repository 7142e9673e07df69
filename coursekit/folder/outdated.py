"""Tell whether a learner's copy is outdated, and say how to update it."""

import os
import sys
from collections import Counter
from pathlib import Path

from coursekit import advice
from coursekit.folder.cells import Trace, digest, traces_of
from coursekit.folder.files import content_of
from coursekit.folder.ledger import DAMAGE, Ledger, fingerprint, read_ledger
from coursekit.folder.originals import (
    DEFAULT_FOLDER,
    files_of,
    fresh,
    lesson_files,
    number_of,
)

IN_BROWSER = sys.platform == "emscripten"


def outdated_files(lesson: Path, folder: Path, ledger: Ledger) -> list[str]:
    """Give those of a lesson's files, its notebook too, that have a newer version."""
    return [name for name in files_of(lesson) if is_outdated(name, folder, ledger)]


def is_outdated(name: str, folder: Path, ledger: Ledger) -> bool:
    copy = content_of(folder / name)
    newest = fingerprint(fresh(name))
    if not (folder / name).exists() or fingerprint(copy) == newest:
        return False
    if ledger.fingerprints and ledger.fingerprints.get(name) != newest:
        return True

    # The ledger may be lost, or an old copy may have been saved over the new one.
    if not name.endswith(".ipynb"):
        return False
    try:
        return bool(traces_of(name, copy) & old_traces(name, ledger))
    except DAMAGE:
        return False


def old_traces(name: str, ledger: Ledger) -> set[Trace]:
    """Give the traces of cells that an earlier version had, and today's has not."""
    todays = {trace.digest for trace in traces_of(name, fresh(name))}
    return {trace for trace in ledger.all_traces(name) if trace.digest not in todays}


def command_for(arguments: str, folder: Path) -> str:
    """Give a command such as `coursekit update 03`, with --dir if it needs that."""
    default = Path(os.environ.get("COURSEKIT_LESSONS") or DEFAULT_FOLDER)
    if folder.resolve() != default.resolve():
        arguments += f' --dir "{folder.resolve()}"'
    return advice.command(arguments)


def how_to_update(lesson: Path, folder: Path) -> str:
    if IN_BROWSER:
        step = "Choose File ▸ Update My Lessons."
    else:
        command = command_for(f"update {number_of(lesson)}", folder)
        step = f"Close the lesson's tab, and run `{command}` in a terminal."
    return f"{step} You get the new lesson with your answers, and keep the old copy."


def how_to_reset(lesson: Path, folder: Path) -> str:
    if IN_BROWSER:
        return "To start from the new one, close yours and rename it in the file list."
    command = command_for(f"reset {number_of(lesson)}", folder)
    return f"To start the lesson again with new files, run `{command}`."


def explain_missing_recording() -> str:
    """Say what to do if the lesson that is running is outdated. Otherwise give ""."""
    try:
        return explain_in(Path.cwd())
    except OSError:  # A folder that cannot be read must not hide the real error.
        return ""


def explain_in(folder: Path) -> str:
    ledger = read_ledger(folder)
    ran = digests_of_cells_run()
    lesson = running_lesson(ran, ledger)
    if lesson is None:
        return ""

    number = number_of(lesson)
    how = how_to_update(lesson, folder)
    if outdated_files(lesson, folder, ledger):
        return f"Your copy of lesson {number} is outdated. {how}"
    if not runs_old_cells(lesson, ran, ledger):
        return ""

    # The folder's own copy is new, so this is the kept one, or a tab from before.
    # But in a browser, a kernel may see a fresh folder in place of the learner's.
    older = f"This is an older copy of lesson {number}. Open {lesson.name} again."
    return f"{older} If that is old too: {how}" if IN_BROWSER else older


def digests_of_cells_run() -> list[str]:
    """Give the digest of each cell that this notebook has run. A script has none."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    if shell is None:
        return []
    return [digest(source) for source in shell.history_manager.input_hist_raw]


def runs_old_cells(lesson: Path, ran: list[str], ledger: Ledger) -> bool:
    """Go by the last cell that shows a version, since a kernel outlasts an update."""
    old = old_traces(lesson.name, ledger)
    changed_ids = {trace.id for trace in old}
    is_old = {trace.digest: True for trace in old}
    for trace in traces_of(lesson.name, fresh(lesson.name)):
        if trace.id in changed_ids:
            is_old[trace.digest] = False

    for cell in reversed(ran):
        if cell in is_old:
            return is_old[cell]
    return False


def running_lesson(ran: list[str], ledger: Ledger) -> Path | None:
    """Find the lesson by the cells that have run, as a kernel has no file's name."""
    matches: Counter[Path] = Counter()
    for lesson in lesson_files():
        if Path(sys.argv[0]).name in files_of(lesson):  # such as `python web_app.py`
            return lesson
        digests = {trace.digest for trace in ledger.all_traces(lesson.name)}
        matches[lesson] = len(digests.intersection(ran))

    (best, most), *others = matches.most_common(2)
    second_most = others[0][1] if others else 0  # A site may have just one lesson.
    return best if most > second_most else None
