// A store's receipt: who has it, how much of it stands refunded, and all that has happened to it.
import { lookUp, read } from "./api.js";
import { archiveNote } from "./archive.js";
import { badge, card, el, empty, facts, joined, pageTitle, word } from "./dom.js";
import { goods, moment, money, price, units } from "./format.js";
import { playerLink } from "./links.js";
import { allOf, searchableList } from "./lists.js";
import { chargebackButton } from "./refunds.js";
import { sentence } from "./sentence.js";
import { transactionCards, transactionRow } from "./transaction.js";

function isReversal(notice) {
  return notice?.money === 0 || notice?.quantity === 0;
}

function stateWithNoOwner({ receipt: { notice }, trail, result: claim }) {
  if (trail[0]?.status === "refused" && !claim) return badge("refused: nobody has had the goods", "bad");
  if (claim?.refunded_by) return badge("refunded, and free to be claimed again", "warn");
  if (notice && !isReversal(notice)) return badge("refunded by the store before a claim", "warn");
  return badge(claim && !notice ? "voided" : "nobody has it", "warn");
}

function stateWithAnOwner({ receipt, trail, result: claim }) {
  const { payment, goods: given, goods_refunded: taken, money_refunded: moneyBack, notice } = receipt;
  const hasGoods = Object.keys(given).length !== 0;
  const isUntouched = hasGoods ? moneyBack === 0 && Object.keys(taken).length === 0 : !claim.refunded_by;
  // Release 1.1 reversed a refund by granting its goods again.
  const isReversed = isReversal(notice) || (!notice && trail.some(({ op }) => op === "grant"));
  const isWholeNotice = notice && !("money" in notice || "quantity" in notice);
  if (isUntouched && !isWholeNotice) return isReversed && badge("chargeback reversed");
  const isWhole =
    (payment?.amount > 0 && moneyBack >= payment.amount) ||
    Object.entries(given).every(([asset, amount]) => taken[asset] >= amount) ||
    isWholeNotice;
  return badge(isWhole ? "refunded" : "partly refunded", "warn");
}

function noticeWords({ notice, payment }) {
  const total = isReversal(notice)
    ? "nothing is refunded"
    : notice.money
      ? [
          payment ? price(notice.money, payment.currency) : `${units(notice.money)} in the smallest unit`,
          " is refunded",
        ]
      : `${notice.quantity ? `a quantity of ${units(notice.quantity)}` : "all"} is refunded`;
  return [total, ", as of ", moment(notice.at)];
}

function summary({ owner, receipt, trail }) {
  const { payment, money_refunded: moneyBack } = receipt;
  const claims = trail.filter(({ op, status, account }) => op === "reward" && status === "ok" && account !== owner);
  const refunded = [moneyBack !== 0 && payment && price(moneyBack, payment.currency), goods(receipt.goods_refunded)];
  return facts([
    ["Owner", owner && playerLink(owner)],
    ["Earlier owners", joined(claims.map(({ account }) => playerLink(account)))],
    ["Total paid", payment && money(payment)],
    ["Gave", goods(receipt.goods)],
    [
      "Refunded so far",
      joined(
        refunded.filter((part) => part && part.length !== 0),
        "; ",
      ),
    ],
    ["The store says", receipt.notice && noticeWords(receipt)],
  ]);
}

/** An order of several products is a batch, and the receipt is of all of it. */
async function purchaseOf(claim) {
  if (!claim?.batch) return { result: claim };
  return read(claim.batch_account ?? claim.account, "lookup", { transaction: claim.batch });
}

export async function receiptView({ source }) {
  const found = await lookUp({ source, receipt: true });
  if (!found.receipt) return empty("No claim and no notice has named the receipt ", word(source, "id"), ".");
  const { result: bought, archived_before: archivedBefore } = await purchaseOf(found.result);
  const trail = searchableList({
    name: "its trail",
    read: allOf(found.trail),
    textOf: (stored) => el("p", null, stored.account, " ", sentence(stored)).textContent,
    show: (rows) => rows.map((stored) => transactionRow(stored, { showsAccount: true })),
    ifNone: "Nothing has changed it.",
  });
  return [
    pageTitle(
      ["Receipt ", word(source, "id")],
      found.owner ? [sentence(bought), " ", stateWithAnOwner(found)] : ["Unclaimed ", stateWithNoOwner(found)],
      el("div", { class: "buttons" }, chargebackButton(source, found)),
    ),
    card("Receipt", summary(found)),
    found.owner && (await transactionCards(bought)),
    archiveNote(archivedBefore, "Some of the purchase's steps"),
    card("Trail", trail),
  ];
}
