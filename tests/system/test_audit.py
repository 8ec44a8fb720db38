"""Each kind of tampering is found and named, and nothing else is."""

import re

from harness import (DatabaseTest, batch, bursar, edit_of, eventually, forge, free_port, gift, grant, hand_over, hold,
                     keyed, lines_of, purchase, spend, write)

MIRA = "account = 'mira' AND sequence"
TABLES = ["account_state", "claims", "stock", "item_state", "transactions"]
# A repair gives a hold a new number and an account a new commit id, and may save its balances.
CONTENTS = [*(f"* FROM {table}" for table in TABLES), "account, sequence, recipient, until_ms FROM open_holds",
            "account, sequence, version, time_ms FROM accounts WHERE sequence <> 0"]
MENDABLE = [
    ([edit_of("mira", gold=86)], 'account "mira": holds 86 "gold", but its ledger sums to 85'),
    (["UPDATE accounts SET recent_balances = '' WHERE account = 'jun'"], 'account "jun": has no balance of "gold"'),
    (["UPDATE accounts SET recent_balances = 'x' WHERE account = 'jun'"], "`recent_balances` that can't be read"),
    (["UPDATE accounts SET recent_made = 'x' WHERE account = 'jun'"], "`recent_made` that can't be read"),
    (["DELETE FROM accounts WHERE account = 'jun'"], "is at row 0 in `accounts`, but its transactions end at row 1"),
    (["UPDATE accounts SET sequence = 9 WHERE account = 'jun'"], 'account "jun": is at row 9 in `accounts`'),
    (["UPDATE accounts SET version = 9 WHERE account = 'jun'"], "has another version or time in `accounts`"),
    (["UPDATE accounts SET time_ms = 9 WHERE account = 'jun'"], "has another version or time in `accounts`"),
    (["INSERT INTO accounts VALUES ('kai', 1, 1, 1, 1, 1, '', '', 0, 0, 0)"],
     'account "kai": is at row 1 in `accounts`'),
    (["INSERT INTO saved_balances VALUES ('aaa', 'gold', 7)"], 'account "aaa": holds 7 "gold" with no ledger'),
    (["INSERT INTO saved_balances VALUES ('zzz', 'gold', 7)"], 'account "zzz": holds 7 "gold" with no ledger'),
    (["DELETE FROM account_state"], 'account "sol": lacks the state "frozen" that row 6 set'),
    (["UPDATE account_state SET value = x'c1' WHERE kind = 'limit'"], 'differs from the state "limit daily_deal"'),
    (["UPDATE account_state SET account = 'kai' WHERE kind = 'reward'"],
     'account "kai": has the state "reward daily_login", which its rows don\'t leave'),
    (["DELETE FROM claims"], 'account "sol": row 1 made the claim "source:receipt", which isn\'t stored'),
    (["UPDATE claims SET account = 'mira'"], "which is stored for another row"),
    (["INSERT INTO claims VALUES (REPEAT('x', 32), 'sol', 1)"], 'account "sol": has a claim that row 1 didn\'t make'),
    (["INSERT INTO claims VALUES (REPEAT('x', 32), 'kai', 9)"], 'account "kai": has a claim that row 9 didn\'t make'),
    (["UPDATE stock SET sold = 0"], 'offer "founder_cape": its stock counts 0 sold, but the ledger has 1'),
    (["UPDATE stock SET sold = 2"], 'offer "founder_cape": its stock counts 2 sold'),
    (["DELETE FROM stock"], 'offer "founder_cape": its stock has no row'),
    (["DELETE FROM item_state WHERE account = 'uma'"], "which row 2 changed last, isn't stored"),
    (["UPDATE item_state SET account = 'kai' WHERE account = 'uma'"], 'is stored for account "kai"'),
    (["UPDATE item_state SET data = '+9' WHERE account = 'uma'"], "isn't as row 2 left it"),
    (["UPDATE item_state SET place = 'held' WHERE place = 'destroyed'"], "isn't as row 4 left it"),
    (["UPDATE item_state SET account = 'tor', sequence = 1, step = 1 WHERE account = 'uma'"],
     'stored for account "tor"'),
    (["UPDATE item_state SET account = 'kai', step = 99 WHERE account = 'uma'"],
     "at step 99, which no transaction took"),
    (["INSERT INTO item_state SELECT 'copy', 'kai', 1, asset, 1, data, 0, place, 1, 1, NULL "
      "FROM item_state WHERE account = 'uma'"],
     'account "kai": has item "copy" at step 1, which no transaction took'),
    ([edit_of("uma", blade=2)], 'holds 2 "blade", but its ledger sums to 1'),
    (["DELETE FROM open_holds"], 'account "val": doesn\'t list the hold that row 3 opened'),
    (["UPDATE open_holds SET recipient = 'kai'"], "differs from the hold that row 3 opened"),
    (["UPDATE open_holds SET until_ms = NULL"], "differs from the hold that row 3 opened"),
    (["INSERT INTO open_holds (account, sequence) VALUES ('val', 2)"], "lists a hold that row 4 ended"),
    (["INSERT INTO open_holds (account, sequence) VALUES ('val', 1)"], "lists a hold that row 1 didn't open"),
    (["INSERT INTO open_holds (account, sequence) VALUES ('kai', 9)"],
     'account "kai": lists a hold that row 9 didn\'t open'),
    (["DELETE FROM account_state WHERE kind = 'on_hold'"], 'lacks the state "on_hold gold"'),
]
DAMAGE = [
    ([f"DELETE FROM transactions WHERE {MIRA} = 2"], 'account "mira": has a gap: row 3 follows row 1'),
    ([f"DELETE FROM transactions WHERE {MIRA} = 4"], 'account "mira": holds 1 "founder_cape" with no ledger'),
    ([f"UPDATE transactions SET version = 9 WHERE {MIRA} = 4"], 'account "mira": row 4 has version 9, not 4'),
    ([f"UPDATE transactions SET ledger_lines = '[[\"gold\",-10,91]]' WHERE {MIRA} = 2"],
     'account "mira": row 2 breaks the chain of "gold"'),
    (["UPDATE transactions SET ledger_lines = '[[\"gold\",9000,9000]]' WHERE account = 'tam'"],
     'account "tam": row 1 was edited'),
    (["UPDATE transactions SET records = x'9000000000' WHERE op = 'refund'"], 'account "sol": row 5 was edited'),
    ([f"UPDATE transactions SET request = x'c1' WHERE {MIRA} = 2"], "can't be decoded"),
    (["UPDATE transactions SET records = x'c1' WHERE account = 'sol' AND sequence = 1"], "can't be decoded"),
    ([f"UPDATE transactions SET request_key = NULL WHERE {MIRA} = 2"], "row 2 isn't stored under its request's key"),
    ([f"UPDATE transactions SET offer = 'sword' WHERE {MIRA} = 4"], "row 4 has another op, offer, reward or source"),
    ([f"UPDATE transactions SET transaction_id = 'x' WHERE {MIRA} = 2"], "row 2 has an id that doesn't lead to it"),
    (["UPDATE transactions SET ledger_lines = '[[\"gold\",6,6]]' WHERE account = 'jun'",
      edit_of("jun", gold=6)], 'nets to 1 "gold", not to zero'),
    (["DELETE FROM transactions WHERE account = 'jun'", "DELETE FROM accounts WHERE account = 'jun'"],
     'lacks the row of account "jun"'),
    (["DELETE FROM transactions WHERE account = 'wes'"], 'lacks the row of account "wes"'),
    (["DELETE FROM transactions WHERE account = 'val' AND sequence = 3"], "lists a hold that row 3 didn't open"),
    (["DELETE FROM transactions WHERE account = 'raid'"], 'lacks the row of its batch in account "raid"'),
    (["DELETE FROM transactions WHERE account = 'tam'"], 'lacks its step in row 1 of account "tam"'),
    (["UPDATE outbox SET positions = x'c1'"], "outbox row 1: can't be decoded"),
    (["UPDATE outbox SET events = 999"], "outbox row 1: counts 999 events"),
    (["UPDATE catalogs SET terms = REPLACE(terms, 'potion', 'potiom')"], "version 1: has other terms than its source"),
    (["UPDATE catalogs SET version = 2"], "catalog version 1: is missing"),
    (["DELETE FROM catalogs"], "catalog version 1: is missing"),
]


