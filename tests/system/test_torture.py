"""Three engines, three consumers and an archiver behind a faulty proxy, while they and the server are killed.

BURSAR_FAULTS sets how many faults to inject, and BURSAR_SEED seeds the requests and the choice of faults.
"""

import collections
import datetime
import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import checker
import goods_checker
import merge_checker
import money
import players
from archives import ArchiveTest, lines_in
from harness import Process, eventually, parse_lines, write
from moves import assert_that_all_can_move
from proxy import COMMIT, Proxy

FAULTS = int(os.environ.get("BURSAR_FAULTS", 120))
SEED = int(os.environ.get("BURSAR_SEED", 1))
# An engine is named for its resident accounts.
WITH_A_WRONG_CLOCK = 50
# Its clock starts 2 s ahead and stands still. Outside a rehearsal, two engines' clocks are at most 20 s apart.
LONGEST_WRONG_LIFE = 18
STATEMENTS = 2 * ([COMMIT] * 4 + [b"INSERT INTO transactions", b"INSERT INTO accounts", b"FROM accounts"]) + [
    b"DELETE t FROM transactions"]
# How much further an archiver goes than the last that finished. One with more to do would seldom outlive the faults.
ARCHIVE_STEP = datetime.timedelta(seconds=8)
CONSUMERS = ("default", "mail", "warehouse")
RARE_CASES = {"batch with steps", "refund with steps", "edit", "hold", "capture", "release", "expiry", "regen",
              "expire", "reset", "chargeback", "draws", "repaid", "saved balances", "ceiling_reached",
              "archived ok", "archived refused", "merge", "account_closed", "initial", "box_empty", "bag_full",
              "lapsed rental", *players.READS}


def in_seconds(count):
    return datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=count)


def op_of(event):
    if event["op"] == "expire" and "items" in event:
        return "lapsed rental"
    return "expiry" if goods_checker.is_expiry(event) else event["op"]


