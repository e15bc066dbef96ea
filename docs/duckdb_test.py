"""The pages that use DuckDB, apart from the others so that its absence shows as a skipped test."""

import shutil
import sys
import unittest

from docs_test import PAGES, ShellTest, commands_in, needs_duckdb


class DuckDbTest(ShellTest):
    def test_queries_print_what_the_docs_show(self):
        pages = [list(commands_in(page)) for page in PAGES]
        self.check([each for commands in pages if any(map(needs_duckdb, commands)) for each in commands])


if not shutil.which("duckdb"):
    print("skipped: duckdb is not installed")
    sys.exit(77)
unittest.main()
