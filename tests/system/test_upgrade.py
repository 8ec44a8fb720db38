"""A database that each release wrote."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

from archives import EVERYTHING, lines_in
from harness import (BUILD, CATALOG, ROOT, TAKE_EVENTS, DatabaseTest, balance, bursar, eventually, grant, lines_of,
                     outcome, parse_lines, query, scratch, write)
from money import assert_that_the_supply_adds_up, claim, notice, paid_report, refund, yen
from proxy import Proxy

SCHEMA_1 = ROOT / "tests/system/schema_1"
SCHEMA_2 = ROOT / "tests/system/schema_2"
SCHEMA_3 = ROOT / "tests/system/schema_3"
NOW = ["--now", "2026-12-25T09:00:00Z"]
TABLE_IS_FULL = 1114
STEPS = [b"ALTER TABLE transactions", b"EXISTS last_repair", b"EXISTS item_state", b"EXISTS open_holds",
         b"EXISTS paid_lots", b"EXISTS properties", b"EXISTS accounts", b"ALTER TABLE outbox",
         b"COLUMN reverts", b"leases MODIFY", b"EXISTS event_queues", b"EXISTS economy_totals", b"VIEW ledger",
         b"INSERT INTO properties VALUES ('filled_ahead'", b"REPLACE INTO accounts", b"\x03COMMIT", b"RENAME TABLE",
         b"catalogs RENAME", b"leases RENAME", b"INSERT INTO bursar_schema", b"COMMENT = ''",
         b"'unconverted' FOR UPDATE", b"name = 'unconverted';", b"VIEW balances", b"VIEW current_balances",
         b"DELETE FROM properties WHERE name = 'unconverted'", b"INSERT INTO event_queues"]


class Restored(DatabaseTest):
    def restore(self, folder=SCHEMA_1, dump="dump.sql"):
        self.database += "_"
        self.url = self.url_at(self.server.port)
        subprocess.run(["mariadb", "--no-defaults", "-uroot", "-h127.0.0.1", f"-P{self.server.port}"], check=True,
                       input=f"CREATE DATABASE {self.database}; USE {self.database};".encode()
                       + (folder / dump).read_bytes())


class Upgrade(Restored):
    def assert_that_it_remembers(self):
        probes = parse_lines((SCHEMA_1 / "probes.jsonl").read_text())
        results = parse_lines(self.run_command("apply", *NOW, stdin=lines_of(request for _, request in probes)).stdout)
        self.assertEqual([outcome(result) for result in results], [due for due, _ in probes])

    def test_it_opens_whole(self):
        self.restore()
        first = parse_lines((SCHEMA_1 / "results.jsonl").read_text())
        self.assertIn("stops every engine of an earlier release", self.run_command("migrate").stderr)
        again = self.run_command("apply", SCHEMA_1 / "requests.jsonl", *NOW)
        for old, new in zip(first, parse_lines(again.stdout), strict=True):
            self.assertLessEqual((old | {"replayed": True}).items(), new.items())
        events = {(event["account"], event["transaction"]) for event in parse_lines(self.succeed(*TAKE_EVENTS))}
        self.assertLess({(old["account"], old["transaction"]) for old in first if old["status"] == "ok"}, events)
        self.assertIn("0 mismatches", self.succeed("audit"))
        self.assertEqual(self.sql("SELECT SUM(amount) FROM ledger"), self.sql("SELECT SUM(amount) FROM balances"))
        assert_that_the_supply_adds_up(self)
        self.assert_that_it_remembers()

    def test_only_migrate_upgrades_it(self):
        for folder, version in [(SCHEMA_1, 1), (SCHEMA_2, 2)]:
            self.restore(folder)
            sheet = write("account,gold\nmira,1\n")
            for words in (["balance", "mira"], ["grant", sheet, "--key", "k", "--reason", "r", "--dry-run"], ["audit"],
                          ["apply"], ["catalog", "publish", CATALOG], ["serve", "--node", "0"], ["report", "paid"]):
                refused = self.run_command(*words)
                self.assertEqual(refused.returncode, 3 if words == ["audit"] else 1)
                self.assertRegex(refused.stderr, f"has schema {version}.*bursar migrate")
            host = subprocess.run([BUILD / "first_purchase", self.url], capture_output=True, text=True)
            self.assertIn("the setting migrate", host.stderr)
            self.assertEqual(self.sql("SELECT MAX(version) FROM bursar_schema"), [(version,)])
            self.assertEqual(self.sql("SHOW TABLES LIKE 'properties'"), [])

    def test_an_engine_with_the_setting_migrate_upgrades_it(self):
        self.restore()
        before = self.held("mira")
        read, = parse_lines(subprocess.check_output([BUILD / "bursar_migrating_host", self.url, "mira"], text=True))
        self.assertEqual(read["balances"]["gold"], before)
        self.assertEqual(self.sql("SELECT MAX(version) FROM bursar_schema"), [(3,)])
        # The host may have ended before it had counted the totals.
        self.engine()
        eventually(lambda: self.run_command("report", "supply").returncode == 0)
        assert_that_the_supply_adds_up(self)
        self.succeed("audit")

    def test_a_dump_that_left_out_the_balances_is_refused(self):
        for folder in (SCHEMA_1, SCHEMA_2):
            self.restore(folder)
            self.sql("DROP TABLE balances")
            self.assert_fails(1, "has lost its table balances", "migrate")
            self.assertEqual(self.sql("SHOW TABLES LIKE 'accounts'"), [])

    def test_a_compressed_table_is_upgraded(self):
        self.restore()
        self.sql("ALTER TABLE transactions ROW_FORMAT = COMPRESSED")
        self.assert_that_it_remembers()
        self.succeed("audit")

    def test_a_step_that_fails_leaves_the_earlier_release_running(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        for step in (b"ALTER TABLE transactions", b"EXISTS paid_lots", b"VIEW ledger", b"REPLACE INTO accounts",
                     b"RENAME TABLE"):
            self.restore()
            trap = proxy.trap(TABLE_IS_FULL, step)
            self.assertEqual(bursar("migrate", "--db", self.url_at(proxy.port)).returncode, 1)
            trap.wait()
            self.assertTrue(self.sql("SELECT stamp FROM catalogs"))
            self.sql("UPDATE balances SET amount = amount")
            self.assertEqual(self.sql("SELECT MAX(version) FROM bursar_schema"), [(1,)])

    def test_migrations_may_race_and_ask_nothing_that_xtradb_cluster_denies(self):
        self.restore()
        self.sql("SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON")
        with ThreadPoolExecutor(8) as pool:
            runs = list(pool.map(lambda url: bursar("migrate", "--db", url), [self.url, self.url + "new"] * 4))
        self.sql("SET GLOBAL general_log = OFF")
        self.assertEqual([run.stderr for run in runs if run.returncode], [])
        asked = str(self.sql("SELECT DISTINCT argument FROM mysql.general_log"))
        self.assertIn("SHOW VARIABLES WHERE Variable_name IN ('wsrep_on'", asked)
        self.assertNotRegex(asked, "GET_LOCK|LOCK TABLE")
        self.assert_that_it_remembers()

    def test_the_migration_says_what_readers_of_the_ledger_now_need(self):
        self.restore()
        self.sql("CREATE OR REPLACE SQL SECURITY DEFINER VIEW ledger AS SELECT 1")
        self.assertIn("give its readers SELECT on transactions", self.run_command("migrate").stderr)

    def test_its_rows_can_be_traced_and_erased(self):
        self.restore()
        self.succeed("migrate")
        adjusted = parse_lines((SCHEMA_1 / "results.jsonl").read_text())[12]
        self.assertIn("400 in a trade to mira", self.succeed("trace", adjusted["transaction"], "--account", "준"))
        self.sql("""UPDATE transactions SET notes = '{"reason":"a gift"}' WHERE op = 'transfer'""")
        self.succeed("erase", "준", "--yes")
        self.assertEqual(self.sql("SELECT DISTINCT notes FROM transactions WHERE notes IS NOT NULL AND "
                                  "(account = '준' OR op = 'transfer')"), [(b'{"operator":"support"}',)])
        self.assertIn("reason: cleared", self.succeed("history", "mira"))
        self.assertIn("0 mismatches", self.succeed("audit"))
        self.assert_that_it_remembers()

    def test_its_gems_become_a_free_lot_and_its_receipts_can_be_followed(self):
        self.restore()
        self.succeed("catalog", "publish", write(CATALOG.read_text().replace("gems_paid]", "gems_paid]\npaid = true")),
                     *NOW)
        found, = self.apply({"op": "lookup", "source": "receipt-1"})
        self.assertEqual(found["result"]["refunded_by"], ["e8d56cf680a58793-15"])
        refunds = parse_lines(self.succeed("report", "refunds", "--json"))
        self.assertEqual([(each["source"], each["shortfall"]) for each in refunds], [("receipt-1", {"gems_paid": 25})])
        line, = parse_lines(self.succeed("report", "paid", "--json"))
        self.assertEqual([line[name]["units"] for name in ("bought", "spent", "refunded", "closing")], [100, 25, 75, 0])
        self.succeed("audit")

    def test_a_repair_rebuilds_every_table_from_its_rows(self):
        self.restore()
        self.succeed("migrate")
        tables = {"balances": "WHERE amount <> 0", "account_state": "", "claims": "", "stock": ""}

        def dump():
            return [sorted(self.sql(f"SELECT * FROM {table} {rows}")) for table, rows in tables.items()]

        before = dump()
        self.assertTrue(all(before))
        for table in ("accounts", "saved_balances", *list(tables)[1:]):
            self.sql(f"DELETE FROM {table}")
        self.assertEqual(self.run_command("audit").returncode, 1)
        self.succeed("audit", "--repair")
        self.assertEqual(dump(), before)
        self.assert_that_it_remembers()
        self.succeed("audit")

    def test_a_games_own_tables_are_left_alone(self):
        self.restore()
        for table in ("items", "holds"):
            self.sql(f"CREATE TABLE {table} (id INT PRIMARY KEY)")
        for table in ("open_holds", "accounts", "saved_balances"):
            self.sql(f"CREATE TABLE {table} (account INT PRIMARY KEY, amount INT)")
            self.assertIn(f"a table {table} that isn't Bursar's: rename it", self.run_command("migrate").stderr)
            self.assertTrue(self.sql("SELECT stamp FROM catalogs"))
            self.sql(f"DROP TABLE {table}")
        self.assert_that_it_remembers()
        self.succeed("audit")

    def test_a_migration_that_is_cut_at_any_step_goes_on(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        for step in STEPS:
            with self.subTest(step):
                self.restore()
                trap = proxy.trap("cut_after", step)
                self.assertEqual(bursar("migrate", "--db", self.url_at(proxy.port)).returncode, 1)
                trap.wait()
                self.assert_that_it_remembers()
                self.assertEqual(self.sql("SELECT MAX(version) FROM bursar_schema"), [(3,)])
                self.assertEqual(self.sql("SELECT DISTINCT batch FROM ledger"), [(None,)])
                self.succeed("audit")


def without_additions(new, old):
    """A later release may add fields."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {name: without_additions(new[name], old[name]) for name in new if name in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(without_additions, new, old))
    return new


