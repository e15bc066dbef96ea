"""The arguments of each call: made up from the method's signature, or read from an .npz."""

import functools
import sys
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from etinspect import Error
from etinspect.planning._calls import Call, Method, Port, Shape
from etinspect.planning._decoder import Decoder, holds_token_ids
from etinspect.planning._requests import check_shape

SCALARS: dict[str | None, type] = {"int": int, "float": float, "bool": bool}


def _numpy_dtype(port: Port) -> np.dtype[Any]:
    try:
        return np.dtype("float32" if port.dtype == "bfloat16" else str(port.dtype))
    except TypeError:
        raise Error(f"an input of type {port.dtype} cannot be made") from None


def _tensor(values: ArrayLike, port: Port) -> object:
    """Makes an input: a PyTorch tensor if PyTorch is loaded, or else a NumPy array.

    Only a PyTorch tensor can be bfloat16.
    """
    array = np.asarray(values, dtype=_numpy_dtype(port), order="C")
    if port.dim_order:
        # The same values and shape, laid out in memory as the method wants them.
        array = np.ascontiguousarray(array.transpose(port.dim_order)).transpose(np.argsort(port.dim_order))
    if torch := sys.modules.get("torch"):
        return torch.from_numpy(array).to(getattr(torch, str(port.dtype)))
    return array


@functools.cache
def _made_up(port: Port, shape: Shape, seed: int) -> object:
    """Makes up an input that is the same in every process and for every build.

    The result is cached, so a thousand decode steps share one copy.
    """
    if port.dtype is None:
        return None
    dtype, random = _numpy_dtype(port), np.random.default_rng(seed)
    if dtype.kind in "fc":
        return _tensor(random.standard_normal(shape, dtype=np.float32), port)
    if dtype.kind in "iu" and dtype.itemsize == 1:
        return _tensor(random.integers(0, 128, shape), port)
    # A wider integer is an index, a length or a mask, and 1 is valid as nearly any of them.
    return _tensor(np.ones(shape), port)


def _checked(array: NDArray[Any], port: Port) -> object:
    if port.shape is None:
        if port.dtype not in SCALARS or array.size != 1:
            raise Error(f"must be one {port.dtype}")
        return SCALARS[port.dtype](array.item())
    check_shape(array.shape, port)
    if not np.can_cast(array.dtype, _numpy_dtype(port), "same_kind"):
        raise Error(f"is {array.dtype}, and the method takes {port.dtype}")
    return _tensor(array, port)


def _read(path: Path, method: Method) -> list[object]:
    """Reads a call's arguments from an .npz. The file has no array for an input that is None."""
    if not zipfile.is_zipfile(path):
        raise Error(f"{path}: is no .npz file; write it with numpy.savez")
    arguments: list[object] = [None] * len(method.inputs)
    wanted = [at for at, port in enumerate(method.inputs) if port.dtype is not None]
    with np.load(path) as archive:
        if len(archive.files) != len(wanted):
            raise Error(f"{path}: holds {len(archive.files)} arrays, and {method.name} takes {len(wanted)}")
        for name, at in zip(archive.files, wanted, strict=True):
            try:
                arguments[at] = _checked(np.asarray(archive[name]), method.inputs[at])
            except (Error, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as problem:
                raise Error(f"{path}: {name}: {problem}") from None
    return arguments


def shapes_in(path: Path, method: Method) -> tuple[Shape, ...]:
    return tuple(tuple(getattr(each, "shape", ())) for each in _read(path, method))


def arguments_of(call: Call, vocabulary: int) -> list[object]:
    if call.inputs:
        return _read(call.inputs, call.method)
    ports = call.method.inputs
    arguments = [_made_up(port, call.shapes[at], at) for at, port in enumerate(ports)]
    if call.position is not None and (decoder := Decoder.of(call.method)):
        at = decoder.position_input
        arguments[at] = _tensor(call.position + np.arange(call.shapes[at][0]), ports[at])
        if holds_token_ids(decoder.sequence):
            at = decoder.sequence_input
            ids = np.random.default_rng(call.position).integers(0, vocabulary, call.shapes[at])
            arguments[at] = _tensor(ids, ports[at])
    return arguments
