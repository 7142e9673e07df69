"""A SmolLM3 with one layer of random weights. It writes nonsense, very quickly."""

import json

import numpy as np

from coursekit.local import convert, models

SPECIAL = ["<|begin_of_text|>", "<|im_start|>", "<|im_end|>"]
TAGS = [
    "<think>",
    "</think>",
    "<tool_response>",
    "</tool_response>",
    "<tool_call>",
    "</tool_call>",
]
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
CHATML = (
    "{% for m in messages %}"
    "<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n"
    "{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
WIDTH = 64


def byte_tokens():
    """GPT-2's printable stand-ins for the 256 bytes."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    return [chr(code) for code in [*printable, *range(256, 512 - len(printable))]]


VOCABULARY = [*byte_tokens(), "ab"]
TOKENS = [*VOCABULARY, *SPECIAL, *TAGS]
CONFIG = {
    "model_type": "smollm3",
    "num_hidden_layers": 1,
    "max_position_embeddings": 8192,
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "rms_norm_eps": 1e-5,
    "rope_theta": 10000,
    "bos_token_id": TOKENS.index("<|begin_of_text|>"),
    "eos_token_id": TOKENS.index("<|im_end|>"),
}
TOKENIZER = {
    "model": {
        "vocab": {token: n for n, token in enumerate(VOCABULARY)},
        "merges": [["a", "b"]],
    },
    "added_tokens": [
        {"content": token, "special": token in SPECIAL} for token in SPECIAL + TAGS
    ],
}


def checkpoint_files():
    tensors = list(weights().items())
    return {
        "config.json": json.dumps(CONFIG).encode(),
        "tokenizer.json": json.dumps(TOKENIZER).encode(),
        SHARDS[0]: safetensors(dict(tensors[:7])),
        SHARDS[1]: safetensors(dict(tensors[7:])),
    }


def weights():
    random = np.random.default_rng(0)
    matrices = [f"self_attn.{x}_proj" for x in "qkvo"]
    matrices += [f"mlp.{x}_proj" for x in ("gate", "up", "down")]
    norms = ["norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"]
    embeddings = random.normal(size=(len(TOKENS), WIDTH))
    # Only printable ASCII stands out, so that what it writes is at least valid text.
    embeddings[94:] = 0
    tensors = {"embed_tokens": embeddings} | {name: np.ones(WIDTH) for name in norms}
    tensors |= {
        f"layers.0.{name}": random.normal(size=(WIDTH, WIDTH)) for name in matrices
    }
    return {f"model.{name}.weight": values for name, values in tensors.items()}


def safetensors(tensors):
    table, data = {}, b""
    for name, values in tensors.items():
        raw = (values.astype("<f4").view("<u4") >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(raw)]
        table[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": offsets}
        data += raw
    header = json.dumps(table).encode()
    return len(header).to_bytes(8, "little") + header + data


def make_model(path, template=None, build=models.SMALL):
    """With a `template`, it is some other model: a Llama that carries that template."""
    config = CONFIG | {"model_type": "llama"} if template else CONFIG
    source = path.parent / f"{path.stem}-source"
    source.mkdir(parents=True)
    for shard in SHARDS:
        (source / shard).write_bytes(checkpoint_files()[shard])
        convert.convert_shard(source / shard, config, build, source)
    template = template or models.TEMPLATE.read_text("utf-8")
    convert.assemble(source, config, TOKENIZER, template, build, path)
    return path
