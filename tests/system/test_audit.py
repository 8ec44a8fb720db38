"""Each kind of tampering is found and named, and nothing else is."""

from harness import DatabaseTest, eventually, gift, grant, lines_of, purchase, spend, write

MIRA = "account = 'mira' AND sequence"
TAMPERING = [
    (["UPDATE balances SET amount = amount + 1 WHERE account = 'mira' AND asset = 'gold'"],
     'account "mira": holds 86 "gold", but its ledger sums to 85'),
    (["DELETE FROM balances WHERE account = 'jun'"], 'account "jun": has no balance of "gold"'),
    (["INSERT INTO balances VALUES ('aaa', 'gold', 7)"], 'account "aaa": holds 7 "gold" with no ledger'),
    (["INSERT INTO balances VALUES ('zzz', 'gold', 7)"], 'account "zzz": holds 7 "gold" with no ledger'),
    ([f"DELETE FROM transactions WHERE {MIRA} = 2"], 'account "mira": has a gap: row 3 follows row 1'),
    ([f"DELETE FROM transactions WHERE {MIRA} = 4"], 'account "mira": holds 1 "founder_cape" with no ledger'),
    ([f"UPDATE transactions SET version = 9 WHERE {MIRA} = 4"], 'account "mira": row 4 has version 9, not 4'),
    ([f"UPDATE transactions SET ledger_lines = '[[\"gold\",-10,91]]' WHERE {MIRA} = 2"],
     'account "mira": row 2 breaks the chain of "gold"'),
    ([f"UPDATE transactions SET request = x'c1' WHERE {MIRA} = 2"], "can't be decoded"),
    (["UPDATE transactions SET ledger_lines = '[[\"gold\",6,6]]' WHERE account = 'jun'",
      "UPDATE balances SET amount = 6 WHERE account = 'jun'"], 'nets to 1 "gold", not to zero'),
    (["DELETE FROM transactions WHERE account = 'jun'", "DELETE FROM balances WHERE account = 'jun'"],
     'lacks the row of account "jun"'),
    (["UPDATE stock SET sold = 0"], 'offer "founder_cape": its stock counts 0 sold, but the ledger has 1'),
    (["UPDATE stock SET sold = 2"], 'offer "founder_cape": its stock counts 2 sold'),
]


class Audit(DatabaseTest):
    def play(self):
        self.apply(grant("mira", gold=100, gems_paid=50), spend("mira", gold=10), gift("mira", "jun", gold=5),
                   purchase("mira", "founder_cape"))

    def test_tampering_is_named_and_not_repaired(self):
        for statements, named in TAMPERING:
            with self.subTest(statements):
                self.setUp()
                self.play()
                for statement in statements:
                    self.sql(statement)
                first, second = self.run_command("audit"), self.run_command("audit")
                self.assertEqual((first.returncode, first.stdout), (1, second.stdout))
                self.assertIn(named, first.stdout)

    def test_no_false_alarm_under_load(self):
        requests = []
        for number in range(8000):
            account = str(number % 2000) if number % 2 else "hot"
            requests += [grant(account, gold=2, gems_paid=50), purchase(str(number % 2000), "founder_cape")]
            requests += [gift(account, f"x{number}", gold=1)] if number % 20 == 1 else []
        writer = self.start("apply", write(lines_of(requests)), "--db", self.url)
        reports = set()
        while writer.process.poll() is None:
            reports.add(self.succeed("audit"))
        self.assertGreater(len(reports), 2)

    def test_the_standing_audit_raises_the_gauge_and_logs_the_account(self):
        self.play()
        serving = self.start("serve", "--node", "0", "--db", self.url, "--config",
                             write("audit_interval_seconds = 0.2"), metrics=True)
        eventually(lambda: "listening" in serving.log() and serving.metric("audit_last_run_timestamp_seconds"))
        self.assertEqual(serving.metric("audit_mismatches"), 0)
        self.sql(TAMPERING[0][0][0])
        eventually(lambda: serving.metric("audit_mismatches") == 1)
        self.assertIn(TAMPERING[0][1], serving.log())
