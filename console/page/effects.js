// What a write did or would do in each of its accounts, as the engine's result says it.
import { el, joined, word } from "./dom.js";
import { changeChips, clause, goods, negated, sum } from "./format.js";

const SUMMED = ["changes", "shortfall", "owed", "repaid", "discarded", "converted"];

function leavesOf(result) {
  return result.steps?.length ? result.steps.flatMap(leavesOf) : [result, ...(result.sides ?? [])];
}

function byAccount(result) {
  const leaves = leavesOf(result).filter((each) => each.account && each.op !== "check");
  return [...new Set(leaves.map(({ account }) => account))].map((account) => {
    const own = leaves.filter((each) => each.account === account);
    return { account, ...Object.fromEntries(SUMMED.map((name) => [name, sum(...own.map((each) => each[name]))])) };
  });
}

/** What was missing and isn't owed: an item, or what a refund let go. */
export function lostIn({ shortfall, owed }) {
  return sum(shortfall, negated(owed));
}

/** Whether something that it was to take back is gone for good. */
export function fallsShort(result) {
  return byAccount(result).some((each) => Object.keys(lostIn(each)).length !== 0);
}

function effectsIn(each, op) {
  const why = op === "merge" ? "an initial amount or past a cap" : "past a cap or lapsed";
  const chips = changeChips(each.changes);
  return el(
    "span",
    { class: "effect" },
    word(each.account, "strong"),
    ": ",
    chips.length === 0 ? "no balance changes." : joined(chips, " "),
    clause(" Missing, and now owed: ", goods(each.owed), "."),
    clause(" Missing, and nobody owes it: ", goods(lostIn(each)), "."),
    clause(" A debt takes ", goods(each.repaid), "."),
    clause(` Discarded, as ${why}: `, goods(each.discarded), "."),
    clause(" Converted, as past a cap: ", goods(each.converted), "."),
  );
}

/** A line for each account. It is empty if the write moves nothing anywhere. */
export function effectsOf(result) {
  const accounts = byAccount(result);
  const movesNothing = (each) => SUMMED.every((name) => Object.keys(each[name]).length === 0);
  if (accounts.every(movesNothing) && !["refund", "chargeback"].includes(result.op)) return [];
  return accounts.map((each) => effectsIn(each, result.op));
}
