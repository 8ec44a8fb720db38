// A confirmed write is stored in the browser with its key before it is sent, and resent until it is settled. So a
// reload, a closed tab or a lost reply can neither lose it nor pay it twice.
//
// It is sent unasked only for a few minutes, and only until its agent signs out. It is then dropped if it certainly
// failed. Otherwise it is shown to whoever uses this browser, and bars other changes to its player.
import { STORAGE, may, preview, session, write } from "./api.js";
import { el, word } from "./dom.js";
import { moment } from "./format.js";
import { addDropped, addNotice, addOutcome, addResult, subjectOf } from "./notices.js";
import { noteAttempts, noteConsent, onOrdersChanged, remove, store, stored, unsettled } from "./orders.js";

/** In the tab's storage, which a sign-out clears: that this tab's agent asked for an order to be sent. */
const CONSENT = `${STORAGE} consent `;
const VISITOR = `${STORAGE} visitor`;
const MAX_UNSETTLED = 20;
const CONSENT_MS = 300_000;
const LONGEST_PAUSE_MS = 5000;
const IN_DOUBT = "An earlier attempt may have taken effect: look at the history before you repeat it.";

/** By key, the sendings of this sign-in. */
const sending = new Map();

export function newKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return `console:${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

function forget(order) {
  remove(order);
  sessionStorage.removeItem(CONSENT + order.key);
}

/** Agents may share the gateway's own token, so with that each sign-in is another person. */
function currentAgent() {
  if (!session.name && !sessionStorage.getItem(VISITOR)) sessionStorage.setItem(VISITOR, newKey());
  return session.name ?? sessionStorage.getItem(VISITOR);
}

function isOwn(order) {
  return session !== null && order.agent === currentAgent();
}

function hasConsent({ key }) {
  return sessionStorage.getItem(CONSENT + key) !== null && Date.now() < stored(key)?.sendUntil;
}

/** `order` has a `key`, an `account`, an `op`, its `fields` and what shows it. Gives the result, or null. */
export function submit(order) {
  const others = unsettled();
  if (others.length >= MAX_UNSETTLED || others.some(({ account }) => account === order.account)) {
    showUnsettled();
    throw new Error("An earlier change isn't settled yet. See to it first, at the top of the page.");
  }
  const kept = { ...order, agent: currentAgent(), confirmedAt: new Date().toJSON() };
  store(kept);
  return sendWithConsent(kept);
}

function sendWithConsent(order) {
  sessionStorage.setItem(CONSENT + order.key, true);
  noteConsent(order, Date.now() + CONSENT_MS);
  return send(order);
}

async function send(order) {
  const run = { id: newKey(), doubts: 0 };
  sending.set(order.key, run);
  showUnsettled();
  const state = el("span", null, "sending…");
  function stop({ target }) {
    target.disabled = true;
    sessionStorage.removeItem(CONSENT + order.key);
    noteConsent(order, 0);
  }
  const notice = addNotice("waiting", [subjectOf(order), state], ["Stop resending", stop]);
  notice.lastChild.hidden = true;

  let result = null;
  const goesOn = () => sending.get(order.key) === run && hasConsent(order);
  for (let pause = 250; !result && goesOn(); pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    noteAttempts(order, { ...run, doubts: run.doubts + 1 });
    const reply = await write(order);
    if (["ok", "unknown"].includes(reply.status)) ++run.doubts;
    noteAttempts(order, run);
    if (reply.status !== "unknown" && reply.status !== "unavailable") result = reply;
    if (result || !goesOn()) break;
    state.textContent = "not settled yet. It is being sent again, and will take effect only once.";
    notice.lastChild.hidden = false;
    await new Promise((wake) => setTimeout(wake, pause));
  }
  notice.remove();
  if (sending.get(order.key) === run) sending.delete(order.key);
  return run.isDropped ? null : conclude(order, result);
}

function announce(order, result, isInDoubt) {
  if (isInDoubt) return addOutcome("doubt", order, `no longer being sent. ${IN_DOUBT}`);
  if (!isOwn(order)) {
    const fate = result?.status === "ok" ? "has taken effect" : "wasn't made";
    return addOutcome("doubt", order, `an earlier agent confirmed this, and it ${fate}.`);
  }
  if (result) return addResult(order, result);
  return addOutcome("failed", order, "not made, since Bursar didn't take it. Nothing changed.");
}

/** It reads the order afresh, since another tab may have sent, settled or discarded it. */
function conclude(order, result) {
  const kept = stored(order.key);
  const mayHaveLanded = kept?.doubts !== 0 || result?.status === "ok";
  const isInDoubt = mayHaveLanded && (!result || result.status === "invalid");
  // With nobody signed in, one that may have landed stays for the next agent to see.
  if (!kept || !mayHaveLanded || (session && result)) {
    forget(order);
    if (session) announce(order, result, isInDoubt);
    else if (!mayHaveLanded) addDropped();
    dispatchEvent(new Event("settled"));
  }
  showUnsettled();
  return isInDoubt ? null : result;
}

/** Without sending it. Null if it hasn't landed, or that can't be learnt now. */
async function resultIfLanded(order) {
  const result = may(order.op) && (await preview(order).catch(() => null));
  return result?.replayed ? result : null;
}

async function concludeIfLanded(order) {
  const result = await resultIfLanded(order);
  if (result && stored(order.key)) conclude(order, result);
}

/** It takes effect at once, since the question whether the order has landed may get no answer. */
async function discard(order) {
  forget(order);
  const warning = announce(order, null, true);
  showUnsettled();
  const result = await resultIfLanded(order);
  if (!result || !session) return;
  warning.remove();
  conclude(order, result);
}

function askAbout(order) {
  const when = order.confirmedAt && [" (", moment(order.confirmedAt), ")"];
  const words = [isOwn(order) ? "you confirmed this" : "an earlier agent confirmed this", when];
  addNotice(
    "asking",
    [
      subjectOf(order),
      words,
      ", and it isn't settled: it may have taken effect. ",
      order.goodsText && el("span", { class: "effect" }, "It was to be ", word(order.goodsText)),
    ],
    ...(isOwn(order) ? [["Send it again", () => sendWithConsent(order)]] : []),
    ["Discard it", () => discard(order)],
  );
}

function showUnsettled() {
  for (const old of document.querySelectorAll(".notice.asking")) old.remove();
  if (session) unsettled().forEach((order) => sending.has(order.key) || askAbout(order));
}

/** After a sign-in or a reload. */
export function resume() {
  for (const order of unsettled()) {
    if (hasConsent(order)) send(order);
    // A tab that is still sending it would have tried again by now.
    else if (order.doubts === 0 && Date.now() - order.triedAt > 3 * LONGEST_PAUSE_MS) conclude(order, null);
    else concludeIfLanded(order);
  }
  showUnsettled();
}

/** At a sign-out. It drops the changes that have certainly failed. */
export function stopSending() {
  const stopped = unsettled().filter(({ key }) => sending.has(key));
  // A duplicate of this tab may be sending them too.
  for (const order of stopped) noteConsent(order, 0);
  const failed = stopped.filter(({ doubts }) => doubts === 0);
  failed.forEach(forget);
  for (const { key } of failed) sending.get(key).isDropped = true;
  sending.clear();
  if (failed.length !== 0) addDropped();
}

onOrdersChanged(showUnsettled);
