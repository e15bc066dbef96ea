"""etinspect-record: runs a program with ExecuTorch's tracer, and writes a folder that `inspect` reads."""

import argparse
import contextlib
import functools
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from etinspect import Error, _signals, _summary
from etinspect._terminal import say
from etinspect.files import _folder, _sources
from etinspect.planning import _input_set
from etinspect.planning._calls import methods_of
from etinspect.planning._workload import Wishes, plan
from etinspect.running import _fitting, _runtime, _session, _stopping
from etinspect.running._session import Recording, Schedule
from etinspect.values import _values

UNUSABLE = 2
LARGEST_COUNT = 1_000_000
MOST_THREADS = 1024
# A trend can tell a step from noise only with several processes for each point.
PROCESSES_FOR_A_SWEEP = 5

EXAMPLES = """examples:
  etinspect-record model.pte
  etinspect-record old.pte new.pte -o runs && inspect diff runs --fail-above 2%
  etinspect-record llama.pte --prompt 128 --steps 64
  etinspect-record int8.pte --values --inputs photos && inspect compare int8.profile --against float.profile
  etinspect-record model.pte --size 16,128,1024 -o sweep
"""

# Each option on the left leaves nothing for those on the right to decide.
CONFLICTS = {
    "requests": ("method", "inputs", "prompt", "steps", "size"),
    "inputs": ("prompt", "steps", "size"),
    "size": ("prompt",),
}


@dataclass(frozen=True)
class Build:
    """One program, and what to run on it."""

    sources: _sources.Sources
    wishes: Wishes
    job: _runtime.Job


def _count(least: int, most: int = LARGEST_COUNT) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch("[0-9]{1,18}", text.strip()) or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from {least} to {most}")
        return int(text)

    return parse


def _counts(least: int, most: int) -> Callable[[str], list[int]]:
    def parse(text: str) -> list[int]:
        return sorted(set(map(_count(least, most), text.split(","))))

    return parse


def _share(text: str) -> float:
    if not re.fullmatch(r"[0-9]*\.?[0-9]+%", text) or not 0 < float(text[:-1]) <= 1000:
        raise argparse.ArgumentTypeError(f"'{text}' is not a percentage such as 2%")
    return float(text[:-1]) / 100


