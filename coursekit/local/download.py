"""Fetch a file from the Hugging Face hub, going on where an earlier try stopped."""

import hashlib
import shutil
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from tqdm import tqdm

from coursekit.errors import CoursekitError


def download(
    repository: str, name: str, folder: Path, revision: str | None = None
) -> Path:
    """Fetch one of a repository's files into `folder`, and give its path.

    The hub's own `hf_hub_download` throws an unfinished file away.
    """
    url = hub.hf_hub_url(repository, name, revision=revision)
    remote = hub.get_hf_file_metadata(url, timeout=30)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / Path(name).name

    with path.open("ab") as file:
        need_space(folder, (remote.size or 0) - file.tell())
        http_get(
            url,
            file,
            headers=build_hf_headers(),
            resume_size=file.tell(),
            expected_size=remote.size,
            tqdm_class=tqdm,  # The hub's own bar hides outside a terminal.
        )

    if is_damaged(path, remote.etag or ""):
        path.unlink()
        raise CoursekitError(
            f"{name} was damaged on its way here. Run the install again."
        )
    return path


def is_damaged(path: Path, etag: str) -> bool:
    """Compare a file with its ETag, which for a large file is its SHA-256."""
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return len(etag) == len(sha256) and etag != sha256


def need_space(folder: Path, size: float) -> None:
    """Refuse to go on unless the disk that holds `folder` has `size` bytes free."""
    free = shutil.disk_usage(folder).free
    if free < size:
        raise CoursekitError(
            f"The install needs {size / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free. "
            "Free some, or set COURSEKIT_HOME to another disk's folder."
        )
