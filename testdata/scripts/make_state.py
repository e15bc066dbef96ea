"""Makes state/ anew: programs with mutable buffers. Usage: python make_state.py OUT."""

import os
import sys
from pathlib import Path

import torch
from executorch.exir import ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from exporting import record
from torch import Tensor, nn

EXAMPLE = (torch.ones(2, 4),)


class Running(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("peak", torch.full((2, 4), 3.0))

    def forward(self, x: Tensor) -> Tensor:
        return x / self.peak.copy_(torch.maximum(self.peak, x))


class Stream(nn.Module):
    """Three buffers of one type. `last` is only overwritten, so its first value does not matter."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("last", torch.ones(2, 4))
        self.left, self.right = Running(), Running()

    def forward(self, x: Tensor) -> Tensor:
        self.last.copy_(x)
        return self.right(x) + self.left(-x)


class Tally(nn.Module):
    """`read` never writes the buffer, and `negate` does not use it."""

    def __init__(self, role: str) -> None:
        super().__init__()
        self.role = role
        if role != "negate":
            self.register_buffer("total", torch.zeros(2, 4))

    def forward(self, x: Tensor) -> Tensor:
        if self.role == "negate":
            return -x
        return x * (self.total.add_(x) if self.role == "add" else self.total)


def save(path: Path, methods: dict[str, nn.Module], config: ExecutorchBackendConfig) -> None:
    exported = {name: torch.export.export(model, EXAMPLE) for name, model in methods.items()}
    program = to_edge_transform_and_lower(exported, generate_etrecord=True).to_executorch(config)
    path.with_suffix(".pte").write_bytes(program.buffer)
    # The builds of Stream have the same graph.
    if "forward" in methods:
        program.get_etrecord().save(str(path.with_name("model.etrecord")))


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for name, stored in (("lost", []), ("half", ["left_peak"]), ("stored", ["left_peak", "right_peak"])):
        config = ExecutorchBackendConfig(passes=[InitializedMutableBufferPass(stored)])
        save(folder / name, {"forward": Stream()}, config)
    for name in ("lost", "stored"):
        record(
            folder / f"{name}.pte", [("forward", EXAMPLE)], folder / f"{name}.etdp", folder / f"{name}.bin"
        )
        os.truncate(folder / f"{name}.bin", 1024)
    for name, is_shared in (("shared", True), ("apart", False)):
        config = ExecutorchBackendConfig(
            memory_planning_pass=MemoryPlanningPass(share_mutable_buffers=is_shared),
            emit_mutable_buffer_names=is_shared,
        )
        save(folder / name, {role: Tally(role) for role in ("add", "read", "negate")}, config)


if __name__ == "__main__":
    main()
