import { may, read, readCatalog } from "./api.js";
import { archiveNote } from "./archive.js";
import { badge, card, el, empty, facts, fill, joined, loading, table, word } from "./dom.js";
import { effectsOf } from "./effects.js";
import { changeChips, goods, moment, money, rentedUntil, signed, units } from "./format.js";
import { itemLink, playerLink, receiptLink, transactionLink } from "./links.js";
import { assetName } from "./names.js";
import { wasOpen } from "./place.js";
import { refundButton } from "./refunds.js";
import { otherParties, sentence } from "./sentence.js";

/** How many of its units no refund has wholly undone, as `left`, and the `words` for that if it has refunds. */
async function standingOf({ account, request, steps, refunded_by: refunds }) {
  const quantity = request?.quantity ?? 1;
  if (steps) {
    const each = await Promise.all(steps.filter((step) => step.transaction).map(standingOf));
    if (each.every(({ left }) => left === 0)) return { left: 0, words: "refunded" };
    return { left: 1, words: each.some(({ words }) => words) && "partly refunded" };
  }
  if (!refunds) return { left: quantity };
  if (!may("lookup")) return { left: quantity, words: "has refunds" };
  const { quantity_left: left = 0, request: last } = (await read(account, "lookup", { transaction: refunds.at(-1) }))
    .result;
  const isInUnits = left < quantity && !last.money;
  return {
    left,
    words:
      left === 0
        ? "refunded"
        : isInUnits
          ? `${units(quantity - left)} of ${units(quantity)} refunded`
          : "partly refunded",
  };
}

function badges(stored) {
  const { status, request } = stored;
  const refunds = el("span");
  const show = ({ words }) => fill(refunds, words && badge(words, "warn"));
  standingOf(stored).then(show, () => show({ words: "has refunds" }));
  return el(
    "span",
    { class: "badges" },
    status !== "ok" && badge("refused", "bad"),
    refunds,
    request.force && badge("forced", "warn"),
    request.payment && badge("paid"),
  );
}

function drawsTable(draws) {
  const counts = (pity) => joined(Object.entries(pity).map(([counter, count]) => [word(counter), ` ${units(count)}`]));
  const hasPity = draws.some(({ pity }) => Object.keys(pity).length !== 0);
  return table(
    ["#Draw", "Table", "Came", "Gave", ...(hasPity ? ["Pity before"] : [])],
    draws.map((draw, index) => [
      `${index + 1}`,
      word(draw.table),
      word(draw.entries.join(" › ")),
      goods(draw.grants),
      ...(hasPity ? [counts(draw.pity)] : []),
    ]),
  );
}

function totalPaid(steps) {
  const totals = new Map();
  for (const { payment } of steps.filter((step) => step.payment)) {
    const name = JSON.stringify([payment.currency, payment.store]);
    totals.set(name, { ...payment, amount: (totals.get(name)?.amount ?? 0n) + BigInt(payment.amount) });
  }
  return joined([...totals.values()].map(money));
}

