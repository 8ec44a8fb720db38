import contextlib
import http.client
import random
import re
import resource
import signal
import socket
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from gateway import API, TOKEN, GatewayTest
from harness import ENVIRONMENT, ROOT, SAMPLE, eventually, grant, keyed, query, write
from money import SUPPORT, MoneyTest, yen
from proxy import Proxy


def fields_of(schema):
    if "$ref" in schema:
        return fields_of(API["components"]["schemas"][schema["$ref"].split("/")[-1]])
    return set(schema.get("properties", {})).union(*map(fields_of, schema.get("allOf", []) + schema.get("anyOf", [])))


class Description(unittest.TestCase):
    def test_a_step_has_just_the_fields_of_the_writes(self):
        writes = [route["post"]["requestBody"]["content"]["application/json"]["schema"]
                  for path, route in API["paths"].items() if "post" in route and "{account}" in path]
        self.assertEqual(fields_of(API["components"]["schemas"]["Step"]) - {"op", "account"},
                         set().union(*map(fields_of, writes)) - {"steps", "into"})


class Gateway(GatewayTest):
    def test_every_op(self):
        granted = self.post("grant", {"assets": {"gold": 100, "ticket": 11}, "metadata": {"a": "b"}}, key="first")[1]
        for op, body in [("spend", {"assets": {"gold": 1}}), ("purchase", {"offer": "potion", "quantity": 2}),
                         ("reward", {"reward": "gem_pack", "source": "a&b +c"}), ("reward", {"reward": "daily_login"}),
                         ("transfer", {"moves": [{"from": "mira", "to": "jun", "assets": {"gold": 1}}]}),
                         ("refund", {"of": granted["transaction"], "partial": True}),
                         ("adjust", {"changes": {"potion": -1}} | SUPPORT), ("freeze", SUPPORT), ("unfreeze", SUPPORT)]:
            self.assertEqual(self.post(op, body)[0], 200, op)
        self.assertEqual(self.post("purchase", {"offer": "sword", "account": None, "assets": None})[0], 422)
        for path, field, value in [("accounts/mira/balance?cached=true", "version", 10),
                                   ("accounts/mira/history?include_refused=True&before=", "next", None),
                                   ("accounts/mira/history?limit=2&before=5", "next", 3),
                                   ("accounts/mira/lookup?key=first", "found", True),
                                   ("accounts/mira/lookup?key=other", "found", False),
                                   ("lookup?source=a%26b+%2Bc", "found", True),
                                   ("accounts/mira/shop", "catalog_version", 1)]:
            self.assertEqual(self.call("GET", "/v1/" + path)[1][field], value, path)
        self.assertEqual(self.post("grant", {"assets": {"gold": 1}}, account="미라/a b")[1]["account"], "미라/a b")

    def test_a_merge(self):
        self.post("grant", {"assets": {"gold": 5}}, account="guest")
        self.assertEqual(self.post("merge", {"into": "mira"}, account="guest")[1]["sides"][0]["balances"], {"gold": 5})
        status, refused, _ = self.post("grant", {"assets": {"gold": 5}}, account="guest")
        self.assertEqual((status, refused["error"], refused["details"]["into"]), (422, "account_closed", "mira"))
        read = self.call("GET", "/v1/accounts/guest/balance")[1]
        self.assertEqual((read["closed"], read["into"]), (True, "mira"))

    def test_filters_in_a_query(self):
        first = self.post("grant", {"assets": {"gold": 100, "ticket": 1, "potion": 1}})[1]
        self.post("spend", {"assets": {"gold": 1}})
        self.post("freeze", {"all": True} | SUPPORT)
        for fields, ops in [("ops=grant,freeze", ["freeze", "grant"]), ("ops=spend&ops=grant", ["spend", "grant"]),
                            ("asset=gold&ops=&after_version=1", ["spend"]), ("until=2020-01-01T00:00:00%2B09:00", []),
                            ("since=2020-01-01T00:00:00Z&ops=spend", ["spend"])]:
            page = self.call("GET", f"/v1/accounts/mira/history?{fields}")[1]
            self.assertEqual([each["op"] for each in page["transactions"]], ops, fields)
        for fields in ("only=gold,ticket", "only=gold&only=ticket"):
            read = self.call("GET", f"/v1/accounts/mira/balance?{fields}")[1]
            self.assertEqual((read["balances"], read["frozen_all"]), ({"gold": 99, "ticket": 1}, True))
        found = self.call("GET", f"/v1/accounts/mira/lookup?transaction={first['transaction']}")[1]
        self.assertEqual(found["result"]["key"], first["key"])
        for fields in ("limit=1&limit=2", "ops=steal", "since=yesterday", "asset=glod"):
            self.assertEqual(self.call("GET", f"/v1/accounts/mira/history?{fields}")[0], 400, fields)

    def test_draws_and_time(self):
        self.database += "_sample"
        self.url = self.url_at(self.server.port)
        self.succeed("catalog", "publish", SAMPLE)
        self.serve(self.url)
        self.post("grant", {"assets": {"coupon": 1, "hero_a": 2}})
        self.post("purchase", {"offer": "battle", "quantity": 10})
        self.assertEqual(len(self.post("purchase", {"offer": "ten_pull"})[1]["draws"]), 10)
        self.assertEqual(self.post("reset", {"counter": "limited", "operator": "support", "reason": "a test"})[0], 200)
        self.assertEqual(self.post("reward", {"reward": "pass_stipend"})[1]["error"], "not_eligible")
        self.assertEqual(self.post("regen", {})[0], 400)
        odds, read, page, past = (self.call("GET", "/v1/accounts/mira/" + path)[1] for path in (
            "odds?table=banner", "balance", "shop?tag=banner&limit=1&after=", "history"))
        self.assertEqual((odds["odds"]["hero"], odds["pity"]["limited"]), (0.01, 0))
        self.assertEqual((list(read["next_regen"]), list(read["expiring"])), (["stamina"], ["coupon"]))
        self.assertEqual((page["offers"]["ten_pull"]["draws"], page["next"]), ({"banner": 10}, None))
        self.assertEqual([each["op"] for each in past["transactions"][-2:]], ["grant", "regen"])

    def test_money(self):
        self.succeed("catalog", "publish", MoneyTest.catalog)
        receipt = {"reward": "gem_pack", "source": "a-1", "quantity": 2, "payment": yen(2000)}
        paid = self.post("reward", receipt)[1]
        trade = self.post("transfer", {"moves": [{"from": "mira", "to": "jun", "assets": {"gems_paid": 130}}]})[1]
        charged = self.post("refund", {"of": paid["transaction"], "quantity": 1, "debt": True, "restore": True})[1]
        self.assertEqual(self.call("GET", "/v1/accounts/mira/balance")[1]["debts"], {"gems_paid": 30})
        self.assertEqual(self.post("reward", receipt)[1]["refunded_by"], [charged["transaction"]])
        self.assertEqual(self.post("reward", receipt, account="jun")[1]["details"]["owner"], "mira")
        bought = self.post("grant", {"assets": {"gems_paid": 9}, "payment": yen(90)})[1]
        self.assertEqual(bought["repaid"], {"gems_paid": 9})
        self.post("spend", {"assets": {"gems": 1}}, account="jun")
        undone = self.post("refund", {"of": trade["transaction"], "partial": True, "force": True} | SUPPORT)[1]
        self.assertEqual(undone["shortfall_by_account"], {"jun": {"gems_paid": 1}})
        self.assertEqual(self.post("grant", {"assets": {"gold": 9}, "payment": yen(90)})[0], 400)

    def test_a_batch(self):
        steps = [{"op": "grant", "assets": {"sword": 2}, "force": True}, {"op": "check", "assets": {"sword": 2}},
                 {"op": "reward", "account": 1001, "reward": "daily_login"}]
        body = {"steps": steps, "operator": "support", "reason": "a test"}
        status, result, _ = self.post("batch", body, key="first")
        self.assertEqual((status, [step["op"] for step in result["steps"]]), (200, ["grant", "check", "reward"]))
        self.assertEqual(self.call("GET", "/v1/accounts/mira/lookup?key=first")[1]["result"]["steps"], result["steps"])
        self.assertEqual(self.post("batch", body)[1]["details"]["step"], 2)
        self.assertEqual(len(self.post("refund", {"of": result["transaction"]})[1]["steps"]), 2)
        self.assertEqual(self.post("check", {"assets": {"sword": 1}})[0], 400)

    def test_items_and_holds(self):
        made = self.post("grant", {"assets": {"gold": 9, "blade": 3}, "new_items": [{"asset": "blade", "data": "검"}]})
        kept, sold, spent, given = ([{"id": item["id"], "revision": 1}] for item in made[1]["items"])
        held = self.post("hold", {"items": kept, "lasts": "1d", "to": "jun"})[1]["transaction"]
        other = self.post("hold", {"assets": {"gold": 1}, "until": "2099-01-01T00:00:00Z"})[1]["transaction"]
        self.assertEqual(self.call("GET", "/v1/accounts/mira/balance")[1]["on_hold"], {"blade": 1, "gold": 1})
        for path, field, count in [("accounts/mira/holds", "holds", 2), ("accounts/mira/items?asset=blade", "items", 3),
                                   (f"lookup?item={kept[0]['id']}", "trail", 2)]:
            pages = [{"next": ""}]
            while pages[-1]["next"] is not None:
                pages.append(self.call("GET", f"/v1/{path}{'&' if '?' in path else '?'}limit=1&after="
                                              f"{pages[-1]['next']}")[1])
            self.assertEqual([len(page[field]) for page in pages[1:]], [1] * count)
        steps = [{"op": "check", "items": given}, {"op": "edit", "item": given[0]["id"], "data": "x", "bound": False},
                 {"op": "transfer", "moves": [{"from": "mira", "to": "jun", "items": [{"id": given[0]["id"]}]}]}]
        for op, body in [("purchase", {"offer": "sell_blade", "items": sold}), ("spend", {"items": spent}),
                         ("batch", {"steps": steps}), ("capture", {"of": held, "to": "jun"}),
                         ("release", {"of": other})]:
            self.assertEqual(self.post(op, body)[0], 200, op)
        status, result, _ = self.post("edit", {"item": given[0]["id"], "revision": 1, "data": ""}, account="jun")
        self.assertEqual((status, result["details"]["revision"]), (422, 2))
        self.assertIsNone(self.call("GET", f"/v1/lookup?item={sold[0]['id']}")[1]["owner"])

    def test_thirty_calls_with_one_key_make_one_purchase(self):
        self.apply(grant("mira", gold=1000))
        with ThreadPoolExecutor(30) as pool:
            replies = list(pool.map(lambda _: self.post("purchase", {"offer": "potion"}, key="once"), range(30)))
        self.assertEqual({(status, result["version"]) for status, result, _ in replies}, {(200, 2)})
        self.assertEqual(self.held("mira"), 975)
        self.assertEqual(self.post("purchase", {"offer": "sword"}, key="once")[0], 409)

    def test_a_wrong_call_changes_nothing(self):
        gold = {"assets": {"gold": 1}}
        for authorization in ("", "Bearer ", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}"):
            self.assertEqual(self.post("grant", gold, Authorization=authorization)[0], 401)
        for field in ("account", "op", "key"):
            status, result, _ = self.post("grant", gold | {field: "grant"})
            self.assertEqual(status, 400)
            self.assertIn(f'"{field}" comes from the path or a header', result["message"])
        self.assertEqual(self.call("POST", "/v1/accounts/mira/grant", gold | {"key": "k"})[0], 400)
        self.assertEqual(self.post("steal", gold)[0], 400)
        self.assertEqual(self.post("grant", gold | {"reason": "x" * 70000})[0], 413)
        self.assertEqual(self.post("grant", gold, Padding="x" * 9000)[0], 431)
        self.assertEqual(self.call("GET", "/v1/accounts/mira/grant")[0], 405)
        self.assertEqual(self.call("GET", "/v1/accounts/mira/history?limit=many")[0], 400)
        self.assertEqual(self.call("GET", "/v2")[0], 404)
        self.assertEqual(self.sql("SELECT COUNT(*) FROM transactions"), [(0,)])
        self.assertNotIn(TOKEN, self.gateway.log())

    def test_a_body_of_unclear_length_is_never_run_as_a_call(self):
        body = '{"assets":{"gold":1}}'
        hidden = (f"POST /v1/accounts/mira/grant HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\nIdempotency-Key: k\r\n"
                  f"Content-Length: {len(body)}\r\n\r\n{body}")
        for start in ("GET /healthz HTTP/1.1", "POST /v1/accounts/mira/grant HTTP/1.1"):
            for coding in ("gzip", "identity", "chunked, gzip", "gzip, chunked", "gzip\r\nContent-Length: 0", "",
                           "chunked\r\nTransfer-Encoding: gzip", "chunked\r\nContent-Length: 0"):
                with socket.create_connection(("127.0.0.1", self.port), timeout=30) as link:
                    link.sendall(f"{start}\r\nTransfer-Encoding: {coding}\r\n\r\n{hidden}".encode())
                    with link.makefile("rb") as replies:
                        self.assertEqual(re.findall(rb"HTTP/1.1 (\d+)", replies.read()), [b"400"], coding)
        self.assertEqual(self.held("mira"), 0)

    def test_a_step_may_have_the_empty_collections_of_other_ops(self):
        empty = {"assets": {}, "changes": {}, "expected_price": {}, "moves": [], "new_items": [], "items": [],
                 "metadata": {}}
        steps = [empty | {"op": "grant", "assets": {"gold": 30}}, empty | {"op": "reward", "reward": "daily_login"},
                 empty | {"op": "purchase", "offer": "potion", "expected_price": None}]
        self.assertEqual(self.apply(keyed("batch", "mira", steps=steps))[0]["status"], "ok")
        self.assertEqual(self.post("batch", {"steps": [steps[1] | {"assets": {"gold": 1}}]})[0], 400)
        self.assertEqual(self.post("purchase", {"offer": "potion", "expected_prize": {}})[0], 400)

    def test_a_capture_to_nobody_destroys_nothing(self):
        held = self.apply(grant("mira", gold=9), keyed("hold", "mira", assets={"gold": 9}))[1]["transaction"]
        for fields in ({}, {"to": None}, {"to": None, "spend": False}):
            status, result, _ = self.post("capture", {"of": held} | fields)
            self.assertEqual(status, 400)
            self.assertIn('"spend": true', result["message"])
        self.assertEqual(self.post("capture", {"of": held, "spend": True})[0], 200)

    def test_garbage_crashes_nothing(self):
        dice = random.Random(1)
        start = f"POST /v1/accounts/a/grant HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\n".encode()
        chunked = start + b"Transfer-Encoding: chunked\r\n\r\n"
        for prefix in [b"", b"GET /%zz\xff HTTP/1.1\r\n\r\n", start, chunked] * 25:
            with socket.create_connection(("127.0.0.1", self.port)) as link:
                link.sendall(prefix + dice.randbytes(dice.randrange(3000)))
        with socket.create_connection(("127.0.0.1", self.port)) as link:
            link.sendall(chunked + b"0\r\nLong: " + b"x" * 70000 + b"\r\n\r\n")
            self.assertIn(b" 431 ", link.recv(100))
        self.assertEqual(self.call("GET", "/healthz", Authorization="")[0], 200)
        self.assertEqual(self.gateway.end(signal.SIGTERM), 0)

    def test_at_the_bound_an_idle_connection_makes_room(self):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        idle = [self.enterContext(socket.create_connection(("127.0.0.1", self.port))) for _ in range(8192)]
        self.assertEqual(self.call("GET", "/v1/accounts/mira/balance")[0], 200)
        self.assertEqual(idle[0].recv(1), b"")
        eventually(lambda: "has all 8192 connections" in self.gateway.log())

    def test_a_health_check_may_use_head_or_a_query(self):
        link = self.enterContext(contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)))
        for method, path, body in [("HEAD", "/healthz", b""), ("GET", "/healthz?x=1", b'{"status":"ok"}\n')]:
            link.request(method, path)
            reply = link.getresponse()
            self.assertEqual((reply.status, reply.read()), (200, body))

    def test_a_key_is_taken_byte_for_byte(self):
        results = [self.post("grant", {"assets": {"gold": 1}}, key=key)[1] for key in ("a", "A", '"a"', "%61")]
        self.assertEqual([(result["key"], result["version"]) for result in results],
                         [("a", 1), ("A", 2), ('"a"', 3), ("%61", 4)])

    def test_unavailable_is_503_and_unknown_is_504(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        self.serve(self.url_at(proxy.port), "--deadline", "0.5", "--config", write("audit_interval_seconds = 0"))
        proxy.trap("late")
        self.assertEqual(self.post("grant", {"assets": {"gold": 1}})[0], 504)
        status, _, headers = self.post("grant", {"assets": {"gold": 1}})
        self.assertEqual((status, headers["Retry-After"]), (503, "1"))

    def test_stopping_finishes_a_call_in_flight(self):
        self.apply(grant("mira", gold=1))
        rival = self.session()
        rival.begin()
        query(rival, "SELECT * FROM balances FOR UPDATE")
        with ThreadPoolExecutor() as pool:
            reply = pool.submit(self.post, "grant", {"assets": {"gold": 1}})
            eventually(lambda: "lock wait timeout" in self.gateway.log())
            self.gateway.process.terminate()
            eventually(lambda: "stopping" in self.gateway.log())
            rival.rollback()
        self.assertEqual((reply.result()[0], self.gateway.end(None)), (200, 0))

    def test_the_documented_curl_and_fetch_calls(self):
        self.apply(grant("1001", gold=1000))
        page = (ROOT / "docs/reference/http.md").read_text().replace(":8080", f":{self.port}")
        for words, language in [(["sh"], "sh\n(?=curl)"), (["node", "--input-type=module"], "js\n")]:
            printed = subprocess.check_output(words, input=re.search(f"```{language}(.*?)```", page, re.S)[1],
                                              text=True, env=ENVIRONMENT | {"BURSAR_HTTP_TOKEN": TOKEN})
            self.assertIn("ok", printed)
        self.assertEqual(self.held("1001"), 275)
