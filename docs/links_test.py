"""Whatever the manual points at exists: files, headings, commands and the error messages that it quotes."""

import os
import re
import subprocess
import unittest
from collections import Counter
from pathlib import Path

from docs_test import PAGES, ROOT

README = ROOT / "README.md"


def prose_of(markdown):
    return re.sub(r"^ *```.*?^ *```", "", markdown, flags=re.M | re.S)


def anchors_in(markdown):
    """The anchors that GitHub gives the headings. A repeated one gets -1, -2 and so on."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.*)", prose_of(markdown), re.M):
        words = re.sub(r"\]\([^)]*\)", "", heading).strip().lower()
        anchor = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def links_in(markdown):
    """The targets of its links and images, but for those on the web."""
    prose = re.sub(r"`[^`\n]*`", "", prose_of(markdown))
    targets = re.findall(r"\]\(([^)\s]+)", prose) + re.findall(r"^\[[^]]+\]: (\S+)", prose, re.M)
    return [target for target in targets if "://" not in target]


def read(path):
    return path.read_text(encoding="utf-8")


def file_of(page, link):
    name = link.partition("#")[0]
    return (page.parent / name).resolve() if name else page


def leads_somewhere(page, link):
    file, anchor = file_of(page, link), link.partition("#")[2]
    return file.exists() and (not anchor or anchor in anchors_in(read(file)))


def product_sources():
    files = (file for folder in ("cli", "lib") for file in (ROOT / folder).rglob("*"))
    return [
        file for file in files if file.suffix in (".cpp", ".h", ".py") and not file.stem.endswith("_test")
    ]


class LinksTest(unittest.TestCase):
    def test_headings_get_githubs_anchors(self):
        page = "# With the `.pte`\n```sh\n# a comment\n```\n## 1. A [b](c.md), d_e?\n## With the pte\n"
        self.assertEqual(list(anchors_in(page)), ["with-the-pte", "1-a-b-d_e", "with-the-pte-1"])

    def test_links_are_found_outside_code(self):
        page = "[`a`](a.md#b) `f[0](x)` ![c](c.png) [d](https://d.org) [two\nlines](#e)\n\n[f]: f.md\n"
        self.assertEqual(links_in(page), ["a.md#b", "c.png", "#e", "f.md"])

    def test_a_missing_file_or_heading_is_noticed(self):
        links = ("#limits", "#no-such-heading", "docs/absent.md", "docs/glossary.md#limits")
        self.assertEqual([link for link in links if leads_somewhere(README, link)], ["#limits"])

    def test_every_link_leads_to_a_file_and_a_heading(self):
        links = [
            (page, link) for page in [*PAGES, ROOT / "testdata/README.md"] for link in links_in(read(page))
        ]
        self.assertEqual(
            [f"{page.name}: {link}" for page, link in links if not leads_somewhere(page, link)], []
        )

    def test_pages_that_the_code_names_exist(self):
        named = {page for file in product_sources() for page in re.findall(r"docs/[\w/-]+\.md", read(file))}
        self.assertTrue(named)
        self.assertEqual([page for page in named if not (ROOT / page).exists()], [])

    def test_the_readme_lists_every_page(self):
        listed = {file_of(README, link) for link in links_in(read(README))}
        self.assertEqual([page.name for page in PAGES if page != README and page.resolve() not in listed], [])

    def test_the_readme_lists_every_command(self):
        usage = subprocess.check_output([Path(os.environ["INSPECT"]), "--help"], encoding="utf-8")
        commands = re.findall(r"^  (\w+)  ", usage.partition("Commands:\n")[2].partition("\n\n")[0], re.M)
        self.assertIn("diff", commands)
        self.assertEqual([each for each in commands if f"`inspect {each}`" not in read(README)], [])

    def test_quoted_error_messages_are_the_programs(self):
        # A long message is several string literals in a row.
        code = re.sub(r'"\s+f?"', "", "\n".join(map(read, product_sources())))
        cells = re.findall(r"^\| (`.*?) \|", read(ROOT / "docs/questions.md"), re.M)
        messages = [message for cell in cells for message in re.findall(r"`(.*?)`", cell)]
        self.assertTrue(messages)
        self.assertEqual([message for message in messages if message not in code], [])


if __name__ == "__main__":
    unittest.main()
