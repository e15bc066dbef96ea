"""Exports a small model for XNNPACK, as model.pte and model.etrecord."""

from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower


class Model(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = torch.nn.Conv2d(3, 64, 3)
        self.norm = torch.nn.GroupNorm(8, 64)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return self.norm(self.conv(image))


exported = torch.export.export(Model().eval(), (torch.randn(1, 3, 64, 64),))
lowered = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()], generate_etrecord=True)
program = lowered.to_executorch()
Path("model.pte").write_bytes(program.buffer)
program.get_etrecord().save("model.etrecord")
