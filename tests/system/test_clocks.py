"""Engines whose clock isn't the database's, and `--now`."""

import datetime
import re

from gateway import TOKEN, GatewayTest
from harness import (CATALOG, DatabaseTest, balance, bursar, eventually, grant, hold, lines_of, outcome, parse_lines,
                     write)

LATER = "2036-01-01T00:00:00Z"


class WrongClocks(DatabaseTest):
    def url_that_is_ahead(self, seconds):
        """The server sets its own time back in the sessions of a user who isn't its administrator."""
        self.sql("CREATE USER IF NOT EXISTS skewed@'127.0.0.1'")
        self.sql(f"GRANT ALL ON {self.database}.* TO skewed@'127.0.0.1'")
        self.sql(f"SET GLOBAL init_connect = 'SET timestamp = UNIX_TIMESTAMP(NOW(3)) - {seconds}'")
        return self.url.replace("root", "skewed")

    def test_an_engine_over_ten_seconds_off_writes_nothing(self):
        changed = write(CATALOG.read_text() + "[assets.dust]")
        for seconds, cause in [(9 * 3600, "ahead of"), (-40 * 86400, "behind"), (13, "ahead of"), (-13, "behind")]:
            url = self.url_that_is_ahead(seconds)
            requests = lines_of([grant("mira", gold=1), balance("jun")])
            for failed in parse_lines(bursar("apply", "--db", url, "--deadline", "1", stdin=requests).stdout):
                self.assertEqual(failed["status"], "unavailable")
                self.assertRegex(failed["message"], f"clock is \\d+ s {cause} the database's.*--rehearsal")
            self.assertIn(cause, bursar("catalog", "publish", changed, "--db", url).stderr)
        self.assertEqual(self.sql("SELECT COUNT(*) FROM transactions"), [(0,)])
        close_enough = bursar("apply", "--db", self.url_that_is_ahead(2), stdin=lines_of([grant("mira", gold=1)]))
        self.assertEqual(close_enough.returncode, 0)

    def test_an_idle_engine_that_is_ahead_releases_no_bid(self):
        made = self.apply(grant("mira", gold=9), hold("mira", {"gold": 9}, lasts="2s"))[1]
        until = datetime.datetime.fromisoformat(made["time"]) + datetime.timedelta(seconds=2)
        eventually(lambda: datetime.datetime.now(datetime.UTC) > until)
        idle = self.start("serve", "--node", "0", "--db", self.url_that_is_ahead(9 * 3600))
        eventually(lambda: "ahead of the database's" in idle.log())
        self.assertEqual(self.sql("SELECT COUNT(*) FROM transactions WHERE op = 'release'"), [(0,)])
        self.engine()
        eventually(lambda: self.held("mira") == 9)


class Now(GatewayTest):
    def test_it_needs_a_database_that_is_marked_for_rehearsals(self):
        request = lines_of([grant("mira", gold=1)])
        for url in (self.url, self.url + "_new"):
            self.assertEqual(bursar("catalog", "publish", CATALOG, "--now", LATER, "--db", url).returncode, 2)
        for words in (["apply"], ["serve", "--node", "0"]):
            refused = bursar(*words, "--now", LATER, "--db", self.url, stdin=request)
            self.assertEqual((refused.returncode, refused.stdout), (2, ""))
            self.assertIn("migrate --rehearsal", refused.stderr)
        self.assertEqual(self.sql(f"SHOW DATABASES LIKE '{self.database}_new'"), [])
        self.assertEqual(bursar("apply", "--now", LATER, "--db", "memory:").returncode, 0)

        self.succeed("migrate", "--rehearsal")
        self.succeed("migrate")
        applied, = parse_lines(bursar("apply", "--now", LATER, "--db", self.url, stdin=request).stdout)
        self.assertEqual(outcome(applied), "ok")
        self.listen(self.start("serve", "--http", "0", "--db", self.url, "--now", LATER,
                               env={"BURSAR_HTTP_TOKEN": TOKEN}))
        self.assertRegex(self.post("grant", {"assets": {"gold": 1}}, account="jun")[1]["time"], re.escape(LATER[:-1]))

    def test_a_database_as_large_as_a_live_one_is_marked_only_with_yes(self):
        self.apply(*(grant(str(number % 100), gold=1) for number in range(10_000)))
        self.assert_fails(2, "add --yes", "migrate", "--rehearsal")
        self.assertEqual(self.sql("SELECT name FROM properties WHERE name = 'rehearsal'"), [])
        for words in (["--yes"], []):
            self.assertIn("marked for rehearsals", self.succeed("migrate", "--rehearsal", *words))
