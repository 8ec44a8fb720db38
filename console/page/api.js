// The gateway's routes. The token is kept for this tab alone, and travels only in a header.
import { queryOf } from "./links.js";

/** Storage is the whole origin's, and a proxy may serve several economies under their own prefixes. */
export const STORAGE = `bursar ${location.pathname}`;
const TOKEN = `${STORAGE} token`;
const PATIENCE_MS = 30_000;

/** The token's `name` (none for the gateway's own), `ops` and `max`. Null until an agent has signed in. */
export let session = null;

export function may(op) {
  return session?.ops.includes(op) ?? false;
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN) !== null;
}

export async function signIn(token) {
  session = await get("console/session", token);
  sessionStorage.setItem(TOKEN, token);
}

/** Reads the rights of the tab's token again. */
export async function renewSession() {
  const renewed = await get("console/session");
  if (hasToken()) session = renewed;
}

export function signOut(why = "") {
  session = null;
  sessionStorage.removeItem(TOKEN);
  dispatchEvent(new CustomEvent("signed-out", { detail: why }));
}

/** An asset may be called "constructor". */
function withoutPrototypes(name, value) {
  const isObject = value !== null && typeof value === "object" && !Array.isArray(value);
  return isObject ? Object.assign(Object.create(null), value) : value;
}

/** A header carries bytes. */
function asBytes(text) {
  return String.fromCharCode(...new TextEncoder().encode(text));
}

async function call(path, { headers, ...options }, token = sessionStorage.getItem(TOKEN)) {
  const reply = await fetch(path, {
    ...options,
    headers: { ...headers, Authorization: `Bearer ${asBytes(token)}` },
    cache: "no-store",
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  const body = JSON.parse(await reply.text(), withoutPrototypes);
  if (reply.status === 401 && session) signOut("Your token no longer works.");
  return { code: reply.status, body };
}

async function get(path, token) {
  const { code, body } = await call(path, {}, token).catch(() => {
    throw new Error("Bursar can't be reached.");
  });
  if (code === 200) return body;
  const message = code === 401 ? "That token isn't known here." : `Bursar says: ${body.message}.`;
  throw Object.assign(new Error(message), { code });
}

function routeOf(account, op) {
  return `v1/accounts/${encodeURIComponent(account)}/${op}`;
}

export async function read(account, op, fields = {}) {
  if (account === "." || account === "..")
    throw new Error("A browser can't ask for this account. Use `bursar history`.");
  return get(`${routeOf(account, op)}?${queryOf(fields)}`);
}

/** By `source` or by `item`. */
export function lookUp(fields) {
  return get(`v1/lookup?${queryOf(fields)}`);
}

/** Up to `count` transactions. A filtered page may be short, so it reads on, as far as 20 pages. */
export async function readHistory(account, filters, count) {
  const transactions = [];
  let next = filters.before;
  for (let pages = 0; pages === 0 || (next && pages < 20 && transactions.length < count); ++pages) {
    const limit = Math.min(count - transactions.length, 500);
    const page = await read(account, "history", { ...filters, before: next, limit });
    transactions.push(...page.transactions);
    next = page.next;
  }
  return { transactions, next };
}

/** The `catalog` and its `odds`. */
export function readCatalog() {
  return get("console/catalog");
}

/** The result, or null if there is none to trust. */
export async function write({ account, op, key, body }) {
  const headers = { "Idempotency-Key": key, "Content-Type": "application/json" };
  const reply = await call(routeOf(account, op), { method: "POST", headers, body }).catch(() => null);
  const isResult = ["ok", "refused", "conflict", "invalid", "unavailable", "unknown"].includes(reply?.body?.status);
  return isResult && reply.code !== 401 ? reply.body : null;
}
