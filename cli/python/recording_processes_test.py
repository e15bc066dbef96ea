"""The recorder's child processes: how they end, how they take turns, and how many there are."""

import importlib
import os
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

from etinspect import Error
from etinspect.planning._calls import Call, Method, Workload
from etinspect.running import _memory, _process, _runtime, _session, _stopping
from etinspect.running._memory import Memory

PARENT = """
import sys
from etinspect.running import _process
from etinspect import _signals
CHILD = '''
import os, time
from etinspect.running._process import tell_progress
while True:
    tell_progress(os.getpid())
    time.sleep(0.02)
'''
try:
    with _signals.raising():
        _process.call(exec, CHILD, {}, show_progress=lambda child: print(child, flush=True))
except _signals.Stopped as stop:
    sys.exit(stop.status)
"""


def workload(requests, runs, warmup=0):
    return Workload(((Call(Method("forward", ()), ()),),) * requests, warmup, runs)


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class CallTest(unittest.TestCase):
    def test_the_result_comes_from_another_process(self):
        self.assertNotEqual(_process.call(os.getpid), os.getpid())
        self.assertEqual(_process.call(os.write, 1, b"what the runtime prints"), 23)

    def test_each_failure_says_its_cause(self):
        with self.assertRaisesRegex(Error, "^cannot import what it needs: .*no_such_kernels"):
            _process.call(importlib.import_module, "no_such_kernels")
        with self.assertRaisesRegex(_process.Crashed, "status 7\n  last words$"):
            _process.call(exec, "import os; os.write(1, b'last words'); os._exit(7)")
        with self.assertRaisesRegex(_process.Crashed, "^ValueError: invalid literal"):
            _process.call(int, "x")

    @unittest.skipUnless(sys.platform == "linux", "reads /proc")
    def test_the_child_ends_with_its_parent(self):
        for number, status in ((signal.SIGTERM, 143), (signal.SIGKILL, -9)):
            with tempfile.TemporaryDirectory() as temporary:
                environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parent), "TMPDIR": temporary}
                command = [sys.executable, "-B", "-c", PARENT]
                with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as parent:
                    child = int(parent.stdout.readline())
                    parent.send_signal(number)
                    self.assertEqual(parent.wait(), status)
                deadline = time.monotonic() + 30
                while is_running(child) and time.monotonic() < deadline:
                    time.sleep(0.01)
                self.assertFalse(is_running(child))


class TurnsTest(unittest.TestCase):
    def test_each_request_goes_first_in_each_build_by_turns(self):
        order = _runtime.turns([workload(2, runs=2)] * 2, warming_up=False)
        self.assertEqual(order, [(0, 0), (1, 0), (1, 1), (0, 1), (1, 0), (0, 0), (0, 1), (1, 1)])

    def test_half_the_processes_load_the_builds_in_reverse_and_in_no_fixed_pattern(self):
        drawn = {tuple(_session.reversals(7)) for _ in range(200)}
        self.assertEqual({(len(each), sum(each)) for each in drawn}, {(7, 3), (7, 4)})
        self.assertGreater(len(drawn), 20)

    def test_builds_with_other_requests_each_get_all_of_theirs(self):
        order = _runtime.turns(
            [workload(1, runs=9, warmup=2), workload(3, runs=9, warmup=1)], warming_up=True
        )
        self.assertEqual([request for side, request in order if side == 0], [0, 0])
        self.assertEqual([request for side, request in order if side == 1], [0, 1, 2])


class StoppingTest(unittest.TestCase):
    def test_a_narrow_failure_is_not_final_before_the_last_look(self):
        def gate_for(low, high):
            return (
                lambda threshold: "fail" if low > threshold else "pass" if high < threshold else "undecided"
            )

        for interval, is_settled in (
            ((-0.005, 0.005), True),
            ((0.2, 0.3), True),
            ((0.0, 0.03), False),
            ((0.021, 0.03), False),
        ):
            self.assertEqual(_stopping.is_settled(gate_for(*interval), 0.02), is_settled, interval)

    def test_builds_that_cannot_be_compared_get_no_more_processes(self):
        self.assertTrue(_stopping.is_settled(lambda _: "unusable", 0.02))

    def test_the_gate_is_the_programs_own(self):
        with mock.patch("etinspect._program", return_value=os.environ["INSPECT"]):
            gate = _stopping.gate_of(Path("testdata/cnn/repeats"), Path("testdata/cnn_slower/repeats"))
            self.assertEqual([gate(0.05), gate(2)], ["fail", "pass"])
            self.assertEqual(_stopping.gate_of(Path("absent"), Path("absent"))(0.05), "unusable")


