"""A learner's folder as one zip, to hand in or to go on with on another computer."""

import io
import json
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from coursekit.errors import CoursekitError
from coursekit.files import write_whole
from coursekit.folder.copies import LEDGER, content_of, fingerprint, read_ledger
from coursekit.folder.lessons import HIDDEN, visible_files
from coursekit.folder.progress import FILE

MAX_BYTES, MAX_FILES = 50_000_000, 5_000


def pack(folder: Path) -> bytes:
    """A zip of the work in `folder`, with no `.env` or other hidden file but the ledger."""
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name in [LEDGER, *visible_files(folder)]:
            if (folder / name).is_file() and not (folder / name).is_symlink() and is_work(name):
                archive.writestr(f"my-lessons/{name}", (folder / name).read_bytes())
    return content.getvalue()


def unpack(path: Path, folder: Path) -> list[Path]:
    """Add a zip's work to `folder`. Returns the files that went beside other work."""
    files = read_zip(path, is_work)
    homes = [name.rpartition("/")[0] for name in files if name.endswith((FILE, ".ipynb"))]
    if not homes:
        raise CoursekitError(f"There are no lessons in {path}.")
    home = min(homes, key=lambda name: (not name.endswith("my-lessons"), len(name)))
    inside = (name for name in files if PurePosixPath(name).is_relative_to(home))
    files = {name.removeprefix(f"{home}/"): files[name] for name in inside}
    if not all((folder / name).resolve().is_relative_to(folder.resolve()) for name in files):
        raise CoursekitError(f"{path} has a file that would land outside {folder}.")
    ours, theirs = read_ledger(content_of(folder / LEDGER)), read_ledger(files.pop(LEDGER, b""))
    beside = []
    for name, content in files.items():
        file, mark = folder / name, fingerprint(content)
        if name == FILE:
            lines = [*content_of(file).splitlines(), *content.splitlines()]
            write_whole(file, b"\n".join(dict.fromkeys(lines)))
        elif not file.exists() or fingerprint(content_of(file)) == ours.get(name):
            write_whole(file, content)
            ours |= {name: theirs[name]} if name in theirs else {}
        elif mark not in (theirs.get(name), fingerprint(content_of(file))):
            beside.append(file.with_stem(f"{file.stem}.from-zip-{mark[:6]}"))
            if not beside[-1].exists():
                write_whole(beside[-1], content)
    write_whole(folder / LEDGER, json.dumps(ours, indent=1).encode())
    return beside


def is_work(name: str) -> bool:
    hidden = any(part.startswith(HIDDEN) for part in name.removesuffix(LEDGER).split("/"))
    return not hidden and not name.endswith(("/", ".env", ".zip", "UPDATES.txt"))


def read_zip(path: Path, wanted: Callable[[str], object]) -> dict[str, bytes]:
    try:
        with ZipFile(path) as archive:
            files = [file for file in archive.infolist() if wanted(file.filename)]
            if len(files) > MAX_FILES or sum(file.file_size for file in files) > MAX_BYTES:
                raise ValueError("it holds over 50 MB or 5,000 files")
            if any(file.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for file in files):
                raise ValueError("its compression is unusual")  # and unpacks without bound
            return {file.filename: archive.open(file).read(file.file_size) for file in files}
    except Exception as error:  # a damaged or locked zip raises errors of many kinds
        raise CoursekitError(f"{path.name} cannot be unpacked: {error}.") from None
