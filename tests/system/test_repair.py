"""A repair beside running engines, and the way out when a write was built on a tampered table."""

import json
from concurrent.futures import ThreadPoolExecutor

import players
from harness import (TAKE_EVENTS, DatabaseTest, balance, batch, eventually, forge, gift, grant, hand_over, keyed,
                     outcome, parse_lines, purchase, query, spend, write)

REPAIR = ["audit", "--repair", "--yes"]
ACCEPT = ["--operator", "dba", "--reason", "incident 7"]


class Repair(DatabaseTest):
    def assert_that_the_ledger_sums_to_the_balances(self):
        self.assertEqual(self.sql("SELECT SUM(amount) FROM ledger"), self.sql("SELECT SUM(amount) FROM balances"))

    def test_it_lowers_what_a_player_holds_only_with_consent(self):
        self.apply(grant("mira", gold=100), grant("jun", gold=100))
        self.apply(grant("mira", gold=900), forge("kai"))
        self.succeed(*TAKE_EVENTS)
        self.sql("DELETE FROM transactions WHERE sequence = 2 OR account = 'kai'")
        self.tamper("jun", gold=1)
        barred = self.run_command("audit", "--repair")
        self.assertEqual((barred.returncode, self.held("mira"), self.held("jun")), (1, 1000, 100))
        self.assertEqual((self.held("kai", "blade"), self.sql("SELECT account FROM item_state")), (1, [(b"kai",)]))
        self.assertRegex(barred.stdout, '"mira".*--yes')
        self.succeed(*REPAIR)
        self.assertEqual((self.held("mira"), self.held("kai", "blade")), (100, 0))

    def test_a_lost_receipt_that_repaid_a_debt_stays_taken_and_the_debt_paid(self):
        first, second = [{"op": "reward", "account": "mira", "reward": "gem_pack", "source": each} for each in "ab"]
        bought = self.apply(first, spend("mira", gems_paid=100))[0]
        self.apply(keyed("refund", "mira", of=bought["transaction"], debt=True), second)
        self.succeed(*TAKE_EVENTS)
        self.sql("DELETE FROM transactions WHERE sequence = 4")
        self.assertIn("0 mended", self.run_command("audit", "--repair").stdout)
        read, claimed = self.apply(balance("mira"), second | {"account": "jun"})
        self.assertEqual(read["debts"], {})
        self.assertNotEqual(outcome(claimed), "ok")

    def test_a_lost_last_spend_is_named_and_paid_back_only_with_consent(self):
        self.apply(grant("mira", gold=100), spend("mira", gold=60))
        self.succeed(*TAKE_EVENTS)
        self.sql("DELETE FROM transactions WHERE sequence = 2")
        self.assertRegex(self.run_command("audit", "--repair").stdout, "is at row 2 .* end at row 1; left as it is")
        self.assertEqual(self.held("mira"), 40)

    def test_an_account_whose_row_is_lost_takes_no_write_until_it_is_mended(self):
        self.apply(grant("mira", gold=100))
        self.sql("DELETE FROM accounts")
        again = grant("mira", gold=1)
        self.assertIn("run `bursar audit --repair`", self.apply(again)[0]["message"])
        self.succeed("audit", "--repair")
        self.assertEqual(self.apply(again)[0]["balances"], {"gold": 101})

    def test_an_engine_forgets_what_it_loaded_before(self):
        self.apply(grant("mira", gold=100), grant("jun", gold=100), keyed("freeze", "jun", operator="o", reason="r"))
        self.tamper("mira", gold=9000)
        self.sql("DELETE FROM account_state")
        engine = self.engine()
        self.assertEqual(engine.ask(balance("mira"))["balances"], {"gold": 9000})
        self.assertFalse(engine.ask(balance("jun"))["frozen"])
        self.succeed(*REPAIR)
        self.assertEqual(outcome(engine.ask(spend("mira", gold=5000))), "insufficient")
        self.assertEqual(outcome(engine.ask(spend("jun", gold=1))), "frozen")
        self.succeed("audit")

    def test_a_locked_account_is_named_and_the_others_are_mended(self):
        self.apply(grant("jun", gold=1), grant("mira", gold=1))
        self.tamper("jun", gold=7)
        self.tamper("mira", gold=7)
        stranger = self.session()
        stranger.begin()
        query(stranger, "SELECT 1 FROM balances WHERE account = 'jun' AND asset = 'gold' FOR UPDATE")
        repaired = self.run_command(*REPAIR)
        self.assertRegex(repaired.stdout, '"jun": differs from its rows, and is locked')
        self.assertEqual((repaired.returncode, self.held("jun"), self.held("mira")), (1, 7, 1))

    def test_a_write_on_a_tampered_balance_is_accepted_and_then_taken_back(self):
        self.apply(grant("mira", gold=100, potion=1))
        self.tamper("mira", gold=9000, potion=9000)
        self.apply(spend("mira", gold=500))
        repaired = self.run_command(*REPAIR)
        self.assertIn('row 2 breaks the chain of "gold"', repaired.stdout)
        self.assertEqual((repaired.returncode, self.held("mira"), self.held("mira", "potion")), (1, 8500, 1))

        engine = self.engine()
        engine.ask(balance("mira"))
        accepted = json.loads(self.succeed("audit", "--accept", "mira", *ACCEPT))
        self.assertEqual((accepted["op"], accepted["changes"]), ("adjust", {"gold": 8900}))
        taken_back = engine.ask(keyed("adjust", "mira", changes={"gold": -8500}, operator="dba", reason="incident 7"))
        self.assertEqual((taken_back["balances"], taken_back["version"]), ({"gold": 0}, 4))
        self.succeed("audit")
        self.assert_that_the_ledger_sums_to_the_balances()
        self.assertEqual(parse_lines(self.succeed(*TAKE_EVENTS))[2]["request"]["reason"], "incident 7")
        self.assertIn("incident 7", self.succeed("history", "mira"))

        self.sql("UPDATE transactions SET ledger_lines = '[[\"gold\",100,100],[\"potion\",5,5]]' WHERE sequence = 1")
        self.assertIn("have changed since row 3 accepted them", self.run_command(*REPAIR).stdout)
        self.assertEqual(self.held("mira", "potion"), 1)

    def test_a_receipt_that_was_paid_twice_is_named_until_it_is_accepted(self):
        receipt = {"op": "reward", "reward": "gem_pack", "source": "receipt"}
        self.apply(receipt | {"account": "jun"})
        self.sql("DELETE FROM claims")
        self.apply(receipt | {"account": "mira"})
        self.assertIn('"jun": row 1 made the claim "source:receipt", and so did row 1 of account "mira"',
                      self.run_command(*REPAIR).stdout)
        self.assertEqual(json.loads(self.succeed("audit", "--accept", "jun", *ACCEPT))["changes"], {})
        self.succeed("audit")

    def test_lost_rows_are_accepted_with_the_state_that_they_left(self):
        self.apply(grant("mira", gold=100), keyed("freeze", "mira", operator="o", reason="r"), grant("mira", potion=1))
        self.sql("DELETE FROM transactions WHERE sequence < 3")
        self.succeed("audit", "--accept", "mira", *ACCEPT)
        self.sql("DELETE FROM account_state")
        self.sql("DELETE FROM accounts")
        self.sql("DELETE FROM saved_balances")
        self.succeed(*REPAIR)
        held = self.apply(balance("mira"))[0]
        self.assertEqual((held["balances"], held["frozen"]), ({"gold": 100, "potion": 1}, True))
        self.assert_that_the_ledger_sums_to_the_balances()

    def test_a_payers_lost_last_row_is_never_paid_back(self):
        # Enough rows between them that the payer's page comes first.
        self.apply(*[grant("m", gold=1) for _ in range(5000)], grant("a", gold=1000), grant("b", gold=1000),
                   gift("a", "y", gold=900), batch("z", spend("b", gold=900), grant("z", gold=900)))
        self.succeed(*TAKE_EVENTS)
        self.sql("DELETE FROM transactions WHERE account IN ('a', 'b') AND sequence = 2")
        for account in "yzab":
            self.assertIn("0 mended", self.run_command(*REPAIR).stdout)
            self.succeed("audit", "--accept", account, *ACCEPT)
        self.succeed("audit")
        self.assertEqual([self.held(account) for account in "abyz"], [100, 100, 900, 900])
        self.assert_that_the_ledger_sums_to_the_balances()

    def test_an_item_that_came_in_a_lost_row_stays_where_it_is(self):
        item = self.apply(forge("mira"))[0]["items"][0]["id"]
        self.apply(grant("jun", gold=1), grant("jun", gold=1), hand_over("mira", "jun", item))
        self.succeed(*TAKE_EVENTS)
        self.sql("DELETE FROM transactions WHERE account = 'jun' AND sequence > 1")
        for account in ("jun", "mira"):
            self.assertEqual(self.run_command(*REPAIR).returncode, 1)
            self.succeed("audit", "--accept", account, *ACCEPT)
        self.succeed(*REPAIR)
        self.assertEqual(self.sql("SELECT account FROM item_state"), [(b"jun",)])
        self.assertEqual(outcome(self.apply(hand_over("jun", "sol", item))[0]), "ok")
        self.succeed("audit")

    def test_an_acceptance_makes_a_balance_count_its_items(self):
        self.apply(forge("mira"))
        self.tamper("mira", blade=9)
        self.apply(forge("mira"))
        self.succeed("audit", "--accept", "mira", *ACCEPT)
        self.assertEqual(self.apply(forge("mira"))[0]["balances"], {"blade": 3})
        self.succeed("audit")

    def test_an_edited_row_is_accepted_at_what_the_account_holds(self):
        self.apply(grant("mira", gold=100))
        self.sql("UPDATE transactions SET ledger_lines = '[[\"gold\",9000,9000]]'")
        self.assertEqual(json.loads(self.succeed("audit", "--accept", "mira", *ACCEPT))["changes"], {"gold": -8900})
        self.assertIn("0 mended", self.succeed(*REPAIR))
        self.assertEqual(self.held("mira"), 100)

    def test_a_lost_sale_is_accepted_and_the_stock_is_checked_again(self):
        self.apply(grant("mira", gems_free=50), purchase("mira", "founder_cape"), grant("mira", gold=1))
        self.sql("DELETE FROM transactions WHERE sequence = 2")
        self.succeed("audit", "--accept", "mira", *ACCEPT)
        self.succeed("audit")
        self.sql("UPDATE stock SET sold = 1000")
        self.succeed(*REPAIR)
        self.assertEqual(self.sql("SELECT sold FROM stock"), [(1,)])

    def test_a_daily_reward_that_was_paid_twice_is_named(self):
        for _ in range(3):  # Two are in one day, also when a day ends meanwhile.
            self.sql("DELETE FROM account_state")
            self.apply({"op": "reward", "account": "mira", "reward": "daily_login"})
        self.assertIn('paid the reward "daily_login" in one period', self.run_command("audit").stdout)
        self.succeed("audit", "--accept", "mira", *ACCEPT)
        self.succeed("audit")

    def test_a_wrong_call_to_accept_stores_nothing(self):
        self.apply(grant("mira", gold=1))
        for words, status, named in [(["mira"], 2, "--operator"), (["nobody", *ACCEPT], 1, "has no transactions"),
                                     (["mira", "--operator", "dba", "--reason", "x" * 300], 2, "reason"),
                                     (["mira", "--repair", *ACCEPT], 2, "--repair")]:
            refused = self.run_command("audit", "--accept", *words)
            self.assertEqual(refused.returncode, status)
            self.assertIn(named, refused.stderr)
        self.assertEqual(self.sql("SELECT COUNT(*) FROM transactions"), [(1,)])


