"""Merges, exports and imports, through the command."""

import json
import signal
import subprocess

import money
from archives import ArchiveTest
from harness import (BUILD, ENVIRONMENT, SAMPLE, balance, eventually, forge, gift, grant, hold, keyed, lines_of,
                     outcome, parse_lines, purchase, scratch, spend, write)
from money import claim, notice, yen
from moves import World, assert_that_all_can_move, holdings_in
from proxy import COMMIT, Proxy


def merge(account, into):
    return keyed("merge", account, into=into)


def paid_in(world):
    """column -> (units, money)"""
    line, = parse_lines(world.succeed("report", "paid", "--json"))
    return {name: (value["units"], value["money"]) for name, value in line.items() if isinstance(value, dict)}


def spendable(world):
    """The gold of the accounts that can spend it."""
    results = world.apply(*(spend(f"p{number}", gold=100) | {"dry_run": True} for number in range(PLAYERS)))
    return {result["account"] for result in results if result["status"] == "ok"}


PLAYERS = 40


class MoveTest(ArchiveTest):
    catalog = SAMPLE


class Merges(MoveTest):
    def test_of_two_merges_into_each_other_one_wins(self):
        first, second = self.engine(), self.engine()
        for number in range(30):
            a, b = f"a{number}", f"b{number}"
            first.ask(grant(a, gold=3))
            second.ask(grant(b, gold=4))
            first.send(merge(a, b))
            second.send(merge(b, a))
            self.assertEqual(sorted([outcome(first.next()), outcome(second.next())]), ["account_closed", "ok"])
            self.assertEqual(sorted([self.held(a), self.held(b)]), [0, 7])
        self.succeed("audit")

    def test_a_merged_account_stays_with_its_successor_through_two_moves(self):
        first = grant("guest", gold=100)
        self.apply(first, grant("pal", gold=5), hold("pal", {"gold": 5}, to="guest", reason="private"),
                   merge("guest", "between"), merge("between", "main"))
        second, third = World(self), World(self)
        second.succeed("import", write(self.succeed("export", "--all")))
        [mail] = second.apply({"op": "holds", "account": "pal"})[0]["holds"]
        self.assertIn(mail["transaction"], second.run_command("export", "main", "--close").stderr)
        second.apply(keyed("release", "pal", of=mail["transaction"]))
        second.succeed("erase", "main", "--yes")
        self.assertNotIn("private", second.succeed("history", "pal", "--json"))
        third.succeed("import", write(second.succeed("export", "main", "--close")))
        self.assertTrue(third.apply(first)[0]["replayed"])
        for world in (second, third):
            world.succeed("audit")

    def test_a_purchase_lands_before_a_merge_or_is_refused(self):
        buyer, linker = self.engine(), self.engine()
        for number in range(30):
            guest, main = f"guest{number}", f"main{number}"
            buyer.ask(grant(guest, gold=25))
            requests = [(buyer, purchase(guest, "potion")), (linker, merge(guest, main))]
            for process, request in requests[::1 if number % 2 else -1]:
                process.send(request)
            bought, merged = outcome(buyer.next()), outcome(linker.next())
            self.assertIn((merged, bought, self.held(main), self.held(main, "potion")),
                          [("ok", "ok", 0, 1), ("ok", "account_closed", 25, 0)])

    def test_an_engine_that_knew_the_guest_writes_nothing_more_to_it(self):
        warm = self.engine()
        warm.ask(grant("guest", gold=25))
        self.apply(merge("guest", "main"))
        self.assertEqual(warm.ask(purchase("guest", "potion"))["details"], {"account": "guest", "into": "main"})
        self.assertIn("closed: merged into main", self.succeed("balance", "guest"))

    def test_refunds_and_chargebacks_outlast_an_archive(self):
        paid, *_ = self.apply(claim("guest", "r", packs=2), claim("main", "own", yen(5)), merge("guest", "main"))
        self.apply(keyed("refund", "main", of=paid["transaction"], quantity=1))
        self.archive()
        again, taken = self.apply(keyed("refund", "main", of=paid["transaction"], quantity=2), notice("r", 1))
        self.assertEqual((outcome(again), taken["changes"]), ("already_refunded", {"gems_paid": -100}))
        self.assertEqual(paid_in(self)["closing"], (100, 5))
        refunds = parse_lines(self.succeed("report", "refunds", "--json", *self.with_files))
        self.assertEqual([(line["source"], line["payment"]["amount"]) for line in refunds], [("r", 1000)] * 2)
        self.succeed("audit", *self.with_files)

    def test_a_trace_follows_the_goods_into_the_account_that_stays(self):
        exploit, *_ = self.apply(grant("guest", gold=900), merge("guest", "main"), gift("main", "mule", gold=400))
        plan = self.succeed("trace", exploit["transaction"], "--account", "guest", "--plan", "--reason", "x")
        self.succeed("apply", stdin=plan)
        self.assertEqual([self.held("main"), self.held("mule")], [0, 0])

    def test_a_trace_finds_what_a_refund_after_the_merges_gave_back(self):
        for number, use in enumerate([purchase("", "potion") | {"quantity": 200}, spend("", gold=5000),
                                      purchase("", "potion") | {"quantity": 10}]):
            guest, phone, main = (f"{name}{number}" for name in ("guest", "phone", "main"))
            exploit, used, _ = self.apply(grant(guest, gold=5000), use | {"account": guest},
                                          grant(main, gold=7, potion=3))
            part = [keyed("refund", phone, of=used["transaction"], quantity=4)] if "quantity" in use else []
            self.apply(merge(guest, phone), *part, merge(phone, main), keyed("refund", main, of=used["transaction"]))
            self.succeed("apply", stdin=self.succeed("trace", exploit["transaction"], "--account", guest, "--plan"))
            self.assertEqual([self.held(main), self.held(main, "potion")], [7, 3], use)


