"""Each path of docs/guides/receipts.md, as a game's billing server would take it."""

import re
from concurrent.futures import ThreadPoolExecutor

import money
from harness import ROOT, balance, batch, keyed, outcome, parse_lines, spend, write
from money import MoneyTest, claim, yen

RECIPE = "".join(re.findall(r"```toml\n(.*?)```", (ROOT / "docs/guides/receipts.md").read_text(), re.S))


def take(account, reward, source):
    return {"op": "reward", "account": account, "reward": reward, "source": source}


def order(account, source, *products):
    """Each product is its gems and its payment."""
    return batch(account, take(account, "order", source),
                 *(keyed("grant", account, assets={"gems_paid": gems}, payment=paid) for gems, paid in products))


class Billing:
    def __init__(self, engine):
        self.ask = engine.ask

    def find(self, source):
        """The claim, and the id to refund."""
        found = self.ask({"op": "lookup", "source": source})
        return found, found["result"].get("batch", found["result"]["transaction"])

    def charge_back(self, source, notice):
        tried = None
        while outcome(self.ask(take(f"notice:{notice}", "void_receipt", source))) != "ok":
            found, of = self.find(source)
            if found["result"]["request"]["reward"] == "void_receipt" or of == tried:
                return
            tried, account, has_refunded = of, found["result"]["account"], False
            while of:
                refund = self.ask({"op": "refund", "account": account, "key": f"{notice}:{of}", "of": of, "debt": True})
                has_refunded |= outcome(refund) == "ok"
                reversal = self.ask({"op": "lookup", "account": account, "key": f"reversal:{of}"})
                of = (reversal["found"] and reversal["result"]["version"] <= refund["version"]
                      and reversal["result"]["transaction"])
            if has_refunded:
                return

    def reverse(self, source, gems, paid):
        found, of = self.find(source)
        request = {"account": found["result"]["account"], "key": f"reversal:{of}"}
        if found["result"]["request"]["reward"] == "void_receipt":
            return self.ask(request | {"op": "refund", "of": of, "restore": True})
        if "refunded_by" in found["result"]:
            return self.ask(request | {"op": "grant", "assets": {"gems_paid": gems}, "payment": paid})


