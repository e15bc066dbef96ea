"""Exports a small model for XNNPACK, as model.pte and model.etrecord."""

from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from torch import nn

model = nn.Sequential(nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Conv2d(32, 64, 3), nn.GroupNorm(8, 64)).eval()
exported = torch.export.export(model, (torch.randn(1, 3, 64, 64),))
lowered = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()], generate_etrecord=True)
program = lowered.to_executorch()
Path("model.pte").write_bytes(program.buffer)
program.get_etrecord().save("model.etrecord")