class Worlds(MoveTest):
    def test_two_worlds_with_the_same_ids_become_one(self):
        east = World(self)
        order = purchase("1001", "potion")
        _, _, made, _ = east.apply(grant("1001", gold=100), order, forge("1001", "Dawn"), claim("1001", "east-1"))
        old = made["items"][0]["id"]
        east.apply(keyed("edit", "1001", item=old, bound=True), spend("1001", gems_paid=30))
        self.apply(grant("1001", gold=7), claim("1001", "west-1", yen(500)))
        before = [paid_in(east), paid_in(self)]

        file = write(east.succeed("export", "--all", "--close"))
        self.assert_fails(1, ':1: account "1001": it is in use here', "import", file)
        renamed, = parse_lines(self.succeed("import", file, "--prefix", "east:"))
        self.assertEqual(renamed | {"new": ""}, {"account": "east:1001", "kind": "item", "old": old, "new": ""})
        self.assertEqual(parse_lines(self.succeed("import", file, "--prefix", "east:")), [renamed])
        found, resent, again, stolen = self.apply(
            {"op": "lookup", "item": renamed["new"]}, order | {"account": "east:1001"},
            claim("east:1001", "east-1"), claim("1001", "east-1"))
        self.assertEqual([found["item"][name] for name in ("data", "bound", "revision")], ["Dawn", True, 2])
        self.assertEqual([resent["replayed"], again["replayed"], outcome(stolen)], [True, True, "source_taken"])
        self.assertEqual([self.held("1001"), self.held("east:1001")], [7, 75])

        after = [paid_in(east), paid_in(self)]
        self.assertEqual([after[0]["moved"], after[1]["moved"]], [(-70, -700), (70, 700)])
        for column in before[0]:
            self.assertEqual(*([sum(world[column][part] for world in each) for part in (0, 1)]
                               for each in (before, after)))
        self.assertEqual(outcome(east.apply(notice("east-1", 1))[0]), "account_closed")
        self.assertEqual(self.apply(notice("east-1", 1))[0]["owed"], {"gems_paid": 30})
        for world in (east, self):
            world.succeed("audit")
        money.assert_that_the_supply_adds_up(self)

    def test_open_holds_are_named_before_anything_is_closed(self):
        *_, held = self.apply(grant("a", gold=5), grant("b", gold=5), hold("b", {"gold": 5}))
        failed = self.assert_fails(1, f'account "b" has the open hold {held["transaction"]}',
                                   "export", "--all", "--close")
        self.assertEqual(failed.stdout, "")
        self.assert_fails(1, '"typo" has never been used', "export", "a", "typo", "--close")
        self.assertNotIn("closed", self.apply(balance("a"))[0])

    def test_mail_that_waits_for_a_player_is_named_too(self):
        *_, mail, _ = self.apply(grant("post", gold=5), hold("post", {"gold": 5}, to="guest"), merge("guest", "a"))
        self.assert_fails(1, f'"post" has the open hold {mail["transaction"]} for "guest"', "export", "a", "--close")

    def test_a_merged_account_moves_only_with_its_successor(self):
        gift_of_old = grant("guest", gold=5)
        self.apply(gift_of_old, merge("guest", "phone"), merge("phone", "1001"))
        self.assert_fails(1, 'merged into "phone", so name that one', "export", "guest", "--close")
        other = World(self)
        for lines in (self.succeed("export", "guest"), '{"account":"a","into":"b"}\n{"account":"b","into":"a"}'):
            self.assertIn("must lead to an open account", other.run_command("import", "-", stdin=lines).stderr)
        other.succeed("import", "-", stdin=self.succeed("export", "1001", "--close"))
        read, resent = other.apply(balance("guest"), gift_of_old)
        self.assertEqual((read["into"], resent["replayed"]), ("1001", True))

    def test_a_closing_export_is_taken_in_once_however_it_is_printed_or_prefixed(self):
        self.apply(grant("a", gold=5), {"op": "reward", "account": "a", "reward": "match_win", "source": "m"})
        other, first = World(self), self.succeed("export", "a", "--close")
        other.succeed("import", "-", stdin=first)
        self.succeed("catalog", "publish", write(SAMPLE.read_text().replace("match_win]", "match_won]\nwas = ''")))
        again = self.succeed("export", "a", "--close")
        self.assertNotEqual(again, first)
        self.assertIn("1 had been imported before", other.run_command("import", "-", stdin=again).stderr)
        refused = other.run_command("import", "-", "--prefix", "x:", "--shared-receipts", stdin=first)
        self.assertIn('imported here already, as "a"', refused.stderr)

    def test_an_asset_that_is_all_on_hold_is_in_the_views(self):
        self.apply(grant("a", gold=5), hold("a", {"gold": 5}))
        assert_that_all_can_move(self)

    def test_a_player_who_has_moved_is_not_exported_with_the_rest(self):
        self.apply(grant("early", gold=5), grant("late", gold=6), merge("guest", "early"))
        self.succeed("export", "early", "--close")
        other, rest = World(self), self.succeed("export", "--all", "--close")
        other.apply(grant("guest", dust=1))
        self.assertIn("import 1 account; left out 2", other.run_command("import", "-", "--dry-run", stdin=rest).stderr)
        other.succeed("import", "-", stdin=rest)
        self.assertEqual([row for row in holdings_in(other) if row[1] == "gold"], [("late", "gold", 6, 0)])
        self.assertNotIn("into", other.apply(balance("guest"))[0])

    def test_a_receipt_that_both_worlds_paid_needs_consent(self):
        other = World(self)
        other.apply(claim("b", "twice"))
        self.apply(claim("a", "twice"))
        file = write(other.succeed("export", "--all", "--close"))
        self.assert_fails(1, 'account "a" has the receipt "twice" too', "import", file)
        self.succeed("import", file, "--shared-receipts")
        self.assertEqual((self.held("b", "gems_paid"), self.apply(notice("twice", 1))[0]["account"]), (100, "a"))

    def test_a_notice_that_came_before_the_import_is_honoured(self):
        self.apply(notice("r", 1))
        self.succeed("import", write(lines_of([{"account": "a", "balances": {"gems_paid": 100}, "receipts": [
            {"source": "r", "goods": {"gems_paid": 100}, "payment": yen(1000)}]}])))
        self.assertEqual(self.held("a", "gems_paid"), 0)

    def test_keys_and_history_come_from_the_archive_too(self):
        order = purchase("mira", "potion")
        self.apply(grant("mira", gold=100), order, claim("mira", "r"))
        self.archive()
        self.apply(spend("mira", gold=1))
        self.assert_fails(1, "add --archive DIR", "export", "mira", "--close")
        line, = parse_lines(self.succeed("export", "mira", "--history", *self.with_files))
        self.assertEqual([each["op"] for each in line["history"]], ["regen", "grant", "purchase", "reward", "spend"])
        self.assertIn(order["key"], [each.get("key") for each in line["keys"]])
        assert_that_all_can_move(self, *self.with_files)

    def test_an_imported_account_can_be_archived_repaired_and_moved_again(self):
        self.succeed("import", write(lines_of([{"account": "a", "balances": {"gold": 9}, "keys": ["old"], "receipts": [
            {"source": "r", "goods": {"gold": 5}}]}])))
        for archives in (False, True):
            options = self.with_files if archives else ()
            self.archive() if archives else None
            self.sql("DELETE FROM archived_keys")
            self.assert_fails(1, "`archived_keys` lacks", "audit", *options)
            self.run_command("audit", "--repair", *options)
            self.assertTrue(self.apply(grant("a", gold=1) | {"key": "old"})[0]["replayed"])
        assert_that_all_can_move(self, *self.with_files)
        self.assertEqual(self.apply(notice("r", 1))[0]["changes"], {"gold": -5})


