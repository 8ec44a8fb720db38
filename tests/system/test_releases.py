"""Reviewing, scheduling and reverting a catalog, from the command."""

import datetime
import json
import subprocess

from gateway import GatewayTest, token_entry
from harness import (BUILD, CATALOG, ENVIRONMENT, DatabaseTest, gift, grant, hold, keyed, outcome, parse_lines,
                     purchase, with_clock_off_by, write)
from pages import PageTest

FAR = "2099-01-01T05:00:00Z"


def priced(gold, more=""):
    return write(CATALOG.read_text().replace("gold = 25", f"gold = {gold}") + more)


class Releases(DatabaseTest):
    def price(self, engine=None):
        bought = engine.ask(purchase("mira", "potion")) if engine else self.apply(purchase("mira", "potion"))[0]
        return -bought["changes"]["gold"]

    def log(self):
        return json.loads(self.succeed("catalog", "log", "--json"))["versions"]

    def database_time(self):
        return self.sql("SELECT UTC_TIMESTAMP(3)")[0][0]

    def test_a_tenfold_change_needs_yes(self):
        said = "! potion: 25 gold to 2, 12.5 times cheaper"
        self.assertIn(said, self.succeed("catalog", "diff", priced(2)))
        shown = json.loads(self.succeed("catalog", "diff", priced(2), "--json"))
        self.assertEqual((shown["version"], shown["needs_yes"]), (1, True))
        self.assertEqual(shown["changes"], [{"section": "offers", "id": "potion", "change": "changed", "text": said[2:],
                                             "field": "price.gold", "before": 25, "after": 2, "ratio": 0.08,
                                             "needs_yes": True}])
        self.assertIn(said, self.assert_fails(2, "add --yes", "catalog", "publish", priced(2)).stdout)
        self.assertEqual(len(self.log()), 1)
        self.assertEqual(self.succeed("catalog", "publish", priced(2), "--yes"), f"offers\n{said}\ncatalog version 2\n")
        self.succeed("catalog", "publish", priced(3))

    def test_so_does_a_change_that_destroys_goods_even_in_a_revert(self):
        lapsing = f"[assets.token]\nexpires = {FAR}\n"
        self.succeed("catalog", "publish", priced(25, lapsing))
        self.succeed("catalog", "publish", priced(25, lapsing + "becomes = { gold = 1 }"))
        for words in (["publish", priced(25, lapsing)], ["revert", "2"]):
            self.assertIn("players lose all", self.assert_fails(2, "add --yes", "catalog", *words).stdout)
        self.succeed("catalog", "revert", "2", "--yes")

    def test_so_does_a_file_that_is_left_out_and_a_revert_to_what_never_was(self):
        files = write("[assets.gold]\n[assets.hat]"), write("[calendar]"), write("id,price.gold,grants.hat\nhat,9,1",
                                                                                 "offers.csv")
        self.url += "_files"
        self.succeed("catalog", "publish", *files)
        self.assert_fails(2, "! hat: removed", "catalog", "publish", *files[:2])
        self.succeed("catalog", "publish", *files[:2], "--yes", "--at", FAR)
        self.assertIn("version 2 is scheduled", self.run_command("catalog", "revert", "1").stderr)
        self.succeed("catalog", "cancel")
        cheap = write("id,price.gold,grants.hat\nhat,0,1", "offers.csv")
        self.succeed("catalog", "publish", files[0], cheap, "--yes", "--at", FAR)
        self.succeed("catalog", "cancel")
        self.assert_fails(2, "add --yes", "catalog", "revert", "3")

    def test_a_schedule_goes_by_the_databases_clock_on_every_engine(self):
        self.apply(grant("mira", gold=10**9), grant("noah", gold=10**9))
        warm, idle = self.engine(), self.engine()
        slow = self.start("apply", "--db", self.url, env=with_clock_off_by(-8))
        self.assertEqual([self.price(engine) for engine in (warm, idle, slow)], [25, 25, 25])
        due = self.database_time() + datetime.timedelta(seconds=4)
        self.succeed("catalog", "publish", priced(30), "--at", due.isoformat() + "Z")
        seen = set()
        while 30 not in seen:
            before, price, after = self.database_time(), self.price(warm), self.database_time()
            self.assertTrue(before < due if price == 25 else after >= due, (before, price, after))
            seen.add(price)
        self.assertEqual(seen, {25, 30})
        late = slow.ask(purchase("noah", "potion"))
        self.assertLess(late["time"], due.isoformat())
        self.assertEqual([-late["changes"]["gold"], self.price(idle), self.price()], [30, 30, 30])
        self.succeed("audit")

    def test_a_rehearsal_goes_by_its_own_clock(self):
        self.apply(grant("mira", gold=1000))
        self.succeed("catalog", "publish", priced(30), "--at", FAR)
        for now, price in (("2099-01-01T04:59:59Z", 25), (FAR, 30)):
            self.assertEqual(self.apply_at(now, purchase("mira", "potion"))[0]["changes"]["gold"], -price)
        self.succeed("catalog", "cancel")
        self.succeed("audit")

    def test_a_fix_before_a_schedule_needs_a_cancel(self):
        self.apply(grant("mira", gold=1000))
        engine = self.engine()
        self.succeed("catalog", "publish", priced(30, "[assets.typo]"), "--at", FAR, "--operator", "ana")
        self.assertEqual((self.price(engine), self.log()[0]["state"]), (25, "scheduled"))
        self.assertTrue(self.succeed("catalog", "show").startswith("# catalog version 1\n"))
        for words in (["publish", priced(26)], ["publish", priced(26), "--at", FAR], ["revert", "2"]):
            self.assert_fails(1, 'is scheduled for 2099-01-01T05:00:00.000Z by "ana"', "catalog", *words)
        self.succeed("audit")
        self.succeed("catalog", "cancel", "--operator", "ben", "--reason", "a fix first")
        self.assert_fails(1, "no catalog is scheduled", "catalog", "cancel")
        self.succeed("catalog", "publish", priced(26), "--expect-version", "1")
        self.assertEqual(self.price(engine), 26)
        self.assertEqual([(each["version"], each["state"]) for each in self.log()],
                         [(3, "current"), (2, "cancelled"), (1, "earlier")])
        self.assertIn("cancelled by ben: a fix first", self.succeed("catalog", "log"))
        self.assert_fails(1, "has passed", "catalog", "publish", priced(27), "--at", "2020-01-01T00:00:00Z")
        self.succeed("audit")

    def test_a_new_draw_key_keeps_the_schedule(self):
        self.succeed("catalog", "publish", priced(30), "--at", FAR, "--operator", "ana")
        self.succeed("replace-draw-key", "--old-key-lost", env={"BURSAR_DRAW_KEY": "another key" * 3})
        self.assertEqual([(each["state"], each["operator"]) for each in self.log()],
                         [("scheduled", "ana"), ("current", ""), ("cancelled", "ana"), ("earlier", "")])
        self.assertIn("gold = 30", self.succeed("catalog", "show", "--version", "4"))
        self.assertIn("gold = 25", self.succeed("catalog", "show"))

    def test_of_those_who_publish_from_one_version_one_succeeds(self):
        publish = [BUILD / "bursar", "catalog", "publish", "--expect-version", "1", "--db", self.url]
        rivals = [subprocess.Popen([*publish, priced(30 + number), "--operator", f"designer-{number}"], env=ENVIRONMENT,
                                   text=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) for number in range(4)]
        said = [rival.communicate()[1] for rival in rivals]
        self.assertEqual(sorted(rival.returncode for rival in rivals), [0, 1, 1, 1])
        winner, _ = self.log()
        self.assertEqual(sum(f'version 2, published by "{winner["operator"]}"' in text for text in said), 3)

    def test_a_revert_keeps_the_asset_that_a_bad_release_added(self):
        bad = priced(1, "[assets.hat]\nmax = 2\n[offers.hat]\nprice = {}\ngrants = { hat = 1 }")
        self.succeed("catalog", "publish", bad, "--yes")
        self.apply(purchase("mira", "hat"), grant("mira", gold=100))
        self.assert_fails(1, "can't be dropped", "catalog", "diff", CATALOG)
        self.assertIn("hat: removed", self.succeed("catalog", "revert", "1"))
        self.assertEqual((self.price(), self.held("mira", "hat")), (25, 1))
        self.assertEqual([outcome(each) for each in self.apply(purchase("mira", "hat"), grant("mira", hat=2))],
                         ["unknown_offer", "cap_exceeded"])
        shown = write(self.succeed("catalog", "show"))
        self.assertEqual(self.succeed("catalog", "publish", shown), "catalog version 3\n")
        self.succeed("catalog", "revert", "2")
        self.assertEqual(self.succeed("catalog", "show"), "# catalog version 4\n" + bad.read_text())
        for words in (["revert", "9"], ["show", "--version", "9"], ["revert", "0"]):
            self.assert_fails(1, "there is no catalog version", "catalog", *words)
        self.succeed("audit")

    def test_check_lists_each_fault_on_a_line(self):
        faulty = write("[assets.gold]\n" + "".join(f"[rewards.r{n}]\n\ngrants.gilt = 1\n" for n in range(60)))
        lines = self.assert_fails(1, "and 10 more", "catalog", "check", faulty).stderr.splitlines()
        self.assertEqual([line.split(":")[1] for line in lines[:50]], [str(4 + 3 * number) for number in range(50)])

    def test_a_trace_follows_tokens_into_gold_and_its_plan_takes_that(self):
        event = priced(25, "[assets.old]\nexpires = 2026-01-01T00:00:00Z\nbecomes.gold = 10\ntradable = true")
        self.succeed("catalog", "publish", event)
        players = ("back", "away", "held", "held_away", "released", "refunded", "giver")
        given = self.apply_at("2025-12-01T00:00:00Z", *(grant(player, old=35) for player in players))
        given = {each["account"]: each["transaction"] for each in given}
        holds = self.apply_at("2025-12-02T00:00:00Z", *(hold(player, {"old": 30}) for player in players[2:6]),
                              gift("giver", "friend", old=35))
        self.apply(*(grant(player, gold=5000) for player in players if "away" not in player),
                   keyed("release", "released", of=holds[2]["transaction"]), grant("released", gold=1),
                   *(keyed("refund", player, of=given[player]) for player in players[5:]))
        for player, transaction in given.items():
            words = "trace", transaction, "--account", player, "--plan", "--operator", "gm", "--reason", "an exploit"
            taken = self.apply(*parse_lines(self.succeed(*words)))
            due = 0 if player in players[5:] else -350
            self.assertEqual(sum(each["changes"]["gold"] for each in taken), due, player)
            self.assertEqual(self.succeed(*words), "", player)
        self.succeed("audit")


