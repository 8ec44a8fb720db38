// The banners at the top of the page, each about one change.
import { el, word } from "./dom.js";
import { effectsOf, fallsShort } from "./effects.js";
import { refusalText } from "./format.js";
import { playerLink } from "./links.js";

export function subjectOf({ title, account, subject }) {
  return [el("strong", null, title), " for ", account ? playerLink(account) : word(subject), ": "];
}

/** `buttons` are pairs of words and what they do. */
export function addNotice(kind, content, ...buttons) {
  const button = ([words, onclick]) => el("button", { type: "button", class: "quiet", onclick }, words);
  const notice = el("div", { class: `notice ${kind}` }, el("p", null, content), buttons.map(button));
  document.getElementById("notices").append(notice);
  return notice;
}

/** Those that need no more reading once the agent has moved on. */
export function clearPassing() {
  for (const old of document.querySelectorAll(".notice:is(.done, .dropped)")) old.remove();
}

/** Bad news stays until it is dismissed. Unless it is a doubt, the same player's next outcome also replaces it. */
export function addOutcome(kind, order, words) {
  const about = order.account ?? order.subject;
  clearPassing();
  for (const old of document.querySelectorAll(".notice:is(.partly, .failed)")) {
    if (old.dataset.about === about) old.remove();
  }
  const notice = addNotice(kind, [subjectOf(order), words], ["Dismiss", () => notice.remove()]);
  notice.dataset.about = about;
  return notice;
}

export function addResult(order, result) {
  if (result.status !== "ok") return addOutcome("failed", order, ["refused. ", word(`${refusalText(result)}.`)]);
  if (result.archived) return addOutcome("done", order, "done long ago, and since archived.");
  if (!result.transaction && !result.dry_run)
    return addOutcome("failed", order, "not made: a later notice has been applied to this receipt.");
  const [kind, words] = fallsShort(result) ? ["partly", "made only in part. "] : ["done", "done. "];
  addOutcome(kind, order, [words, effectsOf(result)]);
}

/** For the sign-in page, where anybody may read it. */
export function addDropped() {
  addNotice("dropped", "An unsettled change wasn't made, and won't be sent. The history shows which were made.");
}
