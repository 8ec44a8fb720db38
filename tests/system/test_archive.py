"""What a game sees after `bursar archive`."""

import datetime
import json
import os
import shutil
from collections import Counter

from archives import EVERYTHING, ArchiveTest, files_in, lines_in, rows_in
from harness import (TAKE_EVENTS, balance, batch, eventually, forge, gift, grant, hand_over, hold, keyed, outcome,
                     parse_lines, purchase, query, spend, write)
from money import PAID_CATALOG, SUPPORT, claim, notice, refund, yen
from proxy import COMMIT, Proxy

CATALOG = write(PAID_CATALOG + """
[assets.coupon]
lasts = "10d"
[rewards.coupons]
grants = { coupon = 10 }
exclusive = true
[tables.chest.entries]
coins = { weight = 999, grants = { gold = 1 } }
relic = { weight = 1, grants = { potion = 1 } }
[[tables.chest.pity]]
entry = "relic"
hard = 90
[offers.chest]
price = { gems = 1 }
draws = { chest = 3 }
""")


def day(number, time="00:00:00"):
    return f"{datetime.date(2025, 1, 1) + datetime.timedelta(number - 1)}T{time}Z"


def reward(account, name, **fields):
    return {"op": "reward", "account": account, "reward": name} | fields


def read(op, account, **fields):
    return {"op": op, "account": account} | fields


class Game(ArchiveTest):
    catalog = CATALOG

    def publish(self):
        self.succeed("catalog", "publish", self.catalog, "--now", day(1))

    def ok_at(self, now, *requests):
        results = self.apply_at(now, *requests)
        self.assertEqual([outcome(each) for each in results], ["ok"] * len(requests), results)
        return results


