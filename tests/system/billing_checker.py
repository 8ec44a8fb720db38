"""Receipts of 20 units for 1,000 yen, each for the account of its own name, with notices that come in any order."""

import datetime
from collections import defaultdict

LEFT_AFTER = {None: 0, 0: 20, 400: 12, 999: 1}


def next_request(dice, source):
    if dice.random() < 0.3:
        return {"op": "reward", "account": source, "reward": "billed", "source": source,
                "payment": {"currency": "JPY", "amount": 1000, "store": "apple"}}
    at = datetime.datetime.fromtimestamp(dice.randrange(10**9), datetime.UTC).isoformat()
    money = dice.choice(list(LEFT_AFTER))
    return {"op": "chargeback", "source": source, "at": at} | ({} if money is None else {"money": money})


def check(books, attempts):
    """Each account has what the latest notice leaves, or a later one that may have landed unheard."""
    claimed = {account for account, _, _, applied, _, _, _, reward, _ in books.rows if applied and reward == "billed"}
    certain, possible = defaultdict(str), defaultdict(set)
    for request, result in attempts:
        source, status = request["source"], result["status"] if result else "unknown"
        if request["op"] == "reward":
            yield from [f"lost: {result}"] if status == "ok" and source not in claimed else []
        elif status in ("ok", "unknown"):
            possible[source].add((request["at"], LEFT_AFTER[request.get("money")]))
            certain[source] = max(certain[source], request["at"] if status == "ok" else "")
        elif status != "unavailable":
            yield f"a notice was turned away: {result}"
    for source in claimed:
        allowed = {left for at, left in possible[source] | {("", 20)} if at >= certain[source]}
        if (left := books.balances.get((source, "paid"), 0)) not in allowed:
            yield f"{source} has {left}, and not one of {allowed}"
