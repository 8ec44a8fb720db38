"""A reader, a caller or a limit that holds up one part must not hold up the rest."""

import asyncio
import collections
import contextlib
import fcntl
import json
import os
import re
import resource
import signal
import socket
import subprocess
import time
from pathlib import Path

from gateway import TOKEN
from harness import (BUILD, CATALOG, ENVIRONMENT, PATIENCE, TAKE_EVENTS, DatabaseTest, eventually, grant, lines_of,
                     numbers, outcome, query, spend, write)
from proxy import Proxy

MOST_FILES = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
resource.setrlimit(resource.RLIMIT_NOFILE, (MOST_FILES, MOST_FILES))


class Pipes(DatabaseTest):
    def popen(self, *words, **pipes):
        process = self.enterContext(subprocess.Popen([BUILD / "bursar", *words], env=ENVIRONMENT, text=True, **pipes))
        self.addCleanup(process.kill)
        return process

    def full_pipe(self):
        reading, writing = os.pipe()
        for end in (reading, writing):
            self.addCleanup(os.close, end)
        os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
        return writing

    def test_a_full_standard_error_stops_no_write(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        engine = self.popen("apply", "--db", self.url_at(proxy.port), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                            stderr=self.full_pipe())
        for _ in range(8):
            logged = proxy.trap("cut_after")
            print(json.dumps(grant("mira", gold=1)), file=engine.stdin, flush=True)
            self.assertEqual(outcome(json.loads(engine.stdout.readline())), "ok")
            logged.wait()
        engine.stdin.close()
        self.assertEqual(engine.wait(PATIENCE), 0)

    def test_a_signal_ends_an_apply_whose_output_is_stalled(self):
        stalled = self.popen("apply", write(lines_of(grant("mira", gold=1) for _ in range(20000))), "--db", self.url,
                             stdout=self.full_pipe(), stderr=subprocess.DEVNULL)
        eventually(lambda: self.held("mira"))
        stalled.terminate()
        self.assertEqual(stalled.wait(PATIENCE), 1)

    def test_a_stalled_consumer_gives_up_its_lease_and_a_signal_ends_it(self):
        self.apply(*[grant("mira", gold=1) for _ in range(30)])
        stalled = self.popen(*TAKE_EVENTS, "--follow", "--db", self.url, stdout=self.full_pipe(),
                             stderr=subprocess.DEVNULL)
        eventually(lambda: self.sql("SELECT 1 FROM leases"))
        successor = self.start(*TAKE_EVENTS, "--follow", "--db", self.url)
        self.assertEqual([successor.next()["version"] for _ in range(30)], list(range(1, 31)))
        stalled.terminate()
        self.assertEqual(stalled.wait(PATIENCE), 1)


class Connections(DatabaseTest):
    def test_those_that_the_server_allows_do_all_the_work(self):
        self.sql("CREATE USER few@'127.0.0.1' WITH MAX_USER_CONNECTIONS 3")
        self.sql(f"GRANT ALL ON {self.database}.* TO few@'127.0.0.1'")
        engine = self.start("apply", "--db", self.url.replace("root", "few"), metrics=True)
        eventually(lambda: "max_user_connections" in engine.log())
        retries, slowest = engine.metric('commit_retries_total{reason="connection"}'), 0
        for _ in range(40):
            started = time.monotonic()
            engine.send(*[grant(str(next(numbers)), gold=1) for _ in range(50)])
            self.assertEqual({outcome(engine.next()) for _ in range(50)}, {"ok"})
            slowest = max(slowest, time.monotonic() - started)
        print(f"the slowest 50 writes on 3 connections: {1000 * slowest:.0f} ms")
        self.assertEqual(engine.metric('commit_retries_total{reason="connection"}'), retries)

    def test_idle_ones_dont_block_the_metrics(self):
        engine = self.engine()
        for _ in range(100):
            self.enterContext(socket.create_connection(("127.0.0.1", engine.metrics_port)))
        self.assertEqual(engine.metric("catalog_version"), 1)


class Reads(DatabaseTest):
    def test_a_history_page_reads_few_of_the_refusals_that_it_skips(self):
        self.apply(*[grant("mira", gold=1) for _ in range(60)], *[spend("mira", gold=99) for _ in range(20000)])
        engine = self.engine(metrics=False)

        def rows_read():
            return sum(int(count) for _, count in self.sql(
                "SHOW GLOBAL STATUS WHERE Variable_name IN ('Handler_read_key', 'Handler_read_prev')"))
        before = rows_read()
        page = engine.ask({"op": "history", "account": "mira"})
        self.assertEqual([each["version"] for each in page["transactions"]], list(range(60, 10, -1)))
        self.assertLess(rows_read() - before, 600)


class Crowds(DatabaseTest):
    def serve(self, *words):
        self.gateway = self.start("serve", "--http", "0", "--db", self.url, *words, env={"BURSAR_HTTP_TOKEN": TOKEN})
        self.port = int(eventually(lambda: re.search(r"HTTP listening on 127.0.0.1:(\d+)", self.gateway.log()))[1])

    async def call(self, path, body=""):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        with contextlib.closing(writer):
            writer.write(f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\n".encode()
                         + (f"Idempotency-Key: {next(numbers)}\r\n" if body else "").encode()
                         + f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n{body}".encode())
            status = int((await reader.readline()).split()[1])
            while await reader.read(1 << 20):
                pass
            return status

    def grant(self, account):
        return self.call(f"/v1/accounts/{account}/grant", '{"assets": {"gold": 1}}')

    def test_the_callers_of_a_slow_account_leave_room_for_others(self):
        self.apply(grant("slow", gold=1))
        self.serve("--deadline", "50")
        rival = self.session()
        rival.begin()
        query(rival, "SELECT * FROM balances WHERE account = 'slow' AND asset = 'gold' FOR UPDATE")

        async def run():
            crowd = [asyncio.create_task(self.grant("slow")) for _ in range(4200)]
            while sum(caller.done() for caller in crowd) < 4200 - 2048:
                await asyncio.sleep(0.05)
            self.assertEqual([await self.call("/healthz"), await self.grant("stranger")], [200, 200])
            rival.rollback()
            return collections.Counter(await asyncio.gather(*crowd))
        statuses = asyncio.run(asyncio.wait_for(run(), PATIENCE))
        self.assertEqual((set(statuses), statuses[200]), ({200, 503}, self.held("slow") - 1))

    def test_the_callers_of_a_large_shop_take_little_memory(self):
        self.succeed("catalog", "publish", write(CATALOG.read_text() + "".join(
            f"[assets.item_{item}]\n[offers.item_{item}]\nprice.gold = 10\ngrants.item_{item} = 1\n"
            for item in range(2000))))
        self.serve()

        async def run():
            crowd = asyncio.gather(*[self.call(f"/v1/accounts/{number}/shop") for number in range(3000)])
            while not crowd.done():
                self.assertEqual(await self.grant("stranger"), 200)
            return collections.Counter(crowd.result())
        statuses = asyncio.run(run())
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.gateway.process.pid}/status").read_text())[1])
        print(f"3,000 callers of a shop of 2,000 offers: {peak // 1024} MB, {dict(statuses)}")
        self.assertLess(peak, 250_000)
        self.assertIn(set(statuses), [{200}, {200, 503}])

    def test_with_no_descriptor_left_it_says_so_and_makes_room(self):
        self.serve()
        resource.prlimit(self.gateway.process.pid, resource.RLIMIT_NOFILE, (64, 64))
        for _ in range(100):
            self.enterContext(socket.create_connection(("127.0.0.1", self.port)))
        self.assertEqual(asyncio.run(self.call("/healthz")), 200)
        self.assertIn("Too many open files", self.gateway.log())
        self.assertEqual(self.gateway.end(signal.SIGTERM), 0)

    def test_a_node_with_no_descriptor_left_says_so_and_recovers(self):
        node = self.start("serve", "--node", "0", "--db", self.url)
        port = int(eventually(lambda: re.search(r"node listening on 127.0.0.1:(\d+)", node.log()))[1])
        resource.prlimit(node.process.pid, resource.RLIMIT_NOFILE, (64, 64))
        with contextlib.ExitStack() as held:
            for _ in range(100):
                held.enter_context(socket.create_connection(("127.0.0.1", port)))
            eventually(lambda: "open files" in node.log())
        client = self.start("apply", "--nodes", f"127.0.0.1:{port}")
        self.assertEqual(outcome(client.ask(grant("mira", gold=1))), "ok")
