"""Named tokens. The test's own calls go through `agent`, whose rights each test sets."""

import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from gateway import TOKEN, GatewayTest, token_entry
from harness import bursar, eventually, grant, write

SECRET = "the-agents-secret"
LEAD = "the-team-leads-secret"


def gems(amount):
    return {"op": "grant", "assets": {"gems_free": amount}}


class Tokens(GatewayTest):
    def serve(self, url):
        self.file = write(token_entry("agent", SECRET, ["balance", "grant", "adjust", "batch"], "{ gems_free = 500 }")
                          + token_entry("lead", LEAD, ["grant", "batch", "freeze", "force"], '"unlimited"')
                          + token_entry("short", "fifteen-bytes-x", ["balance"]))
        super().serve(url, "--tokens", self.file)

    def test_what_a_game_servers_token_writes_is_no_staff_text(self):
        game = "the-game-servers-secret"
        tokens = write(self.file.read_text() + token_entry("game", game, ["grant", "spend", "batch"], '"unlimited"'))
        super().serve(self.url, "--tokens", tokens)
        for secret, op, body in [(SECRET, "grant", {"assets": {"gems_free": 1}, "reason": "a ticket"}),
                                 (game, "grant", {"assets": {"gold": 1}, "reason": "private"}),
                                 (game, "batch", {"steps": [gems(1) | {"reason": "private"}], "reason": "private"})]:
            self.assertEqual(self.post(op, body, Authorization=f"Bearer {secret}")[0], 200)
        self.succeed("erase", "mira", "--yes", "--keep-staff-text")
        left = self.succeed("history", "mira", "--json")
        self.assertEqual(("a ticket" in left, "private" in left), (True, False))

    def write_as(self, secret, op, body, **more):
        return self.post(op, body, Authorization=f"Bearer {secret}", **more)[:2]

    def can_read(self, secret):
        return self.call("GET", "/v1/accounts/mira/balance", Authorization=f"Bearer {secret}")[0] == 200

    def operators(self):
        return [each["request"].get("operator")
                for each in self.call("GET", "/v1/accounts/mira/history")[1]["transactions"]]

    def test_no_token_is_taken_if_openssl_has_no_digest(self):
        broken = write("openssl_conf = top\n[top]\nalg_section = all\n[all]\ndefault_properties = fips=yes\n")
        finished = bursar("serve", "--http", "0", "--db", "memory:",
                          env={"BURSAR_HTTP_TOKEN": TOKEN, "OPENSSL_CONF": broken})
        self.assertEqual(finished.returncode, 1)
        self.assertIn("OpenSSL gives no", finished.stderr)

    def test_a_call_outside_its_rights_stores_nothing(self):
        adjust = {"op": "adjust", "reason": "r"}
        for op, body, words in [
                ("spend", {"assets": {"gold": 1}}, "may not use spend"),
                ("grant", {"assets": {"gems_free": 1}, "force": True, "reason": "r"}, "may not use force"),
                ("grant", {"assets": {"gems_paid": 9_000_000_000}}, 'may not add "gems_paid"'),
                ("grant", {"new_items": [{"asset": "blade"}]}, 'may not add "blade"'),
                ("grant", {"assets": {"gems_free": 501}}, "at most 500 gems_free"),
                ("adjust", {"changes": {"gems_free": 501}, "reason": "r"}, "at most 500"),
                ("batch", {"steps": [gems(1), {"op": "reward", "reward": "daily_login"}]}, "step 1: "),
                ("batch", {"steps": [gems(1) | {"force": True}], "reason": "r"}, "may not use force"),
                ("batch", {"steps": [{"op": "batch", "steps": [{"op": "unfreeze"}]}]}, "may not use unfreeze"),
                ("batch", {"steps": [gems(300), gems(201) | {"account": "jun"}]}, "at most 500"),
                ("batch", {"steps": [gems(2**53 - 1), gems(2**53 - 1), gems(3)]}, "at most 500"),
                ("batch", {"steps": [gems(500), adjust | {"changes": {"gems_free": -500}},
                                     adjust | {"changes": {"gems_free": 1}}]}, "at most 500")]:
            status, result = self.write_as(SECRET, op, body)
            self.assertEqual((status, result["status"], result["error"]), (403, "invalid", "forbidden"), body)
            self.assertIn(words, result["message"])
        self.assertEqual(self.call("GET", "/v1/lookup?source=a", Authorization=f"Bearer {SECRET}")[0], 403)
        self.assertEqual(self.sql("SELECT COUNT(*) FROM transactions"), [(0,)])
        self.assertEqual(self.write_as(SECRET, "batch", {"steps": [gems(300), gems(200)]})[0], 200)

    def test_max_is_a_budget_across_gateways_and_restarts(self):
        ports = [self.port]
        GatewayTest.serve(self, self.url, "--tokens", self.file)
        ports.append(self.port)

        def give(number):
            return self.post("grant", {"assets": {"gems_free": 30}}, account=str(number), port=ports[number % 2],
                             Authorization=f"Bearer {SECRET}")[0]
        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(Counter(pool.map(give, range(60))), {200: 16, 403: 44})
        self.gateway.end()
        GatewayTest.serve(self, self.url, "--tokens", self.file)
        self.assertEqual([self.write_as(SECRET, "grant", {"assets": {"gems_free": units}})[0] for units in (21, 20)],
                         [403, 200])
        self.succeed("audit")
        self.sql("DELETE FROM stock")
        self.succeed("audit", "--repair")
        self.assertEqual(self.write_as(SECRET, "grant", {"assets": {"gems_free": 1}})[0], 403)

    def test_a_token_that_can_add_needs_max(self):
        self.assertIn("is valid: 3 tokens", bursar("token", "--check", self.file).stdout)
        for op in ("grant", "adjust", "reward"):
            file = write(token_entry("a", SECRET, [op]))
            checked = bursar("token", "--check", file)
            served = self.run_command("serve", "--http", "0", "--tokens", file)
            self.assertEqual((checked.returncode, served.returncode), (1, 2))
            self.assertRegex(checked.stderr, f':1: tokens.a: may use {op}.*max = "unlimited"')

    def test_a_token_has_at_least_sixteen_bytes(self):
        self.assertFalse(self.can_read("fifteen-bytes-x"))
        refused = self.run_command("serve", "--http", "0", env={"BURSAR_HTTP_TOKEN": "fifteen-bytes-x"})
        self.assertEqual(refused.returncode, 2)
        self.assertIn("16 to 1,024 bytes", refused.stderr)

    def test_a_withdrawn_token_stops_although_another_entry_has_a_typo(self):
        sound = token_entry("lead", LEAD, ["balance"])
        self.file.write_text(sound.replace("ops", "opps"))
        eventually(lambda: not self.can_read(SECRET))
        self.assertEqual([self.can_read(LEAD), self.can_read(TOKEN)], [False, True])
        eventually(lambda: "token --check" in self.gateway.log())
        self.file.write_text(sound)
        eventually(lambda: self.can_read(LEAD))
        self.assertFalse(self.can_read(SECRET))

    def test_its_writes_carry_its_name(self):
        other = {"operator": "the boss", "reason": "r"}
        self.write_as(SECRET, "grant", {"assets": {"gems_free": 9}} | other)
        self.write_as(SECRET, "batch", {"steps": [gems(1) | other]} | other)
        self.write_as(LEAD, "grant", {"assets": {"sword": 2}, "force": True, "reason": "r"})
        self.post("grant", {"assets": {"gold": 1}} | other)
        self.assertEqual(self.operators(), ["the boss", "lead", "agent", "agent"])

    def test_its_name_does_not_make_a_resend_differ(self):
        for op, body in [("grant", {"assets": {"gems_free": 1}}), ("batch", {"steps": [gems(1)]})]:
            body["operator"] = "the server"
            for key, order in [(f"{op}-1", [SECRET, LEAD, TOKEN]), (f"{op}-2", [TOKEN, SECRET])]:
                replays = [self.write_as(secret, op, body, key=key)[1].get("replayed") for secret in order]
                self.assertEqual(replays, [False] + [True] * (len(order) - 1))
            self.assertEqual(self.post(op, body | {"operator": "another"}, key=f"{op}-2")[0], 409)
        self.assertTrue(self.apply(grant("mira", gems_free=1) | {"key": "grant-1", "operator": "x"})[0]["replayed"])
        self.succeed("audit")

    def test_the_file_is_followed_and_may_be_broken_for_a_moment(self):
        token, _, lines = bursar("token", "new agent").stdout.split("\n", 2)
        self.assertEqual(list(tomllib.loads(lines)["tokens"]), ["new agent"])
        self.file.write_text("\ufeff" + lines, newline="\r\n")
        eventually(lambda: self.can_read(token), seconds=10)
        self.assertFalse(self.can_read(SECRET))
        for broken, words in [(lines.replace('"shop"', '"shpo"'), ':3: tokens.new agent.ops: there is no op "shpo"'),
                              (f'[tokens.a]\nops = []\nsha256 = "{token}"', "64 hex digits"),
                              (f"{token}\n{lines}", ":1: "), (None, "can't open")]:
            self.file.write_text(broken) if broken else self.file.unlink()
            eventually(lambda: words in self.gateway.log())
            self.assertTrue(self.can_read(token))
        self.file.write_text("")
        eventually(lambda: not self.can_read(token), seconds=10)
        self.assertTrue(self.can_read(TOKEN))
        self.assertNotIn(token, self.gateway.log())

    def test_serve_needs_a_sound_file_and_then_no_other_token(self):
        twice = self.run_command("serve", "--http", "0", "--tokens",
                                 write(token_entry("a", "s", []) + token_entry("b", "s", [])))
        self.assertEqual(twice.returncode, 2)
        self.assertIn('has the same sha256 as "a"', twice.stderr)
        self.listen(self.start("serve", "--http", "0", "--db", self.url, "--tokens", self.file))
        self.assertEqual([self.can_read(secret) for secret in (SECRET, TOKEN, "")], [True, False, False])
