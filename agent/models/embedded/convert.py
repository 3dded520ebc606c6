"""Turns a SmolLM3 checkpoint into a 4-bit GGUF file, holding one tensor in memory at a time."""

import json
import math
from collections.abc import Callable
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from safetensors import safe_open

Kind = gguf.GGMLQuantizationType
ROWS_AT_ONCE = 1024


def convert(source: Path, target: Path, progress: Callable[[float], None]) -> None:
    """`target` appears whole or not at all. The caller keeps other writers away."""
    partial = target.with_suffix(".partial")
    config = json.loads((source / "config.json").read_bytes())
    out = gguf.GGUFWriter(partial, "smollm3")
    try:
        _describe_network(out, config)
        _describe_tokenizer(out, source)
        _write(out, sorted(source.glob("*.safetensors")), config, progress)
        out.close()
        partial.replace(target)
    finally:
        out.close()
        partial.unlink(missing_ok=True)


def _describe_network(out: gguf.GGUFWriter, config: dict) -> None:
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_tokenizer(out: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    added = {token["content"]: token for token in tokenizer["added_tokens"]}
    numbers = tokenizer["model"]["vocab"] | {text: token["id"] for text, token in added.items()}
    tokens = sorted(numbers, key=numbers.get)
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.USER_DEFINED}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("llama-bpe")
    out.add_token_list(tokens)
    out.add_token_types([kinds[added[t]["special"]] if t in added else gguf.TokenType.NORMAL for t in tokens])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(out, quiet=True)
    out.add_add_bos_token(False)


def _write(out: gguf.GGUFWriter, shards: list[Path], config: dict, progress: Callable[[float], None]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    shapes: dict[tuple[Path, str], list[int]] = {}
    for shard in shards:
        with safe_open(shard, "np") as tensors:
            shapes |= {(shard, key): tensors.get_slice(key).get_shape() for key in tensors.keys()}  # noqa: SIM118
    for (_, key), shape in shapes.items():
        name = names.get_name(key, try_suffixes=(".weight",)) or key
        kind = _kind(key) if len(shape) > 1 else Kind.F32
        size = math.prod(gguf.quant_shape_to_byte_shape(shape, kind))
        out.add_tensor_info(name, shape, np.dtype(np.float32), size, raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_ti_data_to_file()
    for done, (shard, key) in enumerate(shapes):
        progress(done / len(shapes))
        # Opened anew each time, so that the mapped pages are let go.
        with safe_open(shard, "np") as tensors:
            out.write_tensor_data(_packed(key, tensors.get_tensor(key), config))


def _kind(key: str) -> Kind:
    """The embeddings also give the output, where four bits cost most."""
    return Kind.Q8_0 if "embed" in key else Kind.Q4_0


def _packed(key: str, weight: np.ndarray, config: dict) -> np.ndarray:
    if weight.ndim == 1:
        return weight.astype(np.float32)
    if key.endswith(("q_proj.weight", "k_proj.weight")):
        # llama.cpp rotates adjacent pairs, where the checkpoint rotates half against half.
        heads = config["num_attention_heads" if "q_proj" in key else "num_key_value_heads"]
        weight = weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
    blocks = (weight[row : row + ROWS_AT_ONCE] for row in range(0, len(weight), ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(block.astype(np.float32), _kind(key)) for block in blocks])
