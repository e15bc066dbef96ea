"""What scripts and stored budgets got from each release, they still get. Fields may only be added."""

import gzip
import json
import math
import os
import subprocess
import unittest
from pathlib import Path

# Sentences for people may be reworded.
PROSE = {"message", "reason"}


def inspect(*arguments):
    return subprocess.run([os.environ["INSPECT"], *arguments], cwd="testdata", capture_output=True, text=True)


class ReleasedTest(unittest.TestCase):
    def assert_keeps(self, new, old, place):
        if isinstance(old, dict):
            for key, value in old.items():
                self.assertIn(key, new, place)
                if key not in PROSE:
                    self.assert_keeps(new[key], value, f"{place}.{key}")
        elif isinstance(old, list):
            self.assertEqual(len(new), len(old), place)
            for index, value in enumerate(old):
                self.assert_keeps(new[index], value, f"{place}[{index}]")
        elif isinstance(old, float):
            self.assertTrue(math.isclose(new, old, rel_tol=1e-9, abs_tol=1e-15), f"{place}: {new}, not {old}")
        elif old is not None:
            self.assertEqual(new, old, place)

    def test_every_released_answer_is_kept(self):
        releases = sorted(Path("testdata/released").glob("*.ndjson.gz"))
        answers = [
            json.loads(line) for path in releases for line in gzip.decompress(path.read_bytes()).splitlines()
        ]
        commands = {answer["json"]["report"] for answer in answers if answer["json"]["rows"]}
        self.assertGreaterEqual(len(commands), 10)
        for answer in answers:
            with self.subTest(" ".join(answer["arguments"])):
                done = inspect(*answer["arguments"], "--json")
                self.assertEqual(done.returncode, answer["status"], done.stderr)
                self.assert_keeps(json.loads(done.stdout), answer["json"], "")
                if answer["json"]["rows"]:
                    header = inspect(*answer["arguments"], "--format", "csv").stdout.splitlines()[0]
                    # Tags come after all the fields, so a new field goes before them.
                    fields = answer["csv_header"].split(",")
                    fields = fields[: len(fields) - answer["arguments"].count("--tag")]
                    self.assertEqual(header.split(",")[: len(fields)], fields)


unittest.main()
