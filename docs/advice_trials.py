"""Follows each piece of `inspect advise`'s advice on a model that gets it.

    python advice_trials.py FOLDER [TRIAL...]
    inspect advise FOLDER/attention/before --warmup 1
    inspect diff FOLDER/attention/before FOLDER/attention/after --warmup 1

Both builds of a trial are recorded on one thread, in turns, by ten processes each.
"""

import multiprocessing
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from executorch.backends.xnnpack.utils.configs import get_transform_passes
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from executorch.exir.passes.quantize_io_pass import QuantizeInputs, QuantizeOutputs
from executorch.extension.pybindings import portable_lib
from executorch.runtime import Runtime
from torch import nn
from torch.export import ExportedProgram
from torch.nn import functional
from torchao.quantization.pt2e import quantize_pt2e
from torchvision.models import convnext, mobilenet_v2

PROCESSES = 10


@dataclass
class Build:
    model: nn.Module
    example: torch.Tensor
    runs: int = 20
    delegated: bool = True
    plain_softmax: bool = False
    passes: bool = False
    int8: bool = False
    int8_ends: bool = False


class RowBands(nn.Module):
    """A convolution of stride 1, as a sum of convolutions with at most 25 taps each."""

    def __init__(self, whole: nn.Conv2d) -> None:
        super().__init__()
        self.rows = 25 // whole.kernel_size[1]
        self.bands = nn.ParameterList(band.clone() for band in whole.weight.detach().split(self.rows, dim=2))
        self.bias, self.groups, self.padding = whole.bias, whole.groups, whole.padding

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        top, side = self.padding
        total = None
        for i, band in enumerate(self.bands):
            above = top - i * self.rows
            below = band.shape[2] - 1 - above
            rows = functional.pad(x, (0, 0, max(above, 0), max(below, 0)))
            rows = rows[:, :, max(-above, 0) : rows.shape[2] - max(-below, 0)]
            part = functional.conv2d(
                rows, band, None if i else self.bias, padding=(0, side), groups=self.groups
            )
            total = part if total is None else total + part
        return total


def nothing_delegated(after: bool) -> Build:
    return Build(mobilenet_v2(), torch.randn(1, 3, 96, 96), runs=4, delegated=after)


def attention(after: bool) -> Build:
    from transformers import WhisperModel

    whisper = WhisperModel.from_pretrained(
        "openai/whisper-tiny", attn_implementation="eager" if after else "sdpa"
    )
    return Build(whisper.encoder, torch.randn(1, 80, 3000), runs=3)


def plain_softmax(after: bool) -> Build:
    layer = nn.TransformerEncoderLayer(192, nhead=3, dim_feedforward=768, batch_first=True)
    return Build(nn.TransformerEncoder(layer, 2), torch.randn(1, 577, 192), runs=5, plain_softmax=after)


class CrossAttention(nn.Module):
    """One token that attends to a long input, as in a decoder's step."""

    def forward(self, memory: torch.Tensor) -> torch.Tensor:
        return torch.softmax(memory[:, :, :1] @ memory.mT / 8, -1) @ memory


def idle_expands(after: bool) -> Build:
    return Build(CrossAttention(), torch.randn(1, 6, 1500, 64), passes=after)


class Pool(nn.Module):
    def __init__(self, keepdim: bool) -> None:
        super().__init__()
        self.keepdim = keepdim

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.mean((2, 3), keepdim=self.keepdim).flatten(1)


def mean(after: bool) -> Build:
    return Build(nn.Sequential(nn.Conv2d(3, 64, 3, stride=2), Pool(after)), torch.randn(1, 3, 128, 128))


def depthwise(after: bool) -> Build:
    stages = [convnext.CNBlockConfig(*stage) for stage in ((40, 80, 2), (80, 160, 2), (160, None, 4))]
    model = convnext.ConvNeXt(stages, layer_scale=1.0)
    for stage in model.modules():
        if after and isinstance(stage, convnext.CNBlock):
            stage.block[0] = RowBands(stage.block[0])
    return Build(model, torch.randn(1, 3, 224, 224), runs=10)


class Planes(nn.Module):
    """An unpadded 3-D convolution of one clip as a sum of 2-D ones, with the frames as their batch."""

    def __init__(self, volume: nn.Conv3d) -> None:
        super().__init__()
        self.planes = nn.ModuleList()
        for weight in volume.weight.detach().unbind(2):
            plane = nn.Conv2d(volume.in_channels, volume.out_channels, weight.shape[2:], bias=False)
            plane.weight = nn.Parameter(weight.contiguous())
            self.planes.append(plane)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        frames = x[0].transpose(0, 1)
        count = len(frames) - len(self.planes) + 1
        parts = [plane(frames[at : at + count]) for at, plane in enumerate(self.planes)]
        return sum(parts[1:], parts[0]).transpose(0, 1)[None]


def volume(after: bool) -> Build:
    layer, clip = nn.Conv3d(8, 16, 3, bias=False), torch.randn(1, 8, 8, 32, 32)
    return Build(Planes(layer) if after else layer, clip, runs=10)


