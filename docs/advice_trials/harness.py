"""Exports a model with the lines that `inspect advise` printed, records it, and times it."""

import gc
import importlib
import json
import multiprocessing
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from executorch.extension.pybindings import portable_lib
from executorch.runtime import Runtime

INSPECT = os.environ.get("INSPECT", "inspect")
DEFAULT_LOWERING = "lowered = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()])"

Finding = dict[str, Any]

# After the runtime: if the quantized kernels load before it, XNNPACK runs several times slower.
importlib.import_module("executorch.kernels.quantized")
importlib.import_module("executorch.extension.llm.custom_ops.custom_ops")
torch.set_num_threads(1)
# An export makes many objects, and collecting them often would take much of its time.
gc.set_threshold(200_000, 50, 50)


@dataclass
class Lowering:
    """Gathers the options of a script's lowering lines, so that those of several remedies add up."""

    options: dict[str, Any] = field(default_factory=dict)
    config: Any = None

    def __call__(self, exported: object, transform_passes: object = None, **options: object) -> "Lowering":
        self.options |= options | ({"transform_passes": transform_passes} if transform_passes else {})
        return self

    def to_executorch(self, config: object) -> None:
        self.config = config


def export(model: torch.nn.Module, inputs: Sequence[torch.Tensor], script: list[str], folder: Path) -> None:
    """Runs each part of `script` after `exported = torch.export.export(model, inputs)`, into `folder`."""
    lowering = Lowering()
    names: dict[str, Any] = {
        "torch": torch,
        "XnnpackPartitioner": XnnpackPartitioner,
        "to_edge_transform_and_lower": lowering,
        "model": model,
        "inputs": tuple(inputs),
        "samples": [tuple(inputs)],
    }
    with torch.no_grad():
        for lines in ("exported = torch.export.export(model, inputs)", DEFAULT_LOWERING, *script):
            exec(lines, names)
    lowered, has_record = names["lowered"], names["lowered"] is lowering
    if has_record:
        config = EdgeCompileConfig(_check_ir_validity=False)
        options = lowering.options | {"generate_etrecord": True}
        lowered = to_edge_transform_and_lower(names["exported"], compile_config=config, **options)
    program = lowered.to_executorch(lowering.config)
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.iterdir():
        old.unlink()
    (folder / "model.pte").write_bytes(program.buffer)
    if has_record:
        program.get_etrecord().save(str(folder / "model.etrecord"))
    conditions = {"schema": 1, "executorch": version("executorch"), "threads": 1}
    (folder / "recording.json").write_text(json.dumps(conditions))
    torch.save(names["inputs"], folder.with_suffix(".inputs"))


def record(folder: Path, runs: int) -> None:
    """Writes a dump of warm runs: the calmest of three, since the machine may be busy."""
    inputs = torch.load(folder.with_suffix(".inputs"))
    program = Runtime.get().load_program(folder / "model.pte", enable_etdump=True, debug_buffer_size=0)
    method, best = program.load_method("forward"), float("inf")
    torch.save(method.execute(inputs)[0], folder.with_suffix(".result"))
    program.write_etdump_result_to_file(os.devnull, os.devnull)
    for _ in range(3):
        start = time.perf_counter()
        for _ in range(runs):
            method.execute(inputs)
        took = time.perf_counter() - start
        program.write_etdump_result_to_file(
            str(folder / "run.etdp") if took < best else os.devnull, os.devnull
        )
        best = min(best, took)


def time_in_turns(folders: Sequence[Path], turns: int) -> None:
    """Saves each build's fastest run with the tracer off, on the thread's CPU clock."""
    programs = [Runtime.get().load_program(folder / "model.pte") for folder in folders]
    methods = [program.load_method("forward") for program in programs]
    inputs = [torch.load(folder.with_suffix(".inputs")) for folder in folders]
    best = [float("inf")] * len(folders)
    for _ in range(turns):
        for i, method in enumerate(methods):
            for _ in range(2):
                start = time.thread_time()
                method.execute(inputs[i])
                best[i] = min(best[i], time.thread_time() - start)
    for folder, seconds in zip(folders, best, strict=True):
        folder.with_suffix(".ms").write_text(str(1000 * seconds))


def in_new_process(job: Callable[..., None], *arguments: object) -> None:
    """Runs `job` where a program that crashes the runtime fails only its own trial."""

    def on_one_thread() -> None:
        portable_lib._unsafe_reset_threadpool(1)
        job(*arguments)

    process = multiprocessing.get_context("fork").Process(target=on_one_thread)
    process.start()
    process.join()
    if process.exitcode != 0:
        raise RuntimeError(f"{job.__name__} failed")


def advise(*operands: object) -> list[Finding]:
    done = subprocess.run([INSPECT, "advise", *map(str, operands), "--json"], check=True, capture_output=True)
    findings: list[Finding] = json.loads(done.stdout)["rows"]
    return findings


def milliseconds(folder: Path) -> float:
    return float(folder.with_suffix(".ms").read_text())


def mebibytes(folder: Path) -> float:
    return (folder / "model.pte").stat().st_size / 2**20


def gap(before: Path, after: Path) -> float:
    """How far the results moved, relative to their size (by the Euclidean norm)."""
    old, new = (torch.load(folder.with_suffix(".result")).double().flatten() for folder in (before, after))
    return float((old - new).norm() / old.norm())
