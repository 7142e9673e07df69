"""Write a file so that nobody ever finds half of it."""

import os
from pathlib import Path


def write_whole(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{os.getpid()}.partial")
    partial.write_bytes(content)
    partial.replace(file)