class SecondRelease(Restored):
    """Release 1.1 wrote it with write-behind, over nine days, with every op."""

    def setUp(self):
        super().setUp()
        self.restore(SCHEMA_2)
        self.succeed("migrate")

    def ask(self, *requests):
        finished = self.run_command("apply", "--now", "2027-01-14T00:00:00Z", stdin=lines_of(requests))
        return parse_lines(finished.stdout)

    def assert_that_it_remembers(self, inboxes_in_order=True):
        for name in ("reads", "writes"):
            calls = parse_lines((SCHEMA_2 / f"{name}.jsonl").read_text())
            for (_, old), new in zip(calls, self.ask(*(request for request, _ in calls)), strict=True):
                for page in () if inboxes_in_order else (old, new):
                    page.get("holds", []).sort(key=lambda each: each["transaction"])
                self.assertEqual(without_additions(new, old), old | ({"replayed": True} if name == "writes" else {}))

    def test_it_opens_whole(self):
        self.assertIn("0 mismatches", self.succeed("audit"))
        self.assertGreater(len({line["day"] for line in assert_that_the_supply_adds_up(self)}), 1)
        self.assertEqual(self.succeed("events", "--consumer", "new"), "")
        self.assert_that_it_remembers()
        self.assertEqual(paid_report(self)["JPY", "apple"],
                         {"opening": (0, 0), "bought": (400, 4000), "spent": (130, 1300), "refunded": (170, 1700),
                          "closing": (100, 1000)})
        self.assertEqual({event["op"] for event in parse_lines(self.succeed(*TAKE_EVENTS))}, set(
            "grant spend purchase reward refund adjust transfer freeze unfreeze edit hold capture release reset regen "
            "expire".split()))
        probes = parse_lines((SCHEMA_2 / "probes.jsonl").read_text())
        self.assertEqual([outcome(each) for each in self.ask(*(request for _, request in probes))],
                         [due for due, _ in probes])
        self.succeed("audit")

    def test_a_repair_rebuilds_every_table_from_its_rows(self):
        for table in ("accounts", "saved_balances", "account_state", "claims", "stock", "item_state", "open_holds",
                      "paid_lots"):
            self.assertTrue(self.sql(f"SELECT 1 FROM {table}"), table)
            self.sql(f"DELETE FROM {table}")
        self.succeed("audit", "--repair")
        self.assert_that_it_remembers(inboxes_in_order=False)


