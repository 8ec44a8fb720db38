"""Three months of a game's sales, spends, trades and chargebacks, closed against the model to the yen.

BURSAR_SEED seeds the requests, and BURSAR_REQUESTS sets how many each of the nine days has.
"""

import collections
import os
import random

import money
from harness import balance, gift, grant, hold, keyed, outcome, parse_lines, spend, write
from money import SUPPORT, MoneyTest, claim, refund
from money_model import Books, Refused

SEED = int(os.environ.get("BURSAR_SEED", 1))
REQUESTS = int(os.environ.get("BURSAR_REQUESTS", 250))
STARTS = {month: f"2027-0{month}-01T00:00:00+09:00" for month in (2, 3, 4, 5)}
LAST_DAYS = {2: 28, 3: 31, 4: 30}
LINES = [("JPY", "apple"), ("JPY", "google"), ("USD", "steam")]


class Month(MoneyTest):
    """Each `play_` method sends one request, with the same change to the model."""

    maxDiff = None
    catalog = write(money.PAID_CATALOG + "[offers.ride]\nprice = { gems = 13 }\ngrants = { potion = 1 }\n")

    def setUp(self):
        super().setUp()
        self.dice, self.books, self.seen = random.Random(SEED), Books(), collections.Counter()
        # Each has a result, and what the model needs to undo or end it.
        self.receipts, self.spends, self.trades, self.holds = [], [], [], []
        self.refunds = collections.defaultdict(list)

    def play(self, request, in_the_model):
        """Returns the result and what the model returned, or None if both refused."""
        result = self.process.ask(request)
        try:
            returned, due = in_the_model(), "ok"
        except Refused as refusal:
            returned, due = None, refusal.args[0]
        self.assertEqual(outcome(result), due, (request, result))
        self.seen.update([(request["op"], due), *(name for name in ("repaid", "shortfall") if result.get(name))])
        if due != "ok":
            return None
        if request["op"] == "refund":
            self.refunds[self.books.month].append(result["transaction"])
        return result, returned

    def recent(self, made):
        return self.dice.choice(made[-15:])

    def terms(self):
        how = self.dice.choice(["plain", "partial", "debt", "debt"])
        return how, {} if how == "plain" else {how: True}

    def play_sale(self, name, _):
        packs, price, line = self.dice.choice([1, 1, 3]), self.dice.randint(0, 4999), self.dice.choice(LINES)
        payment = dict(zip(("currency", "store"), line), amount=price)
        request = claim(name, f"receipt-{len(self.receipts)}", payment, packs)
        self.receipts.append(self.play(request, lambda: self.books.buy(name, packs, 100, price, line)))

    def play_present(self, name, _):
        paid, free = self.dice.randint(1, 9), self.dice.randint(1, 30)
        self.books.players[name].free_gems += free
        self.play(grant(name, gems_paid=paid, gems_free=free), lambda: self.books.buy(name, 1, paid))

    def play_spend(self, name, _):
        rides = self.dice.randint(1, 14)
        request = self.dice.choice([spend(name, gems=13 * rides),
                                    keyed("purchase", name, offer="ride", quantity=rides)])
        self.spends += filter(None, [self.play(request, lambda: self.books.spend(name, 13 * rides))])

    def play_trade(self, name, other):
        gems = self.dice.randint(1, 150)
        if made := self.play(gift(name, other, gems_paid=gems), lambda: self.books.trade(name, other, gems)):
            self.trades.append((*made, other))

    def play_hold(self, name, _):
        gems = self.dice.randint(2, 90)
        if made := self.play(hold(name, {"gems_paid": gems}), lambda: self.books.hold(name, gems)):
            self.holds.append((*made, gems))

    def play_end_of_hold(self, _, other):
        held, parts, gems = ending = self.recent(self.holds)
        name, of = held["account"], held["transaction"]
        captured = self.dice.choice([0, gems, gems // 2])
        receiver = other if captured and other != name and self.dice.random() < 0.7 else None
        request = keyed("capture", name, of=of, assets={"gems_paid": captured}, to=receiver, spend=receiver is None)
        if made := self.play(request if captured else keyed("release", name, of=of),
                             lambda: self.books.end_hold(name, parts, captured, receiver)):
            self.holds.remove(ending)
            self.trades += [(*made, receiver)] if receiver else []

    def play_chargeback(self, *_):
        (sale, gain), (how, terms), packs = self.recent(self.receipts), self.terms(), self.dice.choice([None, 1])
        self.play(refund(sale, **terms, **({"quantity": packs} if packs else {})),
                  lambda: self.books.charge_back(sale["account"], gain, packs, how))

    def play_refund_of_spend(self, *_):
        spent, taken = self.spends.pop(self.dice.randrange(len(self.spends)))
        self.play(refund(spent), lambda: self.books.undo_spend(spent["account"], *taken))

    def play_refund_of_trade(self, *_):
        (traded, gain, receiver), (how, terms) = self.recent(self.trades), self.terms()
        self.play(refund(traded, force=True, **terms, **SUPPORT),
                  lambda: self.books.undo_trade(traded["account"], receiver, gain, how))

    def play_a_day(self, now):
        self.process = self.engine("--now", now, settings=f"max_resident_accounts = {self.dice.choice([2, 100])}")
        for _ in range(REQUESTS):
            plays = [self.play_sale] * 4 + [self.play_spend] * 7 + [self.play_trade] * 3
            plays += [self.play_present, self.play_hold]
            for made, play in [(self.receipts, self.play_chargeback), (self.receipts, self.play_chargeback),
                               (self.holds, self.play_end_of_hold), (self.spends, self.play_refund_of_spend),
                               (self.trades, self.play_refund_of_trade)]:
                plays += [play] if made else []
            self.dice.choice(plays)(*self.dice.sample([f"player-{number}" for number in range(12)], 2))
        for name, player in self.books.players.items():
            read = self.process.ask(balance(name))
            self.assertEqual((read["balances"].get("gems_paid", 0), read["debts"].get("gems_paid", 0)),
                             (player.gems(), player.debt), name)
        self.process.end()

    def assert_that_it_closes(self, month):
        period = ["--from", STARTS[month], "--to", STARTS[month + 1]]
        self.assertEqual(money.paid_report(self, *period), self.books.report(range(2, month + 1)))
        listed = parse_lines(self.succeed("report", "refunds", "--json", *period))
        self.assertEqual({line["transaction"] for line in listed}, set(self.refunds[month]))

    def test_each_closes_to_the_yen_and_stays_so(self):
        for month, last_day in LAST_DAYS.items():
            self.books.month = month
            for day in ("01T00:00:00", "15T12:00:00", f"{last_day}T23:59:59.999"):
                self.play_a_day(f"2027-0{month}-{day}+09:00")
            self.assert_that_it_closes(month)
            money.assert_that_the_lots_have_the_closing(self)
        for month in LAST_DAYS:
            self.assert_that_it_closes(month)
        self.succeed("audit")
        self.assertLessEqual({"repaid", "shortfall", ("refund", "insufficient"), ("refund", "already_refunded"),
                              ("capture", "ok")}, self.seen.keys())
