"""Recognizes a decoder by its inputs, and works out their shapes for a given number of tokens."""

from dataclasses import dataclass

from etinspect.planning._calls import Call, Method, Port, Shape

INDEX_DTYPES = ("int32", "int64")
FLOAT_DTYPES = ("float32", "float16", "bfloat16")


def holds_token_ids(port: Port) -> bool:
    """[batch, tokens]"""
    return port.dtype in INDEX_DTYPES and len(port.bounds) == 2


def holds_embeddings(port: Port) -> bool:
    """[batch, tokens, width]"""
    return port.dtype in FLOAT_DTYPES and len(port.bounds) == 3


def with_size(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


@dataclass(frozen=True)
class Decoder:
    """A method that takes token ids or embeddings, and their position in a cache.

    ExecuTorch's own models take the first token's position, and those from Transformers one for each token.
    """

    method: Method
    # Which of the method's inputs these are.
    sequence_input: int
    position_input: int

    @staticmethod
    def of(method: Method) -> "Decoder | None":
        ports = list(enumerate(method.inputs))
        readings = [
            Decoder(method, sequence_at, position_at)
            for sequence_at, sequence in ports
            if holds_token_ids(sequence) or holds_embeddings(sequence)
            for position_at, position in reversed(ports)
            if position.dtype in INDEX_DTYPES and position.shape in ((1,), sequence.bounds[1:2])
        ]
        # An encoder's result looks like embeddings too, so prefer the input whose length matches the
        # positions.
        return max(readings, key=Decoder.has_a_position_for_each_token, default=None)

    @property
    def sequence(self) -> Port:
        return self.method.inputs[self.sequence_input]

    @property
    def most_tokens(self) -> int:
        return self.sequence.bounds[1]

    def has_a_position_for_each_token(self) -> bool:
        return self.method.inputs[self.position_input].bounds == (self.most_tokens,)

    def takes_one_token(self) -> bool:
        return self.sequence.dynamic or self.most_tokens == 1

    def other_inputs(self) -> list[Port]:
        taken = (self.sequence_input, self.position_input)
        return [port for at, port in enumerate(self.method.inputs) if at not in taken]

    def call(self, phase: str | None, position: int, tokens: int) -> Call:
        """A call with `tokens` tokens. A static input keeps its full size, as a runner would pad it."""
        shapes = []
        for at, port in enumerate(self.method.inputs):
            shape = port.bounds
            if port.dynamic and at == self.sequence_input:
                shape = with_size(shape, 1, tokens)
            elif port.dynamic and self.most_tokens > 1 and self.most_tokens in shape:
                # Positions and masks were exported with the same dimension as the tokens.
                shape = with_size(shape, shape.index(self.most_tokens), tokens)
            shapes.append(shape)
        return Call(self.method, tuple(shapes), phase, tokens, position)
