"""Callers that send every op at random, resend what they like, and keep what they were told."""

import collections
import contextlib
import random
import threading

import billing_checker
import checker
import goods_checker
import season_checker
import time_checker
from harness import batch, check, forge, gift, grant, hand_over, hold, keyed, purchase, spend

STOCK = 150
# Their names are long, so that twelve of them fill an account's row.
TRINKETS = [f"trinket_{number:056}" for number in range(16)]
CATALOG = f"""
assets.gold.tradable = true
assets.sword = {{ tradable = true, max = 3 }}
assets.free.ceiling = {{ account = 10, per = "3s" }}
assets.bullet = {{}}
assets.paid = {{ paid = true, tradable = true }}
pools.gems = ["free", "paid"]
offers.sword = {{ price = {{ gold = 30 }}, grants = {{ sword = 1 }} }}
offers.deal = {{ price = {{ gems = 7 }}, grants = {{ gold = 9 }}, limit = {{ count = 20, per = "ever" }} }}
offers.rare = {{ price = {{ gold = 5 }}, grants = {{ paid = 3 }}, stock = {STOCK} }}
rewards.win.grants = {{ gold = 25 }}
rewards.welcome = {{ grants = {{ free = 10 }}, every = "ever" }}
rewards.pack = {{ grants = {{ paid = 20 }}, exclusive = true }}
rewards.billed = {{ grants = {{ paid = 20 }}, exclusive = true }}
assets.blade = {{ unique = true, tradable = true }}
offers.sell = {{ price = {{ blade = 1 }}, grants = {{ gold = 9 }} }}
assets.stamina.regen = {{ every = "1s", amount = 1, up_to = 6, plus = "tank" }}
assets.coupon = {{ lasts = "2s", tradable = true }}
tables.chest.entries.coins = {{ weight = 9, grants = {{ gold = [1, 4] }} }}
assets.relic = {{ max = 3, overflow = "discard" }}
tables.chest.entries.relic = {{ weight = 1, grants = {{ relic = 1 }} }}
tables.chest.entries.jackpot = {{ weight = 1, grants = {{ gold = 20 }} }}
tables.chest.pity = [{{ entry = "relic", hard = 5, also = ["jackpot"] }}]
offers.relic = {{ price = {{ token = 1 }}, grants = {{ relic = 2 }}, overflow = true }}
offers.chest = {{ price = {{ stamina = 2 }}, draws = {{ chest = 10 }} }}
offers.flash = {{ price = {{ gold = 1 }}, grants = {{ free = 1 }}, stock = {{ count = 2, per = "1s" }} }}
assets.tank = {{}}
assets.token.initial = {season_checker.INITIAL}
assets.steed = {{ unique = true, tradable = true, lasts = "2s" }}
assets.elixir = {{ tradable = true, stack = 5 }}
assets.pouch = {{}}
bags.satchel = {{ assets = ["elixir", "steed"], slots = 4, plus = "pouch" }}
tables.box.entries.steed = {{ count = 1, grants = {{ steed = 1 }} }}
tables.box.entries.elixirs = {{ count = 2, grants = {{ elixir = 2 }} }}
offers.box = {{ price = {{ token = 1 }}, draws = {{ box = 1 }} }}
offers.refill = {{ price = {{ token = 1 }}, refills = ["box"] }}
""" + "".join(f"assets.{name} = {{}}\n" for name in TRINKETS)
SPENT_GRANT = [{"paid": 50}, {"paid": -50}]
READS = ("balance", "history", "shop", "items", "holds")


def shot(duel, own, other):
    """It only reads the other's account, so nothing but the comparison of that row keeps both shots from landing."""
    return batch(f"{duel}:{own}", check(f"{duel}:{other}", bullet=1), spend(f"{duel}:{own}", bullet=1))


