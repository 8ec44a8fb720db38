"""Both clients, each in a process of its own, through the same faults."""

import collections
import itertools
import json
import random
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future

from gateway import API, TOKEN, GatewayTest, conform
from harness import (ENVIRONMENT, PATIENCE, ROOT, eventually, forge, free_port, grant, hold, make_certificate, numbers,
                     outcome, query, write)
from http_proxy import HttpProxy
from money import SUPPORT
from proxy import Proxy

GATEWAY_TIMEOUT = (504, b"<h1>Gateway Time-out</h1>")
# As a proxy with a JSON error page may say it.
LOOK_ALIKE = (503, b'{"status":"unavailable"}')
BAD_TOKEN = (401, b'{"status":"invalid","error":"bad_request","message":"the token is wrong"}')
BUSY = (503, b'{"status":"unavailable","error":"overloaded","message":"busy"}')


class Client:
    def __init__(self, test, words, options):
        self.process = subprocess.Popen([*words, json.dumps(options)], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        text=True, env=ENVIRONMENT | {"PYTHONPATH": ROOT / "clients/python"})
        self.open = {}
        self.reader = threading.Thread(target=self._read)
        self.reader.start()
        test.addCleanup(self._end)

    def _read(self):
        for line in self.process.stdout:
            number, result = json.loads(line)
            self.open.pop(number).set_result(result)

    def _end(self):
        self.process.kill()
        self.reader.join()
        self.process.__exit__(None, None, None)

    def begin(self, method, fields):
        number = next(numbers)
        self.open[number] = result = Future()
        print(json.dumps([number, method, fields]), file=self.process.stdin, flush=True)
        return result

    def __call__(self, method, **fields):
        return self.begin(method, fields).result(PATIENCE)

    def grant_coins(self, count):
        """Each a coin to one of ten accounts."""
        return [self.begin("send", grant(f"player-{number % 10}", gold=1)) for number in range(count)]


