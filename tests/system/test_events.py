"""The relay."""

import itertools
import json
import re
import signal
import subprocess

import checker
from far import ADDRESS, run_far
from harness import BUILD, TAKE_EVENTS, DatabaseTest, Redis, eventually, grant, parse_lines, purchase
from proxy import ROWS_BY_PLACE, Proxy

LEASE = "SELECT holder, fencing_token FROM leases WHERE name = 'relay:default'"


class Events(DatabaseTest):
    def setUp(self):
        super().setUp()
        self.proxy = Proxy(self.server.port)
        self.addCleanup(self.proxy.close)

    def write_some(self):
        self.apply(*[grant(str(number % 3), gold=1) for number in range(30)], purchase("0", "sword"))

    def wait_until_delivered(self):
        eventually(lambda: not self.sql("SELECT 1 FROM outbox UNION SELECT 1 FROM event_queues"))

    def assert_complete(self, events):
        self.assertEqual(list(checker.check_events(checker.Books(self.session()), events)), [])

    def test_a_row_that_commits_after_a_later_one_is_delivered(self):
        slow = self.engine("--deadline", "30", port=self.proxy.port)
        commit = self.proxy.trap("hold")
        slow.send(grant("early", gold=1))
        commit.wait()
        self.apply(grant("late", gold=1))
        self.assertEqual(json.loads(self.succeed(*TAKE_EVENTS))["account"], "late")
        commit.release()
        slow.next()
        self.assertEqual(json.loads(self.succeed(*TAKE_EVENTS))["account"], "early")

    def test_printing_deletes_nothing(self):
        self.write_some()
        subprocess.run(["sh", "-c", '"$0" events --db "$1" | head -1', BUILD / "bursar", self.url], capture_output=True)
        for words in (["events"], ["events"], TAKE_EVENTS):
            self.assert_complete(parse_lines(self.succeed(*words)))
        self.assertEqual(self.succeed("events"), "")

    def test_following_shows_each_once_also_a_late_one_and_holds_up_no_consumer(self):
        watcher = self.start("events", "--follow", "--db", self.url)
        slow = self.engine("--deadline", "30", port=self.proxy.port)
        commit = self.proxy.trap("hold")
        slow.send(grant("early", gold=1))
        commit.wait()
        self.apply(grant("late", gold=1))
        self.assertEqual(watcher.next()["account"], "late")
        commit.release()
        self.assertEqual(watcher.next()["account"], "early")
        self.apply(grant("last", gold=1))
        self.assertEqual(watcher.next()["account"], "last")
        self.assertEqual(len(parse_lines(self.succeed(*TAKE_EVENTS))), 3)

    def test_a_relay_killed_between_delivery_and_deletion_is_replaced(self):
        self.write_some()
        deletion = self.proxy.trap("vanish", b"STRAIGHT_JOIN event_queues")
        killed = self.start(*TAKE_EVENTS, "--follow", "--db", self.url_at(self.proxy.port))
        deletion.wait()
        killed.end()
        deletion.release()
        events = list(iter(killed.next, None)) + parse_lines(self.succeed(*TAKE_EVENTS))
        self.assertEqual(len(events), 60)
        self.assert_complete(events)

    def test_a_failed_write_to_standard_output_loses_nothing(self):
        self.write_some()
        with open("/dev/full", "w") as full:
            for words in ([*TAKE_EVENTS], [*TAKE_EVENTS, "--follow"]):
                self.assertEqual(self.run_command(*words, stdout=full).returncode, 1)
        self.assert_complete(parse_lines(self.succeed(*TAKE_EVENTS)))

    def test_redis_is_stopped_and_started(self):
        redis = Redis(self, "--requirepass", "s3cret")
        relay = self.start("events", "--follow", "--db", self.url, "--to", f"redis://:s3cret@127.0.0.1:{redis.port}/s")
        self.write_some()
        self.wait_until_delivered()
        redis.stop()
        self.write_some()
        eventually(lambda: "delivering events failed" in relay.log())
        redis.start()
        self.wait_until_delivered()
        self.assert_complete(redis.events("s", "-a", "s3cret", "--no-auth-warning"))
        self.assertEqual(relay.end(signal.SIGTERM), 0)
        self.assertNotIn("s3cret", relay.log())

    def test_a_holder_paused_past_its_lease_is_replaced_and_fenced_off(self):
        redis = Redis(self)
        words = ["events", "--follow", "--to", f"redis://127.0.0.1:{redis.port}/s", "--db"]
        self.write_some()
        reading = self.proxy.trap("hold", ROWS_BY_PLACE)
        paused = self.start(*words, self.url_at(self.proxy.port))
        reading.wait()
        paused.freeze()
        reading.release()
        successor = self.start(*words, self.url)
        self.write_some()
        self.wait_until_delivered()
        lease = self.sql(LEASE)
        fence = self.proxy.trap("hold", b"FOR UPDATE")
        deletion = self.proxy.trap("hold", b"STRAIGHT_JOIN event_queues")
        paused.process.send_signal(signal.SIGCONT)
        fence.wait()
        fence.release()
        self.write_some()
        self.wait_until_delivered()
        self.assertEqual((self.sql(LEASE), lease[0][1]), (lease, 2))
        self.assertEqual([each.end(signal.SIGTERM) for each in (paused, successor)], [0, 0])
        self.assertFalse(deletion.fired.is_set())
        self.assert_complete(redis.events("s"))

    def test_a_redis_user_without_multi_gets_each_event_once_in_the_database_asked_for(self):
        redis = Redis(self, "--user", "game", "on", ">secret", "~*", "+xadd", "+select")
        self.write_some()
        self.succeed("events", "--to", f"redis://game:secret@127.0.0.1:{redis.port}/s?db=2")
        self.assertEqual((len(redis.events("s", "-n", "2")), redis.events("s")), (30, []))

    def test_a_redis_url_that_may_mean_something_else_is_explained(self):
        redis = Redis(self)
        self.write_some()
        self.assertIn("?db=2", self.run_command("events", "--to", f"redis://127.0.0.1:{redis.port}/2").stderr)
        self.assert_complete(redis.events("2"))
        self.assertIn("rediss:// isn't supported", self.run_command("events", "--to", "rediss://127.0.0.1/s").stderr)

    def test_beyond_loopback_redis_gets_no_password_in_plain_text_unless_that_is_asked_for(self):
        redis = Redis(self, "--user", "game", "on", ">s3cret", "~*", "+@all")
        self.write_some()
        words = ["events", "--db", f"{self.url}?socket={self.server.socket}", "--to"]
        refused, sent = run_far(redis, *words, f"redis://game:s3cret@{ADDRESS}:3306/s")
        self.assertEqual((refused.returncode, sent), (2, b""))
        self.assertIn("ssl-mode=DISABLED", refused.stderr)
        for mode in ("DISABLED", "disabled"):
            allowed, _ = run_far(redis, *words, f"redis://game:s3cret@{ADDRESS}:3306/s?db=2&ssl-mode={mode}")
            self.assertEqual(allowed.returncode, 0, allowed.stderr)
        self.assert_complete(redis.events("s", "-n", "2"))

    def test_safe_updates_dont_keep_them_in_the_outbox(self):
        self.sql("SET GLOBAL sql_safe_updates = ON")
        self.addCleanup(self.sql, "SET GLOBAL sql_safe_updates = OFF")
        self.write_some()
        self.assertEqual([len(self.succeed(*TAKE_EVENTS).splitlines()) for _ in range(2)], [30, 0])

    def test_the_consumer_has_metrics(self):
        self.write_some()
        relay = self.start(*TAKE_EVENTS, "--follow", "--db", self.url, metrics=True)
        relay.next()
        self.assertTrue(eventually(lambda: relay.metric("events_delivered_total") == 30))

    def test_a_broken_row_is_named_with_its_cure(self):
        self.apply(grant("broken", gold=1))
        self.sql("UPDATE outbox SET positions = x'c1'")
        self.apply(grant("mira", gold=1))
        told = self.run_command(*TAKE_EVENTS).stderr
        self.sql(re.search(r"row 1 of event_queues can't be decoded.* run (.*)", told)[1])
        self.assertEqual(json.loads(self.succeed(*TAKE_EVENTS))["account"], "mira")

    def test_a_second_run_under_one_name_is_turned_away(self):
        self.write_some()
        holder = self.start(*TAKE_EVENTS, "--follow", "--db", self.url)
        self.assert_complete(list(itertools.islice(iter(holder.next, None), 30)))
        self.assertIn("another process holds the lease", self.run_command(*TAKE_EVENTS).stderr)

    def test_a_setting_turns_them_off(self):
        self.engine(settings="events = false").ask(grant("mira", gold=1))
        self.assertEqual((self.held("mira"), self.succeed(*TAKE_EVENTS)), (1, ""))
