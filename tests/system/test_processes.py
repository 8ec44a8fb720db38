"""Several processes on the same accounts."""

import collections
from concurrent.futures import ThreadPoolExecutor

from harness import (CATALOG, DatabaseTest, balance, bursar, eventually, gift, grant, keyed, outcome, purchase, spend,
                     write)


def tally(results):
    return dict(collections.Counter(outcome(result) for result in results))


class TwoProcesses(DatabaseTest):
    def race(self, *scripts):
        with ThreadPoolExecutor() as pool:
            return [result for results in pool.map(lambda script: self.apply(*script), scripts) for result in results]

    def test_both_have_cached_100_gold_and_each_spends_it(self):
        first, second = self.engine(), self.engine()
        first.ask(grant("mira", gold=100))
        second.ask(balance("mira"))
        first.send(spend("mira", gold=100))
        second.send(spend("mira", gold=100))
        self.assertEqual(tally([first.next(), second.next()]), {"ok": 1, "insufficient": 1})
        self.assertEqual(first.metric("stale_writes_total") + second.metric("stale_writes_total"), 1)

    def test_no_read_or_refusal_is_stale(self):
        engine = self.engine()
        engine.send(balance("mira"), balance("jun"))
        engine.next(), engine.next()
        self.apply(grant("mira", gold=1), grant("jun", gold=50))
        self.assertEqual(engine.ask(balance("mira") | {"cached": True})["balances"], {})
        self.assertEqual(engine.ask(balance("mira"))["balances"], {"gold": 1})
        self.assertEqual(outcome(engine.ask(gift("jun", "mira", gold=50) | {"account": "mira"})), "ok")

    def test_nor_is_a_refusal_for_the_other_partys_sake(self):
        engine, support = self.engine(), {"operator": "support", "reason": "a test"}
        engine.ask(grant("mira", gold=1))
        engine.ask(keyed("freeze", "jun", **support))
        self.apply(keyed("unfreeze", "jun", **support))
        self.assertEqual(outcome(engine.ask(gift("mira", "jun", gold=1))), "ok")

    def test_a_result_and_a_refusal_outlive_their_process(self):
        refused, bought = purchase("mira", "sword"), purchase("mira", "sword")
        first = self.apply(refused, grant("mira", gold=700), bought, grant("mira", gold=700))
        self.assertEqual(self.apply(refused, bought), [first[0] | {"replayed": True}, first[2] | {"replayed": True}])

    def test_neither_starves_on_one_account(self):
        results = self.race(*[[grant("hot", gold=1) for _ in range(5000)] for _ in range(2)])
        self.assertEqual((tally(results), self.held("hot")), ({"ok": 10000}, 10000))

    def test_an_occasional_writer_gets_its_turn_beside_a_busy_one(self):
        busy, occasional = self.engine(), self.engine()
        with ThreadPoolExecutor() as pool:
            results = pool.submit(lambda: [occasional.ask(grant("hot", potion=1)) for _ in range(20)])
            while not results.done():
                busy.send(*[grant("hot", gold=1) for _ in range(1000)])
        self.assertEqual(tally(results.result()), {"ok": 20})
        self.assertGreater(occasional.metric("stale_writes_total"), 0)

    def test_one_purchase_refunded_three_times_is_credited_once(self):
        bought = self.apply(grant("mira", gold=700), purchase("mira", "sword"))[1]
        refunds = [keyed("refund", "mira", of=bought["transaction"]) for _ in range(3)]
        self.assertEqual(tally(self.race(refunds[:2], refunds[2:])), {"ok": 1, "already_refunded": 2})
        self.assertEqual(self.held("mira"), 700)

    def test_opposing_gifts_all_finish(self):
        self.apply(grant("a", gold=1000), grant("b", gold=1000))
        results = self.race([gift("a", "b", gold=2) for _ in range(200)], [gift("b", "a", gold=1) for _ in range(200)])
        self.assertEqual((tally(results), self.held("a"), self.held("b")), ({"ok": 400}, 800, 1200))

    def test_each_receipt_is_granted_once(self):
        results = self.race(*[[{"op": "reward", "account": f"{side}{number}", "reward": "gem_pack", "source": number}
                               for number in range(500)] for side in "ab"])
        self.assertEqual(tally(results), {"ok": 500, "source_taken": 500})

    def test_fifty_thousand_buyers_for_a_stock_of_a_thousand(self):
        buyers = [str(number) for number in range(50000)]
        self.apply(*[grant(buyer, gems_paid=50) for buyer in buyers])
        results = self.race(*[[purchase(buyer, "founder_cape") for buyer in buyers[side::2]] for side in (0, 1)])
        self.assertEqual(tally(results), {"ok": 1000, "sold_out": 49000})
        self.assertEqual(self.sql("SELECT asset, SUM(amount) FROM balances GROUP BY asset ORDER BY asset"),
                         [(b"founder_cape", 1000), (b"gems_paid", 49000 * 50)])
        self.succeed("audit")

    def test_a_running_engine_takes_up_a_new_catalog(self):
        selling, idle = self.engine(), self.engine()
        selling.ask(grant("mira", gold=100))
        self.succeed("catalog", "publish", write(CATALOG.read_text().replace("gold = 25", "gold = 40")))
        self.assertEqual(selling.ask(purchase("mira", "potion"))["changes"]["gold"], -40)
        eventually(lambda: idle.metric("catalog_version") == 2)

    def test_all_that_start_at_once_on_a_missing_database_succeed(self):
        with ThreadPoolExecutor() as pool:
            runs = list(pool.map(lambda _: bursar("catalog", "publish", CATALOG, "--db", self.url + "_new"), range(4)))
        self.assertEqual([run.stdout for run in runs], ["catalog version 1\n"] * 4, runs)
