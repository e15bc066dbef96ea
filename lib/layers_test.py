"""Data flows one way: each stage of lib/ includes only the stages before it."""

import re
import unittest
from collections import Counter
from pathlib import Path

CHAIN = ["base", "model", "ops", "load", "backends", "link", "program", "time"]
ANALYSES = ["gate", "numerics", "compile", "advice"]

# A folder, or a single header, that each stage may include beside its own.
ALLOWED = {
    **{stage: CHAIN[:position] for position, stage in enumerate(CHAIN)},
    **dict.fromkeys(ANALYSES, CHAIN),
    "table": ["base"],
    "report": [*CHAIN, *ANALYSES, "table"],
    "format": ["base", "model", "table", "report/report.h"],
}
# These are no part of the library, and use all of it.
TOOLS = {"bench", "fuzz", "testing"}


def includes_of(path):
    return re.findall(r'^#include "(\w+/.*)"', path.read_text(encoding="utf-8"), re.M)


class LayersTest(unittest.TestCase):
    def test_every_folder_has_a_place(self):
        self.assertEqual({path.name for path in Path("lib").iterdir() if path.is_dir()} - TOOLS, set(ALLOWED))

    def test_no_stage_includes_a_later_one(self):
        for stage, allowed in ALLOWED.items():
            sources = [path for path in Path("lib", stage).rglob("*") if path.suffix in (".h", ".cpp")]
            self.assertTrue(sources)
            strays = [
                f"{path}: {header}"
                for path in sources
                for header in includes_of(path)
                if not path.stem.endswith("_test") and not {header, header.split("/")[0]} & {stage, *allowed}
            ]
            self.assertEqual(strays, [])

    def test_no_folder_is_too_large_to_take_in(self):
        files = [path for top in ("lib", "cli") for path in Path(top).rglob("*.*")]
        sources = [path for path in files if not path.stem.endswith("_test") and path.suffix != ".pyc"]
        sizes = Counter(path.parent for path in sources)
        self.assertEqual({folder: size for folder, size in sizes.items() if size > 30}, {})

    def test_formats_reach_no_analysis_through_the_report(self):
        reached = {header.split("/")[0] for header in includes_of(Path("lib/report/report.h"))}
        self.assertLessEqual(reached, set(ALLOWED["format"]))


unittest.main()
