"""A bank that many accounts pay into and draw from."""

import collections
from concurrent.futures import ThreadPoolExecutor

from harness import (DatabaseTest, batch, bursar, eventually, free_port, gift, grant, keyed, lines_of, outcome,
                     parse_lines, purchase, query, write)

MEMBERS = [f"member-{number}" for number in range(40)]
LOCKS = ["SELECT * FROM balances WHERE account = 'member-7' AND asset = 'gold' FOR UPDATE",
         "SELECT * FROM balances WHERE account = 'member-7' FOR UPDATE"]


def tally(results):
    return dict(collections.Counter(map(outcome, results)))


def deposits(times=1, members=MEMBERS):
    return [gift(member, "bank", gold=1) for _ in range(times) for member in members]


class Bank(DatabaseTest):
    def setUp(self):
        super().setUp()
        self.apply(*[grant(account, gold=1000) for account in ["bank", *MEMBERS]])

    def lock(self, statement=LOCKS[0]):
        session = self.session()
        query(session, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        session.begin()
        query(session, statement)
        return session

    def run_all(self, engine, requests):
        engine.send(*requests)
        return [engine.next() for _ in requests]

    def test_its_transfers_share_commits_in_both_directions(self):
        engine = self.engine()
        withdrawals = [gift("bank", member, gold=1) for member in MEMBERS]
        self.assertEqual(tally(self.run_all(engine, deposits(20) + withdrawals + deposits(20))), {"ok": 1640})
        self.assertLess(engine.metric("commit_batch_size_count"), 200)
        self.assertEqual(self.held("bank"), 1000 + 1600 - 40)

    def test_a_refusal_in_a_shared_round_is_that_requests_own(self):
        self.apply(keyed("freeze", "member-3", operator="support", reason="a test"))
        results = self.apply(*deposits(), gift("member-5", "bank", gold=1000), *deposits())
        self.assertEqual(tally(results), {"ok": 78, "frozen": 2, "insufficient": 1})

    def test_four_processes_share_it_with_its_members_own_writes(self):
        scripts = [deposits(20) for _ in range(4)] + [[grant(member, gold=1) for member in MEMBERS * 20]]
        with ThreadPoolExecutor(5) as pool:
            results = [result for run in pool.map(lambda script: self.apply(*script), scripts) for result in run]
        self.assertEqual((tally(results), self.held("bank"), self.held("member-7")), ({"ok": 4000}, 4200, 940))
        self.succeed("audit")

    def assert_that_only_member_7_fails(self, requests, results):
        failed = {request["account"] for request, result in zip(requests, results, strict=True)
                  if result["status"] != "ok"}
        self.assertEqual(failed, {"member-7"})
        self.assertEqual(self.held("member-7"), 1000)

    def test_a_locked_sender_fails_no_other(self):
        for statement in LOCKS:
            engine = self.engine("--deadline", "4")
            rival = self.lock(statement)
            requests = deposits(5) + [grant("bank", gold=1)]
            self.assert_that_only_member_7_fails(requests, self.run_all(engine, requests))
            self.assertIn('locked account "member-7"', engine.log())
            rival.rollback()
        self.assertEqual(outcome(engine.ask(requests[7])), "ok")

    def test_nor_does_it_when_its_own_write_is_stuck_first(self):
        engine = self.engine("--deadline", "3")
        self.lock()
        requests = [grant("member-7", gold=1), *deposits(5)]
        self.assert_that_only_member_7_fails(requests, self.run_all(engine, requests))

    def test_nor_does_it_hold_back_the_rest_of_a_file(self):
        self.lock()
        requests = deposits(200)
        self.assert_that_only_member_7_fails(
            requests, parse_lines(self.run_command("apply", write(lines_of(requests))).stdout))

    def test_nor_does_it_through_nodes_and_a_withdrawal_of_its_gold_keeps_its_key(self):
        addresses = [f"127.0.0.1:{free_port()}" for _ in range(2)]
        for address in addresses:
            node = self.start("serve", "--node", address, "--db", self.url)
            eventually(lambda: "node listening" in node.log())
        self.lock()
        requests = [grant(member, gold=1) for member in MEMBERS if member != "member-7"] + deposits(200)
        lines = lines_of(requests + [gift("bank", "member-1", gold=9000)])
        results = parse_lines(bursar("apply", "--nodes", ",".join(addresses), write(lines)).stdout)
        self.assertEqual(results.pop()["status"], "unavailable")
        self.assert_that_only_member_7_fails(requests, results)

    def test_nor_does_a_damaged_one(self):
        self.sql("INSERT INTO account_state VALUES ('member-7', 'frozen', '', x'c1')")
        requests = deposits(5)
        self.assert_that_only_member_7_fails(requests, self.apply(*requests))

    def test_nor_does_a_request_that_needs_a_strangers_damaged_row(self):
        receipt = {"op": "reward", "reward": "gem_pack", "source": "receipt"}
        self.apply(receipt | {"account": "stranger"})
        self.sql("UPDATE transactions SET request = 'junk' WHERE account = 'stranger'")
        requests = deposits(2, MEMBERS[8:])
        requests.insert(30, batch("member-7", receipt, gift("member-7", "bank", gold=1)))
        self.assert_that_only_member_7_fails(requests, self.apply(*requests))

    def test_a_missing_stock_row_fails_nothing_before_its_buyer(self):
        self.apply(grant("member-7", gems_free=50))
        self.sql("DELETE FROM stock")
        sale = batch("member-7", purchase("member-7", "founder_cape"), gift("member-7", "bank", gold=1))
        requests = [*deposits(5, MEMBERS[8:]), sale]
        self.assert_that_only_member_7_fails(requests, self.apply(*requests))

    def test_a_locked_bank_fails_none_of_its_members_own_writes(self):
        engine = self.engine("--deadline", "4")
        self.lock(LOCKS[0].replace("member-7", "bank"))
        results = self.run_all(engine, deposits() + [grant(member, gold=1) for member in MEMBERS])
        self.assertEqual((tally(results[:40]), tally(results[40:])), ({"database": 40}, {"ok": 40}))

    def test_what_goes_on_is_never_refused_for_lack_of_what_failed(self):
        engine = self.engine()
        rival = self.lock()
        requests = [gift("member-7", "bank", gold=500), gift("bank", "member-1", gold=1500)]
        self.assertEqual(tally(self.run_all(engine, requests)), {"database": 2})
        rival.rollback()
        self.assertEqual(tally(self.run_all(engine, requests)), {"ok": 2})

    def test_a_lone_transfer_waits_for_the_lock(self):
        engine = self.engine()
        rival = self.lock()
        engine.send(gift("member-7", "bank", gold=1))
        eventually(lambda: engine.metric('commit_retries_total{reason="lock_wait_timeout"}') > 8)
        rival.rollback()
        self.assertEqual(outcome(engine.next()), "ok")
