import { readHistory } from "./api.js";
import { card, el, empty, field, loadInto, select } from "./dom.js";
import { address, currentAddress } from "./links.js";
import { KINDS } from "./sentence.js";
import { transactionRow } from "./transaction.js";

const PAGE_LENGTH = 25;

export function assetChoices(catalog) {
  const pools = Object.entries(catalog.pools).map(([id, members]) => [id, `${id} (${members.join(" + ")})`]);
  return [...pools, ...Object.keys(catalog.assets).map((id) => [id, id])];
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

async function page(fields) {
  const { account, asset, ops, before } = fields;
  const { since, until } = periodOf(fields);
  const filters = { asset, ops, since, until, before, include_refused: fields.refused !== "no" };
  const { transactions, next } = await readHistory(account, filters, PAGE_LENGTH);
  const isFiltered = asset || ops || since || until;
  const none = next
    ? "Nothing this recent matches. Look at older ones."
    : isFiltered
      ? "No transaction matches."
      : "No transactions yet.";
  return [
    transactions.length === 0 ? empty(none) : transactions.map((stored) => transactionRow(stored)),
    el(
      "nav",
      { class: "pager", "aria-label": "Pages" },
      before && el("a", { href: changedAddress({ before: null }) }, "« Newest"),
      isFiltered && el("a", { href: address("player", { account }) }, "Clear the filters"),
      next && el("a", { class: "last", href: changedAddress({ before: next }) }, "Older ›"),
    ),
  ];
}

/** `show(fields)` follows the address. */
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
      since: startOfDay(since.value, 0),
      until: startOfDay(until.value, 1),
      refused: refused.checked ? null : "no",
      before: null,
    };
    location.hash = changedAddress(event.target === asset ? { ...changes, chart: null } : changes);
  }

  let shown;
  function show(fields) {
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
    loadInto(list, () => page(fields));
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
