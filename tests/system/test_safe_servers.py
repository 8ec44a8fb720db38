"""Servers that could lose an `ok` or serve a stale read: lossy settings, and replicas."""

from harness import CATALOG, PROGRAM, DatabaseTest, Server, balance, bursar, eventually, grant, lines_of, outcome, query

IS_MARIADB = PROGRAM.name == "mariadbd"


class LossySettings(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        logging = Server("--log-bin=binlog", "--sync-binlog=1", "--server-id=1")
        cls.new_server = staticmethod(lambda: logging)

    def assert_that_nothing_is_written(self, engine, cause):
        before = self.held("mira")
        request = grant("mira", gold=1)
        for failed in (engine.ask(request), *self.apply(request)):
            self.assertEqual(failed["status"], "unavailable")
            self.assertRegex(failed["message"], f"{cause}.*allow=lost-writes")
        self.assertEqual(self.held("mira"), before)
        self.assertEqual(outcome(engine.ask(balance("mira"))), "ok")
        return request

    def test_a_running_engine_stops_writing_until_the_setting_is_safe(self):
        engine = self.engine("--deadline", "1", "--no-in-order")
        engine.ask(grant("mira", gold=1))
        for name, value in [("innodb_flush_log_at_trx_commit", 0), ("innodb_flush_log_at_trx_commit", 2),
                            ("sync_binlog", 0)]:
            self.sql(f"SET GLOBAL {name} = {value}")
            self.addCleanup(self.sql, f"SET GLOBAL {name} = 1")
            request = self.assert_that_nothing_is_written(engine, f"{name} is {value}")
            for words in (["catalog", "publish", CATALOG], ["migrate"]):
                self.assertEqual(bursar(*words, "--db", self.url + "_new").returncode, 1)
            allowed = bursar("apply", "--db", self.url + "?allow=lost-writes", stdin=lines_of([grant("jun", gold=1)]))
            self.assertEqual(allowed.returncode, 0)
            self.sql(f"SET GLOBAL {name} = 1")
            self.assertEqual(outcome(engine.ask(request)), "ok")

    def test_semi_synchronous_settings_that_can_lose_a_write(self):
        if not IS_MARIADB:
            self.sql("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'")
        engine = self.engine("--deadline", "1", "--no-in-order")
        setting = f"GLOBAL rpl_semi_sync_{'master' if IS_MARIADB else 'source'}_"
        self.addCleanup(self.sql, f"SET {setting}enabled = OFF")
        self.sql(f"SET {setting}wait_point = AFTER_COMMIT, {setting}enabled = ON")
        self.assert_that_nothing_is_written(engine, "wait_point is AFTER_COMMIT")
        self.sql(f"SET {setting}wait_point = AFTER_SYNC")
        self.assert_that_nothing_is_written(engine, "timeout is 10000 ms")


class Replicas(DatabaseTest):
    """The replica has `read_only` off, as by default."""

    @classmethod
    def setUpClass(cls):
        primary = Server("--log-bin=fresh", "--sync-binlog=1", "--server-id=1")
        cls.new_server = staticmethod(lambda: primary)
        cls.replica = Server("--server-id=2")
        change, source = ("MASTER", "MASTER") if IS_MARIADB else ("REPLICATION SOURCE", "SOURCE")
        cls.on_replica(f"CHANGE {change} TO {source}_HOST = '127.0.0.1', {source}_PORT = {primary.port}, "
                       f"{source}_USER = 'root'")

    @classmethod
    def on_replica(cls, statement):
        with cls.replica.connect() as session:
            return query(session, statement)

    def setUp(self):
        super().setUp()
        self.replica_url = self.url_at(self.replica.port)
        self.apply(grant("mira", gold=1))
        self.on_replica("START REPLICA")
        eventually(lambda: self.on_replica(f"SHOW DATABASES LIKE '{self.database}'")
                   and self.on_replica(f"SHOW TABLES FROM {self.database} LIKE 'ledger'") and self.rows_on_replica())

    def rows_on_replica(self):
        return self.on_replica(f"SELECT COUNT(*) FROM {self.database}.transactions")[0][0]

    def test_a_receipt_pays_once_whichever_host_is_listed_first(self):
        self.on_replica("STOP REPLICA")
        ports = [self.replica.port, self.server.port]
        said = [bursar("apply", "--db", self.url_at("{},127.0.0.1:{}".format(*order)), stdin=lines_of(
            [{"op": "reward", "account": account, "reward": "gem_pack", "source": "apple:1"}])).stderr
            for account, order in [("ann", ports), ("bo", ports[::-1])]]
        self.assertRegex("".join(said), "(?s)1 ok, 0 refused.*0 ok, 1 refused")
        self.assertEqual((self.held("ann", "gems_paid"), self.rows_on_replica()), (100, 1))

    def test_reads_and_reports_fail_but_the_audit_runs(self):
        for state in ("START", "STOP"):
            self.on_replica(f"{state} REPLICA")
            for words in (["balance", "mira"], ["report", "paid"]):
                refused = bursar(*words, "--db", self.replica_url)
                self.assertEqual((refused.returncode, refused.stdout), (1, ""))
                self.assertRegex(refused.stderr, "is a replica.*allow=stale-reads")
                self.assertEqual(bursar(*words, "--db", self.replica_url + "?allow=stale-reads").returncode, 0)
            self.assertIn("0 mismatches", bursar("audit", "--db", self.replica_url).stdout)

    def test_a_user_who_cannot_see_its_source_is_told_what_to_grant(self):
        self.on_replica("STOP REPLICA")
        self.on_replica("CREATE USER plain@'127.0.0.1'")
        self.on_replica(f"GRANT SELECT, INSERT, UPDATE, DELETE ON {self.database}.* TO plain@'127.0.0.1'")
        url = self.replica_url.replace("root", "plain")
        for words in (["apply", "--deadline", "1"], ["report", "paid"]):
            refused = bursar(*words, "--db", url, stdin=lines_of([grant("mira", gold=1)]))
            self.assertEqual(refused.returncode, 1)
            self.assertRegex(refused.stderr, "may be a replica.*GRANT REPLICA")
        self.assertEqual(self.rows_on_replica(), 1)
        self.assertIn("0 mismatches", bursar("audit", "--db", url).stdout)

    def test_it_is_never_written(self):
        url = self.replica_url + "?allow=stale-reads,lost-writes"
        for words in (["apply", "--deadline", "1"], ["migrate", "--rehearsal"]):
            self.assertEqual(bursar(*words, "--db", url, stdin=lines_of([grant("mira", gold=1)])).returncode, 1)
        self.assertEqual(self.rows_on_replica(), 1)
        self.assertEqual(self.on_replica(f"SELECT * FROM {self.database}.properties WHERE name = 'rehearsal'"), [])
