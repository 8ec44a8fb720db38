"""`bursar trace`."""

import itertools
import random
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

from harness import (SAMPLE, DatabaseTest, balance, batch, forge, gift, grant, hand_over, hold, keyed, lines_of,
                     outcome, parse_lines, purchase, spend, write)
from money import SUPPORT, refund

FIELDS = ("received", "passed_on", "spent", "left")


class MarkedGold:
    """The same rule, with every result in hand in the order in which it came."""

    def __init__(self):
        self.totals, self.hand, self.parked = defaultdict(Counter), Counter(), Counter()

    def take(self, account, units):
        taken = min(units, self.hand[account])
        self.hand[account] -= taken
        return taken

    def give(self, account, units, sender=None):
        self.hand[account] += units
        self.totals[account]["received"] += units
        self.totals[sender]["passed_on"] += units

    def play(self, request, result):
        op, account = request["op"], request["account"]
        gold = request.get("assets", {}).get("gold")
        if op == "batch":
            for pair in zip(request["steps"], result["steps"]):
                self.play(*pair)
        elif op == "transfer":
            sent = [(move, self.take(move["from"], move["assets"]["gold"])) for move in request["moves"]]
            for move, units in sent:
                self.give(move["to"], units, move["from"])
        elif op in ("spend", "hold"):
            taken = self.parked[result["transaction"]] = self.take(account, gold)
            self.totals[account]["spent"] += taken if op == "spend" else 0
        elif op in ("refund", "release", "capture"):
            units = self.parked[request["of"]]
            captured = min(units, gold or 0)
            self.hand[account] += units - captured
            if "to" in request:
                self.give(request["to"], captured, account)
            else:
                self.totals[account]["spent"] += -units if op == "refund" else captured

    def shares(self):
        return {account: (got["received"], got["passed_on"], got["spent"],
                          got["received"] - got["passed_on"] - got["spent"])
                for account, got in self.totals.items() if got["received"]}


class TraceTest(DatabaseTest):
    catalog = SAMPLE

    def trace(self, origins, *words):
        return self.succeed("trace", *(each["transaction"] for each in origins), "--account", origins[0]["account"],
                            *words)

    def shares(self, *origins, asset="gold"):
        return {line["account"]: tuple(line[name] for name in FIELDS)
                for line in parse_lines(self.trace(origins, "--json")) if line["asset"] == asset}

    def carry_out(self, plan):
        return [outcome(result) for result in parse_lines(self.run_command("apply", write(plan)).stdout)]


