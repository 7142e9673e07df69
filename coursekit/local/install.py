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
SPARE_MB = 200

# owner/name, or owner/name/file.gguf
ON_THE_HUB = re.compile(r"\w[\w.-]*/\w[\w.-]*(/.+\.gguf)?")


def install(source: str | None = None, build: models.Build = models.DEFAULT) -> Path:
    """Install a build of the built-in model, or the GGUF file that `source` names.

    It becomes the model that answers. Any other that is installed stays.
    """
    if not models.has_engine():
        raise CoursekitError(models.NO_ENGINE)

    with sole_use_of_folder() as work:
        try:
            if source:
                model = install_gguf(source, work)
            else:
                model = install_built_in(build, work / REVISION)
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


def install_built_in(build: models.Build, work: Path) -> Path:
    """Download the published weights and convert them, a shard at a time."""
    if models.file_fault(build.path) is None:
        return build.path

    # Both builds can use a download, but each has tensors of its own.
    tensors = work / Path(build.file).stem
    tensors.mkdir(parents=True, exist_ok=True)
    need_space(work, space_needed(build, work, tensors))

    config = json.loads(fetch("config.json", work).read_bytes())
    for shard in SHARDS:
        mark = tensors / f"{shard}.converted"
        if not mark.exists():
            convert.convert_shard(fetch(shard, work), config, build, tensors)
            mark.touch()
        (work / shard).unlink(missing_ok=True)

    tokenizer = json.loads(fetch("tokenizer.json", work).read_bytes())
    template = models.TEMPLATE.read_text("utf-8")
    unfinished = tensors / build.file
    convert.assemble(tensors, config, tokenizer, template, build, unfinished)
    unfinished.replace(build.path)

    shutil.rmtree(work)
    return build.path


def space_needed(build: models.Build, work: Path, tensors: Path) -> float:
    """Give the bytes that the rest of an install will add to the disk, at its peak."""
    first = SHARDS[0]
    if in_hub_cache(first) or (tensors / f"{first}.converted").exists():
        # Then the peak comes at the end: the tensors, beside the file made of them.
        peak_mb = 2 * build.file_mb + SPARE_MB
    else:
        peak_mb = build.disk_mb

    there_already = [*work.glob("*.safetensors"), *tensors.iterdir()]
    return peak_mb * 1e6 - sum(file.stat().st_size for file in there_already)


def in_hub_cache(name: str) -> Path | None:
    """Give one of the published files, if the user's Hugging Face cache has it."""
    cached = hub.try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
    return Path(cached) if isinstance(cached, str) else None


def fetch(name: str, work: Path) -> Path:
    """Give one of the published files: from the hub's cache, or else downloaded."""
    return in_hub_cache(name) or download(REPOSITORY, name, work, REVISION)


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
