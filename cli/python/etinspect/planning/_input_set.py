"""A set of inputs is a folder of .npz files, each with the arguments of one call."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from etinspect import Error

if TYPE_CHECKING:
    from numpy.typing import NDArray


def files_of(path: Path) -> tuple[Path, ...]:
    """A folder's .npz files by name, or else the one file."""
    if not path.is_dir():
        return (path,)
    found = (each for each in path.iterdir() if each.suffix.lower() == ".npz")
    # macOS leaves a hidden `._name.npz` beside each file on foreign disks.
    files = tuple(sorted(each for each in found if not each.name.startswith(".")))
    if not files:
        raise Error(f"{path}: holds no .npz file; write one for each input with numpy.savez")
    return files


def digest(arrays: Iterable["NDArray[Any]"]) -> str:
    """A hash of one call's inputs, so that two builds' inputs can be compared without the files.

    Equal numbers hash alike at any width, such as int32 and int64. The digest starts with each array's NumPy
    kind, as in "fi:9c1e...". If one build takes integers where the other takes floats, the kinds differ, and
    `inspect` does not compare the hashes.
    """
    sha, kinds = hashlib.sha256(), []
    for array in arrays:
        kinds.append(array.dtype.kind)
        sha.update(repr(array.shape).encode())
        sha.update(array.astype({"f": "<f8", "c": "<c16"}.get(array.dtype.kind, "<i8")).tobytes())
    return f"{''.join(kinds)}:{sha.hexdigest()[:32]}"
