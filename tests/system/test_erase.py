"""`bursar erase`."""

import json
import subprocess

from harness import (BUILD, PATIENCE, DatabaseTest, batch, check, gift, grant, hold, keyed, lines_of, outcome,
                     parse_lines, scratch, spend, write)
from money import refund
from proxy import Proxy

PRIVATE = {"operator": "support", "reason": "private", "metadata": {"email": "private"}}


def kept(label):
    return {"reason": f"kept {label}"}


class Copies(DatabaseTest):
    def notes(self):
        return b"".join(notes or b"" for notes, in self.sql("SELECT notes FROM transactions")).decode()

    def all_but_notes(self):
        return self.sql("SELECT account, sequence, request_key, request, ledger_lines, remarks, records, source "
                        "FROM transactions ORDER BY account, sequence")

    def write_copies(self):
        """Of private text that involves Mira, and of text that is kept. Returns the first requests."""
        requests = [
            grant("mira", gold=100) | PRIVATE, grant("jun", gold=100) | kept("jun"), grant("mira2", gold=1) | kept("2"),
            gift("jun", "mira", gold=5) | PRIVATE, batch("house", gift("mira", "jun", gold=5), grant("sol", gold=1),
                                                         grant("kai", gold=1) | kept("step")) | PRIVATE,
            batch("house", grant("mira", gold=1) | PRIVATE, grant("sol", gold=1) | kept("sibling")),
            batch("mira", grant("sol", gold=1) | PRIVATE),
            batch("jun", check("mira", gold=1), spend("jun", gold=1)) | PRIVATE,
            hold("mira", {"gold": 1}) | PRIVATE, hold("jun", {"gold": 1}, to="mira") | PRIVATE,
            spend("mira", gold=999) | PRIVATE, gift("jun", "mira", gold=999) | PRIVATE,
            batch("house", spend("mira", gold=999) | PRIVATE), gift("jun", "sol", gold=1) | kept("trade")]
        results = self.apply(*requests)
        undo = [refund(results[3], force=True) | PRIVATE,
                batch("bank", refund(results[5]) | PRIVATE, grant("kai", gold=1) | kept("beside a refund"))]
        self.assertEqual([outcome(result) for result in self.apply(*undo)], ["ok"] * 2)
        mail, trade, _ = self.apply(hold("jun", {"gold": 1}, to="mira"), gift("jun", "mira", gold=50),
                                    spend("mira", gold=120))
        about_her = self.apply(keyed("release", "jun", of=mail["transaction"]) | PRIVATE,
                               refund(trade, force=True) | PRIVATE)
        self.assertEqual([outcome(result) for result in about_her], ["ok", "insufficient"])
        self.apply(*(keyed("release", each["account"], of=each["transaction"]) for each in results[8:10]))
        return requests + undo


