"""Items between processes, and through faults."""

from harness import TAKE_EVENTS, DatabaseTest, eventually, forge, grant, hand_over, keyed, outcome, parse_lines
from proxy import Proxy


class Items(DatabaseTest):
    def new_item(self, account, data=""):
        return self.apply(forge(account, data))[0]["items"][0]["id"]

    def test_of_two_processes_that_send_one_item_to_two_accounts_one_wins(self):
        made = self.apply(grant("mira", blade=40))[0]["items"]
        engines = {"jun": self.engine(), "sol": self.engine()}
        for item in made:
            for receiver, engine in engines.items():
                engine.send(hand_over("mira", receiver, item["id"]))
            self.assertEqual(sorted(outcome(engine.next()) for engine in engines.values()), ["item_not_held", "ok"])
        self.assertEqual((self.held("mira", "blade"), self.held("jun", "blade") + self.held("sol", "blade")), (0, 40))
        self.succeed("audit")

    def test_also_when_the_first_is_held_at_its_commit(self):
        item = self.new_item("mira")
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        first, second = self.engine(port=proxy.port), self.engine()
        commit = proxy.trap("hold")
        first.send(hand_over("mira", "jun", item))
        commit.wait()
        second.send(hand_over("mira", "sol", item))
        eventually(lambda: second.metric('commit_retries_total{reason="lock_wait_timeout"}'))
        commit.release()
        self.assertEqual([outcome(first.next()), outcome(second.next())], ["ok", "item_not_held"])

    def test_an_engine_goes_by_no_memory_of_an_item_that_another_has_moved(self):
        engine = self.engine()
        item = engine.ask(forge("mira"))["items"][0]["id"]
        self.apply(keyed("edit", "mira", item=item, data="+1"))
        self.assertEqual(outcome(engine.ask(keyed("edit", "mira", item=item, revision=2, data="+2"))), "ok")
        self.apply(hand_over("mira", "jun", item))
        self.assertEqual(engine.ask(hand_over("jun", "sol", item))["items"][0]["data"], "+2")
        self.assertEqual(outcome(engine.ask(hand_over("mira", "kai", item))), "item_not_held")

    def test_a_warm_account_takes_an_item_that_came_after_its_load(self):
        engine = self.engine()
        engine.ask(grant("mira", gold=1))
        item = self.new_item("mira")
        self.assertEqual(engine.ask(keyed("spend", "mira", items=[{"id": item}]))["balances"], {"blade": 0})

    def test_a_grant_that_is_cut_at_commit_makes_its_items_once(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        engine = self.engine(port=proxy.port)
        for action in ("cut_before", "cut_after"):
            trap = proxy.trap(action)
            made = engine.ask(grant(action, blade=2))
            trap.wait()
            self.assertEqual([item | {"change": 1} for item in engine.ask({"op": "items", "account": action})["items"]],
                             made["items"])

    def test_data_is_unchanged_in_results_events_and_other_processes(self):
        data = '{"이름":"Mira\'s \\"검\\""}\n\u202e\x00 '
        data += "칼" * ((4096 - len(data.encode())) // 3)
        data += "." * (4096 - len(data.encode()))
        item = self.new_item("mira", data)
        self.apply(hand_over("mira", "jun", item))
        found, page = self.apply({"op": "lookup", "item": item}, {"op": "items", "account": "jun"})
        self.assertEqual((found["owner"], found["item"], found["next"]), ("jun", page["items"][0], None))
        self.assertEqual(found["item"], {"id": item, "asset": "blade", "revision": 1, "data": data, "bound": False})
        self.assertEqual(sorted((event["account"], event["items"][0]["change"], event["items"][0]["data"])
                                for event in parse_lines(self.succeed(*TAKE_EVENTS))),
                         [("jun", 1, data), ("mira", -1, data), ("mira", 1, data)])
        self.assertEqual(self.sql("SELECT SUM(amount) FROM ledger WHERE asset = 'blade'"), [(1,)])
        self.assertIn(f"item: {item}", self.succeed("history", "jun"))

    def test_a_row_that_was_set_back_sells_nothing_twice(self):
        item = self.new_item("mira")
        self.sql("CREATE TABLE old AS SELECT * FROM item_state")
        self.apply(hand_over("mira", "jun", item), forge("mira"))
        self.sql("REPLACE INTO item_state SELECT * FROM old")
        again = keyed("purchase", "mira", offer="sell_blade", items=[{"id": item}])
        self.assertIn("is out of date; run an audit", self.apply(again)[0]["message"])
        self.succeed("audit", "--repair", "--yes")
        self.assertEqual(outcome(self.apply(again)[0]), "item_not_held")
