"""Install a model, converting it to GGUF if need be. A file gets its real name only when whole."""

import hashlib
import json
import shutil
from contextlib import closing, suppress
from pathlib import Path

import gguf
import httpx2
import huggingface_hub as hub
import numpy as np
from filelock import FileLock, Timeout
from gguf import GGMLQuantizationType as Precision
from huggingface_hub.file_download import http_get
from tqdm import tqdm

from coursekit import CoursekitError, settings
from coursekit.local import models
from coursekit.support.data import Json

REPOSITORY = f"HuggingFaceTB/{models.BUILT_IN}"
REVISION = (
    "fcdab600285a1a9288ed2b08a38e2499bb9cca79"  # the weights that made the recordings
)
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
PEAK_MB = 6700  # the first shard, beside its converted tensors
ROWS_AT_ONCE = 4096  # as float32, all the embeddings together would take a gigabyte


def install(source: str | None = None) -> Path:
    if models.obstacle() == models.NO_ENGINE:
        raise CoursekitError(models.NO_ENGINE)
    (work := models.folder() / "unfinished").mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(settings.home() / "install.lock", timeout=0):
            path = (
                install_gguf(source, work)
                if source
                else install_built_in(work / REVISION)
            )
    except Timeout:
        raise CoursekitError(
            "Another install is running. Wait for it to finish."
        ) from None
    except (httpx2.HTTPError, hub.errors.HFValidationError) as error:
        remedy = "Check the model's name and your connection, and try again: it goes on from there."
        raise CoursekitError(f"The download failed: {error}\n{remedy}") from None
    (models.folder() / "chosen.txt").write_text(path.name, "utf-8")
    return path


def install_built_in(work: Path) -> Path:
    def fetch(name: str) -> Path:
        cached = hub.try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
        return Path(cached or download(REPOSITORY, name, work, REVISION))

    if not models.file_fault(target := models.folder() / models.BUILT_IN_FILE):
        return target
    need_space(PEAK_MB * 1e6 - sum(file.stat().st_size for file in work.glob("*")))
    work.mkdir(exist_ok=True)
    config = json.loads(fetch("config.json").read_bytes())
    for shard in [
        shard for shard in SHARDS if not (work / f"{shard}.converted").exists()
    ]:
        convert_shard(fetch(shard), config, work)
        (work / f"{shard}.converted").touch()
        (work / shard).unlink(missing_ok=True)  # one in the hub's cache stays
    tokenizer = json.loads(fetch("tokenizer.json").read_bytes())
    assemble(work, config, tokenizer, work / target.name)
    (work / target.name).replace(target)
    shutil.rmtree(work)
    (models.folder() / models.RETIRED_FILE).unlink(missing_ok=True)
    return target


def install_gguf(source: str, work: Path) -> Path:
    """`source` is a file, a folder, `owner/repository` or `owner/repository/file.gguf`."""
    place, repository = Path(source).expanduser(), "/".join(source.split("/")[:2])
    if place.exists():
        found = [
            str(file) for file in ([place] if place.is_file() else place.glob("*.gguf"))
        ]
    else:
        files = (
            f"{repository}/{name}" for name in hub.HfApi().list_repo_files(repository)
        )
        found = [
            file
            for file in files
            if file.endswith(".gguf") and source in (repository, file)
        ]
    if len(found) != 1:
        raise CoursekitError(
            f"{source} has {len(found)} .gguf files. Name one: {' '.join(found)}"
        )
    if place.exists():
        file = Path(shutil.copyfile(found[0], work / f"{Path(found[0]).stem}.gguf"))
    else:
        file = download(repository, found[0].split("/", 2)[2], work / repository)
    with suppress(ValueError, LookupError):
        if gguf.GGUFReader(file).tensors:
            return file.replace(models.folder() / file.name)
    file.unlink()
    raise CoursekitError(
        f"{file.name} is cut off, or is not a GGUF model. Get a fresh copy."
    )


