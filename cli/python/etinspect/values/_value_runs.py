"""The runs that log values. Each needs a process of its own, since a full debug buffer aborts it."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from etinspect.planning import _input_set
from etinspect.planning._calls import Call
from etinspect.running import _process, _runtime
from etinspect.running._runtime import Job
from etinspect.values import _taps

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The files in a recording's values/, by the names under which `inspect` looks for them.
FOLDER = "values"
PROGRAM, DUMP, BUFFER, INPUTS, RESULTS = (
    "tapped.pte",
    "values.etdp",
    "values.bin",
    "inputs.npz",
    "results.npz",
)


@dataclass(frozen=True)
class Log:
    folder: Path
    buffer_bytes: int


def _arrays(values: Iterable[object]) -> Iterator["NDArray[Any]"]:
    from etinspect.values._arrays import as_array

    return (array for array in map(as_array, values) if array is not None)


def _arguments(job: Job, call: Call) -> list[object]:
    return _runtime.arguments_for(job, [call])[call]


def _save_inputs(job: Job, calls: Sequence[Call], path: Path) -> None:
    """Saves the calls' inputs under the keys "<call>/<input>", both counted from 0.

    The dump does not have them all, since it logs an input only if a delegate call takes it.
    """
    from etinspect.values._arrays import NpzWriter

    with NpzWriter(path) as archive:
        for number, call in enumerate(calls):
            for position, argument in enumerate(_arguments(job, call)):
                for array in _arrays([argument]):
                    archive.add(f"{number}/{position}", array)


def hash_results(job: Job, calls: Sequence[Call], log: Log | None = None) -> str:
    """Makes the calls, and returns a hash of every bit of their results."""
    model = _runtime.Model(_runtime.start([job]), job, bool(log), log.buffer_bytes if log else 0)
    sha = hashlib.sha256()
    for call in calls:
        # The arguments are kept in a variable, since the results may point into them.
        arguments = _arguments(job, call)
        for result in _arrays(model.run(call, arguments)):
            sha.update(f"{result.dtype}{result.shape}".encode() + result.tobytes())
    if log:
        model.write_dump(log.folder / DUMP, log.folder / BUFFER)
        # The runtime writes all of the buffer, however little of it was used.
        os.truncate(log.folder / BUFFER, _taps.logged_bytes((log.folder / DUMP).read_bytes()))
        _save_inputs(job, calls, log.folder / INPUTS)
    return sha.hexdigest()


def save_results(job: Job, folder: Path) -> list[str]:
    """Runs each of a set of inputs, and returns their digests. Results are keyed by the input's position."""
    from etinspect.values._arrays import NpzWriter

    model = _runtime.Model(_runtime.start([job]), job, traced=False)
    calls, digests = job.workload.calls(), []
    with NpzWriter(folder / RESULTS) as archive:
        for number, call in enumerate(calls):
            arguments = _arguments(job, call)
            digests.append(_input_set.digest(_arrays(arguments)))
            for position, result in enumerate(_arrays(model.run(call, arguments))):
                archive.add(f"{number}/output_{position}", result)
            _process.tell_progress((number + 1) / len(calls))
    return digests
