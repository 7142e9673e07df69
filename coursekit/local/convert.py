"""Turn SmolLM3's published weights into the GGUF file that llama.cpp reads.

It needs no torch and little memory: `convert_shard` rounds one tensor at a time into a
file of its own, and `assemble` joins those files.
"""

from contextlib import closing
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Precision
from gguf.utility import SafetensorsLocal
from numpy.typing import NDArray
from tqdm import tqdm

from coursekit.local import models
from coursekit.support.data import Json

# As float32, all the embeddings together would take a gigabyte.
ROWS_AT_ONCE = 4096


def precision(name: str, build: models.Build) -> Precision:
    """Give the type in which a build stores the tensor of this name."""
    if name.endswith("norm"):
        return Precision.F32
    if build == models.SMALL and name != "token_embd":
        return Precision.Q4_0
    return Precision.Q8_0


def convert_shard(shard: Path, config: Json, build: models.Build, folder: Path) -> None:
    """Round each of a shard's tensors into `folder`, under llama.cpp's name for it."""
    layers = config["num_hidden_layers"]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, layers)
    head_size = config["hidden_size"] // config["num_attention_heads"]
    tensors = SafetensorsLocal(shard).tensors

    for published_name, tensor in tqdm(tensors.items(), "Converting"):
        name = names[published_name.removesuffix(".weight")]
        rows = tensor.mmap_bytes().reshape(*tensor.shape[:-1], -1)
        if name.endswith(("attn_q", "attn_k")):
            rows = interleave(rows, head_size)
        np.save(folder / f"{name}.npy", quantise(rows, precision(name, build)))


def interleave(rows: NDArray[np.uint8], head_size: int) -> NDArray[np.uint8]:
    """Put each head's rows in the order that llama.cpp's rotary positions expect.

    transformers pairs a row with the one half a head on, and llama.cpp with the next.
    """
    halves = rows.reshape(-1, 2, head_size // 2, rows.shape[1])
    return halves.swapaxes(1, 2).reshape(rows.shape)


def quantise(rows: NDArray[np.uint8], kind: Precision) -> NDArray[np.generic]:
    """Give rows of bfloat16 bytes in another type."""
    batches = []
    for start in range(0, len(rows), ROWS_AT_ONCE):
        floats = gguf.dequantize(rows[start : start + ROWS_AT_ONCE], Precision.BF16)
        batches.append(gguf.quantize(floats, kind))
    return np.concatenate(batches)


def assemble(
    folder: Path,
    config: Json,
    tokenizer: Json,
    template: str,
    build: models.Build,
    target: Path,
) -> None:
    """Join the tensors in `folder` into one GGUF file."""
    files = sorted(folder.glob("*.npy"))
    with closing(gguf.GGUFWriter(target, config["model_type"])) as writer:
        describe_model(writer, config)
        describe_tokenizer(writer, tokenizer)
        writer.add_chat_template(template)
        for file in files:
            data = np.load(file, mmap_mode="r")
            name = f"{file.stem}.weight"
            kind = precision(file.stem, build)
            writer.add_tensor_info(name, data.shape, data.dtype, data.nbytes, kind)

        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for file in tqdm(files, "Writing"):
            writer.write_tensor_data(np.load(file))


def describe_model(writer: gguf.GGUFWriter, config: Json) -> None:
    """Copy the model's shape from its `config.json`."""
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


def describe_tokenizer(writer: gguf.GGUFWriter, tokenizer: Json) -> None:
    """Copy the vocabulary from the model's `tokenizer.json`."""
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = [gguf.TokenType.NORMAL] * len(tokens)
    for added in tokenizer["added_tokens"]:
        tokens.append(added["content"])
        # llama.cpp leaves CONTROL tokens out of a reply, and <tool_call> has to show.
        if added["special"]:
            kinds.append(gguf.TokenType.CONTROL)
        else:
            kinds.append(gguf.TokenType.USER_DEFINED)

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_add_bos_token(value=False)
