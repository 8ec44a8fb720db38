"""Holds what callers were told against what the database holds. It shares no code with the engine."""

from collections import Counter, defaultdict

from harness import query
from merge_checker import chain_from, in_order, successors_in
from season_checker import INITIAL

MAY_DIFFER = {"replayed": None, "refunded_by": None}


def identity(request):
    return request["account"], request.get("key"), request.get("reward"), request.get("source")


def decoded(rows):
    return [tuple(each.decode() if isinstance(each, (bytes, bytearray)) else each for each in row) for row in rows]


class Books:
    def __init__(self, session, archived=()):
        """`archived` has the lines of the archive's files."""
        # (account, transaction) -> {asset: (change, balance after)}
        self.lines = defaultdict(dict)
        for account, transaction, asset, change, after in decoded(query(
                session, "SELECT account, transaction_id, asset, amount, balance_after FROM ledger")):
            self.lines[account, transaction][asset] = change, after
        by_place = {(row[1], row[0]): row[1:] for row in decoded(query(
            session, "SELECT sequence, account, transaction_id, version, ledger_lines IS NOT NULL, op, offer, "
            "IF(op = 'reward', NULL, request_key), reward, source FROM transactions"))}
        # transaction -> that of its batch, which for a batch is its own
        self.batches = dict(decoded(query(
            session, "SELECT transaction_id, batch FROM transactions WHERE batch IS NOT NULL")))
        places = Counter((line["account"], line["sequence"]) for line in archived)
        assert set(places.values()) <= {1}, "a row is in two files"
        for line in archived:
            by_place[line["account"], line["sequence"]] = self._add_archived(line)
        self.rows = [by_place[place] for place in sorted(by_place)]
        self.steps = defaultdict(set)
        for transaction, whole in self.batches.items():
            if transaction != whole:
                self.steps[whole].add(transaction)
        self.balances = {(account, asset): amount for account, asset, amount in decoded(query(
            session, "SELECT account, asset, amount FROM balances WHERE amount <> 0"))}
        self.stock = dict(decoded(query(session, "SELECT offer, sold FROM stock")))

    def _add_archived(self, line):
        """Returns its row."""
        request, transaction = line["request"], line["transaction"]
        self.lines[line["account"], transaction] = lines_in(line)
        if "batch" in line or "has_steps" in line:
            self.batches[transaction] = line.get("batch", transaction)
        return (line["account"], transaction, line["version"], line["status"] == "ok" and "has_steps" not in line,
                line["op"], request.get("offer"), line.get("key"), request.get("reward"), request.get("source"))


def lines_in(result):
    return {asset: (change, result["balances"][asset]) for asset, change in result.get("changes", {}).items()}


def check_answers(books, history, events):
    """`history` has each attempt's request and result, which is None if its process died first."""
    stored, claimed_by_steps, refused_claims = {}, set(), set()
    for account, transaction, version, applied, op, _, key, reward, source in books.rows:
        if (key is None and op != "reward") or reward == "billed":
            continue
        if op == "reward" and not applied:
            refused_claims.add(transaction)
            continue
        if op == "reward" and transaction in books.batches:
            claimed_by_steps.add((account, key, reward, source))
        if (account, key, reward, source) in stored:
            yield f"stored twice: {account} {key} {reward} {source}"
        stored[account, key, reward, source] = transaction, version, bool(applied) or transaction in books.batches

    # A claim also replays in each account that its claimant was merged into.
    successors, inherited = successors_in(events), defaultdict(list)
    for account, *claim in (name for name in stored if name[1] is None):
        for heir in chain_from(account, successors)[1:]:
            inherited[(heir, *claim)].append((account, *claim))

    def answered_by(request, result):
        name = identity(request)
        if name in stored or not result or not result.get("replayed"):
            return name
        return next((each for each in inherited[name] if result.get("archived") or each[0] == result["account"]), name)

    attempts = defaultdict(list)
    for request, result in history:
        if result and request["op"] == "reward" and result["status"] == "refused" and "transaction" in result:
            yield from [] if result["transaction"] in refused_claims else [f"lost: {result}"]
        else:
            attempts[answered_by(request, result)].append(result)
    for name, results in attempts.items():
        final = [result for result in results if result and "transaction" in result]
        if any(result | MAY_DIFFER != final[0] | MAY_DIFFER for result in final):
            yield f"two answers for {name}"
        if sum(not result["replayed"] for result in final) + (name in claimed_by_steps) > 1:
            yield f"answered as new twice: {name}"
        if any(result and result["status"] == "conflict" for result in results):
            yield f"a conflict for {name}"
        archived = {(result["status"], result["replayed"], "changes" in result)
                    for result in results if result and result.get("archived")}
        if archived and (name not in stored or archived != {("ok" if stored[name][2] else "refused", True, False)}):
            yield f"a wrong replay from the archive for {name}"
        if final:
            told = final[0]
            if stored.get(name) != (told["transaction"], told["version"], told["status"] == "ok"):
                yield f"lost: {told}"
            elif any(books.lines.get((each["account"], each["transaction"]), {}) != lines_in(each)
                     for each in told.get("steps", [told]) if each["op"] != "check"):
                yield f"stored with other amounts: {told}"
        elif name in stored and name not in claimed_by_steps and all(
                result and result["status"] != "unknown" for result in results):
            yield f"stored, though its caller was told that it wasn't: {name}"
    for name in stored.keys() - attempts.keys() - claimed_by_steps:
        yield f"stored, though nobody asked: {name}"