class SessionTest(unittest.TestCase):
    """The processes are stand-ins that write empty dumps."""

    def record(self, answers, crashes_together=False, available=None):
        """Returns the builds that each process ran, whether they are a pair, and what the recorder said."""
        processes = []

        def call(function, *arguments, **_):
            if function is _runtime.try_calls:
                return Memory(heap_bytes=600, peak_rss_bytes=500)
            jobs, dumps, _ = arguments
            if crashes_together and len(jobs) == 2:
                raise _process.Crashed("the process that ran it ended with status -9")
            processes.append("".join(job.name for job in jobs))
            for dump in dumps:
                dump.touch(exist_ok=False)

        recordings = [
            _session.Recording(name, None, _runtime.Job(name, Path(), {}, workload(1, 1), None, 1, ()))
            for name in "ab"
        ]
        with (
            tempfile.TemporaryDirectory() as staged,
            mock.patch.object(_process, "call", call),
            mock.patch.object(_runtime, "executorch_version", return_value="1.6.0"),
            mock.patch.object(_memory, "available_bytes", return_value=available),
            mock.patch.object(_stopping, "is_settled", side_effect=answers),
            mock.patch("etinspect._terminal.say") as say,
        ):
            for name in "ab":
                Path(staged, name).mkdir()
            described = _session.record(
                recordings, _session.Schedule(_stopping.PAIRED_LOOKS, True), Path(staged)
            )
        self.assertEqual(described["a"].get("pair"), described["b"].get("pair"))
        self.assertEqual(described["a"]["memory"], {"heap_bytes": 600, "peak_rss_bytes": 500})
        return processes, "pair" in described["a"], str(say.call_args_list)

    def test_a_clear_case_stops_at_the_first_look(self):
        processes, is_pair, _ = self.record([True])
        self.assertEqual((len(processes), set(processes), is_pair), (5, {"ab", "ba"}, True))

    def test_an_open_case_stops_at_the_bound(self):
        processes, _, said = self.record([False, False])
        self.assertEqual(len(processes), 20)
        self.assertIn(processes.count("ab"), (9, 10, 11))
        self.assertIn("at most 20", said)

    def test_builds_that_do_not_fit_or_run_together_are_separated(self):
        for trouble in ({"available": 1200}, {"crashes_together": True}):
            processes, is_pair, said = self.record([True], **trouble)
            rounds = [set(processes[at : at + 2]) for at in range(0, len(processes), 2)]
            self.assertEqual((rounds, is_pair), ([{"a", "b"}] * 7, False))
            self.assertIn("processes of its own", said)


class MemoryTest(unittest.TestCase):
    def test_the_meter_counts_what_is_still_allocated(self):
        meter = _memory.Meter()
        kept, dropped = b"x" * 8_000_000, b"y" * 16_000_000
        del dropped
        memory = meter.read()
        if memory is None:
            self.skipTest("needs glibc 2.33")
        self.assertAlmostEqual(memory.heap_bytes, len(kept), delta=100_000)
        self.assertAlmostEqual(memory.peak_rss_bytes, 24_000_000, delta=3_000_000)

    def test_a_containers_limit_counts(self):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            self.assertIsNone(_memory.available_bytes(root))
            (root / "proc").mkdir()
            (root / "proc/meminfo").write_text("MemTotal: 9000 kB\nMemAvailable:    4000 kB\n")
            (root / "sys/fs/cgroup").mkdir(parents=True)
            for limit, expected in (("max\n", 4_096_000), ("1000\n", 1000)):
                (root / "sys/fs/cgroup/memory.max").write_text(limit)
                self.assertEqual(_memory.available_bytes(root), expected)

    def test_a_containers_use_is_subtracted_but_not_its_page_cache(self):
        for place, limit, usage, prefix in (
            ("sys/fs/cgroup", "memory.max", "memory.current", ""),
            ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
        ):
            with self.subTest(limit), tempfile.TemporaryDirectory() as folder:
                root, cgroup = Path(folder), Path(folder, place)
                cgroup.mkdir(parents=True)
                (cgroup / limit).write_text("1000\n")
                (cgroup / usage).write_text("700\n")
                self.assertEqual(_memory.available_bytes(root), 300)
                stat = f"{prefix}active_anon 450\n{prefix}inactive_file 200\n{prefix}active_file 50\n"
                (cgroup / "memory.stat").write_text(stat)
                self.assertEqual(_memory.available_bytes(root), 550)
                (cgroup / usage).write_text("1300\n")
                self.assertEqual(_memory.available_bytes(root), 0)


unittest.main()
