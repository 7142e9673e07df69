"""Give a learner their own copies of the lessons. Their work is never replaced."""

from pathlib import Path

from coursekit.errors import CoursekitError
from coursekit.folder import originals
from coursekit.folder.files import content_of, write_whole
from coursekit.folder.ledger import Ledger, fingerprint, read_ledger, write_ledger
from coursekit.folder.originals import NOTEBOOKS, PROJECT, lesson_files, lesson_named
from coursekit.folder.outdated import how_to_update, outdated_files

__all__ = ["NOTEBOOKS", "PROJECT", "hand_out", "lesson_files", "lesson_named"]

UPDATES = "UPDATES.txt"
NOTICE = "There is a newer"


def hand_out(folder: Path) -> list[str]:
    """Copy what `folder` lacks, and refresh each copy that has no work in it.

    Gives a notice for each lesson that is still outdated. They also go in UPDATES.txt.
    """
    if folder.resolve().is_relative_to(originals.NOTEBOOKS.resolve()):
        raise CoursekitError(
            f"{folder} is for the course's originals. Choose another with --dir."
        )

    names = originals.companions() + originals.named_sources()
    names += [lesson.name for lesson in lesson_files()]
    ledger = read_ledger(folder)
    if not ledger.fingerprints:
        # It is new or lost. Assume that the course has not changed since.
        for name in names:
            ledger.note_newest(name)

    for name in names:
        refresh(name, folder, ledger)
    write_ledger(folder, ledger)

    notices = []
    for lesson in lesson_files():
        outdated = " and ".join(outdated_files(lesson, folder, ledger))
        if outdated:
            notices.append(f"{NOTICE} {outdated}.\n{how_to_update(lesson, folder)}")
    write_updates(folder, notices)
    return notices


def require_lessons(folder: Path) -> None:
    """Raise unless lessons were handed out there, so that a typo gets no copies."""
    if not any(folder.glob("[0-9][0-9]-*.ipynb")):
        raise CoursekitError(
            f"There are no lessons in {folder}. Name their folder with --dir."
        )


def refresh(name: str, folder: Path, ledger: Ledger) -> None:
    """Write today's version of a file, unless the learner's copy has work in it."""
    copy = folder / name
    original = originals.fresh(name)
    theirs = fingerprint(content_of(copy))

    if copy.exists() and theirs == fingerprint(original):
        ledger.note_newest(name)  # It stays, with the outputs of their last run.
    elif not copy.exists() or theirs == ledger.fingerprints.get(name):
        write_whole(copy, original)
        ledger.note_newest(name)


def write_updates(folder: Path, notices: list[str]) -> None:
    """Put the notices in UPDATES.txt. With none left, delete it if we wrote it."""
    file = folder / UPDATES
    if notices:
        write_whole(file, "\n\n".join(notices).encode())
    elif content_of(file).startswith(NOTICE.encode()):
        file.unlink()
