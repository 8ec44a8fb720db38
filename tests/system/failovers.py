"""Engines and three consumers on a cluster whose writer is killed or cut off under load.

scripts/clusters runs it. BURSAR_FAILOVERS sets how many times.
"""

import collections
import itertools
import os
import re
import signal
import unittest
from concurrent.futures import ThreadPoolExecutor

import checker
import clusters
import players
from harness import Process, bursar, eventually, grant, outcome, parse_lines, query, write
from proxy import Proxy

FAILOVERS = int(os.environ.get("BURSAR_FAILOVERS", 10))


def url_of(places):
    return f"mysql://root@{','.join(places)}/game?ssl-mode=DISABLED"


class Failovers:
    def setUp(self):
        self.cluster = self.new_cluster(self)
        self.places = [member.place for member in self.cluster.members]
        self.assertEqual(self.succeed("catalog", "publish", write(players.CATALOG)).stderr.count("warning"), 0)

    def succeed(self, *words):
        finished = bursar(*words, "--db", url_of(reversed(self.places)))
        self.assertEqual(finished.returncode, 0, finished.stderr + finished.stdout[-2000:])
        return finished

    def start(self, *words, **how):
        process = Process(*words, **how)
        self.addCleanup(process.end)
        return process

    @staticmethod
    def wait_for_writes_by(engines):
        name = 'requests_total{op="grant",status="ok"}'
        for engine, before in [(engine, engine.metric(name)) for engine in engines]:
            eventually(lambda: engine.metric(name) > before + 30)

    def test_nothing_is_lost_or_doubled_when_the_writer_is_killed(self):
        def fail(engines):
            lost = self.cluster.kill_writer()
            self.wait_for_writes_by(engines.values())
            self.cluster.take_back(lost)
        self.play_through("failovers", fail)

    def play_through(self, faults, fail):
        """`fail` gets each member's engine, which runs on that member's host."""
        callers = players.Players(1)
        # Each engine begins its search at another member, so on Galera they write to different ones.
        urls = [url_of(self.places[first:] + self.places[:first]) for first in range(len(self.places))]
        hosts = [member.host for member in self.cluster.members]
        engines = [self.start("apply", "--deadline", "4", "--no-in-order", "--db", url, metrics=True, host=host)
                   for url, host in zip(urls, hosts)]
        relays = {}
        for name, (url, host) in zip(("default", "mail", "warehouse"), itertools.cycle(zip(urls, hosts))):
            self.succeed("events", "--consumer", name)
            relays[name] = self.start("events", "--consumer", name, "--follow", "--db", url, host=host)
        for engine in engines:
            self.assertIsNotNone(engine.ask({"op": "balance", "account": "nobody"}), engine.log())
        with ThreadPoolExecutor(len(engines)) as pool:
            runs = [pool.submit(callers.play, engine) for engine in engines]
            try:
                for _ in range(FAILOVERS):
                    self.wait_for_writes_by(engines)
                    fail(dict(zip(self.cluster.members, engines)))
                self.wait_for_writes_by(engines)
            finally:
                callers.stopping.set()
            for run in runs:
                run.result()

        for engine in engines:
            eventually(lambda: engine.metric("commits_in_doubt") == 0)
        doubts = sum(engine.metric("commit_ambiguous_total") for engine in engines)
        # A fault may meet a load, or an idle connection, and so no commit.
        self.assertRegex("".join(engine.log() for engine in engines), r"\(error (1047|2002|2003|2006|2013)\)")
        # The engines would go on releasing holds.
        self.assertEqual([process.end(signal.SIGTERM) for process in [*engines, *relays.values()]][-3:], [0] * 3)
        events, *others = (list(iter(relay.next, None)) + parse_lines(self.succeed("events", "--consumer", name).stdout)
                           for name, relay in relays.items())
        print(f"\n{type(self).__name__}: {FAILOVERS} {faults}, {doubts:.0f} commits in doubt, "
              f"{len(callers.reads)} reads, {len(events)} events, writes: {dict(callers.statuses())}")
        self.succeed("audit")
        with self.cluster.writer.connect("game") as session:
            query(session, "/*M! SET wsrep_sync_wait = 1 */")
            self.assertEqual(callers.faults(session, events)[:10], [])
            for each in others:
                self.assertEqual(list(checker.check_events(checker.Books(session), each))[:10], [])
            supply = parse_lines(self.succeed("report", "supply", "--json").stdout)
            self.assertEqual(list(checker.check_supply(session, supply)), [])


class Splits(Failovers):
    def test_nothing_is_lost_or_doubled_when_the_network_splits(self):
        def fail(engines):
            lost = self.cluster.cut_off_writer()
            alone = engines.pop(lost)
            before = self.answers_of(alone)
            self.wait_for_writes_by(engines.values())
            eventually(lambda: self.answers_of(alone)["unavailable"] > before["unavailable"] + 30)
            # Not even a refusal or a read, which the majority's writes have made stale. A replay of what it
            # remembers is still true.
            after = self.answers_of(alone)
            self.assertEqual(after["ok"] + after["refused"] - after["replays"],
                             before["ok"] + before["refused"] - before["replays"])
            lost.host.heal()
            self.cluster.reunite(lost)
        self.play_through("splits", fail)

    @staticmethod
    def answers_of(engine):
        counts = collections.Counter()
        for status, count in re.findall(r'^bursar_(?:requests_total.*status="|(?=replays_total))([a-z]+).* (\S+)$',
                                        engine.scrape(), re.M):
            counts[status] += float(count)
        return counts


class Galera(Splits, unittest.TestCase):
    new_cluster = clusters.Galera

    def test_a_commit_that_was_settled_on_another_member_never_lands(self):
        first, second = proxies = [Proxy(member.port, member.address) for member in self.cluster.members[:2]]
        for proxy in proxies:
            self.addCleanup(proxy.close)
        engine = self.start("apply", "--deadline", "30", "--db", url_of(f"127.0.0.1:{each.port}" for each in proxies),
                            "--config", write("connections = 2"))
        engine.ask(grant("warm", gold=1))
        commit = first.trap("late")
        retry = second.trap("hold", b"INSERT INTO transactions")
        engine.send(grant("mira", gold=5))
        commit.wait()
        first.refuse_all()
        retry.wait()
        self.assertIn("was rolled back", engine.log())
        commit.release()
        member = self.cluster.members[0]
        member.wait_until(lambda: not member.sql("SELECT 1 FROM information_schema.processlist WHERE db = 'game'"))
        self.assertEqual(member.sql("SELECT 1 FROM game.transactions WHERE account = 'mira'"), [])
        retry.release()
        self.assertEqual(outcome(engine.next()), "ok")


class GroupReplication(Splits, unittest.TestCase):
    new_cluster = clusters.GroupReplication

    def test_a_commit_past_the_clusters_size_limit_is_split(self):
        self.cluster.writer.sql("SET GLOBAL group_replication_transaction_size_limit = 20000")
        engine = self.start("apply", "--db", url_of(self.places))
        engine.send(*[grant(str(number), gold=1) for number in range(2000)])
        self.assertEqual({outcome(engine.next()) for _ in range(2000)}, {"ok"})
        self.assertIn("error 3100", engine.log())


class SemiSynchronousPair(Failovers, unittest.TestCase):
    new_cluster = clusters.SemiSynchronousPair
