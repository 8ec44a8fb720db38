"""Drives the built command from outside, on a real server.

BURSAR_BUILD is the build directory, and BURSAR_TEST_SERVER the mysqld or mariadbd to start.
"""

import atexit
import contextlib
import fcntl
import functools
import itertools
import json
import os
import queue
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
import unittest
import urllib.request
from pathlib import Path

import pymysql

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BURSAR_BUILD", ROOT / "build/release"))
PROGRAM = Path(os.environ.get("BURSAR_TEST_SERVER", "/usr/sbin/mariadbd"))
CATALOG = ROOT / "tests/catalog.toml"
SAMPLE = ROOT / "config/catalog.toml"
PATIENCE = 60
TAKE_EVENTS = ("events", "--consumer", "default")
DRAW_KEY = "a key for the tests' draws, and no others"
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if name not in ("BURSAR_DB", "BURSAR_HTTP_TOKEN", "BURSAR_EVENTS_TO")
               and not name.lower().endswith("_proxy")} | {"BURSAR_DRAW_KEY": DRAW_KEY}
SCRATCH = tempfile.TemporaryDirectory(prefix="bursar-")
numbers = itertools.count(1)
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def scratch():
    return Path(tempfile.mkdtemp(dir=SCRATCH.name))


def write(text, name="file"):
    path = scratch() / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def free_port():
    """Below the ports that the kernel hands out, so that no connection takes it first."""
    while True:
        port = random.SystemRandom().randrange(12000, 32000)
        with socket.socket() as trial, contextlib.suppress(OSError):
            trial.bind(("127.0.0.1", port))
            return port


def is_listening(port):
    with socket.socket() as trial:
        return trial.connect_ex(("127.0.0.1", port)) == 0


def eventually(condition, seconds=PATIENCE):
    limit = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < limit, f"the condition didn't come true in {seconds} s"
        time.sleep(0.02)
    return value


def lines_of(requests):
    return "".join(json.dumps(request) + "\n" for request in requests)


def parse_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def bursar(*words, stdin="", env=None, cwd=None, stdout=subprocess.PIPE):
    return subprocess.run([BUILD / "bursar", *words], input=stdin, stdout=stdout, stderr=subprocess.PIPE,
                          encoding="utf-8", timeout=4 * PATIENCE, env=ENVIRONMENT | (env or {}), cwd=cwd or scratch())


def with_clock_off_by(seconds):
    """The variables for a command."""
    return {"LD_PRELOAD": str(BUILD / "tests/libbursar_wrong_clock.so"), "BURSAR_CLOCK_ERROR": str(seconds),
            "ASAN_OPTIONS": "verify_asan_link_order=0"}


def make_certificate(name, authority=None):
    """Returns its file and its key's. Without an authority, it is one."""
    certificate, key = scratch() / "certificate.pem", scratch() / "key.pem"
    role = ["-addext", "keyUsage=critical,keyCertSign"]
    if authority:
        role = ["-CA", authority[0], "-CAkey", authority[1], "-addext", "basicConstraints=CA:FALSE",
                "-addext", f"subjectAltName={'IP' if name[0].isdigit() else 'DNS'}:{name}"]
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}",
                    "-out", certificate, "-keyout", key, *role], check=True, capture_output=True)
    return certificate, key