class Receipts(MoneyTest):
    catalog = write(money.PAID_CATALOG + RECIPE)

    def setUp(self):
        super().setUp()
        self.billing = Billing(self.engine())
        self.ask = self.billing.ask
        self.addCleanup(self.succeed, "audit")

    def worth(self, account="mira"):
        read = self.ask(balance(account))
        return read["balances"].get("gems_paid", 0) - read["debts"].get("gems_paid", 0)

    def test_a_chargeback_takes_once_however_often_it_is_told(self):
        self.ask(claim("mira", "a-1"))
        self.ask(spend("mira", gems=30))
        for notice in ("n-1", "n-1", "n-2"):
            self.billing.charge_back("a-1", notice)
        self.assertTrue(self.ask(claim("mira", "a-1"))["refunded_by"])
        self.assertEqual(self.worth(), -30)

    def test_a_chargeback_before_its_claim_stops_the_claim_until_it_is_reversed(self):
        for notice in ("n-1", "n-2"):
            self.billing.charge_back("a-1", notice)
        self.assertEqual(self.ask(claim("mira", "a-1"))["details"]["owner"], "notice:n-1")
        for _ in range(2):
            self.assertEqual(outcome(self.billing.reverse("a-1", 100, yen(1000))), "ok")
        self.billing.charge_back("a-1", "n-1")
        self.ask(claim("mira", "a-1"))
        self.billing.reverse("a-1", 100, yen(1000))
        self.assertEqual(self.worth(), 100)

    def test_a_chargeback_that_races_its_claim_leaves_nothing_paid(self):
        other, outcomes = self.engine(), set()
        with ThreadPoolExecutor(1) as pool:
            for number in range(1000):
                charged = pool.submit(self.billing.charge_back, f"a-{number}", f"n-{number}")
                for _ in range(number % 3):
                    other.ask(balance("mira"))
                outcomes.add(outcome(other.ask(claim("mira", f"a-{number}"))))
                charged.result()
                if number >= 30 and len(outcomes) == 2:
                    break
        self.assertEqual((outcomes, self.worth()), ({"ok", "source_taken"}, 0))

    def test_a_reversal_pays_the_debt_once_and_can_be_charged_back_in_turn(self):
        self.ask(claim("mira", "a-1"))
        self.ask(spend("mira", gems=30))
        self.billing.charge_back("a-1", "n-1")
        for _ in range(2):
            self.billing.reverse("a-1", 100, yen(1000))
            self.billing.charge_back("a-1", "n-1")
        self.assertEqual(self.closing(), {"apple": (70, 700)})
        for _ in range(2):
            self.billing.charge_back("a-1", "n-2")
        self.assertEqual(self.worth(), -30)

    def test_a_chargeback_also_takes_a_pack_that_was_refunded_and_given_again(self):
        self.ask(money.refund(self.ask(claim("mira", "a-1", packs=3)), quantity=1, debt=True))
        self.billing.reverse("a-1", 100, yen(1000))
        self.billing.charge_back("a-1", "n-1")
        self.assertEqual((self.worth(), self.closing()), (0, {}))

    def test_in_one_file_a_claim_waits_for_the_refund_that_frees_its_source(self):
        lines = [line for each in range(10) for line in (
            money.refund(self.ask(claim("old", f"a-{each}")), restore=True), claim("new", f"a-{each}"))]
        self.assertEqual({outcome(each) for each in self.apply(*lines)}, {"ok"})

    def test_a_chargeback_follows_a_receipt_that_is_restored_meanwhile(self):
        old = self.ask(claim("old", "a-1"))

        def restore_before_the_refund(request):
            if request.get("of") == old["transaction"]:
                self.ask(money.refund(old, restore=True))
                self.assertEqual(outcome(self.ask(claim("new", "a-1"))), "ok")
            return self.ask(request)

        self.billing.ask = restore_before_the_refund
        self.billing.charge_back("a-1", "n-1")
        self.assertEqual((self.worth("old"), self.worth("new"), self.held("new", "gems_paid")), (0, 0, 0))
        self.assertEqual(len(parse_lines(self.succeed("report", "refunds", "--json"))), 2)

    def test_a_cart_is_paid_once_and_refunded_by_product_or_whole(self):
        def cart(account):
            return order(account, "steam:77", (100, yen(1000, "steam")), (550, yen(5000, "steam")))

        paid = self.ask(cart("mira"))
        self.assertEqual([outcome(self.ask(cart(name))) for name in ("mira", "jun")],
                         ["already_claimed", "source_taken"])
        self.ask(money.refund(paid["steps"][2]))
        self.assertEqual(self.closing(), {"steam": (100, 1000)})
        self.billing.charge_back("steam:77", "n-1")
        self.assertEqual((self.worth(), self.closing()), (0, {}))
        self.assertTrue(self.billing.find("steam:77")[0]["result"]["refunded_by"])
        self.assertEqual({line["source"] for line in parse_lines(self.succeed("report", "refunds", "--json"))},
                         {"steam:77"})

    def test_a_receipt_that_the_old_system_paid_isnt_paid_again_and_can_be_charged_back(self):
        imported = [order("mira", "a-1", (60, yen(600))), order("mira", "g-1", (120, yen(777, "google"))),
                    spend("mira", gems_paid=80)]
        for _ in range(2):
            self.assertEqual({outcome(each) for each in self.apply(*imported)}, {"ok"})
        self.assertEqual(self.closing(), {"google": (100, 648)})
        self.assertEqual(self.ask(claim("mira", "a-1"))["details"]["owner"], "mira")
        self.billing.charge_back("g-1", "n-1")
        self.assertEqual(self.worth(), -20)

    def test_a_token_of_200_bytes_takes_every_path(self):
        source = "google:" + "t" * 200
        self.assertEqual(outcome(self.ask(claim("mira", source))), "ok")
        self.billing.charge_back(source, "12345678-1234-1234-1234-123456789012")
        self.assertEqual(self.worth(), 0)
        self.billing.reverse(source, 100, yen(1000))
        self.assertEqual(self.worth(), 100)
        self.assertEqual(parse_lines(self.succeed("report", "refunds", "--json"))[0]["source"], source)
