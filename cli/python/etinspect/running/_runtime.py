"""Runs programs with the user's ExecuTorch. Whatever loads the runtime must run in a child process."""

import contextlib
import ctypes
import importlib
import importlib.util
import itertools
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from etinspect import Error
from etinspect.planning._calls import Call, Workload
from etinspect.running import _memory, _process

LLM_KERNELS = "executorch.extension.llm.custom_ops.custom_ops"
QUANTIZED_KERNELS = "executorch.kernels.quantized"
SECONDS_BETWEEN_PROGRESS = 0.2


@dataclass(frozen=True)
class Job:
    # The program as the user named it, for messages.
    name: str
    program: Path
    # The report of `inspect program`.
    facts: dict[str, Any]
    workload: Workload
    weights: Path | None
    threads: int
    imports: tuple[str, ...]


def executorch_version() -> str:
    """Fails if there is no ExecuTorch."""
    if not importlib.util.find_spec("executorch"):
        raise Error(
            "it runs the model with ExecuTorch, which this Python lacks: pip install 'executorch>=1.6'"
        )
    try:
        return metadata.version("executorch")
    except metadata.PackageNotFoundError:
        return "of unknown version"


def _quantized_library() -> Path | None:
    """The shared library of the quantized kernels, if this build of ExecuTorch has one.

    Loading it directly avoids the kernels' Python module, which imports PyTorch.
    """
    package = importlib.import_module("executorch").__path__
    found = (
        each for folder in package for each in Path(folder, "lib").glob("*executorch_kernels_quantized.*")
    )
    return next((each for each in found if each.suffix in (".so", ".dylib", ".dll")), None)


def start(jobs: Sequence[Job]) -> ModuleType:
    """Returns the runtime's bindings, with the kernels and the threads that these jobs need."""
    namespaces = {operator.partition("::")[0] for job in jobs for operator in job.facts["operators"]}
    modules = [LLM_KERNELS] if "llama" in namespaces else []
    library = _quantized_library() if "quantized_decomposed" in namespaces else None
    if "quantized_decomposed" in namespaces and not library:
        modules.append(QUANTIZED_KERNELS)
    modules += [module for job in jobs for module in job.imports]
    dtypes = {port.dtype for job in jobs for method in job.workload.methods() for port in method.inputs}
    needs_torch = bool(modules) or "bfloat16" in dtypes
    # Starting without PyTorch saves seconds in each process.
    os.environ["EXECUTORCH_PYBINDINGS_TENSOR_OUTPUT"] = "torch" if needs_torch else "executorch"
    # The runtime is loaded first. If the quantized kernels load before it, XNNPACK can run several times
    # slower.
    bindings = importlib.import_module("executorch.extension.pybindings.portable_lib")
    if library:
        ctypes.CDLL(str(library))
    for module in modules:
        importlib.import_module(module)
    bindings._unsafe_reset_threadpool(jobs[0].threads)
    for job in jobs:
        for backend in job.facts["backends"]:
            if backend not in bindings._get_registered_backend_names():
                raise Error(
                    f"{job.name}: needs {backend}, which this ExecuTorch lacks; record it on the device"
                )
    return bindings


def arguments_for(job: Job, calls: Sequence[Call]) -> dict[Call, list[object]]:
    """The arguments of each call. Call `start` first, which decides between NumPy and PyTorch tensors."""
    from etinspect.planning._arguments import arguments_of

    declared = job.facts["metadata"].get("get_vocab_size")
    vocabulary = declared if isinstance(declared, int) and declared > 0 else 2
    return {call: arguments_of(call, vocabulary) for call in dict.fromkeys(calls)}


class Model:
    """A loaded program. Each method is loaded at its first call."""

    def __init__(self, bindings: ModuleType, job: Job, traced: bool, debug_buffer_bytes: int = 0) -> None:
        self._job = job
        # `Runtime.load_program` would give all methods one arena, where they overwrite each other's state.
        # This loader gives each its own, as an app's `Module` does.
        try:
            self.module = bindings._load_for_executorch(
                str(job.program), str(job.weights) if job.weights else None, traced, debug_buffer_bytes
            )
        except RuntimeError as problem:
            raise _process.RunFailed(f"{job.name}: ExecuTorch cannot load it: {problem}") from None

    def run(self, call: Call, arguments: list[object]) -> list[object]:
        """Makes one call. The results are in the method's own memory, so its next call overwrites them."""
        try:
            return list(self.module.run_method(call.method.name, arguments, clone_outputs=False))
        except RuntimeError as problem:
            raise _process.RunFailed(f"{self._job.name}: {_failure(call, problem)}") from None

    def write_dump(self, path: Path, debug_buffer: Path | None = None) -> None:
        """Writes the events logged so far as an ETDump. The tracer then starts afresh."""
        path.parent.mkdir(exist_ok=True)
        with contextlib.suppress(RuntimeError):
            self.module.write_etdump_result_to_file(str(path), str(debug_buffer or os.devnull))
        check_dump_is_whole(path)


