"""Calls a function in a new Python process, which never outlives its caller.

The process is started afresh and not forked. A fork would keep its parent's memory layout, and with it the
few percent by which one process is faster than the next. It also imports nothing of its parent's, so the
order in which the runtime and the kernels are loaded is always the recorder's.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, TypeVar

from etinspect import Error

Result = TypeVar("Result")

START = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    "from etinspect.running._process import serve; serve()"
)
LOG_LINES_SHOWN = 5

# In the child, the pipe to its parent.
_parent: IO[bytes] | None = None


class RunFailed(Error):
    """The runtime could not load or run the program. One possible cause is a lack of memory."""


class Crashed(RunFailed):
    """The process ended without an answer, or with an exception that names no cause for the user."""


def _send(kind: str, value: object) -> None:
    if _parent:
        _parent.write(pickle.dumps((kind, value)))
        _parent.flush()


def tell_progress(fraction: float) -> None:
    """Reports progress from the child. If the parent was killed, this raises, which ends the child too."""
    _send("progress", fraction)


def serve() -> None:
    """The child's main function."""
    global _parent
    _parent = os.fdopen(os.dup(1), "wb")
    # The runtime prints from C++, so replacing Python's streams would not keep it out of the pipe.
    os.dup2(2, 1)
    try:
        function, arguments = pickle.load(sys.stdin.buffer)
        _send("result", function(*arguments))
    except Error as problem:
        _send("error", problem)
    except ImportError as problem:
        _send("error", Error(f"cannot import what it needs: {problem}"))
    except OSError as problem:
        _send("error", Error(f"{problem.filename}: {problem.strerror}" if problem.filename else str(problem)))
    except Exception as problem:
        _send("crash", "".join(traceback.format_exception_only(problem)).strip())


def _last_message(pipe: IO[bytes], show_progress: Callable[[float], None]) -> tuple[str, Any]:
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            kind, value = pickle.load(pipe)
            if kind != "progress":
                return kind, value
            show_progress(value)
    return "silence", None


def call(
    function: Callable[..., Result],
    *arguments: object,
    show_progress: Callable[[float], None] = lambda _: None,
) -> Result:
    """Returns `function(*arguments)`, called in a new process. `function` must be importable.

    What it prints is dropped, except that the error after a crash quotes the last lines.
    """
    with tempfile.TemporaryDirectory() as folder:
        task, log = Path(folder, "task"), Path(folder, "log")
        task.write_bytes(pickle.dumps(sys.path) + pickle.dumps((function, arguments)))
        with (
            task.open("rb") as source,
            log.open("wb") as errors,
            subprocess.Popen(
                [sys.executable, "-c", START], stdin=source, stdout=subprocess.PIPE, stderr=errors
            ) as child,
        ):
            try:
                assert child.stdout
                kind, value = _last_message(child.stdout, show_progress)
                if kind == "silence":
                    value = f"the process that ran it ended with status {child.wait()}"
            finally:
                # Once it has answered, its slow shutdown is not worth waiting for.
                child.kill()
                child.wait()
        if kind == "result":
            result: Result = value
            return result
        if kind == "error":
            raise value
        last_lines = log.read_text(encoding="utf-8", errors="replace").splitlines()[-LOG_LINES_SHOWN:]
        raise Crashed("\n  ".join([value, *last_lines]))
