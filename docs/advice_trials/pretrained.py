"""Follows `inspect advise` on pretrained models, until no large finding has lines to run.

    python pretrained.py FOLDER [MODEL...]

It follows the top finding while that takes a tenth of the time or more, and then, at once, all those
without a time and those of the program alone.
It needs `pip install timm transformers`, and downloads the models from Hugging Face.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import harness
import timm
import torch
import transformers
from torch import Tensor, nn

Model = tuple[nn.Module, tuple[Tensor, ...]]

# A user who has several changes puts them in this order: to the model, to the graph, then quantization.
CHANGES_MODEL = ("eval", "float32", "channels-last", "conv1d-as-conv2d", "quantize-embedding")
QUANTIZES = ("dynamic-int8", "dynamic-int8-of-products", "static-int8")
LARGE_SHARE = 0.1
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


class FirstResult(nn.Module):
    def __init__(self, model: nn.Module, **options: bool) -> None:
        super().__init__()
        self.model, self.options = model, options

    def forward(self, x: Tensor) -> Tensor:
        return self.model(x, **self.options)[0]


def tokens(name: str) -> tuple[Tensor]:
    text = "The quick brown fox jumps over the lazy dog, and then it runs back into the quiet forest. " * 4
    return (transformers.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt").input_ids[:, :64],)


def image() -> tuple[Tensor]:
    return (nn.functional.interpolate(torch.randn(1, 3, 14, 14), size=224, mode="bicubic"),)


def gpt2() -> Model:
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    return FirstResult(model, use_cache=False), (tokens("distilbert/distilgpt2")[0][:, :16],)


MODELS: dict[str, Callable[[], Model]] = {
    "resnet18": lambda: (timm.create_model("resnet18.a1_in1k", pretrained=True), image()),
    "t5-small-encoder": lambda: (
        FirstResult(transformers.T5EncoderModel.from_pretrained("google-t5/t5-small")),
        tokens("google-t5/t5-small"),
    ),
    "dinov2-small": lambda: (
        FirstResult(transformers.AutoModel.from_pretrained("facebook/dinov2-small")),
        image(),
    ),
    "distilgpt2": gpt2,
    "distilbert-sst2": lambda: (
        FirstResult(transformers.AutoModelForSequenceClassification.from_pretrained(SST2)),
        tokens(SST2),
    ),
}


def export(name: str, changes: dict[str, str], folder: Path) -> None:
    torch.manual_seed(0)
    model, inputs = MODELS[name]()
    order = sorted(changes, key=lambda remedy: (remedy not in CHANGES_MODEL, remedy in QUANTIZES))
    harness.export(model.eval(), inputs, [changes[remedy] for remedy in order], folder)


def describe(finding: harness.Finding) -> str:
    share = f" {finding['share']:.0%}" if finding["share"] else ""
    return f"{finding['code']} {finding['op'] or ''}{share} ({finding['remedy']})"


def is_new(finding: harness.Finding, changes: dict[str, str]) -> bool:
    """Whether it has lines for the export script that are not in it yet."""
    return finding["remedy"] not in changes and any(
        line.startswith(("exported", "lowered")) for line in finding["change"]
    )


def follow(name: str, root: Path) -> None:
    changes: dict[str, str] = {}
    builds: list[Path] = []
    steps = ["as exported"]
    while True:
        builds.append(root / name / str(len(builds)))
        export(name, changes, builds[-1])
        harness.in_new_process(harness.record, builds[-1], 3)
        findings = harness.advise(builds[-1])
        print(f"{name}, {steps[-1]}: {'; '.join(map(describe, findings))}", flush=True)
        new = [each for each in findings if is_new(each, changes)]
        large = [each for each in new if (each["share"] or 0) >= LARGE_SHARE]
        untimed = [each for each in new if not each["share"]]
        untimed += harness.advise(builds[-1] / "model.pte", builds[-1] / "model.etrecord")
        chosen = {each["remedy"]: each["change"] for each in large[:1] or untimed if is_new(each, changes)}
        if not chosen:
            break
        changes |= {remedy: "\n".join(lines) for remedy, lines in chosen.items()}
        steps.append(", ".join(chosen))
    harness.in_new_process(harness.time_in_turns, builds, 3)
    for remedy, build in zip(steps, builds, strict=True):
        print(
            f"{name} {remedy:26} {harness.milliseconds(build):7.1f} ms {harness.mebibytes(build):6.1f} MiB  "
            f"results moved by {harness.gap(builds[0], build):.1g}",
            flush=True,
        )


if __name__ == "__main__":
    for each_model in sys.argv[2:] or MODELS:
        follow(each_model, Path(sys.argv[1]))
