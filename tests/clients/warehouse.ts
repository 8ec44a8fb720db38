// DuckDB reads an archive's files as they are, and its sums are those of `report supply`.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { DuckDBInstance } from "@duckdb/node-api";

const [guide, report] = process.argv.slice(2).map((path) => readFileSync(path, "utf8"));
const database = await (await DuckDBInstance.create()).connect();

async function rowsOf(sql: string) {
  return (await database.runAndReadAll(sql)).getRowObjectsJson();
}

const lines = report
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const due = Object.fromEntries(lines.filter(({ supply }) => supply !== 0).map(({ asset, supply }) => [asset, supply]));
const sums = await rowsOf(/```sql\n(.*?)```/s.exec(guide)![1]);
const found = sums.filter(({ supply }) => supply !== "0").map(({ asset, supply }) => [asset, Number(supply)]);
assert.ok(found.length > 3);
assert.deepEqual(Object.fromEntries(found), due);

// Also with no option, where it guesses each field's type.
const [{ gold }] = await rowsOf("SELECT SUM(changes.gold) + SUM(set_aside.gold) AS gold FROM 'archive/*.jsonl.zst'");
assert.equal(Number(gold), due.gold);
console.log(`DuckDB agrees on ${found.length} assets`);