class Tampering(DatabaseTest):
    def play(self):
        bought = self.apply(
            grant("mira", gold=100, gems_paid=50), spend("mira", gold=10), gift("mira", "jun", gold=5),
            purchase("mira", "founder_cape"), batch("raid", grant("tam", gold=1)),
            {"op": "reward", "account": "sol", "reward": "gem_pack", "source": "receipt"},
            {"op": "reward", "account": "sol", "reward": "daily_login"}, purchase("sol", "daily_deal"),
            spend("sol", gems=1))[-1]
        self.apply(keyed("refund", "sol", of=bought["transaction"]), keyed("freeze", "sol", operator="o", reason="r"))
        given, spent = (made["items"][0]["id"] for made in self.apply(forge("tor"), forge("tor")))
        self.apply(hand_over("tor", "uma", given), keyed("edit", "uma", item=given, data="+1"),
                   keyed("spend", "tor", items=[{"id": spent}]))
        held = self.apply(grant("val", gold=9), hold("val", {"gold": 5}), hold("val", {"gold": 4}, lasts="9d"))[1]
        self.apply(keyed("capture", "val", of=held["transaction"], to="wes", assets={"gold": 3}))

    def dump(self):
        return [sorted(self.sql(f"SELECT {each}")) for each in CONTENTS] + [self.balances()]

    def balances(self):
        saved = {(account, asset): amount for account, asset, amount in self.sql("SELECT * FROM saved_balances")}
        recent = {(account, asset): int(amount)
                  for account, listed in self.sql("SELECT account, recent_balances FROM accounts")
                  for asset, amount in re.findall(rb"\n(.+)\t(\d+)", listed)}
        return {name: amount for name, amount in (saved | recent).items() if amount}

    def tampered(self, cases):
        """Yields the tables as they were before each case, which is then undone."""
        self.play()
        before = self.dump()
        tables = TABLES + ["accounts", "saved_balances", "open_holds", "outbox", "catalogs", "economy_totals"]
        for table in tables:
            self.sql(f"CREATE TABLE {table}_copy AS SELECT * FROM {table}")
        for statements, named in cases:
            for statement in statements:
                self.sql(statement)
            yield before, named
            for table in tables:
                self.sql(f"DELETE FROM {table}")
                self.sql(f"INSERT INTO {table} SELECT * FROM {table}_copy")
        self.succeed("audit")

    def assert_named(self, named):
        tampered = self.dump()
        found = self.run_command("audit")
        self.assertIn(named, found.stdout, found.stderr)
        self.assertEqual((found.returncode, self.dump()), (1, tampered))


