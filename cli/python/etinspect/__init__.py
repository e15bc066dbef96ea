"""The reports of `inspect`, for notebooks and scripts."""

import json
import os
import subprocess
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

__all__ = ["Error", "report", "save_eager_values"]


class Error(Exception):
    """Unusable input or bad usage. The message names the file and the cause."""


def _program() -> str:
    """The native program that was installed with this package, whether or not it is on the PATH."""
    for file in metadata.files("etinspect") or []:
        if file.name in ("etinspect", "etinspect.exe"):
            return str(file.locate())
    raise Error("the etinspect program is missing; install the package again")


def report(*args: str | float | os.PathLike[str]) -> dict[str, Any]:
    """Runs `inspect` with these arguments and returns its JSON.

    >>> rows = report("model.profile", "--by", "op", "--top", 5)["rows"]

    A gate that fails or cannot decide still returns its report, which says so. Unusable input raises `Error`.
    """
    words = [os.fspath(each) if isinstance(each, os.PathLike) else str(each) for each in args]
    end_of_options = words.index("--") if "--" in words else len(words)
    words.insert(end_of_options, "--json")
    done = subprocess.run(
        [_program(), *words], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False
    )
    # Passed, failed and undecided.
    if done.returncode not in (0, 1, 3):
        raise Error(
            done.stderr.strip().removeprefix("inspect: ") or f"inspect ended with status {done.returncode}"
        )
    try:
        document: dict[str, Any] = json.loads(done.stdout)
    except ValueError:
        raise Error(f"`inspect {' '.join(words)}` printed no report") from None
    return document


def save_eager_values(
    source: str | os.PathLike[str],
    archive: str | os.PathLike[str],
    inputs: object = None,
    imports: Sequence[str] = (),
) -> None:
    """Runs a model's graph under eager PyTorch, and writes its values for `inspect compare --against`.

    >>> save_eager_values("model.profile", "eager.npz")

    `source` is an ETRecord, or a recording's folder. `inputs` is one of these:

    - None: those of the folder's logged values, or else the ETRecord's own;
    - a tuple of the method's inputs;
    - a list of such tuples, for a method that keeps state such as a KV cache. The last call is saved;
    - an .npz, or a folder of them, as `etinspect-record --inputs` takes;
    - a dict with one of those for each method to run.

    `imports` names the modules that register operators of your own. It needs ExecuTorch and PyTorch.
    """
    from etinspect.values._eager import save_values

    save_values(Path(source), Path(archive), inputs, imports)
