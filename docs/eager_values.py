"""Runs an ETRecord's graph under eager PyTorch and saves every value, for `inspect compare --against`.

Usage: python eager_values.py model.etrecord eager.npz [inputs.pt]

inputs.pt holds a tuple of the method's inputs, from torch.save. Without it, the record's own are used.
"""

import sys
from typing import Any

import numpy
import torch
from executorch.devtools import parse_etrecord


def eager_values(record_path: str, inputs_path: str | None) -> dict[str, Any]:
    record = parse_etrecord(record_path)
    program = record.edge_dialect_program
    inputs = torch.load(inputs_path) if inputs_path else record._representative_inputs
    if inputs is None:
        sys.exit(f"{record_path} holds no inputs; save them with torch.save and name that file")
    weights = {**program.state_dict, **program.constants}
    given = iter(inputs)
    arguments = [
        weights[spec.target] if spec.target else next(given) for spec in program.graph_signature.input_specs
    ]
    # Without garbage collection, the interpreter keeps each node's value.
    interpreter = torch.fx.Interpreter(program.graph_module, garbage_collect_values=False)
    with torch.no_grad():
        interpreter.run(*arguments)
    return {
        node.name: (value.float() if value.dtype == torch.bfloat16 else value).detach().numpy()
        for node, value in interpreter.env.items()
        if isinstance(value, torch.Tensor)
        and (node.op != "placeholder" or node.name in program.graph_signature.user_inputs)
    }


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    numpy.savez(sys.argv[2], **eager_values(sys.argv[1], sys.argv[3] if len(sys.argv) == 4 else None))
