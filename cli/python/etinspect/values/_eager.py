"""Runs an ETRecord's graphs under eager PyTorch, and saves their values for `inspect compare --against`."""

import contextlib
import importlib
import io
import json
import os
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from executorch.devtools import parse_etrecord
from torch.export import ExportedProgram
from torch.export.graph_signature import OutputKind
from torch.utils._pytree import tree_leaves

from etinspect import Error
from etinspect.files._ownership import MANIFEST
from etinspect.planning import _input_set
from etinspect.values import _value_runs
from etinspect.values._arrays import NpzWriter, as_array

# A graph names its operators, so they must be registered before it is read. Not every build has all of these.
OPERATOR_MODULES = (
    "executorch.extension.pybindings.portable_lib",
    "executorch.extension.llm.custom_ops.custom_ops",
    "executorch.kernels.quantized",
    "torch.ao.quantization.fx._decomposed",
)
# The archive holds the ETRecord's graphs under this key, so that `inspect` can match another build's values.
GRAPHS_KEY = "@etrecord"
WEIGHT_ENTRIES = (
    "_state_dict",
    "_constants",
    "_example_inputs",
    "reference_outputs",
    "representative_inputs",
)

Arguments = list[Any]
Save = Callable[[str, Any], None]


class _SavingInterpreter(torch.fx.Interpreter):
    """Saves each value as it is made, before a later node can change it in place."""

    def __init__(self, program: ExportedProgram, save: Save) -> None:
        super().__init__(program.graph_module)
        self._inputs, self._save = set(program.graph_signature.user_inputs), save

    def run_node(self, node: torch.fx.Node) -> Any:  # noqa: ANN401
        value = super().run_node(node)
        if node.name in self._inputs or (node.op == "call_function" and isinstance(value, torch.Tensor)):
            self._save(node.name, value)
        return value


class _Method:
    """Keeps the buffers that one call changes for the next, as a loaded method does."""

    def __init__(self, name: str, program: ExportedProgram) -> None:
        self._name, self._program = name, program
        self._state = {**program.state_dict, **program.constants}
        placeholders = [node for node in program.graph.nodes if node.op == "placeholder"]
        specs = program.graph_signature.input_specs
        self._examples = [
            node.meta.get("val") for node, spec in zip(placeholders, specs, strict=True) if not spec.target
        ]

    def arguments(self, given: Arguments) -> Arguments:
        """Arrays become tensors of the method's dtypes. Inputs that were exported as None may be left out."""
        values = [each for each in given if each is not None]
        wanted = sum(example is not None for example in self._examples)
        if len(values) != wanted:
            raise Error(f"{self._name} takes {wanted} inputs, and got {len(values)}")
        arguments: Arguments = []
        for example in self._examples:
            value = None if example is None else values.pop(0)
            if isinstance(example, torch.Tensor):
                value = torch.as_tensor(value).to(example.dtype, copy=True)
            elif isinstance(value, np.ndarray):
                value = value.item()
            arguments.append(value)
        return arguments

    def run(self, arguments: Arguments, save: Save = lambda _name, _value: None) -> list[Any]:
        """Returns the results in the runtime's numbering, which includes the inputs that the call mutated."""
        signature, given = self._program.graph_signature, iter(arguments)
        inputs = [self._state[spec.target] if spec.target else next(given) for spec in signature.input_specs]
        with torch.no_grad():
            outputs = _SavingInterpreter(self._program, save).run(*inputs)
        results = []
        for spec, value in zip(signature.output_specs, outputs, strict=True):
            if spec.kind == OutputKind.BUFFER_MUTATION:
                self._state[spec.target] = value
            elif value is not None:
                results.append(value)
        return results


def _without_weights(etrecord: Path) -> bytes:
    copy = io.BytesIO()
    with zipfile.ZipFile(etrecord) as old, zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            if not name.endswith(WEIGHT_ENTRIES):
                new.writestr(name, old.read(name))
    return copy.getvalue()


def _read_npz(path: Path) -> Arguments:
    if not zipfile.is_zipfile(path):
        raise Error(f"{path}: is no .npz file; write it with numpy.savez")
    with np.load(path) as archive:
        return [archive[name] for name in archive.files]


def _recorded_calls(recording: Path) -> dict[str, list[Arguments]]:
    """The calls whose values `etinspect-record --values` logged, by method."""
    folder = recording / _value_runs.FOLDER
    if not (folder / MANIFEST).is_file():
        raise Error(f"{recording}: holds no values; record it with --values, or pass `inputs`")
    requests = json.loads((folder / MANIFEST).read_bytes())["requests"]
    methods = [call["method"] for calls in requests for call in calls for _ in range(call.get("count", 1))]
    arguments: list[Arguments] = [[] for _ in methods]
    with np.load(folder / _value_runs.INPUTS) as archive:
        for key in archive.files:
            arguments[int(key.partition("/")[0])].append(archive[key])
    calls: dict[str, list[Arguments]] = {}
    for method, each in zip(methods, arguments, strict=True):
        calls.setdefault(method, []).append(each)
    return calls


