"""Holds the events against the box, the satchel, the rentals and the initial tokens of players.CATALOG."""

from collections import Counter, defaultdict

from merge_checker import in_order

INITIAL = 20
BOX = Counter(steed=1, elixirs=2)


def satchel_of(held):
    return {"used": held["steed"] + (held["elixir"] + 4) // 5, "slots": 4 + held["pouch"]}


def slots_over(held):
    satchel = satchel_of(held)
    return max(satchel["used"] - satchel["slots"], 0)


def is_by_time(event):
    return "key" not in event and "batch" not in event and event["op"] in ("initial", "release", "expire", "regen")


def may_pass_the_bag(event):
    returns_the_rest = event["op"] == "capture" and event["account"] == event["request"]["account"]
    return returns_the_rest or event["op"] in ("release", "refund", "chargeback", "merge")


def check_events(events):
    events = in_order(events)
    for check in (check_initial, check_box, check_satchel, check_rentals):
        yield from check(events)


def check_initial(events):
    tokens, started = Counter(), set()
    for event in events:
        account = event["account"]
        if event["op"] == "initial" and (account in started or event["changes"] != {"token": INITIAL}):
            yield f"a wrong start: {event}"
        if event["op"] not in ("initial", "chargeback") and account not in started:
            yield f"written before its start: {event}"
        started |= {account} if event["op"] == "initial" else set()
        if event["op"] == "merge" and account == event["request"]["account"]:
            if event.get("discarded", {}).get("token", 0) != min(tokens[account], INITIAL):
                yield f"a guest's first tokens didn't stay behind: {event}"
        tokens[account] += event["changes"].get("token", 0)


def check_box(events):
    drawn = defaultdict(Counter)
    for event in events:
        own = drawn[event["account"]]
        if event["request"].get("offer") == "refill":
            own.clear()
        if event["op"] == "merge" and event["account"] == event["request"]["into"]:
            own.update(drawn[event["request"]["account"]])
        for prize in (draw["entries"][0] for draw in event.get("draws", []) if draw["table"] == "box"):
            own[prize] += 1
            yield from [f"a prize that had been drawn: {event}"] if own[prize] > BOX[prize] else []


def check_satchel(events):
    held = defaultdict(Counter)
    for event in events:
        own = held[event["account"]]
        before = slots_over(own)
        own.update(event["changes"])
        if slots_over(own) > before and not may_pass_the_bag(event):
            yield f"past the satchel's slots: {event}"


def check_rentals(events):
    """None is destroyed early, changes its time, or is in an account that is written to after that time."""
    untils, rented = {}, defaultdict(dict)
    for event in events:
        own = rented[event["account"]]
        for item in event.get("items", []):
            until = item.get("until")
            if untils.setdefault(item["id"], until) != until or (item["asset"] == "steed" and not until):
                yield f"a rental with another time: {event}"
            if event["op"] == "expire" and not (until and until <= event["time"]):
                yield f"an item lapsed early: {event}"
            own.pop(item["id"], None)
            if until and (item["change"] == 1 or event["op"] in ("hold", "edit")):
                own[item["id"]] = until, event
        for name, (until, last) in list(own.items()) if not is_by_time(event) else []:
            if until <= event["time"]:
                del own[name]
                yield f"rental {name} of {last} outlived its time: {event}"


def check_reads(reads):
    for request, _, result in reads:
        if request["op"] == "balance" and result and result["status"] == "ok" and "closed" not in result:
            if result["bags"] != {"satchel": satchel_of(Counter(result["balances"]))}:
                yield f"a wrong satchel: {result}"
