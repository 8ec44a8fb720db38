"""The examples, and the snippets that the docs take from them."""

import json
import re
import subprocess

from harness import BUILD, ENVIRONMENT, PATIENCE, ROOT, SAMPLE, DatabaseTest, write


def words_of(text):
    return " ".join(text.split())


class Examples(DatabaseTest):
    catalog = SAMPLE

    def run_example(self, name, *words):
        return subprocess.check_output([BUILD / name, *words], text=True, env=ENVIRONMENT, timeout=PATIENCE)

    def test_the_first_purchase_is_made_once(self):
        for _ in range(2):
            self.assertIn("300 gold left", self.run_example("first_purchase", self.url))
        self.assertEqual(self.held("mira", "sword"), 1)

    def test_the_threaded_host(self):
        self.assertIn("40 bought, 24 refused", self.run_example("threaded_host", self.url, SAMPLE))

    def test_the_sharded_backend(self):
        self.assertIn('"replayed":true', self.run_example("sharded_backend", self.url, SAMPLE))
        self.assertEqual((self.held("mira"), self.held("mira", "sword")), (300, 1))

    def test_the_auction_house(self):
        self.url += "_auctions"
        self.assertEqual(self.run_example("auction_house", self.url).splitlines(), [
            "jun bids 100: ok", "sol bids 900: insufficient", "sol bids 200: ok",
            "kai bids 150, on a server that is behind: hold_closed", "mira's holds: 1",
            "the lot closes while mira's purse is full: cap_exceeded", "the lot closes: ok",
            "a lot closes with no bid: ok",
            "kai bids 50: ok", "the lot closes too late: hold_expired",
            "mira has 690 gold, Dusk", "jun has 500 gold", "sol has 300 gold, Dawn +7", "kai has 500 gold",
            "house has 10 gold"])
        self.succeed("audit")

    def test_a_games_own_unit_test(self):
        self.assertIn("PASSED", self.run_example("game_test"))

    def test_each_snippet_of_the_docs_is_in_an_example(self):
        sources = words_of("".join(path.read_text() for path in (ROOT / "examples").glob("*.?pp")))
        pages = "".join(path.read_text() for path in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")])
        snippets = re.findall(r"```cpp\n(.*?)```", pages, re.S)
        self.assertTrue(snippets)
        self.assertEqual([snippet for snippet in snippets if words_of(snippet) not in sources], [])

    def test_the_docs_quote_the_sample_catalog(self):
        pages = "".join((ROOT / f"docs/guides/{name}.md").read_text() for name in ("bags", "draws", "time", "money"))
        sections = [each for block in re.findall(r"```toml\n(.*?)```", pages, re.S) for each in block.split("\n\n")]
        self.assertTrue(sections)
        self.assertEqual([each for each in sections if each not in SAMPLE.read_text()], [])

    def test_each_request_of_the_docs_works(self):
        """ITEM_OF_key and TRANSACTION_OF_key stand for what an earlier line with that key, or source, returned."""
        recipes = "".join((ROOT / f"docs/guides/{name}.md").read_text() for name in ("recipes", "receipts"))
        additions = re.findall(r"```toml\n(.*?)```", recipes, re.S)
        published = self.run_command("catalog", "publish", write("".join([SAMPLE.read_text(), *additions])))
        self.assertEqual((published.stdout.splitlines()[-1], published.stderr), ("catalog version 2", ""))
        names = ("items", "holds", "bags", "draws", "time", "money", "refunds", "recipes", "receipts")
        for page in ("README.md", *(f"docs/guides/{name}.md" for name in names)):
            engine, results = self.engine("--now", "2027-01-05T00:00:00Z"), {}
            lines = re.findall(r'\{"op":.*\}', (ROOT / page).read_text())
            self.assertTrue(lines)
            for line in lines:
                line = re.sub(r'"ITEM_OF_([\w-]+)"', lambda key: f'"{results[key[1]]["items"][0]["id"]}"', line)
                line = re.sub(r'TRANSACTION_OF_([\w:-]+)', lambda key: results[key[1]]["transaction"], line)
                line = re.sub(r'STEP_1_OF_([\w-]+)', lambda key: results[key[1]]["steps"][1]["transaction"], line)
                if '"key":"collect-' in line:
                    by_a_stranger = engine.ask(json.loads(line.replace('"1001"', '"stranger"')))
                    self.assertIn('is for account "1001"', by_a_stranger["message"])
                result = engine.ask(json.loads(line))
                results.setdefault(result.get("key") or json.loads(line).get("source"), result)
                self.assertIsNone(result.get("error"), line)
