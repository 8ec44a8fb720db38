"""Follows every item and hold through the events, which checker.py holds against the tables.

An item is born once, and otherwise comes to an account only in a transaction in which it leaves another that has it.
So it is never in two places.
"""

import datetime
from collections import Counter, defaultdict

from checker import decoded
from harness import query
from merge_checker import in_order


def time_of(event):
    return datetime.datetime.fromisoformat(event["time"])


def is_expiry(event):
    is_unasked = event["op"] == "release" and "key" not in event and "batch" not in event
    return is_unasked and event["request"].get("reason") != "its goods were refunded"


def has_a_lapsed_rental(opened, event):
    return any(item["until"] <= event["time"] for item in opened.get("items", []) if "until" in item)


def gains_in(event):
    return Counter(event["changes"]) + Counter(event.get("repaid", {}))


class Goods:
    def __init__(self, events):
        self.faults = []
        # (item, account) -> "held", "on_hold" or "destroyed"
        self.places = {}
        # (item, revision) -> data
        self.data = {}
        self.born = set()
        # item -> its asset
        self.rented = {}
        # (transaction, item or asset) -> what arrived, less what left
        self.moved = Counter()
        # transaction -> its event
        self.holds, self.ends = {}, {}
        # account -> the assets that a refund couldn't take back
        self.ever_short = defaultdict(set)
        # account -> those that were merged into it
        self.merged = defaultdict(set)
        # account -> version -> (what is on hold, the items in hand, those and the ones on hold)
        self.states = defaultdict(lambda: {0: (Counter(), set(), set())})
        for event in in_order(events):
            self._follow(event)
        self.faults += [f"{name} nets to {net}" for name, net in self.moved.items() if net]

    def on_hold_at(self, account, version):
        return self.states[account].get(version, [Counter()])[0]

    def rented_blades(self, account, version):
        return sum(self.rented.get(item) == "blade" for item in self.states[account].get(version, [()])[-1])

    def _follow(self, event):
        account, states = event["account"], self.states[event["account"]]
        on_hold, held, owned = states.get(event["version"] - 1, states[0])
        self.ever_short[account].update(event.get("shortfall", {}))
        if event["op"] == "merge" and account == event["request"]["into"]:
            self._take_in(event["request"]["account"], account)
        for item in event.get("items", []):
            place = self._follow_item(event, item)
            held = held | {item["id"]} if place == "held" else held - {item["id"]}
            owned = owned | {item["id"]} if place in ("held", "on_hold") else owned - {item["id"]}
        if event["op"] == "hold":
            self.holds[event["transaction"]] = event
            on_hold = on_hold + self._goods_of(event)
        elif event["op"] in ("capture", "release") and account != event["request"]["account"]:
            self.moved.update({(event["transaction"], asset): gain for asset, gain in gains_in(event).items()})
        elif event["op"] in ("capture", "release"):
            on_hold = on_hold - self._end_hold(event)
        states[event["version"]] = on_hold, held, owned

    def _take_in(self, merged, account):
        self.ever_short[account] |= self.ever_short[merged]
        self.merged[account] |= {merged} | self.merged[merged]

    @staticmethod
    def _goods_of(opened):
        return Counter({asset: -change for asset, change in opened["changes"].items()})

    def _follow_item(self, event, item):
        op, name = event["op"], item["id"]
        self.rented |= {name: item["asset"]} if "until" in item else {}
        # Its id has a place in each of its accounts.
        moves = event["transaction"].count("-") > 1
        if item["change"] == 1:
            due, place = None if moves else {"release": "on_hold", "refund": "destroyed"}.get(op), "held"
            if due is None and not moves:
                self.faults += [f"item {name} was born twice"] if name in self.born else []
                self.born.add(name)
        else:
            due = "on_hold" if op == "capture" else "held"
            place = None if moves else {"edit": "held", "hold": "on_hold"}.get(op, "destroyed")
        # A refund brings back what a merged account destroyed.
        for earlier in self.merged[event["account"]] if due == "destroyed" else ():
            if self.places.get((name, earlier)) == "destroyed":
                self.places[name, event["account"]] = self.places.pop((name, earlier))
        if self.places.get((name, event["account"])) != due:
            self.faults.append(f"item {name} wasn't {due} in {event['account']} before {event['transaction']}")
        if self.data.setdefault((name, item["revision"]), item["data"]) != item["data"]:
            self.faults.append(f"item {name} has two sets of data at revision {item['revision']}")
        if moves:
            self.moved[event["transaction"], name] += 1 if place else -1
        self.places[name, event["account"]] = place
        return place

    def _end_hold(self, event):
        """Returns what the hold had."""
        request = event["request"]
        opened = self.holds.get(request["of"])
        if opened is None or self.ends.setdefault(request["of"], event) is not event:
            # A rental's lapse has done what it asks for.
            if not (opened and event["op"] == "release" and has_a_lapsed_rental(opened, event)
                    and is_expiry(self.ends[request["of"]]) and not event["changes"]):
                self.faults.append(f"{event['transaction']} ended a hold that wasn't open")
            return Counter()
        lasts = opened["request"].get("lasts")
        had_lapsed = bool(lasts) and (time_of(event) - time_of(opened)).total_seconds() >= int(lasts.rstrip("s"))
        had_lapsed = had_lapsed or has_a_lapsed_rental(opened, event)
        if had_lapsed != is_expiry(event):
            self.faults.append(f"{event['transaction']} ended a hold at the wrong time")
        goods = self._goods_of(opened)
        taken = Counter() if event["op"] == "release" else Counter(request.get("assets", goods))
        for asset in ("blade", "steed"):
            taken[asset] = goods[asset] if event["op"] == "capture" else 0
        if gains_in(event) != goods - taken:
            self.faults.append(f"{event['transaction']} returned {event['changes']} of {goods}")
        if "to" in request:
            self.moved.subtract({(event["transaction"], asset): units for asset, units in taken.items()})
        return goods

    def check_tables(self, session, archived=()):
        """An archiver takes a destroyed item with its last line."""
        gone = {item["id"] for line in archived for item in line.get("items", [])}
        stored = {(item, account): place for item, account, place in decoded(query(
            session, "SELECT id, account, place FROM item_state"))}
        if stored != {name: place for name, place in self.places.items()
                      if place and (name in stored or place != "destroyed" or name[0] not in gone)}:
            yield "the items aren't where their transactions left them"
        counted = Counter(account for (_, account), place in stored.items() if place == "held")
        if counted != dict(decoded(query(session, "SELECT account, SUM(amount) FROM balances WHERE amount <> 0 "
                                                  "AND asset IN ('blade', 'steed') GROUP BY account"))):
            yield "the balances don't count the items"
        listed = decoded(query(
            session, "SELECT transaction_id FROM open_holds JOIN transactions USING (account, sequence)"))
        if {transaction for transaction, in listed} != self.holds.keys() - self.ends.keys():
            yield "the open holds aren't those that no transaction ended"

    def check_answers(self, history):
        """Whoever was refused the end of a hold was told what had ended it."""
        for request, result in history:
            if not result or result.get("error") not in ("hold_closed", "hold_expired") or "steps" in request:
                continue
            end = self.ends.get(request["of"])
            asked_for = end["transaction"] if end and not is_expiry(end) else None
            if result.get("archived"):
                # It has kept its error, and no details.
                is_right = (result["error"] == "hold_closed") == (asked_for is not None)
            else:
                is_right = result["details"].get("transaction") == asked_for
            if not is_right:
                yield f"a wrong reason: {result}"

    def check_reads(self, reads):
        for request, known_version, result in reads:
            if not result or result["status"] != "ok":
                continue
            account = request["account"]
            if request["op"] == "items" and result["next"] is None:
                shown = {item["id"] for item in result["items"]}
                if not any(held - self.rented.keys() <= shown <= owned
                           for version, (_, held, owned) in self.states[account].items() if version >= known_version):
                    yield f"a wrong page: {result}"
            for each in result.get("holds", []):
                end = self.ends.get(each["transaction"])
                was_ended = end and each["account"] == account and end["version"] <= known_version
                if each["transaction"] not in self.holds or account not in (each["account"], each["to"]) or was_ended:
                    yield f"a wrong inbox: {result}"
