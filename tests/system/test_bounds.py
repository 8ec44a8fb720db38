"""Legal input at its largest takes bounded memory, and reads no more than it must.

BURSAR_SCALE=1 gives the full sizes, which `scripts/release bounds` runs. Each case prints what it measured.
"""

import collections
import http.client
import json
import os
import resource
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gateway import TOKEN, GatewayTest
from harness import (BUILD, ENVIRONMENT, SAMPLE, TAKE_EVENTS, DatabaseTest, eventually, grant, hold, keyed, lines_of,
                     outcome, purchase, scratch, write)

SCALE = float(os.environ.get("BURSAR_SCALE", 0.1))
MAX_MB = 200
DATA = "x" * 4096
GOODS = "assets.gold = {}\nassets.blade = { unique = true, tradable = true }\n"


def scaled(count):
    return max(int(count * SCALE), 1)


def peak_mb(process):
    return int(Path(f"/proc/{process.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) >> 10


class Measured(DatabaseTest):
    catalog = write(GOODS)

    def measure(self, *words, status=0, most=MAX_MB, label=None):
        """Returns the file of its output."""
        output, usage = scratch() / "output", scratch() / "usage"
        with open(output, "w") as printed:
            finished = subprocess.run(["time", "-f", "%M %e", "-o", usage, BUILD / "bursar", *words, "--db", self.url],
                                      stdout=printed, stderr=subprocess.PIPE, text=True, env=ENVIRONMENT, cwd=scratch())
        kilobytes, seconds = usage.read_text().split()[-2:]
        print(f"{label or words[0]}: {int(kilobytes) >> 10} MB, {seconds} s")
        self.assertEqual(finished.returncode, status, finished.stderr)
        self.assertLess(int(kilobytes) >> 10, most, words)
        return output

    def large_items(self, account, sets=1):
        made = self.apply(*[keyed("grant", account, new_items=[{"asset": "blade", "data": DATA}] * 8)
                            for _ in range(8 * sets)])
        ids = [{"id": item["id"]} for result in made for item in result["items"]]
        return made, [ids[first:first + 64] for first in range(0, len(ids), 64)]

    def bytes_sent(self):
        return int(self.sql("SHOW GLOBAL STATUS LIKE 'Bytes_sent'")[0][1])


def results_in(output):
    with open(output) as lines:
        yield from map(json.loads, lines)


class LargeRows(Measured):
    def test_each_reader_of_trades_of_64_full_items(self):
        made, (items,) = self.large_items("a")
        trades = [keyed("transfer", giver, moves=[{"from": giver, "to": taker, "items": items}], reason="a trade")
                  for giver, taker in ["ab", "ba"] * scaled(1050)]
        requests = write(lines_of(trades))
        self.measure("apply", requests, label="the trades")
        self.assertTrue(all(each["replayed"] for each in results_in(self.measure("apply", requests, label="resent"))))
        self.measure("audit")
        serving = self.start("serve", "--node", "0", "--db", self.url)
        eventually(lambda: self.sql("SELECT mismatches FROM last_audit") == [(0,)], 600)
        self.assertLess(peak_mb(serving), MAX_MB)
        serving.end()
        for words in (["events"], TAKE_EVENTS):
            ids = [event["id"] for event in results_in(self.measure(*words))]
            self.assertEqual((len(ids), len(set(ids))), (8 + 2 * len(trades),) * 2)
        self.measure("trace", *[each["transaction"] for each in made], "--account", "a")
        reads = [{"op": "history", "account": "a", "limit": 500}] * 40 + [{"op": "lookup", "item": items[0]["id"]}] * 8
        pages = results_in(self.measure("apply", write(lines_of(reads)), label="histories and trails"))
        self.assertEqual({len(page.get("transactions") or page["trail"]) for page in pages}, {32})
        self.assertEqual(self.versions_in_history("b"), list(range(len(trades), 0, -1)))
        self.assertIn(f"in {2 * len(trades)} rows", self.measure("erase", "a", "--yes").read_text())

    def versions_in_history(self, account):
        engine, versions, place = self.engine(), [], {}
        while place.get("before", True):
            page = engine.ask({"op": "history", "account": account, "limit": 100} | place)
            versions += [each["version"] for each in page["transactions"]]
            place = {"before": page.get("next")}
        return versions

    def test_releasing_lapsed_holds_reads_each_about_twice(self):
        sets = self.large_items("a", scaled(1000))[1]
        self.allow_any_clock()
        self.measure("apply", write(lines_of(hold("a", {}, items=items, lasts="1h") for items in sets)), "--now",
                     "2030-01-01T00:00:00Z", label="the holds")
        inbox, = results_in(self.measure("apply", write(lines_of([{"op": "holds", "account": "a", "limit": 500}])),
                                         "--now", "2030-01-01T00:00:00Z", label="a page of them"))
        self.assertEqual(len(inbox["holds"]), 32)
        before = self.bytes_sent()
        serving = self.start("serve", "--node", "0", "--db", self.url, "--now", "2030-01-02T00:00:00Z", "--config",
                             write("audit_interval_seconds = 0"))
        eventually(lambda: not self.sql("SELECT 1 FROM open_holds LIMIT 1"), 1200)
        read = self.bytes_sent() - before
        print(f"releasing {len(sets)} holds: read {read >> 20} MB, in {peak_mb(serving)} MB")
        self.assertLess(read, 3 * len(sets) * 64 * len(DATA))
        self.assertLess(peak_mb(serving), MAX_MB)


def table(name, entries, inner=None, first_weight=1):
    prize = f'table = "{inner}"' if inner else "grants.gold = 1"
    return f"[tables.{name}.entries]\n" + "".join(
        f"e{number} = {{ weight = {1 if number else first_weight}, {prize} }}\n" for number in range(entries))


class Draws(Measured):
    def test_the_audit_of_thousands_of_draws_on_a_full_table(self):
        self.succeed("catalog", "publish", write(GOODS + "offers.pull = { price = {}, draws.t = 1000 }\n"
                                                 + table("t", 10_000)))
        self.measure("apply", write(lines_of(purchase(f"p{number % 9}", "pull") for number in range(scaled(240)))))
        self.measure("audit")

    def test_the_audit_reads_each_catalog_a_few_times_however_many_there_are(self):
        for day in range(1, scaled(365) + 1):
            self.succeed("catalog", "publish", write(GOODS + "offers.pull = { price = {}, draws.t = 10 }\n"
                                                     + table("t", 5000, first_weight=day)))
            self.apply(*[purchase(f"p{number}", "pull") for number in range(100)])
            if day in (90, 110):
                self.measure("audit", label=f"the audit of {day} versions")
        stored, before = self.sql("SELECT SUM(LENGTH(terms)) FROM catalogs")[0][0], self.bytes_sent()
        self.measure("audit", label=f"the audit of {day} versions")
        self.assertLess(self.bytes_sent() - before, 5 * stored)


class HeavyRequests(GatewayTest):
    catalog = write(GOODS + "offers.pull = { price = {}, draws.t0 = 1000 }\n"
                    + "".join(table(f"t{level}", 10_000, level < 7 and f"t{level + 1}") for level in range(8)))

    def send(self, request):
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        link.request("POST", f"/v1/accounts/{request.pop('account')}/{request.pop('op')}",
                     headers={"Authorization": f"Bearer {TOKEN}", "Idempotency-Key": request.pop("key")},
                     body=json.dumps(request))
        reply = link.getresponse()
        text = reply.read()
        link.close()
        return "ok" if reply.status == 200 else outcome(json.loads(text))

    def flood(self, label, callers, requests):
        """Returns how they ended. A stranger writes all the while."""
        done, waits = threading.Event(), []

        def play_the_stranger():
            while not done.wait(0.02):
                started = time.monotonic()
                waits.append((self.send(grant("stranger", gold=1)), time.monotonic() - started))

        with ThreadPoolExecutor(callers + 1) as pool:
            stranger = pool.submit(play_the_stranger)
            try:
                ended = collections.Counter(pool.map(self.send, requests))
            finally:
                done.set()
            stranger.result()
        print(f"{label}: {dict(ended)}; a stranger waited up to {max(wait for _, wait in waits) * 1000:.0f} ms; "
              f"{peak_mb(self.gateway)} MB")
        self.assertEqual({each for each, _ in waits}, {"ok"})
        return ended

    def test_they_pass_or_are_overloaded_and_a_stranger_is_served(self):
        self.gateway.end()
        self.serve(self.url, "--config", write("audit_interval_seconds = 0"))
        pulls = [purchase(f"p{number % 16}", "pull") for number in range(scaled(320))]
        self.assertEqual(self.flood("draws", 16, pulls).keys(), {"ok"})
        grants = [grant(f"p{number}", blade=1000) for number in range(scaled(400))]
        self.assertLessEqual(self.flood("grants", len(grants), grants).keys(), {"ok", "overloaded"})
        refunds = [keyed("refund", account.decode(), of=transaction.decode()) for account, transaction in self.sql(
            "SELECT account, transaction_id FROM transactions WHERE op = 'grant' AND account <> 'stranger'")]
        self.assertLessEqual(self.flood("refunds", len(refunds), refunds).keys(), {"ok", "overloaded"})


def ordinary_player(number):
    """With the sample catalog."""
    return {"account": f"player-{number}",
            "balances": {"gold": 1250, "gems_free": 40, "gems_paid": 70, "potion": 4, "hero_a": 1, "stamina": 35},
            "items": [{"id": f"old-{number}-{each}", "asset": "blade", "data": '{"level":7}'} for each in range(3)],
            "pity": {"limited": 30}, "claims": {"daily_login": {}}, "keys": [f"order-{each}" for each in range(10)],
            "receipts": [{"source": f"apple:{number}", "reward": "gem_pack", "goods": {"gems_paid": 100},
                          "payment": {"currency": "JPY", "amount": 1000, "store": "apple"}}]}


class Moves(Measured):
    catalog = SAMPLE

    def move(self, size, label, accounts):
        """In, out, and into another database. Returns the file of the export."""
        self.measure("import", write(lines_of(accounts)), most=300, label=f"importing {size} {label}")
        before = self.rows_read()
        self.measure("export", "--all", most=300, label="exporting")
        self.assertLess(self.rows_read() - before, 60 * size)
        closed = self.measure("export", "--all", "--close", most=300, label="closing and exporting")
        self.url += "_other"
        self.succeed("catalog", "publish", SAMPLE)
        self.measure("import", closed, most=300, label="importing that")
        self.measure("audit")
        return closed

    def test_many_accounts(self):
        count = scaled(100_000)
        exported = self.move(count, "accounts", map(ordinary_player, range(count)))
        self.assertEqual(sum(len(line["items"]) for line in results_in(exported)), 3 * count)

    def test_an_account_of_many_items(self):
        items = [{"asset": "blade", "data": DATA}] * scaled(20_000)
        line, = results_in(self.move(len(items), "full items", [{"account": "a", "items": items}]))
        self.assertEqual([item["data"] for item in line["items"]], [DATA] * len(items))

    def test_erasing_many_accounts_reads_the_log_as_often_as_erasing_one(self):
        players = scaled(100_000)
        self.succeed("apply", write(lines_of(grant(f"p{number % players}", gold=1) | {"reason": "private"}
                                             for number in range(5 * players))))
        reads = []
        for accounts in (["p0"], [f"p{number}" for number in range(1, 1 + players // 100)]):
            before = self.rows_read()
            said = self.measure("erase", *accounts, "--yes", label=f"erasing {len(accounts)}").read_text()
            self.assertIn(f"in {5 * len(accounts)} rows", said)
            reads.append(self.rows_read() - before)
        self.assertLess(reads[1], 1.5 * reads[0])

    def rows_read(self):
        return sum(int(count) for _, count in self.sql("SHOW GLOBAL STATUS LIKE 'Handler_read%'"))


def short_offers(count):
    return GOODS + "assets.a = {}\n[offers]\n" + "".join(
        f"o{number}={{price={{gold=1}},grants={{a=1}}}}\n" for number in range(count))


class LargeFiles(Measured):
    def test_a_catalog_of_short_offers(self):
        text = short_offers(min(scaled(400_000), 400_000))
        engine = self.engine()
        self.measure("catalog", "publish", write(text + "z = 1"), status=1, most=100 + 300 * SCALE, label="refusing")
        self.measure("catalog", "publish", write(text), most=100 + 700 * SCALE, label=f"{len(text) >> 20} MiB")
        self.assertEqual({outcome(engine.ask(purchase(f"p{number}", "o7"))) for number in range(8)}, {"insufficient"})
        print(f"an engine with it: {peak_mb(engine)} MB")
        self.assertLess(peak_mb(engine), 100 + 400 * SCALE)

    def test_a_catalog_of_dotted_keys(self):
        for offers in (scaled(12_000), min(scaled(120_000), 240_000)):
            self.measure("catalog", "publish", write(GOODS + "assets.a = {}\n" + "".join(
                f"offers.o{number}.price.gold = 1\noffers.o{number}.grants.a = 1\n" for number in range(offers))),
                most=100 + 300 * SCALE, label=f"publishing {offers} offers")

    def test_a_sheet_of_offers_that_all_change(self):
        def files(prefix, gold, was=""):
            rows = (f"{prefix}{n * 7919 % 100_003},Offer {n},{gold + n % 100},1,3,day,3/24/2027 {n % 24}:{n % 60:02},"
                    f"{was and was + str(n * 7919 % 100_003)}\n" for n in range(scaled(50_000)))
            header = "id,name,price.gold,grants.blade,limit.count,limit.per,starts,was\n"
            return self.catalog, write(header + "".join(rows), "offers.csv")

        self.measure("catalog", "check", *files("a", 100), label="checking a sheet")
        self.measure("catalog", "publish", *files("a", 100), most=400, label="publishing it")
        for label, changed, lines in (("new prices", files("a", 101), 1), ("renames too", files("b", 101, "a"), 2)):
            said = self.measure("catalog", "diff", *changed, most=400, label=f"the diff of {label}").read_text()
            self.assertIn(f"\n{lines * scaled(50_000)} changes", said)

    def test_a_payout_of_64_assets(self):
        names = [f"a{number}" for number in range(64)]
        self.succeed("catalog", "publish", write(GOODS + "".join(f"assets.{name} = {{}}\n" for name in names)))
        sheet = ",".join(["account", *names]) + "".join(f"\np{number}" + ",1" * 64
                                                        for number in range(min(scaled(410_000), 410_000)))
        self.measure("grant", write(sheet), "--key", "k", "--reason", "r", "--new-accounts", "--dry-run",
                     label=f"a payout of {len(sheet) >> 20} MiB")

    def test_running_out_of_memory_says_so(self):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (100 << 20,) * 2)

        catalog = write(short_offers(400_000))
        failed = subprocess.run([BUILD / "bursar", "catalog", "check", catalog], preexec_fn=cap, capture_output=True,
                                text=True)
        self.assertEqual((failed.returncode, failed.stderr[-22:]), (3, "bursar: out of memory\n"))
