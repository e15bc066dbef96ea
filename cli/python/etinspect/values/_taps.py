"""Rewrites a .pte so that it logs the values inside its XNNPACK partitions. It needs no ExecuTorch.

The runtime logs a delegate call's arguments and nothing inside it. A tap makes an inner value one more
argument. Instructions keep their numbers, so the program's ETRecord still fits.
"""

import itertools
import math
import shutil
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from etinspect import Error
from etinspect.values import _xnnpack
from etinspect.values._flatbuffer import Prefix, Table, round_up

# The name of each tap's tensor. `inspect` tells taps from a call's own arguments by it.
TAP_NAME = "etinspect.tap"

# From byte 8: a mark, the header's length, the end of the tables, the segments' start and their size.
_HEADER, _HEADER_MARK = struct.Struct("<4sIQQQ"), b"eh00"
# Follows the header in a rewritten program, where no reader looks.
_SIGNATURE = b"tapped by etinspect"
# The largest page that a loader may expect data to be aligned to.
_PAGE = 16384
_BLOB_ALIGNMENT = 128
# XNNPACK's kernels read past the end of their inputs, by up to this much on Hexagon.
_TAP_PADDING = 128
# The tracer aligns each tensor in its debug buffer.
_LOG_ALIGNMENT = 64

# Each table's layout, spelled as in _flatbuffer.py, and the indices of its fields in schemas/program.fbs.
_PROGRAM_LAYOUT, _METHODS, _INLINE_BLOBS, _SEGMENTS = "I@@@@@@@", 1, 3, 4
_METHOD_LAYOUT, _VALUES, _RESULTS, _CHAINS, _OPERATORS, _DELEGATES, _BUFFERS = "@" * 10, 2, 4, 5, 6, 7, 8
_CHAIN_LAYOUT, _INSTRUCTIONS = "@@@@", 2
_UNION_LAYOUT, _CALL_LAYOUT, _DELEGATE_LAYOUT, _TENSOR_LAYOUT = "B@", "i@@", "@@@", "bi@@BI@bb@"
_KERNEL_CALL, _DELEGATE_CALL, _JUMP = 1, 2, 4
_TENSOR, _TENSOR_LISTS = 5, (10, 11)
_IN_A_SEGMENT, _BOUNDED = 1, 1

# By ExecuTorch's code for a dtype. The others take one byte.
_ELEMENT_BYTES = {
    2: 2,
    3: 4,
    4: 8,
    5: 2,
    6: 4,
    7: 8,
    8: 4,
    9: 8,
    10: 16,
    14: 4,
    15: 2,
    22: 2,
    27: 2,
    28: 4,
    29: 8,
}
_HALF_PRECISION = {5: "float16", 15: "bfloat16"}


@dataclass(frozen=True)
class Tap:
    method: str
    # The partition's position among the method's delegates, and the instructions that call it.
    delegate: int
    instructions: tuple[int, ...]
    value: _xnnpack.InnerValue
    # Why the value cannot be tapped; None if it can.
    obstacle: str | None


@dataclass(frozen=True)
class LogSize:
    """How much of a debug buffer one call of a method fills."""

    size: int
    # False with dynamic shapes or control flow, where a call may need less or more.
    is_exact: bool


def _tensor_bytes(dtype_code: int, sizes: Sequence[int]) -> int:
    return math.prod(sizes) * _ELEMENT_BYTES.get(dtype_code, 1)


def logged_bytes(dump: bytes) -> int:
    """How much of its debug buffer an ETDump refers to."""
    events = [event for run in Table.root(dump, 4).tables(1) for event in run.tables(3)]
    values = [event.table(2).table(2) for event in events if event.target(2)]
    tensors = [value.table(1) for value in values if value.target(1)]
    tensors += [tensor for value in values if value.target(2) for tensor in value.table(2).tables(0)]
    ends = (
        each.number(3, "q") + _tensor_bytes(each.number(0, "b"), each.numbers(1, "q")) for each in tensors
    )
    return max([0, *ends])


def _instructions(method: Table) -> list[Table]:
    return [instruction for chain in method.tables(_CHAINS) for instruction in chain.tables(_INSTRUCTIONS)]


def _delegate_calls(method: Table) -> dict[int, dict[int, Table]]:
    """For each delegate, its calls by their instructions. Several can share one."""
    calls: dict[int, dict[int, Table]] = {}
    for number, instruction in enumerate(_instructions(method)):
        if instruction.number(0, "B") == _DELEGATE_CALL:
            calls.setdefault(instruction.table(1).number(0), {})[number] = instruction.table(1)
    return calls


