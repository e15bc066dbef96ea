"""etinspect-record: runs a program with ExecuTorch's tracer, and writes a folder that `inspect` reads."""

import argparse
import functools
import os
import platform
import shlex
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from etinspect import Error, _folder, _runtime, _workload, report

UNUSABLE = 2
INTERRUPTED = 130
PROCESSES_FOR_A_GATE = 7

EXAMPLES = """examples:
  etinspect-record model.pte && inspect model.profile
  etinspect-record old.pte new.pte -o runs && inspect diff runs/base runs/new --fail-above 5%
  etinspect-record llama.pte --prompt 128 --steps 64
"""


@dataclass(frozen=True)
class Build:
    job: _runtime.Job
    record: Path | None
    folder: Path


def _at_least(least: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= 1_000_000:
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from {least} to 1000000")
        return int(text)

    return count


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="etinspect-record",
        usage="%(prog)s PTE [NEW_PTE] [OPTION...]",
        description="Runs an ExecuTorch program on this machine, and writes a folder that inspect reads.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    count = functools.partial(add, type=_at_least(1), metavar="N")
    each = functools.partial(add, type=Path, action="append", default=[], metavar="FILE")
    add("program", type=Path, metavar="PTE", help="the program")
    add(
        "new", type=Path, metavar="NEW_PTE", nargs="?", help="a second build, recorded in turn with the first"
    )
    add(
        "-o",
        "--output",
        type=Path,
        metavar="FOLDER",
        help="default: NAME.profile; two builds go in base and new",
    )
    each("--etrecord", help="its ETRecord, once for each program; default: one beside it that fits")
    each("--ptd", help="its external weights, once for each program; default: the .ptd beside it")
    each("--inputs", help="an .npz of its inputs, in order, once or for each program; default: made up")
    add("--method", action="append", default=[], metavar="NAME", help="run this method; default: all of them")
    count(
        "--processes",
        help=f"dumps, each from a new process; default: 1, or {PROCESSES_FOR_A_GATE} for two builds",
    )
    count("--runs", help="timed runs in each process; default: 20, or 3 generations of a language model")
    add("--warmup", type=_at_least(0), metavar="N", help="runs before those; default: 3, or 1 generation")
    count("--threads", default=1, help="default: 1, which is the steadiest")
    count("--prompt", help="tokens in a language model's prompt; default: 64, if they fit")
    count("--steps", help="decode steps after it; default: 32, if they fit")
    add(
        "--import",
        dest="imports",
        action="append",
        default=[],
        metavar="MODULE",
        help="load your own kernels",
    )
    return parser


def _printable(text: str) -> str:
    """Names from a file must not steer the terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in text)


def _say(message: str) -> None:
    print(f"etinspect-record: {_printable(message)}", file=sys.stderr)


def _one_for_each(option: str, given: list[Path], programs: int) -> list[Path | None]:
    if given and len(given) != programs:
        raise Error(f"give {option} once for each program")
    for path in given:
        if not path.is_file():
            raise Error(f"{path}: no such file")
    return [*given] or [None] * programs


def _is_bundle(program: Path) -> bool:
    with program.open("rb") as file:
        return file.read(6)[4:] == b"BP"


def _check_record(program: Path, record: Path) -> None:
    for warning in report("program", "--etrecord", record, "--", program)["warnings"]:
        if warning["code"] == "record-mismatch":
            raise Error(warning["message"])


def _record_beside(program: Path) -> Path | None:
    for record in (program.with_suffix(".etrecord"), program.with_name("etrecord.bin")):
        if record.is_file():
            try:
                _check_record(program, record)
                return record
            except Error as problem:
                _say(f"{record} is left out: {problem}")
    return None


def _weights_beside(program: Path) -> Path:
    namesake = program.with_suffix(".ptd")
    found = [namesake] if namesake.is_file() else list(program.parent.glob("*.ptd"))
    if len(found) != 1:
        raise Error(f"{program}: keeps its weights in a .ptd; name that file with --ptd")
    return found[0]


def _builds(options: argparse.Namespace) -> list[Build]:
    programs = [options.program, options.new] if options.new else [options.program]
    output = options.output or Path(f"{programs[-1].stem}.profile")
    folders = [output / "base", output / "new"] if options.new else [output]
    records = _one_for_each("--etrecord", options.etrecord, len(programs))
    all_weights = _one_for_each("--ptd", options.ptd, len(programs))
    shared = len(programs) if len(options.inputs) == 1 else 1
    all_inputs = _one_for_each("--inputs", options.inputs * shared, len(programs))
    builds = []
    for program, folder, record, weights, inputs in zip(
        programs, folders, records, all_weights, all_inputs, strict=True
    ):
        if program.is_dir():
            raise Error(f"{program}: is a folder; name a .pte")
        facts = report("program", "--", program)
        if _is_bundle(program):
            raise Error(f"{program}: is bundled with test cases; record the .pte that it was made from")
        wishes = _workload.Wishes(
            tuple(options.method), inputs, options.runs, options.warmup, options.prompt, options.steps
        )
        try:
            workload = _workload.plan(facts, wishes)
        except Error as problem:
            raise Error(f"{program}: {problem}") from None
        if record:
            _check_record(program, record)
        if facts["external_bytes"] and not weights:
            weights = _weights_beside(program)
        _folder.check_replaceable(folder)
        job = _runtime.Job(program, facts, workload, weights, inputs, options.threads, tuple(options.imports))
        builds.append(Build(job, record or _record_beside(program), folder))
    return builds


def _draw_on_terminal(line: str) -> None:
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        print(f"\r{line:60}\r", end="", file=sys.stderr, flush=True)


def _show_progress(finished: int, processes: int, fraction: float) -> None:
    done = (finished + fraction) / processes
    _draw_on_terminal(f"[{'#' * round(done * 24):24}] {done:4.0%}  process {finished + 1} of {processes}")


def _manifest(build: Build, version: str) -> dict[str, Any]:
    return {
        "program": str(build.job.program),
        "executorch": version,
        "machine": platform.platform(),
        "threads": build.job.threads,
        "inputs": str(build.job.inputs) if build.job.inputs else None,
        "prompt_chunks": build.job.workload.prompt_chunks,
    }


def _record_in_turn(builds: list[Build], processes: int) -> None:
    """Nothing is published before all is recorded, so a failure leaves an earlier recording whole."""
    version = _runtime.executorch_version()
    home = next(folder for folder in builds[0].folder.absolute().parents if folder.is_dir())
    with tempfile.TemporaryDirectory(prefix=".etinspect-", dir=home) as temporary:
        stages = [Path(temporary, str(side)) for side in range(len(builds))]
        for build, stage in zip(builds, stages, strict=True):
            _folder.add_sources(stage, build.job.program, build.record)
        turns = [(number, side) for number in range(1, processes + 1) for side in range(len(builds))]
        for finished, (number, side) in enumerate(turns):
            job, stage, name = builds[side].job, stages[side], f"{number:0{len(str(processes))}}.etdp"
            progress = functools.partial(_show_progress, finished, len(turns))
            try:
                _runtime.record(
                    replace(job, program=stage / "model.pte"),
                    stage / name,
                    stage / _folder.COLD / name,
                    progress,
                )
            except Error as problem:
                raise Error(f"{job.program}: {problem}") from None
            finally:
                _draw_on_terminal("")
        for build, stage in zip(builds, stages, strict=True):
            _folder.publish(stage, build.folder, _manifest(build, version))


def _say_what_was_assumed(build: Build) -> None:
    job = build.job
    if not build.record:
        _say(f"{job.program} has no ETRecord, so there will be no modules or source lines; see --etrecord")
    at_their_bounds = [
        call.method.name
        for call in job.workload.timed
        if call.positions is None and not job.inputs and any(each.dynamic for each in call.method.inputs)
    ]
    for name in dict.fromkeys(at_their_bounds):
        _say(
            f"{job.program}: {name} ran on the largest inputs that it takes; give typical ones with --inputs"
        )


def _method_options(build: Build) -> str:
    """A dump does not name its methods, so those with the same instructions are told apart by their turns."""
    workload = build.job.workload
    names = [method.name for method in workload.methods()]
    if len(names) == 1 or any(call.positions for call in workload.timed):
        return ""
    if all(each["code"] != "ambiguous-method" for each in report("runs", "--", build.folder)["warnings"]):
        return ""
    return "".join(f" --method {shlex.quote(name)}={turn}::{len(names)}" for turn, name in enumerate(names))


def _next_commands(builds: list[Build]) -> list[str]:
    folders = " ".join(shlex.quote(build.folder.as_posix()) for build in builds)
    operands = folders + _method_options(builds[0])
    if len(builds) == 2:
        return [f"inspect diff {operands} --fail-above 5%"]
    workload = builds[0].job.workload
    commands = [f"inspect {operands}", f"inspect advise {operands}"]
    if workload.prompt_chunks:
        commands.append(f"inspect tokens {operands} --tokens {','.join(map(str, workload.prompt_chunks))}")
    return [*commands, f"inspect load {folders}" + (f"/{_folder.COLD}" if workload.warm_up else "")]


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_intermixed_args(arguments)
    try:
        builds = _builds(options)
        _record_in_turn(builds, options.processes or (PROCESSES_FOR_A_GATE if options.new else 1))
        commands = _next_commands(builds)
    except Error as problem:
        _say(str(problem))
        return UNUSABLE
    except OSError as problem:
        _say(f"{problem.filename}: {problem.strerror}" if problem.filename else str(problem))
        return UNUSABLE
    except KeyboardInterrupt:
        return INTERRUPTED
    for build in builds:
        _say_what_was_assumed(build)
    print(_printable("\n  ".join(["Recorded. Now try:", *commands])))
    return 0


if __name__ == "__main__":
    sys.exit(main())
