"""Three months of a game's sales, spends, trades, refunds and stores' notices, closed against the model to the cent.

BURSAR_SEED seeds the requests, and BURSAR_REQUESTS sets how many each of the nine days has.
"""

import collections
import datetime
import os
import random

import money
from harness import balance, gift, grant, hold, keyed, outcome, parse_lines, spend, write
from money import SUPPORT, MoneyTest, claim, refund
from money_model import Books, Receipt, Refused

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
        # Each is a source and its receipt, and for a notice its time and its total.
        self.billed, self.notices = [], []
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

    def play_refund_of_sale(self, *_):
        (sale, gain), (how, terms), packs = self.recent(self.receipts), self.terms(), self.dice.choice([None, 1])
        self.play(refund(sale, **terms, **({"quantity": packs} if packs else {})),
                  lambda: self.books.charge_back(sale["account"], gain, packs, how))

    def any_billed(self, name):
        if not self.billed or self.dice.random() < 0.15:
            terms = self.dice.choice([1, 1, 3]), self.dice.randint(2, 4999), self.dice.choice(LINES)
            self.billed.append((f"billed-{len(self.billed)}", Receipt(name, *terms)))
        return self.dice.choice(self.billed[-6:])

    def play_billed_sale(self, name, _):
        source, receipt = self.any_billed(name)
        payment = dict(zip(("currency", "store"), receipt.line), amount=receipt.price)
        self.seen["claim after a notice"] += not receipt.lot and 0 < receipt.share_of(receipt.price) < receipt.price
        self.play(claim(receipt.owner, source, payment, receipt.packs), lambda: self.books.claim(source, receipt))

    def play_notice(self, name, _):
        """It may be a repeat, or overtaken."""
        source, receipt = self.any_billed(name)
        total = self.dice.choice([{}, {"money": 0}, {"money": self.dice.randint(1, receipt.price)},
                                  {"money": self.dice.randint(1, receipt.price)}, {"quantity": 1}])
        self.notices.append((source, receipt, len(self.notices) + self.dice.randint(0, 12), total))
        source, receipt, at, total = self.recent(self.notices) if self.dice.random() < 0.25 else self.notices[-1]
        time = datetime.datetime.fromtimestamp(1_800_000_000 + at, datetime.UTC).isoformat()
        result, _ = self.play({"op": "chargeback", "source": source, "at": time} | total,
                              lambda: self.books.notice(source, receipt, at, total))
        self.seen["repeated notice"] += result["replayed"]
        self.seen["reversal"] += result["changes"].get("gems_paid", 0) > 0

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
            plays += [self.play_present, self.play_hold] + [self.play_billed_sale] * 2 + [self.play_notice] * 3
            for made, play in [(self.receipts, self.play_refund_of_sale), (self.receipts, self.play_refund_of_sale),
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
        charged_back = collections.Counter()
        for line in listed:
            if line["source"].startswith("billed-"):
                charged_back[month, line["source"]] += line["payment"]["amount"]
        self.assertEqual(charged_back, collections.Counter(
            {name: money for name, money in self.books.charged_back.items() if name[0] == month}))
        self.assertEqual({line["transaction"] for line in listed if not line["source"].startswith("billed-")},
                         set(self.refunds[month]))

    def test_each_closes_to_the_cent_and_stays_so(self):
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
                              ("capture", "ok"), ("reward", "charged_back"), "claim after a notice", "repeated notice",
                              "reversal"}, (+self.seen).keys())
