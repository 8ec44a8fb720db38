"""Merging a player, and downloading a player's data."""

import json

from console import LEAD, MIRA, READS, TOKENS, ConsoleTest, player, view
from gateway import token_entry
from harness import eventually, grant, keyed, purchase, scratch
from money import claim

MOVER = "mover-secret-of-a-length"


class Moves(ConsoleTest):
    def setUp(self):
        super().setUp()
        self.tokens.write_text(TOKENS + token_entry("mover", MOVER, READS + ["merge", "export", "refund"]))
        eventually(lambda: "has 4 tokens" in self.gateway.log())

    def test_a_merge_is_previewed_and_the_closed_page_leads_on(self):
        _, bought, *_ = self.apply(grant("guest", gold=75, hero_a=1), purchase("guest", "potion"),
                                   grant(MIRA, hero_a=1))
        self.sign_in(MOVER, player("guest"))
        self.click("Merge", ".title")
        self.one("dialog [name=into]").send_keys("typo")
        self.one("dialog [name=reason]").send_keys("a link\n")
        self.sees("has never had anything", "dialog")
        self.one("dialog [name=into]").clear()
        self.one("dialog [name=into]").send_keys(MIRA)
        self.review("")
        self.sees("Converted, as past a cap: 1 hero_a", "dialog")
        self.sees("+25 shard", "dialog")
        self.assertEqual(self.held(MIRA), 0)
        self.click("Confirm", "dialog")
        self.sees("This account is closed")
        self.assertEqual(self.buttons(), ["Download data"])
        self.click(MIRA, "[role=status]")
        self.sees("Took in the account guest", "[aria-label=History]")

        self.go(view("transaction", account="guest", id=bought["transaction"]))
        self.click("Refund")
        self.confirm()
        self.assertEqual(self.held(MIRA), 75)
        self.go(player("guest"))
        self.sees("refunded", "[aria-label=History]")

    def test_each_needs_its_own_right(self):
        self.apply(grant("mira", gold=5) | {"reason": "a gift"}, claim("guest", "r"),
                   keyed("merge", "guest", into="mira"))
        folder = scratch()
        self.page.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})
        self.sign_in(MOVER, player("mira"))
        self.click("Download data", ".title")
        data = json.loads(eventually(lambda: (folder / "mira.json").exists() and (folder / "mira.json").read_text()))
        self.assertEqual(data, json.loads(self.succeed("export", "mira", "--history")))
        self.assertEqual(data["receipts"][0]["source"], "r")
        self.assertEqual({each["account"] for each in data["history"]}, {"guest", "mira"})

        self.click("Sign out", "header")
        self.sign_in(LEAD, player("mira"))
        self.sees("Grant", ".title")
        self.assertEqual({"Merge", "Download data"} & set(self.buttons()), set())
        as_lead = {"Authorization": f"Bearer {LEAD}"}
        self.assertEqual(self.call("GET", "/console/export?account=mira", **as_lead)[0], 403)
        self.assertEqual(self.post("merge", {"into": "b"}, **as_lead)[0], 403)
