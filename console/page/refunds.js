// The two ways to undo: support's own refund, and a store's chargeback.
import { FORCED, amountField, amountIn, button, tick } from "./actions.js";
import { may, session } from "./api.js";
import { el, field, word } from "./dom.js";
import { decimalsOf, moment, price, units } from "./format.js";
import { sentence } from "./sentence.js";

const IF_GONE = {
  debt: "The player owes what is missing, as after a chargeback",
  partial: "Take back only what is left",
  refuse: "Refund nothing",
};

function needsForce({ op, draws, steps = [] }, request, catalog) {
  if (session.refundable[op] === "with_force") return true;
  if (op === "purchase") return Boolean(draws || catalog.offers[request.offer]?.refills);
  return steps.some((step, index) => needsForce(step, request.steps[index], catalog));
}

function choices(legend, name, labels, usual) {
  const choice = ([value, label]) => tick(name, label, { type: "radio", value, checked: value === usual });
  return el("fieldset", null, el("legend", null, legend), Object.entries(labels).map(choice));
}

/** What `restore` would do for a request. Empty if it would do nothing. */
function restorable(request, catalog) {
  if (request.steps) return [...new Set(request.steps.flatMap((step) => restorable(step, catalog)))];
  const offer = catalog.offers[request.offer];
  if (request.op === "purchase")
    return offer?.limit || offer?.stock !== undefined
      ? ["Let it be bought again: take it off its limit and stock"]
      : [];
  const isReceipt = request.source && (request.payment || catalog.rewards[request.reward]?.exclusive);
  return (request.op === "reward" && isReceipt) || (request.op === "move_in" && request.source)
    ? ["Free the receipt, so that another account can claim it"]
    : [];
}

/** `standing` is how many of its units no refund has wholly undone, and `account` is who has its goods now. */
export function refundButton(stored, standing, catalog, account) {
  const { op, transaction, request } = stored;
  if (op === "move_in" && !request.source && !request.payment) return null;
  const quantity = request.quantity ?? 1;
  const force = needsForce(stored, request, catalog);
  if (stored.status !== "ok" || !session.refundable[op] || standing === 0 || !may("refund")) return null;
  if (force && !may("force")) return el("small", null, "Only a token with the right to force can refund this.");
  const restores = restorable(request, catalog).join(". ");

  function describe(form) {
    const gone = form.get("gone");
    const part = form.get("quantity")?.trim() ? amountIn(form.get("quantity"), "The quantity") : undefined;
    const restore = form.has("restore");
    if (restore && request.source && part < standing) throw new Error("A receipt is freed only with all its units.");
    return {
      fields: { of: transaction, quantity: part, partial: gone === "partial", debt: gone === "debt", restore, force },
      summary: [
        ["Undoes", sentence(stored)],
        ["Units", quantity > 1 && (part ? `${units(part)} of ${units(quantity)}` : "all that stand")],
        ["Also", restore && restores],
        ...(force ? [FORCED] : []),
      ],
    };
  }

  const usual = request.payment || request.steps?.some((step) => step.payment) ? "debt" : "refuse";
  const controls = () => [
    el("p", null, sentence(stored)),
    standing > 1 && amountField(`How many of the ${units(standing)} that stand (empty for all)`, "quantity"),
    choices("If some of the goods are gone", "gone", IF_GONE, usual),
    restores !== "" && tick("restore", restores),
    catalog.rewards[request.reward]?.every &&
      el("small", null, "To let it be claimed again, use Reset on the player's page."),
  ];
  return button(op === "batch" ? "Refund the batch" : "Refund", account, "refund", () => ({
    controls: controls(),
    describe,
  }));
}

/** In the smallest unit, from text such as "4.00". */
function moneyIn(text, currency) {
  const digits = decimalsOf(currency) ?? 0;
  const [, whole, fraction = ""] = /^\s*(\d+)(?:[.,](\d+))?\s*$/.exec(text) ?? [];
  // With three digits, "1,000" could be either of two amounts.
  if (!whole || fraction.length > digits || (fraction.length === 3 && text.includes(",")))
    throw new Error(`Write the money as ${digits === 0 ? "400" : `4.${"0".repeat(digits)}`} is written.`);
  return amountIn(whole + fraction.padEnd(digits, "0"), "The money");
}

function localNow() {
  const now = new Date();
  return new Date(now - now.getTimezoneOffset() * 60_000).toJSON().slice(0, 19);
}

/** For the result of a `lookup` with `receipt`. */
export function chargebackButton(source, { owner, receipt: { payment, quantity, notice } }) {
  const totals = {
    all: "All of it",
    ...(payment && { money: "Some of the money" }),
    ...(quantity > 1 && { quantity: "Some of its units" }),
    none: "Nothing: the store has reversed its refund",
  };

  function describe(form) {
    const total = form.get("total");
    const at = new Date(form.get("at"));
    if (!(at <= Date.now() + 60_000)) throw new Error("Give a time that has passed.");
    if (notice && at <= Date.parse(notice.at)) throw new Error("A notice of that time or later has been applied.");
    const unused = ["money", "quantity"].find((name) => name !== total && form.get(name)?.trim());
    if (unused) throw new Error(`Choose “${totals[unused]}”, or leave its box empty.`);
    const money = total === "money" ? moneyIn(form.get("money"), payment.currency) : total === "none" ? 0 : undefined;
    const part = total === "quantity" ? amountIn(form.get("quantity"), "The quantity") : undefined;
    const words = money
      ? price(money, payment.currency)
      : part
        ? `${units(part)} of ${units(quantity)}`
        : totals[total];
    return {
      fields: { source, at: at.toJSON(), money, quantity: part },
      summary: [
        ["Receipt", word(source, "id")],
        ["Refunded in all", words],
        ["As of", moment(at.toJSON())],
      ],
    };
  }

  const controls = () => [
    choices("What the store has refunded in all", "total", totals, "all"),
    payment &&
      field(
        ["Money, of ", price(payment.amount, payment.currency)],
        el("input", { name: "money", inputmode: "decimal" }),
      ),
    quantity > 1 && amountField(`Units, of ${units(quantity)}`, "quantity"),
    field(
      "The store's time",
      el("input", { type: "datetime-local", name: "at", step: 1, required: true, value: localNow() }),
    ),
  ];
  const prepare = () => ({ subject: owner ?? source, controls: controls(), describe });
  return button("Chargeback", owner ?? "", "chargeback", prepare, "primary");
}
