"""`bursar grant`."""

import subprocess

from harness import BUILD, DatabaseTest, eventually, grant, keyed, numbers, write
from proxy import Proxy

CLEAN = "account,gold,potion\nmira,1500,\n준,0,2\n1001,2000000,1\n"
SAVED_OTHERWISE = [
    "\ufeff" + CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r").rstrip(),
    CLEAN.replace(",", "\t"),
    "sep=;\n" + CLEAN.replace(",", ";"),
    '"Outage, 24 December; ""final""",,\nAccount,list,\nExported,2026,\n\n,,\n' + CLEAN + ",,\n\n",
    ',Potion , ACCOUNT,"GOLD",\n,, mira\u00a0,"1,500.00"\n\n,2.0,"준",,\n,1,1001,"2,000,000",',
    "Account;Gold;Potion\nmira;1 500;0\n준;;2,00\n1001;2.000.000;+1\n",
    CLEAN + CLEAN,
]
WRONG = [
    ("account,gold\nmira,1\nmiar,1", ':3: account "miar" has never been used'),
    ("account,gold\nmira,1\n1.23457E+11,1", ':3: account "1.23457E+11" has been rounded'),
    ('"A\ntitle"\n\naccount,gold\r\nmira,1\r\n\r\nmira,2', ':7: account "mira" has other amounts on line 5'),
    ("account;gold\nmira;1.500", ':2: gold: "1.500" is thousands in some countries'),
    ("account,gold\nmira,1,500", ':2: "500" is in a column with no heading'),
    ("account,gold,potion\nmira,1,000", ':2: potion: "000" starts with a zero'),
    ("account,gold\nmira,2.5", "isn't a whole number"),
    ("account,gold\nmira,-5", "is negative"),
    ("account,gold\nmira,1E+06", "may have been rounded"),
    ("account,gold\nmira,9007199254740992", "is too large"),
    ("account,gold\n,5", ":2: the account is missing"),
    ("account,blade\nmira,1001", "at most 1000 items"),
    ("account,glod\nmira,1", ':1: column "glod" is no asset'),
    ("account,gems\nmira,1", "is a pool: name gems_free or gems_paid"),
    ("account,gold,Gold\nmira,1,1", "is there twice"),
    ("1001,5\naccount,gold\nmira,1", ":1: this looks like a player's row, but is above the header"),
    ('account,gold\n"mira,1\n1001,1', "line 2 leaves a quote open"),
    ('account,gold\nmira,"25', "line 2 leaves a quote open"),
    ('account,gold\n"mira" ,1\n"jun" x,1\n1001,1\n"sol",1', "line 3 has a quote that runs into"),
    ("mira,1", "no header with an `account` column"),
    (CLEAN.encode("utf-16"), "as CSV in UTF-8"),
    ("account,gold\nmüller,1".encode("latin-1"), "is not UTF-8: save the sheet as"),
    ("account,gold\nmira,0", "no row gives anything"),
]


