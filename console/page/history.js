import { readHistory } from "./api.js";
import { archiveNote } from "./archive.js";
import { card, el, empty, field, loadInto, select } from "./dom.js";
import { moment } from "./format.js";
import { dated, isWithin, linesOfLapses, readLater } from "./lapses.js";
import { address, currentAddress } from "./links.js";
import { nameAndId } from "./names.js";
import { KINDS } from "./sentence.js";
import { transactionRow } from "./transaction.js";

const PAGE_LENGTH = 25;

export function assetChoices(catalog) {
  const pools = Object.entries(catalog.pools).map(([id, members]) => [id, `${id} (${members.join(" + ")})`]);
  return [...pools, ...Object.keys(catalog.assets).map((id) => [id, nameAndId("assets", id)])];
}

/** The player's page with some fields changed. */
export function changedAddress(changes) {
  return address("player", { ...currentAddress().fields, ...changes });
}

// A link holds moments, so that it shows the same in every time zone. The form shows the browser's days.

function startOfDay(day, daysLater) {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return date.toJSON();
}

/** A link that was edited by hand may spell them otherwise. */
export function periodOf({ since, until }) {
  return { since: since && new Date(since).toJSON(), until: until && new Date(until).toJSON() };
}

function dayOf(time, millisecondsLater) {
  const date = new Date(Date.parse(time) + millisecondsLater);
  return new Date(date - date.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 10) ?? "";
}

/** The lapses that the period's own transactions lack: those written after it, and those on hold. */
async function unlistedLapses({ account, asset, ops, until }, catalog, holdings) {
  if (ops && !ops.includes("expire")) return [];
  const later = await readLater(account, catalog, { asset, ops: "expire", until });
  return [...later.transactions, ...(await holdings).lapsedOnHold];
}

async function linesOf(fields, catalog, holdings) {
  const { account, asset, ops, before } = fields;
  const period = periodOf(fields);
  const filters = { asset, ops, ...period, before, include_refused: fields.refused !== "no", include_due: true };
  const [{ transactions, next, archivedBefore }, lapses] = await Promise.all([
    readHistory(account, filters, PAGE_LENGTH),
    before ? [] : unlistedLapses({ ...fields, ...period }, catalog, holdings),
  ]);
  const isWanted = (lapse) =>
    isWithin(lapse.at, period) && (!asset || (catalog.pools[asset] ?? [asset]).includes(lapse.asset));
  // Some regeneration is nearly always due, and is of interest only to those who look for it.
  const isShown = (stored) => !stored.dry_run || stored.op !== "regen" || asset || ops;
  const timeOf = (stored) => Date.parse(stored.shownAt ?? stored.time);
  const lines = [...lapses, ...transactions.map((stored) => dated(stored, catalog))]
    .filter(isShown)
    .flatMap((stored) => (stored.lapses ? linesOfLapses(stored, isWanted) : [stored]));
  return { transactions: lines.sort((a, b) => timeOf(b) - timeOf(a)), next, archivedBefore };
}

async function page(fields, catalog, holdings) {
  const { account, asset, ops, before, since, until } = fields;
  const { transactions, next, archivedBefore } = await linesOf(fields, catalog, holdings);
  const isFiltered = asset || ops || since || until;
  const none = next
    ? "Nothing this recent matches. Look at older ones."
    : archivedBefore
      ? `Nothing ${isFiltered ? "matches" : "has happened"} since the archive.`
      : isFiltered
        ? "No transaction matches."
        : "No transactions yet.";
  const isWholeDays = [since, until].every(
    (time) => !time || Date.parse(time) === Date.parse(startOfDay(dayOf(time, 0), 0)),
  );
  return [
    !isWholeDays &&
      el(
        "p",
        { class: "muted note" },
        "Only",
        since && [" from ", moment(since)],
        until && [" until ", moment(until)],
        ".",
      ),
    transactions.length === 0 ? empty(none) : transactions.map((stored) => transactionRow(stored)),
    archiveNote(archivedBefore),
    el(
      "nav",
      { class: "pager", "aria-label": "Pages" },
      before && el("a", { href: changedAddress({ before: null }) }, "« Newest"),
      isFiltered && el("a", { href: address("player", { account }) }, "Clear the filters"),
      next && el("a", { class: "last", href: changedAddress({ before: next }) }, "Older ›"),
    ),
  ];
}

/** `show(fields, holdings)` follows the address. `holdings` is the promise of `readHoldings`. */
export function historyPanel(catalog) {
  const asset = select("asset", [["", "All assets"], ...assetChoices(catalog)]);
  const ops = select("ops", KINDS);
  const [since, until] = ["since", "until"].map((name) =>
    el("input", { type: "date", name, min: "1970-01-01", max: "9999-12-30" }),
  );
  const refused = el("input", { type: "checkbox", name: "refused" });
  const list = el("div", { class: "transactions" });

  function filter(event) {
    // A year that is still being typed is too early.
    if (!event.target.validity.valid) return;
    const changes = {
      asset: asset.value,
      ops: ops.value,
      // A link's period may be part of a day.
      ...(event.target.type === "date" && { since: startOfDay(since.value, 0), until: startOfDay(until.value, 1) }),
      refused: refused.checked ? null : "no",
      before: null,
    };
    location.hash = changedAddress(event.target === asset ? { ...changes, chart: null } : changes);
  }

  let shown;
  function show(fields, holdings) {
    asset.value = fields.asset ?? "";
    ops.value = fields.ops ?? "";
    // Setting a date that is being typed would move the cursor.
    for (const [input, day] of [
      [since, dayOf(fields.since, 0)],
      [until, dayOf(fields.until, -1)],
    ]) {
      if (input.value !== day) input.value = day;
    }
    refused.checked = fields.refused !== "no";
    if (shown && shown.before !== fields.before) node.scrollIntoView();
    shown = fields;
    loadInto(list, () => page(fields, catalog, holdings));
  }

  const node = card(
    "History",
    el(
      "form",
      { class: "filters", onchange: filter },
      field("Asset", asset),
      field("Kind", ops),
      field("From", since),
      field("To", until),
      el("label", { class: "tick" }, refused, el("span", null, "Refusals")),
    ),
    list,
  );
  return { node, show };
}