def new_server_home():
    """A copy of one that the build directory keeps, since a server takes seconds to set up its data."""
    pattern = BUILD / "servers" / f"{PROGRAM.name}-{PROGRAM.stat().st_mtime_ns}"
    pattern.mkdir(parents=True, exist_ok=True)
    with open(pattern / "copying.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (pattern / "ready").exists():
            subprocess.run([BUILD / "bursar_test_server", pattern, PROGRAM, "--skip-networking"], input=b"",
                           stdout=subprocess.DEVNULL, check=True)
            (pattern / "ready").touch()
    # auto.cnf has MySQL's id, which the members of a cluster mustn't share.
    return shutil.copytree(pattern, scratch(), symlinks=True, dirs_exist_ok=True,
                           ignore=shutil.ignore_patterns("auto.cnf", "server.log"))


class Server:
    """Started by the command's own launcher, with a port on loopback as well."""

    def __init__(self, *arguments, restart_with=()):
        """`restart_with` is for arguments that a server can't have at its first start."""
        self.port, self.home = free_port(), new_server_home()
        self.socket = self.home / "data/server.sock"
        self._launch(arguments)
        if restart_with:
            atexit.unregister(self.launcher.communicate)
            self.launcher.communicate()
            self._launch(restart_with)

    def _launch(self, arguments):
        self.launcher = subprocess.Popen(
            [BUILD / "bursar_test_server", self.home, PROGRAM, "--bind-address=127.0.0.1", f"--port={self.port}",
             "--character-set-server=latin1", "--sql-mode=", "--default-time-zone=+09:00", *arguments],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        atexit.register(self.launcher.communicate)
        self.pid = int(self.launcher.stdout.readline())

    def connect(self, database=None):
        return pymysql.connect(host="127.0.0.1", port=self.port, user="root", database=database, autocommit=True,
                               read_timeout=PATIENCE, ssl_disabled=True, charset="utf8mb4")

    def kill_and_restart(self):
        os.kill(self.pid, signal.SIGKILL)
        eventually(lambda: not Path(f"/proc/{self.pid}").exists())
        print(file=self.launcher.stdin, flush=True)
        self.pid = int(self.launcher.stdout.readline())


@functools.cache
def shared_server():
    return Server()


def query(session, sql, *values):
    with session.cursor() as cursor:
        cursor.execute(sql, values or None)
        return list(cursor.fetchall())


class Process:
    """A running command. Each line that it prints is JSON."""

    def __init__(self, *words, env=None, metrics=False, host=None):
        """`host` is one of network.py."""
        self.address, inside = (host.address, host.inside) if host else ("127.0.0.1", [])
        self.metrics_port = free_port() if metrics else None
        extra = ["--metrics", f"{self.address}:{self.metrics_port}"] if metrics else []
        self.log_file = scratch() / "log"
        with open(self.log_file, "w") as log:
            self.process = subprocess.Popen([*inside, BUILD / "bursar", *words, *extra], stdin=subprocess.PIPE,
                                            stdout=subprocess.PIPE, stderr=log, env=ENVIRONMENT | (env or {}),
                                            cwd=scratch())
        self.printed = queue.SimpleQueue()
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                if line.endswith(b"\n"):
                    self.printed.put(line)
        self.printed.put(b"null")

    def send(self, *requests):
        self.process.stdin.write(lines_of(requests).encode())
        self.process.stdin.flush()

    def next(self):
        """None once it has ended."""
        return json.loads(self.printed.get(timeout=PATIENCE))

    def ask(self, request):
        self.send(request)
        return self.next()

    def log(self):
        return self.log_file.read_text()

    def scrape(self):
        with opener.open(f"http://{self.address}:{self.metrics_port}/metrics", timeout=PATIENCE) as page:
            return page.read().decode()

    def metric(self, name):
        """Waits for it to exist, since a consumer's gauges come with the first reading of the database."""
        def read():
            samples = dict(line.rsplit(" ", 1) for line in self.scrape().splitlines() if not line.startswith("#"))
            return samples.get("bursar_" + name)
        return float(eventually(read))

    def freeze(self):
        """Returns once every thread has stopped."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def end(self, number=signal.SIGKILL):
        """Returns its exit status. With None, it sends no signal."""
        if number is not None:
            self.process.send_signal(number)
        status = self.process.wait(PATIENCE)
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        self.reader.join()
        assert "Sanitizer" not in self.log() and "runtime error" not in self.log(), self.log()
        return status


def keyed(op, account, **fields):
    return {"op": op, "account": account, "key": f"key-{next(numbers)}"} | fields


def grant(account, **assets):
    return keyed("grant", account, assets=assets)


def spend(account, **assets):
    return keyed("spend", account, assets=assets)


def purchase(account, offer):
    return keyed("purchase", account, offer=offer)


def gift(sender, receiver, **assets):
    return keyed("transfer", sender, moves=[{"from": sender, "to": receiver, "assets": assets}])


def forge(account, data=""):
    return keyed("grant", account, new_items=[{"asset": "blade", "data": data}])


def hand_over(sender, receiver, item):
    return keyed("transfer", sender, moves=[{"from": sender, "to": receiver, "items": [{"id": item}]}])


def hold(account, assets, **fields):
    return keyed("hold", account, assets=assets, **fields)


def batch(account, *steps):
    """Each step is a request, whose key is dropped."""
    return keyed("batch", account, steps=[{name: step[name] for name in step if name != "key"} for step in steps])


def check(account, **assets):
    return {"op": "check", "account": account, "assets": assets}


def balance(account):
    return {"op": "balance", "account": account}


def outcome(result):
    return result.get("error", result["status"])


class DatabaseTest(unittest.TestCase):
    """Each test has a new database with `catalog` published."""

    catalog = CATALOG
    rehearsal = None
    new_server = staticmethod(shared_server)

    def setUp(self):
        self.server = self.new_server()
        self.database = f"test_{next(numbers)}"
        self.url = self.url_at(self.server.port)
        self.publish()

    def publish(self):
        self.succeed("catalog", "publish", self.catalog)

    def allow_any_clock(self):
        """The helpers here call it before each `--now`."""
        if self.rehearsal != self.url:
            self.succeed("migrate", "--rehearsal", "--yes")
            self.rehearsal = self.url

    def url_at(self, port):
        return f"mysql://root@127.0.0.1:{port}/{self.database}"

    def session(self):
        return self.enterContext(self.server.connect(self.database))

    def sql(self, statement, *values):
        with self.server.connect(self.database) as session:
            return query(session, statement, *values)

    def run_command(self, *words, **how):
        if "--now" in words:
            self.allow_any_clock()
        return bursar(*words, "--db", self.url, **how)

    def succeed(self, *words, **how):
        finished = self.run_command(*words, **how)
        self.assertEqual(finished.returncode, 0, finished.stderr + finished.stdout[-2000:])
        return finished.stdout

    def assert_fails(self, status, words, *command):
        failed = self.run_command(*command)
        self.assertIn(words, failed.stdout + failed.stderr)
        self.assertEqual(failed.returncode, status)
        return failed

    def apply(self, *requests):
        """In a process of its own."""
        results = parse_lines(self.run_command("apply", stdin=lines_of(requests)).stdout)
        self.assertEqual(len(results), len(requests))
        return results

    def apply_at(self, now, *requests):
        return parse_lines(self.succeed("apply", "--now", now, stdin=lines_of(requests)))

    def start(self, *words, **how):
        process = Process(*words, **how)
        self.addCleanup(process.end)
        return process

    def engine(self, *words, port=None, settings="", metrics=True):
        """A running `apply`, once it has connected."""
        if "--now" in words:
            self.allow_any_clock()
        started = self.start("apply", "--db", self.url_at(port or self.server.port), "--config", write(settings),
                             *words, metrics=metrics)
        self.assertIsNotNone(started.ask(balance("nobody")), started.log())
        return started

    def held(self, account, asset="gold"):
        return self.sql("SELECT COALESCE(SUM(amount), 0) FROM balances WHERE account = %s AND asset = %s",
                        account, asset)[0][0]

    def tamper(self, account, **amounts):
        self.sql(edit_of(account, **amounts))


def edit_of(account, **amounts):
    """The SQL that sets some of the recent balances in an account's row."""
    recent = "recent_balances"
    for asset, amount in amounts.items():
        recent = f"REGEXP_REPLACE(CONVERT({recent} USING utf8mb4), '\n{asset}\t[0-9]+', '\n{asset}\t{amount}')"
    return f"UPDATE accounts SET recent_balances = {recent} WHERE account = '{account}'"


class Redis:
    """It keeps its data across a restart."""

    def __init__(self, test, *arguments):
        self.port, home = free_port(), scratch()
        self.socket = home / "redis.sock"
        self.words = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--unixsocket", self.socket,
                      "--dir", home, "--save", "3600 1", "--logfile", "log", *arguments]
        self.start()
        test.addCleanup(self.stop)

    def start(self):
        self.process = subprocess.Popen(self.words)
        eventually(lambda: is_listening(self.port))

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def events(self, stream, *login):
        lines = subprocess.check_output(["redis-cli", "-p", str(self.port), *login, "--raw", "XRANGE", stream, "-",
                                         "+"], text=True).splitlines()
        return [json.loads(line) for line in lines if line.startswith("{")]
