"""Turn SmolLM3's published weights into the GGUF file that llama.cpp reads, without torch."""

from contextlib import closing
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Precision
from gguf.utility import SafetensorsLocal
from tqdm import tqdm

from coursekit.calling.schema import Json

ROWS_AT_ONCE = 4096  # as float32, all the embeddings together would take a gigabyte


def convert_shard(shard: Path, config: Json, folder: Path) -> None:
    """Quantise each tensor into a file of its own in `folder`, under llama.cpp's name for it."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for published_name, tensor in tqdm(SafetensorsLocal(shard).tensors.items(), "Converting"):
        name = names[published_name.removesuffix(".weight")]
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
    if name.endswith("norm"):
        return Precision.F32
    return Precision.Q8_0 if name == "token_embd" else Precision.Q4_0


def assemble(folder: Path, config: Json, tokenizer: Json, template: str, target: Path) -> None:
    """Join the tensors in `folder` into one GGUF file, with one in memory at a time."""
    files = sorted(folder.glob("*.npy"))
    with closing(gguf.GGUFWriter(target, config["model_type"])) as writer:
        describe(writer, config, tokenizer)
        writer.add_chat_template(template)
        for file in files:
            data, kind = np.load(file, mmap_mode="r"), precision(file.stem)
            writer.add_tensor_info(f"{file.stem}.weight", data.shape, data.dtype, data.nbytes, kind)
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
    kinds += [gguf.TokenType["CONTROL" if token["special"] else "USER_DEFINED"] for token in added]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get) + [t["content"] for t in added])
    writer.add_token_types(kinds)
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_add_bos_token(False)
