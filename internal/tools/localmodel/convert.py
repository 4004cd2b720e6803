"""Convert a SmolLM model from safetensors to a quantized GGUF file.

Usage: convert.py MODEL_DIR OUTPUT.gguf
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any, Iterator

import gguf
import ml_dtypes  # noqa: F401 (it teaches numpy bfloat16)
import numpy as np
from gguf import GGMLQuantizationType as Kind
from safetensors import safe_open
from tqdm import tqdm

# For each model_type of config.json, llama.cpp's architecture and pre-tokenizer.
FAMILIES = {"llama": (gguf.MODEL_ARCH.LLAMA, "smollm"), "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe")}
BATCH_ROWS = 1024


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def add_shape(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    out.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    out.add_quantization_version(gguf.GGML_QUANT_VERSION)
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])


def add_vocabulary(out: gguf.GGUFWriter, model: Path, pre_tokenizer: str) -> None:
    tokenizer = read_json(model / "tokenizer.json")
    kinds = {token: gguf.TokenType.NORMAL for token in tokenizer["model"]["vocab"]}
    ids = dict(tokenizer["model"]["vocab"])
    for added in tokenizer["added_tokens"]:
        ids[added["content"]] = added["id"]
        # A control token is left out of a reply's text, and <think> must stay in it.
        kinds[added["content"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    tokens = sorted(ids, key=ids.__getitem__)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre(pre_tokenizer)
    out.add_token_list(tokens)
    out.add_token_types([kinds[token] for token in tokens])
    gguf.SpecialVocab(model, load_merges=True).add_to_gguf(out)
    out.add_add_bos_token(False)


def shards(model: Path) -> list[Path]:
    """Return the files that must hold the weights, so that one missing from a download is an error."""
    index = model / "model.safetensors.index.json"
    names = set(read_json(index)["weight_map"].values()) if index.exists() else {"model.safetensors"}
    return [model / name for name in sorted(names)]


def weights(model: Path) -> Iterator[tuple[str, Any]]:
    """Yield the tensors of all shards, with one in memory at a time."""
    for shard in shards(model):
        with safe_open(shard, "numpy") as tensors:
            for name in tensors.keys():  # noqa: SIM118 (it is no dict)
                yield name, tensors.get_tensor(name)


def quantize(name: str, values: Any, config: dict[str, Any]) -> tuple[Any, Kind]:
    if values.ndim == 1:
        return values.astype(np.float32), Kind.F32
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}.get(name.split(".")[-2])
    if heads:  # transformers rotates the two halves of a head, llama.cpp neighbouring pairs
        values = values.reshape(heads, 2, -1, values.shape[1]).transpose(0, 2, 1, 3).reshape(values.shape)
    # Q4_0 has llama.cpp's fastest CPU kernels. The embeddings also pick each token, so they keep more bits.
    kind = Kind.Q8_0 if "embed" in name else Kind.Q4_0
    batches = (values[row : row + BATCH_ROWS].astype(np.float32) for row in range(0, len(values), BATCH_ROWS))
    return np.concatenate([gguf.quantize(batch, kind) for batch in batches]), kind


def convert(model: Path, target: Path) -> None:
    config = read_json(model / "config.json")
    architecture, pre_tokenizer = FAMILIES[config["model_type"]]
    partial = target.with_suffix(".partial")
    out = gguf.GGUFWriter(partial, gguf.MODEL_ARCH_NAMES[architecture])
    add_shape(out, config)
    add_vocabulary(out, model, pre_tokenizer)
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    size = sum(shard.stat().st_size for shard in shards(model))
    with tqdm(desc="Converting to GGUF", total=size, unit="B", unit_scale=True, mininterval=1) as progress:
        for name, values in weights(model):
            data, kind = quantize(name, values, config)
            out.add_tensor(str(names.get_name(name, try_suffixes=[".weight"])), data, raw_dtype=kind)
            progress.update(values.nbytes)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    partial.replace(target)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
