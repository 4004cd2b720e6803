"""Download a model as one GGUF file.

Usage: download.py NAME FOLDER
"""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from convert import convert
from huggingface_hub import hf_hub_download, snapshot_download
from models import MODELS, Model


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def take_ready(model: Model, work: Path, target: Path) -> None:
    repository, name = model.ready
    say(f"Downloading {name} from {repository}.")
    Path(hf_hub_download(repository, name, local_dir=work)).replace(target)


def take_weights(model: Model, work: Path, target: Path) -> None:
    say(f"Downloading the weights of {model.weights}.")
    snapshot_download(str(model.weights), local_dir=work, allow_patterns=["*.json", "*.jinja", "model*.safetensors"])
    convert(work, target)


def download(model: Model, folder: Path) -> bool:
    work = model.download(folder)
    for take in [take_ready, take_weights] if model.weights else [take_ready]:
        try:
            take(model, work, model.file(folder))
        except Exception as error:  # the client's errors differ between its versions
            say(f"  Not available: {(str(error).strip() or repr(error)).splitlines()[0]}")
        else:
            shutil.rmtree(work)
            return True
    return False


if __name__ == "__main__":
    wanted = next(model for model in MODELS if model.name == sys.argv[1])
    sys.exit(0 if download(wanted, Path(sys.argv[2])) else 1)
