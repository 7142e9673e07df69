"""Give a learner their own copies of the lessons. Their work is never replaced."""

from pathlib import Path

from coursekit import advice
from coursekit.errors import CoursekitError
from coursekit.folder import originals
from coursekit.folder.files import content_of, write_whole
from coursekit.folder.ledger import fingerprint, read_ledger, write_ledger
from coursekit.folder.originals import NOTEBOOKS, PROJECT, lesson_files, lesson_named

__all__ = ["NOTEBOOKS", "PROJECT", "hand_out", "lesson_files", "lesson_named"]

UPDATES = "UPDATES.txt"
NOTICE = "There is a newer"


def hand_out(folder: Path) -> list[str]:
    """Copy what `folder` lacks, and refresh each copy that has no work in it.

    Gives a notice for each other copy that is outdated. They also go in UPDATES.txt.
    """
    if folder.resolve().is_relative_to(originals.NOTEBOOKS.resolve()):
        raise CoursekitError(
            f"{folder} is for the course's originals. Choose another with --dir."
        )

    names = originals.companions() + [lesson.name for lesson in lesson_files()]
    newest = {name: fingerprint(originals.fresh(name)) for name in names}
    # If the ledger is lost, assume that the course has not changed since.
    ledger = read_ledger(folder) or newest.copy()

    for name in names:
        copy = folder / name
        theirs = fingerprint(content_of(copy))
        is_untouched = theirs == ledger.get(name)
        if not copy.exists() or (is_untouched and theirs != newest[name]):
            write_whole(copy, originals.fresh(name))
            ledger[name] = newest[name]
        elif theirs == newest[name]:
            ledger[name] = newest[name]
    write_ledger(folder, ledger)

    owners = {
        name: lesson for lesson in lesson_files() for name in originals.files_of(lesson)
    }
    outdated = [name for name in owners if ledger.get(name) != newest[name]]
    notices = [notice_for(name, owners[name]) for name in outdated]
    write_updates(folder, notices)
    return notices


def notice_for(name: str, lesson: Path) -> str:
    command = advice.command(f"reset {originals.number_of(lesson)}")
    return (
        f"{NOTICE} {name}. Your copy has your work in it. "
        f"`{command}` gives you the new one, and keeps yours."
    )


def write_updates(folder: Path, notices: list[str]) -> None:
    """Put the notices in UPDATES.txt. With none left, delete it if we wrote it."""
    file = folder / UPDATES
    if notices:
        write_whole(file, "\n\n".join(notices).encode())
    elif content_of(file).startswith(NOTICE.encode()):
        file.unlink()
