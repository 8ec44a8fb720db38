"""Several consumers of one database's events. The torture run and the failovers have three too."""

import itertools
import signal

import checker
from harness import DatabaseTest, Redis, eventually, grant, parse_lines
from money import assert_that_the_supply_adds_up
from proxy import Proxy

NAMES = ("default", "mail", "warehouse")


class Consumers(DatabaseTest):
    def setUp(self):
        super().setUp()
        self.proxy = Proxy(self.server.port)
        self.addCleanup(self.proxy.close)

    def take(self, name):
        return parse_lines(self.succeed("events", "--consumer", name))

    def add_all(self):
        self.assertEqual([self.take(name) for name in NAMES], [[]] * 3)

    def follow(self, name, url=None):
        return self.start("events", "--consumer", name, "--follow", "--db", url or self.url)

    def pending(self):
        return {each["name"]: each["pending"] for each in parse_lines(self.succeed("consumers", "--json"))}

    def write_some(self):
        self.apply(*[grant(str(number % 3), gold=1) for number in range(30)])

    def assert_complete(self, events):
        self.assertEqual(list(checker.check_events(checker.Books(self.session()), events)), [])

    def test_a_new_one_starts_with_the_next_commit(self):
        self.apply(grant("before", gold=1))
        self.assertEqual(self.take("mail"), [])
        self.apply(grant("after", gold=1))
        self.assertEqual(self.pending(), {"default": 2, "mail": 1})
        self.assertEqual([each["account"] for each in self.take("mail")], ["after"])
        self.assertEqual(self.pending(), {"default": 2, "mail": 0})
        self.assertRegex(self.succeed("consumers"), r"default +2 +\d+ s\nmail +0")
        self.assert_complete(self.take("default"))

    def test_a_new_name_is_announced_once(self):
        self.assertEqual(['"mial" is new' in self.run_command("events", "--consumer", "mial").stderr for _ in range(2)],
                         [True, False])

    def test_each_gets_a_commit_that_lands_after_a_later_one(self):
        self.add_all()
        slow = self.engine("--deadline", "30", port=self.proxy.port)
        commit = self.proxy.trap("hold")
        slow.send(grant("early", gold=1))
        commit.wait()
        self.apply(grant("late", gold=1))
        followers = list(map(self.follow, NAMES))
        self.assertEqual([each.next()["account"] for each in followers], ["late"] * 3)
        commit.release()
        self.assertEqual([each.next()["account"] for each in followers], ["early"] * 3)
        assert_that_the_supply_adds_up(self)

    def test_a_sorting_that_is_cut_anywhere_loses_and_doubles_nothing(self):
        self.add_all()
        delivered = {name: [] for name in NAMES}
        self.write_some()
        for statement in (b"INSERT INTO economy_totals", b"INSERT INTO event_queues", b"STRAIGHT_JOIN outbox"):
            trap = self.proxy.trap("cut_after", statement)
            killed = self.follow("mail", self.url_at(self.proxy.port))
            trap.wait()
            killed.end(signal.SIGTERM)
            delivered["mail"] += iter(killed.next, None)
            self.write_some()
        for name, events in delivered.items():
            events += self.take(name)
            self.assertEqual(len(events), 120)
            self.assert_complete(events)
        assert_that_the_supply_adds_up(self)

    def test_one_that_is_down_holds_up_no_other_and_shows_in_its_gauges(self):
        self.add_all()
        redis, engine = Redis(self), self.engine()
        redis.stop()
        stuck = self.start("events", "--consumer", "warehouse", "--follow", "--db", self.url, "--to",
                           f"redis://127.0.0.1:{redis.port}/s")
        working = self.follow("mail")
        self.write_some()
        self.assert_complete(list(itertools.islice(iter(working.next, None), 30)))
        eventually(lambda: "delivering events failed" in stuck.log())
        eventually(lambda: [engine.metric(f'outbox_pending{{consumer="{name}"}}') for name in NAMES] == [30, 0, 30])
        self.assertGreater(engine.metric('outbox_oldest_age_seconds{consumer="warehouse"}'), 0)
        self.assertEqual(engine.metric('outbox_oldest_age_seconds{consumer="mail"}'), 0)
        redis.start()
        eventually(lambda: self.pending()["warehouse"] == 0)
        self.assert_complete(redis.events("s"))

    def test_a_second_process_under_one_name_stands_by_and_takes_over(self):
        self.take("mail")
        first = self.follow("mail")
        self.apply(grant("one", gold=1))
        self.assertEqual(first.next()["account"], "one")
        second = self.follow("mail")
        eventually(lambda: 'consumer "mail": another process' in second.log())
        self.assertIn("stands by", second.log())
        first.end(signal.SIGTERM)
        self.apply(grant("two", gold=1))
        self.assertEqual(second.next()["account"], "two")
        self.assertEqual((second.log().count("stands by"), second.log().count("takes over")), (1, 1))

    def test_one_is_dropped_with_its_events_and_its_gauges(self):
        self.add_all()
        engine, running = self.engine(), self.follow("mail")
        self.write_some()
        eventually(lambda: 'consumer="warehouse"' in engine.scrape())
        self.assertIn("with 30 pending events", self.succeed("consumers", "--drop", "warehouse"))
        self.succeed("consumers", "--drop", "mail")
        eventually(lambda: 'consumer "mail" has been dropped' in running.log())
        eventually(lambda: 'consumer="warehouse"' not in engine.scrape())
        self.assertEqual((self.pending(), self.take("warehouse")), ({"default": 30}, []))
        self.assertEqual(self.sql("SELECT DISTINCT consumer FROM event_queues"), [(b"default",)])
        self.assertIn('no consumer "mail"', self.run_command("consumers", "--drop", "mail").stderr)

    def test_names_and_their_number_are_bounded(self):
        for name in ("", "a\nb", "x" * 65):
            self.assertEqual(self.run_command("events", "--consumer", name).returncode, 2)
        odd = "'; 준\\".ljust(62, "x")
        self.take(odd)
        self.apply(grant("mira", gold=1))
        self.assertEqual(len(self.take(odd)), 1)
        self.sql("INSERT INTO event_consumers VALUES " + ",".join(f"('{number}')" for number in range(30)))
        self.assertIn("at most 32 consumers", self.run_command("events", "--consumer", "more").stderr)

    def test_engines_empty_the_outbox_by_themselves(self):
        engine = self.engine(settings="events = false")
        for _ in range(256):
            engine.ask(grant("mira", gold=1))
        eventually(lambda: not self.sql("SELECT 1 FROM outbox"))
        engine.end()
        engine = self.engine(settings="events = false")
        for _ in range(255):
            engine.ask(grant("mira", gold=1))
        self.succeed("balance", "mira")
        self.assertEqual(self.sql("SELECT COUNT(*) FROM outbox"), [(255,)])
        # So does one that makes a single commit.
        self.apply(grant("mira", gold=1))
        self.assertEqual((self.sql("SELECT 1 FROM outbox"), self.pending()), ([], {"default": 1}))
        assert_that_the_supply_adds_up(self)
