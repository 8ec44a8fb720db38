"""Lots, as the reports and the audit see them."""

import csv
import io
import json
import subprocess

import money
from harness import (BUILD, balance, batch, eventually, gift, grant, hold, keyed, outcome, parse_lines, query, spend,
                     write)
from money import SUPPORT, MoneyTest, claim, paid_report, refund, yen

MARCH, APRIL, MAY = (f"2027-0{month}-01T00:00:00+09:00" for month in (3, 4, 5))
APPLE, GOOGLE = ("JPY", "apple"), ("JPY", "google")


class TwoStores(MoneyTest):
    """Mira has bought 100 gems for 1,000 yen from Apple, and then 100 for 777 from Google."""

    def setUp(self):
        super().setUp()
        self.apple, self.google = self.apply_at(MARCH, claim("mira", "a-1"), claim("mira", "g-1", yen(777, "google")))


class Lots(TwoStores):
    def test_march_closes_at_1477_april_spends_933_and_the_last_gem_takes_the_last_yen(self):
        self.apply_at("2027-03-31T23:59:59.999+09:00", spend("mira", gems=30))
        march = paid_report(self, "--from", MARCH, "--to", APRIL)
        self.assertEqual(sum(line["closing"][1] for line in march.values()), 1477)

        self.apply_at(APRIL, spend("mira", gems=100))
        self.assertEqual(paid_report(self, "--from", APRIL, "--to", MAY), {
            APPLE: dict(zip(money.COLUMNS, [(70, 700), (0, 0), (70, 700), (0, 0), (0, 0)])),
            GOOGLE: dict(zip(money.COLUMNS, [(100, 777), (0, 0), (30, 233), (0, 0), (70, 544)]))})

        self.apply_at(MAY, spend("mira", gems=69))
        self.assertEqual(self.closing(), {"google": (1, 8)})
        self.apply_at(MAY, spend("mira", gems=1), refund(self.apple, debt=True))
        self.assertEqual(self.closing(), {})
        self.assertEqual(paid_report(self, "--from", MARCH, "--to", APRIL), march)

    def test_a_chargeback_takes_its_own_receipts_gems_first(self):
        self.apply(spend("mira", gems=30), refund(self.google))
        self.assertEqual(self.closing(), {"apple": (70, 700)})
        self.apply(claim("mira", "g-2", yen(500, "google")), refund(self.apple))
        self.assertEqual(self.closing(), {"google": (70, 350)})

    def test_a_refunded_spend_puts_its_lots_back_where_they_were(self):
        spent, _ = self.apply(spend("mira", gems=130), claim("mira", "s-1", yen(100, "steam")))
        self.apply(refund(spent))
        self.assertEqual(paid_report(self)[GOOGLE]["spent"], (0, 0))
        self.apply(spend("mira", gems=200))
        self.assertEqual(self.closing(), {"steam": (100, 100)})

    def test_money_moves_with_its_units_and_is_closing_while_on_hold(self):
        _, held = self.apply(gift("mira", "jun", gems_paid=110), hold("jun", {"gems_paid": 105}))
        self.assertEqual(self.closing(), {"apple": (100, 1000), "google": (100, 777)})
        self.apply(keyed("capture", "jun", of=held["transaction"], assets={"gems_paid": 102}, spend=True))
        self.assertEqual(self.closing(), {"google": (98, 762)})
        self.apply(spend("jun", gems=8))
        self.assertEqual(self.closing(), {"google": (90, 700)})

    def test_a_repaid_debt_is_refunded_and_a_gain_without_a_payment_costs_nothing(self):
        self.apply(spend("mira", gems=130), refund(self.google, debt=True), claim("mira", "s-1", yen(200, "steam")),
                   grant("mira", gems_paid=5))
        report = paid_report(self)
        self.assertEqual(report["JPY", "steam"]["refunded"], (30, 60))
        self.assertEqual(report["", ""]["bought"], (5, 0))

    def test_gems_that_were_split_into_too_many_lots_are_charged_back_through_a_hold(self):
        packs, = self.apply(claim("jun", "a-2", yen(99_999), packs=210))
        crumbs = [{"from": "jun", "to": "ren", "assets": {"gems_paid": 1}}] * 16
        self.apply(*(keyed("transfer", "jun", moves=crumbs) for _ in range(1300)),
                   *(gift("ren", "jun", gems_paid=10_400) for _ in range(2)))
        too_many, held, _ = self.apply(refund(packs, debt=True), hold("jun", {"gems_paid": 20_000}),
                                       refund(packs, debt=True))
        self.assertIn("hold some of the units", too_many["message"])
        self.apply(keyed("release", "jun", of=held["transaction"]))
        self.assertEqual(paid_report(self)[APPLE]["refunded"], (21_000, 99_999))
        self.succeed("audit")

    def test_a_bad_payment_is_invalid_and_says_why(self):
        for fault, why in [({"amount": -1}, "amount"), ({"tax": 5}, "tax"), ({"amount": 1.5}, "amount"),
                           *(({"currency": "USD", "amount": each}, "999 for $9.99") for each in (9.99, 10.0, "10.00")),
                           ({"currency": None}, "currency")]:
            result, = self.apply(claim("mira", "a-2", yen(1) | fault))
            self.assertEqual(result["status"], "invalid")
            self.assertIn(why, result["message"])
        self.assertEqual(outcome(self.apply(refund(self.apple, quantity=None))[0]), "bad_request")


