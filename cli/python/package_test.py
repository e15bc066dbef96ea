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
from etinspect import record

PROGRAMS = Path("testdata/programs")


# The package is not installed, so it has no program of its own.
mock.patch("etinspect._program", return_value=os.environ["INSPECT"]).start()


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


class HelpTest(unittest.TestCase):
    def test_it_fits_80_columns_in_a_wide_terminal(self):
        with mock.patch.dict(os.environ, COLUMNS="200"), contextlib.redirect_stdout(io.StringIO()) as printed:
            self.assertRaises(SystemExit, record.main, ["--help"])
        self.assertIn("--values", printed.getvalue())
        self.assertLessEqual(max(map(len, printed.getvalue().splitlines())), 80)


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
            (["cnn_xnnpack/model.pte", "--separate"], "--separate is for two builds"),
            (["cnn_xnnpack/model.pte", "--threshold", "1%"], "--threshold is for two builds"),
            (["dynamic/model.pte", "--axis", 0], "give --size too"),
            (["dynamic/model.pte", "--size", "1,2", "--threads", "1,2"], "a sweep varies one thing"),
            (
                ["dynamic/model.pte", PROGRAMS / "dynamic/model.pte", "--size", "1,2"],
                "a sweep is of one build",
            ),
            (["dynamic/model.pte", "--size", 4, "--inputs", other_record], "--inputs and --size both"),
            (["dynamic/model.pte", "--requests", other_record], "model.etrecord: is not JSON"),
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


class LicenceTest(unittest.TestCase):
    def test_every_library_that_is_linked_in_has_its_licence(self):
        libraries = set(re.findall(r"^dependency\((\w+)", Path("lib/dependencies.cmake").read_text(), re.M))
        self.assertIn("fmt", libraries)
        self.assertLessEqual(libraries, {path.stem for path in Path("docs/licenses").iterdir()})


unittest.main()
