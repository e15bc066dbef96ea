"""Tries each remedy that `inspect advise` can print, on a small model that needs it.

    python small_models.py FOLDER [REMEDY...]

A trial exports the model, records it, and asks for advice. It then runs the very lines that were printed, and
records again. It passes if the same advice is gone, the results agree, and the model is a tenth faster or
smaller. Set INSPECT to use an `inspect` that is not on the PATH.
"""

import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import harness
import torch
from torch import Tensor, nn, randn
from torch.nn import functional

STATIC_INT8 = """
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as xq
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
quantizer = xq.XNNPACKQuantizer().set_global(xq.get_symmetric_quantization_config())
observed = prepare_pt2e(exported.module(), quantizer)
observed(*inputs)
exported = torch.export.export(convert_pt2e(observed), inputs)
"""
# What a trial's results may move by: rounding, a narrower float, or quantization.
EXACT, HALF, INT8 = 1e-5, 2e-2, 5e-2


@dataclass
class Trial:
    model: nn.Module
    inputs: tuple[Tensor, ...]
    # The part of the export script that both builds have.
    script: str = ""
    # Null if the two builds' results do not compare.
    tolerance: float | None = EXACT
    is_training: bool = False
    # For a remedy that changes what the application passes in.
    afterwards: str = ""


class Forward(nn.Module):
    """A model whose forward is `lines`, which read the inputs by their `names` and set `out`."""

    def __init__(self, names: str, lines: str, **parts: nn.Module | Tensor) -> None:
        super().__init__()
        self.names, self.lines = names.split(), lines
        for name, part in parts.items():
            if isinstance(part, nn.Module):
                self.add_module(name, part)
            else:
                self.register_buffer(name, part)

    def forward(self, *inputs: Tensor) -> Tensor:
        names = {"self": self, "torch": torch, "F": functional, **dict(zip(self.names, inputs, strict=True))}
        exec(self.lines, names)
        return names["out"]


class Rewritten(Forward):
    """The same, for a remedy that replaces those lines."""


def after_convolution(*layers: nn.Module) -> Trial:
    return Trial(nn.Sequential(nn.Conv2d(3, 32, 1), *layers, nn.Conv2d(32, 8, 1)), (randn(1, 3, 64, 64),))


def between_linears(lines: str) -> Trial:
    return Trial(
        nn.Sequential(nn.Linear(16, 256), Forward("x", lines), nn.Linear(256, 16)), (randn(1, 256, 16),)
    )


def wide_mlp() -> nn.Module:
    return nn.Sequential(nn.Linear(1024, 2048), nn.ReLU(), nn.Linear(2048, 1024))


def small_cnn() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(3, 32, 3, 2), nn.ReLU(), nn.Conv2d(32, 64, 3), nn.ReLU(), nn.Conv2d(64, 64, 3)
    )


def weight_norm() -> Trial:
    body = nn.utils.parametrizations.weight_norm(nn.Conv1d(32, 32, 3))
    return Trial(nn.Sequential(nn.Conv1d(8, 32, 3), nn.LeakyReLU(), body), (randn(1, 8, 512),))


def cached_attention() -> Trial:
    lines = """
keys, values = self.keys.index_copy_(1, position, k), self.values.index_copy_(1, position, v)
mask = (torch.arange(2048) <= position)[None]
heads_first = (x.transpose(1, 2) for x in (q, keys, values))
out = F.scaled_dot_product_attention(*heads_first, mask).transpose(1, 2)
"""
    cache = {name: torch.zeros(1, 2048, 4, 32) for name in ("keys", "values")}
    step = (*(randn(1, 1, 4, 32) for _ in range(3)), torch.tensor([40]))
    return Trial(Rewritten("q k v position", lines, **cache), step)


def grouped_queries() -> Trial:
    lines = """
k, v = k.repeat_interleave(4, 1), v.repeat_interleave(4, 1)
out = torch.softmax(q @ k.mT / 8, -1) @ v
"""
    return Trial(Rewritten("q k v", lines), (randn(1, 8, 1, 64), randn(1, 2, 512, 64), randn(1, 2, 512, 64)))


