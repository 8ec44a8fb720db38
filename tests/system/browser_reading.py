"""The console stays easy to read for a player who has a great deal."""

import datetime

from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from console import LEAD, READER, ConsoleTest, player, view
from harness import SAMPLE, eventually, forge, grant, hold, keyed, purchase, write
from money import claim

ASSETS = [f"stuff_{number:03}" for number in range(500)]
LARGE = write(SAMPLE.read_text() + "".join(f"[assets.{name}]\n" for name in ASSETS) + "".join(
    f'[offers.lot_{number:04}]\nprice = {{ gold = 1 }}\ngrants = {{ dust = 1 }}\nlimit = {{ count = 1, per = "day" }}\n'
    for number in range(4000)) + """
[offers.zenith]
price = { gold = 1 }
grants = { dust = 1 }
stock = 1
[offers.vip]
price = { gold = 1 }
grants = { dust = 1 }
requires = { pass = 1 }
""")


class Reading(ConsoleTest):
    catalog = LARGE

    def search(self, within, words):
        box = eventually(lambda: [each for each in self.all(f"{within} [type=search]") if each.is_displayed()])[0]
        box.send_keys(Keys.CONTROL, "a")
        box.send_keys(words)

    def test_many_assets_leave_the_history_in_sight(self):
        self.apply(claim("mira", "a-1"), *(grant("mira", **dict.fromkeys(ASSETS[first:first + 50], 1000))
                                           for first in range(0, 500, 50)))
        self.sign_in(READER, player("mira"))
        self.sees("Was granted")
        self.assertTrue(self.text(".tile").startswith("gems_paid"))
        self.assertLess(self.one("[aria-label=History]").location["y"], 800)
        self.search("[aria-label=Balances]", "F_499")
        eventually(lambda: [each.text for each in self.all(".tile")] == ["stuff_499\n1,000"])

    def test_a_used_up_limit_comes_first_and_the_page_says_why_an_offer_cant_be_bought(self):
        self.apply(grant("mira", gold=5), purchase("mira", "lot_3999"), grant("jun", gold=1), purchase("jun", "zenith"))
        self.sign_in(LEAD, player("mira"))
        self.sees("lot_3999 used up", "[aria-label=Limits] .line")
        self.sees("zenith sold out", "[aria-label=Limits]")
        self.search("[aria-label=Limits]", "lot_2500")
        self.sees("lot_2500", "[aria-label=Limits] .line")
        for offer, words in [("lot_3999", "used up its limit of 1. It resets"), ("zenith", "It is sold out"),
                             ("sword", "needs 700 gold, has 4"), ("vip", "It requires 1 pass, has 0"),
                             ("old_starter_pack", "switched off"), ("sell_blade", "takes 1 blade"),
                             ("lot_0001", "can buy it now")]:
            self.search("[aria-label='Can they buy it?']", offer)
            self.sees(words, ".answer")
        self.assertEqual(self.held("mira"), 4)
        self.search("[aria-label=Limits]", "3999")
        self.click("Reset", "[aria-label=Limits]")
        self.assertEqual(Select(self.one("dialog select")).first_selected_option.text, "The limit of lot_3999")
        self.confirm("why")
        self.sees("1 of 1 left", "[aria-label=Limits] .line")

    def test_the_newest_item_comes_first_any_can_be_found_and_back_keeps_the_list(self):
        self.apply(forge("mira", "the oldest"), grant("mira", blade=999), grant("mira", blade=999),
                   forge("mira", "the newest"))
        self.sign_in(READER, player("mira"))
        self.sees("the newest", "[aria-label=Items] .line")
        self.click("Show more", "[aria-label=Items]")
        for words, count in [(None, 35), ("oldest", 1)]:
            if words:
                self.search("[aria-label=Items]", words)
            eventually(lambda: len(self.all("[aria-label=Items] .line")) == count and not self.is_loading())
            self.all("[aria-label=Items] .line a")[-1].click()
            self.sees("Revision")
            self.page.back()
            eventually(lambda: len(self.all("[aria-label=Items] .line")) == count)
        self.sees("the oldest", "[aria-label=Items]")

    def test_an_items_page_has_its_hold_and_what_each_edit_changed(self):
        item = self.apply(forge("mira", "+1"))[0]["items"][0]["id"]
        self.apply(*(keyed("edit", "mira", item=item, data=f"+{level}") for level in range(2, 30)),
                   hold("mira", {}, items=[{"id": item}], to="jun", lasts="1d", reason="mail"))
        self.sign_in(READER, view("item", id=item))
        self.sees("on hold", "h1")
        self.sees("On hold\nfor jun · until")
        self.click("Show more")
        for level in (29, 6, 5, 4, 2):
            self.sees(f"revision {level}: data: +{level - 1} → +{level}")

    def test_money_and_when_stamina_is_full(self):
        prices = {"USD": "$9.99", "JPY": "¥999", "KWD": "KWD\u00a00.999", "IDR": "IDR\u00a09.99",
                  "COIN": "999 COIN (smallest"}
        self.apply(*(claim("mira", currency, {"currency": currency, "amount": 999, "store": "s"})
                     for currency in prices))
        fought, = self.apply(keyed("purchase", "mira", offer="battle", quantity=2))
        self.sign_in(READER, player("mira"))
        self.sees("full", "[aria-label=Balances]")
        full = self.all(".tile time")[-1].get_attribute("datetime")
        wait = datetime.datetime.fromisoformat(full) - datetime.datetime.fromisoformat(fought["time"])
        self.assertEqual(wait, datetime.timedelta(minutes=20 * 6))
        for currency, words in prices.items():
            self.go(view("receipt", source=currency))
            self.sees(f"Total paid\n{words}")
