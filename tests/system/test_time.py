"""Regeneration, expiry and stocks that refill, in the tables and between processes."""

from harness import TAKE_EVENTS, DatabaseTest, balance, grant, keyed, outcome, parse_lines, purchase, spend, write

CATALOG = """
assets.gold = {}
assets.coupon = { lasts = "1h" }
assets.stamina = { regen = { every = "6m", amount = 1, up_to = 120 } }
offers.daily = { price = {}, grants = { gold = 1 }, stock = { count = 5, per = "day" } }
rewards.login = { grants = { gold = 1 }, every = "day" }
"""
LOGIN = {"op": "reward", "account": "mira", "reward": "login"}


class Time(DatabaseTest):
    catalog = write(CATALOG)

    def test_what_time_has_done_is_in_the_ledger_and_the_events_from_the_next_write(self):
        self.apply_at("2030-01-01T00:00:00Z", spend("mira", stamina=100), grant("mira", coupon=2))
        read, = self.apply_at("2030-01-01T00:59:00Z", balance("mira"))
        self.assertEqual((read["balances"], read["next_regen"], read["expiring"]),
                         ({"coupon": 2, "stamina": 29}, {"stamina": "2030-01-01T01:00:00.000Z"},
                          {"coupon": [{"amount": 2, "at": "2030-01-01T01:00:00.000Z"}]}))
        self.assertEqual(self.held("mira", "stamina"), 20)
        self.assertRegex(self.succeed("balance", "mira"), "coupon +2 +loses 2 at 2030-01-01T01:00:00\n")
        self.apply_at("2030-01-01T01:00:00Z", grant("mira", gold=1))
        due = [("regen", 120), ("spend", -100), ("grant", 2), ("expire", -2), ("regen", 10), ("grant", 1)]
        self.assertEqual(self.sql("SELECT op, amount FROM ledger ORDER BY version"), due)
        events = parse_lines(self.succeed(*TAKE_EVENTS))
        self.assertEqual([(event["op"], *event["changes"].values()) for event in events],
                         due)
        self.succeed("audit")

    def test_two_processes_regenerate_the_same_stamina_once(self):
        self.apply_at("2030-01-01T00:00:00Z", spend("mira", stamina=120))
        engines = [self.engine("--now", "2030-01-01T01:00:00Z") for _ in range(2)]
        for engine in engines:
            self.assertEqual(engine.ask(balance("mira"))["balances"], {"stamina": 10})
        for engine in engines:
            engine.send(spend("mira", stamina=10))
        self.assertCountEqual([outcome(engine.next()) for engine in engines], ["ok", "insufficient"])

    def test_processes_that_race_for_a_days_first_sale_sell_its_stock_once(self):
        for day in range(1, 4):
            engines = [self.engine("--now", f"2030-01-0{day}T12:00:00Z", metrics=False) for _ in range(3)]
            for number, engine in enumerate(engines):
                engine.send(*[purchase(f"player-{number}-{buyer}", "daily") for buyer in range(4)])
            self.assertCountEqual([outcome(engine.next()) for engine in engines * 4], ["ok"] * 5 + ["sold_out"] * 7)
        self.succeed("audit")
        self.sql("DELETE FROM stock WHERE offer = 'daily#2030-01-03'")
        self.assertIn("daily#2030-01-03", self.succeed("audit", "--repair"))
        self.assertEqual(outcome(self.apply_at("2030-01-03T13:00:00Z", purchase("mira", "daily"))[0]), "sold_out")

    def test_a_rehearsed_publication_has_the_rehearsals_time(self):
        self.apply_at("2030-01-01T00:00:00Z", grant("mira", gold=1))
        later = CATALOG.replace("gold = {}", 'gold = { regen = { every = "1h", amount = 1, up_to = 99 } }')
        self.succeed("catalog", "publish", write(later), "--now", "2030-01-02T00:00:00Z")
        self.assertEqual(self.apply_at("2030-01-02T03:00:00Z", balance("mira"))[0]["balances"]["gold"], 4)

    def test_reset_mends_a_claim_from_the_future(self):
        self.apply_at("2036-01-01T00:00:00Z", LOGIN)
        mend = keyed("reset", "mira", reward="login", operator="support", reason="a wrong clock")
        self.assertEqual([result["replayed"] for result in self.apply(LOGIN, mend, LOGIN)], [True, False, False])
