"""Rewriting a program for its inner values, without ExecuTorch. .ci/values_test.py runs such programs."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from etinspect import Error
from etinspect.planning import _input_set
from etinspect.values import _tap_choice, _taps
from etinspect.values._flatbuffer import Prefix, Table

PROGRAMS = Path("testdata/programs")


def described(program):
    done = subprocess.run(
        [os.environ["INSPECT"], "program", program, "--json"], capture_output=True, check=True
    )
    rows = json.loads(done.stdout)["rows"]
    return [[row[key] for key in ("method", "inputs", "outputs", "macs")] for row in rows]


def taps_of(case):
    return list(_taps.Program(PROGRAMS / case / "model.pte").possible_taps("forward"))


class TapsTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_a_copied_table_keeps_its_children_and_refuses_unknown_fields(self):
        first = Prefix()
        old = first.finish(first.table("Q@b", {0: 1 << 40, 1: first.text("kept"), 2: -1}), b"TEST", 16)
        second = Prefix()
        new = second.finish(second.copy(Table.root(old), "Q@b", {2: 7}), b"TEST", 16) + old
        root = Table.root(new)
        self.assertEqual((root.number(0, "Q"), root.text(1), root.number(2, "b")), (1 << 40, "kept", 7))
        self.assertRaisesRegex(Error, "newer format", Prefix().copy, root, "Q@", {})

    def test_a_tapped_program_has_the_same_methods_and_layers(self):
        for case in ("cnn_int8", "transformer_xnnpack", "two_methods", "external", "cnn_portable"):
            path, target = PROGRAMS / case / "model.pte", self.folder / "tapped.pte"
            program, methods = _taps.Program(path), described(path)
            taps = _tap_choice.usable([tap for name, *_ in methods for tap in program.possible_taps(name)])
            self.assertEqual(bool(taps), case != "cnn_portable")
            program.write_tapped(target, taps)
            self.assertEqual(described(target), methods)
            tapped = _taps.Program(target)
            self.assertEqual((program.is_rewritten(), tapped.is_rewritten()), (False, True))
            for name, *_ in methods:
                self.assertEqual(_tap_choice.usable(list(tapped.possible_taps(name))), [])
                self.assertEqual(tapped.log_size(name, []).size, program.log_size(name, taps).size)

    def test_the_estimate_holds_what_the_runtime_logged(self):
        folder = Path("testdata/values/int8.profile/values")
        logged = _taps.logged_bytes((folder / "values.etdp").read_bytes())
        self.assertEqual(logged, (folder / "values.bin").stat().st_size)
        self.assertTrue(
            logged <= _taps.Program(folder / "tapped.pte").log_size("forward", []).size < 1.1 * logged
        )

    def test_only_the_taps_that_change_results_are_left_out(self):
        taps = taps_of("lookup_tables")
        harmful = {taps[3], taps[-1]}
        marked = _tap_choice.mark_unsafe(taps, lambda chosen: not harmful & set(chosen))
        self.assertEqual(_tap_choice.usable(marked), [tap for tap in taps if tap not in harmful])
        (omission,) = _tap_choice.omissions(marked, _tap_choice.Nodes(None))
        self.assertRegex(omission, f"changes the program's results: node {taps[3].value.node} of")

    def test_the_search_for_them_is_bounded(self):
        trials = []
        marked = _tap_choice.mark_unsafe(taps_of("lookup_tables"), trials.append)
        self.assertEqual((len(trials), _tap_choice.usable(marked)), (_tap_choice.MOST_TRIALS, []))

    def test_a_set_is_its_folders_npz_files_by_name(self):
        self.assertRaisesRegex(Error, "holds no .npz", _input_set.files_of, self.folder)
        for name in ("b.npz", "a.NPZ", "._a.npz", "labels.txt"):
            (self.folder / name).touch()
        self.assertEqual([each.name for each in _input_set.files_of(self.folder)], ["a.NPZ", "b.npz"])


if __name__ == "__main__":
    unittest.main()
