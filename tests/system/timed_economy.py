"""Times the Economy page on a year of a large game's totals. Run it with `scripts/browser timed_economy`."""

import datetime
import statistics

from console import READS, TOKENS, ConsoleTest, view
from gateway import token_entry
from harness import eventually

DESIGNER = "designer-secret-of-a-length"
HOUR, DAY, STRETCH = range(3)
TODAY = (datetime.datetime.now(datetime.UTC).date() - datetime.date(1970, 1, 1)).days
# From the start of the navigation to the frame after both charts and every card are drawn.
WATCH = """(function look() {
  if (document.querySelectorAll("main canvas").length == 2 && !document.querySelector("main [aria-busy]"))
    requestAnimationFrame(() => (window.drawnAt = performance.now()));
  else setTimeout(look, 5);
})()"""


def numbers(name, count):
    return f"(SELECT n FROM numbers WHERE n < {count}) {name}"


class Year(ConsoleTest):
    def add_days(self, book, asset, cause, kinds, currency="''", store="''"):
        """Each day has so many kinds, and `k.n` is the number of one."""
        self.sql(f"INSERT INTO economy_totals SELECT '{book}', {DAY}, {TODAY} - d.n, {asset}, 0, 0, {cause}, "
                 f"{currency}, {store}, 500, (k.n % 2) * (9000 + 2000 * RAND(1)), (1 - k.n % 2) * 9000, 70000, '' "
                 f"FROM {numbers('d', 380)}, {numbers('k', kinds)}")

    def test_each_period(self):
        self.sql("CREATE TABLE numbers (n INT PRIMARY KEY)")
        self.sql("INSERT INTO numbers VALUES " + ",".join(f"({each})" for each in range(1000)))
        self.add_days("supply", "'gold'", "CONCAT('purchase:offer_', k.n)", 100)
        self.add_days("supply", "CONCAT('asset_', k.n DIV 5)", "CONCAT('reward:quest_', k.n % 5)", 1000)
        shop = {"currency": "ELT(1 + k.n % 5, 'USD', 'EUR', 'JPY', 'KRW', 'GBP')",
                "store": "CONCAT('store_', k.n DIV 5 % 4)"}
        self.add_days("payments", "''", "''", 20, **shop)
        self.add_days("paid", "'gems_paid'", "ELT(1 + k.n DIV 20, 'bought', 'spent', 'refunded')", 60, **shop)
        self.sql(f"INSERT INTO economy_totals SELECT book, {STRETCH}, day & ~31 AS first, asset, 0, 0, "
                 "IF(book = 'paid', cause, '') AS why, currency, store, SUM(entries), SUM(made), SUM(destroyed), "
                 "SUM(money), '' FROM economy_totals GROUP BY book, first, asset, why, currency, store")
        self.tokens.write_text(TOKENS + token_entry("designer", DESIGNER, [*READS, "economy"]))
        eventually(lambda: "has 4 tokens" in self.gateway.log())
        self.console = f"http://127.0.0.1:{self.port}/console"
        self.sign_in(DESIGNER)
        self.page.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH})
        for days in (30, 365):
            times = []
            for _ in range(7):
                self.page.get("about:blank")
                self.go(view("economy", asset="gold", days=days))
                times.append(eventually(lambda: self.page.execute_script("return window.drawnAt")))
                self.sees("purchase:offer_", "[aria-label='By cause']")
            print(f"{days} days: {statistics.median(times):.0f} ms ({min(times):.0f} to {max(times):.0f})")
