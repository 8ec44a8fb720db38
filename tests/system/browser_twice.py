"""No change is paid twice: across outages, sign-outs, tabs and agents. All of it is behind nginx, with TLS."""

import contextlib
import json

from selenium.webdriver import Keys

from console import AGENT, LEAD, TOKENS, ConsoleTest, player, start_chromium, start_nginx
from gateway import TOKEN
from harness import eventually, grant, purchase
from money import claim


class Twice(ConsoleTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.other_page = start_chromium()
        cls.addClassCleanup(cls.other_page.quit)

    def serve(self, url):
        super().serve(url)
        self.console = start_nginx(self, self.relay.server_port) + "/console"

    @contextlib.contextmanager
    def at_the_other_desk(self):
        self.page = self.other_page
        try:
            yield
        finally:
            del self.page

    @contextlib.contextmanager
    def in_another_tab(self):
        first = self.page.current_window_handle
        self.page.switch_to.new_window("tab")
        try:
            yield
        finally:
            self.page.close()
            self.page.switch_to.window(first)

    def confirm_a_grant_during(self, fault, token=AGENT):
        self.sign_in(token, player("mira"))
        self.review_a_grant()
        self.relay.fault = fault
        self.click("Confirm", "dialog")
        self.sees("not settled yet", "#notices")
        self.click("Close", "dialog")

    def pause_the_resending(self):
        """Until the page calls `wake()`."""
        self.page.execute_script("""
            const wait = setTimeout;
            window.setTimeout = (then, ms) => ms >= 250 ? (window.wake = then) : wait(then, ms);""")
        eventually(lambda: self.page.execute_script("return 'wake' in window"))

    def review_a_grant(self):
        self.fill_grant("gems_free", "100")
        self.review("ticket 7")

    def change_agent(self, token):
        self.click("Sign out", "header")
        # An attempt that is on its way must meet the fault too.
        eventually(lambda: len(self.relay.keys) >= self.page.execute_script(
            "return Object.values(localStorage).reduce((sum, each) => sum + (JSON.parse(each).doubts ?? 0), 0)"))
        self.relay.fault = None
        self.sign_in(token, player("mira"))
        self.sees("History")

    def stored_orders(self):
        return self.page.execute_script("return localStorage.length")

    def test_a_lost_reply_and_a_reload_pay_once(self):
        self.sign_in(AGENT, player("mira"))
        for paid, fault in [(100, "lost reply"), (200, "unknown")]:
            self.relay.fault, self.relay.keys = fault, []
            self.sees("History")
            self.review_a_grant()
            self.click("Confirm", "dialog")
            eventually(lambda: len(self.relay.keys) >= 2)
            self.page.refresh()
            self.sees("not settled yet", "#notices")
            self.review_a_grant()
            self.click("Confirm", "dialog")
            self.sees("An earlier change isn't settled", "dialog")
            self.click("Cancel", "dialog")
            self.relay.fault = None
            self.sees("done", "#notices")
            self.sees(f"gems_free\n{paid}")
            self.assertEqual((len(set(self.relay.keys)), self.held("mira", "gems_free")), (1, paid))
            self.assertEqual(self.stored_orders(), 0)

    def test_a_change_that_certainly_failed_is_dropped_at_a_sign_out(self):
        self.confirm_a_grant_during("unavailable")
        self.click("Sign out", "header")
        self.sees("wasn't made, and won't be sent", "#notices")
        self.relay.fault = None
        self.sign_in(LEAD, player("mira"))
        self.review_a_grant()
        self.click("Confirm", "dialog")
        self.sees("done", "#notices")
        self.change_agent(AGENT)
        self.assertEqual((self.text("#notices"), self.stored_orders(), self.held("mira", "gems_free")), ("", 0, 100))

    def test_a_change_whose_token_was_turned_away_is_dropped(self):
        self.sign_in(AGENT, player("mira"))
        self.review_a_grant()
        self.tokens.write_text("")
        eventually(lambda: "has 0 tokens" in self.gateway.log())
        self.click("Confirm", "dialog")
        self.sees("wasn't made, and won't be sent", "#notices")
        self.tokens.write_text(TOKENS)
        eventually(lambda: self.call("GET", "/console/session", Authorization=f"Bearer {AGENT}")[0] == 200)
        self.sign_in(AGENT, player("mira"))
        self.sees("No transactions yet")
        self.assertEqual((len(self.relay.keys), self.stored_orders()), (1, 0))

    def test_the_next_agent_is_warned_of_a_change_in_doubt_and_barred_until_it_is_discarded(self):
        self.confirm_a_grant_during("dropped")
        self.change_agent(LEAD)
        self.sees("an earlier agent confirmed this", "#notices")
        self.sees("+100 gems_free", "#notices")
        self.assertNotIn("Send it again", self.text("#notices"))
        self.review_a_grant()
        self.click("Confirm", "dialog")
        self.sees("An earlier change isn't settled", "dialog")
        self.click("Cancel", "dialog")
        self.click("Discard it", "#notices")
        self.sees("no longer being sent", "#notices")
        self.review_a_grant()
        self.click("Confirm", "dialog")
        self.sees("done", "#notices")
        self.change_agent(AGENT)
        self.assertEqual((self.text("#notices"), self.held("mira", "gems_free")), ("", 100))

    def test_the_next_agent_is_told_that_a_change_in_doubt_has_landed(self):
        self.confirm_a_grant_during("lost reply")
        self.change_agent(LEAD)
        self.sees("it has taken effect", "#notices")
        self.sees("Was granted 100 gems_free", "[aria-label='Staff lately']")
        self.assertEqual(self.stored_orders(), 0)

    def test_after_a_sign_out_its_own_agent_sees_it_and_is_asked(self):
        self.confirm_a_grant_during("dropped")
        self.change_agent(AGENT)
        self.sees("you confirmed this", "#notices")
        self.page.refresh()
        self.sees("you confirmed this", "#notices")
        self.assertEqual(self.held("mira", "gems_free"), 0)
        self.click("Send it again", "#notices")
        self.sees("done", "#notices")
        self.assertEqual((len(set(self.relay.keys)), self.held("mira", "gems_free")), (1, 100))

    def test_an_old_change_is_not_sent_unasked_and_is_refused_once_another_agent_has_paid(self):
        self.confirm_a_grant_during("dropped")
        self.page.execute_script("const { now } = Date; Date.now = () => now() + 600_000")
        self.sees("you confirmed this", "#notices")
        self.relay.fault = None
        with self.at_the_other_desk():
            self.sign_in(LEAD, player("mira"))
            self.review_a_grant()
            self.click("Confirm", "dialog")
            self.sees("done", "#notices")
        self.click("Send it again", "#notices")
        self.sees("staff have written to this account since", "#notices")
        self.assertEqual(self.held("mira", "gems_free"), 100)

    def test_a_change_that_one_tab_discards_is_sent_by_no_other(self):
        self.confirm_a_grant_during("dropped")
        with self.in_another_tab():
            self.sign_in(AGENT)
            self.click("Discard it", "#notices")
            self.sees("may have taken effect: look", "#notices")
        self.sees("no longer being sent", "#notices")

    def test_a_discard_that_crosses_an_attempt_is_not_undone_by_it(self):
        self.confirm_a_grant_during("dropped")
        # Tabs share their storage with no lock, so another's discard may come between this one's read and write.
        self.page.execute_script("""
            const { setItem } = Storage.prototype;
            Storage.prototype.setItem = function (...entry) {
              Storage.prototype.setItem = setItem;
              localStorage.clear();
              window.hasCrossed = true;
              this.setItem(...entry);
            };""")
        eventually(lambda: self.page.execute_script("return window.hasCrossed"))
        self.sees("no longer being sent", "#notices")
        self.assertEqual(self.stored_orders(), 0)

    def test_a_change_stays_in_doubt_though_another_tabs_attempts_certainly_fail(self):
        self.confirm_a_grant_during("dropped")
        self.click("Stop resending", "#notices")
        self.sees("you confirmed this", "#notices")
        self.relay.fault = "unavailable"
        with self.in_another_tab():
            self.sign_in(AGENT)
            self.click("Send it again", "#notices")
            self.click("Stop resending", "#notices")
            self.sees("it may have taken effect", "#notices")

    def test_a_tab_whose_attempts_all_failed_does_not_deny_what_another_tab_has_paid(self):
        self.confirm_a_grant_during("unavailable")
        self.pause_the_resending()
        self.click("Stop resending", "#notices")
        self.relay.fault = None
        with self.in_another_tab():
            self.sign_in(AGENT)
            self.click("Send it again", "#notices")
            self.sees("done", "#notices")
        eventually(lambda: self.stored_orders() == 0)
        self.page.execute_script("wake()")
        self.sees("may have taken effect: look", "#notices")
        self.assertEqual(self.held("mira", "gems_free"), 100)

    def test_a_discard_waits_for_no_answer_and_then_says_if_the_change_has_landed(self):
        self.confirm_a_grant_during("lost reply")
        self.click("Stop resending", "#notices")
        self.sees("you confirmed this", "#notices")
        self.page.execute_script("""
            const ask = fetch, answered = new Promise((resolve) => (window.answer = resolve));
            window.fetch = (...call) => answered.then(() => ask(...call));""")
        self.click("Discard it", "#notices")
        self.sees("no longer being sent", "#notices")
        self.assertEqual(self.stored_orders(), 0)
        self.page.execute_script("answer()")
        self.sees("done", "#notices")
        self.assertNotIn("may have", self.text("#notices"))

    def test_a_duplicate_of_a_tab_stops_sending_when_that_tab_does(self):
        for button, within in [("Stop resending", "#notices"), ("Sign out", "header")]:
            self.confirm_a_grant_during("dropped")
            copied = self.page.execute_script("return { ...sessionStorage }")
            with self.in_another_tab():
                self.go("")
                self.page.execute_script("Object.assign(sessionStorage, arguments[0])", copied)
                self.page.refresh()
                self.sees("not settled yet", "#notices")
                self.click(button, within)
                self.stops_seeing("not settled yet", "#notices")
            self.click("Discard it", "#notices")
            self.click("Sign out", "header")

    def test_a_failure_stays_on_the_page_while_another_player_is_served(self):
        self.confirm_a_grant_during("unavailable")
        self.click("Stop resending", "#notices")
        self.sees("Grant for mira: not made", "#notices")
        self.relay.fault = None
        for account, is_shown in [("jun", True), ("mira", False)]:
            self.go(player(account))
            self.sees(account, "h1")
            self.review_a_grant()
            self.click("Confirm", "dialog")
            self.sees(f"Grant for {account}: done", "#notices")
            self.assertEqual("not made" in self.text("#notices"), is_shown)

    def test_the_next_agent_is_told_of_a_failure_in_a_tab_that_was_closed(self):
        self.go("")
        with self.in_another_tab():
            self.confirm_a_grant_during("unavailable")
            self.pause_the_resending()
        eventually(lambda: self.page.execute_script(
            "return localStorage.length && Object.values(localStorage).every((each) => !JSON.parse(each).doubts)"))
        self.page.execute_script("const { now } = Date; Date.now = () => now() + 60_000")
        self.sign_in(LEAD)
        self.sees("an earlier agent confirmed this, and it wasn't made", "#notices")
        self.assertEqual(self.stored_orders(), 0)

    def test_a_change_that_release_1_1_left_unsettled_is_asked_about_and_paid_once(self):
        self.sign_in(AGENT, player("mira"))
        order = {"key": "console:old", "agent": "agent", "account": "mira", "op": "grant", "title": "Grant",
                 "body": json.dumps({"assets": {"gems_free": 100}, "reason": "ticket 7"})}
        self.page.execute_script("localStorage.setItem(`bursar ${location.pathname} write console:old`, arguments[0])",
                                 json.dumps(order))
        self.page.refresh()
        self.sees("it may have taken effect", "#notices")
        self.click("Send it again", "#notices")
        self.sees("done", "#notices")
        self.assertEqual((self.relay.keys, self.stored_orders(), self.held("mira", "gems_free")),
                         (["console:old"], 0, 100))

    def test_on_a_phone_the_resending_can_be_stopped(self):
        self.use_a_phone()
        self.confirm_a_grant_during("dropped")
        self.assertLessEqual(self.page.execute_script(
            "return document.querySelector('.notice button').getBoundingClientRect().right"), 360)
        self.assertEqual(self.page.execute_script("return document.documentElement.scrollWidth"), 360)
        self.click("Stop resending", "#notices")
        self.sees("you confirmed this", "#notices")
        self.change_agent(LEAD)
        self.sees("an earlier agent confirmed this", "#notices")

    def test_agents_who_share_the_gateways_token_are_not_one_person(self):
        self.sign_in(TOKEN, player("mira"))
        self.fill_grant("gold", "5")
        self.one("dialog [name=operator]").send_keys("the first")
        self.review()
        self.relay.fault = "dropped"
        self.click("Confirm", "dialog")
        self.sees("not settled yet", "#notices")
        self.click("Close", "dialog")
        self.change_agent(TOKEN)
        self.sees("an earlier agent confirmed this", "#notices")
        self.assertNotRegex(self.text("body"), "Send it again|the first")

    def test_a_result_that_comes_after_a_sign_out_warns_the_next_agent(self):
        for paid, next_is_in in [(100, True), (200, False)]:
            self.sign_in(AGENT, player("mira"))
            self.review_a_grant()
            self.relay.fault, self.relay.keys = "held", []
            self.click("Confirm", "dialog")
            eventually(lambda: self.relay.keys)
            self.click("Close", "dialog")
            self.click("Sign out", "header")
            if not next_is_in:
                self.relay.fault = None
                eventually(lambda: self.held("mira", "gems_free") == paid)
            self.sign_in(LEAD, player("mira"))
            self.sees("an earlier agent confirmed this", "#notices")
            self.relay.fault = None
            self.sees("it has taken effect", "#notices")
            self.assertEqual(self.held("mira", "gems_free"), paid)
            self.click("Sign out", "header")

    def test_nothing_of_one_agent_reaches_the_next(self):
        self.apply(grant("mira", gold=1))
        self.sign_in(TOKEN)
        self.find("mira")
        self.fill_grant("gold", "5")
        self.one("dialog [name=operator]").send_keys("the first")
        self.confirm("why")
        self.sees("done", "#notices")
        self.click("Sign out", "header")
        self.one("input[type=password]").send_keys(TOKEN, Keys.ENTER)
        self.sees("Who needs help?")
        self.assertEqual((self.one("#query").get_attribute("value"), self.text("#notices")), ("", ""))
        self.go(player("jun"))
        self.click("Grant", ".title")
        self.assertEqual(self.one("dialog [name=operator]").get_attribute("value"), "")

    def assert_that_the_second_agent_is_stopped(self, page, review, first_did):
        self.sign_in(AGENT, page)
        review()
        with self.at_the_other_desk():
            self.sign_in(LEAD, page)
            review()
            self.apply(grant("mira", gold=100), purchase("mira", "potion"))
            self.click("Confirm", "dialog")
            self.sees("done", "#notices")
        self.click("Confirm", "dialog")
        self.sees("other staff have just changed this player", "dialog")
        self.sees(first_did, "dialog .staff.recent")
        self.sees("by lead · ticket 7", "dialog .staff.recent")

    def test_two_agents_grant_for_one_ticket(self):
        self.assert_that_the_second_agent_is_stopped(player("mira"), self.review_a_grant, "Was granted 100 gems_free")
        self.assertEqual(self.held("mira", "gems_free"), 100)
        self.click("Confirm", "dialog")
        self.sees("done", "#notices")
        self.assertEqual(self.held("mira", "gems_free"), 200)

    def test_two_agents_refund_one_of_three_packs(self):
        def review():
            self.click("Refund", ".details")
            self.one("dialog [name=quantity]").send_keys("1")
            self.review("ticket 7")

        self.apply(claim("mira", "apple:3", packs=3))
        self.assert_that_the_second_agent_is_stopped("receipt?source=apple:3", review,
                                                     "A refund of 1 unit took back 100")
        self.assertEqual(self.held("mira", "gems_paid"), 200)
