"""The gateway's TLS, and where it may do without."""

import http.client
import socket
import ssl

from far import ADDRESS, run_far
from gateway import TOKEN, GatewayTest
from harness import make_certificate


class Https(GatewayTest):
    authority = make_certificate("authority")
    certificate, key = make_certificate("127.0.0.1", authority)

    def test_it_serves_tls_and_nothing_else(self):
        self.serve(self.url, "--tls-cert", self.certificate, "--tls-key", self.key)
        self.enterContext(socket.create_connection(("127.0.0.1", self.port)))  # It never begins its handshake.
        self.assertRaises((OSError, http.client.HTTPException), self.post, "grant", {"assets": {"gold": 1}})
        link = http.client.HTTPSConnection("127.0.0.1", self.port, timeout=30,
                                           context=ssl.create_default_context(cafile=self.authority[0]))
        self.addCleanup(link.close)
        for method, path, body, status in [("POST", "/v1/accounts/mira/grant", '{"assets":{"gold":5}}', 200),
                                           ("GET", "/console/chart.min.js", None, 200),
                                           ("POST", "/v1/accounts/mira/grant", "x" * 70000, 413)]:
            link.request(method, path, body, {"Authorization": f"Bearer {TOKEN}", "Idempotency-Key": "k"})
            reply = link.getresponse()
            self.assertEqual((reply.status, len(reply.read())), (status, int(reply.headers["Content-Length"])))
        self.assertEqual(self.held("mira"), 5)

    def test_it_ends_tls_before_it_closes(self):
        self.serve(self.url, "--tls-cert", self.certificate, "--tls-key", self.key)
        context = ssl.create_default_context(cafile=self.authority[0])
        context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
        with context.wrap_socket(socket.create_connection(("127.0.0.1", self.port), timeout=30),
                                 server_hostname="127.0.0.1", suppress_ragged_eofs=False) as link:
            link.sendall(b"GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n")
            self.assertIn(b'"ok"', b"".join(iter(lambda: link.recv(4096), b"")))

    def test_wrong_files_are_named(self):
        for files, cause in [(["--tls-cert", self.certificate], "both"),
                             (["--tls-cert", self.key, "--tls-key", self.key], "--tls-cert"),
                             (["--tls-cert", self.certificate, "--tls-key", self.authority[1]], "--tls-key")]:
            refused = self.run_command("serve", "--http", "0", *files, env={"BURSAR_HTTP_TOKEN": TOKEN})
            self.assertEqual(refused.returncode, 2)
            self.assertIn(cause, refused.stderr)

    def test_beyond_loopback_it_needs_tls_or_a_proxy(self):
        def start(*words):
            """The port is taken, so a gateway that gets as far as listening ends too."""
            return run_far(self.server, *words, env={"BURSAR_HTTP_TOKEN": TOKEN})[0]
        serve = ["serve", "--db", "memory:"]
        for command in (serve, ["demo"]):
            for host in (ADDRESS, "0.0.0.0", "[::]"):
                refused = start(*command, "--http", f"{host}:3306")
                self.assertEqual(refused.returncode, 2)
                self.assertRegex(refused.stderr, "--tls-cert.*--plain-http")
        for way_on in (["--plain-http"], ["--tls-cert", self.certificate, "--tls-key", self.key]):
            self.assertIn("can't listen", start(*serve, "--http", f"{ADDRESS}:3306", *way_on).stderr)
