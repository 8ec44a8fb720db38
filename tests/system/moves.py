"""What the tests of exports and imports share."""

import json

from checker import decoded
from harness import bursar, numbers, parse_lines, query, write


class World:
    """Another database on a test's server, with its catalog."""

    def __init__(self, test):
        self.test, self.database = test, f"world_{next(numbers)}"
        self.url = f"mysql://root@127.0.0.1:{test.server.port}/{self.database}"
        self.succeed("catalog", "publish", test.catalog)

    def run_command(self, *words, **how):
        return bursar(*words, "--db", self.url, **how)

    def succeed(self, *words, **how):
        finished = self.run_command(*words, **how)
        self.test.assertEqual(finished.returncode, 0, finished.stderr)
        return finished.stdout

    def apply(self, *requests):
        return parse_lines(self.run_command("apply", stdin="".join(json.dumps(r) + "\n" for r in requests)).stdout)

    def sql(self, statement):
        with self.test.server.connect(self.database) as session:
            return query(session, statement)


def without_ids(text):
    """The lines of an export in one order, without the ids of items and holds, which an import makes anew."""
    def strip(fields):
        return {name: value for name, value in fields.items()
                if name != "transaction" and (name != "id" or "revision" not in fields)}
    return sorted(json.dumps(json.loads(line, object_hook=strip)) for line in text.splitlines())


def holdings_in(world):
    return sorted(decoded(world.sql("SELECT account, asset, amount, on_hold FROM current_balances "
                                    "WHERE amount <> 0 OR on_hold <> 0")))


def assert_that_all_can_move(test, *options):
    """To an empty database, which exports the same. Returns the lines."""
    exported, other = test.succeed("export", "--all", *options), World(test)
    other.succeed("import", write(exported))
    test.assertEqual(without_ids(other.succeed("export", "--all")), without_ids(exported))
    test.assertEqual(holdings_in(other), holdings_in(test))
    other.succeed("audit")
    return parse_lines(exported)
