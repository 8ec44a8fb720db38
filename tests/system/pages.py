"""Pages of the docs whose sh blocks a test runs, each with the output that the page shows after it."""

import re
import shutil
import subprocess
from typing import NamedTuple

from harness import BUILD, ENVIRONMENT, PATIENCE, ROOT, SAMPLE, DatabaseTest, scratch, write

STEP = re.compile(r"```sh\n(.*?)```\n(?:\n<!-- varies: ([^\n]*) -->\n)?(?:\n```text\n(.*?)```)?", re.S)
IDS_AND_TIMES = re.compile(r"\b[0-9a-f]{16}(?=-\d)|\d{4}-\d\d-\d\dT[\d:.]+Z|(?<= in )[\d.]+ s$", re.M)
NEXT_STEP = "-- the next step --\n"


class Step(NamedTuple):
    commands: str
    varies: str
    shown: str


def steps_in(page):
    return [Step(*parts) for parts in STEP.findall(page)]


def script_of(steps):
    return f"printf %s '{NEXT_STEP}'\n".join(step.commands for step in steps)


def steady_lines(output, varies):
    """Returns the lines of the output and those of its log, without what differs from run to run."""
    lines = re.sub(varies, "", IDS_AND_TIMES.sub("", output)).splitlines()
    log = [line for line in lines if re.match(r" bursar \w+: ", line)]
    return [line for line in lines if line and line not in log], log


class PageTest(DatabaseTest):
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
