"""The calls with which a language model answers one prompt, in the order of ExecuTorch's own runners.

text:            decoder(prompt), then decoder(token) for each step
speech to text:  encoder, then the same; the decoder also takes the encoder's result
multimodal:      encoder, decoder(its result), then embedding and decoder for the prompt and each step
"""

import math
from dataclasses import dataclass
from typing import Any

from etinspect import Error
from etinspect._calls import Call, Method, Request
from etinspect._decoder import Decoder, holds_embeddings, holds_token_ids, with_size

# A program with one of these writes into a tensor, as a decoder does into its KV cache.
CACHE_WRITERS = (
    "aten::copy_",
    "aten::index_copy",
    "aten::index_put",
    "aten::slice_scatter",
    "llama::sdpa_with_kv_cache",
    "llama::update_cache",
)
ASSUMED_CONTEXT = 128
PROMPT_TOKENS = 64
# Such a decoder starts from a few control tokens, as Whisper does from its language and task.
PROMPT_TOKENS_WITH_CROSS_ATTENTION = 4
STEPS = 32


def declared_context(facts: dict[str, Any]) -> int | None:
    lengths = (facts["metadata"].get(name) for name in ("get_max_context_len", "get_max_seq_len"))
    return next((length for length in lengths if isinstance(length, int) and length > 0), None)


def has_a_cache(facts: dict[str, Any]) -> bool:
    return (
        declared_context(facts) is not None
        or facts["metadata"].get("use_kv_cache") is True
        or any(operator.startswith(CACHE_WRITERS) for operator in facts["operators"])
    )


@dataclass(frozen=True)
class Pipeline:
    """The methods that one generation calls."""

    # Most often these are one method.
    prefill: Decoder
    decode: Decoder
    encoders: tuple[Method, ...]
    # Turns token ids into what the decoder takes.
    embedding: Method | None
    # Picks the next token from the decoder's result.
    sampler: Method | None

    def methods(self) -> list[Method]:
        optional = [each for each in (self.embedding, self.sampler) if each]
        return [self.prefill.method, self.decode.method, *self.encoders, *optional]


def _embedded_tokens(method: Method, decoder: Decoder) -> int:
    """How many embeddings the method makes that the decoder can take in the place of tokens."""
    if not holds_embeddings(decoder.sequence) or not method.outputs:
        return 0
    shape = method.outputs[0].bounds
    return math.prod(shape[:-1]) if len(shape) > 1 and shape[-1] == decoder.sequence.bounds[-1] else 0


def _is_embedding(method: Method, decoder: Decoder) -> bool:
    takes_ids = len(method.inputs) == 1 and holds_token_ids(method.inputs[0])
    return takes_ids and _embedded_tokens(method, decoder) == math.prod(method.inputs[0].bounds)


def _is_sampler(method: Method, decoder: Decoder) -> bool:
    logits = decoder.method.outputs[:1]
    takes_logits = [each.bounds[-1:] for each in method.inputs] == [each.bounds[-1:] for each in logits]
    return (
        takes_logits and bool(method.outputs) and all(math.prod(each.bounds) == 1 for each in method.outputs)
    )


def _is_encoder(method: Method, decoder: Decoder) -> bool:
    """An encoder that leaves its result in shared state can be known only by its name."""
    results = {each.bounds for each in method.outputs if len(each.bounds) > 1}
    is_attended_to = any(each.bounds in results for each in decoder.other_inputs())
    return is_attended_to or _embedded_tokens(method, decoder) > 0 or "encode" in method.name.lower()


def _pipeline(prefill: Decoder, decode: Decoder, others: list[Method]) -> Pipeline:
    embedding = next((each for each in others if _is_embedding(each, decode)), None)
    sampler = next((each for each in others if _is_sampler(each, decode)), None)
    encoders = [each for each in others if each not in (embedding, sampler) and _is_encoder(each, decode)]
    return Pipeline(prefill, decode, tuple(encoders), embedding, sampler)


def pipelines(methods: list[Method]) -> list[Pipeline]:
    """One for each decoder, but a method for many tokens and one for a single token make one together."""
    decoders = sorted(filter(None, map(Decoder.of, methods)), key=lambda each: each.most_tokens)
    others = [each for each in methods if not Decoder.of(each)]
    if len(decoders) == 2 and decoders[0].most_tokens == 1 < decoders[1].most_tokens:
        return [_pipeline(decoders[1], decoders[0], others)]
    return [_pipeline(each, each, others) for each in decoders if each.takes_one_token()]


def _embed(pipeline: Pipeline, phase: str, tokens: int) -> list[Call]:
    if not pipeline.embedding:
        return []
    (ids,) = pipeline.embedding.inputs
    if ids.dynamic:
        sizes = [len(chunk) for chunk in _chunks(0, tokens, ids.bounds[1])]
    else:
        sizes = [ids.bounds[1]] * math.ceil(tokens / ids.bounds[1])
    return [Call(pipeline.embedding, (with_size(ids.bounds, 1, size),), phase) for size in sizes]


def _sample(pipeline: Pipeline, phase: str) -> list[Call]:
    if not pipeline.sampler:
        return []
    (logits,) = pipeline.sampler.inputs
    has_token_axis = logits.dynamic and len(logits.bounds) == 3
    return [
        Call(pipeline.sampler, (with_size(logits.bounds, 1, 1) if has_token_axis else logits.bounds,), phase)
    ]


def _chunks(start: int, tokens: int, most: int) -> list[range]:
    return [range(at, min(at + most, start + tokens)) for at in range(start, start + tokens, most)]


def _prefill(decoder: Decoder, start: int, tokens: int) -> list[Call]:
    chunks = _chunks(start, tokens, decoder.most_tokens)
    return [decoder.call("prefill", chunk.start, len(chunk)) for chunk in chunks]


def generation(pipeline: Pipeline, context: int, prompt: int | None, steps: int | None) -> Request:
    """`prompt` counts the text, which follows any image or sound. What is None is chosen to fit `context`."""
    calls: list[Call] = []
    position = 0
    for encoder in pipeline.encoders:
        calls.append(Call(encoder, encoder.largest_shapes(), "encode"))
        tokens = _embedded_tokens(encoder, pipeline.prefill)
        if tokens and encoder.outputs[0].dynamic:
            # Its largest result, such as minutes of sound, may leave no room for text.
            tokens = min(tokens, context // (2 * len(pipeline.encoders)))
        calls += _prefill(pipeline.prefill, position, tokens)
        position += tokens

    room = context - position
    usual = PROMPT_TOKENS_WITH_CROSS_ATTENTION if pipeline.encoders and not position else PROMPT_TOKENS
    prompt = prompt or max(1, min(usual, room // 2, room - (steps or 0)))
    steps = steps or max(1, min(STEPS, room - prompt))
    if prompt + steps > room:
        encoded = f"{position} tokens from its encoder, " if position else ""
        raise Error(
            f"{encoded}a prompt of {prompt} and {steps} steps do not fit its context of {context} tokens"
        )

    calls += _embed(pipeline, "prefill", prompt)
    calls += _prefill(pipeline.prefill, position, prompt)
    calls += _sample(pipeline, "prefill")
    for at in range(position + prompt, position + prompt + steps):
        calls += _embed(pipeline, "decode", 1)
        calls.append(pipeline.decode.call("decode", at, 1))
        calls += _sample(pipeline, "decode")
    return tuple(calls)
