"""`bursar doctor` names each fault with its remedy, and changes nothing."""

import re
import signal

from far import ADDRESS, run_far
from harness import (DRAW_KEY, ROOT, SAMPLE, DatabaseTest, Server, bursar, eventually, free_port, grant, parse_lines,
                     query, scratch, with_clock_off_by)


def complaints_in(finished):
    """By check. It exits with 1 just if there is a fault."""
    found = [line for line in parse_lines(finished.stdout) if line["status"] != "ok"]
    assert finished.returncode == any(line["status"] == "fault" for line in found), finished
    return {name: " ".join(f"{line['status']}: {line['message']}" for line in found if line["check"] == name)
            for name in {line["check"] for line in found}}


class DoctorTest(DatabaseTest):
    catalog = SAMPLE

    def setUp(self):
        super().setUp()
        self.sql("INSERT INTO last_audit VALUES (1, UTC_TIMESTAMP(), 0)")

    def complaints(self, url=None, **env):
        return complaints_in(bursar("doctor", "--json", "--db", url or self.url, env=env))

    def assert_complaint(self, check, pattern, url=None, **env):
        found = self.complaints(url, **env)
        self.assertEqual(list(found), [check], found)
        self.assertRegex(found[check], pattern)


class Database(DoctorTest):
    def test_a_sound_one_passes_each_documented_check_and_stays_as_it_is(self):
        def state():
            tables = [name for name, in self.sql("SHOW TABLES")]
            return self.sql(f"CHECKSUM TABLE {', '.join(tables)}")
        self.apply(grant("mira", gold=1))
        before = state()
        found = parse_lines(self.succeed("doctor", "--json"))
        self.assertEqual({line["status"] for line in found}, {"ok"})
        page = (ROOT / "docs/operations/doctor.md").read_text()
        self.assertEqual([line["check"] for line in found], re.findall(r"^\| `(\w+)` \|", page, re.M))
        self.assertRegex(self.succeed("doctor"), r"schema +ok +version 3")
        self.assertEqual(state(), before)

    def test_it_makes_no_database(self):
        self.assert_complaint("schema", "^fault.*doesn't exist.*bursar migrate", self.url + "_missing")
        self.assertEqual(self.sql(f"SHOW DATABASES LIKE '{self.database}_missing'"), [])
        folder = scratch()
        self.assertEqual((bursar("doctor", cwd=folder).returncode, list(folder.iterdir())), (1, []))

    def test_no_connection(self):
        self.assert_complaint("connection", "^fault: can't connect", self.url_at(free_port()))
        self.assertNotIn("hunter2", self.complaints(self.url.replace("root@", "root:hunter2@"))["connection"])

    def test_the_schema(self):
        self.sql("DROP VIEW ledger")
        self.assert_complaint("schema", "^warning.*ledger.*bursar migrate")
        self.sql("DROP TABLE claims")
        self.assert_complaint("schema", "^fault.*claims is missing")
        self.sql("UPDATE bursar_schema SET version = 2")
        self.assert_complaint("schema", "^fault.*has schema 2.*bursar migrate")

    def test_grants_with_a_remedy_that_works(self):
        user = f"{self.database}@'%'"
        self.sql(f"CREATE USER {user}")
        self.sql(f"GRANT SELECT, INSERT ON {self.database}.* TO {user}")
        url = self.url.replace("root@", f"{self.database}@")
        self.assert_complaint("grants", "^warning.*GRANT REPLICA.* fault.*GRANT DELETE, UPDATE ON", url)
        for remedy in re.findall(r"GRANT .*?'%'", self.complaints(url)["grants"]):
            self.sql(remedy)
        self.assertEqual(self.complaints(url), {})

    def test_a_locked_table(self):
        query(self.session(), "LOCK TABLES transactions READ")
        self.assertRegex(self.complaints()["grants"], "^fault: .*locked transactions.*SHOW PROCESSLIST")

    def test_the_clock(self):
        self.assert_complaint("clock", "^fault.*behind", **with_clock_off_by(-60))
        self.allow_any_clock()
        self.assert_complaint("clock", "^warning.*test database")

    def test_the_draw_key(self):
        self.apply(grant("mira", gold=1))
        self.assert_complaint("draw_key", "^fault.*BURSAR_DRAW_KEY", BURSAR_DRAW_KEY="")
        self.assert_complaint("draw_key", "^fault.*isn't the database's", BURSAR_DRAW_KEY=DRAW_KEY + "?")

    def test_a_consumers_backlog(self):
        self.apply(grant("mira", gold=1))
        for table in ("outbox", "event_queues"):
            self.sql(f"UPDATE {table} SET created_at = created_at - INTERVAL 3 HOUR")
        self.assert_complaint("consumers", "^warning: .*default.* has 2 events.* 3 hours.*consumers --drop")

    def test_the_last_audit(self):
        self.sql("UPDATE last_audit SET mismatches = 2")
        self.assert_complaint("audit", "^fault.*2 mismatches.*bursar audit")
        self.sql("UPDATE last_audit SET mismatches = 0, finished_at = finished_at - INTERVAL 3 DAY")
        self.assert_complaint("audit", "^warning.*3 days")
        gateway = self.start("serve", "--metrics", str(free_port()), "--db", self.url)
        eventually(lambda: self.complaints() == {})
        gateway.end(signal.SIGTERM)

    def test_plain_text_beyond_loopback(self):
        url = f"mysql://root@{ADDRESS}/{self.database}"
        self.assertRegex(complaints_in(run_far(self.server, "doctor", "--json", "--db", url + "?ssl-mode=DISABLED")[0])
                         ["tls"], "^warning.*plain text.*ssl-ca")
        self.assertRegex(complaints_in(run_far(self.server, "doctor", "--json", "--db", url)[0])["connection"],
                         "^fault.*ssl-ca")


class ItsServer(DoctorTest):
    @staticmethod
    def new_server():
        return Server("--log-bin=binlog", "--sync-binlog=1", "--innodb-buffer-pool-size=8M")

    def test_its_settings(self):
        for name, wrong, right, check, pattern in [
                ("sync_binlog", 0, 1, "durability", "^fault: sync_binlog is 0"),
                ("binlog_format", "STATEMENT", "ROW", "settings", "^fault.*ROW"),
                ("max_connections", 10, 151, "settings", "^warning.*raise max_connections"),
                ("read_only", 1, 0, "writer", "^fault.*read-only")]:
            self.sql(f"SET GLOBAL {name} = %s", wrong)
            self.assert_complaint(check, pattern)
            self.sql(f"SET GLOBAL {name} = %s", right)
        self.sql("SET GLOBAL sync_binlog = 0, GLOBAL innodb_flush_log_at_trx_commit = 2")
        self.assert_complaint("durability", "^warning: innodb_flush.* warning: sync_binlog",
                              self.url + "?allow=lost-writes")
        self.sql("SET GLOBAL sync_binlog = 1, GLOBAL innodb_flush_log_at_trx_commit = 1")

        self.apply(*[grant(str(number), gold=1) | {"metadata": {"text": "x" * 1000}} for number in range(12_000)])
        self.sql("ANALYZE TABLE transactions")
        self.assert_complaint("buffer_pool", "^warning.* 12000 accounts.*raise innodb_buffer_pool_size")
