"""Turn SmolLM2's published weights into the GGUF file that llama.cpp reads, without torch."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from coursekit.local.models import TOOL_PROMPT_KEY

Type = gguf.GGMLQuantizationType
ARCHITECTURE = gguf.MODEL_ARCH.LLAMA


@dataclass
class Tensor:
    name: str  # as llama.cpp calls it
    shape: list[int]
    offset: int  # in the safetensors file


def convert(source: dict[str, Path], target: Path) -> None:
    """Write one tensor at a time, so that memory holds one and not the whole model."""
    config = read_json(source["config.json"])
    weights = source["model.safetensors"]
    tensors = list_tensors(weights, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[ARCHITECTURE])
    try:
        writer.add_string(TOOL_PROMPT_KEY, read_tool_prompt(source["README.md"]))
        describe_network(writer, config)
        describe_tokenizer(writer, source, config)
        for tensor in tensors:
            kind = precision(tensor)
            shape = gguf.quant_shape_to_byte_shape(tensor.shape, kind)
            writer.add_tensor_info(tensor.name, shape, np.dtype("uint8"), math.prod(shape), kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for tensor in tqdm(tensors, desc="Converting", unit="tensor"):
            values = read_tensor(weights, tensor)
            if tensor.name.endswith(("attn_q.weight", "attn_k.weight")):
                values = interleave(values, config["hidden_size"] // config["num_attention_heads"])
            writer.write_tensor_data(gguf.quantize(values, precision(tensor)))
    finally:
        writer.close()


def precision(tensor: Tensor) -> gguf.GGMLQuantizationType:
    if len(tensor.shape) == 1:
        return Type.F32
    return Type.Q8_0 if tensor.name == "token_embd.weight" else Type.Q4_0


def list_tensors(weights: Path, layers: int) -> list[Tensor]:
    """Read the table at the head of a safetensors file: its length, then JSON."""
    with weights.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        table = json.loads(file.read(length))
    names = gguf.get_tensor_name_map(ARCHITECTURE, layers)
    return [
        Tensor(ours, entry["shape"], 8 + length + entry["data_offsets"][0])
        for theirs, entry in table.items()
        if (ours := names.get_name(theirs, try_suffixes=[".weight"]))
    ]


def read_tensor(weights: Path, tensor: Tensor) -> NDArray[np.float32]:
    """NumPy has no bfloat16, but one is just the upper half of a float32."""
    halves = np.fromfile(weights, "<u2", math.prod(tensor.shape), offset=tensor.offset)
    bits: NDArray[np.uint32] = np.left_shift(halves, 16, dtype=np.uint32)
    return bits.view(np.float32).reshape(tensor.shape)


def interleave(values: NDArray[np.float32], head_size: int) -> NDArray[np.float32]:
    """Rotary positions pair row i with i + half in transformers, and with i + 1 in llama.cpp."""
    halves = values.reshape(-1, 2, head_size // 2, values.shape[1])
    return halves.swapaxes(1, 2).reshape(values.shape)


def describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def describe_tokenizer(
    writer: gguf.GGUFWriter, source: dict[str, Path], config: dict[str, Any]
) -> None:
    tokenizer = read_json(source["tokenizer.json"])
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json(source["tokenizer_config.json"])["chat_template"])


def read_tool_prompt(model_card: Path) -> str:
    """The model card gives the system prompt of the model's training, in a code sample."""
    return model_card.read_text("utf-8").split('Template("""')[1].split('"""')[0]


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
