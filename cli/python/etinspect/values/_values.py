"""`--values` logs a program's values into its recording, and `--tap` writes the program that logs them."""

import contextlib
import functools
import json
import os
import struct
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from etinspect import Error, _terminal
from etinspect._terminal import say
from etinspect.files._ownership import MANIFEST, SCHEMA
from etinspect.files._sources import Sources
from etinspect.planning import _requests
from etinspect.planning._calls import Call, Request
from etinspect.running import _process
from etinspect.running._runtime import Job
from etinspect.values import _tap_choice, _taps, _value_runs
from etinspect.values._taps import Tap
from etinspect.values._value_runs import Log

# The runtime holds all the values of a request in memory until its dump is written.
MOST_LOGGED_BYTES = 2 << 30
# Where shapes are dynamic, the first debug buffer that is tried. Each later one is four times as large.
FIRST_BUFFER_BYTES = 128 << 20
# What the runtime prints before it aborts.
BUFFER_IS_FULL = "debug buffer"


class Tapper:
    """The taps of one program. Its errors do not name the program."""

    def __init__(self, sources: Sources, path: Path, methods: Sequence[str], modules: Sequence[str]) -> None:
        self.program = _taps.Program(path)
        self._nodes = _tap_choice.Nodes(sources.etrecord)
        self._taps = _tap_choice.wanted_taps(self.program, methods, self._nodes, modules)
        dtypes = filter(None, map(self.program.half_precision_type, methods))
        # Why no value at all can be logged.
        self.obstacle = next(
            (
                f"ExecuTorch's tracer cannot log its {dtype} values; export it in float32 to see them"
                for dtype in dtypes
            ),
            None,
        )

    def usable_taps(self) -> list[Tap]:
        return _tap_choice.usable(self._taps)

    def omissions(self) -> list[str]:
        return _tap_choice.omissions(self._taps, self._nodes)

    def write_checked(self, target: Path, job: Job, calls: Sequence[Call]) -> bool:
        """Writes the tapped program, without any tap that changes a bit of these calls' results.

        Returns False if that cannot be told, because the results differ from run to run anyway.
        """
        results_of_original = functools.partial(_process.call, _value_runs.hash_results, job, calls)
        expected = results_of_original()

        def keeps_results(taps: list[Tap]) -> bool:
            self.program.write_tapped(target, taps)
            try:
                return (
                    _process.call(_value_runs.hash_results, replace(job, program=target), calls) == expected
                )
            except Error:
                return False

        if keeps_results(self.usable_taps()):
            return True
        if results_of_original() != expected:
            return False
        self._taps = _tap_choice.mark_unsafe(self._taps, keeps_results)
        if not keeps_results(self.usable_taps()):
            raise Error("gives other results once it is rewritten, so its inner values cannot be tapped")
        return True


def _logged_requests(job: Job) -> tuple[Request, ...]:
    """Of a set of inputs, only the first has its inner values logged."""
    requests = job.workload.requests
    return requests[:1] if requests[0][0].inputs else requests


def _megabytes(size: int) -> str:
    return f"{size / (1 << 20):,.0f} MiB"


