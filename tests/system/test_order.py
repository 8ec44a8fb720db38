"""No request overtakes an earlier one that failed."""

import collections

from harness import (DatabaseTest, balance, bursar, eventually, free_port, gift, grant, lines_of, outcome, parse_lines,
                     purchase, query, write)


class Order(DatabaseTest):
    def block_grants(self):
        """A refusal changes no balance, so it could still be stored."""
        self.apply(grant("mira", gold=1))
        rival = self.session()
        rival.begin()
        query(rival, "SELECT * FROM balances WHERE account = 'mira' AND asset = 'gold' FOR UPDATE")
        return rival

    def node_options(self, deadline="0.5", nodes=2):
        ports = [free_port() for _ in range(nodes)]
        for port in ports:
            node = self.start("serve", "--node", f"127.0.0.1:{port}", "--db", self.url, "--deadline", deadline)
            eventually(lambda: "node listening" in node.log())
        return ["--nodes", ",".join(f"127.0.0.1:{port}" for port in ports)]

    def assert_that_the_queue_fails_whole(self, running):
        rival = self.block_grants()
        queue = [grant("mira", gold=50), purchase("mira", "potion"), gift("mira", "jun", gold=25),
                 purchase("jun", "potion")]
        running.send(*queue)
        self.assertEqual([running.next()["status"] for _ in queue], ["unavailable"] * 4)
        rival.rollback()
        eventually(lambda: outcome(running.ask(queue[0])) == "ok")
        running.send(*queue[1:])
        self.assertEqual([outcome(running.next()) for _ in range(3)], ["ok"] * 3)

    def test_what_is_queued_behind_a_failure_fails_too(self):
        self.assert_that_the_queue_fails_whole(self.engine("--deadline", "0.5"))

    def test_it_does_through_nodes(self):
        self.assert_that_the_queue_fails_whole(self.start("apply", *self.node_options()))

    def assert_that_a_pipe_waits_for_the_resend(self, engine):
        rival = self.block_grants()
        failed = grant("mira", gold=50)
        self.assertEqual(engine.ask(failed)["status"], "unavailable")
        rival.rollback()
        later = [gift("mira", "jun", gold=25), purchase("jun", "potion"), grant("kai", gold=1), balance("mira")]
        self.assertEqual([engine.ask(each)["status"] for each in later],
                         ["unavailable", "unavailable", "ok", "unavailable"])
        self.assertEqual([outcome(engine.ask(each)) for each in (failed, purchase("mira", "potion"))], ["ok"] * 2)
        # What was held back may be what this lacks.
        too_dear = purchase("mira", "sword")
        self.assertEqual(engine.ask(too_dear)["status"], "unavailable")
        engine.send(*later, too_dear)
        self.assertEqual([outcome(engine.next()) for _ in range(5)], ["ok"] * 4 + ["insufficient"])

    def test_a_pipe_holds_back_the_lines_of_those_accounts_until_the_resend(self):
        self.assert_that_a_pipe_waits_for_the_resend(self.engine("--deadline", "0.5"))

    def test_a_pipe_does_so_through_nodes(self):
        self.assert_that_a_pipe_waits_for_the_resend(self.start("apply", *self.node_options()))

    def test_a_resend_can_be_refused_although_later_lines_are_waiting(self):
        rival = self.block_grants()
        engine = self.engine("--deadline", "0.5")
        queue = [grant("mira", gold=50), purchase("mira", "sword"), grant("mira", gold=700)]
        self.assertEqual([engine.ask(each)["status"] for each in queue], ["unavailable"] * 3)
        rival.rollback()
        self.assertEqual([outcome(engine.ask(each)) for each in queue], ["ok", "insufficient", "ok"])

    def test_one_periodic_reward_is_no_resend_of_another(self):
        self.succeed("catalog", "publish", write(
            self.catalog.read_text() + "[rewards.weekly]\nevery = 'week'\ngrants = { gold = 5 }"))
        rival = self.block_grants()
        engine = self.engine("--deadline", "0.5")
        weekly, daily = [{"op": "reward", "account": "mira", "reward": each} for each in ("weekly", "daily_login")]
        self.assertEqual(engine.ask(weekly)["status"], "unavailable")
        rival.rollback()
        self.assertEqual([engine.ask(each)["status"] for each in (daily, weekly, daily)], ["unavailable", "ok", "ok"])

    def test_no_in_order_holds_back_nothing(self):
        rival = self.block_grants()
        engine = self.engine("--deadline", "0.5", "--no-in-order")
        self.assertEqual(engine.ask(grant("mira", gold=50))["status"], "unavailable")
        rival.rollback()
        self.assertEqual(outcome(engine.ask(purchase("mira", "potion"))), "insufficient")

    def test_piping_a_file_again_gives_every_player_the_goods(self):
        players = ["mira", *map(str, range(6000))]
        lines = lines_of([grant(player, gold=25) for player in players]
                         + [purchase(player, "potion") for player in players])
        rival = self.block_grants()
        results = parse_lines(self.run_command("apply", "--deadline", "1.5", stdin=lines).stdout)
        rival.rollback()
        self.assertEqual([results[0]["status"], results[len(players)]["status"]], ["unavailable"] * 2)
        self.succeed("apply", stdin=lines)
        self.assertEqual(self.sql("SELECT SUM(amount) FROM balances WHERE asset = 'potion'"), [(len(players),)])

    def test_running_a_file_again_gives_every_player_the_goods(self):
        players = ["mira", *map(str, range(3000))]
        file = write(lines_of([grant(player, gold=25) for player in players]
                              + [purchase(player, "potion") for player in players]))
        for target in (["--db", self.url, "--deadline", "1.5"], self.node_options()):
            rival = self.block_grants()
            results = parse_lines(bursar("apply", file, *target).stdout)
            rival.rollback()
            self.assertEqual([results[0]["status"], results[len(players)]["status"]], ["unavailable"] * 2)
            self.assertNotIn("refused", {result["status"] for result in results})
        self.succeed("apply", file)
        self.assertEqual(self.sql("SELECT SUM(amount) FROM balances WHERE asset = 'potion'"), [(len(players),)])

    def test_nodes_let_apply_pace_itself(self):
        file = write(lines_of(grant(str(number % 10000), gold=1) for number in range(30000)))
        results = parse_lines(bursar("apply", file, *self.node_options("0.7", nodes=1)).stdout)
        self.assertEqual((len(results), collections.Counter(map(outcome, results))["overloaded"]), (30000, 0))

    def test_a_run_of_transfers_from_one_account_causes_no_timeout(self):
        requests = [grant(str(number), gold=5000) for number in range(5000)]
        requests += [gift("0", str(number), gold=1) for number in range(1, 1501)]
        results = parse_lines(self.run_command("apply", "--deadline", "3", write(lines_of(requests))).stdout)
        self.assertEqual(collections.Counter(map(outcome, results)), {"ok": len(requests)})
