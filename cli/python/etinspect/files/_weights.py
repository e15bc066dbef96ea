"""Weights that a program keeps in .ptd files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from etinspect import Error


def beside(program: Path, external_bytes: int) -> list[Path]:
    """Finds a program's .ptd files in its folder.

    For model.pte, that is model.ptd if it is large enough to hold all the external weights. Otherwise it is
    every .ptd that is not named after another .pte.
    """
    namesake = program.with_suffix(".ptd")
    if namesake.is_file() and namesake.stat().st_size >= external_bytes:
        return [namesake]
    files = sorted(each for each in program.parent.glob("*.ptd") if each.is_file())
    unclaimed = [each for each in files if each == namesake or not each.with_suffix(".pte").exists()]
    # A lone file may be shared with the program that it is named after.
    if found := unclaimed or (files if len(files) == 1 else []):
        return found
    raise Error(f"{program}: keeps its weights in a .ptd; name that file with --ptd")


def merge(files: Sequence[Path], merged: Path) -> None:
    """Merges .ptd files into one, since the Python runtime takes only one.

    This imports PyTorch, so call it in a child process.
    """
    from executorch.exir._serialize._cord import Cord
    from executorch.exir._serialize.data_serializer import DataPayload
    from executorch.extension.flat_tensor.serialize.serialize import FlatTensorSerializer

    serializer = FlatTensorSerializer()
    buffers: list[bytes] = []
    entries: dict[str, Any] = {}
    sources: dict[str, Path] = {}
    for file in files:
        try:
            payload = serializer.deserialize(Cord(file.read_bytes()))
        except (RuntimeError, ValueError) as problem:
            raise Error(f"{file}: is no .ptd that ExecuTorch can read: {problem}") from None
        for key, entry in payload.named_data.items():
            if key not in entries:
                entries[key] = replace(entry, buffer_index=len(buffers) + entry.buffer_index)
                sources[key] = file
            elif (
                sources[key] != file
                and buffers[entries[key].buffer_index] != payload.buffers[entry.buffer_index]
            ):
                raise Error(
                    f"{sources[key]} and {file} hold different weights named {key}; "
                    "name only this program's files with --ptd"
                )
        buffers += payload.buffers
    with merged.open("wb") as output:
        serializer.serialize(DataPayload(buffers=buffers, named_data=entries)).write_to_file(output)