class Erase(Copies):
    def test_every_copy_goes_and_all_else_stays(self):
        requests = self.write_copies()
        engine = self.engine()
        engine.ask(grant("mira", gold=1) | PRIVATE | {"key": "warm"})
        rows, notes = self.all_but_notes(), self.notes()

        self.assertIn("erased", self.succeed("erase", "mira", "--yes"))
        self.assertNotIn("private", self.notes())
        self.assertEqual([self.notes().count(text) for text in ("support", "kept")],
                         [notes.count(text) for text in ("support", "kept")])
        self.assertEqual(self.all_but_notes(), rows)
        shown = [engine.ask(read | {"account": "mira"})
                 for read in ({"op": "lookup", "key": "warm"}, {"op": "holds"}, {"op": "history"})]
        self.assertEqual((shown[0]["result"]["request"]["operator"], len(shown[1]["holds"])), ("support", 0))
        events = self.succeed("events")
        self.assertIn("kept jun", events)
        self.assertNotIn("private", json.dumps(shown) + events)
        self.assertTrue(all(result["replayed"] for result in self.apply(*requests)))
        self.assertIn("0 mismatches", self.succeed("audit"))
        self.assertIn("no transaction", self.succeed("erase", "mira", "--yes"))
        self.assertIn("never been used", self.succeed("erase", "Mira", "--yes"))

    def test_the_list_of_the_erased_erases_them_again_after_a_restore(self):
        self.apply(*(grant(account, gold=1) | PRIVATE for account in ("a", "b", "미라,\"d")),
                   grant("e", gold=1) | kept("e"))
        self.sql("CREATE TABLE backup AS SELECT account, sequence, notes FROM transactions")
        folder = scratch()
        self.assertEqual((self.run_command("erase", "a", cwd=folder).returncode, list(folder.iterdir())), (2, []))
        self.assertIn("2 rows that involve these 2 accounts", self.succeed("erase", "a", "b", "--yes", cwd=folder))
        self.succeed("erase", "b", "미라,\"d", "--yes", cwd=folder)
        erased = folder / f"erased-{self.database}.jsonl"
        self.assertEqual([line["account"] for line in parse_lines(erased.read_text())], ["a", "b", "미라,\"d"])

        self.sql("UPDATE transactions JOIN backup USING (account, sequence) SET transactions.notes = backup.notes")
        self.assertIn("3 rows", self.succeed("erase", "--file", erased, "--yes"))
        self.assertEqual(("private" in self.notes(), "kept e" in self.notes()), (False, True))

    def test_nothing_is_erased_unless_the_list_can_be_kept(self):
        self.apply(grant("a", gold=1) | PRIVATE)
        self.assert_fails(1, "nothing was erased", "erase", "a", "--yes", "--list", scratch() / "no" / "folder")
        self.assertIn("private", self.notes())

    def test_a_file_of_accounts_as_people_save_it(self):
        self.apply(*(grant(account, gold=1) | PRIVATE for account in ("1001", "b", "Requests")))
        for text in ("1001\nb", "\ufeff 1001 \r\n\r\nb\r\n", 'Requests\n\nTicket;ACCOUNT\n7;"1001"\n;\n8;b\n',
                     '{"account":1001}\n{"account":"b"}\n'):
            shown = self.run_command("erase", "--file", write(text)).stdout
            self.assertIn("2 rows that involve these 2 accounts", shown, text)
        for text, words in [("7,1001\n", ":1: it has several cells"), ("\n", "has no accounts"),
                            ("account\n1.23457E+11\n", ":2: account")]:
            self.assert_fails(1, words, "erase", "--file", write(text), "--yes")

    def test_the_text_of_an_account_that_was_merged_in_goes_too(self):
        self.apply(grant("guest", gold=1) | PRIVATE, keyed("merge", "guest", into="phone") | PRIVATE,
                   keyed("merge", "phone", into="mira"), grant("jun", gold=1) | kept("jun"))
        self.succeed("import", write(lines_of([{"account": "post", "holds": [
            {"assets": {"gold": 1}, "to": "guest", "reason": "private", "until": "2020-01-01T00:00:00Z"}]}])))
        self.apply(grant("post", gold=1))
        erased = scratch() / "erased"
        self.succeed("erase", "mira", "--yes", "--list", erased)
        self.assertEqual(("private" in self.notes(), "kept jun" in self.notes()), (False, True))
        self.assertEqual({line["account"] for line in parse_lines(erased.read_text())}, {"guest", "phone", "mira"})

    def test_it_shows_what_would_go_and_needs_consent(self):
        self.apply(grant("mira", gold=1) | PRIVATE | {"reason": "\x1b[2Jprivate"})
        notes = self.notes()
        shown = self.run_command("erase", "mira")
        self.assertEqual((shown.returncode, self.notes()), (2, notes))
        self.assertRegex(shown.stdout, r'(?s)1 row .*grant of "mira".*\[2Jprivate", "email" "private"')
        self.assertNotIn("\x1b", shown.stdout)
        self.assertIn("--yes", shown.stderr)

    def test_it_refuses_while_an_open_hold_would_lose_its_text(self):
        *_, mail = self.apply(grant("mira", gold=1) | PRIVATE, grant("jun", potion=1),
                              hold("jun", {"potion": 1}, to="mira", metadata={"cash_on_delivery": "500"}))
        notes = self.notes()
        refused = self.run_command("erase", "mira", "--yes")
        self.assertEqual((refused.returncode, self.notes()), (1, notes))
        self.assertIn(mail["transaction"], refused.stdout)
        self.apply(keyed("release", "jun", of=mail["transaction"]))
        self.succeed("erase", "mira", "--yes")
        self.assertNotRegex(self.notes(), "private|cash")

    def test_it_can_keep_the_staffs_text(self):
        self.apply(grant("mira", gold=9) | {"operator": "support"} | kept("ticket"),
                   gift("mira", "jun", gold=1) | {"reason": "private"})
        self.succeed("erase", "mira", "--yes", "--keep-staff-text")
        self.assertEqual([text in self.notes() for text in ("kept ticket", "private")], [True, False])

    def test_it_finishes_what_the_old_statement_began_and_passes_damage(self):
        self.apply(grant("mira", gold=900), *(gift("mira", "jun", gold=1) | PRIVATE for _ in range(600)))
        self.sql("UPDATE transactions SET notes = NULL WHERE account = 'mira'")
        self.sql("UPDATE transactions SET notes = 'private, and no JSON' WHERE sequence = 7")
        self.sql("UPDATE transactions SET notes = 'private', request = '' WHERE account = 'mira' AND sequence = 1")
        self.assertIn("602 rows", self.succeed("erase", "mira", "--yes"))
        self.assertNotIn("private", self.notes())

    def test_it_passes_no_row_where_the_accounts_own_is_lost(self):
        self.apply(*(grant("mira", gold=1) | PRIVATE for _ in range(3)))
        self.sql("DELETE FROM accounts")
        self.assertIn("3 rows", self.succeed("erase", "mira", "--yes"))
        self.assertNotIn("private", self.notes())

    def test_two_erasures_of_one_row_bring_nothing_back(self):
        self.apply(batch("house", grant("mira", gold=1) | PRIVATE, grant("jun", gold=1) | PRIVATE))
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        edit = proxy.trap("hold", b"SET t.notes")
        with subprocess.Popen([BUILD / "bursar", "erase", "mira", "--yes", "--db", self.url_at(proxy.port)],
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=scratch()) as slow:
            edit.wait()
            self.succeed("erase", "jun", "--yes")
            edit.release()
            self.assertEqual(slow.wait(PATIENCE), 0)
        self.assertNotIn("private", self.notes())
        history = parse_lines(self.succeed("history", "mira", "--json"))[0]
        self.assertEqual(history["transactions"][0]["request"]["operator"], "support")
