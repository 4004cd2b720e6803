"""Train a LoRA adapter on chats, and save it for llama.cpp and Ollama.

The chats are those of `bench export --format locate`. Only the last reply of each is learned. A GPU is used if there
is one. Run the same command again to resume after an interruption.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import sys
from pathlib import Path
from typing import Any

RANK = 16
ALPHA = 32
CHATS_VERSION = "1"
TRAINING_VERSION = 1
# For each model_type of transformers: llama.cpp's architecture, and whether that reorders the rows of queries and keys.
FAMILIES = {
    "llama": ("llama", True),
    "smollm3": ("smollm3", True),
    "qwen2": ("qwen2", False),
    "qwen3": ("qwen3", False),
}


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("chats", type=Path, help="the file of chats, such as chats/train.jsonl")
    parser.add_argument("output", type=Path, help="the folder for checkpoints and adapter.gguf")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct", help="a name on the hub, or a folder")
    parser.add_argument("--epochs", type=float, default=1, help="passes over the chats")
    parser.add_argument("--batch", type=int, default=4, help="chats in one step")
    parser.add_argument("--learning-rate", type=float, default=2e-4, help="the highest rate")
    parser.add_argument("--save-steps", type=int, default=5, help="steps between checkpoints")
    flags = parser.parse_args()
    if not all(value > 0 for value in (flags.epochs, flags.batch, flags.learning_rate, flags.save_steps)):
        parser.error("--epochs, --batch, --learning-rate and --save-steps must be more than 0")
    return flags


def read_chats(path: Path) -> list[dict[str, Any]]:
    """Return each chat as a prompt and a completion, the form in which trl learns the completion alone."""
    chats = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            if "messages" not in row:
                raise ValueError('it has no "messages"')
            *prompt, reply = ({"role": message["role"], "content": message["content"]} for message in row["messages"])
            if not all(isinstance(message["content"], str) and message["content"] for message in [*prompt, reply]):
                raise ValueError("a message has no text")
            if str(row.get("metadata", {}).get("version", CHATS_VERSION)) != CHATS_VERSION:
                raise ValueError(f"this script reads only version {CHATS_VERSION}")
            if not prompt or reply["role"] != "assistant":
                raise ValueError("it must end with the assistant's reply to a prompt")
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"line {number} is no chat as `bench export --format locate` writes it: {error}") from None
        chats.append({"prompt": prompt, "completion": [reply]})
    if not chats:
        raise ValueError("it holds no chats")
    return chats


def claim(flags: argparse.Namespace, chats: list[dict[str, Any]]) -> None:
    """Note what the output folder is for, since a checkpoint of other chats or settings would resume without a word."""
    settings = {name: getattr(flags, name) for name in ("model", "epochs", "batch", "learning_rate")}
    settings |= {"version": TRAINING_VERSION, "chats": hashlib.sha256(json.dumps(chats).encode()).hexdigest()}
    note = flags.output / "training.json"
    earlier = json.loads(note.read_text() or "{}") if note.exists() else {}
    # A later release may keep its checkpoints where this one sees none.
    if earlier.get("version", TRAINING_VERSION) != TRAINING_VERSION:
        sys.exit(f"{note} has version {earlier['version']}, and this script reads only version {TRAINING_VERSION}.")
    if checkpoints(flags.output):
        changed = [name for name in settings if earlier.get(name) != settings[name]]
        if changed:
            sys.exit(f"{flags.output} holds a training with other {', '.join(changed)}: name another folder.")
        return
    flags.output.mkdir(parents=True, exist_ok=True)
    note.write_text(json.dumps(settings))


def checkpoints(folder: Path) -> list[Path]:
    """Return the whole checkpoints, the oldest first. The trainer's state is the last file that it writes."""
    whole = [state.parent for state in folder.glob("checkpoint-*/trainer_state.json") if state.stat().st_size]
    return sorted(whole, key=lambda path: int(path.name.rpartition("-")[2]))


