// The changes that an agent can make. Each button is absent unless the token allows it.
import { may, session } from "./api.js";
import { openDialog } from "./dialog.js";
import { el, field, word } from "./dom.js";
import { goods, units } from "./format.js";
import { picker } from "./lists.js";

/** `prepare()` gives the rest of what `openDialog` takes. */
export function button(title, account, op, prepare, kind) {
  const onclick = () => openDialog({ title, account, op, ...prepare() });
  return may(op) && el("button", { type: "button", class: kind, onclick }, title);
}

export function tick(name, label, { type = "checkbox", value, checked } = {}) {
  return el("label", { class: "tick" }, el("input", { type, name, value, checked }), el("span", null, label));
}

export function amountIn(text, name) {
  if (!/^\s*\d+\s*$/.test(text) || BigInt(text) === 0n)
    throw new Error(`${name} must be a whole number from 1, in digits only.`);
  if (BigInt(text) > BigInt(Number.MAX_SAFE_INTEGER))
    throw new Error(`${name} is at most ${units(Number.MAX_SAFE_INTEGER)}.`);
  return Number(text);
}

export function amountField(label, name) {
  return field(label, el("input", { name, inputmode: "numeric", autocomplete: "off" }));
}

export const FORCED = ["Force", "Yes: it passes freezes, caps and full bags."];
const MAX_NEW_ITEMS = 1000;

/** The fields of a grant whose items have a `lasts` of their own. */
function withLasts(given, lasts, catalog) {
  if (!/^(\d+[smhd]|ever)$/.test(lasts)) throw new Error("Write how long the items last as 12h, 7d or ever.");
  const isItem = ([asset]) => catalog.assets[asset].unique;
  const items = Object.entries(given).filter(isItem);
  if (items.reduce((total, [, count]) => total + count, 0) > MAX_NEW_ITEMS)
    throw new Error(`A grant makes at most ${units(MAX_NEW_ITEMS)} items.`);
  return {
    assets: Object.fromEntries(Object.entries(given).filter((each) => !isItem(each))),
    new_items: items.flatMap(([asset, count]) => Array(count).fill({ asset, lasts })),
  };
}

export function grantButton(account, catalog) {
  const most = session.max;
  const assets = Object.keys(catalog.assets).filter((asset) => !most || most[asset] > 0);
  const choices = assets.map((asset) => [asset, most ? `${asset} (up to ${units(most[asset])} a day)` : asset]);
  const row = (onchange) =>
    el(
      "div",
      { class: "pair", onchange },
      field("Asset", picker("asset", [["", "Choose…"], ...choices])),
      amountField("Amount", "amount"),
    );

  const hasItems = (form) => form.getAll("asset").some((asset) => catalog.assets[asset]?.unique);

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
    const lasts = hasItems(form) ? form.get("lasts").trim() : "";
    return {
      fields: { ...(lasts === "" ? { assets: given } : withLasts(given, lasts, catalog)), force },
      summary: [
        ["Gives", goods(given)],
        ["Items last", lasts === "ever" ? "for good" : lasts],
        ...(force ? [FORCED] : []),
      ],
    };
  }

  function prepare() {
    const lasts = field(
      "How long the items last",
      el("input", { name: "lasts", autocomplete: "off" }),
      "Such as 12h, 7d or ever. Leave it empty for what the catalog says.",
    );
    lasts.hidden = true;
    const offerLasts = ({ target }) => (lasts.hidden = !hasItems(new FormData(target.form)));
    const another = el(
      "button",
      { type: "button", class: "quiet", onclick: () => another.before(row(offerLasts)) },
      "Add another asset",
    );
    const force = may("force") && tick("force", "Force it past a freeze, a cap or a full bag");
    return { controls: [row(offerLasts), assets.length > 1 && another, lasts, force], describe };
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
    ...those(catalog.tables ?? {}, ({ box }) => box).map((id) => ["table", id, `The draws from the box ${id}`]),
    ...those(catalog.assets, ({ regen }) => regen).map((id) => ["regen", id, `The regeneration time of ${id}`]),
  ];
}

/** `chosen` is the field and the id to start with. */
export function resetButton(account, catalog, chosen, kind) {
  function prepare() {
    const targets = resetTargets(catalog);
    const describe = (form) => {
      if (!form.has("target")) throw new Error("Choose what to clear.");
      const [name, id, words] = targets[form.get("target")];
      return {
        fields: { [name]: id },
        summary: [
          ["Clears", word(words)],
          ["Effect", name === "table" && "The box is full again. The player keeps what they drew."],
        ],
      };
    };
    const first = targets.findIndex(([name, id]) => name === chosen?.[0] && id === chosen[1]);
    const choices = targets.map(([, , words], index) => [index, words]);
    return { controls: field("What to clear", picker("target", choices, first)), describe };
  }
  return (chosen || resetTargets(catalog).length !== 0) && button("Reset", account, "reset", prepare, kind);
}
