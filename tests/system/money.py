"""What the tests of real money share."""

from collections import Counter

from checker import check_supply, decoded
from harness import CATALOG, DatabaseTest, keyed, parse_lines, write

PAID_CATALOG = CATALOG.read_text().replace("[assets.gems_paid]", "[assets.gems_paid]\npaid = true\ntradable = true")
COLUMNS = ("opening", "bought", "spent", "refunded", "closing")
SUPPORT = {"operator": "support", "reason": "a test"}


def yen(amount, store="apple"):
    return {"currency": "JPY", "amount": amount, "store": store}


def claim(account, receipt, payment=None, packs=1):
    return {"op": "reward", "account": account, "reward": "gem_pack", "source": receipt, "quantity": packs,
            "payment": payment or yen(1000 * packs)}


def notice(source, hour, **total):
    return {"op": "chargeback", "source": source, "at": f"2027-03-02T{hour:02}:00:00Z"} | total


def refund(original, **options):
    return keyed("refund", original["account"], of=original["transaction"], **options)


def paid_report(test, *period):
    """(currency, store) -> column -> (units, money), for a game with one paid asset."""
    return {(line["currency"], line["store"]): {name: (line[name]["units"], line[name]["money"]) for name in COLUMNS}
            for line in parse_lines(test.succeed("report", "paid", "--json", *period))}


def assert_that_the_lots_have_the_closing(test):
    in_lots = {(currency, store): money for currency, store, money in decoded(test.sql(
        "SELECT currency, store, SUM(money) FROM paid_lots GROUP BY currency, store"))}
    closing = {name: line["closing"][1] for name, line in paid_report(test).items()}
    test.assertEqual(+Counter(in_lots), +Counter(closing))
    test.assertGreaterEqual(min(closing.values()), 0)


def assert_that_the_supply_adds_up(test):
    """Returns the report."""
    report = parse_lines(test.succeed("report", "supply", "--json"))
    test.assertEqual(list(check_supply(test.session(), report)), [])
    return report


class MoneyTest(DatabaseTest):
    catalog = write(PAID_CATALOG)

    def publish(self):
        self.succeed("catalog", "publish", self.catalog, "--now", "2027-01-01T00:00:00Z")

    def closing(self):
        """store -> (units, money)"""
        assert_that_the_lots_have_the_closing(self)
        return {store: line["closing"] for (_, store), line in paid_report(self).items() if line["closing"] != (0, 0)}
