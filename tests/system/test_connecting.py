"""Logins, TLS, and what the database holds when Bursar first sees it."""

import re
import socket
import subprocess
import unittest
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

import pymysql

from far import ADDRESS, pass_on, run_far
from harness import (CATALOG, PATIENCE, PROGRAM, ROOT, TAKE_EVENTS, DatabaseTest, Server, bursar, eventually, free_port,
                     grant, lines_of, make_certificate, outcome, query, scratch)


class Logins(DatabaseTest):
    def test_the_documented_grants_and_an_awkward_password_are_enough(self):
        password = "p@ss%w/ö'rd"
        self.sql("CREATE USER bursar@'127.0.0.1' IDENTIFIED BY %s", password)
        privileges = re.search(r"GRANT ([^;]*) ON game", (ROOT / "docs/operations/running.md").read_text())[1]
        self.sql(f"GRANT {privileges} ON game.* TO bursar@'127.0.0.1'")
        url = f"mysql://bursar:{urllib.parse.quote(password, safe='')}@127.0.0.1:{self.server.port}/game"
        for words in (["catalog", "publish", CATALOG], ["apply"], [*TAKE_EVENTS], ["audit"]):
            finished = bursar(*words, "--db", url, stdin=lines_of([grant("mira", gold=1)]))
            self.assertEqual(finished.returncode, 0, finished.stderr)
        self.assertEqual(self.sql("SELECT amount FROM game.ledger"), [(1,)])

    def test_the_documented_grant_for_analysts_reads_all_on_its_page_and_no_secret(self):
        self.apply(grant("mira", gold=1))
        page = (ROOT / "docs/reference/sql.md").read_text()
        for statement in re.search(r"```sql\n(.*?);\n```", page, re.S)[1].split(";"):
            self.sql(statement.replace("game.", f"{self.database}.").replace("10.%", "127.0.0.1").replace("...", ""))
        analyst = pymysql.connect(host="127.0.0.1", port=self.server.port, user="analyst", database=self.database)
        with analyst:
            self.assertEqual(query(analyst, "SELECT amount FROM ledger"), [(1,)])
            for name in re.findall(r"^\| `(\w+)`", page, re.M):
                query(analyst, f"SELECT * FROM {name}")
            for statement in ("SELECT * FROM draw_secret", "SELECT * FROM properties", "DELETE FROM accounts"):
                self.assertRaisesRegex(pymysql.Error, "denied", query, analyst, statement)

    def test_a_wrong_password_or_an_absent_server_is_named_without_the_password(self):
        for port, cause in [(self.server.port, "Access denied"), (free_port(), "can't connect")]:
            finished = bursar("migrate", "--db", f"mysql://root:secret@127.0.0.1:{port}/game")
            self.assertEqual(finished.returncode, 1)
            self.assertIn(cause, finished.stderr)
            self.assertNotIn("secret", finished.stderr)


