import { refundButton } from "./actions.js";
import { lookUp, may, read } from "./api.js";
import { badge, card, el, empty, facts, joined, loading, table, word } from "./dom.js";
import { changeChips, goods, moment, money, signed, units } from "./format.js";
import { itemLink, playerLink, transactionLink } from "./links.js";
import { wasOpen } from "./place.js";
import { otherParties, sentence } from "./sentence.js";

/** How many of its units no refund has undone. If the token can't read the refunds, at most so many. */
async function standingUnits({ account, request: { quantity = 1 }, refunded_by: refunds = [] }) {
  if (quantity === 1 || !may("lookup")) return quantity - refunds.length;
  const found = await Promise.all(refunds.map((transaction) => read(account, "lookup", { transaction })));
  return Math.max(
    found.reduce((left, { result }) => left - (result.request.quantity ?? quantity), quantity),
    0,
  );
}

function refundedWords({ request: { quantity = 1 } }, standing) {
  if (quantity === 1 || standing === 0) return "refunded";
  return standing ? `${units(quantity - standing)} of ${units(quantity)} refunded` : "has refunds";
}

function badges(stored, standing) {
  const { status, refunded_by: refunds, request } = stored;
  return [
    status !== "ok" && badge("refused", "bad"),
    refunds && badge(refundedWords(stored, standing), "warn"),
    request.force && badge("forced", "warn"),
    request.payment && badge("paid"),
  ];
}

function drawsTable(draws) {
  const counts = (pity) => joined(Object.entries(pity).map(([counter, count]) => [word(counter), ` ${units(count)}`]));
  return table(
    ["#Draw", "Table", "Came", "Gave", "Pity before"],
    draws.map((draw, index) => [
      `${index + 1}`,
      word(draw.table),
      word(draw.entries.join(" › ")),
      goods(draw.grants),
      counts(draw.pity),
    ]),
  );
}

function details(stored, standing) {
  const { account, request, changes = {} } = stored;
  const sideLink = (party) => [
    playerLink(party),
    stored.status === "ok" &&
      stored.op !== "hold" && [
        " (",
        el("a", { href: transactionLink(party, stored.transaction).hash }, "their side"),
        ")",
      ],
  ];
  const lines = Object.entries(changes).map(([asset, change]) => [
    word(asset),
    signed(change),
    units(stored.balances[asset]),
  ]);
  return el(
    "div",
    { class: "details" },
    lines.length !== 0 && table(["Asset", "#Change", "#Balance after"], lines),
    stored.draws && drawsTable(stored.draws),
    facts([
      ["Transaction", transactionLink(account, stored.transaction)],
      ["Time (UTC)", stored.time],
      ["Other parties", joined(otherParties(stored).map(sideLink))],
      ["Items", joined((stored.items ?? []).map((item) => [word(item.asset), " ", itemLink(item.id)]))],
      [stored.op === "refund" ? "Refunds" : "Hold", request.of && transactionLink(request.account, request.of)],
      ["Refunded by", joined((stored.refunded_by ?? []).map((id) => transactionLink(account, id)))],
      ["Batch", stored.batch && transactionLink(stored.batch_account ?? account, stored.batch)],
      ["Source", request.source && word(request.source, "id")],
      ["Source's owner", stored.details?.owner && playerLink(stored.details.owner)],
      ["Payment", request.payment && money(request.payment)],
      ["Discarded", goods(stored.discarded)],
      ["Converted", goods(stored.converted)],
      ["Operator", request.operator && word(request.operator)],
      ["Reason", request.reason && word(request.reason)],
      ...Object.entries(request.metadata ?? {}).map(([name, value]) => [word(name), word(value)]),
      ["Key", request.key && word(request.key, "id")],
    ]),
    el("div", { class: "buttons start" }, refundButton(stored, standing)),
  );
}

/** One line of a history, which opens. In a list of several accounts' transactions, it names its own. */
export function transactionRow(stored, { showsAccount = false } = {}) {
  const { operator, reason } = stored.request;
  const notes = [
    showsAccount && word(stored.account, "strong"),
    reason && word(reason),
    operator && ["by ", word(operator)],
  ].filter(Boolean);
  const row = el(
    "details",
    { class: "transaction", "data-id": stored.transaction, open: wasOpen(stored.transaction) },
    el(
      "summary",
      null,
      moment(stored.time),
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
  const expand = () => row.append(loading(async () => details(stored, await standingUnits(stored))));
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

async function transactionPage(stored, kind) {
  const standing = await standingUnits(stored);
  // docs/guides/receipts.md gives a reversed chargeback this key.
  const reversal =
    stored.refunded_by &&
    (await read(stored.account, "lookup", { key: `reversal:${stored.transaction}`.slice(0, 128) })).result;
  return [
    el("p", { class: "kind" }, kind, " of ", playerLink(stored.account), ", ", moment(stored.time)),
    el("h1", null, sentence(stored), " ", badges(stored, standing), reversal && badge("reversed since", "bad")),
    reversal &&
      card(
        "The chargeback was reversed",
        el("p", { class: "muted" }, "For another chargeback, refund this:"),
        transactionRow(reversal),
      ),
    card("Details", details(stored, standing)),
    stored.steps && card("Steps", await stepsOf(stored)),
  ];
}

export async function transactionView({ account, id }) {
  const { found, result } = await read(account, "lookup", { transaction: id });
  return found
    ? transactionPage(result, "Transaction")
    : empty(playerLink(account), " has no transaction ", word(id, "id"), ".");
}

/** An order of several products is a batch, and a chargeback is of all of it. */
export async function receiptView({ source }) {
  const { found, result: claim } = await lookUp({ source });
  if (!found) return empty("No exclusive reward has the source ", word(source, "id"), ".");
  const order =
    claim.batch && (await read(claim.batch_account ?? claim.account, "lookup", { transaction: claim.batch }));
  return transactionPage(order?.result ?? claim, ["Receipt ", word(source, "id")]);
}
