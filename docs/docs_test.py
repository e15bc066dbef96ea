"""Every `console` block in the README and the docs runs as written, and prints what it shows.

In such a block, a line that starts with `$ ` is a command and the lines after it are its output. A line of
`...` stands for any lines, and a command without output lines need only succeed.
"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path.cwd()
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def commands_in(page):
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        yield from re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M)


def needs_duckdb(command_and_output):
    return command_and_output[0].startswith("duckdb")


def pattern_of(shown):
    return "".join(r"(?:.*\n)*" if line == "...\n" else re.escape(line) for line in shown.splitlines(True))


class ShellTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        for name in ("testdata", "docs"):
            (self.folder / name).symlink_to(ROOT / name)

    def shell(self, command):
        path = f"{Path(os.environ['INSPECT']).parent}:{os.environ['PATH']}"
        return subprocess.run(
            ["bash", "-o", "pipefail", "-c", command.replace("./dev run", "inspect")],
            cwd=self.folder,
            env={"PATH": path, "COLUMNS": "80"},
            capture_output=True,
            encoding="utf-8",
        )

    def check(self, commands):
        self.assertTrue(commands)
        for command, shown in commands:
            with self.subTest(command=command):
                done = self.shell(command)
                self.assertIn(done.returncode, (0, 1, 3) if shown else (0,), done.stderr)
                self.assertTrue(not shown or re.fullmatch(pattern_of(shown), done.stdout), done.stdout)


class DocsTest(ShellTest):
    def test_commands_print_what_the_docs_show(self):
        self.check([each for page in PAGES for each in commands_in(page) if not needs_duckdb(each)])

    def test_the_ci_script_passes_noise_and_fails_a_regression(self):
        self.assertIn((ROOT / "docs/gate.sh").read_text(), (ROOT / "docs/reference/diff.md").read_text())
        for side, case, numbers in (
            ("base", "cnn", "0[13579]"),
            ("same", "cnn", "?[02468]"),
            ("slow", "cnn_slower", "*"),
        ):
            files = f"testdata/{case}/repeats/{numbers}.etdp testdata/{case}/model.etrecord"
            self.shell(f"mkdir {side} && cp {files} {side}").check_returncode()
        self.assertEqual(self.shell("docs/gate.sh base same").returncode, 0)
        self.assertEqual(self.shell("docs/gate.sh base slow").returncode, 1)
        self.assertIn("blocks.1.conv", (self.folder / "latency.md").read_text())
        self.assertIn("<failure", (self.folder / "latency.xml").read_text())
        self.assertEqual(self.shell("docs/gate.sh base absent").returncode, 2)
        self.assertEqual(self.shell("docs/gate.sh base base").returncode, 2)


if __name__ == "__main__":
    unittest.main()
