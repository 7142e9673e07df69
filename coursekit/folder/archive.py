"""A learner's folder as one zip, to hand in or to go on with on another computer."""

import io
import json
import re
from collections.abc import Callable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from coursekit.errors import CoursekitError
from coursekit.files import write_whole
from coursekit.folder.copies import LEDGER, content_of, fingerprint, read_ledger
from coursekit.folder.lessons import HIDDEN, visible_files
from coursekit.folder.progress import FILE

MAX_BYTES, MAX_FILES = 50_000_000, 5_000
TOP = "my-lessons/"
LESSONS_FOLDER = re.compile(r".*my-lessons/|(.*/)?(?=\d\d-[^/]*\.ipynb$|progress\.jsonl$)")


def pack(folder: Path) -> bytes:
    """A zip of the work in `folder`, with no `.env` or other hidden file but the ledger."""
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name in [LEDGER, *visible_files(folder)]:
            if (folder / name).is_file() and not (folder / name).is_symlink() and is_work(name):
                archive.writestr(TOP + name, (folder / name).read_bytes())
    return content.getvalue()


def unpack(path: Path, folder: Path) -> list[Path]:
    """Add a zip's work to `folder`. Returns the files that went beside other work."""
    files = work_in(path)
    if not all((folder / name).resolve().is_relative_to(folder.resolve()) for name in files):
        raise CoursekitError(f"{path} has a file that would land outside {folder}.")
    checks = content_of(folder / FILE).splitlines() + files.pop(FILE, b"").splitlines()
    if checks:
        write_whole(folder / FILE, b"\n".join(dict.fromkeys(checks)))  # each line once
    ledger = read_ledger(content_of(folder / LEDGER))
    handed_out_there, beside = read_ledger(files.pop(LEDGER, b"")), []
    for name, content in files.items():
        file = folder / name
        here, there = fingerprint(content_of(file)), fingerprint(content)
        if not file.exists() or here == ledger.get(name):  # no work here, so the zip's copy wins
            write_whole(file, content)
            if name in handed_out_there:
                ledger[name] = handed_out_there[name]
        elif there not in (here, handed_out_there.get(name)):  # other work there, so keep both
            beside.append(second := file.with_stem(f"{file.stem}.from-zip-{there[:6]}"))
            if not second.exists():
                write_whole(second, content)
    write_whole(folder / LEDGER, json.dumps(ledger, indent=1).encode())
    return beside


def work_in(path: Path) -> dict[str, bytes]:
    """People zip the whole course, their folder under any name, or only what is in it."""
    files = read_zip(path, lambda name: TOP in name and is_work(name)) or read_zip(path, is_work)
    folders = sorted(match[0] for match in map(LESSONS_FOLDER.match, files) if match)
    if not folders or not folders[-1].startswith(top := folders[0]):
        raise CoursekitError(f"{path} must hold exactly one folder of lessons.")
    return {name.removeprefix(top): files[name] for name in files if name.startswith(top)}


def is_work(name: str) -> bool:
    hidden = any(part.startswith(HIDDEN) for part in name.removesuffix(LEDGER).split("/"))
    return not hidden and not name.endswith(("/", ".env", ".zip", "UPDATES.txt"))


def read_zip(path: Path, wanted: Callable[[str], object]) -> dict[str, bytes]:
    try:
        with ZipFile(path) as archive:
            for file in archive.infolist():
                file.filename = file.filename.replace("\\", "/")  # as Windows PowerShell writes it
            files = [file for file in archive.infolist() if wanted(file.filename)]
            if len(files) > MAX_FILES or sum(file.file_size for file in files) > MAX_BYTES:
                raise ValueError("it holds over 50 MB or 5,000 files")
            if any(file.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for file in files):
                raise ValueError("its compression is unusual")  # and unpacks without bound
            return {file.filename: archive.open(file).read(file.file_size) for file in files}
    except Exception as error:  # a damaged or locked zip raises errors of many kinds
        raise CoursekitError(f"{path.name} cannot be unpacked: {error}.") from None
