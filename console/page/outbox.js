// A confirmed write is stored in the browser with its key before it is sent, and resent until it is settled. So a
// reload, a closed tab or a lost reply can neither lose it nor pay it twice.
import { STORAGE, session, write } from "./api.js";
import { el, word } from "./dom.js";
import { changeChips, goods } from "./format.js";
import { playerLink } from "./links.js";

const PREFIX = `${STORAGE} write `;
const MAX_UNSETTLED = 20;
const LONGEST_PAUSE_MS = 5000;

/** By key, those that this tab is sending. */
const sending = new Map();

export function newKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return `console:${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

function unsettled() {
  const stored = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));
  return stored
    .map((name) => JSON.parse(localStorage.getItem(name)))
    .filter((order) => order.agent === (session.name ?? ""));
}

/** `order` has a `key`, an `account`, an `op`, a `body` as JSON, and a `title`. Gives the result, or null. */
export function submit(order) {
  if (sending.has(order.key)) return sending.get(order.key);
  const others = unsettled();
  if (others.length >= MAX_UNSETTLED || others.some(({ account }) => account === order.account)) {
    resume();
    throw new Error("An earlier change isn't settled yet. Wait for it, at the top of the page.");
  }
  const stored = { ...order, agent: session.name ?? "" };
  localStorage.setItem(PREFIX + order.key, JSON.stringify(stored));
  return start(stored, false);
}

/** Takes up what this agent left unsettled. */
export function resume() {
  for (const order of unsettled()) {
    if (!sending.has(order.key)) start(order, true);
  }
}

function start(order, mayHaveLanded) {
  const settled = settle(order, mayHaveLanded).finally(() => sending.delete(order.key));
  sending.set(order.key, settled);
  return settled;
}

async function settle(order, mayHaveLanded) {
  const subject = () => [el("strong", null, order.title), " for ", playerLink(order.account), ": "];
  const state = el("span", null, "sending…");
  let isGivenUp = false;
  const giveUp = el(
    "button",
    { class: "quiet", hidden: true, onclick: () => (isGivenUp = giveUp.disabled = true) },
    "Stop resending",
  );
  const notice = addNotice("waiting", [subject(), state], giveUp);

  let result = null;
  for (let pause = 250; !isGivenUp; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    // It stays stored for the agent's next sign-in.
    if (!session || (session.name ?? "") !== order.agent) {
      notice.remove();
      return null;
    }
    // Another tab has settled or stopped it.
    if (localStorage.getItem(PREFIX + order.key) === null) {
      mayHaveLanded = true;
      break;
    }
    result = await write(order);
    if (result && result.status !== "unknown" && result.status !== "unavailable") break;
    mayHaveLanded ||= result?.status !== "unavailable";
    state.textContent = "not settled yet. It is being sent again, and will take effect only once.";
    giveUp.hidden = false;
    result = null;
    await new Promise((wake) => setTimeout(wake, pause));
  }
  localStorage.removeItem(PREFIX + order.key);
  notice.remove();
  const isInDoubt = mayHaveLanded && (!result || result.status === "invalid");
  const [kind, words] = outcomeOf(order, result);
  addOutcome(isInDoubt ? "doubt" : kind, [
    subject(),
    words,
    isInDoubt && " An earlier attempt may have taken effect: look at the history before you repeat it.",
  ]);
  dispatchEvent(new Event("settled"));
  return isInDoubt ? null : result;
}

function addNotice(kind, content, button) {
  const notice = el("div", { class: `notice ${kind}` }, el("p", null, content), button);
  document.getElementById("notices").append(notice);
  return notice;
}

function outcomeOf(order, result) {
  if (!result) return ["failed", "no longer being sent."];
  if (result.status !== "ok") return ["failed", ["refused. ", word(`${result.message}.`)]];
  const missing = JSON.parse(order.body).debt ? " Missing, and now owed: " : " Missing: ";
  return [
    "done",
    [
      "done. ",
      changeChips(result.changes),
      result.shortfall && [missing, goods(result.shortfall), "."],
      result.repaid && [" A debt took ", goods(result.repaid), "."],
      result.discarded && [" Past a cap: ", goods(result.discarded), "."],
    ],
  ];
}

function addOutcome(kind, content) {
  clearOutcomes();
  const notice = addNotice(kind, content, el("button", { class: "quiet", onclick: () => notice.remove() }, "Dismiss"));
}

/** One that is in doubt stays until it is dismissed. */
export function clearOutcomes() {
  for (const old of document.querySelectorAll(".notice.done, .notice.failed")) old.remove();
}
