// The confirmed writes that aren't settled yet, in the storage that all tabs share.
//
// Tabs share it with no lock, and see each other's changes late. So an order is stored once and never rewritten, or a
// tab could bring back one that another has discarded. Each sending counts its attempts under a name of its own.
import { STORAGE } from "./api.js";

const ORDER = `${STORAGE} write `;
const ATTEMPTS = `${STORAGE} attempts `;

function namesFrom(prefix) {
  return Object.keys(localStorage).filter((name) => name.startsWith(prefix));
}

function valueOf(name) {
  return JSON.parse(localStorage.getItem(name));
}

export function store(order) {
  localStorage.setItem(ORDER + order.key, JSON.stringify(order));
}

/** Null once it is removed. `doubts` counts the attempts, of any tab, that aren't known to have failed. */
export function stored(key) {
  const order = valueOf(ORDER + key);
  if (!order) return null;
  const sendings = namesFrom(`${ATTEMPTS}${key} `).map(valueOf);
  return {
    // Release 1.1 left orders with a `body`, and no count of their attempts.
    fields: order.body && JSON.parse(order.body),
    ...order,
    doubts: sendings.reduce((sum, { doubts }) => sum + doubts, order.body ? 1 : 0),
    triedAt: Math.max(Date.parse(order.confirmedAt), ...sendings.map(({ triedAt }) => triedAt)),
  };
}

export function unsettled() {
  return namesFrom(ORDER).map((name) => stored(name.slice(ORDER.length)));
}

/** It also removes any attempts that a tab counted just after their order went. */
export function remove({ key }) {
  localStorage.removeItem(ORDER + key);
  for (const name of namesFrom(ATTEMPTS)) {
    if (!valueOf(ORDER + valueOf(name).key)) localStorage.removeItem(name);
  }
}

/** `sending` is an id that only the caller uses. Gives the order's `doubts`, or 1 if it is gone. */
export function addDoubt({ key }, sending, change) {
  const name = `${ATTEMPTS}${key} ${sending}`;
  const doubts = (valueOf(name)?.doubts ?? 0) + change;
  localStorage.setItem(name, JSON.stringify({ key, doubts, triedAt: Date.now() }));
  return stored(key)?.doubts ?? 1;
}

/** When another tab stores or removes an order. */
export function onOrdersChanged(listener) {
  addEventListener("storage", ({ key }) => (key === null || key.startsWith(ORDER)) && listener());
}
