"""A COMMIT whose answer is lost, and a client that is."""

import signal

from harness import TAKE_EVENTS, DatabaseTest, balance, eventually, gift, grant, outcome, spend
from proxy import ROWS_BY_PLACE, Proxy

COMMITTED = 'commit_ambiguous_resolved_total{outcome="committed"}'
ROLLED_BACK = 'commit_ambiguous_resolved_total{outcome="rolled_back"}'


class CommitInDoubt(DatabaseTest):
    def setUp(self):
        super().setUp()
        self.proxy = Proxy(self.server.port)
        self.addCleanup(self.proxy.close)

    def engine(self, *words, **how):
        return super().engine(*words, port=self.proxy.port, **how)

    def assert_settled(self, engine, result, resolution):
        self.assertEqual((outcome(result), result["replayed"]), ("ok", False))
        self.assertEqual(self.held("mira"), 5)
        self.assertEqual(engine.metric("commit_ambiguous_total"), 1)
        self.assertEqual(engine.metric(resolution), 1)
        self.assertIn(f"attempt 1 at transaction {result['transaction']}", engine.log())
        self.assertEqual(len(self.succeed(*TAKE_EVENTS).splitlines()), 1)

    def test_cut_just_before_commit(self):
        engine = self.engine()
        self.proxy.trap("cut_before")
        self.assert_settled(engine, engine.ask(grant("mira", gold=5)), ROLLED_BACK)

    def test_cut_just_after_commit(self):
        engine = self.engine()
        self.proxy.trap("cut_after")
        self.assert_settled(engine, engine.ask(grant("mira", gold=5)), COMMITTED)

    def test_commit_arrives_after_the_engine_has_found_nothing(self):
        engine = self.engine()
        commit = self.proxy.trap("late")
        look = self.proxy.trap("hold", ROWS_BY_PLACE)
        engine.send(grant("mira", gold=5))
        look.wait()
        lock = self.proxy.trap("hold", b"INSERT INTO accounts")
        look.release()
        lock.wait()
        self.assertEqual(engine.metric("commits_in_doubt"), 1)
        commit.release()
        lock.release()
        self.assert_settled(engine, engine.next(), COMMITTED)

    def test_past_the_deadline_it_is_unknown_and_so_is_its_resend(self):
        engine = self.engine("--deadline", "1")
        commit = self.proxy.trap("late")
        request = grant("mira", gold=5)
        self.assertEqual(outcome(engine.ask(request)), "in_doubt")
        engine.send(request, grant("mira", gold=100))
        self.assertEqual([engine.next()["status"], engine.next()["status"]], ["unknown", "unavailable"])
        commit.release()
        eventually(lambda: engine.metric(COMMITTED))
        self.assertTrue(engine.ask(request)["replayed"])
        self.assertEqual(self.held("mira"), 5)

    def test_a_neighbour_is_written_when_another_process_takes_the_first_accounts_key(self):
        engine = self.engine(settings="connections = 2")
        first, second = grant("a", gold=1), grant("b", gold=2)
        engine.send(balance("a"), balance("b"))
        engine.next(), engine.next()
        # With the only writer held up, the two queue into one group.
        ahead = self.proxy.trap("hold")
        engine.send(grant("ahead", gold=1))
        ahead.wait()
        engine.send(first, second)
        eventually(lambda: engine.metric("requests_pending") == 3)
        self.proxy.trap("cut_before")
        look = self.proxy.trap("hold", ROWS_BY_PLACE)
        ahead.release()
        look.wait()
        [rival] = self.apply(first)
        look.release()
        _, ours, neighbour = engine.next(), engine.next(), engine.next()
        self.assertIn("in a group of 2", engine.log())
        self.assertEqual(ours, rival | {"replayed": True})
        self.assertEqual((outcome(neighbour), self.held("a"), self.held("b")), ("ok", 1, 2))

    def test_a_transfer_that_waits_too_long_for_a_wallet_returns_those_it_has(self):
        self.apply(grant("lender", gold=5))
        engine = self.engine("--deadline", "1", "--no-in-order")
        self.proxy.trap("late")
        engine.send(grant("stuck", gold=5), gift("lender", "stuck", gold=1))
        self.assertEqual([engine.next()["status"], engine.next()["status"]], ["unknown", "unavailable"])
        self.assertEqual(engine.ask(spend("lender", gold=1)).get("balances"), {"gold": 4})
        self.assertEqual(engine.metric("commits_in_doubt"), 1)

    def test_the_accounts_of_a_client_that_vanished_work_again_within_the_default_deadline(self):
        self.apply(grant("mira", gold=5))
        gone, other = self.engine(), DatabaseTest.engine(self)
        commit = self.proxy.trap("vanish")
        gone.send(spend("mira", gold=5))
        commit.wait()
        gone.end()
        self.assertEqual(other.ask(spend("mira", gold=2)).get("balances"), {"gold": 3})
        self.assertGreater(other.metric('commit_retries_total{reason="lock_wait_timeout"}'), 0)

    def test_its_locks_fail_no_transfer_that_others_wait_for(self):
        self.apply(grant("mira", gold=5), grant("jun", gold=5))
        gone, other = self.engine(), DatabaseTest.engine(self)
        commit = self.proxy.trap("vanish")
        gone.send(spend("mira", gold=5))
        commit.wait()
        gone.end()
        requests = [gift("mira", "bank", gold=1), gift("jun", "bank", gold=1), grant("bank", gold=1)]
        other.send(*requests)
        self.assertEqual([outcome(other.next()) for _ in requests], ["ok"] * 3)
        self.assertIn('locked account "mira"', other.log())

    def test_with_a_short_deadline_its_locks_fail_only_what_names_their_account(self):
        self.apply(grant("mira", gold=5), grant("jun", gold=5))
        gone, other = self.engine(), DatabaseTest.engine(self, "--deadline", "4")
        commit = self.proxy.trap("vanish")
        gone.send(spend("mira", gold=5))
        commit.wait()
        gone.end()
        requests = [grant("bank", gold=1), gift("jun", "bank", gold=1), gift("mira", "bank", gold=1),
                    gift("jun", "bank", gold=1), grant("bank", gold=1)]
        other.send(*requests)
        self.assertEqual([outcome(other.next()) for _ in requests], ["ok", "ok", "database", "ok", "ok"])

    def test_stopping_answers_what_is_in_doubt_and_what_is_queued(self):
        engine = self.engine()
        commit = self.proxy.trap("late")
        engine.send(grant("mira", gold=5))
        commit.wait()
        engine.send(grant("mira", gold=1))
        eventually(lambda: engine.metric("requests_pending") == 2)
        self.assertEqual(engine.end(signal.SIGTERM), 1)
        self.assertEqual([outcome(engine.next()), outcome(engine.next())], ["in_doubt", "stopping"])

    def test_another_owner_commits_in_the_middle_of_a_load(self):
        engine = self.engine()
        # The load of an account that has moved on reads its balances in a later packet than its row.
        engine.ask(balance("mira"))
        self.apply(grant("mira", gold=100))
        middle = self.proxy.trap("hold", b"FROM saved_balances")
        engine.send(balance("mira"))
        middle.wait()
        self.apply(spend("mira", gold=60))
        middle.release()
        loaded = engine.next()
        self.assertIn((loaded["version"], loaded["balances"]["gold"]), [(1, 100), (2, 40)])
        self.assertEqual(outcome(engine.ask(spend("mira", gold=60))), "insufficient")
