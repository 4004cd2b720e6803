"""Convert a SmolLM2 model from safetensors to a quantized GGUF file.

Usage: convert.py MODEL_DIR OUTPUT.gguf
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any, Iterator

import gguf
import numpy as np
from safetensors import deserialize

Kind = gguf.GGMLQuantizationType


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


def add_vocabulary(out: gguf.GGUFWriter, model: Path) -> None:
    tokenizer = read_json(model / "tokenizer.json")
    ids = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(ids, key=ids.get)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    gguf.SpecialVocab(model, load_merges=True).add_to_gguf(out)
    out.add_add_bos_token(False)


def weights(model: Path, config: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in deserialize((model / "model.safetensors").read_bytes()):
        if tensor["dtype"] != "BF16":
            sys.exit(f"{name} is {tensor['dtype']}; only BF16 weights can be converted")
        halves = np.frombuffer(tensor.pop("data"), np.uint16).reshape(tensor["shape"])
        values = (halves.astype(np.uint32) << 16).view(np.float32)
        count = heads.get(name.split(".")[-2])
        if count:  # transformers rotates the two halves of a head, llama.cpp neighbouring pairs
            values = values.reshape(count, 2, -1, values.shape[1]).transpose(0, 2, 1, 3).reshape(values.shape)
        yield name, values


def convert(model: Path, target: Path) -> None:
    config = read_json(model / "config.json")
    partial = target.with_suffix(".partial")
    out = gguf.GGUFWriter(partial, "llama")
    add_shape(out, config)
    add_vocabulary(out, model)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in weights(model, config):
        # Q4_0 has llama.cpp's fastest CPU kernels. The embeddings also pick each token, so they keep more bits.
        kind = Kind.F32 if values.ndim == 1 else Kind.Q8_0 if "embed" in name else Kind.Q4_0
        out.add_tensor(str(names.get_name(name, try_suffixes=[".weight"])), gguf.quantize(values, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    partial.replace(target)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
