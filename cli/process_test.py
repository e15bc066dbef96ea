"""What only the real process shows: terminals, pipes and a full disk."""

import os
import pty
import re
import shutil
import subprocess
import tempfile
import unittest

INSPECT = os.environ["INSPECT"]
DUMP = "testdata/mlp/run.etdp"


def on_terminal(arguments, feed=lambda process, terminal: None, **variables):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [INSPECT, *arguments],
        stdin=subprocess.PIPE,
        stdout=theirs,
        stderr=theirs,
        env={"TERM": "xterm", **variables},
    ) as process:
        os.close(theirs)
        screen = feed(process, ours) or b""
        try:
            while piece := os.read(ours, 4096):
                screen += piece
        except OSError:
            pass  # How Linux says that the other end has closed.
    os.close(ours)
    return screen.decode()


class ProcessTest(unittest.TestCase):
    def test_colour_is_only_for_a_terminal(self):
        self.assertIn("\x1b[1m", on_terminal([DUMP]))
        self.assertNotIn("\x1b", on_terminal([DUMP], NO_COLOR="1"))
        self.assertNotIn(b"\x1b", subprocess.check_output([INSPECT, DUMP]))

    def test_the_environment_can_force_colour(self):
        def is_coloured(*arguments, **variables):
            return b"\x1b" in subprocess.check_output([INSPECT, DUMP, *arguments], env=variables)

        self.assertTrue(is_coloured(FORCE_COLOR="1"))
        self.assertTrue(is_coloured(CLICOLOR_FORCE="1"))
        self.assertTrue(is_coloured("--color", "always", NO_COLOR="1"))
        self.assertFalse(is_coloured(FORCE_COLOR="0"))
        self.assertFalse(is_coloured(FORCE_COLOR="1", NO_COLOR="1"))
        self.assertFalse(is_coloured("--json", FORCE_COLOR="1"))

    def test_bash_completes_commands_options_and_values(self):
        def completed(*words):
            script = """etinspect() { "$INSPECT" "$@"; }; . cli/package/completions/inspect.bash
                COMP_WORDS=(inspect "$@"); COMP_CWORD=$#; _etinspect; echo "${COMPREPLY[*]}" """
            return subprocess.check_output(["bash", "-c", script, "bash", *words], text=True).strip()

        self.assertEqual(completed("adv"), "advise")
        self.assertEqual(completed("diff", "--fail-a"), "--fail-above")
        self.assertEqual(completed("--format", "mark"), "markdown")

    def test_slow_work_shows_progress_and_erases_it(self):
        def feed_once_progress_shows(process, terminal):
            shown = os.read(terminal, 4096)
            with open(DUMP, "rb") as dump, process.stdin:
                process.stdin.write(dump.read())
            return shown

        screen = on_terminal(["-"], feed_once_progress_shows, NO_COLOR="1")
        self.assertTrue(re.search(r"inspect: reading.*\r\x1b\[Kinference", screen, re.S), screen)

    def test_a_closed_pipe_ends_it_quietly(self):
        done = subprocess.run(
            f'trap "" PIPE; "{INSPECT}" testdata/deep_transformer/run.etdp.gz --json | head -c 1',
            shell=True,
            capture_output=True,
        )
        self.assertEqual((done.stdout, done.stderr), (b"{", b""))

    def test_the_other_side_of_a_comparison_may_be_a_pipe(self):
        ours = "cnn/debug.etdp --etrecord cnn/model.etrecord --debug-buffer cnn/debug.bin --atol 1e-4"
        theirs = "--against-etrecord cnn_xnnpack/model.etrecord --against-debug-buffer cnn_xnnpack/debug.bin"
        for against in ("<(cat cnn/eager.npz)", f"<(cat cnn_xnnpack/debug.etdp) {theirs}"):
            command = f'"{INSPECT}" compare {ours} --against {against}'
            subprocess.run(["bash", "-c", command], cwd="testdata", check=True, stdout=subprocess.DEVNULL)

    def test_a_closed_pipe_leaves_whole_files(self):
        with tempfile.TemporaryDirectory() as folder:
            big = "testdata/deep_transformer/run.etdp.gz"
            subprocess.run(f'"{INSPECT}" diff {big} {big} --json --junit {folder}/a.xml | true', shell=True)
            self.assertEqual(os.listdir(folder), ["a.xml"])

    def test_a_file_that_shrinks_while_it_is_read_is_named(self):
        with tempfile.TemporaryDirectory() as folder, open(DUMP, "rb") as source:
            dump, path = source.read(), os.path.join(folder, "shrinks.etdp")
            with open(path, "wb") as copy:
                copy.write(dump)
            with subprocess.Popen(
                [INSPECT, path, "-"], stdin=subprocess.PIPE, stderr=subprocess.PIPE
            ) as process:
                # More than a pipe holds, so the write returns only after the first file has been mapped.
                process.stdin.write(dump + bytes(1 << 21))
                os.truncate(path, 0)
                message = process.communicate()[1]
        self.assertEqual(process.returncode, 2)
        self.assertIn(b"shrinks.etdp: shrank", message)

    def test_endless_input_is_refused_at_the_limit(self):
        with open("/dev/zero", "rb") as endless:
            done = subprocess.run([INSPECT, "-"], stdin=endless, capture_output=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"standard input: is longer than the limit of 1024 MiB", done.stderr)

    def test_a_dangling_link_is_an_error_only_in_place_of_an_input(self):
        with tempfile.TemporaryDirectory() as folder:
            os.symlink(os.path.abspath(DUMP), os.path.join(folder, "1.etdp"))
            for name, status in (("latest.png", 0), ("2.etdp", 2)):
                os.symlink("nowhere", os.path.join(folder, name))
                done = subprocess.run([INSPECT, folder], capture_output=True)
                self.assertEqual(done.returncode, status)
        self.assertIn(b"2.etdp: no such file", done.stderr)

    def test_record_hands_over_to_the_recorder(self):
        def install_recorder(folder, status):
            path = os.path.join(folder, "etinspect-record")
            with open(path, "w") as script:
                script.write(f"#!/bin/sh\nprintf '[%s]' \"$@\"\nexit {status}\n")
            os.chmod(path, 0o755)

        with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as on_path:
            program = shutil.copy(INSPECT, home)

            def inspect(*arguments):
                done = subprocess.run(
                    [program, *arguments], capture_output=True, text=True, env={"PATH": on_path}
                )
                return done.returncode, done.stdout + done.stderr

            status, message = inspect("record", "model.pte")
            self.assertEqual(status, 2)
            self.assertIn("pip install etinspect", message)
            install_recorder(on_path, 130)
            self.assertEqual(
                inspect("record", "a b.pte", "-o", "$x", "--help"), (130, "[a b.pte][-o][$x][--help]")
            )
            install_recorder(home, 0)
            self.assertEqual(inspect("help", "record"), (0, "[--help]"))

    @unittest.skipUnless(os.path.exists("/dev/full"), "macOS has no /dev/full")
    def test_a_full_disk_is_status_2(self):
        for form in ("table", "json", "trace"):
            with open("/dev/full", "wb") as full:
                done = subprocess.run([INSPECT, DUMP, "--format", form], stdout=full, stderr=subprocess.PIPE)
            self.assertEqual(done.returncode, 2)
            self.assertIn(b"disk full", done.stderr)


unittest.main()
