"""Makes the recordings of one command: a single one, the two builds of a pair, or the points of a sweep."""

import functools
import math
import platform
import random
import secrets
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from etinspect import Error, _terminal
from etinspect.files import _folder, _weights
from etinspect.files._ownership import COLD
from etinspect.files._sources import PROGRAM, Sources
from etinspect.planning import _requests
from etinspect.planning._calls import Call
from etinspect.running import _memory, _process, _runtime, _stopping
from etinspect.running._runtime import Job

# Two builds share a process only if they leave this share of the available memory free.
SPARE_MEMORY = 0.1


@dataclass(frozen=True)
class Recording:
    """One folder of dumps."""

    part: _folder.Part
    sources: Sources
    job: Job
    # More keys for its recording.json.
    described: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Schedule:
    # The numbers of processes after which to ask the gate whether to stop, such as (5, 10, 20). The last is
    # the maximum.
    looks: tuple[int, ...]
    # Whether the recordings take turns inside each process.
    paired: bool = False
    # The --fail-above of the gate that is asked at each look.
    threshold: float = _stopping.DEFAULT_THRESHOLD

    def dump_name(self, number: int) -> str:
        return f"{number:0{len(str(self.looks[-1]))}}.etdp"

    def in_separate_processes(self) -> "Schedule":
        return replace(self, paired=False, looks=_stopping.SEPARATE_LOOKS if self.looks[1:] else self.looks)


def check_output(output: Path, recordings: list[Recording], schedule: Schedule) -> None:
    dumps = [schedule.dump_name(number) for number in range(1, schedule.looks[-1] + 1)]
    contents: dict[Path, Path | None] = {}
    for each in recordings:
        contents |= {Path(each.part, name): file for name, file in each.sources.copies().items()}
        for place in ("", COLD) if each.job.workload.warmup else ("",):
            contents |= {Path(each.part, place, name): None for name in dumps}
    _folder.check_replaceable(output, [each.part for each in recordings], contents)


@functools.cache
def one_weights_file(files: tuple[Path, ...], workspace: Path) -> Path | None:
    if len(files) < 2:
        return files[0] if files else None
    merged = workspace / f"{secrets.token_hex(4)}.ptd"
    _process.call(_weights.merge, files, merged)
    return merged


def _staged(recording: Recording, staged: Path) -> Recording:
    """Copies the sources, and points the job at the copies, so that a new export cannot disturb it."""
    folder = staged / recording.part
    recording.sources.copy_to(folder)
    weights = next(folder.glob("*.ptd")) if len(recording.sources.weights) == 1 else recording.job.weights
    return replace(recording, job=replace(recording.job, program=folder / PROGRAM, weights=weights))


def _largest_call_of_each_method(job: Job) -> list[Call]:
    calls = job.workload.calls()
    return [
        max((call for call in calls if call.method == method), key=Call.elements)
        for method in job.workload.methods()
    ]


def _measure_memory(job: Job) -> _memory.Memory | None:
    """Measures one build in its own process, since two builds in one would share XNNPACK's workspace."""
    try:
        return _process.call(_runtime.try_calls, job, _largest_call_of_each_method(job))
    except _process.Crashed as problem:
        raise Error(f"{job.name}: {problem}") from None


def fit_together(memories: list[_memory.Memory | None], available: int | None) -> bool:
    needed = sum(max(each.heap_bytes, each.peak_rss_bytes) for each in memories if each)
    return available is None or needed <= (1 - SPARE_MEMORY) * available


def reversals(processes: int) -> list[bool]:
    """For each process, whether it loads the builds in reverse order: half of them, chosen at random.

    Strict alternation would not do. A process can inherit the last one's pages of memory in reverse order,
    which would give one build the faster pages many times in a row, and look like a real change.
    """
    return random.sample([False, True] * math.ceil(processes / 2), processes)


def _record_processes(recordings: list[Recording], schedule: Schedule, staged: Path, numbers: range) -> None:
    """Records the dumps with these numbers."""
    for number, is_reversed in zip(numbers, reversals(len(numbers)), strict=True):
        ordered = recordings[::-1] if is_reversed else recordings
        groups = [ordered] if schedule.paired else [[each] for each in ordered]
        for finished, group in enumerate(groups, (number - 1) * len(groups)):
            progress = functools.partial(_terminal.show_progress, finished, numbers[-1] * len(groups))
            progress(0)
            name = schedule.dump_name(number)
            try:
                _process.call(
                    _runtime.record,
                    [each.job for each in group],
                    [staged / each.part / name for each in group],
                    [staged / each.part / COLD / name for each in group],
                    show_progress=progress,
                )
            except _process.Crashed as problem:
                raise _process.Crashed(
                    f"{' and '.join(each.job.name for each in group)}: {problem}"
                ) from None


def _record_until_settled(
    recordings: list[Recording], schedule: Schedule, staged: Path, descriptions: dict[str, dict[str, Any]]
) -> None:
    pair = secrets.token_hex(6)
    for description in descriptions.values():
        description.pop("pair", None)
        description.update({"pair": pair} if schedule.paired else {})
    done = 0
    for look in schedule.looks:
        if done:
            with _folder.described(staged, descriptions):
                gate = _stopping.gate_of(*(staged / each.part for each in recordings))
                if _stopping.is_settled(gate, schedule.threshold):
                    return
            _terminal.say(
                f"{done} processes do not settle a gate at {_stopping.percent(schedule.threshold)}, "
                f"so there will be {look}, and at most {schedule.looks[-1]}"
            )
        _record_processes(recordings, schedule, staged, range(done + 1, look + 1))
        done = look


def _description(recording: Recording, memory: _memory.Memory | None) -> dict[str, Any]:
    job = recording.job
    return {
        "executorch": _runtime.executorch_version(),
        "machine": platform.platform(),
        "threads": job.threads,
        "program": job.name,
        **recording.described,
        **({"memory": vars(memory)} if memory else {}),
        "requests": _requests.to_json(job.workload.requests),
    }


def stage(recordings: list[Recording], staged: Path) -> list[Recording]:
    """Copies each recording's sources into its part of `staged`."""
    return [_staged(each, staged) for each in recordings]


def record(
    recordings: list[Recording], schedule: Schedule, staged: Path
) -> dict[_folder.Part, dict[str, Any]]:
    """Writes the dumps of staged recordings. Returns what each one's recording.json has to say."""
    memories = [_measure_memory(each.job) for each in recordings]
    descriptions = {
        each.part: _description(each, memory) for each, memory in zip(recordings, memories, strict=True)
    }
    if schedule.paired and not fit_together(memories, _memory.available_bytes()):
        _terminal.say("the two builds do not fit in memory together, so each gets processes of its own")
        schedule = schedule.in_separate_processes()
    try:
        _record_until_settled(recordings, schedule, staged, descriptions)
    except _process.RunFailed as problem:
        if not schedule.paired:
            raise
        # Each build ran alone when its memory was measured, so sharing a process is the likely cause. Start
        # again with separate processes.
        for dump in list(staged.rglob("*.etdp")):
            dump.unlink()
        _record_until_settled(recordings, schedule.in_separate_processes(), staged, descriptions)
        _terminal.say(f"the two builds did not run together, so each got processes of its own: {problem}")
    finally:
        _terminal.clear_progress()
    return descriptions
