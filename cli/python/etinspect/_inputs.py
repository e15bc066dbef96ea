"""The arguments of each call: made up from the method's signature, or read from an .npz."""

import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from etinspect import Error
from etinspect._workload import Call, Input, Method

SCALARS: dict[str, type] = {"int": int, "float": float, "bool": bool}


def _numpy_dtype(wanted: Input) -> np.dtype[Any]:
    try:
        return np.dtype("float32" if wanted.dtype == "bfloat16" else wanted.dtype)
    except TypeError:
        raise Error(f"an input of type {wanted.dtype} cannot be made") from None


def _argument(values: ArrayLike, wanted: Input) -> object:
    """Once PyTorch is loaded the runtime takes its tensors, and only those can be bfloat16."""
    array = np.asarray(values, dtype=_numpy_dtype(wanted), order="C")
    if torch := sys.modules.get("torch"):
        return torch.from_numpy(array).to(getattr(torch, wanted.dtype))
    return array


def _made_up(wanted: Input) -> object:
    shape, dtype, random = wanted.shape or (), _numpy_dtype(wanted), np.random.default_rng(0)
    if dtype.kind in "fc":
        return _argument(random.standard_normal(shape, dtype=np.float32), wanted)
    if dtype.kind in "iu" and dtype.itemsize == 1:
        return _argument(random.integers(0, 128, shape), wanted)
    # A wider integer is an index, a length or a mask, and 1 is valid as nearly any of them.
    return _argument(np.ones(shape), wanted)


def _checked(array: NDArray[Any], wanted: Input) -> object:
    if wanted.shape is None:
        if wanted.dtype not in SCALARS or array.size != 1:
            raise Error(f"must be one {wanted.dtype}")
        return SCALARS[wanted.dtype](array.item())
    fits = array.ndim == len(wanted.shape) and all(
        size <= bound if wanted.dynamic else size == bound
        for size, bound in zip(array.shape, wanted.shape, strict=True)
    )
    if not fits:
        limit = "at most " if wanted.dynamic else ""
        raise Error(f"has the shape {list(array.shape)}, and the method takes {limit}{list(wanted.shape)}")
    if not np.can_cast(array.dtype, _numpy_dtype(wanted), "same_kind"):
        raise Error(f"is {array.dtype}, and the method takes {wanted.dtype}")
    return _argument(array, wanted)


def _read(path: Path, method: Method) -> list[object]:
    if not zipfile.is_zipfile(path):
        raise Error(f"{path}: is no .npz file; write it with numpy.savez")
    arguments = []
    with np.load(path) as archive:
        if len(archive.files) != len(method.inputs):
            raise Error(
                f"{path}: holds {len(archive.files)} arrays, and {method.name} takes {len(method.inputs)}"
            )
        for name, wanted in zip(archive.files, method.inputs, strict=True):
            try:
                arguments.append(_checked(np.asarray(archive[name]), wanted))
            except (Error, ValueError) as problem:
                raise Error(f"{path}: {name}: {problem}") from None
    return arguments


class Arguments:
    def __init__(self, methods: list[Method], file: Path | None, vocabulary: int) -> None:
        self._vocabulary = vocabulary
        self._whole = {
            method: _read(file, method) if file else [_made_up(each) for each in method.inputs]
            for method in methods
        }

    def of(self, call: Call) -> list[object]:
        whole = self._whole[call.method]
        if call.positions is None:
            return whole
        tokens, position = call.method.inputs[0], call.method.inputs[-1]
        batch = (tokens.shape or (1,))[0]
        ids = np.random.default_rng(call.positions.start).integers(
            0, self._vocabulary, (batch, len(call.positions))
        )
        # ExecuTorch's own models take the first position, and Hugging Face's one for each token.
        places = call.positions if position.dynamic else call.positions[:1]
        return [_argument(ids, tokens), *whole[1:-1], _argument(list(places), position)]
