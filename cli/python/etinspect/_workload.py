"""Which calls to make, from what `inspect program` says of a program. It needs no ExecuTorch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from etinspect import Error

TOKEN_DTYPES = ("int32", "int64")


@dataclass(frozen=True)
class Input:
    dtype: str
    # None for a scalar. Where it is dynamic, the upper bound.
    shape: tuple[int, ...] | None
    dynamic: bool


@dataclass(frozen=True)
class Method:
    name: str
    inputs: tuple[Input, ...]

    def takes_tokens(self) -> bool:
        """Whether it takes tokens first and their place in a cache last, as a decoder does."""
        if len(self.inputs) < 2:
            return False
        tokens, position = self.inputs[0], self.inputs[-1]
        return (
            tokens.dtype in TOKEN_DTYPES
            and position.dtype in TOKEN_DTYPES
            and len(tokens.shape or ()) == 2
            and len(position.shape or ()) == 1
            and (tokens.dynamic or self.most_tokens() == 1)
        )

    def most_tokens(self) -> int:
        return (self.inputs[0].shape or (1,))[-1]


@dataclass(frozen=True)
class Call:
    method: Method
    # For a decoder, the positions of the tokens that it is given.
    positions: range | None = None


@dataclass(frozen=True)
class Wishes:
    """What the user asked for. None leaves it to the kind of model."""

    methods: tuple[str, ...] = ()
    inputs: Path | None = None
    runs: int | None = None
    warmup: int | None = None
    prompt: int | None = None
    steps: int | None = None


@dataclass(frozen=True)
class Workload:
    warm_up: tuple[Call, ...]
    timed: tuple[Call, ...]
    # How many tokens each call of a prompt takes; empty if there is no prompt.
    prompt_chunks: tuple[int, ...] = ()

    def methods(self) -> list[Method]:
        return list(dict.fromkeys(call.method for call in self.timed))


def _input(described: dict[str, Any]) -> Input:
    shape = described["shape"]
    return Input(described["dtype"], None if shape is None else tuple(shape), described["dynamic"])


def _chosen_methods(program: dict[str, Any], wishes: Wishes) -> list[Method]:
    methods = {
        row["method"]: Method(row["method"], tuple(map(_input, row["inputs"]))) for row in program["rows"]
    }
    if not methods:
        raise Error("has no method that computes anything")
    for name in wishes.methods:
        if name not in methods:
            raise Error(f"has no method '{name}'; it has {', '.join(methods)}")
    chosen = [methods[name] for name in dict.fromkeys(wishes.methods or methods)]
    if wishes.inputs and len(chosen) > 1:
        raise Error(
            f"--inputs is for one method; choose {' or '.join(each.name for each in chosen)} with --method"
        )
    for method in [] if wishes.inputs else chosen:
        for number, each in enumerate(method.inputs, 1):
            if each.shape is None:
                raise Error(
                    f"input {number} of {method.name} is a scalar ({each.dtype}), which must keep "
                    "the value that it was exported with; give all the inputs with --inputs"
                )
    return chosen


def _context_length(metadata: dict[str, Any]) -> int | None:
    lengths = (metadata.get(name) for name in ("get_max_context_len", "get_max_seq_len"))
    return next((length for length in lengths if isinstance(length, int)), None)


def _prompt_and_steps(context: int | None, wishes: Wishes) -> tuple[int, int]:
    room = context or 128
    prompt = wishes.prompt or max(1, min(64, room // 2, room - (wishes.steps or 0)))
    steps = wishes.steps or max(1, min(32, room - prompt))
    if context and prompt + steps > context:
        raise Error(f"a prompt of {prompt} and {steps} steps do not fit its context of {context} tokens")
    return prompt, steps


def _prompt_calls(decoder: Method, prompt: int) -> list[Call]:
    chunk = decoder.most_tokens()
    return [Call(decoder, range(start, min(start + chunk, prompt))) for start in range(0, prompt, chunk)]


def plan(program: dict[str, Any], wishes: Wishes) -> Workload:
    """`program` is the report of `inspect program`. A round calls each method once, then generates text."""
    methods = _chosen_methods(program, wishes)
    context = _context_length(program["metadata"])
    wants_text = bool(wishes.prompt or wishes.steps)
    is_language_model = wants_text or bool(context) or program["metadata"].get("use_kv_cache") is True
    decoders = [each for each in methods if is_language_model and not wishes.inputs and each.takes_tokens()]
    calls = [Call(method) for method in methods if method not in decoders]
    if not decoders:
        if wants_text:
            raise Error(
                "--prompt and --steps are for a method that takes tokens and a position, without --inputs"
            )
        warmup = 3 if wishes.warmup is None else wishes.warmup
        return Workload(tuple(calls * warmup), tuple(calls * (wishes.runs or 20)))

    prompt, steps = _prompt_and_steps(context, wishes)
    for decoder in decoders:
        calls += _prompt_calls(decoder, prompt)
        calls += [Call(decoder, range(at, at + 1)) for at in range(prompt, prompt + steps)]
    chunks = tuple(len(call.positions or ()) for call in _prompt_calls(decoders[0], prompt))
    warmup = 1 if wishes.warmup is None else wishes.warmup
    # A prompt that goes in token by token cannot be told from the steps.
    return Workload(
        tuple(calls * warmup), tuple(calls * (wishes.runs or 3)), chunks if max(chunks) > 1 else ()
    )
