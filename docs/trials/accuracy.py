"""Exports the pretrained ResNet-18 of accuracy-method.md into the current folder, with a set of inputs.

It needs executorch, timm and scikit-image, whose sample photographs are the inputs.
"""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import timm
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from executorch.exir import to_edge_transform_and_lower
from PIL import Image
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
from torchvision import transforms

PHOTOGRAPHS = (
    "astronaut.png",
    "camera.png",
    "chelsea.png",
    "coffee.png",
    "coins.png",
    "motorcycle_left.png",
    "retina.jpg",
    "rocket.jpg",
)
CROPS = transforms.Compose(
    [
        transforms.Resize(256),
        transforms.ToTensor(),
        transforms.Normalize(timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD),
        transforms.FiveCrop(224),
    ]
)


def save_inputs(folder: Path) -> list[torch.Tensor]:
    """Saves the four corners of each photograph, and returns the centres, which calibrate."""
    package = find_spec("skimage")
    if not package or not package.origin:
        raise SystemExit("pip install scikit-image")
    folder.mkdir(exist_ok=True)
    centres = []
    for name in PHOTOGRAPHS:
        *corners, centre = CROPS(Image.open(Path(package.origin).parent / "data" / name).convert("RGB"))
        for number, corner in enumerate(corners):
            np.savez(folder / f"{Path(name).stem}_{number}.npz", x=corner[None].numpy())
        centres.append(centre[None].contiguous())
    return centres


def quantized(model: torch.nn.Module, samples: list[torch.Tensor], per_channel: bool) -> torch.nn.Module:
    quantizer = XNNPACKQuantizer().set_global(get_symmetric_quantization_config(is_per_channel=per_channel))
    prepared = prepare_pt2e(torch.export.export(model, (samples[0],)).module(), quantizer)
    for sample in samples:
        prepared(sample)
    return convert_pt2e(prepared)


def export(name: str, model: torch.nn.Module, sample: torch.Tensor) -> None:
    program = to_edge_transform_and_lower(
        torch.export.export(model, (sample,)), partitioner=[XnnpackPartitioner()], generate_etrecord=True
    ).to_executorch()
    Path(f"{name}.pte").write_bytes(program.buffer)
    program.get_etrecord().save(f"{name}.etrecord")


def main() -> None:
    samples = save_inputs(Path("photos"))
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval().requires_grad_(False)
    export("float", model, samples[0])
    export("int8", quantized(model, samples, per_channel=False), samples[0])
    export("per_channel", quantized(model, samples, per_channel=True), samples[0])


if __name__ == "__main__":
    main()