class ThirdRelease(Restored):
    """Release 2.0 wrote it, with an archive, a merge, an import, a closing export and a cancelled catalog."""

    def setUp(self):
        super().setUp()
        self.restore(SCHEMA_3)
        self.succeed("migrate")
        self.with_files = ("--archive", shutil.copytree(SCHEMA_3 / "archive", scratch() / "archive"))

    ask = SecondRelease.ask

    def assert_that_it_remembers(self):
        calls = [each for name in ("reads", "writes") for each in parse_lines((SCHEMA_3 / f"{name}.jsonl").read_text())]
        for (_, old), new in zip(calls, self.ask(*(request for request, _ in calls)), strict=True):
            self.assertEqual(without_additions(new, old), old)

    def test_it_opens_whole(self):
        self.succeed("audit", *self.with_files)
        self.assert_that_it_remembers()
        assert_that_the_supply_adds_up(self)
        self.assertEqual([each["state"] for each in json.loads(self.succeed("catalog", "log", "--json"))["versions"]],
                         ["cancelled", "current", "earlier"])
        self.assertLessEqual({"merge", "move_in", "move_out", "chargeback", "initial", "expire"},
                             {event["op"] for event in parse_lines(self.succeed("events", "--consumer", "warehouse"))})
        probes = parse_lines((SCHEMA_3 / "probes.jsonl").read_text())
        self.assertEqual([outcome(each) for each in self.ask(*(request for _, request in probes))],
                         [due for due, _ in probes])
        self.succeed("audit", *self.with_files)

    def test_a_repair_rebuilds_its_state(self):
        for table in ("account_state", "stock", "item_state", "paid_lots"):
            self.assertTrue(self.sql(f"SELECT 1 FROM {table}"), table)
            self.sql(f"DELETE FROM {table}")
        self.succeed("audit", "--repair", *self.with_files)
        self.assert_that_it_remembers()