def train(flags: argparse.Namespace, chats: list[dict[str, Any]]) -> Any:
    # These take seconds to import, which neither --help nor a mistake in the chats should cost.
    import torch
    from datasets import Dataset
    from peft import LoraConfig
    from transformers import AutoConfig, set_seed
    from trl import SFTConfig, SFTTrainer

    try:
        family = AutoConfig.from_pretrained(flags.model).model_type
    except (OSError, ValueError) as error:
        sys.exit(f"--model {flags.model} is no name on the Hugging Face hub and no folder of a model: {error}")
    if family not in FAMILIES:
        sys.exit(f"{flags.model} is of the family {family}, and adapters are written only for {', '.join(FAMILIES)}.")
    gpu = torch.accelerator.is_available()
    # A processor without instructions for bfloat16 computes it far more slowly than float32.
    half = torch.cuda.is_bf16_supported() if torch.cuda.is_available() else torch.cpu._is_avx512_bf16_supported()
    set_seed(0)
    trainer = SFTTrainer(
        flags.model,
        train_dataset=Dataset.from_list(chats),
        peft_config=LoraConfig(r=RANK, lora_alpha=ALPHA, target_modules="all-linear", task_type="CAUSAL_LM"),
        args=SFTConfig(
            output_dir=str(flags.output),
            # On a GPU, transformers would fetch code for its kernels from the hub.
            model_init_kwargs={"dtype": torch.bfloat16 if half else torch.float32, "use_kernels": False},
            use_cpu=not gpu,
            bf16=half,
            activation_checkpointing=gpu,  # it trades time for memory, and on a CPU time is the scarcer
            max_length=None,  # a cut would take off the reply
            per_device_train_batch_size=1,  # so nothing is padded
            gradient_accumulation_steps=flags.batch,
            num_train_epochs=flags.epochs,
            learning_rate=flags.learning_rate,
            warmup_steps=0.05,
            logging_steps=1,
            save_steps=flags.save_steps,
            save_total_limit=2,
            report_to="none",
        ),
    )
    last = checkpoints(flags.output)[-1:]
    print(f"Training on {trainer.args.device}, from {last[0].name if last else 'the start'}.", flush=True)
    trainer.train(resume_from_checkpoint=str(last[0]) if last else None)
    trainer.save_model()
    return trainer.model


def write_gguf(model: Any, target: Path) -> None:
    import gguf
    from peft import get_peft_model_state_dict

    config = model.config
    architecture, reorders = FAMILIES[config.model_type]
    heads = {"q_proj": config.num_attention_heads, "k_proj": config.num_key_value_heads} if reorders else {}
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[architecture.upper()], config.num_hidden_layers)
    partial = target.with_suffix(".partial")
    out = gguf.GGUFWriter(partial, architecture)
    out.add_type(gguf.GGUFType.ADAPTER)
    out.add_string(gguf.Keys.Adapter.TYPE, "lora")
    out.add_float32(gguf.Keys.Adapter.LORA_ALPHA, ALPHA)
    for key, tensor in get_peft_model_state_dict(model).items():
        layer, half, _ = key.removeprefix("base_model.model.").rsplit(".", 2)
        values = tensor.detach().float().cpu().numpy()
        count = heads.get(layer.rpartition(".")[2])
        if count and half == "lora_B":  # transformers rotates the two halves of a head, llama.cpp neighbouring pairs
            values = values.reshape(count, 2, -1, RANK).swapaxes(1, 2).reshape(-1, RANK)
        out.add_tensor(f"{names.get_name(layer)}.weight.{half.lower()}", values)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    partial.replace(target)


def main() -> None:
    flags = parse_flags()
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        chats = read_chats(flags.chats)
    except ValueError as error:
        sys.exit(f"{flags.chats}: {error}")
    claim(flags, chats)
    adapter = flags.output / "adapter.gguf"
    write_gguf(train(flags, chats), adapter)
    print(f"Wrote {adapter}. Serve it beside a GGUF file of {flags.model}:")
    print(f"  llama-server --model MODEL.gguf --lora {adapter}")
    print(f"or with Ollama, from a Modelfile with the lines FROM MODEL and ADAPTER {adapter.resolve()}")


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        print("\nInterrupted. The same command resumes from the last checkpoint.", file=sys.stderr)
        sys.exit(130)
