"""Several statements travel in one packet: how many round trips a request takes, and failures inside one."""

import functools

from harness import (SAMPLE, DatabaseTest, Server, balance, batch, forge, gift, grant, hand_over, hold, keyed, outcome,
                     purchase, spend)
from proxy import Proxy

QUIET = "sweep_holds = false\naudit_interval_seconds = 0\n"
TABLES = ["accounts", "transactions", "claims", "account_state", "item_state", "paid_lots", "open_holds", "outbox",
          "stock"]


def read(op, account, **fields):
    return {"op": op, "account": account} | fields


def receipt(account):
    return {"op": "reward", "account": account, "reward": "gem_pack", "source": f"order of {account}",
            "payment": {"amount": 99, "currency": "USD", "store": "steam"}}


def write_to_every_table(account):
    return batch(account, receipt(account), purchase(account, "founder_cape"), forge(account),
                 hold(account, {"gold": 1}))


class Packets(DatabaseTest):
    catalog = SAMPLE

    def setUp(self):
        super().setUp()
        self.proxy = Proxy(self.server.port)
        self.addCleanup(self.proxy.close)

    def contents(self):
        return {table: self.sql(f"SELECT * FROM {table}") for table in TABLES}

    def test_each_kind_of_request_takes_the_trips_that_the_docs_give(self):
        # In this order for each account, with the trips of each.
        kinds = [
            ("a cold write", 3, lambda who: purchase(who, "potion")),
            ("a warm write", 2, lambda who: purchase(who, "potion")),
            ("a refusal", 2, lambda who: spend(who, gold=10**9)),
            ("a sale from stock", 2, lambda who: purchase(who, "founder_cape")),
            ("a receipt", 2, receipt),
            ("a cold balance", 1, lambda who: balance(f"{who}'s friend")),
            ("a transfer", 2, lambda who: gift(who, f"{who}'s friend", gold=1)),
            ("a trade of a stored item", 3, lambda who: hand_over(who, f"{who}'s friend", blades[who])),
            ("a hold", 2, lambda who: hold(who, {"gold": 1})),
            ("a balance", 1, balance),
            ("a history", 1, lambda who: read("history", who)),
            ("a lookup", 1, lambda who: read("lookup", who, key="first")),
            ("a page of items", 1, lambda who: read("items", who)),
            ("a shop", 1, lambda who: read("shop", who)),
            ("a page of holds", 2, lambda who: read("holds", who)),
        ]
        accounts = [f"player {number}" for number in range(5)]
        self.apply(*[grant(who, gold=1000, gems_free=100) | {"key": "first"} for who in accounts])
        blades = {result["account"]: result["items"][0]["id"] for result in self.apply(*map(forge, accounts))}
        engine = self.engine(port=self.proxy.port, settings=QUIET, metrics=False)
        for name, trips, make in kinds:
            taken = []
            for who in accounts:
                before = self.proxy.packets
                self.assertIn(engine.ask(make(who))["status"], ("ok", "refused"), name)
                taken.append(self.proxy.packets - before)
            # Idle connections check the catalog now and then, which can only add to a count.
            self.assertEqual(min(taken), trips, name)

    def test_a_failure_of_any_statement_of_a_packet_fails_the_write(self):
        self.apply(grant("mira", gold=10))
        before = self.contents()
        for table in TABLES:
            self.sql(f"CREATE TRIGGER fault BEFORE INSERT ON {table} FOR EACH ROW "
                     f"SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no room in {table}'")
            [result] = self.apply(write_to_every_table("mira"))
            self.assertEqual(result["status"], "unavailable", table)
            self.assertIn(f"no room in {table}", result["message"])
            self.sql("DROP TRIGGER fault")
            self.assertEqual(self.contents(), before, table)
        self.assertEqual(outcome(*self.apply(write_to_every_table("mira"))), "ok")
        self.succeed("audit")

    def test_a_packet_that_loses_its_last_statements_is_never_committed(self):
        engine = self.engine(port=self.proxy.port, settings=QUIET)
        for number, table in enumerate(TABLES[1:]):
            account = f"player {number}"
            engine.ask(grant(account, gold=10))
            trap = self.proxy.trap("shorten", f";INSERT INTO {table} ".encode())
            self.assertEqual(outcome(engine.ask(write_to_every_table(account))), "ok")
            trap.wait()
        self.assertIn("didn't answer each statement", engine.log())
        self.assertEqual(self.sql("SELECT SUM(events) FROM outbox"),
                         self.sql("SELECT COUNT(ledger_lines) FROM transactions"))
        self.succeed("audit")

    def test_no_text_of_a_user_adds_a_statement(self):
        texts = ["'; DELETE FROM accounts; --", "\\'); COMMIT; /*", "\"]'); DROP TABLE outbox; #", "a;b"]
        engine = self.engine(port=self.proxy.port, settings=QUIET)
        traps = [self.proxy.trap("cut_before", text.encode()) for text in texts]
        for text in texts:
            request = keyed("grant", text, assets={"gold": 5}, key=text, reason=text, metadata={text: text})
            self.assertEqual(outcome(engine.ask(request)), "ok")
            self.assertEqual(engine.ask(read("lookup", text, key=text))["found"], True)
            self.assertEqual(self.held(text), 5)
        self.assertFalse(any(trap.fired.is_set() for trap in traps))


class SmallPackets(DatabaseTest):
    new_server = staticmethod(functools.cache(lambda: Server("--max-allowed-packet=65536")))

    def test_a_group_that_is_too_long_for_one_packet_is_written_whole_or_not_at_all(self):
        grants = [grant(f"player {number}", gold=1) for number in range(3000)]
        self.sql("CREATE TRIGGER fault BEFORE INSERT ON transactions FOR EACH ROW IF NEW.account = 'player 1500' "
                 "THEN SIGNAL SQLSTATE '45000'; END IF")
        self.assertEqual([result["account"] for result in self.apply(*grants) if result["status"] != "ok"],
                         ["player 1500"])
        self.assertEqual(self.sql("SELECT COUNT(*) FROM balances"), [(2999,)])
        self.succeed("audit")