class Gateway(GatewayTest):
    def test_any_token_reads_the_catalog_and_only_one_that_may_shop_what_is_to_come(self):
        tokens = write(token_entry("billing", "billing-secret-of-a-length", ["chargeback"]))
        self.serve(self.url, "--tokens", tokens)
        billing = {"Authorization": "Bearer billing-secret-of-a-length"}
        self.succeed("catalog", "publish", priced(30, "[assets.pass]\nname = 'Pass'\n[offers.vip]\nprice = {}\n"
                                                      "grants.pass = 1\nrequires.pass = 1"))
        status, shown, _ = self.call("GET", "/v1/catalog", **billing)
        self.assertEqual((status, shown["version"], shown["assets"]["pass"], shown["offers"]["potion"]),
                         (200, 2, {"name": "Pass"}, {"price": {"gold": 30}, "grants": {"potion": 1}}))
        self.assertEqual(self.call("GET", "/v1/catalog", Authorization="")[0], 401)
        self.assertEqual(self.call("GET", "/console/releases", **billing)[0], 403)
        self.assertEqual(self.call("GET", "/console/releases?version=7")[0], 400)
        shop = self.call("GET", "/v1/accounts/mira/shop?locked=true")[1]
        self.assertEqual((shop["offers"]["vip"]["locked"], shop["asset_names"]), (True, {"pass": "Pass"}))


class Week(PageTest):
    def test_a_week_of_live_operations_runs_from_its_page(self):
        self.follow("docs/operations/releases.md")
        self.succeed("audit")
