"""etinspect-record against the real runtime. It needs a Python that has etinspect and executorch."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import numpy as np
import torch
from etinspect import report
from executorch.exir import ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass

ROOT = Path(__file__).absolute().parent.parent
PROGRAMS = ROOT / "testdata/programs"
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


class Calls(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


class Counter(torch.nn.Module):
    """Keeps an index as its state, which must not be overwritten."""

    def __init__(self):
        super().__init__()
        self.table = torch.nn.Embedding(4, 8)
        self.register_buffer("place", torch.zeros(1, dtype=torch.int64))

    def forward(self, x):
        self.place.copy_((self.place + 1) % 4)
        return x + self.table(self.place)


class ShortCache(torch.nn.Module):
    """A decoder as Transformers exports it, which declares nothing."""

    def __init__(self):
        super().__init__()
        self.embedding = torch.nn.Embedding(10, 8)
        self.register_buffer("cache", torch.zeros(1, 40, 8))

    def forward(self, input_ids, cache_position):
        self.cache[:, cache_position] = self.embedding(input_ids)
        return self.cache.sum(1)


def described(folder="model.profile"):
    return json.loads(Path(folder, "recording.json").read_text())


def files(folder="."):
    return {each: each.read_bytes() for each in Path(folder).rglob("*") if each.is_file()}


def export(function, *inputs, **config):
    save(torch.export.export(Calls(function), inputs), **config)


def save(methods, **config):
    lowered = to_edge_transform_and_lower(methods)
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
        lines = done.stdout.partition("Now try:\n")[2].splitlines()
        suggested = [shlex.split(line)[1:] for line in lines]
        return {document["report"]: document for document in (report(*each) for each in suggested)}

    def refusal(self, *arguments, **options):
        done = run("etinspect-record", *arguments, **options)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        return done.stderr

    def test_the_manuals_example(self):
        page = (ROOT / "docs/profile.md").read_text(encoding="utf-8")
        script = (ROOT / "docs/export_example.py").read_text(encoding="utf-8")
        self.assertIn(script, page)
        Path("export_example.py").write_text(script)
        for line in re.findall(r"^```sh\n(python export_example.*?)^```", page, re.M | re.S)[0].splitlines():
            done = run(*shlex.split(line, comments=True))
            self.assertEqual(done.returncode, 0, done.stderr)
        modules = {row["key"] for row in report("model.profile", "--by", "module", "--strict")["rows"]}
        self.assertLessEqual({"conv", "norm"}, modules)

    def test_the_warm_up_and_the_load_are_kept_apart(self):
        self.record(PROGRAMS / "cnn_xnnpack/model.pte", "--runs", 5, "--warmup", 2)
        self.assertEqual(len(report("runs", "model.profile", "--strict")["rows"]), 5)
        self.assertEqual(len(report("runs", "model.profile/cold")["rows"]), 2)
        reports = self.record(PROGRAMS / "cnn_xnnpack/model.pte", "--warmup", 0)
        self.assertIn("Method::init", [row["name"] for row in reports["load"]["rows"]])
        self.assertFalse(Path("model.profile/cold").exists())

    def test_two_builds_are_recorded_as_a_pair(self):
        builds = (PROGRAMS / "cnn_xnnpack/model.pte", PROGRAMS / "cnn_wide/model.pte")
        total = self.record(*builds, "-o", "runs")["diff"]["total"]
        self.assertEqual((total["verdict"], total["paired"], total["new_count"]), ("slower", True, 5))
        total = self.record(*builds, "-o", "runs", "--separate")["diff"]["total"]
        self.assertEqual((total["verdict"], total["paired"], total["new_count"]), ("slower", False, 7))

    def test_builds_with_unlike_inputs_get_a_gate_that_can_run(self):
        builds = (PROGRAMS / "cnn_xnnpack/model.pte", PROGRAMS / "cnn_portable/model.pte")
        notes = self.record(*builds, "-o", "runs", "--processes", 1)["diff"]["notes"]
        self.assertIn("input shapes", " ".join(each["message"] for each in notes))

    def test_a_sweep_has_a_folder_for_each_value(self):
        Path("model.pte").write_bytes((PROGRAMS / "dynamic/model.pte").read_bytes())
        self.assertIn("trend", self.record("model.pte", "--size", "8,32", "--processes", 1))
        rows = report("trend", "model.profile")["rows"]
        self.assertEqual({str(row["shapes"]) for row in rows}, {"[[8, 32]]", "[[32, 32]]"})
        self.record("model.pte", "--threads", "1,2", "--size", 8, "--axis", 0, "--processes", 1)
        self.assertEqual(sorted(os.listdir("model.profile")), ["threads-1", "threads-2"])
        self.assertEqual(described("model.profile/threads-2")["threads"], 2)

    @unittest.skipUnless(sys.platform == "linux", "only glibc says what its heap holds")
    def test_the_heap_is_the_plan_and_not_the_file_or_the_trace(self):
        export(torch.nn.Linear(1024, 1024), torch.ones(64, 1024))
        self.record("model.pte", "--runs", 200)
        planned = report("program", "model.pte")["rows"][0]["planned_bytes"]
        self.assertAlmostEqual(described()["memory"]["heap_bytes"], planned, delta=0.05 * planned)

    def test_a_decoder_that_declares_nothing_stays_inside_its_cache(self):
        tokens = torch.export.Dim("tokens", max=12)
        inputs = (torch.ones(1, 3, dtype=torch.int64), torch.arange(3))
        save(
            torch.export.export(
                ShortCache().requires_grad_(False), inputs, dynamic_shapes=({1: tokens}, {0: tokens})
            )
        )
        self.record("model.pte")
        calls = [(call["phase"], call["tokens"], call.get("count")) for call in described()["requests"][0]]
        self.assertEqual(calls, [("prefill", 12, None), ("prefill", 4, None), ("decode", 1, 16)])
        self.assertIn("failed at position 40", self.refusal("model.pte", "--prompt", 30, "--steps", 20))

    def test_each_method_keeps_its_own_state(self):
        methods = {
            "count": torch.export.export(Counter(), (torch.ones(1, 8),)),
            "scale": torch.export.export(Calls(lambda x: x.exp() * 3), (torch.ones(64, 8),)),
        }
        save(methods, passes=[InitializedMutableBufferPass(["place"])])
        self.assertEqual([group["runs"] for group in self.record("model.pte")["events"]["summary"]], [20, 20])

    def test_an_input_may_be_none(self):
        export(lambda x, mask, y: x + y, torch.ones(2), None, torch.ones(2))
        self.record("model.pte")
        np.savez("in.npz", np.ones(2), np.ones(2))
        self.record("model.pte", "--inputs", "in.npz")
        self.assertEqual(described()["requests"][0][0]["shapes"], [[2], None, [2]])

    def test_weights_in_two_files_are_merged(self):
        layers = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.Linear(8, 8))
        export(layers, torch.ones(1, 8), external_constants=lambda node: "a" if "_0_" in node.name else "b")
        self.assertEqual(self.record("model.pte")["events"]["summary"][0]["runs"], 20)
        self.refusal("model.pte", "--ptd", "a.ptd")

    @unittest.skipIf(sys.platform == "win32", "has no limit on a file's size")
    def test_a_dump_that_was_cut_short_replaces_nothing(self):
        import resource

        program = PROGRAMS / "cnn_xnnpack/model.pte"
        self.record(program)
        before, limit = files(), 1 << 20
        message = self.refusal(
            program,
            "--runs",
            2000,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        )
        self.assertIn("cut short", message)
        self.assertEqual(files(), before)

    @unittest.skipIf(sys.platform == "win32", "has no SIGTERM")
    def test_a_terminated_recorder_leaves_nothing(self):
        command = ["etinspect-record", PROGRAMS / "cnn_xnnpack/model.pte", "--runs", "1000000"]
        with subprocess.Popen(command) as recorder:
            while recorder.poll() is None and not list(Path().glob(".etinspect-*/recording/cold/*")):
                time.sleep(0.05)
            recorder.terminate()
        self.assertEqual((recorder.returncode, os.listdir()), (128 + signal.SIGTERM, []))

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

    def test_quantized_kernels_are_loaded_after_the_runtime(self):
        # Loaded before it, they make XNNPACK several times slower.
        import executorch.kernels.quantized  # noqa: F401

        quantize = torch.ops.quantized_decomposed.quantize_per_tensor
        export(lambda x: quantize(x, 0.1, 0, -128, 127, torch.int8), torch.ones(4))
        self.record("model.pte")
        Path("order.py").write_text(
            "import sys\n"
            "assert 'executorch.extension.pybindings.portable_lib' in sys.modules\n"
            "import executorch.kernels.quantized\n"
        )
        path = os.pathsep.join([".", os.environ.get("PYTHONPATH", ".")])
        done = run(
            "etinspect-record", "model.pte", "--import", "order", env={**os.environ, "PYTHONPATH": path}
        )
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_runtime_without_the_tracer_is_named(self):
        # Such a build accepts `enable_etdump`, and writes nothing.
        Path("no_tracer.py").write_text(
            "from executorch.extension.pybindings.portable_lib import ExecuTorchModule\n"
            "ExecuTorchModule.write_etdump_result_to_file = lambda *_: None\n"
        )
        path = os.pathsep.join([".", os.environ.get("PYTHONPATH", ".")])
        program = PROGRAMS / "cnn_xnnpack/model.pte"
        message = self.refusal(program, "--import", "no_tracer", env={**os.environ, "PYTHONPATH": path})
        self.assertIn("built without the event tracer", message)
        self.assertFalse(Path("model.profile").exists())


if __name__ == "__main__":
    unittest.main()
