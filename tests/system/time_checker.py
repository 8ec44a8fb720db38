"""Holds the events against the stamina, the coupons, the chest and the flash sale of players.CATALOG."""

import bisect
from collections import Counter, defaultdict

from goods_checker import time_of
from merge_checker import in_order


def check_events(events):
    events = in_order(events)
    accounts = defaultdict(list)
    for event in events:
        accounts[event["account"]].append(event)
    for own in accounts.values():
        yield from check_stamina(own)
    yield from check_pity(events)
    yield from check_coupons(events)
    sales = Counter(event["time"][:19] for event in events if event["request"].get("offer") == "flash")
    yield from (f"{sold} of flash were sold at {second}" for second, sold in sales.items() if sold > 2)


def check_stamina(events):
    """After the first fill, no second gives twice, whatever the clocks did."""
    filled, regained, tanks = None, 0, 0
    for event in events:
        tanks += event["changes"].get("tank", 0)
        if event["op"] != "regen" or not event["changes"]:
            continue
        regained += event["changes"]["stamina"] if filled else 0
        filled = filled or time_of(event)
        if regained > (time_of(event) - filled).total_seconds() or event["balances"]["stamina"] > 6 + tanks:
            yield f"too much stamina: {event}"


def check_pity(events):
    counts = Counter()
    for event in events:
        account = event["account"]
        if event["op"] == "reset":
            counts[account] = 0
        if event["op"] == "merge":
            counts[account] = max(counts[account], counts[event["request"]["account"]])
        for draw in (each for each in event.get("draws", []) if each["table"] == "chest"):
            if draw["pity"] != {"chest.relic": counts[account]} or counts[account] >= 5:
                yield f"a wrong count: {event}"
            counts[account] = counts[account] + 1 if draw["entries"] == ["coins"] else 0


def check_coupons(events):
    """Every coupon that a write leaves in an account was granted less than 2 s before."""
    moved = [event for event in events if "coupon" in event["changes"]]
    granted = sorted(time_of(event).timestamp() for event in events if event["op"] == "grant"
                     for _ in range(event["request"].get("assets", {}).get("coupon", 0)))
    for event in moved:
        lapsed = bisect.bisect(granted, time_of(event).timestamp() - 2.001)
        if event["balances"]["coupon"] > len(granted) - lapsed:
            yield f"a coupon outlived its time: {event}"
