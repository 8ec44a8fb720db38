"""The console's everyday jobs, in headless Chromium. scripts/browser runs them."""

import re
import subprocess
import unittest

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from console import MARKUP, MIRA, Agent, ConsoleTest, player
from gateway import TOKEN
from harness import (BUILD, ENVIRONMENT, SAMPLE, balance, batch, eventually, forge, gift, grant, hand_over, hold, keyed,
                     purchase, spend, write)
from money import claim, yen


class Console(ConsoleTest):
    def test_where_did_my_gems_go(self):
        self.apply(grant(MIRA, gems_free=900, gold=50) | {"reason": MARKUP}, purchase(MIRA, "ten_pull"),
                   purchase(MIRA, "pass"), gift(MIRA, MARKUP, gold=7), *(spend(MIRA, gems=1) for _ in range(30)),
                   *(spend(MIRA, gold=1) for _ in range(30)))
        self.sign_in("reader-secret-of-a-length")
        self.press(MIRA, Keys.ENTER)
        self.sees(MIRA, "h1")
        self.assertEqual(self.buttons(), [])
        Select(self.one("[name=asset]")).select_by_value("gems")
        self.sees("Went out\n−180\nten_pull\n−100\npass\n−50\nspends\n−30")
        last_point = "return Object.values(Chart.instances).at(-1)?.data.datasets[0].data.at(-1).y"
        eventually(lambda: self.page.execute_script(last_point) == 720)
        self.sees("Spent 1 gems_free")
        self.click("Older")
        self.click("Bought ten_pull for 100 gems_free")
        self.sees("Pity before")
        self.sees(MARKUP)

        link = self.page.current_url
        self.page.back()
        eventually(lambda: len(self.all(".transaction")) == 25)
        self.page.back()
        self.sees("Spent 1 gold")
        Select(self.one("[name=ops]")).select_by_visible_text("Trades")
        self.click(f"Sent 7 gold to {MARKUP}")
        self.click("their side")
        self.sees(f"Received 7 gold from {MIRA}", "h1")
        self.page.back()
        self.sees("their side")
        self.click("Sign out", "header")
        self.sign_in("agent-secret-of-a-length", link.split("#/")[1])
        self.sees("Bought pass for 50 gems_free")
        self.one("[name=until]").send_keys("01012020")
        self.sees("No transaction matches")

    def test_a_players_page_shows_all_that_they_have(self):
        item = self.apply(forge("jun", MARKUP), grant(MIRA, gold=2**53 - 1, gems_free=500))[0]["items"][0]["id"]
        self.apply(hand_over("jun", MIRA, item), purchase(MIRA, "pass"), purchase(MIRA, "refill"),
                   keyed("purchase", MIRA, offer="battle", quantity=10), hold(MIRA, {"gems_free": 5}, reason=MARKUP),
                   spend(MIRA, gold=2) | {"reason": "left\u202eright"})
        self.sign_in("reader-secret-of-a-length", player(MIRA))
        for section, words in [("Balances", "9,007,199,254,740,989"), ("Balances", "80 / 120"), ("Expiring", "1 pass"),
                               ("Balances", "5 on hold"), ("Holds", MARKUP), ("Limits", "0 of 1 left"),
                               ("Pity", "0 of 80"), ("Items", MARKUP), ("History", "left\\u202eright")]:
            self.sees(words, f"[aria-label={section}]")
        self.use_a_phone()
        self.click("Was granted")
        eventually(lambda: self.page.execute_script("return document.documentElement.scrollWidth") == 360)
        self.find(item)
        self.sees(f"Owner\n{MIRA}")
        self.sees("Was granted 1 blade")

    def test_the_refund_of_a_receipt(self):
        self.apply(claim(MIRA, "apple:1", yen(1600)), spend(MIRA, gems=30),
                   batch("jun", claim("jun", "steam:7"), grant("jun", gold=5)))
        self.sign_in("agent-secret-of-a-length")
        for receipt, summary in [("steam:7", "−5 gold"), ("apple:1", "−70 gems_paid Missing")]:
            self.find(receipt)
            self.sees(receipt)
            self.click("Refund")
            self.click("a chargeback", "dialog")
            self.review()
            self.sees(summary, "dialog")
            self.click("Confirm", "dialog")
            self.sees("refunded", "h1")
        self.assertNotIn("Refund\n", self.text() + "\n")
        self.sees("now owed: 30 gems_paid", "#notices")
        self.click(MIRA)
        self.sees("owes 30")
        self.fill_grant("gems_free", "30")
        self.review()
        self.sees(": +30 gems_free", "dialog")
        self.assertNotIn("debt", self.text("dialog"))
        self.press(Keys.ESCAPE)
        self.sees(f"{MARKUP} · by agent")
        self.assertEqual((self.held("jun"), self.held("jun", "gems_paid")), (0, 0))

    def test_a_token_shows_only_its_actions_and_bounds_a_grant(self):
        self.apply(grant(MIRA, gold=5), gift(MIRA, "jun", gold=1))
        self.sign_in("agent-secret-of-a-length", player(MIRA))
        self.click("Sent 1 gold")
        self.sees("their side")
        self.assertEqual((self.buttons(), self.all(".details button")), (["Grant"], []))
        self.fill_grant("gems_free", "501")
        self.assertEqual(len(Select(self.one("dialog [name=asset]")).options), 2)
        self.click("Review", "dialog")
        self.assertNotIn("Confirm", self.text("dialog"))
        self.one("dialog [name=reason]").send_keys("sorry", Keys.ENTER)
        self.sees("at most 500 gems_free", "dialog")
        self.assertEqual(self.relay.keys, [])

    def test_a_double_click_pays_once_and_exactly(self):
        self.sign_in(TOKEN, player(MIRA))
        self.sees("No transactions yet")
        self.fill_grant("gold", str(2**53 - 1))
        self.one("dialog [name=operator]").send_keys("준")
        self.review()
        self.sees("9,007,199,254,740,991 gold", "dialog")
        ActionChains(self.page).double_click(self.one("dialog .primary")).perform()
        self.sees("by 준")
        self.assertEqual((len(self.relay.keys), self.held(MIRA)), (1, 2**53 - 1))
        self.fill_grant("gold", "1")
        self.one("dialog [name=reason]").send_keys("more", Keys.ENTER)
        self.sees("This would be refused: has 9007199254740991 gold", "dialog")

    def test_freeze_unfreeze_and_reset_by_keyboard(self):
        self.apply(grant(MIRA, gems_free=99), purchase(MIRA, "daily_deal"))
        self.sign_in("lead-secret-of-a-length", "catalog")
        self.sees("Offers")
        self.press("/", MIRA, Keys.ENTER)
        self.sees("History")
        self.press(Keys.TAB, Keys.TAB, Keys.ENTER, Keys.SPACE, Keys.TAB, "cheating", Keys.ENTER, Keys.ENTER)
        self.sees("Confirm: freeze", "dialog")
        self.press(Keys.ENTER)
        self.sees("also grants and rewards", "dialog")
        self.assertEqual(self.relay.keys, [])
        self.press(Keys.TAB, Keys.TAB, Keys.ENTER)
        self.sees("frozen, also for grants", "h1")
        self.assertEqual(self.buttons(), ["Grant", "Unfreeze", "Reset"])
        self.click("Unfreeze")
        self.confirm()
        self.sees("Was unfrozen")
        self.click("Reset")
        Select(self.one("dialog select")).select_by_visible_text("The limit of daily_deal")
        self.confirm()
        self.sees("The count of daily_deal was reset")
        bought, read = self.apply(purchase(MIRA, "daily_deal"), balance(MIRA))
        self.assertEqual((bought["status"], read["frozen"]), ("ok", False))

    def test_the_catalog_is_the_current_one(self):
        self.sign_in("reader-secret-of-a-length", "catalog")
        self.sees("certain at draw 80\t1%\t2.08757%")
        added = f"[assets.constructor]\n[offers.'{MARKUP}']\nprice = {{}}\ngrants = {{ constructor = 1 }}"
        self.succeed("catalog", "publish", write(SAMPLE.read_text() + added))
        self.page.refresh()
        self.one("[name=name]").send_keys("BOLD")
        self.sees(f"{MARKUP}\tfree\t1 constructor")
        self.assertNotIn("sword", self.text())

    def test_the_catalog_has_its_versions_and_finds_an_offer_by_what_it_gives(self):
        named = SAMPLE.read_text().replace("[assets.hero_a]", f"[assets.hero_a]\nname = 'Aria {MARKUP}'")
        self.succeed("catalog", "publish", write(named), "--operator", "ana", "--reason", MARKUP)
        self.succeed("catalog", "publish", write(named.replace("gold = 700", "gold = 7")), "--yes", "--at",
                     "2099-01-01T00:00:00Z")
        self.apply(grant(MIRA, hero_a=1))
        self.sign_in("reader-secret-of-a-length", "catalog")
        self.sees("Version 3 is scheduled for", "[aria-label=Versions]")
        self.sees(f"Published by ana: {MARKUP}", "[aria-label=Versions]")
        self.one("[aria-label=Versions] summary").click()
        self.sees("sword: 700 gold to 7, 100 times cheaper check this")
        self.one("[name=name]").send_keys("aria")
        self.stops_seeing("sword")
        self.assertEqual([cell.text for cell in self.all("[aria-label=Offers] td:first-child")],
                         ["event_chest", "pick_hero_a", "ten_pull"])
        self.go(player(MIRA))
        self.sees(f"Aria {MARKUP}", ".tiles")

    def test_a_conversion_shows_in_the_history_and_the_sums(self):
        event = SAMPLE.read_text() + "[assets.old]\nexpires = 2026-01-01T00:00:00Z\nbecomes = { gold = 10 }"
        self.succeed("catalog", "publish", write(event))
        self.apply_at("2025-12-01T00:00:00Z", grant(MIRA, old=35), hold(MIRA, {"old": 5}))
        self.sign_in("reader-secret-of-a-length", player(MIRA, asset="gold"))
        self.sees("Converted 30 old into 300 gold")
        self.sees("Converted 5 old into 50 gold")
        self.sees("conversions\n+350", ".causes")

    def test_empty_and_error_states(self):
        self.page.get(self.console + "/")
        self.one("input[type=password]").send_keys("wrong", Keys.ENTER)
        self.sees("That token isn't known")
        self.one("input[type=password]").clear()
        self.sign_in("reader-secret-of-a-length", "nowhere")
        self.sees("There is no such page")
        self.relay.fault = "no answer"
        self.find(MARKUP * 3)
        self.sees("Bursar can't be reached")
        self.relay.fault = None
        self.click("Try again")
        self.sees("Nothing that your token can see has the id")
        self.tokens.write_text("")
        eventually(lambda: "has 0 tokens" in self.gateway.log())
        self.click("Catalog", "header")
        self.sees("Your token no longer works")

    def test_the_policy_stops_markup_and_other_origins(self):
        self.sign_in("reader-secret-of-a-length")
        self.assertEqual(self.page.execute_script(
            "try { document.body.innerHTML = '<b>'; } catch (failure) { return failure.name; }"), "TypeError")
        self.assertEqual(self.page.execute_async_script(
            "addEventListener('securitypolicyviolation', (event) => event.violatedDirective === 'connect-src' "
            "&& arguments[1]('stopped')); fetch(arguments[0]).catch(() => {})",
            f"http://127.0.0.1:{self.port}/healthz"), "stopped")
        self.page.get_log("browser")