class Archived(Restored):
    def test_each_releases_rows_can_be_archived(self):
        for folder, dump in [(SCHEMA_1, "dump.sql"), *((SCHEMA_2, each.name) for each in SCHEMA_2.glob("*.sql"))]:
            with self.subTest(folder=folder.name, dump=dump):
                self.restore(folder, dump)
                self.succeed("migrate")
                self.succeed(*TAKE_EVENTS)
                files = ("--archive", scratch())
                reports = [("report", name, "--json", *files) for name in ("paid", "refunds", "supply")]
                before = [self.succeed(*each) for each in reports], self.sql("SELECT COUNT(*) FROM transactions")
                self.succeed("archive", "--before", EVERYTHING, "--to", files[1], "--yes")
                self.assertEqual(([self.succeed(*each) for each in reports], [(len(lines_in(files[1])),)]), before)
                self.succeed("audit", *files)
                if dump != "dump.sql":
                    continue
                if folder == SCHEMA_1:
                    writes = parse_lines((folder / "requests.jsonl").read_text())
                else:
                    writes = [request for request, _ in parse_lines((folder / "writes.jsonl").read_text())]
                resent = self.apply_at(NOW[1] if folder == SCHEMA_1 else "2027-01-14T00:00:00Z", *writes)
                self.assertTrue(all(each["replayed"] for each in resent))
                self.assertTrue(any("archived" in each for each in resent))


