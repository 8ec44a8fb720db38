"""Pages of the docs whose sh blocks a test runs, each with the output that the page shows after it."""

import re
from typing import NamedTuple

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