def _failure(call: Call, problem: RuntimeError) -> str:
    if call.inputs:
        return f"{call.method.name} failed on {call.inputs}: {problem}"
    if call.position:
        advice = "if its cache is shorter, give a smaller --prompt and --steps"
        return f"{call.method.name} failed at position {call.position}: {problem}; {advice}"
    advice = "if made-up inputs do not suit it, give real ones with --inputs"
    return f"{call.method.name} failed: {problem}; {advice}"


def check_dump_is_whole(path: Path) -> None:
    """Raises if the dump is missing or shorter than its size prefix says.

    ExecuTorch does not always report a failed write.
    """
    if not path.exists():
        # A folder that takes no more files raises here, with its own cause.
        path.touch()
        raise Error(
            f"ExecuTorch {executorch_version()} wrote no dump, so it was built without the event tracer; "
            "the wheels have it from 1.6 on: pip install --upgrade executorch"
        )
    with path.open("rb") as file:
        expected = 4 + int.from_bytes(file.read(4), "little")
    if (written := path.stat().st_size) < expected:
        raise Error(f"a dump was cut short after {written} bytes were written; is the disk full?")


def try_calls(job: Job, calls: Sequence[Call]) -> _memory.Memory | None:
    """Makes the calls, and returns the memory that they took. The tracer is off, since its log grows."""
    bindings = start([job])
    arguments = arguments_for(job, calls)
    meter = _memory.Meter()
    model = Model(bindings, job, traced=False)
    for call in calls:
        model.run(call, arguments[call])
    return meter.read()


def turns(workloads: Sequence[Workload], warming_up: bool) -> list[tuple[int, int]]:
    """The order of all requests, as (workload, request). The workload that goes first changes each time."""
    queues = [
        [(side, at) for at in range(len(each.requests))] * (each.warmup if warming_up else each.runs)
        for side, each in enumerate(workloads)
    ]
    # The order swaps with each request and again with each round. Otherwise, with an even number of requests
    # in a round, the same workload would go first for a given request in every round.
    per_round = len(workloads[0].requests)
    order: list[tuple[int, int]] = []
    for number, together in enumerate(itertools.zip_longest(*queues)):
        is_swapped = sum(divmod(number, per_round)) % 2 == 1
        order += filter(None, reversed(together) if is_swapped else together)
    return order


def record(jobs: Sequence[Job], dumps: Sequence[Path], cold_dumps: Sequence[Path]) -> None:
    """Runs the jobs in turns, and writes two dumps for each. The first job is loaded first.

    `cold_dumps` get the load and the warm-up, and `dumps` get the timed runs. A job without a warm-up writes
    no cold dump.
    """
    bindings = start(jobs)
    # A set of inputs may not fit in memory, so each file after the first is read just before its call.
    prepared = [
        arguments_for(
            job, [call for at, call in enumerate(job.workload.calls()) if at == 0 or not call.inputs]
        )
        for job in jobs
    ]
    models = [Model(bindings, job, traced=True) for job in jobs]
    workloads = [job.workload for job in jobs]
    total = sum(len(each.calls()) * (each.warmup + each.runs) for each in workloads)
    made, told_at = 0, time.monotonic()
    for warming_up, paths in ((True, cold_dumps), (False, dumps)):
        for side, request in turns(workloads, warming_up):
            for call in workloads[side].requests[request]:
                arguments = prepared[side] if call in prepared[side] else arguments_for(jobs[side], [call])
                models[side].run(call, arguments[call])
                made += 1
                if time.monotonic() - told_at > SECONDS_BETWEEN_PROGRESS:
                    _process.tell_progress(made / total)
                    told_at = time.monotonic()
        for model, workload, path in zip(models, workloads, paths, strict=True):
            if workload.warmup or not warming_up:
                model.write_dump(path)
