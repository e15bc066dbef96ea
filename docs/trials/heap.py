"""Compares the heap that `inspect memory` works out with the one that the recorder measures.

    python docs/trials/heap.py FOLDER

It exports ten models for XNNPACK into FOLDER, unless they are there, and prints the table in
memory-method.md. It needs etinspect, executorch, torchvision and transformers. The weights are random, which
changes no size.
"""

import argparse
import subprocess
from collections.abc import Callable
from pathlib import Path

import torch
import torchvision
import transformers
from etinspect import report
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower

Example = tuple[torch.nn.Module, torch.Tensor]


def classifier(name: str) -> Callable[[], Example]:
    return lambda: (torchvision.models.get_model(name), torch.randn(1, 3, 224, 224))


def minilm() -> Example:
    config = transformers.BertConfig(
        hidden_size=384,
        num_hidden_layers=6,
        num_attention_heads=12,
        intermediate_size=1536,
        return_dict=False,
    )
    return transformers.BertModel(config), torch.ones(1, 128, dtype=torch.int64)


def whisper_encoder() -> Example:
    # The defaults are whisper-tiny's.
    model = transformers.WhisperModel(transformers.WhisperConfig())
    return model.encoder, torch.randn(1, 80, 3000)


def segmenter() -> Example:
    model = torchvision.models.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None)
    return model, torch.randn(1, 3, 320, 320)


MODELS: dict[str, Callable[[], Example]] = {
    "SqueezeNet 1.1": classifier("squeezenet1_1"),
    "ShuffleNetV2 x1.0": classifier("shufflenet_v2_x1_0"),
    "MobileNetV3-Small": classifier("mobilenet_v3_small"),
    "MNASNet 0.5": classifier("mnasnet0_5"),
    "RegNetX-400MF": classifier("regnet_x_400mf"),
    "EfficientNet-B0": classifier("efficientnet_b0"),
    "ResNet-18": classifier("resnet18"),
    "LR-ASPP, 320×320": segmenter,
    "MiniLM-L6, 128 tokens": minilm,
    "whisper-tiny's encoder": whisper_encoder,
}


def export(model: torch.nn.Module, example: torch.Tensor, path: Path) -> None:
    exported = torch.export.export(model.eval().requires_grad_(False), (example,))
    config = EdgeCompileConfig(_check_ir_validity=False)
    lowered = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()], compile_config=config)
    path.write_bytes(lowered.to_executorch().buffer)


def table_line(name: str, program: Path) -> str:
    folder = program.with_suffix(".profile")
    once = ["--runs", "1", "--warmup", "0"]
    subprocess.run(["etinspect-record", program, "-o", folder, *once], check=True, capture_output=True)
    footprint = report("memory", folder)["footprint"]
    planned = sum(part["bytes"] for part in footprint["parts"] if part["kind"] == "planned")
    estimated, measured = footprint["heap_bytes"], footprint["measured"]["heap_bytes"]
    sizes = " | ".join(f"{size / 1e6:.1f}" for size in (planned, estimated, measured))
    return f"| {name} | {sizes} | {estimated / measured - 1:+.1%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(exist_ok=True)
    programs = {name: folder / f"{number}.pte" for number, name in enumerate(MODELS)}
    for name, program in programs.items():
        if not program.exists():
            export(*MODELS[name](), program)
    print("| Model | Planned, MB | Estimated heap, MB | Measured heap, MB | Error |\n|---|--:|--:|--:|--:|")
    for name, program in programs.items():
        print(table_line(name, program), flush=True)


if __name__ == "__main__":
    main()
