"""Holds between processes, and as time passes."""

import collections
import datetime
import time

from harness import TAKE_EVENTS, DatabaseTest, balance, eventually, grant, hold, keyed, outcome, parse_lines, query
from proxy import Proxy

GOLD = {"gold": 10}
NO_SWEEPER = "sweep_holds = false"


def seconds_of(text):
    return datetime.datetime.fromisoformat(text).timestamp()


class Holds(DatabaseTest):
    def holders(self):
        return {account.decode() for account, in self.sql("SELECT account FROM open_holds")}

    def test_of_a_capture_a_release_and_the_expiry_exactly_one_ends_a_hold(self):
        """Each process has a fixed clock, so that all three may end any hold."""
        accounts = [f"player-{number}" for number in range(90)]
        opened = self.apply_at("2030-01-01T00:00:00Z", *[grant(account, gold=10) for account in accounts],
                               *[hold(account, GOLD, lasts="1m") for account in accounts])[len(accounts):]
        early, late = ["--now", "2030-01-01T00:00:59Z"], ["--now", "2030-01-01T00:01:00Z"]
        engines = {"capture": self.engine(*early), "release": self.engine(*early), "expiry": self.engine(*late)}
        winners = collections.Counter()
        for turn, (account, made) in enumerate(zip(accounts, opened)):
            requests = [("capture", keyed("capture", account, of=made["transaction"], to="shop")),
                        ("release", keyed("release", account, of=made["transaction"])),
                        ("expiry", grant(account, potion=1))]
            for name, request in requests[turn % 3:] + requests[:turn % 3]:
                engines[name].send(request)
                time.sleep(turn % 2 / 100)
            told = {name: engine.next() for name, engine in engines.items()}
            [(end, op, key)] = self.sql("SELECT transaction_id, op, request_key FROM transactions WHERE account = %s "
                                        "AND op IN ('capture', 'release') AND ledger_lines IS NOT NULL", account)
            winner = op.decode() if key else "expiry"
            winners[winner] += 1
            self.assertEqual(outcome(told.pop("expiry")), "ok")
            for name, result in told.items():
                said = outcome(result), result.get("details", result).get("transaction")
                self.assertEqual(said, ("hold_expired", None) if winner == "expiry" else
                                 ("ok" if name == winner else "hold_closed", end.decode()))
            self.assertEqual(self.held(account), 0 if winner == "capture" else 10)
        self.assertEqual((len(winners), self.held("shop")), (3, 10 * winners["capture"]))
        self.succeed("audit")

    def test_a_hold_is_released_on_time_though_its_engine_died_and_nobody_uses_its_account(self):
        maker, survivor = self.engine(), self.engine()
        maker.ask(grant("mira", gold=10))
        made = maker.ask(hold("mira", GOLD, lasts="1s"))
        maker.end()
        eventually(lambda: self.held("mira") == 10)
        event = parse_lines(self.succeed(*TAKE_EVENTS))[-1]
        self.assertEqual((event["op"], event["changes"], event["version"], event["request"]),
                         ("release", GOLD, 3, {"account": "mira", "op": "release", "of": made["transaction"]}))
        self.assertTrue(1 <= seconds_of(event["time"]) - seconds_of(made["time"]) <= 11)
        self.assertEqual(survivor.metric('requests_total{op="release",status="ok"}'), 0)
        self.succeed("audit")

    def test_a_release_that_is_cut_at_commit_is_made_once(self):
        self.apply_at("2020-01-01T00:00:00Z", grant("mira", gold=10), hold("mira", GOLD, lasts="1s"))
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        traps = [proxy.trap(action) for action in ("cut_before", "cut_after")]
        engine = self.engine(port=proxy.port)
        for trap in traps:
            trap.wait()
        self.assertEqual(engine.ask(grant("mira", gold=1))["version"], 4)
        self.assertEqual(self.held("mira"), 11)

    def test_sweepers_share_the_work_and_pass_a_locked_and_a_damaged_account(self):
        accounts = ["0-damaged", "0-locked"] + [f"player-{number}" for number in range(4500)]
        self.apply_at("2020-01-01T00:00:00Z", *[grant(account, gold=10) for account in accounts],
                      *[hold(account, GOLD, lasts="1s") for account in accounts])
        self.sql("UPDATE transactions SET request = x'c1' WHERE account = '0-damaged' AND sequence = 2")
        stranger = self.session()
        stranger.begin()
        query(stranger, "SELECT 1 FROM balances WHERE account = '0-locked' AND asset = 'gold' FOR UPDATE")
        engines = [self.engine(), self.engine()]
        eventually(lambda: self.holders() == set(accounts[:2]))
        eventually(lambda: engines[0].metric("holds_overdue") == 2)
        self.assertGreater(engines[0].metric("holds_overdue_oldest_age_seconds"), 86400)
        stranger.rollback()
        eventually(lambda: self.holders() == {"0-damaged"})
        self.assertEqual(self.sql("SELECT COUNT(*), SUM(amount) FROM ledger WHERE op = 'release'"), [(4501, 45010)])

    def test_a_hold_that_a_repair_lists_again_is_released(self):
        self.apply_at("2020-01-01T00:00:00Z", grant("mira", gold=11), hold("mira", GOLD, lasts="10s"))
        self.sql("DELETE FROM open_holds")
        self.apply_at("2020-01-01T00:00:00Z", hold("mira", {"gold": 1}, lasts="5s"))
        self.apply_at("2020-01-01T00:01:00Z", grant("mira", potion=1))
        self.succeed("audit", "--repair")
        self.engine()
        eventually(lambda: self.held("mira") == 11)

    def test_a_sweep_that_fails_fails_no_request(self):
        self.apply_at("2020-01-01T00:00:00Z", grant("mira", gold=10), hold("mira", GOLD, lasts="1s"))
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        load = proxy.trap("hold", b"STRAIGHT_JOIN open_holds")
        refusal = proxy.trap(1142, b"INSERT INTO claims")
        engine = self.engine(port=proxy.port)
        load.wait()
        engine.send(grant("mira", gold=1))
        eventually(lambda: engine.metric("requests_pending") == 2)
        load.release()
        refusal.wait()
        self.assertEqual(engine.next()["balances"], {"gold": 11})

    def test_a_fixed_clock_and_the_commands_that_read_release_nothing_of_other_accounts(self):
        self.apply_at("2020-01-01T00:00:00Z", *[request for account in ("mira", "jun") for request in
                                                (grant(account, gold=10), hold(account, GOLD, lasts="1s"))])
        rehearsal, idle = self.engine("--now", "2020-01-02T00:00:00Z"), self.engine(settings=NO_SWEEPER)
        self.assertEqual(rehearsal.ask(balance("jun"))["balances"], GOLD)
        self.assertEqual(rehearsal.ask(grant("mira", gold=1))["balances"], {"gold": 11})
        # The gauges are read less often than a sweeper looks, so by their second change it would have.
        eventually(lambda: idle.metric("holds_overdue") == 1)
        self.apply_at("2020-01-01T00:00:00Z", hold("mira", GOLD, lasts="1s"))
        eventually(lambda: idle.metric("holds_overdue") == 2)
        self.assertRegex(self.succeed("balance", "jun"), r"gold +10\n")
        self.assertEqual(self.holders(), {"mira", "jun"})

    def test_the_metrics_count_only_what_a_capture_spends(self):
        engine = self.engine()
        engine.ask(grant("mira", gold=100))
        for op, fields in [("release", {}), ("capture", {"to": "jun"}),
                           ("capture", {"assets": {"gold": 7}, "spend": True})]:
            engine.ask(keyed(op, "mira", of=engine.ask(hold("mira", GOLD))["transaction"], **fields))
        flows = {line for line in engine.scrape().splitlines() if line.startswith("bursar_asset") and line[-2:] != " 0"}
        self.assertEqual(flows, {'bursar_asset_created_total{asset="gold",op="grant"} 100',
                                 'bursar_asset_destroyed_total{asset="gold",op="capture"} 7'})

    def test_the_tables_of_the_command_and_erased_notes(self):
        made = self.apply(grant("mira", gold=10), hold("mira", GOLD, to="jun", reason="secret"))[1]
        self.assertRegex(self.succeed("balance", "mira"), r"AMOUNT +ON HOLD\ngold +0 +10\n")
        self.sql("UPDATE transactions SET notes = NULL")
        self.assertEqual(self.apply({"op": "holds", "account": "jun"})[0]["holds"],
                         [{"transaction": made["transaction"], "account": "mira", "to": "jun", "assets": GOLD,
                           "items": [], "until": None, "reason": "", "metadata": {}}])
        self.apply(keyed("capture", "mira", of=made["transaction"], to="jun"))
        self.assertIn(f"capture of {made['transaction']} from mira to jun", self.succeed("history", "jun"))
