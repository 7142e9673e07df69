"""Read a folder of documents, and account for every file in it."""

import re
from collections.abc import Container, Iterator
from itertools import islice
from pathlib import Path

from coursekit.course.documents.formats import Document, Unreadable, read_document
from coursekit.errors import CoursekitError
from coursekit.support.text import printable

MOST_FILES = 2000
NO_PERMISSION = "You may not open it, or another program has locked it."


class FolderError(CoursekitError, ValueError):
    """A folder has nothing to read, or far too much."""


def read_pages(folder: str | Path) -> dict[str, str]:
    """Give a dict from a name for each document to its text, as Markdown.

    A name is one word, and no two are the same. It prints which files it read, and
    why it left out each of the others.
    """
    folder = Path(folder).expanduser().resolve()
    pages: dict[str, str] = {}
    read = []
    notes = []
    files = list_files(folder)
    for file in files:
        try:
            document = read_entry(folder / file)
        except Unreadable as cause:
            notes.append(f"Left out {file}: {cause}")
            continue
        except PermissionError:
            notes.append(f"Left out {file}: {NO_PERMISSION}")
            continue

        pages[unused_name(file, pages)] = document.markdown
        read.append(file)
        if document.missing:
            notes.append(f"Read only part of {file}: {document.missing}")

    summary = f"Read {len(read)} of {len(files)} files"
    print(printable(f"{summary}: {', '.join(read)}" if read else f"{summary}."))
    for note in notes:
        print(printable(note))

    if not pages:
        raise FolderError(f"Found no text in {folder}. Is that the right folder?")
    return pages


def list_files(folder: Path) -> list[str]:
    """Give the paths inside a folder, in the same order on every system."""
    if folder.is_file():
        raise FolderError(f"{folder} is a file. Give the folder that it is in.")
    if not folder.is_dir():
        raise FolderError(f"There is no folder {folder}. Check its path.")

    files = list(islice(walk(folder), MOST_FILES + 1))
    if len(files) > MOST_FILES:
        advice = "Choose a smaller folder."
        raise FolderError(f"{folder} has more than {MOST_FILES:,} files. {advice}")
    return sorted(file.relative_to(folder).as_posix() for file in files)


def walk(folder: Path) -> Iterator[Path]:
    """Give each file at any depth, and each folder that is not looked into."""
    try:
        entries = set(folder.iterdir())
        subfolders = set(filter(is_plain_folder, entries))
    except OSError:
        yield folder
        return

    yield from entries - subfolders
    for subfolder in subfolders:
        yield from walk(subfolder)


def is_plain_folder(path: Path) -> bool:
    return not path.name.startswith(".") and not path.is_symlink() and path.is_dir()


def read_entry(path: Path) -> Document:
    """Read one thing that `walk` gave, or raise `Unreadable`."""
    if path.name.startswith("."):  # Editors keep old copies in such places.
        raise Unreadable("It is hidden.")
    if path.name.startswith("~$"):
        raise Unreadable("It is the lock file of a document that is open in Word.")
    if path.is_dir() and path.is_symlink():
        raise Unreadable("It is a link to another folder.")
    if path.is_dir():
        raise Unreadable(NO_PERMISSION)
    if not path.is_file():
        raise Unreadable("It is a broken link, or not an ordinary file.")
    return read_document(path)


def unused_name(file: str, taken: Container[str]) -> str:
    """Give "fees" for fees.md and "fees-pdf" for fees.pdf, with a number if taken."""
    file = re.sub(r"\.(md|markdown)$", "", file, flags=re.IGNORECASE)
    word = re.sub(r"[^\w/]+", "-", file).strip("-") or "page"

    name = word
    number = 1
    while name in taken:
        number += 1
        name = f"{word}-{number}"
    return name
