"""Errors that a real server raises, and data that it shouldn't hold."""

import signal

from harness import (CATALOG, TAKE_EVENTS, DatabaseTest, Server, balance, batch, bursar, eventually, gift, grant, keyed,
                     outcome, purchase, query, spend, write)
from proxy import Proxy


def retries(reason):
    return f'commit_retries_total{{reason="{reason}"}}'


class ServerFaults(DatabaseTest):
    def lock(self, account):
        session = self.session()
        session.begin()
        query(session, "SELECT * FROM balances WHERE account = %s AND asset = 'gold' FOR UPDATE", account)
        return session

    def wait_for_a_blocked_write(self):
        eventually(lambda: self.sql("SELECT 1 FROM information_schema.processlist "
                                    "WHERE db = DATABASE() AND info LIKE 'INSERT INTO accounts%'"))

    def test_a_deadlock_is_retried(self):
        engine = self.engine()
        self.apply(grant("a", gold=5), grant("b", gold=5))
        rival = self.lock("b")
        # InnoDB ends the lighter transaction.
        query(rival, "INSERT INTO stock VALUES " + ",".join(f"('{number}', 0)" for number in range(500)))
        engine.send(gift("a", "b", gold=1))
        self.wait_for_a_blocked_write()
        query(rival, "SELECT * FROM balances WHERE account = 'a' AND asset = 'gold' FOR UPDATE")
        rival.rollback()
        self.assertEqual(outcome(engine.next()), "ok")
        self.assertGreaterEqual(engine.metric(retries("deadlock")), 1)
        self.assertEqual((self.held("a"), self.held("b")), (4, 6))

    def test_locked_accounts_are_retried_and_hold_up_no_other(self):
        engine = self.engine()
        accounts = [str(number) for number in range(60)]
        self.apply(*[grant(account, gold=5) for account in accounts])
        rivals = [self.lock(account) for account in accounts[::2]]
        engine.send(*[grant(account, gold=1) for account in accounts])
        eventually(lambda: engine.metric('requests_total{op="grant",status="ok"}') == 30)
        eventually(lambda: engine.metric(retries("lock_wait_timeout")))
        for rival in rivals:
            rival.rollback()
        self.assertEqual({engine.next()["balances"]["gold"] for _ in accounts}, {6})

    def test_a_locked_stock_holds_up_only_its_buyers(self):
        engine = self.engine()
        accounts = [str(number) for number in range(60)]
        self.apply(*[grant(account, gems_paid=50, gold=25) for account in accounts])
        rival = self.session()
        rival.begin()
        query(rival, "SELECT * FROM stock FOR UPDATE")
        engine.send(*[purchase(account, ["potion", "founder_cape"][int(account) % 2]) for account in accounts])
        eventually(lambda: engine.metric('requests_total{op="purchase",status="ok"}') == 30)
        eventually(lambda: engine.metric(retries("lock_wait_timeout")))
        rival.rollback()
        self.assertEqual({outcome(engine.next()) for _ in accounts}, {"ok"})

    def test_reads_follow_the_address_away_from_a_demoted_primary(self):
        promoted = Server()
        self.assertEqual(bursar("migrate", "--db", self.url_at(promoted.port)).returncode, 0)
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        engine = self.engine(port=proxy.port)
        engine.ask(grant("mira", gold=1))
        self.sql("SET GLOBAL read_only = ON")
        self.addCleanup(self.sql, "SET GLOBAL read_only = OFF")
        proxy.server_port = promoted.port
        self.assertEqual(engine.ask(balance("mira"))["version"], 0)

    def test_a_demoted_primary_gets_no_write_even_from_root(self):
        self.apply(grant("jun", gold=1))
        engine = self.engine("--deadline", "0.5")
        self.sql("SET GLOBAL read_only = ON")
        self.addCleanup(self.sql, "SET GLOBAL read_only = OFF")
        self.assertEqual((engine.ask(grant("mira", gold=1))["status"], self.held("mira")), ("unavailable", 0))
        for words in (TAKE_EVENTS, ["migrate"]):
            self.assertIn("read-only", bursar(*words, "--db", self.url + "?allow=stale-reads").stderr)
        self.assertIn("doesn't exist", bursar("audit", "--db", self.url + "_new").stderr)
        self.assertEqual(self.sql("SELECT COUNT(*) FROM outbox"), [(1,)])

    def test_the_errors_of_a_reader_and_of_a_joining_member_lead_to_a_new_connection(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        engine = self.engine(port=proxy.port)
        for code in (1015, 1036, 1047, 1874):
            proxy.trap(code, b"INSERT INTO transactions")
            self.assertEqual(outcome(engine.ask(grant("mira", gold=1))), "ok")
        self.assertEqual((engine.metric(retries("connection")), self.held("mira")), (4, 4))

    def test_what_is_unavailable_never_lands(self):
        engine = self.engine("--deadline", "0.5", "--no-in-order")
        self.apply(grant("mira", gold=5))
        rival = self.lock("mira")
        self.assertEqual(engine.ask(spend("mira", gold=1))["status"], "unavailable")
        rival.rollback()
        self.assertEqual(eventually(lambda: engine.ask(balance("mira")).get("balances")), {"gold": 5})

    def test_connections_that_the_server_drops_are_replaced(self):
        engine = self.engine()
        engine.ask(grant("mira", gold=1))
        engine.freeze()
        eventually(lambda: not self.sql("SELECT 1 FROM information_schema.processlist "
                                        "WHERE db = DATABASE() AND id <> CONNECTION_ID()"))
        engine.process.send_signal(signal.SIGCONT)
        self.assertEqual(engine.ask(grant("mira", gold=1))["balances"], {"gold": 2})
        eventually(lambda: "error 20" in engine.log() or "error 4031" in engine.log())

    def test_a_read_only_server_serves_reads_if_allowed_and_recovers(self):
        self.sql("CREATE USER plain@'127.0.0.1'")
        self.sql(f"GRANT SELECT, INSERT, UPDATE, DELETE ON {self.database}.* TO plain@'127.0.0.1'")
        engine = self.start("apply", "--db", self.url.replace("root", "plain") + "?allow=stale-reads",
                            "--deadline", "1", "--no-in-order", metrics=True)
        engine.ask(grant("mira", gold=1))
        self.sql("SET GLOBAL read_only = ON")
        self.addCleanup(self.sql, "SET GLOBAL read_only = OFF")
        request = grant("mira", gold=1)
        self.assertEqual(engine.ask(request)["status"], "unavailable")
        self.assertEqual(eventually(lambda: engine.ask(balance("mira")).get("balances")), {"gold": 1})
        self.assertGreater(engine.metric(retries("connection")), 0)
        self.sql("SET GLOBAL read_only = OFF")
        self.assertEqual(eventually(lambda: engine.ask(request).get("balances")), {"gold": 2})

    def test_a_failed_load_is_never_an_empty_wallet(self):
        self.apply(grant("mira", gold=5))
        engine = self.engine("--no-in-order")
        self.sql("RENAME TABLE saved_balances TO away")
        self.assertEqual([engine.ask(each)["status"] for each in (balance("mira"), spend("mira", gold=1))],
                         ["unavailable"] * 2)
        self.sql("RENAME TABLE away TO saved_balances")
        self.assertEqual(engine.ask(balance("mira"))["balances"], {"gold": 5})

    def test_a_connection_lost_in_a_load_costs_only_time(self):
        self.apply(grant("mira", gold=5))
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        engine = self.engine(port=proxy.port)
        trap = proxy.trap("cut_before", b"FROM saved_balances")
        self.assertEqual(engine.ask(balance("mira"))["balances"], {"gold": 5})
        trap.wait()

    def test_an_undecodable_row_fails_only_its_account(self):
        self.apply(keyed("freeze", "broken", operator="support", reason="a test"), grant("mira", gold=5))
        self.sql("UPDATE account_state SET value = x'c1'")
        engine = self.engine()
        engine.send(balance("broken"), balance("mira"))
        self.assertEqual([outcome(engine.next()), outcome(engine.next())], ["database", "ok"])
        self.assertIn('the load of account "broken" failed', engine.log())

    def test_a_restore_from_an_older_dump_under_a_running_engine(self):
        engine = self.engine()
        engine.send(grant("ahead", gold=100), grant("rewritten", gold=100))
        engine.next(), engine.next()
        tables = ["transactions", "accounts", "outbox"]
        for table in tables:
            self.sql(f"CREATE TABLE old_{table} LIKE {table}")
            self.sql(f"INSERT INTO old_{table} SELECT * FROM {table}")
        engine.send(grant("ahead", gold=900), grant("rewritten", gold=900), grant("unknown", gold=900))
        engine.next(), engine.next(), engine.next()
        for table in tables:
            self.sql(f"RENAME TABLE {table} TO lost_{table}, old_{table} TO {table}")
        self.apply(grant("rewritten", gold=1))
        self.assertEqual(engine.ask(spend("unknown", gold=500))["details"]["held"], 0)
        self.assertEqual(engine.ask(spend("ahead", gold=500))["details"]["held"], 100)
        self.assertEqual(engine.ask(spend("rewritten", gold=500))["details"]["held"], 101)
        self.succeed("audit")


class SmallPackets(DatabaseTest):
    @staticmethod
    def new_server():
        return Server("--max-allowed-packet=16K")

    def test_a_group_keeps_within_max_allowed_packet(self):
        notes = {"metadata": {"note": "x" * 1000}}
        results = self.apply(*[grant(str(number % 200), gold=1) | notes for number in range(1000)])
        self.assertEqual({outcome(result) for result in results}, {"ok"})
        self.assertEqual(len(self.succeed(*TAKE_EVENTS).splitlines()), 1000)

    def test_the_rows_of_new_and_old_accounts_may_end_anywhere_in_a_packet(self):
        goods = dict.fromkeys([letter * 64 for letter in "abcd"], 1)
        self.succeed("catalog", "publish",
                     write("".join(f"assets.{name} = {{}}\n" for name in goods) + CATALOG.read_text()))
        engine = self.engine()
        for new in range(64):
            steps = [grant(str(old), gold=1) for old in range(new)] + [grant(str(new), **goods)]
            self.assertEqual(outcome(engine.ask(batch("0", *steps))), "ok", new)
