"""Receipts and their chargebacks, from outside. tests/economy/chargeback_test.cpp has the rules."""

import itertools
import json
import re
from concurrent.futures import ThreadPoolExecutor

import money
from gateway import GatewayTest, token_entry
from harness import (TAKE_EVENTS, balance, batch, eventually, gift, grant, keyed, lines_of, outcome, parse_lines, spend,
                     write)
from money import MoneyTest, claim, notice, yen
from proxy import Proxy

ORDERS = money.PAID_CATALOG + "[rewards.order]\ngrants = {}\nexclusive = true\n"


def cents(amount):
    return {"currency": "USD", "amount": amount, "store": "apple"}


def order(account, source, *products):
    """Each product is its gems and its payment."""
    return batch(account, {"op": "reward", "reward": "order", "source": source},
                 *(keyed("grant", account, assets={"gems_paid": gems}, payment=paid) for gems, paid in products))


class Receipts(MoneyTest):
    catalog = write(ORDERS)

    def setUp(self):
        super().setUp()
        self.addCleanup(self.succeed, "audit")

    def worth(self, account="mira"):
        read, = self.apply(balance(account))
        return read["balances"].get("gems_paid", 0) - read["debts"].get("gems_paid", 0)

    def refunded(self):
        """The money of `report paid`, and that of each line of `report refunds`."""
        lines = parse_lines(self.succeed("report", "refunds", "--json"))
        in_lots = sum(line["refunded"][1] for line in money.paid_report(self).values())
        return in_lots, [line["payment"]["amount"] for line in lines if "payment" in line]

    def test_a_prorated_refund_is_the_same_money_in_both_reports(self):
        *_, taken, read = self.apply(claim("mira", "a-1", cents(1000)), spend("mira", gems=60),
                                     notice("a-1", 1, money=400), balance("mira"))
        self.assertEqual((taken["account"], taken["changes"]), ("mira", {"gems_paid": -40}))
        self.assertEqual((read["balances"], read["debts"]), ({}, {}))
        self.assertEqual(self.refunded(), (400, [400]))
        self.assertEqual(money.paid_report(self)["USD", "apple"]["spent"], (60, 600))

    def test_money_that_is_no_whole_number_of_gems_is_exact_too(self):
        self.apply(claim("mira", "a-1", cents(999)))
        for hour, (total, gems) in enumerate([(5, 100), (405, 60), (200, 80), (0, 100)]):
            self.apply(notice("a-1", hour, money=total))
            in_lots, lines = self.refunded()
            self.assertEqual((in_lots, sum(lines), self.closing()), (total, total, {"apple": (gems, 999 - total)}))

    def test_a_reversal_leaves_the_books_as_they_were(self):
        self.apply(claim("mira", "a-1", yen(1000)), spend("mira", gems=70), claim("mira", "g-1", yen(500, "google")),
                   spend("mira", gems=80))
        before = money.paid_report(self)
        self.apply(notice("a-1", 1))
        self.assertEqual(self.worth(), -50)
        self.apply(notice("a-1", 2, money=0))
        self.assertEqual((money.paid_report(self), self.refunded()), (before, (0, [1000, -1000])))

    def test_a_reversal_returns_what_repaid_its_debt_with_that_money(self):
        self.apply(claim("mira", "a-1", yen(1000)), spend("mira", gems=100), notice("a-1", 1),
                   grant("mira", gems_paid=10), claim("mira", "g-1", yen(500, "google")), notice("a-1", 2, money=0))
        self.assertEqual((self.closing(), self.refunded()[0]), ({"": (10, 0), "google": (100, 500)}, 0))

    def test_a_claim_after_its_notice_is_bought_and_refunded_in_the_reports(self):
        early, paid = self.apply(notice("a-1", 1, money=400), claim("mira", "a-1"))
        self.assertEqual(("account" in early, paid["changes"]), (False, {"gems_paid": 60}))
        self.assertEqual((self.refunded(), self.closing()), ((400, [400]), {"apple": (60, 600)}))

    def test_one_pack_by_push_and_by_poll_is_one_line_and_one_event(self):
        self.apply(claim("mira", "g-1", packs=3))
        for hour in (1, 7, 1):
            self.apply(notice("g-1", hour, quantity=1))
        line, = parse_lines(self.succeed("report", "refunds", "--json"))
        self.assertEqual((self.worth(), line["source"], line["quantity"]), (200, "g-1", 1))
        self.assertEqual([event["op"] for event in parse_lines(self.succeed(*TAKE_EVENTS))], ["reward", "chargeback"])
        self.assertRegex(self.succeed("history", "mira"), "chargeback x1 .*gems_paid -100 .*source: g-1")

    def test_three_notices_end_the_same_in_any_order_twice_from_two_processes_racing_the_claim(self):
        engines, raced = [self.engine() for _ in range(3)], set()
        with ThreadPoolExecutor(3) as pool:
            for number, (hours, last) in enumerate(itertools.product(
                    list(itertools.permutations((1, 2, 3))) * 3, ({}, {"money": 400}))):
                name = f"racer-{number}"
                notices = [notice(name, hour, **{1: {}, 2: {"money": 0}, 3: last}[hour]) for hour in hours]
                claims = [balance(name)] * (number % 7) + [claim(name, name)]
                *told, claimed = pool.map(lambda engine, requests: [engine.ask(each) for each in requests],
                                          engines, [notices, notices, claims])
                self.assertEqual({outcome(each) for results in told for each in results}, {"ok"})
                raced.add(claimed[-1].get("changes", {}).get("gems_paid"))
                self.assertIn(outcome(engines[0].ask(claims[-1])), ("ok", "charged_back"))
                read = engines[1].ask(balance(name))
                self.assertEqual((read["balances"], read["debts"]), ({"gems_paid": 60} if last else {}, {}), hours)
        self.assertGreater(len(raced), 1)
        self.assertEqual(self.closing(), {"apple": (18 * 60, 18 * 600)})

    def test_a_notice_whose_commit_is_in_doubt_takes_once(self):
        self.apply(claim("mira", "a-1", packs=3))
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        engine = self.engine("--deadline", "1", port=proxy.port)
        trap = proxy.trap("late")
        self.assertEqual(engine.ask(notice("a-1", 1, quantity=1))["status"], "unknown")
        trap.wait()
        trap.release()
        eventually(lambda: engine.ask(notice("a-1", 1, quantity=1))["status"] == "ok")
        self.assertEqual(self.worth(), 200)

    def test_through_a_node(self):
        node = self.start("serve", "--node", "0", "--db", self.url)
        address = eventually(lambda: re.search(r"node listening on (\S+)", node.log(), re.I))[1]
        client = self.start("apply", "--nodes", address)
        client.send(claim("mira", "a-1"), notice("a-1", 1, money=400) | {"dry_run": True}, notice("a-1", 1, money=100),
                    {"op": "lookup", "source": "a-1", "receipt": True})
        _, foreseen, taken, found = (client.next() for _ in range(4))
        self.assertEqual((foreseen["dry_run"], foreseen["changes"], taken["changes"],
                          found["receipt"]["money_refunded"]),
                         (True, {"gems_paid": -40}, {"gems_paid": -10}, 100))

    def test_money_with_a_point_or_a_null_is_invalid(self):
        self.apply(claim("mira", "a-1"))
        lines = lines_of([notice("a-1", 1, money=4.0), notice("a-1", 1, money=None), notice("a-1", 1) | {"at": 1}])
        results = parse_lines(self.run_command("apply", stdin=lines).stdout)
        self.assertEqual(([outcome(each) for each in results], self.worth()), (["bad_request"] * 3, 100))

    def test_in_one_file_a_claim_waits_for_the_refund_that_frees_its_source(self):
        claims = self.apply(*(claim("old", f"a-{each}") for each in range(10)))
        lines = [line for each, old in enumerate(claims) for line in (
            money.refund(old, restore=True), claim("new", f"a-{each}"), notice(f"a-{each}", 1))]
        self.assertEqual({(outcome(each), each["account"]) for each in self.apply(*lines)[2::3]}, {("ok", "new")})
        self.assertEqual((self.worth("old"), self.worth("new")), (0, 0))

    def test_a_cart_is_paid_once_and_refunded_by_product_or_whole(self):
        def cart(account):
            return order(account, "steam:77", (100, yen(1000, "steam")), (550, yen(5000, "steam")))

        paid, *again = (self.apply(cart(name))[0] for name in ("mira", "mira", "jun"))
        self.assertEqual([outcome(each) for each in again], ["already_claimed", "source_taken"])
        self.apply(money.refund(paid["steps"][2]))
        self.assertEqual(self.closing(), {"steam": (100, 1000)})
        self.apply(notice("steam:77", 1))
        self.assertEqual((self.worth(), self.closing(), self.refunded()), (0, {}, (6000, [5000, 1000])))
        self.assertEqual({line["source"] for line in parse_lines(self.succeed("report", "refunds", "--json"))},
                         {"steam:77"})

    def test_a_receipt_that_the_old_system_paid_isnt_paid_again_and_can_be_charged_back(self):
        imported = [order("mira", "a-1", (60, yen(600))), order("mira", "g-1", (120, yen(777, "google"))),
                    spend("mira", gems_paid=80)]
        for _ in range(2):
            self.assertEqual({outcome(each) for each in self.apply(*imported)}, {"ok"})
        self.assertEqual(self.closing(), {"google": (100, 648)})
        self.assertEqual(self.apply(claim("mira", "a-1"), notice("g-1", 1))[0]["details"]["owner"], "mira")
        self.assertEqual(self.worth(), -20)

    def test_a_plan_and_a_chargeback_take_nothing_twice(self):
        paid, *_ = self.apply(claim("mira", "a-1"), notice("a-1", 1), notice("a-1", 2, money=0),
                              notice("a-1", 3, money=200), gift("mira", "fence", gems_paid=50))
        plan = self.succeed("trace", paid["transaction"], "--account", "mira", "--plan")
        self.succeed("apply", stdin=plan)
        for hour, total in [(4, {}), (5, {"money": 0})]:
            self.apply(notice("a-1", hour, **total))
            self.assertEqual((self.worth(), self.worth("fence")), (0, 0))
        self.assertEqual(self.refunded()[1], [1000, -1000, 200, 800, -1000])

    def test_the_text_of_a_chargeback_is_erased_with_its_player(self):
        self.apply(notice("a-1", 0, money=1) | {"reason": "a secret"},
                   order("mira", "a-1", (60, yen(600)), (40, yen(400))),
                   *(notice("a-1", hour) | {"reason": "a secret"} for hour in (1, 2)))
        self.succeed("erase", "mira", "--yes")
        self.assertEqual(self.sql("SELECT notes FROM transactions WHERE notes IS NOT NULL"), [])


