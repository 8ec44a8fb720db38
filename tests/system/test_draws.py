"""Draws across faults, processes and copies of a database, and in the audit."""

import hmac
import json
import struct
import zlib

from harness import DRAW_KEY, DatabaseTest, bursar, grant, lines_of, parse_lines, purchase, query, write
from proxy import Proxy

CATALOG = """
assets = { gems = {}, dust = {}, hero = { max = 1, overflow = { dust = 50 } } }
offers.ten = { price = { gems = 10 }, draws = { banner = 10 } }
[tables.banner]
entries = { gold = { weight = 1, grants = { hero = 1 } }, grey = { weight = 3, grants = { dust = [1, 99] } } }
pity = [{ entry = "gold", hard = 3 }]
"""
OTHER_KEY = "another key, which is also long enough"


class Draws(DatabaseTest):
    catalog = write(CATALOG)

    def setUp(self):
        super().setUp()
        self.apply(grant("mira", gems=100))

    def due(self, count):
        """Her first draws, by the recipe in the manual."""
        (secret,), = self.sql("SELECT secret FROM draw_secret")
        secret = hmac.digest(DRAW_KEY.encode(), secret + b"1", "sha256")
        draws, pity = [], 0
        for earlier in range(count):
            subject = "\0".join(["1", "mira", "banner", str(earlier), "0"]).encode()
            rule, _, units, _ = struct.unpack(">4Q", hmac.digest(secret, subject, "sha256"))
            wins = pity == 2 or rule % 4 < 1
            draws.append({"table": "banner", "entries": ["gold" if wins else "grey"],
                          "grants": {"hero": 1} if wins else {"dust": 1 + units % 99}, "pity": {"banner.gold": pity}})
            pity = 0 if wins else pity + 1
        return draws

    def test_a_pull_that_is_cut_at_commit_pays_once_and_gives_the_same_ten(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        engine = self.engine(port=proxy.port)
        drawn = []
        for cuts, action in enumerate(["cut_before", "cut_after"], 1):
            proxy.trap(action)
            pull = purchase("mira", "ten")
            told = engine.ask(pull)
            self.assertEqual(engine.metric("commit_ambiguous_total"), cuts)
            self.assertEqual(self.apply(pull), [told | {"replayed": True}])
            drawn += told["draws"]
        self.assertEqual((drawn, self.held("mira", "gems")), (self.due(20), 80))

    def test_a_pull_that_is_decided_again_rolls_as_it_would_have(self):
        engine = self.engine()
        drawn = engine.ask(purchase("mira", "ten"))["draws"]
        self.apply(grant("mira", dust=1))
        drawn += engine.ask(purchase("mira", "ten"))["draws"]
        pull = purchase("mira", "ten")
        drawn += self.apply(pull)[0]["draws"]
        self.assertEqual(engine.ask(pull)["draws"], drawn[20:])
        drawn += engine.ask(purchase("mira", "ten"))["draws"]
        self.assertEqual((drawn, self.held("mira", "gems")), (self.due(40), 60))
        self.succeed("audit")

    def test_a_copy_of_the_database_gives_the_same_next_roll_under_another_key(self):
        self.apply(purchase("mira", "ten"))
        copy = self.database + "_copy"
        session = self.session()
        query(session, f"CREATE DATABASE {copy}")
        for table, _ in query(session, "SHOW FULL TABLES WHERE table_type = 'BASE TABLE'"):
            query(session, f"CREATE TABLE {copy}.{table} LIKE {table}")
            query(session, f"INSERT INTO {copy}.{table} SELECT * FROM {table}")
        there, = parse_lines(bursar("apply", "--db", self.url + "_copy",
                                    stdin=lines_of([purchase("mira", "ten")])).stdout)
        self.assertEqual(there["draws"], self.apply(purchase("mira", "ten"))[0]["draws"])

    def pull_with(self, key):
        return json.loads(self.run_command("apply", "--deadline", "1", stdin=lines_of([purchase("mira", "ten")]),
                                           env={"BURSAR_DRAW_KEY": key}).stdout)

    def test_only_the_databases_key_draws_and_it_is_not_in_the_database(self):
        for key in ("", OTHER_KEY):
            failed = self.pull_with(key)
            self.assertEqual(failed["status"], "unavailable")
            self.assertIn("BURSAR_DRAW_KEY", failed["message"])
            self.succeed("apply", stdin=lines_of([grant("mira", dust=1)]), env={"BURSAR_DRAW_KEY": key})
        self.assertEqual(self.run_command("apply", env={"BURSAR_DRAW_KEY": "k" * 31}).returncode, 2)
        by_file = self.succeed("apply", "--config", write(f'draw_key = "{DRAW_KEY}"'),
                               stdin=lines_of([purchase("mira", "ten")]), env={"BURSAR_DRAW_KEY": ""})
        self.assertEqual((json.loads(by_file)["draws"], self.held("mira", "gems")), (self.due(10), 90))

        (secret,), = self.sql("SELECT secret FROM draw_secret")
        stored = repr([self.sql(f"SELECT * FROM {table}") for table, in self.sql("SHOW TABLES")])
        for kept_out in (DRAW_KEY.encode(), hmac.digest(DRAW_KEY.encode(), secret + b"1", "sha256")):
            self.assertNotIn(repr(kept_out)[4:-4], stored)
        unproved = self.run_command("audit", env={"BURSAR_DRAW_KEY": ""})
        self.assertEqual(unproved.returncode, 1)
        self.assertIn("BURSAR_DRAW_KEY", unproved.stdout)

    def test_a_read_gives_the_database_no_key(self):
        self.sql("DELETE FROM properties")
        self.succeed("balance", "mira", env={"BURSAR_DRAW_KEY": OTHER_KEY})
        self.assertEqual(self.pull_with(DRAW_KEY)["draws"], self.due(10))

    def test_a_replaced_key_draws_no_more_and_its_rolls_stay_provable(self):
        engine = self.engine("--deadline", "1")
        told = engine.ask(purchase("mira", "ten"))
        keys = {"BURSAR_DRAW_KEY": OTHER_KEY, "BURSAR_OLD_DRAW_KEY": DRAW_KEY}
        for wrong, status in [({"BURSAR_DRAW_KEY": OTHER_KEY}, 2), (keys | {"BURSAR_OLD_DRAW_KEY": "x" * 32}, 1)]:
            self.assertEqual(self.run_command("replace-draw-key", env=wrong).returncode, status)
        for _ in range(2):
            self.succeed("replace-draw-key", env=keys)
        self.assertEqual(engine.ask(purchase("mira", "ten"))["status"], "unavailable")
        self.assertNotEqual(self.pull_with(OTHER_KEY)["draws"], self.due(20)[10:])
        self.succeed("audit", env=keys)
        self.forge("remarks", b"\xa4gold", b"\xa4grey")
        first = [draw["entries"] for draw in told["draws"]].index(["gold"])
        self.assertIn(f'row 2 has draw {first} as "grey"', self.run_command("audit", env=keys).stdout)

    def test_a_lost_key_can_be_replaced(self):
        self.apply(purchase("mira", "ten"))
        self.succeed("replace-draw-key", "--old-key-lost", env={"BURSAR_DRAW_KEY": OTHER_KEY})
        self.assertEqual(self.pull_with(OTHER_KEY)["status"], "ok")
        self.succeed("audit", env={"BURSAR_DRAW_KEY": OTHER_KEY})

    def forge(self, column, old, new):
        """Edits her pull, and gives it a checksum that fits."""
        self.sql(f"UPDATE transactions SET {column} = REPLACE({column}, %s, %s) WHERE sequence = 2", old, new)
        *parts, records = self.sql("SELECT request, ledger_lines, remarks, records FROM transactions "
                                   "WHERE sequence = 2")[0]
        checksum = struct.pack("<I", zlib.crc32(b"".join(parts) + records[:-4]))
        self.sql("UPDATE transactions SET records = %s WHERE sequence = 2", records[:-4] + checksum)

    def findings(self):
        audit = self.run_command("audit")
        self.assertEqual(audit.returncode, 1)
        return audit.stdout

    def test_the_audit_rolls_each_draw_again_by_the_catalog_of_its_time(self):
        told, = self.apply(purchase("mira", "ten"))
        self.succeed("catalog", "publish", write(CATALOG.replace("weight = 3", "weight = 30")))
        self.apply(purchase("mira", "ten"))
        self.succeed("audit")
        first = [draw["entries"] for draw in told["draws"]].index(["gold"])
        self.forge("remarks", b"\xa4gold", b"\xa4grey")
        self.assertIn(f'account "mira": row 2 has draw {first} as "grey"', self.findings())

    def test_it_does_so_also_when_the_versions_are_too_many_to_keep(self):
        filler = "".join(f"[tables.t{table}.entries]\n" + "".join(f"e{number}.weight = 1\n" for number in range(10_000))
                         for table in range(11))
        self.succeed("catalog", "publish", write(CATALOG + filler))
        self.apply(grant("jun", gold=1000), purchase("jun", "ten"))
        self.publish()
        told = self.apply(purchase("mira", "ten"), purchase("mira", "ten"))[0]
        self.succeed("audit")
        self.forge("remarks", b"\xa4gold", b"\xa4grey")
        first = [draw["entries"] for draw in told["draws"]].index(["gold"])
        self.assertIn(f'account "mira": row 2 has draw {first} as "grey"', self.findings())

    def test_the_audit_holds_the_ledger_against_the_draws(self):
        self.apply(purchase("mira", "ten"))
        self.forge("ledger_lines", '["hero",1,1]', '["hero",2,2]')
        self.tamper("mira", hero=2)
        self.assertIn('row 2 changes "hero" by other than its draws give', self.findings())

    def test_nothing_is_drawn_without_the_secret(self):
        self.apply(purchase("mira", "ten"))
        self.sql("DELETE FROM draw_secret")
        self.assertIn("the secret for draws is missing: restore the table draw_secret", self.findings())
        failed, = self.apply(purchase("mira", "ten"))
        self.assertEqual((failed["status"], self.held("mira", "gems")), ("unavailable", 90))
        self.publish()
        self.assertEqual(len(self.apply(purchase("mira", "ten"))[0]["draws"]), 10)

    def test_a_bad_table_leaves_the_old_catalog(self):
        failed = self.run_command("catalog", "publish", write(CATALOG.replace("weight = 3", "weight = 0")))
        self.assertEqual(failed.returncode, 1)
        self.assertIn(":5: tables.banner.entries.grey.weight", failed.stderr)
        self.assertEqual(self.apply(purchase("mira", "ten"))[0]["catalog_version"], 1)

    def test_catalog_odds(self):
        odds = json.loads(bursar("catalog", "odds", self.catalog, "--json").stdout)
        self.assertEqual(odds, {"banner": {"gold": {"base": 0.25, "long_run": 16 / 37},
                                           "grey": {"base": 0.75, "long_run": 21 / 37}}})
        self.assertIn("banner  gold   25%   43.2432%", bursar("catalog", "odds", self.catalog).stdout)
        endless = bursar("catalog", "odds", write(CATALOG.replace("hard = 3", "hard = 1_000_001")))
        self.assertEqual((endless.returncode, endless.stdout), (1, ""))
        self.assertIn('table "banner" has 1000001 states', endless.stderr)
