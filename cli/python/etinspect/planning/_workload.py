"""Decides which calls to make, from the user's options and what `inspect program` says of a program."""

import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from etinspect import Error
from etinspect.planning import _generation, _requests
from etinspect.planning._calls import Call, Method, Request, Workload, methods_of


@dataclass(frozen=True)
class Wishes:
    """What the user asked for. A field that is None gets a default that suits the kind of model."""

    methods: tuple[str, ...] = ()
    # Each .npz is one request.
    inputs: tuple[Path, ...] = ()
    requests: Path | None = None
    runs: int | None = None
    warmup: int | None = None
    prompt: int | None = None
    steps: int | None = None


def _chosen_methods(methods: dict[str, Method], wishes: Wishes) -> list[Method]:
    for name in wishes.methods:
        if name not in methods:
            raise Error(f"has no method '{name}'; it has {', '.join(methods)}")
    return [methods[name] for name in dict.fromkeys(wishes.methods or methods)]


def _check_inputs_can_be_made_up(methods: list[Method]) -> None:
    for method in methods:
        for number, each in enumerate(method.inputs, 1):
            if each.shape is None and each.dtype is not None:
                raise Error(
                    f"input {number} of {method.name} is a scalar ({each.dtype}), which must keep "
                    "the value that it was exported with; give all the inputs with --inputs"
                )


def _from_files(methods: list[Method], files: tuple[Path, ...]) -> list[Request]:
    if len(methods) > 1:
        names = " or ".join(each.name for each in methods)
        raise Error(f"--inputs is for one method; choose {names} with --method")
    # Imported only here, since it needs NumPy. NumPy comes with ExecuTorch, and a missing ExecuTorch gets a
    # better message than a failed import at start-up.
    from etinspect.planning._arguments import shapes_in

    return [(Call(methods[0], shapes_in(file, methods[0]), inputs=file),) for file in files]


def _made_up(
    facts: dict[str, Any], methods: list[Method], wishes: Wishes, assumed_context: int
) -> list[Request]:
    """A generation for each decoder, and a call of each method that takes no part in one."""
    wants_text = bool(wishes.prompt or wishes.steps)
    pipelines = _generation.pipelines(facts, methods, is_asked_for=wants_text)
    if wants_text and not pipelines:
        raise Error("--prompt and --steps are for a method that takes tokens and a position")
    # Where the program declares no context, the user's own numbers are trusted to fit.
    context = _generation.declared_context(facts) or (sys.maxsize if wants_text else assumed_context)
    in_pipelines = {method for pipeline in pipelines for method in pipeline.methods()}
    return [
        *((Call(method, method.largest_shapes()),) for method in methods if method not in in_pipelines),
        *(_generation.generation(each, context, wishes.prompt, wishes.steps) for each in pipelines),
    ]


def plan(
    facts: dict[str, Any], wishes: Wishes, assumed_context: int = _generation.ASSUMED_CONTEXT
) -> Workload:
    """`facts` is the report of `inspect program`. `assumed_context` counts if the program declares none."""
    methods = methods_of(facts)
    if not methods:
        raise Error("has no method that computes anything")
    if wishes.requests:
        requests = list(_requests.read(wishes.requests, methods))
    elif wishes.inputs:
        requests = _from_files(_chosen_methods(methods, wishes), wishes.inputs)
    else:
        requests = _made_up(facts, _chosen_methods(methods, wishes), wishes, assumed_context)
    one_round = Workload(tuple(requests), warmup=0, runs=1)
    if not wishes.inputs:
        _check_inputs_can_be_made_up(one_round.methods())
    warmup, runs = (1, 3) if one_round.generates_text() else (3, 20)
    if wishes.inputs:
        # A round is the whole set, so a large set needs fewer rounds for as many runs.
        warmup, runs = (math.ceil(count / len(wishes.inputs)) for count in (warmup, runs))
    return Workload(
        one_round.requests, warmup if wishes.warmup is None else wishes.warmup, wishes.runs or runs
    )