def check_batches(books, history):
    """A batch is stored with all its steps or not at all, and no step is refunded twice."""
    requests = {identity(request): request for request, _ in history}
    stored = {transaction: requests[account, key, None, None] for account, transaction, _, applied, _, _, key, *_
              in books.rows if key is not None and (applied or transaction in books.batches)}
    yield from (f"steps of {whole} are stored without it" for whole in books.steps.keys() - stored.keys())
    refunded = Counter()
    for transaction, request in stored.items():
        steps = len(books.steps.get(transaction, ()))
        if request["op"] == "batch" and steps != sum(step["op"] != "check" for step in request["steps"]):
            yield f"batch {transaction} has {steps} steps"
        if request["op"] == "refund" and request["of"] in books.batches and "quantity" not in request:
            refunded[books.batches[request["of"]]] += steps or 1
    yield from (f"{whole} had {times} steps refunded" for whole, times in refunded.items()
                if times > len(books.steps[whole]))
    for _, result in history:
        told = {step["transaction"] for step in (result or {}).get("steps", []) if step["op"] != "check"}
        if told and told != books.steps.get(result["transaction"]):
            yield f"lost steps: {result}"


def check_duels(books):
    """Each of two accounts may spend its bullet only while the other has one."""
    shots = Counter(account.split(":")[0] for (account, _), lines in books.lines.items()
                    if lines.get("bullet") == (-1, 0))
    yield from (f"both shots of {duel} landed" for duel, count in shots.items() if count > 1)
    yield from [] if shots else ["no duel was fought"]


def check_reads(books, reads, goods):
    """Each read must show a state that the account has been in, and none older than a caller knew of."""
    rows = defaultdict(list)
    for account, transaction, version, applied, *_ in books.rows:
        if transaction not in books.steps:
            rows[account].append((transaction, version, applied))
    for request, known_version, result in reads:
        if not result or result["status"] != "ok" or request["op"] not in ("balance", "history"):
            continue
        account = request["account"]
        if request["op"] == "balance":
            version = result["version"]
            held = {asset: after for transaction, at, _ in rows[account] if at <= version
                    for asset, (_, after) in books.lines.get((account, transaction), {}).items()}
            # It may show the goods of a lapsed hold as back.
            shown, on_hold = Counter(result.get("on_hold", {})), goods.on_hold_at(account, version)
            stored, read = Counter(held) + (on_hold - shown), Counter(result["balances"])
            for asset in goods.ever_short[account] & (on_hold - shown).keys():
                # They may have paid a debt.
                stored[asset] = min(max(read[asset], held.get(asset, 0)), stored[asset])
            # It also shows what time has done since.
            stamina = stored.pop("stamina", 0)
            stored["token"] += 0 if "token" in held else INITIAL
            is_true = (stamina <= read.pop("stamina", 0) <= max(stamina, 6 + read["tank"])
                       and all(read.pop(asset, 0) <= stored.pop(asset, 0) for asset in ("coupon", "steed"))
                       and 0 <= stored.pop("blade", 0) - read.pop("blade", 0) <= goods.rented_blades(account, version)
                       and shown <= on_hold and read == stored)
        else:
            page = [each["transaction"] for each in reversed(result["transactions"])]
            version = max((each["version"] for each in result["transactions"]), default=0)
            due = [transaction for transaction, _, applied in rows[account] if applied or request["include_refused"]]
            end = due.index(page[-1]) + 1 if page and page[-1] in due else 0
            ends_early = "archived_before" in result
            is_true = page == due[:end][-(len(page) if ends_early else request["limit"]):]
            version = known_version if ends_early and not page else version
        if not is_true or version < known_version:
            yield f"a {'stale' if is_true else 'wrong'} read: {result}"


