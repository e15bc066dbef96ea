"""Runs an ETRecord's graphs under eager PyTorch and saves every value, for `inspect compare --against`.

Each inputs file is from torch.save. It holds a tuple of the method's inputs or, for a method that keeps state
such as a KV cache, a list of such tuples: the calls in order, of which the last is saved. Without one, the
record's own inputs are used.
"""

import argparse
import contextlib
import importlib
from collections.abc import Sequence
from typing import Any

import numpy
import torch
from executorch.devtools import parse_etrecord
from torch.export import ExportedProgram
from torch.export.graph_signature import OutputKind
from torch.utils._pytree import tree_leaves

# A graph names its operators, so they must be registered before it is read. Not every build has all of these.
OPERATOR_MODULES = (
    "executorch.extension.pybindings.portable_lib",
    "executorch.extension.llm.custom_ops.custom_ops",
    "executorch.kernels.quantized",
    "torch.ao.quantization.fx._decomposed",
)


def run_once(program: ExportedProgram, state: dict[str, Any], inputs: list[Any]) -> dict[str, Any]:
    """Returns the tensors of one call by name, and leaves in `state` the buffers that it changed."""
    signature = program.graph_signature
    if len(inputs) != len(signature.user_inputs):
        raise SystemExit(f"the method takes {len(signature.user_inputs)} inputs, but got {len(inputs)}")
    given = iter(inputs)
    arguments = [state[spec.target] if spec.target else next(given) for spec in signature.input_specs]
    # Without garbage collection, the interpreter keeps each node's value.
    interpreter = torch.fx.Interpreter(program.graph_module, garbage_collect_values=False)
    with torch.no_grad():
        outputs = interpreter.run(*arguments)
    results = []
    for spec, value in zip(signature.output_specs, outputs, strict=True):
        if spec.kind == OutputKind.BUFFER_MUTATION:
            state[spec.target] = value
        else:
            results.append(torch.tensor(value) if isinstance(value, int | float) else value)
    values = {
        node.name: value
        for node, value in interpreter.env.items()
        if node.op != "placeholder" or node.name in signature.user_inputs
    }
    values |= {f"output_{index}": value for index, value in enumerate(results)}
    return {name: value for name, value in values.items() if isinstance(value, torch.Tensor)}


def eager_values(program: ExportedProgram, inputs: Sequence[Any]) -> dict[str, Any]:
    is_calls = isinstance(inputs, list) and bool(inputs) and all(isinstance(call, tuple) for call in inputs)
    state = {**program.state_dict, **program.constants}
    for call in inputs if is_calls else [inputs]:
        values = run_once(program, state, tree_leaves(call))
    return {
        name: (value.float() if value.dtype == torch.bfloat16 else value).detach().numpy()
        for name, value in values.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("etrecord")
    parser.add_argument("archive", help="the .npz to write")
    parser.add_argument("inputs", nargs="*", metavar="[METHOD=]FILE")
    parser.add_argument(
        "--import",
        dest="modules",
        action="append",
        default=[],
        metavar="MODULE",
        help="a module that registers operators of your own",
    )
    options = parser.parse_intermixed_args()
    for module in OPERATOR_MODULES:
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
    for module in options.modules:
        importlib.import_module(module)

    record = parse_etrecord(options.etrecord)
    saved = record.edge_dialect_program
    programs = saved if isinstance(saved, dict) else {next(iter(record._debug_handle_map)): saved}
    files: dict[str, str] = {}
    for argument in options.inputs:
        method, _, path = argument.partition("=")
        if method not in programs and len(programs) > 1:
            parser.error(f"say which of {', '.join(programs)} takes {argument}, as METHOD=FILE")
        files |= {method: path} if path and method in programs else dict.fromkeys(programs, argument)

    arrays: dict[str, Any] = {}
    for method, program in programs.items():
        own = (record._representative_inputs if len(programs) == 1 else None) or program.example_inputs
        inputs = torch.load(files[method]) if method in files else own
        if inputs is None:
            parser.error(f"the record holds no inputs for {method}; save them with torch.save")
        prefix = f"{method}/" if len(programs) > 1 else ""
        arrays |= {prefix + name: array for name, array in eager_values(program, inputs).items()}
    numpy.savez(options.archive, **arrays)


if __name__ == "__main__":
    main()