class OverHttp(GatewayTest):
    catalog = write(ORDERS)

    def serve(self, url):
        super().serve(url, "--tokens", write(
            token_entry("billing", "billing-secret-of-a-length", ["chargeback"])
            + token_entry("agent", "agent-secret-of-a-length", ["grant", "history"], "{ gold = 500 }")
            + token_entry("game", "game-secret-of-a-length", ["grant", "spend"], '"unlimited"')))

    def by(self, name, path, body, **headers):
        return self.call("POST", path, body, Authorization=f"Bearer {name}-secret-of-a-length", **headers)[:2]

    def test_a_chargeback_needs_its_right_and_no_key(self):
        body = {"source": "a-1", "at": "2027-03-02T09:00:00Z", "money": 400}
        self.apply(claim("mira", "a-1"))
        self.assertEqual(self.by("agent", "/v1/chargeback", body)[0], 403)
        for changed in ({"dry_run": True}, {}, {}, {"at": "2027-03-01T00:00:00Z"}, {"source": "early"}):
            self.assertEqual(self.by("billing", "/v1/chargeback", body | changed)[0], 200)
        self.assertEqual(self.by("billing", "/v1/accounts/mira/chargeback", body)[0], 400)
        found = self.call("GET", "/v1/lookup?source=a-1&receipt=true")[1]
        self.assertEqual((found["owner"], found["trail"][0]["request"]["operator"], self.held("mira", "gems_paid")),
                         ("mira", "billing", 60))

    def test_a_dry_run_needs_no_key_and_uses_no_budget(self):
        path, body = "/v1/accounts/mira/grant", {"assets": {"gold": 500}, "dry_run": True}
        for _ in range(2):
            status, foreseen = self.by("agent", path, body)
            self.assertEqual((status, foreseen["dry_run"], "transaction" in foreseen), (200, True, False))
        self.assertEqual(self.by("agent", path, body | {"assets": {"gold": 501}})[0], 403)
        self.assertEqual(self.by("billing", path, body)[0], 403)
        self.assertIn("Idempotency-Key", json.dumps(self.by("agent", path, body | {"dry_run": False})))
        self.assertEqual(self.sql("SELECT COUNT(*) FROM transactions"), [(0,)])

    def test_a_game_servers_token_is_not_staff(self):
        path, body = "/v1/accounts/mira/grant", {"assets": {"gold": 1}, "reason": "why"}
        self.by("game", path, body, **{"Idempotency-Key": "loot"})
        self.apply(grant("mira", gold=1))
        for key, status in [("first", 200), ("second", 422)]:
            self.assertEqual(self.by("agent", path, body | {"unless_staff_after": 0}, **{"Idempotency-Key": key})[0],
                             status)
        listed = self.call("GET", "/v1/accounts/mira/history?by_staff=true")[1]["transactions"]
        self.assertEqual([each["key"] for each in listed], ["first"])
