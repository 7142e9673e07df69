"""Put a model on this computer, or take it off. A file gets its real name only when it is whole."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import gguf
import httpx2
import huggingface_hub as hub
from filelock import FileLock, Timeout
from huggingface_hub.file_download import http_get
from tqdm import tqdm

from coursekit import settings
from coursekit.errors import CoursekitError
from coursekit.local import models
from coursekit.local.convert import convert
from coursekit.local.models import Model

REPOSITORY = f"HuggingFaceTB/{models.BUILT_IN}"
REVISION = "31b70e2e869a7173562077fd711b654946d38674"  # the weights that made the recordings
SOURCE_FILES = [
    "model.safetensors",  # first, so that a disk that is too small is found at once
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "README.md",
]
SPARE_BYTES = 200_000_000


def install(source: str | None = None) -> Model:
    """Install the built-in model, or the GGUF that `source` names, and make it the one in use."""
    if not models.has_engine():
        raise CoursekitError(models.NO_ENGINE)
    with sole_use_of_folder():
        if source is None:
            path = install_built_in()
        elif Path(source).expanduser().exists():
            path = install_from_disk(Path(source).expanduser())
        else:
            path = install_from_hub(source)
        partial = work_folder() / "chosen.txt"
        partial.write_text(path.name, "utf-8")
        partial.replace(models.choice_file())
    return Model(path)


def remove() -> int:
    """Delete the installed models and unfinished downloads. Returns the bytes freed."""
    with sole_use_of_folder():
        files = [*models.folder().glob("*.gguf"), *work_folder().rglob("*")]
        freed = sum(file.stat().st_size for file in files if file.is_file())
        for file in [*models.folder().glob("*.gguf"), models.choice_file()]:
            file.unlink(missing_ok=True)
        shutil.rmtree(work_folder())
    return freed


def work_folder() -> Path:
    return models.folder() / "unfinished"


@contextmanager
def sole_use_of_folder() -> Iterator[None]:
    """Keep a second install out, and put the ways in which one fails into words."""
    try:
        work_folder().mkdir(parents=True, exist_ok=True)
        with FileLock(settings.home() / "install.lock", timeout=0):
            yield
    except Timeout:
        raise CoursekitError("Another install is running. Wait for it to finish.") from None
    except (
        httpx2.HTTPError,
        hub.errors.OfflineModeIsEnabled,
        hub.errors.HFValidationError,
    ) as error:
        raise CoursekitError(
            f"The download failed: {str(error).splitlines()[0] if str(error) else 'no reply'}\n"
            "Check the model's name and your connection, then try again: it goes on where it was."
        ) from None
    except OSError as error:
        raise CoursekitError(
            f"Could not finish in {models.folder()}: {error.strerror or error}.\nIf the disk is "
            "full, free some space or set COURSEKIT_HOME to a folder on another. Then try again."
        ) from None


def install_built_in() -> Path:
    target = models.folder() / models.BUILT_IN_FILE
    if models.file_fault(Model(target)) is None:
        return target
    downloads, partial = work_folder() / REVISION, work_folder() / target.name
    partial.unlink(missing_ok=True)
    room = models.BUILT_IN_MB * 1_000_000
    source = {
        name: in_hub_cache(name) or download(REPOSITORY, name, REVISION, downloads, then_room=room)
        for name in SOURCE_FILES
    }
    need_space(room)
    convert(source, partial)
    partial.replace(target)
    shutil.rmtree(downloads, ignore_errors=True)
    return target


def in_hub_cache(name: str) -> Path | None:
    found = hub.try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
    return Path(found) if isinstance(found, str) else None


def install_from_disk(source: Path) -> Path:
    files = [source] if source.is_file() else sorted(source.glob("*.gguf"))
    file = Path(only_gguf([str(file) for file in files], str(source)))
    need_space(file.stat().st_size)
    return accept(Path(shutil.copyfile(file, work_folder() / f"{file.stem}.gguf")))


def install_from_hub(source: str) -> Path:
    """`source` is `owner/repository`, or `owner/repository/file.gguf`."""
    if not (match := re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)(?:/(.+\.gguf))?", source)):
        raise CoursekitError(f"{source} is neither a file, a folder nor a hub's owner/name.")
    repository, wanted = match.groups()
    names = [wanted] if wanted else hub.HfApi().list_repo_files(repository)
    name = only_gguf([f"{repository}/{n}" for n in names if n.endswith(".gguf")], repository)
    downloads = work_folder() / repository.replace("/", "--")
    return accept(download(repository, name.removeprefix(f"{repository}/"), None, downloads))


def only_gguf(names: list[str], source: str) -> str:
    if not names:
        raise CoursekitError(f"{source} has no .gguf file. Look for a name that ends in -GGUF.")
    if len(names) > 1:
        raise CoursekitError("\n  ".join([f"{source} has several models. Name one:", *names]))
    return names[0]


def accept(file: Path) -> Path:
    """Move a GGUF file in among the models, if all of it is there."""
    try:
        whole = bool(gguf.GGUFReader(file).tensors)
    except (ValueError, IndexError, KeyError):
        whole = False
    if not whole:
        file.unlink()
        raise CoursekitError(f"{file.name} is cut off, or is not a GGUF model. Get a fresh copy.")
    return file.replace(models.folder() / file.name)


def download(
    repository: str, name: str, revision: str | None, folder: Path, then_room: int = 0
) -> Path:
    """Fetch a file, going on from an earlier try, which `hf_hub_download` would throw away."""
    url = hub.hf_hub_url(repository, name, revision=revision)
    remote = hub.get_hf_file_metadata(url, timeout=30)
    path = folder / Path(name).name
    folder.mkdir(exist_ok=True)
    with path.open("ab") as file:
        need_space((remote.size or 0) - file.tell() + then_room)
        headers = hub.utils.build_hf_headers()  # type: ignore[attr-defined]
        http_get(
            url,
            file,
            resume_size=file.tell(),
            expected_size=remote.size,
            headers=headers,
            displayed_filename=path.name,
            tqdm_class=tqdm,  # the hub's own bar hides outside a terminal, and so from lesson 00
        )
    if remote.etag and len(remote.etag) == 64 and sha256(path) != remote.etag:
        path.unlink()  # the hub gives a large file's SHA-256 as its ETag
        raise CoursekitError(f"{name} was damaged on its way here. Run the install again.")
    return path


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def need_space(size: int) -> None:
    free = shutil.disk_usage(models.folder()).free
    if free < size + SPARE_BYTES:
        raise CoursekitError(
            f"The install needs {(size + SPARE_BYTES) / 1e9:.1f} GB in {models.folder()}, and "
            f"{free / 1e9:.1f} GB is free. Free some space, or set COURSEKIT_HOME to a folder "
            "on another disk."
        )
