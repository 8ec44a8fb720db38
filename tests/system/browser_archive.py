"""The console says where a history ends, and why."""

from archives import EVERYTHING
from console import LEAD, ConsoleTest, player, view
from harness import TAKE_EVENTS, batch, forge, grant, scratch, spend
from money import claim

NOTE = "have been archived, to keep the database small"


class Archived(ConsoleTest):
    def archive(self, before):
        self.succeed(*TAKE_EVENTS)
        self.succeed("archive", "--before", before, "--to", scratch(), "--yes")

    def test_each_page_says_where_it_ends(self):
        given, made, cart = self.apply(grant("mira", gold=500), forge("mira"),
                                       batch("mira", claim("mira", "a-1"), spend("mira", gold=1)))
        self.archive(EVERYTHING)
        self.sign_in(LEAD)
        self.find("mira")
        self.sees(NOTE, "[aria-label=History]")
        self.sees("Nothing has happened since the archive", "[aria-label=History]")
        self.go(view("transaction", account="mira", id=given["transaction"]))
        self.sees(NOTE)
        self.go(view("item", id=made["items"][0]["id"]))
        self.sees("Its steps from before", "[aria-label=Trail]")
        self.go(view("receipt", source="a-1"))
        self.sees("gem_pack", "[aria-label=Trail]")
        self.sees("Some of the purchase's steps from before")
        self.assertIn("Chargeback", self.buttons())
        self.go(view("transaction", account="mira", id=cart["transaction"]))
        self.sees("Made 2 changes together", "h1")
        self.sees("Some of its steps from before")

    def test_the_chart_starts_from_what_the_player_had_at_the_archive(self):
        self.apply_at("2025-01-01T00:00:00Z", grant("mira", gold=500))
        self.apply_at("2025-03-01T00:00:00Z", spend("mira", gold=30))
        self.archive("2025-02-01T00:00:00Z")
        self.sign_in(LEAD, player("mira", chart="gold", until="2025-02-10T00:00:00Z"))
        self.sees("At the start\n500", "[aria-label='Over time']")
        self.go(player("mira", chart="gold", until="2025-01-10T00:00:00Z"))
        self.sees("This period has been archived", "[aria-label='Over time']")
