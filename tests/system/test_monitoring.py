"""A real Prometheus, with the sample configuration, on a loaded engine."""

import json
import re
import shutil
import subprocess
import urllib.error
import urllib.parse

import yaml

from harness import (CATALOG, ROOT, DatabaseTest, bursar, eventually, free_port, grant, lines_of, opener, purchase,
                     scratch, write)

CONFIG = ROOT / "config"
RULES = yaml.safe_load((CONFIG / "alerts.yml").read_text())["groups"][0]["rules"]
PANELS = json.loads((CONFIG / "dashboard.json").read_text())["panels"]


def promtool(*words, stdin=""):
    finished = subprocess.run(["promtool", *words], input=stdin, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout + finished.stderr


class Monitoring(DatabaseTest):
    catalog = write(CATALOG.read_text().replace("[assets.gold]", "[assets.gold]\nceiling.request = 1000"))

    def start_prometheus(self, *target_ports):
        folder, port = scratch(), free_port()
        shutil.copy(CONFIG / "alerts.yml", folder)
        sample = (CONFIG / "prometheus.yml").read_text()
        targets = json.dumps([f"127.0.0.1:{each}" for each in target_ports])
        (folder / "prometheus.yml").write_text(re.sub(r"\[.*:9464.*\]", targets, sample).replace("15s", "200ms"))
        server = self.enterContext(subprocess.Popen(
            ["prometheus", f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data",
             f"--web.listen-address=127.0.0.1:{port}"], stderr=subprocess.DEVNULL))
        self.addCleanup(server.kill)

        def has_data(expression):
            url = f"http://127.0.0.1:{port}/api/v1/query?query={urllib.parse.quote(expression)}"
            try:
                with opener.open(url) as page:
                    return any(each["value"][1] != "NaN" for each in json.load(page)["data"]["result"])
            except urllib.error.URLError:
                return False
        return has_data

    def test_the_rules_pass_their_cases_and_each_alert_is_documented(self):
        self.assertIn("SUCCESS", promtool("test", "rules", CONFIG / "alerts_test.yml"))
        for text in ((ROOT / "docs/operations/monitoring.md").read_text(), (CONFIG / "alerts_test.yml").read_text()):
            self.assertEqual([rule["alert"] for rule in RULES if rule["alert"] not in text], [])

    def test_counters_start_at_zero_and_count_what_is_created_and_destroyed(self):
        engine = self.engine()
        for name in ["replays_total", "commit_ambiguous_total", 'commit_retries_total{reason="deadlock"}',
                     'requests_total{op="refund",status="unknown"}', 'outbox_pending{consumer="default"}',
                     'ceiling_refusals_total{asset="gold"}',
                     'asset_created_total{asset="gold",op="adjust"}']:
            self.assertEqual(engine.metric(name), 0)
        order = purchase("mira", "potion")
        for request in (grant("mira", gold=100), order, order, grant("mira", gold=1.5), grant("mira", gold=0)):
            engine.ask(request)
        self.assertEqual(engine.metric('asset_created_total{asset="gold",op="grant"}'), 100)
        self.assertEqual(engine.metric('asset_destroyed_total{asset="gold",op="purchase"}'), 25)
        self.assertEqual(engine.metric("replays_total"), 1)
        self.assertEqual(engine.metric('requests_total{op="grant",status="invalid"}'), 2)
        eventually(lambda: engine.metric('outbox_pending{consumer="default"}') == 2)
        self.assertEqual(promtool("check", "metrics", stdin=engine.scrape()), "")
        self.assertNotIn("mira", engine.scrape())

    def test_a_refusal_at_a_ceiling_is_counted_once(self):
        engine, too_much = self.engine(), grant("mira", gold=1001)
        for request in (too_much, too_much, too_much | {"key": "other", "dry_run": True}):
            self.assertEqual(engine.ask(request)["error"], "ceiling_reached")
        self.assertEqual(engine.metric('ceiling_refusals_total{asset="gold"}'), 1)

    def test_overload_is_counted(self):
        engine = self.start("serve", "--node", "0", "--db", self.url, "--config", write("max_pending = 1"),
                            metrics=True)
        address = eventually(lambda: re.search(r"node listening on (\S+),", engine.log()))[1]
        finished = bursar("apply", "--nodes", address, stdin=lines_of(grant(f"p{each}", gold=1) for each in range(200)))
        self.assertIn("overloaded", finished.stdout)
        self.assertGreater(engine.metric("overloaded_total"), 0)

    def test_the_dashboard_shows_every_metric_and_each_is_documented(self):
        engine = self.engine()
        self.assertEqual(engine.metric('outbox_oldest_age_seconds{consumer="default"}'), 0)
        exported = set(re.findall(r"^# TYPE (bursar_\w+) ", engine.scrape(), re.M))
        self.assertIn("bursar_asset_created_total", exported)
        queries = " ".join(target["expr"] for panel in PANELS for target in panel["targets"])
        shown = {re.sub(r"_(bucket|sum|count)$", "", name) for name in re.findall(r"(?<!:)bursar_\w+", queries)}
        self.assertEqual(shown, exported)
        manual = (ROOT / "docs/operations/monitoring.md").read_text()
        documented = {f"bursar_{name}" for name in re.findall(r"`(\w+)", manual)}
        self.assertEqual(exported - documented, set())

    def test_every_query_returns_data(self):
        engine = self.engine()
        has_data = self.start_prometheus(engine.metrics_port)
        # An alert's query is empty until it fires, so each side of it is asked by itself.
        queries = [side for rule in RULES for side in re.split(r" (?:[<>]|==|unless) ", rule["expr"].strip())
                   if re.search("[a-z]", side)]
        queries += [target["expr"].replace("$__rate_interval", "1m") for panel in PANELS for target in panel["targets"]]

        def has_data_under_load(expression):
            engine.send(grant("mira", gold=25), purchase("mira", "potion"))
            return has_data(re.sub(r" offset \w+", "", expression))
        for expression in queries:
            with self.subTest(expression):
                self.assertTrue(eventually(lambda: has_data_under_load(expression), 30))

    def test_a_relay_does_not_lower_the_oldest_catalog(self):
        engine, relay = self.engine(), self.start("events", "--follow", "--db", self.url, metrics=True)
        has_data = self.start_prometheus(engine.metrics_port, relay.metrics_port)
        eventually(lambda: has_data("sum(up) == 2"))
        oldest, = (target["expr"] for panel in PANELS for target in panel["targets"]
                   if target["expr"].startswith("min(bursar_catalog_version"))
        self.assertTrue(eventually(lambda: has_data(f"{oldest} == 1")))
