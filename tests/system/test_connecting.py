"""Logins, TLS, and what the database holds when Bursar first sees it."""

import re
import subprocess
import unittest
import urllib.parse

from harness import (CATALOG, ROOT, DatabaseTest, Server, bursar, free_port, grant, lines_of, make_certificate, outcome,
                     parse_lines, query)

SCHEMA_1 = ROOT / "tests/system/schema_1"


class Logins(DatabaseTest):
    def test_the_documented_grants_and_an_awkward_password_are_enough(self):
        password = "p@ss%w/ö'rd"
        self.sql("CREATE USER bursar@'127.0.0.1' IDENTIFIED BY %s", password)
        privileges = re.search(r"GRANT ([^;]*) ON game", (ROOT / "docs/operations.md").read_text())[1]
        self.sql(f"GRANT {privileges} ON game.* TO bursar@'127.0.0.1'")
        url = f"mysql://bursar:{urllib.parse.quote(password, safe='')}@127.0.0.1:{self.server.port}/game"
        for words in (["catalog", "publish", CATALOG], ["apply"], ["events"], ["audit"]):
            finished = bursar(*words, "--db", url, stdin=lines_of([grant("mira", gold=1)]))
            self.assertEqual(finished.returncode, 0, finished.stderr)
        self.assertEqual(self.sql("SELECT amount FROM game.ledger"), [(1,)])

    def test_a_wrong_password_or_an_absent_server_is_named_without_the_password(self):
        for port, cause in [(self.server.port, "Access denied"), (free_port(), "can't connect")]:
            finished = bursar("migrate", "--db", f"mysql://root:secret@127.0.0.1:{port}/game")
            self.assertEqual(finished.returncode, 1)
            self.assertIn(cause, finished.stderr)
            self.assertNotIn("secret", finished.stderr)


class Tls(unittest.TestCase):
    def test_it_verifies_the_server_or_fails(self):
        authority, foreign = make_certificate("authority"), make_certificate("foreign")
        certificate, key = make_certificate("localhost", authority)
        secure = Server(f"--ssl-ca={authority[0]}", f"--ssl-cert={certificate}", f"--ssl-key={key}")
        plain = Server("--tls-version=")
        with secure.connect() as session:
            query(session, "CREATE USER sealed@'%' REQUIRE SSL")
            query(session, "GRANT ALL ON game.* TO sealed@'%'")
        for login, ca, status in [(f"sealed@localhost:{secure.port}", authority, 0),
                                  (f"root@localhost:{secure.port}", foreign, 1),
                                  (f"root@127.0.0.1:{secure.port}", authority, 1),
                                  (f"root@localhost:{plain.port}", authority, 1)]:
            finished = bursar("migrate", "--db", f"mysql://{login}/game?ssl-ca={ca[0]}")
            self.assertEqual(finished.returncode, status, login + finished.stderr)


class Schema(DatabaseTest):
    def test_a_newer_one_is_refused(self):
        self.sql("INSERT INTO bursar_schema VALUES (99)")
        finished = self.run_command("balance", "mira")
        self.assertEqual(finished.returncode, 1)
        self.assertIn("schema 99, which is newer", finished.stderr)

    def test_an_interrupted_migration_is_finished(self):
        self.sql("DELETE FROM bursar_schema")
        self.sql("DROP TABLE turns")
        self.assertEqual(outcome(self.apply(grant("mira", gold=1))[0]), "ok")

    def test_another_programs_tables_are_left_alone(self):
        self.sql("DROP TABLE bursar_schema")
        self.assertIn("isn't Bursar's", self.run_command("migrate").stderr)

    def test_a_database_of_the_first_release_opens_whole(self):
        self.sql(f"CREATE DATABASE {self.database}_old")
        self.database += "_old"
        self.url = self.url_at(self.server.port)
        subprocess.run(["mariadb", "--no-defaults", "-uroot", "-h127.0.0.1", f"-P{self.server.port}", self.database],
                       input=(SCHEMA_1 / "dump.sql").read_bytes(), check=True)
        first = parse_lines((SCHEMA_1 / "results.jsonl").read_text())
        again = parse_lines(self.succeed("apply", SCHEMA_1 / "requests.jsonl", "--now", "2026-12-25T09:00:00Z"))
        for old, new in zip(first, again, strict=True):
            self.assertLessEqual((old | {"replayed": True}).items(), new.items())
        events = {(event["account"], event["transaction"]) for event in parse_lines(self.succeed("events"))}
        self.assertLess({(old["account"], old["transaction"]) for old in first if old["status"] == "ok"}, events)
        self.assertIn("0 mismatches", self.succeed("audit"))
        self.succeed("migrate")
        self.assertEqual(self.sql("SELECT SUM(amount) FROM ledger"), self.sql("SELECT SUM(amount) FROM balances"))

        probes = parse_lines((SCHEMA_1 / "probes.jsonl").read_text())
        results = parse_lines(self.run_command("apply", "--now", "2026-12-25T09:00:00Z",
                                               stdin=lines_of(request for _, request in probes)).stdout)
        self.assertEqual([outcome(result) for result in results], [due for due, _ in probes])