def attention(lines: str, queries: int, keys: int) -> Trial:
    return Trial(
        Forward("q k v", lines), (randn(1, 4, queries, 32), randn(1, 4, keys, 32), randn(1, 4, keys, 32))
    )


def image_filter() -> Trial:
    model = nn.Sequential(nn.Conv2d(16, 16, 3, padding=1, groups=16), nn.ReLU(), nn.Conv2d(16, 16, 1))
    return Trial(model, (randn(1, 16, 128, 128),))


def sound_filter() -> Trial:
    model = nn.Sequential(nn.Conv1d(16, 16, 3, padding=1, groups=16), nn.ReLU(), nn.Conv1d(16, 16, 1))
    return Trial(model, (randn(1, 16, 8192),))


def large_depthwise() -> Trial:
    layers = nn.Conv2d(64, 64, 1), nn.Conv2d(64, 64, 7, padding=3, groups=64), nn.Conv2d(64, 256, 1)
    return Trial(nn.Sequential(*layers, nn.ReLU(), nn.Conv2d(256, 64, 1)), (randn(1, 64, 28, 28),))


def quantized_ends() -> Trial:
    model = nn.Sequential(nn.Linear(32, 16), nn.ReLU(), nn.Linear(16, 32))
    as_integers = "inputs = (torch.randint(-128, 128, inputs[0].shape, dtype=torch.int8),)"
    return Trial(model, (randn(8192, 32),), STATIC_INT8, None, afterwards=as_integers)


def partition_for_each_operator() -> Trial:
    model = nn.Sequential(*(layer for _ in range(32) for layer in (nn.Linear(16, 16), nn.Tanh())))
    per_op = (
        "lowered = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner(per_op_mode=True)])"
    )
    return Trial(model, (randn(1, 16),), per_op)


def transposed_weights() -> Trial:
    lines = "out = torch.addmm(self.bias, x, self.first).relu() @ self.second"
    weights = {"first": randn(1024, 2048), "bias": randn(2048), "second": randn(2048, 1024)}
    return Trial(Forward("x", lines, **weights), (randn(1, 1024),), tolerance=INT8)


def tied_embedding() -> Trial:
    table, head = nn.Embedding(8000, 128), nn.Linear(128, 8000, bias=False)
    head.weight = table.weight
    return Trial(nn.Sequential(table, head), (torch.randint(8000, (1, 32)),), tolerance=INT8)