class ValueLogger:
    """Logs the values of one recording.

    It is made before the timed runs, so that a program whose values exceed the limit is refused at once.
    """

    def __init__(self, sources: Sources, job: Job, modules: Sequence[str]) -> None:
        self._job = job
        self._calls = [call for request in _logged_requests(job) for call in request]
        methods = list(dict.fromkeys(call.method.name for call in self._calls))
        self._tapper = Tapper(sources, job.program, methods, modules)
        needed = self._log_size(self._tapper.usable_taps())
        if needed.is_exact and needed.size > MOST_LOGGED_BYTES and not self._tapper.obstacle:
            raise self._too_large(_megabytes(needed.size))

    def _log_size(self, taps: Sequence[Tap]) -> _taps.LogSize:
        of_method = functools.cache(lambda method: self._tapper.program.log_size(method, taps))
        sizes = [of_method(call.method.name) for call in self._calls]
        return _taps.LogSize(sum(each.size for each in sizes), all(each.is_exact for each in sizes))

    def _too_large(self, amount: str) -> Error:
        untapped = self._log_size([])
        ways = ["smaller inputs"]
        if len(self._calls) > 1:
            ways = ["fewer calls, with --method, or --prompt and --steps"]
        if self._tapper.usable_taps() and not (untapped.is_exact and untapped.size > MOST_LOGGED_BYTES):
            ways.insert(0, "the modules to look into, with --module NAME")
        return Error(
            f"its values take {amount}, and the limit is {_megabytes(MOST_LOGGED_BYTES)}; "
            f"choose {', or '.join(ways)}"
        )

    def _log(self, tapped: Job, folder: Path) -> None:
        needed = self._log_size(self._tapper.usable_taps())
        size = needed.size if needed.is_exact else min(needed.size, FIRST_BUFFER_BYTES)
        while True:
            try:
                _process.call(_value_runs.hash_results, tapped, self._calls, Log(folder, max(size, 1)))
                return
            except _process.Crashed as problem:
                if BUFFER_IS_FULL not in str(problem):
                    raise
                if size >= MOST_LOGGED_BYTES:
                    raise self._too_large(f"over {_megabytes(size)}") from None
                size = min(max(4 * size, 1 << 20), MOST_LOGGED_BYTES)

    def _run_input_set(self, folder: Path) -> list[dict[str, str]]:
        files = [call.inputs for call in self._job.workload.calls() if call.inputs]
        if not files:
            return []
        progress = functools.partial(_terminal.show_progress, 0, 1)
        digests = _process.call(_value_runs.save_results, self._job, folder, show_progress=progress)
        _terminal.clear_progress()
        return [{"name": file.stem, "digest": each} for file, each in zip(files, digests, strict=True)]

    def log_into(self, recording: Path) -> bool:
        """Writes the values/ folder of `recording`. Returns False if no value can be logged."""
        job, folder = self._job, recording / _value_runs.FOLDER
        if self._tapper.obstacle:
            say(f"{job.name} gets only its times: {self._tapper.obstacle}")
            return False
        folder.mkdir()
        tapped = job
        if self._tapper.usable_taps():
            tapped = replace(job, program=folder / _value_runs.PROGRAM)
            if not self._tapper.write_checked(tapped.program, job, self._calls):
                say(f"{job.name}: its results differ from run to run, so the taps could not be checked")
        self._log(tapped, folder)
        for omission in self._tapper.omissions():
            say(f"{job.name}: {omission}")
        index = {
            "schema": SCHEMA,
            "requests": _requests.to_json(_logged_requests(job)),
            "input_set": self._run_input_set(folder),
            "omissions": self._tapper.omissions(),
        }
        (folder / MANIFEST).write_text(json.dumps(index) + "\n", encoding="utf-8")
        return True


def _check_replaceable(target: Path) -> None:
    if not os.path.lexists(target):
        return
    with contextlib.suppress(Error, struct.error, IndexError, OverflowError, MemoryError):
        if target.is_file() and (target.stat().st_size == 0 or _taps.Program(target).is_rewritten()):
            return
    raise Error(f"--tap {target}: exists, and is no tapped program; name another file")


def write_tapped(
    sources: Sources,
    target: Path,
    methods: Sequence[str],
    modules: Sequence[str],
    make_job: Callable[[Path], Job],
) -> None:
    """Writes the tapped program for --tap, and checks that its results equal the original's.

    `make_job` is given a folder for its files. A program that cannot run here is still written, unchecked.
    """
    _check_replaceable(target)
    tapper = Tapper(sources, sources.program, methods, modules)
    if tapper.obstacle:
        raise Error(tapper.obstacle)
    if not target.absolute().parent.is_dir():
        raise Error(f"--tap {target}: its folder does not exist")
    with tempfile.TemporaryDirectory(prefix=".etinspect-", dir=target.absolute().parent) as workspace:
        staged, doubt = Path(workspace, _value_runs.PROGRAM), None
        try:
            job = make_job(Path(workspace))
            calls = [call for request in _logged_requests(job) for call in request]
            # This tells a program that cannot run here from taps that break it.
            _process.call(_value_runs.hash_results, job, calls)
        except (Error, ModuleNotFoundError) as problem:
            doubt = str(problem)
            tapper.program.write_tapped(staged, tapper.usable_taps())
        else:
            doubt = None if tapper.write_checked(staged, job, calls) else "they differ from run to run"
        staged.replace(target)
    if doubt:
        say(f"the results of {target} could not be checked against the original's: {doubt}")
    for omission in tapper.omissions():
        say(f"{sources.program}: {omission}")
    taps = len(tapper.usable_taps())
    print(_terminal.printable(f"Wrote {target}. Inner values that it logs: {taps}."))
    for method in methods:
        needed = tapper.program.log_size(method, tapper.usable_taps())
        extent = "" if needed.is_exact else " at its largest shapes, with each loop run once"
        print(_terminal.printable(f"A call of {method} fills {needed.size:,} bytes of debug buffer{extent}."))