class Tls(unittest.TestCase):
    def test_beyond_loopback_no_login_leaves_until_the_server_is_verified(self):
        authority, foreign = make_certificate("authority"), make_certificate("foreign")
        certificate, key = make_certificate(ADDRESS, authority)
        secure = Server(f"--ssl-ca={authority[0]}", f"--ssl-cert={certificate}", f"--ssl-key={key}")
        plain = Server("--tls-version=")
        any_name = "&ssl-mode=VERIFY_CA"
        for server, options, env, status in [
                (secure, "", {}, 1), (secure, "", {"SSL_CERT_FILE": authority[0]}, 0),
                (secure, f"?ssl-ca={authority[0]}", {}, 0), (secure, f"?ssl-ca={authority[0]}{any_name}", {}, 0),
                (secure, f"?ssl-ca={foreign[0]}", {}, 1), (secure, f"?ssl-ca={foreign[0]}{any_name}", {}, 1),
                (plain, "", {}, 1), (plain, f"?ssl-ca={authority[0]}", {}, 1),
                (plain, f"?ssl-ca={authority[0]}{any_name}", {}, 1)]:
            with self.subTest(secure=server is secure, options=options, env=env):
                finished, sent = run_far(server, "migrate", "--db", f"mysql://root@{ADDRESS}/game{options}", env=env)
                self.assertEqual(finished.returncode, status, finished.stderr)
                self.assertNotIn(b"root", sent)
                if status and not options:
                    self.assertRegex(finished.stderr, "ssl-ca=FILE.*ssl-mode=DISABLED")
        finished, sent = run_far(plain, "migrate", "--db", f"mysql://root@{ADDRESS}/game?ssl-mode=DISABLED")
        self.assertEqual(finished.returncode, 0, finished.stderr)
        self.assertIn(b"root", sent)

    def test_an_impostor_that_comes_after_the_check_of_the_authority_gets_no_login(self):
        authority = make_certificate("authority")
        certificate, key = make_certificate("db", authority)
        real = Server(f"--ssl-cert={certificate}", f"--ssl-key={key}")
        for arguments in (["--ssl-cert={}", "--ssl-key={}"], ["--tls-version="]):
            impostor = Server(*map(str.format, arguments, make_certificate("db")))
            with impostor.connect() as session:
                query(session, "SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON")
                with socket.create_server(("127.0.0.1", 0)) as door, ThreadPoolExecutor() as pool:
                    door.settimeout(PATIENCE)
                    url = f"mysql://victim:secret@127.0.0.1:{door.getsockname()[1]}/game"
                    run = pool.submit(bursar, "migrate", "--db", f"{url}?ssl-ca={authority[0]}&ssl-mode=VERIFY_CA")
                    for server in (real, impostor):
                        client = self.enterContext(door.accept()[0])
                        behind = self.enterContext(socket.create_connection(("127.0.0.1", server.port)))
                        pool.submit(pass_on, client, behind)
                        pool.submit(pass_on, behind, client)
                    self.assertIn("error 2026", run.result().stderr)
                self.assertEqual(query(session, "SELECT argument FROM mysql.general_log WHERE command_type = 'Connect' "
                                                "AND argument LIKE '%victim%'"), [])

    def test_the_authority_is_checked_once_since_the_server_counts_that_towards_a_ban(self):
        authority = make_certificate("authority")
        server = Server(*map(str.format, ["--ssl-cert={}", "--ssl-key={}"], make_certificate("db", authority)))
        url = f"mysql://root@127.0.0.1:{server.port}/game?ssl-ca={authority[0]}&ssl-mode=VERIFY_CA"
        bursar("catalog", "publish", CATALOG, "--db", url)
        with server.connect() as session:
            def counts():
                return [int(value) for _, value in query(
                    session, "SHOW GLOBAL STATUS WHERE Variable_name IN ('Aborted_connects', 'Connections')")]
            before = counts()
            self.assertEqual(bursar("apply", "--db", url, stdin=lines_of([grant("mira", gold=1)])).returncode, 0)
            checks, connections = (now - then for now, then in zip(counts(), before))
        # The command looks at the database, and then its engine opens it.
        self.assertEqual(checks, 2)
        self.assertGreater(connections, 2 * checks + 2)

    def test_it_verifies_the_server_or_fails(self):
        authority, foreign = make_certificate("authority"), make_certificate("foreign")
        certificate, key = make_certificate("localhost", authority)
        secure = Server(f"--ssl-ca={authority[0]}", f"--ssl-cert={certificate}", f"--ssl-key={key}")
        plain = Server("--tls-version=")
        with secure.connect() as session:
            query(session, "CREATE USER sealed@'%' REQUIRE SSL")
            query(session, "GRANT ALL ON game.* TO sealed@'%'")
            query(session, "CREATE USER known@'%' REQUIRE X509")
            query(session, "GRANT ALL ON game.* TO known@'%'")
        any_name = "&ssl-mode=VERIFY_CA"
        client = "&ssl-cert={}&ssl-key={}".format(*make_certificate("client", authority))
        for login, ca, more, status in [(f"sealed@localhost:{secure.port}", authority, "", 0),
                                        (f"root@localhost:{secure.port}", foreign, "", 1),
                                        (f"root@127.0.0.1:{secure.port}", foreign, "", 1),
                                        (f"root@localhost:{plain.port}", authority, "", 1),
                                        (f"sealed@127.0.0.1:{secure.port}", authority, any_name, 0),
                                        (f"root@127.0.0.1:{secure.port}", foreign, any_name, 1),
                                        (f"root@127.0.0.1:{plain.port}", authority, any_name, 1),
                                        (f"known@localhost:{secure.port}", authority, "", 1),
                                        (f"known@localhost:{secure.port}", authority, client, 0)]:
            finished = bursar("migrate", "--db", f"mysql://{login}/game?ssl-ca={ca[0]}{more}")
            self.assertEqual(finished.returncode, status, login + more + finished.stderr)
        # Connector/C 3.4 checks no name on loopback.
        for ca, more, status in [(authority, "", 1), (authority, any_name, 0)]:
            finished, _ = run_far(secure, "migrate", "--db", f"mysql://root@{ADDRESS}/game?ssl-ca={ca[0]}{more}")
            self.assertEqual(finished.returncode, status, more + finished.stderr)


