"""`coursekit reset`: start a lesson again, and keep the old copy."""

from pathlib import Path

from coursekit.folder import originals
from coursekit.folder.files import content_of, name_for_old, visible_files
from coursekit.folder.lessons import hand_out
from coursekit.folder.tabs import refuse_if_open


def reset(lesson: Path, folder: Path) -> list[Path]:
    """Give a lesson and its own files afresh. Gives the names of the old copies."""
    refuse_if_open(folder / lesson.name)
    hand_out(folder)

    kept = []
    for name in originals.parts_of(lesson):
        if not is_fresh(folder, name):
            copy = folder / name
            kept.append(copy.rename(name_for_old(copy)))

    hand_out(folder)
    return kept


def is_fresh(folder: Path, name: str) -> bool:
    """Say whether a file, or a whole folder of them, is just as it is handed out."""
    original = originals.NOTEBOOKS / name
    if original.is_file():
        return content_of(folder / name) == originals.fresh(name)

    # A lesson reads all that is in its folder, so an added file is a change too.
    inside = visible_files(original)
    if visible_files(folder / name) != inside:
        return False
    return all(is_fresh(folder, f"{name}/{file}") for file in inside)
