"""What the recorder prints at the end: what it assumed, the first answers, and the commands to try next."""

import itertools
import shlex
import subprocess
import sys
from pathlib import Path

import etinspect
from etinspect._terminal import printable, say
from etinspect.planning._calls import Request
from etinspect.running import _stopping
from etinspect.running._session import Recording

Command = list[str]


def _in_words(request: Request) -> str:
    """Such as "encoder on [1, 80, 3000]; a prompt of 4 tokens in text_decoder; 32 steps in text_decoder"."""
    encoders = [call for call in request if call.phase == "encode"]
    words = [
        f"{call.method.name} on {', '.join(str(list(each)) for each in call.shapes)}" for call in encoders
    ]
    counted = [call for call in request if call.tokens]
    for (phase, method), calls in itertools.groupby(counted, key=lambda call: (call.phase, call.method.name)):
        tokens = sum(call.tokens or 0 for call in calls)
        words.append(
            f"{tokens} steps in {method}" if phase == "decode" else f"a prompt of {tokens} tokens in {method}"
        )
    return "; ".join(words)


def say_what_was_assumed(recording: Recording, calls_are_stated: bool) -> None:
    name = recording.job.name
    if not recording.sources.etrecord:
        say(f"{name} has no ETRecord, so there will be no modules or source lines; see --etrecord")
    for request in () if calls_are_stated else recording.job.workload.requests:
        if any(call.tokens for call in request):
            say(f"{name}: each request was {_in_words(request)}. State others with --requests")
        for call in request:
            is_at_bounds = call.method.is_dynamic() and call.shapes == call.method.largest_shapes()
            if call.phase in (None, "encode") and is_at_bounds:
                say(
                    f"{name}: {call.method.name} ran on the largest inputs that it takes; "
                    "give typical ones with --size, --inputs or --requests"
                )


def _operand(output: Path) -> str:
    path = output.as_posix()
    return f"./{path}" if path.startswith("-") else path


def _show(shown: list[Command], suggested: list[Command]) -> None:
    """Runs the `shown` commands, and then prints the `suggested` ones.

    Their exit status is ignored, since the recording itself succeeded.
    """
    for command in shown:
        print(printable(f"$ inspect {shlex.join(command)}"), flush=True)
        sys.stderr.flush()
        subprocess.run([etinspect._program(), *command], stdin=subprocess.DEVNULL, check=False)
        print()
    lines = [f"inspect {shlex.join(command)}" for command in suggested]
    print(printable("\n  ".join(["Recorded. Now try:", *lines])))


def show_profile(output: Path, generates_text: bool) -> None:
    folder = _operand(output)
    tokens = [["tokens", folder]] if generates_text else []
    events = ["events", folder]
    shown = [[*events, "--top", "8"], *tokens, ["advise", folder, "--top", "3"]]
    _show(shown, [events, ["advise", folder], *tokens, ["load", folder], ["memory", folder]])


def _are_unlike(comparison: Command) -> bool:
    try:
        warnings = etinspect.report(*comparison, "--top", 1)["warnings"]
    except etinspect.Error:
        return False
    return any(each["code"] == "unlike-recordings" for each in warnings)


def show_comparison(output: Path, threshold: float) -> None:
    comparison = ["diff", _operand(output)]
    gate = [*comparison, "--fail-above", _stopping.percent(threshold)]
    if _are_unlike(comparison):
        say("the two builds ran on unlike inputs, so a gate needs --unlike to say that this is intended")
        _show([[*comparison, "--top", "8"]], [[*gate, "--unlike"]])
    else:
        _show([[*gate, "--top", "8"]], [gate])


def show_sweep(output: Path) -> None:
    trend = ["trend", _operand(output)]
    _show([trend], [[*trend, "--by", "op"]])


def suggest_value_commands(folders: list[Path], is_pair: bool) -> None:
    """Continues the list of commands to try, for the recordings that have values."""
    operands = [_operand(folder) for folder in folders]
    commands = [["tensors", operand] for operand in operands[-1:]]
    if is_pair and len(operands) == 2:
        commands.append(["compare", operands[1], "--against", operands[0]])
    for command in commands:
        print(printable(f"  inspect {shlex.join(command)}"))
