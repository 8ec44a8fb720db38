"""The console's jobs, in headless Chromium. scripts/browser runs them."""

import contextlib
import http.client
import http.server
import os
import re
import shutil
import subprocess
import threading
import unittest
import urllib.parse

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from gateway import TOKEN, GatewayTest, token_entry
from harness import (BUILD, ENVIRONMENT, SAMPLE, balance, batch, eventually, forge, gift, grant, hand_over, hold, keyed,
                     purchase, spend, write)
from money import claim, yen

MIRA = '<img src=x onerror=alert(1)>/?#%41&"'
MARKUP = "<script>alert(1)</script><b>bold</b>"
READS = ["balance", "history", "lookup", "shop", "items", "holds", "odds"]
TOKENS = (token_entry("reader", "reader-secret-of-a-length", READS)
          + token_entry("agent", "agent-secret-of-a-length", READS + ["grant", "refund"], "{ gems_free = 500 }")
          + token_entry("lead", "lead-secret-of-a-length",
                        READS + ["grant", "refund", "freeze", "unfreeze", "reset", "force"],
                        '"unlimited"'))


def start_chromium():
    options = webdriver.ChromeOptions()
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "disable-dev-shm-usage", "no-proxy-server", "lang=en-US",
                 "window-size=1366,900", *(["no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.ignore_local_proxy_environment_variables()
    return webdriver.Chrome(service=Service(shutil.which("chromedriver"), env=ENVIRONMENT), options=options)


class Relay(http.server.ThreadingHTTPServer):
    """Stands before the gateway, under a prefix. While `fault` is set, it is the fate of each call to /v1."""

    def __init__(self, gateway_port):
        super().__init__(("127.0.0.1", 0), RelayedCall)
        self.gateway_port, self.fault, self.paths, self.keys = gateway_port, None, [], []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class RelayedCall(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        fault = self.server.fault if "/v1/" in self.path else None
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.gateway_port)) as link:
            link.request(self.command, self.path.removeprefix("/economy"),
                         self.rfile.read(int(self.headers.get("Content-Length", 0))), self.headers)
            reply = link.getresponse()
            status, body = reply.status, reply.read()
        self.server.paths.append(self.path)
        self.server.keys += self.headers.get_all("Idempotency-Key", [])
        if fault == "no answer" or (fault == "lost reply" and self.command == "POST"):
            return
        if fault == "unknown" and self.command == "POST":
            status, body = 504, b'{"status":"unknown","error":"in_doubt"}'
        with contextlib.suppress(OSError):
            self.send_response(status)
            for name, value in reply.getheaders():
                if name not in ("Content-Length", "Connection"):
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Agent:
    """Does in the page what a person would."""

    @classmethod
    def setUpClass(cls):
        cls.page = start_chromium()
        cls.addClassCleanup(cls.page.quit)

    def tearDown(self):
        faults = [line for line in self.page.get_log("browser") if line["source"] != "network"]
        self.assertEqual(faults, [])
        self.assertEqual(self.all("main img, main script, main b, dialog img, dialog b, #notices img"), [])
        self.page.get("about:blank")

    def all(self, selector):
        return self.page.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return eventually(lambda: self.all(selector))[0]

    def text(self, selector="main"):
        return self.page.execute_script("return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def sees(self, words, selector="main"):
        try:
            eventually(lambda: words in self.text(selector), seconds=20)
        except AssertionError:
            self.fail(f"{words!r} isn't in {self.text(selector)!r}")

    def click(self, words, within="main"):
        def try_once():
            with contextlib.suppress(StaleElementReferenceException):
                for each in self.all(f"{within} :is(a, button, summary, label)"):
                    if words in each.text:
                        each.click()
                        return True
        eventually(try_once, seconds=20)

    def press(self, *keys):
        ActionChains(self.page).send_keys(*keys).perform()

    def buttons(self):
        return [each.text for each in self.all(".title button")]

    def sign_in(self, token, view=""):
        self.page.get(f"{self.console}#/{view}")
        self.one("input[type=password]").send_keys(token, Keys.ENTER)
        self.sees("Sign out", "header")

    def find(self, query):
        self.one("#query").clear()
        self.one("#query").send_keys(query, Keys.ENTER)

    def review(self, reason=MARKUP):
        self.one("dialog [name=reason]").send_keys(reason, Keys.ENTER)
        self.sees("Confirm", "dialog")

    def confirm(self, reason=MARKUP):
        self.review(reason)
        self.click("Confirm", "dialog")
        eventually(lambda: not self.all("dialog"))

    def fill_grant(self, asset, amount):
        self.click("Grant", ".title")
        Select(self.one("dialog [name=asset]")).select_by_value(asset)
        self.one("dialog [name=amount]").send_keys(amount)


def player(account):
    return "player?" + urllib.parse.urlencode({"account": account})


class Console(Agent, GatewayTest):
    catalog = SAMPLE

    def serve(self, url):
        self.tokens = write(TOKENS)
        super().serve(url, "--tokens", self.tokens)
        self.relay = self.enterContext(Relay(self.port))
        self.addCleanup(self.relay.shutdown)
        self.console = f"http://127.0.0.1:{self.relay.server_port}/economy/console"

    def tearDown(self):
        super().tearDown()
        self.assertNotIn("secret", self.gateway.log() + "".join(self.relay.paths))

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
        self.page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                  {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True})
        self.addCleanup(self.page.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        self.click("Was granted")
        eventually(lambda: self.page.execute_script("return document.documentElement.scrollWidth") == 360, seconds=5)
        self.find(item)
        self.sees(f"Owner\n{MIRA}")
        self.sees("Was granted 1 blade")

    def test_a_chargeback(self):
        self.apply(claim(MIRA, "apple:1", yen(1600)), spend(MIRA, gems=30),
                   batch("jun", claim("jun", "steam:7"), grant("jun", gold=5)))
        self.sign_in("agent-secret-of-a-length")
        for receipt, summary in [("steam:7", "−5 gold"), ("apple:1", "−100 gems_paid")]:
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
        self.sees("Still owed after it\n30 gems_paid", "dialog")
        self.press(Keys.ESCAPE)
        self.sees(f"{MARKUP} · by agent")
        self.assertEqual((self.held("jun"), self.held("jun", "gems_paid")), (0, 0))

    def test_a_receipt_that_was_refunded_in_part_or_reversed_says_so(self):
        paid, = self.apply(claim(MIRA, "apple:3", packs=3))
        self.sign_in("agent-secret-of-a-length", "receipt?source=apple:3")
        for typed, summary, badge in [("2", "−200 gems_paid", "2 of 3 refunded"),
                                      (None, "−100 gems_paid", "× 3 refunded")]:
            self.click("Refund")
            if typed:
                self.one("dialog [name=quantity]").send_keys(typed)
            self.review()
            self.sees(summary, "dialog")
            self.click("Confirm", "dialog")
            self.sees(badge, "h1")
        self.assertEqual((self.all(".details button"), self.held(MIRA, "gems_paid")), ([], 0))
        self.apply(grant(MIRA, gems_paid=300) | {"key": f"reversal:{paid['transaction']}"})
        self.page.refresh()
        self.sees("Was granted 300 gems_paid", "[aria-label='The chargeback was reversed']")

    def test_a_change_that_one_tab_stops_is_sent_by_no_other(self):
        self.sign_in("agent-secret-of-a-length", player(MIRA))
        self.fill_grant("gems_free", "100")
        self.review()
        self.relay.fault = "unknown"
        self.click("Confirm", "dialog")
        self.sees("not settled yet", "#notices")
        first = self.page.current_window_handle
        self.page.switch_to.new_window("tab")
        self.sign_in("agent-secret-of-a-length")
        self.click("Stop resending", "#notices")
        self.sees("may have taken effect", "#notices")
        self.page.close()
        self.page.switch_to.window(first)
        self.sees("no longer being sent", "#notices")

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
        self.review()
        self.click("Confirm", "dialog")
        self.sees("Nothing changed: has 9007199254740991 gold", "dialog")

    def test_a_lost_reply_and_a_reload_pay_once(self):
        self.sign_in("agent-secret-of-a-length", player(MIRA))
        for paid, fault in [(100, "lost reply"), (200, "unknown")]:
            self.relay.fault, self.relay.keys = fault, []
            self.sees("History")
            self.fill_grant("gems_free", "100")
            self.review()
            self.click("Confirm", "dialog")
            eventually(lambda: len(self.relay.keys) >= 2)
            self.page.refresh()
            self.sees("not settled yet", "#notices")
            self.fill_grant("gems_free", "100")
            self.review()
            self.click("Confirm", "dialog")
            self.sees("An earlier change isn't settled", "dialog")
            self.click("Cancel", "dialog")
            self.relay.fault = None
            self.sees("done", "#notices")
            self.sees(f"gems_free\n{paid}")
            self.assertEqual((len(set(self.relay.keys)), self.held(MIRA, "gems_free")), (1, paid))
            self.assertEqual(self.page.execute_script("return localStorage.length"), 0)

    def test_freeze_unfreeze_and_reset_by_keyboard(self):
        self.apply(grant(MIRA, gems_free=99), purchase(MIRA, "daily_deal"))
        self.sign_in("lead-secret-of-a-length", "catalog")
        self.sees("Offers")
        self.press("/", MIRA, Keys.ENTER)
        self.sees("History")
        self.press(Keys.TAB, Keys.TAB, Keys.ENTER, Keys.SPACE, Keys.TAB, "cheating", Keys.ENTER, Keys.ENTER)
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
            finally:
                demo.terminate()
        self.assertEqual(demo.returncode, 0)