class Hosts(DatabaseTest):
    def test_the_writer_is_found_among_them_and_followed(self):
        other = Server("--read-only")
        url = self.url_at(f"{free_port()},127.0.0.1:{other.port},127.0.0.1:{self.server.port}")
        engine = self.start("apply", "--db", url)
        self.assertEqual(outcome(engine.ask(grant("mira", gold=1))), "ok")
        self.assertEqual(self.held("mira"), 1)

        with other.connect() as session:
            query(session, "SET GLOBAL read_only = OFF")
        self.assertEqual(bursar("catalog", "publish", CATALOG, "--db", self.url_at(other.port)).returncode, 0)
        refused = bursar("apply", "--db", url, stdin=lines_of([grant("mira", gold=1)]))
        self.assertEqual((refused.returncode, refused.stdout), (1, ""))
        self.assertIn("several of the hosts take writes", refused.stderr)
        self.sql("SET GLOBAL read_only = ON")
        self.addCleanup(self.sql, "SET GLOBAL read_only = OFF")
        self.assertEqual(engine.ask(grant("mira", gold=5))["balances"], {"gold": 5})

    def test_a_reader_with_only_innodb_read_only_is_passed_over(self):
        reader = Server(restart_with=["--innodb-read-only"])
        url = self.url_at(f"{reader.port},127.0.0.1:{self.server.port}")
        self.assertEqual(bursar("apply", "--db", url, stdin=lines_of([grant("mira", gold=1)])).returncode, 0)
        self.assertEqual(self.held("mira"), 1)


class Backups(DatabaseTest):
    @staticmethod
    def new_server():
        return Server("--log-bin=binlog", "--sync-binlog=1", "--server-id=1", "--loose-gtid-mode=ON",
                      "--loose-enforce-gtid-consistency")

    def test_the_documented_recipe_needs_only_the_documented_grants(self):
        self.apply(grant("mira", gold=5))
        page = (ROOT / "docs/operations/running.md").read_text()
        self.sql("CREATE USER keeper@'127.0.0.1'")
        self.sql(f"GRANT {re.search(r'GRANT ([^;]*) ON game', page)[1]} ON `test%`.* TO keeper@'127.0.0.1'")
        login = f"--no-defaults -ukeeper -h127.0.0.1 -P{self.server.port}"
        is_mariadb = PROGRAM.name == "mariadbd"
        recipe = re.search(r"```sh\n(mysqldump.*?)export", page, re.S)[1].replace("game", self.database)
        dump, restore = recipe.split("\nmysql ", 1)
        if is_mariadb:
            dump = dump.replace("--set-gtid-purged=OFF", "")
        tools = {"mysqldump": "mariadb-dump", "mysql": "mariadb"} if is_mariadb else {}
        functions = "".join(f'{name}() {{ command {tools.get(name, PROGRAM.parent / name)} {login} "$@"; }}\n'
                            for name in ("mysqldump", "mysql"))
        subprocess.run(["bash", "-ec", f"{functions}{dump}\nmysql -e 'DROP DATABASE {self.database}'\nmysql {restore}"],
                       cwd=scratch(), check=True)
        self.url = self.url.replace("root", "keeper")
        self.succeed("migrate")
        self.succeed("audit")
        self.sql("DROP USER keeper@'127.0.0.1'")
        self.assertEqual(self.sql("SELECT amount FROM ledger"), [(5,)])


class Schema(DatabaseTest):
    def test_a_newer_one_is_refused(self):
        self.sql("INSERT INTO bursar_schema VALUES (99)")
        finished = self.run_command("balance", "mira")
        self.assertEqual(finished.returncode, 1)
        self.assertIn("schema 99, which is newer", finished.stderr)

    def test_a_running_engine_stops_writing_and_relaying_once_the_schema_is_newer(self):
        engine, relay = self.engine(), self.start(*TAKE_EVENTS, "--follow", "--db", self.url)
        engine.ask(grant("mira", gold=1))
        relay.next()
        self.sql("INSERT INTO bursar_schema VALUES (99)")
        self.assertRegex(engine.ask(grant("mira", gold=1))["message"], "now has schema 99.*upgrade Bursar")
        eventually(lambda: "now has schema 99" in relay.log())
        self.assertEqual(self.held("mira"), 1)

    def test_an_interrupted_migration_is_finished(self):
        self.sql("DELETE FROM bursar_schema")
        self.sql("DROP TABLE turns")
        self.succeed("migrate")
        self.assertEqual(outcome(self.apply(grant("mira", gold=1))[0]), "ok")

    def test_a_view_with_its_makers_rights_is_replaced_with_a_warning(self):
        self.sql("CREATE OR REPLACE SQL SECURITY DEFINER VIEW ledger AS SELECT 1")
        self.assertEqual(["SELECT on transactions" in self.run_command("migrate").stderr for _ in range(2)],
                         [True, False])

    def test_another_programs_tables_are_left_alone(self):
        self.sql("DROP TABLE bursar_schema")
        self.assertIn("isn't Bursar's", self.run_command("migrate").stderr)