class TrailingBalances(Restored):
    def setUp(self):
        super().setUp()
        self.restore(SCHEMA_2)
        self.proxy = Proxy(self.server.port)
        self.addCleanup(self.proxy.close)

    def held_in(self, table):
        return sorted(self.sql(f"SELECT account, asset, amount FROM {table}"))

    def test_they_survive_a_migration_that_is_cut_at_each_step_in_turn(self):
        last = {(account, asset.encode()): after for account, lines in self.sql(
            "SELECT account, ledger_lines FROM transactions WHERE ledger_lines IS NOT NULL ORDER BY account, sequence")
            for asset, _, after in json.loads(lines)}
        before = sorted((*name, amount) for name, amount in last.items())
        self.assertNotEqual(self.held_in("balances"), before)
        told = ""
        # Its tables and columns are there from the start.
        for step in [each for each in STEPS[5:] if each not in (b"catalogs RENAME", b"leases RENAME")]:
            trap = self.proxy.trap("cut_after", step)
            cut = bursar("migrate", "--db", self.url_at(self.proxy.port))
            self.assertEqual(cut.returncode, 1, step)
            told += cut.stderr
            trap.wait()
        self.assertIn("give its readers SELECT on accounts, saved_balances and account_state", told)
        self.succeed("migrate")
        self.assertEqual((self.held_in("balances"), self.held_in("current_balances")), (before, before))
        assert_that_the_supply_adds_up(self)
        self.succeed("audit")

    def test_the_last_commit_of_an_earlier_engine_is_awaited_and_kept(self):
        """That commit has checked the schema's version, and changes a balance only in its row of `transactions`."""
        stop = self.proxy.trap("hold", b"RENAME TABLE")
        migration = self.start("migrate", "--db", self.url_at(self.proxy.port))
        stop.wait()
        earlier = self.session()
        earlier.begin()
        query(earlier, "SELECT MAX(version) FROM bursar_schema")
        query(earlier, "INSERT INTO transactions (account, sequence, transaction_id, version, time_ms, "
                       "catalog_version, request, op, unsaved) "
                       "VALUES ('late', 1, 'x', 1, 0, 1, '', 'grant', '\ngold\t7')")
        stop.release()
        eventually(lambda: self.sql("SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND "
                                    "state LIKE '%metadata lock%'"))
        earlier.commit()
        self.assertEqual((migration.end(None), self.held("late")), (0, 7))

    def test_a_migration_that_is_overtaken_undoes_no_later_write(self):
        for step in (b"INSERT INTO properties VALUES ('filled_ahead'", b"'filled_ahead' FOR UPDATE",
                     b"'unconverted' FOR UPDATE"):
            self.restore(SCHEMA_2)
            pause = self.proxy.trap("hold", step)
            slow = self.start("migrate", "--db", self.url_at(self.proxy.port))
            pause.wait()
            self.succeed("migrate")
            self.apply_at("2027-01-14T00:00:00Z", grant("new", gold=7))
            pause.release()
            self.assertEqual((slow.end(None), self.held("new")), (0, 7), slow.log())
            self.succeed("audit")

    def test_a_migration_that_waits_for_anothers_last_commit_fills_nothing_in(self):
        pause = self.proxy.trap("hold", b"INSERT INTO properties VALUES ('unconverted'")
        first = self.start("migrate", "--db", self.url_at(self.proxy.port))
        pause.wait()
        second = self.start("migrate", "--db", self.url)
        eventually(lambda: self.sql("SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND "
                                    "info LIKE 'INSERT INTO properties VALUES (''filled_ahead''%'"))
        pause.release()
        self.assertEqual((first.end(None), second.end(None)), (0, 0))
        self.assertNotIn("giving each account a row", second.log())
        self.assertEqual(self.sql("SELECT name FROM properties WHERE name IN ('filled_ahead', 'unconverted')"), [])


