"""Makes the cases of models.py anew: their programs, records, dumps and values.

Usage: python make_cases.py OUT [CASE...]. It needs `pip install executorch torchvision`. The tests know the
times in testdata/, so write elsewhere, and copy only what a new test needs.
`etinspect-record --processes 10 --warmup 0` makes a case's repeats.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import models
import torch
from exporting import Case, Inputs, make
from torch import Tensor, nn, randn


def forward(model: nn.Module, *inputs: Tensor) -> Case:
    return Case(model, {"forward": inputs})


def tokens(count: int) -> Inputs:
    return (torch.randint(64, (1, count)),)


def cnn(kernel: int = 3, extra: bool = False) -> Case:
    return replace(forward(models.Cnn(kernel, extra), randn(1, 3, 32, 32)), values=True)


def mobilenet() -> Case:
    from torchvision.models import mobilenet_v2

    return replace(forward(mobilenet_v2(width_mult=0.35), randn(1, 3, 128, 128)), lowering="xnnpack")


def branch() -> Case:
    positive = torch.rand(16, 16)
    both_ways = [("forward", (positive,)), ("forward", (-positive,))]
    return replace(forward(models.Branch(), positive), calls=both_ways, rounds=3)


def dynamic() -> Case:
    batch = torch.export.Dim("batch", min=2, max=4)
    return replace(forward(models.Mlp(), randn(4, 32)), dynamic_shapes=({0: batch},), rounds=10)


def refused(model: nn.Module, example: Tensor) -> Case:
    """XNNPACK's partitioner leaves some or all of it."""
    return Case(model.to(example.dtype), {"forward": (example,)}, "xnnpack", 3)


CASES: dict[str, Callable[[], Case]] = {
    "mlp": lambda: replace(forward(models.Mlp(), randn(4, 32)), values=True),
    "cnn": cnn,
    "cnn_slower": lambda: cnn(kernel=5, extra=True),
    "cnn_xnnpack": lambda: replace(cnn(), lowering="xnnpack"),
    "cnn_xnnpack_int8": lambda: replace(cnn(), lowering="xnnpack_int8"),
    "mobilenet_v2_xnnpack": mobilenet,
    "transformer_xnnpack": lambda: Case(
        models.Transformer(), {"forward": tokens(16)}, "xnnpack", 10, values=True
    ),
    "deep_transformer": lambda: Case(
        models.Transformer(depth=32, width=16), {"forward": tokens(8)}, rounds=25
    ),
    "branch": branch,
    "loop": lambda: replace(forward(models.Loop(), randn(5, 256), randn(256)), rounds=3),
    "unlike_methods": lambda: Case(
        models.Router(), {"text": (randn(4, 32),), "image": (randn(1, 3, 16, 16),)}, rounds=4
    ),
    "two_methods": lambda: Case(
        models.Transformer(depth=1), {"prefill": tokens(16), "decode": tokens(1)}, "xnnpack", 4
    ),
    "named_method": lambda: Case(models.Mlp(), {"encode": (randn(4, 32),)}, rounds=5),
    "dynamic": dynamic,
    "nan": lambda: replace(forward(models.Unstable(), randn(2, 8)), values=True),
    "types": lambda: replace(forward(models.Types(), randn(3, 4)), values=True),
    "channels_last": lambda: replace(forward(models.ChannelsLast(), randn(1, 3, 2, 4)), values=True),
    "odd_names": lambda: replace(forward(models.Größe(), randn(2, 8)), rounds=10),
    "refused/bfloat16": lambda: refused(nn.Conv2d(3, 8, 3), randn(1, 3, 16, 16).bfloat16()),
    "refused/float64": lambda: refused(nn.Conv2d(3, 8, 3), randn(1, 3, 16, 16).double()),
    "refused/conv3d": lambda: refused(nn.Conv3d(3, 8, 3), randn(1, 3, 4, 16, 16)),
    "refused/channel_mean": lambda: refused(models.ChannelMean(), randn(1, 3, 32, 32)),
}


def main() -> None:
    out, *names = sys.argv[1:]
    for name in names or CASES:
        # Builds of one model then share its weights and its input.
        torch.manual_seed(0)
        make(CASES[name](), Path(out, name))


if __name__ == "__main__":
    main()
