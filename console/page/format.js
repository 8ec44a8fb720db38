// Amounts are at most 2^53 - 1, so a number holds one exactly. A sum may not be, and is a BigInt.
import { el, joined, word } from "./dom.js";
import { assetName } from "./names.js";

export function units(amount) {
  return amount.toLocaleString("en-US");
}

/** Such as "1 slot" or "2 slots". */
export function counted(amount, noun) {
  return `${units(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

export function signed(amount) {
  return amount < 0 ? `−${units(-amount)}` : `+${units(amount)}`;
}

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** Such as "1.25M". */
export function compact(amount) {
  return COMPACT.format(amount);
}

/** Such as "700 gold, 1 sword". */
export function goods(amounts) {
  return joined(Object.entries(amounts ?? {}).map(([asset, amount]) => [units(amount), " ", assetName(asset)]));
}

export function changeChips(changes) {
  return Object.entries(changes ?? {}).map(([asset, change]) =>
    el("span", { class: change < 0 ? "chip loss" : "chip gain" }, signed(change), " ", assetName(asset)),
  );
}

export function percent(chance) {
  return chance.toLocaleString("en-US", { style: "percent", maximumSignificantDigits: 6 });
}

export function duration(seconds) {
  const [length, unit] = [
    [86400, "d"],
    [3600, "h"],
    [60, "m"],
    [1, "s"],
  ].find(([each]) => seconds % each === 0);
  return `${seconds / length}${unit}`;
}

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const SHORT_MOMENT = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});

export function momentText(time) {
  const date = new Date(time);
  return (date.getFullYear() === new Date().getFullYear() ? SHORT_MOMENT : MOMENT).format(date);
}

/** In the browser's time zone, with UTC as its tooltip. */
export function moment(time) {
  return el("time", { datetime: time, title: time }, momentText(time));
}

/** What follows an item's name, if it is a rental. */
export function rentedUntil({ until }) {
  return until && [" (rented until ", moment(until), ")"];
}

/** Adds up amounts by asset, and leaves out zeros. An asset may be called "constructor". */
export function sum(...parts) {
  const total = Object.create(null);
  for (const [asset, amount] of parts.flatMap((part) => Object.entries(part ?? {})))
    total[asset] = (total[asset] ?? 0) + amount;
  for (const asset of Object.keys(total)) if (total[asset] === 0) delete total[asset];
  return total;
}

export function negated(amounts) {
  return Object.fromEntries(Object.entries(amounts ?? {}).map(([asset, amount]) => [asset, -amount]));
}

/** `words` and then the list, unless that is empty. */
export function clause(words, list, after) {
  return list.length === 0 ? [] : [words, list, after];
}

/** Such as "the box lucky_box". Empty if there are none. */
export function boxes(ids = []) {
  return clause(ids.length === 1 ? "the box " : "the boxes ", joined(ids.map((id) => word(id))));
}

function boxEmpty({ table, needed, left }) {
  if (left === 0) return `the box ${table} is empty`;
  return `the box ${table} has ${counted(left, "prize")} left, too few for ${counted(needed, "draw")}`;
}

function bagFull({ account, bag, needed, held, max }, asker) {
  const use = `${units(held)} of ${counted(max, "slot")} in use`;
  return `${account === asker ? "the" : `${account}'s`} bag ${bag} has ${use}, and this needs ${units(needed)} more`;
}

/** Why a write was refused, as text. */
export function refusalText({ account, error, message, details }) {
  const explain = { box_empty: boxEmpty, bag_full: bagFull }[error];
  if (!explain) return message;
  return ("step" in details ? `step ${details.step}: ` : "") + explain(details, account);
}

const CURRENCIES = new Set(Intl.supportedValuesOf("currency"));
/** The browser also shows others without a fraction, such as IDR, that by ISO 4217 count in hundredths. */
const UNDIVIDED = "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF".split(" ");

/** How many digits of an amount come after the point. Null if the currency is one of the game's own. */
export function decimalsOf(currency) {
  const code = currency.toUpperCase();
  if (!CURRENCIES.has(code)) return null;
  if (UNDIVIDED.includes(code)) return 0;
  const shown = new Intl.NumberFormat("en-US", { style: "currency", currency: code }).resolvedOptions();
  return shown.maximumFractionDigits || (code === "IQD" ? 3 : 2);
}

/** Such as "$9.99 (USD)", from an amount in the smallest unit. */
export function price(amount, currency) {
  const digits = decimalsOf(currency);
  if (digits === null) return [units(amount), " ", word(currency), " (smallest unit)"];
  const format = { style: "currency", currency, minimumFractionDigits: digits, maximumFractionDigits: digits };
  // As text, it is divided exactly.
  const text = new Intl.NumberFormat("en-US", format).format(`${amount}E-${digits}`);
  return text.includes(currency.toUpperCase()) ? [text] : [text, " (", word(currency), ")"];
}

export function money({ amount, currency, store }) {
  return [price(amount, currency), " at ", word(store)];
}
