"""Finds what a .pte does not declare, its context length and dynamic axes, by trial calls."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from etinspect import Error
from etinspect._terminal import say
from etinspect.planning import _generation, _sizes, _workload
from etinspect.planning._calls import Call, Method, Workload
from etinspect.running import _process, _runtime
from etinspect.running._runtime import Job

SHORTEST_CONTEXT = 8


def _runs(job: Job, call: Call) -> bool:
    try:
        _process.call(_runtime.try_calls, job, [call])
    except Error:
        return False
    return True


def fit_context(job: Job, wishes: _workload.Wishes) -> Workload:
    """Shortens the generation of a decoder that declares no context, until its last step fits its cache."""
    is_stated = wishes.prompt or wishes.steps or wishes.requests or _generation.declared_context(job.facts)
    if is_stated or not job.workload.generates_text():
        return job.workload
    context, workload = _generation.ASSUMED_CONTEXT, job.workload
    while context >= SHORTEST_CONTEXT:
        if _runs(job, max(workload.calls(), key=lambda call: call.position or 0)):
            return workload
        context //= 2
        try:
            workload = _workload.plan(job.facts, wishes, context)
        except Error:
            break
    # No shorter context helped, so the call fails for another reason, which recording it will report.
    return job.workload


def _dynamic_dimensions(
    job: Job, method: Method, etrecord: Path | None, sizes: Sequence[int], axes: Sequence[int]
) -> list[_sizes.Dimension]:
    known = (
        _sizes.on_axes(method, axes) if axes else _sizes.in_etrecord(method, etrecord) if etrecord else None
    )
    if known:
        return _sizes.those_that_reach(method, known, max(sizes))
    tried = _sizes.by_trying(method, sizes, functools.partial(_runs, job))
    dimensions = _sizes.those_that_reach(method, tried, max(sizes))
    shapes = ", ".join(str(list(each)) for each in _sizes.resized(method, dimensions, sizes[0]).shapes)
    say(
        f"{job.name} does not say which axes are dynamic, so that is a guess: at --size {sizes[0]}, "
        f"{method.name} gets {shapes}. State them with --axis, or give the ETRecord"
    )
    return dimensions


def at_sizes(
    job: Job, wishes: _workload.Wishes, etrecord: Path | None, sizes: Sequence[int], axes: Sequence[int]
) -> list[Workload]:
    """One workload for each of `sizes`. For a language model, the size is the prompt's length."""
    if job.workload.generates_text():
        if axes:
            raise Error("is a language model, whose --size is its prompt's length; leave out --axis")
        return [_workload.plan(job.facts, replace(wishes, prompt=size)) for size in sizes]
    dynamic = [method for method in job.workload.methods() if method.is_dynamic()]
    if not dynamic:
        raise Error("has no input with a dynamic shape, so --size has nothing to set")
    dimensions = {method: _dynamic_dimensions(job, method, etrecord, sizes, axes) for method in dynamic}

    def at(size: int) -> Workload:
        methods = job.workload.methods()
        requests = tuple((_sizes.resized(each, dimensions.get(each, []), size),) for each in methods)
        return replace(job.workload, requests=requests)

    return [at(size) for size in sizes]