class BeforeItWasPaid(MoneyTest):
    catalog = write(money.PAID_CATALOG.replace("paid = true", ""))

    def test_trades_and_debts_are_in_the_opening(self):
        _, held, trade = self.apply_at(MARCH, grant("mira", gems_paid=50), hold("mira", {"gems_paid": 10}),
                                       gift("mira", "jun", gems_paid=20))
        self.apply_at(MARCH, keyed("capture", "mira", of=held["transaction"], to="ren"), spend("jun", gems=20))
        self.apply_at(MARCH, refund(trade, debt=True, force=True, **SUPPORT))
        self.apply_at(MARCH, grant("jun", gems_paid=5))
        self.succeed("catalog", "publish", MoneyTest.catalog, "--now", APRIL)
        self.assertEqual(paid_report(self, "--from", APRIL)["", ""]["opening"], (50, 0))
        self.assertEqual(self.sql("SELECT SUM(amount) FROM balances"), [(50,)])

    def test_the_refund_of_an_earlier_trade_returns_the_oldest_lot(self):
        _, trade = self.apply_at(MARCH, grant("mira", gems_paid=50), gift("mira", "jun", gems_paid=50))
        self.succeed("catalog", "publish", MoneyTest.catalog, "--now", APRIL)
        self.apply_at(APRIL, claim("mira", "a-1"), refund(trade, force=True, **SUPPORT), spend("mira", gems=50))
        self.assertEqual(self.closing(), {"apple": (100, 1000)})

    def test_what_was_held_is_the_oldest_lot_and_no_closed_month_changes(self):
        _, spent, held = self.apply_at(MARCH, grant("mira", gems_paid=50), spend("mira", gems=5),
                                       hold("mira", {"gems_paid": 10}))
        self.assertEqual(paid_report(self, "--to", APRIL), {})
        self.succeed("catalog", "publish", MoneyTest.catalog, "--now", APRIL)
        self.apply_at(APRIL, claim("mira", "a-1"), keyed("release", "mira", of=held["transaction"]), refund(spent),
                      spend("mira", gems=51))
        april = paid_report(self, "--from", APRIL)
        self.assertEqual([april["", ""][name] for name in money.COLUMNS], [(45, 0), (0, 0), (45, 0), (0, 0), (0, 0)])
        self.assertEqual(self.closing(), {"apple": (99, 990)})
        self.assertEqual(paid_report(self, "--to", APRIL), {})
        self.succeed("audit")