class Audit(Tampering):
    def test_a_table_that_differs_is_named_and_a_repair_rebuilds_it(self):
        for before, named in self.tampered(MENDABLE):
            with self.subTest(named):
                self.assert_named(named)
                said = self.succeed("audit", "--repair", "--yes")
                self.assertTrue(any(line.startswith("mended ") and named in line for line in said.splitlines()), said)
                self.assertEqual(self.dump(), before)

    def test_other_damage_is_named_and_a_repair_changes_nothing(self):
        for _, named in self.tampered(DAMAGE):
            with self.subTest(named):
                self.assert_named(named)
                damaged = self.dump()
                repaired = self.run_command("audit", "--repair", "--yes")
                self.assertIn(named, repaired.stdout)
                self.assertEqual((repaired.returncode, self.dump()), (1, damaged))

    def test_a_repair_rebuilds_nothing_from_rows_that_have_a_gap(self):
        self.play()
        self.sql("DELETE FROM transactions WHERE account = 'sol' AND sequence < 4")
        damaged = self.dump()
        self.assertIn("0 mended", self.run_command("audit", "--repair", "--yes").stdout)
        self.assertEqual(self.dump(), damaged)

    def test_a_failure_to_run_has_another_status_than_a_mismatch(self):
        self.sql("RENAME TABLE claims TO away")
        for url in (self.url, self.url_at(free_port())):
            failed = bursar("audit", "--db", url)
            self.assertEqual(failed.returncode, 3)
            self.assertIn("the audit didn't finish", failed.stderr)

    def test_no_false_alarm_under_load(self):
        requests = []
        for number in range(8000):
            account = str(number % 2000) if number % 2 else "hot"
            requests += [grant(account, gold=2, gems_paid=50), purchase(str(number % 2000), "founder_cape")]
            if number % 20 == 1:
                requests += [gift(account, f"x{number}", gold=1), batch(
                    "raid", {"op": "reward", "account": account, "reward": "gem_pack", "source": f"r{number}"},
                    purchase(account, "daily_deal")), forge(account), hold(account, {"gold": 1}, lasts="1s")]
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
        self.sql(MENDABLE[0][0][0])
        eventually(lambda: serving.metric("audit_mismatches") == 1)
        self.assertIn(MENDABLE[0][1], serving.log())
        self.succeed("audit", "--repair", "--yes")
        eventually(lambda: serving.metric("audit_mismatches") == 0)
