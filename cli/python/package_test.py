"""The Python package, as far as it goes without ExecuTorch. .ci/record_test.py uses the real runtime."""

import contextlib
import io
import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import etinspect
from etinspect import _folder, record
from etinspect._workload import Wishes, plan

PROGRAMS = Path("testdata/programs")


# The package is not installed, so it has no program of its own.
mock.patch("etinspect._program", return_value=os.environ["INSPECT"]).start()


def workload(case, **wishes):
    return plan(etinspect.report("program", PROGRAMS / case / "model.pte"), Wishes(**wishes))


class ReportTest(unittest.TestCase):
    def test_it_takes_paths_and_numbers(self):
        rows = etinspect.report(Path("testdata/cnn"), "--by", "op", "--top", 1)["rows"]
        self.assertEqual([row["key"] for row in rows], ["aten.convolution.default"])

    def test_a_failed_gate_is_a_report(self):
        sides = ("testdata/cnn/repeats", "testdata/cnn_slower/repeats")
        self.assertIs(etinspect.report("diff", *sides, "--fail-above", "5%")["pass"], False)

    def test_bad_input_raises(self):
        with self.assertRaisesRegex(etinspect.Error, "^absent.etdp: no such file"):
            etinspect.report("absent.etdp")
        with self.assertRaisesRegex(etinspect.Error, "printed no report"):
            etinspect.report("--version")


class WorkloadTest(unittest.TestCase):
    def test_methods_take_turns_and_constants_are_left_out(self):
        calls = workload("two_methods", runs=2).timed
        self.assertEqual([call.method.name for call in calls], ["decode", "prefill"] * 2)

    def test_a_long_prompt_goes_in_chunks(self):
        planned = workload("llama_8da4w", prompt=140, steps=2, runs=1)
        positions = [call.positions for call in planned.timed]
        self.assertEqual(positions, [range(127), range(127, 140), range(140, 141), range(141, 142)])
        self.assertEqual(planned.prompt_chunks, (127, 13))

    def test_the_defaults_shrink_to_a_small_context(self):
        calls = workload("whisper", runs=1).timed
        self.assertEqual(calls[0].method.name, "encoder")
        self.assertEqual([at for call in calls[1:] for at in call.positions], list(range(64)))


class RefusalTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def refusal(self, case, *options):
        with contextlib.redirect_stderr(io.StringIO()) as errors:
            status = record.main([str(PROGRAMS / case), *map(str, options), "-o", str(self.folder)])
        self.assertEqual(status, 2)
        return errors.getvalue()

    def test_each_refusal_names_the_file_and_the_cause(self):
        other_record = PROGRAMS / "convnext/model.etrecord"
        for arguments, expected in (
            (["absent.pte"], "absent.pte: no such file"),
            (["cnn_xnnpack"], "cnn_xnnpack: is a folder"),
            (["cnn_xnnpack/run.etdp"], "run.etdp: .*ETDump"),
            (["cnn_portable/model.bpte"], "model.bpte: is bundled"),
            (["external/model.pte"], "model.pte: keeps its weights in a .ptd"),
            (["cnn_xnnpack/model.pte", "--etrecord", other_record], "convnext/model.etrecord"),
            (["cnn_xnnpack/model.pte", "--method", "run"], "no method 'run'; it has forward"),
            (["cnn_xnnpack/model.pte", "--steps", 5], "takes tokens and a position"),
            (["llama_8da4w/model.pte", "--prompt", 512], "do not fit its context of 512"),
            (["two_methods/model.pte", "--inputs", other_record], "choose decode or prefill"),
        ):
            with self.subTest(arguments):
                self.assertRegex(self.refusal(*arguments), expected)

    def test_it_says_how_to_get_executorch(self):
        with mock.patch("importlib.util.find_spec", return_value=None):
            self.assertIn("pip install 'executorch", self.refusal("cnn_xnnpack/model.pte"))
        self.assertEqual(os.listdir(self.folder), [])

    def test_someone_elses_dumps_are_never_replaced(self):
        shutil.copy("testdata/mlp/run.etdp", self.folder / "1.etdp")
        self.assertIn("holds no earlier recording", self.refusal("cnn_xnnpack/model.pte"))

    def test_a_new_recording_replaces_all_of_the_old_one_and_nothing_else(self):
        for names in (["1.etdp", "2.etdp", "model.etrecord"], ["1.etdp"]):
            with tempfile.TemporaryDirectory() as staged:
                for name in names:
                    Path(staged, name).touch()
                _folder.publish(Path(staged), self.folder, {})
            (self.folder / "notes.txt").touch()
        self.assertEqual(sorted(os.listdir(self.folder)), ["1.etdp", "notes.txt", "recording.json"])


class LicenceTest(unittest.TestCase):
    def test_every_library_that_is_linked_in_has_its_licence(self):
        libraries = set(re.findall(r"^dependency\((\w+)", Path("lib/dependencies.cmake").read_text(), re.M))
        self.assertIn("fmt", libraries)
        self.assertLessEqual(libraries, {path.stem for path in Path("docs/licenses").iterdir()})


unittest.main()