class Torture(ArchiveTest):
    catalog = write(players.CATALOG)

    def setUp(self):
        super().setUp()
        self.allow_any_clock()
        self.proxy = Proxy(self.server.port)
        self.addCleanup(self.proxy.close)
        self.players = players.Players(SEED)
        self.dice = random.Random(SEED)
        self.running = {}
        self.delivered = {name: [] for name in CONSUMERS}
        self.events = self.delivered["default"]
        self.fired = collections.Counter()
        # By exit status.
        self.archivers = collections.Counter()
        self.archive_end = in_seconds(-2)

    def wrong_clock(self):
        """It starts ahead, and stands still until its process is killed."""
        return ["--now", in_seconds(2).isoformat()]

    def await_archiver(self, process):
        status = process.process.wait()
        self.archivers[status] += 1
        self.assertNotRegex(process.log(), "damaged|doesn't know|a bug")
        time.sleep(0.2)
        if status == 0:
            self.archive_end = min(self.archive_end + ARCHIVE_STEP, in_seconds(-2))

    def keep_running(self, name, use, *words):
        """With no `words`, it is the archiver."""
        while not self.players.stopping.is_set():
            clock = self.wrong_clock() if name == WITH_A_WRONG_CLOCK else []
            command = words or self.archiving(self.archive_end.isoformat())
            process = self.running[name] = Process(*command, *clock, "--db", self.url_at(self.proxy.port))
            if self.players.stopping.is_set():
                process.process.terminate()
            end_of_life = threading.Timer(LONGEST_WRONG_LIFE, process.process.kill)
            if clock:
                end_of_life.start()
            try:
                use(process)
            finally:
                end_of_life.cancel()
                self.assertIn(process.end(signal.SIGTERM), (0, 1, -signal.SIGKILL, -signal.SIGTERM), process.log())

    def inject(self, number):
        if number % 100 == 50:
            self.server.kill_and_restart()
            return "server killed"
        if number % 12 == 5:
            self.dice.choice(list(self.running.values())).process.kill()
            return "process killed"
        action = ["cut_before", "cut_after", "late", "vanish", "hold"][number % 5]
        trap = self.proxy.trap(action, self.dice.choice(STATEMENTS))
        trap.wait()
        threading.Timer(self.dice.choices([0.01, 0.1, 1.3], [10, 4, 1])[0], trap.release).start()
        return action

    def cases_not_met(self):
        """The players go on until they have met each of these, which a short run may not by chance."""
        met = {f"{result['op']} with steps" for _, result in self.players.history if result and "steps" in result}
        met |= {result.get("error") for _, result in self.players.history if result}
        met |= {f"archived {result['status']}" for _, result in self.players.history if result and "archived" in result}
        for event in self.events:
            met |= {op_of(event), *event.keys() & {"draws", "repaid"}}
        met |= {request["op"] for request, _, result in self.players.reads if result and "error" not in result}
        if self.sql("SELECT 1 FROM saved_balances LIMIT 1"):
            met.add("saved balances")
        return RARE_CASES - met

    def test_nothing_is_lost_or_doubled(self):
        for name in CONSUMERS:
            self.succeed("events", "--consumer", name)
        with ThreadPoolExecutor(7) as pool:
            runs = [pool.submit(self.keep_running, name, lambda relay, to=events: to.extend(iter(relay.next, None)),
                                "events", "--consumer", name, "--follow") for name, events in self.delivered.items()]
            runs.append(pool.submit(self.keep_running, "archiver", self.await_archiver))
            for resident, threads in [(3, 1), (WITH_A_WRONG_CLOCK, 4), (1000, 2)]:
                settings = f"max_resident_accounts = {resident}\nthreads = {threads}"
                runs.append(pool.submit(self.keep_running, resident, self.players.play, "apply", "--deadline", "1",
                                        "--no-in-order", "--config",
                                        write(settings + "\nidle_timeout_seconds = 0.5")))
            try:
                for number in range(FAULTS):
                    time.sleep(self.dice.uniform(0.02, 0.2))
                    self.fired[self.inject(number)] += 1
                eventually(lambda: not self.cases_not_met())
            finally:
                self.players.stopping.set()
                for name in CONSUMERS:
                    self.running[name].process.terminate()
                for trap in self.proxy.traps:
                    trap.release()
            for run in runs:
                run.result()

        # It settles a file that a killed one has left.
        self.succeed(*self.archiving("2000-01-01T00:00:00Z"))
        self.archived = lines_in(self.folder)
        books = checker.Books(self.session(), self.archived)
        for name, events in self.delivered.items():
            events += parse_lines(self.succeed("events", "--consumer", name))
            self.assertEqual(list(checker.check_events(books, events))[:10], [], name)
        statuses = self.players.statuses()
        print(f"faults: {dict(self.fired)}\nattempts: {dict(statuses)}\nevents delivered: {len(self.events)}")
        print(f"rows archived: {len(self.archived)} of {len(books.rows)}\narchivers by exit status: {self.archivers}")
        self.assertEqual(self.players.faults(self.session(), self.events, self.archived)[:10], [])
        self.succeed("audit", *self.with_files)
        self.assertGreater(self.archivers[1], 0)
        money.assert_that_the_lots_have_the_closing(self)
        money.assert_that_the_supply_adds_up(self)
        exported = assert_that_all_can_move(self, *self.with_files)
        debts = {(line["account"], asset): owed for line in exported for asset, owed in line.get("debts", {}).items()}
        self.assertEqual(list(merge_checker.check(self.events, debts))[:10], [])
        self.assertEqual(len(self.fired), 7)
        self.assertEqual(self.cases_not_met(), set())
        self.assertTrue(all(statuses[each] for each in ("ok", "refused", "unavailable", "unheard")), statuses)
        print(f"events by op: {dict(collections.Counter(map(op_of, self.events)))}")
        self.assert_that_the_checker_can_fail()

    def assert_that_the_checker_can_fail(self):
        arrival = next(event for event in self.events if event["op"] == "transfer"
                       and [item["change"] for item in event.get("items", [])] == [1])
        copy = arrival | {"id": "copy", "account": "thief", "version": 1}
        self.assertTrue(goods_checker.Goods([*self.events, copy]).faults)
        told = next(result for _, result in self.players.history
                    if result and result.get("changes") and "steps" not in result)
        self.sql("DELETE FROM transactions WHERE transaction_id = %s", told["transaction"])
        others = [line for line in self.archived if line["transaction"] != told["transaction"]]
        self.assertTrue(any(fault.startswith("lost")
                            for fault in self.players.faults(self.session(), self.events, others)))
