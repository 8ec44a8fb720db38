// The gateway's routes. The token is kept for this tab alone, and travels only in a header.
import { queryOf } from "./links.js";
import { takeNamesFrom } from "./names.js";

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

/** Nothing that the tab remembers of an agent outlasts this. */
export function signOut(why = "") {
  session = null;
  for (const name of Object.keys(sessionStorage)) {
    if (name.startsWith(`${STORAGE} `)) sessionStorage.removeItem(name);
  }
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
  const text = await reply.text();
  const body = JSON.parse(text, withoutPrototypes);
  // The next agent may have signed in meanwhile.
  if (reply.status === 401 && session && token === sessionStorage.getItem(TOKEN))
    signOut("Your token no longer works.");
  return { code: reply.status, body, text };
}

/** The reply with a result that is `ok` or `refused`. It throws any other. */
async function settledReply(path, options, token) {
  const reply = await call(path, options, token).catch(() => {
    throw new Error("Bursar can't be reached.");
  });
  const { code, body } = reply;
  if (code === 200 || code === 422) return reply;
  const message = code === 401 ? "That token isn't known here." : `Bursar says: ${body.message}.`;
  throw Object.assign(new Error(message), { code });
}

async function ask(path, options, token) {
  return (await settledReply(path, options, token)).body;
}

function get(path, token) {
  return ask(path, {}, token);
}

function routeOf(account, op) {
  return op === "chargeback" ? "v1/chargeback" : `v1/accounts/${encodeURIComponent(account)}/${op}`;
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
  let archivedBefore;
  for (let pages = 0; pages === 0 || (next && pages < 20 && transactions.length < count); ++pages) {
    const limit = Math.min(count - transactions.length, 500);
    const page = await read(account, "history", { ...filters, before: next, limit });
    transactions.push(...page.transactions);
    ({ next, archived_before: archivedBefore } = page);
  }
  return { transactions, next, archivedBefore };
}

/** The `catalog` and its `odds`. */
export async function readCatalog() {
  const current = await get("console/catalog");
  takeNamesFrom(current.catalog);
  return current;
}

/** With `before`, a page of the catalog's `versions`. With `version`, its `changes` and their `count`. */
export function readReleases(fields) {
  return get(`console/releases?${queryOf(fields)}`);
}

/** One `asset` in a period or, with no fields, the last week of all. */
export function readEconomy(fields = {}) {
  return get(`console/economy?${queryOf(fields)}`);
}

export function readHolders(asset) {
  return get(`console/holders?${queryOf({ asset })}`);
}

/** As a file, with the account's history. */
export async function readPlayerData(account) {
  const { text } = await settledReply(`console/export?${queryOf({ account })}`, {});
  return new Blob([text], { type: "application/json" });
}

/** The dry run of a purchase of one unit. */
export function tryPurchase(account, offer) {
  return get(`console/can-buy?${queryOf({ account, offer })}`);
}

function posting(key, fields) {
  const headers = { "Content-Type": "application/json", ...(key && { "Idempotency-Key": key }) };
  return { method: "POST", headers, body: JSON.stringify(fields) };
}

/** What the write would do now. With the `key` of one that has landed, it is that one's result, `replayed`. */
export function preview({ account, op, key, fields }) {
  return ask(routeOf(account, op), posting(key, { ...fields, dry_run: true }));
}

/** The result. It is `unknown` if there is none to trust, and `unavailable` if the token was turned away. */
export async function write({ account, op, key, fields }) {
  const reply = await call(routeOf(account, op), posting(key, fields)).catch(() => null);
  const isResult = ["ok", "refused", "conflict", "invalid", "unavailable", "unknown"].includes(reply?.body?.status);
  if (!isResult) return { status: "unknown" };
  return reply.code === 401 ? { status: "unavailable" } : reply.body;
}
