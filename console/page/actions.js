// The changes that an agent can make. Each button is absent unless the token allows it.
import { may, session } from "./api.js";
import { openDialog } from "./dialog.js";
import { el, field, select, word } from "./dom.js";
import { changeChips, goods, units } from "./format.js";
import { sentence } from "./sentence.js";

function button(title, account, op, prepare, kind) {
  const onclick = () => openDialog({ title, account, op, ...prepare() });
  return may(op) && el("button", { type: "button", class: kind, onclick }, title);
}

function tick(name, label, { type = "checkbox", value, checked } = {}) {
  return el("label", { class: "tick" }, el("input", { type, name, value, checked }), el("span", null, label));
}

function amountIn(text, name) {
  if (!/^\s*\d+\s*$/.test(text) || BigInt(text) === 0n)
    throw new Error(`${name} must be a whole number from 1, in digits only.`);
  if (BigInt(text) > BigInt(Number.MAX_SAFE_INTEGER))
    throw new Error(`${name} is at most ${units(Number.MAX_SAFE_INTEGER)}.`);
  return Number(text);
}

function amountField(label, name) {
  return field(label, el("input", { name, inputmode: "numeric", autocomplete: "off" }));
}

const FORCED = ["Force", "Yes: it passes freezes and caps."];

export function grantButton(account, catalog, balance) {
  const most = session.max;
  const assets = Object.keys(catalog.assets).filter((asset) => !most || most[asset] > 0);
  const choices = assets.map((asset) => [asset, most ? `${asset} (up to ${units(most[asset])} a day)` : asset]);
  const row = () =>
    el(
      "div",
      { class: "pair" },
      field("Asset", select("asset", [["", "Choose…"], ...choices])),
      amountField("Amount", "amount"),
    );

  function describe(form) {
    const amounts = form.getAll("amount");
    const given = Object.create(null);
    for (const [index, asset] of form.getAll("asset").entries()) {
      if (asset === "" && amounts[index] === "") continue;
      if (asset === "") throw new Error("Choose an asset for each amount.");
      if (asset in given) throw new Error(`${asset} is there twice.`);
      given[asset] = amountIn(amounts[index], `The amount of ${asset}`);
      if (most && given[asset] > most[asset])
        throw new Error(`Your token gives at most ${units(most[asset])} ${asset} at a time.`);
    }
    if (Object.keys(given).length === 0) throw new Error("Choose an asset and an amount.");
    const force = form.has("force");
    const debts = Object.entries(balance?.debts ?? {});
    const part = (share) =>
      goods(
        Object.fromEntries(
          debts.map(([asset, owed]) => [asset, share(owed, given[asset] ?? 0)]).filter(([, amount]) => amount > 0),
        ),
      );
    const summary = [
      ["Gives", goods(given)],
      ["Of which a debt takes", part(Math.min)],
      ["Still owed after it", part((owed, paid) => owed - paid)],
      ["Frozen", balance?.frozen_all && !force && "This account is frozen for grants, so it will be refused."],
    ];
    return { fields: { assets: given, force }, summary: [...summary, ...(force ? [FORCED] : [])] };
  }

  function prepare() {
    const another = el(
      "button",
      { type: "button", class: "quiet", onclick: () => another.before(row()) },
      "Add another asset",
    );
    const force = may("force") && tick("force", "Force it past a freeze or a cap");
    return { controls: [row(), assets.length > 1 && another, force], describe };
  }

  if (assets.length === 0) return may("grant") && el("small", null, "Your token's max names no asset of the catalog.");
  return button("Grant", account, "grant", prepare, "primary");
}

export function freezeButton(account, isFrozen) {
  const describe = (form) => {
    const all = isFrozen || form.has("all");
    const barred = `Spending, purchases, trades, edits and holds${all ? ", and also grants and rewards" : ""}.`;
    return { fields: { all }, summary: [["Bars", barred]] };
  };
  const controls = () => !isFrozen && tick("all", "Also bar grants and rewards");
  return button(isFrozen ? "Freeze everything" : "Freeze", account, "freeze", () => ({
    controls: controls(),
    describe,
  }));
}

export function unfreezeButton(account) {
  const describe = () => ({ fields: {}, summary: [["Effect", "The player can do everything again."]] });
  return button("Unfreeze", account, "unfreeze", () => ({ describe }));
}

