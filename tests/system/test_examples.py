"""The examples, and the snippets that the docs take from them."""

import re
import subprocess

from harness import BUILD, CATALOG, ENVIRONMENT, PATIENCE, ROOT, DatabaseTest, parse_lines


def words_of(text):
    return " ".join(text.split())


class Examples(DatabaseTest):
    def run_example(self, name, *words):
        return subprocess.check_output([BUILD / name, *words], text=True, env=ENVIRONMENT, timeout=PATIENCE)

    def test_the_first_purchase_is_made_once(self):
        for _ in range(2):
            self.assertIn("300 gold left", self.run_example("first_purchase", self.url))
        self.assertEqual(self.held("mira", "sword"), 1)

    def test_the_threaded_host(self):
        self.assertIn("40 bought, 24 refused", self.run_example("threaded_host", self.url, CATALOG))

    def test_the_sharded_backend(self):
        self.assertIn('"replayed":true', self.run_example("sharded_backend", self.url, CATALOG))
        self.assertEqual((self.held("mira"), self.held("mira", "sword")), (300, 1))

    def test_a_games_own_unit_test(self):
        self.assertIn("PASSED", self.run_example("game_test"))

    def test_each_snippet_of_the_docs_is_in_an_example(self):
        sources = words_of("".join(path.read_text() for path in (ROOT / "examples").glob("*.cpp")))
        pages = "".join(path.read_text() for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")])
        snippets = re.findall(r"```cpp\n(.*?)```", pages, re.S)
        self.assertTrue(snippets)
        self.assertEqual([snippet for snippet in snippets if words_of(snippet) not in sources], [])

    def test_each_request_of_the_docs_works(self):
        for page in ("README.md", "docs/recipes.md"):
            lines = re.findall(r'\{"op":.*\}', (ROOT / page).read_text())
            results = parse_lines(self.run_command("apply", stdin="\n".join(lines)).stdout)
            self.assertTrue(results)
            for line, result in zip(lines, results, strict=True):
                self.assertEqual(result.get("error"), "unknown_transaction" if '"of"' in line else None, line)
