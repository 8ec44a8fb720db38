"""What the tests of archives share. It reads the files with zstd and a JSON parser alone."""

import hashlib
import subprocess

from checker import decoded
from harness import TAKE_EVENTS, DatabaseTest, parse_lines, scratch

EVERYTHING = "2200-01-01T00:00:00Z"


def files_in(folder):
    return sorted(folder.glob("*.jsonl.zst"))


def text_of(*files):
    return subprocess.check_output(["zstd", "-dc", *files], encoding="utf-8") if files else ""


def lines_in(folder):
    """Each file must be whole, and as the manifest lists it."""
    for each in files_in(folder):
        listed = f"{hashlib.sha256(each.read_bytes()).hexdigest()}  {each.name}"
        assert listed in (folder / "manifest.sha256").read_text().splitlines(), listed
    return parse_lines(text_of(*files_in(folder)))


def rows_in(folder):
    return [(line["account"], line["sequence"], line["transaction"]) for line in lines_in(folder)]


class ArchiveTest(DatabaseTest):
    def setUp(self):
        super().setUp()
        self.folder = scratch() / "archive"
        self.with_files = ("--archive", self.folder)

    def archiving(self, before=EVERYTHING):
        return "archive", "--before", before, "--to", self.folder, "--yes"

    def archive(self, *words, before=EVERYTHING):
        self.succeed(*TAKE_EVENTS)
        return self.succeed(*self.archiving(before), *words)

    def rows(self):
        return decoded(self.sql("SELECT account, sequence, transaction_id FROM transactions ORDER BY 1, 2"))

    def count(self, table="transactions"):
        return self.sql(f"SELECT COUNT(*) FROM {table}")[0][0]