def download(
    repository: str, name: str, folder: Path, revision: str | None = None
) -> Path:
    """Fetch a file, going on from an earlier try, which `hf_hub_download` would throw away."""
    url, path = (
        hub.hf_hub_url(repository, name, revision=revision),
        folder / Path(name).name,
    )
    remote = hub.get_hf_file_metadata(url, timeout=30)
    folder.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        need_space((remote.size or 0) - file.tell())
        headers = hub.utils.build_hf_headers()  # type: ignore[attr-defined]
        sizes: Json = {"resume_size": file.tell(), "expected_size": remote.size}
        http_get(
            url, file, headers=headers, tqdm_class=tqdm, **sizes
        )  # Its own bar can hide.
        file.seek(0)
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    if len(remote.etag or "") == len(sha256) and remote.etag != sha256:
        path.unlink()  # the hub gives a large file's SHA-256 as its ETag
        raise CoursekitError(
            f"{name} was damaged on its way here. Run the install again."
        )
    return path


def need_space(size: float) -> None:
    if (free := shutil.disk_usage(models.folder()).free) < size:
        fault = (
            f"The install needs {size / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free."
        )
        raise CoursekitError(
            f"{fault} Free some, or set COURSEKIT_HOME to another disk's folder."
        )


def convert_shard(shard: Path, config: Json, folder: Path) -> None:
    """Quantise each tensor into a file of its own in `folder`, under llama.cpp's name for it."""
    names = gguf.get_tensor_name_map(
        gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"]
    )
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for source, tensor in tqdm(
        gguf.utility.SafetensorsLocal(shard).tensors.items(), "Converting"
    ):
        name = names[source.removesuffix(".weight")]
        rows = tensor.mmap_bytes().reshape(*tensor.shape[:-1], -1)
        if name.endswith(("attn_q", "attn_k")):
            # Rotary positions pair row i with i + half in transformers, with i + 1 in llama.cpp.
            halves = rows.reshape(-1, 2, head_size // 2, rows.shape[1])
            rows = halves.swapaxes(1, 2).reshape(rows.shape)
        batches = np.split(rows, range(ROWS_AT_ONCE, len(rows), ROWS_AT_ONCE))
        floats = (gguf.dequantize(batch, Precision.BF16) for batch in batches)
        quantised = [gguf.quantize(batch, precision(name)) for batch in floats]
        np.save(folder / f"{name}.npy", np.concatenate(quantised))


def precision(name: str) -> Precision:
    usual = Precision.Q8_0 if name == "token_embd" else Precision.Q4_0
    return Precision.F32 if name.endswith("norm") else usual


def assemble(folder: Path, config: Json, tokenizer: Json, target: Path) -> None:
    """Join the tensors in `folder` into one GGUF file, with one in memory at a time."""
    files = sorted(folder.glob("*.npy"))
    with closing(gguf.GGUFWriter(target, config["model_type"])) as writer:
        describe(writer, config, tokenizer)
        writer.add_chat_template(models.TEMPLATE.read_text("utf-8"))
        for file in files:
            data, kind = np.load(file, mmap_mode="r"), precision(file.stem)
            writer.add_tensor_info(
                f"{file.stem}.weight", data.shape, data.dtype, data.nbytes, kind
            )
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for file in tqdm(files, "Writing"):
            writer.write_tensor_data(np.load(file))


def describe(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])

    vocabulary, added = tokenizer["model"]["vocab"], tokenizer["added_tokens"]
    kinds = [gguf.TokenType.NORMAL] * len(vocabulary)
    # llama.cpp leaves CONTROL tokens out of a reply, and <tool_call> has to show.
    kinds += [
        gguf.TokenType["CONTROL" if token["special"] else "USER_DEFINED"]
        for token in added
    ]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list(
        sorted(vocabulary, key=vocabulary.get) + [t["content"] for t in added]
    )
    writer.add_token_types(kinds)
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_add_bos_token(False)