class Reports(TwoStores):
    def test_a_chargeback_of_gems_that_are_all_spent_is_listed(self):
        _, charged = self.apply_at(APRIL, spend("mira", gems=200), refund(self.google, partial=True))
        self.assertEqual(parse_lines(self.succeed("report", "refunds", "--json", "--from", APRIL)), [{
            "time": charged["time"], "account": "mira", "transaction": charged["transaction"],
            "of": self.google["transaction"], "source": "g-1", "payment": yen(777, "google"), "changes": {},
            "shortfall": {"gems_paid": 100}, "owed": {}}])
        self.assertRegex(self.succeed("report", "refunds"), "g-1 +JPY +777 +google +gems_paid 100")
        self.assertEqual(self.succeed("report", "refunds", "--to", APRIL), "no refund was made in this period\n")

    def test_the_refunds_of_some_packs_add_up_to_the_receipt(self):
        packs, = self.apply(claim("jun", "a-2", yen(2000.0), packs=3))
        self.apply(refund(packs, quantity=1), refund(packs))
        rows = csv.DictReader(io.StringIO(self.succeed("report", "refunds", "--csv")))
        self.assertEqual([(row["quantity"], row["money"]) for row in rows], [("1", "667"), ("2", "1333")])

    def test_each_account_of_a_trade_and_each_step_of_a_batch_has_its_line(self):
        trade, cart, _ = self.apply(gift("mira", "jun", gems_paid=9),
                                    batch("ren", claim("ren", "a-2"), grant("ren", gold=1)), spend("jun", gems=4))
        self.apply(refund(trade, debt=True, force=True, **SUPPORT), refund(cart))
        lines = parse_lines(self.succeed("report", "refunds", "--json"))
        self.assertEqual([(each["account"], each["source"], each["changes"], each["owed"]) for each in lines], [
            ("jun", "", {"gems_paid": -5}, {"gems_paid": 4}), ("mira", "", {"gems_paid": 9}, {}),
            ("ren", "a-2", {"gold": -1}, {}), ("ren", "a-2", {"gems_paid": -100}, {})])

    def test_players_text_stays_text_in_csv(self):
        names = ["=1+1", "+x", "-x", "@SUM(A1)", '"=x', 'a","=x', "a;=x", "미라"]
        claims = self.apply(*(claim(name, name, yen(5, name)) for name in names))
        self.assertEqual({outcome(each) for each in self.apply(*map(refund, claims))}, {"ok"})
        for report, columns in (("refunds", ("account", "source", "store")), ("paid", ("store",))):
            rows = list(csv.DictReader(io.StringIO(self.succeed("report", report, "--csv"))))
            for column in columns:
                cells = {row[column] for row in rows} - {"apple", "google"}
                self.assertEqual({cell.replace("'", "") for cell in cells}, set(names))
                self.assertEqual([cell for cell in cells for part in cell.split(";")
                                  if part.lstrip('"')[:1] in tuple("=+-@")], [])
        self.assertIn({"store": "google", "closing_money": "777"},
                      [{name: row[name] for name in ("store", "closing_money")} for row in rows])

    def test_sums_past_64_bits_are_exact(self):
        most = 2**53 - 1
        self.apply(*(keyed("grant", f"whale-{number}", assets={"gems_paid": most}, payment=yen(most, "big"))
                     for number in range(2100)))
        self.assertEqual(paid_report(self)["JPY", "big"]["closing"], (2100 * most, 2100 * most))

    def test_a_report_waits_for_no_writer_and_sees_nothing_uncommitted(self):
        writer = self.session()
        writer.begin()
        query(writer, "DELETE FROM transactions")
        query(writer, "DELETE FROM paid_lots")
        self.assertEqual(paid_report(self)[GOOGLE]["closing"], (100, 777))
        self.succeed("report", "refunds")

    def test_a_reader_may_pause_for_longer_than_a_session_lasts(self):
        self.apply(*map(refund, self.apply(*(grant(f"player-{number}", gold=1) for number in range(5000)))))
        self.sql("UPDATE accounts SET recent_balances = CONCAT(recent_balances, '\\nsword\\t7')")
        sessions = "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE()"
        for words, lines, status in ((["report", "refunds", "--json"], 5000, 0), (["audit"], 5002, 1)):
            with subprocess.Popen([BUILD / "bursar", *words, "--db", self.url], stdout=subprocess.PIPE) as command:
                command.stdout.readline()
                eventually(lambda: self.sql(sessions) == [(1,)])
                self.assertEqual((1 + len(command.stdout.readlines()), command.wait()), (lines, status))

    def test_a_wrong_period_is_a_wrong_call(self):
        for period in (["--from", "2027-03-01"], ["--to", "soon"], ["--from", APRIL, "--to", MARCH],
                       ["--json", "--csv"]):
            finished = self.run_command("report", "paid", *period)
            self.assertEqual((finished.returncode, finished.stdout), (2, ""), period)
            self.assertIn(period[0], finished.stderr)

    def test_a_damaged_row_fails_a_report_that_needs_it(self):
        whole, (middle,) = paid_report(self), self.sql("SELECT MIN(created_at) + INTERVAL 1 SECOND FROM ledger")[0]
        self.sql("UPDATE transactions SET ledger_lines = '[[\"gems_paid\",' WHERE sequence = 2")
        self.assertEqual(paid_report(self), whole)
        finished = self.run_command("report", "paid", "--from", f"{middle.isoformat()}Z")
        self.assertEqual((finished.returncode, finished.stdout), (1, ""))
        self.assertIn("bursar audit", finished.stderr)


