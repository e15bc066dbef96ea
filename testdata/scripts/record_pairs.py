"""Exports models, unchanged and a few percent slower, and records each as a pair with the unchanged one.

Usage: python record_pairs.py OUT [MODEL...]. It needs `pip install etinspect executorch torchvision`. Keep
the machine busy meanwhile; `./dev bench gates --noisy OUT` then measures the gate on the recordings.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Literal, get_args

import torch
from exporting import Case, export
from torch import Tensor, nn
from torchvision.models import mobilenet_v2, resnet18

PROCESSES = 42
Change = Literal["unchanged", "one_layer", "all_layers"]
Build = tuple[nn.Module, Tensor]


class Residual(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, (3, width), padding=(1, width // 2))

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.second(torch.relu(self.first(x))))


def padding(change: Change, columns: int) -> nn.Module:
    """More columns slow every layer, while the model's input keeps its shape."""
    return nn.ZeroPad2d((0, 1 + (columns if change == "all_layers" else 0), 0, 0))


def residual(change: Change) -> Build:
    """Layers of unlike sizes, in one partition."""
    return nn.Sequential(
        padding(change, 4),
        nn.Conv2d(3, 16, 3, padding=1),
        Residual(16, 5 if change == "one_layer" else 3),
        nn.Conv2d(16, 64, 3, stride=2, padding=1),
        Residual(64, 3),
        Residual(64, 3),
        nn.Conv2d(64, 128, 3, stride=2, padding=1),
        Residual(128, 3),
    ), torch.zeros(1, 3, 24, 63)


def encoder(change: Change) -> Build:
    """A transformer: many partitions, with portable kernels between them."""
    widths = [640 if change == "one_layer" and index == 2 else 512 for index in range(4)]
    layers = [nn.TransformerEncoderLayer(128, 4, width, batch_first=True) for width in widths]
    more_tokens = nn.ZeroPad2d((0, 0, 0, 4 if change == "all_layers" else 1))
    return nn.Sequential(more_tokens, *layers), torch.zeros(1, 47, 128)


def mobilenet(change: Change) -> Build:
    model = mobilenet_v2()
    if change == "one_layer":
        model.features[0][0] = nn.Conv2d(3, 32, 5, stride=2, padding=2, bias=False)
    return nn.Sequential(padding(change, 8), model), torch.zeros(1, 3, 96, 135)


def resnet(change: Change) -> Build:
    model = resnet18()
    if change == "one_layer":
        model.layer2[0].downsample[0] = nn.Conv2d(64, 128, 3, stride=2, padding=1, bias=False)
    return nn.Sequential(padding(change, 8), model), torch.zeros(1, 3, 64, 103)


MODELS: dict[str, Callable[[Change], Build]] = {
    each.__name__: each for each in (residual, encoder, mobilenet, resnet)
}


def record_model(make: Callable[[Change], Build], out: Path, builds: Path) -> None:
    for change in get_args(Change):
        model, example = make(change)
        (builds / change).mkdir()
        export(Case(model, {"forward": (example,)}, "xnnpack"), builds / change)
        programs = [builds / each / "model.pte" for each in ("unchanged", change)]
        command = ["inspect", "record", *programs, "--processes", str(PROCESSES), "-o", out / change]
        subprocess.run(command, check=True)


def main() -> None:
    for name in sys.argv[2:] or MODELS:
        with tempfile.TemporaryDirectory() as builds:
            record_model(MODELS[name], Path(sys.argv[1], name), Path(builds))


if __name__ == "__main__":
    main()