/** As `[field, id, words]`. */
function resetTargets(catalog) {
  const those = (section, isWanted) => Object.keys(section).filter((id) => isWanted(section[id]));
  const counters = new Set(
    Object.values(catalog.tables ?? {}).flatMap(({ pity = [] }) => pity.map(({ counter }) => counter)),
  );
  return [
    ...those(catalog.offers, ({ limit }) => limit).map((id) => ["offer", id, `The limit of ${id}`]),
    ...those(catalog.rewards, ({ every }) => every).map((id) => ["reward", id, `The last claim of ${id}`]),
    ...[...counters].map((id) => ["counter", id, `The pity count ${id}`]),
    ...those(catalog.assets, ({ regen }) => regen).map((id) => ["asset", id, `The regeneration time of ${id}`]),
  ];
}

export function resetButton(account, catalog) {
  const targets = resetTargets(catalog);
  const describe = (form) => {
    const [name, id, words] = targets[form.get("target")];
    return { fields: { [name]: id }, summary: [["Clears", word(words)]] };
  };
  const controls = () =>
    field(
      "What to clear",
      select(
        "target",
        targets.map(([, , words], index) => [index, words]),
      ),
    );
  return targets.length !== 0 && button("Reset", account, "reset", () => ({ controls: controls(), describe }));
}

function needsForce({ op, draws, steps = [] }) {
  return session.refundable[op] === "with_force" || (op === "purchase" && Boolean(draws)) || steps.some(needsForce);
}

const IF_GONE = {
  debt: "The player owes what is missing (a chargeback)",
  partial: "Take back only what is left",
  refuse: "Refund nothing",
};

/** What undoing so many of a transaction's units does, if all their goods are there. */
function undoing(stored, count, quantity) {
  const changes = Object.assign(Object.create(null), stored.changes);
  for (const [asset, amount] of Object.entries(stored.repaid ?? {})) changes[asset] = (changes[asset] ?? 0) + amount;
  // Which assets of a pool paid for which unit is the engine's to say.
  const known = Object.entries(changes).filter(([, change]) => count === quantity || change > 0);
  const chips = changeChips(
    Object.fromEntries(
      known.map(([asset, change]) => [asset, -Number((BigInt(change) * BigInt(count)) / BigInt(quantity))]),
    ),
  );
  return [chips, known.length !== Object.keys(changes).length && " and the price of those units comes back"];
}

/** `standing` is how many of its units no refund has undone. */
export function refundButton(stored, standing) {
  const { op, account, transaction, request } = stored;
  const quantity = request.quantity ?? 1;
  const force = needsForce(stored);
  if (stored.status !== "ok" || !session.refundable[op] || standing === 0 || !may("refund")) return null;
  if (force && !may("force")) return el("small", null, "Only a token with the right to force can refund this.");
  const hasPrice = Object.values(stored.changes).some((change) => change < 0);
  const ifGone = (choice) =>
    IF_GONE[choice] + (choice === "partial" && hasPrice && !force ? ", and then keep the price" : "");

  function describe(form) {
    const gone = form.get("gone");
    const part = form.get("quantity")?.trim() ? amountIn(form.get("quantity"), "The quantity") : undefined;
    if (part > standing) throw new Error(`Only ${units(standing)} can be refunded.`);
    const restore = form.has("restore");
    return {
      fields: { of: transaction, quantity: part, partial: gone === "partial", debt: gone === "debt", restore, force },
      summary: [
        ["Undoes", sentence(stored)],
        ["Units", quantity > 1 && `${units(part ?? standing)} of ${units(quantity)}`],
        ["Changes", undoing(stored, part ?? standing, quantity)],
        ["If some are gone", ifGone(gone)],
        ["Restore", restore && "Yes: it no longer counts towards a limit or a stock, and its receipt is free."],
        ...(force ? [FORCED] : []),
      ],
    };
  }

  const usual = request.payment || request.steps?.some((step) => step.payment) ? "debt" : "refuse";
  const choice = (value) => tick("gone", ifGone(value), { type: "radio", value, checked: value === usual });
  const controls = () => [
    el("p", null, sentence(stored)),
    standing > 1 && amountField(`How many of the ${units(standing)} that stand (empty for all)`, "quantity"),
    el("fieldset", null, el("legend", null, "If some of the goods are gone"), Object.keys(IF_GONE).map(choice)),
    ["purchase", "reward", "batch"].includes(op) && tick("restore", "Let it be bought or claimed again"),
  ];
  return button(op === "batch" ? "Refund the batch" : "Refund", account, "refund", () => ({
    controls: controls(),
    describe,
  }));
}