def _path(text: str) -> Path:
    # An unset shell variable must not turn into the current folder.
    if not text:
        raise argparse.ArgumentTypeError("its value is empty")
    return Path(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="etinspect-record",
        usage="%(prog)s PTE [NEW_PTE] [OPTION...]",
        description="Runs an ExecuTorch program on this machine, and writes a folder that inspect reads.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    count = functools.partial(add, type=_count(1), metavar="N")
    each = functools.partial(add, type=_path, action="append", default=[], metavar="FILE")
    add("program", type=_path, metavar="PTE", help="the program")
    add(
        "new",
        type=_path,
        metavar="NEW_PTE",
        nargs="?",
        help="a second build, recorded in turns with the first",
    )
    add(
        "-o",
        "--output",
        type=_path,
        metavar="FOLDER",
        help="default: NAME.profile; two builds go in base and new",
    )
    each("--etrecord", help="its ETRecord, once for each program; default: one beside it that fits")
    each("--ptd", help="a file of its external weights, as many for each program; default: those beside it")
    each(
        "--inputs",
        help="an .npz of its inputs, in order, or a folder with one for each request; "
        "once or for each program; default: made up",
    )
    each("--requests", help="the calls to make, as in recording.json, once or for each program")
    add("--method", action="append", default=[], metavar="NAME", help="run this method; default: all of them")
    count("--runs", help="timed runs in each process; default: 20, or 3 generations of a language model")
    add("--warmup", type=_count(0), metavar="N", help="runs before those; default: 3, or 1 generation")
    count("--prompt", help="tokens in a language model's prompt; default: 64, if they fit")
    count("--steps", help="decode steps after it; default: 32, if they fit")
    add(
        "--size",
        type=_counts(1, 2**31 - 1),
        default=[],
        metavar="N,...",
        help="the size of the dynamic dimensions; several make a sweep; default: their upper bounds",
    )
    add("--axis", type=_counts(0, 15), default=[], metavar="N,...", help="the axes that --size sets, from 0")
    add(
        "--threads",
        type=_counts(1, MOST_THREADS),
        default=[1],
        metavar="N,...",
        help="several make a sweep; default: 1, which is the steadiest",
    )
    count(
        "--processes",
        help=f"dumps, each from a new process; default: 1, {PROCESSES_FOR_A_SWEEP} for each point of a "
        f"sweep, and {_stopping.PAIRED_LOOKS[0]} to {_stopping.PAIRED_LOOKS[-1]} for two builds, "
        "until a gate is decided",
    )
    add("--threshold", type=_share, metavar="PERCENT", help="the --fail-above of that gate; default: 2%%")
    add("--separate", action="store_true", help="give each of two builds processes of its own")
    add("--values", action="store_true", help="also log values, those inside XNNPACK partitions too")
    add("--tap", type=_path, metavar="FILE", help="only write a program that logs those, to run on a device")
    add(
        "--module",
        action="append",
        default=[],
        metavar="NAME",
        help="log only the inner values of this module; default: all",
    )
    add(
        "--import",
        dest="imports",
        action="append",
        default=[],
        metavar="MODULE",
        help="load your own kernels",
    )
    return parser


def _is_sweep(options: argparse.Namespace) -> bool:
    return len(options.size) > 1 or len(options.threads) > 1


def _refuse_options_without_effect(options: argparse.Namespace) -> None:
    for option, others in CONFLICTS.items():
        for other in others:
            if getattr(options, option) and getattr(options, other):
                raise Error(f"--{option} and --{other} both say what to run; give one")
    for option in ("separate", "threshold"):
        if getattr(options, option) and not options.new:
            raise Error(f"--{option} is for two builds")
    if options.threshold and options.processes:
        raise Error("--threshold and --processes both decide how many processes there are; give one")
    if options.module and not (options.values or options.tap):
        raise Error("--module chooses the inner values to log; give --values or --tap too")
    if options.tap and (options.new or _is_sweep(options)):
        raise Error("--tap writes one program; give one build, and no list of sizes or threads")
    for option in ("values", "output", "runs", "warmup", "processes") if options.tap else ():
        if getattr(options, option) not in (None, False):
            raise Error(f"--tap only writes a program and records nothing, so --{option} has no effect")
    if options.axis and not options.size:
        raise Error("--axis says where --size applies; give --size too")
    if len(options.size) > 1 and len(options.threads) > 1:
        raise Error("a sweep varies one thing; give a list to --size or to --threads")
    if _is_sweep(options) and options.new:
        raise Error("a sweep is of one build; give two builds one --size and one --threads")


def _for_each_program(option: str, given: list[Path], programs: int, may_share: bool) -> list[Path | None]:
    if len(given) not in (0, programs) and not (may_share and len(given) == 1):
        raise Error(f"give {option} once for each program")
    for path in given:
        if not (path.is_file() or (option == "--inputs" and path.is_dir())):
            raise Error(f"{path}: no such file")
    return [given[side % len(given)] if given else None for side in range(programs)]


def _weights_for_each_program(given: list[Path], programs: int) -> list[list[Path]]:
    """One file serves both builds. Of more, the first half is the base's."""
    for path in given:
        if not path.is_file():
            raise Error(f"{path}: no such file")
    if len(given) < 2:
        return [given] * programs
    share, rest = divmod(len(given), programs)
    if rest:
        raise Error("give --ptd as often for each program, the first program's files first")
    return [given[side * share : (side + 1) * share] for side in range(programs)]


@contextlib.contextmanager
def _about(program: Path) -> Iterator[None]:
    try:
        yield
    except Error as problem:
        raise Error(f"{program}: {problem}") from None


def _builds(options: argparse.Namespace) -> list[Build]:
    programs = [options.program, options.new] if options.new else [options.program]
    builds = []
    for program, etrecord, weights, inputs, requests in zip(
        programs,
        _for_each_program("--etrecord", options.etrecord, len(programs), may_share=False),
        _weights_for_each_program(options.ptd, len(programs)),
        _for_each_program("--inputs", options.inputs, len(programs), may_share=True),
        _for_each_program("--requests", options.requests, len(programs), may_share=True),
        strict=True,
    ):
        sources = _sources.find(program, etrecord, weights)
        wishes = Wishes(
            methods=tuple(options.method),
            inputs=_input_set.files_of(inputs) if inputs else (),
            requests=requests,
            runs=options.runs,
            warmup=options.warmup,
            prompt=options.prompt,
            steps=options.steps,
        )
        with _about(program):
            workload = plan(sources.facts, wishes)
        job = _runtime.Job(
            str(program), program, sources.facts, workload, None, options.threads[0], tuple(options.imports)
        )
        builds.append(Build(sources, wishes, job))
    return builds


def _parts(options: argparse.Namespace) -> list[_folder.Part]:
    if options.new:
        return ["base", "new"]
    if not _is_sweep(options):
        return [""]
    varied = "size" if len(options.size) > 1 else "threads"
    values = getattr(options, varied)
    # Equal widths make the folders' names sort as their values do.
    return [f"{varied}-{value:0{len(str(values[-1]))}}" for value in values]


def _schedule(options: argparse.Namespace) -> Schedule:
    paired = bool(options.new) and not options.separate
    if options.processes or not options.new:
        return Schedule((options.processes or (PROCESSES_FOR_A_SWEEP if _is_sweep(options) else 1),), paired)
    looks = _stopping.PAIRED_LOOKS if paired else _stopping.SEPARATE_LOOKS
    return Schedule(looks, paired, options.threshold or _stopping.DEFAULT_THRESHOLD)


def _recordings_of(build: Build, options: argparse.Namespace, workspace: Path) -> Iterator[Recording]:
    """One for each point of a sweep, or else one. Their parts are not named yet."""
    job = replace(build.job, weights=_session.one_weights_file(build.sources.weights, workspace))
    with _about(build.sources.program):
        if options.size:
            workloads = _fitting.at_sizes(
                job, build.wishes, build.sources.etrecord, options.size, options.axis
            )
        else:
            workloads = [_fitting.fit_context(job, build.wishes)]
    for size, workload in zip(options.size or [None], workloads, strict=True):
        for threads in options.threads:
            described: dict[str, object] = {"inputs": [str(each) for each in build.wishes.inputs] or None}
            if _is_sweep(options):
                described["sweep"] = {"size": size} if len(options.size) > 1 else {"threads": threads}
            yield Recording("", build.sources, replace(job, workload=workload, threads=threads), described)


def _tap(options: argparse.Namespace) -> None:
    (etrecord,) = _for_each_program("--etrecord", options.etrecord, 1, may_share=False)
    sources = _sources.find(options.program, etrecord, *_weights_for_each_program(options.ptd, 1))
    methods = list(dict.fromkeys(options.method or methods_of(sources.facts)))
    # Inputs that the user gave must be usable. Made-up ones only serve a check, which may be left out.
    given = _builds(options) if options.inputs or options.requests or options.method else None

    def job_for_the_check(workspace: Path) -> _runtime.Job:
        _runtime.executorch_version()
        return next(_recordings_of((given or _builds(options))[0], options, workspace)).job

    with _about(sources.program):
        _values.write_tapped(sources, options.tap, methods, options.module, job_for_the_check)


def _record(options: argparse.Namespace) -> None:
    builds, parts, schedule = _builds(options), _parts(options), _schedule(options)
    output = options.output or Path(f"{builds[-1].sources.program.stem}.profile")
    build_of_each_part = builds if options.new else builds * len(parts)
    planned = [
        Recording(part, each.sources, each.job) for part, each in zip(parts, build_of_each_part, strict=True)
    ]
    _session.check_output(output, planned, schedule)
    _runtime.executorch_version()

    with _folder.workspace(output) as workspace:
        staged = workspace / "recording"
        unnamed = [each for build in builds for each in _recordings_of(build, options, workspace)]
        recordings = [replace(each, part=part) for part, each in zip(parts, unnamed, strict=True)]
        recordings = _session.stage(recordings, staged)
        loggers = []
        for each in recordings if options.values else []:
            with _about(each.sources.program):
                loggers.append((_values.ValueLogger(each.sources, each.job, options.module), each))
        descriptions = _session.record(recordings, schedule, staged)
        with_values = []
        for logger, each in loggers:
            with _about(each.sources.program):
                with_values += [output / each.part] if logger.log_into(staged / each.part) else []
        # Whatever is in a part of `staged` by now is published with it, and listed as the recorder's.
        _folder.publish(staged, output, descriptions)

    for recording in recordings[: len(builds)]:
        _summary.say_what_was_assumed(recording, bool(options.requests or options.inputs or options.size))
    if options.new:
        _summary.show_comparison(output, schedule.threshold)
    elif _is_sweep(options):
        _summary.show_sweep(output)
    else:
        _summary.show_profile(output, recordings[0].job.workload.generates_text())
    _summary.suggest_value_commands(with_values, is_pair=bool(options.new))


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_intermixed_args(arguments)
    try:
        with _signals.raising():
            _refuse_options_without_effect(options)
            (_tap if options.tap else _record)(options)
            sys.stdout.flush()
    except Error as problem:
        say(str(problem))
        return UNUSABLE
    except BrokenPipeError:
        # The recording is made, and `| head` has seen enough. Python would flush again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except ModuleNotFoundError as problem:
        say(f"it needs {problem.name}, which comes with ExecuTorch: pip install 'executorch>=1.6'")
        return UNUSABLE
    except OSError as problem:
        say(f"{problem.filename}: {problem.strerror}" if problem.filename else str(problem))
        return UNUSABLE
    except _signals.Stopped as stop:
        return stop.status
    return 0


if __name__ == "__main__":
    sys.exit(main())
