"""Requests as JSON: written into recording.json, and read from the file that --requests names."""

import itertools
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from etinspect import Error
from etinspect.planning._calls import Call, Method, Port, Request, Shape
from etinspect.planning._decoder import Decoder, holds_token_ids, with_size

KEYS = ("method", "phase", "tokens", "shapes", "count")
MOST_CALLS = 1_000_000


def _described(call: Call) -> dict[str, Any]:
    ports = zip(call.method.inputs, call.shapes, strict=True)
    shapes = [None if port.shape is None else list(shape) for port, shape in ports]
    fields = {"method": call.method.name, "phase": call.phase, "tokens": call.tokens, "shapes": shapes}
    return {key: value for key, value in fields.items() if value is not None}


def to_json(requests: tuple[Request, ...]) -> list[list[dict[str, Any]]]:
    """Equal calls in a row become one, with a `count`."""

    def counted(call: dict[str, Any], count: int) -> dict[str, Any]:
        return call if count == 1 else {**call, "count": count}

    return [
        [counted(call, len(list(equal))) for call, equal in itertools.groupby(map(_described, request))]
        for request in requests
    ]


def check_shape(shape: Shape, port: Port) -> None:
    fits = len(shape) == len(port.bounds) and all(
        size <= bound if port.dynamic else size == bound
        for size, bound in zip(shape, port.bounds, strict=True)
    )
    if not fits:
        limit = "at most " if port.dynamic else ""
        raise Error(f"has the shape {list(shape)}, and the method takes {limit}{list(port.bounds)}")


def _whole_number(stated: dict[str, Any], key: str) -> int | None:
    value = stated.get(key)
    if value is not None and (type(value) is not int or not 1 <= value <= MOST_CALLS):
        raise Error(f"`{key}` must be a whole number from 1 to {MOST_CALLS}")
    return value


def _shapes(stated: object, method: Method) -> tuple[Shape, ...]:
    if not isinstance(stated, list) or len(stated) != len(method.inputs):
        raise Error(
            f"`shapes` must have one entry for each of the {len(method.inputs)} inputs of {method.name}"
        )
    shapes = []
    for number, (sizes, port) in enumerate(zip(stated, method.inputs, strict=True), 1):
        sizes = [] if sizes is None else sizes
        if not isinstance(sizes, list) or any(type(size) is not int or size < 0 for size in sizes):
            raise Error("`shapes` must be lists of whole numbers, such as [[1, 3, 224, 224]]")
        try:
            check_shape(tuple(sizes), port)
        except Error as problem:
            raise Error(f"input {number} of {method.name} {problem}") from None
        shapes.append(tuple(sizes))
    return tuple(shapes)


def _call(stated: dict[str, Any], methods: dict[str, Method], position: int) -> Call:
    for key in stated:
        if key not in KEYS:
            raise Error(f"has the unknown key '{key}'; the keys are {', '.join(KEYS)}")
    name, phase, tokens = stated.get("method"), stated.get("phase"), _whole_number(stated, "tokens")
    if not isinstance(name, str) or name not in methods:
        raise Error(f"`method` is {json.dumps(name)}, and the program has {', '.join(methods)}")
    if phase is not None and not (isinstance(phase, str) and phase):
        raise Error("`phase` must be a word, such as prefill")
    method = methods[name]
    call = Call(method, method.largest_shapes(), phase, tokens)
    if tokens and (decoder := Decoder.of(method)):
        if tokens > decoder.most_tokens:
            raise Error(f"has {tokens} tokens, and {name} takes at most {decoder.most_tokens} in one call")
        call = decoder.call(phase, position, tokens)
    elif tokens:
        shapes = (
            with_size(port.bounds, 1, tokens) if port.dynamic and holds_token_ids(port) else port.bounds
            for port in method.inputs
        )
        call = replace(call, shapes=tuple(shapes))
    return replace(call, shapes=_shapes(stated.get("shapes", [*map(list, call.shapes)]), method))


def _request(stated: list[dict[str, Any]], methods: dict[str, Method], room: int) -> Request:
    """A decoder's position starts at 0 in each request, and moves on by the tokens of each of its calls."""
    calls: list[Call] = []
    position = 0
    for number, each in enumerate(stated, 1):
        try:
            call, count = _call(each, methods, position), _whole_number(each, "count") or 1
            if len(calls) + count > room:
                raise Error(f"makes more than {MOST_CALLS} calls in all")
        except Error as problem:
            raise Error(f"call {number}: {problem}") from None
        if call.position is None or call.tokens is None:
            calls += [call] * count
        else:
            calls += [replace(call, position=position + turn * call.tokens) for turn in range(count)]
            position += count * call.tokens
    return tuple(calls)


def read(path: Path, methods: dict[str, Method]) -> tuple[Request, ...]:
    """The file is a recording.json, or only its list of requests."""
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as problem:
        raise Error(f"{path}: is not JSON: {problem}") from None
    stated = document.get("requests") if isinstance(document, dict) else document
    if not (
        isinstance(stated, list)
        and stated
        and all(isinstance(each, list) and each and all(isinstance(c, dict) for c in each) for each in stated)
    ):
        raise Error(f'{path}: must list requests, each a list of calls, such as [[{{"method": "forward"}}]]')
    requests: list[Request] = []
    room = MOST_CALLS
    for number, each in enumerate(stated, 1):
        try:
            requests.append(_request(each, methods, room))
        except Error as problem:
            raise Error(f"{path}: request {number}, {problem}") from None
        room -= len(requests[-1])
    return tuple(requests)