class SecondReleasesChargebacks(Restored):
    """Release 1.1 followed its guide for each of these sources, which an account of the same name bought. A pack is
    100 gems for 1,000 yen."""

    # The gems, less the debt: as it left them, after a notice of all, of 400 yen, and of a reversal.
    WORTH = {
        "refunded": (-60, -60, 0, 40),  # It had spent 60.
        "one-pack": (200, 0, 260, 300),  # Of three.
        "reversed": (100, 0, 60, 100),
        "twice": (0, 0, 60, 100),  # Refunded, reversed and refunded again.
        "unvoided": (100, 0, 60, 100),  # Its first notice came before the claim, and was reversed.
        "cart": (300, 0, 260, 300),  # Refunded and reversed.
        "voided": (0, 0, 0, 0),
    }

    def worth(self):
        reads = self.apply(*map(balance, self.WORTH))
        return [read["balances"].get("gems", 0) - read["debts"].get("gems", 0) for read in reads]

    def test_later_notices_count_what_it_did(self):
        self.restore(SCHEMA_2, "recipe.sql")
        self.succeed("migrate")
        for hour, (total, due) in enumerate(zip([None, {}, {"money": 400}, {"money": 0}], zip(*self.WORTH.values()))):
            if total is not None:
                told = self.apply(*(notice(source, hour, **total) for source in self.WORTH))
                self.assertEqual([each.get("account") for each in told], [*self.WORTH][:-1] + [None])
            self.assertEqual(self.worth(), list(due), total)
        self.assertEqual(self.apply(claim("voided", "voided") | {"reward": "pack"})[0]["changes"], {"gems": 100})
        self.assertEqual(paid_report(self)["JPY", "apple"]["closing"], (1040, 10400))
        self.succeed("audit")


class SecondReleasesMistakes(Restored):
    """Release 1.1 paid `apple:1` of a plain reward to ann, bo and cy, let di's 20 bonus gems lapse, and spent a hold
    of ed's for a capture that named nobody."""

    def setUp(self):
        super().setUp()
        self.restore(SCHEMA_2, "mistakes.sql")
        self.succeed("migrate")

    def ask(self, *requests):
        return self.apply_at("2027-02-01T00:00:00Z", *requests)

    def test_a_receipt_that_it_paid_stays_taken(self):
        claims = [{"op": "reward", "account": account, "reward": "plain", "source": "apple:1", "payment": yen(1600)}
                  for account in ("ann", "bo", "cy", "new")]
        for _ in range(2):
            self.assertEqual([(outcome(each), each["replayed"]) for each in self.ask(*claims)],
                             [("ok", True)] * 3 + [("source_taken", False)])
            self.succeed("audit")
            self.sql("DELETE FROM claims")
            self.succeed("audit", "--repair")

    def test_units_that_it_let_lapse_are_not_owed(self):
        pack = self.ask({"op": "lookup", "source": "apple:2"})[0]["result"]
        refunded, read = self.ask(refund(pack, debt=True), balance("di"))
        self.assertEqual((refunded["changes"], read["debts"]), ({"gems": -100}, {}))
        self.succeed("audit")

    def test_its_capture_is_resent_with_spend(self):
        held = self.ask({"op": "lookup", "account": "ed", "key": "hold"})[0]["result"]["transaction"]
        resent, = self.ask({"op": "capture", "account": "ed", "key": "capture", "of": held, "spend": True})
        self.assertEqual((outcome(resent), resent["replayed"]), ("ok", True))
