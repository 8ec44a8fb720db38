"""The totals, their reports and views, and ceilings across processes."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor

from checker import decoded
from gateway import GatewayTest, token_entry
from harness import (SAMPLE, TAKE_EVENTS, DatabaseTest, batch, bursar, eventually, forge, gift, grant, hold, keyed,
                     outcome, parse_lines, purchase, spend, write)
from money import SUPPORT, assert_that_the_supply_adds_up, claim, paid_report, refund, yen
from proxy import Proxy

CEILING = SAMPLE.read_text().replace("[assets.gold]", '[assets.gold]\nceiling = { account = 500_000, per = "1h" }')


def win(account, match):
    return {"op": "reward", "account": account, "reward": "match_win", "source": str(match)}


class Totals(DatabaseTest):
    """The sample's day starts at 20:00 UTC of the day before."""

    catalog = SAMPLE

    def supply(self, *words, asset="gold"):
        return [line for line in parse_lines(self.succeed("report", "supply", "--json", *words))
                if line["asset"] == asset]

    def play(self):
        self.apply_at("2027-03-01T19:59:59Z", grant("a", gold=1000), win("b", 1), purchase("a", "sword"),
                      gift("b", "a", gold=50), forge("a"))
        held, *_ = self.apply_at("2027-03-01T20:00:00Z", hold("a", {"gold": 300}), hold("b", {"gold": 7}),
                                 batch("b", win("b", 2), spend("b", gold=40)), claim("a", "receipt"))
        self.apply_at("2027-05-01T00:00:00Z",
                      keyed("capture", "a", of=held["transaction"], assets={"gold": 100}, spend=True))

    def test_a_day_has_its_sources_and_sinks_and_moves_are_neither(self):
        self.play()
        lines = [
            {"day": "2027-03-01", "asset": "gold", "made": 1500, "destroyed": 700, "supply": 800, "by_cause": {
                "grant": {"made": 1000, "destroyed": 0}, "reward:match_win": {"made": 500, "destroyed": 0},
                "purchase:sword": {"made": 0, "destroyed": 700}}},
            {"day": "2027-03-02", "asset": "gold", "made": 500, "destroyed": 40, "supply": 1260, "by_cause": {
                "reward:match_win": {"made": 500, "destroyed": 0}, "spend": {"made": 0, "destroyed": 40}}},
            {"day": "2027-05-01", "asset": "gold", "made": 0, "destroyed": 100, "supply": 1160, "by_cause": {
                "capture": {"made": 0, "destroyed": 100}}}]
        for _ in ("in the outbox", "sorted"):
            self.assertEqual(self.supply(), lines)
            self.assertEqual(self.supply("--from", "2027-03-02", "--to", "2027-03-02"), lines[1:2])
            self.assertEqual(self.supply("--from", "2027-03-03"), lines[2:])
            assert_that_the_supply_adds_up(self)
            self.succeed(*TAKE_EVENTS)
        self.assertIn(["2027-03-02", "gold", "500", "40", "1260", "reward:match_win +500, spend -40"],
                      list(csv.reader(io.StringIO(self.succeed("report", "supply", "--csv")))))
        self.assertRegex(self.succeed("report", "supply"), r"2027-05-01 +gold +0 +100 +1160 +capture -100")
        for words in (["--from", "2027-02-30"], ["--to", "March"], ["--from", "2027-03-02", "--to", "2027-03-01"]):
            self.assertEqual(self.run_command("report", "supply", *words).returncode, 2)

    def test_debts_lapses_and_sums_past_64_bits_are_exact(self):
        loan, _, gave, *_ = self.apply_at("2027-03-01T00:00:00Z", grant("a", gold=90, coupon=3), spend("a", gold=50),
                                          gift("a", "b", gold=30), spend("b", gold=25))
        self.apply_at("2027-04-01T00:00:00Z", refund(gave, debt=True, force=True, **SUPPORT),
                      refund(loan, debt=True), grant("b", gold=10),
                      *(grant(str(number), dust=2**53 - 1) for number in range(1100)))
        self.apply_at("2027-04-02T00:00:00Z", grant("c", gold=500), gift("c", "a", gold=200))
        for _ in range(2):
            assert_that_the_supply_adds_up(self)
            self.assertEqual(self.supply(asset="dust")[0]["supply"], 1100 * (2**53 - 1))
            self.assertEqual(self.supply(asset="coupon")[-1]["by_cause"], {"expire": {"made": 0, "destroyed": 3}})
            self.succeed(*TAKE_EVENTS)
        self.succeed("audit")

    def test_they_are_kept_without_events(self):
        engine = self.engine(settings="events = false")
        for request in (grant("a", gold=1000), purchase("a", "sword")):
            engine.ask(request)
        self.assertEqual((self.succeed(*TAKE_EVENTS), self.supply()[-1]["supply"]), ("", 300))

    def test_a_new_calendar_moves_no_day_that_has_passed(self):
        self.play()
        before = self.supply()
        self.succeed("catalog", "publish", write(SAMPLE.read_text().replace("Asia/Seoul", "America/Chicago")))
        self.succeed("audit")
        self.sql("DELETE FROM outbox")
        self.succeed("audit", "--repair")
        self.assertEqual(self.supply(), before)

    def test_reports_of_whole_hours_read_no_transaction(self):
        self.play()
        periods = [[], ["--from", "2027-03-01T20:00:00Z", "--to", "2027-03-02T20:00:00Z"],
                   ["--from", "2027-04-01T00:30:00+09:00"], ["--to", "2027-03-01T20:00:00Z"]]
        self.assertEqual(paid_report(self, "--to", "2027-03-01T20:00:00.001Z"), paid_report(self))
        self.sql("RENAME TABLE transactions TO away")
        reports = [paid_report(self, *period).get(("JPY", "apple")) for period in periods]
        self.assertEqual([each and (each["opening"], each["bought"]) for each in reports],
                         [((0, 0), (100, 1000))] * 2 + [((100, 1000), (0, 0)), None])
        self.assertEqual(len(self.supply()), 3)

    def test_the_audit_finds_each_wrong_total_and_a_repair_rebuilds_them(self):
        self.play()
        self.sql("UPDATE outbox SET totals = x'c1' ORDER BY id LIMIT 1")
        self.succeed(*TAKE_EVENTS)
        self.assertIn("totals: those of 2027-03-01 differ", self.run_command("audit").stdout)
        self.succeed("audit", "--repair")
        table = "SELECT book, span, day, asset, from_ms, cause, entries, made, destroyed, money FROM economy_totals"
        before = self.sql(table)
        for statement in ["DELETE FROM economy_totals", "UPDATE economy_totals SET money = 1 WHERE book = 'payments'",
                          "UPDATE economy_totals SET cause = 'other' WHERE cause = 'capture'",
                          "UPDATE economy_totals SET day = day + 1 WHERE cause = 'capture'",
                          *(f"UPDATE economy_totals SET made = made + 1 WHERE span = {span} LIMIT 1"
                            for span in range(3))]:
            with self.subTest(statement):
                self.sql(statement)
                self.assertRegex(self.run_command("audit").stdout, "totals: .* differ from the transactions\n.*: 1 mis")
                self.assertIn("mended totals", self.succeed("audit", "--repair"))
                self.assertEqual(self.sql(table), before)

    def lose_a_grants_totals(self):
        """Gives a proxy for the recount."""
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        self.apply(grant("a", gold=1000))
        self.sql("DELETE FROM outbox")
        return proxy

    def test_a_recount_beside_writes_is_exact_and_one_that_is_killed_shows(self):
        proxy = self.lose_a_grants_totals()
        writing = proxy.trap("cut_before", b"INSERT INTO economy_totals")
        self.assertEqual(bursar("audit", "--repair", "--db", self.url_at(proxy.port)).returncode, 3)
        writing.wait()
        self.assertIn("are being counted", self.run_command("report", "supply").stderr)
        self.sql("UPDATE leases SET expires_at = '2020-01-01' WHERE name = 'recount'")
        self.assertIn("run `bursar migrate`", self.run_command("report", "supply").stderr)
        self.assertIn("totals: their counting was broken off", self.run_command("audit").stdout)

        scanning = proxy.trap("hold", b"t.op, t.offer")
        slow = self.start("migrate", "--db", self.url_at(proxy.port))
        scanning.wait()
        self.apply(grant("b", gold=30))
        self.succeed(*TAKE_EVENTS)
        scanning.release()
        self.assertEqual(slow.end(None), 0)
        self.assertEqual(assert_that_the_supply_adds_up(self)[0]["supply"], 1030)

    def test_an_engine_takes_up_a_recount_that_was_broken_off_and_serves_meanwhile(self):
        proxy = self.lose_a_grants_totals()
        self.sql("INSERT INTO leases VALUES ('recount', 1, 1, '2020-01-01')")
        scanning = proxy.trap("hold", b"t.op, t.offer")
        engine = self.engine(port=proxy.port)
        scanning.wait()
        self.assertEqual(outcome(engine.ask(grant("b", gold=30))), "ok")
        self.assertIn("are being counted", self.run_command("report", "supply").stderr)
        scanning.release()
        eventually(lambda: self.run_command("report", "supply").returncode == 0)
        self.assertEqual(assert_that_the_supply_adds_up(self)[0]["supply"], 1030)

    def test_a_repair_rebuilds_a_day_that_moves_and_takes_over_from_one_that_was_killed(self):
        proxy = self.lose_a_grants_totals()
        scanning = proxy.trap("hold", b"t.op, t.offer")
        repair = self.start("audit", "--repair", "--db", self.url_at(proxy.port))
        scanning.wait()
        self.apply(grant("b", gold=30))
        scanning.release()
        self.assertEqual(repair.end(None), 0)
        self.assertEqual(assert_that_the_supply_adds_up(self)[0]["supply"], 1030)
        self.sql("UPDATE leases SET holder = 1, expires_at = '2037-01-01' WHERE name = 'recount'")
        self.succeed("audit", "--repair")
        assert_that_the_supply_adds_up(self)

    def test_of_two_recounts_only_the_later_writes(self):
        proxy = self.lose_a_grants_totals()
        self.sql("INSERT INTO leases VALUES ('recount', 1, 1, '2020-01-01')")
        scanning = proxy.trap("hold", b"t.op, t.offer")
        slow = self.start("migrate", "--db", self.url_at(proxy.port))
        scanning.wait()
        self.succeed("migrate")
        scanning.release()
        self.assertEqual(slow.end(None), 0)
        self.assertIn("another process has taken over", slow.log())
        assert_that_the_supply_adds_up(self)

    def test_accepted_damage_leaves_them_equal_to_the_balances(self):
        self.apply(grant("a", gold=1000), grant("a", gold=30), spend("a", gold=4))
        self.sql("DELETE FROM transactions WHERE sequence = 3")
        self.succeed("audit", "--accept", "a", "--operator", "dba", "--reason", "lost")
        self.succeed("audit")
        assert_that_the_supply_adds_up(self)

    def test_holders_and_the_views_show_what_is_on_hold(self):
        sizes = [1, 127, 128, 255, 256, 65535, 65536, 2**32 - 1, 2**32, 2**53 - 1]
        self.apply(*(each for size in sizes for each in (grant(str(size), gold=size), hold(str(size), {"gold": size}))),
                   grant("mira", gold=2**33) | SUPPORT, hold("mira", {"gold": 1}), grant("none", gold=1),
                   spend("none", gold=1))
        due = [("mira", 2**33 - 1, 1), *((str(size), 0, size) for size in sizes)]
        due.sort(key=lambda each: -each[1] - each[2])
        holders = parse_lines(self.succeed("report", "holders", "gold", "--json"))
        self.assertEqual([(each["account"], each["amount"], each["on_hold"]) for each in holders], due)
        self.assertEqual(decoded(self.sql("SELECT account, amount, on_hold FROM current_balances WHERE asset = 'gold' "
                                          "AND amount + on_hold > 0 ORDER BY amount + on_hold DESC")), due)
        self.assertEqual(len(self.succeed("report", "holders", "gold", "--limit", "2").splitlines()), 3)
        self.assertEqual(self.sql("SELECT DISTINCT operator FROM ledger WHERE operator IS NOT NULL"), [("support",)])
        self.assertIn('no asset "golf"', self.run_command("report", "holders", "golf").stderr)
        self.assertIn("is a pool: name one of gems_", self.run_command("report", "holders", "gems").stderr)

    def test_holders_are_found_on_any_page_and_in_either_table(self):
        self.sql("INSERT INTO accounts (account, nonce, sequence, version, time_ms, recent_balances) VALUES "
                 + ",".join(f"('{number:05}', 0, 1, 1, 0, '\\ndust\\t9\\ngold\\t{number % 20001}\\nx\\t1')"
                            for number in range(40003)))
        self.sql("UPDATE accounts SET recent_balances = '' WHERE account = '30000'")
        self.sql("INSERT INTO saved_balances VALUES ('30000', 'gold', 70000), ('00007', 'gold', 90000)")
        holders = parse_lines(self.succeed("report", "holders", "gold", "--json", "--limit", "4"))
        self.assertEqual([(each["account"], each["amount"]) for each in holders],
                         [("30000", 70000), ("20000", 20000), ("40001", 20000), ("19999", 19999)])