def image_filter() -> nn.Module:
    return nn.Sequential(nn.Conv2d(16, 16, 3, padding=1, groups=16), nn.ReLU(), nn.Conv2d(16, 16, 1))


def layout(after: bool) -> Build:
    order = torch.channels_last if after else torch.contiguous_format
    return Build(image_filter(), torch.randn(1, 16, 256, 256).to(memory_format=order))


def conversions(after: bool) -> Build:
    model = nn.Sequential(nn.Linear(32, 16), nn.ReLU(), nn.Linear(16, 32))
    return Build(model, torch.randn(32768, 32), int8=True, int8_ends=after)


def partitions(after: bool) -> Build:
    layers = [layer for _ in range(24) for layer in (nn.Linear(64, 64), Mish() if after else nn.Mish())]
    return Build(nn.Sequential(*layers), torch.randn(1, 64), runs=100)


class Mish(nn.Module):
    """Mish from operators that XNNPACK takes."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("one", torch.ones(1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x * torch.tanh(torch.log(torch.exp(x.clamp(max=20)) + self.one))


TRIALS: list[Callable[[bool], Build]] = [
    nothing_delegated,
    attention,
    plain_softmax,
    idle_expands,
    mean,
    depthwise,
    volume,
    layout,
    conversions,
    partitions,
]


def with_plain_softmax(exported: ExportedProgram) -> ExportedProgram:
    rules = torch.export.default_decompositions()
    table = {op: rule for op, rule in rules.items() if "scaled_dot_product" in op.name()}
    table[torch.ops.aten._safe_softmax.default] = lambda x, dim, dtype=None: x.softmax(dim, dtype)
    return exported.run_decompositions(table)


def quantize(build: Build) -> nn.Module:
    quantizer = xnnpack_quantizer.XNNPACKQuantizer().set_global(
        xnnpack_quantizer.get_symmetric_quantization_config()
    )
    observed = quantize_pt2e.prepare_pt2e(
        torch.export.export(build.model, (build.example,)).module(), quantizer
    )
    observed(build.example)
    return quantize_pt2e.convert_pt2e(observed)


def export(trial: Callable[[bool], Build], after: bool, folder: Path) -> None:
    torch.manual_seed(0)
    build = trial(after)
    build.model.eval()
    example = build.example
    with torch.no_grad():
        exported = torch.export.export(quantize(build) if build.int8 else build.model, (example,))
    if build.plain_softmax:
        exported = with_plain_softmax(exported)
    config = EdgeCompileConfig(_check_ir_validity=False)
    partitioners = [XnnpackPartitioner()] if build.delegated and not build.int8_ends else []
    edge = to_edge_transform_and_lower(
        exported,
        transform_passes=get_transform_passes() if build.passes else None,
        partitioner=partitioners,
        compile_config=config,
        generate_etrecord=True,
    )
    if build.int8_ends:
        edge = edge.transform([QuantizeInputs(edge, [0]), QuantizeOutputs(edge, [0])]).to_backend(
            XnnpackPartitioner()
        )
        example = torch.randint(-128, 128, example.shape, dtype=torch.int8)
    program = edge.to_executorch()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.pte").write_bytes(program.buffer)
    program.get_etrecord().save(str(folder / "model.etrecord"))
    torch.save((example, build.runs), folder.with_suffix(".input.pt"))


def record(folder: Path, number: int) -> None:
    portable_lib._unsafe_reset_threadpool(1)
    example, runs = torch.load(folder.with_suffix(".input.pt"))
    program = Runtime.get().load_program(folder / "model.pte", enable_etdump=True, debug_buffer_size=0)
    method = program.load_method("forward")
    for _ in range(runs):
        results = method.execute([example])
    program.write_etdump_result_to_file(str(folder / f"{number}.etdp"), str(folder.with_suffix(".debug")))
    torch.save(results, folder.with_suffix(".results.pt"))


def in_new_process(job: Callable[..., None], *arguments: object) -> None:
    process = multiprocessing.get_context("fork").Process(target=job, args=arguments)
    process.start()
    process.join()
    if process.exitcode != 0:
        sys.exit(f"{job.__name__} failed")


def main(root: Path, names: list[str]) -> None:
    torch.set_num_threads(1)
    for trial in TRIALS:
        if names and trial.__name__ not in names:
            continue
        before, after = (root / trial.__name__ / side for side in ("before", "after"))
        for folder in (before, after):
            in_new_process(export, trial, folder == after, folder)
        for number in range(PROCESSES):
            for folder in (before, after):
                in_new_process(record, folder, number)
        # Its two builds take different inputs.
        if trial is not conversions:
            old, new = (torch.load(folder.with_suffix(".results.pt"))[0] for folder in (before, after))
            largest, gap = old.abs().max(), (old - new).abs().max()
            print(f"{trial.__name__}: results of up to {largest:.2g} differ by {gap:.2g}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
