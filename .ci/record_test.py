"""etinspect-record against the real runtime. It needs a Python that has etinspect and executorch."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import torch
from etinspect import report
from executorch.exir import ExecutorchBackendConfig, to_edge_transform_and_lower

ROOT = Path(__file__).absolute().parent.parent
PROGRAMS = ROOT / "testdata/programs"
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


class Calls(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def export(function, *inputs, **config):
    lowered = to_edge_transform_and_lower(torch.export.export(Calls(function), inputs))
    program = lowered.to_executorch(ExecutorchBackendConfig(**config))
    Path("model.pte").write_bytes(program.buffer)
    program.write_tensor_data_to_file(".")


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)


class RecordTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, ROOT)
        os.chdir(folder.name)

    def record(self, *arguments):
        """Also runs the commands that it suggests, and returns their reports."""
        done = run("etinspect-record", *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        suggested = [shlex.split(line)[1:] for line in done.stdout.splitlines()[1:]]
        return {document["report"]: document for document in (report(*each) for each in suggested)}

    def refusal(self, *arguments, **options):
        done = run("etinspect-record", *arguments, **options)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        return done.stderr

    def test_the_manuals_example(self):
        page = (ROOT / "docs/capture.md").read_text(encoding="utf-8")
        script = (ROOT / "docs/export_example.py").read_text(encoding="utf-8")
        self.assertIn(script, page)
        Path("export_example.py").write_text(script)
        for line in re.findall(r"^```sh\n(python export_example.*?)^```", page, re.M | re.S)[0].splitlines():
            done = run(*shlex.split(line, comments=True))
            self.assertEqual(done.returncode, 0, done.stderr)
        modules = {row["key"] for row in report("model.profile", "--by", "module", "--strict")["rows"]}
        self.assertLessEqual({"0", "2", "3"}, modules)

    def test_the_warm_up_and_the_load_are_kept_apart(self):
        self.record(PROGRAMS / "cnn_xnnpack/model.pte", "--runs", 5, "--warmup", 2)
        self.assertEqual(len(report("runs", "model.profile", "--strict")["rows"]), 5)
        self.assertEqual(len(report("runs", "model.profile/cold")["rows"]), 2)
        reports = self.record(PROGRAMS / "cnn_xnnpack/model.pte", "--warmup", 0)
        self.assertIn("Method::init", [row["name"] for row in reports["load"]["rows"]])
        self.assertEqual(os.listdir("model.profile/cold"), [])

    def test_two_builds_are_recorded_in_turn(self):
        self.record(PROGRAMS / "cnn_xnnpack/model.pte", PROGRAMS / "cnn_portable/model.pte", "-o", "runs")
        dumps = sorted(Path("runs").glob("*/*.etdp"), key=lambda path: path.stat().st_mtime_ns)
        self.assertEqual([path.parent.name for path in dumps], ["base", "new"] * 7)
        self.assertEqual(report("diff", "runs/base", "runs/new")["total"]["verdict"], "slower")

    def test_a_language_model_gets_a_prompt_and_steps(self):
        reports = self.record(PROGRAMS / "llama_8da4w/model.pte", "--prompt", 140, "--steps", 10)
        tokens = {row["phase"]: row["tokens"] for row in reports["tokens"]["rows"]}
        self.assertEqual(tokens, {"prefill": 3 * 140, "decode": 3 * 10})

    def test_several_methods_are_told_apart(self):
        for case, methods in (
            ("two_methods", {"decode", "prefill"}),
            ("whisper", {"encoder", "text_decoder"}),
        ):
            events = self.record(PROGRAMS / case / "model.pte")["events"]
            self.assertEqual({group["method"] for group in events["summary"]}, methods)
            self.assertEqual(events["warnings"], [])

    def test_inputs_are_made_for_any_dtype(self):
        dtypes = (torch.bfloat16, torch.float16, torch.float64, torch.int32, torch.uint8, torch.bool)
        inputs = [torch.ones(3, dtype=dtype) for dtype in dtypes]
        export(lambda *tensors: [each.float() + 1 for each in tensors], *inputs, torch.tensor(2.0))
        self.assertEqual(self.record("model.pte")["events"]["summary"][0]["runs"], 20)

    def test_inputs_come_from_an_npz(self):
        export(lambda table, index, scale: table[index] * scale, torch.ones(1, 4), torch.zeros(2).long(), 3)
        self.assertIn("input 3 of forward is a scalar", self.refusal("model.pte"))
        np.savez("good.npz", np.ones((1, 4)), np.zeros(2, int), 3)
        self.record("model.pte", "--inputs", "good.npz")
        kept = Path("model.profile/1.etdp").read_bytes()
        for arrays, expected in (
            ([np.ones((1, 4))], "holds 1 arrays, and forward takes 3"),
            ([np.ones((2, 4)), np.zeros(2, int), 3], "bad.npz: arr_0: has the shape [2, 4]"),
            ([np.ones((1, 4)), np.zeros(2), 3], "arr_1: is float64, and the method takes int64"),
            ([np.ones((1, 4)), np.full(2, 9), 3], "model.pte: forward failed"),
        ):
            np.savez("bad.npz", *arrays)
            self.assertIn(expected, self.refusal("model.pte", "--inputs", "bad.npz"))
        self.assertEqual(Path("model.profile/1.etdp").read_bytes(), kept)

    def test_weights_in_a_ptd_are_found(self):
        export(torch.nn.Linear(8, 8), torch.ones(1, 8), external_constants=True)
        self.assertGreater(report("program", "model.pte")["external_bytes"], 0)
        self.assertEqual(self.record("model.pte")["events"]["summary"][0]["runs"], 20)

    def test_a_runtime_without_the_tracer_is_named(self):
        # Such a build accepts `enable_etdump`, and writes nothing.
        Path("no_tracer.py").write_text(
            "from executorch.runtime import Program\nProgram.write_etdump_result_to_file = lambda *_: None\n"
        )
        path = os.pathsep.join([".", os.environ.get("PYTHONPATH", ".")])
        program = PROGRAMS / "cnn_xnnpack/model.pte"
        message = self.refusal(program, "--import", "no_tracer", env={**os.environ, "PYTHONPATH": path})
        self.assertIn("built without the event tracer", message)
        self.assertFalse(Path("model.profile").exists())


if __name__ == "__main__":
    unittest.main()
