"""One recording, made by the user's ExecuTorch in a process of its own."""

import contextlib
import importlib
import importlib.util
import multiprocessing
import os
import tempfile
from collections.abc import Callable
from ctypes import c_long
from dataclasses import dataclass
from importlib import metadata
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from etinspect import Error
from etinspect._workload import Call, Workload

if TYPE_CHECKING:
    from executorch.runtime import Program, Runtime

# Kernels that ExecuTorch's wheel registers only on import, by their operators' namespace.
KERNEL_MODULES = {
    "llama": "executorch.extension.llm.custom_ops.custom_ops",
    "quantized_decomposed": "executorch.kernels.quantized",
}


@dataclass(frozen=True)
class Job:
    program: Path
    # The report of `inspect program`.
    facts: dict[str, Any]
    workload: Workload
    weights: Path | None
    inputs: Path | None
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


def _start_runtime(job: Job) -> "Runtime":
    namespaces = {operator.partition("::")[0] for operator in job.facts["operators"]}
    modules = [*(module for name, module in KERNEL_MODULES.items() if name in namespaces), *job.imports]
    dtypes = {each.dtype for method in job.workload.methods() for each in method.inputs}
    if not modules and "bfloat16" not in dtypes:
        # The runtime then starts without PyTorch, which saves seconds in each process.
        os.environ["EXECUTORCH_PYBINDINGS_TENSOR_OUTPUT"] = "executorch"
    runtime = importlib.import_module("executorch.runtime").Runtime.get()
    for module in modules:
        importlib.import_module(module)
    importlib.import_module("executorch.extension.pybindings.portable_lib")._unsafe_reset_threadpool(
        job.threads
    )
    return runtime


def _load(runtime: "Runtime", job: Job) -> "Program":
    for backend in job.facts["backends"]:
        if backend not in runtime.backend_registry.registered_backend_names:
            raise Error(f"needs {backend}, which this ExecuTorch lacks; record it on the device instead")
    weights = {"data_path": job.weights} if job.weights else {}
    return runtime.load_program(job.program, enable_etdump=True, debug_buffer_size=0, **weights)


def _write_dump(program: "Program", path: Path) -> None:
    """The tracer then starts afresh."""
    path.parent.mkdir(exist_ok=True)
    with contextlib.suppress(RuntimeError):
        program.write_etdump_result_to_file(str(path), os.devnull)
    if not path.exists() or path.stat().st_size == 0:
        raise Error(
            f"ExecuTorch {executorch_version()} wrote no dump, so it was built without the event tracer; "
            "the wheels have it from 1.6 on: pip install --upgrade executorch"
        )


def _record(job: Job, dump: Path, cold_dump: Path, calls_made: c_long) -> None:
    runtime = _start_runtime(job)
    # NumPy comes with ExecuTorch, and only this process needs it.
    from etinspect._inputs import Arguments

    vocabulary = job.facts["metadata"].get("get_vocab_size")
    arguments = Arguments(
        job.workload.methods(), job.inputs, vocabulary if isinstance(vocabulary, int) else 2
    )
    program = _load(runtime, job)
    methods = {method: program.load_method(method.name) for method in job.workload.methods()}

    def run(calls: tuple[Call, ...], path: Path) -> None:
        for call in calls:
            try:
                methods[call.method].execute(arguments.of(call))
            except RuntimeError as problem:
                advice = (
                    "" if job.inputs else "; if made-up inputs do not suit it, give real ones with --inputs"
                )
                raise Error(f"{call.method.name} failed: {problem}{advice}") from None
            calls_made.value += 1
        _write_dump(program, path)

    if job.workload.warm_up:
        run(job.workload.warm_up, cold_dump)
    run(job.workload.timed, dump)


def _child(
    job: Job, dump: Path, cold_dump: Path, calls_made: c_long, log: Path, problems: Connection
) -> None:
    # The runtime logs from C++, so Python's streams are not enough.
    with log.open("wb") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    try:
        _record(job, dump, cold_dump, calls_made)
    except Error as problem:
        problems.send((str(problem), False))
    except ImportError as problem:
        problems.send((f"cannot import what it needs: {problem}", False))
    except RuntimeError as problem:
        problems.send((str(problem), True))


def record(job: Job, dump: Path, cold_dump: Path, show_progress: Callable[[float], None]) -> None:
    """Writes the timed runs to `dump`, and the load and the warm-up, if there is one, to `cold_dump`."""
    # A forked process would share its parent's memory layout, and so its luck.
    context = multiprocessing.get_context("spawn")
    calls_made = context.RawValue(c_long, 0)
    problems, sender = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder, problems, sender:
        log = Path(folder, "log")
        log.touch()
        process = context.Process(target=_child, args=(job, dump, cold_dump, calls_made, log, sender))
        process.start()
        try:
            while process.is_alive() and not problems.poll():
                show_progress(calls_made.value / len(job.workload.warm_up + job.workload.timed))
                process.join(0.2)
            if problems.poll():
                message, needs_log = problems.recv()
            elif process.exitcode != 0:
                message, needs_log = f"the process that ran it ended with status {process.exitcode}", True
            else:
                return
        finally:
            process.kill()
            process.join()
        last_lines = log.read_text(encoding="utf-8", errors="replace").splitlines()[-5:] if needs_log else []
        raise Error("\n  ".join([message, *last_lines]))
