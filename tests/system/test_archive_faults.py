"""An archiver loses nothing, whatever stops it. The audit and the erasure reach the files."""

import os
import resource
import shutil
import signal
import subprocess

import test_audit
import test_erase
from archives import ArchiveTest, files_in, lines_in, rows_in, text_of
from harness import (BUILD, ENVIRONMENT, TAKE_EVENTS, batch, check, forge, gift, grant, hold, keyed, outcome,
                     purchase, scratch, spend)
from money import SUPPORT
from proxy import Proxy

ACCEPT = ["--operator", "dba", "--reason", "incident 7"]
MOVE = b"DELETE t FROM transactions"
RECEIPT = {"op": "reward", "account": "mira", "reward": "gem_pack", "source": "receipt"}


class Faults(ArchiveTest):
    def setUp(self):
        super().setUp()
        self.proxy = Proxy(self.server.port)
        self.addCleanup(self.proxy.close)
        self.all_rows = set()

    def play(self, accounts=300):
        """A commit of the archiver takes 256 accounts."""
        self.apply(*(grant(f"player-{number}", gold=1) for number in range(accounts)))
        self.succeed(*TAKE_EVENTS)
        self.all_rows |= set(self.rows())

    def start_archiver(self):
        return self.start(*self.archiving(), "--db", self.url_at(self.proxy.port))

    def kill_after_one_commit(self):
        self.proxy.trap("hold", MOVE).release()
        second = self.proxy.trap("hold", MOVE)
        archiver = self.start_archiver()
        second.wait()
        archiver.end()
        second.release()

    def assert_nothing_is_lost(self):
        self.assertEqual(set(self.rows()) | set(rows_in(self.folder)), self.all_rows)

    def assert_a_rerun_finishes(self):
        self.assert_nothing_is_lost()
        self.succeed("audit", *self.with_files)
        self.succeed(*self.archiving())
        self.assertEqual((self.rows(), sorted(rows_in(self.folder))), ([], sorted(self.all_rows)))
        self.assertEqual([each.name for each in self.folder.glob(".*")], [".lock"])
        subprocess.run(["sha256sum", "--check", "--quiet", "manifest.sha256"], cwd=self.folder, check=True)
        self.succeed("audit", *self.with_files)

    def test_killed_at_each_commit(self):
        for is_made in (False, True):
            for commits in range(7):
                self.play()
                for _ in range(commits):
                    self.proxy.trap("hold").release()
                trap = self.proxy.trap("hold")
                archiver = self.start_archiver()
                trap.wait()
                archiver.end()
                trap.release() if is_made else trap.drop()
                self.assert_a_rerun_finishes()

    def test_killed_at_each_step_on_the_disk(self):
        """Each run starts from a file that is half moved, so it also dies while it settles that."""
        for call in ("fsync", "rename"):
            for number in range(1, 99):
                self.play()
                self.kill_after_one_commit()
                run = subprocess.run(["strace", "-f", "-o", os.devnull, "-e", f"trace={call}", "-e",
                                      f"inject={call}:signal=KILL:when={number}", BUILD / "bursar", *self.archiving(),
                                      "--db", self.url], capture_output=True,
                                     env=ENVIRONMENT | {"ASAN_OPTIONS": "detect_leaks=0"})
                self.assertIn(run.returncode, (0, -signal.SIGKILL), run.stderr)
                self.assert_a_rerun_finishes()
                if run.returncode == 0:
                    break
            self.assertGreater(number, 3)

    def test_a_full_disk_moves_nothing(self):
        self.play()
        for limit in (0, 1000):
            run = subprocess.run([BUILD / "bursar", *self.archiving(), "--db", self.url],
                                 capture_output=True, text=True,
                                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
            self.assertEqual((run.returncode, self.count(), files_in(self.folder)), (1, 300, []))
            self.assertIn("nothing is lost: can't write", run.stderr)
        for fault in ("write:error=ENOSPC:when=1", "fsync:error=EIO:when=2", "write:retval=9:when=1"):
            run = subprocess.run(["strace", "-o", os.devnull, "-e", f"inject={fault}", BUILD / "bursar",
                                  *self.archiving(), "--db", self.url], capture_output=True, text=True,
                                 env=ENVIRONMENT | {"ASAN_OPTIONS": "detect_leaks=0"})
            self.assertEqual((run.returncode, self.count(), files_in(self.folder)), (1, 300, []), run.stderr)
        self.assertIn("doesn't read back as it was written", run.stderr)
        self.assert_a_rerun_finishes()

    def test_a_file_that_is_cut_short_or_lost_before_its_rows_move_is_written_again(self):
        for damage in (lambda file: os.truncate(file, 100), os.unlink):
            self.play()
            trap = self.proxy.trap("hold", MOVE)
            archiver = self.start_archiver()
            trap.wait()
            archiver.end()
            trap.release()
            damage(files_in(self.folder)[-1])
            self.succeed(*self.archiving())
            self.assert_a_rerun_finishes()

    def test_of_two_archivers_one_is_refused(self):
        self.play()
        self.proxy.trap("hold", MOVE).release()
        trap = self.proxy.trap("hold", MOVE)
        archiver = self.start_archiver()
        trap.wait()
        self.assert_fails(1, "another process is writing to", *self.archiving())
        trap.release()
        self.assertEqual(archiver.end(None), 0, archiver.log())
        self.play()
        self.kill_after_one_commit()
        other = scratch()
        shutil.copy(self.folder / "manifest.sha256", other)
        self.assert_fails(1, "give the folder that has it", *self.archiving()[:3], "--to", other, "--yes")
        self.assert_a_rerun_finishes()

    def test_an_archiver_that_another_has_overtaken_stops(self):
        self.play()
        trap = self.proxy.trap("hold", b"BETWEEN")
        overtaken, other = self.start_archiver(), scratch()
        trap.wait()
        self.succeed(*self.archiving()[:3], "--to", other, "--yes")
        trap.release()
        self.assertEqual((overtaken.end(None), os.listdir(self.folder)), (1, [".lock"]))
        self.assertIn("has taken over", overtaken.log())
        self.assertEqual(set(rows_in(other)), self.all_rows)

    def test_a_backup_that_is_older_than_the_folder(self):
        self.play()
        self.archive()
        self.play()
        tables = ["transactions", "accounts", "archived_keys", "archive_state"]
        for table in tables:
            self.sql(f"CREATE TABLE {table}_copy AS SELECT * FROM {table}")
        self.archive()
        for table in tables:
            self.sql(f"DELETE FROM {table}")
            self.sql(f"INSERT INTO {table} SELECT * FROM {table}_copy")
        newer = files_in(self.folder)[1]
        for command in (self.archiving(), ("audit", *self.with_files), ("erase", "mira", "--yes", *self.with_files)):
            self.assert_fails(1, f"doesn't know, from {newer.name}", *command)
        shutil.move(newer, scratch())
        self.assert_a_rerun_finishes()


class Damage(ArchiveTest):
    def play(self):
        self.apply(RECEIPT, grant("mira", gold=100), gift("mira", "jun", gold=5), purchase("mira", "founder_cape"),
                   forge("jun"), hold("mira", {"gold": 1}), spend("mira", gold=1))

    def test_a_changed_or_missing_file_is_named(self):
        self.play()
        self.archive()
        file, = files_in(self.folder)
        whole, manifest = file.read_bytes(), self.folder / "manifest.sha256"
        listed = manifest.read_text()
        forged, retold = (subprocess.check_output(["zstd", "-c"], input=text_of(file).replace(*edit).encode())
                          for edit in [('"gold":100', '"gold":999'), ('"status":"ok"', '"status":"refused"')])
        for content, named in [(whole[:-5], "is cut short"), (whole[:50] + b"x" + whole[51:], "is damaged"),
                               (b"", "is cut short"), (forged, "has other transactions"), (None, "is missing"),
                               (retold, "archive file")]:
            file.write_bytes(content) if content is not None else file.unlink()
            self.succeed("audit")
            for repair in ((), ("--repair",)):
                self.assertIn(file.name, self.assert_fails(1, named, "audit", *repair, *self.with_files).stdout)
            self.assert_fails(1, file.name, "history", "mira", *self.with_files)
        file.write_bytes(whole)
        manifest.unlink()
        self.assert_fails(1, "isn't as the manifest lists it", "audit", *self.with_files)
        self.succeed("audit", "--repair", *self.with_files)
        self.assertEqual(manifest.read_text(), listed)

    def test_the_files_rebuild_keys_and_checkpoints(self):
        self.play()
        self.archive()
        before = [self.sql(f"SELECT * FROM {table}") for table in ("archived_keys", "balances")]
        for statement, words, named in [
                ("DELETE FROM archived_keys", self.with_files, "`archived_keys` lacks"),
                ("UPDATE archived_keys SET error = 'frozen'", self.with_files, "`archived_keys` lacks or differs"),
                ("DELETE FROM archive_state WHERE name LIKE 'account:%'", (), '"mira": its checkpoint is missing'),
                ("UPDATE archive_state SET value = REPLACE(value, 'gold', 'gole') WHERE name = 'account:jun'", (),
                 "its checkpoint can't be read")]:
            self.sql(statement)
            self.assert_fails(1, named, "audit", *words)
            self.run_command("audit", "--repair", "--yes")
            if not words:
                self.assert_fails(1, "its checkpoint is lost", "audit", "--accept", "jun", *ACCEPT)
            self.assertEqual(self.sql("SELECT * FROM balances"), before[1])
            self.succeed("audit", "--repair", *self.with_files)
            self.succeed("audit", *self.with_files)
            self.assertEqual([self.sql(f"SELECT * FROM {table}") for table in ("archived_keys", "balances")], before)

    def test_a_lost_row_that_was_kept_is_named_until_it_is_accepted(self):
        self.play()
        self.archive()
        self.sql("DELETE FROM transactions WHERE op = 'reward'")
        self.assert_fails(1, "aren't the 2 that the archiver kept", "audit", "--repair", "--yes")
        self.assertNotEqual(outcome(self.apply(RECEIPT | {"account": "jun"})[0]), "ok")
        self.succeed("audit", "--accept", "mira", *ACCEPT)
        for _ in range(2):
            self.succeed("audit", *self.with_files)
            self.archive()

    def test_a_refund_that_was_paid_twice_stays_for_the_audit(self):
        spent = self.apply(grant("mira", gold=9), spend("mira", gold=5))[1]
        for _ in range(2):
            self.sql("DELETE FROM claims")
            self.assertEqual(outcome(self.apply(keyed("refund", "mira", of=spent["transaction"]))[0]), "ok")
        self.succeed(*TAKE_EVENTS)
        self.assert_fails(1, "left the damaged rows", *self.archiving())
        self.assert_fails(1, "and so did row", "audit")

    def test_an_edit_of_the_archives_shares_is_named(self):
        self.play()
        self.archive()
        for kind in ("sales", "totals", "item"):
            self.sql("UPDATE archive_state SET value = CONCAT(value, 'x') WHERE name LIKE %s", kind + ":%")
            self.assertIn(f'"{kind}:', self.assert_fails(1, "in `archive_state` can't be read", "audit").stdout)
            self.sql("UPDATE archive_state SET value = LEFT(value, LENGTH(value) - 1) WHERE name LIKE %s", kind + ":%")
        self.sql("DELETE FROM archive_state WHERE name = 'account:jun'")
        self.sql("DELETE FROM accounts WHERE account = 'jun'")
        self.assert_fails(1, "it has taken 8 transactions, but the accounts' checkpoints count 6", "audit")

    def test_damaged_rows_stay_until_they_are_accepted(self):
        self.apply(*(grant(account, gold=1) for account in ("edited", "gap", "unreadable", "whole") for _ in range(3)),
                   gift("whole", "lost", gold=1))
        self.succeed(*TAKE_EVENTS)
        self.sql("UPDATE transactions SET ledger_lines = '[[\"gold\",7,8]]' WHERE account = 'edited' AND sequence = 2")
        self.sql("UPDATE transactions SET request = x'c1' WHERE account = 'unreadable' AND sequence = 2")
        self.sql("DELETE FROM transactions WHERE (account = 'gap' AND sequence = 2) OR account = 'lost'")
        rows = self.rows()
        self.assert_fails(1, 'left the damaged rows of 4 accounts, such as "edited"', *self.archiving())
        self.assertEqual(self.rows(), rows)
        for account in ("edited", "gap", "unreadable", "whole", "lost"):
            self.succeed("audit", "--accept", account, *ACCEPT)
        self.archive()
        self.assertEqual([row[:2] for row in self.rows()], [("edited", 2), ("unreadable", 2)])
        self.assertLessEqual({row[:2] for row in rows},
                             {(line["account"], line["sequence"]) for line in lines_in(self.folder)})
        self.succeed("audit", *self.with_files)


class AuditAfterArchiving(ArchiveTest, test_audit.Tampering):
    def play(self):
        super().play()
        self.archive()

    def test_a_table_that_differs_is_named_and_a_repair_rebuilds_it(self):
        # An item that was destroyed has gone with its rows.
        cases = [case for case in test_audit.MENDABLE if "'destroyed'" not in case[0][0]]
        cases += [([f"UPDATE accounts SET archived_sequence = {each}"], "") for each in (0, 99)]
        derived = ("accounts", "account_state", "claims", "item_state", "open_holds", "stock", "economy_totals")
        cases += [([f"DELETE FROM {table}" for table in derived], "")]
        for before, name in self.tampered(cases):
            with self.subTest(name):
                self.assert_named("")
                self.succeed("audit", "--repair", "--yes")
                self.assertEqual(self.dump(), before)

    def test_later_rows_are_held_against_the_checkpoint(self):
        self.play()
        self.apply(grant("mira", gold=1), grant("mira", gold=1), keyed("unfreeze", "sol", **SUPPORT))
        self.sql("DELETE FROM transactions WHERE account = 'mira' AND sequence = 5")
        self.sql("UPDATE transactions SET ledger_lines = '[[\"gems_paid\",1,1]]' WHERE account = 'sol'")
        said = self.assert_fails(1, "has a gap: row 6 follows row 4", "audit").stdout
        self.assertIn('"sol": row 1 was edited', said)
        self.assertIn('"sol": row 7 breaks the chain', said)


class Erasure(ArchiveTest, test_erase.Copies):
    def text(self):
        return self.notes() + text_of(*files_in(self.folder))

    def test_every_copy_goes_from_the_files_too(self):
        self.write_copies()
        self.apply(RECEIPT | test_erase.PRIVATE)
        self.archive()
        labels = self.text().count("kept ")
        self.assert_fails(1, "add --archive DIR", "erase", "mira", "--yes")
        self.assert_fails(2, "this would erase", "erase", "mira", *self.with_files)
        self.assertIn("private", self.notes())
        self.succeed("erase", "mira", "--yes", *self.with_files)
        self.assertNotIn("private", self.text())
        self.assertEqual(self.text().count("kept "), labels)
        self.assertEqual(len(lines_in(self.folder)), len(rows_in(self.folder)))
        self.assertIn("no transaction that involves", self.succeed("erase", "mira", "--yes", *self.with_files))
        self.succeed("audit", *self.with_files)

    def test_copies_on_both_sides_of_the_archive_go(self):
        for held_back in (b"\xa4mira", b"\xa3sol"):
            self.apply(batch("mira", grant("sol", gold=1), grant("mira", gold=1)) | test_erase.PRIVATE)
            self.succeed(*TAKE_EVENTS)
            self.sql("INSERT INTO event_queues (consumer, events, positions, created_at) "
                     "VALUES ('default', 1, %s, NOW())", b"\x92" + held_back + b"\x01")
            self.succeed(*self.archiving())
            self.assertIn("private", self.notes())
            self.succeed("erase", "mira", "--yes", *self.with_files)
            self.assertNotIn("private", self.text())

    def test_a_file_that_is_away_is_named_and_its_copies_go_once_it_is_back(self):
        self.apply(grant("mira", gold=1), batch("ana", check("mira", gold=1), grant("sol", gold=1),
                                                grant("ana", gold=1)) | test_erase.PRIVATE)
        self.succeed(*TAKE_EVENTS)
        self.sql("INSERT INTO event_queues (consumer, events, positions, created_at) "
                 "VALUES ('default', 1, x'92a3616e6101', NOW())")
        self.succeed(*self.archiving())
        file, = files_in(self.folder)
        old_copy = shutil.move(file, scratch())
        self.assert_fails(1, f"{file.name} is missing", "erase", "mira", "--yes", *self.with_files)
        self.assertNotIn("private", self.notes())
        for _ in range(2):
            shutil.copy(old_copy, file)
            self.succeed("audit", "--repair", *self.with_files)
            self.assertIn("private", self.text())
            self.succeed("erase", "mira", "--yes", *self.with_files)
            self.assertNotIn("private", self.text())

    def test_text_that_a_restore_brought_back_goes_though_the_files_lack_it(self):
        self.apply(RECEIPT | test_erase.PRIVATE, batch("ana", RECEIPT | {"source": "gift"}) | test_erase.PRIVATE)
        self.archive()
        self.sql("CREATE TABLE backup AS SELECT * FROM transactions")
        for _ in range(2):
            self.sql("REPLACE INTO transactions SELECT * FROM backup")
            self.assertIn("private", self.notes())
            self.succeed("erase", "mira", "--yes", *self.with_files)
            self.assertNotIn("private", self.text())

    def test_it_claims_nothing_if_an_archiver_ran_meanwhile(self):
        self.apply(grant("mira", gold=1) | test_erase.PRIVATE)
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        trap = proxy.trap("hold", b"UPDATE JSON_TABLE")
        erasing = self.start("erase", "mira", "--yes", "--db", self.url_at(proxy.port))
        trap.wait()
        self.archive()
        trap.release()
        self.assertEqual(erasing.end(None), 1)
        self.assertIn("run this again, with --archive DIR", erasing.log())