class Kills(MoveTest):
    def test_a_move_that_is_killed_at_any_step_leaves_the_goods_in_one_place(self):
        self.apply(*(grant(f"p{number}", gold=100) for number in range(PLAYERS)),
                   *(claim(f"p{number}", f"r{number}") for number in range(PLAYERS)),
                   *(grant("p0", blade=800) for _ in range(3)))
        other, before = World(self), holdings_in(self)
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        file, kills = scratch() / "world.jsonl", {"export": 0, "import": 0}

        def run_until_a_commit(words, database, action):
            """False if it ended before that."""
            trap = proxy.trap(action, COMMIT)
            with open(file, "w") if words[0] == "export" else open("/dev/null", "w") as output:
                url = f"mysql://root@127.0.0.1:{proxy.port}/{database}"
                process = subprocess.Popen([BUILD / "bursar", *words, "--db", url],
                                           stdout=output, stderr=subprocess.DEVNULL, env=ENVIRONMENT)
            eventually(lambda: trap.fired.is_set() or process.poll() is not None)
            process.kill()
            status = process.wait()
            proxy.disarm(trap)
            self.assertIn(status, (0, -signal.SIGKILL))
            self.assertEqual(spendable(self) & spendable(other), set())
            kills[words[0]] += status != 0
            return status != 0

        for words, database in ((["export", "--all", "--close"], self.database), (["import", file], other.database)):
            run_until_a_commit(words, database, "cut_before")
            while run_until_a_commit(words, database, "cut_after"):
                pass
        self.assertGreater(min(kills.values()), 3)
        self.assertEqual((holdings_in(self), holdings_in(other)), ([], before))
        self.assertEqual(len(spendable(other)), PLAYERS)
        for world in (self, other):
            world.succeed("audit")

    def test_an_export_whose_output_is_lost_prints_it_again(self):
        self.apply(grant("mira", gold=100), forge("mira"))
        with open("/dev/full", "w") as full:
            self.assertEqual(self.run_command("export", "mira", "--close", stdout=full).returncode, 1)
        self.assertEqual(self.held("mira"), 0)
        self.assertEqual(json.loads(self.succeed("export", "mira", "--close"))["balances"]["gold"], 100)