class UnderLoad(DatabaseTest):
    catalog = write(players.CATALOG.replace(f"stock = {players.STOCK}", "stock = 1000000") + "assets.dust = {}")

    def test_busy_accounts_are_mended_and_no_write_is_harmed(self):
        """Nobody trades dust, so no write is built on what is tampered with. Being saved, it is in no engine's row."""
        accounts = [f"player-{number}" for number in range(8)] + ["bank"]
        self.apply(*[grant(account, dust=5) for account in accounts])
        for account in accounts:
            self.succeed("audit", "--accept", account, *ACCEPT)
        callers = players.Players(1)
        with ThreadPoolExecutor() as pool:
            runs = [pool.submit(callers.play, self.engine()) for _ in range(2)]
            try:
                for turn in range(1, 4):
                    eventually(lambda: len(callers.history) > 500 * turn)
                    self.sql("UPDATE stock SET sold = sold + 100000 WHERE offer IN ('rare', 'flash')")
                    for account in accounts:
                        self.sql("UPDATE saved_balances SET amount = 6 WHERE account = %s AND asset = 'dust'", account)
                    self.assertIn("11 mended, 0 mismatches left", self.succeed(*REPAIR))
            finally:
                callers.stopping.set()
            for run in runs:
                run.result()
        self.assertLessEqual(callers.statuses().keys(), {"ok", "refused", "invalid"})
        self.succeed("audit")
