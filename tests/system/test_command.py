"""The command line, its settings, and the private server."""

import json
import os
import pty
import signal
import stat
import subprocess
import unittest
from pathlib import Path

from harness import (BUILD, CATALOG, ENVIRONMENT, PROGRAM, ROOT, SAMPLE, DatabaseTest, balance, bursar, eventually,
                     gift, grant, lines_of, outcome, parse_lines, purchase, scratch, write)


class Apply(DatabaseTest):
    def test_a_bad_line_is_invalid_and_the_rest_go_on(self):
        first, last = grant("미라", gold=5), balance("미라")
        text = f"\ufeff{json.dumps(first)}\r\n\r\n  \n{{oops\r{'x' * 200000}\n{json.dumps(last, ensure_ascii=False)}"
        finished = self.run_command("apply", write(text))
        results = parse_lines(finished.stdout)
        self.assertEqual([outcome(result) for result in results], ["ok", "bad_request", "bad_request", "ok"])
        self.assertEqual((finished.returncode, results[3]["balances"]), (1, {"gold": 5}))
        self.assertIn("2 ok, 0 refused, 0 conflict, 2 invalid, 0 unavailable, 0 unknown", finished.stderr)

    def test_it_waits_instead_of_overloading_the_engine(self):
        requests = [grant("mira", gold=1) for _ in range(500)] + [purchase("mira", "sword")]
        results = parse_lines(self.succeed("apply", "--config", write("max_pending = 7"), stdin=lines_of(requests)))
        self.assertEqual([result["version"] for result in results], [*range(1, 501), 500])

    def test_a_lookup_by_source_waits_for_the_lines_before_it(self):
        claim = {"op": "reward", "account": "mira", "reward": "gem_pack", "source": "receipt"}
        self.assertTrue(self.apply(claim, {"op": "lookup", "source": "receipt"})[1]["found"])

    def test_now_fixes_the_calendar(self):
        claim = lines_of([{"op": "reward", "account": "mira", "reward": "daily_login"}])
        times = ["2030-01-01T04:59:59+09:00", "2030-01-01T05:00:00+09:00", "2030-01-01T12:00:00Z"]
        results = [json.loads(self.succeed("apply", "--now", time, stdin=claim)) for time in times]
        self.assertEqual([result["replayed"] for result in results], [False, False, True])

    def test_a_signal_stops_it_with_a_result_for_each_request_that_took_effect(self):
        running = self.start("apply", write(lines_of(grant("mira", gold=1) for _ in range(200000))), "--db", self.url)
        running.next()
        self.assertEqual(running.end(signal.SIGINT), 1)
        self.assertEqual(1 + sum(outcome(result) == "ok" for result in iter(running.next, None)), self.held("mira"))

    def test_it_shows_progress_on_a_terminal_and_so_does_the_audit(self):
        requests = write(lines_of(grant("mira", gold=1) for _ in range(5000)))
        for words in (["apply", requests], ["audit"]):
            screen, terminal = pty.openpty()
            subprocess.run([BUILD / "bursar", *words, "--db", self.url], stdout=subprocess.DEVNULL, stderr=terminal,
                           env=ENVIRONMENT, check=True)
            self.assertRegex(os.read(screen, 65536).decode(), r"\r\[[# ]+\] +\d+% \d+ ")
            os.close(screen)
            os.close(terminal)


class Reading(DatabaseTest):
    def test_history_tells_where_a_sword_went_and_why_a_purchase_failed(self):
        self.apply(grant("mira", sword=1), gift("mira", "jun", sword=1) | {"reason": "\x1b[2Ja present\u202e"},
                   purchase("mira", "sword"))
        table = self.succeed("history", "mira")
        self.assertRegex(table, r"transfer with jun +sword -1 \(0\) .*reason: \\x1b\[2Ja present\\u202e")
        self.assertRegex(table, r"purchase sword +refused \(insufficient\): needs 700 gold, has 0")
        self.assertEqual(len(json.loads(self.succeed("history", "mira", "--json"))["transactions"]), 2)
        self.assertRegex(self.succeed("balance", "jun"), r"sword +1")
        for command in ("balance", "history"):
            self.assertIn("a\\u202eb", self.succeed(command, "a\u202eb"))

    def test_a_number_with_a_leading_zero_is_decimal(self):
        self.apply(*(grant("mira", gold=1) for _ in range(12)))
        page = json.loads(self.succeed("history", "mira", "--json", "--limit", "010"))
        self.assertEqual(len(page["transactions"]), 10)

    def test_the_ledger_view_keeps_ids_apart_and_times_in_utc(self):
        assets = ["Gold", "gold", "göld", "🗡\"\\"]
        self.succeed("catalog", "publish", write(CATALOG.read_text() + "".join(
            f"[assets.'{asset}']\n" for asset in assets if asset != "gold")))
        request = grant("미라", **{asset: 2**53 - 1 for asset in assets}) | {"reason": "선물 🎁"}
        self.succeed("apply", "--now", "2030-01-01T09:00:00.123+09:00", stdin=lines_of([request]))
        rows = self.sql("SELECT asset, SUM(amount), MIN(reason), CAST(MIN(created_at) AS CHAR) FROM ledger "
                        "WHERE account = '미라' AND op = 'grant' GROUP BY asset ORDER BY asset")
        self.assertEqual(rows, [(asset.encode(), 2**53 - 1, "선물 🎁", "2030-01-01 00:00:00.123") for asset in assets])

    def test_free_text_can_be_erased(self):
        request = grant("mira", gold=1) | {"reason": "private"}
        self.apply(request)
        self.sql("UPDATE transactions SET notes = NULL")
        self.assertNotIn("private", self.succeed("history", "mira"))
        self.assertTrue(self.apply(request)[0]["replayed"])


