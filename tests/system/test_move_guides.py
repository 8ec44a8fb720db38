"""Follows the pages on moving accounts as their reader would: each sh block in one bash."""

import json
import re
import shutil
import subprocess

from harness import BUILD, ENVIRONMENT, PATIENCE, ROOT, SAMPLE, DatabaseTest, parse_lines, scratch, write
from pages import NEXT_STEP, script_of, steady_lines, steps_in


class Pages(DatabaseTest):
    catalog = SAMPLE

    def follow(self, name):
        """Its database is new, and so are `EAST` and `WEST`."""
        self.url += "_page"
        page, home = (ROOT / name).read_text(), scratch()
        steps = steps_in(page)
        (home / "config").symlink_to(ROOT / "config")
        (home / "bursar").symlink_to(BUILD.resolve() / "bursar")
        (home / "mysql").symlink_to(shutil.which("mariadb"))
        (home / ".my.cnf").write_text(f"[client]\nuser = root\nsocket = {self.server.socket}\n")
        env = ENVIRONMENT | {"HOME": str(home), "PATH": f"{home}:{ENVIRONMENT['PATH']}", "BURSAR_DB": self.url,
                             "EAST": self.url + "_east", "WEST": self.url + "_west"}
        ran = subprocess.run(["bash", "-e", write(script_of(steps))], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                             stderr=subprocess.STDOUT, text=True, env=env, cwd=home, timeout=4 * PATIENCE)
        self.assertEqual(ran.returncode, 0, ran.stdout)
        self.assertEqual(sum(bool(step.shown) for step in steps), page.count("```text"))
        for step, output in zip(steps, ran.stdout.split(NEXT_STEP), strict=True):
            if step.shown:
                self.assertEqual(steady_lines(output, step.varies)[0], steady_lines(step.shown, step.varies)[0], output)

    def test_a_wallet_in_plain_tables_is_brought_in(self):
        self.follow("docs/guides/live-game.md")
        first, second = parse_lines(self.succeed("export", "1001", "1002"))
        self.assertEqual((first["pity"], json.loads(first["items"][0]["data"]), first["balances"]["pass"]),
                         ({"limited": 50}, {"name": "Dawn", "level": 7}, 1))
        self.assertNotIn("claims", second)
        self.succeed("audit")

    def test_a_guest_is_linked(self):
        self.follow("docs/guides/merging.md")
        self.succeed("audit")

    def test_two_worlds_are_merged(self):
        self.follow("docs/operations/worlds.md")
        worlds = self.url + "_east", self.url + "_west"
        for self.url in worlds:
            self.succeed("audit")

    def test_the_references_line_is_imported(self):
        line = re.search(r"```json\n(.*?)```", (ROOT / "docs/reference/account-file.md").read_text(), re.S)[1]
        self.succeed("import", write(line.replace("\n ", "")))
        state, = parse_lines(self.succeed("export", "1001"))
        self.assertEqual((state["pity"], state["lots"][0]["money"], state["expiring"]["coupon"][0]["amount"]),
                         ({"limited": 50}, 700, 2))