class Resends(Game):
    REQUESTS = [grant("mira", gold=100), reward("mira", "match_win", source="match-1"),
                batch("raid", grant("mira", gold=1), reward("jun", "match_win", source="match-1")),
                spend("mira", gold=9999), keyed("adjust", "mira", changes={"gold": 1}, **SUPPORT)]
    OUTCOMES = ["ok", "ok", "ok", "insufficient", "ok"]

    def assert_replayed(self, results):
        self.assertEqual([(outcome(each), each["replayed"], each["archived"], "changes" in each) for each in results],
                         [(each, True, True, False) for each in self.OUTCOMES])
        self.assertEqual((self.held("mira"), self.held("jun")), (602, 500))

    def test_none_pays_again_in_a_cold_engine_or_a_warm_one(self):
        warm = self.engine(settings="recent_keys = 0")
        self.assertEqual([outcome(warm.ask(each)) for each in self.REQUESTS], self.OUTCOMES)
        self.archive()
        self.assertEqual(self.rows(), [])
        self.assert_replayed(self.apply(*self.REQUESTS))
        # First it doesn't know of the archive, and then it does.
        for _ in range(2):
            self.assert_replayed([warm.ask(each) for each in self.REQUESTS])
        self.succeed("audit", *self.with_files)

    def test_none_pays_again_while_the_archiver_is_at_the_account(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        for number, step in enumerate([b"INSERT INTO archived_keys", b"INSERT INTO accounts (account", COMMIT]):
            warm, first = self.engine(settings="recent_keys = 0"), grant(f"player-{number}", gold=1)
            warm.ask(first)
            self.succeed(*TAKE_EVENTS)
            start = proxy.trap("hold", b"INSERT INTO archived_keys")
            archiver = self.start(*self.archiving(), "--db", self.url_at(proxy.port))
            start.wait()
            trap = start if step == start.text else proxy.trap("hold", step)
            if trap is not start:
                start.release()
            trap.wait()
            warm.send(first)
            waits = "SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE 'INSERT%'"
            eventually(lambda: trap is start or self.sql(waits))
            trap.release()
            self.assertTrue(warm.next()["replayed"])
            self.assertEqual((archiver.end(None), self.held(first["account"])), (0, 1), archiver.log())

    def test_another_request_under_the_key_is_a_conflict(self):
        self.apply(*self.REQUESTS)
        self.archive()
        given, _, raid, refused, adjusted = self.REQUESTS
        others = [given | {"assets": {"gold": 101}}, raid | {"steps": raid["steps"][:1]},
                  refused | {"assets": {"gold": 1}}, adjusted | {"operator": "another"}]
        self.assertEqual([outcome(each) for each in self.apply(*others)], ["key_reused"] * 4)
        same = self.apply(given | {"reason": "text doesn't count"}, given | {"dry_run": True},
                          batch("mira", self.REQUESTS[1]), grant("jun", gold=1) | {"key": given["key"]})
        self.assertEqual([(outcome(each), each.get("archived")) for each in same],
                         [("ok", True), ("ok", True), ("already_claimed", None), ("ok", None)])

    def test_a_write_keeps_its_two_round_trips(self):
        self.apply(grant("mira", gold=1))
        self.archive()
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        engine = self.engine(port=proxy.port, metrics=False)

        def round_trips():
            before = proxy.packets
            self.assertEqual(outcome(engine.ask(grant("mira", gold=1))), "ok")
            return proxy.packets - before
        self.assertEqual(min(round_trips() for _ in range(20)), 2)

    def test_forgotten_keys_run_again_but_a_receipt_and_a_daily_reward_do_not(self):
        requests = [grant("mira", gold=1), reward("mira", "match_win", source="m"), claim("mira", "receipt"),
                    reward("mira", "daily_login")]
        self.ok_at(day(2), *requests)
        self.archive("--forget-keys")
        self.assertEqual(self.count("archived_keys"), 0)
        self.assertEqual([each["replayed"] for each in self.ok_at(day(2), *requests)], [False, False, True, True])
        self.archive()
        self.succeed("audit", *self.with_files)

    def test_a_commit_in_doubt_whose_row_is_archived_is_unknown(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        engine, paid = self.engine(port=proxy.port, settings="sweep_holds = false"), grant("mira", gold=5)
        engine.ask(balance("mira"))
        cut, settling = proxy.trap("cut_after"), proxy.trap("hold", b"sequence BIGINT PATH '$[1]'")
        engine.send(paid)
        cut.wait()
        settling.wait()
        self.archive()
        settling.release()
        self.assertEqual(engine.next()["status"], "unknown")
        self.assertEqual((engine.ask(paid)["archived"], self.held("mira")), (True, 5))

    def test_a_payout_pays_only_the_rows_that_were_refused(self):
        self.apply(grant("mira", gold=1), grant("jun", gold=1), keyed("freeze", "jun", all=True, **SUPPORT))
        payout = ["grant", write("account,gold\nmira,5\njun,5\n", "pay.csv"), "--key", "sorry", "--reason", "outage"]
        self.assertEqual(self.run_command(*payout).returncode, 1)
        self.apply(keyed("unfreeze", "jun", **SUPPORT))
        self.archive()
        self.assertIn("paid 1 account; 1 had been paid before", self.succeed(*payout))
        self.assertEqual((self.held("mira"), self.held("jun")), (6, 6))
        self.assert_fails(1, "which is archived", "grant", write("account,gold\nmira,7\n", "pay.csv"), *payout[2:])


class State(Game):
    def test_everything_is_as_it_was_and_goes_on(self):
        spent = self.ok_at(day(2), grant("jun", gold=50), spend("jun", gold=40))[0]
        bought, _, _, _, _, made, held, *_ = self.ok_at(
            day(2), claim("mira", "receipt"), grant("mira", gold=100, coupon=3), purchase("mira", "daily_deal"),
            purchase("mira", "chest"), purchase("mira", "founder_cape"), forge("mira", "+7"),
            hold("mira", {"gold": 30}), reward("mira", "daily_login"), refund(spent, debt=True))
        item = made["items"][0]["id"]
        reads = [read(op, account) for op in ("balance", "shop", "items", "holds") for account in ("mira", "jun")]
        reads.append(read("odds", "mira", table="chest"))
        before = self.apply_at(day(2), *reads)
        self.assertEqual((before[1]["debts"], before[-1]["pity"] != {}), ({"gold": 40}, True))

        self.assertIn("keeps 2 of them too", self.archive())
        self.assertEqual([row[2] for row in self.rows()], [bought["transaction"], held["transaction"]])
        self.assertEqual(self.apply_at(day(2), *reads), before)
        again = self.apply_at(day(2), reward("mira", "daily_login"), claim("jun", "receipt"))
        self.assertEqual((again[0]["archived"], outcome(again[1])), (True, "source_taken"))
        capture = keyed("capture", "mira", of=held["transaction"], to="sol")
        *_, back = self.ok_at(day(3), capture, hand_over("mira", "sol", item), notice("receipt", 1))
        self.assertEqual((self.held("sol"), self.held("sol", "blade"), back["owed"]), (30, 1, {"gems_paid": 81}))
        self.succeed("audit")

        self.archive()
        self.assertEqual([row[2] for row in self.rows()], [bought["transaction"], back["transaction"]])
        self.assertEqual(outcome(self.apply(capture | {"key": "again"})[0]), "archived")
        self.assertEqual(self.ok_at(day(4), notice("receipt", 2, money=0))[0]["repaid"], {"gems_paid": 81})
        self.succeed("audit", *self.with_files)

    def test_a_chargeback_is_what_it_would_have_been(self):
        def play(account):
            cart = batch(f"{account}-shop", claim(account, account), grant(account, gold=9), spend(account, gold=2),
                         gift(account, "sol", gold=1))
            whole, _ = self.ok_at(day(2), cart, reward(account, "coupons", source=f"{account}-coupons"))
            self.ok_at(day(3), spend(account, coupon=4), refund(whole["steps"][1], partial=True))
            self.ok_at(day(20), grant(account, coupon=1))
            return cart, whole

        def charge_back(account):
            results = self.ok_at(day(21), notice(account, 1), notice(f"{account}-coupons", 1), balance(account))
            return [[each.get(name) for name in ("changes", "owed", "balances", "debts")] for each in results]

        cart, whole = play("mira")
        self.archive()
        play("jun")
        self.assertEqual(charge_back("mira"), charge_back("jun"))
        self.assertEqual(self.apply(balance("mira"))[0]["debts"]["coupon"], 3)
        again, found, twice = self.apply(cart, read("lookup", "mira-shop", key=cart["key"]),
                                         refund(whole["steps"][1], partial=True))
        self.assertEqual((again["archived"], found["found"], outcome(twice)), (True, True, "already_refunded"))
        self.succeed("audit", *self.with_files)

    def test_what_a_reversal_gave_and_lapsed_unused_is_no_debt(self):
        self.ok_at(day(2), reward("mira", "coupons", source="receipt"), notice("receipt", 1))
        self.ok_at(day(15), notice("receipt", 2, money=0))
        self.ok_at(day(40), grant("mira", gold=1))
        self.archive()
        self.assertNotIn("owed", self.ok_at(day(41), notice("receipt", 3))[0])
        self.succeed("audit", *self.with_files)

    def test_a_destroyed_item_goes_unless_it_has_come_back_or_may(self):
        gone, back = (each["items"][0]["id"] for each in self.ok_at(day(2), forge("mira"), forge("mira")))
        cart = batch("mira", claim("mira", "receipt"), forge("mira"))
        *_, spent = self.ok_at(day(2), cart, notice("receipt", 1),
                               *(keyed("spend", "mira", items=[{"id": each}]) for each in (gone, back)))
        self.ok_at(day(4), refund(spent))
        self.archive(before=day(3))
        self.ok_at(day(4), notice("receipt", 2, money=0))
        self.assertEqual((self.count("item_state"), self.held("mira", "blade")), (2, 2))
        found, = self.apply({"op": "lookup", "item": gone})
        self.assertEqual((found["found"], "archived_before" in found), (False, True))
        self.succeed("audit")

    def test_a_refund_of_what_is_archived_is_invalid(self):
        given, trade, raid = self.ok_at(day(2), grant("mira", gold=9), gift("mira", "jun", gold=1),
                                        batch("jun", grant("mira", gold=1)))
        # Its events hold the other side back.
        self.succeed(*TAKE_EVENTS)
        self.sql("INSERT INTO event_queues (consumer, events, positions, created_at) "
                 "VALUES ('default', 1, x'92a36a756e01', NOW())")
        self.assertRegex(self.succeed(*self.archiving()), "2 older transactions must wait .* to default")
        self.assertEqual({row[0] for row in self.rows()}, {"jun"})
        self.succeed("audit")
        refunds = [refund(given), refund(trade | {"account": "jun"}, force=True, **SUPPORT), refund(raid)]
        self.assertEqual([(each["status"], outcome(each)) for each in self.apply(*refunds)],
                         [("invalid", "archived")] * 3)
        self.assert_fails(1, "have been archived", "trace", "--account", "mira", given["transaction"])
        self.assertEqual(parse_lines(self.succeed(*TAKE_EVENTS))[0]["transaction"], trade["transaction"])

    def test_a_staff_write_that_no_history_lists_blocks_no_later_one(self):
        self.apply(grant("mira", gold=1) | SUPPORT)
        self.archive()
        listed, first, second = self.apply({"op": "history", "account": "mira", "by_staff": True}, *(
            grant("mira", gold=1) | SUPPORT | {"unless_staff_after": 0} for _ in range(2)))
        self.assertEqual((listed["transactions"], outcome(first), outcome(second)), ([], "ok", "version_changed"))

    def test_a_plan_for_what_has_since_been_archived_takes_nothing(self):
        given, = self.apply(grant("mira", gold=9))
        plan = parse_lines(self.succeed("trace", "--account", "mira", given["transaction"], "--plan",
                                        "--operator", "dba"))
        self.apply(refund(given), grant("mira", gold=9))
        self.archive()
        self.assertEqual(([outcome(each) for each in self.apply(*plan)], self.held("mira")), (["already_refunded"], 9))

    def test_an_event_that_any_consumer_lacks_stays(self):
        self.apply(grant("mira", gold=1))
        self.succeed("events", "--consumer", "mail")
        late, = self.apply(grant("mira", gold=2))
        self.assertRegex(self.archive(), "archived 1 transaction .*\n1 older transaction must wait .* to mail")
        self.assertEqual(json.loads(self.succeed("events", "--consumer", "mail"))["transaction"], late["transaction"])


class Reads(Game):
    def test_a_history_a_lookup_and_a_trail_end_at_the_archive_and_say_so(self):
        made, = self.ok_at(day(2), forge("mira"))
        item = made["items"][0]["id"]
        edited, = self.ok_at(day(5), keyed("edit", "mira", item=item, data="+1"))
        self.archive(before=day(3))
        end = day(3, "00:00:00.000")
        page, recent, by_key, by_id, unused, trail = self.apply(
            read("history", "mira"), read("history", "mira", after_version=1), read("lookup", "mira", key=made["key"]),
            read("lookup", "mira", transaction=made["transaction"]), read("lookup", "jun", key="none"),
            {"op": "lookup", "item": item})
        for listed in (page["transactions"], recent["transactions"], trail["trail"]):
            self.assertEqual([each["transaction"] for each in listed], [edited["transaction"]])
        self.assertEqual([each.get("archived_before") for each in (page, recent, by_key, by_id, unused, trail)],
                         [end, None, end, end, None, end])
        self.assertEqual((by_key["found"], by_key["archived"], page["next"], trail["next"]), (False, True, None, None))
        self.assertIn(f"those from before {end} are archived: add --archive DIR", self.succeed("history", "mira"))

    def test_a_history_with_the_files_is_the_same_page_by_page(self):
        def pages(*words):
            found, before = [], []
            while not found or found[-1]["next"]:
                found.append(json.loads(self.succeed("history", "mira", "--json", *words, *before)))
                before = ["--before", str(found[-1]["next"])]
            return [(page["transactions"], "archived_before" in page) for page in found]

        first = self.ok_at(day(2), grant("mira", gold=900), purchase("mira", "potion"), purchase("mira", "potion"))
        self.run_command("apply", "--now", day(4), stdin="".join(
            json.dumps(spend("mira", gold=9999)) + "\n" for _ in range(600)))
        self.ok_at(day(4), refund(first[1]), gift("mira", "jun", gold=1), batch("mira", spend("mira", gold=1)))
        self.run_command("apply", "--now", day(6), stdin="".join(
            json.dumps(spend("mira", gold=9999)) + "\n" for _ in range(600)))
        self.ok_at(day(6), refund(first[2]), grant("mira", gold=1))
        asked = [("--limit", "2"), ("--limit", "3"), ("--limit", "500", "--include-refused"), ("--asset", "potion")]
        before = [pages(*words) for words in asked]
        for end in (3, 5):
            self.archive(before=day(end))
            self.assertEqual([pages(*words, *self.with_files) for words in asked], before)
        self.assertEqual([(len(listed), ends) for listed, ends in pages("--limit", "1")], [(1, False), (1, True)])

    def test_a_closed_months_reports_are_the_same_to_the_byte(self):
        paid = keyed("grant", "kai", assets={"gems_paid": 50}, payment=yen(500, "web"))
        given, bought, cart = self.ok_at(day(10, "10:10:00"), paid, claim("mira", "a", packs=2),
                                         batch("shop", grant("zed", gold=5)))
        self.ok_at(day(10, "10:40:00"), spend("mira", gems=30))
        self.ok_at(day(20), refund(bought, quantity=1), notice("a", 1), refund(cart["steps"][0]))
        self.ok_at(day(40), refund(given), claim("jun", "b"))
        month, next_month = ["--from", day(1), "--to", day(32)], ["--from", day(32)]
        by_totals = [("paid", *month), ("supply",), ("holders", "gems_paid"), ("refunds", "--from", day(41)),
                     ("paid", "--from", day(40, "00:00:01"))]
        by_files = [("refunds", *month), ("refunds", *next_month), ("refunds",), ("paid", "--to", day(10, "10:30:00"))]
        forms = [(), ("--json",), ("--csv",)]
        before = [self.succeed("report", *words, *form) for words in by_totals + by_files for form in forms]
        for end in (15, 32):
            self.archive(before=day(end))
            self.assertEqual([self.succeed("report", *words, *form, *self.with_files)
                              for words in by_totals + by_files for form in forms], before)
        self.assertEqual([self.succeed("report", *words) for words in by_totals], before[:3 * len(by_totals):3])
        for words in by_files:
            self.assertEqual(self.assert_fails(1, "add --archive DIR", "report", *words).stdout, "")
        files_in(self.folder)[0].unlink()
        self.assert_fails(1, "is missing", "report", "refunds", *self.with_files)

    def test_each_line_has_its_events_fields(self):
        self.apply(grant("mira", gold=9) | {"reason": "line\nbreak \u202e 한글"}, hold("mira", {"gold": 2}),
                   batch("mira", gift("mira", 'q"uote', gold=1), forge("mira")), spend("mira", gold=99))
        events, rows = parse_lines(self.succeed("events")), self.rows()
        self.archive()
        lines = {line["id"]: line for line in lines_in(self.folder)}
        self.assertEqual(rows_in(self.folder), rows)
        for event in events:
            self.assertEqual({name: lines[event["id"]][name] for name in event}, event)
        supply = Counter()
        for line in lines.values():
            supply.update(line.get("changes", {}))
            supply.update(line.get("set_aside", {}))
        self.assertEqual(supply, {"gold": 9, "blade": 1})


class Command(Game):
    def test_a_recent_time_needs_consent_and_a_dry_run_changes_nothing(self):
        self.apply(grant("mira", gold=1))
        self.ok_at(day(2), grant("jun", gold=1))
        self.succeed(*TAKE_EVENTS)
        now = datetime.datetime.now(datetime.UTC)
        recent, old = ((now - datetime.timedelta(days)).isoformat() for days in (29.9, 30.1))
        self.assert_fails(2, "add --yes", "archive", "--before", recent, "--to", self.folder)
        self.assert_fails(2, "is in the future", *self.archiving()[:-1])
        self.assertIn("would archive 2 transactions of 2 accounts",
                      self.succeed("archive", "--before", EVERYTHING, "--to", self.folder, "--dry-run"))
        self.assertEqual((self.count(), self.count("archive_state"), self.folder.exists()), (2, 0, False))
        self.assertIn("archived 1 transaction of 1", self.succeed("archive", "--before", old, "--to", self.folder))
        self.assertIn("archived 0 transactions", self.succeed("archive", "--before", old, "--to", self.folder))
        self.assertEqual((len(files_in(self.folder)), self.count()), (1, 1))
        self.assert_fails(2, "is no folder", "audit", "--archive", self.folder / "none")

    def test_a_mistyped_folder_starts_no_second_archive(self):
        self.apply(grant("mira", gold=1))
        self.archive()
        self.apply(grant("mira", gold=1))
        self.succeed(*TAKE_EVENTS)
        right, self.folder = self.folder, self.folder.with_name("typo")
        for words in ((), ("--dry-run",)):
            self.assert_fails(1, "already has an archive", *self.archiving(), *words)
        self.assertEqual((self.count(), self.folder.exists()), (1, False))
        self.folder.mkdir()
        shutil.copy(right / "manifest.sha256", self.folder)
        self.assertIn("archived 1 transaction", self.archive())

    def test_its_files_belong_to_the_folders_owner_whoever_writes_them(self):
        """Only root can show the difference."""
        self.folder.mkdir()
        owner = (os.getuid() or 4321, os.getgid() or 4321)
        os.chown(self.folder, *owner)
        self.apply(grant("mira", gold=1) | {"reason": "private"})
        self.archive()
        self.succeed("erase", "mira", "--yes", *self.with_files)
        self.assertEqual({(each.stat().st_uid, each.stat().st_gid) for each in self.folder.iterdir()}, {owner})

    def test_a_day_of_a_long_history_reads_little_of_the_rest(self):
        def rows_read():
            with self.server.connect() as session:
                return sum(int(count) for _, count in query(
                    session, "SHOW GLOBAL STATUS WHERE variable_name IN "
                    "('Handler_read_key', 'Handler_read_next', 'Handler_read_prev')"))

        for number, each in ((2, 500), (3, 10), (4, 500)):
            self.ok_at(day(number), *[grant(f"player-{index % 20}", gold=1) for index in range(20 * each)])
        self.archive(before=day(3))
        before = rows_read()
        self.assertIn("archived 200 transactions", self.succeed(*self.archiving(day(4))))
        self.assertLess(rows_read() - before, 2000)

    def test_a_game_with_a_fixed_window_stops_growing_but_for_its_keys(self):
        tables = [name for name, in self.sql("SELECT table_name FROM information_schema.tables "
                                             "WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE'")]
        players = [f"player-{number}" for number in range(5)]
        sizes, made, held = [], [], []
        for number in range(2, 20):
            requests = [forge(each) for each in players]
            requests += [grant(each, gold=99, coupon=2, gems_paid=1) for each in players]
            requests += [hold(each, {"gold": 5}) for each in players]
            for each in players:
                requests += [reward(each, "daily_login"), purchase(each, "chest"), spend(each, gems_paid=1),
                             batch("raid", purchase(each, "potion"), gift(each, "house", gold=1))]
            for item, opened in zip(made, held):
                requests += [hand_over(item["account"], "house", item["items"][0]["id"]),
                             keyed("spend", "house", items=[{"id": item["items"][0]["id"]}]),
                             keyed("release", opened["account"], of=opened["transaction"])]
            results = self.ok_at(day(number), *requests)
            made, held = results[:5], results[10:15]
            self.ok_at(day(number), refund(results[5], partial=True))
            self.archive(before=day(number - 2))
            sizes.append({table: self.count(table) for table in tables})
        grown = {table: sizes[-1][table] - sizes[-3][table] for table in tables if sizes[-1][table] != sizes[-3][table]}
        # The totals have rows for each day, however many play. So has the archive, for their share and its file.
        self.assertEqual((set(grown), grown["archive_state"]),
                         ({"archived_keys", "economy_totals", "archive_state"}, 4))
        self.succeed("audit", *self.with_files)