class Files(MoveTest):
    def test_a_wrong_file_names_its_lines_and_imports_nobody(self):
        good = [{"account": "a", "balances": {"gold": 1}}]
        wrong = [{"account": "b", "balances": {"glod": 1}}, {"account": "c", "balances": {"gold": -1}}]
        file = write(lines_of(good + wrong + good) + '\n{"account":"d","bal')
        failed = self.assert_fails(1, "nobody was imported, because of 4 lines", "import", file)
        self.assertEqual([line.split(":")[1] for line in failed.stderr.splitlines()[:-1]], ["2", "3", "4", "6"])
        for words in ('"glod": the catalog has no such asset', "-1 must be 0 to", "line 1 has it too", "not JSON"):
            self.assertIn(words, failed.stderr)
        self.assertEqual(self.count(), 0)

    def test_a_claim_whose_time_is_null_was_never_made(self):
        times = {"a": None, "b": {"at": None}, "c": {}}
        self.succeed("import", write(lines_of({"account": name, "claims": {"daily_login": at}}
                                              for name, at in times.items())))
        claims = self.apply(*({"op": "reward", "account": name, "reward": "daily_login"} for name in times))
        self.assertEqual([each["replayed"] for each in claims], [False, False, True])

    def test_a_file_as_an_editor_saves_it_is_taken_and_a_dry_run_imports_nobody(self):
        file = write('\ufeff{"account": 1001, "balances": {"gold": "5"}, "items": null}\r\n\r\n{"account":"b"}')
        self.assertIn("this would import 2 accounts", self.run_command("import", file, "--dry-run").stderr)
        self.assertEqual(self.count(), 0)
        self.succeed("import", file)
        self.assertIn("2 had been imported before", self.run_command("import", file).stderr)
        self.assertEqual(self.held("1001"), 5)
        for text, words in [("", "has no accounts"), ('[{"account":"a"}]', "no list around them"),
                            ('{"account":"a"}'.encode("utf-16"), "not JSON in UTF-8")]:
            self.assert_fails(1, words, "import", write(text))
