"""A catalog from sheets, as people save them."""

import csv
import io
import re
import tomllib
import unittest

from harness import ROOT, SAMPLE, DatabaseTest, bursar, scratch, write

SEOUL = '[calendar]\ntime_zone = "Asia/Seoul"\n'
ASSETS = "[assets]\ngold = {}\nsword = {}\npotion = {}\n"


def cells_of(fields, path=""):
    for name, value in fields.items():
        if isinstance(value, dict) and value:
            yield from cells_of(value, f"{path}{name}.")
        elif isinstance(value, list):
            yield path + name, ", ".join(value) if name in ("tags", "refills") else "%d..%d" % tuple(value)
        else:
            yield path + name, str(value).upper() if isinstance(value, bool) else value


def sheet_of(rows, name, delimiter=",", spell=str, above="", **dialect):
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    text = io.StringIO()
    lines = [map(spell, headings), [], *([row.get(heading, "") for heading in headings] for row in rows)]
    csv.writer(text, delimiter=delimiter, **dialect).writerows(lines)
    return write(above + text.getvalue(), name)


def sheets_of(catalog, **how):
    files = [sheet_of([{"id": name} | dict(cells_of(terms)) for name, terms in catalog[section].items()],
                      f"{section}.csv", **how) for section in ("assets", "offers", "rewards")]
    entries = [{"table": table, "id": name} | {heading.replace("table", "inner_table"): cell
                                               for heading, cell in cells_of(terms)}
               for table, each in catalog["tables"].items() for name, terms in each["entries"].items()]
    return [*files, sheet_of(entries, "Economy - Entries (2).csv", **how)]


class SameCatalog(DatabaseTest):
    catalog = SAMPLE

    def test_the_sample_is_the_same_however_it_is_saved(self):
        text = SAMPLE.read_text()
        blocks = re.findall(r"^(?:\[(?:calendar|accounts|pools|bags\..*)\]|\[\[tables.*)\n(?:.+\n)+", text, re.M)
        rest = write("".join(blocks), "game.toml")
        for how in ({}, {"delimiter": ";", "above": "\ufeffSpring; draft 3\r\n;;\r\n", "spell": str.title},
                    {"delimiter": "\t", "quoting": csv.QUOTE_ALL, "spell": str.upper, "lineterminator": "\r"},
                    {"delimiter": "|", "spell": lambda heading: f" {heading.replace('_', ' ')} "}):
            with self.subTest(how):
                files = sheets_of(tomllib.loads(text), **how)
                self.assertEqual(self.succeed("catalog", "publish", *files, rest), "catalog version 1\n")
                self.assertEqual(self.succeed("catalog", "odds", rest, *files), self.succeed("catalog", "odds", SAMPLE))

    def test_the_references_sheet_is_its_toml(self):
        page = (ROOT / "docs/reference/sheets.md").read_text()
        sheet, toml = (re.search(rf"```{kind}\n(.*?)```", page, re.S)[1] for kind in ("csv", "toml"))
        self.url += "_page"
        self.succeed("catalog", "publish", write(ASSETS), write(sheet, "offers.csv"))
        self.assertEqual(self.succeed("catalog", "publish", write(ASSETS + toml)), "catalog version 1\n")
        self.succeed("audit")

    def test_any_id_survives_being_written_as_toml(self):
        ids = ["king's", "a b", "a.b", '5"', "검", "back\\slash"]
        sheets = [sheet_of([{"id": each} for each in ids], "assets.csv"),
                  sheet_of([{"id": each, "grants.king's": 1} for each in ids], "rewards.csv")]
        self.url += "_ids"
        self.succeed("catalog", "publish", *sheets)
        self.assertEqual(tomllib.loads(self.succeed("catalog", "show"))["rewards"],
                         {each: {"grants": {"king's": 1}} for each in ids})

    def test_each_spelling_of_a_time_is_the_same_moment(self):
        spellings = ["2027-03-24T05:00:00+09:00", "2027-03-23 20:00:00Z", "2027-03-23 20:00 UTC", "2027-03-24 05:00",
                     "2027-03-24T05:00:00", "2027/3/24 5:00", "3/24/2027 5:00:00 AM", "3/24/2027 5:00\u202fam",
                     "24/03/2027 05:00", "24.03.2027 05:00:00", "3/24/27 5:00", "24-Mar-2027 05:00",
                     "March 24, 2027 5:00 AM", "2027. 3. 24 오전 5:00:00"]
        rows = [{"id": f"r{n}", "grants.gold": 1, "starts": time, "ends": "2027-04-04"}
                for n, time in enumerate(spellings)]
        self.url += "_times"
        self.succeed("catalog", "publish", write(SEOUL + ASSETS), sheet_of(rows, "rewards.csv"))
        for name, terms in tomllib.loads(self.succeed("catalog", "show"))["rewards"].items():
            self.assertEqual((terms["starts"].isoformat(), terms["ends"].isoformat()),
                             ("2027-03-23T20:00:00+00:00", "2027-04-03T15:00:00+00:00"), spellings[int(name[1:])])