def _logged_tensors(method: Table) -> Iterator[Table]:
    """The tensors that the tracer logs: kernels' results, delegate calls' arguments, the method's results."""
    values, operators = method.tables(_VALUES), method.tables(_OPERATORS)
    logged = list(method.numbers(_RESULTS, "i"))
    for instruction in _instructions(method):
        kind, call = instruction.number(0, "B"), instruction.table(1)
        if kind == _DELEGATE_CALL:
            logged += call.numbers(1, "i")
        elif kind == _KERNEL_CALL and not operators[call.number(0)].text(0).startswith("executorch_prim::"):
            logged += call.numbers(1, "i")[-1:]
    for index in logged:
        is_list = values[index].number(0, "B") in _TENSOR_LISTS
        for member in values[index].table(1).numbers(0, "i") if is_list else (index,):
            if member >= 0 and values[member].number(0, "B") == _TENSOR:
                yield values[member].table(1)


def _add_tap_tensor(prefix: Prefix, value: _xnnpack.InnerValue, offset: int) -> int:
    """Adds the value for a tap's tensor, at `offset` in the first planned buffer.

    The tensor is dynamic, so the delegate call resizes it and the dump has its real sizes.
    """
    tensor = {
        0: value.dtype_code(),
        2: prefix.numbers("i", value.sizes),
        3: prefix.numbers("B", range(len(value.sizes))),
        6: prefix.table("III", {0: 1, 1: offset & 0xFFFF_FFFF, 2: offset >> 32}),
        8: _BOUNDED,
        9: prefix.table("Q@", {1: prefix.text(TAP_NAME)}),
    }
    return prefix.table(_UNION_LAYOUT, {0: _TENSOR, 1: prefix.table(_TENSOR_LAYOUT, tensor)})


