"""Exports a model and records it, with the file names that the tests expect."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from executorch.extension.pybindings.portable_lib import _unsafe_reset_threadpool
from executorch.runtime import Runtime
from torch import Tensor, nn
from torch.export import Dim, ExportedProgram
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

Inputs = tuple[Tensor, ...]
Call = tuple[str, Inputs]


@dataclass(frozen=True)
class Case:
    model: nn.Module
    # Each method's name, and the inputs that it is exported with.
    methods: dict[str, Inputs]
    lowering: Literal["portable", "xnnpack", "xnnpack_int8", "xnnpack_dynamic_int8"] = "portable"
    # The rounds of calls in run.etdp.
    rounds: int = 20
    # One round; by default, each method with the inputs of its export.
    calls: Sequence[Call] = ()
    # Whether to write debug.etdp, debug.bin, and inputs.pt for etinspect.save_eager_values.
    values: bool = False
    dynamic_shapes: tuple[dict[int, Dim], ...] | None = None
    constants: dict[str, int] = field(default_factory=dict)


def quantized(exported: ExportedProgram, inputs: Inputs, is_dynamic: bool) -> ExportedProgram:
    config = xnnpack_quantizer.get_symmetric_quantization_config(
        is_per_channel=is_dynamic, is_dynamic=is_dynamic
    )
    observed = prepare_pt2e(exported.module(), xnnpack_quantizer.XNNPACKQuantizer().set_global(config))
    observed(*inputs)
    return torch.export.export(convert_pt2e(observed), inputs)


def export_method(case: Case, inputs: Inputs) -> ExportedProgram:
    exported = torch.export.export(case.model.eval(), inputs, dynamic_shapes=case.dynamic_shapes)
    return quantized(exported, inputs, "dynamic" in case.lowering) if "int8" in case.lowering else exported


def export(case: Case, folder: Path) -> None:
    program = to_edge_transform_and_lower(
        {name: export_method(case, inputs) for name, inputs in case.methods.items()},
        partitioner=[] if case.lowering == "portable" else [XnnpackPartitioner()],
        constant_methods=case.constants,
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
        generate_etrecord=True,
    ).to_executorch()
    (folder / "model.pte").write_bytes(program.buffer)
    program.get_etrecord().save(str(folder / "model.etrecord"))


def record(pte: Path, calls: Sequence[Call], dump: Path, debug_buffer: Path | None = None) -> None:
    """Unlike etinspect-record, it keeps the load and the cold first run in the dump, as a C++ runner does."""
    _unsafe_reset_threadpool(1)
    program = Runtime.get().load_program(
        pte, enable_etdump=True, debug_buffer_size=1 << 20 if debug_buffer else 0
    )
    for name, inputs in calls:
        program.load_method(name).execute(inputs)
    program.write_etdump_result_to_file(str(dump), str(debug_buffer or os.devnull))


def make(case: Case, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    export(case, folder)
    calls = list(case.calls or case.methods.items())
    record(folder / "model.pte", calls * case.rounds, folder / "run.etdp")
    if case.values:
        record(folder / "model.pte", calls[:1], folder / "debug.etdp", folder / "debug.bin")
        _, inputs = calls[0]
        torch.save(inputs, folder / "inputs.pt")
