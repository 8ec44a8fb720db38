"""Follows the pages on moving accounts as their reader would: each sh block in one bash."""

import json
import re

from harness import ROOT, parse_lines, write
from pages import PageTest


class Pages(PageTest):
    def test_a_wallet_in_plain_tables_is_brought_in(self):
        self.follow("docs/guides/live-game.md")
        first, second = parse_lines(self.succeed("export", "1001", "1002"))
        self.assertEqual((first["pity"], json.loads(first["items"][0]["data"]), first["balances"]["pass"]),
                         ({"limited": 50}, {"name": "Dawn", "level": 7}, 1))
        self.assertNotIn("claims", second)
        self.succeed("audit")

    def test_a_guest_is_linked(self):
        self.follow("docs/guides/merging.md")
        self.succeed("audit")

    def test_two_worlds_are_merged(self):
        self.follow("docs/operations/worlds.md")
        worlds = self.url + "_east", self.url + "_west"
        for self.url in worlds:
            self.succeed("audit")

    def test_the_references_line_is_imported(self):
        line = re.search(r"```json\n(.*?)```", (ROOT / "docs/reference/account-file.md").read_text(), re.S)[1]
        self.succeed("import", write(line.replace("\n ", "")))
        state, = parse_lines(self.succeed("export", "1001"))
        self.assertEqual((state["pity"], state["lots"][0]["money"], state["expiring"]["coupon"][0]["amount"]),
                         ({"limited": 50}, 700, 2))
