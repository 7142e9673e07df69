"""Put a model on this computer, or take it off. A file gets its real name only when it is whole."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import gguf
import httpx2
import huggingface_hub as hub
from filelock import FileLock, Timeout
from huggingface_hub.errors import HFValidationError, OfflineModeIsEnabled
from huggingface_hub.file_download import http_get
from tqdm import tqdm

from coursekit import settings
from coursekit.errors import CoursekitError
from coursekit.local import convert, models

REPOSITORY = f"HuggingFaceTB/{models.BUILT_IN}"
REVISION = "fcdab600285a1a9288ed2b08a38e2499bb9cca79"  # the weights that made the recordings
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
PEAK_MB = 6500  # the first shard, beside its converted tensors
SPARE_MB = 200

in_hub_cache = partial(hub.try_to_load_from_cache, REPOSITORY, revision=REVISION)


def install(source: str | None = None) -> models.Model:
    """Install the built-in model, or the GGUF that `source` names, and make it the one in use."""
    if not models.has_engine():
        raise CoursekitError(models.NO_ENGINE)
    with sole_use_of_folder() as work:
        path = install_gguf(source, work) if source else install_built_in(work / REVISION)
        (models.folder() / "chosen.txt").write_text(path.name, "utf-8")
    return models.Model(path)


def remove() -> None:
    """Delete the installed models and unfinished downloads."""
    with sole_use_of_folder():
        shutil.rmtree(models.folder())


@contextmanager
def sole_use_of_folder() -> Iterator[Path]:
    """Give a folder to work in, keep a second install out, and put failures into words."""
    try:
        (work := models.folder() / "unfinished").mkdir(parents=True, exist_ok=True)
        with FileLock(settings.home() / "install.lock", timeout=0):
            yield work
    except Timeout:
        raise CoursekitError("Another install is running. Wait for it to finish.") from None
    except (httpx2.HTTPError, OfflineModeIsEnabled, HFValidationError) as error:
        raise CoursekitError(
            f"The download failed: {(str(error) or 'no reply').splitlines()[0]}\n"
            "Check the model's name and your connection, then try again: it goes on where it was."
        ) from None


def install_built_in(work: Path) -> Path:
    target = models.folder() / models.BUILT_IN_FILE
    if models.file_fault(models.Model(target)) is None:
        return target
    to_do = [shard for shard in SHARDS if not (work / f"{shard}.converted").exists()]
    needs_first_shard = SHARDS[0] in to_do and not in_hub_cache(SHARDS[0])
    peak_mb = PEAK_MB if needs_first_shard else 2 * models.BUILT_IN_MB  # tensors, and their file
    need_space(peak_mb * 1e6 - sum(file.stat().st_size for file in work.glob("*")))
    work.mkdir(exist_ok=True)
    config = json.loads(fetch("config.json", work).read_bytes())
    for shard in to_do:
        convert.convert_shard(fetch(shard, work), config, work)
        (work / f"{shard}.converted").touch()
        (work / shard).unlink(missing_ok=True)  # one in the hub's cache stays
    tokenizer = json.loads(fetch("tokenizer.json", work).read_bytes())
    template = models.TEMPLATE.read_text("utf-8")
    convert.assemble(work, config, tokenizer, template, work / target.name)
    (work / target.name).replace(target)
    shutil.rmtree(work)
    (models.folder() / models.RETIRED_FILE).unlink(missing_ok=True)
    return target


def fetch(name: str, work: Path) -> Path:
    return Path(in_hub_cache(name) or download(REPOSITORY, name, work / name, REVISION))


def install_gguf(source: str, work: Path) -> Path:
    """`source` is a file, a folder, `owner/repository` or `owner/repository/file.gguf`."""
    if (place := Path(source).expanduser()).exists():
        files = [place] if place.is_file() else sorted(place.glob("*.gguf"))
        original = Path(only_one([str(file) for file in files], source))
        need_space(original.stat().st_size)
        file = shutil.copyfile(original, work / f"{original.stem}.gguf")
    elif match := re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)(?:/(.+\.gguf))?", source):
        repository, wanted = match.groups()
        names = [wanted] if wanted else hub.HfApi().list_repo_files(repository)
        address = only_one([f"{repository}/{n}" for n in names if n.endswith(".gguf")], source)
        name = address.removeprefix(f"{repository}/")
        file = download(repository, name, work / repository.replace("/", "--") / Path(name).name)
    else:
        raise CoursekitError(f"{source} is neither a file, a folder nor a hub's owner/name.")
    with suppress(ValueError, IndexError, KeyError):
        if gguf.GGUFReader(file).tensors:
            return file.replace(models.folder() / file.name)
    file.unlink()
    raise CoursekitError(f"{file.name} is cut off, or is not a GGUF model. Get a fresh copy.")


def only_one(names: list[str], source: str) -> str:
    if len(names) != 1:
        count = f"{source} has {len(names)} .gguf files. Name one, or a place that has just one."
        raise CoursekitError("\n  ".join([count, *names]))
    return names[0]


def download(repository: str, name: str, path: Path, revision: str | None = None) -> Path:
    """Fetch a file, going on from an earlier try, which `hf_hub_download` would throw away."""
    url = hub.hf_hub_url(repository, name, revision=revision)
    remote = hub.get_hf_file_metadata(url, timeout=30)
    path.parent.mkdir(exist_ok=True)
    with path.open("a+b") as file:
        need_space((remote.size or 0) - file.tell())
        http_get(
            url,
            file,
            resume_size=file.tell(),
            expected_size=remote.size,
            headers=hub.utils.build_hf_headers(),  # type: ignore[attr-defined]
            displayed_filename=path.name,
            tqdm_class=tqdm,  # the hub's own bar hides outside a terminal, and so from lesson 00
        )
        file.seek(0)
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    if len(remote.etag or "") == len(sha256) and remote.etag != sha256:
        path.unlink()  # the hub gives a large file's SHA-256 as its ETag
        raise CoursekitError(f"{name} was damaged on its way here. Run the install again.")
    return path


def need_space(size: float) -> None:
    needed, free = size + SPARE_MB * 1e6, shutil.disk_usage(models.folder()).free
    if free < needed:
        raise CoursekitError(
            f"The install needs {needed / 1e9:.1f} GB in {models.folder()}, and {free / 1e9:.1f} "
            "GB is free. Free some space, or set COURSEKIT_HOME to a folder on another disk."
        )