class Demo(Agent, unittest.TestCase):
    def test_it_prints_its_address_and_token_and_what_to_find(self):
        with subprocess.Popen([BUILD / "bursar", "demo", "--http", "0"], stdout=subprocess.PIPE, text=True,
                              env=ENVIRONMENT) as demo:
            try:
                printed = "".join(demo.stdout.readline() for _ in range(4))
                self.console, token, receipt, item = re.search(
                    r"console +(\S+)\ntoken +(\S+).*receipt (\S+).*item (\S+)\.", printed, re.S).groups()
                self.sign_in(token)
                for query, words in [("mira", "Came in"), ("kai", "in debt"), ("ren", "frozen"), (receipt, "JPY"),
                                     (item, "Emberfang")]:
                    self.find(query)
                    self.sees(words)
                self.click("Economy", "header")
                self.sees("player-77 got at least", ".warnings")
                self.sees("The supply of gold rose")
                self.assertRegex(self.text("[aria-label='By cause']"), r"(?s)before v2.*reward:match_win")
                self.one(".warnings p:has(.strong) a[href*='asset=gold&from']").click()
                self.sees("Hour by hour")
                self.assertRegex(self.text("[aria-label='Hour by hour']"), r"3:00\sAM high.*player-77")
            finally:
                demo.terminate()
        self.assertEqual(demo.returncode, 0)