class Catalogs(DatabaseTest):
    def test_a_wrong_one_names_its_line_and_the_old_one_stays(self):
        wrong = write("[assets.gold]\nmaks = 1\n", "wrong.toml")
        for command in ("check", "publish"):
            finished = self.run_command("catalog", command, wrong)
            self.assertEqual(finished.returncode, 1)
            self.assertIn('wrong.toml:2: assets.gold: unknown field "maks"', finished.stderr)
        self.assertEqual(self.succeed("catalog", "publish", write(self.succeed("catalog", "show"))),
                         "catalog version 1\n")

    def test_one_that_makes_money_is_refused_unless_it_says_so(self):
        buy_back = CATALOG.read_text() + "[offers.sell]\nprice.potion = 1\ngrants.gold = 250\n"
        for command in ("check", "publish"):
            finished = self.run_command("catalog", command, write(buy_back))
            self.assertEqual((finished.returncode, finished.stdout), (1, ""))
            self.assertRegex(finished.stderr, 'offers "potion" and "sell" together make "gold".*profitable = true')
        published = self.succeed("catalog", "publish", write(buy_back + "profitable = true"))
        self.assertEqual(published.splitlines()[-1], "catalog version 2")

    def test_missing_time_zone_data_is_not_blamed_on_it(self):
        for words in (["catalog", "check", CATALOG], ["balance", "mira"]):
            finished = self.run_command(*words, env={"TZDIR": scratch()})
            self.assertEqual(finished.returncode, 1)
            self.assertIn("tzdata", finished.stderr)
            self.assertNotRegex(finished.stderr, "catalog.toml:|decoded")

    def test_one_of_16_mib_fits_a_default_server(self):
        table = CATALOG.read_text() + "".join(
            f"[assets.item_of_the_realm_{item}]\n[offers.buy_item_of_the_realm_{item}]\nprice = {{ gold = 30 }}\n"
            f"grants = {{ item_of_the_realm_{item} = 1 }}\n" for item in range(110000))
        table = table.ljust(16 << 20, "#")
        self.assertEqual(self.succeed("catalog", "publish", write(table)).splitlines()[-1], "catalog version 2")
        self.assertTrue(self.succeed("catalog", "show") == "# catalog version 2\n" + table)
        bought = self.apply(grant("mira", gold=30), purchase("mira", "buy_item_of_the_realm_109999"))[1]
        self.assertEqual(outcome(bought), "ok")
        self.assertIn("16 MiB", self.run_command("catalog", "publish", write(table + "#")).stderr)

    def test_a_broken_one_is_replaced_and_its_rules_of_succession_still_hold(self):
        self.sql("UPDATE catalogs SET terms = x'c1'")
        self.assertIn("catalog version 1 can't be decoded", self.run_command("balance", "mira").stderr)
        loosened = write(CATALOG.read_text().replace("exclusive = true", ""))
        self.assertIn("gem_pack", self.run_command("catalog", "publish", loosened).stderr)
        damages = ["terms = x'c1'", "source = 'junk'", "publication = 0", "terms = REPLACE(terms, 'potion', 'potiom')"]
        for version, damage in enumerate(damages, 1):
            self.sql(f"UPDATE catalogs SET {damage} WHERE version = {version}")
            self.assertEqual(self.succeed("catalog", "publish", CATALOG), f"catalog version {version + 1}\n")
            self.assertEqual(outcome(self.apply(grant("mira", potion=1))[0]), "ok")


