"""Tensors as NumPy arrays, and .npz files that are written one array at a time."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def as_array(value: Any) -> NDArray[Any] | None:  # noqa: ANN401
    """Converts a PyTorch tensor, an ExecuTorch tensor or a number. None for None, a string or a sequence."""
    if value is None or isinstance(value, str | list | tuple):
        return None
    if hasattr(value, "detach"):
        is_unknown_to_numpy = value.is_floating_point() and not str(value.dtype).startswith(
            ("torch.float16", "torch.float32", "torch.float64")
        )
        value = (value.float() if is_unknown_to_numpy else value).detach().numpy()
    return np.asarray(value)


class NpzWriter(zipfile.ZipFile):
    """Writes an .npz. Unlike `numpy.savez`, it needs only one array in memory at a time."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w")

    def add(self, key: str, array: NDArray[Any]) -> None:
        with self.open(f"{key}.npy", "w", force_zip64=True) as entry:
            np.save(entry, array, allow_pickle=False)
