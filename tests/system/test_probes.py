"""What a load balancer sees of a gateway: its probes, its connections, and its restarts."""

import collections
import contextlib
import http.client
import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from gateway import TOKEN, GatewayTest
from harness import PATIENCE, Server, eventually, free_port, is_listening, numbers, query

COIN = '{"assets":{"gold":1}}'


def grant_on(link):
    link.request("POST", "/v1/accounts/mira/grant", COIN,
                 {"Authorization": f"Bearer {TOKEN}", "Idempotency-Key": f"key-{next(numbers)}"})
    reply = link.getresponse()
    reply.read()
    return reply


class ProbeTest(GatewayTest):
    def probe(self, port=None):
        status, result, _ = self.call("GET", "/readyz", port=port, Authorization="")
        return result["message"] if status == 503 else result["status"]

    def link(self, port=None):
        return self.enterContext(contextlib.closing(http.client.HTTPConnection("127.0.0.1", port or self.port)))


class Readiness(ProbeTest):
    new_server = Server

    def test_it_follows_whether_the_engine_could_commit(self):
        root = self.session()
        query(root, "CREATE USER game@'%'")
        query(root, f"GRANT ALL ON {self.database}.* TO game@'%'")
        self.serve(self.url.replace("root@", "game@"))
        self.assertEqual(self.probe(), "ok")
        for cause, breaking, mending in [
                ("read-only", "SET GLOBAL read_only = ON", "SET GLOBAL read_only = OFF"),
                ("innodb_flush_log_at_trx_commit is 2", "SET GLOBAL innodb_flush_log_at_trx_commit = 2",
                 "SET GLOBAL innodb_flush_log_at_trx_commit = 1"),
                ("schema", "INSERT INTO bursar_schema VALUES (99)", "DELETE FROM bursar_schema WHERE version = 99"),
                ("lock", "FLUSH TABLES WITH READ LOCK", "UNLOCK TABLES")]:
            query(root, breaking)
            eventually(lambda: cause in self.probe())
            self.assertNotRegex(self.probe(), "127.0.0.1|game")
            self.assertEqual(self.call("GET", "/healthz")[0], 200)
            query(root, mending)
            eventually(lambda: self.probe() == "ok")
        os.kill(self.server.pid, signal.SIGSTOP)
        try:
            eventually(lambda: "doesn't answer" in self.probe())
        finally:
            os.kill(self.server.pid, signal.SIGCONT)
        eventually(lambda: self.probe() == "ok")
        self.assertEqual(self.sql("SELECT name FROM leases WHERE name LIKE 'ready%'"), [])


class Stopping(ProbeTest):
    def test_it_answers_while_it_drains_and_sends_callers_away(self):
        self.serve(self.url, "--drain", "3600")
        link = self.link()
        self.assertFalse(grant_on(link).will_close)
        self.gateway.process.terminate()
        eventually(lambda: "stopping" in self.probe())
        for _ in range(2):
            reply = grant_on(link)
            self.assertEqual((reply.status, reply.will_close), (200, True))

    def test_a_rolling_restart_fails_no_call(self):
        """The callers never resend. They go by the probes, as a load balancer does."""
        ports = [free_port(), free_port()]
        ready, statuses, finished = set(), collections.Counter(), threading.Event()

        def launch(port):
            started = self.start("serve", "--http", str(port), "--db", self.url, "--drain", "2",
                                 env={"BURSAR_HTTP_TOKEN": TOKEN})
            eventually(lambda: port in ready)
            return started

        def watch():
            while not finished.wait(0.1):
                for port in ports:
                    is_ready = is_listening(port) and self.probe_quietly(port) == "ok"
                    (ready.add if is_ready else ready.discard)(port)

        def play(turn):
            links, seen = {port: self.link(port) for port in ports}, collections.Counter()
            while not finished.is_set():
                turn, choices = turn + 1, sorted(ready)
                for port in links.keys() - choices:
                    links[port].close()
                seen[grant_on(links[choices[turn % len(choices)]]).status] += 1
            return seen

        with ThreadPoolExecutor(9) as pool:
            try:
                pool.submit(watch)
                gateways = list(map(launch, ports))
                runs = [pool.submit(play, turn) for turn in range(8)]
                for old, port in zip(gateways, ports):
                    before = self.held("mira")
                    eventually(lambda: self.held("mira") > before + 50)
                    self.assertEqual(old.end(signal.SIGTERM), 0)
                    launch(port)
            finally:
                finished.set()
        for run in runs:
            statuses += run.result()
        self.assertEqual(statuses, {200: self.held("mira")})

    def probe_quietly(self, port):
        with contextlib.suppress(OSError):
            return self.probe(port)

    def test_the_idle_limit_is_a_setting(self):
        self.serve(self.url, "--http-idle", "1")
        began = time.monotonic()
        with socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE / 3) as idle:
            self.assertEqual(idle.recv(1), b"")
        self.assertGreaterEqual(time.monotonic() - began, 1)
        for wrong in (["--http-idle", "0"], ["--drain", "-1"], ["--drain", "nan"]):
            refused = self.run_command("serve", "--http", "0", *wrong, env={"BURSAR_HTTP_TOKEN": TOKEN})
            self.assertEqual((refused.returncode, wrong[0] in refused.stderr), (2, True))
