"""Makes programs/whisper anew: a small Whisper with random weights, as an encoder and a cached decoder.

Usage: python make_whisper.py OUT. It needs `pip install executorch transformers`.
"""

import sys
from pathlib import Path

import torch
from exporting import Call, Case, make
from torch import Tensor, nn
from transformers import WhisperConfig, WhisperForConditionalGeneration

CONTEXT, FRAMES, MELS, WIDTH, HEADS, LAYERS = 64, 200, 16, 32, 2, 2
CONFIG = WhisperConfig(
    vocab_size=128,
    num_mel_bins=MELS,
    d_model=WIDTH,
    encoder_layers=LAYERS,
    decoder_layers=LAYERS,
    encoder_attention_heads=HEADS,
    decoder_attention_heads=HEADS,
    encoder_ffn_dim=3 * WIDTH,
    decoder_ffn_dim=3 * WIDTH,
    max_source_positions=FRAMES,
    max_target_positions=CONTEXT,
    pad_token_id=0,
    bos_token_id=1,
    eos_token_id=2,
    decoder_start_token_id=1,
)


class CacheAt:
    """What an attention layer needs of a cache, for the token at `position`."""

    def __init__(self, owner: nn.Module, position: Tensor) -> None:
        self.owner = owner
        self.position = position

    def update(self, key: Tensor, value: Tensor, layer: int, **_: object) -> tuple[Tensor, Tensor]:
        keys, values = (self.owner.get_buffer(f"{kind}{layer}") for kind in "kv")
        return keys.index_copy_(2, self.position, key), values.index_copy_(2, self.position, value)


class Whisper(nn.Module):
    """The number of its inputs chooses the half that is exported."""

    def __init__(self) -> None:
        super().__init__()
        whole = WhisperForConditionalGeneration(CONFIG)
        self.encoder, self.decoder, self.proj_out = whole.model.encoder, whole.model.decoder, whole.proj_out
        for name in (f"{kind}{layer}" for layer in range(LAYERS) for kind in "kv"):
            self.register_buffer(name, torch.zeros(1, HEADS, CONTEXT, WIDTH // HEADS), persistent=False)

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.encoder(*inputs).last_hidden_state if len(inputs) == 1 else self.decode(*inputs)

    def decode(self, token: Tensor, audio: Tensor, position: Tensor) -> Tensor:
        x = self.decoder.embed_tokens(token) + self.decoder.embed_positions.weight[position]
        mask = torch.where(torch.arange(CONTEXT) <= position, 0.0, -1e9).view(1, 1, 1, CONTEXT)
        cache = CacheAt(self, position)
        for layer in self.decoder.layers:
            x = (
                x
                + layer.self_attn(layer.self_attn_layer_norm(x), past_key_values=cache, attention_mask=mask)[
                    0
                ]
            )
            x = x + layer.encoder_attn(layer.encoder_attn_layer_norm(x), key_value_states=audio)[0]
            x = x + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(x))))
        return self.proj_out(self.decoder.layer_norm(x))


def main() -> None:
    torch.manual_seed(0)
    model = Whisper().eval().requires_grad_(False)
    clip = torch.randn(1, MELS, 2 * FRAMES)
    audio = model(clip)
    calls: list[Call] = [("encoder", (clip,))]
    calls += [
        ("text_decoder", (torch.tensor([[1 + step]]), audio, torch.tensor([step]))) for step in range(10)
    ]
    case = Case(
        model, dict(calls[:2]), "xnnpack", rounds=2, calls=calls, constants={"get_max_seq_len": CONTEXT}
    )
    make(case, Path(sys.argv[1]))


if __name__ == "__main__":
    main()
