"""The engine of release 1.0 beside this one. scripts/upgrade builds it, and names its folder in BURSAR_OLD_BUILD."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import players
from harness import (TAKE_EVENTS, DatabaseTest, balance, batch, bursar, eventually, forge, grant, hand_over, hold,
                     keyed, lines_of, outcome, parse_lines, spend, write)
from money import refund, yen
from proxy import Proxy

OLD = Path(os.environ["BURSAR_OLD_BUILD"])
WRITTEN = "SELECT COUNT(*), (SELECT MAX(finished_at) FROM last_audit) FROM transactions"


class FirstRelease(DatabaseTest):
    catalog = write(players.FIRST_CATALOG)

    def publish(self):
        self.succeed("catalog", "publish", self.catalog, build=OLD)

    def test_a_running_engine_stops_writing_relaying_and_auditing(self):
        engine = self.start("apply", "--db", self.url, "--deadline", "2", build=OLD)
        relay = self.start("events", "--follow", "--db", self.url, build=OLD)
        auditor = self.start("serve", "--node", "0", "--db", self.url, "--config",
                             write("audit_interval_seconds = 0.1"), build=OLD)
        callers = players.Players(1, first_release=True)
        with ThreadPoolExecutor() as pool:
            run = pool.submit(callers.play, engine)
            try:
                eventually(lambda: len(callers.history) > 3000 and self.sql("SELECT 1 FROM last_audit"))
                self.succeed("migrate")
                at_the_upgrade = self.sql(WRITTEN)
                eventually(lambda: callers.statuses()["unavailable"] > 100)
                eventually(lambda: "token" in relay.log() and "token" in auditor.log())
            finally:
                callers.stopping.set()
            run.result()
        self.assertEqual(self.sql(WRITTEN), at_the_upgrade)
        self.assertIn("schema 3, which is newer", bursar("audit", "--db", self.url, build=OLD).stderr)

        sent = list(callers.history)
        callers.history += zip([request for request, _ in sent], self.apply(*[request for request, _ in sent]))
        relay.end()
        events = [*iter(relay.next, None), *parse_lines(self.succeed(*TAKE_EVENTS))]
        self.assertEqual(callers.faults(self.session(), events)[:10], [])
        self.succeed("audit")

    def test_its_open_transaction_ends_before_the_migration_does(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        engine = self.start("apply", "--db", self.url_at(proxy.port), build=OLD)
        engine.ask(balance("nobody"))
        rename = proxy.trap("hold", b"ALTER TABLE catalogs")
        with ThreadPoolExecutor() as pool:
            migration = pool.submit(bursar, "migrate", "--db", self.url_at(proxy.port))
            rename.wait()
            insert = proxy.trap("hold", b"INSERT INTO transactions")
            engine.send(grant("mira", gold=5))
            insert.wait()
            rename.release()
            eventually(lambda: self.sql("SELECT 1 FROM information_schema.processlist "
                                        "WHERE info LIKE 'ALTER TABLE catalogs%' AND state LIKE '%metadata lock'"))
            insert.release()
            self.assertEqual(migration.result().returncode, 0)
        self.assertEqual((outcome(engine.next()), self.held("mira")), ("ok", 5))

    def test_it_settles_a_commit_in_doubt_after_the_upgrade(self):
        for action, due in [("cut_after", ("ok", 5)), ("cut_before", ("database", 0))]:
            with self.subTest(action):
                self.setUp()
                proxy = Proxy(self.server.port)
                self.addCleanup(proxy.close)
                engine = self.start("apply", "--db", self.url_at(proxy.port), build=OLD)
                proxy.trap(action)
                look = proxy.trap("hold", b"t.sequence = w.sequence")
                engine.send(grant("mira", gold=5))
                look.wait()
                self.succeed("migrate")
                look.release()
                self.assertEqual((outcome(engine.next()), self.held("mira")), due)

    def test_it_is_a_client_of_a_new_node(self):
        self.succeed("migrate")
        node = self.start("serve", "--node", "0", "--db", self.url)
        address = eventually(lambda: re.search(r"listening on (127.0.0.1:\d+)", node.log()))[1]
        client = self.start("apply", "--nodes", address, build=OLD)
        callers = players.Players(1, first_release=True)
        with ThreadPoolExecutor() as pool:
            run = pool.submit(callers.play, client)
            eventually(lambda: len(callers.history) > 2000 or run.done())
            callers.stopping.set()
            run.result()
        self.assertEqual(callers.faults(self.session(), parse_lines(self.succeed(*TAKE_EVENTS)))[:10], [])
        self.assertLessEqual(callers.statuses().keys(), {"ok", "refused", "invalid"})

        made, refused = batch("mira", grant("mira", gold=5)), batch("mira", spend("mira", gold=9))
        self.apply(made, refused)
        reads = [{"op": "history", "account": "mira", "include_refused": True},
                 {"op": "lookup", "account": "mira", "key": made["key"]}]
        history, found = map(client.ask, reads)
        self.assertEqual([each["op"] for each in history["transactions"]], ["batch", "grant"])
        self.assertEqual(found["result"]["changes"], {"gold": 5})
        self.assertEqual(parse_lines(bursar("apply", "--nodes", address, stdin=lines_of(reads)).stdout),
                         self.apply(*reads))

        self.succeed("catalog", "publish", write(players.CATALOG))
        item = self.apply(forge("sol"))[0]["items"][0]["id"]
        held = self.apply(hand_over("sol", "kai", item), hold("kai", {}, items=[{"id": item}], lasts="1d"))[1]
        self.apply(keyed("capture", "kai", of=held["transaction"], to="sol"),
                   keyed("spend", "sol", items=[{"id": item}]))
        self.assertEqual([each["op"] for each in client.ask({"op": "history", "account": "sol"})["transactions"]],
                         ["spend", "capture", "transfer", "grant", "regen"])

        paid = self.apply(keyed("grant", "ren", assets={"paid": 9}, payment=yen(90)), spend("ren", paid=4))[0]
        self.apply(refund(paid, debt=True))
        self.assertEqual(client.ask({"op": "history", "account": "ren"})["transactions"][0]["shortfall"], {"paid": 4})
