"""A proxy on loopback in front of a gateway, which fails as load balancers do."""

import collections
import http.client
import http.server
import itertools
import threading
import time

from harness import PATIENCE
from proxy import cut


class HttpProxy(http.server.ThreadingHTTPServer):
    """`fault` is called for each call, and says what becomes of it:

    None        it is passed on, with its reply
    "drop"      the gateway never gets it, and the caller is cut off
    "lose"      the gateway runs it, and the caller is cut off
    "cut"       the same, half way through the reply
    "silence"   the gateway runs it, and the caller hears nothing
    "drip"      the same, but for a header that never ends
    a pair      the gateway runs it, and the caller gets this HTTP code and body
    """

    request_queue_size = 256

    def __init__(self, test, gateway_port, fault):
        super().__init__(("127.0.0.1", 0), Passer)
        self.gateway_port, self.fault = gateway_port, fault
        self.port = self.server_address[1]
        self.fired = collections.Counter()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        test.addCleanup(self.server_close)
        test.addCleanup(self.shutdown)

    def handle_error(self, *_):
        """A caller that gives up is no news."""


class Passer(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.fault()
        self.server.fired[fault] += 1
        if fault != "drop":
            link = http.client.HTTPConnection("127.0.0.1", self.server.gateway_port, timeout=PATIENCE)
            link.request(self.command, self.path, body or None, dict(self.headers))
            reply = link.getresponse()
            code, text = fault if isinstance(fault, tuple) else (reply.status, reply.read())
            link.close()
        endless = itertools.chain([b"HTTP/1.1 200 OK\r\nServer: "], itertools.repeat(b"x"))
        while fault == "drip":
            self.wfile.write(next(endless))
            time.sleep(0.05)
        if fault == "silence":
            self.rfile.read()
        elif fault not in ("drop", "lose"):
            self.send_response(code)
            self.send_header("Content-Length", len(text))
            self.end_headers()
            self.wfile.write(text[:len(text) // 2] if fault == "cut" else text)
        if isinstance(fault, str):
            cut(self.connection)

    do_POST = do_GET

    def log_message(self, *_):
        pass
