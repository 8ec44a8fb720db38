// All that a view shows follows from the address's fragment, so a link can be shared, and Back works.
import { el, word } from "./dom.js";

export function queryOf(fields) {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== null && value !== "");
  return new URLSearchParams(given).toString();
}

export function address(view, fields) {
  return `#/${view}?${queryOf(fields)}`;
}

export function currentAddress() {
  const [view, ...query] = location.hash.slice(2).split("?");
  return { view, fields: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

export function playerLink(account) {
  return el("a", { href: address("player", { account }) }, word(account));
}

export function transactionLink(account, id) {
  return el("a", { href: address("transaction", { account, id }) }, word(id, "id"));
}

export function itemLink(id) {
  return el("a", { href: address("item", { id }) }, word(id, "id"));
}

export function receiptLink(source) {
  return el("a", { href: address("receipt", { source }) }, word(source, "id"));
}
