"""Makes programs/llama_8da4w anew: a two-layer Llama with random 4-bit weights, from ExecuTorch's export_llm.

Usage: python make_llama.py OUT. It needs `pip install executorch`.
"""

import json
import subprocess
import sys
from pathlib import Path

import torch
from executorch.examples.models.llama.llama_transformer import construct_transformer
from executorch.examples.models.llama.model_args import ModelArgs
from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401  Registers the attention kernels.
from executorch.runtime import Runtime
from exporting import Call, record

VOCABULARY = 256
LONGEST_CHUNK = 127
SIZES = {"dim": 64, "hidden_dim": 192, "n_layers": 2, "n_heads": 4, "n_kv_heads": 2, "vocab_size": VOCABULARY}
SETTINGS = {
    "base.model_class": "llama3",
    "base.params": "params.json",
    "base.checkpoint": "weights.pth",
    "model.use_kv_cache": True,
    "model.use_sdpa_with_kv_cache": True,
    "quantization.qmode": "8da4w",
    "quantization.group_size": 32,
    "backend.xnnpack.enabled": True,
    "backend.xnnpack.extended_ops": True,
    "export.max_seq_length": LONGEST_CHUNK + 1,
    "export.max_context_length": 512,
    "export.output_name": "model.pte",
    "debug.generate_etrecord": True,
    "hydra.run.dir": ".",
    "hydra.output_subdir": "null",
}


def export(folder: Path) -> None:
    (folder / "params.json").write_text(json.dumps(SIZES))
    # Without a checkpoint, export_llm leaves the norms uninitialised.
    torch.save(construct_transformer(ModelArgs(**SIZES)).state_dict(), folder / "weights.pth")
    overrides = [f"{name}={value}" for name, value in SETTINGS.items()]
    subprocess.run(
        [sys.executable, "-m", "executorch.extension.llm.export.export_llm", *overrides],
        cwd=folder,
        check=True,
    )
    (folder / "etrecord.bin").replace(folder / "model.etrecord")


def conversation(turns: int, prompt: int, steps: int) -> list[Call]:
    chunks = [min(LONGEST_CHUNK, prompt - start) for start in range(0, prompt, LONGEST_CHUNK)]
    calls: list[Call] = []
    position = 0
    for count in (chunks + [1] * steps) * turns:
        calls.append(("forward", (torch.randint(VOCABULARY, (1, count)), torch.tensor([position]))))
        position += count
    return calls


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    export(folder)
    pte = folder / "model.pte"
    # A runner first asks the program for its constants.
    getters: list[Call] = [
        (name, ()) for name in sorted(Runtime.get().load_program(pte).method_names - {"forward"})
    ]
    record(pte, getters + conversation(turns=1, prompt=64, steps=30), folder / "run.etdp")
    record(pte, conversation(turns=3, prompt=140, steps=8), folder / "chat.etdp")


if __name__ == "__main__":
    main()
