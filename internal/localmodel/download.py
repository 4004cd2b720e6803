"""Download the best small code model that can be had, as one GGUF file.

Usage: download.py FOLDER
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from convert import convert
from huggingface_hub import hf_hub_download

SAFETENSORS = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]

# Best first: the name, the size of the download, the repository and its files.
MODELS = [
    (
        "Qwen2.5-Coder-1.5B-Instruct",
        "1.1 GB",
        "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF",
        ["qwen2.5-coder-1.5b-instruct-q4_k_m.gguf"],
    ),
    ("SmolLM2-1.7B-Instruct", "3.4 GB", "HuggingFaceTB/SmolLM2-1.7B-Instruct", SAFETENSORS),
    ("SmolLM2-360M-Instruct", "0.7 GB", "HuggingFaceTB/SmolLM2-360M-Instruct", SAFETENSORS),
]


def download(repository: str, files: list[str], target: Path) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        paths = [Path(hf_hub_download(repository, name, local_dir=folder)) for name in files]
        if paths[0].suffix == ".gguf":
            paths[0].replace(target)
        else:
            print("Converting it to GGUF.", file=sys.stderr)
            convert(Path(folder), target)


def main(folder: Path) -> int:
    for name, size, repository, files in MODELS:
        print(f"Downloading {repository} ({size}) from Hugging Face into {folder}.", file=sys.stderr)
        try:
            download(repository, files, folder / f"{name}.gguf")
        except Exception as error:  # the client's errors differ between its versions
            print(f"  Not available: {(str(error).strip() or repr(error)).splitlines()[0]}", file=sys.stderr)
        else:
            return 0
    return 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
