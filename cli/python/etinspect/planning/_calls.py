"""Plain data: a program's methods, and the calls that a recording makes of them."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Port:
    """An input or an output of a method."""

    # None where the method was exported with None as this argument.
    dtype: str | None
    # None unless it is a tensor. For a dynamic tensor, the upper bounds.
    shape: Shape | None
    dynamic: bool = False
    # The axes from the outermost in memory to the innermost. Empty means the usual order.
    dim_order: tuple[int, ...] = ()

    @property
    def bounds(self) -> Shape:
        return self.shape or ()


@dataclass(frozen=True)
class Method:
    name: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...] = ()

    def largest_shapes(self) -> tuple[Shape, ...]:
        return tuple(each.bounds for each in self.inputs)

    def is_dynamic(self) -> bool:
        return any(each.dynamic for each in self.inputs)


@dataclass(frozen=True)
class Call:
    method: Method
    # One shape for each input. An input that is not a tensor has the shape ().
    shapes: tuple[Shape, ...]
    phase: str | None = None
    tokens: int | None = None
    # For a decoder, the position of the first of those tokens.
    position: int | None = None
    # An .npz with its arguments. Without one, they are made up.
    inputs: Path | None = None

    def elements(self) -> int:
        return sum(map(math.prod, self.shapes))


# The calls that answer one user: one for a classifier, a prompt and its steps for a language model.
Request = tuple[Call, ...]


@dataclass(frozen=True)
class Workload:
    """Each process makes `warmup` rounds of the requests, and then `runs` timed rounds."""

    requests: tuple[Request, ...]
    warmup: int
    runs: int

    def calls(self) -> list[Call]:
        """The calls of one round."""
        return [call for request in self.requests for call in request]

    def methods(self) -> list[Method]:
        return list(dict.fromkeys(call.method for call in self.calls()))

    def generates_text(self) -> bool:
        return any(call.phase == "decode" for call in self.calls())


def _port(described: dict[str, Any]) -> Port:
    shape = None if described["shape"] is None else tuple(described["shape"])
    return Port(described["dtype"], shape, described["dynamic"], tuple(described.get("dim_order") or ()))


def methods_of(facts: dict[str, Any]) -> dict[str, Method]:
    """`facts` is the report of `inspect program`, which leaves out methods that only return constants."""
    return {
        row["method"]: Method(
            row["method"], tuple(map(_port, row["inputs"])), tuple(map(_port, row["outputs"]))
        )
        for row in facts["rows"]
    }
