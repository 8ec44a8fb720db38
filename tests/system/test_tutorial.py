"""Follows docs/tutorial.md as its reader would: each sh block in one bash, on a private server."""

import fcntl
import json
import os
import re
import signal
import subprocess
import unittest
import urllib.request

from harness import BUILD, ENVIRONMENT, PATIENCE, PROGRAM, ROOT, eventually, free_port, opener, parse_lines, scratch
from pages import NEXT_STEP, script_of, steady_lines, steps_in


def built_clone():
    """Stands in for a clone in which `scripts/run` has nothing left to build."""
    clone = scratch()
    for name in ("scripts/run", "build/release/bursar"):
        (clone / name).parent.mkdir(parents=True)
        (clone / name).symlink_to(BUILD.resolve() / "bursar")
    return clone


class Tutorial(unittest.TestCase):
    def setUp(self):
        self.port, self.home = free_port(), scratch()
        self.game, self.transcript = self.home / "dungeon", self.home / "transcript"
        self.page = re.sub(r"\b8080\b", str(self.port), (ROOT / "docs/tutorial.md").read_text())
        self.steps = steps_in(self.page)

    def follow_until_it_serves(self):
        """Returns what each step has printed. The last step is still running."""
        env = ENVIRONMENT | {"HOME": str(self.home), "PATH": f"{PROGRAM.parent}:{ENVIRONMENT['PATH']}", "LC_ALL": "C"}
        del env["BURSAR_DRAW_KEY"]
        script = self.home / "tutorial.sh"
        script.write_text(script_of(self.steps))
        with open(self.transcript, "w") as output:
            self.shell = subprocess.Popen(["bash", "-e", script], stdin=subprocess.DEVNULL, stdout=output,
                                          stderr=output, env=env, cwd=built_clone(), start_new_session=True)
        self.addCleanup(self.leave_nothing_running)
        eventually(lambda: self.shell.poll() is not None or "HTTP listening" in self.transcript.read_text(),
                   5 * PATIENCE)
        self.assertIsNone(self.shell.poll(), self.transcript.read_text())
        return self.transcript.read_text().split(NEXT_STEP)

    def leave_nothing_running(self):
        if self.shell.poll() is None:
            os.killpg(self.shell.pid, signal.SIGKILL)
            self.shell.wait()
        # The private server has this lock until it has stopped.
        for path in self.game.glob(".bursar/server.lock"):
            with open(path) as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)

    def fetch(self, path):
        token = re.search(r"sign in with `(.*?)`", self.page)[1]
        call = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", None, {"Authorization": f"Bearer {token}"})
        with opener.open(call, timeout=PATIENCE) as reply:
            return reply.read().decode()

    def check_outputs(self, printed):
        self.assertEqual(sum(bool(step.shown) for step in self.steps), self.page.count("```text"))
        for step, output in zip(self.steps, printed, strict=True):
            # The page wraps long lines of JSON, with a space before each later part.
            shown, shown_log = steady_lines(step.shown.replace("\n ", ""), step.varies)
            real, real_log = steady_lines(output, step.varies)
            self.assertEqual(real, shown, step.commands)
            # The log has a thread of its own, so its lines may come anywhere. A busy machine may add warnings.
            self.assertLessEqual(set(shown_log), set(real_log), step.commands)

    def check_that_the_kill_came_mid_stream_and_lost_nothing(self):
        confirmed, resent = (parse_lines((self.game / name).read_text())
                             for name in ("confirmed.jsonl", "resent.jsonl"))
        self.assertEqual((len(confirmed), len(resent)), (1000, 10000))
        self.assertEqual(resent[:1000], [result | {"replayed": True} for result in confirmed])
        self.assertFalse(resent[-1]["replayed"])

    def check_the_console(self):
        self.assertIn(f"<http://127.0.0.1:{self.port}/console>", self.page)
        self.assertIn("<title>Bursar</title>", self.fetch("/console"))
        balances = json.loads(self.fetch("/v1/accounts/mira/balance"))["balances"]
        self.assertEqual((balances["gold"], set(balances)), (490, {"crown", "gold", "potion"}))
        chests = json.loads(self.fetch("/v1/accounts/mira/history"))["transactions"][0]
        self.assertEqual(len(chests["draws"]), 5)

    def test_each_step_does_what_the_page_shows(self):
        self.check_outputs(self.follow_until_it_serves())
        self.check_that_the_kill_came_mid_stream_and_lost_nothing()
        self.check_the_console()
        os.killpg(self.shell.pid, signal.SIGINT)
        self.assertEqual(self.shell.wait(PATIENCE), 0)
        self.assertFalse((self.game / ".bursar/data/server.pid").exists())