async function details(stored) {
  const { account, request, changes = {} } = stored;
  const mayRefund = may("refund") && stored.transaction;
  const [{ left }, current, { into }] = await Promise.all([
    standingOf(stored),
    mayRefund && readCatalog(),
    mayRefund && account && may("balance") ? read(account, "balance") : {},
  ]);
  const lapses = (stored.lapses ?? []).map(({ asset, amount, at }) => [
    units(amount),
    " ",
    assetName(asset),
    ", ",
    moment(at),
  ]);
  const sideLink = (party) => [
    playerLink(party),
    stored.status === "ok" &&
      !["hold", "move_in"].includes(stored.op) && [
        " (",
        el("a", { href: transactionLink(party, stored.transaction).hash }, "their side"),
        ")",
      ],
  ];
  const lines = Object.entries(changes).map(([asset, change]) => [
    assetName(asset),
    signed(change),
    units(stored.balances?.[asset] ?? 0),
  ]);
  return el(
    "div",
    { class: "details" },
    lines.length !== 0 && !stored.isOnHold && table(["Asset", "#Change", "#Balance after"], lines),
    stored.draws && drawsTable(stored.draws),
    facts([
      [
        "Transaction",
        stored.dry_run
          ? "None yet: it is written with a later change."
          : account && transactionLink(account, stored.transaction),
      ],
      ["Lapsed", !stored.items && joined(lapses, "; ")],
      [stored.lapses ? "Written (UTC)" : "Time (UTC)", !stored.dry_run && stored.time],
      ["In each account", (stored.steps || stored.sides) && effectsOf(stored)],
      ["Other parties", joined(otherParties(stored).map(sideLink))],
      [
        "Items",
        joined((stored.items ?? []).map((item) => [assetName(item.asset), " ", itemLink(item.id), rentedUntil(item)])),
      ],
      [
        stored.op === "refund" ? "Refunds" : "Hold",
        request.of && transactionLink(request.account ?? account, request.of),
      ],
      ["Refunded by", joined((stored.refunded_by ?? []).map((id) => transactionLink(account, id)))],
      ["Batch", stored.batch && transactionLink(stored.batch_account ?? account, stored.batch)],
      [
        "Source",
        request.source &&
          (request.payment || ["chargeback", "move_in"].includes(stored.op)
            ? receiptLink(request.source)
            : word(request.source, "id")),
      ],
      ["Source's owner", stored.details?.owner && playerLink(stored.details.owner)],
      ["Payment", request.payment && money(request.payment)],
      ["Total paid", totalPaid(request.steps ?? [])],
      ["The store's time", request.at && moment(request.at)],
      ["Discarded", goods(stored.discarded)],
      ["Converted", goods(stored.converted)],
      ["Operator", request.operator && word(request.operator)],
      ["Reason", request.reason && word(request.reason)],
      ...Object.entries(request.metadata ?? {}).map(([name, value]) => [word(name), word(value)]),
      ["Key", request.key && word(request.key, "id")],
    ]),
    el("div", { class: "buttons start" }, mayRefund && refundButton(stored, left, current.catalog, into ?? account)),
  );
}

/** One line of a history, which opens. In a list of several accounts' transactions, it names its own. */
export function transactionRow(stored, { showsAccount = false, note } = {}) {
  const { operator, reason } = stored.request;
  const id = stored.lapses ? `${stored.lapses[0].asset} ${stored.shownAt}` : (stored.transaction ?? stored.op);
  const notes = [
    showsAccount && stored.account && word(stored.account, "strong"),
    note,
    reason && word(reason),
    operator && ["by ", word(operator)],
  ].filter(Boolean);
  const row = el(
    "details",
    { class: "transaction", "data-id": id, open: wasOpen(id) },
    el(
      "summary",
      null,
      moment(stored.shownAt ?? stored.time),
      el(
        "span",
        { class: "deed" },
        sentence(stored),
        " ",
        badges(stored),
        notes.length !== 0 && el("small", null, joined(notes, " · ")),
      ),
      el("span", { class: "chips" }, changeChips(stored.changes)),
    ),
  );
  const expand = () => row.append(loading(() => details(stored)));
  if (row.open) expand();
  else row.addEventListener("toggle", expand, { once: true });
  return row;
}

/** Each with its request, which a batch's own result leaves out. */
async function stepsOf(whole) {
  const steps = whole.steps.filter((step) => step.transaction);
  const found = await Promise.all(steps.map(({ account, transaction }) => read(account, "lookup", { transaction })));
  return found.map(({ result }) => transactionRow(result, { showsAccount: true }));
}

function headline(stored) {
  return el("h1", null, sentence(stored), " ", badges(stored));
}

export async function transactionCards(stored) {
  return [card("Details", await details(stored)), stored.steps?.length > 0 && card("Steps", await stepsOf(stored))];
}

export async function transactionView({ account, id }) {
  const { found, result, archived_before: archivedBefore } = await read(account, "lookup", { transaction: id });
  if (!found && archivedBefore)
    return [
      empty("Transaction ", word(id, "id"), " of ", playerLink(account), " isn't here."),
      archiveNote(archivedBefore),
    ];
  if (!found) return empty(playerLink(account), " has no transaction ", word(id, "id"), ".");
  return [
    el("p", { class: "kind" }, "Transaction of ", playerLink(result.account), ", ", moment(result.time)),
    headline(result),
    await transactionCards(result),
    archiveNote(archivedBefore, "Some of its steps"),
  ];
}
