"""A game's books of one paid asset, by the rules in docs/guides/money.md and receipts.md.

It shares no code with the engine.
"""

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

FREE = ("", "")


class Refused(Exception):
    pass


@dataclass
class Lot:
    # Lots are numbered as they come to an account. A part keeps the number.
    number: int
    units: int
    money: int
    line: tuple

    def cut(self, units):
        part = replace(self, units=units, money=self.money * units // self.units)
        self.units, self.money = self.units - units, self.money - part.money
        return part


def cut_from(lots, units):
    """From the first ones, as far as they go."""
    parts = []
    for lot in lots:
        if wanted := min(units - units_in(parts), lot.units):
            parts.append(lot.cut(wanted))
    return parts


def units_in(lots):
    return sum(lot.units for lot in lots)


@dataclass
class Player:
    lots: dict = field(default_factory=dict)
    free_gems: int = 0
    debt: int = 0
    repayments: list = field(default_factory=list)

    def oldest_first(self):
        return [self.lots[number] for number in sorted(self.lots)]

    def gems(self):
        return units_in(self.lots.values())


@dataclass
class Gain:
    """Packs from a store, or one side of a trade."""
    packs: int
    each: int
    # The number of each lot that it made, and for a trade that of the lot which it came from.
    lots: dict
    repaid: int


@dataclass
class Receipt:
    """One that a store charges back. Its `lot` is as it was bought, and None until it is claimed."""
    owner: str
    packs: int
    price: int
    line: tuple
    lot: Lot = None
    at: int = -1
    total: dict = field(default_factory=lambda: {"money": 0})
    taken: list = field(default_factory=list)
    owed: int = 0
    money: int = 0
    # What has left its lot with no units.
    money_alone: int = 0

    def share_of(self, whole):
        if "money" in self.total:
            return whole * self.total["money"] // self.price
        return whole * self.total.get("quantity", self.packs) // self.packs


class Books:
    def __init__(self):
        self.players = defaultdict(Player)
        self.numbers = itertools.count()
        # (month, (currency, store), column, "units" or "money")
        self.totals = Counter()
        # (month, source) -> the money that chargebacks refunded
        self.charged_back = Counter()
        self.month = None

    def _count(self, column, parts, sign=1):
        for part in parts:
            self.totals[self.month, part.line, column, "units"] += sign * part.units
            self.totals[self.month, part.line, column, "money"] += sign * part.money

    def _take(self, player, units):
        if player.gems() < units:
            raise Refused("insufficient")
        return cut_from(player.oldest_first(), units)

    def _put(self, player, parts):
        """Returns how many of them paid a debt."""
        for part in parts:
            lot = player.lots.setdefault(part.number, replace(part, units=0, money=0))
            lot.units, lot.money = lot.units + part.units, lot.money + part.money
        repaid = min(player.debt, units_in(parts))
        player.debt -= repaid
        gone = self._take(player, repaid)
        self._count("refunded", gone)
        player.repayments += gone
        return repaid

    def _receive(self, player, parts, packs=1):
        arrived = [replace(part, number=next(self.numbers)) for part in parts]
        origins = {new.number: old.number for new, old in zip(arrived, parts)}
        return Gain(packs, units_in(parts) // packs, origins, self._put(player, arrived))

    def _take_back(self, player, gain, units, how):
        """Returns the parts, and how many units are now owed."""
        missing = max(units - player.gems(), 0)
        owed_again = min(missing, gain.repaid)
        if missing > owed_again and how == "plain":
            raise Refused("insufficient")
        own = [player.lots[number] for number in gain.lots]
        parts = cut_from(own + player.oldest_first(), units)
        owed = missing if how == "debt" else owed_again
        gain.repaid -= owed_again
        player.debt += owed
        return parts, owed

    def buy(self, name, packs, each, money=0, line=FREE):
        bought = [Lot(None, packs * each, money, line)]
        self._count("bought", bought)
        return self._receive(self.players[name], bought, packs)

    def charge_back(self, name, gain, packs, how):
        packs = packs or gain.packs
        if not 0 < packs <= gain.packs:
            raise Refused("already_refunded")
        self._count("refunded", self._take_back(self.players[name], gain, packs * gain.each, how)[0])
        gain.packs -= packs

    def claim(self, source, receipt):
        if receipt.lot:
            return
        if receipt.share_of(receipt.price) == receipt.price:
            raise Refused("charged_back")
        number, = self.buy(receipt.owner, receipt.packs, 100, receipt.price, receipt.line).lots
        receipt.lot = Lot(number, 100 * receipt.packs, receipt.price, receipt.line)
        if receipt.total != {"money": 0}:
            self._agree(source, receipt)

    def notice(self, source, receipt, at, total):
        if at <= receipt.at:
            return
        is_new = total != receipt.total
        receipt.at, receipt.total = at, total
        if is_new and receipt.lot:
            self._agree(source, receipt)

    def _agree(self, source, receipt):
        player, money = self.players[receipt.owner], receipt.share_of(receipt.price)
        own = player.lots[receipt.lot.number]
        more = receipt.share_of(receipt.lot.units) - units_in(receipt.taken) - receipt.owed
        if more == 0 and money == receipt.money:
            return
        if more > 0:
            parts = cut_from([own] + player.oldest_first(), more)
            self._count("refunded", parts)
            receipt.taken += parts
            receipt.owed += more - units_in(parts)
            player.debt += more - units_in(parts)
        elif more < 0:
            forgiven = min(receipt.owed, -more)
            receipt.owed -= forgiven
            repaid = max(forgiven - player.debt, 0)
            player.debt -= forgiven - repaid
            returned = [replace(part, number=next(self.numbers))
                        for part in cut_from(player.repayments[::-1], repaid)[::-1]]
            for parts in (returned, cut_from(receipt.taken[::-1], -more - forgiven)):
                self._count("refunded", parts, -1)
                self._put(player, parts)
            receipt.taken = [part for part in receipt.taken if part.units]
        self.charged_back[self.month, source] += money - receipt.money
        receipt.money = money
        if own.units and not receipt.owed and all(part.number == own.number for part in receipt.taken):
            odd = min(money - receipt.money_alone - sum(part.money for part in receipt.taken), own.money)
            own.money, receipt.money_alone = own.money - odd, receipt.money_alone + odd
            self._count("refunded", [replace(own, units=0, money=odd)])

    def spend(self, name, gems):
        """Free gems go first. Returns how many did, and the parts of lots."""
        player = self.players[name]
        free = min(player.free_gems, gems)
        parts = self._take(player, gems - free)
        player.free_gems -= free
        self._count("spent", parts)
        return free, parts

    def undo_spend(self, name, free, parts):
        self.players[name].free_gems += free
        self._count("spent", parts, -1)
        self._put(self.players[name], parts)

    def trade(self, sender, receiver, gems):
        return self._receive(self.players[receiver], self._take(self.players[sender], gems))

    def undo_trade(self, sender, receiver, gain, how):
        if not gain.packs:
            raise Refused("already_refunded")
        parts, owed = self._take_back(self.players[receiver], gain, gain.each, how)
        gain.packs = 0
        self._put(self.players[sender], [
            replace(part, number=gain.lots[part.number] if part.number in gain.lots else next(self.numbers))
            for part in parts])
        if owed:
            self.buy(sender, 1, owed)

    def hold(self, name, gems):
        return self._take(self.players[name], gems)

    def end_hold(self, name, parts, captured, receiver):
        """Without a receiver, what is captured is spent."""
        if captured and self.players[name].debt:
            raise Refused("insufficient")
        taken = cut_from(parts, captured)
        self._put(self.players[name], [part for part in parts if part.units])
        if receiver:
            return self._receive(self.players[receiver], taken)
        self._count("spent", taken)

    def report(self, months):
        """For the last of `months`, as `money.paid_report` has it."""
        def total(within, line, column):
            return [sum(self.totals[month, line, column, what] for month in within) for what in ("units", "money")]

        def held(within, line):
            columns = [total(within, line, column) for column in ("bought", "spent", "refunded")]
            return tuple(bought - spent - refunded for bought, spent, refunded in zip(*columns))

        lines = {line: {"opening": held(months[:-1], line), "closing": held(months, line)}
                 | {column: tuple(total(months[-1:], line, column)) for column in ("bought", "spent", "refunded")}
                 for _, line, _, _ in list(self.totals)}
        return {line: columns for line, columns in lines.items() if any(map(any, columns.values()))}
