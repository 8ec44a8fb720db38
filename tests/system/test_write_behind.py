"""`balances` may trail, and nothing else does: not a read, `current_balances`, another engine or the audit."""

import signal

from harness import DatabaseTest, balance, eventually, forge, gift, grant, outcome, purchase, query, spend, write
from proxy import Proxy

BEHIND = "write_behind = true\n"
MAX_TRAIL = 63


class WriteBehind(DatabaseTest):
    def current(self, account="mira", table="current_balances"):
        return {asset.decode(): amount for asset, amount in
                self.sql(f"SELECT asset, amount FROM {table} WHERE account = %s", account)}

    def saved(self, account="mira"):
        return self.current(account, "balances")

    def behind(self, account="mira", settings="", **how):
        """An engine whose last write of the account's gold isn't saved."""
        engine = self.engine(settings=BEHIND + settings, **how)
        engine.ask(grant(account, gold=1000, potion=1))
        for _ in range(2):
            engine.ask(spend(account, gold=10))
        if self.saved(account) == self.current(account):
            engine.ask(spend(account, gold=10))
        self.assertNotEqual(self.saved(account), self.current(account))
        return engine

    def mismatches(self, *words):
        finished = self.run_command("audit", *words)
        self.assertEqual(finished.returncode, 1, finished.stdout + finished.stderr)
        return finished.stdout + finished.stderr

    def test_the_table_trails_by_a_bounded_number_and_the_view_never(self):
        engine = self.engine(settings=BEHIND)
        engine.ask(grant("mira", gold=10_000))
        trails = []
        for count in range(1, 140):
            result = engine.ask(purchase("mira", "potion"))
            self.assertEqual(self.current(), result["balances"])
            trails.append(count - self.saved()["potion"])
        self.assertEqual(max(trails), MAX_TRAIL)
        self.succeed("audit")

    def test_what_a_killed_engine_left_is_read_and_then_saved_by_one_without_the_setting(self):
        self.behind().end()
        held = self.current()
        self.succeed("audit")
        engine = self.engine()
        self.assertEqual(engine.ask(balance("mira"))["balances"], held)
        self.assertEqual(outcome(engine.ask(spend("mira", gold=held["gold"] + 1))), "insufficient")
        self.assertEqual(self.saved(), held)

    def test_engines_with_and_without_it_take_turns_on_two_accounts(self):
        engines = [self.engine(settings=BEHIND), self.engine(settings=BEHIND), self.engine()]
        self.apply(grant("mira", gold=1000), grant("jun", gold=1000))
        for turn in range(1, 61):
            result = engines[turn // 2 % 3].ask(gift("mira", "jun", gold=1))
            self.assertEqual(result["balances"], {"gold": 1000 - turn})
            self.assertEqual(self.current("jun"), {"gold": 1000 + turn})
        self.succeed("audit")

    def test_a_refusal_and_another_asset_keep_what_is_unsaved(self):
        engine = self.behind()
        held = self.current()
        engine.ask(spend("mira", gold=5000))
        self.assertEqual(self.current(), held)
        engine.ask(grant("mira", gems_free=3, potion=1))
        self.assertEqual(self.current(), held | {"gems_free": 3, "potion": 2})
        self.succeed("audit")

    def test_the_view_tells_assets_apart_whose_names_hold_each_other(self):
        names = ["gold", "old", "gold_2", *[f"{'long' * 14}_{number}" for number in range(12)]]
        self.succeed("catalog", "publish", write(self.catalog.read_text() + "".join(
            f"[assets.{name}]\n" for name in names[1:])))
        engine = self.engine(settings=BEHIND)
        held = dict.fromkeys(names, 1)
        engine.ask(grant("mira", **held))
        for number, name in enumerate(names * 2):
            held[name] = engine.ask(grant("mira", **{name: number + 1}))["balances"][name]
            self.assertEqual(self.current(), held)
        self.succeed("audit")

    def test_a_query_of_one_account_in_the_view_reads_a_few_rows(self):
        self.apply(*[grant(f"player {number % 500}", gold=1) for number in range(2000)],
                   *[grant("mira", gold=1) for _ in range(1000)])
        self.behind()
        session = self.session()
        for column in ("account", "asset", "amount"):
            self.assertEqual(*[query(session, "SELECT data_type FROM information_schema.columns WHERE table_schema = "
                                     "DATABASE() AND table_name = %s AND column_name = %s", table, column)
                               for table in ("balances", "current_balances")])
        query(session, "FLUSH STATUS")
        self.assertEqual(len(query(session, "SELECT * FROM current_balances WHERE account = 'mira'")), 2)
        reads = query(session, "SHOW SESSION STATUS LIKE 'Handler_read%'")
        self.assertLess(sum(int(count) for _, count in reads), 20, reads)

    def test_an_account_is_saved_when_the_engine_stops_and_when_it_goes_idle(self):
        self.behind().end(signal.SIGTERM)
        self.assertEqual(self.saved(), self.current())
        self.behind("jun", "idle_timeout_seconds = 3")
        eventually(lambda: self.saved("jun") == self.current("jun"))
        self.succeed("audit")

    def test_a_late_save_doesnt_undo_what_another_engine_has_written(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        for account, statement in [("mira", b"ORDER BY t.account DESC"), ("jun", b"INSERT INTO balances")]:
            engine = self.behind(account, "idle_timeout_seconds = 2\n", port=proxy.port)
            save = proxy.trap("hold", statement)
            save.wait()
            [result] = self.apply(spend(account, gold=500))
            save.release()
            engine.end(signal.SIGTERM)
            self.assertEqual(self.saved(account)["gold"], result["balances"]["gold"])
        self.succeed("audit")

    def test_the_audit_finds_and_mends_an_edit_of_either_place(self):
        last_row = "WHERE account = %s ORDER BY sequence DESC LIMIT 1"
        edits = ["UPDATE balances SET amount = amount + 1 WHERE account = %s AND asset = 'gold'",
                 "DELETE FROM balances WHERE account = %s AND asset = 'gold'",
                 f"UPDATE transactions SET unsaved = '\\ngold\\t99999' {last_row}",
                 f"UPDATE transactions SET unsaved = CONCAT(unsaved, '\\nsword\\t1') {last_row}",
                 f"UPDATE transactions SET unsaved = 'nonsense' {last_row}",
                 f"UPDATE transactions SET unsaved = NULL {last_row}"]
        for number, edit in enumerate(edits):
            account = f"player {number}"
            self.behind(account).end()
            held = self.current(account)
            self.sql(edit, account)
            self.assertIn(account, self.mismatches(), edit)
            self.succeed("audit", "--repair", "--yes")
            self.succeed("audit")
            self.assertEqual({asset: units for asset, units in self.current(account).items() if units}, held, edit)
            self.assertEqual(self.apply(balance(account))[0]["balances"], held, edit)

    def test_a_saved_balance_that_is_too_old_is_a_mismatch(self):
        engine = self.behind()
        while len(self.sql("SELECT 1 FROM transactions")) < MAX_TRAIL + 5 or self.saved() == self.current():
            engine.ask(spend("mira", gold=1))
        self.sql("UPDATE balances SET amount = 1000 WHERE asset = 'gold'")
        self.assertIn('holds 1000 "gold"', self.mismatches())

    def test_damage_that_was_built_on_is_accepted_with_the_current_balances(self):
        self.apply(forge("mira"))
        self.behind().end()
        self.sql("UPDATE transactions SET unsaved = '\\ngold\\t5000' ORDER BY sequence DESC LIMIT 1")
        engine = self.engine(settings=BEHIND)
        engine.ask(forge("mira"))
        engine.ask(spend("mira", gold=1, potion=1))
        engine.end()
        held = {"gold": 4999, "potion": 0, "blade": 2}
        self.assertIn("breaks the chain", self.mismatches("--repair", "--yes"))
        self.assertEqual(self.current(), held)
        self.succeed("audit", "--accept", "mira", "--operator", "support", "--reason", "an edit")
        self.assertEqual((self.saved(), self.current()), (held, held))
        self.succeed("audit")

    def test_a_lost_row_is_accepted_without_going_back_to_the_saved_balance(self):
        self.behind().end()
        held = self.current()
        self.assertEqual(self.saved()["gold"], 1000)
        self.sql("DELETE FROM transactions WHERE sequence < 3")
        self.assertIn(f'holds {held["gold"]} "gold"', self.mismatches())
        accept = ["audit", "--accept", "mira", "--operator", "support", "--reason", "lost rows"]
        self.sql("UPDATE transactions SET unsaved = CONCAT('x', unsaved)")
        self.assertIn("`unsaved` can't be read", self.run_command(*accept).stderr)
        self.sql("UPDATE transactions SET unsaved = SUBSTRING(unsaved, 2)")
        self.succeed(*accept)
        self.assertEqual((self.saved(), self.current()), (held, held))
