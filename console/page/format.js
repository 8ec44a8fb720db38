// Amounts are at most 2^53 - 1, so a number holds one exactly. A sum may not be, and is a BigInt.
import { el, joined, word } from "./dom.js";

export function units(amount) {
  return amount.toLocaleString("en-US");
}

export function signed(amount) {
  return amount < 0 ? `−${units(-amount)}` : `+${units(amount)}`;
}

/** Such as "700 gold, 1 sword". */
export function goods(amounts) {
  return joined(Object.entries(amounts ?? {}).map(([asset, amount]) => [units(amount), " ", word(asset)]));
}

export function changeChips(changes) {
  return Object.entries(changes ?? {}).map(([asset, change]) =>
    el("span", { class: change < 0 ? "chip loss" : "chip gain" }, signed(change), " ", word(asset)),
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

/** Bursar doesn't know how many of a currency's smallest unit make one, so neither does this. */
export function money({ amount, currency, store }) {
  return [units(amount), " ", word(currency), " (smallest unit) at ", word(store)];
}