def check_ledger(books, events):
    held, versions, net = Counter(), Counter(), Counter()
    for event in {event["id"]: event for event in events if event["op"] == "transfer"}.values():
        net.update({(event["transaction"], asset): units for asset, units in event.get("repaid", {}).items()})
    for account, transaction, version, applied, op, *_ in books.rows:
        versions[account] += applied
        if version != versions[account]:
            yield f"{account} has version {version} at {transaction}"
        for asset, (change, after) in books.lines.get((account, transaction), {}).items():
            held[account, asset] += change
            if after != held[account, asset] or after < 0:
                yield f"{account} has {after} {asset} after {transaction}"
            if op == "transfer":
                net[transaction, asset] += change
    if {name: amount for name, amount in held.items() if amount} != books.balances:
        yield "the ledger doesn't sum to the balances"
    yield from (f"transfer {name} nets to {amount}" for name, amount in net.items() if amount)


def check_stocks(books, stocks):
    """Each purchase of an offer in `stocks` must be of one unit."""
    for offer, stock in stocks.items():
        sold = sum(row[5] == offer for row in books.rows if row[3])
        if sold != books.stock[offer] or sold > stock:
            yield f"{sold} of {offer} were sold"


def check_refunds(events, exclusive):
    """No unit is refunded twice, and no source has two owners at once."""
    standing, sources, owners, successors = {}, {}, Counter(), successors_in(events)
    counted = set()
    for event in in_order(events):
        home = chain_from(event["account"], successors)[-1]
        request, name = event["request"], (home, event["transaction"])
        standing[name] = request.get("quantity", 1)
        if request.get("reward") == exclusive:
            sources[name] = request["source"]
            owners[request["source"]] += 1
        # The sides of a trade's refund may have been merged since.
        if event["op"] == "refund" and name not in counted:
            counted.add(name)
            original = home, request["of"]
            left = standing.get(original, 0)
            standing[original] = left - request.get("quantity", left)
            if not 0 <= standing[original] < left:
                yield f"{event['transaction']} refunded more than there was"
            if request.get("restore") and not standing[original]:
                owners[sources.get(original)] -= 1
    yield from (f"{source} has {count} owners" for source, count in owners.items() if count > 1)


def check_events(books, events):
    """`events` is in the order of delivery."""
    first = {}
    for event in events:
        if first.setdefault(event["id"], event) != event:
            yield f"event {event['id']} changed on redelivery"
    seen, due = defaultdict(list), defaultdict(list)
    for event in first.values():
        seen[event["account"]].append((event["transaction"], event["version"], event["changes"]))
    for account, transaction, version, applied, *_ in books.rows:
        if applied:
            lines = books.lines.get((account, transaction), {})
            due[account].append((transaction, version, {asset: line[0] for asset, line in lines.items()}))
    yield from (f"the events of {account} are wrong" for account in seen.keys() | due.keys()
                if seen[account] != due[account])


def check_supply(session, report):
    """`report` has all lines of `report supply`."""
    supply = Counter()
    for line in report:
        supply[line["asset"]] += line["made"] - line["destroyed"]
        if line["supply"] != supply[line["asset"]] or any(
                line[side] != sum(cause[side] for cause in line["by_cause"].values())
                for side in ("made", "destroyed")):
            yield f"doesn't add up: {line}"
    owned = dict(decoded(query(session, "SELECT asset, SUM(amount + on_hold) FROM current_balances GROUP BY asset")))
    yield from (f"the supply of {asset} is {supply[asset]}, but the accounts have {owned.get(asset, 0)}"
                for asset in owned.keys() | supply.keys() if supply[asset] != owned.get(asset, 0))
    yield from [] if report else ["nothing was ever made"]
