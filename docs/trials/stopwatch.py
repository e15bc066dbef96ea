"""Records two pretrained models, and sets `inspect tokens` beside a stopwatch around the same calls.

Usage: python docs/trials/stopwatch.py FOLDER. It needs etinspect, executorch and transformers.
"""

import argparse
import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

import torch
from etinspect import report
from etinspect.planning._calls import Call
from etinspect.running._runtime import Model
from torch.export import Dim, ExportedProgram

CONTEXT, PROMPTS = 128, 3
Methods = dict[str, ExportedProgram]


def export_smollm() -> Methods:
    from transformers import AutoModelForCausalLM
    from transformers.integrations.executorch import TorchExportableModuleForDecoderOnlyLM

    model = AutoModelForCausalLM.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct", dtype=torch.float32)
    model.generation_config.update(use_cache=True, cache_implementation="static")
    tokens = Dim("tokens", max=CONTEXT - 1)
    exported = TorchExportableModuleForDecoderOnlyLM(model.eval(), 1, CONTEXT).export(
        input_ids=torch.ones(1, 3, dtype=torch.long),
        dynamic_shapes={"input_ids": {1: tokens}, "cache_position": {0: tokens}},
    )
    return {"forward": exported}


def export_whisper() -> Methods:
    from transformers import WhisperForConditionalGeneration
    from transformers.integrations import executorch as wrappers

    model = WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny").eval()
    # The wrapper was written for T5, and looks for these under T5's names.
    model.lm_head = model.proj_out
    decoder = wrappers.Seq2SeqLMDecoderExportableModuleWithStaticCache(model, CONTEXT, 1)
    step = (torch.ones(1, 1, dtype=torch.long), torch.zeros(1, 1500, 384), torch.tensor([0]))
    return {
        "encoder": torch.export.export(model.get_encoder(), (torch.zeros(1, 80, 3000),)),
        "text_decoder": torch.export.export(decoder, step, strict=True),
    }


def export(methods: Methods, program: Path) -> None:
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower

    config = EdgeCompileConfig(_check_ir_validity=False)
    lowered = to_edge_transform_and_lower(methods, partitioner=[XnnpackPartitioner()], compile_config=config)
    with program.open("wb") as file:
        lowered.to_executorch().write_to_file(file)


def time_the_recorders_calls(log: Path) -> None:
    untimed = Model.run

    def timed(self: Model, call: Call, arguments: list[object]) -> list[object]:
        start = time.perf_counter()
        results = untimed(self, call, arguments)
        seconds = time.perf_counter() - start
        with log.open("a") as file:
            print(call.phase, seconds, file=file)
        return results

    Model.run = timed  # type: ignore[method-assign]


def table_line(name: str, tokens: dict[str, Any], log: Path) -> str:
    # The timed prompts come last, after the warm-up.
    count = sum(row["runs"] for row in tokens["rows"])
    calls = [
        (phase, float(seconds)) for phase, seconds in map(str.split, log.read_text().splitlines()[-count:])
    ]
    prompts = [calls[at : at + count // PROMPTS] for at in range(0, count, count // PROMPTS)]
    first = statistics.median(
        sum(seconds for phase, seconds in each if phase != "decode") for each in prompts
    )
    step = statistics.median(seconds for phase, seconds in calls if phase == "decode")
    rate = next(row["tokens_per_second"] for row in tokens["rows"] if row["phase"] == "decode")
    reported = tokens["time_to_first_token"]
    return f"| {name} | {reported:,.0f} | {1000 * first:,.0f} | {rate:.2f} | {1 / step:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(exist_ok=True)
    print(
        "| Model | First token, ms | By stopwatch | Tokens a second | By stopwatch |\n|---|--:|--:|--:|--:|"
    )
    for name, methods in {"SmolLM2-135M": export_smollm, "whisper-tiny": export_whisper}.items():
        program, recording, log = (folder / f"{name}.{suffix}" for suffix in ("pte", "profile", "log"))
        if not program.exists():
            with torch.no_grad():
                export(methods(), program)
        # The recorder imports this file into the process that runs the model, which starts the stopwatch.
        paths = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
        subprocess.run(
            ["etinspect-record", program, "-o", recording, "--import", Path(__file__).stem],
            env={**os.environ, "PYTHONPATH": paths, "STOPWATCH_LOG": str(log)},
            check=True,
            capture_output=True,
        )
        print(table_line(name, report("tokens", recording, "--unit", "ms"), log), flush=True)


if __name__ == "__main__":
    main()
else:
    time_the_recorders_calls(Path(os.environ["STOPWATCH_LOG"]))