class Clients:
    def client(self, *ports, scheme="http", **options):
        gateways = [f"{scheme}://127.0.0.1:{port}" for port in ports or [self.port]]
        return Client(self, self.driver, {"gateways": gateways, "token": TOKEN} | options)

    def assert_each_paid_once(self, calls):
        results = [each.result(PATIENCE) for each in calls]
        self.assertEqual(collections.Counter(map(outcome, results)), {"ok": len(calls)})
        self.assertEqual(self.sql("SELECT SUM(amount) FROM balances WHERE asset = 'gold'"), [(len(calls),)])
        return results

    def test_every_op(self):
        call, used = self.client(), set()

        def succeed(op, **fields):
            route = API["paths"].get(f"/v1/accounts/{{account}}/{op}", {})
            owner = {"account": "mira"} if route and "source" not in fields or op == "reward" else {}
            key = {"key": f"key-{next(numbers)}"} if "post" in route and op != "reward" else {}
            result = call(op, **owner | key | fields)
            self.assertEqual(result["status"], "ok", result)
            used.add(op)
            return result

        made = succeed("grant", assets={"gold": 900}, new_items=[{"asset": "blade"}])
        succeed("spend", assets={"gold": 1})
        succeed("refund", of=succeed("purchase", offer="potion")["transaction"])
        succeed("reward", reward="gem_pack", source="a&b +c")
        succeed("adjust", changes={"gold": -1}, **SUPPORT)
        succeed("transfer", moves=[{"from": "mira", "to": "guest", "assets": {"gold": 1}}])
        succeed("edit", item=made["items"][0]["id"], data="검")
        succeed("capture", of=succeed("hold", assets={"gold": 1})["transaction"], spend=True)
        succeed("release", of=succeed("hold", assets={"gold": 1})["transaction"])
        succeed("batch", steps=[{"op": "reward", "reward": "daily_login"}])
        succeed("reset", reward="daily_login", **SUPPORT)
        succeed("merge", account="guest", into="mira")
        for op in ("freeze", "unfreeze"):
            succeed(op, **SUPPORT)
        self.assertTrue(succeed("lookup", source="a&b +c")["found"])
        self.assertEqual(call("chargeback", source="a&b +c", at="2027-01-01T00:00:00Z")["account"], "mira")
        self.assertEqual(succeed("balance", only=["gold"])["balances"], {"gold": self.held("mira")})
        self.assertTrue(succeed("purchase", offer="potion", dry_run=True, key=None)["dry_run"])
        self.assertEqual(outcome(call("odds", account="mira", table="none")), "unknown_table")
        self.assertEqual(succeed("catalog")["version"], 1)
        for op in ("history", "shop", "items", "holds"):
            succeed(op)
        self.assertEqual(used | {"chargeback", "odds"},
                         {path.split("/")[-1] for path in API["paths"] if path.startswith("/v1/")})

    def test_ids_and_amounts_stay_exact(self):
        call, most = self.client(), 2**53 - 1
        for name in ("..", ".", "미라/a b?c#d%41+", "1001.0", "😀"):
            result = call("grant", account=name, key=name, assets={"gold": most})
            self.assertEqual([result[each] for each in ("account", "key", "balances")], [name, name, {"gold": most}])
            self.assertEqual(call("lookup", account=name, key=name)["result"]["changes"], {"gold": most})
        self.assertIn('"a,b"', call("balance", account="mira", only=["a,b"])["message"])
        for wrong in ({"assets": {"gold": 1.5}}, {"assets": {"gold": 2**53}}, {"account": 7.65e16}, {"key": "k "},
                      {"key": "a\r\nb: c"}, {"key": "\ud800"}, {"account": "\ud800"}, {"account": None},
                      {"key": None}, {"op": "transfer", "assets": None,
                                      "moves": [{"from": "😀", "to": 7.65e16, "assets": {"gold": 1}}]}):
            self.assertEqual(outcome(call("send", **grant("😀", ticket=1) | wrong)), "bad_request", wrong)
        self.assertEqual(self.sql("SELECT COUNT(*) FROM transactions"), [(5,)])

    def test_iterators_go_through_every_page(self):
        self.apply(grant("mira", gold=9), *[forge("mira") for _ in range(5)],
                   *[hold("mira", {"gold": 1}) for _ in range(3)])
        call = self.client()
        self.assertEqual([each["version"] for each in call("each_transaction", account="mira", limit=2)],
                         list(range(9, 0, -1)))
        self.assertEqual(len({each["id"] for each in call("each_item", account="mira", limit=2)}), 5)
        self.assertEqual(len({each["transaction"] for each in call("each_hold", account="mira", limit=1)}), 3)
        pages = call("pages", op="shop", account="mira", limit=2)
        self.assertEqual([name for page in pages for name in page["offers"]],
                         list(call("shop", account="mira")["offers"]))
        self.assertEqual(call("each_item", account="mira", asset="glod")["thrown"]["error"], "unknown_asset")

    def test_lost_replies(self):
        faults = ["drop", "lose", "cut", "silence", GATEWAY_TIMEOUT, LOOK_ALIKE, (200, b"<h1>Welcome</h1>")]
        dice = random.Random(1)
        proxy = HttpProxy(self, self.port, lambda: dice.choice(faults + 10 * [None]))
        results = self.assert_each_paid_once(self.client(proxy.port, attempt_seconds=1).grant_coins(200))
        self.assertEqual(set(proxy.fired), {None, *faults})
        self.assertTrue(any(each["replayed"] for each in results))

    def test_what_may_have_landed_is_never_reported_as_failed(self):
        for first, then in [("lose", BUSY), ("lose", BAD_TOKEN), (LOOK_ALIKE, LOOK_ALIKE), ("silence", "silence"),
                            ("drip", "drip"), (GATEWAY_TIMEOUT, BUSY)]:
            faults = itertools.chain([first], itertools.repeat(then))
            proxy = HttpProxy(self, self.port, faults.__next__)
            call = self.client(proxy.port, free_port(), timeout_seconds=1)
            result = call("send", **grant("mira", gold=1))
            conform(result, {"$ref": "#/components/schemas/Failure"})
            self.assertEqual((result["status"], result["error"]), ("unknown", "in_doubt"), (first, then))
            self.assertNotEqual(call("balance", account="mira")["status"], "unknown")
        self.assertEqual(self.held("mira"), 6)

    def test_what_was_never_sent_is_unavailable(self):
        result = self.client(free_port(), free_port(), timeout_seconds=0.5)("send", **grant("mira", gold=1))
        self.assertEqual((result["status"], result["error"]), ("unavailable", "unreachable"))
        self.assertIn("token", self.client(token="x" * 16)("send", **grant("mira", gold=1))["message"])

    def test_a_commit_in_doubt_is_settled(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        self.serve(self.url_at(proxy.port), "--deadline", "0.5", "--config", write("audit_interval_seconds = 0"))
        commit = proxy.trap("late")
        calls = self.client().grant_coins(1)
        eventually(lambda: "to settle" in self.gateway.log())
        commit.release()
        self.assertTrue(self.assert_each_paid_once(calls)[0]["replayed"])

    def test_a_killed_gateway(self):
        spare, rival = self.port, self.session()
        self.serve(self.url)
        call = self.client(self.port, spare)
        calls = call.grant_coins(100)
        self.assert_each_paid_once(calls)
        rival.begin()
        query(rival, "SELECT * FROM accounts WHERE account = 'player-0' FOR UPDATE")
        calls += call.grant_coins(400)
        eventually(lambda: "lock" in self.gateway.log())
        self.assertFalse(all(each.done() for each in calls))
        self.gateway.end(signal.SIGKILL)
        rival.rollback()
        self.assert_each_paid_once(calls)

    def test_overload(self):
        self.listen(self.start("serve", "--http", "0", "--db", self.url, "--config", write("max_pending = 4"),
                               env={"BURSAR_HTTP_TOKEN": TOKEN}, metrics=True))
        self.assert_each_paid_once(self.client().grant_coins(100))
        self.assertGreater(self.gateway.metric("overloaded_total"), 0)

    def test_tls_is_verified(self):
        authority = make_certificate("authority")
        certificate, key = make_certificate("127.0.0.1", authority)
        self.serve(self.url, "--tls-cert", certificate, "--tls-key", key)
        stranger = self.client(scheme="https", timeout_seconds=0.5)("send", **grant("mira", gold=1))
        self.assertEqual(outcome(stranger), "unreachable")
        self.assertIn("certificate", stranger["message"])
        self.assert_each_paid_once(self.client(scheme="https", **self.trusting(authority[0])).grant_coins(100))

    def test_a_token_stays_out_of_plain_text_beyond_loopback(self):
        """It is refused before any call."""
        options = json.dumps({"gateways": ["http://192.0.2.1:8080"], "token": TOKEN})
        refused = subprocess.run([*self.driver, options], input="", capture_output=True, text=True,
                                 env=ENVIRONMENT | {"PYTHONPATH": ROOT / "clients/python"})
        self.assertIn("plain text", refused.stderr)
        self.assertNotIn(TOKEN, refused.stderr)


class TypeScript(Clients, GatewayTest):
    driver = ["node", ROOT / "tests/clients/driver.mjs"]

    @staticmethod
    def trusting(authority):
        return {"ca": authority.read_text()}


class Python(Clients, GatewayTest):
    driver = [sys.executable, "-B", ROOT / "tests/clients/driver.py"]

    @staticmethod
    def trusting(authority):
        return {"ca_file": str(authority)}