class Faults(unittest.TestCase):
    def faults(self, name, text, toml=ASSETS):
        sheet = scratch() / name
        sheet.write_bytes(text if isinstance(text, bytes) else text.encode())
        checked = bursar("catalog", "check", write(toml, "game.toml"), sheet)
        self.assertEqual(checked.returncode, 1, checked.stdout + checked.stderr)
        return [line.split("/", str(sheet).count("/"))[-1] for line in checked.stderr.splitlines()[:-1]]

    def assert_faults(self, found, *expected):
        self.assertEqual(len(found), len(expected), found)
        for line, words in zip(found, expected):
            self.assertRegex(line, words)

    def test_each_names_the_sheets_own_line(self):
        sheet = '''Offers

id,data,price.gold,grants.sword,available,starts,stock,stock.count,# notes
a,"two
lines",1,1,,,,,fine
b,,"1,000",1,maybe
c,,1,1,,3/4/2027 5:00
d,,,1
a,,1,1
,,1,1
e,,1,1,,46470.2,5,5
# Winter,,
1.00E+05,,-1,1
f,,1,1,,,,,,000
'''
        self.assert_faults(
            self.faults("offers.csv", sheet), r'^offers.csv:6: offers.b.price.gold: "1,000" is thousands',
            ":6: .*isn't TRUE or FALSE",
            ":7: .*could be 2027-03-04 or 2027-04-03", ':8: offers.d: missing field "price"', ":9: .*on line 4 too",
            ":10: the id is missing", ":11: .*isn't a date", ":11: .*clashes", ":13: .*rounded", ":14: .*no heading")

    def test_a_header_that_could_be_a_typo_is_refused(self):
        for name, text, words in (("offers.csv", "id,prise.gold\na,1", ':1: unknown column "prise.gold"'),
                                  ("offers.csv", "title\nname,price.gold\na,1", "no header with an `id` column"),
                                  ("assets.csv", "id\nhat".encode("utf-16"), "CSV in UTF-8"),
                                  ("assets.csv", "id,name\nhat,Épée".encode("cp1252"), ":2: .*CSV in UTF-8"),
                                  ("assets.csv", "id,Max,max\nhat,1,", "is there twice"),
                                  ("assets.csv", 'id,name\nhat,"cut', ":2: .*leaves a quote open"),
                                  ("rewards.csv", "id,grants.gold\na,1\nTotal,1", ":3: .*row of totals"),
                                  ("rewards.csv", "id,grants.gold\n#REF!,1", ":2: .*error of a formula"),
                                  ("rewards.csv", "id,grants.gold,name\na,1,#N/A", ":2: .*error of a formula"),
                                  ("rewards.csv", "a,1\nid,grants.gold\nz,1", ":1: .*above the header"),
                                  ("rewards.csv", "id,grants,exclusive,list_price.USD\na,{},1,5.00", "smallest unit"),
                                  ("assets.csv", "id\ngold", ":2: assets.gold: is declared in two files"),
                                  ("rewards.csv", "id,grants.gilt\na,1", ':2: .*undeclared asset "gilt"'),
                                  ("rewards.csv", "id,grants,exclusive,list_price.usd\na,{},1,99", "in capitals"),
                                  ("entries.csv", "table,id,weight,table\nt,a,1,", "`inner_table`"),
                                  ("entries.csv", "table,id,weight,grants.gold\nt,a,1,5-Jan", "write a range as")):
            with self.subTest(text):
                self.assert_faults(self.faults(name, text), words)
        self.assert_faults(self.faults("rewards.csv", "id,grants.GOLD\na,1", ASSETS + "Gold = {}"),
                           "could be Gold or gold")
        for name in ("prices.csv", "offers.xlsx"):
            self.assertEqual(bursar("catalog", "check", write("id", name)).returncode, 2)

    def test_a_stray_quote_shifts_no_price(self):
        sheet = 'id,name,tags,price.gold,price.potion,grants.gold,grants.sword\nvip,"VIP" pack,"a, b",,500,,1'
        self.assert_faults(self.faults("offers.csv", sheet, ASSETS), ":2: .*a quote that runs into the next cells")

    def test_a_time_that_the_calendar_makes_ambiguous_is_refused(self):
        berlin = '[calendar]\ntime_zone = "Europe/Berlin"\nday_starts = 05:00:00\n' + ASSETS
        sheet = "id,grants.gold,ends\na,1,2027-10-31 02:30\nb,1,2027-03-28 02:30\nc,1,2027-03-24\nd,1,12/11/27"
        sheet += "\ne,1,27/03/15 10:00\nf,1,24.03.27 10:00\ng,1,12/31/99 10:00"
        self.assert_faults(self.faults("rewards.csv", sheet, berlin), ":2: .*daylight", ":3: .*daylight",
                           ":4: .*day_starts", ":5: .*ambiguous",
                           *[f":{line}: .*could be .* or " for line in (6, 7, 8)])
