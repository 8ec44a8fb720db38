"""Batches between processes, and through faults."""

from concurrent.futures import ThreadPoolExecutor

from harness import (TAKE_EVENTS, DatabaseTest, balance, batch, check, eventually, gift, grant, keyed, outcome,
                     parse_lines, purchase, spend)
from proxy import ROWS_BY_PLACE, Proxy

PLAYERS = [f"player-{number}" for number in range(40)]


class Batches(DatabaseTest):
    def test_steps_are_ordinary_transactions_in_the_ledger_and_the_events(self):
        [result] = self.apply(batch("mira", grant("mira", gold=800), purchase("mira", "sword")) | {"reason": "a deal"})
        name = result["transaction"].encode()
        self.assertEqual(self.sql("SELECT op, amount, reason, batch FROM ledger WHERE asset = 'gold' ORDER BY version"),
                         [("grant", 800, "a deal", name), ("purchase", -700, "a deal", name)])
        events = parse_lines(self.succeed(*TAKE_EVENTS))
        self.assertEqual([{name: event[name] for name in event if name not in ("id", "request")} for event in events],
                         result["steps"])
        self.assertIn(f"batch: {result['transaction']}", self.succeed("history", "mira"))

    def test_a_steps_free_text_can_be_erased(self):
        request = batch("mira", grant("jun", gold=1) | {"reason": "secret", "metadata": {"ip": "secret"}})
        [first] = self.apply(request)
        self.sql("UPDATE transactions SET notes = NULL")
        self.assertNotIn("secret", str(self.sql("SELECT * FROM transactions")))
        self.assertEqual(self.apply(request), [first | {"replayed": True}])

    def test_each_reward_of_a_raid_replays_in_another_process(self):
        claims = [{"op": "reward", "account": player, "reward": "match_win", "source": "raid-1"} for player in PLAYERS]
        [raid] = self.apply(batch("raids", *claims))
        self.assertEqual(len({step["transaction"] for step in raid["steps"]}), 40)
        self.assertEqual(self.apply(*claims), [step | {"replayed": True} for step in raid["steps"]])

    def test_of_two_that_check_what_the_other_spends_one_wins(self):
        self.apply(grant("a", gold=1), grant("b", gold=1))
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        first, second = self.engine(port=proxy.port), self.engine()
        commit = proxy.trap("hold")
        first.send(batch("a", check("b", gold=1), spend("a", gold=1)))
        commit.wait()
        second.send(batch("b", check("a", gold=1), spend("b", gold=1)))
        eventually(lambda: second.metric('commit_retries_total{reason="lock_wait_timeout"}'))
        commit.release()
        self.assertEqual([outcome(first.next()), outcome(second.next())], ["ok", "insufficient"])

    def test_also_in_a_free_race(self):
        self.apply(*[grant(side + player, gold=1) for side in "ab" for player in PLAYERS])
        engines = {"ab": self.engine(), "ba": self.engine()}
        for player in PLAYERS:
            for (own, other), engine in engines.items():
                engine.send(batch(own + player, check(other + player, gold=1), spend(own + player, gold=1)))
            self.assertEqual(sorted(outcome(engine.next()) for engine in engines.values()), ["insufficient", "ok"])

    def test_one_that_is_cut_at_commit_lands_whole_or_not_at_all(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        for action, landed in [("cut_before", False), ("cut_after", True)]:
            with self.subTest(action):
                buyer, seller = f"buyer-{action}", f"seller-{action}"
                self.apply(grant(buyer, gold=1000))
                sale = batch(buyer, check(buyer, gold=1), gift(buyer, seller, gold=1000), spend(seller, gold=50))
                engine = self.engine(port=proxy.port)
                proxy.trap(action)
                look = proxy.trap("hold", ROWS_BY_PLACE)
                engine.send(sale)
                look.wait()
                engine.end()
                look.release()
                self.assertEqual((self.held(buyer), self.held(seller)), (0, 950) if landed else (1000, 0))
                first, again = self.apply(sale) + self.apply(sale)
                self.assertEqual((first["replayed"], again, self.held(seller)),
                                 (landed, first | {"replayed": True}, 950))
        self.succeed("audit")

    def test_a_trade_that_both_shards_submit_runs_once(self):
        self.apply(grant("a", gold=100))
        trades = [batch("trades", gift("a", "b", gold=1)) for _ in range(50)]
        with ThreadPoolExecutor() as pool:
            one, other = pool.map(lambda _: self.apply(*trades), range(2))
        self.assertEqual([result["steps"] for result in one], [result["steps"] for result in other])
        self.assertEqual(self.held("b"), 50)

    def test_a_refund_reaches_accounts_that_another_process_is_writing(self):
        raids = self.apply(*[batch("raids", *[grant(player, gold=5) for player in PLAYERS[:4]]) for _ in range(20)])
        scripts = [[keyed("refund", "raids", of=raid["transaction"]) for raid in raids] + [balance(PLAYERS[0])],
                   [grant(player, gold=1) for player in PLAYERS[:4] * 100]]
        with ThreadPoolExecutor() as pool:
            results = [result for run in pool.map(lambda script: self.apply(*script), scripts) for result in run]
        self.assertEqual((set(map(outcome, results)), self.held(PLAYERS[0])), ({"ok"}, 100))
        self.succeed("audit")

    def test_a_refund_replays_behind_a_write_to_an_account_that_it_left_stale(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        engine = self.engine(port=proxy.port)
        undo = keyed("refund", "shop", of=engine.ask(batch("shop", grant("mira", gold=5)))["transaction"])
        first = engine.ask(undo)
        # So that the next two share a round.
        commit = proxy.trap("hold")
        engine.send(grant("shop", gold=1))
        commit.wait()
        engine.send(gift("shop", "mira", gold=1), undo)
        eventually(lambda: engine.metric("requests_pending") == 3)
        commit.release()
        self.assertEqual([outcome(engine.next()), outcome(engine.next())], ["ok", "ok"])
        self.assertEqual(engine.next(), first | {"replayed": True})

    def test_a_fault_in_the_json_names_its_step(self):
        [result] = self.apply(batch("mira", grant("mira", gold=1), {"op": "purchase"}))
        self.assertIn('step 1: missing field "offer"', result["message"])

    def test_a_steps_account_may_be_null_but_not_empty(self):
        null, empty = self.apply(batch("mira", grant(None, gold=1)), batch("mira", grant("", gold=1)))
        self.assertEqual((null["balances"], empty["status"]), ({"gold": 1}, "invalid"))
        self.assertIn("step 0: account is empty", empty["message"])
