"""The console shows boxes, bags, rentals and initial amounts."""

import datetime

from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from console import LEAD, MARKUP, MIRA, READER, ConsoleTest, player, view
from gateway import TOKEN
from harness import SAMPLE, batch, eventually, gift, grant, hold, keyed, outcome, purchase, write

SEASON = SAMPLE.read_text() + """
[assets.medal]
initial = 70
[assets.tank]
[assets.fuel]
max = 25
regen = { every = "1h", amount = 1, up_to = 20, plus = "tank" }
[offers.fly]
price = { fuel = 20 }
grants = { dust = 1 }
[rewards.new_week]
every = "week"
refills = ["lucky_box"]
[tables.stars.entries]
three = { weight = 90, grants = { dust = 1 } }
four = { weight = 9, grants = { dust = 2 } }
five = { weight = 1, grants = { dust = 3 } }
[[tables.stars.pity]]
entry = "four"
hard = 10
also = ["five"]
"""
BAGS, BOXES, HISTORY, ITEMS = (f"[aria-label={name}]" for name in ("Bags", "Boxes", "History", "Items"))


def draw(account, quantity):
    return keyed("purchase", account, offer="lucky_draw", quantity=quantity)


def moment(text):
    return datetime.datetime.fromisoformat(text)


class Season(ConsoleTest):
    catalog = write(SEASON)

    def publish(self):
        self.succeed("catalog", "publish", self.catalog, "--now", "2026-01-01T00:00:00Z")

    def times(self, within):
        return [moment(each.get_attribute("datetime")) for each in self.all(f"{within} time")]

    def ask_about(self, offer, words):
        Select(self.one("[name=offer]")).select_by_value(offer)
        self.sees(words, ".answer")

    def test_a_box_runs_out_and_is_refilled(self):
        results = self.apply(grant(MIRA, gems_free=500, satchel_slot=9), draw(MIRA, 5), draw(MIRA, 2))
        self.assertEqual(outcome(results[-1]), "box_empty")
        self.sign_in(LEAD, player(MIRA))
        self.sees("1 of 6 left", BOXES)
        drawn = [each["entries"][0] for each in results[1]["draws"]]
        for entry, count in {"steed": 1, "elixirs": 2, "dust": 3}.items():
            self.sees(f"{entry}\n{count - drawn.count(entry)} of {count}", BOXES)
        self.sees("refused: the box lucky_box has 1 prize left, too few for 2 draws", HISTORY)
        self.click("Bought lucky_draw × 5", HISTORY)
        self.sees("Came\tGave\n", HISTORY)

        self.apply(draw(MIRA, 1))
        self.page.refresh()
        self.sees("lucky_box empty", BOXES)
        self.ask_about("lucky_draw", "The box lucky_box is empty.")
        self.ask_about("lucky_refill", "It refills the box lucky_box.")
        self.sees("refills the box lucky_box", "[aria-label=Limits]")
        self.click("Reset", BOXES)
        self.confirm()
        self.sees("6 of 6 left", BOXES)
        self.sees("The box lucky_box was refilled", HISTORY)

    def test_a_refill_is_refunded_by_force_and_is_certain_only_under_its_catalog(self):
        _, *bought, _ = self.apply(grant("mira", gems_free=10), purchase("mira", "lucky_refill"),
                                   batch("mira", grant("mira", gold=1), purchase("mira", "lucky_refill")),
                                   {"op": "reward", "account": "mira", "reward": "new_week"})
        self.sign_in(LEAD, player("mira"))
        self.sees("Claimed new_week, which refilled the box lucky_box", HISTORY)
        self.sees("Bought lucky_refill for 5 gems_free, which refilled the box lucky_box", HISTORY)
        for each in bought:
            self.go(view("transaction", account="mira", id=each["transaction"]))
            self.sees(each["transaction"], "[aria-label=Details]")
            self.click("Refund", "[aria-label=Details]")
            self.confirm()
            self.sees("refunded", "h1")
        self.assertEqual(self.held("mira", "gems_free"), 10)
        self.succeed("catalog", "publish", write(SEASON + "[assets.another]\n"))
        eventually(lambda: "another" in self.call("GET", "/v1/catalog")[1]["assets"])
        self.go(player("mira"))
        self.sees("Claimed new_week (today it refills the box lucky_box)", HISTORY)

    def test_a_bag_fills_and_only_force_overfills_it(self):
        self.apply(grant(MIRA, satchel_slot=1, elixir=300, gems_free=10), grant("jun", elixir=99),
                   batch("jun", grant("jun", gold=1), gift("jun", MIRA, elixir=99)))
        self.sign_in(LEAD, player("jun"))
        self.sees(f"refused: step 1: {MIRA}'s bag satchel has 4 of 4 slots in use, and this needs 1 more", HISTORY)
        self.go(player(MIRA))
        self.sees("satchel full\n4 of 4 slots", BAGS)
        self.sees("3 + 1 from satchel_slot", BAGS)
        self.ask_about("lucky_draw", "The bag satchel has 4 of 4 slots in use")
        self.fill_grant("steed", "2")
        self.one("dialog [name=lasts]").send_keys("ever")
        self.one("dialog [name=reason]").send_keys("why", Keys.ENTER)
        self.sees("This would be refused: the bag satchel has 4 of 4 slots in use, and this needs 2 more", "dialog")
        self.click("Force it", "dialog")
        self.confirm("")
        self.sees("satchel 2 over\n6 of 4 slots", BAGS)
        self.sees("steed", ITEMS)
        self.assertEqual(self.times(ITEMS), [])

    def test_a_granted_item_may_have_its_own_time(self):
        self.sign_in(LEAD, player("mira"))
        self.fill_grant("gold", "5")
        self.assertNotIn("How long", self.text("dialog"))
        self.click("Add another asset", "dialog")
        Select(self.all("dialog [name=asset]")[1]).select_by_value("steed")
        self.all("dialog [name=amount]")[1].send_keys("2")
        self.one("dialog [name=lasts]").send_keys("36")
        self.one("dialog [name=reason]").send_keys(MARKUP, Keys.ENTER)
        self.sees("as 12h, 7d or ever", "dialog [role=alert]")
        self.one("dialog [name=lasts]").send_keys("h")
        self.confirm("")
        self.sees("Was granted 5 gold, 2 steed", HISTORY)
        self.sees("rented until", ITEMS)
        until = self.times(".transaction")[0] + datetime.timedelta(hours=36)
        self.assertEqual(self.times(ITEMS), [until] * 2)

        item = self.one(f"{ITEMS} .line a").text
        self.apply(hold("mira", {}, items=[{"id": item}], to="jun", lasts="30d"))
        self.page.refresh()
        self.sees("steed (rented until", "[aria-label=Holds]")
        self.find(item)
        self.sees("On hold\nfor jun · until")
        self.assertEqual(self.times("[aria-label=Details]"), [until] * 2)

    def test_a_rental_lapses_at_its_own_time_and_adds_up(self):
        start = "2026-01-02T12:00:00Z"
        kept, mailed, spent = (each["id"] for each in self.apply_at(start, grant("mira", steed=3))[0]["items"])
        self.apply_at(start, hold("mira", {}, items=[{"id": mailed}]), keyed("spend", "mira", items=[{"id": spent}]))
        self.sign_in(READER)
        for comes_back in ([], [grant("mira", gold=1)]):
            self.apply(*comes_back)
            self.go(player("mira", asset="steed", until="2026-01-12T00:00:00Z"))
            self.sees("Lost 2 steed, whose rental had ended", HISTORY)
            self.assertEqual(self.times(".transaction")[0], moment("2026-01-09T12:00:00Z"))
            self.sees("lapsed\n−2\nspends\n−1\nNow\n0", ".causes")
            for item, fate in [(kept, "lapsed"), (mailed, "lapsed"), (spent, "destroyed")]:
                self.go(view("item", id=item))
                self.sees(item, ".kind")
                self.assertEqual(self.text("h1"), f"steed {fate}")

    def test_initial_amounts_and_a_tank(self):
        self.apply(grant("mira", tank=9), purchase("mira", "fly"))
        self.sign_in(TOKEN, player("mira", ops="initial", chart="medal"))
        self.sees("Started with 70 medal", HISTORY)
        self.assertEqual(Select(self.one("[name=ops]")).first_selected_option.text, "Initial amounts")
        self.sees("initial amount\n+70", ".causes")
        self.sees("0 / 25\n20 + 5 from tank", "[aria-label=Balances]")
        rises, full = self.times(".tile")
        self.assertEqual(full - rises, datetime.timedelta(hours=24))
        self.click("Merge", ".title")
        self.one("dialog [name=into]").send_keys("jun")
        self.click("is new", "dialog")
        self.one("dialog [name=operator]").send_keys("ana")
        self.review()
        self.sees("Discarded, as an initial amount or past a cap: 70 medal", "dialog")
        self.go(view("economy", asset="medal"))
        self.sees("initial\t70", "[aria-label='By cause']")

    def test_the_catalog_has_their_terms(self):
        self.sign_in(READER, "catalog")
        for words in ["lucky_box, a box of 6 prizes for each player", "elixirs\t50 elixir\t2\t33.3333%",
                      "certain at draw 10; the count also starts again when five comes",
                      "a refill of the box lucky_box", "goods past a cap are converted",
                      "satchel\t3, and 1 more for each satchel_slot\telixir, steed", "99 share a slot",
                      "each player starts with 70", "a rental that lasts 7d", "up to 20, and 1 more for each tank"]:
            self.sees(words)
        self.one("[name=name]").send_keys("elixir")
        self.stops_seeing("ten_pull")
        self.sees("satchel", BAGS)
