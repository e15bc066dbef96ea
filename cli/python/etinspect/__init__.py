"""The reports of `inspect`, for notebooks and scripts."""

import json
import os
import subprocess
from importlib import metadata
from typing import Any

__all__ = ["Error", "report"]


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