class Trace(TraceTest):
    def test_an_exploit_is_taken_back_once_and_through_a_freeze(self):
        exploit = self.apply(*(grant(account, gold=100) for account in "abc"), grant("a", gold=5000),
                             gift("a", "b", gold=3000), gift("b", "c", gold=1000), spend("b", gold=500))[3]
        self.assertEqual(self.shares(exploit),
                         {"a": (5000, 3000, 0, 2000), "b": (3000, 1000, 500, 1500), "c": (1000, 0, 0, 1000)})
        self.assertEqual(self.trace([exploit]).splitlines(), [
            "gold: 5000 given, 500 spent, 4500 left; 3 accounts reached",
            "  a: received 5000, passed on 3000, spent 0, left 2000",
            "  └─ 3000 to b: received 3000, passed on 1000, spent 500, left 1500",
            "     └─ 1000 to c: received 1000, passed on 0, spent 0, left 1000"])
        plan = self.trace([exploit], "--plan")
        self.apply(*(keyed("freeze", account, all=True, **SUPPORT) for account in "abc"))
        for each in (plan, self.trace([exploit, exploit], "--plan"), plan):
            self.assertEqual(self.carry_out(each), ["ok"] * 3)
        self.assertEqual([self.held(account) for account in "abc"], [100] * 3)
        self.assertEqual(self.trace([exploit], "--plan"), "")

    def test_an_erasure_leaves_no_room_for_a_second_plan(self):
        _, exploit, _ = self.apply(grant("b", gold=5000), grant("a", gold=1000), gift("a", "b", gold=1000))
        plan = self.trace([exploit], "--plan")
        self.apply(gift("b", "c", gold=1000))
        self.assertEqual(self.carry_out(plan), ["ok"])
        self.succeed("erase", "b", "--yes")
        self.assertEqual(self.trace([exploit], "--plan"), "")

    def test_a_plan_that_came_too_late_is_made_again(self):
        exploit, = self.apply(grant("a", gold=50))
        plan = self.trace([exploit], "--plan")
        self.apply(gift("a", "b", gold=20))
        self.assertEqual(self.carry_out(plan), ["insufficient"])
        self.assertEqual(self.carry_out(self.trace([exploit], "--plan")), ["ok"] * 2)
        self.assertEqual((self.held("a"), self.held("b")), (0, 0))

    def test_plans_never_take_more_than_the_exploit_gave(self):
        *_, exploit, _, bid = self.apply(grant("b", gold=10000), grant("c", potion=1), grant("a", gold=5000),
                                         gift("a", "b", gold=5000), hold("b", {"gold": 1000}))
        plan = self.trace([exploit], "--plan")
        self.apply(gift("b", "c", gold=4000), keyed("capture", "b", of=bid["transaction"], to="d"))
        self.assertEqual(self.carry_out(plan), ["ok", "hold_closed"])
        self.assertEqual(self.shares(exploit),
                         {"a": (5000, 5000, 0, 0), "b": (5000, 1000, 4000, 0), "d": (1000, 0, 0, 1000)})
        self.apply(keyed("transfer", "d", moves=[{"from": "d", "to": "c", "assets": {"gold": 10}},
                                                 {"from": "c", "to": "d", "assets": {"potion": 1}}]))
        self.carry_out(self.trace([exploit], "--plan"))
        self.assertEqual([self.held(account) for account in "abcd"], [0, 6000, 4000, 0])
        self.assertRegex(self.trace([exploit]), r"(?s)5000 spent \(5000 taken by plans\).*10 in a trade to c")

    def exploits_of(self, name):
        """5,000 and then 1,000 too many, beside 20,000 that are honest. Returns the two."""
        return self.apply(grant(name, gold=20000), grant(name, gold=5000), grant(name, gold=1000))[1:]

    def test_overlapping_plans_and_refunds_take_nothing_twice_in_any_order(self):
        for number, order in enumerate(itertools.permutations(range(3))):
            first, second = self.exploits_of(name := f"a{number}")
            takers = [self.trace([first], "--plan"), self.trace([first, second], "--plan"), lines_of([refund(first)])]
            with self.subTest(order):
                self.assertEqual([self.carry_out(takers[each]) for each in order],
                                 [["ok"], ["already_refunded"], ["already_refunded"]])
                self.carry_out(self.trace([first, second], "--plan"))
                self.assertEqual(self.held(name), 20000)
        self.succeed("audit")

    def test_nothing_is_taken_twice_when_each_plan_is_made_after_the_last_has_run(self):
        first, second = self.exploits_of("a")
        self.apply(grant("b", gold=20000), gift("a", "b", gold=5500))
        for origins in ([first], [first, second], [second], [first]):
            self.carry_out(self.trace(origins, "--plan"))
        self.assertEqual(list(map(outcome, self.apply(refund(first), refund(second)))), ["already_refunded"] * 2)
        self.assertEqual(self.held("a") + self.held("b"), 40000)

    def test_plans_that_race_or_run_in_part_take_nothing_twice(self):
        for number in range(4):
            first, second = self.exploits_of(name := f"a{number}")
            friends = [f"{name}-{each}" for each in range(5)]
            self.apply(*(grant(each, gold=20000) for each in friends),
                       *(gift(name, each, gold=900) for each in friends))
            plans = [self.trace([first], "--plan"), self.trace([first, second], "--plan")]
            if number % 2:
                self.carry_out("".join(plans[0].splitlines(keepends=True)[:2]))
                plans.append(self.trace([first, second], "--plan"))
            with ThreadPoolExecutor() as pool:
                list(pool.map(self.carry_out, plans))
            self.carry_out(self.trace([first, second], "--plan"))
            self.assertEqual([self.held(each) for each in [name, *friends]], [20000, *[20000] * 5])
        self.succeed("audit")

    def test_a_refund_after_the_goods_moved_leaves_a_plan_nothing_to_take_again(self):
        first, _ = self.exploits_of("a")
        self.apply(grant("b", gold=20000), gift("a", "b", gold=5000), refund(first))
        self.carry_out(self.trace([first], "--plan"))
        self.assertEqual(self.held("a") + self.held("b"), 41000)

    def test_the_refund_of_a_gift_outdates_the_plan_that_followed_it(self):
        first, _ = self.exploits_of("a")
        passed_on = self.apply(grant("b", gold=20000), gift("a", "b", gold=5000))[1]
        plan = self.trace([first], "--plan")
        self.apply(refund(passed_on, force=True, operator="support", reason="a test"))
        self.assertEqual(self.carry_out(plan), ["already_refunded"])
        self.carry_out(self.trace([first], "--plan"))
        self.assertEqual((self.held("a"), self.held("b")), (21000, 20000))

    def test_an_earlier_refund_of_something_else_outdates_no_plan(self):
        first, _ = self.exploits_of("a")
        self.apply(refund(self.apply(gift("a", "b", gold=5000), grant("b", potion=1))[1]))
        self.carry_out(self.trace([first], "--plan"))
        self.assertEqual(self.held("b"), 0)

    def test_a_sale_in_two_steps_of_a_batch_is_a_trade(self):
        exploit, *_ = self.apply(grant("a", potion=3), grant("b", gold=9), grant("c", gold=9))
        lot, bid = self.apply(hold("a", {"potion": 1}), hold("b", {"gold": 9}))
        self.apply(batch("lot", keyed("capture", "a", of=lot["transaction"], to="b"),
                         keyed("capture", "b", of=bid["transaction"], to="a")),
                   batch("c", gift("c", "a", gold=9), gift("a", "c", potion=1)), batch("d", gift("a", "d", potion=1)))
        self.assertRegex(self.trace([exploit]), r"(?s)1 in a trade to b.*1 in a trade to c.*1 to d")

    def test_a_hold_pays_a_debt_before_the_plan_takes_the_rest(self):
        loan, _, exploit, _ = self.apply(grant("a", gold=30), spend("a", gold=30), grant("a", gold=50),
                                         hold("a", {"gold": 50}))
        self.apply(refund(loan, debt=True))
        self.assertEqual(self.carry_out(self.trace([exploit], "--plan")), ["ok"])
        self.assertEqual((self.shares(exploit), self.held("a")), ({"a": (50, 0, 50, 0)}, 0))

    def test_it_follows_a_batch_its_items_and_holds(self):
        exploit = self.apply(forge("b"), batch("house", grant("a", blade=4), grant("b", gold=90), grant("c", gold=9),
                                               gift("b", "c", gold=10)))[1]
        sold, mailed, held, kept = (item["id"] for item in exploit["steps"][0]["items"])
        mail, *_ = self.apply(keyed("hold", "a", items=[{"id": mailed}]), hand_over("a", "b", sold),
                              keyed("purchase", "b", offer="sell_blade", items=[{"id": sold}]),
                              keyed("hold", "a", items=[{"id": held}]), hold("b", {"gold": 30}))
        self.apply(keyed("capture", "a", of=mail["transaction"], to="c"), keyed("freeze", "c", **SUPPORT))
        self.assertEqual(self.shares(exploit, asset="blade"), {"a": (4, 2, 0, 2), "b": (1, 0, 1, 0), "c": (1, 0, 0, 1)})
        self.assertEqual(self.shares(exploit), {"b": (290, 10, 0, 280), "c": (19, 0, 0, 19)})
        self.assertCountEqual(parse_lines(self.trace([exploit], "--json"))[0]["items"], [held, kept])
        self.assertEqual(set(self.carry_out(self.trace([exploit], "--plan"))), {"ok"})
        reads = self.apply(*(balance(account) | {"only": ["gold", "blade"]} for account in "abc"))
        self.assertEqual([read["balances"] | read["on_hold"] for read in reads], [{}, {"blade": 1}, {}])
        self.succeed("audit")

    def test_refunds_bring_marked_units_back_and_debts_use_them_up(self):
        loan, _ = self.apply(grant("c", gold=30), spend("c", gold=30))
        _, _, exploit, trade, bought, _ = self.apply(
            refund(loan, debt=True), grant("a", gold=1000), grant("a", gold=200), gift("a", "b", gold=100),
            keyed("purchase", "a", offer="potion", quantity=8), gift("b", "c", gold=40))
        self.apply(refund(bought, quantity=3), refund(bought, quantity=3),
                   refund(trade, partial=True, force=True, **SUPPORT))
        self.assertEqual(self.shares(exploit), {"a": (260, 100, 0, 160), "b": (100, 100, 0, 0), "c": (40, 0, 30, 10)})

    def test_what_has_lapsed_is_not_left(self):
        exploit, _ = self.apply_at("2020-01-01T00:00:00Z", grant("a", coupon=5), gift("a", "b", coupon=2))
        self.assertEqual(self.shares(exploit, asset="coupon"), {"a": (5, 2, 3, 0), "b": (2, 0, 2, 0)})

    def test_a_theft_is_followed_from_either_side(self):
        theft = self.apply(grant("victim", gold=90), gift("victim", "thief", gold=70), gift("thief", "b", gold=5))[1]
        for account in ("victim", "thief"):
            self.assertEqual(self.shares(theft | {"account": account}), {"thief": (70, 5, 0, 65), "b": (5, 0, 0, 5)})

    def test_it_reads_no_account_that_it_does_not_reach(self):
        exploit, *_, spent = self.apply(grant("a", gold=5), grant("a", gold=9), gift("a", "b", gold=5),
                                        gift("a", "honest", gold=1), spend("a", gold=1))
        self.sql("UPDATE transactions SET request = 'damaged' WHERE account = 'honest'")
        self.assertEqual(list(self.shares(exploit)), ["a", "b"])
        for origin, words in [(spent, "gave nothing"), (exploit | {"account": "b"}, '"b" has no transaction')]:
            finished = self.run_command("trace", origin["transaction"], "--account", origin["account"])
            self.assertEqual(finished.returncode, 1)
            self.assertIn(words, finished.stderr)

    def test_a_long_chain_goes_on_at_the_margin(self):
        exploit, *_ = self.apply(grant("0", gold=1), *(gift(str(n), str(n + 1), gold=1) for n in range(40)))
        tree = self.trace([exploit])
        self.assertEqual((tree.count("received"), tree.count(", continued:")), (41, 3))

    def test_circles_of_trades_agree_with_a_model_whatever_the_clocks_say(self):
        for seed in range(3):
            dice, model = random.Random(seed), MarkedGold()
            players = [f"{seed}-{number}" for number in range(8)]
            engines = [self.engine("--now", f"202{year}-01-01T00:00:00Z", metrics=False) for year in (1, 2)]
            self.apply(*(grant(player, gold=300) for player in players))
            origins, earlier, seen = [], [], set()
            for turn in range(200):
                if turn % 70 == 20:
                    origins.append(engines[0].ask(grant(players[0], gold=400)))
                    model.give(players[0], 400)
                request = self.any_request(dice, players, earlier)
                if (result := dice.choice(engines).ask(request))["status"] == "ok":
                    model.play(request, result)
                    seen.add(request["op"])
                    earlier += [result] if request["op"] in ("spend", "hold") else []
            self.assertEqual(seen, {"transfer", "batch", "spend", "hold", "refund", "release", "capture"})
            self.assertEqual(self.shares(*origins), model.shares())

    @staticmethod
    def any_request(dice, players, earlier):
        one, two, three = dice.sample(players, 3)
        gold = dice.randint(1, 150)
        if earlier and dice.random() < 0.15:
            first = earlier.pop(dice.randrange(len(earlier)))
            if first["op"] == "spend":
                return refund(first)
            part = {"assets": {"gold": dice.randint(1, -first["changes"]["gold"])}}
            op, fields = dice.choice([("release", {}), ("capture", part | {"spend": True}),
                                      ("capture", part | {"to": one})])
            return keyed(op, first["account"], of=first["transaction"], **fields)
        ring = [{"from": a, "to": b, "assets": {"gold": dice.randint(1, 99)}}
                for a, b in [(one, two), (two, three), (three, one), (one, three)]]
        return dice.choice([gift(one, two, gold=gold), keyed("transfer", two, moves=ring),
                            spend(one, gold=gold // 5 + 1), hold(one, {"gold": gold}),
                            batch(three, gift(one, two, gold=gold), gift(two, three, gold=9))])


SHOP = SAMPLE.read_text() + """
[offers.forge]
price = { gold = 100 }
grants = { blade = 1 }
profitable = true

[offers.rare_potion]
price = { gold = 10, gems = 50 }
grants = { potion = 1 }

[offers.gem_potion]
price = { gems = 10 }
grants = { potion = 1 }
"""


class Goods(TraceTest):
    """A potion costs 25 gold."""

    catalog = write(SHOP)

    def buy(self, account, offer, quantity):
        return purchase(account, offer) | {"quantity": quantity}

    def worth(self, *accounts):
        return sum(self.held(each) + 25 * self.held(each, "potion") for each in accounts)

    def take_back(self, exploit):
        self.assertLessEqual(set(self.carry_out(self.trace([exploit], "--plan"))), {"ok"})

    def test_a_plan_takes_what_was_bought_from_whoever_has_it(self):
        exploit, *_ = self.apply(grant("a", gold=1010), grant("a", gold=5000), grant("b", potion=3),
                                 self.buy("a", "potion", 50), gift("a", "b", potion=30), spend("b", potion=4))
        self.assertEqual(self.trace([exploit]).splitlines(), [
            "gold: 1010 given, 1010 spent, 0 left; 1 account reached",
            "  a: received 1010, passed on 0, spent 1010, left 0",
            "potion: 40 bought, 4 spent, 36 left; 2 accounts reached",
            "  a: received 40, passed on 30, spent 0, left 10",
            "  └─ 30 to b: received 30, passed on 0, spent 4, left 26"])
        self.assertEqual([each.get("bought") for each in parse_lines(self.trace([exploit], "--json"))],
                         [None, 40, None])
        for _ in range(2):
            self.take_back(exploit)
            self.assertEqual([self.held("a"), self.held("a", "potion"), self.held("b", "potion")], [4760, 10, 3])
        self.succeed("audit")

    def test_a_cause_and_a_period_stand_for_the_ids_of_a_loop(self):
        def wins(name, count):
            return [{"op": "reward", "account": "a", "reward": "match_win", "source": f"{name}{each}"}
                    for each in range(count)]
        self.apply_at("2026-03-02T02:59:59Z", *wins("before", 100))
        self.apply_at("2026-03-02T03:00:00Z", *wins("loop", 2400), batch("a", *wins("step", 2)), grant("a", gold=7),
                      self.buy("a", "potion", 4), gift("a", "b", gold=900))
        self.apply_at("2026-03-02T04:00:00Z", *wins("after", 1))
        words = ["trace", "--account", "a", "--cause", "reward:match_win", "--since", "2026-03-02T03:00:00Z"]
        self.assertIn("traced 2403 transactions", self.run_command(*words).stderr)
        self.assertEqual(set(self.carry_out(self.succeed(*words, "--until", "2026-03-02T04:00:00Z", "--plan"))), {"ok"})
        self.assertEqual(self.worth("a", "b"), 101 * 500 + 7)
        self.assertIn("got nothing from", self.run_command(*words, "--until", "2026-03-02T03:00:00Z").stderr)
        self.assertEqual([self.run_command(*words[:count]).returncode for count in (3, 5)], [2, 2])

    def test_it_goes_on_through_items_that_are_sold_again(self):
        exploit, _, forged = self.apply(grant("a", gold=250), grant("a", gold=50), self.buy("a", "forge", 3))
        sold, _, honest = sorted(item["id"] for item in forged["items"])
        self.apply(hand_over("a", "b", sold), keyed("purchase", "b", offer="sell_blade", items=[{"id": sold}]),
                   self.buy("b", "potion", 2))
        self.take_back(exploit)
        self.assertEqual((self.worth("a", "b"), self.held("a", "blade")), (0, 1))
        self.assertEqual([each["id"] for each in self.apply({"op": "items", "account": "a"})[0]["items"]], [honest])
        self.succeed("audit")

    def test_a_pools_members_are_one_price(self):
        exploit, *_ = self.apply(grant("a", gems_free=20), grant("a", gems_paid=80), self.buy("a", "gem_potion", 10))
        self.assertEqual(self.shares(exploit, asset="potion"), {"a": (2, 0, 0, 2)})

    def test_it_says_who_also_paid_their_own_and_a_refund_gives_that_back(self):
        exploit, _, bought = self.apply(grant("a", gold=10), grant("a", gems_free=50), purchase("a", "rare_potion"))
        self.assertIn("left 1; also paid its own gems", self.trace([exploit]))
        self.assertEqual(parse_lines(self.trace([exploit], "--json"))[1]["also_paid"], ["gems"])
        self.apply(refund(bought))
        self.take_back(exploit)
        self.assertEqual([self.held("a", each) for each in ("gold", "gems_free", "potion")], [0, 50, 0])

    def test_two_exploits_are_each_taken_back_though_either_may_have_bought_the_item(self):
        *exploits, _ = self.apply(grant("a", gold=100), grant("a", gold=100), purchase("a", "forge"))
        for exploit, left in zip(exploits, (100, 0)):
            self.take_back(exploit)
            self.assertEqual((self.held("a"), self.held("a", "blade")), (left, 0))

    def test_plans_and_refunds_take_the_exploits_worth_once_in_any_order(self):
        for number, order in enumerate(itertools.permutations(range(3))):
            for gives_away in (False, True):
                one, other = f"a{number}{gives_away}", f"b{number}{gives_away}"
                _, exploit, bought, *_ = self.apply(grant(one, gold=5000, potion=100), grant(one, gold=500),
                                                    self.buy(one, "potion", 20),
                                                    *[gift(one, other, potion=20)] * gives_away)
                takers = [self.trace([exploit], "--plan"), lines_of([refund(exploit)]), lines_of([refund(bought)])]
                with self.subTest((order, gives_away)):
                    for each in order:
                        self.carry_out(takers[each])
                        self.assertGreaterEqual(self.worth(one, other), 7500)
                    self.take_back(exploit)
                    self.assertEqual(self.worth(one, other), 7500)

    def test_an_item_and_a_refund_of_the_gold_that_bought_it_are_not_both_taken(self):
        for name, order in [("a", 1), ("b", -1)]:
            _, exploit, _ = self.apply(grant(name, gold=1000), grant(name, gold=100), purchase(name, "forge"))
            takers = [self.trace([exploit], "--plan"), lines_of([refund(exploit)])]
            self.assertEqual(list(map(self.carry_out, takers[::order])), [["ok"], ["already_refunded"]])
            self.take_back(exploit)
            self.assertEqual(self.held(name) + 100 * self.held(name, "blade"), 1000)
