"""Exports small models, unchanged and slowed, and records each build in many processes, in turn.

Usage: python record_noisy.py OUT [PROCESSES]. It needs `pip install executorch`. Keep the machine busy
meanwhile; `./dev bench --noisy OUT` then measures the gate on the recordings.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from executorch.extension.pybindings.portable_lib import _unsafe_reset_threadpool
from executorch.runtime import Runtime
from torch import nn

RUNS = 20
Build = tuple[nn.Module, torch.Tensor]


def convolutions(taps: int = 3, width: int = 32) -> Build:
    kernels = [(3, taps if index == 4 else 3) for index in range(10)]
    layers = [nn.Conv2d(24, 24, kernel, padding=(1, kernel[1] // 2)) for kernel in kernels]
    return nn.Sequential(*(nn.Sequential(layer, nn.ReLU()) for layer in layers)), torch.randn(
        1, 24, 32, width
    )


def mixer(hidden: int = 256, tokens: int = 64) -> Build:
    """Many partitions, with portable norms between them."""
    widths = [hidden if index == 2 else 256 for index in range(6)]
    blocks = [
        (nn.LayerNorm(128), nn.Linear(128, width), nn.GELU(), nn.Linear(width, 128)) for width in widths
    ]
    return nn.Sequential(*(nn.Sequential(*block) for block in blocks)), torch.randn(1, tokens, 128)


def separable(taps: int = 3, width: int = 44) -> Build:
    """Layers of very unlike sizes."""
    layers = [nn.Conv2d(3, 32, 3, padding=1)]
    for index in range(4):
        size = taps if index == 1 else 3
        layers += [
            nn.Conv2d(32, 96, 1),
            nn.Conv2d(96, 96, size, padding=size // 2, groups=96),
            nn.Conv2d(96, 32, 1),
        ]
    return nn.Sequential(*(nn.Sequential(layer, nn.Hardswish()) for layer in layers)), torch.randn(
        1, 3, 44, width
    )


BUILDS: dict[str, Callable[[], Build]] = {
    "mixer/base": mixer,
    "mixer/one_layer": lambda: mixer(hidden=400),
    "mixer/all_layers": lambda: mixer(tokens=70),
    "separable/base": separable,
    "separable/one_layer": lambda: separable(taps=5),
    "separable/all_layers": lambda: separable(width=48),
    "convolutions/base": convolutions,
    "convolutions/one_layer": lambda: convolutions(taps=5),
    "convolutions/all_layers": lambda: convolutions(width=35),
}


def export(build: Build, folder: Path) -> None:
    model, example = build
    exported = torch.export.export(model.eval(), (example,))
    edge = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()], generate_etrecord=True)
    program = edge.to_executorch()
    (folder / "repeats").mkdir(parents=True, exist_ok=True)
    (folder / "model.pte").write_bytes(program.buffer)
    program.get_etrecord().save(str(folder / "model.etrecord"))


def record(folder: Path, example: torch.Tensor, number: int) -> None:
    _unsafe_reset_threadpool(1)
    program = Runtime.get().load_program(folder / "model.pte", enable_etdump=True, debug_buffer_size=0)
    method = program.load_method("forward")
    for _ in range(RUNS):
        method.execute([example])
    program.write_etdump_result_to_file(str(folder / f"repeats/{number:02}.etdp"), os.devnull)


def main() -> None:
    out = Path(sys.argv[1])
    torch.set_num_threads(1)
    examples = {}
    for name, make in BUILDS.items():
        build = make()
        export(build, out / name)
        examples[name] = build[1]
    for number in range(int(sys.argv[2]) if len(sys.argv) > 2 else 40):
        for name, example in examples.items():
            # Forking saves importing torch for each process.
            if os.fork() == 0:
                record(out / name, example, number)
                os._exit(0)
            os.wait()


if __name__ == "__main__":
    main()
