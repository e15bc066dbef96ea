"""Exports eight commits of one model, records each as a pair with the one before, and saves their history.

Usage: python record_history.py OUT. It needs `pip install etinspect executorch`,
and writes OUT/history.ndjson.
"""

import subprocess
import sys
from collections import OrderedDict
from pathlib import Path

import torch
from exporting import Case, export
from torch import nn

BLOCKS = 16
# Each commit's random seed, and the blocks whose kernel is 3x5 in place of 3x3.
COMMITS: list[tuple[int, set[int]]] = [
    (0, set()),
    (0, set()),
    (1, set()),
    (1, {4}),
    (2, {4}),
    (2, {4, 11}),
    (2, {4, 7, 11}),
    (3, {4, 7, 11}),
]


def model(seed: int, wide: set[int]) -> nn.Module:
    torch.manual_seed(seed)
    widths = [5 if block in wide else 3 for block in range(BLOCKS)]
    blocks = [nn.Conv2d(32, 32, (3, width), padding=(1, width // 2)) for width in widths]
    return nn.Sequential(OrderedDict(blocks=nn.Sequential(*blocks)))


def main() -> None:
    out = Path(sys.argv[1])
    programs = [out / "builds" / str(number) / "model.pte" for number in range(len(COMMITS))]
    for program, commit in zip(programs, COMMITS, strict=True):
        program.parent.mkdir(parents=True, exist_ok=True)
        export(Case(model(*commit), {"forward": (torch.zeros(1, 32, 32, 32),)}, "xnnpack"), program.parent)
    for number in range(1, len(programs)):
        pair = out / "pairs" / f"c{number}"
        builds = programs[number - 1 : number + 1]
        subprocess.run(["inspect", "record", *builds, "--processes", "7", "-o", pair], check=True)
    subprocess.run(["inspect", "trend", out / "pairs", "--save", out / "history.ndjson"], check=True)


if __name__ == "__main__":
    main()
