"""The pages as a whole: their links, and the index."""

import re
import unittest

from harness import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("clients/*/README.md"), *(ROOT / "docs").rglob("*.md")]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def links_in(page):
    """Yields the file and the anchor of each link within the project."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Docs(unittest.TestCase):
    def test_each_link_leads_somewhere(self):
        broken = [(page.name, target.name, anchor) for page in PAGES for target, anchor in links_in(page)
                  if not target.exists() or (anchor and anchor not in anchors_in(target))]
        self.assertEqual(broken, [])

    def test_each_path_that_a_page_names_exists(self):
        folders = "|".join(path.name for path in ROOT.iterdir() if path.is_dir() and path.name[0] != ".")
        named = {path for page in PAGES for path in re.findall(rf"`((?:{folders})/[\w/.-]*)`", prose_of(page))}
        self.assertIn("scripts/test", named)
        self.assertEqual([path for path in named if not path.startswith("build/") and not (ROOT / path).exists()], [])

    def test_the_index_lists_every_page(self):
        index = ROOT / "docs/README.md"
        listed = {index, *(target for target, _ in links_in(index))}
        self.assertEqual(set((ROOT / "docs").rglob("*.md")) - listed, set())
