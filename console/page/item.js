import { lookUp } from "./api.js";
import { archiveNote } from "./archive.js";
import { badge, card, el, empty, facts, joined, word } from "./dom.js";
import { moment } from "./format.js";
import { playerLink, transactionLink } from "./links.js";
import { searchableList } from "./lists.js";
import { assetName } from "./names.js";
import { sentence } from "./sentence.js";
import { transactionRow } from "./transaction.js";

function itemIn(stored, id) {
  return stored?.items?.find((each) => each.id === id);
}

function changeWords(before, after) {
  const text = (data) => (data === "" ? "nothing" : word(data, "id"));
  const changes = [
    before.data !== after.data && ["data: ", text(before.data), " → ", text(after.data)],
    before.bound !== after.bound && (after.bound ? "bound" : "unbound"),
  ].filter(Boolean);
  return [`revision ${after.revision}: `, changes.length === 0 ? "nothing changed" : joined(changes, "; ")];
}

/** Each step with a `note` of what it changed, if it is an edit. */
async function readTrail(id, { after, limit }) {
  const { trail, next } = await lookUp({ item: id, after, limit });
  const older = next && trail.at(-1)?.op === "edit" ? (await lookUp({ item: id, after: next, limit: 1 })).trail : [];
  const rows = trail.map((stored, index) => {
    const before = itemIn(trail[index + 1] ?? older[0], id);
    return { stored, note: stored.op === "edit" && before && (() => changeWords(before, itemIn(stored, id))) };
  });
  return { rows, next };
}

/** A hold ends no later than the first of its rentals. */
function holdWords({ account, transaction, time, items, request: { to, until, lasts, reason } }) {
  const seconds = lasts && parseInt(lasts) * { s: 1, m: 60, h: 3600, d: 86400 }[lasts.at(-1)];
  const own = until ?? (lasts && new Date(Date.parse(time) + 1000 * seconds).toJSON());
  const [end] = [own, ...items.map((each) => each.until)].filter(Boolean).sort((a, b) => Date.parse(a) - Date.parse(b));
  const parts = [
    to && ["for ", playerLink(to)],
    end ? [Date.parse(end) > Date.now() ? "until " : "lapsed ", moment(end)] : "with no end",
    reason && word(reason),
    transactionLink(account, transaction),
  ];
  return joined(parts.filter(Boolean), " · ");
}

/** Whether an item with no owner has run out its time. Its `expire` may not be written yet. */
function hasLapsed(item, last) {
  const wasUsedUp = last && !["expire", "edit", "hold"].includes(last.op) && itemIn(last, item.id)?.change !== 1;
  return Boolean(item.until) && !wasUsedUp;
}

export async function itemView({ id }) {
  const [{ found, item, owner, trail }, { archived_before: archivedBefore }] = await Promise.all([
    lookUp({ item: id, limit: 1 }),
    // Its first step is the first to be archived.
    lookUp({ item: id, after: 2 }),
  ]);
  if (!found) return [empty("There is no item ", word(id, "id"), "."), archiveNote(archivedBefore, "Destroyed items")];
  // Nothing changes an item on hold, so its last step is the hold's.
  const hold = Boolean(owner) && trail[0]?.op === "hold" && trail[0];
  const steps = searchableList({
    name: "its trail",
    first: 25,
    read: (page) => readTrail(id, page),
    textOf: ({ stored, note }) => el("p", null, stored.account, " ", sentence(stored), note && note()).textContent,
    show: (rows) =>
      rows.map(({ stored, note }) => transactionRow(stored, { showsAccount: true, note: note && note() })),
    ifNone: archivedBefore ? "Nothing has changed it since the archive." : "It has no trail.",
  });
  return [
    el("p", { class: "kind" }, "Item ", word(id, "id")),
    el(
      "h1",
      null,
      assetName(item.asset),
      " ",
      item.bound && badge("bound"),
      hold && badge("on hold", "warn"),
      !owner && badge(hasLapsed(item, trail[0]) ? "lapsed" : "destroyed", "bad"),
    ),
    card(
      "Details",
      facts([
        ["Owner", owner && playerLink(owner)],
        ["Rented until", item.until && moment(item.until)],
        ["On hold", hold && holdWords(hold)],
        ["Revision", `${item.revision}`],
        ["Data", item.data ? word(item.data, "id") : null],
      ]),
    ),
    card("Trail", steps, archiveNote(archivedBefore, "Its steps")),
  ];
}