# By the remedy's name. What follows a slash tells apart several trials of one remedy.
TRIALS: dict[str, Callable[[], Trial]] = {
    "eval": lambda: Trial(
        nn.Sequential(nn.Linear(64, 256), nn.Dropout(0.1), nn.Linear(256, 16)),
        (randn(256, 64),),
        "",
        None,
        True,
    ),
    "fold-constants": weight_norm,
    "fold-constants/mask": lambda: attention(
        "out = F.scaled_dot_product_attention(q[:, :1], k[:, :1], v[:, :1], is_causal=True)", 256, 256
    ),
    "custom-sdpa": cached_attention,
    "lower-to-xnnpack": lambda: Trial(
        small_cnn(), (randn(1, 3, 32, 32),), "lowered = to_edge_transform_and_lower(exported, partitioner=[])"
    ),
    "float32": lambda: Trial(small_cnn().bfloat16(), (randn(1, 3, 24, 24).bfloat16(),), tolerance=HALF),
    "float32/double": lambda: Trial(small_cnn().double(), (randn(1, 3, 24, 24).double(),)),
    "enable-bf16": lambda: Trial(
        nn.Linear(256, 256).bfloat16(), (randn(64, 256).bfloat16(),), tolerance=HALF
    ),
    "plain-softmax": lambda: attention("out = F.scaled_dot_product_attention(q, k, v)", 256, 256),
    "remove-idle-expands": lambda: attention("out = torch.softmax(q @ k.mT / 8, -1) @ v", 1, 2048),
    "group-queries": grouped_queries,
    "scalars-as-tensors": lambda: between_linears("out = torch.ops.aten.mul.Scalar(x.relu(), 0.3)"),
    "mean-keepdim": lambda: Trial(
        nn.Sequential(nn.Conv2d(3, 64, 3, 2), Forward("x", "out = x.mean((2, 3))")), (randn(1, 3, 128, 128),)
    ),
    "mean-of-last-axis": lambda: between_linears(
        "out = x * torch.rsqrt((x * x).mean(-1, keepdim=True) + 1e-6)"
    ),
    "softmax-of-last-axis": lambda: after_convolution(nn.Softmax(1)),
    "power-as-products": lambda: between_linears("out = x + x**3"),
    "pad-before-pooling": lambda: after_convolution(nn.AvgPool2d(3, 1, 1)),
    "fixed-pooling": lambda: after_convolution(nn.AdaptiveAvgPool2d(8)),
    "instance-norm-from-means": lambda: after_convolution(nn.InstanceNorm2d(32, affine=True)),
    "softplus-from-exp": lambda: between_linears("out = F.mish(x)"),
    "conv3d-as-planes": lambda: Trial(nn.Conv3d(8, 16, 3, padding=1), (randn(1, 8, 8, 16, 16),)),
    "depthwise-bands": large_depthwise,
    "channels-last": image_filter,
    "conv1d-as-conv2d": sound_filter,
    "integer-ends": quantized_ends,
    "merge-partitions": partition_for_each_operator,
    "dynamic-int8": lambda: Trial(wide_mlp(), (randn(1, 1024),), tolerance=INT8),
    "dynamic-int8/rows": lambda: Trial(wide_mlp(), (randn(64, 1024),), tolerance=INT8),
    "dynamic-int8-of-products": transposed_weights,
    "static-int8": lambda: Trial(small_cnn(), (randn(1, 3, 64, 64),), tolerance=INT8),
    "quantize-embedding": tied_embedding,
}


def export(name: str, change: str | None, folder: Path) -> None:
    torch.manual_seed(0)
    trial = TRIALS[name]()
    script = [trial.script]
    rewritten = [module for module in trial.model.modules() if isinstance(module, Rewritten)]
    if change is not None and rewritten:
        rewritten[0].lines = change
    elif change is not None:
        script += [change, trial.afterwards]
    harness.export(trial.model.train(trial.is_training), trial.inputs, script, folder)


def run_trial(name: str, root: Path) -> tuple[bool, str]:
    remedy = name.split("/")[0]
    before, after = (root / name.replace("/", "-") / build for build in ("before", "after"))
    export(name, None, before)
    harness.in_new_process(harness.record, before, 7)
    findings = harness.advise(before)
    found = next((finding for finding in findings if finding["remedy"] == remedy), None)
    if found is None:
        return False, f"the advice was {[finding['remedy'] for finding in findings]}"
    export(name, "\n".join(found["change"]), after)
    harness.in_new_process(harness.record, after, 7)
    harness.in_new_process(harness.time_in_turns, (before, after), 30)
    old, new = harness.milliseconds(before), harness.milliseconds(after)
    shrinkage = harness.mebibytes(before) / harness.mebibytes(after) if found["bytes"] else 1
    tolerance = TRIALS[name]().tolerance
    gap = harness.gap(before, after) if tolerance else 0
    is_gone = all(finding["remedy"] != remedy for finding in harness.advise(after))
    share = f"{found['share']:.0%}" if found["share"] else "no time"
    return is_gone and gap <= (tolerance or 0) and max(old / new, shrinkage) >= 1.1, (
        f"{found['code']}, {share}: {old:.3g} ms to {new:.3g} ms, {old / new:.2f} times as fast; "
        f"{shrinkage:.1f} times smaller; results moved by {gap:.1g}{'' if is_gone else '; advised again'}"
    )


def main(root: Path, names: list[str]) -> int:
    failures = 0
    for name in names or TRIALS:
        try:
            has_passed, figures = run_trial(name, root)
        except Exception as error:
            traceback.print_exc()
            has_passed, figures = False, repr(error)[:200]
        print(f"{'ok' if has_passed else 'FAILED':6}  {name:26}  {figures}", flush=True)
        failures += not has_passed
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
