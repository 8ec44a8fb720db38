"""What the console's tests share: Chromium, a proxy with faults, nginx, and an agent's hands."""

import contextlib
import http.client
import http.server
import os
import shutil
import subprocess
import threading
import urllib.parse

from selenium import webdriver
from selenium.common.exceptions import ElementClickInterceptedException, StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from gateway import GatewayTest, token_entry
from harness import ENVIRONMENT, SAMPLE, eventually, free_port, is_listening, make_certificate, scratch, write

MIRA = '<img src=x onerror=alert(1)>/?#%41&"'
MARKUP = "<script>alert(1)</script><b>bold</b>"
READS = ["balance", "history", "lookup", "shop", "items", "holds", "odds"]
TOKENS = (token_entry("reader", "reader-secret-of-a-length", READS)
          + token_entry("agent", "agent-secret-of-a-length", READS + ["grant", "refund"], "{ gems_free = 500 }")
          + token_entry("lead", "lead-secret-of-a-length",
                        READS + ["grant", "refund", "freeze", "unfreeze", "reset", "force", "chargeback"],
                        '"unlimited"'))
READER, AGENT, LEAD = (f"{name}-secret-of-a-length" for name in ("reader", "agent", "lead"))


def start_chromium():
    options = webdriver.ChromeOptions()
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "disable-dev-shm-usage", "no-proxy-server", "lang=en-US",
                 "window-size=1366,900", *(["no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.accept_insecure_certs = True
    options.ignore_local_proxy_environment_variables()
    return webdriver.Chrome(service=Service(shutil.which("chromedriver"), env=ENVIRONMENT), options=options)


class Relay(http.server.ThreadingHTTPServer):
    """Stands before the gateway, under a prefix. While `fault` is set, it is the fate of each write, or with
    "no answer" of each call to /v1. `keys` are those of the writes."""

    def __init__(self, gateway_port):
        super().__init__(("127.0.0.1", 0), RelayedCall)
        self.gateway_port, self.fault, self.paths, self.keys = gateway_port, None, [], []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class RelayedCall(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_write = self.command == "POST" and b'"dry_run"' not in sent
        fault = self.server.fault if is_write or (self.server.fault == "no answer" and "/v1/" in self.path) else None
        self.server.keys += self.headers.get_all("Idempotency-Key", []) if is_write else []
        if fault == "held":
            eventually(lambda: self.server.fault is None)
        if fault == "dropped":
            return
        if fault == "unavailable":
            return self.answer(503, [], b'{"status":"unavailable","error":"database","message":"it is down"}')
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.gateway_port)) as link:
            link.request(self.command, self.path.removeprefix("/economy"), sent, self.headers)
            reply = link.getresponse()
            status, body = reply.status, reply.read()
        self.server.paths.append(self.path)
        if fault == "unknown":
            status, body = 504, b'{"status":"unknown","error":"in_doubt"}'
        if fault not in ("no answer", "lost reply"):
            self.answer(status, reply.getheaders(), body)

    def answer(self, status, headers, body):
        with contextlib.suppress(OSError):
            self.send_response(status)
            for name, value in headers:
                if name not in ("Content-Length", "Connection"):
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def start_nginx(test, port):
    """It serves TLS, and passes /support/world-1/ on to that port. Gives the address of that prefix."""
    home, own_port = scratch(), free_port()
    certificate, key = make_certificate("127.0.0.1", make_certificate("authority"))
    folders = "".join(f"{name}_temp_path {home}/{name};"
                      for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    settings = write(f"""
        daemon off; master_process off; pid {home}/pid; events {{}}
        http {{
          access_log off; {folders}
          server {{
            listen 127.0.0.1:{own_port} ssl; ssl_certificate {certificate}; ssl_certificate_key {key};
            location /support/world-1/ {{ proxy_pass http://127.0.0.1:{port}/; }}
          }}
        }}""")
    nginx = test.enterContext(subprocess.Popen(["/usr/sbin/nginx", "-c", settings, "-e", home / "log"]))
    test.addCleanup(nginx.terminate)
    eventually(lambda: is_listening(own_port))
    return f"https://127.0.0.1:{own_port}/support/world-1"


class Agent:
    """Does in the page what a person would."""

    @classmethod
    def setUpClass(cls):
        cls.page = start_chromium()
        cls.addClassCleanup(cls.page.quit)

    def tearDown(self):
        faults = [line for line in self.page.get_log("browser") if line["source"] != "network"]
        self.assertEqual(faults, [])
        self.assertEqual(self.all("main img, main script, main b, dialog img, dialog b, #notices img"), [])
        self.page.get("about:blank")

    def all(self, selector):
        return self.page.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return eventually(lambda: self.all(selector))[0]

    def text(self, selector="main"):
        return self.page.execute_script("return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def sees(self, words, selector="main"):
        try:
            eventually(lambda: words in self.text(selector))
        except AssertionError:
            self.fail(f"{words!r} isn't in {self.text(selector)!r}")

    def stops_seeing(self, words, selector="main"):
        eventually(lambda: words not in self.text(selector))

    def is_loading(self):
        """A part that loads moves those below it."""
        return bool(self.all("main[aria-busy], main [aria-busy]"))

    def click(self, words, within="main"):
        def try_once():
            if not within.startswith(("dialog", "header", "#notices")) and self.is_loading():
                return False
            with contextlib.suppress(ElementClickInterceptedException, StaleElementReferenceException):
                for each in self.all(f"{within} :is(a, button, summary, label)"):
                    if words in each.text:
                        each.click()
                        return True
        eventually(try_once)

    def press(self, *keys):
        ActionChains(self.page).send_keys(*keys).perform()

    def buttons(self):
        return [each.text for each in self.all(".title button")]

    def sign_in(self, token, view=""):
        self.go(view)
        self.one("input[type=password]").send_keys(token, Keys.ENTER)
        self.sees("Sign out", "header")

    def go(self, view):
        self.page.get(f"{self.console}#/{view}")

    def use_a_phone(self):
        self.page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                  {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True})
        self.addCleanup(self.page.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})

    def find(self, query):
        self.one("#query").clear()
        self.one("#query").send_keys(query, Keys.ENTER)

    def review(self, reason=MARKUP):
        self.one("dialog [name=reason]").send_keys(reason, Keys.ENTER)
        self.sees("Confirm:", "dialog")

    def confirm(self, reason=MARKUP):
        self.review(reason)
        self.click("Confirm", "dialog")
        eventually(lambda: not self.all("dialog"))

    def fill_grant(self, asset, amount):
        self.click("Grant", ".title")
        Select(self.one("dialog [name=asset]")).select_by_value(asset)
        self.one("dialog [name=amount]").send_keys(amount)


def view(name, **fields):
    return f"{name}?{urllib.parse.urlencode(fields)}"


def player(account, **fields):
    return view("player", account=account, **fields)


class ConsoleTest(Agent, GatewayTest):
    catalog = SAMPLE

    def serve(self, url):
        self.tokens = write(TOKENS)
        super().serve(url, "--tokens", self.tokens)
        self.relay = self.enterContext(Relay(self.port))
        self.addCleanup(self.relay.shutdown)
        self.console = f"http://127.0.0.1:{self.relay.server_port}/economy/console"

    def tearDown(self):
        super().tearDown()
        self.assertNotIn("secret", self.gateway.log() + "".join(self.relay.paths))
