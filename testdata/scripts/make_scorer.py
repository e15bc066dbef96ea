"""Exports the float and the dynamic int8 build of values/scorer_*. Usage: python make_scorer.py OUT.

Record each with `inspect record --values`.
"""

import sys
from pathlib import Path

import torch
from exporting import Case, Inputs, export
from torch import nn


def main() -> None:
    torch.manual_seed(0)
    widen = nn.Linear(32, 64)
    # GELU then zeroes most of the signal, as in a trained transformer.
    nn.init.constant_(widen.bias, -4)
    widen.weight.data *= 2
    model = nn.Sequential(widen, nn.GELU(), nn.Flatten(0), nn.Linear(16 * 64, 1))
    methods: dict[str, Inputs] = {"forward": (torch.randn(16, 32),)}
    builds = {"float": Case(model, methods, "xnnpack"), "int8": Case(model, methods, "xnnpack_dynamic_int8")}
    for name, case in builds.items():
        folder = Path(sys.argv[1], f"scorer_{name}")
        folder.mkdir(parents=True, exist_ok=True)
        export(case, folder)


if __name__ == "__main__":
    main()