class Payout(DatabaseTest):
    def setUp(self):
        super().setUp()
        self.apply(*(grant(account, ticket=9) for account in ("mira", "준", "1001")))

    def pay(self, sheet, *words, key="outage"):
        return self.run_command("grant", write(sheet), "--key", key, "--reason", "sorry", *words)

    def paid(self):
        return self.sql("SELECT CONVERT(account USING utf8mb4), CONVERT(asset USING utf8mb4), amount FROM ledger "
                        "WHERE reason = 'sorry' ORDER BY account, asset")

    def test_a_sheet_pays_the_same_however_it_was_saved(self):
        rehearsed = self.pay(CLEAN, "--dry-run")
        self.assertEqual((rehearsed.returncode, self.paid()), (0, []))
        self.assertRegex(rehearsed.stdout, r"gold +2001500 +2 +2000000\npotion +3 +2 +2\n.*3 accounts would be paid")
        self.assertIn("paid 3 accounts", self.pay(CLEAN).stdout)
        for sheet in SAVED_OTHERWISE:
            again = self.pay(sheet)
            self.assertIn("paid 0 accounts; 3 had been paid before", again.stdout, sheet + again.stderr)
        self.assertEqual(self.paid(), [("1001", "gold", 2000000), ("1001", "potion", 1), ("mira", "gold", 1500),
                                       ("준", "potion", 2)])

    def test_a_wrong_row_pays_nobody(self):
        for sheet, words in WRONG:
            finished = self.pay(sheet)
            self.assertEqual(finished.returncode, 1, sheet)
            self.assertIn(words, finished.stderr)
        self.assertEqual(self.paid(), [])

    def test_new_accounts_are_not_made_of_what_a_spreadsheet_has_changed(self):
        rounded = [f"7656119800000{number}000" for number in range(3)]
        self.apply(*(grant(account, gold=1) for account in rounded[1:]))
        for rows in (["1,23457E+11"], ["Total"], ["1001.0"], ["#N/A"], ["mira;5"], rounded[:1], rounded):
            sheet = "account,gold\n" + "".join(f'"{account}",5\n' for account in rows)
            self.assertIn(":2: ", self.pay(sheet, "--new-accounts").stderr, rows)
        self.assertEqual(self.paid(), [])
        sheet = "account,gold\n" + "".join(f"{account},5\n" for account in [*rounded, "76561198000000017", "12e45"])
        self.assertIn("paid 5 accounts", self.pay(sheet, "--new-accounts").stdout)

    def test_an_edited_sheet_pays_only_new_rows_and_no_changed_one(self):
        self.pay("account,gold\nmira,5")
        self.assertIn(':3: account "mira" has used this key', self.pay("account,gold\n준,5\nmira,6").stderr)
        self.assertEqual(len(self.paid()), 1)
        self.assertIn("paid 1 account; 1 had been paid before", self.pay("account,gold\n준,5\nmira,5").stdout)

    def test_a_refused_row_is_named_and_a_later_run_pays_it_once(self):
        self.apply(keyed("freeze", "준", all=True, operator="o", reason="r"))
        for _ in range(2):
            finished = self.pay("account,ticket\nmira,3\n준,1")
            self.assertEqual(finished.returncode, 1)
            self.assertIn(':3: account "준": refused (frozen)', finished.stdout)
        self.assertEqual(self.paid(), [("mira", "ticket", 1)])
        self.apply(keyed("unfreeze", "준", operator="o", reason="r"))
        for words in ("paid 1 account; 1 had", "paid 0 accounts; 2 had"):
            self.assertIn(words, self.pay("account,ticket,Gems Free\nmira,3\n준,,2").stdout)
        self.assertEqual(self.paid(), [("mira", "ticket", 1), ("준", "gems_free", 2)])

    def test_a_dry_run_foresees_freezes_and_caps(self):
        self.apply(keyed("freeze", "준", all=True, operator="o", reason="r"))
        rows = self.sql("SELECT COUNT(*) FROM transactions")
        rehearsed = self.pay("account,ticket,sword\nmira,99,\n준,1,\n1001,,2", "--dry-run")
        self.assertEqual((rehearsed.returncode, self.sql("SELECT COUNT(*) FROM transactions")), (1, rows))
        for words in ('"준": refused (frozen)', '"1001": refused (cap_exceeded)', "1 account would be paid",
                      "98 ticket would be discarded", "2 rows would be refused"):
            self.assertIn(words, rehearsed.stdout)

    def test_a_run_that_is_killed_and_repeated_pays_everyone_once(self):
        proxy = Proxy(self.server.port)
        self.addCleanup(proxy.close)
        sheet = "account,gold\n" + "".join(f"player-{next(numbers)},7\n" for _ in range(3000))
        for _ in range(3):
            proxy.trap("hold").release()
        commit = proxy.trap("late")
        with subprocess.Popen([BUILD / "bursar", "grant", write(sheet), "--key", "outage", "--reason", "sorry",
                               "--new-accounts", "--db", self.url_at(proxy.port)], stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL) as first:
            commit.wait()
            first.kill()
        commit.release()
        self.assertLess(eventually(lambda: len(self.paid())), 3000)
        self.assertEqual(self.pay(sheet, "--new-accounts").returncode, 0)
        self.assertEqual(self.sql("SELECT COUNT(*), MAX(amount) FROM balances WHERE asset = 'gold'"), [(3000, 7)])