class Program:
    """A .pte that `inspect program` has found to be sound. Its weights are never held in memory."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            start = file.read(8 + _HEADER.size)
            if start[4:6] != b"ET":
                raise Error("is no plain .pte file, so its inner values cannot be tapped")
            tables_end, self._segments_start = path.stat().st_size, 0
            if start[8:12] == _HEADER_MARK:
                tables_end, self._segments_start = _HEADER.unpack_from(start, 8)[2:4]
            file.seek(0)
            self._tables = file.read(tables_end)
        self._root = Table.root(self._tables)
        self._methods = {method.text(0): method for method in self._root.tables(_METHODS)}
        self._segments = self._root.tables(_SEGMENTS)

    def _blob(self, delegate: Table) -> _xnnpack.Blob:
        index = delegate.table(1).number(1)
        if delegate.table(1).number(0, "b") != _IN_A_SEGMENT:
            return _xnnpack.Blob(self._root.tables(_INLINE_BLOBS)[index].raw(0))
        with self._path.open("rb") as file:
            file.seek(self._segments_start + self._segments[index].number(0, "Q"))
            return _xnnpack.Blob(file.read(self._segments[index].number(1, "Q")))

    def is_rewritten(self) -> bool:
        """Whether `write_tapped` wrote it."""
        return self._tables.startswith(_SIGNATURE, 8 + _HEADER.size)

    def half_precision_type(self, method: str) -> str | None:
        """Names the half-precision dtype that the method would log, if any. Logging one corrupts the dump."""
        codes = {tensor.number(0, "b") for tensor in _logged_tensors(self._methods[method])}
        return next((name for code, name in _HALF_PRECISION.items() if code in codes), None)

    def possible_taps(self, method: str) -> Iterator[Tap]:
        delegates = self._methods[method].tables(_DELEGATES)
        for index, calls in _delegate_calls(self._methods[method]).items():
            if delegates[index].text(0) != _xnnpack.BACKEND:
                continue
            room = _xnnpack.MOST_ARGUMENTS - max(len(call.numbers(1)) for call in calls.values())
            for value in self._blob(delegates[index]).inner_values():
                obstacle = value.obstacle()
                if not obstacle and (room := room - 1) < 0:
                    obstacle = f"a partition can have at most {_xnnpack.MOST_ARGUMENTS} inputs and outputs"
                yield Tap(method, index, tuple(calls), value, obstacle)

    def log_size(self, method: str, taps: Sequence[Tap]) -> LogSize:
        tensors = list(_logged_tensors(self._methods[method]))
        sizes = [_tensor_bytes(each.number(0, "b"), each.numbers(2)) for each in tensors]
        sizes += [tap.value.size_in_bytes() for tap in taps if tap.method == method for _ in tap.instructions]
        jumps = any(each.number(0, "B") == _JUMP for each in _instructions(self._methods[method]))
        return LogSize(
            sum(size + _LOG_ALIGNMENT for size in sizes),
            not jumps and not any(tensor.number(8, "b") for tensor in tensors),
        )

    def _add_method(self, prefix: Prefix, method: Table, taps: Sequence[Tap], blobs: list[bytes]) -> int:
        """Appends the method's new blobs to `blobs`, which become the segments after the program's own."""
        values = [value.position for value in method.tables(_VALUES)]
        old_delegates, old_instructions = method.tables(_DELEGATES), _instructions(method)
        delegates = [delegate.position for delegate in old_delegates]
        instructions = [instruction.position for instruction in old_instructions]
        # A runner may give all methods one arena, so taps must lie beyond the state of each.
        start = max(sum(each.numbers(_BUFFERS, "q")[1:2]) for each in self._methods.values())
        end = start
        for index, group in itertools.groupby(taps, lambda tap: tap.delegate):
            of_delegate, first_slot = list(group), len(values)
            # Each call's taps are logged before the next call, which can then reuse their memory.
            offset = round_up(start, _TAP_PADDING)
            for tap in of_delegate:
                values.append(_add_tap_tensor(prefix, tap.value, offset))
                offset += round_up(tap.value.size_in_bytes(), _TAP_PADDING) + _TAP_PADDING
            end = max(end, offset)
            for number in of_delegate[0].instructions:
                call = old_instructions[number].table(1)
                arguments = call.numbers(1, "i")
                longer = prefix.numbers("i", [*arguments, *range(first_slot, len(values))])
                new_call = prefix.copy(call, _CALL_LAYOUT, {1: longer})
                instructions[number] = prefix.copy(old_instructions[number], _UNION_LAYOUT, {1: new_call})
            reference = prefix.table("bI", {0: _IN_A_SEGMENT, 1: len(self._segments) + len(blobs)})
            delegates[index] = prefix.copy(old_delegates[index], _DELEGATE_LAYOUT, {1: reference})
            blob = self._blob(old_delegates[index])
            blobs.append(blob.with_outputs([tap.value for tap in of_delegate], len(arguments)))
        chain = prefix.copy(
            method.tables(_CHAINS)[0], _CHAIN_LAYOUT, {_INSTRUCTIONS: prefix.tables(instructions)}
        )
        changes = {
            _VALUES: prefix.tables(values),
            _CHAINS: prefix.tables([chain]),
            _DELEGATES: prefix.tables(delegates),
            _BUFFERS: prefix.numbers("q", [0, end, *method.numbers(_BUFFERS, "q")[2:]]),
        }
        return prefix.copy(method, _METHOD_LAYOUT, changes)

    def write_tapped(self, target: Path, taps: Sequence[Tap]) -> None:
        """`taps` are in the order of `possible_taps`, and have no obstacle."""
        prefix, methods = Prefix(), []
        blobs: list[bytes] = []
        for name, method in self._methods.items():
            own = [tap for tap in taps if tap.method == name]
            methods.append(self._add_method(prefix, method, own, blobs) if own else method.position)
        segments = [segment.position for segment in self._segments]
        old_size = self._path.stat().st_size - self._segments_start if self._segments_start else 0
        size, offsets = old_size, []
        for blob in blobs:
            offsets.append(round_up(size, _BLOB_ALIGNMENT))
            segments.append(prefix.table("QQ", {0: offsets[-1], 1: len(blob)}))
            size = offsets[-1] + len(blob)
        changes = {_METHODS: prefix.tables(methods), _SEGMENTS: prefix.tables(segments)}
        root = prefix.copy(self._root, _PROGRAM_LAYOUT, changes)
        front = bytearray(prefix.finish(root, self._tables[4:8], _PAGE, _HEADER.size + len(_SIGNATURE)))
        tables_end = len(front) + len(self._tables)
        start = round_up(tables_end, _PAGE)
        _HEADER.pack_into(front, 8, _HEADER_MARK, _HEADER.size, tables_end, start, size)
        struct.pack_into(f"{len(_SIGNATURE)}s", front, 8 + _HEADER.size, _SIGNATURE)
        with self._path.open("rb") as original, target.open("wb") as file:
            file.write(front + self._tables + bytes(start - tables_end))
            if old_size:
                original.seek(self._segments_start)
                shutil.copyfileobj(original, file)
            for offset, blob in zip(offsets, blobs, strict=True):
                file.write(bytes(start + offset - file.tell()) + blob)
