"""The console says what the engine did, and what it would do."""

import datetime
import itertools
import re

from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from console import LEAD, READER, ConsoleTest, player, view
from harness import (SAMPLE, balance, batch, eventually, forge, gift, grant, hand_over, hold, keyed, outcome, purchase,
                     spend, write)
from money import SUPPORT, claim, notice, refund

CATALOG = write(SAMPLE.read_text() + """
[rewards.order]
grants = {}
exclusive = true
[assets.gems_event]
expires = 2026-01-20T00:00:00Z
""")


def cents(amount):
    return {"currency": "USD", "amount": amount, "store": "apple"}


def page_of(result):
    return view("transaction", account=result["account"], id=result["transaction"])


class Truth(ConsoleTest):
    catalog = CATALOG

    def publish(self):
        self.succeed("catalog", "publish", self.catalog, "--now", "2026-01-01T00:00:00Z")

    def effects(self, within):
        return [each.text for each in self.all(f"{within} .effect")]

    def undo(self, result, choice="Refund nothing"):
        """Gives the summary's line for each account, which the outcome must repeat."""
        self.go(page_of(result))
        self.sees(result["transaction"])
        self.click("Refund", ".details")
        self.click(choice, "dialog")
        self.review("why")
        foreseen = self.effects("dialog")
        self.click("Confirm", "dialog")
        eventually(lambda: not self.all("dialog"))
        self.assertEqual(self.effects("#notices"), foreseen)
        return foreseen

    def test_undoing_a_scam_whose_item_has_moved_on(self):
        blade = self.apply(forge("victim"), grant("crook", gold=50))[0]["items"][0]["id"]
        sale, _ = self.apply(keyed("transfer", "victim", moves=[
            {"from": "victim", "to": "crook", "items": [{"id": blade}]},
            {"from": "crook", "to": "victim", "assets": {"gold": 50}}]), hand_over("crook", "fence", blade))
        self.sign_in(LEAD, page_of(sale))
        for choice in ("Refund nothing", "owes what is missing"):
            self.click("Refund", ".details")
            self.click(choice, "dialog")
            self.one("dialog [name=reason]").send_keys("why", Keys.ENTER)
            self.sees("This would be refused: crook doesn't have item", "dialog")
            self.click("Cancel", "dialog")
        self.assertEqual(self.undo(sale, "only what is left"),
                         ["victim: −50 gold", "crook: +50 gold Missing, and nobody owes it: 1 blade."])
        self.sees("made only in part", "#notices")
        self.assertNotIn("done", self.text("#notices"))

    def test_captures_carts_draws_and_other_accounts_batches(self):
        _, held, _ = self.apply(grant("bidder", gold=50, gems_free=100), hold("bidder", {"gold": 50}), forge("ren"))
        captured, _, drawn, cart, others, _ = self.apply(
            keyed("capture", "bidder", of=held["transaction"], to="seller", assets={"gold": 20}),
            spend("seller", gold=5),
            purchase("bidder", "ten_pull"), batch("mira", grant("mira", gold=3), grant("mira", gold=4, potion=1)),
            batch("shard", grant("jun", gold=7), gift("jun", "kai", gold=2)), spend("jun", gold=1))
        self.sign_in(LEAD, page_of(captured))
        self.sees("Gave 20 gold from a hold to seller, and got back 30 gold", "h1")
        self.assertEqual(self.undo(captured, "owes what is missing"),
                         ["bidder: +20 gold", "seller: −15 gold Missing, and now owed: 5 gold."])
        self.assertEqual(self.undo(cart), ["mira: −7 gold −1 potion"])
        self.assertEqual(self.undo(others, "owes what is missing"),
                         ["jun: −4 gold Missing, and now owed: 1 gold.", "kai: −2 gold"])
        line, = self.undo(drawn)
        self.assertEqual({asset: int(change.replace("−", "-"))
                          for change, asset in re.findall(r"([+−]\d+) (\w+)", line)},
                         {asset: -change for asset, change in drawn["changes"].items()})

    def test_a_missing_item_is_never_called_owed(self):
        forged, = self.apply(forge("mira") | {"assets": {"gold": 9}})
        self.apply(hand_over("mira", "jun", forged["items"][0]["id"]), spend("mira", gold=4))
        self.sign_in(LEAD)
        self.assertEqual(self.undo(forged, "owes what is missing"),
                         ["mira: −5 gold Missing, and now owed: 4 gold. Missing, and nobody owes it: 1 blade."])
        self.go(player("mira"))
        self.sees("missing, and owed: 4 gold; missing, and not owed: 1 blade", "[aria-label=History]")

    def test_every_choice_of_grant_freeze_and_reset(self):
        daily = {"op": "reward", "account": "mira", "reward": "daily_login"}
        self.apply(grant("mira", gems_free=500), purchase("mira", "daily_deal"), purchase("mira", "ten_pull"), daily)
        self.sign_in(LEAD, player("mira"))
        self.click("Reset", ".title")
        targets = [each.text for each in Select(self.one("dialog select")).options]
        self.assertEqual({each.split()[1] for each in targets}, {"limit", "last", "pity", "draws", "regeneration"})
        self.click("Cancel", "dialog")
        for target in targets:
            self.click("Reset", ".title")
            Select(self.one("dialog select")).select_by_visible_text(target)
            self.confirm("why")
            name = target.split()[-1]
            self.sees(f"box {name} was refilled" if " box " in target else f"of {name} was reset", ".transaction")
        again = self.apply(daily, purchase("mira", "daily_deal"))
        self.assertEqual([(outcome(each), each["replayed"]) for each in again], [("ok", False)] * 2)

        for button, choice, title in [("Freeze", None, "frozen"), ("Freeze everything", None, "also for grants"),
                                      ("Unfreeze", None, None), ("Freeze", "Also bar", "also for grants")]:
            self.click(button, ".title")
            if choice:
                self.click(choice, "dialog")
            self.confirm("why")
            self.sees(title, "h1") if title else self.stops_seeing("frozen", "h1")
        self.fill_grant("sword", "2")
        self.click("Add another asset", "dialog")
        Select(self.all("dialog [name=asset]")[1]).select_by_value("gold")
        self.all("dialog [name=amount]")[1].send_keys("3")
        self.one("dialog [name=reason]").send_keys("why", Keys.ENTER)
        self.sees("This would be refused: account mira is frozen", "dialog")
        self.click("Force it", "dialog")
        self.review("")
        self.click("Back", "dialog")
        self.confirm("")
        self.assertEqual((self.held("mira", "sword"), self.held("mira")), (2, 3))

    def test_every_choice_of_a_refund(self):
        self.sign_in(LEAD)
        due = {"owes what is missing": " Missing, and now owed: 30 gems_paid.",
               "only what is left": " Missing, and nobody owes it: 30 gems_paid.", "Refund nothing": ""}
        for number, (choice, frees) in enumerate(itertools.product(due, (False, True))):
            name = f"buyer-{number}"
            paid, *_ = self.apply(claim(name, name), *([spend(name, gems=30)] if due[choice] else []))
            self.go(page_of(paid))
            self.sees(paid["transaction"])
            self.click("Refund", ".details")
            self.click(choice, "dialog")
            if frees:
                self.click("Free the receipt", "dialog")
            self.confirm("why")
            self.assertEqual(self.effects("#notices"),
                             [f"{name}: −{70 if due[choice] else 100} gems_paid{due[choice]}"])
            self.click("Dismiss", "#notices")
            self.assertEqual(outcome(self.apply(claim("another", name))[0]), "ok" if frees else "source_taken")

    def test_a_refund_offers_to_restore_only_where_that_does_something(self):
        _, limited, *others = self.apply(
            grant("mira", gems_free=99, gold=99), purchase("mira", "daily_deal"), purchase("mira", "potion"),
            {"op": "reward", "account": "mira", "reward": "match_win", "source": "m-1"},
            {"op": "reward", "account": "mira", "reward": "daily_login"})
        self.sign_in(LEAD)
        for result in [*others, limited]:
            self.go(page_of(result))
            self.sees(result["transaction"])
            self.click("Refund", ".details")
            self.assertEqual(len(self.all("dialog [name=restore]")), result is limited)
        self.click("Let it be bought again", "dialog")
        self.confirm("why")
        self.assertEqual(outcome(self.apply(purchase("mira", "daily_deal"))[0]), "ok")

    def test_every_choice_of_a_chargeback(self):
        self.apply(claim("mira", "apple:1", cents(2997), packs=3))
        self.sign_in(LEAD, "receipt?source=apple:1")
        self.sees("Total paid\n$29.97")
        for hour, (choice, box, typed, effect, state) in enumerate([
                ("Some of the money", "money", "4", "−40", "partly refunded"),
                ("Some of its units", "quantity", "1", "−60", "partly refunded"),
                ("All of it", None, "", "−200", "3 refunded"),
                ("has reversed", None, "", "+300", "chargeback reversed"),
                ("All of it", None, "", "−300", "3 refunded")]):
            self.click("Chargeback", ".title")
            self.click(choice, "dialog")
            if box:
                self.one(f"dialog [name={box}]").send_keys(typed)
            self.page.execute_script("arguments[0].value = arguments[1]", self.one("dialog [name=at]"),
                                     f"2020-01-01T0{hour}:00:00")
            self.confirm("why")
            self.assertEqual(self.effects("#notices"), [f"mira: {effect} gems_paid"])
            eventually(lambda: len(self.all("[aria-label=Trail] .transaction")) == hour + 2)
            self.sees(state, "h1")
        self.assertNotIn("reversed", self.text("h1"))
        self.assertEqual(self.all(".details button"), [])

    def test_a_chargeback_that_a_later_notice_has_overtaken_is_not_called_done(self):
        self.apply(claim("mira", "apple:1"))
        self.sign_in(LEAD, "receipt?source=apple:1")
        self.click("Chargeback", ".title")
        self.review("why")
        self.apply(notice("apple:1", 1, money=0) | {"at": (datetime.datetime.now(datetime.UTC)
                                                           + datetime.timedelta(hours=1)).isoformat()})
        self.click("Confirm", "dialog")
        self.sees("not made: a later notice", "#notices")

    def test_a_receipt_that_was_restored_refused_or_never_claimed(self):
        first, *_ = self.apply(claim("old", "apple:1"), keyed("freeze", "capped", all=True, **SUPPORT),
                               claim("capped", "apple:2"), notice("apple:3", 1),
                               keyed("adjust", "full", changes={"gems_paid": 2**53 - 1}, **SUPPORT),
                               claim("full", "apple:4"))
        self.apply(refund(first, restore=True), claim("new", "apple:1"))
        self.sign_in(READER)
        for source, words in [("apple:1", "Owner\nnew\nEarlier owners\nold"), ("apple:2", "account capped is frozen"),
                              ("apple:3", "refunded by the store before a claim"), ("apple:4", "would pass the cap")]:
            self.find(source)
            self.sees(words)
        self.sees("refused: nobody has had the goods", "h1")

    def test_a_cart_has_its_total_and_its_steps_refunds(self):
        cart, = self.apply(batch("mira", {"op": "reward", "reward": "order", "source": "steam:7"},
                                 *(keyed("grant", "mira", assets={"gems_paid": gems}, payment=cents(price))
                                   for gems, price in [(100, 999), (550, 4999)])))
        self.apply(refund(cart["steps"][1]))
        self.sign_in(READER, "receipt?source=steam:7")
        self.sees("Total paid\n$59.98 (USD) at apple")
        self.sees("Refunded so far\n$9.99 (USD); 100 gems_paid")
        self.sees("partly refunded", "h1")
        self.sees("Was granted 100 gems_paid refunded", "[aria-label=Steps]")
        self.go(page_of(cart))
        self.sees("Transaction of")
        self.sees("Made 3 changes together partly refunded", "h1")
        self.sees("Total paid\n$59.98 (USD) at apple")

    def totals(self, **fields):
        """Each figure beside the chart by its name, once they are known to add up to the tile."""
        self.go("catalog")
        self.sees("Offers")
        self.go(player("mira", **fields))
        self.sees("Now", ".causes")
        eventually(lambda: not self.is_loading())
        words = self.text(".causes").replace("−", "-").replace(",", "").split("\n")
        found = dict(zip(words[::2], map(int, words[1::2])))
        parts = ("At the start", "Came in", "Went out", "Since then")
        self.assertEqual(sum(found.get(name, 0) for name in parts), found["Now"], found)
        return found

    def chart(self):
        points = "return Object.values(Chart.instances).find((each) => each.canvas.isConnected)?.data.datasets[0].data"
        return [(datetime.datetime.fromtimestamp(point["x"] / 1000, datetime.UTC).strftime("%m-%d"), point["y"])
                for point in eventually(lambda: self.page.execute_script(points))][1:-1]

    def test_what_lapsed_while_the_player_was_away_or_on_hold_is_dated_and_adds_up(self):
        *_, held = self.apply_at("2026-01-02T12:00:00Z", grant("mira", coupon=10, gems_event=40),
                                 spend("mira", coupon=1), hold("mira", {"coupon": 3}))
        self.sign_in(READER)
        for comes_back in ([], [grant("mira", gold=1)], [keyed("release", "mira", of=held["transaction"])]):
            self.apply(*comes_back)
            self.assertEqual(self.totals(asset="coupon"),
                             {"At the start": 0, "Came in": 10, "grants": 10, "Went out": -10, "lapsed": -9,
                              "spends": -1, "Now": 0})
            self.assertEqual([self.chart()[each] for each in (1, -1)], [("01-02", 9), ("01-09", 0)])
            self.assertNotIn("coupon", self.text("[aria-label=Balances]"))
            self.assertEqual(self.totals(asset="gems_event")["lapsed"], -40)
            self.assertEqual(self.chart(), [("01-02", 40), ("01-20", 0)])
            self.assertNotIn("lapsed", self.totals(asset="coupon", until="2026-01-05T00:00:00Z"))
            self.assertEqual(self.totals(asset="coupon", since="2026-02-01T00:00:00Z"), {"At the start": 0, "Now": 0})
            self.assertNotIn("Lost", self.text("[aria-label=History]"))
            week = self.totals(asset="coupon", since="2026-01-05T00:00:00Z", until="2026-01-12T00:00:00Z")
            self.assertEqual((week["At the start"], week["lapsed"]), (9, -9))
            self.sees("3 coupon, which had lapsed", "[aria-label=History]")
            self.assertEqual({each.get_attribute("datetime")[:10] for each in self.all(".transaction summary time")},
                             {"2026-01-09"})

    def test_holds_and_debts_add_up_to_the_tile(self):
        _, *holds, paid = self.apply_at("2026-01-02T12:00:00Z", grant("mira", gold=100),
                                        *(hold("mira", {"gold": 20}) for _ in range(3)), claim("mira", "a-1"))
        self.apply(keyed("release", "mira", of=holds[0]["transaction"]),
                   keyed("capture", "mira", of=holds[1]["transaction"], spend=True, assets={"gold": 5}),
                   spend("mira", gems=30), refund(paid, debt=True), grant("mira", gems_paid=50))
        self.sign_in(READER)
        self.assertEqual(self.totals(asset="gold"), {"At the start": 0, "Came in": 100, "grants": 100, "Went out": -5,
                                                     "captured holds": -5, "Now": 95, "of which on hold": 20})
        self.sees("gold\n75\n+ 20 on hold", "[aria-label=Balances]")
        self.sees("Spent 5 gold from a hold, and got back 15 gold")
        early = self.totals(asset="gold", until="2026-02-01T00:00:00Z")
        self.assertEqual((early["At the end"], early["Since then"]), (100, -5))
        self.assertEqual([self.totals(asset="gems")[name] for name in ("debts", "Now")], [-30, 20])
        self.assertEqual(self.totals(asset="stamina")["Now"], self.apply(balance("mira"))[0]["balances"]["stamina"])