def _recorded_set(recording: Path) -> Path | None:
    """The folder that `--inputs` named, if it is still there. A recording keeps only the first file."""
    manifest = recording / MANIFEST
    stated = json.loads(manifest.read_bytes()).get("inputs") if manifest.is_file() else None
    files = tuple(map(Path, stated)) if isinstance(stated, list) else ()
    is_whole = len(files) > 1 and all(each.is_file() for each in files)
    return files[0].parent if is_whole and _input_set.files_of(files[0].parent) == files else None


def _entries(method: _Method, inputs: object, save: Save) -> Iterator[tuple[str, Any]]:
    """Runs a method, with `save` for the values of one call. Yields what else goes into the archive."""
    if isinstance(inputs, str | os.PathLike):
        for number, file in enumerate(_input_set.files_of(Path(inputs))):
            arguments = method.arguments(_read_npz(file))
            digest = _input_set.digest(each for each in map(as_array, arguments) if each is not None)
            yield f"digest@{file.stem}", np.frombuffer(digest.encode(), np.uint8)
            for position, result in enumerate(
                method.run(arguments) if number else method.run(arguments, save)
            ):
                yield f"output_{position}@{file.stem}", result
                if number == 0:
                    yield f"output_{position}", result
        return
    is_calls = isinstance(inputs, list) and inputs and all(isinstance(call, tuple) for call in inputs)
    *earlier, last = inputs if isinstance(inputs, list) and is_calls else [inputs]
    for call in earlier:
        method.run(method.arguments(tree_leaves(call)))
    for position, result in enumerate(method.run(method.arguments(tree_leaves(last)), save)):
        yield f"output_{position}", result


def _write(
    path: Path, etrecord: Path, programs: Mapping[str, ExportedProgram], inputs: Mapping[str, object]
) -> None:
    with NpzWriter(path) as archive:
        archive.add(GRAPHS_KEY, np.frombuffer(_without_weights(etrecord), np.uint8))
        for name, given in inputs.items():

            def save(key: str, value: object, prefix: str = f"{name}/" if len(programs) > 1 else "") -> None:
                if (array := as_array(value)) is not None:
                    archive.add(prefix + key, array)

            for key, value in _entries(_Method(name, programs[name]), given, save):
                save(key, value)


def _check_replaceable(target: Path) -> None:
    if target.suffix != ".npz":
        raise Error(f"{target}: the archive's name must end in .npz")
    if target.exists() and target.stat().st_size > 0:
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(target) as earlier:
            if f"{GRAPHS_KEY}.npy" in earlier.namelist():
                return
        raise Error(f"{target}: exists, and holds no eager values; name another file")


def save_values(source: Path, target: Path, inputs: object, imports: Sequence[str]) -> None:
    _check_replaceable(target)
    etrecord = source / "model.etrecord" if source.is_dir() else source
    if not zipfile.is_zipfile(etrecord):
        raise Error(f"{etrecord}: {'is no ETRecord' if etrecord.exists() else 'no such file'}")
    for module in OPERATOR_MODULES:
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
    for module in imports:
        importlib.import_module(module)
    record = parse_etrecord(str(etrecord))
    saved = record.edge_dialect_program
    # If a model has just one method, its graph is saved as `forward`, whatever the method is called.
    programs = saved if isinstance(saved, dict) else {next(iter(record._debug_handle_map), "forward"): saved}

    by_method: dict[str, object]
    if inputs is None and source.is_dir():
        by_method = {
            name: _recorded_set(source) or [*map(tuple, calls)]
            for name, calls in _recorded_calls(source).items()
        }
    elif inputs is None:
        own = record._representative_inputs if len(programs) == 1 else None
        by_method = {name: own or program.example_inputs for name, program in programs.items()}
    elif isinstance(inputs, Mapping) and (len(programs) > 1 or inputs.keys() == programs.keys()):
        by_method = dict(inputs)
    elif len(programs) > 1:
        raise Error(f"{etrecord}: has the methods {', '.join(programs)}; pass `inputs` as a dict by method")
    else:
        by_method = dict.fromkeys(programs, inputs)
    for name, given in by_method.items():
        if name not in programs:
            raise Error(f"{etrecord}: has no method '{name}'; it has {', '.join(programs)}")
        if given is None:
            raise Error(f"{etrecord}: holds no inputs for {name}; pass `inputs`")

    with tempfile.TemporaryDirectory(prefix=".etinspect-", dir=target.absolute().parent) as workspace:
        _write(Path(workspace, target.name), etrecord, programs, by_method)
        Path(workspace, target.name).replace(target)
