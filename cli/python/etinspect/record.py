"""etinspect-record: runs a program with ExecuTorch's tracer, and writes a folder that `inspect` reads."""

import argparse
import contextlib
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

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

HELP_COLUMNS = 80
DESCRIPTION = """Runs a .pte on this machine, and writes a folder that `inspect` reads.
The same program is installed as etinspect-record.

examples:
  # One model, and an LLM
  inspect record model.pte
  inspect record llama.pte --prompt 128 --steps 64
  # Two builds in turns, for `inspect diff runs`
  inspect record old.pte new.pte -o runs
  # Each layer's values, for `inspect compare`
  inspect record int8.pte --values --inputs photos
  # Several input sizes, for `inspect trend sweep`
  inspect record model.pte --size 16,128,1024 -o sweep
"""

# Each option on the left conflicts with those on the right, since it already decides what they would.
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


def _help_formatter(prog: str) -> argparse.HelpFormatter:
    return argparse.RawDescriptionHelpFormatter(
        prog, width=min(HELP_COLUMNS, shutil.get_terminal_size().columns)
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="etinspect-record",
        usage="inspect record PTE [NEW_PTE] [OPTION...]",
        description=DESCRIPTION,
        formatter_class=_help_formatter,
    )
    count: dict[str, Any] = {"type": _count(1), "metavar": "N"}
    files: dict[str, Any] = {"type": _path, "action": "append", "default": [], "metavar": "FILE"}
    names: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAME"}

    add = parser.add_argument_group("files").add_argument
    add("program", type=_path, metavar="PTE", help="the model")
    add(
        "new", type=_path, metavar="NEW_PTE", nargs="?", help="a second build, to run in turns with the first"
    )
    add(
        "-o",
        "--output",
        type=_path,
        metavar="FOLDER",
        help="where to write; two builds go in its base/ and new/. Default: NAME.profile",
    )
    add(
        "--etrecord",
        **files,
        help="the ETRecord, once for each build. Default: one beside the .pte that fits",
    )
    add(
        "--ptd", **files, help="external weights, equally many for each build. Default: those beside the .pte"
    )
    add(
        "--import",
        dest="imports",
        action="append",
        default=[],
        metavar="MODULE",
        help="a Python module that registers your own kernels",
    )

    add = parser.add_argument_group("what to run").add_argument
    add(
        "--inputs",
        **files,
        help="an .npz of the inputs, in order, or a folder of such files; "
        "once, or once for each build. Default: made up",
    )
    add("--requests", **files, help="the calls to make, as in recording.json; once, or once for each build")
    add("--method", **names, help="run this method. Default: all of them")
    add("--prompt", **count, help="tokens in an LLM's prompt. Default: 64, if they fit")
    add("--steps", **count, help="decode steps after the prompt. Default: 32, if they fit")
    add(
        "--size",
        type=_counts(1, 2**31 - 1),
        default=[],
        metavar="N,...",
        help="the size of the dynamic dimensions; several make a sweep. Default: their upper bounds",
    )
    add("--axis", type=_counts(0, 15), default=[], metavar="N,...", help="the axes that --size sets, from 0")

    add = parser.add_argument_group("how to time it").add_argument
    add(
        "--threads",
        type=_counts(1, MOST_THREADS),
        default=[1],
        metavar="N,...",
        help="the runtime's threads; several make a sweep. Default: 1, which is the steadiest",
    )
    add("--runs", **count, help="timed runs in each process. Default: 20, or 3 generations of an LLM")
    add("--warmup", type=_count(0), metavar="N", help="runs before those. Default: 3, or 1 generation")
    add(
        "--processes",
        **count,
        help=f"how many dumps, each from a new process. Default: 1; {PROCESSES_FOR_A_SWEEP} for each "
        f"point of a sweep; {_stopping.PAIRED_LOOKS[0]} to {_stopping.PAIRED_LOOKS[-1]} for two builds, "
        "until a gate is decided",
    )
    add("--threshold", type=_share, metavar="PERCENT", help="the --fail-above of that gate. Default: 2%%")
    add("--separate", action="store_true", help="run each of two builds in its own processes")

    add = parser.add_argument_group("values, for finding a loss of accuracy or a NaN").add_argument
    add("--values", action="store_true", help="also log each layer's values, inside XNNPACK partitions too")
    add(
        "--tap",
        type=_path,
        metavar="FILE",
        help="only write a .pte that logs those values, to run on a device",
    )
    add("--module", **names, help="inside partitions, log only this module's values. Default: all")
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
        if (given := getattr(options, option)) is not None and given is not False:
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
    """Splits the --ptd files among the builds. One file is shared; of more, the base gets the first half."""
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
    """Yields a build's recordings: one, or one for each point of a sweep. The caller sets their `part`."""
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
    # Plans the calls now if the user stated them, so that a mistake is an error. Made-up inputs serve only to
    # check the tapped program, and that check is skipped if they cannot be made.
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
