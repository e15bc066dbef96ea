"""Logged values against the real runtime and eager PyTorch. It needs what record_test.py needs."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from etinspect import Error, record, report, save_eager_values
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from executorch.exir import ExecutorchBackendConfig, to_edge, to_edge_transform_and_lower
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from torch import nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

ROOT = Path(__file__).absolute().parent.parent
PROGRAMS = ROOT / "testdata/programs"
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def norm(kind, channels):
    layer = kind(channels)
    layer.running_mean.normal_()
    layer.running_var.uniform_(0.2, 3)
    return layer


class Cube(nn.Module):
    """Every image is 6 by 6 by 6, so that no shape tells NCHW from NHWC."""

    def __init__(self):
        super().__init__()
        self.first, self.second, self.last = (nn.Conv2d(6, 6, 3, padding=1) for _ in range(3))
        self.folded, self.unfolded = norm(nn.BatchNorm2d, 6), norm(nn.BatchNorm2d, 6)
        self.mix, self.join = nn.Linear(6, 6), nn.Conv2d(12, 6, 1)
        self.pool = nn.MaxPool2d(3, 1, 1)

    def forward(self, x):
        a = self.folded(self.first(x.sigmoid()).clone())
        b = self.second(a.permute(0, 2, 3, 1).abs()).relu()
        c = self.unfolded(self.pool(b) + a)
        d = self.mix(self.join(torch.cat([b, c], 1))).tanh()
        return self.last(d * c).mean((2, 3), keepdim=True).flatten(1).softmax(1)


class Sequence(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv1d(8, 8, 3, padding=1), norm(nn.BatchNorm1d, 8)
        self.q, self.k, self.v, self.out = (nn.Linear(8, 8) for _ in range(4))
        self.attends = True

    def forward(self, x):
        x = self.norm(self.conv(x)).relu().transpose(1, 2).contiguous()
        q, k, v = self.q(x), self.k(x), self.v(x)
        return self.out(((q @ k.transpose(1, 2)).softmax(-1) @ v if self.attends else q * k - v).relu())


class Unlike(nn.Module):
    """One channel's weights in `bad` set the scale of all, and the ReLU hides that channel."""

    def __init__(self):
        super().__init__()
        self.stem, self.bad, self.tail = (nn.Conv2d(8, 8, 3, padding=1) for _ in range(3))
        self.norm = norm(nn.BatchNorm2d, 8)
        self.bad.weight.data[1] = -60 * self.bad.weight.data[1].abs()

    def forward(self, x):
        return self.tail(self.bad(self.norm(self.stem(x)).sigmoid()).relu())


class Recurrent(nn.Module):
    """`recur` reads nothing but weights and state."""

    def __init__(self):
        super().__init__()
        self.enter, self.recur = nn.Linear(8, 8), nn.Linear(8, 8)
        self.register_buffer("hidden", torch.ones(1, 8))

    def forward(self, x):
        hidden = torch.tanh(self.enter(x) + self.recur(self.hidden))
        self.hidden.copy_(hidden)
        return hidden.abs()


def export(name, model, *inputs, passes=()):
    program = to_edge_transform_and_lower(
        torch.export.export(model, inputs), partitioner=[XnnpackPartitioner()], generate_etrecord=True
    ).to_executorch(ExecutorchBackendConfig(passes=list(passes)))
    Path(f"{name}.pte").write_bytes(program.buffer)
    program.get_etrecord().save(f"{name}.etrecord")


def quantized(model, x, cure=""):
    """`cure` is a line of Python, as `compare` prints it."""
    quantizer = XNNPACKQuantizer().set_global(get_symmetric_quantization_config())
    exec(cure, {"quantizer": quantizer})
    prepared = prepare_pt2e(torch.export.export(model.eval(), (x,)).module(), quantizer)
    prepared(x)
    return convert_pt2e(prepared)


class ValuesTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, ROOT)
        os.chdir(folder.name)
        torch.manual_seed(0)

    def recorder(self, *arguments, status=0):
        done = subprocess.run(
            ["etinspect-record", *map(str, arguments)], capture_output=True, encoding="utf-8"
        )
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        return done.stderr

    def record(self, name, *arguments):
        return self.recorder(f"{name}.pte", "--values", "--runs", 1, "--warmup", 0, *arguments)

    def rows_that_equal_eager(self, name):
        self.record(name)
        save_eager_values(f"{name}.profile", "eager.npz")
        document = report("compare", f"{name}.profile", "--against", "eager.npz", "--min-snr", 90, "--strict")
        self.assertTrue(document["pass"], document["first_divergence"])
        unnamed = [
            row for row in report("tensors", f"{name}.profile")["rows"] if row["inner"] and not row["name"]
        ]
        self.assertEqual(unnamed, [])
        return document["rows"]

    def test_images_have_the_authors_layout_and_names(self):
        for name, layout in (("nchw", torch.contiguous_format), ("nhwc", torch.channels_last)):
            export(name, Cube().eval(), torch.randn(1, 6, 6, 6).to(memory_format=layout))
            rows = self.rows_that_equal_eager(name)
            self.assertLessEqual(
                {"folded", "unfolded", "pool", "mix", "join"}, {row["module"] for row in rows}
            )
            self.assertIn("aten.permute_copy.default", {row["op"] for row in rows})

    def test_sequences_and_linears_without_handles_are_named(self):
        model, x = Sequence().eval(), torch.randn(1, 8, 8)
        export("one_step", model, x)
        # ExecuTorch cannot lower a matmul in two steps.
        model.attends = False
        edge = to_edge(torch.export.export(model, (x,)), generate_etrecord=True)
        program = edge.to_backend(XnnpackPartitioner()).to_executorch()
        Path("two_steps.pte").write_bytes(program.buffer)
        program.get_etrecord().save("two_steps.etrecord")
        for name in ("one_step", "two_steps"):
            rows = self.rows_that_equal_eager(name)
            self.assertLessEqual({"conv", "q", "k", "v"}, {row["layer"] for row in rows}, name)

    def test_a_layer_that_reads_only_state_is_named_and_the_notes_pass_stores_that_state(self):
        model, x = Recurrent().eval().requires_grad_(False), torch.randn(1, 8)
        export("lost", model, x)
        (note,) = report("program", "lost.pte", "lost.etrecord")["notes"]
        self.assertIn('InitializedMutableBufferPass(["hidden"])', note["message"])
        self.record("lost")
        save_eager_values("lost.profile", "eager.npz")
        document = report("compare", "lost.profile", "--against", "eager.npz")
        self.assertEqual(
            (document["worst_layer"]["module"], document["causes"][0]["code"]), ("recur", "state")
        )
        export("stored", model, x, passes=[InitializedMutableBufferPass(["hidden"])])
        self.assertIn("recur", {row["module"] for row in self.rows_that_equal_eager("stored")})

    def test_the_cure_that_is_printed_works(self):
        model, x = Unlike().eval(), torch.randn(1, 8, 8, 8)
        Path("set").mkdir()
        for name, factor in (("a", 1), ("b", -0.5), ("loud", 20)):
            np.savez(f"set/{name}.npz", x=factor * x.numpy())
        export("float", model, x)
        export("int8", quantized(model, x), x)
        self.record("int8", "--inputs", "set")
        save_eager_values("float.etrecord", "eager.npz", inputs="set")
        before = report("compare", "int8.profile", "--against", "eager.npz", "--min-cosine", -1, "--strict")
        self.assertEqual((before["pass"], before["worst_layer"]["layer"]), (True, "bad"))
        self.assertEqual(
            [row["input"] for row in before["rows"] if row["role"] == "result"], ["a", "b", "loud"]
        )
        self.assertEqual([cause["code"] for cause in before["causes"]], ["weight-scale", "quantized"])

        export("int8", quantized(model, x, before["causes"][-1]["cure"].partition(": ")[2]), x)
        self.record("int8", "--inputs", "set")
        after = report("compare", "int8.profile", "--against", "eager.npz")
        (old, *_), (new, *_) = (
            [r["snr"] for r in each["rows"] if r["role"] == "result"] for each in (before, after)
        )
        self.assertGreater(new, old + 10)

        save_eager_values("int8.profile", "eager.npz")
        own = report("compare", "int8.profile", "--against", "eager.npz", "--results", "--min-cosine", 0.99)
        self.assertEqual((own["pass"], len(own["rows"])), (True, 3))

        save_eager_values("float.etrecord", "eager.npz", inputs=(-x,))
        other = report("compare", "int8.profile", "--against", "eager.npz", "--min-snr", -100)
        self.assertEqual((other["pass"], other["worst_layer"]), (None, None))

    def test_a_language_models_last_step_equals_eager(self):
        class Cache(nn.Module):
            def __init__(self):
                super().__init__()
                self.embedding, self.head = (
                    nn.Embedding(10, 8),
                    nn.Sequential(nn.Linear(8, 8), nn.GELU(), nn.Linear(8, 10)),
                )
                self.register_buffer("cache", torch.zeros(1, 4, 8))

            def forward(self, input_ids, cache_position):
                self.cache[:, cache_position] = self.embedding(input_ids)
                return self.head(self.cache.sum(1))

        export("model", Cache().requires_grad_(False), torch.ones(1, 1).long(), torch.zeros(1).long())
        self.record("model", "--prompt", 2, "--steps", 2)
        save_eager_values("model.profile", "eager.npz")
        document = report(
            "compare", "model.profile", "--against", "eager.npz", "--runs", "3:", "--atol", 1e-5
        )
        self.assertTrue(document["pass"], document["first_divergence"] or document["undecided"])
        self.assertIn("head.1", [row["module"] for row in document["rows"] if row["inner"]])

    def test_modules_can_be_chosen_and_a_scalar_is_left_out_by_name(self):
        class Scaled(nn.Sequential):
            def forward(self, x, gain):
                return super().forward(x * gain.sigmoid())

        export("model", Scaled(*(nn.Linear(4, 4) for _ in range(3))), torch.randn(2, 4), torch.tensor(1.0))
        self.assertRegex(self.record("model"), "scalar: aten_sigmoid")
        self.assertIn(
            "omitted-values", [note["code"] for note in report("tensors", "model.profile")["notes"]]
        )
        self.record("model", "--module", "1")
        self.assertEqual(
            [row["module"] for row in report("tensors", "model.profile")["rows"] if row["inner"]], ["1"]
        )
        self.assertIn("has no module 'x'", self.recorder("model.pte", "--values", "--module", "x", status=2))

    def test_values_past_the_limit_are_refused_before_anything_runs(self):
        class Wide(nn.Module):
            def forward(self, a, b):
                x = a * b
                for _ in range(8):
                    x = x.sigmoid()
                return x[:1, :1]

        export("model", Wide(), torch.ones(8192, 1), torch.ones(1, 8192))
        self.assertRegex(self.recorder("model.pte", "--values", status=2), "the limit is 2,048 MiB.*--module")

    def test_a_buffer_that_dynamic_shapes_overflow_grows_up_to_the_limit(self):
        arguments = [str(PROGRAMS / "dynamic/model.pte"), "--values", "--runs", "1"]
        with mock.patch("etinspect.values._values.FIRST_BUFFER_BYTES", 64):
            self.assertEqual(record.main(arguments), 0)
            self.assertIsNone(report("tensors", "model.profile", "--fail-on-nan")["undecided"])
            with mock.patch("etinspect.values._values.MOST_LOGGED_BYTES", 128):
                self.assertEqual(record.main(arguments), 2)

    def test_recording_again_removes_the_values(self):
        self.recorder(PROGRAMS / "cnn_int8/model.pte", "--values", "--runs", 1)
        self.assertTrue(any(row["inner"] for row in report("tensors", "model.profile")["rows"]))
        self.assertIn("float16", self.recorder(PROGRAMS / "cnn_fp16/model.pte", "--values", "--runs", 1))
        self.assertRaisesRegex(Error, "no values were logged", report, "tensors", "model.profile")

    def test_tap_checks_its_program_and_replaces_only_its_own(self):
        for case in ("lookup_tables", "two_methods"):
            self.assertEqual(self.recorder(PROGRAMS / case / "model.pte", "--tap", "tapped.pte"), "")
        self.assertEqual(os.listdir(), ["tapped.pte"])
        self.assertIn("tapped already", self.recorder("tapped.pte", "--tap", "again.pte", status=2))
        Path("mine.pte").write_bytes((PROGRAMS / "cnn_int8/model.pte").read_bytes())
        self.assertIn("is no tapped program", self.recorder("mine.pte", "--tap", "mine.pte", status=2))
        foreign = ROOT / "testdata/vendors/vulkan_cnn/model.pte"
        self.assertIn("could not be checked", self.recorder(foreign, "--tap", "tapped.pte"))


if __name__ == "__main__":
    unittest.main()
