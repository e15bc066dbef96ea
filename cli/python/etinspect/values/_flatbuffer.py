"""Reads a FlatBuffer by field number, and changes it without rewriting any of its bytes.

An offset can only point forward. So a changed table is a copy that is put in front of the old buffer, as are
its parents up to the root. All that did not change is still pointed to where it was.
"""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from etinspect import Error

# A table's layout is a string with a letter of `struct` for each field, or this for an offset.
OFFSET = "@"


def round_up(size: int, alignment: int) -> int:
    return size + -size % alignment


@dataclass(frozen=True)
class Table:
    """A table at `position` in `data`. A read outside `data` raises `struct.error`."""

    data: bytes
    position: int

    @staticmethod
    def root(data: bytes, start: int = 0) -> "Table":
        return Table(data, start + struct.unpack_from("<I", data, start)[0])

    def _read(self, letter: str, position: int) -> int:
        return int(struct.unpack_from(f"<{letter}", self.data, position)[0])

    def _vtable(self) -> int:
        return self.position - self._read("i", self.position)

    def _place(self, field: int) -> int | None:
        vtable, entry = self._vtable(), 4 + 2 * field
        offset = self._read("H", vtable + entry) if entry < self._read("H", vtable) else 0
        return self.position + offset if offset else None

    def stored_fields(self) -> list[int]:
        return [field for field in range(self._read("H", self._vtable()) // 2 - 2) if self._place(field)]

    def number(self, field: int, letter: str = "I") -> int:
        place = self._place(field)
        return self._read(letter, place) if place else 0

    def target(self, field: int) -> int | None:
        """The position that an offset points to."""
        place = self._place(field)
        return place + self._read("I", place) if place else None

    def table(self, field: int) -> "Table":
        position = self.target(field)
        if position is None:
            raise struct.error("a required table is missing")
        return Table(self.data, position)

    def numbers(self, field: int, letter: str = "I") -> tuple[int, ...]:
        start = self.target(field)
        return struct.unpack_from(f"<{self._read('I', start)}{letter}", self.data, start + 4) if start else ()

    def tables(self, field: int) -> list["Table"]:
        first = (self.target(field) or 0) + 4
        return [Table(self.data, first + 4 * i + offset) for i, offset in enumerate(self.numbers(field))]

    def raw(self, field: int) -> bytes:
        start = self.target(field)
        return self.data[start + 4 : start + 4 + self._read("I", start)] if start else b""

    def text(self, field: int) -> str:
        return self.raw(field).decode(errors="replace")


class Prefix:
    """New tables and vectors for the front of a buffer.

    Each method returns the position of what it added. Positions count from the old buffer's start, so new
    ones are negative. Children are added before their parents.
    """

    def __init__(self) -> None:
        self._pieces: list[bytes] = []
        self._start = 0

    def _reserve(self, size: int, alignment: int, aligned_byte: int = 0) -> int:
        """The position of the next piece, if its byte `aligned_byte` is to be aligned."""
        start = self._start - size
        return start - (start + aligned_byte) % alignment

    def _add(self, position: int, piece: bytes) -> int:
        self._pieces.append(piece.ljust(self._start - position, b"\0"))
        self._start = position
        return position

    def numbers(self, letter: str, items: Sequence[int]) -> int:
        piece = struct.pack(f"<I{len(items)}{letter}", len(items), *items)
        return self._add(self._reserve(len(piece), 8, aligned_byte=4), piece)

    def text(self, text: str) -> int:
        encoded = text.encode()
        return self._add(self._reserve(5 + len(encoded), 4), struct.pack("<I", len(encoded)) + encoded)

    def tables(self, positions: Sequence[int]) -> int:
        start = self._reserve(4 + 4 * len(positions), 4)
        offsets = [position - (start + 4 + 4 * i) for i, position in enumerate(positions)]
        return self._add(start, struct.pack(f"<{1 + len(offsets)}I", len(offsets), *offsets))

    def table(self, layout: str, fields: Mapping[int, int]) -> int:
        """Adds a table. `fields` maps a field's index to its value or, for an offset, to a position.

        Every field gets eight bytes, so that any type is aligned.
        """
        places = {field: 8 + 8 * i for i, field in enumerate(fields)}
        size, vtable_size = 8 + 8 * len(fields), 4 + 2 * len(layout)
        start = self._reserve(size, 8)
        body = bytearray(size)
        struct.pack_into("<i", body, 0, vtable_size)
        for field, place in places.items():
            if layout[field] == OFFSET:
                struct.pack_into("<I", body, place, fields[field] - (start + place))
            else:
                struct.pack_into(f"<{layout[field]}", body, place, fields[field])
        entries = [places.get(field, 0) for field in range(len(layout))]
        self._add(
            start - vtable_size, struct.pack(f"<{2 + len(layout)}H", vtable_size, size, *entries) + body
        )
        return start

    def copy(self, old: Table, layout: str, changes: Mapping[int, int]) -> int:
        stored = old.stored_fields()
        # An unknown field may be an offset, which a copy would leave pointing nowhere.
        if any(field >= len(layout) for field in stored):
            raise Error("is in a newer format than this etinspect can rewrite; upgrade etinspect")
        kept = {
            field: (old.target(field) or 0) if layout[field] == OFFSET else old.number(field, layout[field])
            for field in stored
        }
        return self.table(layout, {**kept, **changes})

    def finish(self, root: int, identifier: bytes, alignment: int, header_room: int = 0) -> bytes:
        """Returns the bytes to put before the old buffer.

        Their length is a multiple of `alignment`. The `header_room` bytes after the identifier are zeros.
        """
        size = round_up(8 + header_room - self._start, alignment)
        head = struct.pack("<I", size + root) + identifier
        return head.ljust(size + self._start, b"\0") + b"".join(reversed(self._pieces))
