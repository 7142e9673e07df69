"""Put a model on this computer, or take it off.

All work is done in a folder of unfinished files, so a model gets its real name only
when it is whole.
"""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import gguf
import httpx2
import huggingface_hub as hub
from filelock import FileLock, Timeout
from huggingface_hub.errors import HFValidationError, OfflineModeIsEnabled

from coursekit import settings
from coursekit.errors import CoursekitError
from coursekit.local import convert, models
from coursekit.local.download import download, need_space

REPOSITORY = f"HuggingFaceTB/{models.BUILT_IN}"
# The weights that made the recordings.
REVISION = "fcdab600285a1a9288ed2b08a38e2499bb9cca79"
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
# The first shard, beside its converted tensors.
PEAK_MB = 6700

# owner/name, or owner/name/file.gguf
ON_THE_HUB = re.compile(r"\w[\w.-]*/\w[\w.-]*(/.+\.gguf)?")


def install(source: str | None = None) -> Path:
    """Install the built-in model, or the GGUF file that `source` names, and use it."""
    if not models.has_engine():
        raise CoursekitError(models.NO_ENGINE)

    with sole_use_of_folder() as work:
        try:
            model = install_gguf(source, work) if source else install_built_in(work)
        except (httpx2.HTTPError, HFValidationError, OfflineModeIsEnabled) as error:
            raise CoursekitError(
                f"The download failed: {error}\nCheck the model's name and your "
                "connection, and try again: it goes on from there."
            ) from None
        models.choose(model)
    return model


def remove() -> None:
    """Delete the installed models and unfinished downloads."""
    with sole_use_of_folder():
        shutil.rmtree(models.folder())


@contextmanager
def sole_use_of_folder() -> Iterator[Path]:
    """Give the folder of unfinished files, and keep any other install out meanwhile."""
    settings.home().mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(settings.home() / "install.lock", timeout=0):
            work = models.folder() / "unfinished"
            work.mkdir(parents=True, exist_ok=True)
            yield work
    except Timeout:
        raise CoursekitError(
            "Another install is running. Wait for it to finish."
        ) from None


def install_built_in(unfinished: Path) -> Path:
    """Download the published weights and convert them, a shard at a time."""
    target = models.folder() / models.BUILT_IN_FILE
    if models.file_fault(target) is None:
        return target

    work = unfinished / REVISION
    work.mkdir(exist_ok=True)
    done_already = sum(file.stat().st_size for file in work.iterdir())
    need_space(work, PEAK_MB * 1e6 - done_already)

    config = json.loads(fetch("config.json", work).read_bytes())
    for shard in SHARDS:
        mark = work / f"{shard}.converted"
        if not mark.exists():
            convert.convert_shard(fetch(shard, work), config, work)
            mark.touch()
        (work / shard).unlink(missing_ok=True)

    tokenizer = json.loads(fetch("tokenizer.json", work).read_bytes())
    template = models.TEMPLATE.read_text("utf-8")
    convert.assemble(work, config, tokenizer, template, work / target.name)
    (work / target.name).replace(target)

    shutil.rmtree(work)
    (models.folder() / models.RETIRED_FILE).unlink(missing_ok=True)
    return target


def fetch(name: str, work: Path) -> Path:
    """Give one of the published files: from the hub's cache, or else downloaded."""
    cached = hub.try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
    if isinstance(cached, str):
        return Path(cached)
    return download(REPOSITORY, name, work, REVISION)


def install_gguf(source: str, work: Path) -> Path:
    """Install a ready model: a file, a folder, `owner/name` or `owner/name/x.gguf`."""
    if Path(source).expanduser().exists():
        file = copy_gguf(source, work)
    elif ON_THE_HUB.fullmatch(source):
        file = download_gguf(source, work)
    else:
        raise CoursekitError(
            f"{source} is neither a file, a folder nor an owner/name on Hugging Face."
        )

    if not is_whole(file):
        file.unlink()
        raise CoursekitError(
            f"{file.name} is cut off, or is not a GGUF model. Get a fresh copy."
        )
    return file.replace(models.folder() / file.name)


def copy_gguf(source: str, work: Path) -> Path:
    """Copy a file, or a folder's one GGUF file, into `work`."""
    place = Path(source).expanduser()
    files = [place] if place.is_file() else sorted(place.glob("*.gguf"))
    original = Path(only_one([str(file) for file in files], source))
    need_space(work, original.stat().st_size)
    return shutil.copyfile(original, work / f"{original.stem}.gguf")


def download_gguf(source: str, work: Path) -> Path:
    """Download a file of the hub, or a repository's one GGUF file, into `work`."""
    repository = "/".join(source.split("/")[:2])
    addresses = []
    for name in hub.HfApi().list_repo_files(repository):
        address = f"{repository}/{name}"
        if name.endswith(".gguf") and source in (repository, address):
            addresses.append(address)

    name = only_one(addresses, source).removeprefix(f"{repository}/")
    return download(repository, name, work / repository)


def only_one(names: list[str], source: str) -> str:
    """Give the one name, or ask the user to choose."""
    if len(names) != 1:
        fault = f"{source} has {len(names)} .gguf files. Name just one."
        raise CoursekitError("\n  ".join([fault, *names]))
    return names[0]


def is_whole(file: Path) -> bool:
    """Whether a file is a GGUF model, with every tensor that it lists."""
    try:
        return bool(gguf.GGUFReader(file).tensors)
    except (ValueError, LookupError):
        return False
