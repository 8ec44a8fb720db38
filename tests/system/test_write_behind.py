"""An account's balances are in its row or in `saved_balances`. Every way to read them is current."""

import json

from harness import CATALOG, DatabaseTest, balance, forge, gift, grant, outcome, purchase, query, spend, write

# Names that contain each other, that JSON must escape, and that soon fill a row.
ASSETS = ["old", "gold_2", 'a "quote"', "back\\slash\\", "é", "],[",
          *[f"{'long' * 14}_{number}" for number in range(24)]]
ACCEPT = ["audit", "--accept", "mira", "--operator", "support", "--reason", "an edit"]


class WriteBehind(DatabaseTest):
    catalog = write(CATALOG.read_text() + "".join(f"[assets.{json.dumps(name)}]\n" for name in ASSETS))

    def shown(self, account="mira", table="balances"):
        rows = self.sql(f"SELECT asset, amount FROM {table} WHERE account = %s", account)
        self.assertEqual(len(rows), len(dict(rows)))
        return {asset.decode(): amount for asset, amount in rows}

    def fill(self, account="mira"):
        """Leaves it with saved balances, of which that of gold is out of date."""
        self.apply(grant(account, gold=1000, **dict.fromkeys(ASSETS, 1)))
        self.apply(spend(account, gold=10))
        self.assertEqual((self.shown(account, "saved_balances")["gold"], self.held(account)), (1000, 990))

    def mismatches(self, *words):
        finished = self.run_command("audit", *words)
        self.assertEqual(finished.returncode, 1, finished.stdout + finished.stderr)
        return finished.stdout + finished.stderr

    def test_an_account_with_few_assets_needs_only_its_row(self):
        self.apply(grant("mira", gold=10_000), *[purchase("mira", "potion") for _ in range(200)])
        self.assertEqual((self.shown(), self.shown("mira", "saved_balances")), ({"gold": 5000, "potion": 200}, {}))
        self.assertEqual(self.sql("SELECT COUNT(unsaved) FROM transactions"), [(0,)])

    def test_both_views_and_another_engine_are_current_after_each_write(self):
        engines = [self.engine(), self.engine()]
        held = {}
        for number, name in enumerate(ASSETS * 2):
            held[name] = held.get(name, 0) + number + 1
            engines[number // 3 % 2].ask(grant("mira", **{name: number + 1}))
            self.assertEqual((self.shown(), self.shown("mira", "current_balances")), (held, held))
        self.assertEqual(self.apply(balance("mira"))[0]["balances"], held)
        self.assertNotIn(self.shown("mira", "saved_balances"), ({}, held))
        self.succeed("audit")

    def test_a_refusal_and_a_read_of_the_account_keep_its_recent_balances(self):
        self.fill()
        held = self.shown()
        refusals = self.apply(spend("mira", gold=5000), gift("jun", "mira", gold=1))
        self.assertEqual(([outcome(each) for each in refusals], self.shown()), (["insufficient"] * 2, held))
        self.succeed("audit")

    def test_a_query_or_a_join_of_one_account_reads_only_its_rows(self):
        self.apply(*[grant(f"player {number}", **dict.fromkeys(ASSETS, 1)) for number in range(500)])
        self.fill()
        session = self.session()
        self.assertEqual(query(session, "SELECT CAST(data_type AS CHAR) FROM information_schema.columns WHERE "
                               "table_schema = DATABASE() AND table_name = 'balances' ORDER BY ordinal_position"),
                         [("varbinary",), ("varbinary",), ("bigint",)])
        query(session, "CREATE TABLE guild (member VARBINARY(64) PRIMARY KEY) SELECT 'mira' AS member")
        for rows in ("balances WHERE account = 'mira'", "guild JOIN balances ON account = member"):
            query(session, "FLUSH STATUS")
            self.assertEqual(len(query(session, f"SELECT * FROM {rows}")), len(ASSETS) + 1)
            reads = query(session, "SHOW SESSION STATUS LIKE 'Handler_read%'")
            self.assertLess(sum(int(count) for _, count in reads), 100, reads)

    def test_the_audit_finds_and_mends_an_edit_of_either_place(self):
        edits = ["UPDATE saved_balances SET amount = amount + 1 WHERE asset = 'old' AND",
                 "DELETE FROM saved_balances WHERE asset = 'old' AND",
                 "UPDATE accounts SET recent_balances = '\\ngold\\t99999' WHERE",
                 "UPDATE accounts SET recent_balances = CONCAT(recent_balances, '\\nsword\\t1') WHERE",
                 "UPDATE accounts SET recent_balances = 'nonsense' WHERE",
                 "UPDATE accounts SET recent_balances = '' WHERE"]
        for number, edit in enumerate(edits):
            account = f"player {number}"
            self.fill(account)
            held = self.shown(account)
            self.sql(f"{edit} account = %s", account)
            self.assertIn(account, self.mismatches(), edit)
            self.succeed("audit", "--repair", "--yes")
            self.succeed("audit")
            self.assertEqual({asset: units for asset, units in self.shown(account).items() if units}, held, edit)
            self.assertEqual(self.apply(balance(account))[0]["balances"], held, edit)

    def test_damage_that_was_built_on_is_accepted_with_the_current_balances(self):
        self.fill()
        self.tamper("mira", gold=5000)
        self.apply(forge("mira"), spend("mira", gold=1))
        held = dict.fromkeys(ASSETS, 1) | {"gold": 4999, "blade": 1}
        self.assertIn("breaks the chain", self.mismatches("--repair", "--yes"))
        self.assertEqual(self.shown(), held)
        self.succeed(*ACCEPT)
        self.assertEqual(self.shown(), held)
        self.succeed("audit")

    def test_a_lost_row_is_accepted_without_going_back_to_the_saved_balance(self):
        self.fill()
        held = self.shown()
        self.sql("DELETE FROM transactions WHERE sequence = 1")
        self.sql("UPDATE accounts SET recent_balances = CONCAT('x', recent_balances)")
        self.assertIn("`recent_balances` that can't be read", self.run_command(*ACCEPT).stderr)
        self.sql("UPDATE accounts SET recent_balances = SUBSTRING(recent_balances, 2)")
        self.succeed(*ACCEPT)
        self.assertEqual(self.shown(), held)
