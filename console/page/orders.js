// The confirmed writes that aren't settled yet, in the storage that all tabs share.
//
// Tabs share it with no lock, and see each other's changes late. So an order is stored once and never rewritten, or a
// tab could bring back one that another has discarded. What changes is kept in notes beside it.
import { STORAGE } from "./api.js";

const ORDER = `${STORAGE} write `;
const NOTE = `${STORAGE} note `;

function namesFrom(prefix) {
  return Object.keys(localStorage).filter((name) => name.startsWith(prefix));
}

function valueOf(name) {
  return JSON.parse(localStorage.getItem(name));
}

function note({ key }, name, facts) {
  localStorage.setItem(`${NOTE}${key} ${name}`, JSON.stringify({ key, ...facts }));
}

export function store(order) {
  localStorage.setItem(ORDER + order.key, JSON.stringify(order));
}

/** Null once it is removed. `doubts` counts the attempts, of any tab, that aren't known to have failed. */
export function stored(key) {
  const order = valueOf(ORDER + key);
  if (!order) return null;
  const sendings = namesFrom(`${NOTE}${key} sending `).map(valueOf);
  return {
    // Release 1.1 left orders with a `body`, and no count of their attempts.
    fields: order.body && JSON.parse(order.body),
    ...order,
    doubts: sendings.reduce((sum, { doubts }) => sum + doubts, order.body ? 1 : 0),
    triedAt: Math.max(Date.parse(order.confirmedAt), ...sendings.map(({ triedAt }) => triedAt)),
    sendUntil: valueOf(`${NOTE}${key} consent`)?.until ?? 0,
  };
}

export function unsettled() {
  return namesFrom(ORDER).map((name) => stored(name.slice(ORDER.length)));
}

/** It also removes any notes that a tab made just after their order went. */
export function remove({ key }) {
  localStorage.removeItem(ORDER + key);
  for (const name of namesFrom(NOTE)) {
    if (!valueOf(ORDER + valueOf(name).key)) localStorage.removeItem(name);
  }
}

/** Each sending has an `id` and a count of its own, so that no tab overwrites another's. */
export function noteAttempts(order, { id, doubts }) {
  note(order, `sending ${id}`, { doubts, triedAt: Date.now() });
}

/** No tab sends the order after that time. */
export function noteConsent(order, until) {
  note(order, "consent", { until });
}

/** When another tab stores or removes an order. */
export function onOrdersChanged(listener) {
  addEventListener("storage", ({ key }) => (key === null || key.startsWith(ORDER)) && listener());
}
