"""Writes a small Llama-style model from Hugging Face as GGUF, for llama.cpp.

It takes one bfloat16 safetensors file and a GPT-2 style tokenizer, as SmolLM2 has. llama.cpp's own
converter would need PyTorch.
"""

import json
import struct
from pathlib import Path
from typing import Any

ALIGNMENT = 32
UINT32, INT32, FLOAT32, STRING, ARRAY = 4, 5, 6, 8, 9
F32_TENSOR, BF16_TENSOR = 0, 30
NORMAL_TOKEN, CONTROL_TOKEN = 1, 3
NAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "lm_head": "output",
    "model.layers": "blk",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}


def text(value: str) -> bytes:
    return struct.pack("<Q", len(value.encode())) + value.encode()


def typed(value: Any) -> bytes:
    if isinstance(value, str):
        return struct.pack("<I", STRING) + text(value)
    if isinstance(value, int):
        return struct.pack("<II", UINT32, value)
    if isinstance(value, float):
        return struct.pack("<If", FLOAT32, value)
    if isinstance(value[0], str):
        return struct.pack("<IIQ", ARRAY, STRING, len(value)) + b"".join(
            map(text, value)
        )
    return struct.pack(f"<IIQ{len(value)}i", ARRAY, INT32, len(value), *value)


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % ALIGNMENT)


def metadata(folder: Path, config: dict[str, Any]) -> dict[str, Any]:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    template = json.loads((folder / "tokenizer_config.json").read_bytes())[
        "chat_template"
    ]
    return {
        "general.architecture": "llama",
        "llama.block_count": config["num_hidden_layers"],
        "llama.context_length": config["max_position_embeddings"],
        "llama.embedding_length": config["hidden_size"],
        "llama.feed_forward_length": config["intermediate_size"],
        "llama.attention.head_count": config["num_attention_heads"],
        "llama.attention.head_count_kv": config["num_key_value_heads"],
        "llama.attention.layer_norm_rms_epsilon": config["rms_norm_eps"],
        "llama.rope.freq_base": float(config["rope_theta"]),
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "smollm",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.token_type": [
            CONTROL_TOKEN if token in special else NORMAL_TOKEN for token in tokens
        ],
        "tokenizer.ggml.merges": [
            it if isinstance(it, str) else " ".join(it) for it in merges
        ],
        "tokenizer.ggml.bos_token_id": config["bos_token_id"],
        "tokenizer.ggml.eos_token_id": config["eos_token_id"],
        "tokenizer.chat_template": template,
    }


def paired(data: bytes, rows: int, head_rows: int) -> bytes:
    """llama.cpp rotates neighbouring rows of a head, and transformers its two halves."""
    width, half = len(data) // rows, head_rows // 2
    order = (
        head + row + side
        for head in range(0, rows, head_rows)
        for row in range(half)
        for side in (0, half)
    )
    return b"".join(data[row * width : (row + 1) * width] for row in order)


def widened(data: bytes) -> bytes:
    """A bfloat16 is the upper half of a float32."""
    return b"".join(b"\0\0" + data[at : at + 2] for at in range(0, len(data), 2))


def convert(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    weights = (folder / "model.safetensors").read_bytes()
    start = 8 + struct.unpack_from("<Q", weights)[0]
    tensors = json.loads(weights[8:start])
    tensors.pop("__metadata__", None)
    index, body = b"", bytearray()
    for name, tensor in tensors.items():
        shape, (first, last) = tensor["shape"], tensor["data_offsets"]
        data, kind = weights[start + first : start + last], BF16_TENSOR
        if len(shape) == 1:
            data, kind = widened(data), F32_TENSOR
        elif "q_proj" in name or "k_proj" in name:
            data = paired(
                data, shape[0], config["hidden_size"] // config["num_attention_heads"]
            )
        for theirs, ours in NAMES.items():
            name = name.replace(theirs, ours)
        layout = f"<I{len(shape)}QIQ"
        index += text(name) + struct.pack(
            layout, len(shape), *shape[::-1], kind, len(body)
        )
        body += padded(data)
    facts = metadata(folder, config)
    head = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(facts))
    head += b"".join(text(key) + typed(value) for key, value in facts.items())
    target.write_bytes(padded(head + index) + body)
