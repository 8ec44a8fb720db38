"""Engines that other processes reach over CAF's networking."""

import contextlib
import functools
import random
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import players
from harness import (TAKE_EVENTS, DatabaseTest, bursar, eventually, free_port, grant, lines_of, make_certificate,
                     outcome, parse_lines, write)


def atom(name):
    """As CAF sends it."""
    letters = " 0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz"
    return functools.reduce(lambda bits, letter: bits << 6 | letters.index(letter), name, 15).to_bytes(8, "big")


def pass_on(source, target, old=b"", new=b""):
    with source, contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data.replace(old, new))
        target.shutdown(socket.SHUT_WR)


def rewrite(listener, port, to_node, to_client):
    with contextlib.suppress(OSError):
        while True:
            client, node = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
            for way in [(client, node, *to_node), (node, client, *to_client)]:
                threading.Thread(target=pass_on, args=way, daemon=True).start()


class Nodes(DatabaseTest):
    catalog = write(players.CATALOG)

    def node(self, port, *words):
        started = self.start("serve", "--node", f"127.0.0.1:{port}", "--db", self.url, *words, metrics=True)
        eventually(lambda: "node listening" in started.log())
        return started

    def send(self, port, *words):
        finished = bursar("apply", "--nodes", f"127.0.0.1:{port}", *words, stdin=lines_of([grant("mira", gold=1)]))
        return parse_lines(finished.stdout)[0]["status"]

    def wait_for_work_on(self, node):
        name = 'requests_total{op="grant",status="ok"}'
        before = node.metric(name)
        eventually(lambda: node.metric(name) > before + 10)

    def test_a_killed_a_frozen_and_a_stopped_node_cost_callers_only_time(self):
        ports = [free_port() for _ in range(3)]
        killed, frozen, stopped = nodes = [self.node(port) for port in ports]
        listed = ",".join(f"127.0.0.1:{port}" for port in ports)
        clients = [self.start("apply", "--deadline", "30", "--no-in-order", "--nodes", listed) for _ in range(2)]
        callers = players.Players(1)
        with ThreadPoolExecutor() as pool:
            runs = [pool.submit(callers.play, client) for client in clients]
            try:
                for node in nodes:
                    self.wait_for_work_on(node)
                killed.end()
                frozen.freeze()
                eventually(lambda: f"{ports[1]} is down" in clients[0].log(), 5)
                self.wait_for_work_on(stopped)
                frozen.process.send_signal(signal.SIGCONT)
                self.wait_for_work_on(frozen)
                back = self.node(ports[0])
                self.wait_for_work_on(back)
                self.assertEqual(stopped.end(signal.SIGTERM), 0)
            finally:
                callers.stopping.set()
            for run in runs:
                run.result()
        # They would go on releasing holds.
        self.assertEqual([node.end(signal.SIGTERM) for node in (frozen, back)], [0, 0])
        self.assertEqual({(result["status"], result.get("message")) for _, result in callers.history
                          if result["status"] not in ("ok", "refused", "invalid")}, set())
        self.assertEqual(callers.faults(self.session(), parse_lines(self.succeed(*TAKE_EVENTS))), [])

    def test_what_reached_a_frozen_node_is_unknown_and_what_reached_none_is_unavailable(self):
        port = free_port()
        self.assertEqual(self.send(port, "--deadline", "0.5"), "unavailable")
        node = self.node(port)
        client = self.start("apply", "--deadline", "1", "--nodes", f"127.0.0.1:{port}")
        eventually(lambda: outcome(client.ask(grant("mira", gold=1))) == "ok")
        node.freeze()
        self.assertEqual(outcome(client.ask(grant("mira", gold=1))), "in_doubt")

    def test_a_client_and_a_node_of_different_releases_say_so_and_write_nothing(self):
        """Something in between replaces the bytes that another release would send otherwise."""
        own = "Bursar " + bursar("--version").stdout.split()[1].rsplit(".", 1)[0]
        other, earlier = (own.encode(), b"Bursar 0.9"), "of an earlier release"
        for to_node, to_client, client_hears, node_hears in [
                (other, other, f"the client is {own} and the node is Bursar 0.9", "Bursar 0.9"),
                ((atom("hello"), atom("other")), (), f"the client is {own} and the node is {earlier}", earlier),
                ((atom("bursar"), atom("other")), (), f"the client is {earlier} and the node is {own}", earlier)]:
            with self.subTest(client_hears):
                port = free_port()
                node = self.node(port)
                listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
                threading.Thread(target=rewrite, args=(listener, port, to_node, to_client), daemon=True).start()
                client = self.start("apply", "--no-in-order", "--deadline", "0.5", "--nodes",
                                    f"127.0.0.1:{listener.getsockname()[1]}")

                def is_told():
                    result = client.ask(grant("mira", gold=1))
                    return result["status"] == "unavailable" and f"{client_hears}: upgrade them" in result["message"]
                eventually(is_told)
                eventually(lambda: f"the client is {node_hears} and the node is {own}" in node.log())
                self.assertEqual(self.held("mira"), 0)

    def test_only_a_client_with_the_authoritys_certificate_gets_in(self):
        authority, foreign = make_certificate("authority"), make_certificate("foreign")

        def tls(signer):
            certificate, key = make_certificate("peer", signer)
            return ["--tls-cert", certificate, "--tls-key", key, "--tls-ca", authority[0]]
        port = free_port()
        self.node(port, *tls(authority))
        self.assertEqual(self.send(port, "--deadline", "1"), "unavailable")
        self.assertEqual(self.send(port, "--deadline", "1", *tls(foreign)), "unavailable")
        self.throw_garbage_at(port)
        self.assertEqual(self.send(port, *tls(authority)), "ok")
        self.assertEqual(self.held("mira"), 1)

    def test_beyond_loopback_or_with_unusable_files_a_node_wont_start(self):
        absent = ["--tls-cert", "absent", "--tls-key", "absent", "--tls-ca", "absent"]
        for words, cause in [(["0.0.0.0:0"], "needs mutual TLS"), (["0", *absent], "can't be used"),
                             (["0", *absent[:2]], "all three")]:
            finished = self.run_command("serve", "--node", *words)
            self.assertEqual(finished.returncode, 2)
            self.assertIn(cause, finished.stderr)

    @staticmethod
    def throw_garbage_at(port):
        dice = random.Random(1)
        for _ in range(200):
            with socket.create_connection(("127.0.0.1", port)) as link:
                link.sendall(dice.choice([b"", b"GET / HTTP/1.1\r\n\r\n"]) + dice.randbytes(dice.randrange(500)))

    def test_garbage_crashes_nothing(self):
        port = free_port()
        node = self.node(port)
        self.throw_garbage_at(port)
        with socket.create_connection(("127.0.0.1", port), timeout=2) as link:
            # A handshake's header that claims 4 GiB, which is hung up on at once.
            link.sendall(bytes(4) + b"\xff" * 28)
            while link.recv(4096):
                pass
        self.assertEqual(self.send(port), "ok")
        self.assertEqual(node.end(signal.SIGTERM), 0)
