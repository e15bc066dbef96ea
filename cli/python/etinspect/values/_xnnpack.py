"""The values inside an XNNPACK blob, and how to make them outputs of its call."""

import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from etinspect.values._flatbuffer import Prefix, Table, round_up

BACKEND = "XnnpackBackend"
# The runtime refuses a graph with more inputs and outputs.
MOST_ARGUMENTS = 4096

# The header: the mark at byte 4, then from byte 10 the offset and size of the graph and of the weights.
_MARK = b"XH00"
_PARTS = struct.Struct("<IIIQ")
_ALIGNMENT = 128

_GRAPH_LAYOUT, _VALUE_LAYOUT, _QUANTIZED_LAYOUT, _TENSOR_LAYOUT = "@@@I@@@@@", "B@", "@B@", "hI@IIII"
_NODES, _VALUES, _ARGUMENT_COUNT, _OUTPUT_IDS = 1, 2, 3, 5
_DATATYPE, _SIZES, _CONSTANT, _ARGUMENT, _FLAGS, _ID = 0, 2, 3, 4, 5, 6
_QUANTIZED, _IS_OUTPUT, _NO_HANDLE, _NO_ID = 2, 2, 0xFFFF, 0xFFFF_FFFF

# By XNNPACK's datatype: ExecuTorch's code for it, and the bytes of an element.
_LOGGABLE = {1: (6, 4), 3: (1, 1), 4: (0, 1)}
_FLOAT32, _HALF_PRECISION = 1, (2, 14)

_TRANSPOSE, _CONVERT, _RESHAPE, _LAST_KNOWN_TYPE = 5, 18, 20, 48
# Node types, and the fields that hold the ids of their inputs and of their output. The rest are unary.
_OPERAND_FIELDS = {
    node_type: fields
    for node_types, fields in (
        ((1, 8, 12, 15, 16, 26, 31, 37), ((0, 1), 2)),  # Binary operators and matrix products
        ((2,), ((0, 1, 2), 3)),  # Fully connected
        ((7, 13, 39), ((15, 16, 17), 18)),  # Convolutions
        ((11, 14), ((10,), 11)),  # Pools
        ((21,), ((6,), 7)),  # The pool that also gives indexes
        ((25, 29), ((1,), 2)),  # Leaky ReLU and ELU
        ((5, 9, 20), ((2,), 3)),  # Transpose, resize and reshape
        ((10, 35), ((3,), 4)),  # Pad and slice
        ((32, 33, 34, 38), ((1, 2), 5)),  # Concatenations, by their first two inputs
        ((36,), ((0, 1, 2), 5)),  # Attention
    )
    for node_type in node_types
}


@dataclass(frozen=True)
class InnerValue:
    """What a node computes for other nodes of the same blob."""

    id: int
    # The node's position in the blob, and its debug handle.
    node: int
    handle: int | None
    datatype: int
    # Upper bounds, in XNNPACK's order of dimensions.
    sizes: tuple[int, ...]

    def obstacle(self) -> str | None:
        """Why the value cannot be logged; None if it can."""
        if self.datatype in _HALF_PRECISION:
            return "ExecuTorch's tracer cannot log float16 or bfloat16"
        # The blob gives a scalar the sizes [1], and the call fails if it has no dimension at run time.
        return "XNNPACK cannot return a scalar" if self.sizes == (1,) else None

    def dtype_code(self) -> int:
        return _LOGGABLE[self.datatype][0]

    def size_in_bytes(self) -> int:
        return math.prod(self.sizes) * _LOGGABLE[self.datatype][1]


def _tensor_of(value: Table) -> Table:
    return value.table(1).table(0) if value.number(0, "B") == _QUANTIZED else value.table(1)


class Blob:
    def __init__(self, data: bytes) -> None:
        self._graph, self._weights = data, b""
        if data[4:8] == _MARK:
            start, size, weights_start, weights_size = _PARTS.unpack_from(data, 10)
            self._graph = data[start : start + size]
            self._weights = data[weights_start : weights_start + weights_size]
        self._root = Table.root(self._graph)

    def inner_values(self) -> Iterator[InnerValue]:
        """The values that nodes compute for other nodes.

        A value that only repeats another is left out: one in a second layout, dequantized, or quantized at
        run time.
        """
        tensors = {tensor.number(_ID): tensor for tensor in map(_tensor_of, self._root.tables(_VALUES))}
        constants = {_NO_ID} | {number for number, tensor in tensors.items() if tensor.number(_CONSTANT)}
        for position, node in enumerate(self._root.tables(_NODES)):
            node_type, operands, handle = node.number(0, "B"), node.table(1), node.number(2)
            if node_type > _LAST_KNOWN_TYPE:
                continue
            input_fields, output_field = _OPERAND_FIELDS.get(node_type, ((0,), 1))
            output = operands.number(output_field)
            if all(operands.number(field) in constants for field in input_fields):
                constants.add(output)
                continue
            tensor = tensors[output]
            datatype = tensor.number(_DATATYPE, "h")
            is_inserted = node_type in (_TRANSPOSE, _RESHAPE) and handle == _NO_HANDLE
            dequantizes = node_type == _CONVERT and datatype == _FLOAT32
            is_plain = datatype in _LOGGABLE or datatype in _HALF_PRECISION
            if is_plain and not (is_inserted or dequantizes or tensor.number(_FLAGS)):
                known_handle = None if handle == _NO_HANDLE else handle
                yield InnerValue(output, position, known_handle, datatype, tensor.numbers(_SIZES))

    def with_outputs(self, values: Sequence[InnerValue], first_argument: int) -> bytes:
        """The blob with `values` as the arguments of its call from `first_argument` on."""
        prefix = Prefix()
        arguments = {value.id: first_argument + i for i, value in enumerate(values)}

        def as_output(value: Table) -> int:
            tensor = _tensor_of(value)
            if tensor.number(_ID) not in arguments:
                return value.position
            changes = {_ARGUMENT: arguments[tensor.number(_ID)], _FLAGS: _IS_OUTPUT}
            content = prefix.copy(tensor, _TENSOR_LAYOUT, changes)
            if value.number(0, "B") == _QUANTIZED:
                content = prefix.copy(value.table(1), _QUANTIZED_LAYOUT, {0: content})
            return prefix.copy(value, _VALUE_LAYOUT, {1: content})

        root = prefix.copy(
            self._root,
            _GRAPH_LAYOUT,
            {
                _VALUES: prefix.tables([as_output(value) for value in self._root.tables(_VALUES)]),
                _ARGUMENT_COUNT: first_argument + len(values),
                _OUTPUT_IDS: prefix.numbers("I", [*self._root.numbers(_OUTPUT_IDS), *arguments]),
            },
        )
        graph = prefix.finish(root, self._graph[4:8], _ALIGNMENT) + self._graph
        weights_start = _ALIGNMENT + round_up(len(graph), _ALIGNMENT)
        header = bytes(4) + _MARK + struct.pack("<H", 10 + _PARTS.size)
        header += _PARTS.pack(_ALIGNMENT, len(graph), weights_start, len(self._weights))
        return (header.ljust(_ALIGNMENT, b"\0") + graph).ljust(weights_start, b"\0") + self._weights
