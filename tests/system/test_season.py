"""Boxes, bags, rentals and initial amounts, between processes, through faults, in the audit and in archives."""

import json
import signal

from archives import ArchiveTest
from harness import balance, bursar, grant, hand_over, hold, keyed, outcome, parse_lines, purchase, spend, write
from moves import World
from pages import PageTest
from proxy import Proxy

PRIZES = [f"prize_{number}" for number in range(6)]
CATALOG = """
assets.gold.initial = 500
assets.sword = { unique = true, tradable = true, lasts = "7d" }
assets.gem = { tradable = true }
assets.room = {}
bags.pouch = { assets = ["gem"], slots = 5, plus = "room" }
offers.draw = { price = { gold = 10 }, draws = { box = 1 } }
""" + "".join(f"assets.{name} = {{}}\ntables.box.entries.{name} = {{ count = 1, grants.{name} = 1 }}\n"
              for name in PRIZES)
LEFT = {"op": "odds", "account": "mira", "table": "box"}


def day(number):
    return f"2030-01-{number:02}T00:00:00Z"


def prizes_in(results):
    return [prize for result in results for draw in result["draws"] for prize in draw["entries"]]


class Season(ArchiveTest):
    catalog = write(CATALOG)

    def draw(self, count):
        return prizes_in(self.apply(*[purchase("mira", "draw") for _ in range(count)]))

    def test_a_box_gives_each_prize_once_across_resends_two_processes_and_a_crash(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        first, second = self.engine(port=proxy.port), self.engine()
        draws = [purchase("mira", "draw") for _ in range(7)]
        told = [first.ask(draws[0]), second.ask(draws[1])]
        for action, asked in (("cut_before", draws[2]), ("cut_after", draws[3])):
            cut = proxy.trap(action)
            told.append(first.ask(asked))
            cut.wait()
        commit = proxy.trap("hold")
        first.send(draws[4])
        commit.wait()
        self.assertEqual(first.end(), -signal.SIGKILL)
        commit.release()

        engines = [second, self.engine()]
        for engine in engines:
            engine.send(*draws)
        results, same = ([engine.next() | {"replayed": None} for _ in draws] for engine in engines)
        self.assertEqual(results, same)
        self.assertEqual(prizes_in(told), prizes_in(results[:4]))
        self.assertCountEqual(prizes_in(results[:6]), PRIZES)
        self.assertEqual((outcome(results[6]), self.held("mira")), ("box_empty", 440))
        self.succeed("audit")

    def test_processes_that_race_for_a_bags_slots_fill_each_once(self):
        engines = [self.engine() for _ in range(3)]
        for engine in engines:
            self.assertEqual(engine.ask(balance("mira"))["bags"], {"pouch": {"used": 0, "slots": 5}})
        for engine in engines:
            engine.send(*[grant("mira", gem=1) for _ in range(4)])
        self.assertCountEqual([outcome(engine.next()) for engine in engines * 4], ["ok"] * 5 + ["bag_full"] * 7)
        self.assertRegex(self.succeed("balance", "mira"), "pouch.*5 of 5")

    def test_an_account_has_its_initial_gold_once_whichever_process_sees_it_first(self):
        engines = [self.engine() for _ in range(2)]
        for account in (f"player-{number}" for number in range(10)):
            self.assertEqual([engine.ask(balance(account))["balances"] for engine in engines], [{"gold": 500}] * 2)
            for engine in engines:
                engine.send(spend(account, gold=500))
            self.assertCountEqual([outcome(engine.next()) for engine in engines], ["ok", "insufficient"])
        self.assertEqual(self.sql("SELECT SUM(amount) FROM ledger WHERE op = 'initial'"), [(5000,)])
        made = [line["by_cause"]["initial"]["made"] for line in parse_lines(self.succeed("report", "supply", "--json"))]
        self.assertEqual(sum(made), 5000)

    def test_more_rentals_than_a_commit_holds_all_lapse_before_the_next_write(self):
        self.apply_at(day(1), grant("mira", sword=1000), grant("mira", sword=1000), grant("mira", sword=500),
                      keyed("grant", "mira", new_items=[{"asset": "sword", "lasts": "ever"}]))
        read, page, _ = self.apply_at(day(8), balance("mira"), {"op": "items", "account": "mira"},
                                      spend("mira", gold=1))
        self.assertEqual((read["balances"]["sword"], len(page["items"]), self.held("mira", "sword")), (1, 1, 1))
        self.succeed("audit")

    def test_a_rental_lapses_in_the_account_that_another_process_gave_it_to(self):
        late = self.engine("--now", day(8))
        self.assertNotIn("sword", late.ask(balance("jun"))["balances"])
        item = self.apply_at(day(1), grant("mira", sword=1))[0]["items"][0]["id"]
        self.apply_at(day(7), hand_over("mira", "jun", item))
        self.assertEqual(outcome(late.ask(hand_over("jun", "sol", item))), "item_not_held")
        self.assertIsNone(late.ask({"op": "lookup", "item": item})["owner"])

    def test_the_audit_finds_and_mends_a_refilled_box_and_a_lengthened_rental(self):
        drawn = self.draw(5)
        self.apply_at(day(1), grant("jun", sword=1))
        self.sql("UPDATE item_state SET until_ms = NULL")
        self.sql("DELETE FROM account_state WHERE account = 'mira'")
        found = self.run_command("audit")
        self.assertEqual(found.returncode, 1)
        self.assertRegex(found.stdout, r'(?s)(?=.*"mira")(?=.*item)')
        self.succeed("audit", "--repair", "--yes")
        self.assertCountEqual(drawn + self.draw(1), PRIZES)
        self.assertNotIn("sword", self.apply_at(day(8), balance("jun"))[0]["balances"])

    def test_a_plan_takes_slots_that_are_in_use_and_ends_though_a_rental_has_lapsed(self):
        exploit, _ = self.apply_at(day(1), grant("mira", room=2, sword=1), grant("mira", gem=7))

        def carry_out():
            plan = self.succeed("trace", exploit["transaction"], "--account", "mira", "--plan")
            return [outcome(each) for each in self.apply_at(day(9), *parse_lines(plan))] if plan else []

        self.assertCountEqual(carry_out(), ["ok", "item_not_held"])
        self.assertEqual((carry_out(), self.held("mira", "room"), self.held("mira", "gem")), ([], 0, 7))

    def test_an_archive_forgets_no_prize_rental_or_initial_amount(self):
        drawn = self.draw(3)
        self.apply(grant("mira", sword=1), spend("mira", gold=470), grant("jun", gem=1), spend("jun", gold=500))
        self.archive()
        self.assertEqual(self.count(), 0)
        self.assertEqual(self.apply(balance("jun"), grant("mira", gold=30))[0]["balances"], {"gem": 1})
        self.assertCountEqual(drawn + self.draw(3), PRIZES)
        self.apply_at(day(1), grant("mira", gem=1))
        self.assertEqual((self.held("mira"), self.held("mira", "sword")), (0, 0))
        self.succeed("audit")
        self.succeed("audit", *self.with_files)

    def test_an_export_takes_them_to_another_world(self):
        drawn = self.draw(4)
        swords = self.apply(grant("mira", sword=2))[0]["items"]
        self.apply(hold("mira", {}, items=[{"id": swords[0]["id"]}]), spend("mira", gold=460))
        other = World(self)
        other.succeed("import", write(self.succeed("export", "mira")))
        read, left, page, holds = other.apply(balance("mira"), LEFT, *({"op": op, "account": "mira"}
                                                                       for op in ("items", "holds")))
        self.assertNotIn("gold", read["balances"])
        self.assertEqual(left["left"], {name: int(name not in drawn) for name in PRIZES})
        self.assertEqual({page["items"][0]["until"], holds["holds"][0]["until"]}, {swords[0]["until"]})
        other.succeed("audit")


class Pages(PageTest):
    def test_a_season_runs_from_its_page(self):
        self.follow("docs/guides/season.md")
        self.assertNotIn('"adjust"', self.succeed("history", "ren", "--json"))

    def test_the_odds_with_also_are_those_on_paper(self):
        """A four is certain after a three. So half of the other draws are threes, and a third of all draws."""
        odds = bursar("catalog", "odds", "--json", write("""
            assets.gold = {}
            tables.banner.entries = { five.weight = 1, four.weight = 1, three.weight = 2 }
            tables.banner.pity = [{ entry = "four", hard = 2, also = ["five"] }]"""))
        for entry, share in {"five": 1 / 6, "four": 1 / 2, "three": 1 / 3}.items():
            self.assertAlmostEqual(json.loads(odds.stdout)["banner"][entry]["long_run"], share)
