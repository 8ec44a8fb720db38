"""The Economy page, on a real database."""

import csv
import datetime
import re

from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select

from console import MIRA, READER, READS, TOKENS, ConsoleTest, view
from gateway import token_entry
from harness import SAMPLE, eventually, grant, hold, parse_lines, scratch, spend, write
from money import claim

DESIGNER = "designer-secret-of-a-length"
ODD = '<b>=1,"x"</b>'
CATALOG = SAMPLE.read_text().replace('"Asia/Seoul"', '"UTC"').replace("05:00:00\nweek", "00:00:00\nweek")
PATCH = (CATALOG.replace("[assets.gold]", '[assets.gold]\nceiling = { account = 90_000, per = "1h" }')
         + f"[rewards.'{ODD}']\ngrants = {{ gold = 30_000 }}\n")
TODAY = datetime.datetime.now(datetime.UTC).date()


def day(ago):
    return str(TODAY - datetime.timedelta(days=ago))


class Economy(ConsoleTest):
    def publish(self):
        self.allow_any_clock()
        self.succeed("catalog", "publish", write(CATALOG), "--now", f"{day(40)}T00:00:00Z")

    def setUp(self):
        super().setUp()
        self.tokens.write_text(TOKENS + token_entry("designer", DESIGNER, [*READS, "economy"]))
        self.apply_at(f"{day(35)}T12:00:00Z", grant("bank", gold=20_000), hold("bank", {"gold": 500}))
        for ago in range(9, 1, -1):
            if ago == 5:
                self.succeed("catalog", "publish", write(PATCH), "--now", f"{day(5)}T06:00:00Z")
            if ago == 2:
                self.apply_at(f"{day(2)}T03:10:00Z", *(
                    {"op": "reward", "account": MIRA, "reward": ODD, "source": str(each)} for each in range(5)))
            self.apply_at(f"{day(ago)}T12:00:00Z", grant("jun", gold=1000 if ago > 5 else 2000),
                          spend("jun", gold=900), claim("jun", f"receipt-{ago}"))
        eventually(lambda: "has 4 tokens" in self.gateway.log())

    def charts(self):
        script = """return Object.values(Chart.instances).filter((each) => each.canvas.isConnected).map((each) =>
                        Object.fromEntries(each.data.datasets.map(({label, data}) => [label, data])))"""
        return eventually(lambda: len(drawn := self.page.execute_script(script)) == 2 and drawn)

    def test_it_needs_the_right(self):
        self.sign_in(READER, "economy")
        self.sees("Your token can't see the economy")
        self.assertNotIn("Economy", self.text("header"))

    def test_is_gold_inflating_and_why(self):
        self.sign_in(DESIGNER)
        self.click("Economy", "header")
        self.sees("The supply of gold rose by 474%. Sinks took 7.1% of what was made. "
                  f"The largest source is reward:{ODD}")
        supply, causes = self.charts()
        self.assertEqual((supply["supply"][0], supply["supply"][-1]), (20_000, 114_800))
        self.assertEqual({name: sum(bars) for name, bars in causes.items()},
                         {"grant": 12_000, f"reward:{ODD}": 90_000, "spend": -7200})
        self.sees("before v2", "[aria-label='By cause']")
        self.assertRegex(self.text("[aria-label='By cause']"), r"grant\s+12,000\s+12%")
        self.sees("It was also high on", ".warnings")
        self.sees("Version 2", "aside")
        self.sees("500 of it on hold", "[aria-label='Top holders']")
        self.assertRegex(self.text("[aria-label='Real money']"), r"apple\s+JPY\s+8\s+¥8,000\s+¥0\s+¥0\s+¥8,000")

        folder = scratch()
        self.page.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})
        self.click("Export CSV")
        saved, = eventually(lambda: list(folder.glob("*.csv")))
        rows = csv.DictReader(saved.read_text(encoding="utf-8-sig").splitlines())
        report = parse_lines(self.succeed("report", "supply", "--json", "--from", day(20)))
        self.assertEqual([[row[name] for name in ("day", "cause", "made", "destroyed", "supply")] for row in rows],
                         [list(map(str, [line["day"], cause, *sums.values(), line["supply"]]))
                          for line in report if line["asset"] == "gold" for cause, sums in line["by_cause"].items()])

        Select(self.one("[name=asset]")).select_by_value("gems_paid")
        self.sees("The supply of gems_paid rose by 800")
        Select(self.one("[name=asset]")).select_by_value("dust")
        self.sees("No dust was made or destroyed")

    def test_what_happened_at_three_in_the_morning(self):
        self.page.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "UTC"})
        self.addCleanup(self.page.execute_cdp_cmd, "Emulation.setTimezoneOverride", {"timezoneId": ""})
        self.sign_in(DESIGNER, view("economy", asset="gold", **{"from": day(4), "to": day(0)}))
        self.sees(f"reward:{ODD} made 90,000 gold, and on a usual day none. {MIRA} got all of it.", ".warnings")
        self.sees("They were for 60,000 gold. The last was in the hour from", "[aria-label='At the ceiling']")
        self.charts()
        ActionChains(self.page).scroll_to_element(bars := self.all("canvas")[1]).click(bars).perform()
        self.sees("Hour by hour")
        self.assertRegex(self.text("[aria-label='Hour by hour']"), r"3:00\sAM\s+90,000\s+0\s+reward:")
        self.click("onerror", "[aria-label='Hour by hour']")
        eventually(lambda: len(self.all(".transaction")) == 5)
        self.sees("ceiling")
        self.click("Refusals")
        eventually(lambda: len(self.all(".transaction")) == 3)
        self.assertRegex(self.text(".transactions"), r"Only from .*3:00\sAM until .*4:00\sAM")

    def test_what_a_patch_did_is_the_same_in_any_period(self):
        for ago in range(19, 9, -1):
            self.apply_at(f"{day(ago)}T12:00:00Z", grant("ida", gold=1000))
        self.sign_in(DESIGNER)
        for first, made in [(30, "22,000"), (5, "8,000")]:
            self.go(view("economy", asset="gold", **{"from": day(first), "to": day(1)}))
            eventually(lambda: re.search(rf"grant\s+{made}\s+\S+\s+1,000\s+2,000",
                                         self.text("[aria-label='By cause']")))

    def test_an_assets_surges_show_though_the_week_of_all_is_too_large(self):
        self.sql("CREATE TABLE numbers (n INT PRIMARY KEY)")
        self.sql("INSERT INTO numbers VALUES " + ",".join(f"({each})" for each in range(450)))
        self.sql("INSERT INTO economy_totals SELECT 'supply', 1, DATEDIFF(UTC_DATE(), '1970-01-02'), a.n, 0, 0, b.n, "
                 "'', '', 1, 1, 0, 0, '' FROM numbers a, numbers b")
        self.sign_in(DESIGNER, view("economy", asset="gold"))
        self.sees("over 200000 totals")
        self.sees(f"reward:{ODD} made 90,000 gold", ".warnings")

    def test_it_fits_a_phone(self):
        self.use_a_phone()
        self.sign_in(DESIGNER, "economy")
        self.charts()
        self.sees("Needs a look")
        self.assertLessEqual(self.page.execute_script("return document.documentElement.scrollWidth"), 360)