class Databases(DatabaseTest):
    def tables(self, suffix):
        return self.sql("SELECT table_name FROM information_schema.tables WHERE table_schema = %s",
                        self.database + suffix)

    def test_a_mistyped_one_is_neither_made_nor_taken_for_an_empty_game(self):
        self.sql(f"CREATE DATABASE {self.database}_empty")
        sheet = write("account,gold\nmira,1\n")
        for words in (["audit"], ["report", "paid"], ["report", "refunds"], ["balance", "mira"], ["history", "mira"],
                      ["erase", "mira", "--yes"], ["apply"], ["events"], ["catalog", "show"], ["serve", "--node", "0"],
                      ["trace", "1-1", "--account", "mira"], ["grant", sheet, "--key", "k", "--reason", "r"]):
            for suffix, cause in [("x", "doesn't exist"), ("_empty", "has no tables")]:
                finished = bursar(*words, "--db", self.url + suffix)
                self.assertEqual((finished.returncode, finished.stdout), (1, ""), words)
                self.assertRegex(finished.stderr, f"{cause}.*bursar migrate")
            folder = scratch()
            self.assertEqual((bursar(*words, cwd=folder).returncode, list(folder.iterdir())), (1, []))
        self.assertEqual((self.sql(f"SHOW DATABASES LIKE '{self.database}x'"), self.tables("_empty")), ([], []))

    def test_an_empty_name_does_not_mean_the_private_server(self):
        self.assertEqual(bursar("migrate", env={"BURSAR_DB": ""}).returncode, 2)
        self.assertEqual(bursar("migrate", "--config", write('database = ""')).returncode, 2)

    def test_the_demo_writes_only_to_one_that_it_made(self):
        self.sql(f"CREATE DATABASE {self.database}_empty")
        bursar("migrate", "--db", self.url + "_migrated")
        bursar("catalog", "publish", SAMPLE, "--db", self.url + "_sample")
        for suffix in ("", "_empty", "_migrated", "_sample"):
            self.assertIn("only to a database that it made", bursar("demo", "--db", self.url + suffix).stderr)
        self.assertEqual(self.tables("_empty"), [])
        self.url += "_demo"
        self.assertIn("The banner is left out", self.succeed("demo", env={"BURSAR_DRAW_KEY": ""}))
        self.assertIn("Her pity count", self.succeed("demo"))
        self.succeed("catalog", "publish", write(SAMPLE.read_text().replace("gold = 25", "gold = 40")))
        self.assertIn("a catalog of its own", self.run_command("demo").stderr)


class Calls(unittest.TestCase):
    def test_a_wrong_call_or_setting_exits_with_2_and_names_the_cause(self):
        for words, cause in [([], "Usage"), (["frobnicate"], "frobnicate"), (["balance"], "ACCOUNT"),
                             (["--db", "mysql://a:secret@h/x", "migrate"], "options go after"),
                             (["migrate", "--db", "mysql://a:secret@@h/x"], "%40"),
                             (["catalog", "check", "absent.toml"], "absent.toml"),
                             (["apply", "mysql://a:secret@h/x"], "after --db"),
                             (["apply", "--deadline", "0"], "--deadline"), (["apply", "--now", "noon"], "RFC 3339"),
                             (["migrate", "--config", write("conections = 4")], 'unknown field "conections"'),
                             (["serve", "--http", "127.0.0.1:0"], "BURSAR_HTTP_TOKEN")]:
            with self.subTest(words):
                finished = bursar(*words)
                self.assertEqual((finished.returncode, finished.stdout), (2, ""))
                self.assertIn(cause, finished.stderr)
                self.assertNotIn("secret", finished.stderr)

    def test_the_flag_beats_the_environment_which_beats_the_file(self):
        memory, wrong = write('database = "memory:"'), write('database = "wrong"')
        self.assertEqual(bursar("migrate", "--config", memory).returncode, 0)
        self.assertEqual(bursar("migrate", "--config", wrong, env={"BURSAR_DB": "memory:"}).returncode, 0)
        self.assertEqual(bursar("migrate", "--db", "memory:", env={"BURSAR_DB": "wrong"}).returncode, 0)

    def test_the_sample_settings_and_the_version(self):
        self.assertEqual(bursar("migrate", "--db", "memory:", "--config", ROOT / "config/bursar.toml").returncode, 0)
        self.assertRegex(bursar("--version").stdout, r"^bursar \d+\.\d+\.\d+\n")


class PrivateServer(unittest.TestCase):
    def setUp(self):
        self.home = scratch() / ("a long folder with spaces, 폴더 " * 4)
        self.home.mkdir()
        self.env = {"PATH": f"{PROGRAM.parent}:{ENVIRONMENT['PATH']}", "BURSAR_DRAW_KEY": ""}

    def here(self, *words, stdin=""):
        finished = bursar(*words, stdin=stdin, env=self.env, cwd=self.home)
        self.assertEqual(finished.returncode, 0, finished.stderr)
        return finished.stdout

    def processes(self):
        links = Path("/proc").glob("[0-9]*/cwd")
        return [link for link in links if os.path.exists(link) and os.path.realpath(link).startswith(str(self.home))]

    def test_it_keeps_the_data_is_shared_and_leaves_no_process(self):
        self.assertRegex(self.here("demo"), "(?s)needs 700 gold, has 300.*Her pity count")
        self.here("catalog", "publish", write("[assets.silver]"))
        self.assertEqual(self.processes(), [])
        self.assertEqual(stat.S_IMODE((self.home / ".bursar").stat().st_mode), 0o700)

        with subprocess.Popen([BUILD / "bursar", "apply"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                              env=ENVIRONMENT | self.env, cwd=self.home) as first:
            print(json.dumps(grant("mira", silver=5)), file=first.stdin, flush=True)
            self.assertEqual(outcome(json.loads(first.stdout.readline())), "ok")
            self.assertRegex(self.here("balance", "mira"), r"silver +5")
            self.assertNotEqual(self.processes(), [])
            first.kill()
        eventually(lambda: not self.processes())