class Players:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lock = threading.Lock()
        self.history = []
        # (request, the newest version that any caller had been told of when it was sent, result)
        self.reads = []
        # Like `history`, for the receipts that stores charge back.
        self.billing = []
        self.versions = collections.Counter()
        self.recent = collections.deque(maxlen=100)
        self.unsettled = collections.deque(maxlen=100)
        self.transactions = collections.deque(maxlen=30)
        self.batches = collections.deque(maxlen=5)
        # (account, id), and (account, transaction, to). They are soon out of date, so that callers race for them.
        self.items = collections.deque(maxlen=20)
        self.holds = collections.deque(maxlen=20)
        # (account, transaction)
        self.receipts = collections.deque(maxlen=5)
        self.spent_grants = collections.deque(maxlen=10)
        self.trades = collections.deque(maxlen=10)
        # (account, asset)
        self.debtors = collections.deque(maxlen=10)
        # Those whose first shot hasn't been sent, and (duel, the first shot's thread).
        self.duels = collections.deque(maxlen=10)
        self.half_fought = collections.deque(maxlen=10)
        self.stopping = threading.Event()

    def _account(self):
        """A few that every process fights over, and many that share its commits."""
        if self.random.random() < 0.1:
            return self._guest()
        return f"player-{self.random.randrange(self.random.choice([4, 200]))}"

    def _guest(self):
        """Each plays for a short while, in which it may be merged."""
        return f"guest-{len(self.history) // 150 + self.random.randrange(2)}"

    def _new_merge(self):
        """Two guests are often merged into each other at once."""
        guest, into = self._guest(), self.random.choice([self._guest, self._account])()
        return keyed("merge", guest, into=into if into != guest else "player-0")

    def _new_request(self):
        dice = self.random
        if dice.random() < 0.04:
            return self._next_step_of_a_debt()
        if dice.random() < 0.03:
            return billing_checker.next_request(dice, f"billed-{len(self.history) // 300}")
        if dice.random() < 0.03:
            duel = f"duel-{dice.getrandbits(48)}"
            return batch(duel, grant(f"{duel}:a", bullet=1), grant(f"{duel}:b", bullet=1))
        if dice.random() < 0.01:
            return self._new_merge()
        if dice.random() < 0.02:
            return grant(self._account(), **dict.fromkeys(dice.sample(TRINKETS, dice.choice([6, 12])), 1))
        if dice.random() < 0.04:
            return purchase(self._account(), dice.choice(["box"] * 6 + ["refill"]))
        if dice.random() > 0.2:
            draws = dice.random() < 0.05
            return purchase(self._account(), "chest") if draws else self._new_write()
        if self.batches and dice.random() < 0.15:
            whole = self.batches.pop()
            return keyed("refund", whole["account"], of=whole["transaction"], partial=dice.random() < 0.5)
        steps = [self._new_write() for _ in range(dice.randint(1, 4))]
        steps = [step for step in steps if step["op"] != "refund"] or [grant("bank", gold=50)]
        steps += [purchase(self._account(), "chest")] if dice.random() < 0.2 else []
        checks = [check(self._account(), gold=1)] if dice.random() < 0.3 else []
        return batch(dice.choice([steps[0]["account"], "shard"]), *checks, *steps)

    def _next_step_of_a_debt(self):
        """Gems are bought and spent, charged back, and bought again. Chance alone seldom gets that far."""
        if self.debtors:
            debtor, asset = self.debtors.pop()
            return grant(debtor, **{asset: self.random.randint(1, 30)})
        if self.spent_grants:
            owner, transaction = self.spent_grants.pop()
            return keyed("refund", owner, of=transaction, debt=True)
        account = self._account()
        return batch(account, grant(account, paid=50), spend(account, paid=50))

    def _new_write_of_goods(self, account, other):
        dice = self.random
        owner, item = dice.choice(self.items or [(account, "none")])
        maker, opened, to = dice.choice(self.holds or [(account, "none", None)])
        last_maker, last_opened, _ = self.holds[-1] if self.holds else (maker, opened, to)
        named = [{"id": item} | dice.choice([{}, {"revision": 1}])]
        terms = dice.choice([{}, {"lasts": "1s"}, {"lasts": "1s"}]) | dice.choice([{}, {"to": "bank"}])
        return dice.choice([
            forge(account, "+1"), grant(account, blade=2),
            keyed("edit", owner, item=item, data=f"+{dice.randint(2, 9)}"),
            hand_over(owner, other, item), hand_over(owner, "bank" if owner != "bank" else other, item),
            dice.choice([keyed("spend", owner, items=named), keyed("purchase", owner, offer="sell", items=named)]),
            hold(account, {"gold": dice.randint(2, 9)}, **terms), hold(owner, {}, items=named, **terms),
            keyed("capture", maker, of=opened, to=to or other),
            keyed("capture", maker, of=opened, to=to, assets={"gold": 1}, spend=not to),
            keyed("release", maker, of=opened), keyed("release", last_maker, of=last_opened),
        ])

    def _new_write_of_money(self, account, other):
        dice = self.random
        payment = {"currency": "JPY", "amount": dice.randint(0, 999), "store": dice.choice(["apple", "google"])}
        owner, transaction = dice.choice(self.receipts or [(account, "none")])
        terms = dice.choice([{}, {"debt": True}]) | dice.choice([{}, {"quantity": 1}, {"restore": True}])
        trader, trade = dice.choice(self.trades or [(account, "none")])
        return dice.choice([
            {"op": "reward", "account": account, "reward": "pack", "source": f"cart-{len(self.history) // 50}",
             "quantity": 3, "payment": payment},
            keyed("grant", account, assets={"paid": dice.randint(1, 30)}, payment=payment),
            spend(dice.choice([account, owner]), paid=dice.randint(1, 40)),
            gift(account, other if other != account else "bank", paid=dice.randint(1, 20)),
            hold(account, {"paid": dice.randint(2, 9)}, lasts="1s"),
            keyed("refund", owner, of=transaction, **terms),
            keyed("refund", trader, of=trade, force=True, operator="support", reason="a test",
                  **{dice.choice(["debt", "partial"]): True}),
        ])

    def _new_write_of_a_season(self, account, other):
        dice = self.random
        rental = {"asset": dice.choice(["steed", "blade"]), "lasts": dice.choice(["1s", "3s"])}
        return dice.choice([
            grant(account, steed=1), keyed("grant", account, new_items=[rental]),
            grant(account, elixir=dice.randint(1, 12)), spend(account, elixir=dice.randint(1, 9)),
            gift(account, other if other != account else "bank", elixir=dice.randint(1, 6)),
            hold(account, {"elixir": 4}, lasts="1s"), dice.choice([grant, spend])(account, pouch=1),
            dice.choice([grant, spend])(account, tank=1), grant(account, token=9), purchase(account, "relic"),
        ])

    def _new_write(self):
        dice, account, other = self.random, self._account(), self._account()
        if dice.random() < 0.15:
            return self._new_write_of_money(account, other)
        if dice.random() < 0.12:
            return self._new_write_of_a_season(account, other)
        if dice.random() < 0.35:
            return self._new_write_of_goods(account, other)
        if dice.random() < 0.2:
            return dice.choice([grant(account, coupon=3), spend(account, coupon=2), spend(account, stamina=3),
                                gift(account, other if other != account else "bank", coupon=2),
                                purchase(account, "flash"),
                                keyed("reset", account, counter="chest.relic", operator="support", reason="a test")])
        claim = {"op": "reward", "account": account}
        support = {"operator": "support", "reason": "a test"}
        owner, transaction = dice.choice(self.transactions or [(account, "none")])
        return dice.choice([
            grant(account, gold=dice.randint(1, 60)),
            grant(account, gold=dice.randint(1, 60), free=3),
            spend(account, **{dice.choice(["gold", "gems", "sword"]): dice.randint(1, 3)}),
            purchase(account, dice.choice(["sword", "deal", "rare"])),
            purchase(account, "sword"),
            claim | {"reward": dice.choice(["win", "pack"]), "source": f"source-{len(self.history) // 50}"},
            claim | {"reward": "welcome"},
            keyed("refund", owner, of=transaction, partial=dice.random() < 0.5),
            keyed("adjust", account, changes={"gold": dice.choice([-9, 9])}, **support),
            keyed("freeze" if dice.random() < 0.1 else "unfreeze", account, **support),
            gift(account, other if other != account else "bank", gold=dice.randint(1, 20)),
            gift(*dice.sample([account, "bank"], 2), gold=dice.randint(1, 5)),
            gift(account, "bank", gold=1),
        ])

    def _new_read(self):
        account = self._account()
        return {"account": account} | self.random.choice([
            {"op": "balance"}, {"op": "shop"},
            {"op": "history", "limit": 5, "include_refused": self.random.random() < 0.5},
            {"op": "items", "limit": 500}, {"op": "holds"}])

    def _next_request(self):
        with self.lock:
            if self.half_fought and self.half_fought[-1][1] != threading.get_ident():
                return shot(self.half_fought.pop()[0], "b", "a")
            if self.duels:
                self.half_fought.append((self.duels.pop(), threading.get_ident()))
                return shot(self.half_fought[-1][0], "a", "b")
            if self.random.random() < 0.15:
                return self._new_read()
            if self.unsettled and self.random.random() < 0.3:
                return self.unsettled.pop()
            if self.recent and self.random.random() < 0.15:
                return self.random.choice(self.recent)
            if self.history and self.random.random() < 0.05:
                return self.random.choice(self.history)[0]
            self.recent.append(self._new_request())
            return self.recent[-1]

    def _note(self, request, known_version, result):
        with self.lock:
            if request.get("source", "").startswith("billed-"):
                self.billing.append((request, result))
                return
            if result and result["status"] == "ok":
                self.versions[request["account"]] = max(self.versions[request["account"]], result.get("version", 0))
            if request["op"] in READS:
                self.reads.append((request, known_version, result))
                return
            self.history.append((request, result))
            if result is None or result["status"] in ("unknown", "unavailable"):
                self.unsettled.append(request)
            elif request["account"].startswith("duel-"):
                self.duels += [request["account"]] if ":" not in request["account"] and not result["replayed"] else []
            elif result["status"] == "ok" and not result.get("archived"):
                self.transactions += [(each["account"], each["transaction"])
                                      for each in [result, *result.get("steps", [])[-1:]]]
                if request["op"] == "batch":
                    self.batches.append(result)
                    if [step["changes"] for step in result["steps"] if "changes" in step] == SPENT_GRANT:
                        self.spent_grants.append((result["steps"][0]["account"], result["steps"][0]["transaction"]))
                for asked, told in zip(request.get("steps", [request]), result.get("steps", [result])):
                    self._note_goods(asked, told)

    def _note_goods(self, request, result):
        receiver = request["moves"][0]["to"] if request["op"] == "transfer" else request.get("to", request.get("into"))
        self.items += [(receiver or result["account"], item["id"]) for item in result.get("items", [])
                       if request["op"] not in ("hold", "spend", "purchase")]
        if request.get("reward") == "pack":
            self.receipts.append((result["account"], result["transaction"]))
        if request.get("debt"):
            short = result.get("shortfall_by_account", {result["account"]: result.get("shortfall", {})})
            self.debtors += [(account, asset) for account, missing in short.items() for asset in missing]
        if request["op"] == "merge":
            for known in (self.transactions, self.receipts, self.trades):
                known += [(receiver, each) for owner, each in known if owner == request["account"]]
        if request["op"] in ("transfer", "capture"):
            self.trades.append((result["account"], result["transaction"]))
        if request["op"] == "hold":
            self.holds.append((result["account"], result["transaction"], receiver))

    def play(self, process, in_flight=24):
        """Until the process dies, or `stopping` is set."""
        sent = collections.deque()
        while sent or not self.stopping.is_set():
            while len(sent) < in_flight and not self.stopping.is_set():
                request = self._next_request()
                sent.append((request, self.versions[request.get("account")]))
                with contextlib.suppress(BrokenPipeError):
                    process.send(request)
            if not sent or (result := process.next()) is None:
                break
            self._note(*sent.popleft(), result)
        for each in sent:
            self._note(*each, None)

    def statuses(self):
        return collections.Counter(result["status"] if result else "unheard" for _, result in self.history)

    def faults(self, session, events, archived=()):
        books, goods = checker.Books(session, archived), goods_checker.Goods(events)
        return [*checker.check_answers(books, self.history, events), *checker.check_ledger(books, events),
                *checker.check_batches(books, self.history), *checker.check_duels(books),
                *checker.check_reads(books, self.reads, goods),
                *goods.faults, *goods.check_tables(session, archived), *goods.check_answers(self.history),
                *goods.check_reads(self.reads), *time_checker.check_events(events),
                *season_checker.check_events(events), *season_checker.check_reads(self.reads),
                *checker.check_stocks(books, {"rare": STOCK}), *checker.check_refunds(events, "pack"),
                *checker.check_events(books, events), *billing_checker.check(books, self.billing)]