class Audit(TwoStores):
    def setUp(self):
        super().setUp()
        owing, = self.apply(claim("jun", "a-2"))
        self.apply(hold("mira", {"gems_paid": 10}), spend("jun", gems=30), refund(owing, debt=True))

    def test_it_finds_and_mends_each_edit_of_lots_and_debts(self):
        def tables():
            return [sorted(self.sql(f"SELECT * FROM {table}")) for table in ("paid_lots", "account_state")]

        before = tables()
        for edit, fault in [
                ("UPDATE paid_lots SET money = money - 1 WHERE store = 'google'", "100 units for 776"),
                ("UPDATE paid_lots SET store = 'steam' WHERE hold <> 0", "on hold"),
                ("DELETE FROM paid_lots", "lacks lot"),
                ("INSERT INTO paid_lots VALUES ('nobody', 'gems_paid', 0, 7, 1, 1, 'JPY', 'apple')", '"nobody"'),
                ("DELETE FROM account_state WHERE kind = 'debt'", "debt")]:
            with self.subTest(edit):
                self.sql(edit)
                found = self.run_command("audit")
                self.assertEqual(found.returncode, 1)
                self.assertIn(fault, found.stdout)
                self.succeed("audit", "--repair", "--yes")
                self.assertEqual(tables(), before)

    def test_a_prize_that_pays_a_debt_is_no_mismatch(self):
        self.succeed("catalog", "publish", write(money.PAID_CATALOG + """
            [tables.box]
            entries.gems = { weight = 1, grants = { gems_paid = [1, 9] } }
            [rewards.box]
            draws = { box = 1 }"""))
        prize, = self.apply({"op": "reward", "account": "jun", "reward": "box", "source": "s"})
        self.assertEqual((prize["repaid"], prize["changes"]), (prize["draws"][0]["grants"], {}))
        self.succeed("audit")

    def test_a_gain_that_passed_a_deleted_debt_is_named_until_it_is_accepted(self):
        self.sql("DELETE FROM account_state WHERE kind = 'debt'")
        self.apply(claim("jun", "a-3"))
        self.assertIn('adds "gems_paid" while some is owed', self.run_command("audit", "--repair", "--yes").stdout)
        self.succeed("audit", "--accept", "jun", "--operator", "dba", "--reason", "incident 7")
        self.succeed("audit")
        self.assertEqual(self.apply(balance("jun"))[0]["debts"], {"gems_paid": 30})

    def test_a_spend_of_an_edited_lot_is_accepted_and_the_report_then_agrees_with_the_lots(self):
        self.apply(*(claim("ren", f"r-{number}") for number in range(12)))
        self.sql("UPDATE paid_lots SET money = 5000, store = 'steam' WHERE account = 'ren'")
        self.apply(spend("ren", gems=950))
        self.assertIn("breaks the chain of a lot", self.run_command("audit", "--repair").stdout)
        accepted = json.loads(self.succeed("audit", "--accept", "ren", "--operator", "dba", "--reason", "incident 7"))
        self.assertEqual(accepted["changes"], {})
        self.succeed("audit")
        money.assert_that_the_lots_have_the_closing(self)

    def test_a_lost_purchase_is_accepted_with_its_money(self):
        self.apply(spend("mira", gems=120))
        self.sql("DELETE FROM transactions WHERE account = 'mira' AND sequence = 2")
        self.succeed("audit", "--accept", "mira", "--operator", "dba", "--reason", "incident 7")
        self.succeed("audit", "--repair")
        self.assertEqual(self.closing(), {"apple": (10, 100), "google": (70, 544)})

    def test_a_spend_stops_at_lots_that_are_missing(self):
        self.apply(*(claim("ren", f"r-{number}") for number in range(12)))
        self.sql("DELETE FROM paid_lots WHERE account = 'ren'")
        request = spend("ren", gems=950)
        self.assertIn("run an audit", self.apply(request)[0]["message"])
        self.succeed("audit", "--repair")
        self.assertEqual(self.apply(request)[0]["balances"], {"gems_paid": 250})


class Races(MoneyTest):
    def race(self, engines, *requests):
        for engine, theirs in zip(engines, requests):
            engine.send(*theirs)
        return [engine.next() for engine, theirs in zip(engines, requests) for _ in theirs]

    def test_two_processes_never_refund_more_than_the_quantity(self):
        engines = [self.engine(), self.engine()]
        for number in range(20):
            engines[0].ask(grant("mira", gems_paid=1000))
            packs = engines[number % 2].ask(claim("mira", f"a-{number}", yen(1001), packs=5))
            results = self.race(engines, *([refund(packs, quantity=1) for _ in range(4)] for _ in engines))
            self.assertEqual(sorted(map(outcome, results)), ["already_refunded"] * 3 + ["ok"] * 5)
        self.assertEqual(self.closing(), {"": (20_000, 0)})
        self.succeed("audit")

    def test_exactly_one_account_claims_a_restored_receipt_each_time(self):
        engines = [self.engine(), self.engine(), self.engine()]
        owner = engines[0].ask(claim("first", "a-1"))
        for number in range(15):
            self.assertEqual(outcome(engines[number % 3].ask(refund(owner, restore=True))), "ok")
            results = self.race(engines, *([claim(f"{name}-{number}", "a-1")] for name in "xyz"))
            owner, = [each for each in results if outcome(each) == "ok"]
            self.assertEqual({each["details"]["owner"] for each in results if each is not owner}, {owner["account"]})
        self.assertEqual(self.closing(), {"apple": (100, 1000)})
        self.succeed("audit")
