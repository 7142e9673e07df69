"""A Llama with random weights, in SmolLM2's file layout. It writes nonsense, very quickly."""

import json

import numpy as np

from coursekit.local.convert import convert

SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
WIDTH = 64


def byte_tokens():
    """GPT-2's printable stand-ins for the 256 bytes."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    return [chr(code) for code in [*printable, *range(256, 512 - len(printable))]]


def checkpoint_files(template=CHATML):
    tokens = [*SPECIAL, *byte_tokens(), "ab"]
    config = {
        "num_hidden_layers": 1,
        "max_position_embeddings": 8192,
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_attention_heads": 2,
        "num_key_value_heads": 2,
        "rms_norm_eps": 1e-5,
        "rope_theta": 10000,
        "bos_token_id": 1,
        "eos_token_id": 2,
    }
    tokenizer = {
        "model": {"vocab": {token: n for n, token in enumerate(tokens)}, "merges": ["a b"]},
        "added_tokens": [{"content": token} for token in SPECIAL],
    }
    return {
        "README.md": b'prompt = Template("""Tools: {{ tools }}""")',
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": json.dumps({"chat_template": template}).encode(),
        "model.safetensors": safetensors(weights(len(tokens))),
    }


def weights(vocabulary):
    random = np.random.default_rng(0)
    matrices = [f"self_attn.{x}_proj" for x in "qkvo"]
    matrices += [f"mlp.{x}_proj" for x in ("gate", "up", "down")]
    norms = ["norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"]
    embeddings = random.normal(size=(vocabulary, WIDTH))
    # Only printable ASCII stands out, so that what it writes is at least valid text.
    embeddings[:3] = embeddings[3 + 94 :] = 0
    tensors = {"embed_tokens": embeddings} | {name: np.ones(WIDTH) for name in norms}
    tensors |= {f"layers.0.{name}": random.normal(size=(WIDTH, WIDTH)) for name in matrices}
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


def make_model(path, template=CHATML):
    source = path.parent / f"{path.stem}-source"
    source.mkdir(parents=True)
    for name, data in checkpoint_files(template).items():
        (source / name).write_bytes(data)
    convert({file.name: file for file in source.iterdir()}, path)
    return path
