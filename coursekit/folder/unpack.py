"""List what is in a folder or a zip, and read the progress files among it.

A zip counts as a folder. Nothing is written to disk, and nobody's code is run.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from coursekit.folder.files import HIDDEN
from coursekit.folder.progress import MAX_BYTES, Progress, parse, read_file

# Browsers and mail programs rename files: progress (1).jsonl, progress.jsonl.txt.
PROGRESS_FILE = re.compile(r"(?i).*(\.jsonl|(progress.*|\.jsonl)\.(json|txt))")
# Beside the other hand-ins, a progress file may also be called ann.json or ann.txt.
LOOSE_FILE = re.compile(r"(?i).*\.(json|txt)")

MAX_DEPTH = 3  # a class's zip, a learner's zip in that, and one more in theirs
MAX_FOLDERS = 50
PASSWORD_FLAG = 0x1
UTF8_FLAG = 0x800

Parts = tuple[str, ...]  # a path that may lead into a zip


@dataclass
class Item:
    """A file or a folder."""

    parts: Parts
    is_folder: bool = False
    progress: Progress | None = None  # It is a progress file, or could hide one.


@dataclass
class Allowance:
    """What may still be unpacked from one zip, with all the zips inside it."""

    files: int = 5_000
    progress_bytes: int = 50_000_000
    zip_bytes: int = 500_000_000

    def spend(self, name: str, size: int) -> None:
        self.files -= 1
        if is_zip(name):
            self.zip_bytes -= size
        else:
            self.progress_bytes -= size

        if min(self.files, self.progress_bytes, self.zip_bytes) < 0:
            raise TooLarge(
                "The zip holds over 5,000 progress files and zips, 50 MB of progress "
                "files or 500 MB of zips. Unpack it first."
            )


class TooLarge(Exception):
    """The allowance is spent, so the whole zip is refused."""


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def is_skipped(name: str) -> bool:
    """The course's `tests` folder holds samples of progress, which are nobody's."""
    return name.startswith(HIDDEN) or name == "tests"


def is_wanted(parts: Parts) -> bool:
    """Say whether a file is worth opening."""
    name = parts[-1]
    is_loose = len(parts) == 1 and LOOSE_FILE.fullmatch(name)
    return bool(is_zip(name) or PROGRESS_FILE.fullmatch(name) or is_loose)


def items_in(path: Path) -> list[Item]:
    """Give all that is in a folder, a zip or a file, with paths that start there."""
    if not path.is_dir():
        return read_path(path, ())

    items = []

    def note_failure(error: OSError) -> None:
        items.append(unreadable(Path(error.filename).relative_to(path).parts, error))

    for root, folders, files in os.walk(path, onerror=note_failure):
        folders[:] = sorted(name for name in folders if not is_skipped(name))
        above = Path(root).relative_to(path).parts
        items += [Item((*above, name), is_folder=True) for name in folders]
        for name in sorted(name for name in files if not is_skipped(name)):
            if is_wanted((*above, name)):
                items += read_path(Path(root, name), (*above, name))
            else:
                items.append(Item((*above, name)))
    return items


def read_path(file: Path, parts: Parts) -> list[Item]:
    try:
        if is_zip(file.name) and file.is_file():
            return read_zip(file, parts, Allowance(), depth=1)
        return [progress_item(parts, file.name, read_file(file))]
    except Exception as error:  # A damaged or locked zip raises errors of many kinds.
        return [unreadable(parts, error)]


def read_zip(
    file: Path | BytesIO, parts: Parts, allowance: Allowance, depth: int
) -> list[Item]:
    """Give a zip's items. A file that cannot be read costs only that file."""
    items = [Item(parts, is_folder=True)]
    with ZipFile(file) as archive:
        for member in archive.infolist():
            inside = parts_of(member)
            if not inside or any(is_skipped(name) for name in inside):
                continue

            if len(inside) > MAX_FOLDERS:
                raise ValueError(f"Its folders are nested over {MAX_FOLDERS} deep.")

            whole = parts + inside
            is_folder = member.filename.endswith(("/", "\\"))
            if is_folder or not is_wanted(whole):
                items.append(Item(whole, is_folder))
                continue

            try:
                items += read_member(archive, member, whole, allowance, depth)
            except TooLarge:
                raise
            except Exception as error:
                items.append(unreadable(whole, error))
    return items


def read_member(
    archive: ZipFile, member: ZipInfo, parts: Parts, allowance: Allowance, depth: int
) -> list[Item]:
    name = parts[-1]
    if member.flag_bits & PASSWORD_FLAG:
        raise ValueError("The zip has a password. Unpack it first.")
    # Python unpacks the other kinds with no bound, whatever size the zip claims.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ValueError("The zip's compression is unusual. Unpack it first.")
    if is_zip(name) and depth == MAX_DEPTH:
        raise ValueError(f"It lies inside {MAX_DEPTH} zips. Unpack the outer one.")
    if not is_zip(name) and member.file_size > MAX_BYTES:
        raise ValueError(f"{name} is over 5 MB.")

    allowance.spend(name, member.file_size)
    with archive.open(member) as packed:
        content = packed.read(member.file_size)

    if is_zip(name):
        return read_zip(BytesIO(content), parts, allowance, depth + 1)
    return [progress_item(parts, name, content)]


def parts_of(member: ZipInfo) -> Parts:
    """Give a member's path, whichever program packed it."""
    name = member.filename
    if not member.flag_bits & UTF8_FLAG:
        # macOS writes UTF-8 without saying so, and Python then reads code page 437.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()

    # Windows PowerShell writes backslashes, and tar starts each name with "./".
    parts = re.split(r"[/\\]", name)
    return tuple(part for part in parts if part not in ("", ".", ".."))


def progress_item(parts: Parts, name: str, content: bytes) -> Item:
    """A file with no check in it is some other log, unless its name says otherwise."""
    progress = parse(content)
    if progress.last_active or "progress" in name.lower():
        return Item(parts, progress=progress)
    return Item(parts)


def unreadable(parts: Parts, error: Exception) -> Item:
    return Item(parts, progress=Progress(fault=f"It cannot be read. {error}"))