class Ceilings(DatabaseTest):
    catalog = write(CEILING)

    def test_a_loop_from_four_processes_makes_no_more_and_a_receipt_still_pays(self):
        def loop(name):
            requests = [win("ren", f"{name}-{number}") for number in range(400)]
            return self.apply(*(batch("ren", each) if name == "d" else each for each in requests))
        with ThreadPoolExecutor(4) as pool:
            results = [result for each in pool.map(loop, "abcd") for result in each]
        self.assertEqual((self.held("ren"), set(map(outcome, results))), (500_000, {"ok", "ceiling_reached"}))
        self.succeed("catalog", "publish", write(
            CEILING + "[rewards.gold_pack]\ngrants = { gold = 9000 }\nexclusive = true\nlist_price = { JPY = 1000 }"))
        self.assertEqual(outcome(self.apply(claim("ren", "receipt") | {"reward": "gold_pack"})[0]), "ok")
        self.sql("UPDATE accounts SET recent_made = ''")
        self.assertIn('"made gold"', self.run_command("audit").stdout)
        self.succeed("audit", "--repair")
        self.assertEqual(outcome(self.apply(grant("ren", gold=1))[0]), "ceiling_reached")
        assert_that_the_supply_adds_up(self)


class Routes(GatewayTest):
    catalog = write(CEILING)

    def test_they_need_the_right_economy_and_say_what_is_wrong(self):
        tokens = write(token_entry("designer", "designer-secret-long", ["economy"])
                       + token_entry("agent", "agent-secret-long-too", ["balance", "history"]))
        self.serve(self.url, "--tokens", tokens)
        self.apply(grant("mira", gold=5), claim("mira", "receipt", yen(700)))
        for path in ("economy", "economy?asset=gold", "holders?asset=gold"):
            self.assertEqual([self.call("GET", f"/console/{path}", Authorization=f"Bearer {secret}")[0]
                              for secret in ("designer-secret-long", "agent-secret-long-too", "")], [200, 403, 401])
        for path in ("economy?asset=golf", "economy?asset=gold&days=0", "economy?asset=gold&from=1999-01-01",
                     "economy?asset=gold&to=x", "economy?asset=%zz", "holders"):
            self.assertEqual(self.call("GET", f"/console/{path}")[0], 400, path)
        self.sql("RENAME TABLE economy_totals TO away")
        eventually(lambda: self.call("GET", "/console/economy")[0] == 503)
