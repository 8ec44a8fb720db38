"""Holds the events of merges against each other."""

from collections import Counter, defaultdict


def successors_in(events):
    return {event["account"]: event["request"]["into"] for event in events
            if event["op"] == "merge" and event["account"] == event["request"]["account"]}


def chain_from(account, successors):
    """The account, and each that it was merged into."""
    chain = [account]
    while chain[-1] in successors and len(chain) <= len(successors):
        chain.append(successors[chain[-1]])
    return chain


def in_order(events):
    """Each once. An account's are in order, and before those of the account that it was merged into."""
    successors = successors_in(events)
    return sorted({event["id"]: event for event in events}.values(),
                  key=lambda each: (-len(chain_from(each["account"], successors)), each["version"]))


def check(events, debts):
    """`debts` has what each account owes in the end, by account and asset. No reward may come round again."""
    owned, owed, claimed, closed = defaultdict(Counter), defaultdict(Counter), defaultdict(set), {}
    for event in in_order(events):
        account, giver = event["account"], event["request"].get("account")
        if account in closed:
            yield f"written after its merge: {event}"
        owned[account].update(event["changes"])
        owed[account].update(event.get("owed", {}))
        owed[account].subtract(event.get("repaid", {}))
        if event["op"] == "reward":
            claim = event["request"]["reward"], event["request"].get("source")
            yield from [f"claimed again: {event}"] if claim in claimed[account] else []
            claimed[account].add(claim)
        if event["op"] != "merge":
            continue
        if account == giver:
            closed[account] = event
            yield from [f"{account} kept {+owned[account]}"] if +owned[account] else []
            continue
        left = Counter(event["changes"])
        for part in (event.get("repaid", {}), closed[giver]["changes"], closed[giver].get("discarded", {})):
            left.update(part)
        if any(left.values()):
            yield f"a merge nets to {left}: {event}"
        owed[account].update(owed.pop(giver, {}))
        claimed[account] |= claimed[giver]
    due = {(account, asset): units for account in owed for asset, units in owed[account].items() if units}
    yield from (f"{name} owes {debts.get(name)}, and not {due.get(name)}" for name in due.keys() | debts.keys()
                if due.get(name) != debts.get(name))
