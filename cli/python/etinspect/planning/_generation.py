"""The calls with which a language model answers one prompt, in the order of ExecuTorch's own runners.

text:            decoder(prompt), then decoder(token) for each step
speech to text:  encoder, then the same; the decoder also takes the encoder's result
text to text:    encoder(prompt), decoder(start token), then the steps
multimodal:      encoder, decoder(its result), then embedding and decoder for the prompt and each step
"""

import math
from dataclasses import dataclass, replace
from typing import Any

from etinspect import Error
from etinspect.planning._calls import Call, Method, Port, Request
from etinspect.planning._decoder import Decoder, holds_embeddings, holds_token_ids, with_size

CACHE_OPERATORS = ("llama::sdpa_with_kv_cache", "llama::update_cache")
# Without those, a decoder writes into its KV cache with one of these.
WRITING_OPERATORS = ("aten::copy_", "aten::index_copy", "aten::index_put", "aten::slice_scatter")
ASSUMED_CONTEXT = 128
PROMPT_TOKENS = 64
# A decoder with cross-attention starts from a few control tokens, as Whisper does from its language and task.
PROMPT_TOKENS_WITH_CROSS_ATTENTION = 4
STEPS = 32


def declared_context(facts: dict[str, Any]) -> int | None:
    lengths = (facts["metadata"].get(name) for name in ("get_max_context_len", "get_max_seq_len"))
    return next((length for length in lengths if isinstance(length, int) and length > 0), None)


def _decoders(facts: dict[str, Any], methods: list[Method], is_asked_for: bool) -> list[Decoder]:
    """The methods that are decoders.

    The right inputs are not enough, since a speech model takes its features and their length in the same way.
    The program must also show signs of a KV cache, unless the user asked for a prompt or steps.
    """
    found = list(filter(None, map(Decoder.of, methods)))
    operators = facts["operators"]
    if (
        is_asked_for
        or declared_context(facts)
        or facts["metadata"].get("use_kv_cache") is True
        or any(each.startswith(CACHE_OPERATORS) for each in operators)
    ):
        return found
    writes_state = any(each.startswith(WRITING_OPERATORS) for each in operators)
    return [each for each in found if writes_state and each.has_a_position_for_each_token()]


@dataclass(frozen=True)
class Pipeline:
    """The methods that one generation calls."""

    # Usually one method does both.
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
    """Whether the decoder takes the method's result, or the method has "encode" in its name.

    The name is the only sign of an encoder that leaves its result in shared state.
    """
    results = {each.bounds for each in method.outputs if len(each.bounds) > 1}
    is_attended_to = any(each.bounds in results for each in decoder.other_inputs())
    return is_attended_to or _embedded_tokens(method, decoder) > 0 or "encode" in method.name.lower()


def _pipeline(prefill: Decoder, decode: Decoder, others: list[Method]) -> Pipeline:
    embedding = next((each for each in others if _is_embedding(each, decode)), None)
    sampler = next((each for each in others if _is_sampler(each, decode)), None)
    encoders = [each for each in others if each not in (embedding, sampler) and _is_encoder(each, decode)]
    return Pipeline(prefill, decode, tuple(encoders), embedding, sampler)


def pipelines(facts: dict[str, Any], methods: list[Method], is_asked_for: bool) -> list[Pipeline]:
    """One pipeline for each decoder, except that a prefill method and a one-token method share one."""
    decoders = sorted(_decoders(facts, methods, is_asked_for), key=lambda each: each.most_tokens)
    others = [each for each in methods if all(each != decoder.method for decoder in decoders)]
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


def _steps(pipeline: Pipeline, start: int, steps: int) -> list[Call]:
    calls: list[Call] = []
    for position in range(start, start + steps):
        calls += _embed(pipeline, "decode", 1)
        calls.append(pipeline.decode.call("decode", position, 1))
        calls += _sample(pipeline, "decode")
    return calls


def _encodes_the_prompt(pipeline: Pipeline) -> bool:
    firsts = [port for encoder in pipeline.encoders for port in encoder.inputs[:1]]
    takes_text = len(pipeline.encoders) == 1 and any(
        port.dynamic and holds_token_ids(port) for port in firsts
    )
    return takes_text and holds_token_ids(pipeline.decode.sequence)


def _text_to_text(pipeline: Pipeline, context: int, prompt: int | None, steps: int | None) -> Request:
    """A generation as in T5: the encoder takes the prompt, and the decoder attends to all its tokens."""
    (encoder,) = pipeline.encoders
    most = encoder.inputs[0].bounds[1]
    length = prompt or min(PROMPT_TOKENS, most)
    steps = steps or max(1, min(STEPS, context - 1))
    if length > most:
        raise Error(f"a prompt of {length} is too long for {encoder.name}, which takes {most} tokens")
    if steps >= context:
        raise Error(f"a start token and {steps} steps do not fit its context of {context} tokens")

    def fitted(call: Call, ports: list[Port]) -> Call:
        shapes = (
            with_size(shape, 1, length) if port in ports and port.dynamic and shape[1:2] == (most,) else shape
            for port, shape in zip(call.method.inputs, call.shapes, strict=True)
        )
        return replace(call, shapes=tuple(shapes))

    encoding = Call(encoder, encoder.largest_shapes(), "encode")
    decoding = [*_prefill(pipeline.prefill, 0, 1), *_sample(pipeline, "prefill"), *_steps(pipeline, 1, steps)]
    attended = [*pipeline.prefill.other_inputs(), *pipeline.decode.other_inputs()]
    return (fitted(encoding, list(encoder.inputs)), *(fitted(call, attended) for call in decoding))


def generation(pipeline: Pipeline, context: int, prompt: int | None, steps: int | None) -> Request:
    """The calls of one generation.

    `prompt` is the number of text tokens, which follow any image or audio. If `prompt` or `steps` is None, it
    is chosen to fit `context`.
    """
    if _encodes_the_prompt(pipeline):
        return _text_to_text(pipeline, context, prompt, steps)
    calls: list[Call] = []
    position = 0
    for encoder in pipeline.encoders:
        calls.append(Call(encoder, encoder.largest_shapes(), "encode"))
        tokens = _embedded_tokens(encoder, pipeline.prefill)
        if tokens and encoder.outputs[0].dynamic:
            # The encoder's largest result, such as minutes of audio, may leave no room for text. So the
            # encoders get at most half of the context.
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
    calls += _steps(pipeline, position + prompt, steps)
    return tuple(calls)
