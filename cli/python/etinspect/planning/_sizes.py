"""Sets a method's dynamic dimensions, for --size.

A .pte says only that a tensor is dynamic, and not along which axes. Those come from the user, or else from
the ETRecord, or else from trying which axes the method lets shrink.
"""

import json
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

from etinspect import Error
from etinspect.planning._calls import Call, Method

# Which input, and which of its axes.
Dimension = tuple[int, int]


def resized(method: Method, dimensions: Sequence[Dimension], size: int) -> Call:
    shapes = tuple(
        tuple(size if (at, axis) in dimensions else bound for axis, bound in enumerate(port.bounds))
        for at, port in enumerate(method.inputs)
    )
    return Call(method, shapes)


def _bound(method: Method, dimension: Dimension) -> int:
    return method.inputs[dimension[0]].bounds[dimension[1]]


def _of_dynamic_inputs(method: Method) -> list[Dimension]:
    ports = enumerate(method.inputs)
    return [(at, axis) for at, port in ports if port.dynamic for axis in range(len(port.bounds))]


def on_axes(method: Method, axes: Sequence[int]) -> list[Dimension]:
    dimensions = _of_dynamic_inputs(method)
    for axis in axes:
        if all(each != axis for _, each in dimensions):
            raise Error(f"no dynamic input of {method.name} has an axis {axis}; they count from 0")
    return [each for each in dimensions if each[1] in axes]


def in_etrecord(method: Method, etrecord: Path) -> list[Dimension] | None:
    """The sizes that the exported graph has as symbols. None if the ETRecord does not say."""
    graph = "edge_dialect_exported_program"
    try:
        with zipfile.ZipFile(etrecord) as archive:
            name = f"{graph}/{method.name}"
            module = json.loads(archive.read(name if name in archive.namelist() else graph))["graph_module"]
        specs = module["signature"]["input_specs"]
        arguments = [each["user_input"]["arg"] for each in specs if "user_input" in each]
        names = [each["as_tensor"]["name"] for each in arguments if "as_tensor" in each]
        tensors = [at for at, port in enumerate(method.inputs) if port.shape is not None]
        symbolic = {
            (at, axis)
            for at, name in zip(tensors, names, strict=True)
            for axis, size in enumerate(module["graph"]["tensor_values"][name]["sizes"])
            if "as_expr" in size
        }
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError):
        return None
    return [each for each in _of_dynamic_inputs(method) if each in symbolic] or None


def by_trying(method: Method, sizes: Sequence[int], runs: Callable[[Call], bool]) -> list[Dimension]:
    """Dimensions with one bound are tried together, since a mask must shrink with its tokens.

    If that fails they are tried axis by axis: in [1, 128, 128], only the first 128 may be the tokens.
    """
    groups: dict[int, list[Dimension]] = {}
    for each in _of_dynamic_inputs(method):
        if _bound(method, each) >= max(*sizes, 2):
            groups.setdefault(_bound(method, each), []).append(each)
    found: list[Dimension] = []
    for group in groups.values():
        by_axis = [
            [each for each in group if each[1] == axis] for axis in sorted({axis for _, axis in group})
        ]
        for dimensions in [group, *by_axis] if len(by_axis) > 1 else [group]:
            if runs(resized(method, [*found, *dimensions], min(sizes))):
                found += dimensions
                break
    return found


def those_that_reach(method: Method, dimensions: list[Dimension], largest: int) -> list[Dimension]:
    """Keeps the dimensions whose upper bound is at least `largest`.

    In a sweep from 16 to 512 tokens, a batch dimension of at most 8 is left out, and stays at 8.
    """
    if found := [each for each in dimensions if _bound(method, each) >= largest]:
        return found
    bounds = ", ".join(str(list(port.bounds)) for port in method.inputs if port.dynamic)
    raise Error(
        f"{method.name} has no dynamic dimension that takes these sizes; its largest inputs are {bounds}"
    )
