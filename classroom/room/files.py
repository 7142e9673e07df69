"""Write so that what the room has accepted outlasts a crash or a cut in the power."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from classroom.room.refusals import first_fault
from coursekit.errors import CoursekitError

Record = TypeVar("Record", bound=BaseModel)


def write_to_disk(file: Path, text: str, mode: str) -> None:
    with file.open(mode, encoding="utf-8") as opened:
        opened.write(text)
        opened.flush()
        os.fsync(opened.fileno())


def save(file: Path, record: BaseModel) -> None:
    """Write beside the file and then swap, so that nobody ever finds half of it."""
    partial = file.with_name(f".{file.name}.partial")
    write_to_disk(partial, record.model_dump_json(indent=1), "w")
    partial.replace(file)


def load(file: Path, shape: type[Record], *, if_deleted: str) -> Record:
    """Give the file's record, or raise and say what deleting the file would do."""
    try:
        return shape.model_validate_json(file.read_bytes().removeprefix(BOM_UTF8))
    except ValidationError as error:
        raise CoursekitError(
            f"{file} is damaged. {first_fault(error)} Mend it and save it as UTF-8, "
            f"or delete it. {if_deleted}"
        ) from None


def append_lines(file: Path, records: Sequence[BaseModel]) -> None:
    # The break comes first, so that a torn line cannot spoil the next.
    text = "".join(f"\n{record.model_dump_json()}" for record in records)
    if text:
        write_to_disk(file, text, "a")


def read_lines(file: Path, shape: type[Record]) -> Iterator[Record]:
    """Give each whole line. A torn one was never accepted, so it will come again."""
    if not file.exists():
        return

    for line in file.read_bytes().removeprefix(BOM_UTF8).splitlines():
        with suppress(ValidationError):
            yield shape.model_validate_json(line)
