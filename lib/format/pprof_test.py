"""Go's own pprof reads what `--format pprof` writes, and finds the figures of the other reports in it."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import Counter

CNN = "testdata/programs/cnn_portable"
FILES = [f"{CNN}/run.etdp", f"{CNN}/model.pte", f"{CNN}/model.etrecord"]


def inspect(*arguments):
    return subprocess.check_output([os.environ["INSPECT"], *arguments])


class PprofTest(unittest.TestCase):
    def pprof(self, arguments, *flags):
        with tempfile.TemporaryDirectory() as folder:
            inspect(*arguments, "--format", "pprof", "-o", f"{folder}/profile.pb.gz")
            done = subprocess.run(
                ["go", "tool", "pprof", *flags, f"{folder}/profile.pb.gz"],
                capture_output=True,
                encoding="utf-8",
            )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def top(self, arguments, measure, *flags):
        """Each name's own figure, and that with everything under it."""
        unit = ["-unit=ns"] if measure.endswith("time") else []
        text = self.pprof(arguments, "-top", "-nodefraction=0", f"-sample_index={measure}", *unit, *flags)
        rows = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+% +(.*)$", text, re.M)
        self.assertTrue(rows, text)
        return {name: (int(own), int(total)) for own, total, name in rows}

    def test_modules_hold_their_time_over_all_runs(self):
        report = json.loads(inspect(*FILES, "--by", "module", "--unit", "ns", "--json"))
        runs = report["summary"][0]["runs"]
        top = self.top(FILES, "time")
        self.assertEqual(top["forward"][1], round(report["summary"][0]["time"]))
        modules = [row for row in report["rows"] if row["key"] and not row["key"].startswith("(")]
        self.assertGreater(len(modules), 10)
        for row in modules:
            self.assertEqual(top[row["key"]][1], round(row["total"] * runs), row["key"])

    def test_calls_macs_and_lines_are_the_events(self):
        rows = json.loads(inspect(*FILES, "--json"))["rows"]
        macs, calls = Counter(), Counter()
        for row in rows:
            if row["kind"] == "kernel" and row["macs"]:
                macs[f"{row['op']} {row['source']['file']}:{row['source']['line']}"] += (
                    row["macs"] * row["runs"]
                )
                calls[row["op"]] += row["runs"]
        self.assertGreater(len(macs), 2)
        self.assertEqual(
            {name: own for name, (own, _) in self.top(FILES, "macs", "-lines").items() if own}, macs
        )
        top = self.top(FILES, "calls")
        self.assertEqual({op: top[op][0] for op in calls}, calls)

    def test_labels_select_a_method(self):
        files = ["testdata/programs/whisper"]
        summary = json.loads(inspect(*files, "--unit", "ns", "--json"))["summary"]
        top = self.top(files, "time", "-tagfocus=method=text_decoder")
        self.assertEqual(sum(own for own, _ in top.values()), round(summary[1]["time"]))

    def test_a_gpu_clock_is_a_sample_type_of_its_own(self):
        files = ["testdata/vendors/vulkan_cnn/run.etdp.gz", "testdata/vendors/vulkan_cnn/model.etrecord"]
        report = json.loads(inspect(*files, "--by", "module", "--unit", "ns", "--json"))
        [summary] = report["summary"]
        [head] = [row for row in report["own_clock"] if row["key"] == "head"]
        self.assertIn("Type: VulkanBackend_time", self.pprof(files, "-top"))
        self.assertEqual(
            self.top(files, "VulkanBackend_time")["head"][1], round(head["total"] * summary["runs"])
        )
        self.assertEqual(self.top(files, "time")["forward"][1], round(summary["time"]))

    def test_cycles_are_not_called_nanoseconds(self):
        self.assertIn(
            "time/cycles", self.pprof(["testdata/mlp/cycles.etdp", "--tick-unit", "cycles"], "-raw")
        )

    def test_a_terminal_gets_no_binary(self):
        reader, writer = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        command = [os.environ["INSPECT"], *FILES, "--format", "pprof"]
        done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, encoding="utf-8")
        self.assertEqual(done.returncode, 2)
        self.assertIn("-o profile.pb.gz", done.stderr)
        self.assertTrue(subprocess.check_output(command, env={"COLUMNS": "80"}).startswith(b"\x1f\x8b"))


if not shutil.which("go"):
    print("skipped: Go is not installed")
    sys.exit(77)
unittest.main()
